import subprocess
import time
from contextlib import closing

import pytest
from support import KEYWORDS, ON_TOPIC, crawl_command, distinct, html, urls_of, wait_until

import focuscrawl
from focuscrawl import Controls, FocusError, Workspace, status


def settled(workspace):
    wait_until(lambda: not workspace.standing().activity.job)
    assert workspace.standing().activity.error == ""
    return workspace.standing().status


def test_a_running_crawl_pauses_takes_seeds_blocks_and_a_budget_and_stops(new_site):
    first, second = new_site(), new_site()
    seed, controls = first.serve_tree(500, pause=0.05), Controls("out")
    with subprocess.Popen(crawl_command(seed, "out", "--concurrency", 1), stderr=subprocess.DEVNULL) as crawl:
        try:
            wait_until(lambda: len(first.log) > 3)
            controls.pause()
            wait_until(lambda: status("out").state == "paused")
            time.sleep(0.3)
            asked = len(first.log)
            time.sleep(0.7)
            controls.block(first.origin)
            controls.add_seed(second.serve_tree(500, pause=0.05))
            controls.set_budget(2_000)
            controls.unpause()
            wait_until(lambda: len(second.log) > 10)
            assert len(first.log) == asked
            assert {row.host for row in focuscrawl.overview("out").queue} == {f"127.0.0.1:{second.port}"}
            controls.unblock(f"127.0.0.1:{first.port}")
            controls.block(second.origin)
            wait_until(lambda: len(first.log) > asked)
            controls.stop()
            assert crawl.wait(30) == 0
        finally:
            crawl.kill()
    assert (status("out").state, status("out").max_pages) == ("stopped", 2_000)
    with pytest.raises(FocusError, match="No crawl is running"):
        controls.pause()
    # The stop was for that run alone. The block lasts.
    asked, budget = len(second.log), status("out").pages + 3
    assert focuscrawl.run_crawl(out="out", delay=0, max_pages=budget).pages == budget
    assert len(second.log) == asked


def test_a_workspace_resumes_with_the_limits_of_the_last_run(site):
    focuscrawl.run_crawl(keywords=KEYWORDS, seed=site.serve_tree(30), out="out", delay=0, max_pages=2, exclude="/[34]$")
    with closing(Workspace("out")) as workspace:
        workspace.resume(100)
        assert settled(workspace).state == "exhausted"
    assert {"/3", "/4"}.isdisjoint(site.requested)
    assert "/5" in site.requested


@pytest.mark.parametrize("option", [{"cookie": "a=secret"}, {"allow_private": True}])
def test_a_workspace_does_not_resume_what_it_was_not_given(site, option, tmp_path):
    focuscrawl.run_crawl(keywords=KEYWORDS, seed=site.serve_tree(3), out="out", delay=0, max_pages=1, **option)
    assert b"secret" not in (tmp_path / "out/crawl.sqlite").read_bytes()
    with closing(Workspace("out")) as workspace, pytest.raises(FocusError, match=r"used --(cookie|allow-private)"):
        workspace.resume(5)


def test_a_workspace_learns_from_examples_and_closing_it_loses_nothing(site):
    seed = site.serve_tree(3_000, pause=0.3)
    with closing(Workspace("out")) as workspace:
        workspace.start(examples=[seed, ON_TOPIC + " An inverter again."], delay=0)
        wait_until(lambda: (found := workspace.standing().status) and found.pages > 3)
        workspace.controls().pause()
        wait_until(lambda: status("out").state == "paused")
        workspace.resume(2_900)
        wait_until(lambda: status("out").max_pages == 2_900)
        assert status("out").state == "paused"
        workspace.controls().stop()
        settled(workspace)
        workspace.resume()
        workspace.controls().stop()
        assert settled(workspace).state == "stopped"
        workspace.resume()
        workspace.controls()
        workspace.edit_topic({"garlic": 2})
        wait_until(lambda: workspace.standing().activity.job == "crawling")
    assert status("out").state == "stopped"
    assert urls_of("out")[0] == seed
    assert {"inverter", "garlic"} <= {term.label for term in focuscrawl.view_topic("out").terms}


def test_learned_terms_are_accepted_or_rejected_for_good(replay):
    text = f"{ON_TOPIC} The microgrid feeds the microgrid, and the rectifier is a rectifier."
    pages = {f"http://a.example/{n}": html(distinct(text, n) + distinct("", -n) * 3, [f"/{n + 1}"]) for n in range(20)}
    replay(pages | {"http://a.example/20": html("A microgrid is a microgrid, as the microgrid shows.")}, max_pages=30)
    assert {"microgrid", "rectifier"} <= {term.label for term in focuscrawl.view_topic("out").learned}
    before = status("out").relevant
    assert (
        focuscrawl.edit_topic("out", {"microgrid": 2, "rectifier": 0, "panel": 0.5, "-flour": 1}).relevant == before + 1
    )
    view = focuscrawl.view_topic("out", around="microgrid")
    assert {"microgrid": 2, "rectifier": 0, "panel": 0.5, "flour": -1}.items() <= {
        t.label: t.weight for t in view.terms
    }.items()
    assert {"microgrid", "rectifier"}.isdisjoint(term.label for term in view.learned)
    assert "inverter" in [term.label for term in view.ego[1:]]
    with pytest.raises(FocusError, match="no term that counts"):
        focuscrawl.edit_topic("out", {term.label: 0 for term in view.terms})
