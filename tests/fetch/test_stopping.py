import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import ON_TOPIC, crawl_command, html, run, urls_of, wait_until

from focuscrawl import status

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds child processes through /proc")


def state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[:2]
    except OSError:
        return "Z", 0
    return state, int(parent)


def descendants(pid):
    children = [int(path.name) for path in Path("/proc").glob("[0-9]*") if state_and_parent(path.name)[1] == pid]
    return children + [each for child in children for each in descendants(child)]


def kill_and_see_children_end(process):
    children = descendants(process.pid)
    process.kill()
    assert children
    wait_until(lambda: all(state_and_parent(child)[0] == "Z" for child in children))


@needs_proc
def test_kills_lose_nothing_and_leave_no_child(site):
    arguments = crawl_command(site.serve_tree(400, pause=0.02), "out")
    committed = []
    for requests in (1, 90, 320):
        with subprocess.Popen(arguments) as process:
            wait_until(lambda: len(site.log) >= requests)  # noqa: B023
            kill_and_see_children_end(process)
        assert status("out").state == "killed"
        assert urls_of("out")[: len(committed)] == committed
        committed = urls_of("out")
    assert len(committed) > 100
    assert run(arguments).returncode == 0
    assert sorted(urls_of("out")) == sorted(site.url(f"/{number}") for number in range(400))
    assert len(site.log) <= 400 + 3 * 100


@needs_proc
def test_a_crawl_from_python_ends_with_its_program(site):
    program = f"import focuscrawl; focuscrawl.run_crawl(keywords='sun', seed={site.serve_tree(99)!r}, out='out')"
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        wait_until(lambda: site.log)
        kill_and_see_children_end(process)
    assert status("out").state == "killed"


def test_ctrl_c_stops_cleanly_though_a_server_hangs(site):
    site.serve("/slow", html(), pause=600)
    site.serve("/slow", html())
    arguments = crawl_command(site.serve("/", html(ON_TOPIC, ["/slow"])), "out")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        wait_until(lambda: "/slow" in site.requested)
        assert status("out").state == "running"
        os.killpg(process.pid, signal.SIGINT)
        messages = process.communicate()[1]
    assert process.returncode == 130
    assert "Run the same command to resume" in messages
    assert "Traceback" not in messages
    assert (status("out").state, status("out").urls) == ("interrupted", {"fetched": 1, "queued": 1})
    assert run(arguments).returncode == 0
    assert site.requested == ["/robots.txt", "/", "/slow", "/slow"]
