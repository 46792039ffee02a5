"""Two people meet, split up or embrace, after the pair events of PKU's eSur (TRECVID 2009).

Every half second is a possible key frame. Plain checks of distance and direction rule most out,
and a classifier judges the rest by the few seconds on either side. A parting is a meeting played
backwards, so the two share theirs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from camtrail_central.motion.classifiers import bundled
from camtrail_central.motion.walks import DEPTH, Walk
from camtrail_models.arrays import Floats, Integers, Mask

Encounter = Literal["meets", "splits_from", "embraces"]
ENCOUNTERS: tuple[Encounter, ...] = get_args(Encounter)

KEY_MS, MERGE_MS = 500, 2000
LEAST_MARGIN = -0.8
SETTLING_MS = 500  # the tracker has yet to smooth the end of a track that is still going
LEAST_SEEN_MS = 2500
LEAST_APART_MS = 1000  # of the time before, for somebody who has only just come into view
SAME_DIRECTION = 0.9  # a cosine
WALKING = 0.3  # body heights a second


@dataclass(frozen=True, slots=True)
class Shape:
    """What an encounter must have, with distances in body heights."""

    name: Encounter
    classifier: str
    offsets_ms: Integers
    """From the key frame. They are apart at the first and together at the last."""
    together: float
    """They stay within this from the key frame on."""
    closing: float
    """They were at least so much farther apart before."""

    @property
    def key(self) -> int:
        return int(np.abs(self.offsets_ms).argmin())


_JOINING_MS = np.arange(-3000, 4001, KEY_MS)
SHAPES = (
    Shape("meets", "joining", _JOINING_MS, 1.3, 0.5),
    Shape("splits_from", "joining", -_JOINING_MS, 1.3, 0.5),
    # A drift together or apart shows only over twice the time.
    Shape("meets", "drifting", 2 * _JOINING_MS, 1.3, 0.5),
    Shape("splits_from", "drifting", -2 * _JOINING_MS, 1.3, 0.5),
    Shape("embraces", "embracing", np.arange(-2000, 1501, KEY_MS), 0.35, 0.1),
)


@dataclass(frozen=True, slots=True)
class KeyFrames:
    times_ms: Integers
    features: Floats
    reach_ms: Integers
    """For each, when the two began to close in. For a parting, when they had drawn apart."""


def encounters(a: Walk, b: Walk) -> Iterator[tuple[Encounter, int, int, float]]:
    """Each with its start, its end and its strength, which is a half at the classifier's border."""
    sure: list[tuple[Encounter, int, int]] = []
    for shape, keys in key_frames(a, b):
        margins = bundled(shape.classifier).margins(keys.features)
        likely = np.flatnonzero(margins > LEAST_MARGIN)
        breaks = np.flatnonzero(np.diff(keys.times_ms[likely]) > MERGE_MS) + 1
        for run in np.split(likely, breaks) if len(likely) else ():
            ends_ms = np.concatenate([keys.times_ms[run], keys.reach_ms[run]])
            start_ms, end_ms, margin = int(ends_ms.min()), int(ends_ms.max()), margins[run].max()
            # The quicker shape has told of it already, and an event must not move once raised.
            if any(name == shape.name and i < end_ms and start_ms < j for name, i, j in sure):
                continue
            if margin > 0:
                sure.append((shape.name, start_ms, end_ms))
            yield shape.name, start_ms, end_ms, float(0.5 + 0.5 * np.tanh(margin))


