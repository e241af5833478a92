from tests.support.sandboxes import either_sandbox  # noqa: F401
