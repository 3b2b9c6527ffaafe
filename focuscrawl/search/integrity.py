"""Verifying the files of an index. tantivy writes a CRC-32 into each segment file, but never checks it when reading."""

import os
import struct
from contextlib import suppress
from pathlib import Path

from isal import isal_zlib
from msgspec import Struct, json

from focuscrawl.errors import FocusError
from focuscrawl.files import replacing

type _Signatures = dict[str, tuple[int, int, int]]

_META, _MANAGED_FILES, _META_CHECKSUM, _VERIFIED_FILES = "meta.json", ".managed.json", "meta.crc", "verified.json"
_SEGMENT_SUFFIXES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
# A segment file ends with a JSON footer, the footer's length and a magic number (tantivy's directory/footer.rs).
_FOOTER_TAIL = struct.Struct("<II")
_FOOTER_MAGIC, _MAX_FOOTER_BYTES = 1337, 50_000
_READ_BYTES = 2**20
# Each process verifies the smaller files anew. A larger one is skipped while its size and timestamps are unchanged.
_MIN_PERSISTED_BYTES = 4 * 2**20

_verified_by_directory: dict[Path, _Signatures] = {}


class _Deletes(Struct):
    opstamp: int


class _Segment(Struct):
    segment_id: str
    deletes: _Deletes | None


class _Meta(Struct):
    segments: list[_Segment]


class _Footer(Struct):
    crc: int


def is_index_intact(directory: Path) -> bool:
    """Return whether the files of the last commit match their checksums. A writer may be active."""
    while True:
        meta = _read_or_empty(directory / _META)
        with suppress(OSError, ValueError):
            if _verify_commit(directory, meta):
                return True
        if meta == _read_or_empty(directory / _META):  # Otherwise a commit or a merge has replaced some files.
            return False


def save_meta_checksum(directory: Path) -> None:
    """Call once the writer has closed: until then, merges rewrite meta.json, which has no checksum of its own."""
    with suppress(FocusError), replacing(directory / _META_CHECKSUM) as file:
        file.write(_format_checksum(_read_or_empty(directory / _META)))


def delete_meta_checksum(directory: Path) -> None:
    (directory / _META_CHECKSUM).unlink(missing_ok=True)


def clear_verification_cache(directory: Path) -> None:
    _verified_by_directory.pop(directory, None)
    with suppress(OSError):
        (directory / _VERIFIED_FILES).unlink()


def _verify_commit(directory: Path, meta: bytes) -> bool:
    if _read_or_empty(directory / _META_CHECKSUM) not in (b"", _format_checksum(meta)):
        return False
    json.decode(_read_or_empty(directory / _MANAGED_FILES) or b"[]", type=list[str])
    signatures: _Signatures = {}
    for segment in json.decode(meta, type=_Meta).segments:
        suffixes = (*_SEGMENT_SUFFIXES, f"{segment.deletes.opstamp}.del") if segment.deletes else _SEGMENT_SUFFIXES
        for suffix in suffixes:
            name = f"{segment.segment_id.replace('-', '')}.{suffix}"
            stat = (directory / name).stat()
            signatures[name] = stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if signatures == (verified := _verified_by_directory.get(directory, {})):
        return True
    persisted: _Signatures = {}
    with suppress(ValueError):
        persisted = json.decode(_read_or_empty(directory / _VERIFIED_FILES), type=dict[str, tuple[int, int, int]])
    for name, signature in signatures.items():
        if signature not in (verified.get(name), persisted.get(name)) and not _has_valid_crc(directory / name):
            return False
    _verified_by_directory[directory] = signatures
    large_files = {name: signature for name, signature in signatures.items() if signature[0] >= _MIN_PERSISTED_BYTES}
    if large_files != persisted:
        with suppress(FocusError), replacing(directory / _VERIFIED_FILES) as file:
            file.write(json.encode(large_files))
    return True


def _has_valid_crc(path: Path) -> bool:
    with path.open("rb") as file:
        tail_offset = file.seek(-_FOOTER_TAIL.size, os.SEEK_END)
        footer_size, magic = _FOOTER_TAIL.unpack(file.read())
        if magic != _FOOTER_MAGIC or footer_size > _MAX_FOOTER_BYTES:
            return False
        body_size = file.seek(tail_offset - footer_size)
        expected_crc, crc = json.decode(file.read(footer_size), type=_Footer).crc, 0
        file.seek(0)
        while chunk := file.read(min(_READ_BYTES, body_size - file.tell())):
            crc = isal_zlib.crc32(chunk, crc)
    return crc == expected_crc


def _format_checksum(data: bytes) -> bytes:
    return b"%08x" % isal_zlib.crc32(data)


def _read_or_empty(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
