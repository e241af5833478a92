"""The command that lets an agent drive fairtrial."""

import signal


def mcp() -> None:
    """Serve the Model Context Protocol on standard input and output."""
    from fairtrial.mcp_server.server import build_server

    # A clean exit would wait for input to end. Jobs die with this process, and the store is safe.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_DFL)
    build_server().run("stdio")
