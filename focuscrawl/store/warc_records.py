"""Record boundaries in a WARC file. Each record is verified, and a scan resynchronizes after a damaged one."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache
from io import StringIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from isal import isal_zlib
from warcio.statusandheaders import StatusAndHeadersParser

from focuscrawl.errors import FocusError

MAX_HEADER_BYTES = 2**20
GZIP_WBITS = 31

_GZIP_MAGIC, _WARC_MAGIC = b"\x1f\x8b\x08", b"WARC/"
_READ_BYTES, _MAX_OUTPUT_BYTES, _TRAILER_BYTES = 2**14, 2**20, 64
_HEADER_END = re.compile(rb"\n\r?\n")
# Group 1 is what a slightly understated Content-Length leaves of the block.
_TRAILER = re.compile(rb"\r\n\r\n|([^\r\n]{0,16})[\r\n]+WARC/|[\r\n]*\Z")
_LENGTH = re.compile(r"[0-9]{1,18}")
_HTTP_ENCODING = re.compile(rb"\n(?:content|transfer)-encoding:", re.I)
_ENCODED_PAYLOAD = re.compile(rb"\x1f\x8b|[0-9a-f]{1,8}\r\n", re.I)
_DIGEST_ALGORITHMS = ("sha1", "sha256", "sha512", "md5")


class DamagedRecordError(OSError):
    """No intact record starts at the offset."""


class Record(NamedTuple):
    """`fields` has lower-case names. `block` may be a prefix of the record's block. `end` is the next offset.

    `matches_digest` is None if no digest was checked, as in a gzip member, whose CRC is checked instead.
    """

    offset: int
    end: int
    fields: dict[str, str]
    block: bytes
    matches_digest: bool | None = None

    @property
    def url(self) -> str:
        return self.fields.get("warc-target-uri", "").strip("<>")


class HeaderBlock(NamedTuple):
    """`start_line` lacks the protocol or method. `size` includes the blank line."""

    start_line: str
    headers: list[tuple[str, str]]
    size: int


def parse_header_block(data: bytes, encoding: str = "latin-1") -> HeaderBlock:
    """Parse the WARC or HTTP header block at the start of `data`, which must not be empty."""
    blank_line = _HEADER_END.search(data, 0, MAX_HEADER_BYTES)
    size = blank_line.end() if blank_line else min(len(data), MAX_HEADER_BYTES)
    parsed = StatusAndHeadersParser([], verify=False).parse(StringIO(data[:size].decode(encoding, "replace")))
    return HeaderBlock(parsed.statusline, parsed.headers, size)


def read_record(path: Path, offset: int, max_block_bytes: int) -> Record:
    with path.open("rb") as file:
        read = _read_compressed if _is_compressed(file, path) else _read_uncompressed
        if record := read(file, offset, max_block_bytes):
            return record
    raise DamagedRecordError


def scan_records(path: Path, max_block_bytes: int = 0) -> Iterator[Record | range]:
    """Yield each intact record, and the byte range of each damaged region."""

    @cache
    def has_reliable_digests() -> bool:
        """Some writers hash other bytes than the standard says. Then no response in the file matches."""
        records = (item for item in _scan(path, 0, lambda: False) if isinstance(item, Record))
        return any(record.matches_digest and record.fields["warc-type"] == "response" for record in records)

    return _scan(path, max_block_bytes, has_reliable_digests)


def _scan(path: Path, max_block_bytes: int, has_reliable_digests: Callable[[], bool]) -> Iterator[Record | range]:
    with path.open("rb") as file:
        read, magic = (
            (_read_compressed, _GZIP_MAGIC) if _is_compressed(file, path) else (_read_uncompressed, _WARC_MAGIC)
        )
        offset, damage_start, size = 0, None, path.stat().st_size
        while offset < size:
            try:
                record = read(file, offset, max_block_bytes)
                if record and record.matches_digest is False and has_reliable_digests():
                    raise DamagedRecordError
            except DamagedRecordError:
                damage_start = offset if damage_start is None else damage_start
                offset = _find_bytes(file, magic, offset + 1)
                continue
            if record is None:
                break
            if damage_start is not None:
                yield range(damage_start, offset)
            yield record
            offset, damage_start = record.end, None
        if damage_start is not None:
            yield range(damage_start, size)


def _is_compressed(file: BinaryIO, path: Path) -> bool:
    """The suffix decides only if the first bytes are damaged."""
    start = file.read(len(_WARC_MAGIC))
    return start.startswith(_GZIP_MAGIC) or (start != _WARC_MAGIC and path.suffix.lower() == ".gz")


def _find_bytes(file: BinaryIO, pattern: bytes, offset: int) -> int:
    """Return the first offset of `pattern` from `offset` on, or one past the end of `file`."""
    while file.seek(offset) and (data := file.read(_READ_BYTES + len(pattern))):
        if (index := data.find(pattern)) >= 0:
            return offset + index
        offset += _READ_BYTES
    return offset


def _parse_warc_header(data: bytes) -> tuple[dict[str, str], int, int]:
    """Return the fields, the size of the header block, and the Content-Length."""
    if not data.startswith(_WARC_MAGIC):
        raise DamagedRecordError
    _, headers, size = parse_header_block(data, "utf-8")
    fields = {name.lower(): value for name, value in reversed(headers)}
    if not (_LENGTH.fullmatch(fields.get("content-length", "")) and "warc-type" in fields):
        raise DamagedRecordError
    return fields, size, int(fields["content-length"])


def _read_compressed(file: BinaryIO, offset: int, max_block_bytes: int) -> Record | None:
    """Return None if only newlines are left. A record may span several gzip members."""
    file.seek(offset)
    data, size, header = bytearray(), 0, None
    while True:
        member_offset = file.tell()
        for index, chunk in enumerate(_decompress_member(file)):
            if size and not index and chunk.startswith(_WARC_MAGIC):
                raise DamagedRecordError
            chunk = chunk if size else chunk.lstrip(b"\r\n")
            size += len(chunk)
            if len(data) < (header[1] if header else MAX_HEADER_BYTES) + max_block_bytes:
                data += chunk
            if header is None and (_HEADER_END.search(data) or size > MAX_HEADER_BYTES):
                header = _parse_warc_header(bytes(data))
        if header and size >= header[1] + header[2]:
            break
        if file.tell() == member_offset:
            if size:
                raise DamagedRecordError
            return None
    fields, header_size, length = header
    if size > header_size + length + _TRAILER_BYTES:
        if offset or file.read(1):
            raise DamagedRecordError
        raise FocusError(f"{file.name} is compressed as a whole, not record by record. Unpack it with gunzip.")
    block = bytes(memoryview(data)[header_size : header_size + min(length, max_block_bytes)])
    return Record(offset, file.tell(), fields, block)


def _decompress_member(file: BinaryIO) -> Iterator[bytes]:
    """Yield the chunks of one gzip member, verify its CRC, and leave `file` at its end. Yield none at end of file."""
    decompressor, start = isal_zlib.decompressobj(GZIP_WBITS), file.tell()
    while not decompressor.eof:
        data = decompressor.unconsumed_tail or file.read(_READ_BYTES)
        if file.tell() == start:
            return
        try:
            chunk = decompressor.decompress(data, _MAX_OUTPUT_BYTES)
        except isal_zlib.error:  # type: ignore[misc]
            raise DamagedRecordError from None
        if not (data or chunk or decompressor.eof):
            raise DamagedRecordError
        yield chunk
    file.seek(file.tell() - len(decompressor.unused_data))


def _read_uncompressed(file: BinaryIO, offset: int, max_block_bytes: int) -> Record | None:
    file.seek(offset)
    data = file.read(_READ_BYTES)
    if not data.strip() and len(data) < _READ_BYTES:
        return None
    if data.startswith(_WARC_MAGIC) and not _HEADER_END.search(data):
        data += file.read(MAX_HEADER_BYTES)
    fields, header_size, length = _parse_warc_header(data)
    start = offset + header_size
    if start + length > file.seek(0, 2):
        raise DamagedRecordError
    file.seek(start + length)
    if not (trailer := _TRAILER.match(trailer_bytes := file.read(_TRAILER_BYTES))):
        raise DamagedRecordError
    remainder_size = len(trailer[1] or b"")
    end = start + length + len(trailer_bytes) - len(trailer_bytes[remainder_size:].lstrip(b"\r\n"))
    matches_digest = _check_digest(file, fields, start, length + remainder_size)
    file.seek(start)
    return Record(offset, end, fields, file.read(min(length + remainder_size, max_block_bytes)), matches_digest)


def _check_digest(file: BinaryIO, fields: dict[str, str], start: int, length: int) -> bool | None:
    """Return whether the block digest, or else the payload digest, matches. Return None if neither applies."""
    file.seek(start)
    prefix = file.read(min(length, _READ_BYTES))
    payload_offset = blank_line.end() if (blank_line := _HEADER_END.search(prefix)) else len(prefix)
    declares_encoding = _HTTP_ENCODING.search(prefix, 0, payload_offset)
    if declares_encoding and not _ENCODED_PAYLOAD.match(prefix, payload_offset):
        return None  # The payload may have been decoded after it was hashed.
    if labelled_digest := fields.get("warc-block-digest", ""):
        file.seek(start)
    # Writers disagree on which form of an encoded or truncated payload they hash.
    elif fields["warc-type"] == "response" and not (declares_encoding or "warc-truncated" in fields):
        labelled_digest = fields.get("warc-payload-digest", "") if payload_offset < _READ_BYTES else ""
        file.seek(start + payload_offset)
    algorithm, _, expected = labelled_digest.lower().partition(":")
    if algorithm not in _DIGEST_ALGORITHMS:
        return None
    hasher = hashlib.new(algorithm, usedforsecurity=False)
    while chunk := file.read(min(start + length - file.tell(), _MAX_OUTPUT_BYTES)):
        hasher.update(chunk)
    encoders = base64.b16encode, base64.b32encode, base64.b64encode, base64.urlsafe_b64encode
    return expected.rstrip("=") in (encode(hasher.digest()).decode().lower().rstrip("=") for encode in encoders)
