import signal
import subprocess
import time
from collections import Counter
from itertools import count
from pathlib import Path

import psycopg
import pytest
from local_postgres import PASSWORD
from support import KEYWORDS, OFF_TOPIC, ON_TOPIC, command, distinct, found, html, run, urls_of, wait_until
from warcio.archiveiterator import ArchiveIterator

import focuscrawl
from focuscrawl import Controls, FocusError, FocusWarning, Searcher, status
from focuscrawl.crawl.starting import start_crawl
from focuscrawl.errors import LostContactError
from focuscrawl.options import CrawlOptions
from focuscrawl.pages.response import Response
from focuscrawl.topics.reading import read_response


def page_at(url, sites=8):
    """An endless web, in which each page links to its own site and to two others."""
    host, _, number = url.removeprefix("http://s").partition(".test/")
    targets = [f"http://s{(int(host) + step) % sites}.test/{3 * int(number) + step + 1}" for step in range(3)]
    return html(distinct(f"{ON_TOPIC} Perovskite perovskite." if int(number) % 2 else OFF_TOPIC, url), targets)


class Driven:
    """A worker that is stepped by hand."""

    def __init__(self, db, out="out", web=page_at, again=False, **more):
        given = {"keywords": KEYWORDS, "seed": "http://s0.test/0", "out": out, "db": db, "delay": 0} | more
        self.clock, self.web, self.asked = count(time.time(), 0.3), web, []
        self.core = start_crawl(CrawlOptions.parse(given), time.time, again=again)

    def step(self):
        now = next(self.clock)
        self.core.commit_if_due(now)
        for fetch in list(iter(lambda: self.core.next_fetch(now), None)):
            body = fetch.url and self.web(fetch.address)
            response = Response(fetch.address, 200, (), body.encode()) if body else Response(fetch.address, 404)
            self.core.on_response(fetch, response, body and read_response(response, self.core.topics), now)
            if self.core.folder.database.is_writing(self.core.folder.db):
                self.core.commit_if_due(now)
            self.asked.append(fetch.address)
        return self.core.ending(now)

    def close(self, ending="stopped"):
        self.core.close(ending, next(self.clock))


def finish(*workers):
    running, endings = list(workers), set()
    for _ in range(500):
        for worker in running[:]:
            if ending := worker.step():
                worker.close(ending)
                endings.add(ending)
                running.remove(worker)
    assert not running
    return endings


def sql(db, statement):
    with psycopg.connect(db) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def test_workers_share_the_sites_and_an_exact_budget(db):
    workers = [Driven(db, max_pages=101), Driven(db), Driven(db, "other", max_pages=50)]
    assert len(status("out").workers) == 3
    assert finish(*workers) == {"budget"}
    asked = [url for worker in workers for url in worker.asked]
    assert len(asked) == len(set(asked)) == status("out").requests == 101 + 8
    assert min(len(worker.asked) for worker in workers) > 15
    assert len(set(urls_of("other"))) == 101
    ended = status("other")
    assert (ended.state, ended.workers, [each.pages for each in ended.sessions]) == ("budget", [], [11] * 9 + [2])
    assert sql(db, "SELECT min(json_array_length(links)) FROM pages") == [(3,)]


def test_the_budget_of_requests_is_exact_too(db):
    workers = [Driven(db, max_requests=37), Driven(db), Driven(db)]
    assert finish(*workers) == {"max-requests"}
    assert sum(len(worker.asked) for worker in workers) == 37


def test_workers_end_together_when_no_link_is_left(db):
    def web(url):
        return page_at(url) if int(url.rpartition("/")[2]) < 40 else None

    assert finish(*(Driven(db, web=web) for _ in range(3))) == {"exhausted"}
    assert (status("out").pages, status("out").queued) == (40, 0)


def test_what_one_learns_reaches_one_that_fetches_nothing(db):
    busy, idle = (Driven(db, web=lambda url: page_at(url, sites=1), max_pages=60) for _ in range(2))
    finish(busy, idle)
    assert [] in (busy.asked, idle.asked)
    for worker in (busy, idle):
        assert "perovskit" in worker.core._steering._strategies[0].graph()


