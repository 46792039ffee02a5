"""Moments as rows of the index, for many tracks at once."""

import numpy as np

from camtrail_central.index import rows
from camtrail_central.index.rows import MOMENT, UNKNOWN, Table
from camtrail_central.index.segment import ranges
from camtrail_central.motion.cells import SIDE, cell_numbers
from camtrail_central.motion.moments import Moment
from camtrail_central.motion.walks import BODY_METRES, Walk
from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.atoms import sector
from camtrail_wire.records import COLOURS

LEAST_DIRECTED_SPEED = 0.1
WALKS_AT_ONCE = 256


def moment_table(walks: list[Walk], found: list[list[Moment]], cameras: list[str]) -> Table:
    """`found` has the moments of each walk. What takes a camera's habits to tell is left open."""
    parts = (slice(at, at + WALKS_AT_ONCE) for at in range(0, len(walks), WALKS_AT_ONCE))
    codes = {name: code for code, name in enumerate(cameras)}
    return rows.joined([np.zeros(0, MOMENT), *(_table(walks[p], found[p], codes) for p in parts)])


def _table(walks: list[Walk], found: list[list[Moment]], cameras: dict[str, int]) -> Table:
    lengths, counts = np.array([len(walk) for walk in walks]), [len(own) for own in found]
    table, tracks = np.zeros(sum(counts), MOMENT), [walk.track for walk in walks]
    aspects = np.array([track.width / track.height for track in tracks])
    table["track"] = np.repeat([track.id for track in tracks], counts)
    table["camera"] = np.repeat([cameras[track.camera] for track in tracks], counts)
    table["aspect"], table["height"] = aspects.repeat(counts), UNKNOWN
    table["upper"], table["lower"], bags = np.array(list(map(_outfit, tracks))).repeat(counts, 0).T
    table["bag"] = np.where(bags < 0, UNKNOWN, rows.SHARE.code(bags))
    told = [
        (each.first, each.last, round(255 * each.strength), rows.act_code(track.kind, each.action))
        for track, own in zip(tracks, found, strict=True)
        for each in own
    ]
    first, last, table["strength"], table["act"] = np.array(told).T
    first, last = (each + (lengths.cumsum() - lengths).repeat(counts) for each in (first, last))
    times_ms = np.concatenate([walk.times_ms for walk in walks])
    table["start_ms"], table["end_ms"] = times_ms[first], times_ms[last]
    table["dwell"] = rows.DWELL.code((times_ms[last] - times_ms[first]) / 1000)
    boxes = np.concatenate([walk.boxes for walk in walks])
    places = np.array([(boxes[:, 0] + boxes[:, 2]) / 2 / aspects.repeat(lengths), boxes[:, 3]])
    _summarise(table, walks, places, *ranges(first, last + 1))
    return table


def _summarise(
    table: Table, walks: list[Walk], places: Floats, moment: Integers, samples: Integers
) -> None:
    """Each moment's place and pace, from its `samples` among those of all the walks."""

    def means(values: Floats, weights: Floats) -> Floats:
        return np.bincount(moment, values[samples] * weights) / np.bincount(moment, weights)

    grid, even = np.zeros((len(table), SIDE**2), bool), np.ones(len(samples))
    grid[moment, cell_numbers(places.T)[samples]] = True
    table["cells"] = np.packbits(grid, axis=1).view(np.uint64)
    clear = ~np.concatenate([walk.clipped for walk in walks])[samples]
    table["clipped"] = np.bincount(moment, clear) == 0
    telling = (clear | table["clipped"][moment]).astype(float)
    body = np.concatenate([walk.body for walk in walks])
    table["x"], table["y"], table["body"] = (means(each, telling) for each in (*places, body))
    velocity = np.concatenate([walk.velocity for walk in walks]).T
    across, down, speed = (means(each, even) for each in (*velocity, np.hypot(*velocity)))
    table["speed"] = rows.SPEED.code(BODY_METRES * speed)
    directed = np.hypot(across, down) > np.maximum(LEAST_DIRECTED_SPEED, speed / 2)
    table["direction"] = np.where(directed, sector(across, down), UNKNOWN)


def _outfit(track: Track) -> list[float]:
    """The codes of its two colours, and its chance of a bag, which is negative if unknown."""
    look = track.look
    worn = (look.upper, look.lower) if look else (None, None)
    bag = -1.0 if look is None or look.bag is None else look.bag
    return [*(COLOURS.index(colour) if colour else UNKNOWN for colour in worn), bag]
