rule calibration:
    """Mock catalogs with known truth: are the intervals and p_astro calibrated?"""
    input:
        "results/calibration/calibration.json",


rule analyse_mocks:
    """Make and analyse one batch of mock catalogs."""
    input:
        models=jobs.user_files("mocks"),
    output:
        "work/mocks/{name}.npz",
    log:
        "logs/mocks/{name}.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule score_calibration:
    """Coverage and reliability, with their P-P and reliability plots."""
    input:
        batches=expand("work/mocks/{batch}.npz", batch=jobs.names("mocks")),
    output:
        scores="results/calibration/calibration.json",
        figures=multiext("results/calibration/calibration", ".pdf", ".png"),
    log:
        "logs/calibration/all.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    params:
        stamp=jobs.stamp,
    shell:
        RUN
