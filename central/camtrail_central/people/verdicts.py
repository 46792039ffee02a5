"""Operators' decisions as they are stored. They name tracks, since the ids of people change."""

import sqlite3
from collections.abc import Collection

from camtrail_central.archive.shard import AMONG, among
from camtrail_central.identity.groups import Verdict
from camtrail_wire.clock import utc_ms


def record(catalogue: sqlite3.Connection, verdict: Verdict) -> None:
    """Store `verdict`, and queue everybody that it touches. Call it in a transaction."""
    made_ms = utc_ms()
    query = "INSERT INTO decisions VALUES (NULL, ?, ?)"
    decision = catalogue.execute(query, (verdict.same, made_ms)).lastrowid
    rows = [(decision, side, track) for side in (0, 1) for track in verdict.sides[side]]
    catalogue.executemany("INSERT INTO decided_tracks VALUES (?, ?, ?)", rows)
    catalogue.execute(
        f"""INSERT OR IGNORE INTO unmatched SELECT track FROM sightings
        WHERE person IN (SELECT person FROM sightings WHERE track {AMONG})""",
        among([track for *_, track in rows]),
    )
    catalogue.execute("UPDATE layout SET news = news + 1")


def about(catalogue: sqlite3.Connection, tracks: Collection[int]) -> list[Verdict]:
    """The decisions that name any of `tracks`, oldest first."""
    verdicts: dict[int, Verdict] = {}
    for decision, same, side, track in catalogue.execute(
        f"""SELECT id, same, side, track FROM decisions JOIN decided_tracks ON decision = id
        WHERE id IN (SELECT decision FROM decided_tracks WHERE track {AMONG}) ORDER BY id""",
        among(tracks),
    ):
        verdicts.setdefault(decision, Verdict(bool(same), ([], []))).sides[side].append(track)
    return list(verdicts.values())


def as_rows(verdicts: list[Verdict], row_of: dict[int, int]) -> list[Verdict]:
    """The same, naming the rows of a set of visits. Tracks that are not among them are left out."""

    def rows(side: list[int]) -> list[int]:
        return [row_of[track] for track in side if track in row_of]

    return [Verdict(v.same, (rows(v.sides[0]), rows(v.sides[1]))) for v in verdicts]
