import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from support import OFF_TOPIC, ON_TOPIC, crawl_command, distinct, found, html, pdf, run, urls_of, wait_until, write_warc

import focuscrawl
from focuscrawl import FocusError, FocusWarning, Searcher, index
from focuscrawl.search.state import read_state
from focuscrawl.store.added import Additions
from focuscrawl.store.layout import INDEX_LOCK
from focuscrawl.store.locks import lock

A = "http://a.example/"
WEB = {
    A: html(distinct(ON_TOPIC, 0), {"/soup": "zebra dish", "/copy": "x", "/hidden": "x", "/late": "x"}, "Home"),
    f"{A}soup": html(distinct(OFF_TOPIC, 1), title="Soup"),
    f"{A}copy": html(distinct(OFF_TOPIC, 1), title="Soup"),
    f"{A}hidden": html("A secret.", head='<meta name="robots" content="noindex">'),
    f"{A}late": html(distinct("Later.", 2), {"/": "walrus"}),
}


def test_a_crawl_leaves_an_index_of_its_real_pages_and_their_anchors(replay):
    replay(WEB, strategy="bfs")
    assert read_state(Path("out")).version.pages >= len(WEB)
    pages = Searcher("out")
    assert sorted(found(pages, "*")) == [A, f"{A}late", f"{A}soup"]
    assert found(pages, "anchor:zebra") == [f"{A}soup"]
    assert found(pages, "anchor:walrus") == [A]
    assert (
        found(pages, 'topic:"solar power"') == found(pages, "relevant:true") == found(pages, "relevance:>=0.5") == [A]
    )
    assert pages.search("*", count="topic").counts == {"topic": {"solar power": 1}}


def test_an_anchor_that_is_found_later_reaches_a_page_that_is_indexed(replay):
    replay(WEB, strategy="bfs", max_pages=2)
    pages = Searcher("out")
    assert found(pages, "anchor:walrus") == []
    replay(WEB, strategy="bfs", max_pages=9)
    assert found(pages, "anchor:walrus") == [A]


def test_rescoring_changes_pages_in_place(replay):
    replay(WEB, strategy="bfs")
    focuscrawl.rescore("out", keywords="garlic, butter, onions")
    assert found(Searcher("out"), "topic:garlic") == [f"{A}soup"]
    assert Searcher("out").search("*").total == 3


@pytest.mark.parametrize("harm", ["never built", "deleted", "state", "meta", "segments", "behind", "ahead"])
def test_the_index_mends_itself(replay, harm):
    replay(WEB, strategy="bfs", max_pages=1, no_index=harm == "never built")
    shutil.copytree("out", "early")
    replay(WEB, strategy="bfs", max_pages=9, no_index=harm in ("never built", "behind"))
    if harm == "deleted":
        shutil.rmtree("out/index")
    if harm == "ahead":
        shutil.copy("early/crawl.sqlite", "out")
    for file in Path("out/index").glob(
        {"state": "state.json", "meta": "*/meta.json", "segments": "*/*.term"}.get(harm, "-")
    ):
        file.write_bytes(b"{")
    assert Searcher("out").search("*").total == (1 if harm == "ahead" else 3)
    assert len(list(Path("out/index").glob("[0-9]*"))) == 1


def test_searches_at_once_all_wait_for_an_index_that_is_behind(replay):
    replay(WEB, strategy="bfs", max_pages=1)
    replay(WEB, strategy="bfs", max_pages=9, no_index=True)
    with ThreadPoolExecutor() as pool, lock(Path("out", INDEX_LOCK)):
        totals = [pool.submit(lambda: Searcher("out").search("*").total) for _ in range(3)]
        assert not wait(totals, 0.3).done
    assert [total.result() for total in totals] == [3, 3, 3]


def test_a_date_that_names_no_day_is_told(searcher):
    with pytest.warns(FocusWarning, match="no one day"):
        pages = searcher({"1": {"text": "x", "date": "March 4, 2020"}, "2": {"text": "x", "date": "03/04/2020"}})
    assert found(pages, "published:2020") == ["1"]


def test_pages_are_searchable_while_the_crawl_runs_and_all_are_after_a_kill(site):
    seed = site.serve_tree(400, pause=0.05)
    with subprocess.Popen(crawl_command(seed, "out", "--concurrency", 1), stderr=subprocess.DEVNULL) as crawl:
        try:
            wait_until(lambda: (state := read_state(Path("out"))) and state.version.pages)
            pages = Searcher("out")
            early = pages.search("*").total
            focuscrawl.add_field("out", "dish", regex="garlic", type="keyword")
            wait_until(lambda: pages.search("dish:garlic").total > early)
            assert crawl.poll() is None
        finally:
            crawl.kill()
    assert sorted(found(pages, "*")) == sorted(urls_of("out"))


