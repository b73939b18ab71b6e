"""The studio's HTTP server, which listens on loopback only."""

import asyncio
import logging
import os
import signal
import socket
import sys
from http import HTTPStatus

import uvicorn
from fastapi import FastAPI
from fastapi.responses import PlainTextResponse, Response
from nicegui import ui

from motorium.errors import InvalidArgumentError, MotoriumError
from motorium.studio import page
from motorium.studio.pending_session import PendingSession
from motorium.studio.security_middleware import add_security_middleware
from motorium.studio.session import StudioSession
from motorium.studio.viewport import SHAPES_ROUTE

_HOST = "127.0.0.1"
_SHUTDOWN_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_THREAD_SWITCH_INTERVAL_S = 0.001  # How long planning can delay Stop, at each thread handover.
_RECONNECT_TIMEOUT_S = 30.0  # Retains the page of a busy or suspended browser.


class _StudioServer(uvicorn.Server):
    def handle_exit(self, *_: object) -> None:
        """Make `run` return. uvicorn's handler would abort with a traceback on a second signal."""
        self.should_exit = True


def run_server(
    session: StudioSession | PendingSession, port: int, port_fallback: bool = False
) -> None:
    """Serve until SIGINT, SIGTERM or SIGHUP. Port 0 selects any free port.

    Raises:
        InvalidArgumentError: `port` cannot be bound, and `port_fallback` is false.
    """
    listener = _create_listener(port, port_fallback)
    config = uvicorn.Config(
        add_security_middleware(_create_app(session)),
        log_level="warning",
        proxy_headers=False,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    sys.setswitchinterval(_THREAD_SWITCH_INTERVAL_S)
    server = _StudioServer(config)
    for signal_number in _SHUTDOWN_SIGNALS:
        signal.signal(signal_number, server.handle_exit)
    with listener:
        print(f"The studio is at http://{_HOST}:{listener.getsockname()[1]}", flush=True)
        server.run([listener])
    for signal_number in _SHUTDOWN_SIGNALS:  # Canceling the active goals must not be interrupted.
        signal.signal(signal_number, signal.SIG_IGN)


def _create_listener(port: int, port_fallback: bool) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
    if not port_fallback:
        raise InvalidArgumentError("port", port, f"an available TCP port ({cause})")
    logging.getLogger("motorium").warning(
        "Port %d is unavailable (%s); using another.", port, cause
    )
    return _create_listener(0, port_fallback=False)


def _create_app(initial_session: StudioSession | PendingSession) -> FastAPI:
    def get_session() -> StudioSession | PendingSession:
        if isinstance(initial_session, PendingSession):
            return initial_session.session or initial_session
        return initial_session

    @ui.page("/")
    def serve_page() -> None:
        if isinstance(session := get_session(), PendingSession):
            page.build_waiting_page(session)
        else:
            page.build_page(session)

    app = FastAPI(openapi_url=None)

    @app.get(SHAPES_ROUTE)
    def serve_shapes() -> Response:
        if isinstance(session := get_session(), PendingSession):
            return PlainTextResponse(session.message, HTTPStatus.SERVICE_UNAVAILABLE)
        return Response(session.shapes_json, media_type="application/json")

    @app.post(page.STOP_ROUTE)
    async def handle_stop() -> Response:
        try:
            await get_session().stop()
        except MotoriumError as error:
            return PlainTextResponse(str(error), HTTPStatus.SERVICE_UNAVAILABLE)
        except asyncio.CancelledError:  # uvicorn would log a traceback.
            return PlainTextResponse("The studio is shutting down.", HTTPStatus.SERVICE_UNAVAILABLE)
        return Response()

    ui.run_with(
        app,
        title="Motorium studio",
        favicon="🤖",
        dark=True,
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=_RECONNECT_TIMEOUT_S,
        gzip_middleware_factory=None,
    )
    return app
