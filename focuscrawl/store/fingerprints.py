"""An index from hash keys to URL IDs, for finding duplicates, soft errors and URL variants."""

from collections.abc import Collection, Iterable
from hashlib import blake2b

from sqlalchemy import bindparam, delete, select

from focuscrawl.store.folder import Folder
from focuscrawl.store.schema import marks

NO_PAGE = 0
"""The URL ID of a key that records a fact about a site. `clear` keeps these keys."""

_MAX_CACHED_KEYS = 150_000
_SELECT_BY_KEYS = select(marks).where(marks.c.mark.in_(bindparam("keys", expanding=True)))


def compute_hash_key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


class FingerprintIndex:
    """Each key has one URL ID. Memory holds the unsaved keys, and in a new crawl all keys up to a limit."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._db = folder, folder.db
        self._cache: dict[int, int] = {}
        self._unsaved_keys: set[int] = set()
        self._is_fully_cached = not folder.is_shared and self._db.scalar(select(marks.c.mark).limit(1)) is None

    def find_keys(self, keys: Collection[int]) -> dict[int, int]:
        """Return the URL ID of each of `keys` that is in the index."""
        url_ids = {key: self._cache[key] for key in keys if key in self._cache}
        if not self._is_fully_cached and len(url_ids) < len(keys):
            url_ids |= self.find_saved_keys([key for key in keys if key not in url_ids])
        return url_ids

    def find_saved_keys(self, keys: Collection[int]) -> dict[int, int]:
        return dict(self._db.execute(_SELECT_BY_KEYS, {"keys": list(keys)}).all())

    def add_keys(self, keys: Iterable[int], url_id: int = NO_PAGE) -> None:
        """Map `keys` to `url_id`, replacing any previous URL ID."""
        for key in keys:
            self._cache[key] = url_id
            self._unsaved_keys.add(key)

    def clear(self) -> None:
        """Delete the keys of all pages."""
        self.save()
        self._db.execute(delete(marks).where(marks.c.url_id != NO_PAGE))
        self._cache.clear()
        self._is_fully_cached = False

    def save(self) -> None:
        self._folder.put(marks, [{"mark": key, "url_id": self._cache[key]} for key in sorted(self._unsaved_keys)])
        self._unsaved_keys.clear()
        if not self._is_fully_cached or len(self._cache) > _MAX_CACHED_KEYS:
            self._cache.clear()
            self._is_fully_cached = False
