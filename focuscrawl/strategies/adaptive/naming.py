"""What a URL and an anchor say by themselves."""

import re
from functools import lru_cache
from math import log
from typing import NamedTuple

from focuscrawl.pages.analyzer import RAREST
from focuscrawl.pages.urls import split, url_text
from focuscrawl.topics.topic import Topic
from focuscrawl.topics.vectors import Tokens, WordVectors

_REMEMBERED = 30_000
_ANCHOR_WORDS = 8
_INDEX_FILE = re.compile(r"(?:index|default|home)\.[a-z]+$")
_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"[^\W\d][\w%-]*")


class Place(NamedTuple):
    """`folder` is a URL less its last part, and `shape` its form, with all numbers alike. No two kinds clash."""

    host: str
    folder: str
    shape: str


class Address(NamedTuple):
    place: Place
    levels: int
    tokens: Tokens


class Anchor(NamedTuple):
    """`commonness` is that of its rarest word in ordinary text: about 0 for a rare name, 1 for "more".

    `heading` is the share of it that is the topic's own terms, by their weights: 1 for "Tennis" in a crawl for sport.
    """

    stems: tuple[str, ...]
    commonness: float
    heading: float
    tokens: Tokens


class Naming:
    def __init__(self, topic: Topic, vectors: WordVectors | None) -> None:
        self._analyzer, self._vectors = topic.analyzer, vectors
        self._weights, self._finder = topic.weights, topic.finder
        self.address = lru_cache(_REMEMBERED)(self._address)
        self.anchor = lru_cache(_REMEMBERED)(self._anchor)

    def _address(self, url: str) -> Address:
        _, host, rest = split(url)
        path, mark, query = rest.partition("?")
        path = _INDEX_FILE.sub("", path)
        parts = _NUMBER.sub("0", path).rstrip("/").split("/")
        parameters = [pair.partition("=")[0] for pair in query.split("&")[:3]]
        shape = f"{host} {len(parts)} {_NAME.sub('a', parts[-1])}{'/' * path.endswith('/')}{mark}{'&'.join(parameters)}"
        tokens = self._vectors.tokens(url_text(f"://{path} {query}")) if self._vectors else ()
        place = Place(host + " ", host + "/".join(parts[:-1]), shape)
        return Address(place, len(parts) - 1 - parts[:-1].count("0"), tokens)

    def _anchor(self, text: str) -> Anchor:
        tokens = self._analyzer.tokens(text)
        stems = tuple(self._analyzer.content(tokens))
        terms = sum(self._weights[term] * len(term.split()) for _, term in self._finder.find(text, tokens))
        heading, stems = min(1.0, max(0.0, terms) / max(1, len(stems))), stems[:_ANCHOR_WORDS]
        frequency = self._analyzer.frequencies.get
        rarest = min([frequency(stem, RAREST) for stem in stems], default=1e-3)
        return Anchor(stems, log(rarest / RAREST) / 7, heading, self._vectors.tokens(text) if self._vectors else ())
