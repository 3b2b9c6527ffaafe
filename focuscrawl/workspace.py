"""A crawl folder with its long jobs in the background, for programs that must stay responsive."""

import logging
import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event, Lock

from focuscrawl.crawl.seeds import normalize_seed, seed_url
from focuscrawl.crawl.stored_options import MissingSecretError, get_stored_options, resolve_options
from focuscrawl.curate.controls import Controls
from focuscrawl.curate.editing import edited_topics
from focuscrawl.curate.rescore import apply_topics
from focuscrawl.errors import FocusError, NoCrawlError, choices
from focuscrawl.fetch.process import run_in_child
from focuscrawl.learn.review import Review
from focuscrawl.options import CrawlOptions
from focuscrawl.parsing.page import ParsedPage, create_text_page
from focuscrawl.store.folder import Folder, check_new
from focuscrawl.store.layout import is_crawl_folder
from focuscrawl.store.status import LIVE, Phase, Status, status
from focuscrawl.topics.graphml import write_graph
from focuscrawl.topics.loading import BUILT_IN, keyword_graph

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Activity:
    """`job` is "learning", "crawling", "rescoring" or empty. `error` is why the last one failed."""

    job: str = ""
    done: int = 0
    total: int = 0
    error: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """`status` is None until the folder has a crawl. It may have added documents before that."""

    name: str
    exists: bool
    status: Status | None
    activity: Activity
    built_in_topics: tuple[str, ...] = BUILT_IN


class _Closed(Exception):
    """Ends a job whose workspace is closing."""


