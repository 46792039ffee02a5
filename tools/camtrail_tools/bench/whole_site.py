"""A generated site with its shards, index and catalogue, written without ingest or matching.

Every track is a person on a straight path, with a look and one relation. Left out are video,
visual words, trajectory and articulation descriptors, and a learned layout. Only the last day has
thumbnails, and only the first camera has atoms and changes.
"""

import sqlite3
import zlib
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from camtrail_central.archive.atoms import add_atoms
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.shard import open_shard, shard_file
from camtrail_central.index.keeper import SUFFIX
from camtrail_central.index.rows import LOOK, Contents, Shelf, ShelfName, Table, act_code, is_whole
from camtrail_central.index.segment import Segment
from camtrail_central.motion.cells import SIDE, cell_numbers, pack_cells
from camtrail_central.privacy.retention import RETENTION, Retention
from camtrail_tools.bench import office
from camtrail_tools.bench.generated_site import DAY_MS, FIRST_DAY, FIRST_DAY_MS, random_day
from camtrail_tools.site import Site
from camtrail_wire.atoms import FEATURES, STEP_MS, TILES_ACROSS, TILES_DOWN, Postings, sector
from camtrail_wire.database import transaction
from camtrail_wire.path import UNITS_PER_FRAME
from camtrail_wire.records import ARTICULATION_SIZE, COLOURS, STRIPES, TRACKS_PER_EPOCH, WORDS

TRACKS_A_PERSON = 4
OUTAGE_MS = 60_000  # each camera has one, halfway
_LINES = np.random.default_rng(0).uniform(0.25, 0.95, (4096, 2, 2))
"""The ways that feet go, each from one point to another."""
_AROUND_FEET = (-0.04, -0.2, 0.04, 0)


@dataclass(frozen=True, slots=True)
class Size:
    days: int
    tracks_a_day: int
    cameras: int

    @property
    def names(self) -> list[str]:
        return [f"generated-{number:02}" for number in range(self.cameras)]

    def __str__(self) -> str:
        tracks = self.days * self.tracks_a_day
        return f"{tracks:,} generated tracks in {self.days} shards, {self.cameras:,} cameras"


SMALL, LARGE = Size(2, 400, 10), Size(30, 33_336, 400)
"""The large one is ten times a usual site, in tracks and in cameras."""


