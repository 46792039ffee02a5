"""A shard's atoms, as an inverted index from camera and tile."""

import sqlite3
import zlib
from collections.abc import Collection

import numpy as np

from camtrail_central.archive.shard import among
from camtrail_wire.atoms import MOST_ATOMS, STEP_MS, Postings

MOST_LOOSE_ROWS, MOST_LOOSE_BYTES = 120, 500_000
_INSERT = "INSERT INTO atoms VALUES (?, ?, ?, ?, ?)"
_LOOSE = "FROM atoms WHERE camera = ? AND tile IS NULL"


def add_atoms(shard: sqlite3.Connection, camera: str, start_ms: int, packed: bytes) -> None:
    """Sorting into tiles waits for many batches, or each would touch hundreds of pages."""
    end_ms = int(Postings.unpack(start_ms, packed).steps[-1]) * STEP_MS
    start_ms = (start_ms + STEP_MS // 2) // STEP_MS * STEP_MS
    shard.execute(_INSERT, (camera, None, start_ms, end_ms, packed))
    rows, size = shard.execute(
        f"SELECT count(*), sum(length(postings)) {_LOOSE}", (camera,)
    ).fetchone()
    share = 1 - zlib.crc32(camera.encode()) / 2**33  # or every camera would be due at once
    if rows < share * MOST_LOOSE_ROWS and size < share * MOST_LOOSE_BYTES:
        return
    loose = shard.execute(f"SELECT start_ms, postings {_LOOSE}", (camera,))
    every = Postings.joined([Postings.unpack(*row) for row in loose])
    shard.execute(f"DELETE {_LOOSE}", (camera,))
    order = np.argsort(every.tiles, kind="stable")
    # A row's steps must fit its format, however far apart two recordings lie.
    apart = (np.diff(every.tiles[order]) != 0) | (np.diff(every.steps[order]) >= 2**32)
    apart[MOST_ATOMS - 1 :: MOST_ATOMS] = True
    for rows in np.split(order, np.flatnonzero(apart) + 1):
        tile, end_ms = int(every.tiles[rows[0]]), int(every.steps[rows[-1]]) * STEP_MS
        start_ms, packed = every[rows].pack()
        shard.execute(_INSERT, (camera, tile, start_ms, end_ms, packed))


def read_atoms(
    shard: sqlite3.Connection, camera: str, tiles: Collection[int], since_ms: int, until_ms: int
) -> Postings:
    within = "camera = ?1 AND end_ms >= ?2 AND start_ms <= ?3"
    rows = shard.execute(
        f"""SELECT start_ms, postings FROM atoms WHERE {within} AND tile IS NULL UNION ALL
        SELECT start_ms, postings FROM atoms WHERE {within}
            AND tile IN (SELECT value FROM json_each(?4))""",
        (camera, since_ms, until_ms, *among(tiles)),
    )
    every = Postings.joined([Postings.unpack(*row) for row in rows])
    times_ms = every.steps * STEP_MS
    return every[
        np.isin(every.tiles, list(tiles)) & (times_ms >= since_ms) & (times_ms <= until_ms)
    ]
