"""Apply the current parser, and any changed topic or strategy, to a crawl directory without fetching."""

import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from focuscrawl.crawl.leaning import Leaning
from focuscrawl.crawl.linking import Linking
from focuscrawl.crawl.opening import scope_of
from focuscrawl.crawl.steering import Steering
from focuscrawl.crawl.strategies import start_strategies
from focuscrawl.curate.reparsing import Reparser
from focuscrawl.frontier.queue import UrlQueue
from focuscrawl.search.indexing import update_index
from focuscrawl.search.state import read_state
from focuscrawl.store.added import reparse_documents
from focuscrawl.store.checkpoints import record_checkpoint
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import store_topics, stored_topics
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.status import Status, status
from focuscrawl.topics.loading import load_topics
from focuscrawl.topics.topic import Topic
from focuscrawl.topics.vectors import vector_source
from focuscrawl.values import keyword_text, one_or_more

_SETTINGS = "strategy", "vectors", "vectors_used", "lanes", "has_topic", "evidence_names"


def rescore(
    path: str | Path,
    topic: Sequence[str | Path] | str | Path = (),
    *,
    keywords: Collection[str] | None = None,
    language: str | None = None,
    strategy: str | None = None,
    vectors: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Status:
    """Parse and classify the stored pages and score their links again, in fetch order and in one transaction."""
    keywords = None if keywords is None else keyword_text(keywords)
    topics = load_topics(one_or_more(topic), keywords, language)
    return apply_topics(path, topics, strategy, vectors, on_progress)


def apply_topics(
    path: str | Path,
    topics: list[Topic],
    strategy: str | None,
    vectors: str | None,
    on_progress: Callable[[int, int], None],
) -> Status:
    with Folder(path, Access.WRITE) as folder, folder.guard():
        settings, ledger = folder.crawl_settings(), Ledger(folder)
        settings |= {"strategy": strategy or settings["strategy"], "vectors_used": [], "lanes": None}
        if vectors:
            settings["vectors"] = vector_source(vectors)
        topics = topics or stored_topics(folder)
        strategies = start_strategies(settings, strategy, topics)
        store_topics(folder, topics)
        ledger.forget_evidence()
        queue, leaning = UrlQueue(ledger), Leaning(folder, topics[0].analyzer)
        steering = Steering(
            ledger,
            queue,
            Linking(queue, scope_of(settings), strategies, leaning),
            strategies,
            leaning,
            session_size=settings["session_size"],
            languages=settings["languages"],
            pages=0,
        )
        Reparser(folder, queue, steering, topics, time.time()).reparse_responses(on_progress)
        reparse_documents(folder)
        ledger.pass_on_redirected_scores()
        ledger.save_settings(**{name: settings[name] for name in _SETTINGS})
        folder.db.commit()
        record_checkpoint(folder)
    if read_state(folder.path):
        update_index(folder.path, on_progress, wait=False)
    return status(path)
