"""Results go to standard output. Progress and remarks go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from rich.progress import Progress

Row = TypeVar("Row", bound="DataclassInstance")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def progress() -> "Progress":
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, soft_wrap=True, emoji=False),
        refresh_per_second=4,
        redirect_stdout=False,
    )


def spinner(text: str) -> AbstractContextManager[object]:
    """For work of unknown length. It leaves no trace, and shows only on a terminal."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(text)


def show(
    rows: Sequence[Row],
    as_json: bool,
    columns: dict[str, Callable[[Row], object]],
    if_none: str,
) -> None:
    if as_json:
        print(json.dumps([asdict(row) for row in rows], indent=2))
    elif rows:
        table(columns, ([cell(row) for cell in columns.values()] for row in rows))
    else:
        say(if_none)


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    Console(width=400).print(grid)  # wide, so that no number is ever cut short
