import doctest
from random import Random

import numpy as np
import pytest
import wah
from wah import Bitmap


def some_set(size, rng):
    """Stretches that are empty, full, sparse or dense, so that every kind of word meets every other."""
    numbers, start = set(), 0
    while start < size:
        end, density = min(size, start + rng.choice([1, 30, 31, 32, 62, 200])), rng.choice([0, 0, 1, 1, 0.03, 0.5])
        numbers |= {number for number in range(start, end) if rng.random() < density}
        start = end
    return numbers


def bitmap(numbers, size):
    return Bitmap.of(np.array(list(numbers), int), size)


@pytest.mark.parametrize("size", [0, 1, 30, 31, 32, 62, 500, 31 * 20])
def test_operations_agree_with_plain_sets(size):
    rng, everything = Random(size), set(range(size))
    for _ in range(60):
        a, b = some_set(size, rng), some_set(size, rng)
        x, y = bitmap(a, size), bitmap(b, size)
        for found, expected in ((x, a), (x & y, a & b), (x | y, a | b), (~x, everything - a), (~(x | ~y), b - a)):
            assert found.numbers().tolist() == sorted(expected)
            assert len(found) == len(expected)
            assert found.holds(np.arange(size)).tolist() == [number in expected for number in range(size)]
            assert found.words.tolist() == bitmap(expected, size).words.tolist()


def test_fills_are_never_unpacked():
    size = 30_000_000_000
    result = ~(bitmap([5, size - 1], size) | bitmap([10**10], size))
    assert (len(result), len(result.words)) == (size - 3, 5)


def test_the_words_have_the_published_layout():
    assert doctest.testmod(wah) == (0, 1)


def test_numbers_out_of_range_and_unequal_sizes_are_refused():
    with pytest.raises(ValueError, match="from 0"):
        bitmap([10], 10)
    with pytest.raises(ValueError, match="differ"):
        bitmap([1], 10) & bitmap([1], 11)
