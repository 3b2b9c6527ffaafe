"""From a query's tree to the pages that it allows, and to the words that rank and highlight them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from tantivy import Query

from focuscrawl.parsing.fields import FieldKind
from focuscrawl.search import filters
from focuscrawl.search.limits import QueryBudget
from focuscrawl.search.schema import unstemmed
from focuscrawl.search.spelling import similar_words
from focuscrawl.search.syntax import AnyOf, Form, Leaf, Node, Not, QueryError, Run
from focuscrawl.search.view import View, all_of, any_of
from focuscrawl.search.wording import UNSPACED

FIELD_WEIGHTS = {"text": 1.0, "title": 0.3, "anchor": 0.2}
"""Where a word with no field is sought."""

_RANKING_VARIANTS, _SHOWN_VARIANTS = 10, 200
_PIECE = re.compile(rf"([{UNSPACED}]+)|\d+(?:[.,:]\d+)+(?!\w)|[^\s{UNSPACED}\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e]+")


class Plan:
    """`match` decides which pages are hits, and nothing else does. With `strict`, a page needs all the loose words.

    `weights` holds (field or None, stem) for what is asked for, `shown` the stems to highlight, and `words` the
    leaves that stand for text.
    """

    def __init__(self, view: View, budget: QueryBudget, query: str, tree: Run, *, strict: bool = False) -> None:
        self._view, self._strict = view, strict
        self.budget, self.query, self.tree = budget, query, tree
        self.weights: dict[tuple[str | None, str], float] = Counter()  # type: ignore[assignment]
        self.shown: set[str] = set()
        self.words: list[Leaf] = []
        self.allowed = Query.all_query()
        self.match = self.compiled(tree, is_wanted=True) or Query.empty_query()

    @property
    def asked_text(self) -> str:
        """The query less its filters, operators and unwanted words."""
        leaves = [leaf for leaf in self.tree.loose if leaf.form is Form.WORD]
        leaves += [leaf for leaf in self.words if not any(each.start <= leaf.start < each.end for each in leaves)]
        return " ".join(leaf.text for leaf in sorted(leaves, key=lambda leaf: leaf.start))

    def restrict(self, allowed: Query) -> None:
        self.allowed, self.match = all_of([self.allowed, allowed]), all_of([self.match, allowed])

    def compiled(self, node: Node, *, is_wanted: bool | None = None) -> Query | None:
        """None for mere punctuation. `is_wanted` is false under a NOT, and None to leave the plan as it is."""
        match node:
            case Leaf():
                return self._leaf(node, is_wanted)
            case Not(operand):
                inner = self.compiled(operand, is_wanted=None if is_wanted is None else not is_wanted)
                return inner and all_of([], [inner])
            case AnyOf(operands):
                found = [query for each in operands if (query := self.compiled(each, is_wanted=is_wanted))]
                return any_of(found) if found else None
            case Run():
                return self._run(node, is_wanted)

    def telling(self, loose: tuple[Leaf, ...]) -> tuple[list[Leaf], bool]:
        """The loose words in pieces, less the stop words; and whether they are all stop words, which then stay."""
        wording, is_shouted = self._view.wording, self.query.isupper()
        pieces = [piece for leaf in loose for piece in self._pieces(leaf)]
        kept = [
            piece
            for piece in pieces
            if piece.form is not Form.WORD
            or not self.is_text(piece)
            or wording.content(piece.text)
            or (len(piece.text) > 1 and piece.text.isupper() and not is_shouted)  # "WHO", "US"
        ]
        return kept or pieces, not kept

    def is_text(self, leaf: Leaf) -> bool:
        return leaf.form is not Form.ANYTHING and self._view.kinds[leaf.field or "text"] is FieldKind.TEXT

    def _run(self, run: Run, is_wanted: bool | None) -> Query | None:
        required = [query for node in run.required if (query := self.compiled(node, is_wanted=is_wanted))]
        pieces, are_stop_words = self.telling(run.loose)
        loose = [query for piece in pieces if (query := self._leaf(piece, is_wanted))]
        if loose and self._strict:
            required += loose
        elif loose and not any(map(self._asks_for_text, run.required)):
            required += loose if are_stop_words else [any_of(loose)]
        return all_of(required) if len(required) > 1 else next(iter(required), None)

    def _asks_for_text(self, node: Node) -> bool:
        """Beside such a clause, loose words only rank. Beside a filter or a NOT, a page needs one of them."""
        match node:
            case Leaf():
                return node.field is None and bool(self._view.wording.stems(node.text))
            case Not():
                return False
            case AnyOf(operands):
                return all(map(self._asks_for_text, operands))
            case Run(required, loose):
                return any(map(self._asks_for_text, (*required, *loose)))

    def _pieces(self, leaf: Leaf) -> list[Leaf]:
        """A loose "free-flight" is two words, but "3.14" is one, and Chinese is sought two characters at a time."""
        if leaf.form is not Form.WORD or not self.is_text(leaf):
            return [leaf]
        pieces = []
        for found in _PIECE.finditer(leaf.text):
            start, end = leaf.start + found.start(), leaf.start + found.end()
            texts = [a + b for a, b in pairwise(found[1])] if found[1] and len(found[1]) > 1 else [found[0]]
            if not found[1] and not found[0].isascii():
                texts = re.split(r"[\u2010-\u2027]", found[0])
            pieces += [replace(leaf, text=text, start=start, end=end) for text in texts]
        return [piece for piece in pieces if self._view.wording.stems(piece.text)]

    def _leaf(self, leaf: Leaf, is_wanted: bool | None) -> Query | None:
        view = self._view
        if not self.is_text(leaf):
            try:
                return filters.condition(view, leaf.field or "text", leaf)
            except filters.BadValueError as error:
                raise QueryError(self.query, leaf.start, leaf.end, *error.args) from None
        stems, fields = view.wording.stems(leaf.text), [leaf.field] if leaf.field else FIELD_WEIGHTS
        if not stems:
            return None
        if leaf.form in (Form.PREFIX, Form.FUZZY):
            return self._variants(leaf, list(fields), is_wanted)
        if is_wanted:
            self._want(leaf, stems)
        if leaf.form is Form.PHRASE and len(stems) == 1:
            return any_of(view.term(unstemmed(field), *view.wording.words(leaf.text)) for field in fields)
        return any_of(view.phrase(field, stems, leaf.distance) for field in fields)

    def _want(self, leaf: Leaf, stems: list[str]) -> None:
        self.words.append(leaf)
        for stem in self._view.wording.content(leaf.text) or stems:
            self.weights[leaf.field, stem] += 1
            self.shown.add(stem)

    def _variants(self, leaf: Leaf, fields: list[str], is_wanted: bool | None) -> Query:
        """All variants match. The commonest also rank, and share one word's weight."""
        view, is_prefix = self._view, leaf.form is Form.PREFIX
        *before, word = view.wording.words(leaf.text)
        found = any_of(
            Query.fuzzy_term_query(view.schema, unstemmed(field), word, leaf.distance, prefix=is_prefix)
            for field in fields
        )
        if is_wanted:
            counts: Counter[str] = Counter()
            for field in fields:
                self.budget.check_deadline()
                if is_prefix:
                    counts.update(dict(view.searcher.terms_with_prefix(unstemmed(field), word, limit=_SHOWN_VARIANTS)))
                else:
                    counts.update(similar_words(view, field, word, leaf.distance))
            stems = list(dict.fromkeys(view.wording.stem(each) for each, _ in counts.most_common()))
            self.shown.update(stems)
            # A rare variant, such as a misprint, must not outrank the common one by its rarity.
            for stem in stems[:_RANKING_VARIANTS]:
                self.weights[leaf.field, stem] += min(1.0, view.idf(stems[0]) / view.idf(stem))
        head = self._leaf(replace(leaf, form=Form.WORD, text=" ".join(before), distance=0), is_wanted)
        return all_of([head, found]) if head else found
