"""Reading a crawl directory on a read-only or full file system."""

import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from support import ON_TOPIC, ROOT, distinct, html

from focuscrawl import FocusError, Searcher, status
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder
from focuscrawl.store.ledger import Ledger

PAGES = {f"http://a.test/{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(4)}


@pytest.fixture
def mount(tmp_path):
    target = tmp_path / "mounted"
    target.mkdir()
    with ExitStack() as stack:

        def mount_target(*arguments):
            if (
                not shutil.which("mount")
                or subprocess.run(["mount", *arguments, target], capture_output=True).returncode
            ):
                pytest.skip("needs permission to mount a file system")
            stack.callback(subprocess.run, ["umount", "--lazy", target], check=True)
            return target

        yield mount_target


@pytest.fixture(params=["read-only", "full"])
def make_unwritable(request, mount):
    def create_view(source):
        if request.param == "read-only":
            return mount("--bind", "-o", "ro", source)
        target = mount("-t", "tmpfs", "-o", "size=4m", "tmpfs")
        shutil.copytree(source, target / "crawl")
        with suppress(OSError):
            (target / "filler").write_bytes(bytes(5 * 2**20))
        return target / "crawl"

    return create_view


@pytest.mark.parametrize("stored_format", [1, 2])
def test_read_commands_work_on_unwritable_storage(replay, cli, make_unwritable, stored_format):
    if stored_format == 1:
        shutil.copytree(ROOT / "tests/release/format_1/sqlite/crawl", "out")
    else:
        replay(PAGES)
    shutil.copytree("out", "writable")
    directory = make_unwritable("out")
    url = cli("export", "writable").records()[1]["url"]
    for name, *arguments in (["export"], ["export", "--with", "markdown"], ["explain", url], ["search", "*", "--json"]):
        result, expected = cli(name, directory, *arguments), cli(name, "writable", *arguments)
        assert (result.code, result.out) == (0, expected.out), result.err
    assert status(directory).pages == status("writable").pages


def test_reader_sees_commits_that_are_only_in_the_write_ahead_log(replay, make_unwritable):
    replay(PAGES)
    with Folder("out", Access.WRITE) as writer:
        Ledger(writer).save_settings(max_pages=77)
        writer.db.commit()
        shutil.copytree("out", "killed", ignore=shutil.ignore_patterns("*-shm"))
    assert status(make_unwritable("killed")).max_pages == 77


def test_search_refuses_an_outdated_index_that_it_cannot_update(replay, make_unwritable):
    replay(PAGES, max_pages=1)
    replay(PAGES, max_pages=4, no_index=True)
    with pytest.raises(FocusError, match="index"):
        Searcher(make_unwritable("out"))


def test_read_only_reader_follows_an_active_writer(replay, mount):
    replay(PAGES)
    directory = mount("--bind", "-o", "ro", "out")
    with Folder("out", Access.WRITE) as writer:
        Ledger(writer).save_settings(max_pages=77, phase="running")
        writer.db.commit()
        assert (status(directory).max_pages, status(directory).state) == (77, "running")


def test_unlocked_reader_fails_if_a_writer_starts(replay, mount):
    replay(PAGES)
    directory = mount("--bind", "-o", "ro", "out")
    with pytest.raises(FocusError, match="another process wrote"), Folder(directory) as reader:
        with closing(sqlite3.connect(Path("out/crawl.sqlite"), autocommit=True)) as writer:
            writer.execute("UPDATE pages SET text = text || zeroblob(9000)")
        reader.settings()
