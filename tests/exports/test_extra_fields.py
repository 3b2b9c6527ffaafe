import csv
from datetime import date, datetime
from pathlib import Path

import pytest
import turbohtml
from arro3.io import read_parquet
from support import ON_TOPIC, distinct, html, pdf, typed

import focuscrawl
from focuscrawl import FocusError, FocusWarning, add_field, export
from focuscrawl.exports import page_fields
from focuscrawl.store.folder import Folder
from focuscrawl.store.stored_responses import RemoteWarcError

ORIGIN = "http://a.test"
ARTICLE = (
    f"<title>Roofs</title><nav><a href=/notes.txt>a</a> <a href=/paper.pdf>b</a> <a href=/latin>c</a></nav>"
    f"<main><h1>Roofs</h1><p>{ON_TOPIC}</p><pre>if sun:\n    charge()</pre></main>"
)
NOTES = f"{distinct(ON_TOPIC, 1)}\n\nif sun:\n    charge()\n"
LATIN = f"=<title>Café</title><p>{distinct(ON_TOPIC, 2)}"
BOTH = ("--with", "markdown", "--with", "html")


@pytest.fixture
def crawled(replay):
    responses = [
        typed(f"{ORIGIN}/notes.txt", "text/plain", NOTES.encode()),
        typed(f"{ORIGIN}/paper.pdf", "application/pdf", pdf("Solar panel *yield*", "Yield")),
        typed(f"{ORIGIN}/latin", "text/html; charset=iso-8859-1", LATIN.encode("latin-1")),
    ]
    replay({f"{ORIGIN}/": ARTICLE} | {response.url: response for response in responses}, strategy="bfs")


def export_by_path(cli, *options):
    return {record["url"].removeprefix(ORIGIN): record for record in cli("export", "out", *options).records()}


def test_export_with_adds_markdown_and_decoded_html(crawled, cli):
    records = export_by_path(cli, "--all", *BOTH)
    assert records["/"]["markdown"] == f"# Roofs\n\n{ON_TOPIC}\n\n```\nif sun:\n    charge()\n```"
    assert records["/notes.txt"]["markdown"].endswith("\n\n```\nif sun:\n    charge()\n```")
    assert records["/paper.pdf"]["markdown"] == "# Yield\n\nSolar panel \\*yield\\*"
    expected_html = {"/": ARTICLE, "/latin": LATIN, "/notes.txt": None, "/paper.pdf": None}
    assert {path: record["html"] for path, record in records.items()} == expected_html


@pytest.mark.parametrize(
    ("body", "expected"),
    [("<p>太陽光".encode("utf-16"), "<p>太陽光"), (b"<meta charset=utf-8><p>a\xff", "<meta charset=utf-8><p>a\ufffd")],
)
def test_export_with_html_decodes_as_browsers_do(replay, cli, body, expected):
    replay({f"{ORIGIN}/": typed(f"{ORIGIN}/", "text/html", body)})
    assert export_by_path(cli, "--all", *BOTH)["/"]["html"] == expected


def test_export_with_adds_only_requested_fields(crawled, cli):
    default_names = list(export_by_path(cli)["/"])
    assert list(export_by_path(cli, "--with", "HTML", "--with", "html")["/"]) == [*default_names, "html"]
    assert list(export_by_path(cli, "--since", "1h", *BOTH)["/"]) == [*default_names, "markdown", "html", "change"]


def test_export_with_writes_same_values_to_parquet_and_safe_cells_to_csv(crawled, cli):
    records = export_by_path(cli, "--all", *BOTH)
    export("out", "pages.parquet", everything=True, extra_fields=["markdown", "html"])
    expected_rows = [row | {"fetched_at": datetime.fromisoformat(row["fetched_at"])} for row in records.values()]
    for row in expected_rows:
        row["published"] = row["published"] and date.fromisoformat(row["published"])
    assert read_parquet("pages.parquet").read_all().to_struct_array().to_pylist() == expected_rows
    export("out", "pages.csv", everything=True, extra_fields=["html", "markdown"])
    with Path("pages.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["url"].removeprefix(ORIGIN): row for row in csv.DictReader(file)}
    assert (rows["/"]["markdown"], rows["/latin"]["html"]) == (records["/"]["markdown"], f"'{LATIN}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra_fields": "markdwn"}, "Did you mean 'markdown'"),
        ({"extra_fields": "html", "format": "graphml"}, "got graphml"),
        ({"extra_fields": "html", "format": "markdown"}, "got markdown"),
        ({"extra_fields": "markdown"}, "user-defined field 'markdown'"),
    ],
)
def test_export_with_rejects_invalid_request_before_writing(crawled, options, message):
    add_field("out", "markdown", css="h1")
    with pytest.raises(FocusError, match=message):
        export("out", "output", **options)
    assert not Path("output").exists()


