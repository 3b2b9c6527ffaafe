"""The textbook models: tf-idf cosine (Meng) and fuzzy sets (Mabayoje, Oni and Adebayo). Strict Boolean needs no code.

They need every word of a page, which tantivy does not keep. So they score a pool of pages, read again from the index.
"""

from collections import Counter
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from tantivy import DocAddress, Query

from focuscrawl.search.matching import Plan
from focuscrawl.search.ranking import word_scorers
from focuscrawl.search.schema import record_of, text_of
from focuscrawl.search.syntax import AnyOf, Form, Leaf, Node, Not, Run
from focuscrawl.search.view import Ranking, View, place, scored_by, unscored

POOL = 2_000


class Classic:
    """For one commit of the index. It keeps the pages that it has read, for the next query."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._columns: dict[str, int] = {}
        self._pages_with: list[int] = []
        self._row = lru_cache(maxsize=2 * POOL)(self._read)

    def cosine(self, plan: Plan) -> Ranking:
        """A weight is tf * log(pages / pages with the stem), in the page and in the query."""
        pool, counts = self._pool(plan, plan.match)
        query = np.zeros(counts.shape[1])
        for (_, stem), weight in plan.weights.items():
            if stem in self._columns:
                query[self._columns[stem]] += weight
        size = self._view.size
        idf = np.log(size / np.clip(self._pages_with, 1, size))
        vectors, query = counts * idf, query * idf
        lengths = np.sqrt((vectors * vectors).sum(axis=1)) * np.linalg.norm(query)
        return _ranked(vectors @ query / np.maximum(lengths, 1e-12), pool)

    def fuzzy(self, plan: Plan) -> Ranking:
        """AND is a product, OR an algebraic sum and NOT a complement. Phrases and fields stay all or nothing."""
        pool, counts = self._pool(plan, plan.allowed)
        has = (counts > 0).astype(float)
        in_pool, overall = has.sum(axis=0), np.maximum(self._pages_with, has.sum(axis=0))

        def of_word(stem: str) -> np.ndarray:
            """1 - product(1 - c) over the page's stems, where c is each one's Jaccard correlation with the word."""
            column = self._columns.get(stem)
            if column is None or not in_pool[column]:
                return np.zeros(len(pool))
            together = has.T @ has[:, [column]].toarray().ravel() * overall[column] / in_pool[column]
            together = np.minimum(together, overall)
            correlation = together / np.maximum(1, overall[column] + overall - together)
            return np.asarray(-np.expm1(has @ np.log(np.maximum(1 - correlation, 1e-300))))

        def membership(node: Node) -> np.ndarray:
            match node:
                case Not(operand):
                    return 1 - membership(operand)
                case AnyOf(operands):
                    return np.asarray(1 - np.prod([1 - membership(each) for each in operands], axis=0))
                case Run(required, loose):
                    # A word that no page has would make every product 0.
                    known = [each for each in plan.telling(loose)[0] if self._view.count(self._crisp(plan, each))]
                    parts = [membership(each) for each in (*required, *known)]
                    return np.asarray(np.prod(parts, axis=0)) if parts else np.zeros(len(pool))
                case Leaf(Form.WORD, text, None) if len(stems := self._view.wording.stems(text)) == 1:
                    return of_word(stems[0])
            found = {place(at) for _, at in self._view.best(unscored(self._crisp(plan, node)), self._view.size)}
            return np.array([place(address) in found for address in pool], float)

        return [hit for hit in _ranked(membership(plan.tree), pool) if hit[0] > 0] if pool else []

    def _crisp(self, plan: Plan, node: Node) -> Query:
        return plan.compiled(node) or Query.all_query()

    def _pool(self, plan: Plan, match: Query) -> tuple[list[DocAddress], csr_array]:
        """The best pages by BM25, hits first, with their counts of stems."""
        view = self._view
        scorers = [*word_scorers(view, plan.weights), Query.const_score_query(plan.match, 1_000)]
        pool = [address for _, address in view.best(scored_by(match, scorers), POOL)]
        rows = [self._row(*place(address)) for address in pool]
        ends = np.cumsum([0, *(row.shape[1] for row in rows)])
        columns, counts = np.hstack([np.zeros((2, 0), np.int32), *rows])
        return pool, csr_array((counts, columns, ends), shape=(len(pool), len(self._columns)), dtype=float)

    def _read(self, segment: int, number: int) -> np.ndarray:
        view = self._view
        document = view.document(DocAddress(segment, number))
        bag = Counter(view.wording.stems(f"{record_of(document).title}\n{text_of(document)}"))
        for stem in bag.keys() - self._columns.keys():
            self._columns[stem] = len(self._columns)
            self._pages_with.append(view.pages_with(stem))
        return np.array([[self._columns[stem] for stem in bag], list(bag.values())], np.int32)


def _ranked(scores: np.ndarray, pool: list[DocAddress]) -> Ranking:
    return [(float(scores[index]), pool[index]) for index in np.argsort(-scores, kind="stable")]
