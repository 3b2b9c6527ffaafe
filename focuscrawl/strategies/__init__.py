"""Ways to score a link. A strategy fetches nothing and writes no SQL."""

from collections.abc import Sequence

from focuscrawl.errors import FocusError, choices
from focuscrawl.strategies.adaptive import Adaptive
from focuscrawl.strategies.base import Strategy
from focuscrawl.strategies.best_first import BestFirst
from focuscrawl.strategies.blind import BreadthFirst, DepthFirst
from focuscrawl.strategies.filters import Filters
from focuscrawl.strategies.imported import imported_strategy, is_import_path
from focuscrawl.strategies.shark import Shark
from focuscrawl.topics.topic import NoTopic, Topic
from focuscrawl.topics.vectors import WordVectors, load_vectors

STRATEGIES: dict[str, type[Strategy]] = {
    "adaptive": Adaptive,
    "filters": Filters,
    "shark": Shark,
    "best-first": BestFirst,
    "bfs": BreadthFirst,
    "dfs": DepthFirst,
}
DEFAULT_STRATEGY = "adaptive"
TOPICLESS_STRATEGY = "bfs"


def strategy_named(name: str) -> type[Strategy]:
    """A built-in strategy, or a class by its import path."""
    if is_import_path(name):
        return imported_strategy(name)
    if name not in STRATEGIES:
        raise FocusError(f"Unknown strategy {name!r}. {choices(name, STRATEGIES)} Or name a class, as module:Class.")
    return STRATEGIES[name]


def check_has_topic(name: str, topics: Sequence[Topic]) -> None:
    if isinstance(topics[0], NoTopic) and name not in ("bfs", "dfs") and not is_import_path(name):
        raise FocusError(f"No topic was given, and {name} steers by one. Name a topic, or use --strategy bfs or dfs.")


def vectors_for(
    kind: type[Strategy], topics: Sequence[Topic], source: str, *, download: bool = True
) -> list[WordVectors | None]:
    """The word vectors that a strategy gets for each topic."""
    languages = {topic.analyzer.language for topic in topics} if kind.uses_vectors else ()
    loaded = {language: load_vectors(source, language, download=download) for language in languages}
    return [loaded.get(topic.analyzer.language) for topic in topics]


def new_strategy(kind: type[Strategy], topic: Topic, vectors: WordVectors | None) -> Strategy:
    return kind(topic, vectors) if kind.uses_vectors else kind(topic)  # type: ignore[call-arg]
