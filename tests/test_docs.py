"""The manual's examples run, with loopback servers for its sites, and its links and its reference are whole."""

import re
import shlex
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt
from support import OFF_TOPIC, ON_TOPIC, ROOT, command, distinct, html, run, wait_until, write_warc
from typer.main import get_command

import focuscrawl
from focuscrawl.cli import INTERRUPTED, app
from focuscrawl.lab.server import LoopbackServer
from focuscrawl.topics.loading import BUILT_IN

NOT_RUN = ("python3 -m venv ", ". .venv/bin/activate", "pip install ", "pytest", "sudo ")
STAND_INS = re.compile(r"https?://(?:en\.wikipedia\.org|example\.org|a\.example)(?=/)")
DATABASE = re.compile(r"postgresql://\S+")
BUILT_IN_NAME = re.compile(rf"\b(?:{'|'.join(BUILT_IN)})\b")
FILE_NAME = re.compile(r"# ([\w/-]+\.(?:py|toml|txt))\b")

README, REFERENCE = ROOT / "README.md", ROOT / "docs/reference.md"


def text_of(page):
    return page.read_text(encoding="utf-8")


# In the order of the README's table: later pages use what earlier ones made.
PAGES = [README, *(ROOT / path for path in re.findall(r"^\| \[.*?\]\((docs/.*?)\)", text_of(README), re.M))]
SHARED = [ROOT / "docs/scale.md"]
# The benchmarks take many minutes, on data that is not in the repository.
ALONE = [page for page in PAGES if page not in SHARED and page.name != "benchmarks.md"]


class Block(NamedTuple):
    place: str
    language: str
    code: str


def blocks_of(page):
    fences = [token for token in MarkdownIt().parse(text_of(page)) if token.type == "fence"]
    return [Block(f"{page.name}, line {fence.map[0] + 1}", fence.info, fence.content) for fence in fences]


def on_loopback(code, origin, db=None):
    code = STAND_INS.sub(origin, code).replace("--host 0.0.0.0", "--host 127.0.0.1")
    code = DATABASE.sub(db, code) if db else code
    elsewhere = [url for url in re.findall(r"\w+://[^\s\"']*", code) if not (url.startswith(f"{origin}/") or url == db)]
    elsewhere += [seed for seed in re.findall(r"\bseed[= ]([\w.:/-]+)", code) if not seed.startswith(f"{origin}/")]
    assert not elsewhere, f"No loopback server stands in for {elsewhere}"
    assert not ("run_crawl" in code and BUILT_IN_NAME.search(code)), "A built-in topic's own seeds are real sites"
    return code


class Reader:
    """Does what the pages say. A block that starts with a comment naming a file is saved as that file."""

    def __init__(self, site, cli, monkeypatch):
        self.site, self.cli, self.monkeypatch = site, cli, monkeypatch

    def follow(self, pages, db=None):
        for block in [block for page in pages for block in blocks_of(page)]:
            try:
                self.follow_block(block, db)
            except Exception as error:
                error.add_note(f"In the block at {block.place}")
                raise

    def follow_block(self, block, db):
        named = FILE_NAME.match(block.code)
        if not (block.language or named):  # A synopsis, or output.
            return
        code = on_loopback(block.code, self.site.origin, db)
        if named:
            Path(named[1]).write_text(code, encoding="utf-8")
        elif block.language == "python":
            exec(compile(code, block.place, "exec"), {"input": lambda prompt: "y"})
        else:
            assert block.language == "sh", "Only sh and python blocks run. Start any other with its file's name"
            for line in re.split(r"\n| && ", code):
                line = line.removeprefix(".venv/bin/")
                if not line.startswith(NOT_RUN) and (words := shlex.split(line, comments=True)):
                    self.type(words)

    def type(self, words):
        match words:
            case ["export", setting]:
                self.monkeypatch.setenv(*setting.split("=", 1))
            case [*before, ">", path]:
                Path(path).write_text(self.type(before), encoding="utf-8")
            case ["scrapy", "crawl", *rest]:
                seed = [f"-aseed={self.site.url('/')}"] * lacks_seeds(rest)
                return self.in_child(command("crawl", *rest, *seed, "-adelay=0", module="scrapy"))
            case ["focuscrawl", "serve", *rest]:
                self.start_and_stop(["serve", *rest, "--port", "0"], "http://127.0.0.1:")
            case ["focuscrawl", "refresh", *rest] if "--every" in rest:
                self.start_and_stop(["refresh", *rest, "--delay", "0"], "pages visited")
            case ["focuscrawl", ("crawl" | "refresh") as name, *rest] if "--replay" not in rest:
                seed = ["--seed", self.site.url("/")] * (name == "crawl" and lacks_seeds(rest))
                return self.in_child(command(name, *rest, *seed, "--delay", "0"))
            case ["focuscrawl", name, *rest]:
                result = self.cli(name, *rest, *["--delay", "0"] * (name == "learn"))
                assert result.code == 0, f"{shlex.join(words)}\n{result.err}"
                return result.out
            case _:
                raise AssertionError(f"This test cannot run {shlex.join(words)}")
        return ""

    def in_child(self, arguments):
        result = run(arguments)
        assert result.returncode == 0, f"{shlex.join(arguments)}\n{result.stderr}"
        return result.stdout

    def start_and_stop(self, arguments, sign_of_life):
        log = Path("running.log")
        with log.open("w") as file, subprocess.Popen(command(*arguments), stdout=file, stderr=file) as process:
            try:
                wait_until(lambda: sign_of_life in log.read_text() or process.poll() is not None)
                process.send_signal(signal.SIGINT)
                assert process.wait(30) in (0, INTERRUPTED) and sign_of_life in log.read_text(), log.read_text()
            finally:
                process.kill()


