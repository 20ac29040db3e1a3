"""Commands that put questions to a finished run."""

import typer

app = typer.Typer()
