"""Documents from different files that have the same id."""

import json
from pathlib import Path

import pytest
from support import found

from focuscrawl import FocusError, FocusWarning, Searcher, index


def write_records(name, text, ids=range(5)):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps({"id": record_id, "text": text}) + "\n" for record_id in ids))
    return name


def test_index_refuses_an_id_conflict_within_one_run(cli):
    result = cli("index", "out", write_records("a.jsonl", "walrus"), write_records("b.jsonl", "seal"))
    assert result.code == 1
    assert all(part in result.err for part in ("'0'", "a.jsonl", "b.jsonl"))


def test_index_refuses_an_id_conflict_within_one_file():
    Path("a.jsonl").write_text('{"id": 7, "text": "walrus"}\n{"id": 7, "text": "seal"}\n')
    with pytest.raises(FocusError, match="'7'"):
        index("out", "a.jsonl")


@pytest.mark.parametrize("paths", [["b.jsonl"], ["b.jsonl", "a.jsonl"], ["a.jsonl", "b.jsonl"]])
def test_index_refuses_an_id_conflict_with_an_earlier_run(paths):
    index("out", write_records("a.jsonl", "walrus"))
    write_records("b.jsonl", "seal")
    with pytest.raises(FocusError, match="'0'"):
        index("out", paths)
    assert len(found(Searcher("out"), "walrus")) == 5
    assert index("out", "b.jsonl", remove="a.jsonl").added == 5
    assert len(found(Searcher("out"), "seal")) == 5


def test_index_accepts_identical_edited_and_moved_records():
    assert index("out", [write_records("data/a.jsonl", "walrus"), write_records("copy.jsonl", "walrus")]).added == 5
    index("out", "data")
    assert index("out", write_records("data/a.jsonl", "seal")).changed == 5
    Path("data/a.jsonl").unlink()
    write_records("data/b.jsonl", "orca")
    assert index("out", "data").changed == 5


def test_index_replaces_a_document_that_has_the_same_url():
    index("out", write_records("a.jsonl", "walrus", ["http://a.test/"]))
    with pytest.warns(FocusWarning, match="same URL"):
        assert index("out", write_records("b.jsonl", "seal", ["http://a.test/"])).changed == 1
