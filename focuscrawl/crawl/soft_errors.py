"""Soft errors and bot challenges that show only in the headers, or by comparison with a host's other responses."""

import re
from urllib.parse import unquote

import re2
from msgspec import structs

from focuscrawl.pages.response import Response
from focuscrawl.pages.url_variants import parse_url_variant
from focuscrawl.pages.urls import split
from focuscrawl.parsing.normalization import remove_noise
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.parsing.soft_errors import ERROR_STATUS, MAX_BYTES_FOR_DECLARATION, is_error_title
from focuscrawl.store.duplicates import DuplicateRepository
from focuscrawl.store.fingerprints import FingerprintIndex, compute_hash_key
from focuscrawl.store.folder import Folder
from focuscrawl.store.records import Url
from focuscrawl.topics.reading import Reading

_NOT_FOUND_STATUSES = (404, 410)
_STATUS_HEADERS = "status", "x-status-code"
_CHALLENGE_HEADERS = "cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated"
_CHALLENGE_ACTIONS = "challenge", "captcha"
_MAX_BODY_BYTES = 2**19
_MIN_NOTICE_BYTES, _MAX_NOTICE_BYTES = 20, 300
_MIN_NAME_COUNT, _MIN_NAME_COUNT_WITH_HINT = 5, 3
_NOT_FOUND_CODE = re.compile(r"(?<![\d.,])4(?:04|10)(?!\d)")
_REQUEST_ID = re.compile(r"\b(?=[a-f-]{0,36}\d)[\da-f-]{12,}\b", re.I)
# The body of a 404 response does not go through the parser pool. RE2 strips its markup in linear time.
_MARKUP = re2.compile(r"(?is)<script\b.*?(?:</script>|$)|<style\b.*?(?:</style>|$)|<[^>]*(?:>|$)")


