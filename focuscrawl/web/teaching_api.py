"""The routes that review pages and edit the topic."""

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query

import focuscrawl
from focuscrawl.web.crawl_api import Body

if TYPE_CHECKING:
    from focuscrawl.workspace import Workspace

Count = Annotated[int, Query(ge=1, le=1_000)]


class Mark(Body):
    url: str
    relevant: bool | None


class Threshold(Body):
    threshold: float


class Weights(Body):
    weights: dict[str, float]
    name: str | None = None


def teaching_routes(workspace: Workspace) -> APIRouter:
    routes, folder = APIRouter(), workspace.path

    @routes.get("/questions")
    def questions(skip: Annotated[list[str], Query(default_factory=list)], count: Count = 10) -> Any:
        """The pages that it is least sure of."""
        return focuscrawl.Review(folder).questions(count, skip)

    @routes.get("/marks")
    def marks(limit: Count = 100) -> Any:
        """The marked pages, the latest first."""
        return focuscrawl.Review(folder).marks(limit)

    @routes.post("/marks")
    def mark(body: Mark) -> None:
        """Mark a page, or with null take its mark away."""
        focuscrawl.Review(folder).mark(body.url, body.relevant, settle=False)
        workspace.settle()

    @routes.post("/undo")
    def undo() -> Any:
        """Take back the latest mark."""
        url = focuscrawl.Review(folder).undo(settle=False)
        workspace.settle()
        return {"url": url}

    @routes.get("/threshold")
    def preview(threshold: float | None = None) -> Any:
        """What a threshold would do."""
        return focuscrawl.Review(folder).preview(threshold)

    @routes.post("/threshold")
    def set_threshold(body: Threshold) -> None:
        """Move the threshold."""
        focuscrawl.Review(folder).set_threshold(body.threshold, settle=False)
        workspace.settle()

    @routes.get("/explain")
    def explain(url: str) -> Any:
        """Why a URL was fetched and how it was judged."""
        return focuscrawl.explain(folder, url)

    @routes.get("/topic")
    def topic(name: str | None = None, holding: str = "", around: str = "") -> Any:
        """A topic's terms, those that the crawl has learned, and one term's neighbours."""
        return focuscrawl.view_topic(folder, name, holding=holding, around=around)

    @routes.post("/topic")
    def edit_topic(body: Weights) -> None:
        """Set weights by label, and rescore in the background. 0 rejects a term."""
        workspace.edit_topic(body.weights, body.name)

    return routes
