from pathlib import Path

from focuscrawl.cache import cached


def test_a_table_is_made_again_only_when_its_source_changes_or_it_is_damaged(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    source = Path("source")
    source.write_text("a")
    assert [cached("table", [source], lambda data=data: data) for data in (b"first", b"second")] == [b"first"] * 2
    source.write_text("ab")
    assert cached("table", [source], lambda: b"third") == b"third"
    [file] = Path("cache/focuscrawl").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert cached("table", [source], lambda: b"fourth") == b"fourth"


def test_a_cache_that_cannot_be_written_is_done_without(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("file").absolute()))
    Path("file").write_text("")
    assert cached("table", ["file"], lambda: b"made") == b"made"
