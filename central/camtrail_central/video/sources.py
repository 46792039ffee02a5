"""Finding a camera's video: in a kept copy, in the file that was indexed, or on its box."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from camtrail_central.video import kept, originals, rings
from camtrail_central.video.gone import PASSING, GoneError
from camtrail_central.video.rings import Ask
from camtrail_central.video.spool import Spool, read_reel
from camtrail_wire.clock import utc_ms
from camtrail_wire.reels import GAP_MS, Item, Span, clipped, cut, holes, joined, merged


@dataclass(frozen=True, slots=True)
class Sources:
    folder: Path
    catalogue: sqlite3.Connection
    ask: Ask

    def fetch(self, camera: str, span_ms: Span, file: Path) -> tuple[Spool, GoneError | None]:
        """Write what there is to `file`, and say why if that is not all. Raises if it is none."""
        failures: list[GoneError] = []
        copies = kept.copies(self.catalogue, camera, span_ms)
        parts = [(each.span_ms, self._copy(each)) for each in copies]
        for hole_ms in holes((each.span_ms for each in copies), span_ms):
            parts += [(hole_ms, reel) for reel in self._elsewhere(camera, hole_ms)]
        reels = (_noting(reel, failures) for _, reel in sorted(parts, key=lambda part: part[0]))
        spool = Spool.write(file, cut(joined(reels), span_ms))
        lacking_ms = holes(spool.spans_ms, span_ms, GAP_MS)
        if spool.times_ms and (not failures and (not lacking_ms or span_ms[0] == span_ms[1])):
            return spool, None
        why = self._why(camera, lacking_ms or [span_ms], failures)
        if not spool.times_ms:
            raise why
        return spool, why

    def spans(self, camera: str, within_ms: Span) -> tuple[list[Span], GoneError | None]:
        """What can be played, and why the box's part is unknown, if it is."""
        copies = kept.copies(self.catalogue, camera, within_ms)
        found = clipped((each.span_ms for each in copies), within_ms)
        found += originals.spans(self.catalogue, camera, within_ms)
        try:
            if self.has_ring(camera):
                found += rings.spans(self.ask, camera, within_ms)
        except GoneError as gone:
            return merged(found), gone
        return merged(found), None

    def has_ring(self, camera: str) -> bool:
        """It has been watched live, or else nothing yet says that it is one of recordings."""
        query = """SELECT coalesce(max(live), NOT EXISTS
            (SELECT 1 FROM originals WHERE camera = ?1)) FROM footage WHERE camera = ?1"""
        return bool(self.catalogue.execute(query, (camera,)).fetchone()[0])

    def watched(self, camera: str, span_ms: Span) -> list[sqlite3.Row]:
        query = """SELECT id, start_ms, end_ms, live FROM footage
            WHERE camera = ? AND end_ms >= ? AND start_ms <= ? ORDER BY start_ms"""
        return self.catalogue.execute(query, (camera, *span_ms)).fetchall()

    def _copy(self, copy: kept.Copy) -> Iterator[Item]:
        try:
            yield from read_reel(kept.kept_folder(self.folder) / copy.name)
        except FileNotFoundError:
            raise GoneError("damaged", "The copy that central kept is not on its disk.") from None

    def _elsewhere(self, camera: str, span_ms: Span) -> list[Iterator[Item]]:
        files = originals.overlapping(self.catalogue, camera, span_ms)
        reels = [originals.reel(self.catalogue, each, span_ms) for each in files]
        uncovered = holes(((each.start_ms, each.end_ms) for each in files), span_ms, GAP_MS)
        if uncovered and self.has_ring(camera):
            reels.append(rings.reel(self.ask, camera, span_ms))
        return reels

    def _why(self, camera: str, lacking_ms: list[Span], failures: list[GoneError]) -> GoneError:
        """One that may pass comes first, so that whoever keeps video asks again."""
        every = chain(failures, (self._explain(camera, span_ms) for span_ms in lacking_ms))
        return min(every, key=lambda gone: gone.cause not in PASSING)

    def _explain(self, camera: str, span_ms: Span) -> GoneError:
        inside_ms = span_ms if span_ms[1] - span_ms[0] < 2 else (span_ms[0] + 1, span_ms[1] - 1)
        files = originals.overlapping(self.catalogue, camera, inside_ms)
        if span_ms[0] >= utc_ms() - GAP_MS and not files:
            return GoneError("not_yet", "That time has not come yet.")
        for each in files:
            read_ms = originals.read_span(self.catalogue, each)
            if not each.finished and (read_ms is None or read_ms[1] < span_ms[1]):
                return GoneError("not_yet", "The recording has not been read that far yet.")
        query = """SELECT reason FROM keeps
            WHERE camera = ? AND end_ms >= ? AND start_ms <= ? AND cause = 'dropped'"""
        if row := self.catalogue.execute(query, (camera, *inside_ms)).fetchone():
            return GoneError("dropped", row[0])
        marks = {each.fingerprint for each in files}
        watched = [row for row in self.watched(camera, inside_ms) if row["id"] not in marks]
        if any(row["live"] for row in watched):
            return GoneError(
                "overwritten",
                f"The box of {camera} no longer has that video: newer video has taken its place, "
                "or the box has restarted. A disk on the box keeps days of it.",
            )
        if any(row["id"].startswith("expired ") for row in watched):
            return GoneError(
                "overwritten", f"That recording of {camera} has expired from the site."
            )
        if watched:
            return GoneError("imported", f"The tracks of {camera} were imported without video.")
        return GoneError("never_watched", f"{camera} was not being watched at that time.")


def _noting(reel: Iterable[Item], failures: list[GoneError]) -> Iterator[Item]:
    try:
        yield from reel
    except GoneError as gone:
        failures.append(gone)
