"""The commands, flags and output fields that the released manual shows."""

import csv
import json
import re
from pathlib import Path

import networkx as nx
import pytest
from release import documented_names as names
from release import generated_site as pages


@pytest.mark.parametrize(("command", "flags"), names.COMMAND_FLAGS.items())
def test_command_has_its_documented_flags(cli, command, flags):
    result = cli(*command.split(), "--help")
    assert result.code == 0
    # Only an option's own row counts, not a mention in another's description.
    rows = re.findall(r"^  (-\S+(?: -\S+)*)", result.out, re.M)
    assert set(flags.split()) <= set(re.findall(r"[\w-]+", " ".join(rows)))


@pytest.mark.usefixtures("released_crawl")
def test_export_has_the_documented_formats_and_fields(cli):
    for format_name in names.EXPORT_FORMATS.split():
        assert cli("export", "crawl", "--format", format_name, "-o", format_name).code == 0
        assert Path(format_name).exists()
    fields = set(names.EXPORT_FIELDS.split())
    assert fields <= json.loads(Path("jsonl").read_bytes().splitlines()[0]).keys()
    assert fields <= set(next(csv.reader(Path("csv").read_text(encoding="utf-8").splitlines())))


@pytest.mark.usefixtures("released_crawl")
def test_search_json_has_the_documented_fields(cli):
    assert set(names.HIT_FIELDS.split()) <= cli("search", "crawl", "inverter", "--json").records()[0].keys()


@pytest.mark.usefixtures("released_crawl")
def test_status_and_explain_json_keep_their_top_level_fields(cli, expected):
    assert expected["status"].keys() <= json.loads(cli("status", "crawl", "--json").out).keys()
    explanation = json.loads(cli("explain", "crawl", pages.EDITED_URL, "--json").out)
    assert expected["explain"][pages.EDITED_URL].keys() <= explanation.keys()


@pytest.mark.usefixtures("released_crawl")
@pytest.mark.parametrize(("answer", "relevance"), [("yes", 1), ("no", 0), ("clear", pytest.approx(0.75, abs=0.249))])
def test_mark_accepts_the_documented_answer(cli, answer, relevance):
    assert cli("mark", "crawl", pages.NEGATIVE_LABEL_URL, answer).code == 0
    records = {record["url"]: record for record in cli("export", "crawl", "--all").records()}
    assert records[pages.NEGATIVE_LABEL_URL]["relevance"] == relevance


def test_graph_build_writes_the_documented_node_attributes(cli):
    assert cli("graph", "build", "--keywords", "inverter", "-o", "solar.graphml").code == 0
    [node] = nx.read_graphml("solar.graphml").nodes.values()
    assert set(names.GRAPH_NODE_ATTRIBUTES.split()) <= node.keys()


def test_score_json_names_a_record_in_source(cli):
    Path("terms.txt").write_text("inverter\n")
    Path("documents.jsonl").write_text('{"id": "a", "text": "An inverter."}\n')
    assert cli("score", "terms.txt", "documents.jsonl", "--json").records()[0]["source"] == "a"
