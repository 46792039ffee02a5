"""Turning each boot's monotonic clock into UTC."""

import secrets
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from camtrail_edge.video.clocks import monotonic_ms
from camtrail_wire.clock import utc_ms

LONGEST_OFF_MS = 365 * 86_400_000


@dataclass(frozen=True, slots=True)
class Boot:
    id: str
    offset_ms: int
    """UTC less its monotonic clock, and so the time at which it began."""
    measured: bool
    """Or else the offset is what the box's own wall clock said."""
    last_ms: int
    """Its last commit, on its monotonic clock."""


def boot_id() -> str:
    file = Path("/proc/sys/kernel/random/boot_id")
    return file.read_text().strip() if file.exists() else secrets.token_hex(12)


def wall_offset_ms() -> int:
    return utc_ms() - monotonic_ms()


def place(earlier: list[Boot], began_ms: int, wall_error_ms: int) -> dict[str, int]:
    """Offsets for the boots, oldest first, that ended without hearing from central.

    They lie between the last boot that did and this one, which `began_ms`. A wall clock with a
    battery was as wrong then as it is now. One that fits neither so nor as it stands has restarted
    from some fixed date, and the best guess is that the box was off only for a moment.
    """
    ends_ms = [boot.offset_ms + boot.last_ms for boot in earlier if boot.measured]
    floor_ms, offsets = max(ends_ms, default=began_ms - LONGEST_OFF_MS), {}
    for boot in reversed(earlier):
        if boot.measured:
            break
        latest_ms = began_ms - boot.last_ms
        guesses_ms = boot.offset_ms - wall_error_ms, boot.offset_ms
        began_ms = next((ms for ms in guesses_ms if floor_ms <= ms <= latest_ms), latest_ms)
        offsets[boot.id] = began_ms
    return offsets


def settle(database: sqlite3.Connection, boot: str, offset_ms: int, wall_error_ms: int) -> None:
    """Now that this `boot` is measured, place the earlier ones for good."""
    rows = database.execute(
        """SELECT id, offset_ms, measured,
            (SELECT coalesce(max(last_ms), 0) FROM epochs WHERE boot = boots.id)
        FROM boots WHERE id != ? ORDER BY rowid""",
        (boot,),
    )
    offsets = place([Boot(*row) for row in rows], offset_ms, wall_error_ms)
    query = "UPDATE boots SET offset_ms = ?2, measured = 1 WHERE id = ?1"
    database.executemany(query, offsets.items())
