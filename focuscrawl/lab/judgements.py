"""Relevance judgements in TREC form, and the measures of a ranking against them, as trec_eval defines those."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from focuscrawl.errors import FocusError
from focuscrawl.search.record_files import read_record_file, restore_integer_ids, skip_title
from focuscrawl.search.runs import trec_id

RECALL_LEVELS = [level / 10 for level in range(11)]

_HEADER = {
    "query": ("query", "queryid", "qid", "topic", "topicid"),
    "document": ("document", "documentid", "doc", "docid", "docno", "corpusid", "pid", "url"),
    "grade": ("grade", "score", "relevance", "relevant", "rel", "label", "judgement", "judgment"),
}
_NUMBER = re.compile(r"[-+]?\d{1,9}(?:\.\d*)?(?:e[-+]?0?\d)?", re.I)
_FORM = "Write a query's id, 0, a document's id and a whole grade."

type Grades = Mapping[str, int]
"""By document id. A grade above 0 is relevant."""


def read_judgements(path: Path) -> dict[str, Grades]:
    """Without a header, a line is a query's id, optionally a column that is ignored, a document's id and a grade."""
    table = read_record_file(path, "judgement file", _split_judgement_line)
    columns, rows = table.header(_HEADER, "grade")
    if not columns.keys() >= _HEADER.keys():
        # A header in other words has no digit.
        rows = list(dropwhile(lambda row: not re.search(r"\d", "".join(row.cells)), skip_title(table.rows)))
        column_count = len(rows[0].cells) if rows else 0
        if row := next((row for row in rows if len(row.cells) != column_count or column_count not in (3, 4)), None):
            expected = column_count if column_count in (3, 4) else "3 or 4"
            raise table.error(row, f"this is not a judgement: it has {len(row.cells)} columns, not {expected}. {_FORM}")
        columns = {"query": 0, "document": column_count - 2, "grade": column_count - 1}
    if not rows:
        raise FocusError(f"{path} holds no judgements. {_FORM}")
    query_ids, document_ids = (
        restore_integer_ids([trec_id(row.cell(columns[role])) for row in rows]) for role in ("query", "document")
    )
    judged: dict[str, dict[str, int]] = defaultdict(dict)
    for row, query_id, document_id in zip(rows, query_ids, document_ids, strict=True):
        cell = row.cell(columns["grade"])
        if not (query_id and document_id):
            raise table.error(row, f"this is not a judgement: an id is missing. {_FORM}")
        if not (_NUMBER.fullmatch(cell) and float(cell).is_integer()):
            raise table.error(row, f"this is not a judgement: the grade {cell!r} is not a whole number. {_FORM}")
        if judged[query_id].setdefault(document_id, int(float(cell))) != float(cell):
            raise table.error(row, f"this gives document {document_id} a second grade for query {query_id}. Keep one.")
    return dict(judged)


def _split_judgement_line(line: str) -> list[str]:
    """An id may hold spaces if tabs separate the columns, unless the line is in TREC form."""
    if line.count("\t") >= 2 and not re.fullmatch(r"\s*\S+\s+Q?0\s+\S+\s+\S+\s*", line):
        return line.split("\t")
    if len(line.split()) < 3:
        return line.split(";" if ";" in line else ",")
    return line.split()


def measures(ranked: Sequence[str], grades: Grades) -> dict[str, float]:
    """Average precision, nDCG over the whole ranking and over ten, and precision at ten.

    >>> measures(["a", "x", "b"], {"a": 1, "b": 1, "c": 1, "x": 0})["MAP"] == (1 + 2 / 3) / 3
    True
    """
    gains = np.array([max(0, grades.get(name, 0)) for name in ranked], float)
    ideal = np.array(sorted((grade for grade in grades.values() if grade > 0), reverse=True), float)
    return {
        "MAP": float(_precisions(ranked, grades).sum() / len(ideal)),
        "nDCG": _discounted(gains) / _discounted(ideal),
        "nDCG@10": _discounted(gains[:10]) / _discounted(ideal[:10]),
        "P@10": np.count_nonzero(gains[:10]) / 10,
    }


def eleven_points(ranked: Sequence[str], grades: Grades) -> list[float]:
    """At each recall level, the best precision at that recall or more.

    >>> eleven_points(["x", "a", "y", "z", "b"], {"a": 1, "b": 1, "c": 1})
    [0.5, 0.5, 0.5, 0.5, 0.4, 0.4, 0.4, 0.0, 0.0, 0.0, 0.0]
    """
    precisions, relevant = _precisions(ranked, grades), sum(grade > 0 for grade in grades.values())
    found = np.arange(1, len(precisions) + 1)
    return [float(precisions[10 * found >= tenths * relevant].max(initial=0)) for tenths in range(11)]


def _precisions(ranked: Sequence[str], grades: Grades) -> np.ndarray:
    """At the rank of each relevant document."""
    ranks = np.array([rank for rank, name in enumerate(ranked, 1) if grades.get(name, 0) > 0], float)
    return np.asarray(np.arange(1, len(ranks) + 1) / ranks)


def _discounted(gains: np.ndarray) -> float:
    return float((gains / np.log2(np.arange(2, len(gains) + 2))).sum())
