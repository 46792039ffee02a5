"""Several cameras on one box, with a real central."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import av
import numpy as np

from camtrail_central.fleet import status
from camtrail_edge.analysis import Models
from camtrail_edge.box import store_path
from camtrail_edge.settings import AnalysisSettings
from camtrail_edge.video.clocks import monotonic_ms
from camtrail_edge.video.frame import Frame
from camtrail_models.detector import Detector
from camtrail_models.embedder import Embedder
from camtrail_wire.clock import utc_ms
from support.command import eventually
from support.link import Pair

PICTURE = av.VideoFrame.from_ndarray(np.full((72, 128, 3), 90, np.uint8), "bgr24")


class Steady:
    trouble = ""

    def __init__(self, picture):
        self.picture, self.count = picture, 0

    def frames(self, stop, *_):
        while not stop.wait(0.1):
            self.count += 1
            yield Frame("film", self.count, monotonic_ms(), self.picture)


def test_failing_camera_and_a_store_that_takes_nothing_stop_no_other_camera(tmp_path, monkeypatch):
    cameras, stop = {"hall": Steady(PICTURE), "yard": Steady("no picture")}, threading.Event()
    rest = Models(Detector(), Embedder()), AnalysisSettings(), stop
    with closing(Pair(tmp_path, monkeypatch)) as pair:
        pair.enrol("box", *cameras)

        def told():
            found = status.cameras(pair.catalogue, utc_ms())
            return {name: camera.health for name, (_, camera) in found.items() if camera.health}

        with pair.service(), pair.box() as box:
            box.uplink.await_setup("hall", 60)
            with closing(sqlite3.connect(store_path(tmp_path / "box"), timeout=60)) as other:
                other.execute("BEGIN IMMEDIATE")
                with ThreadPoolExecutor() as threads:
                    jobs = [threads.submit(box.watch, *each, *rest) for each in cameras.items()]
                    try:
                        eventually(lambda: len(told()) == 2 and told()["hall"].models)
                        health, turned_s = told(), box.turned_s()
                        eventually(lambda: box.turned_s() > turned_s)
                    finally:
                        stop.set()
                assert [job.result() for job in jobs] == [None, None]
                assert box.store.held_records
            eventually(lambda: not box.uplink.backlog())
        assert health["hall"].connected
        assert health["yard"].trouble.startswith("Analysis failed: AttributeError")
        assert box.store.lost_records == 0
