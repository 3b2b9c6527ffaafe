"""Apply the response to a revisit to the stored page, sitemap or feed."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from focuscrawl.crawl.deduplication import DuplicateDetector
from focuscrawl.crawl.exclusion import PageExclusion
from focuscrawl.crawl.headers import validators
from focuscrawl.crawl.intake import content_of
from focuscrawl.crawl.revisits.comparison import Difference, compare_versions, is_row_current
from focuscrawl.crawl.revisits.link_filter import is_followed_from_new_page, is_followed_from_stored_page
from focuscrawl.crawl.revisits.outages import (
    MAX_OUTAGE_SECONDS,
    HostAvailability,
    ReplacementGroups,
    measure_availability,
)
from focuscrawl.crawl.steering import Steering
from focuscrawl.errors import FocusWarning
from focuscrawl.freshness import interstitials
from focuscrawl.freshness.history import MISSES_TO_RETIRE, History, moment
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.pages.response import Response
from focuscrawl.pages.urls import split
from focuscrawl.parsing.page_kind import PageKind
from focuscrawl.store.folder import Folder
from focuscrawl.store.histories import Histories
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.records import GONE, State, Url
from focuscrawl.store.truncations import get_truncations
from focuscrawl.store.verdicts import revise_pages
from focuscrawl.topics.reading import Reading

type Archiver = Callable[[Response, float], dict[str, Any]]

# No other 2xx response holds the whole resource (RFC 9110, section 15.3).
_FULL_CONTENT_STATUSES = (200, 203)
_MAX_NOT_FOUND_BODY_BYTES = 4_096
_MAX_DEFERRED_VERSIONS = 100


class Version(NamedTuple):
    """A response to a revisit of `url`, parsed as `reading`. `redirects` are the responses that led to it."""

    url: Url
    response: Response
    reading: Reading
    fetched_at: float
    redirects: tuple[Response, ...] = ()

    @property
    def text_digest(self) -> str:
        return interstitials.compute_text_digest(self.reading)

    @property
    def redirect_url(self) -> str | None:
        """The final URL without its query, which often names the page to return to."""
        is_other_path = self.response.url.partition("?")[0] != self.url.url.partition("?")[0]
        return self.response.url.partition("?")[0] if self.redirects and is_other_path else None


class PageUpdater:
    """`counts` holds how many pages were found unchanged, changed and gone. `hubs` maps each new link to its source.

    `archive` appends a response to the WARC file, and returns the columns that locate it.
    """

    def __init__(
        self,
        folder: Folder,
        queue: UrlQueue,
        steering: Steering,
        duplicates: DuplicateDetector,
        archive: Archiver,
        cycle_start: float,
        cycle_number: int,
    ) -> None:
        self._folder, self._queue, self._steering, self._archive = folder, queue, steering, archive
        self._duplicates, self._cycle_start, self._cycle_number = duplicates, cycle_start, cycle_number
        self.histories = Histories(folder)
        self.counts: Counter[str] = Counter()
        self.hubs: dict[int, int] = {}
        self._rows: list[dict[str, Any]] = []
        self._redirects: dict[int, tuple[Response, ...]] = {}
        # What these responses mean depends on those for the other pages of their hosts.
        self._deferred_versions: list[Version] = []
        self._deferred_not_found: list[tuple[Url, tuple[Response, ...]]] = []
        self._replacement_groups = ReplacementGroups()
        self._response_counts: Counter[int] = Counter()  # By host ID.
        self._withheld_counts: Counter[str] = Counter()  # By host name.

    def edit_history(self, url_id: int) -> History:
        """Return the history of `url_id`. The next `save` writes it, with any changes."""
        history = self.histories.get([url_id])[url_id]
        self.histories.put(url_id, history)
        return history

    def record_redirect(self, url: Url, response: Response) -> None:
        """Hold a permanent redirect. It is archived only if its target is accepted as the page."""
        self._redirects[url.id] = (*self._redirects.get(url.id, ()), response)

    def process_response(self, url: Url, response: Response, reading: Reading | str | None, now: float) -> None:
        """Update `url` from a new version, a 304 or a not-found response. Any other response changes nothing."""
        redirects = self._redirects.pop(url.id, ())
        self._response_counts[url.host_id] += url.state == State.FETCHED
        if response.status == 304:
            self.edit_history(url.id).visited(now, changed=False)
            self.counts["unchanged"] += url.state == State.FETCHED
        elif response.status in (404, 410):
            self._defer_not_found(url, response, redirects)
        elif response.status in _FULL_CONTENT_STATUSES and isinstance(reading, Reading):
            version = Version(url, response, reading, now, redirects)
            if reading.kind is PageKind.ERROR and interstitials.has_not_found_wording(reading):
                self._defer_not_found(url, response, redirects)
            elif reading.kind is PageKind.LISTING and url.state == State.LISTING:
                self._update_listing(version)
            elif reading.kind is PageKind.PAGE and url.state == State.FETCHED:
                self._process_page(version)

    def resolve_deferred_responses(self, now: float) -> None:
        """Apply the deferred responses, except those that belong to an outage of their host."""
        self._resolve_versions()
        get_availability = cache(self._measure_availability)
        for url, responses in self._deferred_not_found:
            history = self.edit_history(url.id)
            unavailable_since = history.unavailable_since or now
            if now - unavailable_since >= MAX_OUTAGE_SECONDS:
                self._record_not_found(url, responses, now, MISSES_TO_RETIRE)
            elif get_availability(url.host_id).indicates_outage(unavailable_since):
                self._count_withheld(url)
            else:
                self._record_not_found(url, responses, now, MISSES_TO_RETIRE if responses[-1].status == 410 else 1)
        self._deferred_not_found = []

    def warn_of_outages(self) -> None:
        if counts := +self._withheld_counts:
            message = (
                f"Kept {counts.total():,} stored page(s) on {len(counts):,} host(s) that may have an outage, such as "
                f"{counts.most_common(1)[0][0]}. A change that lasts {MAX_OUTAGE_SECONDS // 86_400} days is accepted."
            )
            warnings.warn(message, FocusWarning, stacklevel=2)

    def record_new_links(self, hub: Url, normalized_urls: Collection[str]) -> None:
        for target in filter(None, self._queue.look_up(list(normalized_urls))):
            if target.state == State.QUEUED:
                self.hubs[target.id] = hub.id

    def select_onward_links(self, reading: Reading) -> set[str]:
        """Return the unknown links that the cycle follows from a new page, sitemap or feed."""
        unknown_urls = self._find_unknown_links(reading)
        if reading.kind is PageKind.LISTING:
            return unknown_urls
        links = enumerate(reading.keys)
        return {key for index, key in links if key in unknown_urls and is_followed_from_new_page(reading, index)}

    def save(self, now: float) -> None:
        revise_pages(self._folder, self._rows, now)
        self.histories.add_new_links(self.hubs)
        self.histories.save()
        self._rows, self.hubs = [], {}

    def _process_page(self, version: Version) -> None:
        url, reading = version.url, version.reading
        stored = self.histories.load_page(url.id)
        # The target of a redirect is another page, even if it shares much text with this one.
        is_redirected = version.redirect_url is not None and reading.text != stored.text
        if not (is_redirected or interstitials.is_replacement(stored, reading)):
            self._update_page(version)
        elif interstitials.has_challenge_wording(stored, reading):
            return
        elif self._is_known_interstitial(stored, version):
            self._process_interstitial(version)
        else:  # A notice in unknown words shows only by replacing other pages too.
            self._replacement_groups.add_replacement(
                url.host_id, stored, reading, version.text_digest, version.redirect_url
            )
            self._deferred_versions.append(version)
            if len(self._deferred_versions) >= _MAX_DEFERRED_VERSIONS:
                self._resolve_versions()

    def _is_known_interstitial(self, stored: Any, version: Version) -> bool:
        reading, history = version.reading, self.edit_history(version.url.id)
        return (
            not (reading.title or reading.text or reading.links)
            or interstitials.has_outage_wording(stored, reading)
            or interstitials.has_sign_in_wording(stored, reading)
            or history.interstitial_title == reading.title != stored.title
            or history.interstitial_digest == version.text_digest
        )

    def _resolve_versions(self) -> None:
        for version in self._deferred_versions:
            url, redirect_url = version.url, version.redirect_url
            if self._replacement_groups.is_shared(url.host_id, version.reading, version.text_digest, redirect_url):
                self._process_interstitial(version)
            elif redirect_url and self._response_counts[url.host_id] == 1:  # The host may redirect every URL there.
                unavailable_since = self._mark_unavailable(url)
                if self._measure_availability(url.host_id).indicates_outage(unavailable_since):
                    self._withhold_version(version)
                else:
                    self._update_page(version)
            else:
                self._update_page(version)
        self._deferred_versions = []

    def _process_interstitial(self, version: Version) -> None:
        history = self.edit_history(version.url.id)
        history.interstitial_title, history.interstitial_digest = version.reading.title, version.text_digest
        self._withhold_version(version)

    def _withhold_version(self, version: Version) -> None:
        """Keep the stored page, unless `version` has replaced it for too long to be transient."""
        if self.edit_history(version.url.id).is_retired:
            return
        if version.fetched_at - self._mark_unavailable(version.url) >= MAX_OUTAGE_SECONDS:
            self._update_page(version)
        else:
            self._count_withheld(version.url)

    def _mark_unavailable(self, url: Url) -> float:
        """Return the time from which `url` has been unavailable."""
        history = self.edit_history(url.id)
        if history.unavailable_since is None:
            history.unavailable_since = self._cycle_start
        return history.unavailable_since

    def _measure_availability(self, host_id: int) -> HostAvailability:
        return measure_availability(self.histories, host_id, self._cycle_start)

    def _count_withheld(self, url: Url) -> None:
        self._withheld_counts[split(url.url)[1]] += url.state == State.FETCHED

    def _archive_responses(self, responses: tuple[Response, ...], now: float) -> dict[str, Any]:
        """Return the columns that locate the last one."""
        return [self._archive(response, now) for response in responses][-1]

    def _update_page(self, version: Version) -> None:
        url, response, reading, now, redirects = version
        stored = self.histories.load_page(url.id)
        difference = compare_versions(self._folder, stored, response, reading, response.captured_at or now)
        has_changed = difference is Difference.CONTENT
        row: dict[str, Any] = {}
        exclusion = PageExclusion.from_note(stored.note, stored.duplicate_of)
        # The row of an identical response is outdated if an older parser wrote it.
        is_outdated = difference >= Difference.MINOR or not is_row_current(stored, reading)
        if is_outdated or difference > Difference.NONE or self.edit_history(url.id).is_orphan:
            exclusion, sketches, _ = self._duplicates.classify_page(url, reading)
            row |= content_of(reading) | self._steering.judge(url, reading, exclusion)
            row |= {"duplicate_of": exclusion.duplicate_of, "sketches": sketches}
            if is_outdated or (row["note"], row["duplicate_of"]) != (stored.note, stored.duplicate_of):
                row["changed_at"] = now
        self._steering.set_truncations(url, reading.truncations)
        if difference > Difference.NONE:
            row |= self._archive_responses((*redirects, response), now)
        if has_changed:
            self._flag_duplicates(url)
        link_ids = self._follow_new_links(version, exclusion, stored.links, has_page_changed=has_changed)
        if row or not set(link_ids) <= set(stored.links):
            self._rows.append(row | {"of": url.id, "links": link_ids})
        self._record_visit(version, has_changed=has_changed)
        self.counts["changed" if has_changed else "unchanged"] += 1

    def _follow_new_links(
        self, version: Version, exclusion: PageExclusion, stored_link_ids: list[int], *, has_page_changed: bool
    ) -> list[int]:
        """Queue the links that the page has gained. Return the URL IDs of those and of the links that it has kept."""
        url, reading = version.url, version.reading
        stored_ids = set(stored_link_ids)
        targets = zip(reading.keys, self._queue.look_up(reading.keys), strict=True)
        kept_ids = {key: target.id for key, target in targets if target and target.id in stored_ids}
        new_urls = {
            key
            for index, key in enumerate(reading.keys)
            if key not in kept_ids and is_followed_from_stored_page(reading, index, has_page_changed=has_page_changed)
        }
        if not new_urls:
            return list(kept_ids.values())
        new_ids = self._steering.follow(url, reading, exclusion, but=set(reading.keys) - new_urls)["links"]
        self.record_new_links(url, new_urls)
        # A new link to a retired page earns it one more visit.
        for url_id, history in self.histories.get(new_ids).items():
            if history.is_retired:
                history.misses = MISSES_TO_RETIRE - 1
                self.histories.put(url_id, history)
        return [*kept_ids.values(), *new_ids]

    def _update_listing(self, version: Version) -> None:
        url, response, reading, now, redirects = version
        entries = zip(reading.links, self._queue.look_up(reading.keys), strict=True)
        dates = {page.id: moment(link.modified) for link, page in entries if page and page.state == State.FETCHED}
        for url_id, history in self.histories.get(dates).items():
            if (date := dates[url_id]) is not None and history.listed(date):
                history.misses = min(history.misses, MISSES_TO_RETIRE - history.is_announced)
                self.histories.put(url_id, history)
        new_urls = self._find_unknown_links(reading)
        is_lost = self.histories.is_response_lost(url.id, is_listing=True)
        if new_urls or is_lost or set(reading.truncations) != set(get_truncations(self._folder, url.id)):
            Ledger(self._folder).add_listing(url.id, self._archive_responses((*redirects, response), now))
            self._steering.add_listing(url, reading, but=set(reading.keys) - new_urls)
            self.record_new_links(url, new_urls)
        self._record_visit(version, has_changed=bool(new_urls))

    def _record_visit(self, version: Version, *, has_changed: bool) -> None:
        history = self.edit_history(version.url.id)
        history.etag, history.last_modified = validators(version.response).values()
        history.is_response_stored = True
        history.visited(version.fetched_at, changed=has_changed)

    def _defer_not_found(self, url: Url, response: Response, redirects: tuple[Response, ...]) -> None:
        if self.edit_history(url.id).is_retired:
            return
        self._mark_unavailable(url)
        if len(response.body) > _MAX_NOT_FOUND_BODY_BYTES:  # A whole step's responses may be held.
            response = replace(response, body=response.body[:_MAX_NOT_FOUND_BODY_BYTES], is_truncated=True)
        self._deferred_not_found.append((url, (*redirects, response)))

    def _record_not_found(self, url: Url, responses: tuple[Response, ...], now: float, miss_count: int) -> None:
        history = self.edit_history(url.id)
        history.misses += miss_count
        history.failures = 0
        if not history.is_retired:
            return
        self._archive_responses(responses, now)
        history.recheck_at, history.recheck_cycle = now, self._cycle_number
        if url.state == State.FETCHED and self.histories.load_page(url.id).note != GONE:
            self._duplicates.forget_page(url.id)
            self._rows.append({"of": url.id, "note": GONE, "relevant": False, "sketches": b"", "changed_at": now})
            self.counts["gone"] += 1
            self._flag_duplicates(url)

    def _flag_duplicates(self, original: Url) -> None:
        """Have the duplicates of `original` classified again on their next visits."""
        for url_id in self.histories.copies_of(original.id):
            self.edit_history(url_id).is_orphan = True

    def _find_unknown_links(self, reading: Reading) -> set[str]:
        return {key for key, known in zip(reading.keys, self._queue.look_up(reading.keys), strict=True) if not known}
