import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import ON_TOPIC, html
from warcio.archiveiterator import ArchiveIterator

from focuscrawl import FocusError, run_crawl, status
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder

A = "http://a.test"
PAGES = {f"{A}/{number}": html(ON_TOPIC, [f"/{number + 1}"]) for number in range(6)}


def test_a_newer_format_is_refused(replay):
    replay(PAGES)
    with closing(sqlite3.connect("out/crawl.sqlite", autocommit=True)) as db:
        db.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(FocusError, match=r"format 99.*Upgrade"):
        status("out")


@pytest.mark.parametrize("name", ["notes.txt", "crawl.sqlite"])
def test_a_folder_that_is_not_ours_is_left_alone(replay, name):
    Path("out").mkdir()
    Path("out", name).write_text("my own file, not a database " * 9)
    with pytest.raises(FocusError, match="out"):
        replay(PAGES)
    assert [path.name for path in Path("out").iterdir()] == [name]


def test_a_folder_in_use_is_refused_and_can_be_read(replay):
    replay(PAGES, max_pages=2)
    with Folder("out", Access.WRITE):
        with pytest.raises(FocusError, match="in use"):
            replay(PAGES)
        assert status("out").pages == 2


def test_warc_files_roll_over_drop_a_torn_tail_and_pass_another_reader(replay, monkeypatch):
    replay(PAGES, max_pages=3)
    monkeypatch.setattr("focuscrawl.store.warc_files.FILE_BYTES", 2_000)
    with max(Path("out/warc").iterdir()).open("ab") as file:
        file.write(gzip.compress(b"WARC/1.1\r\nhalf a record")[:20])
    run_crawl(out="out", replay="web.warc.gz", max_pages=6)
    stored = {}
    for path in sorted(Path("out/warc").iterdir()):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                if record.rec_type == "response":
                    stored[record.rec_headers["WARC-Target-URI"]] = record.content_stream().read().decode()
    assert stored == PAGES
    assert len(list(Path("out/warc").iterdir())) > 1


def test_a_full_disk_stops_the_crawl_at_its_last_commit(replay, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    replay(PAGES, max_pages=2)
    with monkeypatch.context() as patched, pytest.raises(FocusError, match="No space left"):
        patched.setattr("os.fsync", full)
        replay(PAGES, max_pages=6)
    assert status("out").pages == 2
    assert replay(PAGES, max_pages=6).pages == 6
