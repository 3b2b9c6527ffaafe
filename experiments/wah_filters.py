"""WAH bitmaps beside tantivy's own field filters, on 200,000 generated pages: python experiments/wah_filters.py

WAH has the paper's one bitmap for each value, built beforehand and held in memory. To filter a ranked search it takes
the quicker of two ways: handing tantivy the pages that pass, or sifting ever more of tantivy's hits.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tantivy import Document, FieldType, Index, Query, SchemaBuilder
from wah import Bitmap

from focuscrawl.search.view import all_of, any_of, unscored

PAGES, HITS = 200_000, 10

rng = np.random.default_rng(0)
columns = {
    "topic": rng.integers(0, 4, PAGES),
    "site": rng.zipf(1.3, PAGES) % 5_000,
    "day": rng.integers(0, 3_650, PAGES),
}
bitmaps = {
    name: {int(value): Bitmap.of(np.flatnonzero(column == value), PAGES) for value in np.unique(column)}
    for name, column in columns.items()
}


def build(folder: str, fields: list[str]) -> Index:
    """As the product indexes them: keywords as postings, and days as a column."""
    builder = SchemaBuilder()
    for name in fields:
        if name in ("day", "number"):
            builder.add_integer_field(name, fast=True, indexed=name == "number")
        else:
            builder.add_text_field(name, index_option="freq" if name == "text" else "basic")
    index = Index(builder.build(), folder)
    with index.writer(num_threads=1) as writer:
        for number, words in enumerate(np.random.default_rng(1).zipf(1.2, (PAGES, 40))):
            values = {name: column[number] for name, column in columns.items()} | {"number": number}
            document = Document()
            for name in fields:
                if name in ("day", "number"):
                    document.add_integer(name, int(values[name]))
                else:
                    document.add_text(name, " ".join(map(str, words)) if name == "text" else str(values[name]))
            writer.add_document(document)
    index.reload()
    return index


def size_of(fields: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        build(folder, fields)
        # A field's lengths serve only for scoring.
        return sum(file.stat().st_size for file in Path(folder).iterdir() if file.suffix != ".fieldnorm")


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    seconds = []
    for _ in range(9):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) * 1e3, result


def compare(index: Index, name: str, own: Query, bitmap: Callable[[], Bitmap]) -> None:
    searcher, schema = index.searcher(), index.schema
    words = any_of(Query.term_query(schema, "text", word, "freq") for word in ("7", "40", "300"))

    def ranked(condition: Query) -> list[float]:
        return [score for score, _ in searcher.search(all_of([words, unscored(condition)]), HITS, count=False).hits]

    def sifted() -> list[float]:
        passing, depth = bitmap(), 10 * HITS
        while True:
            hits = searcher.search(words, depth, count=False).hits
            numbers = np.array(searcher.fast_field_values("number", [address for _, address in hits]))
            kept = [hits[place][0] for place in np.flatnonzero(passing.holds(numbers))[:HITS]]
            if len(kept) == HITS or len(hits) < depth:
                return kept
            depth *= 10

    own_count, counted = timed(lambda: searcher.search(unscored(own), 1).count)  # type: ignore[attr-defined]
    wah_count, wah_counted = timed(lambda: len(bitmap()))
    own_search, scores = timed(lambda: ranked(own))
    ways = timed(sifted), timed(lambda: ranked(Query.term_set_query(schema, "number", bitmap().numbers().tolist())))
    assert counted == wah_counted and all(np.allclose(scores, found) for _, found in ways)
    times = own_count, wah_count, own_search, min(ways)[0], ways[1][0]
    print(f"{name:30}{counted:8,}" + "".join(f"{each:11.2f}" for each in times), flush=True)


def main(folder: str) -> None:
    empty = size_of([])
    for name, by_value in bitmaps.items():
        own, wah = size_of([name]) - empty, sum(bitmap.words.nbytes for bitmap in by_value.values())
        print(f"{name:6}{len(by_value):6,} values: tantivy {own / 1e3:6,.0f} kB, WAH {wah / 1e3:6,.0f} kB")
    index = build(folder, ["text", "number", *columns])
    topic, site, day = bitmaps.values()

    def term(field: str, value: int) -> Query:
        return Query.term_query(index.schema, field, str(value), "basic")

    print(f"{'ms':30}   pages      count     by WAH     search     by WAH  as a set")
    compare(index, "a topic", term("topic", 1), lambda: topic[1])
    compare(index, "a small site", term("site", 200), lambda: site[200])
    compare(index, "a topic AND a site", all_of([term("topic", 1), term("site", 2)]), lambda: topic[1] & site[2])
    mixed = all_of([any_of([term("site", 1), term("site", 3)])], [term("topic", 1)])
    compare(index, "(site OR site) NOT a topic", mixed, lambda: (site[1] | site[3]) & ~topic[1])
    month = Query.range_query(index.schema, "day", FieldType.Integer, 100, 129)
    compare(index, "a month of days", month, lambda: united([day[each] for each in range(100, 130)]))
    year = Query.range_query(index.schema, "day", FieldType.Integer, 100, 464)
    compare(index, "a year of days", year, lambda: united([day[each] for each in range(100, 465)]))


def united(many: list[Bitmap]) -> Bitmap:
    """In pairs, which keeps the operands small."""
    half = len(many) // 2
    return united(many[:half]) | united(many[half:]) if half else many[0]


with tempfile.TemporaryDirectory() as scratch:
    main(scratch)
