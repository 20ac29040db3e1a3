"""Commands that make mock catalogs."""

import typer

app = typer.Typer()
