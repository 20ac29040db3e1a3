# These jobs are light, and may need the network, so on a cluster they stay on the login node.


rule tabulate_cosmology:
    """Distances and volumes, so that no other job imports astropy."""
    output:
        "work/cosmology/table.npz",
    log:
        "logs/tabulate_cosmology/table.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule prepare_events:
    """Fetch a batch of events, convert their samples to the source frame, and divide out the prior.

    Each event gets a file in work/events/, which the output lists. Only changed events are redone.
    """
    input:
        cosmology="work/cosmology/table.npz",
        files=jobs.user_files("prepare_events"),
    output:
        "work/batches/{name}.json",
    log:
        "logs/prepare_events/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    params:
        stamp=jobs.stamp,
    shell:
        RUN
