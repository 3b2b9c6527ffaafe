import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from parser_tasks import echo, echo_items, get_pid, trigger_fault
from support import HTML, KEYWORDS, ON_TOPIC, ROOT, run, wait_until

from focuscrawl import FocusError
from focuscrawl.pages.response import Response
from focuscrawl.parser_pool.asyncio_pool import AsyncParserPool
from focuscrawl.parser_pool.pool import CRASH, OUT_OF_MEMORY, TIMEOUT, ParseFailure, ParserPool
from focuscrawl.topics.loading import keyword_graph
from focuscrawl.topics.reading import create_analysis_pool, read_response
from focuscrawl.topics.topic import Topic

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA, SIGIO and /proc")
IMPORT_PATH = os.pathsep.join([str(ROOT), str(ROOT / "tests")])


def map_blocking(function, arguments, *context, **options):
    with ParserPool(function, *context, **options) as pool:
        return [result for _, result in pool.map(arguments)]


def map_async(function, arguments, *context, **options):
    async def call_all():
        with AsyncParserPool(function, *context, **options) as pool:
            return await asyncio.gather(*map(pool.call_async, arguments))

    return asyncio.run(call_all())


@pytest.fixture(params=[map_blocking, map_async])
def map_in_pool(request):
    return request.param


def has_exited(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("spin", TIMEOUT),
        ("block", TIMEOUT),
        ("crash", CRASH),
        pytest.param("allocate", OUT_OF_MEMORY, marks=linux_only),
        ("panic", ParseFailure("Panic in the parser", "message")),
        ("print", "print"),
    ],
)
def test_pool_confines_fault_to_its_task(map_in_pool, fault, expected, capfd):
    assert map_in_pool(echo, ["a", fault, "b", fault, fault, "c"]) == ["a", expected, "b", expected, expected, "c"]
    assert capfd.readouterr() == ("", "")


def test_pool_keeps_order_with_messages_larger_than_its_pipes(map_in_pool):
    rng = Random(1)
    arguments = [str(index) * rng.choice([1, 10, 2**20]) for index in range(50)]
    assert map_in_pool(echo, arguments, "!") == [argument + "!" for argument in arguments]


def test_pool_reports_result_of_wrong_type(map_in_pool):
    failure, result = map_in_pool(echo, [1, "a"])
    assert (failure.reason, result) == ("the parser's result was malformed", "a")


@pytest.mark.parametrize("fault", ["crash", "panic"])
def test_pool_raises_when_worker_fails_to_start(map_in_pool, fault):
    with pytest.raises(FocusError, match="failed to start"):
        map_in_pool(echo, ["a"], fault, warm_up=trigger_fault)


@pytest.mark.parametrize("fault", ["spin", "crash", pytest.param("allocate", marks=linux_only)])
def test_pool_returns_items_before_last_checkpoint(map_in_pool, fault):
    partial, failure, complete = map_in_pool(echo_items, [["a", "b", fault, "c"], [fault, "a"], ["a", "b", "c"]])
    assert (partial, type(failure), complete) == (["a", "b"], ParseFailure, ["a", "b", "c"])


def test_map_raises_input_error_after_earlier_results():
    results = []
    with ParserPool(echo) as pool, pytest.raises(ZeroDivisionError):
        results.extend(pool.map([1, 2, 0, 4], lambda number: str(4 // number)))
    assert results == [(1, "4"), (2, "2")]


def test_pool_reuses_idle_worker_unless_it_has_exited():
    [first_pid] = map_blocking(get_pid, [None])
    assert map_blocking(get_pid, [None]) == [first_pid]
    os.kill(first_pid, signal.SIGKILL)
    os.waitid(os.P_PID, first_pid, os.WEXITED | os.WNOWAIT)
    [second_pid] = map_blocking(get_pid, [None])
    assert isinstance(second_pid, int)


def test_abandoned_map_leaks_no_result_to_next_pool():
    with ParserPool(echo) as pool:
        next(pool.map(["a"] * 100))
    assert map_blocking(echo, ["b"]) == ["b"]


def test_pools_in_threads_are_independent():
    with ThreadPoolExecutor(3) as executor:
        results = list(executor.map(lambda suffix: map_blocking(echo, ["a"] * 50, suffix), "123456"))
    assert results == [[f"a{suffix}"] * 50 for suffix in "123456"]


def test_pool_works_in_unguarded_script_and_its_forked_child():
    Path("script.py").write_text(
        "import os\n"
        "from parser_tasks import get_pid\n"
        "from focuscrawl.parser_pool.pool import ParserPool\n"
        "def print_worker_pid():\n"
        "    with ParserPool(get_pid) as pool:\n"
        "        print(pool.call(None), flush=True)\n"
        "print_worker_pid()\n"
        "if os.fork():\n"
        "    os.wait()\n"
        "print_worker_pid()\n"
    )
    result = run([sys.executable, "script.py"], PYTHONPATH=IMPORT_PATH)
    before_fork, in_child, after_fork = result.stdout.split()
    assert (before_fork == after_fork != in_child, result.stderr) == (True, "")


@linux_only
def test_busy_worker_exits_when_parent_is_killed():
    script = (
        "import parser_tasks, focuscrawl.parser_pool.pool as module;"
        "module.ParserPool(parser_tasks.write_pid_and_spin).call('pid')"
    )
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": IMPORT_PATH}) as parent:
        wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
        parent.kill()
    wait_until(lambda: has_exited(Path("pid").read_text()))


def test_analysis_pool_matches_analysis_in_process():
    rng = Random(5)
    pieces = [
        "<p>",
        "<br>",
        "<li>",
        "<nav>",
        "<pre>\n",
        "<a href=/a>",
        "<a href=b rel=nofollow>",
        "</a>",
        "é",
        ON_TOPIC,
    ]
    bodies = ["<p>First line<p><a href=/a>Second line</a>"]
    bodies += ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(300)]
    responses = [Response("http://a.test/", 200, HTML, body.encode()) for body in bodies]
    topics = [Topic(keyword_graph(KEYWORDS))]
    with create_analysis_pool(topics) as pool:
        assert list(pool.map(responses)) == [(response, read_response(response, topics)) for response in responses]
