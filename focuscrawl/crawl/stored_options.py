"""The options that a crawl directory stores: loading them, recording them and describing those in force."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.request import getproxies, proxy_bypass

from focuscrawl.crawl.seeds import seed_url
from focuscrawl.errors import FocusError, NoCrawlError
from focuscrawl.frontier.scope import is_plainly_private
from focuscrawl.options import (
    REMEMBERED,
    SECRETS,
    UNLIMITED_PAGES,
    CrawlOptions,
    CycleOptions,
    format_flag,
    restore_options,
)
from focuscrawl.pages.urls import endpoint, split
from focuscrawl.store.folder import Folder
from focuscrawl.store.layout import is_crawl_folder

_ENVIRONMENT_PROXY = "environment_proxy"
_MAX_PROXY_CHECK_SEEDS = 100
_MAX_LISTED_HOSTS = 5
_DURATIONS = ("max_time", "outage_wait", "lease")


class MissingSecretError(FocusError):
    """The crawl used a proxy, headers or cookies that this run neither gives nor waives."""


def load_options[Options: CrawlOptions](options: Options) -> Options:
    """Return `options` completed from their crawl directory, which is only read and need not exist."""
    if not (options.db or is_crawl_folder(Path(options.out).expanduser())):
        return options
    try:
        with Folder(options.out, db=options.db) as store:
            return resolve_options(options, store.crawl_settings())
    except NoCrawlError:
        return options


def resolve_options[Options: CrawlOptions](options: Options, settings: Mapping[str, Any]) -> Options:
    """Return `options` completed from a crawl's `settings`, or raise `MissingSecretError`."""
    stored = get_stored_options(settings)
    try:
        restored = restore_options(options, stored)
    except FocusError as error:
        raise FocusError(f"{options.out} stores an invalid option: {error}") from None
    if not settings["is_replay"]:
        _check_secrets(restored, stored, settings["limits"].get("trusted_seeds", ()))
    return restored


def get_stored_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    stored = dict(settings.get("last_run", {}))
    if stored and _ENVIRONMENT_PROXY not in stored:
        # In format 1, a joining worker or a refresh cycle recorded its scope in `limits` only.
        for name in settings["limits"].keys() & set(REMEMBERED):
            if stored[name] is None or stored[name] is False or stored[name] == []:
                stored[name] = settings["limits"][name]
    # `Controls.set_budget` and joining workers change the budgets during a run.
    return stored | {name: settings[name] for name in ("max_pages", "max_requests") if name in settings}


def uses_proxy(settings: Mapping[str, Any]) -> bool:
    return any(settings.get("last_run", {}).get(name) for name in ("proxy", _ENVIRONMENT_PROXY))


def record_options(
    options: CrawlOptions, settings: Mapping[str, Any], seeds: Sequence[str], *, is_joining: bool = False
) -> dict[str, Any]:
    """Return the new value of the setting `last_run`. A joining worker changes only what it gives explicitly."""
    stored = get_stored_options(settings)
    names = [name for name in options.remembered_names if name in options.explicit_names or not is_joining]
    values = {name: getattr(options, name) for name in names}
    if "replay" in values:
        values["replay"] = [str(Path(path).expanduser().absolute()) for path in options.replay]
    privileges = {name: bool(getattr(options, name)) for name in (*SECRETS, "allow_private")}
    privileges[_ENVIRONMENT_PROXY] = _uses_environment_proxy(options, seeds)
    # Only a refresh cycle keeps the record of `allow_private`: nothing else would report the pages that it skips.
    waived_names = options.explicit_names | (set() if isinstance(options, CycleOptions) else {"allow_private"})
    for name, is_used in privileges.items():
        is_waived = name.removeprefix("environment_") in waived_names and not is_joining
        values[name] = is_used or (bool(stored.get(name)) and not is_waived)
    return stored | values


def describe_options(options: CrawlOptions) -> list[str]:
    """Return the first lines of a run that has started: the options and the privileges in force, without secrets."""
    with Folder(options.out) as store:
        settings = store.crawl_settings()
    seeds, defaults = settings["limits"]["trusted_seeds"], CrawlOptions(out="")
    values = {name: getattr(options, name) for name in REMEMBERED}
    if "max_pages" in options.remembered_names:  # A joining worker cannot lower the shared budgets.
        values |= {name: get_stored_options(settings)[name] for name in ("max_pages", "max_requests")}
    if values["max_pages"] == UNLIMITED_PAGES:
        del values["max_pages"]
    flags = [
        flag
        for name, value in values.items()
        if name in ("max_pages", "delay") or value != getattr(defaults, name)
        for flag in _format_option(name, value)
    ]
    lines = [f"Options in force: {' '.join(flags)}"]
    privileges = [format_flag(name) for name in ("allow_private", *SECRETS) if getattr(options, name)]
    if _uses_environment_proxy(options, seeds):
        privileges.append("the proxy in http_proxy or https_proxy")
    if privileges:
        lines.append(f"For this run only: {', '.join(privileges)}.")
    explicit_hosts = {split(seed_url(seed))[1] for seed in options.seed}
    all_private_hosts = dict.fromkeys(split(seed)[1] for seed in seeds if is_plainly_private(endpoint(seed)[0]))
    private_hosts = [host for host in all_private_hosts if host not in explicit_hosts]
    if private_hosts and not (options.allow_private or options.replay):
        omitted_count = len(private_hosts) - _MAX_LISTED_HOSTS
        suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
        lines.append(f"Seeds on private addresses: {', '.join(private_hosts[:_MAX_LISTED_HOSTS])}{suffix}.")
    return lines


def _format_option(name: str, value: Any) -> list[str]:
    """Return the command-line arguments that give `value`.

    >>> _format_option("exclude", ("/a", "[?]")), _format_option("max_time", 90.0), _format_option("same_site", True)
    (['--exclude /a', "--exclude '[?]'"], ['--max-time 90s'], ['--same-site'])
    """
    flag = format_flag(name)
    if value is True:
        return [flag]
    if isinstance(value, float):
        return [f"{flag} {value:.15g}{'s' if name in _DURATIONS else ''}"]
    return [f"{flag} {shlex.quote(str(item))}" for item in (value if isinstance(value, tuple) else [value])]


def _check_secrets(options: CrawlOptions, stored: Mapping[str, Any], seeds: Sequence[str]) -> None:
    missing = [name for name in SECRETS if stored.get(name) and name not in options.explicit_names]
    used = list(map(format_flag, missing))
    needs_proxy = stored.get(_ENVIRONMENT_PROXY) and "proxy" not in (*missing, *options.explicit_names)
    if needs_proxy and not _uses_environment_proxy(options, seeds):
        missing.append("proxy")
        used.append("a proxy from http_proxy or https_proxy")
    if missing:
        verb, pronoun = ("is", "it") if len(missing) == 1 else ("are", "them")
        raise MissingSecretError(
            f"The crawl in {options.out} used {' and '.join(used)}, which {verb} not stored. Give {pronoun} again, "
            f"or go without by giving {' '.join(f'{format_flag(name)} none' for name in missing)}."
        )


def _uses_environment_proxy(options: CrawlOptions, seeds: Sequence[str]) -> bool:
    """Whether Scrapy takes a proxy from the environment for one of `seeds`. A built-in topic's seeds are not listed."""
    schemes = getproxies().keys() & {"http", "https"}
    if options.proxy or options.replay or not schemes:
        return False
    checked_seeds = seeds[:_MAX_PROXY_CHECK_SEEDS]
    return not seeds or any(not proxy_bypass(endpoint(seed)[0]) for seed in checked_seeds)
