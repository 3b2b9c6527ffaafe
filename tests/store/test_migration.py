"""Migration from format 1. The format-1 databases here are format-2 ones without the tables that format 2 adds."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text
from support import ON_TOPIC, command, distinct, html, run

from focuscrawl import FocusError, explain, read_pages, status
from focuscrawl.store import schema
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder

ORIGIN = "http://a.test"
PAGES = {f"{ORIGIN}/{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(6)}
READ_COMMANDS = [("status", "out"), ("export", "out"), ("search", "out", "solar"), ("explain", "out", f"{ORIGIN}/1")]
KILL_BEFORE_COMMIT = """
import os, signal, sqlalchemy, focuscrawl
sqlalchemy.event.listen(sqlalchemy.Engine, "commit", lambda _: os.kill(os.getpid(), signal.SIGKILL))
focuscrawl.status("out")
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("db") if request.param == "postgresql" else None


@pytest.fixture
def database(replay, database_url, monkeypatch):
    """The database of a format-1 crawl of 4 pages in `out`."""
    if database_url:
        monkeypatch.setenv("PGPASSWORD", urlsplit(database_url).password)
    replay(PAGES, db=database_url, max_pages=4)
    with Folder("out", Access.AMEND) as store:
        for table_name in ("truncations", "truncation_counts", "restrictions", "checkpoints", "page_changes"):
            store.db.execute(text(f"DROP TABLE {table_name}"))
        store.db.execute(text("UPDATE alembic_version SET version_num = '1'"))
        store.db.commit()
    return store.database


def get_format(database):
    with database.connect(Access.READ) as connection:
        stored_format = connection.scalar(text("SELECT version_num FROM alembic_version"))
        assert inspect(connection).has_table("truncations") == (stored_format == "2")
    return stored_format


@contextmanager
def hold_crawl_lock(database):
    with database.connect(Access.CRAWL) as connection, database.held(connection, Access.CRAWL):
        yield


@pytest.mark.parametrize("access", Access)
def test_folder_migrates_with_every_access_mode(database, access):
    with Folder("out", access) as store:
        assert compare_metadata(MigrationContext.configure(store.db), schema.metadata) == []
    assert get_format(database) == "2"


@pytest.mark.parametrize("arguments", READ_COMMANDS, ids=lambda arguments: arguments[0])
def test_read_command_succeeds_on_format_1(database, cli, arguments):
    result = cli(*arguments)
    assert (result.code, bool(result.out)) == (0, True)


def test_crawl_resumes_from_format_1(database, replay):
    assert replay(PAGES, max_pages=6).pages == 6


def test_migration_rolls_back_when_killed(database):
    assert run([sys.executable, "-c", KILL_BEFORE_COMMIT]).returncode == -signal.SIGKILL
    assert get_format(database) == "1"
    assert (status("out").pages, get_format(database)) == (4, "2")


def test_concurrent_processes_migrate_once(database):
    script = (
        "import alembic.command, focuscrawl.store.folder as module; print(flush=True); input();"
        "assert module.Folder('out').is_migrated"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", script], bufsize=0, **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
    assert ([process.returncode for process in processes], get_format(database)) == ([0, 0, 0], "2")


def test_running_format_1_crawl_blocks_migration_but_not_reading(database, replay):
    with hold_crawl_lock(database):
        with pytest.raises(FocusError, match="older version"):
            replay(PAGES)
        assert (status("out").pages, status("out").truncations, len(list(read_pages("out")))) == (4, {}, 4)
        assert explain("out", f"{ORIGIN}/1").truncations == ()
    assert get_format(database) == "1"


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_read_only_postgresql_session_reads_format_1(database, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
    assert (status("out").pages, get_format(database)) == (4, "1")


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_read_only_directory_reads_format_1(database):
    # Root ignores file permissions unless it drops this capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    modes = {path: path.stat().st_mode for path in (Path("out"), *Path("out").rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    results = [run([*prefix, *command(name, "out")]) for name in ("status", "export")]
    search_result = run([*prefix, *command("search", "out", "solar")])
    for path, mode in modes.items():
        path.chmod(mode)
    assert (search_result.returncode, bool(search_result.stdout)) == (0, True), search_result.stderr
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 2
    assert (len(results[1].stdout.splitlines()), get_format(database)) == (4, "1")
