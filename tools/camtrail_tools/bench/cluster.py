"""Indexing and search by threads, and by two workers on the same machine."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from camtrail_central.index.rows import LOOK, Contents, Shelf, ShelfName, act_code
from camtrail_central.search.forms import Example, Filters
from camtrail_tools.bench.bench import CAMTRAIL, START, Bench, Row, milliseconds, run
from camtrail_tools.bench.generated_site import random_day, write_site
from camtrail_tools.bench.graphs import GRAPHS
from camtrail_tools.bench.workers import Workers
from camtrail_tools.searching import open_search
from camtrail_wire.vectors import unit

DAYS, TRACKS_A_DAY, VECTOR_SIZE = 20, 100_000, 256
SHELF = str(ShelfName("person", f"{LOOK}generated"))
BESIDE = "two workers (peer: threads)"


def beside_threads(bench: Bench) -> Iterator[Row]:
    with Workers(bench.scratch / "dask") as workers:
        workers.fill(2)
        yield from _indexing(bench, workers.address)
        yield from _search(bench, workers.address)


def _indexing(bench: Bench, scheduler: str) -> Iterator[Row]:
    videos = sorted((bench.shared / "footage/pets-split").glob("*.mp4"))
    seconds, exports = [], []
    for name, more in ("workers", ("--scheduler", scheduler)), ("threads", ()):
        site, began_s = bench.scratch / f"by-{name}", time.monotonic()
        run(*CAMTRAIL, "index", *videos, "--start", START.isoformat(), "--site", site, *more)
        seconds.append(round(time.monotonic() - began_s, 1))
        run(*CAMTRAIL, "export", "--format", "mot", "--out", site / "mot", "--site", site)
        exports.append([(site / f"mot/{video.stem}.txt").read_text() for video in videos])
    yield Row("pets-split", f"s to index, {BESIDE}", *seconds)
    yield Row("pets-split", "exports are the same", float(exports[0] == exports[1]))


def _search(bench: Bench, scheduler: str) -> Iterator[Row]:
    site, case = bench.scratch / "cluster", f"{DAYS * TRACKS_A_DAY:,} generated tracks"
    write_site(site, map(_day, range(DAYS)))
    probe = unit(np.random.default_rng(DAYS).normal(size=VECTOR_SIZE))
    with open_search(site, scheduler) as there, open_search(site) as here:
        searches = {
            "the top 100 by looks": [
                partial(each.like, Example(), lambda _: probe, Filters(limit=100))
                for each in (there, here)
            ],
            "a graph with no rare node": [
                partial(each.graph, GRAPHS["common"]) for each in (there, here)
            ],
        }
        for name, both in searches.items():
            first, second = (search() for search in both)
            yield Row(case, f"ms for {name}, {BESIDE}", *(milliseconds(each, 3) for each in both))
            yield Row(
                case, f"hits are the same, {name}", float(first == second and bool(first.hits))
            )
    shutil.rmtree(site)


def _day(day: int) -> Contents:
    contents = random_day(day, TRACKS_A_DAY, moments_each=5, relations_each=5)
    moments = contents.moments
    tracks = moments["track"][moments["act"] == act_code("person", "present")]
    vectors = np.random.default_rng(day).integers(-20, 21, (len(tracks), VECTOR_SIZE), np.int8)
    hashes = np.packbits(vectors > 0, axis=1).view(np.uint64)
    return replace(contents, shelves={SHELF: Shelf(tracks, hashes, vectors)})
