"""A large site's stages, in processes of their own, and a clerk that serves many boxes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from msgspec import Raw

from camtrail_central import precedence, service
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.reader import Archive
from camtrail_central.enrolment import enrol
from camtrail_central.fleet.clerk import Clerk
from camtrail_central.fleet.limits import Complaints
from camtrail_central.index.keeper import Keeper
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import PROTOCOL, Ack, Epoch, Hello, Live, encode
from support.command import eventually
from support.records import appearance, batch, piece, stored_tracks, vector


def test_stages_move_out_when_the_site_grows_and_one_that_dies_is_noticed(tmp_path):
    others = set(multiprocessing.active_children())

    def children():
        return set(multiprocessing.active_children()) - others

    with service.Service(tmp_path) as central, closing(Archive(tmp_path)) as archive:
        central.keep_current(Keeper(tmp_path), None, portable=str)
        enrol(archive.catalogue, bytes(32), map(str, range(service.MANY_CAMERAS)))
        eventually(lambda: len(children()) == 4 and len(central.live.relays) == 3)
        records = piece(1, 0, 2, False), appearance(1, vector(1))
        central.live.show(Live(Epoch("0", "one"), 0, [Raw(encode(r)) for r in records]), 1)
        eventually(lambda: archive.sightings("person NOTNULL AND day IS NULL"))
        children().pop().kill()

        def failure():
            try:
                central.check()
            except CamtrailError as error:
                return str(error)

        assert "ended, with status -9" in eventually(failure)
    assert not children()


@pytest.mark.parametrize("spoilt", [False, True])
def test_batches_that_wait_together_are_each_stored_once_even_beside_a_bad_one(tmp_path, spoilt):
    answers, cameras = [], ["a", "b", "c"]

    def post(_route, answer):
        answers.append(answer)

    with closing(Archive(tmp_path)) as archive:
        for camera in cameras:
            enrol(archive.catalogue, camera.encode() * 32, [camera])
    clerk = Clerk(tmp_path, LiveTracks(), post, print, Complaints(), lambda _: None)
    with clerk, ThreadPoolExecutor(1) as thread:
        keys = [(camera.encode() * 32).hex() for camera in cameras]
        running = thread.submit(clerk.run)
        for key in keys:
            clerk.hand(key, b"route", Hello(PROTOCOL))
        eventually(lambda: len(answers) == 3)
        with clerk._work:  # so that all three are waiting when it next looks
            for key, camera in zip(keys, cameras, strict=True):
                sent = batch([piece(1, 0, 5, True)], 1, camera)
                if spoilt and camera == "b":
                    sent.records[0] = Raw(encode("nonsense"))
                clerk.hand(key, b"route", sent)
        eventually(lambda: len(answers) == 6)
        clerk.stop()
        running.result()
    assert answers[3:] == [Ack("one", 1)] * 3
    assert [t.camera for t in stored_tracks(tmp_path)] == (["a", "c"] if spoilt else cameras)


def test_search_that_goes_on_holds_ingest_up_once_and_then_leaves_it_a_share(monkeypatch):
    clock_s, waits = [1.0], []

    def wait_for(_condition, timeout_s):
        waits.append(clock_s[0])
        clock_s[0] += timeout_s

    turns = precedence.Precedence()
    monkeypatch.setattr(precedence, "time", SimpleNamespace(monotonic=lambda: clock_s[0]))
    monkeypatch.setattr(turns._changed, "wait_for", wait_for)
    turns.give_way()
    assert not waits
    with turns.claimed():
        for _ in range(1000):
            turns.give_way()
            clock_s[0] += 0.01
    waited_s = len(waits) * precedence.LONGEST_WAIT_S
    assert waited_s / (clock_s[0] - 1) == pytest.approx(0.25, abs=0.02)
