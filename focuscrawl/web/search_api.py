"""The routes of the search page. They only read."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query

import focuscrawl

if TYPE_CHECKING:
    from focuscrawl.search.searcher import Hit, Searcher

Names = Annotated[list[str], Query(default_factory=list, max_length=20)]


class _Aliases(dict[str, str]):
    """Visitors get these for the ids of added files, which are paths on this machine."""

    def hide(self, hit: Hit) -> Hit:
        if not hit.id.startswith("file:"):
            return hit
        alias = sha256(hit.id.encode()).hexdigest()[:20]
        self[alias] = hit.id
        return replace(hit, id=alias, url=hit.url.rpartition("/")[2])

    def __missing__(self, name: str) -> str:
        return name


def search_routes(folder: Path, get_searcher: Callable[[], Searcher], *, is_public: bool) -> APIRouter:
    routes, aliases = APIRouter(), _Aliases()

    @routes.get("/search")
    def search(
        filter: Names,
        count: Names,
        like: Names,
        unlike: Names,
        q: str = "",
        limit: Annotated[int, Query(ge=0, le=100)] = 10,
        offset: Annotated[int, Query(ge=0, le=10_000)] = 0,
    ) -> Any:
        """Hits with snippets, the total, counts by the fields in `count`, and any suggestion."""
        liked, unliked = ([aliases[name] for name in names] for names in (like, unlike))
        found = get_searcher().search(
            q, filters=filter, limit=limit, offset=offset, count=count, like=liked, unlike=unliked
        )
        return replace(found, hits=list(map(aliases.hide, found.hits))) if is_public else found

    @routes.get("/text")
    def text(id: str) -> Any:
        """A hit's stored text."""
        return {"text": get_searcher().text(aliases[id])}

    @routes.get("/fields")
    def fields() -> Any:
        """The names and types of the user-defined fields."""
        return [{"name": field.name, "type": field.kind} for field in focuscrawl.fields(folder)]

    return routes
