"""Sites that are only an index, far larger than could be filmed or delivered in a benchmark."""

from collections.abc import Iterable
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.shard import open_shard, shard_file
from camtrail_central.index import rows as codes
from camtrail_central.index.keeper import SUFFIX
from camtrail_central.index.rows import MOMENT, RELATION, Contents, Table
from camtrail_central.index.segment import Segment
from camtrail_central.motion.moments import ACTIONS, Action
from camtrail_central.privacy.retention import RETENTION, Retention
from camtrail_tools.simulator.rush import COLOUR_SHARES
from camtrail_wire.atoms import SECTORS
from camtrail_wire.database import transaction
from camtrail_wire.kinds import KINDS
from camtrail_wire.records import COLOURS

FIRST_DAY, FIRST_DAY_MS, DAY_MS = date(2026, 1, 1), 1_767_225_600_000, 86_400_000
CAMERAS = [f"generated-{number:02}" for number in range(40)]
_KIND_SHARES = (0.8, 0.02, 0.03, 0.15)
_ACTION_SHARES: dict[Action, float] = {
    "moves": 0.3,
    "stands": 0.13,
    "enters": 0.12,
    "exits": 0.12,
    "appears": 0.06,
    "vanishes": 0.06,
    "stops": 0.06,
    "starts": 0.06,
    "turns_left": 0.03,
    "turns_right": 0.03,
    "lingers": 0.015,
    "bends": 0.008,
    "turns_back": 0.004,
    "runs": 0.003,
}
_BOND_SHARES = (0.5, 0.1, 0.19, 0.19, 0.02)


def random_day(day: int, tracks: int, moments_each: int, relations_each: int) -> Contents:
    """Attributes are independent, in likely shares. Tracks come in bursts of 8, which relate."""
    random = np.random.default_rng(day)
    wholes = np.zeros(tracks, MOMENT)
    wholes["track"] = day * 10**9 + np.arange(1, tracks + 1)
    wholes["camera"] = np.arange(tracks) // 8 % len(CAMERAS)
    bursts_ms = random.integers(DAY_MS - 300_000, size=tracks // 8 + 1).repeat(8)[:tracks]
    wholes["start_ms"] = (
        FIRST_DAY_MS + day * DAY_MS + bursts_ms + random.integers(8000, size=tracks)
    )
    wholes["end_ms"] = (
        wholes["start_ms"] + 8000 + random.exponential(12_000, tracks).clip(0, 200_000)
    )
    wholes["act"] = random.choice(len(KINDS), tracks, p=_KIND_SHARES) * len(ACTIONS)
    wholes["upper"], wholes["lower"] = random.choice(len(COLOURS), (2, tracks), p=COLOUR_SHARES)
    wholes["bag"] = codes.SHARE.code(random.beta(0.4, 0.8, tracks))
    wholes["height"] = codes.HEIGHT.code(random.normal(1, 0.06, tracks))
    moments = wholes.repeat(moments_each)
    parts = np.arange(len(moments)) % moments_each > 0
    actions = [ACTIONS.index(action) for action in _ACTION_SHARES]
    moments["act"][parts] += random.choice(
        actions, parts.sum(), p=list(_ACTION_SHARES.values())
    ).astype(np.uint8)
    moments["start_ms"][parts], moments["end_ms"][parts] = _within(
        moments[parts], moments[parts], random
    )
    moments["strength"] = np.where(parts, random.integers(80, 256, len(moments)), 255)
    moments["dwell"] = codes.DWELL.code((moments["end_ms"] - moments["start_ms"]) / 1000)
    moments["speed"] = codes.SPEED.code(random.lognormal(0, 0.5, len(moments)))
    moments["direction"] = random.integers(SECTORS, size=len(moments))
    moments["x"], moments["y"] = random.random((2, len(moments)))
    moments["body"], moments["aspect"] = 0.2, 16 / 9
    moments["cells"][:, 2] = 0xFF << 8 * random.integers(7, size=len(moments))
    first = random.integers(tracks // 8 * 8, size=tracks * relations_each)
    a, b = wholes[first], wholes[first ^ random.integers(1, 8, len(first))]
    relations = np.zeros(len(first), RELATION)
    relations["subject"], relations["other"] = a["track"], b["track"]
    relations["start_ms"], end_ms = _within(a, b, random)
    relations["length_ms"] = end_ms - relations["start_ms"]
    relations["bond"] = random.choice(len(_BOND_SHARES), len(first), p=_BOND_SHARES)
    relations["strength"] = random.integers(60, 256, len(first))
    return Contents(CAMERAS, moments, relations, {})


def _within(a: Table, b: Table, random: np.random.Generator) -> np.ndarray:
    since_ms, until_ms = (
        np.maximum(a["start_ms"], b["start_ms"]),
        np.minimum(a["end_ms"], b["end_ms"]),
    )
    return np.asarray(
        since_ms + np.sort(random.random((2, len(a))), axis=0) * (until_ms - since_ms), np.int64
    )


def write_site(folder: Path, days: Iterable[Contents]) -> None:
    """Each day gets its segment, an empty shard, and the catalogue's lines for the two."""
    central = folder / "central"
    with closing(open_catalogue(central)) as catalogue, transaction(catalogue):
        (central / "index").mkdir()
        RETENTION.set(catalogue, Retention(days=3650))
        for number, contents in enumerate(days):
            day = (FIRST_DAY + timedelta(number)).isoformat()
            span_ms = FIRST_DAY_MS + number * DAY_MS, FIRST_DAY_MS + (number + 1) * DAY_MS
            Segment.of(contents).write(central / "index" / f"{day}_1_{SUFFIX}")
            open_shard(shard_file(central, day)).close()
            catalogue.execute("INSERT INTO segments VALUES (?, ?)", (f"{day}_1_{SUFFIX}", day))
            catalogue.execute("INSERT INTO shards VALUES (?, 0, ?, ?, 0)", (day, *span_ms))
        footage = ((camera, FIRST_DAY_MS, span_ms[1]) for camera in CAMERAS)
        catalogue.executemany(
            "INSERT INTO footage VALUES (?, 'generated', ?, ?, 1, 'recording', NULL)", footage
        )
