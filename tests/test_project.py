import shutil
import site as site_module
import subprocess
import sys
from pathlib import Path

from support import ROOT, html, run, urls_of


def test_a_wheel_works_outside_the_checkout(site):
    shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "focuscrawl-demo"))
    install = [
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        "installed",
        "./source",
    ]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    shutil.rmtree("source")
    # -S skips .pth files, and with them the checkout's editable install.
    path = ":".join([str(Path("installed").resolve()), *site_module.getsitepackages()])
    environment = {"PYTHONPATH": path, "SCRAPY_SETTINGS_MODULE": "focuscrawl.settings"}
    seed = site.serve("/", html())
    for out, arguments in {
        "one": ["installed/bin/focuscrawl", "crawl", "sports", "--seed", seed, "--out", "one", "--delay", "0"],
        "two": ["-m", "scrapy", "crawl", "focus", "-atopic=politics", f"-aseed={seed}", "-aout=two", "-adelay=0"],
    }.items():
        result = run([sys.executable, "-S", *arguments], **environment)
        assert result.returncode == 0, result.stderr
        assert urls_of(out) == [seed]
    assert Path("installed/focuscrawl/seeds/sports.txt").exists()
