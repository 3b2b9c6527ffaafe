"""From options to a folder that is ready to crawl. Bad input is refused before anything changes."""

import shlex
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import convert, json

from focuscrawl.crawl.obsolete_failures import reopen_obsolete_failures
from focuscrawl.crawl.retries import GetHeaders, drop_settled_seeds, reopen_refused_urls
from focuscrawl.crawl.seeds import (
    add_default_scheme,
    distinct,
    merge_schemeless_seeds,
    normalize_seed,
    read_seed_file,
    read_seeds,
)
from focuscrawl.crawl.stored_options import get_stored_options, record_options, resolve_options, uses_proxy
from focuscrawl.crawl.strategies import start_strategies
from focuscrawl.errors import FocusError, FocusWarning
from focuscrawl.frontier.rate import Rate
from focuscrawl.frontier.scope import Limits, Scope
from focuscrawl.options import CrawlOptions, CycleOptions
from focuscrawl.pages.languages import page_language, stemmer_language
from focuscrawl.pages.urls import resolve
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.graphs import has_topics, store_topics, stored_topics
from focuscrawl.store.layout import is_crawl_folder
from focuscrawl.store.ledger import Ledger
from focuscrawl.store.orders import FOR_ONE_RUN, withdraw
from focuscrawl.store.records import State
from focuscrawl.store.searchable import suggest_language
from focuscrawl.store.warc import Archive
from focuscrawl.strategies import DEFAULT_STRATEGY, TOPICLESS_STRATEGY, check_has_topic, strategy_named
from focuscrawl.strategies.base import Strategy
from focuscrawl.topics.loading import BUILT_IN, built_in_file, load_topics
from focuscrawl.topics.topic import NoTopic, Topic
from focuscrawl.topics.vectors import vector_source

MAX_SESSION_PAGES = 100

type BindCredentials = Callable[[list[str]], GetHeaders]
"""Takes the user's seeds and may refuse them. Returns a function from a URL to the user's headers for it."""


@dataclass(frozen=True, slots=True)
class Opened:
    """A locked folder with nothing committed yet. `seeds` are this run's; `settings` are the folder's.

    `explicit_seeds` are those that the user gave to this run. `options` include the restored ones.
    `changed` names the settings that this run has set. URLs in the states `reopened` get another chance.
    """

    folder: Folder
    options: CrawlOptions
    get_headers: GetHeaders
    topics: list[Topic]
    strategies: list[Strategy]
    seeds: list[str]
    explicit_seeds: list[str]
    settings: dict[str, Any]
    changed: list[str]
    reopened: list[State]


