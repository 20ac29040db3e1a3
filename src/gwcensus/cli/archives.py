"""Commands that compare, pack and repeat finished runs."""

import typer

app = typer.Typer()
