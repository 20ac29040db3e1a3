rule calibration:
    """Mock catalogs with known truth: are the intervals and p_astro calibrated?"""
    input:
        "results/calibration/calibration.json",


rule analyse_mocks:
    """Make and analyse one batch of mock catalogs."""
    input:
        models=jobs.user_files("analyse_mocks"),
    output:
        "work/mocks/{name}.npz",
    log:
        "logs/analyse_mocks/{name}.log",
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
        batches=expand("work/mocks/{batch}.npz", batch=jobs.names("analyse_mocks")),
    output:
        scores="results/calibration/calibration.json",
        figures=multiext("results/calibration/calibration", ".pdf", ".png"),
    log:
        "logs/score_calibration/all.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    params:
        stamp=jobs.stamp,
    shell:
        RUN
