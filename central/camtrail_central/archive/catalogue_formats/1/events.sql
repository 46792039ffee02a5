-- Rules and alerts are kept by people. Events are derived from the shards and the rules.
CREATE TABLE rules (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL,
    since_ms INTEGER NOT NULL,
    trouble TEXT  -- why it cannot run
);
CREATE TABLE unwatched (  -- footage that the rules have yet to run over
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    since_ms INTEGER NOT NULL,
    until_ms INTEGER NOT NULL,
    rule TEXT  -- null for all of them
);
CREATE TABLE undecided (  -- facts whose outcome is not known yet
    camera TEXT NOT NULL,
    time_ms INTEGER NOT NULL,
    tried_ms INTEGER NOT NULL DEFAULT 0,  -- how far the camera had been watched at the last try
    PRIMARY KEY (camera, time_ms)
) WITHOUT ROWID;
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rule TEXT NOT NULL,
    kind TEXT NOT NULL,
    camera TEXT NOT NULL,
    subject TEXT NOT NULL,
    start_ms INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    score REAL NOT NULL,
    body TEXT NOT NULL,
    settled INTEGER NOT NULL,  -- or else only provisional tracks have shown it
    found_ms INTEGER NOT NULL,
    alert INTEGER
);
CREATE INDEX events_by_subject ON events (camera, rule, subject, end_ms);
CREATE INDEX events_by_start ON events (start_ms);
CREATE INDEX events_by_end ON events (end_ms, start_ms);
CREATE INDEX events_by_rule ON events (rule, start_ms);
CREATE INDEX events_by_kind ON events (kind, start_ms);
CREATE INDEX events_by_camera ON events (camera, start_ms);
CREATE INDEX events_by_alert ON events (alert) WHERE alert NOTNULL;
CREATE INDEX unsettled_events ON events (camera, end_ms) WHERE NOT settled;
CREATE TABLE event_tracks (
    event INTEGER NOT NULL,
    place INTEGER NOT NULL,
    track INTEGER NOT NULL,
    PRIMARY KEY (event, place)
) WITHOUT ROWID;
CREATE INDEX events_by_track ON event_tracks (track);
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    rule TEXT NOT NULL,
    kind TEXT NOT NULL,
    camera TEXT NOT NULL,
    level TEXT NOT NULL,
    state TEXT NOT NULL,
    raised_ms INTEGER NOT NULL,
    snoozed_until_ms INTEGER
);
CREATE INDEX alerts_by_rule ON alerts (camera, rule);
CREATE INDEX alerts_by_state ON alerts (state);
CREATE TABLE alert_steps (
    alert INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    step TEXT NOT NULL,
    who TEXT,  -- null for central itself
    why TEXT NOT NULL
);
CREATE INDEX steps_by_alert ON alert_steps (alert);
