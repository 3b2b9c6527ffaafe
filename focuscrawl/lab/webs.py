"""A web to experiment on: its pages, its topics, and which pages are truly relevant to each."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from focuscrawl.crawl.seeds import seed_url
from focuscrawl.errors import FocusError, choices
from focuscrawl.lab.experiment import LABELS_FILE, TOPICS_FILE, LabelledTopic, WebKeys, read_topics, with_whole_paths
from focuscrawl.lab.labels import Labels
from focuscrawl.lab.numbering import write_numbered
from focuscrawl.pages.urls import url_key
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import stored_topics
from focuscrawl.store.layout import is_crawl_folder
from focuscrawl.store.reading import stored_pages
from focuscrawl.store.warc import Archive
from focuscrawl.topics.graphml import write_graph
from focuscrawl.topics.loading import load_topics

DRAWN_SEEDS = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One topic from one seed list. `options` are the crawler's whole share of it."""

    topic: str
    trial: int
    options: dict[str, Any]
    relevant: frozenset[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Web:
    """`digest` covers the WARC files and the labels."""

    name: str
    path: str
    digest: str
    transport: str
    numbered_urls: bool


def prepare_web(keys: WebKeys, folder: Path, scratch: Path, random_seed: int) -> tuple[Web, list[Task]]:
    """Everything is checked now, so that no mistake shows up an hour in. Paths count from `folder`."""
    path = (folder / Path(keys.web).expanduser()).resolve()
    home = path if path.is_dir() else path.parent
    archive = Archive([path])
    labels_path = folder / Path(keys.labels).expanduser() if keys.labels else home / LABELS_FILE
    if not keys.labels and not labels_path.exists():
        raise FocusError(f'{home} has no {LABELS_FILE}. Name your labels in an experiment file: labels = "FILE".')
    labels = Labels(labels_path)
    topics = _topics(keys, folder, home, scratch)
    for name in keys.topics:
        if name not in topics:
            raise FocusError(f"The web {path.name} has no topic {name!r}. {choices(name, topics)}")
    web_name, digest = keys.name or path.name, _digest([*archive.paths, labels_path])
    address: Callable[[str], str] = str
    if keys.numbered_urls:
        path = scratch / "numbered.warc.gz"
        address = write_numbered(archive, path, Random(random_seed))
    tasks = []
    for name in keys.topics or topics:
        topic, rng = topics[name], Random(f"{random_seed} {name}")
        relevant = labels.relevant(topic.subjects or [name]).intersection(archive.places)
        if not relevant:
            raise FocusError(f"Topic {name!r}: no relevant page of {labels_path} is in the web. Label its own URLs.")
        drawn = [rng.sample(sorted(relevant), min(DRAWN_SEEDS, len(relevant))) for _ in range(keys.drawn_seed_lists)]
        shared = _topic_options(topic) | {"max_pages": topic.budget}
        tasks += [
            Task(
                topic=name,
                trial=trial,
                options=shared | {"seed": list(map(address, seeds))},
                relevant=frozenset(map(address, relevant)),
            )
            for trial, seeds in enumerate(_checked_seeds(name, topic.seeds + drawn, archive), 1)
        ]
    web = Web(name=web_name, path=str(path), digest=digest, transport=keys.transport, numbered_urls=keys.numbered_urls)
    return web, tasks


def _topics(keys: WebKeys, folder: Path, home: Path, scratch: Path) -> dict[str, LabelledTopic]:
    own = with_whole_paths(keys.topic, folder)
    if keys.topics_file:
        return read_topics(folder / Path(keys.topics_file).expanduser()) | own
    if own:
        return own
    if (home / TOPICS_FILE).exists():
        return read_topics(home / TOPICS_FILE)
    if is_crawl_folder(home):
        return _topics_of_crawl(home, scratch)
    raise FocusError(f"{home} has no {TOPICS_FILE}. Add a [topic.NAME] table with keywords, budget and seeds.")


def _topics_of_crawl(path: Path, scratch: Path) -> dict[str, LabelledTopic]:
    """Its own topics and seeds, with a quarter of its pages for a budget: given all, every strategy would tie."""
    with Folder(path) as folder:
        pages = [(page.url, page.depth) for page in stored_pages(folder, everything=True)]
        topics = stored_topics(folder)
    seeds = [url for url, depth in pages if not depth]
    found = {}
    for number, topic in enumerate(topics):
        write_graph(topic.graph, graph := scratch / f"{number}.graphml")
        found[topic.name] = LabelledTopic(str(graph), max(len(seeds) + 1, len(pages) // 4), [seeds] if seeds else [])
    return found


def _topic_options(topic: LabelledTopic) -> dict[str, Any]:
    sources, keywords = (
        ([], "\n".join(topic.keywords)) if isinstance(topic.keywords, list) else ([topic.keywords], None)
    )
    load_topics(sources, keywords, None)
    return {"topic": sources, "keywords": keywords}


def _checked_seeds(name: str, lists: list[list[str]], archive: Archive) -> list[list[str]]:
    if not lists:
        raise FocusError(f'Topic {name!r} has no seeds. Give seeds = [["URL"]], or drawn_seed_lists = 3.')
    urls = [list(map(seed_url, seeds)) for seeds in lists]
    for seeds in urls:
        if not any(url_key(seed) in archive.places for seed in seeds):
            raise FocusError(
                f"Topic {name!r}: the seed {seeds[0]} is not in the web. Give the URL of one of its pages."
            )
    return urls


def _digest(paths: list[Path]) -> str:
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]
