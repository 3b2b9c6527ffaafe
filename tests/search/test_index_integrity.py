"""A damaged index is rebuilt."""

import os
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from support import ON_TOPIC, distinct, found, html, wait_until

from focuscrawl import Searcher, index
from focuscrawl.search import integrity
from focuscrawl.search.follower import Follower
from focuscrawl.search.state import generation_folder, read_state

pytestmark = pytest.mark.filterwarnings("ignore::focuscrawl.errors.FocusNote")

PAGES = {f"http://a.test/{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(6)}
PATTERNS = ["*.idx", "*.pos", "*.term", "*.store", "*.fast", "*.fieldnorm", "meta.json", ".managed.json", "state.json"]


def overwrite_bytes(pattern, fraction=0.5):
    path = max(Path("out/index").rglob(pattern), key=lambda path: path.stat().st_size)
    with path.open("r+b") as file:
        file.seek(int(fraction * path.stat().st_size))
        file.write(Random(0).randbytes(8))


@pytest.mark.parametrize("pattern", [*PATTERNS, "meta.crc"])
def test_search_rebuilds_an_overwritten_file(replay, cli, pattern):
    replay(PAGES)
    expected, open_searcher = cli("search", "out", '"solar power"', "--json"), Searcher("out", wait=False)
    for fraction in (0, 0.5, 0.9):
        overwrite_bytes(pattern, fraction)
        assert sorted(found(open_searcher, '"solar power"')) == sorted(PAGES)
    overwrite_bytes(pattern)
    result = cli("search", "out", '"solar power"', "--json")
    assert (result.code, len(result.records())) == (0, len(expected.records()))
    assert len(list(Path("out/index").glob("[0-9]*"))) == 1


def test_search_rebuilds_after_an_edit_that_leaves_meta_json_valid(replay):
    replay(PAGES)
    index("out", rebuild=True)
    [path] = Path("out/index").glob("*/meta.json")
    path.write_text(path.read_text().replace('"max_doc": ', '"max_doc": 1'))
    assert Searcher("out").search("*").total == len(PAGES)


def test_search_does_not_rebuild_an_intact_index_with_deletions(searcher):
    searcher({str(number): f"walrus {number}" for number in range(40)})
    generation = read_state(Path("out")).generation
    index("out", remove="3")
    assert (Searcher("out").search("*").total, read_state(Path("out")).generation) == (39, generation)
    overwrite_bytes("*.del", 0)
    assert (Searcher("out").search("*").total, read_state(Path("out")).generation) == (39, generation + 1)


@pytest.mark.parametrize("pattern", ["*.store", "meta.json", ".managed.json", "state.json"])
def test_running_crawl_rebuilds_an_overwritten_file(replay, pattern):
    replay(PAGES, no_index=True)
    with closing(Follower(Path("out"))):
        wait_until(lambda: read_state(Path("out")))
        overwrite_bytes(pattern)
        wait_until(lambda: (state := read_state(Path("out"))) and state.open(Path("out")))
        assert sorted(found(Searcher("out"), "solar")) == sorted(PAGES)


def test_persisted_verification_detects_a_write_that_restores_mtime(replay, monkeypatch):
    replay(PAGES)
    monkeypatch.setattr(integrity, "_MIN_PERSISTED_BYTES", 0)
    monkeypatch.setattr(integrity, "_verified_by_directory", {})
    directory = generation_folder(Path("out"), read_state(Path("out")).generation)
    assert integrity.is_index_intact(directory)
    assert (directory / "verified.json").exists()
    integrity._verified_by_directory.clear()
    stats = {path: path.stat() for path in directory.glob("*.store")}
    overwrite_bytes("*.store")
    for path, stat in stats.items():
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert not integrity.is_index_intact(directory)
