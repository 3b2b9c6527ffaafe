"""One crawl of a comparison. It may run in any process."""

import random
import tempfile
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from msgspec import json

from focuscrawl.api import crawl_to_end
from focuscrawl.errors import FocusWarning
from focuscrawl.lab.metrics import fetched_pages, session_rows
from focuscrawl.lab.oracle import KNOWLEDGE
from focuscrawl.lab.server import LoopbackServer
from focuscrawl.lab.webs import Task, Web
from focuscrawl.options import CrawlOptions
from focuscrawl.store.warc import Archive

ORACLE = "oracle"


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """`strategy` is the name to show, and `options` name the one to run."""

    web: Web
    task: Task
    strategy: str
    options: dict[str, Any]
    random_seed: int


@lru_cache(maxsize=1)
def _archive_of(web: Web) -> Archive:
    return Archive([web.path])


def run_trial(trial: Trial) -> pd.DataFrame:
    web, task, archive = trial.web, trial.task, _archive_of(trial.web)
    # Labels never leave this process, so the oracle is always replayed.
    transport = "replay" if trial.strategy == ORACLE else web.transport
    random.seed(trial.random_seed)
    np.random.seed(trial.random_seed)
    with ExitStack() as stack:
        # Those about topics and word vectors were shown once, before the first trial.
        stack.enter_context(warnings.catch_warnings(action="ignore", category=FocusWarning))
        way: dict[str, Any] = {"out": stack.enter_context(tempfile.TemporaryDirectory(prefix="focuscrawl-"))}
        if transport == "http":
            way["proxy"] = stack.enter_context(LoopbackServer(archive.get)).url
        else:
            way["replay"] = [web.path]
        if trial.strategy == ORACLE:
            stack.enter_context(KNOWLEDGE.set((archive, task.relevant)))
        options = CrawlOptions.parse(trial.options | task.options | way | {"no_index": True})
        ended = crawl_to_end(options, archive=archive)
        pages = fetched_pages(options.out)
    identity = {"web": web.name, "topic": task.topic, "trial": task.trial, "strategy": trial.strategy}
    return session_rows(pages, task.relevant, **identity).assign(
        budget=options.max_pages,
        seeds=" ".join(options.seed),
        transport=transport,
        numbered_urls=web.numbered_urls,
        concurrency=options.concurrency,
        options=json.encode({k: v for k, v in trial.options.items() if k not in ("strategy", "vectors")}).decode(),
        vectors=ended.vectors[-1],
        random_seed=trial.random_seed,
        web_hash=web.digest,
        version=version("focuscrawl"),
    )
