"""The clock that retention goes by: the machine's, less any leap too great to believe."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from camtrail_central.archive.shard import shard_files
from camtrail_central.matching_lock import is_running
from camtrail_wire.clock import DAY_MS
from camtrail_wire.database import transaction

RUNNING_LEAP_MS, STOPPED_LEAP_MS = 7 * DAY_MS, 180 * DAY_MS
"""The longest step that is believed: while central runs, and after a time in which it did not."""


@dataclass(frozen=True, slots=True)
class Reading:
    wall_ms: int
    believed_ms: int

    def then(self, wall_ms: int, most_ms: int) -> "Reading":
        """It never overtakes the machine's, so a step back and forth again counts for nothing."""
        step_ms = wall_ms - self.wall_ms if wall_ms - self.wall_ms <= most_ms else 0
        return Reading(wall_ms, max(self.believed_ms, min(self.believed_ms + step_ms, wall_ms)))

    @property
    def doubted_days(self) -> int:
        """By how much the machine's clock is ahead of this one, or behind it."""
        return round((self.wall_ms - self.believed_ms) / DAY_MS)


def day_ms(day: str) -> int:
    return round(1000 * datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())


def day_of(time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms // 1000, UTC).date().isoformat()


def last_reading(catalogue: sqlite3.Connection) -> Reading | None:
    row = catalogue.execute("SELECT wall_ms, believed_ms FROM retention_clock").fetchone()
    return Reading(*row) if row else None


def advance(
    catalogue: sqlite3.Connection, folder: Path, wall_ms: int, *, starting: bool = False
) -> Reading:
    """Read the machine's clock, and give each new shard its age."""
    most_ms = RUNNING_LEAP_MS if is_running(folder) and not starting else STOPPED_LEAP_MS
    with transaction(catalogue):
        reading = last_reading(catalogue)
        known = {row[0] for row in catalogue.execute("SELECT day FROM arrivals")}
        for day in (file.stem for file in shard_files(folder) if file.stem not in known):
            # A shard's name is what the clock said on that day, and is doubted like any reading.
            began_ms = min(day_ms(day), wall_ms)
            reading = reading or Reading(began_ms, began_ms)
            if began_ms > reading.wall_ms:
                reading = reading.then(began_ms, most_ms)
            over_ms = reading.believed_ms + began_ms + DAY_MS - reading.wall_ms
            catalogue.execute("INSERT INTO arrivals (day, over_ms) VALUES (?, ?)", (day, over_ms))
        reading = (reading or Reading(wall_ms, wall_ms)).then(wall_ms, most_ms)
        _note(catalogue, reading)
    return reading


def trust(catalogue: sqlite3.Connection, wall_ms: int) -> None:
    """An admin's word that the machine's clock is right. Each shard is then as old as its name."""
    with transaction(catalogue):
        days = [row[0] for row in catalogue.execute("SELECT day FROM arrivals")]
        ages = [(min(day_ms(day), wall_ms) + DAY_MS, day) for day in days]
        catalogue.executemany("UPDATE arrivals SET over_ms = ? WHERE day = ?", ages)
        _note(catalogue, Reading(wall_ms, wall_ms))


def _note(catalogue: sqlite3.Connection, reading: Reading) -> None:
    values = reading.wall_ms, reading.believed_ms
    catalogue.execute("REPLACE INTO retention_clock VALUES (1, ?, ?)", values)
