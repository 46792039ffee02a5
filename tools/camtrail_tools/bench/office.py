"""What rules and a security office would have added to the catalogue of a generated site."""

import json
import sqlite3

from camtrail_central.access.audit import Head
from camtrail_central.events import store
from camtrail_central.events.findings import Finding
from camtrail_central.index.rows import Table

TRACKS_AN_EVENT, EVENTS_AN_ALERT, EVENTS_A_CASE, ITEMS_A_CASE = 10, 20, 100, 10
NEW_ALERTS = 20
CAMERAS_A_BOX = 4
_KINDS = ("person_runs", "people_meet", "people_split_up")


def add_events(catalogue: sqlite3.Connection, names: list[str], wholes: Table) -> None:
    chosen = wholes[::TRACKS_AN_EVENT][["track", "camera", "start_ms", "end_ms"]].tolist()
    for at, (track, camera, start_ms, end_ms) in enumerate(chosen):
        kind = _KINDS[at % len(_KINDS)]
        found = Finding(
            names[camera], start_ms, end_ms, str(track), ["generated"], [track], kind=kind
        )
        store.put(catalogue, kind, found, None, settled=True)


def add_office(catalogue: sqlite3.Connection, names: list[str]) -> None:
    """Alerts, cases and an audit entry for each event; boxes, areas and links for the cameras."""
    for statement in f"""
        UPDATE events SET alert = id / {EVENTS_AN_ALERT} WHERE id % {EVENTS_AN_ALERT} = 0;
        INSERT INTO alerts SELECT alert, rule, kind, camera, 'alarm', 'acknowledged', end_ms, NULL
            FROM events WHERE alert NOTNULL;
        UPDATE alerts SET state = 'new' WHERE id > (SELECT max(id) FROM alerts) - {NEW_ALERTS};
        INSERT INTO alert_steps SELECT id, raised_ms, 'raised', NULL, '' FROM alerts;
        INSERT INTO cases (name, opened_by, opened_ms)
            SELECT 'Case of event ' || id, 'guard-1', end_ms FROM events
            WHERE id % {EVENTS_A_CASE} = 1;
        INSERT INTO case_items
            (case_id, kind, camera, start_ms, end_ms, tracks, event, title, added_by, added_ms)
            SELECT 1 + (id - 1) / {EVENTS_A_CASE}, 'event', camera, start_ms, end_ms,
                body -> 'tracks', id, kind, 'guard-1', end_ms
            FROM events WHERE (id - 1) % {EVENTS_A_CASE} < {ITEMS_A_CASE};
        INSERT INTO proposals SELECT NULL, 'merge', ours.track, theirs.track, 'guard-1', 0
            FROM people AS ours JOIN people AS theirs ON theirs.id = ours.id + 50
            WHERE ours.id BETWEEN 21 AND 24;
        INSERT INTO layout (learned_from, news) VALUES (20000, 0)
    """.split(";"):
        catalogue.execute(statement)
    head = Head()
    for number, time_ms in catalogue.execute("SELECT id, end_ms FROM events").fetchall():
        what = json.dumps({"person": number})
        fields = time_ms, f"guard-{number % 20}", "generated", "view.journey", what, None, None
        head = head.after(fields)
        query = "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        catalogue.execute(query, (head.id, *fields, head.digest))
    for at, camera in enumerate(names):
        box = at // CAMERAS_A_BOX
        query = "INSERT OR IGNORE INTO boxes (key, name, enrolled_ms) VALUES (?, ?, 0)"
        catalogue.execute(query, (key := f"{box:064x}", f"box-{box}"))
        catalogue.execute("INSERT INTO enrolments VALUES (?, ?, NULL)", (key, camera))
        area = json.dumps({"camera": camera, "corners": [[0.2, 0.2], [0.7, 0.9]]})
        catalogue.execute("INSERT INTO areas VALUES (?, ?)", (f"area {at}", area))
        if at % CAMERAS_A_BOX == 1:
            catalogue.execute("INSERT INTO link_rules VALUES (?, ?, 20)", (names[at - 1], camera))