def lacks_seeds(arguments):
    """Whether a crawl would start from a built-in topic's own seeds, which are real sites."""
    line = " ".join(arguments)
    return bool(BUILT_IN_NAME.search(line)) and not re.search(r"\bseeds?[= ]", line)


def make_inputs(site):
    """The sites, and the files that the manual takes to be the reader's own."""
    named = ["/", "/wiki/Solar_power", "/wiki/Photovoltaics", "/a-good-page", "/sun", "/mars"]
    paths = [*named, *(f"/{number}" for number in range(110))]
    good = f"{ON_TOPIC} Photovoltaic storage suits any planet in the galaxy."
    pages, on_topic = {}, {}
    for number, path in enumerate(paths):
        on_topic[site.url(path)] = wanted = path in named or number % 2 == 0
        links = [*named, *paths[4 * number + 1 : 4 * number + 5]]
        text = distinct(good if wanted else OFF_TOPIC, path) + ' <span class="price">$120</span>'
        pages[site.url(path)] = page = html(text, links, head='<meta name="keywords" content="roof, grid">')
        site.serve(path, page)

    Path("articles").mkdir()
    Path("webs/space").mkdir(parents=True)
    write_warc(Path("webs/space/pages.warc.gz"), pages)
    files = {
        "saved.html": html(distinct(good, "saved")),
        "off-topic.html": html(OFF_TOPIC),
        **{f"articles/{number}.txt": distinct(good, number) for number in range(3)},
        "labels.csv": "".join(f"{url},{int(wanted)}\n" for url, wanted in on_topic.items()),
        "webs/space/subjects.tsv": "".join(f"{url}\tScience.Space\n" for url in pages if on_topic[url]),
        "queries.tsv": "1\tbattery storage\n",
        "qrels.txt": f"1 0 {site.url('/wiki/Solar_power')} 1\n",
    }
    for name, content in files.items():
        Path(name).write_text(content, encoding="utf-8")


@pytest.fixture
def reader(site, cli, monkeypatch):
    make_inputs(site)
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)  # Spares `compare` the start of its processes.
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in ("run_crawl", "learn_topic"):
        monkeypatch.setattr(focuscrawl, name, partial(getattr(focuscrawl, name), delay=0))
    with LoopbackServer(lambda url: None) as proxy:
        for name, value in {"http_proxy": proxy.url, "https_proxy": proxy.url, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield Reader(site, cli, monkeypatch)
    sys.modules.pop("mine", None)
    assert proxy.log == [], "An example asked for the network"


def test_the_examples_run_in_order(reader):
    reader.follow(ALONE)
    assert focuscrawl.status("solar").pages == 100
    assert all(focuscrawl.status(folder).pages for folder in ("news", "sports", "learned", "anchors"))


def test_the_examples_of_a_shared_crawl_run(reader, db):
    reader.follow(SHARED, db)
    assert focuscrawl.status("mine").relevant


@pytest.mark.parametrize(
    "code",
    [
        "focuscrawl learn https://unknown.example/ -o a.graphml",
        "focuscrawl learn https://example.org.unknown.example/ -o a.graphml",
        "focuscrawl crawl --same-site --seed unknown.example --out a",
        "focuscrawl status a --db postgresql://db.example/a",
        'focuscrawl.run_crawl("sports", out="a")',
    ],
)
def test_an_example_that_would_leave_loopback_is_refused(code):
    with pytest.raises(AssertionError):
        on_loopback(code, "http://127.0.0.1:1")


def test_the_readme_lists_every_page():
    assert sorted(PAGES[1:]) == sorted((ROOT / "docs").glob("*.md"))


def anchors_of(page):
    """As GitHub makes them from headings."""
    tokens = MarkdownIt().parse(text_of(page))
    headings = [tokens[number + 1].content for number, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text_of(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_paths_in_the_table_of_papers_exist():
    paths = re.findall(r"`([^`\s]*/[^`\s]*)`", text_of(ROOT / "docs/papers.md"))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def commands_of(group, prefix=""):
    for name, each in group.commands.items():
        if hasattr(each, "commands"):
            yield from commands_of(each, f"{name} ")
        else:
            yield prefix + name, each


def test_the_reference_links_every_command_to_a_page_with_its_options():
    missing = []
    for name, each in commands_of(get_command(app)):
        link = re.search(rf"`{name}\b[^`]*`(?:, `[^`]*`)*\]\(([^)#]*)", text_of(REFERENCE))
        assert link, name
        text = text_of(REFERENCE.parent / link[1] if link[1] else REFERENCE)
        options = [option for option in each.params if not getattr(option, "hidden", False)]
        flags = {flag for option in options for flag in option.opts if flag.startswith("-")} - {"--output", "--db"}
        missing += [f"{name} {flag}" for flag in flags if not re.search(rf"(?<![\w-]){flag}(?![\w-])", text)]
    assert missing == []


def test_every_public_name_is_in_the_manual():
    text = "".join(map(text_of, PAGES))
    assert [name for name in focuscrawl.__all__ if not re.search(rf"[`.]{name}\b", text)] == []
    assert all(getattr(focuscrawl, name) for name in focuscrawl.__all__)


def test_ci_runs_the_test_command_of_the_readme():
    [line] = [line for line in text_of(README).splitlines() if line.endswith("pytest")]
    assert line in text_of(ROOT / ".ci/run").splitlines()