def write_whole_site(folder: Path, size: Size, looks: NDArray[np.int8] | None = None) -> Path:
    """Each track's vector is a blend of two of `looks`, which are random unless they are given."""
    if looks is None:
        looks = np.random.default_rng(0).integers(-127, 128, (1000, 256), np.int8)
    site, along = Site(folder), np.linspace(0, 1, 2 * SIDE)[:, None]
    crossed = np.zeros((len(_LINES), SIDE * SIDE), bool)
    for own, (first, last) in zip(crossed, _LINES, strict=True):
        own[cell_numbers(first + along * (last - first))] = True
    cells = pack_cells(crossed).reshape(len(_LINES), -1)
    with closing(open_catalogue(site.central)) as catalogue:
        site.keep_embedder()
        (site.central / "index").mkdir()
        RETENTION.set(catalogue, Retention(days=3650))
        with transaction(_hurried(catalogue)):
            for number in range(size.days):
                _write_day(site, catalogue, size, number, looks // 2, cells)
            office.add_office(catalogue, size.names)
        catalogue.execute("PRAGMA journal_mode = WAL")
    return folder


def _hurried(database: sqlite3.Connection) -> sqlite3.Connection:
    for pragma in ("journal_mode = OFF", "synchronous = OFF", "cache_size = -500000"):
        database.execute(f"PRAGMA {pragma}")
    return database


def _write_day(
    site: Site,
    catalogue: sqlite3.Connection,
    size: Size,
    number: int,
    halves: NDArray[np.int8],
    cells: NDArray[np.uint64],
) -> None:
    day, count = (FIRST_DAY + timedelta(number)).isoformat(), size.tracks_a_day
    made, random = random_day(number, count, 2, 1), np.random.default_rng(number)
    moments, relations = made.moments, made.relations
    cameras, lines = np.arange(count) // 8 % size.cameras, random.integers(len(_LINES), size=count)
    ids = (cameras + 1) * TRACKS_PER_EPOCH + number * count + np.arange(count)  # an epoch a camera
    for side in ("subject", "other"):
        relations[side] = ids[relations[side] - moments["track"][0]]
    moments["track"], moments["camera"] = ids.repeat(2), cameras.repeat(2)
    moments["cells"] = cells[lines.repeat(2)]
    moments["act"] %= act_code("bag", "present")
    vectors = halves[random.integers(len(halves), size=(2, count))].sum(0, np.int8) + 1
    shelf = Shelf(ids, np.packbits(vectors > 0, axis=1).view(np.uint64), vectors)
    shelves = {str(ShelfName("person", LOOK + site.embedder.name)): shelf}
    segment = f"{day}_1_{SUFFIX}"
    Segment.of(Contents(size.names, moments, relations, shelves)).write(
        site.central / "index" / segment
    )

    wholes, order = moments[is_whole(moments["act"])], np.argsort(ids)
    footage = _footage(size, number)
    with closing(open_shard(shard_file(site.central, day))) as shard:
        with transaction(_hurried(shard)):
            shard.execute("UPDATE revision SET value = ?", (number + 1,))
            shard.executemany(
                "INSERT INTO epochs VALUES (NULL, ?, 'generated', 0)", zip(size.names)
            )
            shard.executemany(
                f"INSERT INTO footage VALUES (?, ?, ?, ?, 1, 'camera', {number + 1})", footage
            )
            _add_tracks(shard, size.names, wholes[order], _LINES[lines[order]])
            _add_looks(shard, site.embedder.name, wholes[order], shelf[order])
            _add_scene(shard, size.names[0], wholes[cameras == 0], _LINES[lines[cameras == 0]])
            if number == size.days - 1:
                grey = cv2.imencode(".webp", np.full((96, 48, 3), 128, np.uint8))[1].tobytes()
                shard.execute("INSERT INTO thumbnails SELECT id, ? FROM tracks", (grey,))
        shard.execute("PRAGMA journal_mode = WAL")

    catalogue.execute("INSERT INTO segments VALUES (?, ?)", (segment, day))
    catalogue.execute(
        "INSERT INTO shards VALUES (?1, ?2, ?3, ?4, ?2)", (day, number + 1, *footage[0][2:])
    )
    catalogue.executemany(
        f"""INSERT INTO footage VALUES (?, ?, ?, ?, 1, 'camera', '{day}')
        ON CONFLICT DO UPDATE SET end_ms = excluded.end_ms""",
        footage,
    )
    _add_people(catalogue, size.names, day, wholes[np.argsort(wholes["start_ms"])])


def _footage(size: Size, number: int) -> list[tuple[str, str, int, int]]:
    again = number >= size.days // 2
    start_ms = FIRST_DAY_MS + again * (size.days // 2 * DAY_MS + OUTAGE_MS)
    span_ms = start_ms, FIRST_DAY_MS + (number + 1) * DAY_MS
    return [(camera, f"generated {again + 1}", *span_ms) for camera in size.names]


def _add_tracks(
    shard: sqlite3.Connection, names: list[str], wholes: Table, lines: NDArray[np.float64]
) -> None:
    ids, starts_ms, ends_ms = (wholes[name].tolist() for name in ("track", "start_ms", "end_ms"))
    footage, revision = shard.execute("SELECT id, revision FROM footage").fetchone()
    shard.executemany(
        f"""INSERT INTO tracks
        VALUES (?, ?, 'person', '{footage}', 1280, 720, ?, ?, 0, NULL, 1, {revision})""",
        zip(ids, [names[at] for at in wholes["camera"].tolist()], starts_ms, ends_ms, strict=True),
    )
    # As `Path.pack`, for a day at once.
    times_ms = np.column_stack([starts_ms, ends_ms])[..., None]
    corners = np.rint((np.tile(lines, 2) + _AROUND_FEET) * UNITS_PER_FRAME).astype(np.int64)
    points = np.concatenate([times_ms, (times_ms - FIRST_DAY_MS) // 200 + 1, corners], axis=2)
    steps = np.diff(points, axis=1, prepend=0).reshape(len(ids), -1).tolist()
    rows = zip(ids, starts_ms, map(msgpack.encode, steps), strict=True)
    shard.executemany("INSERT INTO paths VALUES (?, ?, ?)", rows)


def _add_looks(shard: sqlite3.Connection, model: str, wholes: Table, shelf: Shelf) -> None:
    words = zlib.compress(bytes([1]) * STRIPES * WORDS).hex()  # with none, a look is infrared
    hashes, vectors = (
        each.view(f"V{each[0].nbytes}").ravel().tolist() for each in (shelf.hashes, shelf.vectors)
    )
    worn = (np.array(COLOURS, object)[wholes[half]] for half in ("upper", "lower"))
    shard.executemany(
        f"""INSERT INTO looks VALUES
        (?, '{model}', ?, 8, ?, ?, NULL, ?, x'{words}', zeroblob({ARTICULATION_SIZE}))""",
        zip(shelf.tracks.tolist(), hashes, *worn, vectors, strict=True),
    )


def _add_scene(
    shard: sqlite3.Connection, camera: str, wholes: Table, lines: NDArray[np.float64]
) -> None:
    """The tiles under each walker's feet, and a thing that the day's first one leaves."""
    for track, (first, last) in zip(wholes, lines, strict=True):
        steps = np.arange(track["start_ms"] // STEP_MS, track["end_ms"] // STEP_MS)
        feet = np.linspace(first, last, len(steps)) * (TILES_ACROSS, TILES_DOWN)
        features = np.zeros(len(steps), FEATURES)
        features["footing"], features["motion"] = 1, sector(*(last - first))
        tiles = (feet.astype(int) @ (1, TILES_ACROSS)).astype(np.uint16)
        add_atoms(shard, camera, *Postings(steps, tiles, features).pack())
    query = "INSERT INTO changes VALUES (?, ?, 0.5, 0.5, 0.6, 0.6, 1, NULL, x'', 0)"
    shard.execute(query, (camera, int(wholes["end_ms"][0])))


def _add_people(catalogue: sqlite3.Connection, names: list[str], day: str, wholes: Table) -> None:
    """Tracks that begin one after the other are taken for one person."""
    known = catalogue.execute("SELECT coalesce(max(id), 0) FROM people").fetchone()[0]
    order, ids = np.argsort(wholes["track"]), wholes["track"]
    people = known + 1 + order // TRACKS_A_PERSON
    cameras = [names[at] for at in wholes["camera"][order].tolist()]
    columns = (wholes[name][order].tolist() for name in ("track", "start_ms", "end_ms"))
    catalogue.executemany(
        f"INSERT INTO sightings VALUES (?1, '{day}', ?4, 'person', ?2, ?3, 1, ?5, NULL)",
        zip(*columns, cameras, people.tolist(), strict=True),
    )
    catalogue.executemany(
        "INSERT INTO people VALUES (NULL, ?)", zip(ids[::TRACKS_A_PERSON].tolist())
    )
    later = order[order % TRACKS_A_PERSON > 0]
    catalogue.executemany(
        "INSERT INTO hops VALUES (?, ?, 0.88, 1, 1, 0)",
        zip(ids[later - 1].tolist(), ids[later].tolist(), strict=True),
    )
    office.add_events(catalogue, names, wholes)
