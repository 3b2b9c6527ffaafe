"""A focused web crawler, steered by keyword graphs. Names load on first use, so importing this is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Candidate": "strategies.base",
    "Controls": "curate.controls",
    "CrawledPage": "store.records",
    "FocusError": "errors",
    "FocusWarning": "errors",
    "Review": "learn.review",
    "Searcher": "search.searcher",
    "Status": "store.status",
    "Strategy": "strategies.base",
    "Visit": "strategies.base",
    "Workspace": "workspace",
    "add_field": "search.collection",
    "attach": "store.folder",
    "compare": "lab.comparison",
    "edit_topic": "curate.editing",
    "evaluate": "lab.retrieval",
    "explain": "curate.explain",
    "export": "exports",
    "fields": "search.collection",
    "grown_graph": "curate.grown",
    "index": "search.collection",
    "learn_topic": "learn.learning",
    "load_topic": "topics.loading",
    "overview": "store.overview",
    "read_pages": "store.reading",
    "refresh": "refreshing",
    "remove_field": "search.collection",
    "report": "lab.reporting",
    "rescore": "curate.rescore",
    "run_crawl": "api",
    "status": "store.status",
    "view_topic": "curate.editing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
