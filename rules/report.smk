rule draw_figures:
    """Every figure, as PDF and PNG, with its caption."""
    input:
        unpack(jobs.inputs("figures", "all")),
    output:
        report(
            directory(OUTPUTS["figures"]),
            patterns=["{figure}.png"],
            caption="../workflow/report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        "logs/figures/all.log",
    conda:
        "../envs/gwcensus.yaml"
    threads: 8
    shell:
        RUN


rule write_report:
    """One self-contained page, and its tables as LaTeX."""
    input:
        unpack(jobs.inputs("report", "all")),
    output:
        page=report(OUTPUTS["report"], caption="../workflow/report/report.rst", category="Report"),
        tables=report(
            "results/tables.tex", caption="../workflow/report/tables.rst", category="Report"
        ),
    log:
        "logs/report/all.log",
    conda:
        "../envs/gwcensus.yaml"
    shell:
        RUN


report: "../workflow/report/workflow.rst"
