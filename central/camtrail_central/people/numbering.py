"""The ids of people.

An id is tied to the track that it was first given to, and means whoever that track belongs to now.
So it still resolves after a merge, and after a split it stays with the earliest track.
"""

import sqlite3
from collections import defaultdict

import numpy as np

from camtrail_central.archive.shard import AMONG, among
from camtrail_central.identity.visits import runs
from camtrail_models.arrays import Integers
from camtrail_wire.errors import CamtrailError


class NotFoundError(CamtrailError):
    """No person, track or follow has that number."""


def resolve(catalogue: sqlite3.Connection, person: int) -> int:
    """The present id of whoever was once `person`."""
    query = "SELECT person FROM people JOIN sightings USING (track) WHERE id = ?"
    row = catalogue.execute(query, (person,)).fetchone() if 0 < person < 2**63 else None
    if row is None or row[0] is None:
        raise NotFoundError(f"There is no person {person}.")
    return int(row[0])


def anchor(catalogue: sqlite3.Connection, person: int) -> int:
    """The track that the id is tied to."""
    return int(catalogue.execute("SELECT track FROM people WHERE id = ?", (person,)).fetchone()[0])


def number_people(
    catalogue: sqlite3.Connection,
    tracks: list[int],
    settled: Integers,
    groups: Integers,
    waiting: set[int],
) -> None:
    """Store a matching of `tracks`. A settled person takes their tracks from other times along."""
    query = f"SELECT track, person FROM sightings WHERE track {AMONG}"
    was = dict(map(tuple, catalogue.execute(query, among(tracks))))
    free = np.flatnonzero(settled == 0)
    shaken = {was.get(tracks[row]) for row in free}
    changes, claimed, settled_as = [], set[int](), settled.tolist()
    for rows in sorted(rows.tolist() for _, rows in runs(groups)):
        people = {settled_as[row] for row in rows}
        if len(people) > 1 or 0 in people or not people.isdisjoint(shaken) or people & claimed:
            changes.append(([tracks[row] for row in rows], people - claimed - {0}))
        claimed |= people
    query = f"SELECT person, track FROM sightings WHERE person {AMONG}"
    kin = defaultdict(list)
    for person, track in catalogue.execute(query, among([p for _, own in changes for p in own])):
        if track not in was and track not in waiting:
            kin[person].append(track)
    for own, people in changes:
        members = among(own + [track for person in people for track in kin[person]])
        person = _id_for(catalogue, members)
        if any(was.get(track) != person for track in own) or people - {person}:
            query = f"UPDATE sightings SET person = ? WHERE track {AMONG} AND person IS NOT ?"
            catalogue.execute(query, (person, *members, person))


def _id_for(catalogue: sqlite3.Connection, members: tuple[str]) -> int | None:
    first = catalogue.execute(
        f"""SELECT id, track FROM sightings LEFT JOIN people USING (track) WHERE track {AMONG}
        ORDER BY id IS NULL, start_ms, track, id LIMIT 1""",
        members,
    ).fetchone()
    if first is None or first["id"]:
        return first and int(first["id"])
    return catalogue.execute("INSERT INTO people VALUES (NULL, ?)", (first["track"],)).lastrowid