def key_frames(a: Walk, b: Walk) -> Iterator[tuple[Shape, KeyFrames]]:
    """Those that pass the checks, for each shape that has any."""
    since_ms = max(a.times_ms[0], b.times_ms[0])
    until_ms = min(w.times_ms[-1] - SETTLING_MS * (not w.track.ended) for w in (a, b))
    if until_ms - since_ms < LEAST_SEEN_MS:
        return
    ticks_ms = np.array(
        sorted({*(a.times_ms // KEY_MS).tolist(), *(b.times_ms // KEY_MS).tolist()})
    )
    ticks_ms = ticks_ms[(ticks_ms * KEY_MS >= since_ms) & (ticks_ms * KEY_MS <= until_ms)] * KEY_MS
    if not len(ticks_ms):  # both are in a long rest
        return
    distance = distances(a, b, ticks_ms)
    spread = distance.max() - distance.min()
    growing = not min(a, b, key=lambda walk: walk.times_ms[-1]).track.ended
    for shape in SHAPES:
        keys_ms = ticks_ms[distance < shape.together]
        if len(keys_ms) < 4 or spread < shape.closing:
            continue
        wanted_ms = keys_ms[:, None] + shape.offsets_ms
        times_ms = np.minimum(np.maximum(wanted_ms, ticks_ms[0]), ticks_ms[-1])
        apart = np.interp(times_ms, ticks_ms, distance)
        held = apart[:, shape.key :]
        kept = held.max(axis=1) < shape.together
        if not kept.any():
            continue
        kept &= (
            (times_ms[:, -1] == wanted_ms[:, -1])
            & (np.abs(times_ms[:, 0] - keys_ms) >= LEAST_APART_MS)
            & ~(growing & (wanted_ms[:, 0] > ticks_ms[-1]))
            & (apart[:, : shape.key].max(axis=1) - held.mean(axis=1) > shape.closing)
        )
        if kept.any():
            kept[kept] = ~_one_way(a, b, times_ms[kept, 0])
        if kept.any():
            yield shape, _described(a, b, shape, times_ms[kept])


def distances(a: Walk, b: Walk, times_ms: Integers) -> Floats:
    """Over the ground, in body heights."""
    return np.hypot(*_gap(_at(a, times_ms), _at(b, times_ms)))


def _one_way(a: Walk, b: Walk, times_ms: Integers) -> Mask:
    """Whether both walk in the same direction, as when one only gains on the other."""
    ours, theirs = _at(a, times_ms)[3:5], _at(b, times_ms)[3:5]
    speeds = np.hypot(*ours), np.hypot(*theirs)
    alike = (ours * theirs).sum(axis=0) > SAME_DIRECTION * speeds[0] * speeds[1]
    return np.asarray(alike & (np.minimum(*speeds) > WALKING))


def _described(a: Walk, b: Walk, shape: Shape, times_ms: Integers) -> KeyFrames:
    """The features are the same whichever is first, in a mirror, and with time reversed."""
    ours, theirs = _at(a, times_ms), _at(b, times_ms)
    before, after, seconds = slice(shape.key), slice(shape.key, None), slice(None, None, 2)
    across, away = _gap(ours, theirs)
    distance = np.hypot(across, away)
    slower, faster = np.sort([np.hypot(*each[3:5]) for each in (ours, theirs)], axis=0)
    relative = np.hypot(*(ours[3:5] - theirs[3:5]))
    agreement = (ours[3:5] * theirs[3:5]).sum(axis=0) / (slower * faster + WALKING**2 / 4)
    # Somebody who only lines up with another stands higher in the picture, and looks smaller.
    nearer = np.log(theirs[2] / ours[2]) * np.sign(away[:, after].mean(axis=1, keepdims=True))
    behind = np.abs(away) * nearer.clip(0)
    covered = np.abs(theirs[0] - ours[0]) / (ours[5] + theirs[5])
    upright = ours[6] + theirs[6]
    features = np.column_stack(
        [
            np.log(0.3 + distance[:, seconds]),
            *(np.log(0.2 + speed[:, seconds]) for speed in (slower, faster, relative)),
            *(agreement[:, part].mean(axis=1) for part in (before, after)),
            *(np.abs(each[:, after].mean(axis=1)) for each in (across, away)),
            *(each[:, after].mean(axis=1) for each in (nearer, behind, covered, upright)),
            np.hypot(across[:, after].std(axis=1), away[:, after].std(axis=1)),
            np.abs(times_ms[:, -1] - times_ms[:, 0]) / 1000,
        ]
    )
    farthest = distance[:, before].argmax(axis=1)
    return KeyFrames(times_ms[:, shape.key], features, times_ms[np.arange(len(times_ms)), farthest])


def _at(walk: Walk, times_ms: Integers) -> Floats:
    place = np.interp(times_ms, walk.times_ms, np.arange(len(walk)))
    before = place.astype(int)
    first, second = walk.bearing.take(before, 1), walk.bearing.take(before + 1, 1, mode="clip")
    return np.asarray(first + (place - before) * (second - first))


def _gap(ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    """Across and away, in body heights."""
    body = (ours[2] + theirs[2]) / 2
    depth = 1 + (DEPTH - 1) * np.maximum(ours[6], theirs[6])
    return (theirs[0] - ours[0]) / body, depth * (theirs[1] - ours[1]) / body
