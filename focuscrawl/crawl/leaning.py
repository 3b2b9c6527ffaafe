"""What the user's marks say of fetched pages, and through them of queued links. It works with any strategy."""

from collections.abc import Sequence
from math import log, sqrt

from focuscrawl.pages.analyzer import Analyzer
from focuscrawl.pages.urls import split, url_text
from focuscrawl.store.folder import Folder
from focuscrawl.store.judging import gists_of, judge_serial, stored_judge
from focuscrawl.store.records import Url
from focuscrawl.topics.judge import Judge, chance, log_odds

_PARENTS_WEIGHT, _WORDS_WEIGHT = 0.15, 0.7
_STRONGEST = 3.0
_REMEMBERED = 50_000


class Leaning:
    """A *lean* is how far the marks move a page or a link, in log-odds."""

    def __init__(self, folder: Folder, analyzer: Analyzer) -> None:
        self._folder, self._analyzer = folder, analyzer
        self.judge: Judge = stored_judge(folder)
        self._of_pages: dict[int, float] = {}

    def has_news(self) -> bool:
        return judge_serial(self._folder) != self.judge.serial

    def refresh(self) -> dict[int, bool]:
        """Take up the latest judge, and return the earlier marks. The pages must all be saved."""
        before, self.judge = self.judge, stored_judge(self._folder)
        self._of_pages.clear()
        return before.marks

    def of_page(self, url_id: int, prior: float, gist: str) -> float:
        if not self.judge.marks:
            return 0.0
        relevance = self.judge.relevance(url_id, prior, gist)
        lean = max(-_STRONGEST, min(_STRONGEST, log_odds(relevance) - log_odds(prior)))
        if url_id in self.judge.marks:  # A mark that confirms the graph still singles its page out.
            lean = _STRONGEST * (1 if relevance else -1)
        if len(self._of_pages) > _REMEMBERED:
            self._of_pages.clear()
        self._of_pages[url_id] = lean
        return lean

    def moved(self, urls: Sequence[Url], scores: list[float]) -> list[float]:
        """The scores, moved by the leans of each URL's parents and by the words that name it."""
        if not self.judge.marks:
            return scores
        for row in gists_of(self._folder, {link.source for url in urls for link in url.best} - self._of_pages.keys()):
            self.of_page(row.url_id, row.prior, row.gist)
        return [chance(_odds(score) + self._of_link(url)) for url, score in zip(urls, scores, strict=True)]

    def _of_link(self, url: Url) -> float:
        if not url.best:
            return 0.0
        parents = sum(self._of_pages.setdefault(link.source, 0.0) for link in url.best) / len(url.best)
        name = url_text(f"://{split(url.url)[2]}")
        stems = list(dict.fromkeys(self._analyzer.tokens(f"{url.best[0].anchor} {name}")))
        return _PARENTS_WEIGHT * parents + _WORDS_WEIGHT * self.judge.weight_of(stems) / sqrt(len(stems) or 1)


def _odds(score: float) -> float:
    return log((score + 1e-3) / (1 + 1e-3 - score))
