"""The HTTP response in a WARC record. As in warcio, a body that is not encoded as its headers say is kept as it is."""

import re
import zlib
from collections.abc import Callable
from compression import zstd
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path

import brotli
from warcio.bufferedreaders import ChunkedDataReader

from focuscrawl.pages.response import MAX_BODY_BYTES, Response
from focuscrawl.store.warc_records import GZIP_WBITS, MAX_HEADER_BYTES, Record, parse_header_block, read_record

_STATUS = re.compile(r"[0-9]{3}\b")
_MAX_ENCODINGS = _MAX_INTERIM_RESPONSES = 5


def _inflate(wbits: int, body: bytes, max_bytes: int) -> bytes:
    return zlib.decompressobj(wbits).decompress(body, max_bytes)


def _inflate_raw(body: bytes, max_bytes: int) -> bytes:
    """Raw deflate has no header, and plain text may pass for the start of a stream, so require its end."""
    decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
    output = decompressor.decompress(body, max_bytes)
    return output if len(output) == max_bytes or (decompressor.eof and not decompressor.unused_data) else b""


_DECOMPRESSORS: dict[str, list[Callable[[bytes, int], bytes]]] = {
    "gzip": [partial(_inflate, GZIP_WBITS)],
    "deflate": [partial(_inflate, zlib.MAX_WBITS), _inflate_raw],
    "br": [lambda body, max_bytes: brotli.Decompressor().process(body, output_buffer_limit=max_bytes)],
    "zstd": [lambda body, max_bytes: zstd.ZstdDecompressor().decompress(body, max_bytes)],
}


def read_response(path: Path, offset: int, max_body_bytes: int = MAX_BODY_BYTES) -> Response:
    """Raise OSError for a damaged record. The body is cut at `max_body_bytes` + 1, so callers can detect the cut."""
    max_block_bytes = 2 * max_body_bytes + MAX_HEADER_BYTES  # Chunk framing takes room too.
    record = read_record(path, offset, max_block_bytes)
    response = parse_response(record)
    body = _decode_body(response, max_body_bytes + 1)
    is_cut = len(body) > max_body_bytes or len(record.block) == max_block_bytes
    return replace(response, body=body, is_truncated=is_cut or "warc-truncated" in record.fields)


def parse_response(record: Record) -> Response:
    """Return the response with its body still encoded. Its status is 0 if the record has no valid status line."""
    block = record.block
    if record.fields["warc-type"] == "resource":
        return Response(record.url, 200, (("Content-Type", record.fields.get("content-type", "")),), block)
    for _ in range(_MAX_INTERIM_RESPONSES):
        if not block:
            break
        start_line, headers, size = parse_header_block(block)
        status, block = int(start_line[:3]) if _STATUS.match(start_line) else 0, block[size:]
        if status // 100 != 1:
            return Response(record.url, status, tuple(headers), block)
    return Response(record.url, 0)


def _decode_body(response: Response, max_bytes: int) -> bytes:
    values = ",".join([*response.all_headers("content-encoding"), *response.all_headers("transfer-encoding")])
    body = response.body
    for encoding in reversed(values.lower().replace(" ", "").split(",")[-_MAX_ENCODINGS:]):
        if encoding == "chunked":
            body = ChunkedDataReader(BytesIO(body)).read()
        for decompress in _DECOMPRESSORS.get(encoding.removeprefix("x-"), ()):
            with suppress(zlib.error, brotli.error, zstd.ZstdError):
                if output := decompress(body, max_bytes):
                    body = output
                    break
    return body[:max_bytes]
