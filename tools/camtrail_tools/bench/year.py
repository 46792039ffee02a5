"""A real central on a year of ten million tracks, whose looks blend Market-1501's real crops."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from camtrail_central.index.index import Index
from camtrail_central.search.forms import Filters
from camtrail_models.arrays import Floats, Integers
from camtrail_models.pictures import read_picture
from camtrail_tools.bench import calls, everything
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, milliseconds, percent, run
from camtrail_tools.bench.running import running_central
from camtrail_tools.bench.whole_site import Size, write_whole_site
from camtrail_tools.embedding import embed_files
from camtrail_tools.searching import open_search
from camtrail_tools.site import Site
from camtrail_wire.vectors import hash_vector, pack_vector, unit

YEAR = Size(days=365, tracks_a_day=27_400, cameras=1000)
QUERIES, TOP = 40, 100
FAISS_SHORTLIST = 10_000
PHRASE = "red top with a bag"
REPEATS = 3
CASE = str(YEAR)


def searched(bench: Bench) -> Iterator[Row]:
    """The site takes 15 GB, and five minutes to write."""
    real = [pack_vector(own) for path, own in bench.market.items() if path.parent.name != "query"]
    looks = np.frombuffer(b"".join(real), np.int8).reshape(len(real), -1)
    site = write_whole_site(bench.scratch / "year", YEAR, looks)
    yield from measured(site, [path for path in bench.market if path.parent.name == "query"])
    shutil.rmtree(site)


def measured(site: Path, crops: list[Path]) -> Iterator[Row]:
    """`crops` are of people whose own looks are not in the site."""
    crops = crops[:: len(crops) // QUERIES][:QUERIES]
    yield from _served(site, crops[0])
    for words in ((PHRASE,), ("--like", crops[0]), ("--unusual",)):
        command = partial(run, *CAMTRAIL, "search", *words, "--site", site, "--json")
        yield Row(CASE, f"ms for `camtrail search {words[0]}`", milliseconds(command, REPEATS))
    yield from _by_picture(site, crops)


def _served(site: Path, crop: Path) -> Iterator[Row]:
    names = everything.names_in(site) | {"picture": crop}
    began_s = time.perf_counter()
    with running_central(site) as central:
        central.call("GET", "/api/health")
        central.call("POST", "/api/search/phrase", b'{"text": "person in a blue top"}')
        ready_s = time.perf_counter() - began_s
        yield Row(CASE, "s from central's start to its first answer", round(ready_s, 1))
        timed = partial(everything.routes, central, CASE, names=names, clock=time.perf_counter)
        rounds = (list(timed(calls.SEARCHES)) for _ in range(1 + REPEATS))
        for first, *later in zip(*rounds, strict=True):
            yield Row(CASE, f"{first.measure}, the first time", first.camtrail)
            median_ms = float(np.median([row.camtrail or 0 for row in later]))
            yield Row(CASE, f"{first.measure}, median of {REPEATS} more", median_ms)
        yield from timed(calls.READS)
        yield Row(CASE, "MB of central's anonymous memory after all that", central.anonymous_mb)
        yield Row(CASE, "open files then", central.open_files)


def _by_picture(site: Path, crops: list[Path]) -> Iterator[Row]:
    import faiss

    probes = np.array(list(embed_files(Site(site).embedder, crops).values()), np.float32)
    pictures, flat = [read_picture(path) for path in crops], faiss.IndexBinaryFlat(256)
    with open_search(site) as searcher:
        index = searcher.keeper.current(searcher.archive)
        (shelf,) = index.shelves
        tracks = np.concatenate([each["track"][each[f"{shelf} rows"]] for each in index.segments])
        vectors = np.concatenate([each[f"{shelf} vectors"] for each in index.segments])
        for each in index.segments:
            flat.add(each[f"{shelf} hashes"].T.copy().view(np.uint8))

        def by_faiss(at: int) -> list[int]:
            hashed = np.frombuffer(hash_vector(probes[at]), np.uint8)
            rows = flat.search(hashed[None], FAISS_SHORTLIST)[1][0]
            cosines = unit(vectors[rows].astype(np.float32)) @ probes[at]
            return list(tracks[rows[np.argsort(-cosines)[:TOP]]])

        def by_camtrail(at: int) -> list[int]:
            hits = searcher.picture(pictures[at], Filters(limit=TOP)).hits
            return [hit.track or 0 for hit in hits]

        exact = _exact(index, shelf, probes)
        ours, peer = _scored(by_camtrail, exact), _scored(by_faiss, exact)
    yield Row(CASE, f"ms for the top {TOP} by picture, Python (peer: faiss)", ours[0], peer[0])
    yield Row(CASE, f"% of the exact top {TOP}", ours[1], peer[1])


def _exact(index: Index, shelf: str, probes: Floats) -> Integers:
    cosines, tracks = [], []
    for segment in index.segments:
        own = probes @ unit(segment[f"{shelf} vectors"].astype(np.float32)).T
        best = np.argpartition(-own, TOP, axis=1)[:, :TOP]
        cosines.append(np.take_along_axis(own, best, 1))
        tracks.append(segment["track"][segment[f"{shelf} rows"][best]])
    return np.take_along_axis(np.hstack(tracks), np.argsort(-np.hstack(cosines))[:, :TOP], 1)


def _scored(search: Callable[[int], list[int]], exact: Integers) -> tuple[float, float]:
    shares = [np.isin(own, search(at)).mean() for at, own in enumerate(exact)]
    times_ms = [milliseconds(partial(search, at), 1) for at in range(len(exact))]
    return round(float(np.median(times_ms)), 1), percent(np.mean(shares))
