import numpy as np
from scipy.stats import kstest, qmc

from gwcensus.sources.sobol import BITS, directions, sobol


def test_directions_are_those_of_scipy():
    # In scipy's Gray-code order, point 2^(k+1) - 1 is direction number k alone.
    points = qmc.Sobol(12, scramble=False).random(2**12)[2 ** np.arange(1, 13) - 1]
    np.testing.assert_array_equal(directions(12)[:, :12] / 2**BITS, points.T)


def test_scrambling_keeps_one_point_in_every_cell():
    u = sobol(np.arange(2**18), 12, seed=3)
    for row in u:
        assert len(np.unique((row * 2**18).astype(int))) == 2**18
    assert (np.histogram2d(u[0], u[1], 2**9, [(0, 1)] * 2)[0] == 1).all()


def test_each_point_is_uniform_and_depends_only_on_its_number():
    u = np.array([sobol(np.array([0, 70_000]), 2, seed).ravel() for seed in range(200)])
    assert min(kstest(column, "uniform").pvalue for column in u.T) > 0.001
    np.testing.assert_array_equal(
        sobol(np.arange(99), 5, 1)[:, 60:], sobol(np.arange(60, 99), 5, 1)
    )
