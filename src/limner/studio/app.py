"""The web application."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from limner.errors import LimnerError, NoFaceError, UsageError
from limner.files import StrPath, printable
from limner.studio.collection_folder import CollectionFolder
from limner.studio.gallery import Gallery
from limner.studio.guard import Guard
from limner.studio.routes import artists, collection, findings, styles, works
from limner.studio.state import State

STATIC = Path(__file__).with_name("static")


def create_app(
    folder: StrPath | None = None,
    *,
    metadata: StrPath | None = None,
    model: str = "accurate",
    min_score: float = 0.5,
) -> FastAPI:
    """The studio, on a collection's folder or on none."""
    if metadata is not None and folder is None:
        raise UsageError("a metadata table needs a collection: name its folder too")
    opened = None if folder is None else CollectionFolder(folder, metadata)
    state = State(Gallery(opened, model, min_score))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        state.background.start()
        yield
        state.jobs.stop()
        state.background.stop()

    # No API documentation: its pages load scripts from the network.
    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.studio = state
    app.add_middleware(Guard, state.secret)
    for kind in (LimnerError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    for topic in (collection, works, artists, findings, styles):
        app.include_router(topic.router, prefix="/api")
    # Windows may have it registered as plain text, which a browser refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        message = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()[:3])
    elif isinstance(error, OSError):
        message = error.strerror or message
    status = getattr(error, "status", 400)
    about = {"lost": getattr(error, "lost", None), "isLackOfFaces": isinstance(error, NoFaceError)}
    return JSONResponse({"error": printable(message), **about}, status)
