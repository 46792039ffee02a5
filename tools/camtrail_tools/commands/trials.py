"""Commands that try the product out."""

import typer

app = typer.Typer()
