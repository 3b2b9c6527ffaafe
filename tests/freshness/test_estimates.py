from math import exp, log
from random import Random

import numpy as np
import pytest
from changing_web import simulate

from focuscrawl.freshness.history import History, first_history
from focuscrawl.freshness.policies import Policy
from focuscrawl.freshness.rates import RATES, expected_state, likelihoods, posteriors

DAY = 86_400
FLAT = np.full(len(RATES), 1 / len(RATES))


def watched(rate, visits, rng):
    history = History(0.0)
    for visit in range(1, visits + 1):
        history.visited(visit * DAY, changed=rng.random() < 1 - exp(-rate))
    return history


def worths(policy, histories, weights, now):
    return Policy(policy, histories, weights, 0.5, 0, now).worths(histories, weights)


def rate_of(history):
    """A day."""
    return exp(posteriors(likelihoods([history]), FLAT)[0] @ np.log(RATES * DAY))


@pytest.mark.parametrize("rate", [0.03, 0.3, 1.2])
def test_the_rate_is_found_though_several_changes_look_like_one(rate):
    rng = Random(0)
    assert np.mean([log(rate_of(watched(rate, 400, rng))) for _ in range(30)]) == pytest.approx(log(rate), abs=0.15)


def test_dates_tell_of_the_rate_before_any_second_visit():
    old, recent = History(1000 * DAY), History(1000 * DAY)
    old.listed(10 * DAY)
    recent.listed(999 * DAY)
    assert rate_of(recent) > 100 * rate_of(old)
    assert first_history(2 * DAY, "", "Fri, 02 Jan 1970 00:00:00 GMT").steady == DAY
    assert first_history(DAY + 1, "", "Fri, 02 Jan 1970 00:00:00 GMT").gaps == []


def test_estimated_freshness_and_age_agree_with_the_formulas():
    rng = Random(0)
    histories = [watched(0.5, 60, rng) for _ in range(300)]
    fresh, age = expected_state(histories, 62 * DAY)
    assert fresh == pytest.approx(exp(-1), abs=0.03)
    assert age / DAY == pytest.approx(2 - (1 - exp(-1)) / 0.5, abs=0.05)


def test_freshness_gives_up_on_a_page_that_age_puts_first_and_both_weigh_relevance():
    rng = Random(0)
    histories = [watched(rate, 40, rng) for rate in (50, 0.3, 0.001)]
    assert worths("freshness", histories, [1, 1, 1], 44 * DAY).argmax() == 1
    assert worths("age", histories, [1, 1, 1], 44 * DAY).argmax() == 0
    for policy in ("freshness", "age"):
        assert worths(policy, histories[1:2] * 2, [0.1, 0.9], 44 * DAY).argmax() == 1


def test_a_sitemap_that_always_says_now_loses_its_say():
    liar, honest = History(0.0), History(0.0)
    for day in range(1, 6):
        liar.listed(day * DAY - 1)
        for history in (liar, honest):
            history.visited(day * DAY, changed=False)
    for history in (liar, honest):
        history.listed(6 * DAY - 1)
    doubted, trusted = worths("freshness", [liar, honest], [1, 1], 6 * DAY)
    assert trusted > 10 * doubted


def test_each_policy_beats_uniform_and_proportional_on_its_own_measure():
    results = simulate(pages=200, cycles=120, visits=40, warm_up=60, seed=1)
    for rival in ("uniform", "proportional"):
        assert results["freshness"].freshness > results[rival].freshness
        assert results["age"].age < results[rival].age
