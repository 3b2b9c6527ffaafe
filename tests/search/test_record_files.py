from pathlib import Path

import pytest

from focuscrawl import FocusError
from focuscrawl.lab.judgements import read_judgements
from focuscrawl.search.runs import read_queries


def write_file(text, name="input.tsv"):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


@pytest.mark.parametrize(
    "text",
    [
        "solar power\t1\nbattery\t2\n",
        "solar\tq1\nsolar\tq2\n",
        "top 10 panels\tT-1\nwindows 11\tT-2\nwind\tT-3\n",
        "windows 11\t1\n",
        "solar power\ta\nwind\tb\n",
    ],
)
@pytest.mark.parametrize("suffix", ["tsv", "csv"])
def test_read_queries_rejects_swapped_columns(text, suffix):
    with pytest.raises(FocusError, match="line 1: the columns seem swapped"):
        read_queries(write_file(text, f"queries.{suffix}"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("query\tid\nsolar power\t1\n", {"1": "solar power"}),
        ("1\t1984\n2\th5n1\n", {"1": "1984", "2": "h5n1"}),
        ("Topic 1\tsolar\n", {"Topic 1": "solar"}),
        ("a\tsolar\nb\twind power\n", {"a": "solar", "b": "wind power"}),
        ('```\n1.0\t"a ""b"" c"\n2.0\t"x" y\n```\n', {"1": 'a "b" c', "2": '"x" y'}),
        ("My queries\n\n1\tsolar\n", {"1": "solar"}),
    ],
)
def test_read_queries_reads_common_forms(text, expected):
    assert read_queries(write_file(text)) == expected


def test_search_warns_of_empty_run(searcher, cli):
    searcher({"a": "solar"})
    result = cli("search", "out", "--queries", write_file("solar\tfirst\n"))
    assert (result.out, "no query has a hit, such as 'first'" in result.err) == ("", True)


@pytest.mark.parametrize(
    "text",
    [
        "1 0 7 2\n",
        "1,0,7,2\n",
        "1;7;2E+00\n",
        "1.0\t7.0\t2.0\n",
        "score\tcorpus-id\tnote\tquery-id\n2\t7\tsee above\t1\n",
        "Assessments\n\nAnfrage Dokument Wert\n1 7 2\n",
    ],
)
def test_read_judgements_reads_common_forms(text):
    assert read_judgements(write_file(text)) == {"1": {"7": 2}}


def test_read_judgements_escapes_spaces_as_a_run_does():
    assert read_judgements(write_file("1\tannual report\t1\n")) == {"1": {"annual%20report": 1}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no judgements"),
        ("1 0 a 1\n1 0 1\n", "line 2.*3 columns, not 4"),
        ("1\ta\tabout 1\n", "grade 'about 1'"),
        ("1\ta\t0.5\n", "grade '0.5'"),
        ("1\ta\t1\n#N/A\tb\t1\n", "line 2.*spreadsheet error"),
    ],
)
def test_read_judgements_names_the_cause(text, message):
    with pytest.raises(FocusError, match=message):
        read_judgements(write_file(text))
