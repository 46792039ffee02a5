"""What every route can reach."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from fastapi import Path as PathParameter

from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.index.keeper import Keeper
from camtrail_central.search.searcher import Portraits


@dataclass(frozen=True, slots=True)
class Context:
    folder: Path
    live: LiveTracks
    keeper: Keeper
    portraits: Portraits
    executor: Executor
    cookie: str
    """Differs from site to site, since browsers share cookies between ports."""
    searches: dict[threading.Event, str | None] = field(default_factory=dict)
    """What cancels each that is running, and its ticket."""


def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context)]


def _archive(context: Shared) -> Iterator[Archive]:
    with closing(Archive(context.folder, context.live)) as archive:
        yield archive


Opened = Annotated[Archive, Depends(_archive)]
Number = Annotated[int, PathParameter(ge=1, lt=2**63)]
