"""Where a folder's shared database is. The folder keeps its URL, and only this process's memory its password."""

import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from msgspec import Struct, json

from focuscrawl.errors import FocusError
from focuscrawl.files import replacing
from focuscrawl.store.layout import LINK

URL_FORM = "Write it like postgresql://user@host:5432/name."

_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.I)
_SECRET_KEYWORD = re.compile(r"\w*password|\w+_secret|scram_\w+_key")
_PARAMETER_SEPARATOR = re.compile(r"&(?=[\w%]+=|$)")
_HOST_NAME, _PORTS = re.compile(r"[\w.-]+"), re.compile(r"[0-9]{0,5}(?:,[0-9]{0,5})*")

_secrets: dict[str, dict[str, str]] = {}


@dataclass(frozen=True, slots=True)
class Address:
    """`url` holds no secret, and may be shown and stored."""

    url: str
    secrets: dict[str, str] = field(repr=False)

    def with_secrets(self) -> str:
        query = "&".join(f"{name}={quote(value, safe='')}" for name, value in self.secrets.items())
        return f"{self.url}{'&' if '?' in self.url else '?'}{query}" if query else self.url


class Link(Struct, frozen=True):
    """`crawl` tells the crawl that the folder's files belong to from any other at that URL."""

    url: str
    crawl: str = ""


def address_of(typed: str) -> Address:
    """
    >>> address = address_of("postgres://ada:p@ss/w#rd@db.example:5433/crawl?sslmode=require")
    >>> address.url, address.secrets
    ('postgresql://ada@db.example:5433/crawl?sslmode=require', {'password': 'p@ss/w#rd'})
    >>> address_of("postgresql://db.example/crawl?user=a@b.example&password=x").url
    'postgresql://a%40b.example@db.example/crawl'
    """
    parameters = _parse_url(typed.strip())
    secrets = {name: parameters.pop(name) for name in list(parameters) if _SECRET_KEYWORD.fullmatch(name)}
    url = _format_url(parameters)
    if secrets:
        _secrets[url] = secrets
    return Address(url, _secrets.get(url, {}))


def _parse_url(url: str) -> dict[str, str]:
    """Return libpq's connection parameters. Errors omit `url` and most libpq messages, which may hold a password."""
    invalid_url_error = FocusError(f"The database is not given as a PostgreSQL URL. {URL_FORM}")
    if not (scheme := _SCHEME.match(url)):
        raise invalid_url_error
    try:
        from psycopg import ProgrammingError, pq
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise FocusError("PostgreSQL needs its driver. Run: pip install 'psycopg[binary]'") from None
    keywords = [option.keyword.decode() for option in pq.Conninfo.get_defaults()]
    try:
        parameters = conninfo_to_dict(f"postgresql://{_escape_delimiters(url[scheme.end() :], keywords)}")
    except (ProgrammingError, UnicodeError) as error:
        if str(error).startswith("invalid URI query parameter"):
            raise FocusError(f"The database URL has an {str(error).strip()}. {URL_FORM}") from None
        raise invalid_url_error from None
    if not _PORTS.fullmatch(str(parameters.get("port", ""))):
        raise invalid_url_error
    return {name: str(value) for name, value in parameters.items()}


def _escape_delimiters(url_without_scheme: str, keywords: list[str]) -> str:
    """Percent-encode bare delimiters in the credentials and query values.

    libpq would take the rest of a password that has @, / or & for a host or a parameter, which are stored and shown.
    """
    query_start = re.search(rf"\?(?=(?:{'|'.join(keywords)})=)|$", url_without_scheme)
    assert query_start
    user_info, at_sign, location = url_without_scheme[: query_start.start()].rpartition("@")
    user, colon, password = user_info.partition(":")
    if "/" in user:  # The @ is in the database name.
        user, colon, password, at_sign, location = "", "", "", "", f"{user_info}@{location}"
    parameters = filter(None, _PARAMETER_SEPARATOR.split(url_without_scheme[query_start.end() :]))
    query = "&".join(f"{name}={_escape(value)}" for name, _, value in (pair.partition("=") for pair in parameters))
    separator = "&" if "?" in location else "?"
    return f"{_escape(user)}{colon}{_escape(password)}{at_sign}{location}{separator if query else ''}{query}"


def _escape(value: str) -> str:
    return quote(unquote_to_bytes(value), safe="")


def _format_url(parameters: dict[str, str]) -> str:
    """Socket directories, IPv6 addresses and lists of hosts stay in the query."""
    query = {name: quote(value, safe="") for name, value in parameters.items()}
    authority = f"{query.pop('user')}@" if "user" in query else ""
    if _HOST_NAME.fullmatch(query.get("host", "")):
        authority += query.pop("host") + (f":{query.pop('port')}" if query.get("port", "").isdigit() else "")
    url = f"postgresql://{authority}/{query.pop('dbname', '')}"
    return f"{url}?{'&'.join(f'{name}={value}' for name, value in query.items())}" if query else url


def known_url(path: Path) -> str | None:
    """With any password that this process has been given, for a child process."""
    link = read_link(path)
    return address_of(link.url).with_secrets() if link else None


def new_crawl_id() -> str:
    return uuid.uuid4().hex


def read_link(path: Path) -> Link | None:
    try:
        return json.decode((path / LINK).read_bytes(), type=Link)
    except FileNotFoundError, NotADirectoryError:
        return None
    except ValueError:
        raise FocusError(f"{path / LINK} is damaged. Give a new folder with --db, and move warc/ there.") from None


def write_link(path: Path, link: Link) -> None:
    with replacing(path / LINK) as file:
        file.write(json.encode(link) + b"\n")
