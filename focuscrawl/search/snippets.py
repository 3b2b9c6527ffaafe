"""The passage of a page that shows a query best. tantivy's own would stem the whole page to find it."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from focuscrawl.search.wording import WORD, Wording

SNIPPET_CHARS = 220

_BEFORE = 60
_PLACES_A_STEM = 25
_MOST_STEMS = 40


class Snippet(NamedTuple):
    """`highlights` are (start, end) in characters of `text`."""

    text: str
    highlights: list[tuple[int, int]]


def highlights(text: str, stems: Collection[str], wording: Wording) -> list[tuple[int, int]]:
    return [found.span() for found in WORD.finditer(text) if wording.stem(found[0]) in stems]


def snippet(text: str, stems: Collection[str], wording: Wording) -> Snippet:
    """The first passage with the most different stems, or else the page's start.

    >>> from focuscrawl.search.wording import wording_for
    >>> snippet("Two cafés.\\nOne cafe.", {"cafe"}, wording_for("en"))
    Snippet(text='Two cafés. One cafe.', highlights=[(4, 9), (15, 19)])
    """
    places = _quick_places(text, stems, wording) or _every_place(text, stems, wording)
    best, most = 0, 0
    for index, (start, _) in enumerate(places):
        nearby = places[index : index + _MOST_STEMS]
        variety = len({stem for at, stem in nearby if at < start + SNIPPET_CHARS - _BEFORE})
        if variety > most:
            best, most = start, variety
    passage = _passage(text, best)
    return Snippet(passage, highlights(passage, stems, wording))


def _quick_places(text: str, stems: Collection[str], wording: Wording) -> list[tuple[int, str]]:
    """A stemmer seldom changes more of a word than its end, so most are found by how they begin."""
    lower = text.replace("İ", "I").lower()  # That is the one letter whose lower case is longer.
    places = []
    for stem in sorted(stems)[:_MOST_STEMS]:
        beginning, at, kept = stem[:-1] if len(stem) > 3 else stem, -1, 0
        for _ in range(8 * _PLACES_A_STEM):
            if kept == _PLACES_A_STEM or (at := lower.find(beginning, at + 1)) < 0:
                break
            is_inside_word = at > 0 and text[at - 1].isalnum() and beginning.isascii()
            if not is_inside_word and (found := WORD.match(text, at)) and wording.stem(found[0]) == stem:
                places.append((at, stem))
                kept += 1
    return sorted(places)


def _every_place(text: str, stems: Collection[str], wording: Wording) -> list[tuple[int, str]]:
    if not stems or set(stems).isdisjoint(wording.stems(text)):
        return []
    found = ((each.start(), stem) for each in WORD.finditer(text) if (stem := wording.stem(each[0])) in stems)
    return list(islice(found, _PLACES_A_STEM))


def _passage(text: str, first: int) -> str:
    """It starts with a line or a sentence if one starts shortly before, and else with a word."""
    start = max(0, first - _BEFORE)
    before = text[start:first]
    whole = max(before.rfind("\n") + 1, before.rfind(". ") + 2 if ". " in before else 0)
    is_cut = start > 0 and not whole
    start += before.find(" ") + 1 if is_cut else whole
    end = start + SNIPPET_CHARS
    passage = text[start:end]
    if end < len(text):
        last_space = passage.rfind(" ", SNIPPET_CHARS - _BEFORE // 2)
        passage = (passage[:last_space] if last_space > 0 else passage) + "…"
    return "…" * is_cut + " ".join(passage.split())
