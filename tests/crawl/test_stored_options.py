"""A crawl directory remembers restrictions and pace, and never grants a privilege."""

import json
import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import KEYWORDS, ON_TOPIC, command, distinct, html, run, scrapy_crawl, wait_until, write_warc

import focuscrawl
from focuscrawl import FocusError, FocusWarning, Workspace, status
from focuscrawl.crawl.starting import start_crawl
from focuscrawl.crawl.stored_options import load_options
from focuscrawl.options import REMEMBERED, UNLIMITED_PAGES, CrawlOptions
from focuscrawl.refreshing import cycle_options

SEED = "http://a.test/"
ARGUMENTS = {
    "same_site": True,
    "allow_domain": "b.test",
    "include": ["/docs", "/blog"],
    "exclude": "/admin",
    "max_depth": 0,
    "max_pages_per_host": 7,
    "only_language": "en",
    "follow_traps": True,
    "max_pages": 5_000,
    "max_requests": 9_000,
    "max_time": "30m",
    "max_disk": "2GB",
    "delay": 3,
    "max_rate": "2@09:00-18:00, 20",
    "concurrency": 4,
    "concurrency_per_host": 2,
    "contact": "owner@a.test",
    "outage_wait": "5m",
    "lease": "10s",
    "no_index": True,
}
SECRET_ARGUMENTS = {"proxy": "http://proxy.test:3128", "header": "X-Key: secret-value", "cookie": "id=secret-value"}


def parse_options(**arguments):
    return CrawlOptions.parse({"out": "out"} | arguments)


def open_engine(**arguments):
    """The engine does no network I/O."""
    return start_crawl(parse_options(**{"keywords": KEYWORDS, "seed": SEED} | arguments), time.time)


def run_empty_crawl(**arguments):
    engine = open_engine(**arguments)
    engine.close("stopped", time.time())
    return engine.options


def select_values(options, names=REMEMBERED):
    return {name: getattr(options, name) for name in names}


def update_setting(name, update):
    with closing(sqlite3.connect("out/crawl.sqlite")) as connection, connection:
        [(value,)] = connection.execute("SELECT value FROM settings WHERE name = ?", [name])
        connection.execute(
            "UPDATE settings SET value = ? WHERE name = ?", [json.dumps(update(json.loads(value))), name]
        )


def serve_page(site, path, links=(), **reply):
    return site.serve(path, html(distinct(ON_TOPIC, site.url(path)), links), **reply)


def test_resume_restores_every_remembered_option():
    assert set(REMEMBERED) - set(ARGUMENTS) == {"replay"}
    expected = select_values(run_empty_crawl(**ARGUMENTS))
    assert expected == select_values(parse_options(**ARGUMENTS))
    for _ in range(2):
        assert select_values(run_empty_crawl()) == expected


@pytest.mark.parametrize("style", ["none", "negation"])
def test_none_and_negation_clear_every_option_for_later_runs(style):
    run_empty_crawl(**ARGUMENTS)
    cleared = dict.fromkeys(ARGUMENTS, "none") if style == "none" else {f"no_{name}": True for name in ARGUMENTS}
    expected = select_values(parse_options()) | {"max_pages": UNLIMITED_PAGES}
    assert select_values(run_empty_crawl(**cleared)) == select_values(run_empty_crawl()) == expected


def test_explicit_option_replaces_only_its_own_value_even_with_its_default():
    expected = select_values(run_empty_crawl(**ARGUMENTS))
    run_empty_crawl(exclude="/private", delay=1, same_site=False, include=[])
    assert select_values(run_empty_crawl()) == expected | {
        "exclude": ("/private",),
        "delay": 1,
        "same_site": False,
        "include": (),
    }


def test_empty_text_neither_clears_a_restriction_nor_waives_a_secret():
    run_empty_crawl(exclude="/admin", cookie="id=1")
    with pytest.raises(FocusError, match="--cookie none"):
        run_empty_crawl(cookie="")
    assert run_empty_crawl(exclude="", cookie="id=1").exclude == ("/admin",)


