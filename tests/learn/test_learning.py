import json
from pathlib import Path
from random import Random
from urllib.parse import parse_qs, urlsplit

import pytest
from support import distinct, html, urls_of

import focuscrawl
from focuscrawl import FocusError, learn_topic
from focuscrawl.crawl.seeds import read_seed_file
from focuscrawl.learn.keywords import Keyword, Text
from focuscrawl.learn.queries import dendrogram, walk
from focuscrawl.pages.analyzer import analyzer_for
from focuscrawl.topics.graph import fingerprint
from focuscrawl.topics.loading import load_graph

SOLAR = "An inverter turns the current of a photovoltaic panel into power, and a battery keeps solar energy for later."
SPACE = "Solar wind and a comet pass each planet, while the telescope finds a nebula and its orbit around a star."
SOUP = "The recipe calls for garlic and butter, and it is ready when the onions have softened in the saucepan."
NOTICE = "Subscribe to the Gazette newsletter. The Gazette newsletter has {} subscribers."


def article(text, key, links=(), head=""):
    words = text.split()
    paragraphs = [" ".join(Random(f"{key}{n}").sample(words, len(words))) for n in range(3)]
    body = "</p><p>".join(
        [*paragraphs, "It is about solar energy." * ("energy" in text) + str(key), NOTICE.format(len(str(key)))]
    )
    return html(body, links, f"{key} | Gazette", head)


@pytest.fixture
def examples():
    Path("good").mkdir()
    for name in ("a", "bb", "ccc"):
        Path(f"good/{name}.html").write_text(article(SOLAR, name))
    return "good"


def weights(learned):
    return {keyword.label: keyword.weight for keyword in learned.keywords}


def test_keywords_are_the_topics_words_and_not_the_sites(examples):
    found = weights(learn_topic(examples))
    assert {"inverter", "photovoltaic", "battery", "solar"} <= found.keys()
    assert {"gazette", "newsletter", "subscribers", "the", "into"}.isdisjoint(found)
    assert found["inverter"] > found.get("power", 0)


def test_a_phrase_that_is_repeated_is_a_keyword():
    Path("a.txt").write_text("A heat pump warms. We like a heat pump, and the heat pump likes us.")
    assert "heat pump" in weights(learn_topic("a.txt"))


def test_counter_examples_weaken_shared_words_and_count_against(examples):
    Path("bad.html").write_text(article(SPACE, "dddd"))
    before, after = weights(learn_topic(examples)), weights(learn_topic(examples, "bad.html"))
    assert after.get("solar", 0) < before["solar"] / 2
    assert after["nebula"] < 0 < after["inverter"]


def test_the_language_is_that_of_the_examples():
    Path("a.txt").write_text(
        "Die Wechselrichter wandeln den Strom der Solaranlagen um, und die Häuser nutzen ihn. " * 4
    )
    learned = learn_topic("a.txt")
    assert learned.graph.graph["language"] == "de"
    assert "wechselrichter" in weights(learned)


def test_the_command_writes_a_graph_and_an_equal_dictionary_and_prints_queries(examples, cli):
    result = cli("learn", examples, "-o", "solar.graphml")
    assert fingerprint(load_graph("solar.graphml")) == fingerprint(load_graph("solar-terms.txt"))
    assert "inverter" in result.out
    assert all(len(query.split()) <= 10 for query in result.out.splitlines())
    assert focuscrawl.load_topic("solar.graphml").judge("", SOLAR).relevant
    assert not focuscrawl.load_topic("solar.graphml").judge("", SOUP).relevant
    Path("solar-terms.txt").write_text("my own edits\n")
    cli("learn", examples, "-o", "solar.graphml")
    assert Path("solar-terms.txt").read_text() == "my own edits\n"
    assert Path("solar-terms-2.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.html"], "no file absent.html"),
        (["empty.txt"], "hold no text"),
        (["good", "--not", "good"], "set them apart"),
        (["good", "--terms", "0"], "from 1 to"),
        (["good", "--folder", "good"], "not a crawl folder"),
        (["good", "--delay", "-1"], "delay cannot be"),
    ],
)
def test_a_mistake_writes_nothing(examples, cli, arguments, message):
    Path("empty.txt").touch()
    result = cli("learn", *arguments, "-o", "x.graphml")
    assert (result.code, list(Path().glob("x*"))) == (1, [])
    assert message in result.err


