"""The Python names, parameters and attributes that the released manual shows."""

import inspect
import sys
import typing
from operator import attrgetter
from pathlib import Path

import pytest
from release import documented_names as names
from release import generated_site as pages
from support import write_warc

import focuscrawl

# Reads every documented attribute, so that a missing one raises.
CUSTOM_STRATEGY = """
from focuscrawl import Strategy


def record_call(name):
    with open("calls.txt", "a") as file:
        print(name, file=file)


class Custom(Strategy):
    evidence_names = ("anchor",)
    learns = True
    heeds_marks = False

    def observe(self, visit):
        record_call("observe")
        self.topic.graph, self.topic.weights, self.topic.analyzer
        visit.page.url, visit.page.title, visit.page.text, visit.candidate, visit.is_new, visit.lean
        visit.view.judgement.relevance

    def weigh(self, visit):
        for link, link_view in zip(visit.page.links, visit.view.links, strict=True):
            record_call("weigh")
            link.url, link.anchor, link.context, link.block, link.main
            for text in (link_view.url, link_view.anchor, link_view.context):
                text.terms, text.stems
        return [(0.25,) for _ in visit.view.links]

    def score(self, candidates):
        for candidate in candidates:
            record_call("score")
            candidate.url, candidate.depth, candidate.in_links, candidate.totals, candidate.best
        return [candidate.peaks[0] for candidate in candidates]

    def end_session(self):
        record_call("end_session")

    def save(self):
        return {"saved": 1}

    def restore(self, state):
        record_call(f"restore {state}")

    def reasons(self, candidate):
        return {"custom": 1.0}
"""


@pytest.fixture
def replay_options():
    write_warc(Path("web.warc.gz"), pages.build_pages(1))
    return {"out": "out", "keywords": pages.KEYWORDS, "seed": [f"{pages.SHOP}/"], "replay": "web.warc.gz"}


def find_missing_attributes(value, attribute_names):
    return [name for name in attribute_names.split() if not hasattr(value, name)]


@pytest.mark.parametrize(("name", "parameters"), names.SIGNATURES.items())
def test_callable_accepts_its_documented_parameters(name, parameters):
    signature = inspect.signature(attrgetter(name)(focuscrawl))
    positional, _, keyword_only = (part.split() for part in parameters.partition("*"))
    signature.bind(*positional, **dict.fromkeys(keyword_only))
    for documented_name, actual_name in zip(positional, signature.parameters, strict=False):
        assert documented_name in ("_", actual_name)
    signature.bind_partial(**{name: None for name in positional if name != "_"})


def test_documented_classes_are_public():
    assert all(inspect.isclass(getattr(focuscrawl, name)) for name in names.CLASSES.split())
    assert issubclass(focuscrawl.FocusError, Exception)
    assert issubclass(focuscrawl.FocusWarning, Warning)


def test_status_state_has_every_documented_value():
    assert set(names.STATES.split()) <= set(typing.get_type_hints(focuscrawl.Status)["state"])


@pytest.mark.usefixtures("replay_options")
def test_run_crawl_and_refresh_accept_every_documented_option():
    Path("seeds.txt").write_text(pages.ORIGINAL_URL)
    progress = []
    status = focuscrawl.run_crawl(on_progress=progress.append, **names.CRAWL_OPTIONS)
    assert isinstance(status, focuscrawl.Status) and progress
    assert (status.pages, status.relevant, status.state) == (3, 3, "budget")
    page = next(focuscrawl.read_pages("out"))
    assert isinstance(page, focuscrawl.CrawledPage)
    assert find_missing_attributes(page, names.EXPORT_FIELDS) == []
    assert focuscrawl.refresh("out", **names.REFRESH_OPTIONS).last_cycle.visited == 2
    assert focuscrawl.refresh("out", **names.REFRESH_OPTIONS | {"policy": "freshness"}).last_cycle.visited == 2


@pytest.mark.parametrize("strategy", names.STRATEGIES.split())
def test_run_crawl_accepts_the_documented_strategy(replay_options, strategy):
    assert focuscrawl.run_crawl(strategy=strategy, max_pages=2, **replay_options).pages == 2


