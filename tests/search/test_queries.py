import json
from random import Random

import pytest
from support import found

from focuscrawl import FocusError, Searcher, index
from focuscrawl.search.searcher import MODELS
from focuscrawl.search.syntax import QueryError

PAGES = {
    "a": ("https://www.sun.example/blog/1", "Solar power", "Solar power needs an inverter.", "2019-12-31"),
    "b": ("https://news.sun.example/2", "Wind", "Wind gives power, and the solar wind is running.", "2020-03-04"),
    "c": ("https://rock.example:8080/caf%C3%A9", "The Who", "In 1966 the Who played at a café.", "2021-01-01"),
    "d": ("https://rock.example/4", "Universe", "Who knows the universe? Pi is 3.14, on a run.", None),
    "e": ("https://campus.example/5", "University", "Universities of 東京都 e-mail 14 or 3 students.", "1601-05-06"),
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    keys = ("id", "url", "title", "text", "date")
    lines = (json.dumps(dict(zip(keys, (name, *page), strict=True))) for name, page in PAGES.items())
    (folder / "pages.jsonl").write_text("\n".join(lines))
    index(folder / "out", folder / "pages.jsonl")
    return Searcher(folder / "out")


@pytest.mark.parametrize(
    ("query", "expected"),
    {
        "inverter wind": "ab",
        "INVERTERS": "a",
        "solar AND wind": "b",
        "inverter OR 1966": "ac",
        "solar NOT wind": "a",
        "solar AND NOT wind": "a",
        "solar -wind": "a",
        "+wind inverter": "b",
        "-solar": "cde",
        "NOT NOT wind": "b",
        "inverter OR NOT solar": "acde",
        "inverter OR wind AND 1966": "a",
        "(inverter OR wind) AND gives": "b",
        "solar -(wind OR 1966)": "a",
        "NOT(solar)": "cde",
        '"solar power"': "a",
        "“solar power” wind": "a",
        '"power solar"': "",
        '"wind power"~1': "b",
        'solar -"solar power"': "b",
        "running": "bd",
        '"running"': "b",
        "runn*": "b",
        "universi*": "e",
        "title:sol*": "a",
        "invertor~1": "a",
        "nivertor~1": "",
        "nivertor~2": "a",
        "runing~": "b",
        "title:solar": "a",
        "Title:solar": "a",
        "title:(solar wind)": "ab",
        "title:wind inverter": "",
        'title:"the who"': "c",
        "site:sun.example": "ab",
        "site:NEWS.sun.example power": "b",
        "site:un.example": "",
        "site:https://www.sun.example/blog": "a",
        "site:sun.example/bl": "",
        "site:rock.example:8080": "c",
        "site:(campus.example OR rock.example)": "cde",
        "site:(campus.example rock.example)": "cde",
        "power -site:www.sun.example": "b",
        "url:blog": "a",
        "url:café": "c",
        "date:2020": "b",
        "published:2020-03": "b",
        "published:>2020": "c",
        "published:>=2020": "bc",
        "published:<2020": "ae",
        "published:<=2020-03-04": "abe",
        "published:[2019 TO 2020]": "ab",
        "published:{2019 TO 2021}": "b",
        "published:[2020 TO *]": "bc",
        "published:..1700": "e",
        "published:*": "abce",
        "date:>2021": "d",
        "relevance:0.5..1": "abcde",
        "relevance:<0.5": "",
        "*": "abcde",
        "1966": "c",
        "3.14": "d",
        "the who": "cd",
        '"the who"': "c",
        "the inverter": "a",
        "WHO inverter": "acd",
        "cafe": "c",
        "cafe\u0301": "c",
        "京都": "e",
        "都京": "",
        "+e-mail": "e",
        "What's an inverter (really?": "a",
        'why the "inverter?': "a",
        "note:inverter?": "a",
        'inverter: a 5" box - :) / [ ^ \\': "a",
        "1) inverter": "a",
        "?!": "",
    }.items(),
)
def test_a_query_finds_exactly_its_pages(pages, query, expected):
    assert "".join(sorted(found(pages, query))) == expected
    assert pages.search(query, limit=0).total == len(expected)


@pytest.mark.parametrize(
    ("query", "marked"),
    {
        "solar AND": "solar >>AND<<",
        "OR solar": ">>OR<< solar",
        "solar AND OR wind": "solar AND >>OR<< wind",
        "(solar NOT)": "(solar >>NOT<<)",
        "(solar OR wind": ">>(<<solar",
        "solar OR wind)": "wind>>)<<",
        'wind "solar power': 'wind >>"<<solar',
        "solar title:": ">>title:<<",
        "titel:solar": "Did you mean 'title'?",
        "*olar": ">>*<<olar",
        "solar~7": "solar>>~7<<",
        "date:2020-13": "date:>>2020-13<<",
        "date:[2020 TO": "date:>>[2020 TO<<",
        "date:2021..2019": "ends before it starts",
        "relevance:high": "relevance:>>high<<",
        "relevant:maybe": "true or false",
        "(" * 100: "nested",
        "NOT " * 100 + "x": "nested",
    }.items(),
)
def test_a_malformed_operator_is_pointed_at(pages, query, marked):
    with pytest.raises(QueryError) as raised:
        pages.search(query)
    assert marked in str(raised.value)


def test_any_text_gives_hits_or_a_message(pages):
    rng = Random(0)
    parts = [
        *'()"+-*~:[]{}<>=.?\\/\0\ud800é東 ',
        " AND ",
        " OR ",
        " NOT ",
        "TO",
        "solar",
        "the",
        "1",
        "2020",
        "x" * 200,
    ]
    parts += [" title:", " site:", " date:", " url:", " relevance:", " topic:", " ", " "]
    answered = 0
    for _ in range(3_000):
        query = "".join(rng.choices(parts, k=rng.randint(1, 7)))
        try:
            pages.search(query, model=rng.choice(MODELS))
            answered += 1
        except FocusError as error:
            assert isinstance(error, QueryError) or not query.strip(), query
    assert answered > 1_000


def test_boolean_queries_agree_with_sets_under_every_ranking(searcher):
    rng, words = Random(1), ["ant", "bee", "cat", "dog", "elk", "fox"]
    texts = {str(number): rng.sample(words, rng.randint(1, 4)) for number in range(150)}
    pages = searcher({name: " ".join(text) for name, text in texts.items()})

    def formula(depth):
        if not depth:
            wanted = " ".join(rng.sample(words, rng.choice([1, 1, 2])))
            return f'"{wanted}"', {name for name, text in texts.items() if wanted in " ".join(text)}
        (a, x), (b, y) = formula(depth - 1), formula(rng.randrange(depth))
        forms = [(f"({a} AND {b})", x & y), (f"({a} OR {b})", x | y), (f"({a} -{b})", x - y)]
        return rng.choice([*forms, (f"(NOT {a})", texts.keys() - x)])

    for _ in range(60):
        query, expected = formula(3)
        for model in MODELS:
            assert sorted(found(pages, query, model=model)) == sorted(expected), (query, model)


@pytest.mark.parametrize(
    ("query", "suggestion"),
    {
        "invertr": "inverter",
        "title:univresity -wind": "title:university -wind",
        "solr AND invetrerr": "solar AND inverter",
        "inverter": None,
        "zzzzzzz": None,
        "1967": None,
    }.items(),
)
def test_a_misspelling_gets_a_suggestion(pages, query, suggestion):
    assert pages.search(query).suggestion == suggestion


def test_limits_and_bad_arguments_get_a_message(pages):
    for options, message in [
        ({"query": "x" * 10_001}, "limit of 10,000"),
        ({"query": " "}, "empty"),
        ({"query": "x", "model": "bm52"}, "Did you mean 'bm25'"),
        ({"query": "x", "count": "sit"}, "Did you mean 'site'"),
        ({"query": "x", "offset": -1}, "negative"),
        ({"like": "nothing"}, "not in the index"),
        ({"like": "a", "model": "bm25"}, "no feedback"),
    ]:
        with pytest.raises(FocusError, match=message):
            pages.search(**options)
