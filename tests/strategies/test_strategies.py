import json
from collections import Counter
from random import Random

import networkx as nx
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC, html, urls_of

from focuscrawl import grown_graph, read_pages, run_crawl
from focuscrawl.lab import generated
from focuscrawl.parsing.links import Link
from focuscrawl.parsing.page import ParsedPage
from focuscrawl.store.records import InLink
from focuscrawl.strategies import STRATEGIES, filters
from focuscrawl.strategies.base import Candidate, Visit
from focuscrawl.topics.dictionary import Entry
from focuscrawl.topics.graph import build_graph
from focuscrawl.topics.loading import keyword_graph
from focuscrawl.topics.reading import read_page, read_response
from focuscrawl.topics.topic import Topic

A = "http://a.test"


def visit(topic, text, links=(), number=1):
    reading = read_page(ParsedPage(f"{A}/", "", text, links=tuple(links)), [topic])
    return Visit(number, reading, reading.topics[0])


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("keywords", [KEYWORDS, "battery", "/^x$/, -panel"])
@pytest.mark.parametrize("text", ["", ON_TOPIC * 50])
def test_scores_are_in_range(name, keywords, text):
    strategy = STRATEGIES[name](Topic(keyword_graph(keywords)))
    page = visit(strategy.topic, text, [Link(f"{A}/1"), Link(f"{A}/battery-panel", ON_TOPIC, ON_TOPIC)])
    strategy.observe(page)
    evidence = strategy.weigh(page)
    assert [len(each) for each in evidence] == [len(strategy.evidence_names)] * 2
    assert all(
        0 <= score <= 1
        for score in strategy.score(
            [Candidate(f"{A}/", 1, 1, each, each, [InLink(0, 1, 0, text, text, ())]) for each in evidence]
        )
    )


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_restored_strategy_weighs_as_the_saved_one(name, web):
    topic = Topic(keyword_graph(generated.KEYWORDS))
    readings = [read_response(web.get(url), [topic]) for url in list(web.pages)[:150]]
    visits = [Visit(number, reading, reading.topics[0]) for number, reading in enumerate(readings, 1)]
    saved, restored = STRATEGIES[name](topic), STRATEGIES[name](topic)
    for each in visits:
        saved.observe(each)
    saved.end_session()
    restored.restore(json.loads(json.dumps(saved.save())))
    for each in visits:
        saved.observe(each)
        restored.observe(each)
        assert restored.weigh(each) == saved.weigh(each)


def filters_by_definition(graph, breadth, words, url_terms, anchor_terms, context_terms):
    """docs/scoring.md, in plain networkx."""
    weight, partition_of = dict(graph.nodes(data="weight")), dict(graph.nodes(data="partition"))
    counts = Counter(word for word in words if word in graph)
    s = graph.subgraph(counts)
    rate = {term: 1000 * count / (len(words) + 50) for term, count in counts.items()}
    mass = {term: weight[term] * rate[term] / (1 + rate[term] / 10) / breadth for term in s}
    core = sum(mass[term] for term, degree in s.degree if degree >= 2)

    def in_partition(term):
        there = sum(mass[other] for other in s if partition_of[other] == partition_of[term])
        return weight[term] * (0.35 + 0.65 * there / (there + 3.4))

    def in_ego(term):
        ego = nx.ego_graph(graph, term)
        share = sum(weight[other] for other in ego if other in s) / min(5, sum(weight[other] for other in ego))
        return weight[term] * (0.22 + 0.78 * min(1, share))

    partition = sum(map(in_partition, url_terms))
    ego = sum(map(in_ego, anchor_terms)) + 0.25 * sum(map(in_ego, context_terms))
    return core**1.3 / (core**1.3 + 4.2**1.3), partition / (partition + 0.5), ego / (ego + 1.4)