def test_option_that_is_both_set_and_cleared_is_refused(cli):
    result = cli("crawl", "--out", "out", "--exclude", "/admin", "--no-exclude")
    assert result.code == 1
    assert "--exclude is given twice" in result.err


def test_refused_run_leaves_the_stored_options():
    run_empty_crawl(exclude="/admin")
    with pytest.raises(FocusError, match="different topic"):
        run_empty_crawl(exclude="none", keywords="garlic")
    assert run_empty_crawl().exclude == ("/admin",)


def test_refresh_restores_and_replaces_options_but_not_the_budgets():
    expected = select_values(run_empty_crawl(**ARGUMENTS))
    cycle = start_crawl(cycle_options("out", {"delay": 5, "max_time": "1m"}), time.time)
    cycle.close("exhausted", time.time())
    cycle_values = {"delay": 5, "max_time": 60, "max_requests": None, "max_pages": UNLIMITED_PAGES}
    assert select_values(cycle.options) == expected | cycle_values
    assert select_values(run_empty_crawl()) == expected | {"delay": 5}


@pytest.mark.parametrize("name", SECRET_ARGUMENTS)
def test_secret_must_be_given_again_or_waived(name, cli):
    run_empty_crawl(**{name: SECRET_ARGUMENTS[name]})
    assert SECRET_ARGUMENTS[name].encode() not in Path("out/crawl.sqlite").read_bytes()
    for arguments in (("crawl", "--out", "out"), ("refresh", "out")):
        result = cli(*arguments)
        [line] = result.err.splitlines()
        assert result.code == 1
        assert f"--{name} none" in line
    run_empty_crawl(**{name: SECRET_ARGUMENTS[name]})
    with pytest.raises(FocusError, match=f"--{name} none"):
        run_empty_crawl()
    assert not getattr(run_empty_crawl(**{name: "none"}), name)
    run_empty_crawl()


def test_environment_proxy_must_be_set_again_or_waived(monkeypatch):
    monkeypatch.setenv("http_proxy", SECRET_ARGUMENTS["proxy"])
    run_empty_crawl()
    run_empty_crawl()
    monkeypatch.setenv("no_proxy", "a.test")
    with pytest.raises(FocusError, match=r"http_proxy.*--proxy none"):
        run_empty_crawl()
    run_empty_crawl(no_proxy=True)
    monkeypatch.delenv("http_proxy")
    run_empty_crawl()


def test_invalid_stored_value_is_refused_and_can_be_replaced():
    run_empty_crawl()
    update_setting("last_run", lambda stored: stored | {"contact": "a@a.test\r\nCookie: a=b"})
    with pytest.raises(FocusError, match="stores an invalid option: contact"):
        run_empty_crawl()
    assert run_empty_crawl(contact="none").contact is None


def test_format_1_scope_of_a_joining_worker_is_restored():
    run_empty_crawl(delay=3)
    added_names = {"environment_proxy", "concurrency_per_host", "max_pages"}
    update_setting("last_run", lambda stored: {name: stored[name] for name in stored.keys() - added_names})
    update_setting("limits", lambda limits: limits | {"exclude": ["/admin"], "max_depth": 0, "allow_private": True})
    for _ in range(2):
        options = run_empty_crawl()
        assert (options.delay, options.exclude, options.max_depth, options.allow_private) == (3, ("/admin",), 0, False)


def test_replayed_directory_resumes_from_its_files_in_any_working_directory(replay, cli, monkeypatch):
    pages = {f"{SEED}{index}": html(distinct(ON_TOPIC, index), [f"/{index + 1}"]) for index in range(4)}
    replay(pages, max_pages=1, cookie="id=1")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert load_options(parse_options(out="../out")).replay == (str(Path("../web.warc.gz").resolve()),)
    assert focuscrawl.run_crawl(out="../out", max_pages=3).pages == 3
    with pytest.raises(FocusError, match="replayed files"):
        open_engine(out="../out", replay="none")


