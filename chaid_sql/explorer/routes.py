"""The explorer's addresses. Whatever touches the data or changes the tree waits its turn with the worker."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from chaid_sql.explorer import views
from chaid_sql.explorer.actions import action_of
from chaid_sql.explorer.editor import Editor, StaleError
from chaid_sql.explorer.exports import EXPORTS
from chaid_sql.explorer.guard import Guard
from chaid_sql.explorer.worker import Worker
from chaid_sql.model.errors import ChaidError, DatabaseError, InputError, unknown_name
from chaid_sql.report import viewer

Result = TypeVar("Result")

_MOST_REQUEST_BYTES = 100_000


def application(editor: Editor, worker: Worker, token: str) -> ASGIApp:
    """Return the web application, which answers only under ``/token/``."""
    api = _Endpoints(editor, worker)
    routes = [
        Route("/", api.page),
        Route("/viewer.css", api.viewer_stylesheet),
        Route("/viewer.js", api.viewer_script),
        Route("/state", api.state),
        Route("/activity", api.activity),
        Route("/node/{version:int}/{node:int}", api.node),
        Route("/predictors/{version:int}/{node:int}", api.predictors),
        Route("/export/{ending}", api.export),
        Route("/edit/{version:int}", api.edit, methods=["POST"]),
        Route("/undo/{version:int}", api.undo, methods=["POST"]),
        Route("/redo/{version:int}", api.redo, methods=["POST"]),
        Route("/save", api.save, methods=["POST"]),
        Route("/cancel", api.cancel, methods=["POST"]),
        Route("/finish", api.finish, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    app = Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers={ChaidError: _refusal})
    return Guard(app, token)


class _Endpoints:
    """Starlette runs the plain methods in a pool of threads, so they answer while the worker is busy."""

    def __init__(self, editor: Editor, worker: Worker) -> None:
        self._editor, self._worker = editor, worker

    def page(self, request: Request) -> Response:
        return HTMLResponse(views.page(self._editor))

    def viewer_stylesheet(self, request: Request) -> Response:
        return Response(viewer.stylesheet(), media_type="text/css")

    def viewer_script(self, request: Request) -> Response:
        return Response(viewer.script() + "\nexport { TreeView };\n", media_type="text/javascript")

    def state(self, request: Request) -> Response:
        return JSONResponse(views.state(self._editor))

    def activity(self, request: Request) -> Response:
        activity = self._worker.activity
        return JSONResponse(activity and activity._asdict())

    def node(self, request: Request) -> Response:
        return HTMLResponse(views.node_panel(self._editor, request.path_params["version"], request.path_params["node"]))

    async def predictors(self, request: Request) -> Response:
        version, node = request.path_params["version"], request.path_params["node"]
        return HTMLResponse(await self._in_turn(lambda: views.predictors_panel(self._editor, version, node)))

    def export(self, request: Request) -> Response:
        ending = request.path_params["ending"]
        if ending not in EXPORTS:
            raise unknown_name("export", ending, EXPORTS)
        content = EXPORTS[ending].make(self._editor.history.tree)
        return Response(content, headers={"Content-Disposition": "attachment"}, media_type="application/octet-stream")

    async def edit(self, request: Request) -> Response:
        action = action_of(await _json_of(request))

        def job() -> None:
            history = self._editor.edited(request.path_params["version"], action)
            self._worker.raise_if_cancelled()
            self._editor.history = history

        return await self._change(request, job)

    async def undo(self, request: Request) -> Response:
        return await self._change(request, lambda: self._editor.undo(request.path_params["version"]))

    async def redo(self, request: Request) -> Response:
        return await self._change(request, lambda: self._editor.redo(request.path_params["version"]))

    async def save(self, request: Request) -> Response:
        return await self._change(request, self._editor.save)

    def cancel(self, request: Request) -> Response:
        self._worker.cancel()
        return Response(status_code=204)

    async def finish(self, request: Request) -> Response:
        """If saving fails, the explorer goes on, so that the user can still download the tree."""
        await run_in_threadpool(self._worker.cancel)
        if self._editor.path:
            await self._in_turn(self._editor.save)
        self._worker.stop()
        return Response(status_code=204)

    async def _change(self, request: Request, job: Callable[[], None]) -> Response:
        await self._in_turn(job)
        return await run_in_threadpool(self.state, request)

    async def _in_turn(self, job: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._worker.submit(job))


async def _json_of(request: Request) -> object:
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or int(length) > _MOST_REQUEST_BYTES:
        raise InputError(f"A request may have at most {_MOST_REQUEST_BYTES:,} bytes, and must say how many it has.")
    try:
        return await request.json()
    except (ValueError, RecursionError):
        raise InputError("The request is not JSON.") from None


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, DatabaseError):
        # Its statement would mean nothing to the person at the page.
        return PlainTextResponse(f"The database failed: {error.reason}", status_code=502)
    return PlainTextResponse(str(error), status_code=409 if isinstance(error, StaleError) else 400)
