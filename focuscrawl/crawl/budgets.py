"""What a crawl may spend: pages, requests, time and disk."""

import shutil
from math import inf

from focuscrawl.options import CrawlOptions
from focuscrawl.store.folder import Folder
from focuscrawl.store.status import Phase
from focuscrawl.store.warc_files import WarcFiles

_RESERVE_BYTES, _RESERVE_SHARE = 100 * 2**20, 0.05


class Budgets:
    def __init__(self, options: CrawlOptions, folder: Folder, warc: WarcFiles, now: float) -> None:
        self._options, self._folder, self._warc = options, folder, warc
        self.max_pages, self.max_requests = options.max_pages, options.max_requests
        self.deadline = now + (options.max_time or inf)
        self.measure_disk()

    def measure_disk(self) -> None:
        """After each commit. In between, the WARC file's growth stands for the folder's."""
        disk, limit = shutil.disk_usage(self._folder.path), self._options.max_disk
        # It stops short of a full disk, which leaves room for the last commit and for other programs.
        self._full_at = self._warc.written + disk.free - min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total)
        self._limit_at = self._warc.written + limit - self._folder.size() if limit else inf

    def spent(self, pages: int, requests: int, now: float) -> Phase | None:
        """The budget that allows no further request, if any."""
        if pages >= self.max_pages:
            return Phase.BUDGET
        if requests >= (self.max_requests or inf):
            return Phase.REQUESTS
        if now >= self.deadline:
            return Phase.TIME
        if self._warc.written >= self._limit_at:
            return Phase.DISK
        return Phase.DISK_FULL if self._warc.written >= self._full_at else None
