"""Joins Snakemake's log to gwcensus's terminal. Snakemake finds the plugin by this package name."""

from gwcensus.pipeline.adapter.log import Display, Translator


class LogHandler(Translator):
    def open_display(self, no_color: bool) -> Display:
        from gwcensus.cli.terminal import display  # slow, and every Snakemake command loads this

        return display.Display(no_color)
