"""Master graphs as GraphML, including files that Gephi has written."""

import math
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx

from focuscrawl.errors import FocusError
from focuscrawl.files import replacing
from focuscrawl.pages.languages import stemmer_language
from focuscrawl.topics.dictionary import Entry
from focuscrawl.topics.graph import UNGROUPED, add_terms, check_graph
from focuscrawl.topics.tables import read_bytes

MAX_GRAPH_BYTES = 256 * 2**20


def check_graph_path(path: Path) -> None:
    if path.suffix.lower() != ".graphml":
        raise FocusError(f"The graph's file must end in .graphml, and {path} does not. Give another name.")


def write_graph(graph: nx.Graph, path: Path) -> None:
    # Gephi drops a graph's own attributes, so each node carries the language too.
    nx.set_node_attributes(graph, graph.graph["language"], "language")
    with replacing(path) as file:
        nx.write_graphml_lxml(graph, file)


def read_graph(path: Path) -> nx.Graph:
    """The label says what a node matches, so a renamed or added node works as its editor meant."""
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = nx.read_graphml(BytesIO(read_bytes(path, "graph", MAX_GRAPH_BYTES)))
    except (ParseError, nx.NetworkXError, ValueError, LookupError) as error:
        raise FocusError(f"{path} is not valid GraphML ({error}). Save or build the graph again.") from None
    defaults = stored.graph.get("node_default", {})
    nodes = {
        node: {key.lower(): value for key, value in (defaults | data).items() if value != ""}
        for node, data in stored.nodes(data=True)
    }
    languages = [stored.graph.get("language"), *(data.get("language") for data in nodes.values())]
    language = stemmer_language(str(next(filter(None, languages), "en")))
    graph = nx.Graph(name=path.stem, language=language)
    entries = [_entry(path, node, data) for node, data in nodes.items()]
    terms = {node: term for node, term in zip(nodes, add_terms(graph, entries), strict=True) if term}
    for node, term in terms.items():
        graph.nodes[term].setdefault("partition", str(nodes[node].get("partition", UNGROUPED)))
        graph.nodes[term].setdefault("origin", str(nodes[node].get("origin", "edited")))
    graph.add_edges_from(
        (terms[a], terms[b], {"origin": str(data["origin"])} if data.get("origin") else {})
        for a, b, data in stored.edges(data=True)
        if a in terms and b in terms and terms[a] != terms[b]
    )
    check_graph(graph, str(path))
    return graph


def _entry(path: Path, node: str, data: dict[str, Any]) -> Entry:
    label = str(data.get("label", node)).strip()
    try:
        weight = float(str(data.get("weight", 1)).replace(",", "."))
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise FocusError(f"{path}: the weight of {label!r} is not a number. Write one such as 1 or 0.5.")
    return Entry(label, weight, place=f"{path}, node {node!r}")
