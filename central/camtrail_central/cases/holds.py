"""Holds: a case's own copy of its evidence, which outlasts the archive's. It has no vectors."""

import json
import sqlite3
from contextlib import suppress

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.shard import AMONG, among
from camtrail_central.archive.unmasked import WHOLE_FRAME, escapes_masks, passed_through
from camtrail_central.cases import store
from camtrail_central.cases.store import Item
from camtrail_central.events.views import event_named, event_views, thing_picture
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.tracks import Track
from camtrail_central.video import kept
from camtrail_central.video.overlays import tracks_in
from camtrail_wire.database import transaction
from camtrail_wire.path import Path
from camtrail_wire.reels import clipped, holes

HELD = "case_id IN (SELECT id FROM cases WHERE held)"


def hold(archive: Archive, case: int) -> None:
    with transaction(catalogue := archive.catalogue):
        catalogue.execute("UPDATE cases SET held = 1 WHERE id = ?", (store.get(archive, case).id,))
        keep_video(catalogue, items := store.items_of(catalogue, case))
    copy_evidence(archive, items)


def release(archive: Archive, case: int) -> None:
    with transaction(catalogue := archive.catalogue):
        catalogue.execute("UPDATE cases SET held = 0 WHERE id = ?", (store.get(archive, case).id,))
        for item in store.items_of(catalogue, case):
            store.let_go(catalogue, item)


def keep_video(catalogue: sqlite3.Connection, items: list[Item]) -> None:
    for item in items:
        for span_ms in item.video_ms:
            # Margins are kept apart, so that the loss of one is not taken for the item's.
            own_ms = clipped([span_ms], item.span_ms)
            for part_ms in (*holes(own_ms, span_ms), *own_ms):
                kept.keep(catalogue, item.camera, part_ms, item.holder)


def copy_evidence(archive: Archive, items: list[Item]) -> None:
    """Doing it again brings the copies up to date, and loses nothing that has expired since."""
    catalogue = archive.catalogue
    for item in items:
        about = (t for span_ms in item.video_ms for t in tracks_in(archive, item.camera, span_ms))
        tracks = [*archive.tracks(item.tracks), *(t for t in about if t.kind == "person")]
        rows = [
            (item.id, t.id, t.kind, t.footage, t.width, t.height, t.path.pack()) for t in tracks
        ]
        copies = json.dumps(why(archive, item)), _archived_picture(archive, item), item.id
        with transaction(catalogue):
            query = f"""UPDATE case_items SET held_why = ?, held_webp = coalesce(?, held_webp)
                WHERE id = ? AND {HELD}"""
            if catalogue.execute(query, copies).rowcount:  # unless it was released meanwhile
                catalogue.executemany(
                    """REPLACE INTO held_tracks SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
                    WHERE NOT EXISTS (SELECT 1 FROM tombstones WHERE track = ?2)""",
                    rows,
                )


def held_tracks(catalogue: sqlite3.Connection, item: Item) -> list[Track]:
    query = "SELECT track, kind, footage, width, height, path FROM held_tracks WHERE item = ?"
    return [
        Track(track, item.camera, kind, footage, width, height, Path.unpack(path), None)
        for track, kind, footage, width, height, path in catalogue.execute(query, (item.id,))
    ]


def picture(archive: Archive, item: Item) -> bytes | None:
    """From the archive or, failing that, from the hold. So is `why`."""
    if webp := _archived_picture(archive, item):
        return webp
    query = "SELECT held_webp FROM case_items WHERE id = ? AND held_webp NOTNULL"
    for (webp,) in (catalogue := archive.catalogue).execute(query, (item.id,)).fetchall():
        own = [passed_through(t) for t in held_tracks(catalogue, item) if t.id in item.tracks]
        boxes = WHOLE_FRAME if item.event or not own else np.vstack(own)
        if not escapes_masks(catalogue, item.camera, item.span_ms, boxes, item.added_ms):
            return bytes(webp)
    return None


def _archived_picture(archive: Archive, item: Item) -> bytes | None:
    """Never of an event's tracks in other cameras, which those who see the case may not see."""
    with suppress(NotFoundError):
        if webp := thing_picture(archive, event_named(archive, item.event or 0).finding):
            return webp
    return next(filter(None, map(archive.thumbnail, item.tracks)), None)


def why(archive: Archive, item: Item) -> list[str]:
    """It tells of every track of the event, so it is left out unless the case has their cameras."""
    with suppress(NotFoundError):
        event = event_named(archive, item.event or 0)
        beyond = archive.catalogue.execute(
            f"""SELECT 1 FROM main.sightings WHERE track {AMONG} AND camera NOT IN
            (SELECT b.camera FROM case_items AS a JOIN case_items AS b USING (case_id)
            WHERE a.id = ?)""",
            (*among(event.finding.tracks), item.id),
        )
        return [] if beyond.fetchone() else event_views(archive, [event])[0].why
    query = "SELECT value FROM case_items, json_each(held_why) WHERE case_items.id = ?"
    return [row[0] for row in archive.catalogue.execute(query, (item.id,))]