@pytest.mark.parametrize("seed", range(15))
def test_filters_agree_with_their_networkx_definition(seed):
    rng = Random(seed)
    terms = [f"t{number}x" for number in range(60)]
    graph = build_graph([Entry(term, rng.choice([0.2, 0.5, 1]), f"g{rng.randrange(12)}") for term in terms], "t")
    graph.add_edges_from(rng.sample(terms, 2) for _ in range(25))
    strategy = filters.Filters(Topic(graph))
    for _ in range(4):
        strategy.observe(visit(strategy.topic, " ".join(terms[:8] + ["zebu", "okapi"] * 2)))
    strategy.end_session()
    grown = strategy.graph()
    assert set(grown) - set(graph) == {"zebu", "okapi"}

    words = rng.choices(terms, k=rng.randrange(1, 40)) + ["zebu"] * 3 + ["filler"] * 200
    parts = [rng.sample([*terms, "okapi"], rng.randrange(4)) for _ in range(3)]
    link = Link(f"{A}/{'/'.join(parts[0])}", " ".join(parts[1]), " ".join(parts[2]))
    [evidence] = strategy.weigh(visit(strategy.topic, " ".join(words), [link]))
    assert evidence == pytest.approx(filters_by_definition(grown, strategy.topic.breadth, words, *parts))


@pytest.mark.parametrize(("keywords", "counts"), [(KEYWORDS, False), ("battery", True)])
def test_a_lone_word_drops_out_of_the_degree_filter_unless_it_is_the_whole_topic(keywords, counts):
    strategy = filters.Filters(Topic(keyword_graph(keywords)))
    [(degree, _, _)] = strategy.weigh(visit(strategy.topic, "battery " * 9, [Link(A + "/x")]))
    assert (degree > 0) is counts


def test_best_first_is_the_tf_idf_cosine():
    strategy = STRATEGIES["best-first"](Topic(keyword_graph(KEYWORDS)))
    analyzer, texts = strategy.topic.analyzer, [OFF_TOPIC, ON_TOPIC, "A panel and a panel of garlic on a battery."]
    for text in texts:
        strategy.observe(last := visit(strategy.topic, text, [Link(A + "/x")]))
    vectorizer = TfidfVectorizer(analyzer=lambda text: list(analyzer.content(analyzer.tokens(text))), sublinear_tf=True)
    expected = (vectorizer.fit_transform(texts) @ vectorizer.transform([KEYWORDS]).T)[2, 0]
    assert strategy.weigh(last) == [pytest.approx([expected])]


def test_shark_follows_its_formulas():
    strategy = STRATEGIES["shark"](Topic(keyword_graph("battery")))
    links = [Link(f"{A}/1", "battery"), Link(f"{A}/2", "more", "battery"), Link(f"{A}/3", "more")]
    strategy.observe(page := visit(strategy.topic, "battery", links))
    neighbourhoods = [1, 0.2, 0]
    assert strategy.weigh(page) == [pytest.approx((0.25 + each / 2, 0.5, 3)) for each in neighbourhoods]
    off_topic = visit(strategy.topic, OFF_TOPIC, links[2:])
    for own, expected in {(0.25, 0.5, 3): (0.125, 0.25, 2), (0.25, 0.5, 0): (0, 0, 0)}.items():
        assert strategy.weigh(off_topic._replace(candidate=Candidate(A, 1, 1, own, own))) == [expected]


@pytest.mark.parametrize(("name", "order"), [("bfs", "/ /a /b /a1 /a2 /b1"), ("dfs", "/ /a /a1 /a2 /b /b1")])
def test_blind_orders(replay, name, order):
    links = {"/": ["/a", "/b"], "/a": ["/a1", "/a2"], "/b": ["/b1"], "/a1": [], "/a2": [], "/b1": []}
    replay({A + path: html("", targets) for path, targets in links.items()}, strategy=name)
    assert urls_of("out") == [A + path for path in order.split()]


def test_filters_find_more_than_the_baselines_and_grow_only_their_own_copy(web, web_warc):
    found = {}
    for name in STRATEGIES:
        run_crawl(keywords=generated.KEYWORDS, seed=web.seeds, replay=web_warc, out=name, strategy=name, max_pages=70)
        found[name] = len(web.relevant.intersection(urls_of(name)))
    assert min(found["filters"], found["adaptive"]) > 1.3 * max(found["best-first"], found["bfs"], found["dfs"])
    learned = {data["label"] for data in grown_graph("filters").nodes.values() if data["origin"] == "crawl"}
    assert {"quasar", "pulsar"} <= learned
    assert "garlic" not in learned
    topic = Topic(keyword_graph(generated.KEYWORDS))
    assert all(page.relevance == topic.judge(page.title, page.text).relevance for page in read_pages("filters"))
