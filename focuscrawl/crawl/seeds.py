"""Seed URLs as people type and keep them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from upa_url import URL

from focuscrawl.errors import FocusError
from focuscrawl.pages.urls import MAX_URL_LENGTH, resolve, url_key
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import Url
from focuscrawl.topics.tables import Row, Table, read_table

MAX_SEEDS = 200_000

_COLUMNS = {
    "url": {"url", "seed", "seedurl", "link", "addres", "website"},
    "found by": {"foundby"},
    "other": {"name", "title", "note", "notes"},
}
_SCHEME = re.compile(r"https?://", re.I)
_BARE_HOST = re.compile(
    r"(?P<host>(?:[\w-]+\.)+(?:[^\W\d_][\w-]+)\.?|(?P<local>localhost|[\d.]{7,}|\[[\da-f:.]+\]))(?P<port>:\d+)?(?:[/?#]|$)",
    re.I,
)
_HOST_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*\.?|\[.*\]")
_DECORATION = re.compile(r"^(?:[-*\u2022]|\d{1,3}[.)])\s+|[,;]+$")
_FILE_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx")


def seed_url(typed: str, place: str = "", noun: str = "seed") -> str:
    """A URL may lack its scheme: a name gets https, and an address, localhost or an unusual port gets http.

    >>> seed_url("Example.org/news"), seed_url("127.0.0.1:8000")
    ('https://example.org/news', 'http://127.0.0.1:8000/')
    """
    text = _strip_delimiters(typed)
    where = f"{place}: the" if place else "The"
    if bare := _BARE_HOST.match(text):
        if bare["host"].lower().endswith(_FILE_ENDINGS):
            raise FocusError(
                f"{where} {noun} {typed!r} looks like a file, not a URL. Give a file of seeds with --seeds."
            )
        text = ("http://" if bare["local"] or bare["port"] not in (None, ":443") else "https://") + text
    parsed = URL.parse(text) if _SCHEME.match(text) else None
    if parsed and (parsed.username or parsed.password):
        raise FocusError(f"{where} {noun} for {parsed.host} holds a user name or password. Give it without them.")
    url = resolve(text) if parsed and _HOST_NAME.fullmatch(parsed.hostname) else None
    if url is None or "\ufffd" in text:
        problem = f"is over {MAX_URL_LENGTH} characters long" if len(text) > MAX_URL_LENGTH else "is not an http(s) URL"
        raise FocusError(f"{where} {noun} {typed[:100]!r} {problem}. Write it like https://example.org/news.")
    return url


def normalize_seed(typed: str, source: str = "") -> str:
    """Like `seed_url`, but return a scheme-relative URL if `https` is only the default, so that `http` may be tried.

    >>> normalize_seed("Example.org"), normalize_seed("https://example.org"), normalize_seed("example.org:443")
    ('//example.org/', 'https://example.org/', 'https://example.org/')
    """
    url, bare = seed_url(typed, source), _BARE_HOST.match(_strip_delimiters(typed))
    return url.removeprefix("https:") if bare and not bare["port"] else url


def add_default_scheme(normalized_seed: str) -> str:
    return f"https:{normalized_seed}" if normalized_seed.startswith("//") else normalized_seed


def merge_schemeless_seeds(stored_urls: Iterable[str], normalized_seeds: Sequence[str]) -> list[str]:
    """Return the URLs of all seeds that may fall back to `http`. Giving one with `https://` revokes that."""
    new_urls = {add_default_scheme(seed) for seed in normalized_seeds if seed.startswith("//")}
    return sorted(new_urls.union(stored_urls).difference(normalized_seeds))


def _strip_delimiters(typed: str) -> str:
    return typed.strip().strip("<>\"'\u201c\u201d").removeprefix("//")


def read_seeds(path: Path) -> list[str]:
    return list(map(add_default_scheme, read_seed_file(path)[0]))


def read_seed_file(path: Path) -> tuple[list[str], set[str]]:
    """Return its seeds as `normalize_seed` gives them, and those that `learn` found and the user did not give."""
    # A comma or a semicolon in a typed list is part of a URL.
    table = read_table(path, "seed file", delimiters="\t")
    columns, rows = table.header(_COLUMNS, "url")
    if not columns and table.is_grid and any(looks_like_url(cell) for row in rows for cell in row.cells):
        while not any(map(looks_like_url, rows[0].cells)):  # A title, or a header in other words.
            rows = rows[1:]
    if len(rows) > MAX_SEEDS:
        raise FocusError(f"{path} has more than {MAX_SEEDS:,} seeds. Split it, and add the parts run by run.")
    seeds = [seed for row in rows for seed in _row_seeds(table, row, columns.get("url"))]
    if not seeds:
        raise FocusError(f"The seed file {path} has no URLs. Write one URL a line.")
    found = (row for row in rows if row.cell(columns.get("found by")))
    return seeds, {seed for row in found for seed in _row_seeds(table, row, columns.get("url"))}


def find_url(ledger: Ledger, typed: str) -> Url | None:
    """A known URL, which may have been typed without its scheme."""
    address = seed_url(typed, noun="URL")
    spellings = [address] if "://" in typed else [scheme + address.partition(":")[2] for scheme in ("https:", "http:")]
    return next(ledger.urls_by_key(map(url_key, spellings)), None)


def distinct(urls: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for url in urls:
        first.setdefault(url_key(url), url)
    return list(first.values())


def looks_like_url(cell: str) -> bool:
    return bool(_SCHEME.match(cell) or _BARE_HOST.match(cell))


def _row_seeds(table: Table, row: Row, column: int | None) -> list[str]:
    if column is not None:
        cells = [row.cell(column)]
    else:
        with_scheme = [cell for cell in row.cells if _SCHEME.match(cell)]
        cells = with_scheme or [next(filter(looks_like_url, row.cells), row.cells[0])]
    typed = [part for cell in cells for part in re.split(r"[,;]?\s+(?=https?://)", _DECORATION.sub("", cell))]
    return [normalize_seed(part, f"{table.source}, line {row.line}") for part in typed]