def open_crawl(
    options: CrawlOptions,
    archive: Archive | None = None,
    bind_credentials: BindCredentials | None = None,
    *,
    is_rejoining: bool = False,
) -> Opened:
    """A worker that `is_rejoining` keeps the `options` with which it started."""
    bind_credentials = bind_credentials or (lambda seeds: lambda url: {})
    if options.strategy:
        strategy_named(options.strategy)
    if options.proxy and not resolve(options.proxy):
        raise FocusError("The proxy is not an http(s) URL. Write it like http://proxy.example:3128.")
    _parse_restrictions(options)
    vectors = options.vectors and vector_source(options.vectors)
    typed_seeds = [normalize_seed(seed) for seed in options.seed]
    listed, found = read_seed_file(Path(options.seeds).expanduser()) if options.seeds else ([], set())
    own_seeds = [add_default_scheme(seed) for seed in typed_seeds + [seed for seed in listed if seed not in found]]
    typed_seeds += listed
    given_seeds = list(map(add_default_scheme, typed_seeds))
    topics = load_topics(options.topic, options.keywords, options.language)
    if not (options.db or is_crawl_folder(Path(options.out).expanduser())):
        _first_topics(options, topics)
        _first_seeds(options, given_seeds)
        vector_source(options.vectors)
        bind_credentials(own_seeds)

    is_cycle = isinstance(options, CycleOptions)
    folder = Folder(options.out, Access.WRITE if is_cycle else Access.CRAWL, create=not is_cycle, db=options.db)
    try:
        with folder.guard():
            settings = folder.settings()
            before = dict(settings)
            if "strategy" in settings:
                options = options if is_rejoining else resolve_options(options, settings)
                _check_same_crawl(folder, options, topics, settings)
                topics = stored_topics(folder)
                seeds = drop_settled_seeds(Ledger(folder), archive, given_seeds) if archive else given_seeds
            else:
                settings = _first_settings(options, DEFAULT_STRATEGY if topics else TOPICLESS_STRATEGY)
                topics, seeds = _first_topics(options, topics), _first_seeds(options, given_seeds)
                store_topics(folder, topics)
                suggest_language(folder, topics[0].analyzer.language)
            settings["vectors"] = vectors or settings["vectors"]
            strategies = start_strategies(settings, options.strategy, topics)
            trusted = distinct(settings["limits"].get("trusted_seeds", []) + own_seeds)
            get_headers = bind_credentials(trusted)
            own_limits, languages = _parse_restrictions(options)
            limits = own_limits | {"trusted_seeds": trusted, "replayed": len(archive.places) if archive else 0}
            reopened = _due_again(options, limits_changed=limits != settings["limits"])
            last_run = record_options(options, before, trusted)
            settings |= {"limits": limits, "languages": languages, "last_run": last_run}
            if not is_cycle:
                settings["max_pages"] = options.max_pages
            if folder.is_shared:
                settings["max_requests"] = last_run["max_requests"]
            if not is_rejoining:
                _warn_if_private_addresses_omitted(options, before)
            settings["schemeless_seeds"] = merge_schemeless_seeds(settings.get("schemeless_seeds", ()), typed_seeds)
            changed = [name for name, value in settings.items() if name not in before or value != before[name]]
            return Opened(
                folder,
                options,
                get_headers,
                topics,
                strategies,
                distinct(seeds),
                own_seeds,
                settings,
                changed,
                reopened,
            )
    except BaseException:
        folder.close()
        raise


def scope_of(settings: dict[str, Any], explicit_seeds: Sequence[str] = ()) -> Scope:
    return Scope(convert(settings["limits"], Limits), settings["sites"], explicit_seeds)


def _parse_restrictions(options: CrawlOptions) -> tuple[dict[str, Any], list[str]]:
    """Validate the scope, rate and languages of `options`. Return the settings `limits` and `languages`."""
    Rate(options.max_rate)
    limits = json.decode(json.encode({name: getattr(options, name, ()) for name in Limits.__struct_fields__}))
    Scope(convert(limits, Limits))
    return limits, sorted({page_language(code) for codes in options.only_language for code in codes.split(",")})


def _warn_if_private_addresses_omitted(options: CrawlOptions, settings: dict[str, Any]) -> None:
    if get_stored_options(settings).get("allow_private") and "allow_private" not in options.explicit_names:
        warnings.warn(
            f"The crawl in {options.out} used --allow-private, which is not inherited, so the only private hosts "
            "that this run requests are the seeds'. Give --allow-private or --no-allow-private.",
            FocusWarning,
            stacklevel=2,
        )


def _first_topics(options: CrawlOptions, given: list[Topic]) -> list[Topic]:
    """Only a crawl that is kept to some sites, or told to be blind, can have meant to give none."""
    if given:
        return given
    if not (options.same_site or options.allow_domain or options.strategy):
        raise FocusError(
            'No topic was given. Name sports, politics or a dictionary file, or use --keywords "a, b". '
            "For every page of a site, add --same-site."
        )
    topics: list[Topic] = [NoTopic(stemmer_language(options.language or "en"))]
    check_has_topic(options.strategy or TOPICLESS_STRATEGY, topics)
    return topics


