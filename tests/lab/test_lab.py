import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_rel
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC, ROOT, command, distinct, html, run, urls_of, write_warc

from focuscrawl import Candidate, FocusError, compare, report, run_crawl
from focuscrawl.lab import generated
from focuscrawl.lab.inference import against
from focuscrawl.lab.labels import Labels
from focuscrawl.lab.oracle import KNOWLEDGE, Oracle
from focuscrawl.pages.response import Response
from focuscrawl.store.warc import Archive
from focuscrawl.topics.topic import NoTopic

A = "http://a.test"


@pytest.fixture
def labelled(web, web_warc):
    Path("web").mkdir()
    shutil.copy(web_warc, "web")
    labels = "".join(f"{url}\t{'Science.Space' if url in web.relevant else 'Other'}\n" for url in web.pages)
    Path("web/subjects.tsv").write_text(f"url\tsubject\n{labels}")
    Path("web/space.txt").write_text(generated.KEYWORDS.replace(", ", "\n"))
    topic = f'subjects = ["Science."]\nbudget = 40\nseeds = {json.dumps([web.seeds, web.seeds[:1]])}\n'
    Path("web/topics.toml").write_text(
        f'[space]\nkeywords = "space.txt"\n{topic}[food]\nkeywords = ["garlic"]\n{topic}'
    )
    return Path("web")


def test_compare_writes_both_figures_with_their_tables(cli, labelled, web):
    Path("e.toml").write_text('web = "web"\nstrategies = ["filters", "bfs"]\n')
    assert cli("compare", "e.toml", "-o", "plots").code == 0
    sessions = pd.read_csv("plots/sessions.csv")
    assert len(sessions) == 2 * 2 * 2 * 10
    trial = sessions.query("strategy == 'filters' and topic == 'space' and trial == 1")
    assert trial["recall"].iloc[-1] == pytest.approx(trial["relevant"].sum() / len(web.relevant), abs=1e-4)
    harvest = pd.read_csv("plots/topics.csv", index_col="topic")
    assert harvest.at["space", "filters"] > 2 * harvest.at["space", "bfs"]
    for figure in ("precision", "recall", "harvest"):
        assert list(pd.read_csv(f"plots/{figure}.csv")) == ["session", "filters", "bfs"]
        assert Path(f"plots/{figure}.png").read_bytes().startswith(b"\x89PNG")


