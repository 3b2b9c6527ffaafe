"""The strategies of a crawl folder: one for each topic."""

from collections.abc import Sequence
from typing import Any

from focuscrawl.errors import FocusError
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.strategies import check_has_topic, new_strategy, strategy_named, vectors_for
from focuscrawl.strategies.base import Strategy
from focuscrawl.strategies.imported import is_import_path
from focuscrawl.topics.topic import NoTopic, Topic
from focuscrawl.topics.vectors import NONE


def start_strategies(settings: dict[str, Any], named: str | None, topics: Sequence[Topic]) -> list[Strategy]:
    """New ones of the kind in `settings`, where it notes what they use. `named` is the kind that the user asked for."""
    name = settings["strategy"]
    # Folders get shared, so one never chooses which code is run.
    if is_import_path(name) and named != name:
        raise FocusError(f"This crawl uses a strategy that is not built in. To run it, add --strategy {name}")
    kind = strategy_named(name)
    check_has_topic(name, topics)
    vectors = vectors_for(kind, topics, settings["vectors"])
    used = next((each.name for each in vectors if each), NONE)
    if settings["vectors_used"][-1:] != [used]:
        settings["vectors_used"] = [*settings["vectors_used"], used]
    settings["has_topic"] = not isinstance(topics[0], NoTopic)
    settings["evidence_names"] = list(kind.evidence_names)
    return [new_strategy(kind, topic, each) for topic, each in zip(topics, vectors, strict=True)]


def restore_strategies(folder: Folder, strategies: Sequence[Strategy]) -> None:
    """Put each as it stood at the end of the last whole session."""
    for lane, state in Ledger(folder).strategy_states().items():
        strategies[lane].restore(state)


def stored_strategies(folder: Folder, topics: Sequence[Topic], *, with_vectors: bool = False) -> list[Strategy]:
    """For reading a folder, with no download. There are none if the kind is not built in."""
    settings = folder.crawl_settings()
    if is_import_path(settings["strategy"]):
        return []
    kind = strategy_named(settings["strategy"])
    source = settings["vectors"] if with_vectors and settings["vectors_used"][-1] != NONE else NONE
    vectors = vectors_for(kind, topics, source, download=False)
    strategies = [new_strategy(kind, topic, each) for topic, each in zip(topics, vectors, strict=True)]
    restore_strategies(folder, strategies)
    return strategies
