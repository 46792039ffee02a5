"""How long records are kept, and what is due to go."""

import sqlite3
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from camtrail_central.access.policies import Policy
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import shard_files
from camtrail_central.matching_lock import is_running
from camtrail_central.privacy import clock
from camtrail_central.privacy.ledger import own_ledger
from camtrail_central.search.forms import Form
from camtrail_central.views import iso
from camtrail_wire.clock import DAY_MS, utc_ms

Days = Annotated[int, Field(ge=1, le=3650)]


class Retention(Form):
    days: Days = 30
    """Counted from the end of the UTC day on which a record arrived."""
    embedding_days: Days | None = None
    """Vectors, hashes, visual words and colours go after this, if it is set."""

    @model_validator(mode="after")
    def _embeddings_go_first(self) -> Self:
        if (self.embedding_days or 0) > self.days:
            raise ValueError("embeddings cannot be kept longer than their records")
        return self


RETENTION = Policy("retention", Retention)


def box_keep_s(catalogue: sqlite3.Connection) -> float:
    """A box cannot take the embedding out of a record, so it lets the record go by then."""
    policy = RETENTION.get(catalogue)
    return (policy.embedding_days or policy.days) * DAY_MS / 1000


def box_video_s(catalogue: sqlite3.Connection) -> float:
    return RETENTION.get(catalogue).days * DAY_MS / 1000


def older_than(archive: Archive, days: int, condition: str = "1") -> list[str]:
    """The shards that are so old by the retention clock's last reading, oldest first."""
    query = f"""SELECT day FROM arrivals, retention_clock
        WHERE over_ms + ? <= believed_ms AND {condition} ORDER BY day"""
    present = {file.stem for file in shard_files(archive.folder)}
    rows = archive.catalogue.execute(query, (days * DAY_MS,))
    return [day for (day,) in rows if day in present]


def is_due(archive: Archive) -> bool:
    """Whether a command must call `upkeep.tend`, which is slow to load, before it reads."""
    if is_running(archive.folder):
        return False
    catalogue, policy = archive.catalogue, RETENTION.get(archive.catalogue)
    if clock.last_reading(catalogue) is None and own_ledger(archive.folder).exists():
        return True
    clock.advance(catalogue, archive.folder, utc_ms())
    return bool(
        older_than(archive, policy.days)
        or older_than(archive, policy.embedding_days or policy.days, "looks != 'gone'")
        or catalogue.execute("SELECT 1 FROM erasures WHERE done_ms IS NULL").fetchone()
    )


@dataclass(frozen=True)
class ShardView:
    day: str
    bytes: int
    expires: str
    embeddings: bool


@dataclass(frozen=True)
class RetentionView:
    days: int
    embedding_days: int | None
    shards: list[ShardView]
    """One for each day of arrival, oldest first."""
    due_days: int
    """How many of them this policy deletes at once."""
    clock_doubt: str | None
    held_cases: int


def retention_view(archive: Archive, policy: Retention | None = None) -> RetentionView:
    """As things stand or, given a `policy`, as they would."""
    catalogue, now_ms = archive.catalogue, utc_ms()
    policy = policy or RETENTION.get(catalogue)
    reading = clock.advance(catalogue, archive.folder, now_ms)
    ages = {row["day"]: row for row in catalogue.execute("SELECT * FROM arrivals")}
    left_ms = policy.days * DAY_MS + now_ms - reading.believed_ms
    shards = [
        ShardView(file.stem, file.stat().st_size, iso(age[1] + left_ms), age["looks"] == "kept")
        for file in shard_files(archive.folder)
        if (age := ages.get(file.stem))
    ]
    held = catalogue.execute("SELECT count(*) FROM cases WHERE held").fetchone()[0]
    due = len(older_than(archive, policy.days))
    return RetentionView(policy.days, policy.embedding_days, shards, due, doubt(reading), held)


def doubt(reading: clock.Reading) -> str | None:
    if abs(days := reading.doubted_days) < 1:
        return None
    return (
        f"This machine's clock has leapt {abs(days):,} days {'ahead' if days > 0 else 'back'}, and "
        "retention does not count that. Set the clock or, if it is right, say so with "
        "`camtrail retention apply --trust-clock`."
    )