def test_queries_keep_together_the_words_that_share_documents_and_shorten_until_enough_come_back():
    groups = [[f"{letter}{vowel}x" for vowel in "aeiou"] + [f"{letter}yx"] for letter in "bk"]
    keywords = [Keyword(word, word, 1) for pair in zip(*groups, strict=True) for word in pair]
    texts = [Text("", " ".join(words[:size])) for words in groups for size in (6, 3)]
    root = dendrogram(keywords, texts, analyzer_for("en"))
    asked, urls = walk(root, lambda words: words if len(words) <= 3 else [], enough=5)
    assert asked == [" ".join(words) for words in (*groups, groups[0][:3], groups[0][3:])]
    assert urls == groups[0]


def searxng(site, results, status=200):
    """A stand-in that answers every query alike."""

    class Replies(dict):
        def get(self, path, default):
            body = json.dumps({"query": "", "results": [{"url": url, "title": "t"} for url in results]}).encode()
            return (
                [(status, body, {"Content-Type": "application/json"}, 0)] if path.startswith("/s/search?") else default
            )

    site.replies = Replies()
    return site.url("/s/")


def test_seeds_are_widened_ordered_and_cut_and_get_no_exemption_from_the_guard(new_site, cli):
    site, private, engine = new_site(), new_site(), new_site()
    example = site.serve(
        "/example", article(SOLAR, "a", {"/linked": "inverter", "/soup": "soup", private.url("/x"): "battery"})
    )
    site.serve("/linked", article(SOLAR + " " + SOUP, "bb"))
    site.serve("/soup", article(SOUP, "ccc"))
    address = searxng(
        engine, [site.serve("/result", article(SOLAR, "dddd")), private.url("/y"), "javascript:x", "http://a!b/"]
    )
    result = cli("learn", example, "-o", "solar.graphml", "--searxng", address, "--delay", 0, "--cut", 0.2)
    assert "2 a private address" in result.err
    assert private.requested == []
    found = [site.url("/result"), site.url("/linked")]
    assert read_seed_file(Path("solar-seeds.tsv")) == ([example, *found], set(found))
    assert f"# {site.url('/soup')}" in Path("solar-seeds.tsv").read_text()
    asked = [parse_qs(urlsplit(path).query) for path in engine.requested]
    assert all(each["format"] == ["json"] and len(each["q"][0].split()) <= 10 for each in asked)
    assert len(asked[-1]["q"][0]) < len(asked[0]["q"][0])

    with Path("solar-seeds.tsv").open("a") as file:
        file.write(f"{private.url('/z')}\t1\tsearch\tAs if its name had come to mean a private address\n")
    focuscrawl.run_crawl("solar.graphml", seeds="solar-seeds.tsv", out="out", delay=0, max_depth=0)
    assert (sorted(urls_of("out")), private.requested) == (sorted([example, *found]), [])


def test_a_folder_gives_results_links_and_backlinks_without_fetching(replay):
    a = "http://a.example/"
    pages = {a: html(distinct("A list.", 0), ["/example", "/other"]), f"{a}example": article(SOLAR, "a", ["/soup"])}
    pages |= {f"{a}other": article(SOLAR + " " + SPACE, "bb"), f"{a}soup": article(SOUP, "ccc")}
    replay(pages, strategy="bfs")
    seeds = learn_topic(f"{a}example", folder="out").seeds
    assert [(seed.url, seed.found_by) for seed in seeds[:2]] == [(f"{a}example", ""), (f"{a}other", "search")]
    assert (a, "backlink") in [(seed.url, seed.found_by) for seed in seeds]
    assert f"{a}soup" in [seed.url for seed in seeds[2:]]


def test_a_failing_example_or_engine_is_named(new_site, examples):
    site = new_site()
    site.serve("/robots.txt", "User-agent: *\nDisallow: /")
    with pytest.raises(FocusError, match=r"Cannot use the example .*/a: disallowed by robots.txt"):
        learn_topic(site.url("/a"), delay=0)
    with pytest.raises(FocusError, match=r"403. Add json to search.formats"):
        learn_topic(examples, searxng=searxng(new_site(), [], 403))
