"""The commands that write to a crawl folder."""

import inspect
import shlex
from collections.abc import Callable, Iterable
from dataclasses import MISSING, Field
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

import focuscrawl
from focuscrawl.cli.terminal import crawl_figures, progress_display, tell
from focuscrawl.options import CLEARABLE, CrawlOptions, CycleOptions, format_flag

if TYPE_CHECKING:
    from focuscrawl.store.status import Progress, Status

_OPTIONS = CycleOptions.get_fields()
_OF_A_TOPIC = "topic", "keywords", "language", "strategy", "vectors"
_OF_A_CYCLE = "max_visits", "max_new", "policy"
_REFRESH_OPTIONS = [name for name in CLEARABLE if name not in ("max_pages", "max_requests", "lease")]


def _parameter(option: Field[Any], *, shows_default: bool = True) -> inspect.Parameter:
    """Values stay text here, so that CrawlOptions checks them as it does for Scrapy and Python."""
    about = {
        "help": option.metadata["help"],
        "metavar": option.metadata["metavar"] or None,
        "show_default": False,
    }
    if shows_default and type(option.default) in (int, float):
        about["help"] += f" [default: {option.default:g}]"
    kind = (bool if option.default is False else list[str] if option.default == () else str) | None
    flag = format_flag(option.name)
    if option.default is False:
        flag += "/--index" if option.name == "no_index" else "/" + format_flag(f"no_{option.name}")
    declared = typer.Argument(**about) if option.name == "topic" else typer.Option(flag, **about)
    default = inspect.Parameter.empty if option.default is MISSING else None
    return _own_parameter(option.name, Annotated[kind, declared], default)


def _create_negations(names: Iterable[str]) -> list[inspect.Parameter]:
    """Return a hidden `--no-NAME` for each clearable option that takes a value."""
    negations = [f"no_{name}" for name in names if name in CLEARABLE and _OPTIONS[name].default is not False]
    return [
        _own_parameter(name, Annotated[bool, typer.Option(format_flag(name), hidden=True)], False) for name in negations
    ]


def _own_parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _declare(command: Any, parameters: list[inspect.Parameter]) -> None:
    command.__signature__ = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


def with_database(command: Callable[..., None]) -> Callable[..., None]:
    """A command that takes a crawl folder, with the option --db added."""

    @wraps(command)
    def attached(db: str | None = None, **given: Any) -> None:
        if db is not None:
            focuscrawl.attach(CrawlOptions.parse({"out": given["folder"]}).out, db)
        command(**given)

    own = inspect.signature(command).parameters.values()
    option = typer.Option(metavar="URL", help="The postgresql:// database of a shared crawl. DIR remembers it.")
    _declare(attached, [*own, _own_parameter("db", Annotated[str | None, option], None)])
    return attached


def crawl(**given: Any) -> None:
    """Crawl for pages on one or more topics, or resume a crawl.

    DIR remembers the scope, the budgets and the pace. Give an option again to replace its value, and give `none` or
    --no-OPTION to clear it.
    """
    options = CrawlOptions.parse(given)

    from focuscrawl.api import crawl_to_end
    from focuscrawl.crawl.summary import headline, losses, outlook
    from focuscrawl.fetch.process import run_here
    from focuscrawl.store.status import Phase

    with progress_display() as display:
        ended = crawl_to_end(
            options, lambda progress: display("Pages", *crawl_figures(progress)), live=run_here, print_line=tell
        )
    tell(headline(ended))
    for line in losses(ended):
        tell(line)
    tell(outlook(ended))
    folder = shlex.quote(options.out)
    if ended.relevant:
        tell(f"Get the relevant pages with: focuscrawl export {folder} -o pages.jsonl")
        tell(f"Search them with: focuscrawl search {folder} QUERY")
    elif ended.pages:
        tell(f"To see how a page was judged: focuscrawl explain {folder} URL")
    if ended.state is Phase.INTERRUPTED:
        raise KeyboardInterrupt


def rescore(folder: str, topic: list[str] | None, **given: Any) -> None:
    """Parse the stored pages again, and apply any changed topic or strategy. Fetches nothing."""
    from focuscrawl.crawl.summary import headline
    from focuscrawl.curate import rescore as rescoring

    with progress_display() as display:
        ended = rescoring.rescore(
            folder, topic or (), on_progress=lambda done, total: display("Pages", done, total, ""), **given
        )
    tell(headline(ended))


def refresh(folder: str, every: str | None, **given: Any) -> None:
    """Visit stored pages again, and follow new links.

    DIR remembers the scope and the pace. Give an option again to replace its value, and give `none` or --no-OPTION to
    clear it.
    """
    from focuscrawl.crawl.summary import cycle_outcome, freshness
    from focuscrawl.fetch.process import run_here
    from focuscrawl.refreshing import cycle_options, refresh_to_end

    def on_progress(progress: Progress) -> None:
        display("Visits", progress.pages, progress.max_pages, f"{progress.relevant:,} changed")

    def on_cycle(ended: Status) -> None:
        tell(cycle_outcome(ended))
        tell(freshness(ended))

    with progress_display() as display:
        refresh_to_end(cycle_options(folder, given), every, on_cycle, on_progress, live=run_here, print_line=tell)


_FOLDER = _own_parameter("folder", Annotated[str, typer.Argument(metavar="DIR")])
_EVERY = typer.Option(metavar="DURATION", help="Keep going, with a cycle every 6h, say.")
_declare(crawl, [*map(_parameter, CrawlOptions.get_fields().values()), *_create_negations(CLEARABLE)])
_declare(rescore, [_FOLDER, *(_parameter(_OPTIONS[name]) for name in _OF_A_TOPIC)])
_declare(
    refresh,
    [
        _FOLDER,
        *(_parameter(_OPTIONS[name]) for name in _OF_A_CYCLE),
        _own_parameter("every", Annotated[str | None, _EVERY], None),
        *(_parameter(_OPTIONS[name], shows_default=False) for name in _REFRESH_OPTIONS),
        *_create_negations(_REFRESH_OPTIONS),
    ],
)
