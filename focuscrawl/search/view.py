"""One commit of the index, with the small queries that all ranking is made of."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log

from tantivy import DocAddress, Document, Index, Occur, Query

from focuscrawl.search import schema
from focuscrawl.search.wording import wording_for
from focuscrawl.store.layout import Setup

type Ranking = list[tuple[float, DocAddress]]


class View:
    def __init__(self, index: Index, setup: Setup) -> None:
        self.setup, self.schema, self.searcher = setup, index.schema, index.searcher()
        self.kinds, self.wording = schema.kinds_of(setup), wording_for(setup.language)
        self.size = self.searcher.num_docs
        self.pages_with = lru_cache(maxsize=200_000)(lambda stem: self.searcher.doc_freq("text", stem))

    def idf(self, stem: str) -> float:
        """BM25's. tantivy counts replaced pages until it merges, so the count may pass the size."""
        having = min(self.size, self.pages_with(stem))
        return log(1 + (self.size - having + 0.5) / (having + 0.5))

    def term(self, field: str, value: str, *, scored: bool = False) -> Query:
        return Query.term_query(self.schema, field, value, "freq" if scored else "basic")

    def phrase(self, field: str, stems: Sequence[str], slop: int = 0) -> Query:
        return Query.phrase_query(self.schema, field, list(stems), slop) if len(stems) > 1 else self.term(field, *stems)

    def best(self, query: Query, limit: int) -> Ranking:
        return self.searcher.search(query, max(1, min(limit, self.size)), count=False).hits

    def count(self, query: Query) -> int:
        return int(self.searcher.search(unscored(query), 1).count)  # type: ignore[attr-defined]

    def document(self, address: DocAddress) -> Document:
        return self.searcher.doc(address)


def place(address: DocAddress) -> tuple[int, int]:
    """An address as something that can be hashed."""
    return address.segment_ord, address.doc


def any_of(queries: Iterable[Query]) -> Query:
    """Their scores add up."""
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query], without: Iterable[Query] = ()) -> Query:
    wanted = [(Occur.Must, query) for query in queries] or [(Occur.Must, Query.all_query())]
    return Query.boolean_query(wanted + [(Occur.MustNot, query) for query in without])


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


def scored_by(match: Query, scorers: Iterable[Query]) -> Query:
    """The pages that match, whatever the scorers would find."""
    return Query.boolean_query([(Occur.Must, unscored(match)), *((Occur.Should, query) for query in scorers)])
