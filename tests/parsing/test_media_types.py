import pytest
from support import ON_TOPIC, html, pdf, typed

from focuscrawl.pages.media_types import sniff_media_type
from focuscrawl.pages.response import Response
from focuscrawl.parsing.page import parse_page
from focuscrawl.parsing.truncation import Truncation

URL = "http://a.test/docs/"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (PNG, "", "image/png"),
        (PNG, "unknown/unknown", "image/png"),
        (PNG, "text/html", "image/png"),
        (b"PK\x03\x04\x14\0", "text/plain", "application/zip"),
        (b"\x7fELF\x02\x01\x01\0", "", "application/octet-stream"),
        (bytes(range(256)), "text/plain", "application/octet-stream"),
        (b"A text file from DOS\x1a", "text/plain", "text/plain"),
        (b"BMW and ID3 tags, mail <a@b.test>", "", "text/plain"),
        (b"GIF89a is a format", "text/plain", "text/plain"),
        (b"<html><p>Source", "text/plain", "text/plain"),
        (b"Notice: undefined index<br>\n<html>", "", "text/html"),
        ("<p>Text".encode("utf-16"), "", "text/html"),
        ("Text".encode("utf-16"), "text/plain", "text/plain"),
        (b"\xef\xbb\xbf\r\n%PDF-1.4", "text/html", "application/pdf"),
        (b"Notice: x\n%PDF-1.4", "application/octet-stream", "application/pdf"),
        (b"<p>Files start with %PDF-1.4", "text/html", "text/html"),
    ],
)
def test_sniff_media_type(body, content_type, expected):
    assert sniff_media_type(body, content_type) == expected


@pytest.mark.parametrize("prefix", [b"\xef\xbb\xbf", b"<b>Warning</b>: headers already sent\n"])
def test_parse_page_reads_pdf_after_leading_bytes(prefix):
    assert parse_page(URL, prefix + pdf(ON_TOPIC), "application/pdf").text == ON_TOPIC


def test_parse_page_reads_markdown_title_text_and_links():
    source = "# Über solar\n\nSee [the *guide*](guide.md) and `[code](no.md)`.\n\n    indented code"
    page = parse_page(URL, source.encode(), "text/markdown; charset=utf-8")
    assert (page.title, page.text) == ("Über solar", source)
    assert [(link.url, link.anchor) for link in page.links] == [(f"{URL}guide.md", "the guide")]


@pytest.mark.parametrize(
    ("charset", "reference", "expected"),
    [
        ("utf-8", "é?q=é", "%C3%A9?q=%C3%A9"),
        ("utf-16", "?q=é", "?q=%C3%A9"),
        ("windows-1252", "é?q=é€%20#é", "%C3%A9?q=%E9%80%20"),
        ("iso-8859-1", "?q=&euro;&amp;r=&#x2603;", "?q=%80&r=%26%239731%3B"),
        ("windows-1251", "?q=да", "?q=%E4%E0"),
        ("shift_jis", "?q=日本ソ&#x2603;", "?q=%93%FA%96{%83\\%26%239731%3B"),
        ("euc-jp", "?q=日本", "?q=%C6%FC%CB%DC"),
        ("iso-2022-jp", "?q=日a", "?q=%1B$BF|%1B(Ba"),
        ("gbk", "?q=中文", "?q=%D6%D0%CE%C4"),
    ],
)
def test_link_query_is_encoded_in_document_encoding(charset, reference, expected):
    markup = html("", [reference], head=f'<link rel=canonical href="{reference}">')
    page = parse_page(URL, markup.encode(charset), f"text/html; charset={charset}")
    assert [link.url for link in page.links] == [page.metadata.canonical] == [URL + expected]


@pytest.mark.parametrize(
    "markup", ['<a href="/{}">a</a><a href="/b">b</a>', "<urlset><url><loc>/{}</loc></url><url><loc>/b</loc></url>"]
)
def test_overlong_url_is_recorded_as_truncation(markup):
    page = parse_page(URL, markup.format("x" * 3_000).encode())
    assert ([link.url for link in page.links], page.truncations) == (["http://a.test/b"], (Truncation.URL_LENGTH,))


@pytest.mark.parametrize(
    ("value", "expected"),
    [("0;url=a", "a"), (' 1.5 , URL = "a b" c', "a%20b"), ("0 urn", "urn"), ("30", None), ("0;", None), ("x;a", None)],
)
def test_refresh_header_is_parsed_as_html_standard_specifies(value, expected):
    assert Response(URL, 200, (("Refresh", value),)).refresh_url == (expected and URL + expected)


def test_markdown_export_encodes_link_query_in_document_encoding(replay, cli):
    markup = html(f'{ON_TOPIC} See <a href="/find?q=café">the guide</a> for more.')
    replay({URL: typed(URL, "text/html; charset=windows-1252", markup.encode("cp1252"))})
    [record] = cli("export", "out", "--with", "markdown").records()
    assert "(http://a.test/find?q=caf%E9)" in record["markdown"]
