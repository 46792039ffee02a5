"""Keeping the index up to date with the shards.

Finished tracks go into files, which merge as they accumulate until a past day has one. Tracks that
are still going are indexed in memory when a search needs them.
"""

import secrets
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from camtrail_central.archive import barred
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_days
from camtrail_central.index import bulletin
from camtrail_central.index.extraction import extract
from camtrail_central.index.habits import Habits
from camtrail_central.index.index import HISTORY_SEGMENTS, Index
from camtrail_central.index.rows import FORMAT, Contents
from camtrail_central.index.segment import Segment
from camtrail_central.index.unfinished import Unfinished
from camtrail_central.motion.relations import BREAK_MS
from camtrail_central.motion.walks import Walk
from camtrail_central.tracks import Track
from camtrail_wire.database import transaction
from camtrail_wire.locks import hold

BATCH_TRACKS = 5000
MOST_MERGED_MOMENTS = 2_000_000
LOCK_WAIT_S = 3600.0
SUFFIX = f".{FORMAT}.segment"

OnProgress = Callable[[int, int], object]
"""Hears how many of a day's new tracks are done, and how many there are."""


class Keeper:
    """Safe to share between threads, and several processes may each have one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "index"
        self._lock = threading.Lock()
        self._opened: dict[str, Segment] = {}
        self._stamp: object = None
        self._index = Index([])
        self._unfinished, self._habits = Unfinished(), Habits()
        self._barred = ""
        self._walks: dict[int, Walk] = {}
        self._peeked: dict[str, Segment] = {}
        self._told: tuple[list[str], Index] = [], self._index

    @property
    def is_crowded(self) -> bool:
        return self._unfinished.is_crowded

    def current(self, archive: Archive, on_progress: OnProgress = max) -> Index:
        """As `renewed`. On a crowded site it may be some seconds behind, and takes no lock."""
        if index := self._posted(archive):
            return index
        with self._lock, self._holding():
            return self._posted(archive) or self._renewed(archive, on_progress)

    def renewed(self, archive: Archive) -> Index:
        """Everything that the catalogue has heard of."""
        with self._lock, self._holding():
            return self._renewed(archive, max)

    def catch_up(self, archive: Archive, on_progress: OnProgress = max) -> None:
        """File the finished tracks, unless a central that is crowded sees to that."""
        if self._bulletin(archive) is None:
            with self._lock, self._holding():
                self._merge_all(archive, self._file(archive, on_progress))
                self._walks = {}

    def filed(self, archive: Archive, since_ms: int) -> list[Segment]:
        """The files from that time on, and the last few, for whoever cannot wait for a lock."""
        query = """SELECT name FROM segments JOIN shards USING (day) WHERE end_ms >= ? UNION
            SELECT * FROM (SELECT name FROM segments ORDER BY name DESC LIMIT ?)"""
        rows = archive.catalogue.execute(query, (since_ms, HISTORY_SEGMENTS))
        return list(filter(None, self._peek([row[0] for row in rows])))

    def _peek(self, names: list[str]) -> list[Segment | None]:
        """None for one that has just been merged away."""
        known, found = self._peeked, {}
        for name in names:
            with suppress(OSError, ValueError):
                own = known.get(name) or self._opened.get(name)
                found[name] = own or Segment.open(self._folder / name)
        self._peeked = found
        return list(map(found.get, names))

    def _bulletin(self, archive: Archive) -> bulletin.Bulletin | None:
        revision = archive.catalogue.execute("SELECT max(revision) FROM shards").fetchone()[0]
        return bulletin.read(self._folder, revision, str(barred.stamp(archive.catalogue)))

    def _posted(self, archive: Archive) -> Index | None:
        if (told := self._bulletin(archive)) is None:
            self._told = [], self._index
            return None
        names, index = self._told
        if told.names != names:
            if not all(segments := self._peek(told.names)):
                return None
            self._told = told.names, (index := Index(list(filter(None, segments))))
        return index

    def _renewed(self, archive: Archive, on_progress: OnProgress) -> Index:
        if (bars := str(barred.stamp(archive.catalogue))) != self._barred:
            self._barred, self._unfinished, self._habits = bars, Unfinished(), Habits()
        days = self._file(archive, on_progress)
        if (tuple(self._opened), days, bars) != self._stamp:
            day = max(days, default="")
            filed = [self._opened[name] for name in self._sizes_by_day().get(day, ())]
            extracted = partial(self._extract, archive, alone=True)
            going = self._unfinished.segments(archive, day, days.get(day, 0), filed, extracted)
            self._merge_all(archive, days)  # last, as it removes files that a bulletin names
            names = sorted(self._opened)
            self._index = Index([self._opened[name] for name in names] + going)
            self._stamp, self._walks = (tuple(self._opened), days, bars), {}
            if self.is_crowded:
                bulletin.post(self._folder, names, going, days[day], bars)
            else:
                bulletin.withdraw(self._folder)
        return self._index

    def rewrite(self, archive: Archive, change: Callable[[str, Segment], Contents | None]) -> None:
        """Replace each file for which `change`, given its day, returns new contents."""
        with self._lock, self._holding():
            self._open(archive)
            for name, segment in list(self._opened.items()):
                if contents := change(day := name.split("_")[0], segment):
                    left = len(contents.moments) + len(contents.relations)
                    self._replace(archive, day, [name], [contents] if left else [])
            for file in self._folder.glob("????-??-??_*"):  # a crash may have left some
                if file.name not in self._opened:
                    file.unlink()
            bulletin.withdraw(self._folder)
            self._stamp, self._index, self._unfinished = None, Index([]), Unfinished()
            self._peeked, self._told = {}, ([], self._index)

    def _holding(self) -> AbstractContextManager[None]:
        return hold(self._folder / "lock", "Another camtrail is building the index.", LOCK_WAIT_S)

    def _file(self, archive: Archive, on_progress: OnProgress) -> dict[str, int]:
        """Returns the revision that each day has reached."""
        self._open(archive)
        days = archive.catalogue.execute("SELECT day, revision, indexed FROM shards").fetchall()
        sizes, kept, self._walks = self._sizes_by_day(), set(shard_days(archive.folder)), {}
        for day, revision, indexed in days:
            if day not in kept:  # it has expired, and its index must not outlive it
                if day in sizes:
                    self._replace(archive, day, list(sizes[day]), [], -1)
            elif revision != indexed:
                self._add(archive, day, indexed, revision, on_progress)
        return {day: revision for day, revision, _ in days}

    def _merge_all(self, archive: Archive, days: dict[str, int]) -> None:
        latest = max(days, default="")
        for day, sizes in self._sizes_by_day().items():
            if len(sizes) > 1:
                self._merge(archive, day, sizes, is_past=day != latest)

    def _open(self, archive: Archive) -> None:
        """A day with a file that is missing, damaged or of another format is indexed afresh."""
        listed = dict(map(tuple, archive.catalogue.execute("SELECT name, day FROM segments")))
        spoilt = {day for name, day in listed.items() if not name.endswith(SUFFIX)}
        for name in listed.keys() - self._opened.keys():
            try:
                self._opened[name] = self._peeked.get(name) or Segment.open(self._folder / name)
            except (OSError, ValueError):
                spoilt.add(listed[name])
        for day in spoilt:
            self._replace(archive, day, [name for name in listed if listed[name] == day], [], -1)
        self._opened = {
            n: s for n, s in self._opened.items() if n in listed and listed[n] not in spoilt
        }

    def _sizes_by_day(self) -> dict[str, dict[str, int]]:
        sizes: dict[str, dict[str, int]] = {}
        for name in sorted(self._opened):
            sizes.setdefault(name.split("_")[0], {})[name] = self._opened[name].about.moments
        return sizes

    def _add(
        self, archive: Archive, day: str, indexed: int, revision: int, on_progress: OnProgress
    ) -> None:
        query = (
            "SELECT id FROM tracks WHERE ended AND revision > ? AND revision <= ? ORDER BY start_ms"
        )
        with archive.shard(day) as shard:
            ids = [row[0] for row in shard.execute(query, (indexed, revision))]
        # A track that changed after it had ended, or a run that was cut short, leaves stale rows.
        for name in self._sizes_by_day().get(day, ()):
            held, _ = self._opened[name].wholes(np.array(ids, np.int64))
            if held.any():
                self._replace(
                    archive, day, [name], [self._opened[name].contents().without(np.array(ids))]
                )
        for at in range(0, len(ids), BATCH_TRACKS):
            on_progress(at, len(ids))
            self._walks = {}
            self._replace(archive, day, [], [self._extract(archive, ids[at : at + BATCH_TRACKS])])
        self._replace(archive, day, [], [], revision)

    def _merge(self, archive: Archive, day: str, sizes: dict[str, int], *, is_past: bool) -> None:
        """During a day, only into one of about twice the size, so that little is written twice."""
        while sizes:
            names = [next(reversed(sizes))]
            total = sizes.pop(names[0])
            for name, size in reversed(list(sizes.items())):
                if total + size > MOST_MERGED_MOMENTS or (size > 2 * total and not is_past):
                    break
                names.insert(0, name)
                total += sizes.pop(name)
            if len(names) > 1:
                merged = Contents.joined([self._opened[name].contents() for name in names])
                self._replace(archive, day, names, [merged])

    def _replace(
        self,
        archive: Archive,
        day: str,
        old: list[str],
        new: list[Contents],
        indexed: int | None = None,
    ) -> None:
        """The catalogue's list of files changes in one transaction, once the new ones are whole."""
        catalogue, names = archive.catalogue, []
        number = (
            int(old[0].split("_")[1])
            if old and new
            else 1
            + max(
                (int(name.split("_")[1]) for name in self._opened if name.startswith(day)),
                default=0,
            )
        )
        for contents in new:
            names.append(f"{day}_{number:09}_{secrets.token_hex(4)}{SUFFIX}")
            Segment.of(contents).write(self._folder / names[-1])
        with transaction(catalogue):
            catalogue.executemany("DELETE FROM segments WHERE name = ?", zip(old))
            catalogue.executemany("INSERT INTO segments VALUES (?, ?)", ((n, day) for n in names))
            query = "UPDATE shards SET indexed = coalesce(?, indexed) WHERE day = ?"
            catalogue.execute(query, (indexed, day))
        for name in old:
            self._opened.pop(name, None)
        self._opened |= {name: Segment.open(self._folder / name) for name in names}
        for file in self._folder.glob(f"{day}_*"):
            if file.name not in self._opened:
                file.unlink()

    def _extract(self, archive: Archive, ids: list[int], *, alone: bool = False) -> Contents:
        """Unless `alone`, with the relations that these tracks have to all others.

        The unfinished tracks have mostly just been read, as those that the finished ones met.
        """
        known = [self._walks[track].track for track in ids if alone and track in self._walks]
        tracks = known + archive.tracks(set(ids) - {track.id for track in known})
        about = [] if alone else archive.tracks(archive.met_by(tracks, BREAK_MS) - set(ids))
        index = Index([self._opened[name] for name in sorted(self._opened)])
        history = self._habits.history(index, crowded=self.is_crowded)
        return extract(tracks, about, history, walk_of=self._walk_of)

    def _walk_of(self, track: Track) -> Walk:
        if (walk := self._walks.get(track.id)) is None or walk.track is not track:
            self._walks[track.id] = walk = Walk.of(track)
        return walk