def test_a_site_needs_no_topic(site):
    site.serve("/", html(distinct(OFF_TOPIC, 0), ["/a", "/b", "http://elsewhere.example/"]))
    site.serve("/a", html(distinct("Walrus.", 1), ["/deep"]))
    site.serve("/b", html(distinct("Seal.", 2)))
    site.serve("/deep", html(distinct("Krill.", 3)))
    options = {"seed": site.url("/"), "out": "out", "same_site": True, "delay": 0, "concurrency": 1}
    focuscrawl.run_crawl(strategy="dfs", max_pages=2, **options)
    ended = focuscrawl.run_crawl(max_pages=9, **options)
    assert (ended.pages, ended.relevant) == (4, 4)
    assert site.requested == ["/robots.txt", "/", "/a", "/deep", "/b"]
    assert found(Searcher("out"), "krill") == [site.url("/deep")]
    assert focuscrawl.explain("out", site.url("/b")).page["relevant"]
    assert focuscrawl.rescore("out", keywords="garlic, butter, onions").relevant == 1


@pytest.mark.parametrize("options", [{}, {"same_site": True, "strategy": "adaptive"}])
def test_a_forgotten_topic_is_still_refused(replay, options):
    with pytest.raises(FocusError, match="No topic was given"):
        replay(WEB, keywords=None, **options)
    assert not Path("out").exists()


def test_local_files_are_added_changed_and_removed_in_place():
    notes = Path("my notes")
    notes.mkdir()
    (notes / "a.html").write_text(html("Walrus tusks.", title="Ivory"))
    (notes / "b.txt").write_text("Seal pups.")
    (notes / "c.pdf").write_bytes(pdf("Krill swarms."))
    write_warc(notes / "d.warc.gz", {A: html("Orca pods.")})
    assert index("out", notes) == Additions(added=4)
    pages = Searcher("out")
    assert [(hit.title, hit.url) for hit in pages.search("seal").hits] == [("b", (notes / "b.txt").resolve().as_uri())]
    assert pages.search("walrus krill orca").total == 3
    (notes / "b.txt").write_text("Narwhal pups.")
    (notes / "c.pdf").write_bytes(b"%PDF-1.4 damaged")
    (notes / "log.jsonl").write_text('{"event": "login"}')
    (notes / ".git").mkdir()
    (notes / ".git/e.txt").write_text("Hidden.")
    with pytest.warns(FocusWarning, match="Left out"):
        assert index("out", notes.resolve()) == Additions(changed=1, unchanged=2)
    assert index("copy", "out") == Additions(added=4)
    (notes / "c.pdf").unlink()
    (notes / "log.jsonl").unlink()
    assert index("out", notes) == Additions(unchanged=3, removed=1)
    assert [pages.search(query).total for query in ("seal", "krill", "narwhal", "*")] == [0, 0, 1, 3]
    assert index("out", remove=[A, "my notes/a.html"]) == Additions(removed=2)
    shutil.rmtree(notes)
    index("out", rebuild=True)
    assert [hit.title for hit in pages.search("*").hits] == ["b"]


def test_a_bad_record_adds_nothing(searcher):
    pages = searcher({"1": "walrus"})
    Path("more.jsonl").write_text('{"id": 2, "text": "seal"}\n' * 200 + "{broken\n")
    with pytest.raises(FocusError, match="line 201"):
        index("out", "more.jsonl")
    assert found(pages, "*") == ["1"]


def test_documents_and_a_crawl_share_a_folder(searcher, replay):
    pages = searcher({"1": "walrus", f"{A}soup": "an old copy"})
    assert replay(WEB, strategy="bfs", max_pages=2).pages == 2
    for rebuild in (False, True):
        index("out", rebuild=rebuild)
        assert sorted(found(pages, "*")) == ["1", A, f"{A}soup"]
        assert found(pages, "old") == []


def test_words_are_stemmed_in_the_language_of_the_folder(searcher):
    pages = searcher({"1": "Die alten Häuser", "2": "die Katze"})
    assert found(pages, "Haus") == []
    index("out", language="German")
    assert found(pages, "die Haus") == ["1"]


def test_a_search_imports_nothing_heavy(searcher):
    searcher({str(n): "walrus" for n in range(5)})
    code = "import sys, focuscrawl.cli as c; c.run(['search', 'out', 'walrus']); print(*sys.modules)"
    loaded = run([sys.executable, "-c", code]).stdout.split()
    assert "tantivy" in loaded
    assert {"sqlalchemy", "networkx", "scipy", "rich", "nltk", "tldextract"}.isdisjoint(loaded)


def test_a_folder_that_is_not_ours_is_left_alone():
    Path("other").mkdir()
    Path("other/a.txt").write_text("x")
    for action in (lambda: Searcher("other"), lambda: index("other", "other"), lambda: Searcher("none")):
        with pytest.raises(FocusError, match="not a crawl folder"):
            action()
    assert [str(path) for path in Path().rglob("*")] == ["other", "other/a.txt"]
