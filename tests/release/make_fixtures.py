"""Write `format_1/` with the released program (commit e81864e, installed with the extra `postgres`).

    PYTHONPATH=tests:experiments python -m release.make_fixtures RELEASE_VENV/bin/focuscrawl

The output is as the release wrote it, except that absolute paths are made relative and the host name is replaced.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from local_postgres import LocalPostgres, find_programs
from release import generated_site as pages
from support import write_vectors, write_warc

FIXTURES = Path(__file__).parent.resolve() / "format_1"
PAGE_BUDGET = 50
DOCUMENT = {"id": "manual-1", "title": "Manual", "text": "Tighten the busbar of the inverter.", "keywords": "manual"}
SEARCH_QUERIES = ("hailstorms", "busbar", "price:<102", "tags:roof", "published:2024-03-15", "site:shop.example")


def run_release(program, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [program, *map(str, arguments)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def create_crawl(run, *database_options):
    """Create the directory `crawl`. Return the time between its crawl and its refresh."""
    Path("vectors").mkdir()
    write_vectors(Path("vectors"))
    Path("documents.jsonl").write_text(json.dumps(DOCUMENT) + "\n")
    write_warc(Path("web.warc.gz"), pages.build_pages(1))
    crawl = partial(run, "crawl", "--out", "crawl", "--replay", "web.warc.gz", "--concurrency", 1, *database_options)
    crawl = partial(crawl, "--keywords", pages.KEYWORDS, "--vectors", "vectors", "--max-pages", PAGE_BUDGET)
    # The first run exhausts two small sites. The second ends at a session boundary, with URLs still queued.
    crawl("--seed", f"{pages.SHOP}/", "--seed", f"{pages.CALENDAR}/?day=0")
    run("mark", "crawl", pages.POSITIVE_LABEL_URL, "yes")
    run("mark", "crawl", pages.NEGATIVE_LABEL_URL, "no")
    crawl("--seed", f"{pages.ARCHIVE}/")
    run("field", "add", "crawl", "price", "--css", "span.price", "--type", "number")
    run("field", "add", "crawl", "tags", "--meta", "keywords", "--type", "keyword", "--many")
    since = datetime.now(UTC).isoformat()
    run("index", "crawl", "documents.jsonl")
    write_warc(Path("web.warc.gz"), pages.build_pages(2))
    run("refresh", "crawl", "--max-new", 0)
    return since


def collect_outputs(run, since):
    """Return what the release prints for the directory `crawl`."""

    def read_records(*arguments):
        return [json.loads(line) for line in run(*arguments).splitlines()]

    return {
        "since": since,
        "export": read_records("export", "crawl"),
        "export_all": read_records("export", "crawl", "--all"),
        "export_since": read_records("export", "crawl", "--since", since),
        "status": json.loads(run("status", "crawl", "--json")),
        "explain": {
            url: json.loads(run("explain", "crawl", url, "--json"))
            for url in (pages.QUEUED_URL, pages.EDITED_URL, pages.DUPLICATE_URL, pages.POSITIVE_LABEL_URL)
        },
        "search": {
            query: sorted(hit["id"] for hit in read_records("search", "crawl", query, "--json", "--limit", 100))
            for query in SEARCH_QUERIES
        },
    }


def save_crawl(run, since, output_directory):
    output_directory.mkdir(parents=True)
    run("graph", "save", "crawl", "-o", output_directory / "grown.graphml")
    outputs = json.dumps(collect_outputs(run, since), indent=1, ensure_ascii=False).replace(f"{Path.cwd()}/", "")
    (output_directory / "expected.json").write_text(outputs + "\n", encoding="utf-8")
    shutil.copytree("crawl", output_directory / "crawl", ignore=shutil.ignore_patterns("*.lock", "*-wal", "*-shm"))


def make_sqlite_fixture(run):
    since = create_crawl(run)
    run("index", "crawl", "--rebuild")  # Merges the index segments.
    with closing(sqlite3.connect("crawl/crawl.sqlite", isolation_level=None)) as connection:
        for table, column in (("settings", "value"), ("strategy_states", "state"), ("documents", "origin")):
            statement = f"UPDATE {table} SET {column} = replace({column}, ?1, '') WHERE instr({column}, ?1)"
            connection.execute(statement, [f"{Path.cwd()}/"])
        connection.execute("VACUUM")
    save_crawl(run, since, FIXTURES / "sqlite")
    shutil.copytree("vectors", FIXTURES / "vectors")


def make_postgres_fixture(run):
    output_directory = FIXTURES / "postgres"
    with LocalPostgres() as server:
        url = server.new_database()
        os.environ["PGPASSWORD"] = re.search(r":([^:]*)@", url)[1]
        save_crawl(run, create_crawl(run, "--db", url), output_directory)
        command = [find_programs() / "pg_dump", "--inserts", "--no-owner", url]
        dump = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    # psql's meta-commands and the settings of one server version would not load through a driver.
    dump = re.sub(r"^(?:--|\\(?:un)?restrict |SET ).*\n+", "", dump, flags=re.M)
    dump = dump.replace(f"{socket.gethostname()}:{Path.cwd()}", "worker.example:/srv").replace(f"{Path.cwd()}/", "")
    (output_directory / "dump.sql").write_text(dump, encoding="utf-8")
    shutil.rmtree(output_directory / "crawl/index")  # A worker's directory has none.
    link_path = output_directory / "crawl/database.json"
    link_path.write_text(re.sub(r'@[^"]*', "@db.example/solar", link_path.read_text()))


if __name__ == "__main__":
    run = partial(run_release, Path(sys.argv[1]).resolve())
    shutil.rmtree(FIXTURES, ignore_errors=True)
    for make_fixture in (make_sqlite_fixture, make_postgres_fixture):
        with tempfile.TemporaryDirectory() as work_directory, chdir(work_directory):
            make_fixture(run)
