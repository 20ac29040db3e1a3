# These jobs take a second or so each, so on a cluster they stay on the login node.


rule tabulate_cosmology:
    """Distances and volumes, so that no other job imports astropy."""
    input:
        unpack(jobs.inputs("cosmology")),
    output:
        OUTPUTS["cosmology"],
    log:
        "logs/cosmology/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    shell:
        RUN


rule fetch_event:
    """Download one event's samples, unless the mirror or the cache has them."""
    input:
        unpack(jobs.inputs("fetch")),
    output:
        OUTPUTS["fetch"],
    log:
        "logs/fetch/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    shell:
        RUN


rule reweight_event:
    """Convert one event's samples to the source frame, and divide out their prior."""
    input:
        unpack(jobs.inputs("reweight")),
    output:
        OUTPUTS["reweight"],
    log:
        "logs/reweight/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    shell:
        RUN