def test_refresh_does_not_visit_stored_pages_outside_a_narrowed_scope(replay):
    urls = [SEED, f"{SEED}admin", f"{SEED}docs", "http://b.test/"]
    replay({url: html(distinct(ON_TOPIC, url), urls) for url in urls})
    assert focuscrawl.refresh("out", exclude="/admin").last_cycle.visited == 3
    assert focuscrawl.refresh("out", same_site=True).last_cycle.visited == 2
    assert focuscrawl.refresh("out", same_site=False, exclude="none").last_cycle.visited == status("out").pages == 4


def test_first_lines_list_the_options_in_force(cli, caplog):
    write_warc(Path("web.warc.gz"), {SEED: html(ON_TOPIC)})
    start = "--keywords", KEYWORDS, "--seed", SEED, "--replay", "web.warc.gz"
    cli("crawl", "--out", "out", *start, "--same-site", "--exclude", "[?]", "--include", "a", "--delay", 3)
    replay_flag = f"--replay {Path('web.warc.gz').absolute()}"
    lines = cli("crawl", "--out", "out", "--no-same-site", "--no-include", "--cookie", "id=secret").err.splitlines()
    assert lines[:2] == [
        f"Options in force: --exclude '[?]' --max-pages 1000 --delay 3 {replay_flag}",
        "For this run only: --cookie.",
    ]
    assert (
        cli("refresh", "out", "--exclude", "none").err.splitlines()[0] == f"Options in force: --delay 3 {replay_flag}"
    )
    with caplog.at_level(logging.INFO, "focuscrawl"):
        focuscrawl.run_crawl(out="out", max_pages="none")
    assert caplog.messages == [f"Options in force: --delay 3 {replay_flag}"]


def resume_with_command():
    lines = run(command("crawl", "--out", "out", "--max-pages", 9)).stderr.splitlines()
    assert lines[0].startswith("Options in force: --same-site")
    assert lines[1].startswith("Seeds on private addresses: 127.0.0.1:")


def resume_with_scrapy():
    assert "Options in force: --same-site" in scrapy_crawl(out="out", max_pages=9).stderr


def resume_with_python():
    focuscrawl.run_crawl(out="out", max_pages=9)


def resume_with_workspace():
    with closing(Workspace("out")) as workspace:
        workspace.resume(9)
        wait_until(lambda: not workspace.standing().activity.job)


@pytest.mark.parametrize("resume", [resume_with_command, resume_with_scrapy, resume_with_python, resume_with_workspace])
def test_live_resume_keeps_scope_pace_and_contact(resume, site):
    seed = serve_page(site, "/", ["/admin/delete?id=1", "/1"])
    serve_page(site, "/1", ["/admin/2"])
    run_empty_crawl(seed=seed, same_site=True, exclude="/admin", delay=1.2, contact="owner@a.test", max_pages=1)
    resume()
    assert site.requested == ["/robots.txt", "/", "/1"]
    assert min(site.gaps()) >= 1.2
    assert {request.headers["From"] for request in site.log} == {"owner@a.test"}


def test_allow_private_is_not_inherited_by_refresh_or_crawl(new_site):
    site, other_site = new_site(), new_site()
    seed = serve_page(site, "/", [serve_page(other_site, "/", ["/1"])])
    focuscrawl.run_crawl(keywords=KEYWORDS, seed=seed, out="out", delay=0, allow_private=True, max_pages=2)
    other_site.log.clear()
    with pytest.warns(FocusWarning, match="--allow-private"):
        assert focuscrawl.refresh("out").last_cycle.visited == 1
    with pytest.warns(FocusWarning, match="--allow-private"):
        focuscrawl.run_crawl(out="out", max_pages=9)
    assert other_site.requested == []
    result = run(command("refresh", "out", "--allow-private"))
    assert "For this run only: --allow-private." in result.stderr
    assert "/" in other_site.requested


