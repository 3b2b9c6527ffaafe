from pathlib import Path

import networkx as nx
import pytest

from focuscrawl import FocusError
from focuscrawl.crawl.seeds import read_seeds
from focuscrawl.parsing.page import create_text_page
from focuscrawl.topics.corpus import enrich
from focuscrawl.topics.dictionary import Entry
from focuscrawl.topics.graph import build_graph, fingerprint
from focuscrawl.topics.graphml import read_graph, write_graph
from focuscrawl.topics.loading import BUILT_IN, built_in_file, keyword_graph, load_graph
from focuscrawl.topics.merge import merge_graphs
from focuscrawl.topics.topic import Topic


def test_a_small_group_is_a_clique_and_a_large_one_is_sparse_and_connected():
    assert nx.density(build_graph([Entry(f"w{n}x") for n in range(30)], "t")) == 1
    large = build_graph([Entry(f"w{n}x") for n in range(1_000)], "t")
    assert nx.is_connected(large)
    assert large.number_of_edges() < 5_000


def test_clusters_share_a_partition_and_meet_through_its_leads():
    entries = [Entry(word, group="Cricket") for word in ("cricket", "wicket", "batsman")]
    entries += [Entry("googly", group="Cricket / Bowling"), Entry("slip", group="cricket / Fielding")]
    graph = build_graph(entries, "t")
    assert set(dict(graph.nodes(data="partition")).values()) == {"Cricket"}
    assert set(graph["goog"]) == {"cricket", "wicket", "batsman"}


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_graphs_are_large_and_in_step_with_their_dictionaries(name):
    built, shipped = load_graph(built_in_file("master_graphs", f"{name}.txt")), load_graph(name)
    assert dict(shipped.nodes) == dict(built.nodes), "run: python -m focuscrawl.master_graphs"
    assert fingerprint(shipped) == fingerprint(built), "run: python -m focuscrawl.master_graphs"
    assert len(shipped) >= 2_000
    assert len(shipped) + shipped.number_of_edges() > 10_000
    assert len(read_seeds(built_in_file("seeds", f"{name}.txt"))) >= 20


def test_graphml_round_trip():
    graph = keyword_graph("Häuser & <Gärten>, -Kartenhaus, /\\bqm\\b/, Miete", "german")
    write_graph(graph, Path("a.graphml"))
    assert fingerprint(read_graph(Path("a.graphml"))) == fingerprint(graph)


GEPHI = """<?xml version="1.0" encoding="UTF-8"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key attr.name="label" attr.type="string" for="node" id="label"/>
<key attr.name="Edge Label" attr.type="string" for="edge" id="edgelabel"/>
<key attr.name="weight" attr.type="double" for="edge" id="weight"/>
<key attr.name="x" attr.type="float" for="node" id="x"/>
<key attr.name="weight" attr.type="double" for="node" id="d3"/>
<key attr.name="language" attr.type="string" for="node" id="d6"/>
<graph edgedefault="directed">
<node id="haus"><data key="label">Wohnungen</data><data key="d3">0.4</data><data key="d6">de</data></node>
<node id="17"><data key="label">Gärten</data><data key="x">3.5</data></node>
<edge id="0" source="haus" target="17"><data key="weight">1.0</data></edge>
<edge id="1" source="17" target="haus"/><edge id="2" source="17" target="17"/>
</graph></graphml>"""


def test_a_graph_edited_in_gephi_loads():
    Path("a.graphml").write_text(GEPHI, encoding="utf-8")
    graph = load_graph("a.graphml")
    assert graph.graph["language"] == "de"
    assert dict(graph.nodes(data="weight")) == {"wohnung": 0.4, "gart": 1}
    assert list(graph.edges) == [("wohnung", "gart")]


@pytest.mark.parametrize(
    "content", ["", "<html/>", GEPHI[:400], GEPHI.replace("0.4", "much"), GEPHI.replace("0.4", "NaN")]
)
def test_a_broken_graph_is_refused(content):
    Path("a.graphml").write_text(content, encoding="utf-8")
    with pytest.raises(FocusError, match=r"a\.graphml"):
        load_graph("a.graphml")


def documents(text, count=8):
    return [create_text_page("", "", f"{text} " * 2) for _ in range(count)]


def test_a_corpus_adds_terms_edges_and_communities():
    corpus = [
        *documents("Tennis people say that a backhand won the tennis tiebreak on the clay court."),
        *documents("Cricket people say that a googly took the wicket in the cricket innings."),
        *documents("Some people say that the garlic in this risotto is too much."),
    ]
    graph = enrich(keyword_graph("tennis, cricket"), corpus)
    nodes = {data["label"]: data for data in graph.nodes.values()}
    assert {"backhand", "googly", "clay court"} <= nodes.keys()
    assert not {"people", "say", "garlic"} & nodes.keys()
    assert (nodes["tennis"]["origin"], nodes["googly"]["origin"]) == ("dictionary", "corpus")
    assert nodes["backhand"]["partition"] == nodes["tennis"]["partition"] != nodes["googly"]["partition"]
    assert graph.has_edge("backhand", "tenni")
    assert not graph.has_edge("backhand", "goog")

    grouped = enrich(build_graph([Entry("tennis", group="Rackets"), Entry("cricket", group="Bats")], "t"), corpus)
    assert (grouped.nodes["backhand"]["partition"], grouped.nodes["goog"]["partition"]) == ("Rackets", "Bats")


def test_a_corpus_that_never_mentions_the_topic_is_refused():
    with pytest.raises(FocusError, match="No document"):
        enrich(keyword_graph("tennis"), documents("Garlic and butter."))


def test_merging_joins_domains_by_shared_and_correlated_terms():
    sports = Topic(keyword_graph("sport, race, doping, senate race, -election"))
    politics = Topic(keyword_graph("politics, race, senate, election, sanction"))
    merged = merge_graphs([sports, politics], "both", documents("Doping brought a sanction.") + documents("Sport."))
    assert merged.nodes["race"]["domains"] == "sport, politics"
    assert merged.nodes["elect"]["weight"] == 1
    assert merged.edges["senat race", "senat"]["origin"] == "shared word"
    assert merged.edges["dope", "sanction"]["origin"] == "corpus"
    assert not merged.has_edge("sport", "polit")
    with pytest.raises(FocusError, match="different languages"):
        merge_graphs([sports, Topic(keyword_graph("Wahl", "de"))], "both")