class Workspace:
    """One job runs at a time. Nothing that its methods take is read as a path, so they are safe behind a server."""

    def __init__(self, folder: str | Path, *, allow_private: bool = False) -> None:
        self.path, self._allow_private = Path(folder).expanduser(), allow_private
        if is_crawl_folder(self.path):
            Folder(self.path).close()
        else:
            check_new(self.path)
        self._activity, self._starting = Activity(), Lock()
        self._jobs, self._settling = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._closing = Event()

    def standing(self) -> Standing:
        exists, found = is_crawl_folder(self.path), None
        activity = self._activity  # First: a job that ends in between has left its status by then.
        with suppress(NoCrawlError):
            found = status(self.path)
        return Standing(name=self.path.resolve().name, exists=exists, status=found, activity=activity)

    def start(
        self,
        *,
        topic: str = "",
        keywords: str = "",
        examples: Sequence[str] = (),
        seeds: Sequence[str] = (),
        max_pages: int | None = None,
        delay: float | None = None,
        same_site: bool = False,
    ) -> None:
        """Begin the folder's crawl. `topic` is a built-in name. An example is a URL, which is a seed too, or a text."""
        if self.standing().status:
            raise FocusError("This folder has its crawl already. Resume it, or serve a new folder.")
        if topic and topic not in BUILT_IN:
            raise FocusError(f"There is no built-in topic {topic!r}. {choices(topic, BUILT_IN)}")
        if keywords:
            keyword_graph(keywords)
        if not (topic or keywords or examples or same_site):
            raise FocusError("There is no topic. Pick one, type keywords or paste examples.")
        given = list(map(_example, examples))
        urls = [normalize_seed(seed) for seed in seeds] + [each for each in given if isinstance(each, str)]
        if not urls and not topic:
            raise FocusError("There are no seeds to start from. Add the address of a page.")
        chosen = {"topic": [topic] * bool(topic), "keywords": keywords or None, "seed": urls, "same_site": same_site}
        limits = {"max_pages": max_pages, "delay": delay, "allow_private": self._allow_private}
        options = CrawlOptions.parse(chosen | limits | {"out": self.path})
        self._begin("learning" if given else "crawling", lambda: self._learn_and_crawl(options, given))

    def controls(self) -> Controls:
        """Waits for a crawl that is starting, which could not hear an order yet."""
        while self._activity.job == "crawling" and not ((found := self.standing().status) and found.state in LIVE):
            time.sleep(_POLL_SECONDS)
        return Controls(self.path)

    def resume(self, max_pages: int | None = None) -> None:
        """Go on, with the limits of the last run. A live crawl takes the budget, or without one leaves its pause."""
        controls, found = self.controls(), status(self.path)
        if max_pages is not None and max_pages < found.pages:
            raise FocusError(f"It has fetched {found.pages:,} pages already. Give a budget of at least that.")
        if found.state not in LIVE:
            options = self._restore_options(max_pages)
            self._begin("crawling", lambda: self._crawl(options))
        elif max_pages is None:
            controls.unpause()
        else:
            controls.set_budget(max_pages)

    def edit_topic(self, weights: Mapping[str, float], topic: str | None = None) -> None:
        """As `focuscrawl.edit_topic`. A running crawl stops for it and then goes on; a paused one stays stopped."""
        topics, state = edited_topics(self.path, weights, topic), status(self.path).state
        options = self._restore_options(None) if state in LIVE else None
        self._stop(even_anothers=True)

        def rescore() -> None:
            apply_topics(self.path, topics, None, None, self._advance)
            if options and state is Phase.RUNNING:
                self._crawl(options)

        self._begin("rescoring", rescore)

    def settle(self) -> None:
        """`Review.settle`, in the background."""
        self._settling.submit(self._guarded, lambda: Review(self.path).settle())

    def close(self) -> None:
        """Stops its own crawl, which can be resumed. A rescoring that is under way is dropped whole."""
        self._closing.set()
        self._stop(even_anothers=False)
        for pool in (self._jobs, self._settling):
            pool.shutdown()

    def _stop(self, *, even_anothers: bool) -> None:
        """A crawl that is still starting cannot hear it yet, so the order is repeated."""
        while self._activity.job == "crawling" or (even_anothers and status(self.path).state in LIVE):
            with suppress(FocusError):
                Controls(self.path).stop()
            time.sleep(_POLL_SECONDS)

    def _begin(self, job: str, work: Callable[[], None]) -> None:
        with self._starting:
            if self._activity.job:
                raise FocusError(f"It is {self._activity.job} at the moment. Wait for that to end.")
            self._activity = Activity(job)

        def run() -> None:
            self._guarded(work)
            self._activity = Activity(error=self._activity.error)

        self._jobs.submit(run)

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except _Closed:
            pass
        except Exception as error:
            if not isinstance(error, FocusError):
                logger.exception("A job failed")
            self._activity = replace(self._activity, error=str(error) or type(error).__name__)

    def _advance(self, done: int, total: int) -> None:
        if self._closing.is_set():
            raise _Closed
        self._activity = replace(self._activity, done=done, total=total)

    def _learn_and_crawl(self, options: CrawlOptions, examples: list[str | ParsedPage]) -> None:
        with tempfile.TemporaryDirectory(prefix="focuscrawl-") as scratch:
            if examples:
                from focuscrawl.learn.learning import learn_topic

                graph = learn_topic(examples, delay=options.delay, allow_private=options.allow_private).graph
                write_graph(graph, path := Path(scratch, f"{graph.name}.graphml"))
                options = replace(options, topic=(*options.topic, str(path)))
            self._crawl(options)

    def _crawl(self, options: CrawlOptions) -> None:
        self._activity = Activity("crawling")
        self._advance(0, 0)
        run_in_child(options, lambda progress: None)

    def _restore_options(self, max_pages: int | None) -> CrawlOptions:
        """Raise at once, and not in the background job, if the crawl needs a privilege that the workspace lacks."""
        with Folder(self.path) as store:
            settings = store.crawl_settings()
        if get_stored_options(settings).get("allow_private") and not self._allow_private:
            raise FocusError("Its last run used --allow-private. To resume it here, give that option to 'serve' too.")
        arguments = {"out": self.path, "allow_private": self._allow_private, "max_pages": max_pages}
        try:
            return resolve_options(CrawlOptions.parse(arguments), settings)
        except MissingSecretError as error:
            raise FocusError(f"{error} Either needs the command line: focuscrawl crawl --out DIR.") from None


def _example(typed: str) -> str | ParsedPage:
    text = typed.strip()
    return (
        seed_url(text, noun="example")
        if re.fullmatch(r"(?:https?://|www\.)\S+", text, re.I)
        else create_text_page("", "", text)
    )
