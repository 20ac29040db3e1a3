"""The ways of calling `Sums`, against numpy."""

import numpy as np
import pytest
from toy import prior_of, toy_likelihood

from gwcensus.compiler.sums import Sums


@pytest.fixture(scope="module")
def prior():
    return prior_of()


@pytest.fixture(scope="module")
def sums(prior):
    return Sums(toy_likelihood(prior, size=6000).sets, prior)


def points(prior, count):
    return prior.transform(prior.draw(count, np.random.default_rng(1)))


def terms(prior, sums, values):
    return [s.weight * prior.population.density(s.columns, prior.point(values)) for s in sums.sets]


def test_many_points_at_once_equal_single_calls(prior, sums):
    values = np.vstack([points(prior, 6), prior.transform(np.full((1, len(prior.names)), 0.99))])
    assert np.isnan(sums(values[-1])).all()  # It breaks the constraint on the Beta shapes.
    np.testing.assert_array_equal(sums.at(values), [sums(row) for row in values])


def test_shares_are_each_samples_part_of_its_sum(prior, sums):
    for row in points(prior, 3):
        for share, w in zip(sums.shares(row), terms(prior, sums, row), strict=True):
            np.testing.assert_allclose(share, w / (w.sum() or 1), rtol=1e-3, atol=1e-7)


def test_compressed_sums_weight_the_terms_and_their_squares_by_one_factor(prior, sums):
    rng = np.random.default_rng(2)
    counts = [48, 1, 0, 17, 130, 16, 5000]
    rows = [np.sort(rng.permutation(len(s))[:n]) for s, n in zip(sums.sets, counts, strict=True)]
    factors = [rng.uniform(0, 90, n) for n in counts]
    small = sums.compressed(dict(enumerate(zip(rows, factors, strict=True))))
    twice = small.compressed({k: (np.arange(n), np.full(n, 2.0)) for k, n in enumerate(counts)})
    for row in points(prior, 4):
        chosen = zip(terms(prior, sums, row), rows, factors, strict=True)
        expected = np.array([(f @ w[i], f @ w[i] ** 2) for w, i, f in chosen])
        assert small(row) == pytest.approx(expected, rel=1e-3, abs=0)
        assert twice(row) == pytest.approx(2 * expected, rel=1e-3, abs=0)
        assert [w.sum() for w in terms(prior, small, row)] == pytest.approx(expected[:, 0])


@pytest.mark.parametrize("index", [0, 3, 5])
def test_sums_without_one_set_are_those_of_the_others(prior, sums, index):
    values = points(prior, 3)
    rest, expected = sums.without(index), np.delete(sums.at(values), index, axis=1)
    assert rest.at(values) == pytest.approx(expected, rel=1e-5, abs=0)
    whole = {k: (np.arange(len(s)), np.ones(len(s))) for k, s in enumerate(rest.sets)}
    assert rest.compressed(whole).at(values) == pytest.approx(expected, rel=1e-5, abs=0)


def test_samples_are_drawn_by_their_weights(prior, sums):
    rng, row = np.random.default_rng(3), points(prior, 1)[0]
    levels, last = rng.random(6), np.sort(rng.random(50))
    found = np.split(sums.draw(row, levels, last), range(1, 7))
    for w, drawn, wanted in zip(terms(prior, sums, row), found, [*levels, last], strict=True):
        above = np.cumsum(w)[drawn] / w.sum()
        assert ((above - w[drawn] / w.sum() - 1e-4 < wanted) & (wanted < above + 1e-4)).all()
