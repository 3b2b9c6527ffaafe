"""Truncation at each limit, and how `status`, `explain`, `score` and `index` report it."""

import gzip
from dataclasses import replace
from pathlib import Path

import pytest
from generated_pdf import create_pdf
from support import KEYWORDS, ON_TOPIC, distinct, html, typed, write_warc

import focuscrawl
from focuscrawl import FocusError, FocusWarning, explain, status
from focuscrawl.pages.response import MAX_BODY_BYTES
from focuscrawl.parsing import pdf, sitemaps
from focuscrawl.parsing.truncation import Truncation
from focuscrawl.store.database import Access
from focuscrawl.store.documents import read_documents
from focuscrawl.store.folder import Folder
from focuscrawl.store.truncations import save_truncations
from focuscrawl.store.warc import WarcWriter

ORIGIN = "http://a.test"
URLS = [f"{ORIGIN}/page-{number:04}" for number in range(1_000)]
SITEMAPS = {
    "xml": f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in URLS)}</urlset>".encode(),
    "text": "\n".join(URLS).encode(),
}
DAMAGED_PDF = create_pdf([distinct(ON_TOPIC, 1), None, "last page"])
SITE = {
    f"{ORIGIN}/": html(distinct(ON_TOPIC, 0), ["/manual.pdf"]),
    f"{ORIGIN}/robots.txt": typed(f"{ORIGIN}/robots.txt", "text/plain", f"Sitemap: {ORIGIN}/map.xml.gz"),
    f"{ORIGIN}/map.xml.gz": typed(f"{ORIGIN}/map.xml.gz", "application/gzip", gzip.compress(SITEMAPS["xml"])[:200]),
    f"{ORIGIN}/manual.pdf": typed(f"{ORIGIN}/manual.pdf", "application/pdf", DAMAGED_PDF),
}
EXPECTED_COUNTS = {"pdf_pages": 1, "sitemap_bytes": 1}


@pytest.fixture(params=["sqlite", "postgresql"])
def crawl_status(request, replay):
    return replay(SITE, db=request.getfixturevalue("db") if request.param == "postgresql" else None)


def test_read_pdf_extracts_all_of_600_pages():
    content = pdf.read_pdf(create_pdf([f"page {number}" for number in range(600)]))
    assert (content.text.splitlines(), content.truncations) == ([f"page {number}" for number in range(600)], ())


@pytest.mark.parametrize(
    ("limit", "value", "expected"),
    [("MAX_PDF_PAGES", 2, "one\ntwo"), ("MAX_PDF_CHARS", 4, "one\ntwo"), ("MAX_PDF_CPU_SECONDS", 0, "one")],
)
def test_read_pdf_keeps_pages_before_limit(monkeypatch, limit, value, expected):
    monkeypatch.setattr(pdf, limit, value)
    content = pdf.read_pdf(create_pdf(["one", "two", "three"]))
    assert (content.text, content.truncations) == (expected, (Truncation.PDF_PAGES,))


def test_read_pdf_skips_damaged_page():
    content = pdf.read_pdf(create_pdf(["one", None, "three"]))
    assert (content.text, content.truncations) == ("one\nthree", (Truncation.PDF_PAGES,))


def test_read_pdf_keeps_indentation_of_code():
    code = "def charge(battery):\n    if battery.low:\n        start()\n    }\nreturn"
    assert pdf.read_pdf(create_pdf([code], font="Courier")).text == code


def test_read_pdf_does_not_indent_prose():
    assert pdf.read_pdf(create_pdf(["    First line\nsecond line"])).text == "First line\nsecond line"


@pytest.mark.parametrize("body", SITEMAPS.values(), ids=SITEMAPS)
@pytest.mark.parametrize(("limit", "expected"), [(999, (Truncation.SITEMAP_ENTRIES,)), (1_000, ())])
def test_read_sitemap_reports_only_entries_past_limit(monkeypatch, body, limit, expected):
    monkeypatch.setattr(sitemaps, "MAX_ENTRIES", limit)
    links, truncations = sitemaps.read_sitemap(ORIGIN, body)
    assert ([link.url for link in links], truncations) == (URLS[:limit], expected)


@pytest.mark.parametrize("body", SITEMAPS.values(), ids=SITEMAPS)
def test_read_sitemap_yields_no_partial_url_at_byte_limit(monkeypatch, body):
    for limit in (*range(500, 550), len(body)):
        monkeypatch.setattr(sitemaps, "MAX_UNPACKED_BYTES", limit)
        links, truncations = sitemaps.read_sitemap(ORIGIN, gzip.compress(body))
        assert [link.url for link in links] == URLS[: max(10, len(links))]
        assert truncations == ((Truncation.SITEMAP_BYTES,) if limit < len(body) else ())


def test_status_and_explain_report_truncations(crawl_status):
    assert crawl_status.truncations == EXPECTED_COUNTS
    assert [explain("out", ORIGIN + path).truncations for path in ("/", "/manual.pdf", "/map.xml.gz")] == [
        (),
        ("pdf_pages",),
        ("sitemap_bytes",),
    ]


def test_commands_show_truncations(replay, cli):
    replay(SITE)
    description = Truncation.PDF_PAGES.description
    assert description in cli("crawl", "--keywords", KEYWORDS, "--out", "out", "--replay", "web.warc.gz").err
    assert description in cli("status", "out").out
    assert description in cli("explain", "out", f"{ORIGIN}/manual.pdf").out
    assert cli("status", "out", "--json").records()[0]["truncations"] == EXPECTED_COUNTS
    assert cli("explain", "out", f"{ORIGIN}/manual.pdf", "--json").records()[0]["truncations"] == ["pdf_pages"]


