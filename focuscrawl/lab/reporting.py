"""The figures of crawls that have already run."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from focuscrawl.errors import FocusError
from focuscrawl.lab.experiment import TOPICS_FILE, read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.lab.metrics import Fetched, fetched_pages, session_rows
from focuscrawl.lab.results import Results, baseline_among
from focuscrawl.pages.urls import split
from focuscrawl.store.status import Status, status
from focuscrawl.values import one_or_more

OWN_JUDGEMENT = (
    "No labels: relevance is each crawl's own judgement, and recall is pooled, "
    "over the relevant pages that any of these crawls found."
)


def report(
    folders: Sequence[str | Path] | str | Path,
    labels: str | Path | None = None,
    subjects: Sequence[str] = (),
    baseline: str = "",
) -> Results:
    """Compare finished crawls. Each is named by its strategy, or by its folder where that would be ambiguous."""
    if subjects and labels is None:
        raise FocusError("Subjects pick from labels, and none were given. Add --labels FILE.")
    folders, subjects = one_or_more(folders), one_or_more(subjects)
    crawls = [status(folder) for folder in dict.fromkeys(folders)]
    if empty := next((crawl for crawl in crawls if not crawl.pages), None):
        raise FocusError(f"{empty.folder} has no pages yet. Crawl first, or leave it out.")
    topics = [" + ".join(sorted(crawl.topics)) for crawl in crawls]
    distinct = len({(topic, crawl.strategy) for topic, crawl in zip(topics, crawls, strict=True)}) == len(crawls)
    truth = None if labels is None else Labels(Path(labels).expanduser())
    fetched = [fetched_pages(crawl.folder) for crawl in crawls]
    pools: dict[str, set[str]] = defaultdict(set)
    for topic, pages in zip(topics, fetched, strict=True):
        pools[topic].update(page.key for page in pages if page.judged_relevant)
    names = [crawl.strategy if distinct else f"{crawl.folder} ({crawl.strategy})" for crawl in crawls]
    tables = [
        session_rows(
            pages,
            _relevant(truth, subjects, crawl, pages) if truth else pools[topic],
            web="",
            topic=topic,
            trial=1,
            strategy=name,
        )
        for crawl, name, topic, pages in zip(crawls, names, topics, fetched, strict=True)
    ]
    basis = f"Relevance by the labels in {truth.path.name}." if truth else OWN_JUDGEMENT
    return Results(pd.concat(tables, ignore_index=True), basis, baseline_among(names, baseline))


def _relevant(labels: Labels, subjects: Sequence[str], crawl: Status, pages: list[Fetched]) -> frozenset[str]:
    """By default, subjects are those of the crawl's topic in a topics.toml beside the labels, else its name."""
    if {split(page.key)[1] for page in pages}.isdisjoint(split(key)[1] for key in labels.of):
        raise FocusError(
            f"{labels.path} names no page on the hosts of {crawl.folder}. Label the URLs as they were crawled."
        )
    if not subjects and not labels.are_verdicts:
        beside = labels.path.with_name(TOPICS_FILE)
        known = read_topics(beside) if beside.exists() else {}
        subjects = [each for name in crawl.topics for each in (name in known and known[name].subjects) or [name]]
    return labels.relevant(subjects)
