rule calibration:
    """Mock catalogs with known truth: are the intervals and p_astro calibrated?"""
    input:
        jobs.outputs("calibration"),


rule analyse_mocks:
    """Make and analyse one batch of mock catalogs."""
    input:
        unpack(jobs.inputs("mocks")),
    output:
        OUTPUTS["mocks"],
    log:
        "logs/mocks/{name}.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    shell:
        RUN


rule score_calibration:
    """Coverage and reliability, with their P-P and reliability plots."""
    input:
        unpack(jobs.inputs("calibration", "all")),
    output:
        scores=OUTPUTS["calibration"],
        figures=multiext("results/calibration/calibration", ".pdf", ".png"),
    log:
        "logs/calibration/all.log",
    conda:
        "../envs/gwcensus.yaml"
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=30,
    shell:
        RUN
