"""Looking into a folder's topic, and changing its weights."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from focuscrawl.curate.rescore import apply_topics
from focuscrawl.errors import FocusError, choices
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import stored_topics
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.status import Status
from focuscrawl.strategies import STRATEGIES
from focuscrawl.topics.dictionary import Entry, signed
from focuscrawl.topics.graph import LEAD_TERMS, check_graph, find_term, partitions, ranked_terms
from focuscrawl.topics.growth import add_learned
from focuscrawl.topics.terms import term_of
from focuscrawl.topics.topic import NoTopic, Topic

TERMS_SHOWN = 300
NEIGHBOURS_SHOWN = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Term:
    label: str
    weight: float
    partition: str
    origin: str


@dataclass(frozen=True, slots=True, kw_only=True)
class TopicView:
    """`terms` are the best of the `size` that the user's graph has, and `learned` those that the crawl has added.

    `ego` is one term and then its closest neighbours. `edges` join places in that list.
    """

    name: str
    size: int
    terms: list[Term]
    learned: list[Term]
    ego: list[Term]
    edges: list[tuple[int, int]]


def view_topic(path: str | Path, topic: str | None = None, *, holding: str = "", around: str = "") -> TopicView:
    """Only terms `holding` that text are listed. The ego graph is `around` that term, or else the most central."""
    with Folder(path) as folder:
        topics, lane, learned = _read(folder, topic)
    graph = topics[lane].graph
    ranked = ranked_terms(graph, graph)
    add_learned(graph, learned, topics[lane].weight_unit)
    centre = find_term(graph, around) if around else ranked[0]
    near = ranked_terms(graph, graph[centre])
    # Learned terms weigh little, and would never be shown beside a well-connected term.
    newcomers = [term for term in near if term in learned][: NEIGHBOURS_SHOWN // 4]
    ego = [centre, *[term for term in near if term not in newcomers][: NEIGHBOURS_SHOWN - len(newcomers)], *newcomers]

    def shown(term: str) -> Term:
        return Term(**{name: graph.nodes[term][name] for name in Term.__slots__})

    listed = (term for term in ranked if holding.casefold() in graph.nodes[term]["label"].casefold())
    return TopicView(
        name=topics[lane].name,
        size=len(ranked),
        terms=list(map(shown, islice(listed, TERMS_SHOWN))),
        learned=list(map(shown, learned)),
        ego=list(map(shown, ego)),
        edges=[(ego.index(a), ego.index(b)) for a, b in graph.subgraph(ego).edges],
    )


def edited_topics(path: str | Path, weights: Mapping[str, float], topic: str | None = None) -> list[Topic]:
    with Folder(path) as folder:
        topics, lane, learned = _read(folder, topic)
    graph, analyzer = topics[lane].graph, topics[lane].analyzer
    for label, weight, *_ in (signed(Entry(typed.strip(), value)) for typed, value in weights.items()):
        term = term_of(label, analyzer, "The topic")
        if term is None or not math.isfinite(weight):
            raise FocusError(f"{label!r} needs a weight such as 0.5, and a word that is no stop word or number.")
        if term not in graph:
            partition, members = next(iter(partitions(graph).items()))
            known = learned.get(term, {"partition": partition, "neighbours": members[:LEAD_TERMS]})
            graph.add_node(term, label=" ".join(label.split()), partition=known["partition"])
            graph.add_edges_from((term, other) for other in known["neighbours"] if other in graph)
        graph.nodes[term].update(weight=float(weight), origin="edited")
        if weight <= 0:
            graph.remove_edges_from(list(graph.edges(term)))
        # A word that weighs nothing stays, so that it is not learned again. A phrase would only hide its words.
        if not weight and " " in term:
            graph.remove_node(term)
    graph.graph["is_edited"] = True  # A removed phrase leaves no other trace.
    check_graph(graph, f"The topic {topics[lane].name}")
    return [Topic(graph) if number == lane else each for number, each in enumerate(topics)]


def edit_topic(
    path: str | Path,
    weights: Mapping[str, float],
    topic: str | None = None,
    *,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Status:
    """Set weights by label, then rescore. A weight accepts a learned term or adds a new one, and 0 rejects it."""
    return apply_topics(path, edited_topics(path, weights, topic), None, None, on_progress)


def _read(folder: Folder, name: str | None) -> tuple[list[Topic], int, dict[str, dict[str, Any]]]:
    kind, topics = STRATEGIES.get(folder.crawl_settings()["strategy"]), stored_topics(folder)
    names = [topic.name for topic in topics]
    if isinstance(topics[0], NoTopic):
        raise FocusError("This crawl has no topic: it wants every page. Give it one with 'focuscrawl rescore'.")
    if name and name not in names:
        raise FocusError(f"This crawl has no topic {name!r}. {choices(name, names)}")
    lane = names.index(name) if name else 0
    state = Ledger(folder).strategy_states().get(lane)
    return topics, lane, kind.learned_terms(state) if kind and state else {}
