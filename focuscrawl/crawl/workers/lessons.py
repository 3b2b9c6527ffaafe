"""What one worker learns reaches the others: they observe a sample of its pages as if they had fetched them."""

from collections.abc import Sequence
from typing import Any

from isal import isal_zlib
from msgspec import msgpack

from focuscrawl.crawl.exclusion import PageExclusion
from focuscrawl.crawl.steering import Steering
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.team import Team
from focuscrawl.topics.reading import Reading

# Early pages teach most. The later limits keep a worker's cost a page the same however many workers there are.
_ALL_UP_TO_PAGE = 300
_GIVEN_A_COMMIT, _TAKEN_A_COMMIT, _TAKEN_EARLY = 4, 12, 100

_LESSONS = msgpack.Decoder(tuple[int, Reading, PageExclusion])


class Lessons:
    def __init__(self, ledger: Ledger, team: Team, steering: Steering, since: int) -> None:
        self._ledger, self._team, self._steering, self._last = ledger, team, steering, since
        self._readings: dict[int, Reading] = {}

    def note(self, url_id: int, reading: Reading) -> None:
        if self._steering.pages <= _ALL_UP_TO_PAGE or len(self._readings) < _GIVEN_A_COMMIT:
            self._readings[url_id] = reading

    def give(self, rows: Sequence[dict[str, Any]]) -> None:
        """Once the pages have their ids."""
        lessons = {}
        for row in rows:
            if reading := self._readings.get(row["url_id"]):
                standing = PageExclusion.from_note(row["note"], row["duplicate_of"])
                lessons[row["id"]] = isal_zlib.compress(msgpack.encode((row["url_id"], reading, standing)), 1)
        self._team.teach(lessons)
        self._readings.clear()

    def take(self) -> None:
        found = self._team.lessons(self._last, _TAKEN_EARLY if self._last < _ALL_UP_TO_PAGE else _TAKEN_A_COMMIT)
        lessons = [_LESSONS.decode(isal_zlib.decompress(data)) for _, data in found]
        urls = {url.id: url for url in self._ledger.urls_by_id(url_id for url_id, _, _ in lessons)}
        for url_id, reading, standing in lessons:
            self._steering.learn(urls[url_id], reading, standing)
        self._last = found[-1][0] if found else self._last
