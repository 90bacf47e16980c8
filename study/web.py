"""Serving a Gradio page on a FastAPI app. The demo, which can mount a study, serves the same way."""

import os
import socket
from typing import Any

import uvicorn
from fastapi import FastAPI

from reenact.errors import ReenactError

FIRST_PORT = 7860
# Nothing that would show a server's insides, keep a visitor's inputs, or start a second server.
MOUNT_OPTIONS: dict[str, Any] = {
    "show_error": False,
    "run_history": False,
    "enable_monitoring": False,
    "ssr_mode": False,
    "mcp_server": False,
    "pwa": False,
}

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"


def listen(app: FastAPI, host: str, port: int | None, **options: Any) -> None:
    """Serve until interrupted, on `port` or the first free one. No visitor's address is logged."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in [port] if port else range(FIRST_PORT, FIRST_PORT + 100):
        try:
            listener = socket.create_server((host, number), family=family, backlog=2048)
            break
        except OSError:
            continue
    else:
        raise ReenactError(f"{host}:{port or FIRST_PORT}: cannot listen there. Choose another --port or --host.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Open http://{f'[{host}]' if ':' in host else host}:{number}/ (Ctrl-C stops the server)", flush=True)
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2, **options)
    with listener:
        uvicorn.Server(config).run([listener])
