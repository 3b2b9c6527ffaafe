"""The FastAPI application."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

import focuscrawl
from focuscrawl import FocusError
from focuscrawl.web.crawl_api import crawl_routes
from focuscrawl.web.guard import Guard
from focuscrawl.web.search_api import search_routes
from focuscrawl.web.teaching_api import teaching_routes

if TYPE_CHECKING:
    from focuscrawl.search.searcher import Searcher
    from focuscrawl.workspace import Workspace

STATIC = Path(__file__).with_name("static")


def workbench(workspace: Workspace, token: str) -> FastAPI:
    get_searcher = cache(lambda: focuscrawl.Searcher(workspace.path, wait=False))
    app = _base(workspace.path, get_searcher, "workbench.html", token, ())
    for routes in (crawl_routes, teaching_routes):
        app.include_router(routes(workspace), prefix="/api")
    return app


def search_page(folder: Path, searcher: Searcher, names: Collection[str]) -> FastAPI:
    """It has no other routes, so there is nothing to forbid."""
    return _base(folder, lambda: searcher, "public.html", None, names)


def _base(
    folder: Path, get_searcher: Callable[[], Searcher], page: str, token: str | None, names: Collection[str]
) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(title="focuscrawl", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_middleware(Guard, token=token, names=names)
    app.include_router(search_routes(folder, get_searcher, is_public=token is None), prefix="/api")
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    def home() -> FileResponse:
        return FileResponse(STATIC / page)

    @app.exception_handler(FocusError)
    def mistake(_request: Request, error: FocusError) -> JSONResponse:
        if token is None and (str(folder) in str(error) or "file:/" in str(error)):
            return JSONResponse({"error": "Search is not available at the moment. Try again later."}, 503)
        return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]!a}: {first['msg']}."}, 422)

    return app
