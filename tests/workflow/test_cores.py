import pytest

from gwcensus.pipeline.cores import ranks_each


@pytest.mark.parametrize(
    ("costs", "cores", "ranks"),
    [
        ([5], 8, 8),
        ([5, 5], 2, 1),
        ([5, 5, 5], 2, 2),  # one at a time, since the third would leave a core idle
        ([18, 18, 10, 10], 2, 1),
        ([18, 18, 10, 10], 8, 4),
        ([100, 5, 5, 5], 2, 2),
        ([5] * 64, 8, 1),
    ],
)
def test_fits_run_side_by_side_only_where_that_is_quicker(costs, cores, ranks):
    assert ranks_each(costs, cores) == ranks


def test_two_like_fits_get_a_core_each_unless_one_is_asked_for(project):
    with project.config() as config:
        config["analyses"]["both"]["sampler"]["dlogz"] = 0.5
        config["analyses"]["first"] = config["analyses"]["both"] | {"marginal_events": False}

    assert "ranks=2" not in project.run("-n", "--cores", "2")
    assert "ranks=2" in project.run("-n", "--cores", "2", "results/both/summary.json")
