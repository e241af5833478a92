"""The small program that prepares, supervises and reports on one job.

It is process 1 inside bubblewrap, and the watchdog without it. Unless it is a warm worker, it
starts once per job. It gets its code over a pipe, so its modules import only each other and the
quickest of the standard library: no `typing`, `dataclasses`, `pathlib`, `re`, `shutil` or `signal`,
but in a function that few jobs call.
"""

MODULES = (
    *("messages", "folders", "packing", "traces", "changes", "linux"),
    *("census", "meter", "program", "cues", "supervisor", "main"),
)
"""Each imports only those before it."""

WALLED_MODULES = (*MODULES, "landlock", "sentry", "walls")
WORKER_MODULES = (*MODULES, "namespaces", "template", "worker")
