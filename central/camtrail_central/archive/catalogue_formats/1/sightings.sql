-- Where everything is. Derived from the shards.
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
    source TEXT NOT NULL,
    day TEXT,  -- when its start arrived
    live INTEGER GENERATED ALWAYS AS (source = 'camera'),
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
CREATE INDEX sightings_by_end ON sightings (end_ms, kind);
CREATE INDEX sightings_by_camera ON sightings (camera, end_ms, start_ms);
CREATE INDEX sightings_by_person ON sightings (person, start_ms);
CREATE INDEX provisional_sightings ON sightings (track) WHERE day IS NULL;
