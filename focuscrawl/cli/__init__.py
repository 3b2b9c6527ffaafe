"""The command line. Each command imports what it needs when it runs, which keeps `--help` quick."""

import os
import sys
from typing import Annotated

import typer

from focuscrawl.cli import crawling, folders, graphs, lab, searching, teaching
from focuscrawl.cli.terminal import tell
from focuscrawl.errors import FocusError, forwarded_warnings, without_passwords

INTERRUPTED = 130

app = typer.Typer(
    help="A focused web crawler, steered by keyword graphs.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"focuscrawl {version('focuscrawl')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (
    lab.demo,
    crawling.crawl,
    teaching.serve,
    folders.status,
    folders.explain,
    folders.export,
    searching.search,
    searching.index,
    teaching.learn,
    teaching.review,
    teaching.mark,
    crawling.rescore,
    crawling.refresh,
    graphs.score,
    lab.report,
    lab.compare,
    lab.evaluate,
):
    # A query such as "-word" is no option.
    app.command(context_settings={"ignore_unknown_options": command is searching.search})(command)
for declared in (*app.registered_commands, *graphs.app.registered_commands, *searching.field_app.registered_commands):
    if declared.callback and "folder" in declared.callback.__annotations__:
        declared.callback = crawling.with_database(declared.callback)
app.add_typer(graphs.app, name="graph")
app.add_typer(searching.field_app, name="field")


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status. A mistake gets one line."""
    try:
        with forwarded_warnings(lambda message, is_note: tell(message if is_note else f"Warning: {message}")):
            code = app(arguments or ["--help"], prog_name="focuscrawl", standalone_mode=False)
        sys.stdout.flush()
    except FocusError as error:
        tell(f"Error: {error}")
        return 1
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command_path = context.command_path if context else "focuscrawl"
        tell(f"Error: {without_passwords(error.format_message())} See '{command_path} --help'.")
        return 2
    except KeyboardInterrupt, typer.Abort:
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        tell(f"Error: {error}. Check the path and the disk.")
        return 1
    return code or 0


def _honour_lost_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that lands in a finalizer, as one can during imports. Folders survive any exit."""
    if unraisable.exc_type is KeyboardInterrupt:
        os._exit(INTERRUPTED)
    sys.__unraisablehook__(unraisable)


def main() -> None:
    sys.unraisablehook = _honour_lost_interrupt
    sys.exit(run(sys.argv[1:]))
