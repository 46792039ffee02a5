"""The generated site that the timings run on, and the tables of what they call."""

import json
import time
from contextlib import closing

import pytest

from camtrail_central.archive.catalogue import layout_is_stale
from camtrail_central.people.site_layout import outdate
from camtrail_tools.bench import calls, everything
from camtrail_tools.bench.running import running_central
from camtrail_tools.bench.whole_site import Size, write_whole_site
from camtrail_tools.site import Site


@pytest.fixture
def site(tmp_path):
    return Site(write_whole_site(tmp_path / "site", Size(2, 400, 10)))


def test_its_shards_hold_what_its_catalogue_lists(site):
    with site.archive() as archive:
        listed = {(s.track, s.camera, s.start_ms, s.end_ms) for s in archive.sightings("1")}
        tracks = archive.tracks([track for track, *_ in listed])
    assert len(listed) == 800
    assert {(t.id, t.camera, t.start_ms, t.end_ms) for t in tracks if t.look} == listed


def test_every_command_and_route_is_timed_or_excused(site):
    with running_central(site.folder) as central:
        openapi = json.loads(central.call("GET", "/openapi.json"))
        names = everything.names_in(site.folder)
        assert list(everything.routes(central, "", calls.READS, names, time.perf_counter))
    assert everything.untimed(openapi) == []
    openapi["paths"]["/api/people/{person}/shadow"] = {"get": {}}
    assert everything.untimed(openapi) == ["GET people/{person}/shadow"]


def test_reading_a_grown_site_does_not_wait_for_its_layout(site):
    with closing(site.open_archive()) as archive:
        outdate(archive.catalogue)
    with site.archive() as archive:
        assert layout_is_stale(archive.catalogue)
    with site.archive(learn=True) as archive:
        assert not layout_is_stale(archive.catalogue)
