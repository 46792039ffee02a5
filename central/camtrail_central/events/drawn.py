"""Events at lines and in areas, from the tracks' exact paths. Places are fractions of the frame."""

from collections.abc import Iterator

import numpy as np

from camtrail_central.events.findings import Finding
from camtrail_central.motion.cells import within
from camtrail_central.motion.walks import DEPTH, Walk, spans
from camtrail_models.arrays import Floats, Integers, Mask

# Distances are in body heights.
CLEAR_OF_LINE = 0.12
ALIVE = 0.5  # a post that the detector takes for somebody never strays so far
LEAST_OPPOSING, OPPOSING_SPEED, OPPOSING_COSINE = 1.5, 0.2, 0.5
LAPSE_MS = 2000


def travelled(walk: Walk) -> float:
    """How far it ever gets from where it began, in body heights."""
    centres = (walk.boxes[:, :2] + walk.boxes[:, 2:]) / 2
    return float((np.hypot(*((centres - centres[0]) * (1, DEPTH)).T) / walk.body).max())


def crossings(walk: Walk, points: Floats) -> Iterator[Finding]:
    """Somebody who dawdles on the line has crossed once they are clear of it."""
    line = points * (walk.track.width / walk.track.height, 1)
    along, feet = np.diff(line, axis=0), walk.feet[:, None] - line
    turned = np.diff(_is_right(along, feet[:, :-1]), axis=0)
    # Two stretches share the test of their corner, so nobody slips through it or counts twice.
    between = np.diff(_is_right(np.diff(walk.feet, axis=0)[:, None], -feet[:-1]), axis=1) != 0
    steps = (turned * between).sum(axis=1)
    share = np.vecdot(feet[:, :-1], along) / np.maximum(np.vecdot(along, along), 1e-12)
    away = np.linalg.norm(feet[:, :-1] - share.clip(0, 1)[..., None] * along, axis=2).min(axis=1)
    clear = np.flatnonzero(np.append(True, (away > CLEAR_OF_LINE * walk.body)[1:]))
    net = np.diff(np.append(0, steps.cumsum())[clear])
    for passage in np.flatnonzero(net):
        direction, last = "in" if net[passage] > 0 else "out", clear[passage + 1]
        first = clear[passage] + np.flatnonzero(steps[clear[passage] : last])[-1]
        yield Finding(
            *(walk.track.camera, int(walk.times_ms[first]), int(walk.times_ms[last])),
            *(f"{walk.track.id} {direction}", [f"a {walk.track.kind} crossed {direction}ward"]),
            [walk.track.id],
            details={"direction": direction},
        )


def _is_right(facing: Floats, toward: Floats) -> Integers:
    return (facing[..., 0] * toward[..., 1] > facing[..., 1] * toward[..., 0]).astype(int)


def intrusions(walk: Walk, polygon: Floats | None, for_s: float) -> Iterator[Finding]:
    if travelled(walk) >= ALIVE:
        for first, last in _bridged(within(walk.places, polygon), walk.times_ms):
            if walk.seconds(first, last) >= for_s:
                yield _of_walk(walk, first, last, f"a {walk.track.kind} is in the area")


def opposing(walk: Walk, allowed: Floats, polygon: Floats | None) -> Iterator[Finding]:
    way = (allowed[-1] - allowed[0]) * (walk.track.width / walk.track.height, 1)
    way /= np.hypot(*way)
    seen = walk.velocity / (1, DEPTH)  # the arrow was drawn on the picture
    against = -(seen @ way) > OPPOSING_COSINE * np.hypot(*seen.T)
    against &= (walk.speed > OPPOSING_SPEED) & within(walk.places, polygon)
    covered = np.cumsum(
        against * walk.speed * np.diff(walk.times_ms, prepend=walk.times_ms[0]) / 1000
    )
    for first, last in _bridged(against, walk.times_ms):
        if covered[last] - covered[first] >= LEAST_OPPOSING:
            yield _of_walk(walk, first, last, f"a {walk.track.kind} goes against the drawn way")


def crowds(
    walks: list[Walk], span_ms: tuple[int, int], polygon: Floats | None, people: int, for_s: float
) -> Iterator[Finding]:
    times_ms = 1000 * np.arange(-(-span_ms[0] // 1000), span_ms[1] // 1000 + 1)
    counts, present = np.zeros(len(times_ms), int), []
    for walk in walks:
        own = np.arange(*times_ms.searchsorted([walk.track.start_ms, walk.track.end_ms + 1]))
        own = own[within(walk.places[walk.times_ms.searchsorted(times_ms[own])], polygon)]
        counts[own] += 1
        present += [(walk.track.id, own)]
    for first, last in _bridged(counts >= people, times_ms):
        if last - first >= for_s:
            peak = first + int(counts[first : last + 1].argmax())
            yield Finding(
                *(walks[0].track.camera, int(times_ms[first]), int(times_ms[last]), ""),
                [f"{counts[peak]} people at once, where {people} is a crowd"],
                [track for track, own in present if peak in own],
                details={"people": int(counts[peak])},
            )


def _bridged(flags: Mask, times_ms: Integers) -> list[tuple[int, int]]:
    """Like `spans`, but a brief lapse does not part two."""
    joined: list[tuple[int, int]] = []
    for first, last in spans(flags):
        lapsed = not joined or times_ms[first] - times_ms[joined[-1][1]] > LAPSE_MS
        joined.append((first if lapsed else joined.pop()[0], last))
    return joined


def _of_walk(walk: Walk, first: int, last: int, why: str) -> Finding:
    track, (start_ms, end_ms) = walk.track, walk.times_ms[[first, last]].tolist()
    return Finding(track.camera, start_ms, end_ms, str(track.id), [why], [track.id])
