import os
import pty
import subprocess
from random import Random

import pytest
from support import command, crawl_command, distinct, found, html, urls_of, wait_until

import focuscrawl
from focuscrawl import FocusError, Review, Searcher

A = "http://a.example/"
KINDS = {"roof": "rooftop installer kilowatt tariff meter", "toy": "plastic robot remote gadget birthday"}


def story(kind, number):
    """The keywords cannot tell the two kinds apart."""
    words = " ".join(Random(number).sample(KINDS[kind].split(), 4))
    return distinct(
        f"There is a battery and a panel in it, as the {words} would have the {words}. "
        + "An inverter. " * (number % 3),
        (kind, number),
    )


@pytest.fixture
def review(replay):
    pages = {f"{A}{kind}{number}": html(story(kind, number)) for kind in KINDS for number in range(15)}
    replay(
        {A: html("Index.", [*pages, "/copy"])} | pages | {f"{A}copy": pages[f"{A}toy0"]}, strategy="bfs", max_pages=40
    )
    return Review("out")


def verdicts():
    return {page.url: (page.relevance, page.relevant) for page in focuscrawl.read_pages("out", everything=True)}


def relevant():
    """As every reader of the folder sees it."""
    urls = sorted(page.url for page in focuscrawl.read_pages("out"))
    assert sorted(found(Searcher("out"), "relevant:true")) == urls
    assert focuscrawl.status("out").relevant == len(urls)
    return urls


def test_a_few_answers_teach_what_the_keywords_cannot(review):
    wanted = sorted(f"{A}roof{number}" for number in range(15))
    assert relevant() != wanted
    for _ in range(12):
        [page] = review.questions(1)
        review.mark(page.url, "roof" in page.url)
    assert relevant() == wanted
    assert len(review.marks()) == 12
    focuscrawl.rescore("out")
    assert relevant() == wanted


def test_one_mark_does_not_overturn_the_graph(review):
    before = relevant()
    review.mark(max(before, key=verdicts().get), False)
    assert len(relevant()) >= 0.7 * len(before) > 5


def test_it_asks_about_the_pages_nearest_the_threshold(review):
    distances = sorted(abs(relevance - 0.5) for url, (relevance, _) in verdicts().items() if "copy" not in url)
    questions = review.questions(5)
    assert [abs(page.relevance - 0.5) for page in questions] == distances[:5]
    assert review.questions(4, skip=[questions[0].url]) == questions[1:]


def test_marks_hold_and_undoing_them_restores_every_verdict(review):
    before = verdicts()
    review.mark(A, True)
    review.mark("a.example/toy2", False)
    review.mark(A, False)
    assert (verdicts()[A], verdicts()[f"{A}toy2"]) == ((0, False), (0, False))
    assert focuscrawl.explain("out", A).page["mark"] is False
    assert review.undo() == A
    assert verdicts()[A] == (1, True)
    review.mark(A, None)
    assert [page.url for page in review.marks()] == [f"{A}toy2"]
    for _ in range(3):
        review.undo()
    assert verdicts() == before
    assert relevant() == sorted(url for url, (_, is_relevant) in before.items() if is_relevant)


def test_the_threshold_does_what_its_preview_says(review):
    threshold = sorted(relevance for relevance, _ in verdicts().values())[-5]
    before, preview = relevant(), review.preview(threshold)
    assert (preview.current_relevant, sum(preview.histogram)) == (len(before), 31)
    assert relevant() == before
    review.set_threshold(threshold)
    assert len(relevant()) == preview.relevant != len(before)
    assert {page.url for page in preview.flips} <= set(before) ^ set(relevant())


def test_what_cannot_be_marked_is_refused(review):
    for action, message in [
        (lambda: review.mark(f"{A}absent", True), "has not fetched"),
        (lambda: review.mark(f"{A}copy", True), "a duplicate"),
        (review.undo, "no mark to undo"),
        (lambda: review.set_threshold(60), "between 0 and 1"),
    ]:
        with pytest.raises(FocusError, match=message):
            action()


def test_the_commands_ask_only_on_a_terminal(review, cli):
    assert len(cli("review", "out", "--count", 3).out.splitlines()) == 3
    first, second, third = (page.url for page in review.questions(3))
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nu\ns\nwhat\nn\nq\n")
    subprocess.run(command("review", "out"), stdin=theirs, stderr=theirs, check=True, timeout=60)
    for end in (ours, theirs):
        os.close(end)
    assert [(page.url, page.mark) for page in review.marks()] == [(second, False)]
    assert cli("mark", "out", first, "yes").code == cli("mark", "out", "--undo").code == 0
    assert cli("mark", "out", third, "maybe").code == 1
    assert [each["url"] for each in cli("mark", "out", "--json").records()] == [second]


@pytest.mark.parametrize("wanted", KINDS)
def test_marks_reorder_a_running_crawl_and_judge_its_later_pages(site, wanted):
    for kind in KINDS:
        site.serve(f"/{kind}", html(story(kind, 1), [f"/{kind}/{number}" for number in range(40)]))
        for number in range(40):
            site.serve(f"/{kind}/{number}", html(story(kind, number + 2)), pause=0.15)
    roof, toy = site.url("/roof"), site.url("/toy")
    with subprocess.Popen(
        crawl_command(roof, "out", "--seed", toy, "--concurrency", 1), stderr=subprocess.DEVNULL
    ) as crawl:
        try:
            wait_until(lambda: len(site.log) > 4 and len(urls_of("out")) > 2)
            controls = focuscrawl.Controls("out")
            controls.pause()
            for kind in KINDS:
                Review("out").mark(site.url(f"/{kind}"), kind == wanted)
            wait_until(lambda: all(wanted in row.url for row in focuscrawl.overview("out").queue))
            before = len(site.log)
            controls.unpause()
            wait_until(lambda: len(site.log) > before + 10)
            controls.stop()
            assert crawl.wait(30) == 0
        finally:
            crawl.kill()
    assert {path.split("/")[1] for path in site.requested[before : before + 10]} == {wanted}
    assert site.url(f"/{wanted}") in relevant()
