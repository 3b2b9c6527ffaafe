"""Scrapy's settings as a focused crawl needs them, and what the user's own settings mean for the crawl."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.asyncio import is_asyncio_available

from focuscrawl.crawl.failures import TIMEOUT_SECONDS
from focuscrawl.errors import FocusError
from focuscrawl.fetch.credentials import PRIVATE_HEADERS
from focuscrawl.fetch.identity import get_product_token
from focuscrawl.options import NONE, CrawlOptions, parse_options
from focuscrawl.pages.response import MAX_BODY_BYTES
from focuscrawl.parsing.metadata import PRODUCT

# The user's settings win over these.
DEFAULTS = {
    "USER_AGENT": f"{PRODUCT}/{version('focuscrawl')}",
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_MAXSIZE": MAX_BODY_BYTES,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_TIMEOUT": TIMEOUT_SECONDS,
    "TWISTED_DNS_RESOLVER": "scrapy.resolver.CachingHostnameResolver",
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "COMPRESSION_MAX_ENCODINGS": 5,
    "COOKIES_ENABLED": False,
    # Scrapy's default adds "Accept-Language: en".
    "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
    "REFERER_ENABLED": False,
    # The core bounds the responses in memory, by its concurrency.
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "FEED_MODE": "append",
    "FEED_EXPORT_ENCODING": "utf-8",
}

# The core does these jobs, and would lose count of its requests if Scrapy did them too.
_REQUIRED = {
    "SCHEDULER": "focuscrawl.fetch.scheduler.FocusScheduler",
    "ROBOTSTXT_OBEY": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "RETRY_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "DOWNLOAD_DELAY_JITTER": 0,
}
_ABOVE_THE_COMMAND_LINE = SETTINGS_PRIORITIES["cmdline"] + 1
_COOKIES_MIDDLEWARE = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"
_SETTING_OF_OPTION = {
    "delay": "DOWNLOAD_DELAY",
    "concurrency": "CONCURRENT_REQUESTS",
    "concurrency_per_host": "CONCURRENT_REQUESTS_PER_DOMAIN",
    "max_depth": "DEPTH_LIMIT",
}


def _user_value(settings: BaseSettings, name: str) -> Any:
    return settings[name] if (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"] else None


def options_from(settings: BaseSettings, arguments: dict[str, Any]) -> CrawlOptions:
    """A spider argument wins over the Scrapy setting that means the same. Only a setting given by `-s` is explicit."""
    given = parse_options(arguments)
    implied = {}
    for option, name in _SETTING_OF_OPTION.items():
        if option not in given.explicit_names and (value := _user_value(settings, name)) is not None:
            is_unlimited = option in ("max_depth", "concurrency_per_host") and not settings.getint(name)
            implied[option] = NONE if is_unlimited else value
    is_explicit = {
        option: (settings.getpriority(_SETTING_OF_OPTION[option]) or 0) >= SETTINGS_PRIORITIES["cmdline"]
        for option in implied
    }
    implicit_names = frozenset(option for option in implied if not is_explicit[option])
    options = parse_options(given.to_arguments() | implied | _get_secret_arguments(settings, given))
    return replace(options, explicit_names=options.explicit_names - implicit_names, implicit_names=implicit_names)


def _get_secret_arguments(settings: BaseSettings, options: CrawlOptions) -> dict[str, tuple[str, ...]]:
    """Return the arguments `header` and `cookie`, extended by the private headers of DEFAULT_REQUEST_HEADERS."""
    arguments: dict[str, tuple[str, ...]] = {}
    for name, value in _take_private_headers(settings).items():
        option, text = ("cookie", value) if name.lower() == "cookie" else ("header", f"{name}: {value}")
        arguments[option] = (*arguments.get(option, getattr(options, option)), text)
    return arguments


def is_site_cookie_store_enabled(settings: BaseSettings) -> bool:
    """Return true unless the user has turned `COOKIES_ENABLED` off."""
    return _user_value(settings, "COOKIES_ENABLED") is None or settings.getbool("COOKIES_ENABLED")


def robots_agent(settings: BaseSettings) -> str:
    return get_product_token(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "")


def _take_private_headers(settings: BaseSettings) -> dict[str, str]:
    """Out of DEFAULT_REQUEST_HEADERS, which Scrapy would send to every site that a link leads to."""
    defaults = settings.getdict("DEFAULT_REQUEST_HEADERS")
    private = {name: str(value) for name, value in defaults.items() if name.lower() in PRIVATE_HEADERS and value}
    _set_default_headers(settings, {name: value for name, value in defaults.items() if name not in private})
    return private


def _set_default_headers(settings: BaseSettings, headers: dict[str, Any]) -> None:
    del settings["DEFAULT_REQUEST_HEADERS"]
    settings.set("DEFAULT_REQUEST_HEADERS", headers, priority=_ABOVE_THE_COMMAND_LINE)


def _introduce(settings: BaseSettings, contact: str) -> None:
    settings.set("USER_AGENT", f"{settings['USER_AGENT']} (+{contact})", priority=_ABOVE_THE_COMMAND_LINE)
    if "://" not in contact:  # RFC 9110 allows only a mailbox in From.
        _set_default_headers(
            settings, settings.getdict("DEFAULT_REQUEST_HEADERS") | {"From": contact.removeprefix("mailto:")}
        )


def hand_over_to_core(settings: BaseSettings, options: CrawlOptions) -> None:
    if not settings.getbool("TWISTED_REACTOR_ENABLED") or not is_asyncio_available():
        raise FocusError("The focus spider needs Scrapy's default reactor. Remove the TWISTED_REACTOR* settings.")
    if options.contact:
        _introduce(settings, options.contact)
    # Scrapy resets the tables of components after `update_settings`, so these cannot go with the defaults.
    settings["FEED_EXPORTERS"].set("csv", "focuscrawl.fetch.feeds.SafeCsvExporter", priority="addon")
    for scheme in ("data", "file", "ftp", "s3"):
        settings["DOWNLOAD_HANDLERS"].set(scheme, None, priority="addon")
    for scheme in ("http", "https"):
        settings["DOWNLOAD_HANDLERS"].set(scheme, "focuscrawl.fetch.download_handler.DownloadHandler", priority="addon")
    # The driver keeps the cookies. Scrapy's middleware would remove the user's, and download the public suffix list.
    settings["DOWNLOADER_MIDDLEWARES"].set(_COOKIES_MIDDLEWARE, None, priority=_ABOVE_THE_COMMAND_LINE)
    limits = dict.fromkeys(("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"), options.concurrency)
    settings.setdict(_REQUIRED | limits, priority=_ABOVE_THE_COMMAND_LINE)