class SoftErrorDetector:
    """The caller writes the row of each checked page, and then calls `save` in the same transaction."""

    def __init__(self, folder: Folder, index: FingerprintIndex) -> None:
        self._index, self._repository = index, DuplicateRepository(folder)
        # The URL IDs of earlier pages that have turned out to be soft errors, each with the key of its notice.
        self._notice_keys: dict[int, int] = {}

    def record_response(self, response: Response) -> None:
        """Remember the text of a real 404 or 410 response, such as that to a request for robots.txt."""
        if response.status in _NOT_FOUND_STATUSES and (keys := _compute_not_found_keys(response)):
            all_keys = {_compute_host_key(response.url), *keys}
            self._index.add_keys(all_keys - self._index.find_keys(all_keys).keys())

    def check_reading(self, url: Url, response: Response, reading: Reading) -> Reading:
        """Return `reading`, with the kind `ERROR` or `CHALLENGE` if the headers or the host show that it is one."""
        if (
            reading.kind not in (PageKind.PAGE, PageKind.SHELL)
            or _count_bytes(reading.text) > MAX_BYTES_FOR_DECLARATION
        ):
            return reading
        if any(response.header(name).strip().lower() in _CHALLENGE_ACTIONS for name in _CHALLENGE_HEADERS):
            return structs.replace(reading, kind=PageKind.CHALLENGE, fingerprint=None)
        is_error = any(ERROR_STATUS.match(response.header(name)) for name in _STATUS_HEADERS)
        if not is_error and reading.kind is PageKind.PAGE:
            is_error = self._is_shared_notice(url, reading) or self._matches_not_found_response(url, response)
        return structs.replace(reading, kind=PageKind.ERROR, fingerprint=None) if is_error else reading

    def save(self, now: float) -> list[int]:
        """Exclude the earlier pages that have turned out to be soft errors, and return their URL IDs."""
        excluded_ids = []
        for url_id, notice_key in self._notice_keys.items():
            row = self._repository.load_page(url_id)
            # A refresh may have replaced its text.
            if row and _compute_notice_key(row.url, row.title, self._repository.load_text(url_id)) == notice_key:
                self._repository.exclude_group(url_id, PageKind.ERROR, now)
                excluded_ids.append(url_id)
        self._notice_keys = {}
        return excluded_ids

    def _matches_not_found_response(self, url: Url, response: Response) -> bool:
        if _is_entry_page(url) or not self._index.find_keys([_compute_host_key(url.url)]):
            return False
        keys = _compute_not_found_keys(response)
        # A server may send a real page with status 404 under another spelling of its URL.
        return bool(keys) and self._index.find_keys(keys).keys() == {keys[0]}

    def _is_shared_notice(self, url: Url, reading: Reading) -> bool:
        """Whether several differently named URLs have returned this short page with its links, or its title."""
        has_error_title = is_error_title(reading.title)
        is_short = _MIN_NOTICE_BYTES <= _count_bytes(reading.text) <= _MAX_NOTICE_BYTES
        if url.is_revisit or not (has_error_title or is_short):
            return False
        notice_key = _compute_notice_key(url.url, reading.title, reading.text)
        prefix = notice_key if has_error_title else compute_hash_key(f"{notice_key} {reading.keys}")
        entry_key = compute_hash_key(f"{prefix} entry page")
        if _is_entry_page(url):
            self._index.add_keys([entry_key], url.id)
            return False
        has_hint = _NOT_FOUND_CODE.search(f"{reading.title}\n{reading.text}") or _get_path(url.url) in reading.text
        slot_count = (_MIN_NAME_COUNT_WITH_HINT if has_hint or has_error_title else _MIN_NAME_COUNT) - 1
        slot_keys = [compute_hash_key(f"{prefix} slot {slot}") for slot in range(slot_count)]
        name = parse_url_variant(url.url).document_key.partition("?")[0].rpartition("/")[2]
        name_key = compute_hash_key(f"{prefix} name {name}")
        verdict_key = compute_hash_key(f"{prefix} is error")
        url_ids = self._index.find_keys([entry_key, name_key, verdict_key, *slot_keys])
        if verdict_key in url_ids:
            return True
        if entry_key in url_ids or name_key in url_ids:
            return False
        if free_keys := [key for key in slot_keys if key not in url_ids]:
            self._index.add_keys([name_key, free_keys[0]], url.id)
            return False
        self._index.add_keys([verdict_key], url.id)
        self._notice_keys |= {url_ids[key]: notice_key for key in slot_keys}
        return True


def _is_entry_page(url: Url) -> bool:
    """Many servers answer an unknown URL with their home page, which is no error at its own URL."""
    return (url.is_seed and not url.is_revisit) or "/" not in parse_url_variant(url.url).resource_key


def _compute_host_key(url: str) -> int:
    return compute_hash_key(f"has 404 {split(url)[1]}")


def _compute_not_found_keys(response: Response) -> list[int]:
    """Return a key of the visible text on its host, and one of that text at its URL. Return none without text."""
    if len(response.body) > _MAX_BODY_BYTES:
        return []
    words = _MARKUP.sub(" ", response.body.decode("latin-1")).encode("latin-1").decode(errors="replace").split()
    if not words:
        return []
    text_key = _compute_notice_key(response.url, "", " ".join(words))
    return [text_key, compute_hash_key(f"{text_key} {parse_url_variant(response.url).resource_key}")]


def _compute_notice_key(url: str, title: str, text: str) -> int:
    """An error page may echo the requested path and a request ID. Under an error title, its text may vary freely."""
    text = "" if is_error_title(title) else _REQUEST_ID.sub("<id>", remove_noise(url, text))
    if len(path := _get_path(url)) > 1:
        text = text.replace(path, "<url>").replace(unquote(path), "<url>")
    return compute_hash_key(f"notice {split(url)[1]} {title}\n{text}")


def _get_path(url: str) -> str:
    return split(url)[2].partition("?")[0]


def _count_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
