"""Size and speed of the HTML report of a stored run, in Chromium, beside `fairtrial export`.

Usage: python -m benchmarks.page FOLDER, where FOLDER holds a suite that has been run.
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial import api
from fairtrial.reporting import html
from fairtrial.reporting.attempts import attempt_json, attempts_of
from tests.support.browser import chromium, visit

# From the user's action to the first frame after the view is drawn, by the page's own clock.
TIMED = """async (action) => {
  const frame = () => new Promise(requestAnimationFrame), start = performance.now();
  const [selector, typed] = action, element = document.querySelector(selector);
  if (typed === null) element.click();
  else Object.assign(element, { value: typed }).dispatchEvent(new Event("input"));
  await new Promise(setTimeout);
  do await frame(); while (document.querySelector("[aria-busy=true]"));
  await new Promise(setTimeout);
  return performance.now() - start;
}"""
ACTIONS = {
    "filter on": ("[value=wrong]", None),
    "filter off": ("[value=wrong]", None),
    "open a task": ("#x-table td a", None),
    "close it": ("#x-close", None),
    "first search, unpacking all": ("#x-search", "qqq zzz"),
    "later search": ("#x-search", "zzz qqq"),
    "search with many finds": ("#x-search", "return"),
}


def cpu_clock(page):
    """Milliseconds of CPU that the page's process has used; unlike a wait, load barely moves it."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def read() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "ProcessTime")

    return read


def main(folder: Path) -> None:
    start = time.process_time()
    report = api.report(folder)
    with api.open_store(folder, None) as store:
        text = html.render(report, store).encode()
        made, run = time.process_time() - start, store.run()
        plain = sum(len(json.dumps(attempt_json(run, *each))) for each in attempts_of(store, run))
    print(f"{len(report.cells):,} attempts, drawn in {made:.1f} s of CPU")
    print(f"page: {len(text) / 1e6:.1f} MB; the same attempts as JSON Lines: {plain / 1e6:.1f} MB")
    with TemporaryDirectory() as scratch, chromium() as browser:
        (file := Path(scratch, "report.html")).write_bytes(text)
        with visit(browser, file) as page:
            waited, cpu = page.evaluate("performance.now()"), cpu_clock(page)
            print(f"{'open':<32}{waited:6.0f} ms, {cpu():5.0f} ms of CPU")
            for name, action in ACTIONS.items():
                before = cpu()
                waited = page.evaluate(TIMED, list(action))
                print(f"{name:<32}{waited:6.0f} ms, {cpu() - before:5.0f} ms of CPU")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
