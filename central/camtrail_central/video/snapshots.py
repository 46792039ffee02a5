"""Single pictures of a camera."""

import threading
import time
from collections import defaultdict
from dataclasses import dataclass

from camtrail_central.video import originals, rings
from camtrail_central.video.blurring import mosaic
from camtrail_central.video.gone import GoneError
from camtrail_central.video.privacy import masks_over, require_showable
from camtrail_central.video.shelf import scratch
from camtrail_central.video.sources import Sources
from camtrail_models.masks import blacked_out
from camtrail_models.pictures import decode_picture
from camtrail_models.video.playing import pictures
from camtrail_models.video.upright import jpeg
from camtrail_wire.clock import EVER_MS, utc_ms
from camtrail_wire.setups import Polygon

LIVE_S, RECORDED_S = 1.0, 30.0
MOST_BYTES = 64 * 10**6
MOSAIC_CELLS = 40  # along the longer side: walls and windows show, and people do not


@dataclass(frozen=True, slots=True)
class Still:
    time_ms: int
    jpeg: bytes
    live: bool
    masks: list[Polygon]
    """Those that are burnt into it."""
    is_mosaic: bool = False


_Key = tuple[str, int | None, int]


class Snapshots:
    """However many ask for the same picture, it is taken once. Safe to share between threads."""

    def __init__(self) -> None:
        self._taken: dict[_Key, tuple[float, Still | GoneError]] = {}
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()
        self._decoding = threading.Semaphore(2)

    def of(
        self, sources: Sources, camera: str, at_ms: int | None, side: int, *, for_masks: bool
    ) -> Still:
        """With no time, the latest. Whoever draws masks gets a mosaic of a withheld picture."""
        still = self._cached(sources, (camera, at_ms, side))
        moment_ms = still.time_ms, still.time_ms
        masks = masks_over(sources.catalogue, camera, moment_ms)
        try:
            require_showable(sources.catalogue, camera, moment_ms)
        except GoneError:
            if not for_masks:
                raise
            picture = blacked_out(decode_picture(still.jpeg, camera), masks)
            coarse = mosaic(picture, max(picture.shape) / MOSAIC_CELLS)
            return Still(still.time_ms, jpeg(coarse), still.live, masks, True)
        if masks == still.masks:
            return still
        picture = blacked_out(decode_picture(still.jpeg, camera), masks)
        return Still(still.time_ms, jpeg(picture), still.live, masks)

    def _cached(self, sources: Sources, key: _Key) -> Still:
        with self._lock:
            turn = self._turns[key[0]]
        with turn:
            until_s, found = self._taken.get(key, (0.0, None))
            if found is None or until_s < time.monotonic() or _has_lost_a_mask(sources, key, found):
                try:
                    found = self._take(sources, *key)
                except GoneError as gone:
                    found = gone
                self._remember(key, found)
        if isinstance(found, GoneError):
            raise GoneError(found.cause, str(found))
        return found

    def _remember(self, key: _Key, found: Still | GoneError) -> None:
        now_s = time.monotonic()
        lasts_s = RECORDED_S if isinstance(found, Still) and not found.live else LIVE_S
        with self._lock:
            fresh = {old: entry for old, entry in self._taken.items() if entry[0] > now_s}
            size = sum(len(each.jpeg) for _, each in fresh.values() if isinstance(each, Still))
            self._taken = (fresh if size < MOST_BYTES else {}) | {key: (now_s + lasts_s, found)}

    def _take(self, sources: Sources, camera: str, at_ms: int | None, side: int) -> Still:
        if at_ms is None:
            files = originals.overlapping(sources.catalogue, camera, (-EVER_MS, EVER_MS))
            playing = any(not each.finished and each.start_ms <= utc_ms() for each in files)
            try:
                if playing or sources.has_ring(camera):
                    return _from_box(sources, camera, side)
            except GoneError:
                if not playing:
                    raise
            at_ms = _typical_ms(sources, camera, files)
        with scratch(sources.folder, ".reel") as reel:
            spool, _ = sources.fetch(camera, (at_ms, at_ms), reel)
            with self._decoding:
                first = next(pictures(spool.items(), (at_ms, at_ms), side), None)
        if first is None:
            raise GoneError("damaged", "No frame of that time can be decoded.")
        masks = masks_over(sources.catalogue, camera, (first[0], first[0]))
        return Still(first[0], jpeg(blacked_out(first[1], masks)), False, masks)


def _has_lost_a_mask(sources: Sources, key: _Key, found: Still | GoneError) -> bool:
    if isinstance(found, GoneError):
        return False
    masks = masks_over(sources.catalogue, key[0], (found.time_ms, found.time_ms))
    return any(mask not in masks for mask in found.masks)


def _from_box(sources: Sources, camera: str, side: int) -> Still:
    """The box has applied the masks that it knows, and it may not know the latest."""
    time_ms, data = rings.snapshot(sources.ask, camera, side)
    picture = decode_picture(data, f"The picture from {camera}")
    masks = masks_over(sources.catalogue, camera, (time_ms, time_ms))
    return Still(time_ms, jpeg(blacked_out(picture, masks)) if masks else data, True, masks)


def _typical_ms(sources: Sources, camera: str, files: list[originals.Original]) -> int:
    """A frame from the middle of its latest footage, since many a file opens on black."""
    for each in reversed(files):
        if (middle_ms := originals.middle_ms(sources.catalogue, each)) is not None:
            return middle_ms
    watched = sources.watched(camera, (-EVER_MS, EVER_MS))
    return int(watched[-1]["start_ms"]) if watched else utc_ms()
