"""Duplicate detection. Hash keys find candidates, and `equivalence` decides."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from msgspec import msgpack, structs

from focuscrawl.crawl.equivalence import MIN_SHINGLE_COUNT, ComparablePage, PageSignature, select_original
from focuscrawl.crawl.exclusion import NOINDEX, PageExclusion
from focuscrawl.crawl.placeholders import compute_placeholder_digest
from focuscrawl.frontier.url_patterns import get_url_template
from focuscrawl.pages.url_variants import parse_url_variant
from focuscrawl.parsing.isolated import parse_isolated
from focuscrawl.parsing.metadata import PageMetadata
from focuscrawl.parsing.minhash import Fingerprint, compute_fingerprint
from focuscrawl.parsing.page import ParsedPage, create_text_page
from focuscrawl.store.duplicates import DuplicateRepository, PageRow
from focuscrawl.store.fingerprints import FingerprintIndex, compute_hash_key
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import DUPLICATE, FOREIGN, Url
from focuscrawl.store.stored_responses import WarcUnavailableError
from focuscrawl.topics.reading import Reading

_ORIGINAL_NOTES = ("", FOREIGN, NOINDEX)
_LEGACY_SETTING = "has_legacy_fingerprints"
_LEGACY_PAGES_PER_TITLE, _LEGACY_CACHE_SIZE = 4, 256
# Format 1 stored a list of MinHash sketches.
_SIGNATURE_DECODER = msgpack.Decoder(PageSignature | list[bytes])


class Classification(NamedTuple):
    """`signature` is the value for `pages.sketches`. `match_id` is the URL ID of the earlier page with its content."""

    exclusion: PageExclusion
    signature: bytes = b""
    match_id: int | None = None


def restore_redundancy(exclusion: PageExclusion, stored_signature: bytes) -> PageExclusion:
    """Return `exclusion` with `is_redundant` as it was at fetch time, before any demotion."""
    signature = _decode_signature(stored_signature)
    return exclusion._replace(is_redundant=signature.is_redundant) if signature else exclusion


class DuplicateDetector:
    """The caller writes the row of each classified page, and then calls `save` in the same transaction."""

    def __init__(self, folder: Folder, index: FingerprintIndex) -> None:
        self._folder, self._index, self._repository = folder, index, DuplicateRepository(folder)
        # The state of the pages that were classified or demoted since the last `save`.
        self._unsaved_pages: dict[int, ComparablePage | None] = {}
        self._original_ids: dict[int, int] = {}
        self._demoted_ids: dict[int, None] = {}
        self._parse_legacy_page = lru_cache(_LEGACY_CACHE_SIZE)(self._parse_stored_response)
        self._has_legacy_pages = folder.settings(_LEGACY_SETTING).get(_LEGACY_SETTING)
        if self._has_legacy_pages is None:
            self._index_legacy_pages()

    def classify_page(self, url: Url, reading: Reading) -> Classification:
        """Classify a new page, or the new content of a stored one. A cleaner URL demotes the earlier original."""
        self.forget_page(url.id)
        if (fingerprint := reading.fingerprint) is None:
            return Classification(PageExclusion.from_note(str(reading.kind)))
        placeholder_digest, text = compute_placeholder_digest(url.url, reading), reading.text
        signature = _create_signature(fingerprint, reading.metadata, placeholder_digest)
        page = ComparablePage(url.id, url.url, reading.title, signature, lambda: text)
        own_keys = [_compute_content_key(page), _compute_url_key(page.variant.resource_key, noindex=signature.noindex)]
        shared_keys = [
            compute_hash_key(f"text {signature.noindex} {signature.digest}"),
            *(_compute_url_key(key, noindex=signature.noindex) for key in sorted(page.document_keys)),
            *(band_hash ^ signature.noindex for band_hash in fingerprint.band_hashes),
        ]
        if placeholder_digest:
            shared_keys.append(compute_hash_key(f"placeholder {url.host_id} {placeholder_digest}"))
        keys = own_keys + shared_keys + (_compute_title_keys(page.title) if self._has_legacy_pages else [])
        url_ids = self._index.find_keys(set(keys))
        candidates = list(self._load_candidates(url_ids[key] for key in keys if key in url_ids))

        matches = [(candidate, original) for candidate in candidates if (original := select_original(candidate, page))]
        stored_original = next((candidate for candidate, original in matches if original is candidate), None)
        if not matches:
            stored_original = self._find_placeholder_original(url, page, candidates)
        if stored_original:
            self._original_ids[url.id] = stored_original.url_id
            return Classification(PageExclusion(DUPLICATE, stored_original.url_id, True), b"", stored_original.url_id)
        for candidate, _ in matches:
            self._demote_page(candidate.url_id, url.id)
        signature = structs.replace(signature, is_redundant=bool(matches))
        self._unsaved_pages[url.id] = page
        valid_ids = {candidate.url_id for candidate in candidates} - self._demoted_ids.keys()
        self._index.add_keys([*own_keys, *(key for key in shared_keys if url_ids.get(key) not in valid_ids)], url.id)
        # A tiny page with the content of another is no duplicate, but the trap detector needs to know.
        equal_pages = (candidate for candidate in candidates if candidate.signature.digest == signature.digest)
        match = matches[0][0] if matches else next(equal_pages, None) if signature.is_tiny else None
        exclusion = PageExclusion(NOINDEX if signature.noindex else "", None, signature.is_redundant)
        return Classification(exclusion, msgpack.encode(signature), match.url_id if match else None)

    def forget_page(self, url_id: int) -> None:
        """Stop using the stored content of `url_id` as an original."""
        self._unsaved_pages[url_id] = None
        self._original_ids.pop(url_id, None)
        self._demoted_ids.pop(url_id, None)

    def clear(self) -> None:
        """Forget all pages, so that the stored pages can be classified again in fetch order."""
        self._index.clear()
        self._repository.snapshot_demotions()
        self._set_has_legacy_pages(False)

    def save(self, now: float) -> list[int]:
        """Save the index and apply the demotions to the stored rows. Return the URL IDs of the demoted pages."""
        if self._folder.is_shared:
            self._merge_concurrent_changes()
        demotions = {url_id: self._resolve_original(url_id) for url_id in self._demoted_ids}
        for url_id, original_id in demotions.items():
            self._repository.demote_page(url_id, original_id, now)
        if demotions:
            self._repository.transfer_labels(demotions)
        self._index.save()
        self._unsaved_pages, self._original_ids, self._demoted_ids = {}, {}, {}
        return list(demotions)

    def _find_placeholder_original(
        self, url: Url, page: ComparablePage, candidates: list[ComparablePage]
    ) -> ComparablePage | None:
        """A page is a placeholder only if its own series led to it. Pages that an index lists are distinct."""
        digest = page.signature.placeholder_digest
        original = next(
            (other for other in candidates if digest and other.signature.placeholder_digest == digest), None
        )
        if original is None or url.via_copy is not None:
            return original
        parent = url.parent_id and (self._unsaved_pages.get(url.parent_id) or self._repository.load_page(url.parent_id))
        return original if parent and get_url_template(parent.url) == get_url_template(url.url) else None

    def _demote_page(self, url_id: int, original_id: int) -> None:
        if self._resolve_original(original_id) != url_id:
            self._original_ids[url_id], self._demoted_ids[url_id] = original_id, None

    def _resolve_original(self, url_id: int) -> int:
        while url_id in self._original_ids:
            url_id = self._original_ids[url_id]
        return url_id

    def _merge_concurrent_changes(self) -> None:
        """Other workers may have demoted an original, or stored the same content, since the lookup."""
        self._folder.begin_writing()
        referenced_ids = {*self._original_ids.values(), *self._demoted_ids}
        for url_id, original_id in self._repository.find_originals(referenced_ids).items():
            if url_id not in self._original_ids:
                self._demote_page(url_id, original_id)
        pages = {_compute_content_key(page): page for page in self._unsaved_pages.values() if page}
        for key, url_id in self._index.find_saved_keys(pages).items():
            page = pages[key]
            for other in self._load_candidates([url_id]):
                is_pair = other.url_id != page.url_id and page.url_id not in self._original_ids
                if is_pair and (original := select_original(other, page)):
                    self._demote_page((page if original is other else other).url_id, original.url_id)

    def _load_candidates(self, url_ids: Iterable[int]) -> Iterator[ComparablePage]:
        """Yield the current original of each of `url_ids`, once."""
        visited_ids = set()
        for indexed_id in url_ids:
            url_id: int | None = indexed_id
            while url_id and (url_id := self._resolve_original(url_id)) not in visited_ids:
                visited_ids.add(url_id)
                if url_id in self._unsaved_pages:
                    if page := self._unsaved_pages[url_id]:
                        yield page
                elif row := self._repository.load_page(url_id):
                    if row.note in _ORIGINAL_NOTES and (page := self._create_comparable(row)):
                        yield page
                    url_id = row.duplicate_of

    def _create_comparable(self, row: PageRow) -> ComparablePage | None:
        if signature := _decode_signature(row.sketches):
            load_text = partial(self._repository.load_text, row.url_id)
            return ComparablePage(row.url_id, row.url, row.title, signature, load_text)
        return self._parse_legacy_page(row)

    def _parse_stored_response(self, row: PageRow) -> ComparablePage | None:
        """The text of a format 1 page came from another extractor, so it cannot be compared with a new page's."""
        page = create_text_page(row.url, row.title, self._repository.load_text(row.url_id))
        with suppress(WarcUnavailableError):
            result = parse_isolated(self._folder.response(row.warc_file, row.warc_offset))
            page = result if isinstance(result, ParsedPage) else page
        page = replace(page, metadata=structs.replace(page.metadata, noindex=row.note == NOINDEX))
        if (fingerprint := compute_fingerprint(page)) is None:
            return None
        text = page.text
        return ComparablePage(
            row.url_id, row.url, page.title, _create_signature(fingerprint, page.metadata), lambda: text
        )

    def _index_legacy_pages(self) -> None:
        """Add title and URL keys for format 1 pages, whose band hashes may not match those of their copies."""
        has_pages = False
        for rows in self._repository.iterate_originals():
            has_pages = True
            for row in rows:
                title_keys = _compute_title_keys(row.title)
                used_keys = self._index.find_keys(title_keys)
                free_keys = [key for key in title_keys if key not in used_keys]
                url_key = _compute_url_key(parse_url_variant(row.url).resource_key, noindex=False)
                self._index.add_keys([url_key, *free_keys[:1]], row.url_id)
            self._index.save()
        self._set_has_legacy_pages(has_pages)

    def _set_has_legacy_pages(self, value: bool) -> None:
        self._has_legacy_pages = value
        Ledger(self._folder).save_settings(**{_LEGACY_SETTING: value})


def _create_signature(fingerprint: Fingerprint, metadata: PageMetadata, placeholder_digest: str = "") -> PageSignature:
    is_tiny = fingerprint.shingle_count < MIN_SHINGLE_COUNT
    return PageSignature(fingerprint.digest, is_tiny, metadata.noindex, metadata.canonical, placeholder_digest)


def _decode_signature(data: bytes) -> PageSignature | None:
    signature = _SIGNATURE_DECODER.decode(data) if data else None
    return signature if isinstance(signature, PageSignature) else None


def _compute_content_key(page: ComparablePage) -> int:
    return compute_hash_key(f"content {page.signature.noindex} {page.signature.digest} {page.title_segments}")


def _compute_url_key(variant_key: str, *, noindex: bool) -> int:
    return compute_hash_key(f"url {noindex} {variant_key}")


def _compute_title_keys(title: str) -> list[int]:
    return [compute_hash_key(f"title {slot} {title}") for slot in range(_LEGACY_PAGES_PER_TITLE)]
