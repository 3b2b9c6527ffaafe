from math import log, sqrt
from random import Random

import pytest
from support import found

import focuscrawl

CARS = "engine wheel brake motor gearbox"
CATS = "jungle prey spotted claw hunt"


@pytest.fixture
def jaguars(searcher):
    rng = Random(0)
    pages = {
        f"{kind}{number}": f"jaguar {' '.join(rng.sample(words.split(), 3))}"
        for kind, words in (("car", CARS), ("cat", CATS))
        for number in range(5)
    }
    return searcher(pages | {"lion": CATS, "bread": "flour yeast"})


def test_an_exact_title_comes_first(searcher):
    titles = {"c": "C", "plus": "C++", "who": "The Who", "site": "Solar power | Energy News", "long": "On solar power"}
    pages = {name: {"title": title, "text": "Nothing."} for name, title in titles.items()}
    pages = searcher(pages | {f"loud{n}": "Solar power, the who, C. " * 9 for n in range(99)})
    for query, first in {
        "c": "c",
        "C++": "plus",
        "the who": "who",
        "solar power": "site",
        '"Solar Power"': "site",
    }.items():
        assert found(pages, query)[0] == first
    assert found(pages, "solar power date:>2000")[0] == "site"
    assert "site" not in found(pages, "solar power -nothing")


def test_feedback_lifts_pages_that_are_like_the_best_and_adds_none(searcher):
    pages = {f"best{n}": f"jaguar jaguar jaguar {CATS}" for n in range(3)}
    pages |= {"alike": f"jaguar {CATS} and some more words", "other": "jaguar engine", "wordless": CATS}
    pages = searcher(pages | {f"filler{n}": f"bread number{n}" for n in range(20)})
    assert found(pages, "jaguar", model="bm25")[3:] == ["other", "alike"]
    assert found(pages, "jaguar")[3:] == ["alike", "other"]


def test_the_one_page_with_every_word_is_not_buried(searcher):
    pages = {f"cat{n}": f"jaguar jaguar speed {CATS}" for n in range(9)} | {f"x{n}": "the cup" for n in range(30)}
    assert found(searcher(pages | {"it": "A jaguar at speed in 1966, by the lake."}), "jaguar speed 1966")[0] == "it"


@pytest.mark.parametrize(("liked", "unliked"), [("car", "cat"), ("cat", "car")])
def test_marks_reorder_the_hits(jaguars, liked, unliked):
    ranked = found(jaguars, "jaguar", like=f"{liked}0", unlike=f"{unliked}0")
    assert [name[:3] for name in ranked] == [liked] * 5 + [unliked] * 4


def test_more_like_this(jaguars):
    assert sorted(found(jaguars, like="lion")) == [f"cat{n}" for n in range(5)]
    assert found(jaguars, "-jaguar", like="cat0") == ["lion"]


def test_pages_of_hits_join_up(searcher):
    rng = Random(0)
    pages = searcher(
        {str(n): f"jaguar {' '.join(rng.choices((CARS + ' ' + CATS).split(), k=n % 9))}" for n in range(130)}
    )
    whole = pages.search("jaguar prey", limit=200).hits
    paged = [hit for offset in range(0, 140, 7) for hit in pages.search("jaguar prey", limit=7, offset=offset).hits]
    assert paged == whole
    assert len({hit.id for hit in whole}) == 130
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)


def test_the_textbook_models_follow_their_formulas(searcher):
    pages = searcher({"1": "ant ant bee", "2": "bee cat", "3": "cat dog", "4": "ant bee cat"})

    def scores(query, model):
        return {hit.id: hit.score for hit in pages.search(query, model=model).hits}

    ant, bee = log(4 / 2), log(4 / 3)
    cosines = {"1": 2 * ant / sqrt(4 * ant**2 + bee**2), "4": ant / sqrt(ant**2 + 2 * bee**2)}
    assert scores("ant", "tfidf") == pytest.approx(cosines)
    assert scores("ant cat", "boolean") == {"4": 1}
    # "ant" shares 2 of 3 pages with "bee", and 1 of 4 with "cat". "dog" shares 1 of 3 with "cat".
    assert scores("ant", "fuzzy") == pytest.approx({"1": 1, "4": 1, "2": 1 - (1 / 3) * (3 / 4), "3": 1 / 4})
    assert scores("ant AND dog", "fuzzy") == pytest.approx({"4": 1 / 3, "2": 0.75 / 3, "3": 1 / 4})
    assert scores("ant NOT dog", "fuzzy") == pytest.approx({"1": 1, "4": 2 / 3, "2": 0.75 * 2 / 3})


@pytest.mark.parametrize(
    ("query", "words"),
    {
        "happiness city": ["Cities", "happy"],
        "zurich": ["Zürich"],
        "happ* -nothing": ["happy"],
        "citeis~1": ["Cities"],
        "東京": ["東", "京"],
    }.items(),
)
def test_the_snippet_highlights_the_matches_deep_in_a_page(searcher, query, words):
    filler = "İ was a citizen, of some place. " * 200
    [hit] = searcher({"a": f"{filler}Cities like Zürich are happy, and 東京も. {filler}"}).search(query).hits
    assert [hit.snippet[start:end] for start, end in hit.highlights] == words
    assert len(hit.snippet) <= 222


def test_counts_cover_all_hits(searcher):
    days = ["2020-01-05", "2020-02-05", "2020-02-06", "2021-02-06"]
    pages = searcher({f"https://w{n}.site{n // 3}.example/": {"text": "x", "date": day} for n, day in enumerate(days)})
    assert pages.search("x", limit=1, count=["site", "date"]).counts == {
        "site": {"site0.example": 3, "site1.example": 1},
        "date": {"2021": 1, "2020": 3},
    }
    assert pages.search("date:2020", count="date").counts == {"date": {"2020-02": 2, "2020-01": 1}}


@pytest.mark.parametrize(("name", "target"), [("cranfield", 0.351), ("med", 0.605)])
def test_the_default_beats_lucene_on_the_public_collections(data, name, target):
    files = data / "search" / name
    focuscrawl.index("out", files / "docs.jsonl")
    measured = focuscrawl.evaluate("out", files / "queries.tsv", files / "qrels.txt", "default")
    assert measured.means()["MAP"]["default"] > target
