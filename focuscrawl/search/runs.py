"""Many queries at once, in the forms that TREC made common."""

import re
import warnings
from collections.abc import Iterator, Mapping
from math import inf
from pathlib import Path
from urllib.parse import quote

from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.search.record_files import read_record_file, restore_integer_ids, skip_title
from focuscrawl.search.searcher import Searcher
from focuscrawl.topics.tables import Row

_HEADER = {
    "id": ("id", "qid", "queryid", "topic", "topicid", "number", "num", "no"),
    "query": ("query", "querie", "text", "querytext", "question", "title"),
}
_NUMBERED_ID = re.compile(r"[A-Za-z_.-]*\d[\w.-]*")
_WITHOUT_TAB = re.compile(r'\s*"?([A-Za-z_-]*\d[\w.-]*|q?id)"?[\s;,|]+(.*)', re.I)


def read_queries(path: Path) -> dict[str, str]:
    """Each line is an id, a tab and a query."""
    table = read_record_file(path, "query file", _split_query_line)
    columns, rows = table.header(_HEADER, "query")
    rows = rows if columns else skip_title(rows)
    if not columns and _has_swapped_columns(rows):
        raise table.error(
            rows[0],
            f"the columns seem swapped: the id is {rows[0].cell(0)[:60]!r} and the query {rows[0].cell(1)[:60]!r}. "
            "Put the id first, or add a header row that names the columns id and query.",
        )
    queries: dict[str, str] = {}
    for row, name in zip(rows, restore_integer_ids([row.cell(columns.get("id", 0)) for row in rows]), strict=True):
        query = row.cell(columns.get("query", 1))
        if not name or not query or columns.get("query") == columns.get("id", 0) or (not columns and row.cells[2:]):
            raise table.error(row, "this is not an id and a query. Write the two, with a tab between.")
        if queries.setdefault(name, query) != query:
            raise table.error(row, f"another query has the id {name}. Give each its own.")
    if not queries:
        raise FocusError(f"{path} holds no queries. Write an id, a tab and a query on each line.")
    return queries


def _has_swapped_columns(rows: list[Row]) -> bool:
    """Whether the second column is more like ids than the first: it is numbered, or else it alone has no spaces."""
    if not rows or any(len(row.cells) != 2 for row in rows):
        return False
    ids, queries = ([row.cells[column] for row in rows] for column in (0, 1))
    if all(any(map(str.isdigit, query_id)) and len(query_id.split()) <= 2 for query_id in ids):
        return all(map(str.isdigit, queries)) and not all(map(_NUMBERED_ID.fullmatch, ids))
    has_spaced_id = any(" " in query_id for query_id in ids)
    return all(map(_NUMBERED_ID.fullmatch, queries)) or (has_spaced_id and not any(" " in query for query in queries))


def _split_query_line(line: str) -> list[str]:
    """A query may hold any quote, comma or #, so a line is split only at tabs, or after a numbered id."""
    match = None if "\t" in line.strip() else _WITHOUT_TAB.fullmatch(line)
    return list(match.groups()) if match else line.split("\t")


def trec_id(name: str) -> str:
    """A run's columns are parted by white space, so an id cannot hold any."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]", lambda found: quote(found[0]), name)


def run_lines(searcher: Searcher, queries: Mapping[str, str], limit: int, model: str) -> Iterator[str]:
    has_hits = False
    for query_id, query in queries.items():
        last = inf
        for rank, (name, score) in enumerate(searcher.rank(query, limit=limit, model=model), 1):
            # trec_eval ignores the ranks, and orders equal scores by id. It reads a score in single precision.
            last = min(score, last - max(abs(last) * 1e-6, 1e-30)) if rank > 1 else score
            has_hits = True
            yield f"{trec_id(query_id)} Q0 {trec_id(name)} {rank} {last:.9g} focuscrawl-{model}"
    if queries and limit and not has_hits:
        message = f"The run is empty: no query has a hit, such as {query[:60]!r} with the id {query_id[:60]!r}."
        warnings.warn(f"{message} Check the columns of the query file.", FocusWarning, stacklevel=2)