def test_scrapy_project_settings_only_tighten_and_command_line_settings_replace(site):
    run_empty_crawl(seed=serve_page(site, "/"), delay=0.2, concurrency=8, max_depth=2)
    Path("project.py").write_text(
        "from focuscrawl.settings import *\n"
        "DOWNLOAD_DELAY, CONCURRENT_REQUESTS, DEPTH_LIMIT, CONCURRENT_REQUESTS_PER_DOMAIN = 0, 4, 0, 1\n"
    )
    names = "delay", "concurrency", "max_depth", "concurrency_per_host"
    for settings, expected in (((), (0.2, 4, 2, 1)), (("-sDOWNLOAD_DELAY=0", "-sDEPTH_LIMIT=0"), (0, 4, None, 1))):
        arguments = command("crawl", "focus", "-aout=out", *settings, module="scrapy")
        assert run(arguments, SCRAPY_SETTINGS_MODULE="project").returncode == 0
        assert tuple(select_values(load_options(parse_options()), names).values()) == expected


def test_scrapy_default_authorization_header_counts_as_a_secret(site):
    setting = '-sDEFAULT_REQUEST_HEADERS={"Authorization": "Bearer secret-value"}'
    assert scrapy_crawl(setting, seed=serve_page(site, "/"), out="out", delay=0).returncode == 0
    assert site.log[-1].headers["Authorization"] == "Bearer secret-value"
    result = scrapy_crawl(out="out")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "--header none" in line


def test_joining_worker_inherits_options_and_changes_only_explicit_ones(db):
    first = open_engine(db=db, **ARGUMENTS, cookie="id=1")
    expected = select_values(first.options)
    with pytest.raises(FocusError, match="--cookie none"):
        open_engine(db=db, out="second")
    second = open_engine(db=db, out="second", concurrency=9, max_pages=6_000, cookie="none")
    expected |= {"concurrency": 9, "max_pages": 6_000}
    assert select_values(second.options) == expected
    assert second.scope.limits == first.scope.limits
    for worker in (second, first):
        worker.close("stopped", time.time())
    with pytest.raises(FocusError, match="--cookie none"):
        run_empty_crawl(db=db)
    assert select_values(run_empty_crawl(db=db, cookie="id=1")) == expected


def test_joining_worker_raises_the_budget_with_an_explicit_default(db):
    workers = [open_engine(db=db, max_pages=50), open_engine(db=db, max_pages=1_000)]
    assert status("out").max_pages == 1_000
    for worker in workers:
        worker.abandon()


def test_rejoining_worker_keeps_its_own_options(db):
    first = open_engine(db=db, exclude="/admin")
    second = open_engine(db=db, exclude="none", cookie="id=1")
    first.abandon()
    rejoined = start_crawl(first.options, time.time, again=True)
    assert rejoined.scope.limits.exclude == ["/admin"]
    for worker in (rejoined, second):
        worker.abandon()


@pytest.mark.parametrize("host", ["169.254.7.7", "[fe80::7]", "[::ffff:169.254.7.7]"])
def test_stored_seed_grants_its_own_port_and_no_link_local_address(host):
    seeds = [f"http://{host}/", "http://10.0.0.7:81/", "http://intranet.test/"]
    for arguments, expected in (({"seed": seeds}, True), ({}, False), ({"allow_private": True}, True)):
        engine = open_engine(**arguments)
        engine.close("stopped", time.time())
        scope = engine.scope
        assert scope.allows_address(engine.scope.limits.trusted_seeds[0]) == expected
        assert scope.allows_connection("intranet.test", 80, host.strip("[]")) == expected
        assert scope.allows_connection("intranet.test", 80, "10.0.0.7")
        assert scope.allows_address("http://10.0.0.7:81/a")
        assert scope.allows_address("http://10.0.0.7:82/") == ("allow_private" in arguments)
