from tests.support.sandboxes import confining_sandbox, either_sandbox  # noqa: F401
