"""What the latest audit found."""

from collections import Counter

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fairtrial import api
from fairtrial.auditing.formats import MEANING, summary_lines
from fairtrial.auditing.latest import latest_audit
from fairtrial.viewer.opening import revision_of
from fairtrial.viewer.site import page, site_of, whole_number

_PAGE = 100


def audit(request: Request) -> Response:
    """Without an audit, the faults that the latest run found when it proved its checks."""
    site, kept, run = site_of(request), None, None
    if revision_of(request):
        with api.open_store(site.suite, site.store) as store:
            run = store.run() if store.listing.heads() else None
            files = [site.suite.name, *(head.suite_file for head in store.listing.heads()[:1])]
            kept = next(filter(None, (latest_audit(store, name) for name in files)), None)
    planned = run.plan.tasks if run else {}
    held = {name for name, task in planned.items() if task.split == "holdout"}
    held |= kept.holdout if kept else set()
    findings = kept.audit.findings if kept else run.plan.faults if run else []
    code, skip = request.query_params.get("code"), whole_number(request, "skip")
    chosen = [each for each in findings if code in (None, each.code)]
    tasks = kept.audit.tasks if kept else {}
    return page(
        request,
        "audit.html",
        kept=kept,
        run=run,
        planned=planned,
        held=held,
        summary="\n".join(summary_lines(kept.audit)) if kept else "",
        not_run=[(name, task.not_run) for name, task in tasks.items() if task.not_run],
        codes=Counter(each.code for each in findings),
        meaning=MEANING,
        code=code,
        findings=chosen[skip : skip + _PAGE],
        skip=skip,
        step=_PAGE,
        total=len(chosen),
    )


ROUTES = [Route("/audit", audit)]