def test_rescore_recomputes_truncations(crawl_status):
    with Folder("out", Access.WRITE) as store:
        save_truncations(store, {url_id: [Truncation.LINKS] for url_id in (1, 2, 3)})
        store.db.commit()
    assert status("out").truncations == {"links": 3}
    for _ in range(2):
        assert focuscrawl.rescore("out").truncations == EXPECTED_COUNTS


def test_refresh_updates_truncations(crawl_status):
    url = f"{ORIGIN}/manual.pdf"
    repaired = typed(url, "application/pdf", create_pdf([distinct(ON_TOPIC, 1), distinct(ON_TOPIC, 2), "last page"]))
    for response, expected in ((repaired, {"sitemap_bytes": 1}), (SITE[url], EXPECTED_COUNTS)):
        write_warc(Path("later.warc.gz"), SITE | {url: response})
        assert focuscrawl.refresh("out", replay="later.warc.gz").truncations == expected


@pytest.mark.parametrize("arguments", [("score", "sports"), ("index", "out")])
def test_command_warns_of_truncated_file(cli, arguments):
    Path("manual.pdf").write_bytes(DAMAGED_PDF)
    result = cli(*arguments, "manual.pdf")
    assert (result.code, "Warning: manual.pdf is truncated" in result.err) == (0, True)


def test_index_warns_of_file_that_is_no_page():
    Path("page.html").write_text(html(ON_TOPIC))
    Path("urls.txt").write_bytes(SITEMAPS["text"])
    with pytest.warns(FocusWarning, match=r"urls\.txt"):
        assert focuscrawl.index("out", ["page.html", "urls.txt"]).added == 1


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_read_documents_splits_jsonl_on_any_newline(newline):
    Path("records.jsonl").write_bytes(newline.join(['{"text": "Å"}', '{"text": "b"}']).encode())
    assert [document.page.text for document in read_documents(["records.jsonl"])] == ["Å", "b"]


@pytest.mark.parametrize(("line", "cause"), [('[{"text": "a"}]', "JSON array"), ('{"text": "a",}', "trailing comma")])
def test_read_documents_names_cause_of_invalid_jsonl(line, cause):
    Path("records.jsonl").write_text(line)
    with pytest.raises(FocusError, match=f"line 1 .*{cause}"):
        list(read_documents(["records.jsonl"]))


def test_crawl_records_truncated_title(replay):
    assert replay({f"{ORIGIN}/": html(ON_TOPIC, title="word " * 200)}).truncations == {"title": 1}


def test_truncated_warc_record_is_reported_by_replay_rescore_and_score(replay, cli):
    response = replace(typed(f"{ORIGIN}/", "text/html", html(ON_TOPIC)), is_truncated=True)
    assert replay({response.url: response}).truncations == focuscrawl.rescore("out").truncations == {"body": 1}
    assert "is truncated" in cli("score", "sports", "web.warc.gz").err


def test_stored_response_over_default_limit_is_read_whole(replay):
    replay({f"{ORIGIN}/": html(ON_TOPIC)})
    response = typed(f"{ORIGIN}/", "text/plain", b" " * (MAX_BODY_BYTES + 10))
    with Folder("out") as store:
        with store.warc_path(9).open("wb") as file:
            offset = WarcWriter(file).write(response, 0)
        assert len(store.response(9, offset).body) == len(response.body)


def test_crawl_reads_large_pdf_and_sitemap_whole(replay):
    entries = "".join(f"<url><loc>{url}</loc><note>{'x' * 15_000}</note></url>" for url in URLS)
    pdf_body = create_pdf([ON_TOPIC], padding_bytes=12 * 2**20)
    site = SITE | {
        f"{ORIGIN}/map.xml.gz": typed(f"{ORIGIN}/map.xml.gz", "application/xml", f"<urlset>{entries}</urlset>"),
        f"{ORIGIN}/manual.pdf": typed(f"{ORIGIN}/manual.pdf", "application/pdf", pdf_body),
    }
    result = replay(site, strategy="bfs")
    assert (result.relevant, result.urls["missing"], result.truncations) == (2, len(URLS), {})


@pytest.mark.parametrize(("surplus", "expected"), [(0, {}), (1, {"feeds": 1, "robots_sitemaps": 1})])
def test_feeds_and_sitemaps_past_limit_are_recorded_and_survive_rescore(replay, surplus, expected):
    feeds = "".join(f'<link rel=alternate type="application/rss+xml" href=/f{n}>' for n in range(5 + surplus))
    robots = "".join(f"Sitemap: {ORIGIN}/map{n}\n" for n in range(10 + surplus))
    site = {
        f"{ORIGIN}/": html(ON_TOPIC, head=feeds),
        f"{ORIGIN}/robots.txt": typed(f"{ORIGIN}/robots.txt", "text/plain", robots),
    }
    assert replay(site).truncations == focuscrawl.rescore("out").truncations == expected


def test_refresh_clears_truncation_of_sitemap_with_no_new_url(replay):
    replay(SITE)
    url = f"{ORIGIN}/map.xml.gz"
    write_warc(Path("later.warc.gz"), SITE | {url: typed(url, "text/plain", f"{ORIGIN}/manual.pdf\n")})
    assert focuscrawl.refresh("out", replay="later.warc.gz").truncations == {"pdf_pages": 1}
    assert focuscrawl.rescore("out").truncations == {"pdf_pages": 1}
