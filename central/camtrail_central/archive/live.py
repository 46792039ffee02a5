"""Tracks that boxes have shown but not yet committed. They are held in memory only."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from camtrail_central.archive.barred import Barred
from camtrail_central.tracks import Look, Track, track_id
from camtrail_wire.messages import Epoch, Live, decode_record
from camtrail_wire.path import Path, checked_steps, span_ms
from camtrail_wire.records import Appearance, Piece, Watched

KEPT_S = 30.0  # well past the time in which a box commits
SWEEP_S = 1.0
CROWDED_TRACKS = 300


@dataclass(eq=False)
class Shown:
    """As it came. Most are replaced before anybody asks for their path or look."""

    id: int
    epoch: Epoch
    piece: Piece
    appearance: Appearance | None
    steps: list[int]
    """Of its path, in UTC."""
    start_ms: int
    end_ms: int
    at_s: float
    first_ms: int
    """The earliest time of it that has been shown."""
    last_described: Appearance | None
    """A box shows no appearance that it has committed."""
    newly_described: bool = False
    """It was shown with no look until now."""

    @cached_property
    def path(self) -> Path:
        return Path.of(self.steps)

    @cached_property
    def look(self) -> Look | None:
        return Look.of(self.appearance) if self.appearance else None

    @cached_property
    def track(self) -> Track:
        piece = self.piece
        place = self.epoch.camera, piece.kind, piece.footage, piece.width, piece.height
        return Track(self.id, *place, self.path, self.look, piece.ended)


@dataclass(frozen=True, slots=True)
class Glimpse:
    """The latest that a camera has shown."""

    time_ms: int
    tracks: tuple[int, ...]
    at_s: float


class LiveTracks:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._shown: dict[int, Shown] = {}
        self._changed: set[int] = set()
        self._lock = threading.Lock()
        self._swept_s = 0.0
        self._cameras: dict[str, Glimpse] = {}
        self.barred = Barred()
        self.relays: list[Callable[[Live, int], None]] = []
        """Each is shown whatever this is."""

    @property
    def is_crowded(self) -> bool:
        """Whether there are too many for each to be looked at afresh every second."""
        return len(self._shown) > CROWDED_TRACKS

    def obey(self, barred: Barred) -> None:
        """It applies to what is held already, and to all that comes."""
        with self._lock:
            self.barred = barred
            allowed = filter(None, map(self._allowed, self._shown.values()))
            self._shown = {each.id: each for each in allowed}
            self._cameras = {
                name: replace(each, tracks=tuple(n for n in each.tracks if n in self._shown))
                for name, each in self._cameras.items()
            }

    def _allowed(self, shown: Shown) -> Shown | None:
        epoch, piece = shown.epoch, shown.piece
        if (epoch.camera, epoch.id, piece.track) in self.barred.names:
            return None
        anonymous = piece.kind == "person" and epoch.camera in self.barred.anonymous
        return replace(shown, appearance=None, last_described=None) if anonymous else shown

    def show(self, message: Live, epoch_number: int) -> None:
        """Raises ValueError if a record is malformed."""
        records = [decode_record(body) for body in message.records]
        looks = {record.track: record for record in records if isinstance(record, Appearance)}
        pieces = [each for each in records if isinstance(each, Piece)]
        now_s, offset_ms, tracks = time.monotonic(), message.clock_offset_ms, []
        with self._lock:
            for piece in pieces:
                number, seen = track_id(epoch_number, piece.track), looks.get(piece.track)
                old = self._shown.get(number)
                if old and old.piece == piece and old.appearance == seen:
                    old.at_s = now_s  # one that has ended is shown until it is committed
                    tracks.append(number)
                elif steps := checked_steps(piece.path):
                    steps[0] += offset_ms
                    times = *span_ms(steps), now_s, steps[0]
                    new = Shown(number, message.epoch, piece, seen, steps, *times, seen)
                    if allowed := self._allowed(new):
                        self._hold(allowed, old)
                        tracks.append(number)
                elif piece.ended:  # all of it is committed, or it proved to be part of another
                    self._shown.pop(number, None)
            if records and isinstance(watched := records[-1], Watched):
                glimpse = Glimpse(watched.end_ms + offset_ms, tuple(tracks), now_s)
                self._cameras[message.epoch.camera] = glimpse
            self._sweep(now_s)
        for relay in self.relays:
            relay(message, epoch_number)

    def _hold(self, new: Shown, old: Shown | None) -> None:
        if old:
            new.first_ms = min(old.first_ms, new.first_ms)
            new.newly_described = bool(new.appearance and not old.last_described)
            new.last_described = new.appearance or old.last_described
        self._shown[new.id] = new
        self._changed.add(new.id)

    def _sweep(self, now_s: float) -> None:
        if now_s - self._swept_s > SWEEP_S:
            self._swept_s = now_s
            self._shown = {n: s for n, s in self._shown.items() if now_s - s.at_s < KEPT_S}
            self._changed &= self._shown.keys()

    def glimpses(self) -> dict[str, Glimpse]:
        """Of the cameras that are live now."""
        with self._lock:
            since_s = time.monotonic() - KEPT_S
            return {name: each for name, each in self._cameras.items() if each.at_s > since_s}

    def take_changed(self) -> list[Shown]:
        """The tracks that have changed since the last call. Those long silent are forgotten."""
        with self._lock:
            self._sweep(time.monotonic())
            changed, self._changed = self._changed, set()
            return [self._shown[number] for number in changed if number in self._shown]

    def shown(self, number: int) -> Shown | None:
        return self._shown.get(number)

    def ends_ms(self) -> dict[int, int]:
        with self._lock:
            return {number: each.end_ms for number, each in self._shown.items()}

    def thumbnail(self, number: int) -> bytes | None:
        shown = self._shown.get(number)
        return shown.appearance.thumbnail or None if shown and shown.appearance else None

    def get(self, number: int, stored: Track | None = None) -> Track | None:
        """The track as it stands now: `stored`, continued by what has been shown since."""
        shown = self._shown.get(number)
        if shown is None or (stored and stored.ended):
            return stored
        if stored is None:
            return shown.track
        path = Path.joined([stored.path, shown.track.path])
        return replace(shown.track, path=path, look=shown.track.look or stored.look)
