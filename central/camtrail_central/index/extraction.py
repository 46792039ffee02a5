"""From tracks to the rows of the index."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from camtrail_central.index import rows
from camtrail_central.index.rows import (
    RELATION,
    UNKNOWN,
    Contents,
    Shelf,
    ShelfName,
    Table,
    joined,
)
from camtrail_central.index.tabling import moment_table
from camtrail_central.motion import habits
from camtrail_central.motion.moments import moments
from camtrail_central.motion.relations import BONDS, BREAK_MS, relations
from camtrail_central.motion.running import is_brisk, runs
from camtrail_central.motion.trajectory import trajectories
from camtrail_central.motion.walks import BODY_METRES, Walk
from camtrail_central.tracks import Track
from camtrail_models.arrays import Floats, Integers
from camtrail_wire.kinds import KINDS, Kind
from camtrail_wire.vectors import hash_vector, quantised, unpack_hashes

REMEMBERED = 400  # of a camera's passages, for its habits

History = Callable[[str], Table]
"""For a camera, some of the latest moments that are indexed already."""


def extract(
    tracks: Sequence[Track],
    about: Sequence[Track],
    history: History,
    *,
    described: bool = True,
    related: bool = True,
    walk_of: Callable[[Track], Walk] = Walk.of,
) -> Contents:
    """`about` holds the other tracks that any of `tracks` may have met.

    Only pictures and examples need the tracks `described`, and only edges need them `related`.
    """
    by_camera: dict[str, list[Walk]] = defaultdict(list)
    for track in sorted([*tracks, *about], key=lambda track: track.order):
        by_camera[track.camera].append(walk_of(track))
    wanted, cameras = {track.id for track in tracks}, sorted({track.camera for track in tracks})
    own = [[walk for walk in by_camera[name] if walk.track.id in wanted] for name in cameras]
    walks = [walk for each in own for walk in each]
    table = moment_table(walks, list(map(moments, walks)), cameras)
    edges = table["camera"].searchsorted(np.arange(len(cameras) + 1)).tolist()
    tables, pairs = [table[:0]], []
    for code, name in enumerate(cameras):
        plain = table[edges[code] : edges[code + 1]]
        tables.append(_with_habits(plain, own[code], by_camera[name], history(name)))
        pairs += _relation_rows(by_camera[name], wanted) if related else []
    shelved = defaultdict(list)
    for walk, manner in zip(walks, trajectories(walks), strict=True) if described else ():
        for shelf, vector, hashed in _descriptors(walk.track, manner):
            shelved[str(shelf)].append((walk.track.id, hashed, vector))
    shelves = {name: _shelf(entries) for name, entries in shelved.items()}
    return Contents(cameras, joined(tables), np.array(pairs, RELATION), shelves)


def descriptors(walk: Walk) -> Iterator[tuple[ShelfName, Floats, bytes]]:
    """The shelf, vector and hash of each that the track has."""
    return _descriptors(walk.track, trajectories([walk])[0])


def _descriptors(track: Track, manner: Floats) -> Iterator[tuple[ShelfName, Floats, bytes]]:
    kind, look = track.kind, track.look
    yield ShelfName(kind, rows.TRAJECTORY), manner, hash_vector(manner)
    if look:
        shelf = ShelfName(kind, rows.LOOK + look.model, colourless=not look.words.any())
        yield shelf, look.vector, look.hash or hash_vector(look.vector)
        if (posture := look.articulation) is not None:
            yield ShelfName(kind, rows.ARTICULATION), posture, hash_vector(posture)


def _shelf(entries: list[tuple[int, bytes, Floats]]) -> Shelf:
    tracks, hashes, vectors = zip(*entries, strict=True)
    return Shelf(np.array(tracks), unpack_hashes(b"".join(hashes)), quantised(np.array(vectors)))


def habitual(table: Table) -> Table:
    """Those of a camera's moments that its habits are told from."""
    kinds = (_passing(table, kind) for kind in KINDS)
    return table[np.sort(np.concatenate([_measurable(table)[-REMEMBERED:], *kinds]))]


def _with_habits(table: Table, own: list[Walk], walks: list[Walk], earlier: Table) -> Table:
    """Runs, height and going against the flow take the camera's other tracks to tell."""
    every = joined([earlier, table])
    known = _measurable(every)[-REMEMBERED:]
    perspective = habits.Perspective.learned(_places(every, known), _bodies(every, known))
    people = [walk for walk in own if walk.track.kind == "person" and is_brisk(walk)]
    if people:
        speeds_mps = rows.SPEED.value(every["speed"][_passing(every, "person")])
        usual_speed = habits.usual_speed(speeds_mps / BODY_METRES)
        mounts = [walk for walk in walks if walk.track.kind in ("bike", "vehicle")]
        found = [list(runs(walk, perspective, usual_speed, mounts)) for walk in people]
        if any(found):
            running = moment_table(people, found, [own[0].track.camera])
            running["camera"] = table["camera"][0]
            table = joined([table, running])
    if perspective:
        whole = _measurable(table)
        shares = _bodies(table, whole) / perspective.heights(_places(table, whole))
        heights = dict(zip(table["track"][whole].tolist(), rows.HEIGHT.code(shares), strict=True))
        table["height"] = [heights.get(track, UNKNOWN) for track in table["track"].tolist()]
    _compare_with_flow(table, every, {walk.track.kind for walk in own})
    return table


def _measurable(table: Table) -> Integers:
    return np.flatnonzero((table["act"] == rows.act_code("person", "present")) & ~table["clipped"])


def _compare_with_flow(table: Table, every: Table, kinds: set[Kind]) -> None:
    cells, directions = table["cells"], table["direction"]
    for kind in kinds:
        acts = [rows.act_code(kind, action) for action in ("present", "moves", "runs")]
        chosen = (table["act"][:, None] == acts).any(axis=1) & (directions != UNKNOWN)
        if chosen.any():
            known = _passing(every, kind)
            flow = every["cells"][known], every["direction"][known]
            shares = habits.against_flow(cells[chosen], directions[chosen], *flow)
            table["against"][chosen] = rows.SHARE.code(shares)


def _passing(table: Table, kind: Kind) -> Integers:
    moving = table["act"] == rows.act_code(kind, "moves")
    return np.flatnonzero(moving & (table["direction"] != UNKNOWN))[-REMEMBERED:]


def _places(table: Table, chosen: Integers) -> Floats:
    return np.array([table["x"][chosen], table["y"][chosen]], float).T


def _bodies(table: Table, chosen: Integers) -> Floats:
    return table["body"][chosen].astype(float)


def _relation_rows(walks: list[Walk], wanted: set[int]) -> list[tuple[int, ...]]:
    found: list[tuple[int, ...]] = []
    recent: list[Walk] = []
    for walk in walks:
        recent = [each for each in recent if each.track.end_ms + BREAK_MS >= walk.track.start_ms]
        for other in recent:
            if walk.track.id in wanted or other.track.id in wanted:
                found += [
                    (
                        *(each.subject, each.other, each.start_ms),
                        min(each.end_ms - each.start_ms, 2**32 - 1),
                        *(BONDS.index(each.bond), round(255 * each.strength)),
                    )
                    for each in relations(other, walk)
                ]
        recent.append(walk)
    return found
