"""The fields of the index, and an entry as a tantivy document."""

import unicodedata
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING
from urllib.parse import unquote

from msgspec import Struct, msgpack
from tantivy import Document, Index, Schema, SchemaBuilder

from focuscrawl.pages.urls import endpoint, resolve, site_of, split
from focuscrawl.parsing.fields import FieldKind, Value, Values
from focuscrawl.search.wording import prepared, wording_for
from focuscrawl.store.layout import Setup

if TYPE_CHECKING:
    from focuscrawl.store.searchable import Entry

FORMAT = 2
"""Raise it with any change here or in `wording`: an index of another format is built again."""

BUILT_IN = {
    "title": FieldKind.TEXT,
    "text": FieldKind.TEXT,
    "anchor": FieldKind.TEXT,
    "url": FieldKind.KEYWORD,
    "site": FieldKind.KEYWORD,
    "topic": FieldKind.KEYWORD,
    "language": FieldKind.KEYWORD,
    "relevant": FieldKind.KEYWORD,
    "relevance": FieldKind.NUMBER,
    "date": FieldKind.DATE,
    "published": FieldKind.DATE,
    "fetched": FieldKind.DATE,
}
UNCOUNTED = ("title", "text", "anchor", "url")

# No user's field starts with an underscore.
KEY, TITLE_KEYS, _RECORD, _TEXT = "_key", "_title_keys", "_record", "_text"

_COUNTED_CHARS = 200
# A query has no way to write one inside a value.
_NO_QUOTES = str.maketrans("", "", '"“”„')


class Record(Struct, frozen=True, array_like=True):
    """What the index stores of an entry, beside its text."""

    name: str
    url: str
    title: str
    site: str
    topic: str
    relevance: float
    published: str | None
    values: Values


_RECORDS = msgpack.Decoder(Record)


def kinds_of(setup: Setup) -> dict[str, FieldKind]:
    return BUILT_IN | {field.name: field.kind for field in setup.fields}


def unstemmed(field: str) -> str:
    """The twin of a text field that holds its words as written, for `word*`, `word~1` and suggestions."""
    return f"_words_{field}"


def counted(field: str, kind: FieldKind) -> str:
    """The column that holds a field's values as they are shown."""
    return field if kind in (FieldKind.NUMBER, FieldKind.DATE) else f"_values_{field}"


def build_schema(setup: Setup) -> Schema:
    builder = SchemaBuilder().add_bytes_field(_RECORD, stored=True).add_bytes_field(_TEXT, stored=True)
    for name in (KEY, TITLE_KEYS):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name, kind in kinds_of(setup).items():
        match kind:
            case FieldKind.TEXT:
                builder.add_text_field(name, tokenizer_name="stems")
                builder.add_text_field(unstemmed(name), tokenizer_name="words", index_option="basic")
            case FieldKind.KEYWORD:
                builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
            case FieldKind.NUMBER:
                builder.add_float_field(name, fast=True)
            case FieldKind.DATE:  # As day numbers: tantivy's own dates begin in 1677.
                builder.add_integer_field(name, fast=True)
        if name not in UNCOUNTED and counted(name, kind) != name:
            builder.add_text_field(counted(name, kind), fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


def register_analyzers(index: Index, setup: Setup) -> Index:
    wording = wording_for(setup.language)
    index.register_tokenizer("stems", wording.stemming)
    index.register_tokenizer("words", wording.plain)
    return index


def as_document(key: str, entry: Entry, setup: Setup) -> Document:
    site, domains = _site_and_domains(entry.url)
    fetched = datetime.fromtimestamp(entry.fetched_at, UTC).date().isoformat()
    own: dict[str, Value] = {
        "title": entry.title,
        "text": entry.text,
        "url": unquote(entry.url),
        "site": site,
        "topic": entry.topic,
        "language": entry.language,
        "relevant": str(entry.relevant).lower(),
        "relevance": entry.relevance,
        "date": entry.published or fetched,
        "published": entry.published or "",
        "fetched": fetched,
    }
    document = Document()
    for name, kind in kinds_of(setup).items():
        for value in entry.anchors if name == "anchor" else entry.values.get(name, [own.get(name, "")]):
            if value != "":
                _add(document, name, kind, value)
    for domain in domains:
        document.add_text("site", domain)
    for title_key in wording_for(setup.language).title_keys(entry.title):
        document.add_text(TITLE_KEYS, title_key)
    document.add_text(KEY, key)
    record = Record(
        entry.name, entry.url, entry.title, site, entry.topic, entry.relevance, entry.published, entry.values
    )
    document.add_bytes(_RECORD, msgpack.encode(record))
    document.add_bytes(_TEXT, entry.text.encode())
    return document


def record_of(document: Document) -> Record:
    return _RECORDS.decode(document.get_first(_RECORD) or b"")


def text_of(document: Document, most_bytes: int | None = None) -> str:
    text: bytes = document.get_first(_TEXT) or b""
    return text[:most_bytes].decode(errors="ignore")


def _add(document: Document, name: str, kind: FieldKind, value: Value) -> None:
    if not isinstance(value, str):
        document.add_float(name, value)
    elif kind is FieldKind.DATE:
        document.add_integer(name, date.fromisoformat(value).toordinal())
    else:
        if kind is FieldKind.TEXT:
            document.add_text(name, text := prepared(value))
            document.add_text(unstemmed(name), text)
        else:
            document.add_text(name, keyword_key(value))
        if name not in UNCOUNTED:
            document.add_text(counted(name, kind), value[:_COUNTED_CHARS])


def keyword_key(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).casefold().translate(_NO_QUOTES).split())


def _site_and_domains(url: str) -> tuple[str, set[str]]:
    """The registered domain, and every other name that `site:` may give for it."""
    if not (resolved := resolve(url)):
        return "", set()
    host, (name, _) = split(resolved)[1], endpoint(resolved)
    labels = name.split(".")
    parents = () if labels[-1].isdigit() else (".".join(labels[start:]) for start in range(len(labels)))
    return site_of(host), {host, name, *parents}
