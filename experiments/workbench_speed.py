"""How long each view takes in Chromium, on 100,000 generated pages: python experiments/workbench_speed.py [SCRATCH]

A crawl runs meanwhile. A view's time runs from the click until its content is on the page.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from playwright.sync_api import Page, sync_playwright

import focuscrawl
from focuscrawl.lab.server import LoopbackServer
from focuscrawl.pages.languages import word_frequencies
from focuscrawl.pages.response import Response

PAGES, URLS, HOSTS = 100_000, 1_000_000, 2_000
ROUNDS = 15
VIEWS = {
    "watch": ("#watch", ".map circle"),
    "review": ("#review", ".question .title"),
    "review, with its reasons": ("#review", ".why"),
    "topic": ("#topic", ".term"),
    "search": ("#search?q={word}", ".hit"),
    "export": ("#export", ".formats a"),
}
_TIMED = """([address, content]) => new Promise((done) => {
    const start = performance.now(), main = document.querySelector("main");
    new MutationObserver(() => main.querySelector(content) && done(performance.now() - start))
        .observe(main, {childList: true, subtree: true});
    location.hash = address;
})"""

ordinary = [word for word in word_frequencies("en") if word.isalpha()][:20_000]
on_topic = list(focuscrawl.load_topic("sports").labels.values())[:400]


def address(number: int) -> str:
    return f"http://www.site{number % HOSTS}.example/{ordinary[number % 9_973]}/{number}"


def generated(url: str) -> Response | None:
    rng = Random(url)
    if url.endswith("robots.txt") or rng.random() < 0.02:
        return None
    share = rng.random() ** 3 / 8

    def words(count: int) -> str:
        drawn = (
            rng.choice(on_topic) if rng.random() < share else ordinary[int(20_000 ** rng.random()) - 1]
            for _ in range(count)
        )
        return " ".join(drawn)

    links = "".join(f'<p>{words(25)} <a href="{address(rng.randrange(URLS))}">{words(2)}</a></p>' for _ in range(15))
    body = f'<html lang="en"><title>{words(4)}</title><main>{links}</main>'
    return Response(url, 200, (("Content-Type", "text/html; charset=utf-8"),), body.encode())


def time_views(page: Page, rng: Random) -> None:
    for name, (target, content) in VIEWS.items():
        times = []
        for _ in range(ROUNDS):
            page.evaluate(_TIMED, ["#watch", ".figures"] if name == "export" else ["#export", ".formats"])
            page.wait_for_timeout(300)
            times.append(page.evaluate(_TIMED, [target.format(word=rng.choice(ordinary[200:2_000])), content]))
            if name == "watch":
                page.wait_for_timeout(300)
        print(f"  {name:26}median {statistics.median(times):4.0f} ms, slowest {max(times):4.0f} ms", flush=True)


def main(out: Path) -> None:
    program = [sys.executable, "-m", "focuscrawl"]
    with LoopbackServer(generated) as web, sync_playwright() as playwright:
        seeds = [f"--seed={address(number)}" for number in range(5)]
        crawl = [*program, "crawl", "sports", *seeds, f"--out={out}", f"--proxy={web.url}", "--delay=0"]
        subprocess.run([*crawl, f"--max-pages={PAGES}"], check=True)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with subprocess.Popen([*program, "serve", out, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            page.goto(server.stdout.readline().strip() + "#topic")
            for pace, options in {"20 requests a second": ["--max-rate=20"], "full speed": []}.items():
                with subprocess.Popen([*crawl, f"--max-pages={2 * PAGES}", *options], stderr=subprocess.DEVNULL):
                    time.sleep(15)
                    print(f"With a crawl at {pace}, from {focuscrawl.status(out).pages:,} pages:")
                    try:
                        time_views(page, Random(pace))
                    finally:
                        focuscrawl.Controls(out).stop()
            server.terminate()


with tempfile.TemporaryDirectory() as temporary:
    main(Path(sys.argv[1] if len(sys.argv) > 1 else temporary, "crawl"))
