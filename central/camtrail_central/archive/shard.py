"""One day's file: its format, and how tracks are read from it."""

import json
import os
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path as FilePath

from camtrail_central.tracks import Look, Track
from camtrail_wire.database import connect
from camtrail_wire.path import Path

MIGRATIONS = (
    """
    CREATE TABLE epochs (  -- every epoch ever heard of: each new shard starts with a copy
        number INTEGER PRIMARY KEY,
        camera TEXT NOT NULL,
        id TEXT NOT NULL,
        cursor INTEGER NOT NULL,
        UNIQUE (camera, id)
    );
    CREATE TABLE revision (value INTEGER NOT NULL);  -- counts changes, on from the shard before
    INSERT INTO revision VALUES (0);
    CREATE TABLE tracks (
        id INTEGER PRIMARY KEY,
        camera TEXT NOT NULL,
        kind TEXT NOT NULL,
        footage TEXT NOT NULL,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        clock_offset_ms INTEGER NOT NULL,
        continues INTEGER,
        ended INTEGER NOT NULL,
        revision INTEGER NOT NULL
    );
    CREATE INDEX tracks_by_revision ON tracks (revision);
    CREATE INDEX open_tracks ON tracks (camera) WHERE NOT ended;
    CREATE TABLE carried (  -- tracks taken over from an earlier shard, until more of them comes
        track INTEGER PRIMARY KEY,
        day TEXT NOT NULL  -- when the last of it arrived
    );
    CREATE TABLE paths (  -- a row for each piece while a track lives, and one when it has ended
        track INTEGER NOT NULL,
        start_ms INTEGER NOT NULL,
        path BLOB NOT NULL,
        UNIQUE (track, start_ms)
    );
    CREATE TABLE looks (
        track INTEGER PRIMARY KEY,
        model TEXT NOT NULL,
        hash BLOB NOT NULL,
        shots REAL NOT NULL,
        upper TEXT,
        lower TEXT,
        bag REAL,
        vector BLOB NOT NULL,
        words BLOB NOT NULL,  -- deflated: most are zero
        articulation BLOB NOT NULL
    );
    CREATE TABLE thumbnails (track INTEGER PRIMARY KEY, webp BLOB NOT NULL);
    CREATE TABLE atoms (  -- as they came, with no tile, until they are sorted into a row for each
        camera TEXT NOT NULL,
        tile INTEGER,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        postings BLOB NOT NULL
    );
    CREATE INDEX atoms_by_tile ON atoms (camera, tile, start_ms);
    CREATE TABLE changes (
        camera TEXT NOT NULL,
        time_ms INTEGER NOT NULL,
        left REAL NOT NULL,
        top REAL NOT NULL,
        right REAL NOT NULL,
        bottom REAL NOT NULL,
        appeared INTEGER NOT NULL,
        seen TEXT,
        webp BLOB NOT NULL,
        revision INTEGER NOT NULL
    );
    CREATE INDEX changes_by_camera ON changes (camera, time_ms);
    CREATE INDEX changes_by_revision ON changes (revision);
    CREATE TABLE states (
        camera TEXT NOT NULL,
        time_ms INTEGER NOT NULL,
        door TEXT,  -- null for the state of the camera's view
        state TEXT NOT NULL,
        revision INTEGER NOT NULL
    );
    CREATE INDEX states_by_camera ON states (camera, time_ms);
    CREATE INDEX states_by_revision ON states (revision);
    CREATE TABLE footage (
        camera TEXT NOT NULL,
        id TEXT NOT NULL,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        last_frame INTEGER NOT NULL,
        source TEXT NOT NULL,
        revision INTEGER NOT NULL,
        PRIMARY KEY (camera, id)
    )
    """,
)
_TICK_NS = 2 * 10**9
OF_A_TRACK = ("paths", "looks", "thumbnails", "carried")
AMONG = "IN (SELECT value FROM json_each(?))"
"""Matches a list of any length, passed as `among(values)`."""


def among(values: Collection[int]) -> tuple[str]:
    return (json.dumps(list(values)),)


def shard_days(folder: FilePath) -> tuple[str, ...]:
    """Oldest first. It is quick enough to ask before every write, however many there are."""
    shards = f"{folder}/shards"
    try:
        changed_ns = os.stat(shards).st_mtime_ns  # noqa: PTH116
    except FileNotFoundError:
        return ()
    # A second change within one tick of the file system's clock would leave its time the same.
    settled = time.time_ns() - changed_ns > _TICK_NS
    return (_listed if settled else _listed.__wrapped__)(shards, changed_ns)


@lru_cache(1)
def _listed(shards: str, _changed_ns: int) -> tuple[str, ...]:
    names = os.listdir(shards)  # noqa: PTH208
    return tuple(sorted(name[:10] for name in names if name[10:] == ".sqlite" and name[4] == "-"))


def shard_files(folder: FilePath) -> list[FilePath]:
    return [shard_file(folder, day) for day in shard_days(folder)]


def latest_day(folder: FilePath) -> str:
    return shard_days(folder)[-1]


def shard_file(folder: FilePath, day: str) -> FilePath:
    return folder / "shards" / f"{day}.sqlite"


def open_shard(file: FilePath) -> sqlite3.Connection:
    return connect(file, MIGRATIONS)


def delete_tracks(shard: sqlite3.Connection, ids: Collection[int]) -> int:
    """Returns how many of them it had."""
    for table in OF_A_TRACK:
        shard.execute(f"DELETE FROM {table} WHERE track {AMONG}", among(ids))
    return shard.execute(f"DELETE FROM tracks WHERE id {AMONG}", among(ids)).rowcount


def read_paths(shard: sqlite3.Connection, ids: Collection[int]) -> dict[int, Path]:
    pieces = defaultdict(list)
    query = f"SELECT track, path FROM paths WHERE track {AMONG} ORDER BY track, start_ms"
    for track, packed in shard.execute(query, among(ids)):
        pieces[track].append(Path.unpack(packed))
    return {track: Path.joined(own) if own[1:] else own[0] for track, own in pieces.items()}


def read_tracks(shard: sqlite3.Connection, ids: Collection[int]) -> list[Track]:
    rows = shard.execute(
        f"""SELECT id, camera, kind, footage, width, height, ended, continues,
            model, vector, words, articulation, shots, upper, lower, bag, hash
        FROM tracks LEFT JOIN looks ON track = id WHERE id {AMONG}""",
        among(ids),
    ).fetchall()
    paths = read_paths(shard, ids)
    return [
        Track(
            *(row["id"], row["camera"], row["kind"], row["footage"], row["width"], row["height"]),
            paths[row["id"]],
            Look.unpack(row["model"], row["vector"], zlib.decompress(row["words"]), *row[11:])
            if row["model"]
            else None,
            bool(row["ended"]),
            row["continues"],
        )
        for row in rows
        if row["id"] in paths
    ]
