from pathlib import Path
from random import Random

import pytest
from trectools import TrecEval, TrecQrel, TrecRun

import focuscrawl
from focuscrawl import FocusError, FocusWarning
from focuscrawl.lab.judgements import read_judgements


@pytest.fixture
def collection(searcher):
    rng, words = Random(0), [f"word{number}" for number in range(25)]
    searcher({f"d{number}": " ".join(rng.choices(words, k=12)) for number in range(120)})
    Path("queries.tsv").write_text("".join(f"{n}\t{' '.join(rng.sample(words, 2))}\n" for n in range(8)))
    judged = (f"{n} 0 d{d} {rng.choice([0, 1, 2, 3])}\n" for n in range(8) for d in rng.sample(range(130), 40))
    Path("qrels.txt").write_text("".join(judged))


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("model", ["default", "boolean"])
def test_the_measures_agree_with_trectools_on_the_run_that_search_writes(collection, cli, model):
    Path("run.txt").write_text(cli("search", "out", "--queries", "queries.tsv", "--model", model).out)
    theirs = TrecEval(TrecRun("run.txt"), TrecQrel("qrels.txt"))
    expected = {
        "MAP": theirs.get_map(1_000),
        "nDCG": theirs.get_ndcg(1_000),
        "nDCG@10": theirs.get_ndcg(10),
        "P@10": theirs.get_precision(10),
    }
    ours = focuscrawl.evaluate("out", "queries.tsv", "qrels.txt", model).means().loc[model]
    assert ours.to_dict() == pytest.approx(expected)


def test_the_command_measures_and_plots_every_model(collection, cli):
    result = cli("evaluate", "out", "--queries", "queries.tsv", "--qrels", "qrels.txt", "-o", "report")
    assert [line.split()[0] for line in result.out.splitlines()][1:] == ["default", "bm25", "tfidf", "boolean", "fuzzy"]
    assert Path("report/precision-recall.png").read_bytes().startswith(b"\x89PNG")
    assert len(Path("report/curves.csv").read_text().splitlines()) == 12


def test_judgements_that_do_not_fit_are_named(collection):
    Path("qrels.txt").write_text("99 0 d1 1\n")
    with pytest.raises(FocusError, match="same query ids"):
        focuscrawl.evaluate("out", "queries.tsv", "qrels.txt")
    Path("qrels.txt").write_text("".join(f"{n} 0 other 1\n" for n in range(8)))
    with pytest.warns(FocusWarning, match="No hit is judged relevant"):
        focuscrawl.evaluate("out", "queries.tsv", "qrels.txt", "bm25")
    for text, message in {"1 0 d1 yes": "line 1.*not a judgement", "1 0 d1 1\n1 0 d1 0": "second grade"}.items():
        Path("qrels.txt").write_text(text)
        with pytest.raises(FocusError, match=message):
            read_judgements(Path("qrels.txt"))
