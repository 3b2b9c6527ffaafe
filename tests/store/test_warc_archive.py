"""Other crawlers' WARC files, and damaged ones, in replay and `index`."""

import gzip
import time
import warnings
import zlib
from compression import zstd
from io import BytesIO
from pathlib import Path
from random import Random

import brotli
import pytest
from support import KEYWORDS, ON_TOPIC, distinct, found, html, write_warc
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import focuscrawl
from focuscrawl import FocusError, FocusWarning
from focuscrawl.pages.response import MAX_BODY_BYTES
from focuscrawl.store.records import timestamp
from focuscrawl.store.warc import Archive
from focuscrawl.store.warc_records import scan_records

URL = "http://a.test/"
BODY = html(ON_TOPIC).encode()
PAGES = {f"{URL}{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(6)}


def create_record(year, body=BODY, *, status=200, url=URL, record_type="response", headers=(), fields=None):
    http_headers = StatusAndHeaders(f"{status} X", [("Content-Type", "text/html"), *headers], protocol="HTTP/1.1")
    warc_headers = {"WARC-Date": f"{year}-01-02T03:04:05Z"} | (fields or {})
    return WARCWriter(None).create_warc_record(
        url, record_type, BytesIO(body), len(body), warc_headers_dict=warc_headers, http_headers=http_headers
    )


def write_records(name, *records):
    with Path(name).open("wb") as file:
        for record in records:
            WARCWriter(file, gzip=name.endswith(".gz")).write_record(record)
    return Path(name)


def encode_chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in (body[:9], body[9:], b""))


@pytest.mark.parametrize("is_decoded", [False, True])
@pytest.mark.parametrize("transfer_encoding", ["none", "chunked", "declared only"])
@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("x-gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda body: zlib.compress(body, wbits=-15)),
        ("br", brotli.compress),
        ("zstd", zstd.compress),
        ("deflate, gzip", lambda body: gzip.compress(zlib.compress(body))),
        ("utf-8", bytes),
    ],
)
def test_archive_decodes_only_bodies_that_are_encoded(encoding, compress, transfer_encoding, is_decoded):
    body, headers = BODY if is_decoded else compress(BODY), [("Content-Encoding", encoding), ("Content-Length", "7")]
    if transfer_encoding != "none":
        headers.append(("Transfer-Encoding", "chunked"))
    body = encode_chunked(body) if transfer_encoding == "chunked" else body
    assert Archive([write_records("a.warc", create_record(2020, body, headers=headers))]).get(URL).body == BODY


def test_archive_limits_the_decoded_body():
    record = create_record(2020, gzip.compress(bytes(MAX_BODY_BYTES + 9), 1), headers=[("Content-Encoding", "gzip")])
    response = Archive([write_records("a.warc.gz", record)]).get(URL)
    assert (len(response.body), response.is_truncated) == (MAX_BODY_BYTES + 1, True)


@pytest.mark.parametrize(
    ("status", "expected"), [(200, b"new"), (404, b"new"), (503, b"old"), (304, b"old"), (206, b"old")]
)
def test_archive_selects_the_latest_conclusive_capture_in_any_file_order(status, expected):
    paths = [
        write_records("1.warc.gz", create_record(2021, b"new", status=status), create_record(2019, b"oldest")),
        write_records("2.warc.gz", create_record(2020, b"old")),
    ]
    assert Archive(paths).get(URL).body == Archive(paths[::-1]).get(URL).body == expected


def test_archive_prefers_get_to_a_later_head_request():
    response = create_record(2021, b"")
    request = WARCWriter(None).create_warc_record(
        URL, "request", http_headers=StatusAndHeaders("HEAD / HTTP/1.1", [], is_http_request=True)
    )
    request.rec_headers["WARC-Concurrent-To"] = response.rec_headers["WARC-Record-ID"]
    assert Archive([write_records("a.warc", create_record(2020), response, request)]).get(URL).body == BODY


@pytest.mark.parametrize("reference", ["WARC-Refers-To", "WARC-Payload-Digest", "WARC-Refers-To-Target-URI"])
def test_revisit_record_takes_its_body_from_another_file(reference):
    original = create_record(2019, gzip.compress(BODY), url=f"{URL}other", headers=[("Content-Encoding", "gzip")])
    Path("web").mkdir()
    write_records("web/2.warc.gz", original, create_record(2020, b"superseded"))
    source_field = {"WARC-Refers-To": "WARC-Record-ID"}.get(reference, reference.replace("Refers-To-", ""))
    fields = {reference: original.rec_headers[source_field]}
    write_records("web/1.warc.gz", create_record(2021, b"", record_type="revisit", fields=fields))
    response = Archive(["web"]).get(URL)
    assert (response.body, timestamp(response.captured_at)[:4]) == (BODY, "2021")
    focuscrawl.index("out", "web")
    assert sorted(found(focuscrawl.Searcher("out"), "solar")) == [URL, f"{URL}other"]