def test_several_webs_with_ablations_and_the_oracle(labelled):
    Path("e.toml").write_text(
        'strategies = ["oracle"]\nbaseline = "bfs"\nablations = true\ntopics = ["space"]\nweb = "web"\n'
        '[[webs]]\n[[webs]]\nname = "<b>=opaque"\nnumbered_urls = true\n'
    )
    progress = []
    results = compare("e.toml", on_progress=lambda *counts: progress.append(counts))
    assert progress[-1] == (2 * 2 * 9,) * 2
    plain, opaque = (row for _, row in results.harvest().iterrows())
    assert plain.idxmax() == opaque.idxmax() == "oracle"
    assert opaque["partition-only"] < plain["partition-only"] / 2
    assert opaque[["ego-only", "no-partition", "bfs"]].tolist() == plain[["ego-only", "no-partition", "bfs"]].tolist()
    assert results.sessions["web_hash"].nunique() == 1
    results.write("out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert ("<b>" in page, "&lt;b&gt;=opaque" in page, page.count("data:image/png")) == (False, True, 7)


def test_results_do_not_depend_on_the_workers_and_follow_the_random_seed(labelled):
    keys = {"strategies": ["adaptive"], "topics": ["space"], "drawn_seed_lists": 1}
    one, two, other = (
        compare(labelled, workers=workers, random_seed=seed, **keys).sessions
        for workers, seed in ((1, 5), (2, 5), (1, 6))
    )
    pd.testing.assert_frame_equal(one, two)
    assert len(set(one["seeds"]) | set(other["seeds"])) == 4
    assert set(one["random_seed"]) == {5}


def test_a_crawl_folder_is_a_web_with_its_own_topic_and_seeds(web, web_warc):
    run_crawl(keywords=generated.KEYWORDS, seed=web.seeds, replay=web_warc, out="crawl", strategy="bfs", max_pages=200)
    Path("mine.txt").write_text("\n".join(web.relevant))
    with pytest.raises(FocusError, match="Name your labels"):
        compare("crawl")
    sessions = compare("crawl", labels="mine.txt", strategies=["filters"]).sessions
    assert sessions["pages"].sum() == 50
    inside = web.relevant.intersection(urls_of("crawl"))
    assert sessions["recall"].iloc[-1] == sessions["relevant"].sum() / len(inside) > 0.5


def test_failures_count_as_requests_and_coverage_counts_relevant_pages_only():
    cooking = f"{OFF_TOPIC} Garlic and butter."
    pages = {f"{A}/": html("", ["/absent", "/gone", "/1", "http://b.test/", "http://c.test/"])}
    pages |= {f"{A}/gone": Response(f"{A}/gone", 404), f"{A}/1": html(ON_TOPIC)}
    write_warc(Path("w.warc.gz"), pages | {"http://b.test/": html(cooking), "http://c.test/": html()})
    Path("labels.txt").write_text(f"{A}/1\nhttp://b.test/\n")
    Path("t.csv").write_text("term,group\nbattery,power\ngarlic,food\ntulip,plants\n")
    topic = {"mixed": {"keywords": "t.csv", "budget": 4, "seeds": [[f"{A}/"]]}}
    sessions = compare(web="w.warc.gz", labels="labels.txt", topic=topic, strategies=["bfs"]).sessions
    assert sessions["requests"].sum() == 9  # With three robots.txt.
    assert sessions.iloc[-1][["harvest", "per_request", "hosts", "partitions"]].tolist() == [2 / 4, 2 / 9, 2, 2]


def test_intervals_and_tests_agree_with_scipy():
    samples = pd.DataFrame({"new": [0.5, 0.7, 0.4, 0.9], "same": [0.2, 0.5, 0.3, 0.4], "old": [0.2, 0.5, 0.3, 0.4]})
    table, expected = against(samples, "old"), ttest_rel(samples["new"], samples["old"])
    assert table.at["new", "p"] == pytest.approx(2 * expected.pvalue)
    assert table.at["new", "gain"] - table.at["new", "gain_margin"] == pytest.approx(expected.confidence_interval().low)
    assert (table.at["new", "wins"], table.at["same", "p"]) == (4, 1)
    assert against(samples[:1], "old")[["margin", "p"]].isna().all(axis=None)


def test_the_oracle_is_refused_outside_the_lab(replay):
    for name in ("oracle", "focuscrawl.lab.oracle:Oracle"):
        with pytest.raises(FocusError, match=r"Unknown strategy|needs labels"):
            replay({f"{A}/": html()}, strategy=name)


def test_the_strategy_in_the_docs_runs_in_the_lab_and_live(labelled, site, cli):
    [code] = re.findall(r"```python\n(# mine.py.*?)```", (ROOT / "docs/scoring.md").read_text("utf-8"), re.S)
    assert len(code.splitlines()) <= 20
    Path("study").mkdir()
    Path("study/mine.py").write_text(code)
    Path("study/e.toml").write_text('web = "../web"\nstrategies = ["mine:Anchors", "bfs"]\ntopics = ["space"]\n')
    harvest = compare("study/e.toml").harvest().iloc[0]
    assert harvest["mine:Anchors"] > 2 * harvest["bfs"]
    links = {site.serve("/1", html()): "garlic", site.serve("/2", html()): "battery"}
    options = {"keywords": KEYWORDS, "seed": site.serve("/", html("", links)), "out": "out", "delay": 0}
    run_crawl(strategy="study.mine.Anchors", max_pages=2, **options)
    assert site.requested[1:] == ["/", "/2"]

    # Reading or resuming a folder, which may be a stranger's, runs no code that the folder names.
    Path("study/mine.py").write_text("open('ran', 'w')")
    assert "anchor" in run(command("explain", "out", site.url("/2"))).stdout
    with pytest.raises(FocusError, match=r"add --strategy study\.mine\.Anchors"):
        run_crawl(**options)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("class S: pass", "is not a strategy"),
        ("class T: pass", "Cannot load.*AttributeError"),
        ("class S(", "Cannot load.*SyntaxError"),
        ("class S(Strategy):\n def score(self, urls): return [float('nan')] * len(urls)", "from 0 to 1"),
        ("class S(Strategy):\n evidence_names = ('x',)\n def score(self, urls): return []", "each of evidence_names"),
    ],
)
def test_a_faulty_strategy_is_named(replay, body, message):
    Path("own.py").write_text(f"from focuscrawl import Strategy\n{body}")
    with pytest.raises(FocusError, match=message):
        replay({f"{A}/": html("", ["/1"])}, strategy="own.py:S")


def test_the_script_in_experiments(labelled):
    result = run([sys.executable, ROOT / "experiments/filters_vs_best_first.py", labelled, "plots"])
    assert "best-first" in result.stdout
    assert Path("plots/recall-by-topic.png").exists()