@pytest.mark.parametrize("import_path", ["released:Custom", "released.Custom", "released.py:Custom"])
def test_custom_strategy_gets_every_documented_member(replay_options, import_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("released.py").write_text(CUSTOM_STRATEGY)
    try:
        for page_budget in (2, 4):
            focuscrawl.run_crawl(strategy=import_path, max_pages=page_budget, **replay_options)
    finally:
        sys.modules.pop("released", None)
    calls = set(Path("calls.txt").read_text().splitlines())
    assert calls == {"observe", "weigh", "score", "end_session", "restore {'saved': 1}"}
    page = list(focuscrawl.read_pages("out", everything=True))[-1]
    assert (page.score, focuscrawl.explain("out", page.url).reasons) == (0.25, {"custom": 1.0})


def test_topic_has_the_documented_attributes():
    Path("terms.txt").write_text("solar\ninverter\n")
    topic = focuscrawl.load_topic("terms.txt")
    assert find_missing_attributes(topic.judge(title="", text="solar"), "relevance relevant mentions") == []
    assert {node["origin"] for node in topic.graph.nodes.values()} == {"dictionary"}
    assert all(len(focuscrawl.load_topic(name).graph) > 2_600 for name in ("sports", "politics"))


def test_load_topic_accepts_every_documented_language():
    Path("terms.txt").write_text("solar\ninverter\n")
    assert all(len(focuscrawl.load_topic("terms.txt", language).graph) == 2 for language in names.LANGUAGES.split())


@pytest.mark.usefixtures("released_crawl")
def test_searcher_has_the_documented_fields_models_and_results():
    searcher = focuscrawl.Searcher("crawl")
    results = searcher.search("inverter", count=["site"])
    assert find_missing_attributes(results, "total counts suggestion hits") == []
    assert find_missing_attributes(results.hits[0], "url snippet highlights") == []
    assert [query for query in names.SEARCH_QUERIES if not searcher.search(query).total] == []
    assert [model for model in names.SEARCH_MODELS.split() if not searcher.rank("busbar", model=model)] == []
    with pytest.raises(focuscrawl.FocusError) as error:
        searcher.search("solar AND")
    assert find_missing_attributes(error.value, "start end") == []


def test_index_fields_and_evaluate_have_the_documented_results():
    Path("documents.jsonl").write_text('{"id": "a", "title": "Inverter", "text": "2020-03-24", "date": "2020-03-24"}')
    counts = focuscrawl.index("library", ["documents.jsonl"])
    assert (counts.added, counts.changed, counts.unchanged, counts.removed) == (1, 0, 0, 0)
    for field_type in names.FIELD_TYPES.split():
        focuscrawl.add_field("library", f"my_{field_type}", regex="[0-9-]+", type=field_type)
    assert len(focuscrawl.fields("library")) == 4
    Path("queries.tsv").write_text("1\tinverter\n")
    Path("qrels.txt").write_text("1 0 a 1\n")
    evaluation = focuscrawl.evaluate("library", "queries.tsv", "qrels.txt", ["bm25"])
    assert {"MAP", "nDCG", "nDCG@10", "P@10"} <= set(evaluation.means())
    assert find_missing_attributes(evaluation, "queries curves write") == []
    inspect.signature(evaluation.write).bind(folder="evaluation")


@pytest.mark.usefixtures("released_crawl")
def test_review_question_has_the_documented_attributes():
    assert find_missing_attributes(focuscrawl.Review("crawl").questions(1)[0], "url title") == []


def test_learn_topic_has_the_documented_result():
    Path("example.txt").write_text(pages.ON_TOPIC)
    learned = focuscrawl.learn_topic(["example.txt"])
    assert find_missing_attributes(learned, "graph keywords queries seeds") == []
    learned.write("solar.graphml", cut=0.2)
    assert Path("solar.graphml").is_file() and Path("solar-terms.txt").is_file()


@pytest.mark.usefixtures("replay_options")
def test_compare_accepts_every_documented_key():
    Path("labels.tsv").write_text("".join(f"{pages.SHOP}/products/{number}\tSolar\n" for number in range(5)))
    Path("topics.toml").write_text(f'[solar]\nkeywords = ["inverter"]\nbudget = 2\nseeds = [["{pages.SHOP}/"]]')
    topic = {"keywords": ["inverter"], "subjects": ["Solar"], "budget": 2, "seeds": [[f"{pages.SHOP}/"]]}
    results = focuscrawl.compare(
        strategies=["oracle"],
        baseline="bfs",
        ablations=True,
        options={"concurrency": 1, "vectors": "none"},
        random_seed=1,
        workers=1,
        labels="labels.tsv",
        topics=["solar"],
        drawn_seed_lists=0,
        transport="replay",
        numbered_urls=False,
        webs=[
            {"web": "web.warc.gz", "name": "first", "topic": {"solar": topic}},
            {"web": "web.warc.gz", "name": "second", "topics_file": "topics.toml"},
        ],
    )
    assert {"oracle", "bfs", *names.ABLATIONS.split()} <= set(results.harvest())
    assert set(names.EXPERIMENT_METRICS.split()) <= set(results.sessions)
    assert not results.summary().empty and not results.per_session(figure="precision").empty


@pytest.mark.usefixtures("released_crawl")
def test_report_writes_the_documented_files():
    focuscrawl.report(["crawl"]).write(folder="report")
    assert set(names.EXPERIMENT_FILES.split()) <= {path.name for path in Path("report").iterdir()}
