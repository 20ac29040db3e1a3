rule draw_figures:
    """Every figure, as PDF and PNG."""
    input:
        unpack(jobs.inputs("figures", "all")),
    output:
        directory(OUTPUTS["figures"]),
    log:
        "logs/figures/all.log",
    conda:
        "../envs/gwcensus.yaml"
    shell:
        RUN


rule write_report:
    """One self-contained page."""
    input:
        unpack(jobs.inputs("report", "all")),
    output:
        OUTPUTS["report"],
    log:
        "logs/report/all.log",
    conda:
        "../envs/gwcensus.yaml"
    shell:
        RUN
