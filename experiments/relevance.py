"""F1 of `relevant` at the default threshold, beside keyword cosine: python experiments/relevance.py DATA"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score

from focuscrawl.lab.experiment import LabelledTopic, read_topics
from focuscrawl.lab.labels import Labels
from focuscrawl.pages.analyzer import analyzer_for
from focuscrawl.parsing.page import ParsedPage, parse_page
from focuscrawl.store.documents import read_documents
from focuscrawl.topics.corpus import enrich
from focuscrawl.topics.loading import keyword_graph, load_topic
from focuscrawl.topics.topic import Topic

data, here = Path(sys.argv[1]), Path(__file__).parent
web = data / "webs/schools"
english = analyzer_for("en")
labels = Labels(web / "subjects.tsv")
pages = {each.source: each.page for each in read_documents(sorted(web.glob("*.warc.gz")))}
tokens = [english.tokens(page.text) for page in pages.values()]
vectorizer = TfidfVectorizer(analyzer=lambda text: list(english.content(english.tokens(text))), sublinear_tf=True)
vectors = vectorizer.fit_transform(f"{page.title}\n{page.text}" for page in pages.values())
THRESHOLDS = np.geomspace(0.005, 0.3, 80)


def truth(labelled: LabelledTopic) -> list[bool]:
    relevant = labels.relevant(labelled.subjects)
    return [url in relevant for url in pages]


def ours(topic: Topic, true: list[bool]) -> float:
    verdicts = [
        topic.judge(page.title, page.text, each).relevant for page, each in zip(pages.values(), tokens, strict=True)
    ]
    return float(f1_score(true, verdicts))


def cosine_by_threshold(keywords: list[str], true: list[bool]) -> np.ndarray:
    cosines = (vectors @ vectorizer.transform(["\n".join(keywords)]).T).toarray().ravel()
    return np.array([f1_score(true, cosines >= threshold) for threshold in THRESHOLDS])


def compare_on(topics: dict[str, LabelledTopic]) -> pd.DataFrame:
    """Cosine gets the one threshold that is best for these very topics, and beside it each topic's own best."""
    rows, curves = {}, []
    for name, labelled in topics.items():
        words = labelled.keywords
        words = words if isinstance(words, list) else (web / words).read_text(encoding="utf-8").splitlines()
        true, five = truth(labelled), keyword_graph("\n".join(words[:5]))
        curves.append(cosine_by_threshold(words, true))
        rows[name] = {
            "list": ours(Topic(keyword_graph("\n".join(words))), true),
            "first 5": ours(Topic(five), true),
            "first 5 + corpus": ours(Topic(enrich(five, list(pages.values())[::2])), true),
            "cosine, own best": curves[-1].max(),
        }
    table = pd.DataFrame(rows).T
    table["cosine, shared"] = np.array(curves)[:, np.mean(curves, axis=0).argmax()]
    table.loc["mean"] = table.mean()
    return table.round(3)


def news() -> list[tuple[ParsedPage, str]]:
    known = pd.read_csv(here / "data/article-topics.tsv", sep="\t", comment="#", index_col="id", dtype=str)["topic"]
    articles = map(json.loads, (data / "articles/pages.jsonl").read_bytes().splitlines())
    return [
        (
            parse_page(each["url"], gzip.decompress((data / "articles" / each["file"]).read_bytes())),
            known[each["id"][:12]],
        )
        for each in articles
        if each["id"][:12] in known
    ]


short_lists, articles = read_topics(web / "topics.toml"), news()
for name in ("sports", "politics"):
    topic = load_topic(name)
    print(f"Built-in {name} on schools: {ours(topic, truth(short_lists[name])):.3f}")
    is_on_topic = [label == name for _, label in articles]
    for words in (None, 60):
        verdicts = [topic.judge(page.title, " ".join(page.text.split(" ")[:words])).relevant for page, _ in articles]
        cut = f", cut to {words} words" if words else ""
        print(f"  on {len(articles)} articles ({sum(is_on_topic)} on it{cut}): {f1_score(is_on_topic, verdicts):.3f}")
print(compare_on(short_lists).to_string())
print(compare_on(read_topics(here / "data/schools-more-topics.toml")).to_string())
