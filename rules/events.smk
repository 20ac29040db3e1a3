# These jobs take a second or so each, so on a cluster they stay on the login node.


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


rule fetch_event:
    """Download one event's samples, unless the mirror or the cache has them."""
    output:
        "work/fetched/{name}.json",
    log:
        "logs/fetch_event/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule reweight_event:
    """Convert one event's samples to the source frame, and divide out their prior."""
    input:
        cosmology="work/cosmology/table.npz",
        file=jobs.user_files("reweight_event"),
        download=expand(
            "work/fetched/{event}.json", event=jobs.needs("reweight_event", "fetch_event")
        ),
    output:
        "work/events/{name}.h5",
    log:
        "logs/reweight_event/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    params:
        stamp=jobs.stamp,
    shell:
        RUN
