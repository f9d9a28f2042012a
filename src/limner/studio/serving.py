"""Listening, on the loopback address and no other."""

import socket

import uvicorn
from fastapi import FastAPI

from limner.errors import UsageError

# A browser keeps unsaved corrections by address, so a restarted studio should have the same one.
USUAL_PORT = 8068


def listen(port: int | None = None) -> socket.socket:
    """A listening socket: on `port`, or else on the usual port or any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise UsageError(f"port {port} cannot be used: {error.strerror}") from error
    # Connections inherit this. Without it, a short answer waits 40 ms behind its own headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, token: str) -> str:
    return "http://{}:{}/?token={}".format(*listener.getsockname(), token)


def make_server(app: FastAPI) -> uvicorn.Server:
    """A quiet server, to be run on `[listen()]`."""
    config = uvicorn.Config(
        app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
    )
    return uvicorn.Server(config)
