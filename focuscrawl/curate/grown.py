"""The master graph as a crawl has grown it."""

from pathlib import Path

import networkx as nx

from focuscrawl.crawl.strategies import stored_strategies
from focuscrawl.errors import FocusError, choices
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import stored_topics
from focuscrawl.topics.topic import NoTopic


def grown_graph(path: str | Path, topic: str | None = None) -> nx.Graph:
    """The strategy's copy at the end of the last whole session. Learned terms and edges have origin "crawl"."""
    with Folder(path) as folder:
        strategies = stored_strategies(folder, stored_topics(folder))
    if not strategies:
        raise FocusError(f"{path} was crawled with a strategy that is not built in, and has no grown graph to show.")
    if isinstance(strategies[0].topic, NoTopic):
        raise FocusError(f"{path} was crawled with no topic, and has no graph. Give it one with 'focuscrawl rescore'.")
    by_name = {strategy.topic.name: strategy for strategy in strategies}
    if topic is None and len(strategies) == 1:
        return strategies[0].graph()
    if topic not in by_name:
        raise FocusError(f"Name one of the topics of {path} with --topic. {choices(topic or '', by_name)}")
    return by_name[topic].graph()
