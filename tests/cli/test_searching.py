from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _pages(searcher):
    pages = {f"https://s{n % 2}.example/{n}": {"title": f"Page {n}", "text": f"walrus tusk{n}"} for n in range(12)}
    searcher(pages | {"my id": {"title": "\x1b[2J", "text": "A \x1b]0;x\x07 seal."}})


def test_hits_are_shown_with_highlights_counts_and_the_way_on(cli):
    result = cli("search", "out", "walrus", "-tusk3", "--limit", 4, "--page", 2)
    assert result.out.startswith("5. Page ")
    assert result.out.count("**walrus**") == 4
    assert result.err == "Hits 5 to 8 of 11. For more, add --page 3.\nBy site: s0.example 6, s1.example 5\n"
    assert "\x1b" not in cli("search", "out", "seal").out
    assert cli("search", "out", "walrsu") == (0, "", "No hits.\nDid you mean: walrus\n")


def test_json_has_a_line_for_each_hit_or_count(cli):
    [hit] = cli("search", "out", "tusk3", "--json").records()
    assert (hit["url"], hit["title"], hit["snippet"]) == ("https://s1.example/3", "Page 3", "walrus tusk3")
    assert hit["score"] > 0
    assert cli("search", "out", "tusk3", "--json", "--count", "site").records() == [
        {"field": "site", "value": "s1.example", "count": 1}
    ]


@pytest.mark.parametrize("arguments", [["walrus AND"], ["walrus", "--jsno"], ["x", "--queries", "q.tsv"], []])
def test_a_mistake_gets_one_line(cli, arguments):
    result = cli("search", "out", *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)


@pytest.mark.parametrize(
    "text",
    [
        '7\t-seal AND "(x # y\n8\twalrus\n9\t?\n',
        "\ufeffqid\tquery\r\n7\tseal\r\n\r\n8\twalrus\r\n",
        "7 a seal, then\n8;walrus",
        "query\tid\nseal\t7\nwalrus\t8\n",
    ],
)
def test_queries_in_plain_language_give_a_trec_run(cli, text):
    Path("q.tsv").write_text(text, "utf-8")
    rows = [line.split() for line in cli("search", "out", "--queries", "q.tsv", "--limit", 5).out.splitlines()]
    assert rows[0][:4] == ["7", "Q0", "my%20id", "1"]
    assert [(row[0], row[3]) for row in rows[1:]] == [("8", str(rank)) for rank in range(1, 6)]
    scores = [float(row[4]) for row in rows[1:]]
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize("text", ["", "a seal\n", "1\tseal\n1\twalrus\n", "1\tseal\tnotes\n"])
def test_a_query_file_that_is_unclear_is_refused(cli, text):
    Path("q.tsv").write_text(text)
    result = cli("search", "out", "--queries", "q.tsv")
    assert (result.code, result.out) == (1, "")
    assert "q.tsv" in result.err


def test_the_field_commands(cli):
    added = cli("field", "add", "out", "tusks", "--regex", r"tusk(\d+)", "--type", "number")
    assert "tusks has a value on 12 of 13 pages" in added.err
    assert "tusks: 11" in cli("search", "out", "tusks:>10").out
    assert [each["name"] for each in cli("field", "list", "out", "--json").records()] == ["tusks"]
    assert cli("field", "remove", "out", "tusks").code == 0
    assert "no fields" in cli("field", "list", "out").err
