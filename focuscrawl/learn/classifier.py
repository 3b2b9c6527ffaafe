"""Training the Judge on the user's marks."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np
from msgspec import structs
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from focuscrawl.topics.judge import Judge, chance, gist_scale, log_odds

# The variances that are expected of a stem's weight, and of the slope and the bias around the graph's own verdict.
_STEM_VARIANCE, _FREE_VARIANCE = 40.0, 100.0
# The graph's verdicts are right more often than its relevances, read as chances, would say.
_GRAPH_SURENESS = 2.5
_ANCHOR_WEIGHT = 3.0
_MARKS_FOR_FULL_TRUST = 10
_ANCHORS = (-2.0, -0.7, 0.7, 2.0)
_LEAST_SLOPE, _LEAST_WEIGHT = 0.1, 0.005
_PRIOR, _BIAS = " prior", " bias"


def trained(judge: Judge, marks: dict[int, bool], gists: Sequence[Any]) -> Judge:
    """Logistic regression, held near the graph's verdict. `gists` are the marked pages' rows.

    Beside the marks it sees a few wordless pages that are labelled as the graph would have it. They are what a single
    mark, or marks of one kind, are weighed against.
    """
    if not marks:
        return Judge(judge.serial, judge.threshold)
    rows, labels, weights = [], [], []
    for odds in _ANCHORS:
        share = chance(_GRAPH_SURENESS * odds)
        rows += [_features(odds, "")] * 2
        labels += [True, False]
        weights += [_ANCHOR_WEIGHT * share, _ANCHOR_WEIGHT * (1 - share)]
    for page in gists:
        rows.append(_features(log_odds(page.prior), page.gist))
        labels.append(marks[page.url_id])
        weights.append(1.0)
    vectorizer = DictVectorizer()
    model = LogisticRegression(fit_intercept=False, max_iter=1_000)
    model.fit(vectorizer.fit_transform(rows), labels, sample_weight=np.array(weights))
    found = dict(zip(vectorizer.feature_names_, (model.coef_[0] / _GRAPH_SURENESS).tolist(), strict=True))
    slope, bias = (found.pop(name) * sqrt(_FREE_VARIANCE) for name in (_PRIOR, _BIAS))
    # The first marks cannot show which of a page's words mattered, and would condemn all that share any.
    trust = min(1.0, len(marks) / _MARKS_FOR_FULL_TRUST)
    slope, bias = 1 + trust * (slope - 1), trust * bias
    stems = {stem: round(trust * weight * sqrt(_STEM_VARIANCE), 3) for stem, weight in found.items()}
    kept = {stem: weight for stem, weight in stems.items() if abs(weight) >= _LEAST_WEIGHT}
    return structs.replace(judge, marks=marks, slope=max(_LEAST_SLOPE, slope), bias=bias, weights=kept)


def _features(prior_odds: float, gist: str) -> dict[str, float]:
    """Scaled, since the library has one penalty for all."""
    stems = gist.split()
    scale = gist_scale(len(stems)) * sqrt(_STEM_VARIANCE)
    free = {_PRIOR: prior_odds * sqrt(_FREE_VARIANCE), _BIAS: sqrt(_FREE_VARIANCE)}
    return {stem: times * scale for stem, times in Counter(stems).items()} | free
