rule draw_figures:
    """Every figure, as PDF and PNG, with its caption."""
    input:
        analyses=expand(rules.update_events.output, name=jobs.names("update_events")),
    output:
        report(
            directory("results/figures"),
            patterns=["{figure}.png"],
            caption="../workflow/report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        "logs/draw_figures/all.log",
    conda:
        "../envs/gwcensus.yaml"
    threads: 8
    params:
        stamp=jobs.stamp,
    shell:
        RUN


rule write_report:
    """One self-contained page, and its tables as LaTeX."""
    input:
        analyses=expand(rules.update_events.output, name=jobs.names("update_events")),
        figures="results/figures",
    output:
        page=report(
            "results/report.html", caption="../workflow/report/report.rst", category="Report"
        ),
        tables=report(
            "results/tables.tex", caption="../workflow/report/tables.rst", category="Report"
        ),
    log:
        "logs/write_report/all.log",
    conda:
        "../envs/gwcensus.yaml"
    params:
        stamp=jobs.stamp,
    shell:
        RUN


report: "../workflow/report/workflow.rst"