def test_http_comes_near_replay(labelled):
    live, replayed = (
        compare(labelled, strategies=["filters"], topics=["space"], transport=way).harvest().iat[0, 0]
        for way in ("http", "replay")
    )
    assert live == pytest.approx(replayed, abs=0.15)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('web = "web"\nstrategy = ["bfs"]', "unknown field `strategy`"),
        ('web = "web"\nstrategies = ["bestfirst"]', "Did you mean 'best-first'"),
        ('web = "web"\ntopics = ["spcae"]', "Did you mean 'space'"),
        ('web = "nowhere"', "Cannot read"),
        ('strategies = ["bfs"]', "names no web"),
        ('web = "web"\n[[webs]]\n[[webs]]', "same name"),
        ('web = "web"\noptions = {max_pages = 5}', "The lab sets max_pages"),
        ('web = "web"\noptions = {concurency = 5}', "Did you mean 'concurrency'"),
        ("web = ", "not valid TOML"),
    ],
)
def test_a_mistaken_experiment_is_named(labelled, content, message):
    Path("e.toml").write_text(content)
    with pytest.raises(FocusError, match=message):
        compare("e.toml")


@pytest.fixture
def two_crawls(replay):
    """bfs gets /, /1 and /2; filters gets /, /3 and /1. /2 and /3 are on topic."""
    pages = {f"{A}/": html("", {"/1": "x", "/2": "x", "/3": "battery"}), f"{A}/1": html(OFF_TOPIC)}
    for strategy in ("bfs", "filters"):
        replay(
            pages | {f"{A}/{n}": html(distinct(ON_TOPIC, n)) for n in (2, 3)},
            out=strategy,
            strategy=strategy,
            max_pages=3,
        )
    return ["bfs", "filters"]


def test_without_labels_recall_is_pooled_and_the_plot_says_so(two_crawls):
    results = report(two_crawls)
    assert results.per_session("precision").to_dict("list") == {"bfs": [0, 0, 1], "filters": [0, 1, 0]}
    assert results.per_session("recall").to_dict("list") == {"bfs": [0, 0, 0.5], "filters": [0, 0.5, 0.5]}
    assert "own judgement" in results.basis
    assert "pooled" in results.basis


@pytest.mark.parametrize(
    ("name", "content", "subjects"),
    [
        ("l.txt", f"{A}/1\n{A}/9\n", []),
        ("l.csv", f"URL;Relevant\n{A}/1;Yes\n{A}/2;no\n{A}/9;1\n", []),
        ("l.tsv", f"{A}/1\tEnergy.Sun\n{A}/2\tFood\n{A}/9\tEnergy\n", ["energy"]),
        ("l.tsv", f"url\tsubject\n{A}/1\tSolar power\n{A}/2\tFood\n{A}/9\tsolar power\n", []),
    ],
)
def test_labels_overrule_the_crawls(two_crawls, name, content, subjects):
    Path(name).write_text(content)
    assert report(two_crawls, name, subjects).per_session("recall").to_dict("list") == {
        "bfs": [0, 0.5, 0.5],
        "filters": [0, 0, 0.5],
    }


def test_labels_of_another_web_are_refused(two_crawls):
    Path("l.txt").write_text("http://b.test/1\n")
    with pytest.raises(FocusError, match="no page on the hosts"):
        report(two_crawls, "l.txt")


def test_demo(cli):
    assert cli("demo").code == 0
    harvest = pd.read_csv("focuscrawl-demo/topics.csv").iloc[0]
    assert harvest["filters"] > harvest["best-first"] > 0
    assert len(Path("focuscrawl-demo/pages.jsonl").read_bytes().splitlines()) > 100
    assert Path("focuscrawl-demo/precision.png").exists()


@pytest.mark.parametrize(
    "text",
    [
        "url,relevant\nhttp://a.test/1,1.0\nhttp://a.test/2,0.0\nhttp://a.test/3,\n",
        "url;relevant\nhttp://a.test/1;1,00E+00\nhttp://a.test/2;0,00E+00\n",
        "Science.Space,http://a.test/1\nArts.Music,http://a.test/2\n",
    ],
)
def test_labels_as_spreadsheets_write_them(tmp_path, text):
    (path := tmp_path / "labels.csv").write_text(text)
    assert Labels(path).relevant(["science"]) == {"http://a.test/1"}


def test_a_stray_label_among_verdicts_is_named(tmp_path):
    (path := tmp_path / "labels.csv").write_text("url,relevant\na.test/1,1\na.test/2,0\na.test/3,maybe\n")
    with pytest.raises(FocusError, match="line 4: 'maybe' is neither yes nor no"):
        Labels(path)


def test_the_oracle_looks_through_pages_that_are_not_relevant():
    pages = {
        f"http://a.test/{name}": html(links=links) for name, links in {"x": [], "hub": ["/good"], "good": []}.items()
    }
    with KNOWLEDGE.set((Archive([write_warc(Path("web.warc.gz"), pages)]), frozenset(["http://a.test/good"]))):
        dead_end, hub, good = Oracle(NoTopic("en")).score([Candidate(url, 1, 1, (), ()) for url in pages])
    assert dead_end < hub < good