def test_markdown_format_keeps_user_field_named_markdown(crawled):
    add_field("out", "markdown", css="h1")
    export("out", "pages", format="markdown")
    assert '\nmarkdown: "Roofs"\n---\n\n# Roofs\n' in min(Path("pages").iterdir()).read_text(encoding="utf-8")


def test_export_with_omits_content_of_noindex_and_unreadable_pages(replay, cli):
    noindex, script_only = '<meta name="robots" content="noindex">', "<div id=root></div><script src=app.js></script>"
    responses = [
        typed(f"{ORIGIN}/header", "text/html", script_only.encode(), **{"X-Robots-Tag": "noindex"}),
        typed(f"{ORIGIN}/broken.pdf", "application/pdf", b"%PDF-1.4 broken"),
    ]
    pages = {response.url: response for response in responses}
    pages |= {f"{ORIGIN}/{name}": html(distinct(ON_TOPIC, 1), head=noindex) for name in ("meta", "duplicate")}
    pages |= {f"{ORIGIN}/meta-app": noindex + script_only, f"{ORIGIN}/app": script_only}
    replay({f"{ORIGIN}/": html(ON_TOPIC, list(pages))} | pages, strategy="bfs")
    records = export_by_path(cli, "--all", *BOTH)
    omitted = {path for path, record in records.items() if (record["markdown"], record["html"]) == (None, None)}
    assert omitted == {"/header", "/broken.pdf", "/meta", "/duplicate", "/meta-app"}
    assert records["/app"]["html"] == script_only


def test_export_with_covers_added_and_removed_documents(searcher, cli):
    searcher({"kept": {"title": "A *title*", "text": "1. 5 <b>"}, "removed": "text"})
    Path("saved.html").write_text(source := "<h1>Saved</h1><p>See <a href=other.html>the other file</a>.")
    focuscrawl.index("out", "saved.html", remove="removed")
    records = cli("export", "out", "--since", "1h", *BOTH).records()
    assert {(record["change"], record["markdown"], record["html"]) for record in records} == {
        ("new", "# A \\*title\\*\n\n1\\. 5 \\<b>", None),
        ("new", "# Saved\n\nSee the other file.", source),
        ("gone", None, None),
    }


def test_export_with_uses_stored_text_if_warc_is_on_another_machine(crawled, monkeypatch):
    def raise_elsewhere(*_):
        raise RemoteWarcError("Copy it.")

    monkeypatch.setattr(Folder, "response", raise_elsewhere)
    with pytest.warns(FocusWarning, match="without their markup"):
        export("out", "pages.parquet", extra_fields=["markdown", "html"])
    row = read_parquet("pages.parquet").read_all().to_struct_array().to_pylist()[0]
    assert ON_TOPIC in row["markdown"]
    assert row["html"] is None


def test_extract_page_fields_parses_once(replay, monkeypatch):
    replay({f"{ORIGIN}/": ARTICLE})
    add_field("out", "menu", css="nav")
    [page], user_fields = focuscrawl.read_pages("out"), focuscrawl.fields("out")
    parse, parsed_bodies = turbohtml.parse, []
    monkeypatch.setattr(
        turbohtml, "parse", lambda body, **options: parsed_bodies.append(body) or parse(body, **options)
    )
    response = typed(page.url, "text/html", ARTICLE)
    values, extra_values = page_fields.extract_page_fields(page, response, user_fields, ["markdown", "html"])
    assert (values["menu"], extra_values["html"]) == (["a b c"], ARTICLE)
    assert parsed_bodies.count(ARTICLE.encode()) == 1
