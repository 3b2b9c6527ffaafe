"""The routes that start, watch, steer and export a crawl."""

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask

import focuscrawl

if TYPE_CHECKING:
    from focuscrawl.workspace import Workspace


class Body(BaseModel, extra="forbid"):
    pass


class Start(Body):
    topic: str = ""
    keywords: str = ""
    examples: list[str] = []
    seeds: list[str] = []
    max_pages: int | None = None
    delay: float | None = None
    same_site: bool = False


class Resume(Body):
    max_pages: int | None = None


class Seed(Body):
    url: str


class Block(Body):
    host: str
    blocked: bool = True


def crawl_routes(workspace: Workspace) -> APIRouter:
    routes, folder = APIRouter(), workspace.path

    @routes.get("/state")
    def state() -> Any:
        """The crawl's status, if there is one, and what runs in the background."""
        return workspace.standing()

    @routes.get("/overview")
    def overview() -> Any:
        """Hosts, the top of the queue, the latest pages and the map."""
        return focuscrawl.overview(folder)

    @routes.post("/start")
    def start(body: Start) -> None:
        """Begin the folder's crawl."""
        workspace.start(**body.model_dump())

    @routes.post("/pause")
    def pause() -> None:
        """Send no more requests until it is resumed."""
        workspace.controls().pause()

    @routes.post("/resume")
    def resume(body: Resume | None = None) -> None:
        """Go on from a pause or a stop. A new budget also ends a stop, but not a pause."""
        workspace.resume(body.max_pages if body else None)

    @routes.post("/stop")
    def stop() -> None:
        """End this run."""
        workspace.controls().stop()

    @routes.post("/seeds")
    def add_seed(body: Seed) -> None:
        """Add a seed, for this run or the next."""
        workspace.controls().add_seed(body.url)

    @routes.post("/block")
    def block(body: Block) -> None:
        """Block a host, or lift its block."""
        controls = workspace.controls()
        (controls.block if body.blocked else controls.unblock)(body.host)

    @routes.get("/export/counts")
    def get_export_counts() -> Any:
        """The number of records in an export of the relevant pages and of all, and the added documents among them."""
        from focuscrawl.store.folder import Folder
        from focuscrawl.store.searchable import count_exported

        with Folder(folder) as store:
            return count_exported(store)

    @routes.get("/export")
    def export(
        format: Literal["jsonl", "csv", "parquet", "markdown", "graphml"] = "jsonl",
        everything: Annotated[bool, Query(alias="all")] = False,
        since: str | None = None,
        extra_fields: Annotated[list[str] | None, Query(alias="with")] = None,
    ) -> FileResponse:
        """The relevant pages, or all, as a file. Markdown comes as a zip archive."""
        scratch = tempfile.TemporaryDirectory(prefix="focuscrawl-")
        path = Path(scratch.name, f"pages.{format}")
        focuscrawl.export(
            folder, path, format=format, everything=everything, since=since, extra_fields=extra_fields or ()
        )
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", path))
        cleanup = BackgroundTask(scratch.cleanup)
        return FileResponse(path, filename=path.name, media_type="application/octet-stream", background=cleanup)

    return routes
