"""The options of a crawl, defined once for the command line, `scrapy crawl -a` and Python."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from focuscrawl.errors import FocusError, choices
from focuscrawl.values import (
    as_contact,
    as_flag,
    as_folder,
    as_lease,
    as_number,
    as_several,
    as_size,
    as_text,
    duration,
    keyword_text,
)

SECRETS = ("proxy", "header", "cookie")
"""A crawl directory records that these were used, but never their values."""

REMEMBERED = (
    *("same_site", "allow_domain", "include", "exclude", "max_depth", "max_pages_per_host", "only_language"),
    *("follow_traps", "max_pages", "max_requests", "max_time", "max_disk"),
    *("delay", "max_rate", "concurrency", "concurrency_per_host", "contact"),
    *("replay", "outage_wait", "lease", "no_index"),
)
"""A crawl directory stores these for its later runs. None of them grants a privilege."""

CLEARABLE = (*REMEMBERED, *SECRETS, "allow_private")
NONE = "none"
UNLIMITED_PAGES = 10**9

POLICIES = ("freshness", "age")


def _policy(value: Any) -> str:
    if str(value).lower() not in POLICIES:
        raise ValueError(" or ".join(POLICIES))
    return str(value).lower()


def _option(parse: Callable[[Any], Any], default: Any, metavar: str, description: str, *, shown: bool = True) -> Any:
    return field(default=default, repr=shown, metadata={"parse": parse, "metavar": metavar, "help": description})


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawlOptions:
    """`explicit_names` are the options that the user gave or cleared for this run.

    `implicit_names` are those that come from a Scrapy project's settings, which may only tighten a stored value.
    """

    remembered_names: ClassVar[tuple[str, ...]] = REMEMBERED

    explicit_names: frozenset[str] = frozenset()
    implicit_names: frozenset[str] = frozenset()
    topic: tuple[str, ...] = _option(
        as_several(","),
        (),
        "TOPIC",
        "A built-in name (sports, politics), a dictionary or a .graphml file. With --same-site, may be none.",
    )
    out: str = _option(as_folder, MISSING, "DIR", "The crawl folder. The same command on the same folder resumes.")
    keywords: str | None = _option(
        keyword_text,
        None,
        "TEXT",
        'A topic given directly, as in "solar power, inverter".',
    )
    seed: tuple[str, ...] = _option(as_several(r"[,\s]+(?=https?://)"), (), "URL", "A page to start from. Repeatable.")
    seeds: str | None = _option(as_text, None, "FILE", "A file of pages to start from, one a line.")
    strategy: str | None = _option(
        as_text,
        None,
        "NAME",
        "adaptive (the default), filters, shark, best-first, bfs, dfs, or your own as module:Class.",
    )
    vectors: str | None = _option(
        as_text, None, "DIR", "Word vectors for adaptive: a model's folder, none, or default (downloaded once)."
    )
    max_pages: int = _option(
        as_number(int, 1, UNLIMITED_PAGES), 1_000, "N", "Pages to fetch, over the folder's whole life."
    )
    max_requests: int | None = _option(as_number(int, 1), None, "N", "Requests of any kind, over the folder's life.")
    max_time: float | None = _option(duration, None, "DURATION", "Stop each run after, say, 30m or 2h.")
    max_disk: float | None = _option(as_size, None, "SIZE", "Stop when the folder reaches, say, 2GB.")
    max_pages_per_host: int | None = _option(as_number(int, 1), None, "N", "Pages to fetch from any one host.")
    max_depth: int | None = _option(as_number(int, 0), None, "N", "Follow at most this many links from a seed.")
    delay: float = _option(as_number(float, 0, 86_400), 1.0, "SECONDS", "The gap between requests to one host.")
    max_rate: str | None = _option(
        lambda value: as_text(str(value)),
        None,
        "RATE",
        'Requests a second in all, or by local time: "2@09:00-18:00, 20".',
    )
    outage_wait: float = _option(duration, 60.0, "DURATION", "How long to wait for a network that is down.")
    concurrency: int = _option(as_number(int, 1, 1_000), 16, "N", "Requests in flight at once.")
    concurrency_per_host: int | None = _option(
        as_number(int, 1), None, "N", "Requests in flight to one host, if there is no delay."
    )
    replay: tuple[str, ...] = _option(
        as_several(","), (), "WARC", "Crawl a WARC file or a folder of them instead of the web. Repeatable."
    )
    same_site: bool = _option(as_flag, False, "", "Stay on the seeds' registered domains.")
    allow_domain: tuple[str, ...] = _option(
        as_several(r"[,\s]"), (), "DOMAIN", "Stay on this domain and its subdomains. Repeatable."
    )
    include: tuple[str, ...] = _option(as_several(r"\s"), (), "REGEX", "Follow only URLs that match. Repeatable.")
    exclude: tuple[str, ...] = _option(as_several(r"\s"), (), "REGEX", "Follow no URL that matches. Repeatable.")
    follow_traps: bool = _option(as_flag, False, "", "Fetch URLs even if those like them bring nothing new.")
    no_index: bool = _option(as_flag, False, "", "Leave the search index to the first search.")
    allow_private: bool = _option(as_flag, False, "", "Follow links to private and loopback addresses.")
    proxy: str | None = _option(as_text, None, "URL", "Send every request through this HTTP proxy.")
    contact: str | None = _option(as_contact, None, "ADDRESS", "Your email address or URL, for site owners.")
    header: tuple[str, ...] = _option(
        as_several("\n"),
        (),
        "TEXT",
        '"Name: value" for the seeds\' host, or "HOST Name: value". Repeatable.',
        shown=False,
    )
    cookie: tuple[str, ...] = _option(
        as_several("\n"),
        (),
        "TEXT",
        '"name=value" for the seeds\' host, or "HOST name=value". Repeatable.',
        shown=False,
    )
    language: str | None = _option(
        as_text, None, "NAME", "The language of a dictionary, of --keywords or of a site (English)."
    )
    only_language: tuple[str, ...] = _option(
        as_several(r"[,\s]"), (), "CODE", "Count and follow only pages in this language. Repeatable."
    )
    db: str | None = _option(
        as_text, None, "URL", "A postgresql:// database. All who run this command with it make one crawl.", shown=False
    )
    lease: float = _option(as_lease, 30.0, "DURATION", "With --db, how long a silent worker keeps its sites.")

    @classmethod
    def get_fields(cls) -> dict[str, Field[Any]]:
        """Return the fields that users can set, by name."""
        return {option.name: option for option in fields(cls) if option.metadata}

    def to_arguments(self) -> dict[str, Any]:
        """Return arguments for `parse`. Restored values are omitted, so that they do not become explicit."""
        names = [name for name in self.get_fields() if name in self.explicit_names or name not in CLEARABLE]
        values = {name: getattr(self, name) for name in names}
        return {name: NONE if name in CLEARABLE and value in (None, ()) else value for name, value in values.items()}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check values that may be typed text. None omits an option; "none" or a true `no_NAME` clears it."""
        values = {}
        for name, value in cls._normalize_arguments(given).items():
            parsed = cls._parse_value(name, value)
            # An unset shell variable must neither clear a restriction nor waive a secret.
            if parsed != () or _is_none(value) or not (isinstance(value, str) or name in SECRETS):
                values[name] = parsed
        if "out" not in values:
            raise FocusError("No crawl folder was given. Name one with --out DIR, or -a out=DIR under Scrapy.")
        return cls(**values, explicit_names=frozenset(values))

    @classmethod
    def _normalize_arguments(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values that are not None by field name, with each true `no_NAME` as NAME="none"."""
        known, arguments = cls.get_fields(), {}
        for typed, value in given.items():
            name = typed.replace("-", "_")
            if name not in known and name.removeprefix("no_") in CLEARABLE:
                name = name.removeprefix("no_")
                value = NONE if value is not None and _parse_argument(as_flag, typed, value) else None
            if name not in known:
                raise FocusError(f"Unknown option {typed!r}. {choices(name, known)}")
            if value is not None:
                if name in arguments:
                    raise FocusError(f"{format_flag(name)} is given twice, or both set and cleared. Give it once.")
                arguments[name] = value
        return arguments

    @classmethod
    def _parse_value(cls, name: str, value: Any) -> Any:
        option = cls.get_fields()[name]
        if name in CLEARABLE and _is_none(value):
            return UNLIMITED_PAGES if name == "max_pages" else option.default
        return _parse_argument(option.metadata["parse"], name, value, is_secret=not option.repr)


@dataclass(frozen=True, slots=True, kw_only=True)
class CycleOptions(CrawlOptions):
    """Those of one cycle of `refresh`, to which the crawl's page, request and time budgets do not apply."""

    remembered_names: ClassVar[tuple[str, ...]] = tuple(
        name for name in REMEMBERED if name not in ("max_pages", "max_requests", "max_time")
    )

    max_visits: int = _option(as_number(int, 0, 10**9), 1_000, "N", "Stored pages to visit in a cycle.")
    max_new: int = _option(as_number(int, 0, 10**9), 100, "N", "Pages to fetch in a cycle from links that are new.")
    policy: str = _option(
        _policy, POLICIES[0], "NAME", "freshness (the default): most pages up to date. age: least time out of date."
    )


def parse_options(given: Mapping[str, Any]) -> CrawlOptions:
    """For a crawl, or with `max_visits` for a cycle of `refresh`."""
    return (CycleOptions if "max_visits" in given else CrawlOptions).parse(given)


def restore_options[Options: CrawlOptions](options: Options, stored: Mapping[str, Any]) -> Options:
    """Return `options` with the `stored` value of each remembered option that is not explicit.

    `stored` may come from an untrusted crawl directory, so its values are parsed like typed ones.

    >>> options = CrawlOptions.parse({"out": "a", "exclude": "none"})
    >>> restored = restore_options(options, {"delay": 3, "exclude": ["/admin"], "allow_private": True})
    >>> restored.delay, restored.exclude, restored.allow_private
    (3.0, (), False)
    """
    values = {}
    for name in options.remembered_names:
        if name in options.explicit_names or stored.get(name) is None:
            continue
        # Not `_parse_value`: a stored pattern "none" is a pattern.
        value = _parse_argument(options.get_fields()[name].metadata["parse"], name, stored[name])
        if name in options.implicit_names and getattr(options, name) is not None:
            value = (max if name == "delay" else min)(value, getattr(options, name))
        values[name] = value
    return replace(options, **values)


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _is_none(value: Any) -> bool:
    """The command line passes a repeatable option as a list."""
    text = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    return isinstance(text, str) and text.strip().lower() == NONE


def _parse_argument(parse: Callable[[Any], Any], name: str, value: Any, *, is_secret: bool = False) -> Any:
    try:
        return parse(value)
    except ValueError as expected:
        shown = "that" if is_secret else repr(value)
        raise FocusError(f"{name.replace('_', '-')} cannot be {shown}. Give {expected}.") from None
