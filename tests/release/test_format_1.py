"""A crawl directory and a graph that the release wrote still work. `make_fixtures.py` shows what they hold."""

import json
from pathlib import Path

import pytest
from release import generated_site as pages
from support import write_warc

import focuscrawl

pytestmark = pytest.mark.usefixtures("released_crawl")


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request):
    return request.param


def select_keys(record, keys):
    return {key: record[key] for key in keys}


def assert_records_match(records, expected_records):
    """Each record may have further fields."""
    pairs = zip(records, expected_records, strict=True)
    assert [select_keys(record, expected_record) for record, expected_record in pairs] == expected_records


def search_ids(query):
    return sorted(hit.id for hit in focuscrawl.Searcher("crawl").search(query, limit=100).hits)


def describe_graph(graph):
    labels = dict(graph.nodes(data="label"))
    nodes = {node["label"]: (node["weight"], node["origin"]) for node in graph.nodes.values()}
    return nodes, {frozenset((labels[first], labels[second])) for first, second in graph.edges}


def test_export_gives_the_released_records(cli, expected):
    assert_records_match(cli("export", "crawl").records(), expected["export"])
    assert_records_match(cli("export", "crawl", "--all").records(), expected["export_all"])
    assert_records_match(cli("export", "crawl", "--since", expected["since"]).records(), expected["export_since"])


def test_status_gives_the_released_counts(cli, expected):
    status, expected_status = json.loads(cli("status", "crawl", "--json").out), expected["status"]
    keys = ["state", "strategy", "topics", "max_pages", "pages", "relevant", "harvest", "requests", "queued"]
    assert select_keys(status, keys) == select_keys(expected_status, keys)
    assert_records_match(status["sessions"], expected_status["sessions"])
    assert_records_match([status["last_cycle"]], [expected_status["last_cycle"]])
    for key in ("urls", "problems", "notes"):  # The manual does not give the keys of these counts.
        assert sorted(status[key].values()) == sorted(expected_status[key].values())


def test_search_finds_the_released_hits_before_and_after_a_rebuild(expected):
    assert {query: search_ids(query) for query in expected["search"]} == expected["search"]
    focuscrawl.index("crawl", rebuild=True)
    assert {query: search_ids(query) for query in expected["search"]} == expected["search"]


def test_explain_gives_the_released_paths_and_scores(cli, expected):
    for url, expected_explanation in expected["explain"].items():
        explanation = json.loads(cli("explain", "crawl", url, "--json").out)
        keys = ["url", "state", "path", "strategy", "topic", "score", "in_links"]
        assert select_keys(explanation, keys) == select_keys(expected_explanation, keys)
        # Features may be renamed. A queued URL's `reasons` are computed from the restored strategy state.
        for key in ("scores", "reasons"):
            assert sorted(explanation[key].values()) == pytest.approx(
                sorted(expected_explanation[key].values()), abs=0.011
            )
        expected_links = [select_keys(link, ["source", "anchor"]) for link in expected_explanation["best_in_links"]]
        assert_records_match(explanation["best_in_links"], expected_links)
        if expected_page := expected_explanation["page"]:
            keys = ["title", "relevance", "relevant", "duplicate_of", "session", "fetched_at", "mark"]
            assert select_keys(explanation["page"], keys) == select_keys(expected_page, keys)


def test_labels_are_kept_and_can_be_undone():
    review = focuscrawl.Review("crawl")
    assert [page.url for page in review.marks()] == [pages.NEGATIVE_LABEL_URL, pages.POSITIVE_LABEL_URL]
    assert review.undo() == pages.NEGATIVE_LABEL_URL
    assert {pages.NEGATIVE_LABEL_URL, pages.POSITIVE_LABEL_URL} <= {page.url for page in focuscrawl.read_pages("crawl")}


def test_resume_fetches_queued_urls_and_keeps_the_stored_pages(cli, expected):
    stored_records = [record for record in expected["export_all"] if record["session"]]
    assert focuscrawl.run_crawl(out="crawl", replay="web.warc.gz", max_pages=55).pages == 55
    records = [record for record in cli("export", "crawl", "--all").records() if record["session"]]
    assert_records_match(records[: len(stored_records)], stored_records)
    assert len({record["url"] for record in records}) == len(stored_records) + 5


def test_resume_scores_new_links_with_the_learned_state():
    def measure_score_ratio(crawl_directory, **options):
        focuscrawl.run_crawl(out=crawl_directory, seed=[pages.PROBE_URL], replay="web.warc.gz", **options)
        urls = pages.ON_TOPIC_DIRECTORY_URL, pages.OFF_TOPIC_DIRECTORY_URL
        on_topic_score, off_topic_score = (focuscrawl.explain(crawl_directory, url).score for url in urls)
        return on_topic_score / off_topic_score

    # The crawl stopped at a session boundary, so it observes no stored page again.
    assert measure_score_ratio("crawl", max_pages=51) > 1.15
    untrained_ratio = measure_score_ratio("untrained", max_pages=1, keywords=pages.KEYWORDS, vectors="vectors")
    assert untrained_ratio < 1.05


def test_refresh_continues_the_stored_histories(cli):
    edited_url = f"{pages.SHOP}/products/5"
    write_warc(Path("web.warc.gz"), pages.build_pages(2) | {edited_url: pages.render_product(5, "It is weatherproof.")})
    cycle = focuscrawl.refresh("crawl").last_cycle
    # The release retired one of the 50 pages, saw a first 404 for another, and left one new link queued.
    assert (cycle.visited, cycle.gone, cycle.new) == (50, 1, 1)  # The retired page is rechecked.
    changes = {
        record["url"]: record["change"] for record in cli("export", "crawl", "--since", cycle.started_at).records()
    }
    expected_changes = {edited_url: "changed", pages.NOT_FOUND_ONCE_URL: "gone", pages.NEWLY_LINKED_URL: "new"}
    assert select_keys(changes, expected_changes) == expected_changes
    assert search_ids("weatherproof") == [edited_url]


def test_saved_graph_loads_and_equals_the_graph_in_the_crawl(fixture_directory):
    topic = focuscrawl.load_topic(fixture_directory / "grown.graphml")
    nodes, edges = describe_graph(topic.graph)
    assert [origin for _, origin in nodes.values()].count("crawl") == 1
    assert (len(nodes), len(edges)) == (5, 10)
    assert describe_graph(focuscrawl.grown_graph("crawl")) == (nodes, edges)
    assert topic.judge("Inverter", pages.ON_TOPIC).relevant
    assert not topic.judge("Recipe", pages.OFF_TOPIC).relevant
