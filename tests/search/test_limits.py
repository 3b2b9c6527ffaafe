from dataclasses import replace

import pytest
from support import found

from focuscrawl import FocusError
from focuscrawl.search.limits import PUBLIC_LIMITS

DOCUMENTS = {"a": "the solar panel and the battery of the house", "b": "東京の電池"}


@pytest.mark.parametrize("pattern", ["s*", "solar~2", "-s*", "title:s*", "url:a", "site:a.test/b", '"the of the"~2'])
def test_search_rejects_too_many_patterns(searcher, pattern):
    searcher = searcher(DOCUMENTS)
    assert found(searcher, " OR ".join(["house", *[pattern] * 100]))[0] == "a"
    with pytest.raises(FocusError, match="limit of 100 patterns") as error:
        searcher.search(" OR ".join([pattern] * 101))
    assert error.value.start >= 100 * len(f"{pattern} OR ")


@pytest.mark.parametrize("query", ["a " * 2_049, f'"{"a " * 2_049}"', "a-" * 2_049, "東" * 2_049, "(a) " * 2_049])
@pytest.mark.parametrize("is_plain", [False, True])
def test_search_rejects_too_many_terms(searcher, query, is_plain):
    with pytest.raises(FocusError, match="limit of 2,048 terms"):
        searcher(DOCUMENTS).search(query, plain=is_plain)


def test_search_limits_slop_by_phrase_length(searcher):
    searcher = searcher(DOCUMENTS)
    assert found(searcher, '"solar house"~999') == found(searcher, '"solar panel battery of house"~82') == ["a"]
    with pytest.raises(FocusError, match="phrase of 12 words takes a slop of at most 9"):
        searcher.search(f'"{"the " * 12}"~999')


def test_search_counts_filters_toward_the_limits(searcher):
    searcher = searcher(DOCUMENTS)
    searcher.limits = PUBLIC_LIMITS
    assert found(searcher, "solar", filters=["b*"] * 8) == ["a"]
    for filters, message in ((["b*"] * 9, "8 patterns"), (["a b"] * 64, "128 terms"), (["x" * 1_000] * 2, "2,000")):
        with pytest.raises(FocusError, match=message):
            searcher.search("solar", filters=filters)


def test_search_stops_at_the_cpu_limit(searcher):
    searcher = searcher(DOCUMENTS)
    searcher.limits = replace(PUBLIC_LIMITS, max_cpu_seconds=0)
    with pytest.raises(FocusError, match="0 CPU seconds"):
        searcher.search("solar")
