"""Listening on loopback until the user stops it."""

import errno
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Thread

import uvicorn

from fairtrial import api
from fairtrial.core.errors import FairtrialError
from fairtrial.viewer.app import build_app
from fairtrial.viewer.guard import HOST
from fairtrial.viewer.site import Site


@contextmanager
def serving(
    path: api.Suite | api.AnyPath | None = None, *, store: api.AnyPath | None = None, port: int = 0
) -> Iterator[str]:
    """Serve a suite's store while the block lasts, and give the address. Port 0 is any free one."""
    place = api.locate(path, store)
    site = Site(*place, secrets.token_urlsafe(24))
    config = uvicorn.Config(
        build_app(site),
        log_config=None,
        log_level="error",
        access_log=False,  # each path holds the secret
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    with _listening(port) as listener, closing(site.slow):
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        address = f"http://{HOST}:{listener.getsockname()[1]}{site.url()}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join(3)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        busy = error.errno == errno.EADDRINUSE
        cause = "another program is using it" if busy else os.strerror(error.errno or 0).lower()
        raise FairtrialError(
            f"cannot listen on port {port}: {cause}; give another --port, or none for a free one"
        ) from None
