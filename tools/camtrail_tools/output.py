"""Results go to standard output. Progress and remarks go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

if TYPE_CHECKING:
    from rich.progress import Progress

MOST_INDENTED = 1000  # rows of JSON: indenting is done in Python, and is five times slower

Row = TypeVar("Row")


def printable(text: str | None) -> str:
    """Others typed it, and a control character could redraw the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text or "")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


class _Lines(nullcontext["_Lines"]):
    """Progress for a log, where a bar could not move: a line as each task begins."""

    def __enter__(self) -> Self:
        return self

    def add_task(self, description: str, *, visible: bool = True, **_: object) -> int:
        if visible:
            say(description)
        return 0

    def track(self, items: Iterable[Row], *_: object, description: str) -> Iterable[Row]:
        say(description)
        return items

    def update(self, *_: object, **__: object) -> None:
        """There is nothing to redraw."""

    advance = update


def progress() -> "Progress":
    if not sys.stderr.isatty():  # Rich is slow to load
        return cast("Progress", _Lines())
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
        indent = 2 if len(rows) <= MOST_INDENTED else None
        print(json.dumps(rows, indent=indent, default=_fields))
    elif rows:
        table(columns, ([cell(row) for cell in columns.values()] for row in rows))
    else:
        say(if_none)


def _fields(row: Any) -> dict[str, object]:
    """As `asdict`, without its deep copies."""
    return {field.name: getattr(row, field.name) for field in fields(row)}


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """The last column may be long, and is left for the terminal to wrap."""
    lines = [list(headings), *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (
            cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)
        )
        print("  ".join(padded).rstrip())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
