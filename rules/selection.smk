rule tabulate_snr:
    """Optimal SNRs from waveforms and noise curves."""
    input:
        unpack(jobs.inputs("snr")),
    output:
        OUTPUTS["snr"],
    log:
        "logs/snr/{name}.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    shell:
        RUN


rule simulate_injections:
    """One shard of the simulated injections."""
    input:
        unpack(jobs.inputs("shard")),
    output:
        OUTPUTS["shard"],
    log:
        "logs/shard/{name}.log",
    conda:
        "../envs/gwcensus.yaml"
    threads: 4
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=60,
    shell:
        RUN


rule gather_injections:
    """A selection's found injections, from its shards or its files."""
    input:
        unpack(jobs.inputs("selection")),
    output:
        OUTPUTS["selection"],
    log:
        "logs/selection/{name}.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=30,
    shell:
        RUN
