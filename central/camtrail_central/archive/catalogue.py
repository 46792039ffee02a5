"""The catalogue: where each track is, who it is, and all that people have entered."""

import sqlite3
from pathlib import Path

from camtrail_wire.database import connect

REMATCH_TRACKS = 5000
"""A site with no more is young: each new layout has all its tracks matched again."""
_FORMATS = Path(__file__).parent / "catalogue_formats"
MIGRATIONS = [
    "".join(script.read_text() for script in sorted(folder.glob("*.sql")))
    for folder in sorted(_FORMATS.iterdir(), key=lambda folder: int(folder.name))
]
"""Each numbered folder holds the scripts that lead to that format from the one before."""


def catalogue_file(folder: Path) -> Path:
    return folder / "catalogue.sqlite"


def open_catalogue(folder: Path) -> sqlite3.Connection:
    return connect(catalogue_file(folder), MIGRATIONS)


def layout_is_stale(catalogue: sqlite3.Connection) -> bool:
    """A young site learns after every few tracks, and a grown one after every tenth more."""
    row = catalogue.execute("SELECT learned_from, news FROM layout").fetchone()
    if row is None:
        return catalogue.execute("SELECT 1 FROM sightings WHERE day NOTNULL").fetchone() is not None
    return bool(row["news"] > row["learned_from"] // 10)
