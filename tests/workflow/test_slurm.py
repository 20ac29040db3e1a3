"""These need the private cluster of `.ci/with-slurm`."""

import os

import pytest
from workflow.miniature import call

pytestmark = pytest.mark.skipif(
    "GWCENSUS_TEST_SLURM" not in os.environ, reason="needs .ci/with-slurm"
)

SITE = (
    "max-threads: 2\nslurm-init-seconds-before-status-checks: 1\nseconds-between-status-checks: 1\n"
)


def on_slurm(project, *arguments):
    (site := project.folder / "site.yaml").write_text(SITE)
    return project.command("--profile", "slurm", "--profile", site, *arguments)


def jobs(project):
    """The cluster's jobs for a project, oldest first: id, rule, nodes, CPUs and state."""
    lines = call("squeue", "--noheader", "--states=all", "--sort=i", "--format=%i %k %D %C %T %Z")
    rows = (line.split(maxsplit=5) for line in lines.splitlines())
    return [row[:5] for row in rows if row[5] == str(project.folder)]


def test_a_run_over_two_nodes_equals_the_local_run(unstarted, finished):
    with unstarted.config() as config:
        config["analyses"]["both"]["sampler"]["ranks"] = 4
        config["analyses"]["first"]["sampler"]["ranks"] = 1
    call(*on_slurm(unstarted, "--until", "update_events"))
    assert unstarted.results() == finished.results()

    submitted = {rule: rest for _, rule, *rest in jobs(unstarted)}
    assert submitted["rule_sample_population_wildcards_both"] == ["2", "4", "COMPLETED"]
    assert submitted["rule_sample_population_wildcards_first"] == ["1", "1", "COMPLETED"]
    assert "4 ranks on" in unstarted.log("sample_population/both")
    assert not [rule for rule in submitted if "prepare_events" in rule]
