"""The indexed words that lie close to a given one, and "did you mean"."""

from collections.abc import Iterable

from tantivy import Query

from focuscrawl.search.limits import QueryBudget
from focuscrawl.search.schema import record_of, text_of, unstemmed
from focuscrawl.search.syntax import Leaf
from focuscrawl.search.view import View, all_of
from focuscrawl.search.wording import WORD

_ROUNDS, _PAGES_A_ROUND = 4, 4
_SHORTEST, _LONG = 3, 6
_MOST_CORRECTED = 8


def similar_words(view: View, field: str, word: str, edits: int) -> dict[str, int]:
    """With the number of pages that have each. It may miss rare ones.

    tantivy finds the pages that have such a word, but cannot name the word, so this reads a few of those pages.
    """
    from rapidfuzz import distance, process

    words: set[str] = set()
    near = Query.fuzzy_term_query(view.schema, unstemmed(field), word, edits)
    for _ in range(_ROUNDS):
        hits = view.best(all_of([near], (view.term(unstemmed(field), each) for each in words)), _PAGES_A_ROUND)
        for document in (view.document(address) for _, address in hits):
            record = record_of(document)
            text = (
                text_of(document) if field == "text" else " ".join(map(str, record.values.get(field, [record.title])))
            )
            close = process.extract_iter(
                word, set(view.wording.words(text)), scorer=distance.OSA.distance, score_cutoff=edits
            )
            words.update(each for each, *_ in close)
        if len(hits) < _PAGES_A_ROUND:
            break
    return {each: view.searcher.doc_freq(unstemmed(field), each) for each in sorted(words)}


def suggestion(view: View, query: str, asked: Iterable[Leaf], budget: QueryBudget) -> str | None:
    """The query, with the commonest near word in place of each that no page has."""
    corrections: dict[tuple[int, int], str] = {}
    tries = 0
    # The character bigrams of a Chinese run all span the whole run.
    for leaf in {(leaf.start, leaf.end): leaf for leaf in asked}.values():
        for found in WORD.finditer(query, leaf.start, leaf.end):
            fields = [leaf.field] if leaf.field else ["text", "title"]
            word, stem = "".join(view.wording.words(found[0])), view.wording.stem(found[0])
            is_known = any(view.searcher.doc_freq(field, stem) for field in (*fields, "anchor"))
            if not is_known and len(word) >= _SHORTEST and word.isalpha() and (tries := tries + 1) <= _MOST_CORRECTED:
                budget.check_deadline()
                corrections[found.span()] = _nearest(view, fields, word) or found[0]
    corrected = query
    for (start, end), word in sorted(corrections.items(), reverse=True):
        corrected = corrected[:start] + word + corrected[end:]
    return corrected if corrected != query else None


def _nearest(view: View, fields: list[str], word: str) -> str | None:
    for edits in (1, 2) if len(word) >= _LONG else (1,):
        for field in fields:
            if near := similar_words(view, field, word, edits):
                return max(near, key=near.__getitem__)
    return None
