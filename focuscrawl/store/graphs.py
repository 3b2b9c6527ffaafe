"""The user's master graphs, kept in the folder so that it needs no other file."""

from collections.abc import Sequence
from functools import lru_cache

import networkx as nx
from isal import isal_zlib
from msgspec import json
from sqlalchemy import delete, insert, select

from focuscrawl.store import schema
from focuscrawl.store.folder import Folder
from focuscrawl.topics.graph import fingerprint
from focuscrawl.topics.topic import NoTopic, Topic


def store_topics(folder: Folder, topics: Sequence[Topic]) -> None:
    """Replace the folder's topics, and with them all that was learned from the old ones."""
    folder.db.execute(delete(schema.topics))
    folder.db.execute(delete(schema.strategy_states))
    for position, topic in enumerate(topics):
        graph = topic.graph
        packed = isal_zlib.compress(json.encode([graph.graph, list(graph.nodes.items()), list(graph.edges.data())]))
        row = {"id": position, "name": topic.name, "fingerprint": fingerprint(graph), "graph": packed}
        folder.db.execute(insert(schema.topics), row)


def stored_topics(folder: Folder, *, shared: bool = False) -> list[Topic]:
    """`shared` ones are kept for the next caller, and must not be changed."""
    packed = folder.db.scalars(select(schema.topics.c.graph).order_by(schema.topics.c.id))
    return list(map(_shared_topic if shared else _topic, packed))


def _topic(packed: bytes) -> Topic:
    attributes, nodes, edges = json.decode(isal_zlib.decompress(packed))
    graph = nx.Graph(**attributes)
    graph.add_nodes_from(map(tuple, nodes))
    graph.add_edges_from(edges)
    return Topic(graph) if nodes else NoTopic(attributes["language"])


_shared_topic = lru_cache(maxsize=4)(_topic)


def has_topics(folder: Folder, topics: Sequence[Topic]) -> bool:
    stored = folder.db.scalars(select(schema.topics.c.fingerprint))
    return sorted(stored) == sorted(fingerprint(topic.graph) for topic in topics)
