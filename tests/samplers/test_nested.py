import numpy as np
import pytest
from samplers.plain import Plain, gaussian, run

from gwcensus.samplers.nested import evidence_error


@pytest.mark.parametrize("slope", [0.01, 1])
def test_the_evidence_has_an_error_when_the_data_say_little(slope):
    """Here the running variance of dynesty 3.1 is negative."""
    posterior = run(Plain(lambda u: slope * u[:, 0], 2), method="nested", nlive=50, walks=6)
    assert 0 < posterior.log_evidence_error < 0.06
    exact = np.log(np.expm1(slope) / slope)
    assert abs(posterior.log_evidence - exact) < 3 * posterior.log_evidence_error


def test_the_evidence_error_is_the_scatter_over_random_shrinkages():
    def weights(log_volume):
        return -np.diff(np.exp(log_volume), prepend=1) * likelihood

    falls = np.full(600, 1 / 50)
    likelihood = np.exp(-np.exp(-np.cumsum(falls)) / 0.003)
    random = np.random.default_rng(0).exponential(falls, (2000, 600))
    scatter = np.log(weights(-np.cumsum(random, axis=1)).sum(axis=1)).std()
    mean = weights(-np.cumsum(falls))
    assert evidence_error(-np.cumsum(falls), mean / mean.sum()) == pytest.approx(scatter, rel=0.05)


def test_a_plain_function_is_sampled():
    posterior = run(Plain(lambda u: gaussian(u, 0.4, 0.05), 2), method="nested", nlive=100, walks=8)
    assert abs(posterior.log_evidence) < 3 * posterior.log_evidence_error < 0.7
    assert posterior.values.mean(axis=0) == pytest.approx(0.4, abs=0.01)
    assert posterior.values.std(axis=0) == pytest.approx(0.05, rel=0.15)
