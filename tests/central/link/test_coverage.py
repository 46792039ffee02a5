"""What a search says of the time after a live camera's last record."""

from contextlib import closing
from datetime import datetime

import pytest

from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.enrolment import revoke
from camtrail_central.fleet.reports import Reports
from camtrail_central.people import upkeep
from camtrail_central.search.coverage import gaps
from camtrail_central.search.scope import Scope
from camtrail_wire.clock import utc_ms
from camtrail_wire.health import CameraHealth, Health
from camtrail_wire.messages import PROTOCOL, Hello
from camtrail_wire.records import Watched
from support.records import batch

WATCHED, LOST = CameraHealth(True), CameraHealth(False, "Unplugged.", lost_for_ms=120_000)


@pytest.mark.parametrize(
    ("camera", "box", "minutes_ago"),
    [
        (WATCHED, {"backlog": 900}, [("backlogged", 10)]),
        (LOST, {}, [("offline", 10)]),
        (LOST, {"backlog": 900}, [("backlogged", 10), ("offline", 2)]),
        (WATCHED, {"stopping": True}, [("offline", 10)]),
        (WATCHED, {"stopping": True, "backlog": 900}, [("backlogged", 10)]),
    ],
)
def test_camera_that_is_down_is_told_from_one_whose_records_may_yet_arrive(
    camera, box, minutes_ago, pair
):
    now_ms, key, reports = utc_ms(), pair.keys().public.hex(), Reports(pair.catalogue)
    with closing(ArchiveWriter(pair.central)) as writer:
        writer.write(batch([Watched("a", now_ms - 900_000, now_ms - 600_000, 9, "camera")], 1))
    upkeep.settle(pair.archive)
    reports.heard_ms[key] = utc_ms()
    reports.note(key, Hello(PROTOCOL, health=Health("1", {"hall": camera}, **box)))
    reports.save()

    def told():
        found = gaps(pair.archive, Scope())
        starts_s = [datetime.fromisoformat(gap.start).timestamp() for gap in found]
        return [
            (gap.reason, round((now_ms / 1000 - start_s) / 60))
            for gap, start_s in zip(found, starts_s, strict=True)
        ]

    assert told() == minutes_ago
    revoke(pair.catalogue, key)
    assert told() == [("offline", 10)]