def _first_seeds(options: CrawlOptions, given: list[str]) -> list[str]:
    built_in = [name.lower() for name in options.topic if name.lower() in BUILT_IN]
    seeds = given or [seed for name in built_in for seed in read_seeds(built_in_file("seeds", f"{name}.txt"))]
    if not seeds:
        raise FocusError("There are no seeds to start from. Give --seed URL or --seeds FILE.")
    return seeds


def _first_settings(options: CrawlOptions, default_strategy: str) -> dict[str, Any]:
    return {
        "strategy": options.strategy or default_strategy,
        "vectors": vector_source(options.vectors),
        "vectors_used": [],
        "session_size": max(1, min(MAX_SESSION_PAGES, -(-options.max_pages // 10))),
        "is_replay": bool(options.replay),
        "phase": None,
        "limits": {},
        "sites": [],
        "lanes": None,
        "marks_seen": [],
        "requests": 0,
        "missing": 0,
    }


def _check_same_crawl(folder: Folder, options: CrawlOptions, topics: list[Topic], settings: dict[str, Any]) -> None:
    out = options.out
    if topics and not has_topics(folder, topics):
        if _has_edits(stored_topics(folder), topics):
            raise FocusError(
                f"{out} has an edited topic, which differs from the one given. To keep the edits, leave the topic out "
                f"and resume with 'focuscrawl crawl --out {shlex.quote(out)}'. For another topic, give a new --out."
            )
        raise FocusError(
            f"{out} was crawled for a different topic. Leave the topic out, give a new --out folder, or replace it "
            f"with 'focuscrawl rescore {out} {'--keywords TEXT' if options.keywords else 'TOPIC'}'."
        )
    if options.strategy not in (None, settings["strategy"]):
        raise FocusError(
            f"{out} was crawled with strategy {settings['strategy']}. Give a new --out folder, or switch it first "
            f"with 'focuscrawl rescore {out} --strategy {options.strategy}'."
        )
    if settings["is_replay"] != bool(options.replay):
        source, remedy = (
            ("replayed files", "Keep --replay") if settings["is_replay"] else ("the web", "Leave out --replay")
        )
        raise FocusError(f"{out} was crawled from {source}. {remedy}, or give a new --out folder.")


def _has_edits(stored: list[Topic], given: list[Topic]) -> bool:
    """Format 1 marks only the edited terms, and the terms of a GraphML file may have that origin too."""
    stored_terms, given_terms = (
        {term for topic in topics for term, origin in topic.graph.nodes.data("origin") if origin == "edited"}
        for topics in (stored, given)
    )
    return any(topic.graph.graph.get("is_edited") for topic in stored) or not stored_terms <= given_terms


def _due_again(options: CrawlOptions, *, limits_changed: bool) -> list[State]:
    again = {
        State.UNAVAILABLE: not options.replay,
        State.OUT_OF_SCOPE: limits_changed,
        State.MISSING: limits_changed,
        State.TRAP: options.follow_traps,
    }
    return [state for state, is_due in again.items() if is_due]


def begin_run(opened: Opened) -> None:
    """What only the first of a run's workers may do: drop the last run's orders, and give second chances."""
    for kind in FOR_ONE_RUN:
        withdraw(opened.folder, kind)
    ledger, options = Ledger(opened.folder), opened.options
    has_proxy, had_proxy = uses_proxy(opened.settings), uses_proxy(opened.folder.settings("last_run"))
    if (options.header or options.cookie or has_proxy) and not options.replay:
        reopen_refused_urls(ledger, opened.get_headers, has_proxy=has_proxy, had_proxy=had_proxy)
    ledger.reopen(opened.reopened)
    reopen_obsolete_failures(opened.folder)
    never_started = not ledger.page_count()
    ledger.release_hosts(forget_robots=never_started)
    if never_started:
        ledger.reopen([state for state in State if state not in (State.QUEUED, State.UNFOLLOWED)])
