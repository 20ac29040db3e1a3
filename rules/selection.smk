rule tabulate_snr:
    """Optimal SNRs from waveforms and noise curves."""
    input:
        noise_curves=jobs.user_files("tabulate_snr"),
    output:
        "work/snr/{name}.npz",
    log:
        "logs/tabulate_snr/{name}.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule simulate_injections:
    """One shard of the simulated injections."""
    input:
        cosmology="work/cosmology/table.npz",
        snr="work/snr/{name}.npz",
        noise_curves=jobs.user_files("simulate_injections", "{name}.{shard}"),
    output:
        "work/shards/{name}.{shard,[0-9]+}.h5",
    log:
        "logs/simulate_injections/{name}.{shard}.log",
    conda:
        "../envs/gwcensus.yaml"
    threads: jobs.share_of_cores("simulate_injections", most=4)
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=60,
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule fetch_injections:
    """Download a file of injections. On a cluster this stays on the login node."""
    output:
        "work/downloads/{name}.json",
    log:
        "logs/fetch_injections/{name}.log",
    localrule: True
    conda:
        "../envs/gwcensus.yaml"
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule gather_injections:
    """A selection's found injections, from its shards or its files."""
    input:
        cosmology="work/cosmology/table.npz",
        files=jobs.user_files("gather_injections"),
        downloads=expand(
            "work/downloads/{file}.json", file=jobs.needs("gather_injections", "fetch_injections")
        ),
        shards=expand(
            "work/shards/{shard}.h5", shard=jobs.needs("gather_injections", "simulate_injections")
        ),
    output:
        "work/selections/{name}.h5",
    log:
        "logs/gather_injections/{name}.log",
    priority: 1  # it cannot be divided, so the batches of events fill the cores around it
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 4000 * attempt,
        runtime=30,
    params:
        stamp=jobs.stamp,
    shell:
        RUN