def test_not_modified_revisit_dates_the_earlier_capture_and_an_unresolved_one_is_reported():
    revisits = [create_record(2021, b"", status=304, record_type="revisit", url=url) for url in (URL, f"{URL}x")]
    with pytest.warns(FocusWarning, match="1 revisit record"):
        archive = Archive([write_records("a.warc", create_record(2020), *revisits)])
    response = archive.get(URL)
    assert (response.status, response.body, timestamp(response.captured_at)[:4]) == (200, BODY, "2021")
    assert archive.get(f"{URL}x") is None


def test_replayed_page_keeps_its_capture_date_and_is_new_to_export_since(cli):
    since = timestamp(time.time() - 1)
    write_records("a.warc.gz", create_record(2020))
    for source, output_directory in (("a.warc.gz", "out"), ("out", "copy")):
        focuscrawl.run_crawl(keywords=KEYWORDS, seed=URL, replay=source, out=output_directory)
        [record] = cli("export", output_directory, "--since", since).records()
        assert (record["fetched_at"], record["change"]) == ("2020-01-02T03:04:05.000Z", "new")


@pytest.mark.parametrize("name", ["web.warc.gz", "web.warc"])
@pytest.mark.parametrize("replacement", [b"", b"#" * 20], ids=["cut", "overwritten"])
def test_archive_loses_only_the_damaged_records(name, replacement):
    data, path, rng = write_warc(Path("web.warc.gz"), PAGES).read_bytes(), Path(name), Random(0)
    data = data if name.endswith(".gz") else gzip.decompress(data)
    path.write_bytes(data)
    records = list(scan_records(path))
    for offset in [0, len(data) - 20, *rng.sample(range(len(data) - 20), 100)]:
        path.write_bytes(data[:offset] + replacement + data[offset + 20 :])
        with warnings.catch_warnings(record=True, action="always") as caught:
            archive = Archive([path])
        untouched = {record.url for record in records[1:] if record.end <= offset or record.offset >= offset + 20}
        assert untouched <= archive.places.keys(), offset
        assert all(archive.get(url).body.decode() == PAGES[url] for url in PAGES.keys() & archive.places), offset
        if name.endswith(".gz"):  # The header of an uncompressed record has no checksum.
            assert caught, offset


def test_archive_ignores_digests_if_none_in_the_file_matches():
    record = create_record(2020, fields={"WARC-Block-Digest": "sha1:" + "A" * 32})
    assert Archive([write_records("a.warc", record)]).get(URL).body == BODY


def test_index_keeps_the_earlier_copy_of_a_damaged_record():
    path = write_warc(Path("web.warc.gz"), PAGES)
    focuscrawl.index("out", path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.warns(FocusWarning, match="web.warc.gz is damaged"):
        assert focuscrawl.index("out", path).removed == 0
        assert focuscrawl.index("new", path).added == 5


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda data: b"plain text", "no web pages.*damaged"),
        (lambda data: b"", "no web pages"),
        (lambda data: gzip.compress(gzip.decompress(data)), "compressed as a whole"),
    ],
)
def test_archive_without_a_readable_page_is_refused(transform, message):
    path = write_warc(Path("web.warc.gz"), PAGES)
    path.write_bytes(transform(path.read_bytes()))
    with pytest.raises(FocusError, match=message):
        Archive([path])


@pytest.mark.filterwarnings("error::focuscrawl.FocusWarning")
@pytest.mark.parametrize(
    "name",
    [
        "example.warc",
        "example.warc.gz",
        "example-iana.org-chunked.warc",
        "example-resource.warc.gz",
        "example-trunc.warc",
        "example-wget-bad-target-uri.warc.gz",
        "post-test.warc.gz",
    ],
)
def test_archive_reads_public_files_as_warcio_does(data, name):
    path = data / "formats/warc" / name
    with path.open("rb") as file:
        expected = {
            url: record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type in ("response", "resource")
            and (url := record.rec_headers["WARC-Target-URI"]).startswith("http")
        }
    archive = Archive([path])
    assert {url: archive.get(url).body for url in archive.places} == expected


def test_archive_reads_a_record_that_spans_gzip_members(data):
    assert (
        b"Example Domain"
        in Archive([data / "formats/warc/example-wrong-chunks.warc.gz"]).get("http://example.com/").body
    )


@pytest.mark.parametrize("name", ["bad-non-chunked.warc.gz", "digest.warc", "space-in-target-uri.warc.gz"])
def test_public_file_without_readable_pages_is_refused(data, name):
    with pytest.raises(FocusError, match="holds no web pages"):
        Archive([data / f"formats/warc/example-{name}"])
