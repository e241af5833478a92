"""Chat cells against a server that takes 2 s a reply, beside a bare asyncio client.

    python benchmarks/chat.py [--cells 200] [--seconds 2]

The server is no model: it sleeps, and gives a fixed reply.
"""

import argparse
import asyncio
import json
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web
from timing import FAIRTRIAL, timed

from fairtrial.core.pacing import MOST_AT_ONCE

RULING = json.dumps({"verdict": "pass", "evidence": "yes", "reason": "It agrees."})


class Server:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.requests = self.in_flight = self.most = 0
        loop = asyncio.new_event_loop()
        self.url = loop.run_until_complete(self._start())
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _start(self) -> str:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._reply)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}/v1"

    async def _reply(self, request: web.Request) -> web.Response:
        model = (await request.json())["model"]
        self.requests, self.in_flight = self.requests + 1, self.in_flight + 1
        self.most = max(self.most, self.in_flight)
        await asyncio.sleep(self._seconds)
        self.in_flight -= 1
        message = {"content": RULING if model == "judge" else "yes"}
        choices = [{"message": message, "finish_reason": "stop"}]
        usage = {"prompt_tokens": 500, "completion_tokens": 100}
        return web.json_response({"model": model, "choices": choices, "usage": usage})


def suite(url: str, cells: int, *, judged: bool, capped: bool) -> dict[str, Any]:
    check = {"type": "judge", "rubric": "Agrees."} if judged else {"type": "equals", "text": "yes"}
    price = {"input": 3, "output": 15}
    return {
        "arms": {"a": {"model": "openai/m", "base_url": url}},
        "tasks": [{"id": n, "prompt": f"Question {n}", "checks": [check]} for n in range(cells)],
        "prices": {"m": price, "judge": price},
        **({"judge": {"model": "openai/judge", "base_url": url}} if judged else {}),
        # Twice what the run costs.
        **({"limits": {"max_cost": cells * 0.006 * (1 + judged)}} if capped else {}),
    }


async def bare(url: str, cells: int) -> None:
    async def ask() -> None:
        async with session.post(f"{url}/chat/completions", json={"model": "m"}) as response:
            await response.read()

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=MOST_AT_ONCE)) as session:
        await asyncio.gather(*(ask() for _ in range(cells)))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cells", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=2)
    asked = parser.parse_args()
    server = Server(asked.seconds)
    for judged, capped in ((False, False), (False, True), (True, False), (True, True)):
        server.requests = server.most = 0
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "fairtrial.yaml")
            path.write_text(
                json.dumps(suite(server.url, asked.cells, judged=judged, capped=capped))
            )
            timing = timed([FAIRTRIAL, "run", path, "--fail-under", "1"])
        name = "default" + ", judge" * judged + ", max_cost" * capped
        print(f"{name:25}{timing}, {server.requests} requests, {server.most} at once", flush=True)
    began = time.monotonic()
    asyncio.run(bare(server.url, asked.cells))
    print(f"{f'aiohttp, {MOST_AT_ONCE} at once':25}{time.monotonic() - began:5.2f} s")


if __name__ == "__main__":
    main()
