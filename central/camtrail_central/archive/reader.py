"""Reading the archive, from any thread or process."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.shard import AMONG, among, open_shard, read_tracks, shard_file
from camtrail_central.tracks import Track
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import Kind

SIGHTING = "track, camera, kind, start_ms, end_ms, ended, person"


@dataclass(frozen=True, slots=True)
class Sighting:
    """The catalogue's line for a track."""

    track: int
    camera: str
    kind: Kind
    start_ms: int
    end_ms: int
    ended: bool
    person: int | None


class Archive:
    """One connection to the catalogue, for one thread at a time. Shards open only as needed."""

    def __init__(self, folder: Path, live: LiveTracks | None = None) -> None:
        self.folder = folder
        self.live = live or LiveTracks()
        self.catalogue = open_catalogue(folder)

    def close(self) -> None:
        self.catalogue.close()

    def sightings(self, condition: str, parameters: tuple[object, ...] = ()) -> list[Sighting]:
        """`condition` is SQL written in this project. Values from users go in `parameters`."""
        query = f"SELECT {SIGHTING} FROM sightings WHERE {condition}"
        return [Sighting(*row) for row in self.catalogue.execute(query, parameters)]

    def cameras(self) -> list[str]:
        return [row[0] for row in self.catalogue.execute("SELECT DISTINCT camera FROM footage")]

    def require_camera(self, name: str | None) -> None:
        if name is not None and name not in (known := self.cameras()):
            raise CamtrailError(f"There is no camera {name!r}. There are: {', '.join(known)}.")

    def tracks(self, ids: Collection[int]) -> list[Track]:
        """Those of `ids` that exist, with their provisional parts, in the order that they began."""
        stored: dict[int, Track] = {}
        for day, wanted in self._by_day(ids).items():
            with self._shard(day) as shard:
                stored |= {track.id: track for track in read_tracks(shard, wanted)}
        found = (self.live.get(number, stored.get(number)) for number in ids)
        return sorted(filter(None, found), key=lambda track: track.order)

    def thumbnail(self, track: int) -> bytes | None:
        for day in self._by_day([track]):
            with self._shard(day) as shard:
                query = "SELECT jpeg FROM thumbnails WHERE track = ?"
                if row := shard.execute(query, (track,)).fetchone():
                    return bytes(row[0])
        return self.live.thumbnail(track)

    def _shard(self, day: str) -> "closing[sqlite3.Connection]":
        return closing(open_shard(shard_file(self.folder, day)))

    def _by_day(self, ids: Collection[int]) -> dict[str, list[int]]:
        by_day = defaultdict(list)
        query = f"SELECT day, track FROM sightings WHERE track {AMONG} AND day IS NOT NULL"
        for day, track in self.catalogue.execute(query, among(ids)):
            by_day[day].append(track)
        return by_day
