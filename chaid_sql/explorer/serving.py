"""Start the explorer on this computer, and stop it when the user has finished."""

import secrets
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from chaid_sql.explorer.editor import Editor
from chaid_sql.explorer.routes import application
from chaid_sql.explorer.worker import Worker
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import InputError

_LOOPBACK = "127.0.0.1"
_SHUTDOWN_SECONDS = 2


def serve(editor: Editor, *, port: int, open_browser: bool) -> None:
    """Serve the page until the user presses Finish or Ctrl-C. The edits run in this thread. Port 0 is any free one."""
    worker = Worker(editor.data.rows.workspace if editor.data else None)
    token = secrets.token_urlsafe(24)
    with _listening(port) as listener, _in_background(application(editor, worker, token), listener):
        host, port = listener.getsockname()
        address = f"http://{host}:{port}/{token}/"
        with suppress(KeyboardInterrupt):
            print(f"Explore the tree at {address}\nPress Finish there, or Ctrl-C here, to stop.", flush=True)
            if open_browser:
                # Some browsers hold the call until they close.
                Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            worker.run()


def _listening(port: int) -> socket.socket:
    number_within("port", port, 0, 65535, whole=True)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}. Choose another, or leave the port out. ({error})") from None
    # Otherwise each answer's body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _in_background(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Run the server in a thread, where its event loop cannot clash with a notebook's."""
    config = uvicorn.Config(
        app,
        # The caller's logging stays as it is, and no log gets the token.
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="chaid_sql explorer", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
