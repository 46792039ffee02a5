"""Where and when a search looks, and for how long it may."""

import threading
import time
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Self

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.motion.cells import Cells, cells_within
from camtrail_central.search.forms import Area, Filters
from camtrail_central.search.saved import AREAS
from camtrail_central.views import to_ms
from camtrail_models.arrays import Integers, Mask
from camtrail_wire.clock import EVER_MS, utc_ms
from camtrail_wire.errors import CamtrailError


@dataclass
class Budget:
    """Work asks `spent` between its steps. Once that has said yes, the answer is partial."""

    deadline_s: float = float("inf")
    cancel: threading.Event = field(default_factory=threading.Event)
    ran_out: bool = False

    def spent(self) -> bool:
        self.ran_out |= self.cancel.is_set() or time.monotonic() > self.deadline_s
        return self.ran_out


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    windows_ms: Integers = field(default_factory=lambda: np.array([[-EVER_MS, EVER_MS]]))
    """Rows of start and end, in order."""
    cameras: frozenset[str] | None = None
    cells: Cells | None = None

    @classmethod
    def of(cls, filters: Filters, archive: Archive) -> Self:
        since_ms = to_ms(filters.since) if filters.since else -EVER_MS
        until_ms = to_ms(filters.until) if filters.until else EVER_MS
        if since_ms >= until_ms:
            raise CamtrailError("`since` must come before `until`.")
        windows_ms = np.array([[since_ms, until_ms]])
        if filters.hours:
            since_ms, until_ms = watched_span(archive, since_ms, until_ms)
            windows_ms = _daily(filters, since_ms, until_ms)
            windows_ms = windows_ms[(windows_ms[:, 1] > since_ms) & (windows_ms[:, 0] < until_ms)]
        return cls(windows_ms.clip(since_ms, until_ms), archive.limit).placed(
            archive, filters.cameras, filters.area
        )

    def placed(self, archive: Archive, cameras: list[str], area: Area | str | None) -> Self:
        """The same times, in these cameras or this area. With neither, the same place."""
        if cameras:
            archive.require_cameras(cameras)
        if area is None:
            return replace(self, cameras=frozenset(cameras), cells=None) if cameras else self
        area = AREAS.get(archive.catalogue, area) if isinstance(area, str) else area
        archive.require_camera(area.camera)
        if cameras and area.camera not in cameras:
            raise CamtrailError(f"That area is in camera {area.camera!r}, which is not asked for.")
        cells = cells_within(np.array(area.polygon))
        return replace(self, cameras=frozenset([area.camera]), cells=cells)

    def in_camera(self, archive: Archive, camera: str) -> Self:
        """For a search that is about one camera by its nature."""
        archive.require_camera(camera)
        if self.cameras is not None and camera not in self.cameras:
            raise CamtrailError(f"This search is in camera {camera!r}, which the filters rule out.")
        return replace(self, cameras=frozenset([camera]))

    @property
    def since_ms(self) -> int:
        return int(self.windows_ms[:, 0].min(initial=EVER_MS))

    @property
    def until_ms(self) -> int:
        return int(self.windows_ms[:, 1].max(initial=-EVER_MS))

    def covers(self, start_ms: int, end_ms: int) -> bool:
        return bool(((self.windows_ms[:, 0] <= start_ms) & (end_ms <= self.windows_ms[:, 1])).any())

    def meets(self, start_ms: Integers, end_ms: Integers) -> Mask:
        following = self.windows_ms[:, 1].searchsorted(start_ms)
        return np.asarray(np.append(self.windows_ms[:, 0], EVER_MS)[following] <= end_ms)


def watched_span(archive: Archive, since_ms: int, until_ms: int) -> tuple[int, int]:
    """The part of a time in which there might be footage.

    An open start is the site's first footage. An open end is now or, in a site of recordings, the
    last of them.
    """
    first_ms, last_ms = archive.span_ms()
    if (
        until_ms < EVER_MS
        or archive.catalogue.execute("SELECT 1 FROM footage WHERE live").fetchone()
    ):
        last_ms = max(last_ms, utc_ms())
    since_ms = first_ms if since_ms == -EVER_MS else since_ms
    return since_ms, max(since_ms, min(until_ms, last_ms))


def _daily(filters: Filters, since_ms: int, until_ms: int) -> Integers:
    """Of an hour that the clocks repeat, both times count."""
    assert filters.hours
    begins, ends = filters.hours
    first, last = (date.fromtimestamp(each / 1000) for each in (since_ms, until_ms))  # noqa: DTZ012
    overnight = timedelta(days=ends.replace(tzinfo=None) <= begins.replace(tzinfo=None))
    days = [first + timedelta(days=number) for number in range(-1, (last - first).days + 1)]
    return np.array(
        [
            (
                to_ms(datetime.combine(day, begins)),
                to_ms(datetime.combine(day + overnight, ends.replace(fold=1))),
            )
            for day in days
        ]
    )