def test_a_worker_past_its_lease_asks_for_nothing_and_commits_nothing(db):
    stalled = Driven(db, max_pages=50)
    while not stalled.core._intake.rows:
        stalled.step()
    assert stalled.core.next_fetch(next(stalled.clock) + 30) is None
    sql(db, "UPDATE workers SET expires_at = 0")
    other = Driven(db, max_pages=50)
    with pytest.raises(LostContactError, match="lease"):
        stalled.step()
    stalled.core.abandon()
    finish(other)
    assert len(set(urls_of("out"))) == len([url for url in other.asked if "robots" not in url]) == 50


def test_one_who_comes_back_alone_keeps_the_budget_and_the_pause(db):
    first = Driven(db, max_pages=50)
    Controls("out").pause()
    first.core.abandon()
    back = Driven(db, again=True)
    assert (status("out").state, status("out").max_pages) == ("paused", 50)
    back.close()


def test_a_replay_outlives_a_restart(db, postgres, web, web_warc):
    restarts = [postgres]

    def restart(progress):
        if progress.pages > 20 and restarts:
            restarts.pop().stop()
            postgres.start()

    options = {"seed": web.seeds, "replay": web_warc, "db": db, "max_pages": 60, "on_progress": restart}
    with pytest.warns(FocusWarning, match="Lost the connection"):
        assert focuscrawl.run_crawl(keywords="planet", out="out", **options).state == "budget"
    assert len(set(urls_of("out"))) == 60


def test_orders_reach_every_worker_and_one_who_joins_changes_nothing(db):
    workers = [Driven(db, max_pages=5_000, same_site=True)]
    Controls("out").pause()
    workers.append(Driven(db, same_site=True))
    for worker in workers * 5:
        worker.step()
    assert (status("out").state, status("out").max_pages) == ("paused", 5_000)
    Controls("out").add_seed("http://s1.test/1")
    Controls("out").set_budget(30)
    Controls("out").unpause()
    finish(*workers)
    assert Counter(url.split("/")[2] for url in urls_of("out")).keys() == {"s0.test", "s1.test"}


def test_another_machine_reads_the_whole_crawl(db, cli):
    finish(Driven(db, max_pages=20))
    assert cli("status", "elsewhere", "--db", db, "--json").records()[0]["pages"] == 20
    assert len(found(Searcher("elsewhere"), "perovskite")) == status("out").relevant > 0
    assert focuscrawl.explain("elsewhere", urls_of("out")[-1]).best_in_links
    with pytest.warns(FocusWarning, match="Copy it from"):
        focuscrawl.export("elsewhere", "pages", format="markdown")
    assert all("Perovskite" in path.read_text() for path in Path("pages").iterdir())
    assert "00000.warc.gz is not all here" in cli("rescore", "elsewhere").err


def test_a_wrong_database_gets_a_clear_message_without_the_password(db, postgres, cli, replay):
    strangers = postgres.new_database()
    sql(strangers, "CREATE TABLE invoices (id int)")
    for url, message in {
        postgres.url("absent"): 'database "absent" does not exist',
        db.replace(PASSWORD, f"{PASSWORD}@/#%zz"): "password authentication failed",
        db.replace(f":{postgres.port}", ":1"): "Cannot reach",
        db.replace("postgresql", "mysql"): "not given as a PostgreSQL URL",
        db.replace("@127.0.0.1", ""): "not given as a PostgreSQL URL",
        f"{db}?colour=red": "colour",
        f"{db}?sslmode=bad": "Write it like",
        f"{db.replace(f':{PASSWORD}', '')}?password=a&{PASSWORD}": "password authentication failed",
        strangers: "not a focuscrawl database",
        postgres.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0"): "not in UTF-8",
        db: "holds no crawl yet",
    }.items():
        result = cli("status", "new", "--db", url)
        [line] = result.err.splitlines()
        assert (result.code, message in line, PASSWORD in line) == (1, True, False), line
    for arguments in (["status", db], ["status", "new", db], ["crawl", "--out", db], ["crawl", db, "--out", "new"]):
        assert PASSWORD not in cli(*arguments).err
    assert list(Path().iterdir()) == []
    replay({"http://a.test/": html()})
    with pytest.raises(FocusError, match="keeps its crawl in SQLite"):
        Driven(db)


