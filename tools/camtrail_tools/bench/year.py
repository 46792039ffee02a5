"""A year of ten million tracks, whose looks are blends of two of Market-1501's real crops."""

import shutil
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.cookiejar import CookieJar
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import numpy as np

from camtrail_central.index.rows import LOOK, Contents, Shelf, ShelfName, act_code
from camtrail_central.search.forms import Filters
from camtrail_models.arrays import Floats, Integers
from camtrail_models.pictures import read_picture
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row, milliseconds, percent, run
from camtrail_tools.bench.generated_site import random_day, write_site
from camtrail_tools.searching import open_search
from camtrail_wire.vectors import hash_vector, pack_vector, unit

DAYS, TRACKS_A_DAY = 365, 27_400
QUERIES, TOP = 40, 100
FAISS_SHORTLIST = 10_000
PHRASES = ("red top with a bag", "tall person in yellow runs in generated-07")
CASE = "10 million generated tracks in 365 shards"


def searched(bench: Bench) -> Iterator[Row]:
    import faiss

    paths = [path for path in bench.market if path.parent.name == "query"]
    paths = paths[:: len(paths) // QUERIES][:QUERIES]
    probes = np.array([bench.market[path] for path in paths], np.float32)
    real = [
        pack_vector(vector) for path, vector in bench.market.items() if path.parent.name != "query"
    ]
    halves = np.frombuffer(b"".join(real), np.int8).reshape(len(real), -1) // 2
    shelves = [_blends(halves, day) for day in range(DAYS)]
    exact = _exact(shelves, probes)
    name, site = str(ShelfName("person", LOOK + bench.embedders[0].name)), bench.scratch / "year"
    write_site(site, (_day(day, name, shelf) for day, shelf in enumerate(shelves)))

    every, flat = Shelf.joined(shelves), faiss.IndexBinaryFlat(256)
    shelves.clear()
    flat.add(every.hashes.view(np.uint8))

    def by_faiss(at: int) -> list[int]:
        rows = flat.search(np.frombuffer(hash_vector(probes[at]), np.uint8)[None], FAISS_SHORTLIST)[
            1
        ][0]
        cosines = unit(every.vectors[rows].astype(np.float32)) @ probes[at]
        return list(every.tracks[rows[np.argsort(-cosines)[:TOP]]])

    with open_search(site) as searcher:
        pictures = [read_picture(path) for path in paths]

        def by_camtrail(at: int) -> list[int]:
            return [
                hit.track or 0 for hit in searcher.picture(pictures[at], Filters(limit=TOP)).hits
            ]

        ours, peer = _measured(by_camtrail, exact), _measured(by_faiss, exact)
        yield Row(CASE, f"ms for the top {TOP} by picture, Python (peer: faiss)", ours[0], peer[0])
        yield Row(CASE, f"% of the exact top {TOP}", ours[1], peer[1])
        for phrase in PHRASES:
            yield Row(
                CASE,
                f'ms for "{phrase}", Python',
                milliseconds(partial(searcher.phrase, phrase), 5),
            )
        yield Row(CASE, "ms for the unusual, Python", milliseconds(searcher.unusual, 1))
    for words in (("--like", paths[0]), PHRASES[:1]):
        command = partial(run, *CAMTRAIL, "search", *words, "--site", site, "--json")
        yield Row(CASE, f"ms for `camtrail search {words[0]}`", milliseconds(command, 3))
    with _signed_in(site) as post:
        upload = partial(post, f"search/picture?limit={TOP}", paths[0].read_bytes())
        yield Row(CASE, f"ms for the top {TOP} by picture, API", milliseconds(upload, 9))
    shutil.rmtree(site)


def _blends(halves: np.ndarray, day: int) -> Shelf:
    first, second = np.random.default_rng(day).integers(len(halves), size=(2, TRACKS_A_DAY))
    vectors = halves[first] + halves[second] + 1
    hashes = np.packbits(vectors > 0, axis=1).view(np.uint64)
    return Shelf(day * 10**9 + np.arange(1, TRACKS_A_DAY + 1), hashes, vectors)


def _day(day: int, name: str, shelf: Shelf) -> Contents:
    contents = random_day(day, TRACKS_A_DAY, moments_each=2, relations_each=0)
    contents.moments["act"] %= act_code("bag", "present")  # all are people
    return replace(contents, shelves={name: shelf})


def _exact(shelves: list[Shelf], probes: Floats) -> Integers:
    cosines, tracks = [], []
    for shelf in shelves:
        own = probes @ unit(shelf.vectors.astype(np.float32)).T
        best = np.argpartition(-own, TOP, axis=1)[:, :TOP]
        cosines.append(np.take_along_axis(own, best, 1))
        tracks.append(shelf.tracks[best])
    return np.take_along_axis(np.hstack(tracks), np.argsort(-np.hstack(cosines))[:, :TOP], 1)


def _measured(search: Callable[[int], list[int]], exact: Integers) -> tuple[float, float]:
    shares = [np.isin(own, search(at)).mean() for at, own in enumerate(exact)]
    times_ms = [milliseconds(partial(search, at), 1) for at in range(len(exact))]
    return round(float(np.median(times_ms)), 1), percent(np.mean(shares))


@contextmanager
def _signed_in(site: Path) -> Iterator[Callable[[str, bytes], object]]:
    command = [*CAMTRAIL, "central", "run", "--port", "0", "--site", str(site)]
    with Popen(command, stdout=PIPE, stderr=DEVNULL, text=True) as central:
        try:
            link = next(line.strip() for line in central.stdout or () if "http://" in line)
            handlers = (
                urllib.request.HTTPCookieProcessor(CookieJar()),
                urllib.request.ProxyHandler({}),
            )
            browser = urllib.request.build_opener(*handlers)
            browser.open(link).read()
            yield lambda route, body: browser.open(link.split("login")[0] + route, body).read()
        finally:
            central.terminate()
