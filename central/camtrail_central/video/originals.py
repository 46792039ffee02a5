"""Recordings play from the files that were indexed."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path

import av
from av.container import InputContainer
from msgspec import msgpack, structs

from camtrail_central.video.gone import GoneError
from camtrail_models.video.files import fingerprint, open_video, video_stream
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.reels import GAP_MS, Item, Packet, Span, Stretch, clipped, cut, merged

UNCLAIMED_MS = 86_400_000
_Coded = Iterator["av.Packet[av.VideoStream]"]


@dataclass(frozen=True, slots=True)
class Original:
    id: int
    camera: str
    fingerprint: str
    path: Path
    start_ms: int
    end_ms: int
    finished: bool
    """Whether it has been read to its end."""

    @property
    def shown(self) -> str:
        return os.fsencode(self.path).decode(errors="replace")

    def require(self) -> None:
        """Raises GoneError unless the file is where it was, and as it was."""
        shown = f"That recording of {self.camera}"  # viewers read this, so it has no path
        try:
            same = fingerprint(self.path) == self.fingerprint
        except CamtrailError:
            reason = f"{shown} has been moved or deleted. Indexing it again says where it is now."
            raise GoneError("file_moved", reason) from None
        if not same:
            raise GoneError("file_changed", f"{shown} has changed since it was indexed.")


def note(catalogue: sqlite3.Connection, camera: str, mark: str, path: Path, span_ms: Span) -> None:
    """Say where the recording with the fingerprint `mark` lies now.

    Once it has records, `noted_ms` stays, since that tells which masks their pictures have.
    """
    catalogue.execute(
        """DELETE FROM stretches WHERE original IN
        (SELECT id FROM originals WHERE camera = ? AND fingerprint = ? AND start_ms != ?)""",
        (camera, mark, span_ms[0]),
    )
    catalogue.execute(
        """INSERT INTO originals VALUES (NULL, ?1, ?2, ?3, ?4, ?5, 0, ?6)
        ON CONFLICT DO UPDATE SET path = ?3, start_ms = ?4, end_ms = ?5, noted_ms =
            iif(EXISTS (SELECT 1 FROM footage WHERE camera = ?1 AND id = ?2), noted_ms, ?6)""",
        (camera, mark, os.fsencode(path.resolve()), *span_ms, utc_ms()),
    )


def note_stretches(
    catalogue: sqlite3.Connection, camera: str, mark: str, stretches: list[Stretch]
) -> None:
    which = "camera = ?1 AND fingerprint = ?2"
    with transaction(catalogue):
        for stretch in stretches:
            times_ms = [time_ms for time_ms in stretch.times_ms if time_ms is not None]
            span_ms = times_ms[0], max(times_ms)
            catalogue.execute(
                f"""INSERT INTO stretches SELECT id, ?3, ?4, ?5 FROM originals WHERE {which}
                ON CONFLICT DO UPDATE SET end_ms = ?4, body = ?5 WHERE ?4 >= end_ms""",
                (camera, mark, *span_ms, _packed(stretch)),
            )
            query = f"UPDATE originals SET end_ms = max(end_ms, ?3) WHERE {which}"
            catalogue.execute(query, (camera, mark, span_ms[1]))


def note_finished(catalogue: sqlite3.Connection, camera: str, mark: str) -> None:
    query = "UPDATE originals SET finished = 1 WHERE camera = ? AND fingerprint = ?"
    catalogue.execute(query, (camera, mark))


def forget_expired(catalogue: sqlite3.Connection) -> None:
    """Stop playing the recordings whose records have expired. Their files are left alone."""
    expired = """SELECT id FROM originals WHERE noted_ms < ? AND NOT EXISTS
        (SELECT 1 FROM footage WHERE camera = originals.camera AND footage.id = fingerprint)"""
    horizon_ms = utc_ms() - UNCLAIMED_MS
    for (number,) in catalogue.execute(expired, (horizon_ms,)).fetchall():
        with transaction(catalogue):
            catalogue.execute("DELETE FROM stretches WHERE original = ?", (number,))
            catalogue.execute("DELETE FROM originals WHERE id = ?", (number,))


def overlapping(catalogue: sqlite3.Connection, camera: str, span_ms: Span) -> list[Original]:
    rows = catalogue.execute(
        """SELECT id, fingerprint, path, start_ms, end_ms, finished FROM originals
        WHERE camera = ? AND end_ms >= ? AND start_ms <= ? ORDER BY start_ms""",
        (camera, *span_ms),
    )
    return [Original(r[0], camera, r[1], Path(os.fsdecode(r[2])), *r[3:]) for r in rows]


def read_span(catalogue: sqlite3.Connection, original: Original) -> Span | None:
    """How much of it has been read so far."""
    query = "SELECT end_ms FROM stretches WHERE original = ? ORDER BY start_ms DESC LIMIT 1"
    row = catalogue.execute(query, (original.id,)).fetchone()
    return (original.start_ms, row[0]) if row else None


def middle_ms(catalogue: sqlite3.Connection, original: Original) -> int | None:
    """The time of a frame well inside it, near the key frame that begins a stretch."""
    query = """SELECT body FROM stretches WHERE original = ?1 ORDER BY start_ms
        LIMIT 1 OFFSET (SELECT count(*) / 2 FROM stretches WHERE original = ?1)"""
    row = catalogue.execute(query, (original.id,)).fetchone()
    return max(filter(None, _stretch(row[0]).times_ms[:25]), default=None) if row else None


def spans(catalogue: sqlite3.Connection, camera: str, within_ms: Span) -> list[Span]:
    """Of the files that are still there. Whether they have changed shows when they are played."""
    present = (each for each in overlapping(catalogue, camera, within_ms) if _exists(each.path))
    return merged(clipped(filter(None, (read_span(catalogue, o) for o in present)), within_ms))


def reel(catalogue: sqlite3.Connection, original: Original, span_ms: Span) -> Iterator[Item]:
    original.require()
    rows = catalogue.execute(
        """SELECT body FROM stretches WHERE original = ? AND end_ms >= ? AND start_ms <= ?
        ORDER BY start_ms""",
        (original.id, span_ms[0] - GAP_MS, span_ms[1]),
    )
    stretches = [_stretch(row[0]) for row in rows]
    if stretches:
        yield from cut(_items(original.path, stretches), span_ms)


def _packed(stretch: Stretch) -> bytes:
    """Each time as a step from the last, which deflates to almost nothing."""
    timed_ms = (time_ms for time_ms in stretch.times_ms if time_ms is not None)
    return zlib.compress(
        msgpack.encode(_retimed(stretch, (b - a for a, b in pairwise([0, *timed_ms]))))
    )


def _stretch(body: bytes) -> Stretch:
    steps = msgpack.decode(zlib.decompress(body), type=Stretch)
    return _retimed(steps, accumulate(step for step in steps.times_ms if step is not None))


def _retimed(stretch: Stretch, values: Iterator[int]) -> Stretch:
    times_ms = [None if each is None else next(values) for each in stretch.times_ms]
    return structs.replace(stretch, times_ms=times_ms)


def _exists(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _items(path: Path, stretches: list[Stretch]) -> Iterator[Item]:
    with suppress(av.FFmpegError):  # analysis stopped at the same damage
        packets = _packets_from(path, stretches[0])
        for stretch in stretches:
            yield stretch.format
            for time_ms, packet in zip(stretch.times_ms, packets, strict=False):
                yield Packet(time_ms, packet.is_keyframe, bytes(packet))


def _packets_from(path: Path, first: Stretch) -> _Coded:
    if first.number:
        with open_video(path) as container:
            if packets := _seek(container, first):
                yield from packets
                return
    with open_video(path) as container:  # where no seek finds it, counting packets does
        yield from islice(_packets(container), first.number, None)


def _seek(container: InputContainer, first: Stretch) -> _Coded | None:
    if first.position is None:
        return None
    by_byte = av.format.Flags.ts_discont.value | av.format.Flags.no_timestamps.value
    with suppress(av.FFmpegError):
        if first.stamp is None or container.format.flags & by_byte:
            container.seek(first.position, unsupported_byte_offset=True)
        else:
            container.seek(first.stamp, stream=video_stream(container, container.name))
        for packet in (packets := _packets(container)):
            if (packet.pos, zlib.crc32(packet)) == (first.position, first.checksum):
                return chain([packet], packets)
            if (packet.pos or 0) > first.position:
                break
    return None


def _packets(container: InputContainer) -> _Coded:
    return (p for p in container.demux(video_stream(container, container.name)) if p.size)