def test_a_folder_or_a_topic_of_another_crawl_is_refused(db, postgres):
    finish(Driven(db, max_pages=2))
    with pytest.raises(FocusError, match="different topic"):
        Driven(db, "other", keywords="garlic")
    with pytest.raises(FocusError, match="another crawl"):
        Driven(postgres.new_database())
    assert status("out").pages == 2
    stored = Path("out/warc/00000.warc.gz").read_bytes()
    Path("out/database.json").unlink()
    with pytest.raises(FocusError, match="not empty"):
        Driven(postgres.new_database())
    assert Path("out/warc/00000.warc.gz").read_bytes() == stored


def test_a_frozen_worker_keeps_nobody_out_after_its_lease(db):
    frozen = Driven(db, lease=2)
    while not frozen.asked:
        frozen.step()
    wait_until(lambda: status("out").state == "killed")
    focuscrawl.rescore("out")
    frozen.core.abandon()


def test_a_kill_a_freeze_and_a_restart_lose_nothing_and_breach_no_delay(db, postgres, new_site):
    sites, budget, delay = [new_site() for _ in range(9)], 330, 0.5
    for index, site in enumerate(sites):
        for number in range(100):
            links = [sites[(index + step) % 9].url(f"/{(2 * number + step) % 100}") for step in range(4)]
            site.serve(f"/{number}", html(distinct(ON_TOPIC, (index, number)), links))
    arguments = command("crawl", "--keywords", KEYWORDS, "--seed", sites[0].url("/1"), "--out", "out", "--db", db)
    arguments += ["--allow-private", f"--delay={delay}", f"--max-pages={budget}", "--lease=3"]
    killed, frozen, spared = workers = [
        subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) for _ in range(3)
    ]

    def wait_for_pages(more):
        goal = sum(len(site.log) for site in sites) + more
        wait_until(lambda: sum(len(site.log) for site in sites) >= goal)

    try:
        wait_for_pages(30)
        wait_until(lambda: sql(db, "SELECT count(DISTINCT worker_id) FROM sites") == [(3,)])
        killed.kill()
        frozen.send_signal(signal.SIGSTOP)
        wait_until(lambda: sql(db, "SELECT count(*) FROM workers") == [(1,)])
        frozen.send_signal(signal.SIGCONT)
        wait_for_pages(30)
        postgres.stop()
        time.sleep(1)
        postgres.start()
        messages = [worker.communicate(timeout=90)[1] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert (frozen.returncode, spared.returncode) == (0, 0), messages
    assert "Lost the connection" in messages[2]
    focuscrawl.attach("out", db)
    stored = urls_of("out")
    assert len(stored) == len(set(stored)) == budget
    assert min(gap for site in sites for gap in site.gaps()) >= delay
    archived = []
    for path in Path("out/warc").iterdir():
        with path.open("rb") as file:
            archived += [each.rec_headers["WARC-Target-URI"] or "robots.txt" for each in ArchiveIterator(file)]
    assert sorted(url for url in archived if not url.endswith("robots.txt")) == sorted(stored)
    files = [path.read_bytes() for path in Path("out").rglob("*") if path.is_file()]
    assert not any(PASSWORD in text for text in (*messages, repr(files), repr(sql(db, "SELECT * FROM settings"))))
    assert "PGPASSWORD" in run(command("status", "out"), PGPASSFILE="none").stderr
    assert run(command("status", "out"), PGPASSWORD=PASSWORD).returncode == 0
