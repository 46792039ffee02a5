"""Reading the archive, from any thread or process."""

import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.shard import AMONG, among, open_shard, read_tracks, shard_file
from camtrail_central.archive.unmasked import escapes_masks, passed_through
from camtrail_central.tracks import Track
from camtrail_models.video.change_pictures import pictured
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import Kind

SIGHTING = "track, camera, kind, start_ms, end_ms, ended, person"
LIMITED = {  # the plus keeps each query on the index that it was written for
    **dict.fromkeys(("sightings", "footage", "enrolments", "handoffs"), "+camera IN visible"),
    **dict.fromkeys(("areas", "lines", "doors"), "body ->> 'camera' IN visible"),
    "examples": """NOT EXISTS (SELECT 1 FROM json_tree(body) JOIN main.sightings ON track = atom
        WHERE type = 'integer' AND camera NOT IN visible)""",
}
"""The rows that an archive with a limit sees. To write, name `main.TABLE` or use `whole`."""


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
    """One connection to the catalogue, for one thread at a time. Shards open only as needed.

    With a `limit`, other cameras do not exist: not to its methods, and not to SQL that reads one
    of the `LIMITED` tables. Shards, `live` and the search index are not limited.
    """

    def __init__(
        self, folder: Path, live: LiveTracks | None = None, limit: frozenset[str] | None = None
    ) -> None:
        self.folder = folder
        self.live = live or LiveTracks()
        self.catalogue = open_catalogue(folder)
        self.limit = limit
        if limit is not None:
            self._hide_all_but(limit)

    def _hide_all_but(self, cameras: frozenset[str]) -> None:
        """SQLite looks a name up among the connection's temporary views before the tables."""
        self.catalogue.execute("PRAGMA temp_store = MEMORY")
        self.catalogue.execute("CREATE TEMP TABLE visible (camera TEXT PRIMARY KEY)")
        self.catalogue.executemany("INSERT INTO visible VALUES (?)", zip(cameras))
        for table, condition in LIMITED.items():
            self.catalogue.execute(
                f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE {condition}"
            )

    def sees(self, camera: str) -> bool:
        return self.limit is None or camera in self.limit

    @contextmanager
    def whole(self) -> Iterator["Archive"]:
        """Without the limit, for upkeep and checks whose findings the caller is not shown."""
        if self.limit is None:
            yield self
        else:
            with closing(Archive(self.folder, self.live)) as archive:
                yield archive

    def close(self) -> None:
        self.catalogue.close()

    def sightings(self, condition: str, parameters: tuple[object, ...] = ()) -> list[Sighting]:
        """`condition` is SQL written in this project. Values from users go in `parameters`."""
        query = f"SELECT {SIGHTING} FROM sightings WHERE {condition}"
        return [Sighting(*row) for row in self.catalogue.execute(query, parameters)]

    def cameras(self, *, enrolled: bool = False) -> list[str]:
        """Those with footage and, if asked, those that are enrolled and have delivered none."""
        query = "SELECT camera FROM footage UNION SELECT camera FROM enrolments WHERE ?"
        return [row[0] for row in self.catalogue.execute(query, (enrolled,))]

    def span_ms(self) -> tuple[int, int]:
        """From the first footage to the last, or now if there is none."""
        table = "shards" if self.limit is None else "footage"
        query = f"SELECT coalesce(min(start_ms), ?1), coalesce(max(end_ms), ?1) FROM {table}"
        first_ms, last_ms = self.catalogue.execute(query, (utc_ms(),)).fetchone()
        return first_ms, last_ms

    def people_of(self, tracks: Collection[int]) -> dict[int, int]:
        query = f"SELECT track, person FROM sightings WHERE track {AMONG} AND person NOTNULL"
        return dict(map(tuple, self.catalogue.execute(query, among(tracks))))

    def require_camera(self, name: str | None) -> None:
        if name is not None and name not in (known := self.cameras(enrolled=True)):
            raise CamtrailError(f"There is no camera {name!r}. There are: {', '.join(known)}.")

    def require_cameras(
        self, names: Collection[str] | None, besides: frozenset[str] | None = None
    ) -> frozenset[str] | None:
        """`names` as a limit. Those `besides` need not exist any more."""
        unknown = set(names or ()) - set(self.cameras(enrolled=True)) - (besides or set())
        self.require_camera(min(unknown, default=None))
        return None if names is None else frozenset(names)

    def tracks(self, ids: Collection[int]) -> list[Track]:
        """Those of `ids` that exist, with their provisional parts, in the order that they began."""
        stored: dict[int, Track] = {}
        for day, wanted in self._by_day(ids).items():
            with self.shard(day) as shard:
                stored |= {track.id: track for track in read_tracks(shard, wanted)}
        found = (self.live.get(number, stored.get(number)) for number in ids)
        return sorted((t for t in found if t and self.sees(t.camera)), key=lambda t: t.order)

    def require_tracks(self, ids: list[int]) -> list[Track]:
        """In the order given."""
        found = {track.id: track for track in self.tracks(ids)}
        if missing := [number for number in ids if number not in found]:
            raise CamtrailError(f"There is no track {missing[0]}.")
        return [found[number] for number in dict.fromkeys(ids)]

    def met_by(self, tracks: list[Track], slack_ms: int) -> set[int]:
        """The stored tracks that share a camera and, nearly, a time with any of these."""
        spans_ms: dict[str, list[list[int]]] = defaultdict(list)
        for track in tracks:  # in the order that they began
            own = spans_ms[track.camera]
            if not own or track.start_ms - slack_ms > own[-1][1]:
                own.append([track.start_ms - slack_ms, track.end_ms])
            own[-1][1] = max(own[-1][1], track.end_ms + slack_ms)
        query = """SELECT track, start_ms, end_ms FROM sightings
            WHERE camera = ? AND end_ms >= ? AND start_ms <= ? AND day NOTNULL"""
        return {
            track
            for camera, own in spans_ms.items()
            for track, start_ms, end_ms in self.catalogue.execute(
                query, (camera, own[0][0], own[-1][1])
            )
            if own[bisect_right(own, end_ms, key=itemgetter(0)) - 1][1] >= start_ms
        }

    def thumbnail(self, track: int) -> bytes | None:
        """None too if it may show what a mask hides."""
        query = """SELECT 1 FROM sightings JOIN camera_options USING (camera)
            WHERE track = ? AND body ->> 'masks' NOTNULL"""
        shown = self.live.get(track)
        if shown or self.catalogue.execute(query, (track,)).fetchone():  # paths are slow to read
            for t in self.tracks([track]):
                span_ms = t.start_ms, t.end_ms
                if escapes_masks(self.catalogue, t.camera, span_ms, passed_through(t)):
                    return None
        for day in self._by_day([track]):
            with self.shard(day) as shard:
                query = "SELECT webp FROM thumbnails WHERE track = ?"
                if row := shard.execute(query, (track,)).fetchone():
                    return bytes(row[0])
        return self.live.thumbnail(track) if shown and self.sees(shown.camera) else None

    def change_picture(
        self, camera: str, time_ms: int, box: Sequence[float], days: list[str]
    ) -> bytes | None:
        """From the shards of `days`. None too if it may show what a mask hides."""
        query = """SELECT webp, left, top, right, bottom FROM changes WHERE camera = ?
            AND time_ms = ? AND length(webp) AND abs(left - ?) + abs(top - ?) < 0.001"""
        for day in days:
            with self.shard(day) as shard:
                for webp, *own in shard.execute(query, (camera, time_ms, *box[:2])):
                    if not escapes_masks(self.catalogue, camera, (time_ms, time_ms), pictured(own)):
                        return bytes(webp)
        return None

    def days(self, since_ms: int, until_ms: int) -> list[str]:
        """The shards that hold footage of that time."""
        query = "SELECT day FROM shards WHERE end_ms >= ? AND start_ms <= ? ORDER BY day"
        days = [row[0] for row in self.catalogue.execute(query, (since_ms, until_ms))]
        return [day for day in days if shard_file(self.folder, day).exists()]

    def shard(self, day: str) -> "closing[sqlite3.Connection]":
        return closing(open_shard(shard_file(self.folder, day)))

    def _by_day(self, ids: Collection[int]) -> dict[str, list[int]]:
        by_day = defaultdict(list)
        query = f"SELECT day, track FROM sightings WHERE track {AMONG} AND day IS NOT NULL"
        for day, track in self.catalogue.execute(query, among(ids)):
            by_day[day].append(track)
        return {day: own for day, own in by_day.items() if shard_file(self.folder, day).exists()}
