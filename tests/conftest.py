import json
import os
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest
from local_postgres import LocalPostgres, find_programs
from support import KEYWORDS, ROOT, Site, write_vectors, write_warc

from focuscrawl import Searcher, index, run_crawl
from focuscrawl.cli import run
from focuscrawl.lab.generated import generate_web


@pytest.fixture(autouse=True)
def _own_folder_and_no_network(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # No test downloads word vectors, or finds those that this machine may hold.
    for name, value in {"FOCUSCRAWL_VECTORS": "none", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": tmp_path / "hub"}.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def data():
    folder = Path(os.environ.get("FOCUSCRAWL_DATA", ROOT.parent / "shared"))
    if not (folder / "formats").is_dir():
        pytest.skip("needs the public test data: set FOCUSCRAWL_DATA")
    return folder


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("needs PostgreSQL's server programs")
    with LocalPostgres() as server:
        yield server


@pytest.fixture
def db(postgres):
    return postgres.new_database()


@pytest.fixture
def new_site():
    sites = []

    def start(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield start
    for each in sites:
        each.close()


@pytest.fixture
def site(new_site):
    return new_site()


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capfd):
    """Runs a command in this process, so not for live crawls."""

    def call(*arguments):
        return Result(run(list(map(str, arguments))), *capfd.readouterr())

    return call


@pytest.fixture
def replay():
    """Crawls a dict of pages from its first URL into the folder `out`, one request at a time."""

    def crawl(pages, *topic, **options):
        warc = write_warc(Path("web.warc.gz"), pages)
        defaults = {"keywords": None if topic else KEYWORDS, "seed": [next(iter(pages))], "concurrency": 1}
        return run_crawl(*topic, **defaults | {"out": "out", "replay": warc} | options)

    return crawl


@pytest.fixture(scope="session")
def web():
    return generate_web(500, rng=Random(1))


@pytest.fixture(scope="session")
def web_warc(web, tmp_path_factory):
    return write_warc(tmp_path_factory.mktemp("web") / "pages.warc.gz", web.pages)


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    return write_vectors(tmp_path_factory.mktemp("vectors"))


@pytest.fixture
def searcher():
    """Indexes a dict from ids to texts, or to whole records, into the folder `out`."""

    def build(documents, **options):
        records = ({"id": name} | ({"text": it} if isinstance(it, str) else it) for name, it in documents.items())
        Path("documents.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        index("out", "documents.jsonl", **options)
        return Searcher("out")

    return build
