"""Searching a site from Python."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from camtrail_central.index.keeper import Keeper
from camtrail_central.search.answers import Answer, Hit
from camtrail_central.search.forms import Area, Example, Filters, Route, Spot
from camtrail_central.search.graph.form import Graph, read_graph
from camtrail_central.search.searcher import Searcher
from camtrail_tools.cluster.joining import search_executor
from camtrail_tools.output import spinner
from camtrail_tools.site import Site

__all__ = [
    "Answer",
    "Area",
    "Example",
    "Filters",
    "Graph",
    "Hit",
    "Route",
    "Searcher",
    "Spot",
    "open_search",
    "read_graph",
]


@contextmanager
def open_search(folder: Path | str, scheduler: str | None = None) -> Iterator[Searcher]:
    """It works beside a running central, or without one. The audit log has that it was opened."""
    (site := Site(Path(folder))).audit("search.python")
    with searcher_of(site, scheduler) as searcher:
        yield searcher


@contextmanager
def searcher_of(site: Site, scheduler: str | None = None) -> Iterator[Searcher]:
    """For a caller who logs each search before showing its answer."""
    site.require_reason()
    keeper = Keeper(site.central)
    with (
        search_executor(site, scheduler) as executor,
        site.archive() as archive,
    ):
        with spinner("Bringing the index up to date"):
            keeper.catch_up(archive)
        yield Searcher(archive, keeper, executor, site.portrait, threading.Event())
