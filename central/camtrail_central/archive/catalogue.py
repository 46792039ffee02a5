"""The format of the catalogue: where each track is, who it is, and who may come in."""

import sqlite3
from pathlib import Path

from camtrail_wire.database import connect

MIGRATIONS = (
    """
    -- Kept by people.
    CREATE TABLE enrolments (key TEXT NOT NULL, camera TEXT NOT NULL, PRIMARY KEY (key, camera));
    CREATE TABLE tokens (digest BLOB PRIMARY KEY, use TEXT NOT NULL, expires_s INTEGER NOT NULL);
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY,
        same INTEGER NOT NULL,
        made_ms INTEGER NOT NULL
    );
    CREATE TABLE decided_tracks (
        decision INTEGER NOT NULL REFERENCES decisions,
        side INTEGER NOT NULL,
        track INTEGER NOT NULL
    );
    CREATE INDEX decided_by_track ON decided_tracks (track);
    CREATE INDEX decided_by_decision ON decided_tracks (decision);
    CREATE TABLE link_rules (
        origin TEXT NOT NULL,
        destination TEXT NOT NULL,
        median_s REAL,  -- null forbids the link
        PRIMARY KEY (origin, destination)
    );
    CREATE TABLE areas (name TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE examples (name TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE follows (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        track INTEGER NOT NULL,
        since_ms INTEGER NOT NULL
    );
    CREATE TABLE handoffs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        follow INTEGER NOT NULL,
        kind TEXT NOT NULL,
        track INTEGER NOT NULL,
        camera TEXT NOT NULL,
        time_ms INTEGER NOT NULL,
        UNIQUE (follow, kind, track)
    );

    -- Derived from the shards and the decisions.
    CREATE TABLE shards (
        day TEXT PRIMARY KEY,
        revision INTEGER NOT NULL,
        start_ms INTEGER,
        end_ms INTEGER,
        indexed INTEGER NOT NULL DEFAULT -1  -- the revision that the search index has reached
    );
    CREATE TABLE segments (name TEXT PRIMARY KEY, day TEXT NOT NULL);
    CREATE TABLE footage (
        camera TEXT NOT NULL,
        id TEXT NOT NULL,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        last_frame INTEGER NOT NULL,
        live INTEGER NOT NULL,  -- or else a recording
        PRIMARY KEY (camera, id)
    );
    CREATE INDEX footage_by_end ON footage (end_ms);
    CREATE TABLE sightings (
        track INTEGER PRIMARY KEY,
        day TEXT,  -- null while the track is provisional
        camera TEXT NOT NULL,
        kind TEXT NOT NULL,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        ended INTEGER NOT NULL,
        person INTEGER,
        continues INTEGER
    );
    CREATE INDEX sightings_by_start ON sightings (start_ms);
    CREATE INDEX sightings_by_end ON sightings (end_ms);
    CREATE INDEX sightings_by_camera ON sightings (camera, end_ms, start_ms);
    CREATE INDEX sightings_by_person ON sightings (person, start_ms);
    CREATE INDEX provisional_sightings ON sightings (track) WHERE day IS NULL;
    CREATE TABLE unmatched (track INTEGER PRIMARY KEY);
    CREATE TABLE people (  -- an id means whoever its track belongs to now
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        track INTEGER NOT NULL
    );
    CREATE INDEX people_by_track ON people (track);
    CREATE TABLE hops (
        earlier INTEGER NOT NULL,
        later INTEGER NOT NULL,
        chance REAL NOT NULL,
        look REAL NOT NULL,
        timing REAL NOT NULL,
        rivals REAL NOT NULL,
        PRIMARY KEY (later, earlier)
    ) WITHOUT ROWID;
    CREATE INDEX hops_by_earlier ON hops (earlier);
    CREATE TABLE layout (
        version INTEGER PRIMARY KEY AUTOINCREMENT,
        learned_from INTEGER NOT NULL,  -- how many tracks
        news INTEGER NOT NULL  -- how many tracks and decisions have come since
    );
    CREATE TABLE layout_body (body BLOB NOT NULL)
    """,
)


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
