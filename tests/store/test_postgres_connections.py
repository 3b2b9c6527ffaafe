"""Connection URLs, schemas, poolers, and a server that hangs."""

import os
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from local_postgres import PASSWORD
from psycopg.conninfo import conninfo_to_dict
from support import ON_TOPIC, crawl_command, distinct, html, wait_until, write_warc

from focuscrawl import FocusError, status
from focuscrawl.store.address import address_of
from focuscrawl.store.database import Access
from focuscrawl.store.folder import Folder

PAGES = {f"http://a.test/{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(4)}


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://",
        "postgresql:///crawl?host=/var/run/postgresql&port=5433",
        "postgresql://%2Fvar%2Frun/crawl",
        "postgresql://db.example/crawl?user=a@b.example&password=s3cret",
        "postgresql://ada:s3cret@db.example:5433/crawl?application_name=a@b:c",
        "postgresql://db.example/a@b",
        "postgresql://ada:s3cret%40@[::1]:5433,db.example/crawl?target_session_attrs=read-write",
        "postgresql://db.example/crawl?pass%77ord=s3cret&sslmode=require&sslpassword=s3cret",
        "postgres://db.example/crawl?options=-csearch_path%3D%22Solar%22",
    ],
)
def test_address_agrees_with_libpq_and_omits_secrets(url):
    address = address_of(url)
    assert conninfo_to_dict(address.with_secrets()).items() >= conninfo_to_dict(url).items()
    assert conninfo_to_dict(address.url).items() <= conninfo_to_dict(url).items()
    assert ("s3cret" in address.url, address_of(address.url).url) == (False, address.url)


def test_crawl_works_in_a_mixed_case_schema_as_a_user_with_an_at_sign(db, postgres, replay):
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute(f"""CREATE ROLE "a@b.example" LOGIN PASSWORD '{PASSWORD}'""")
        connection.execute('CREATE SCHEMA "Solar" AUTHORIZATION "a@b.example"')
    query = f'user=a@b.example&password={PASSWORD}&options=-csearch_path%3D"Solar"'
    assert replay(PAGES, db=f"postgresql://{db.partition('@')[2]}?{query}").pages == 4
    assert PASSWORD not in Path("out/database.json").read_text()
    with Folder("out", Access.WRITE), Folder("out") as reader:
        assert reader.is_in_use()


@pytest.fixture
def start_pgbouncer(postgres, db):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("needs PgBouncer")
    processes = []

    def start(pool_mode):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        Path("pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=crawler password={PASSWORD}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = {pool_mode}\n"
        )
        user_option = ["--user=nobody"] if os.geteuid() == 0 else []
        processes.append(subprocess.Popen([program, *user_option, "pgbouncer.ini"], stderr=subprocess.PIPE))
        assert any(b"process up" in line for line in processes[-1].stderr)
        threading.Thread(target=processes[-1].stderr.read, daemon=True).start()
        return db.replace(f":{postgres.port}", f":{port}")

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("pool_mode", ["transaction", "statement"])
def test_pooling_without_sessions_is_refused(start_pgbouncer, replay, pool_mode):
    with pytest.raises(FocusError, match="pool_mode = session"):
        replay(PAGES, db=start_pgbouncer(pool_mode))


def test_crawl_works_through_session_pooling(start_pgbouncer, replay):
    assert replay(PAGES, db=start_pgbouncer("session")).pages == 4


@pytest.fixture
def relay(postgres):
    """Forwards TCP to the test server. While `is_hung` is set, it discards all data and then sets `has_discarded`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", postgres.port)) as upstream, suppress(OSError):
                peers = {self.request: upstream, upstream: self.request}
                while data := (source := select.select(list(peers), [], [])[0][0]).recv(65_536):
                    if server.is_hung.is_set():
                        server.has_discarded.set()
                    else:
                        peers[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.is_hung, server.has_discarded = True, threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("is_replay", "signal_number"), [(False, signal.SIGINT), (False, signal.SIGTERM), (True, signal.SIGTERM)]
)
def test_worker_stops_on_a_signal_while_its_query_hangs(db, postgres, relay, site, is_replay, signal_number):
    url = db.replace(f":{postgres.port}", f":{relay.server_address[1]}")
    if is_replay:
        web = {
            f"http://a.test/{number}": html(distinct(ON_TOPIC, number), [f"/{number + 1}"]) for number in range(3_000)
        }
        arguments = crawl_command("http://a.test/0", "out", "--replay", write_warc(Path("web.warc.gz"), web))
    else:
        arguments = crawl_command(site.serve_tree(400, pause=0.2), "out", "--concurrency", 1)
    with subprocess.Popen([*arguments, "--db", url], stderr=subprocess.PIPE, text=True) as worker:
        try:
            wait_until(
                lambda: Path("out/warc/00000.warc.gz").exists() and Path("out/warc/00000.warc.gz").stat().st_size
            )
            Folder("reader", db=db).close()
            wait_until(lambda: status("reader").pages)
            relay.is_hung.set()
            assert relay.has_discarded.wait(60)
            worker.send_signal(signal_number)
            stderr = worker.communicate(timeout=60)[1]
        finally:
            worker.kill()
    assert ("was not answering" in stderr, "Traceback" in stderr) == (True, False), stderr
