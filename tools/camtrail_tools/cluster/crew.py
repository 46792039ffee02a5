"""Handing recordings to workers, each with a key that speaks for its camera while it is read."""

import pickle
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from distributed.utils import get_ip

from camtrail_central import enrolment
from camtrail_central.service import local_address
from camtrail_central.video import originals
from camtrail_edge.analysis import Models
from camtrail_edge.box import Box
from camtrail_edge.store import FileProgress, new_epoch
from camtrail_edge.uplink import Central
from camtrail_edge.video.recording import Recording
from camtrail_tools.cluster.address import Address
from camtrail_tools.cluster.connection import CONNECT_S, Cluster
from camtrail_tools.cluster.errand import Board, Errand, Model, Outcome
from camtrail_tools.local import DELIVERY_PATIENCE_S, as_delivered
from camtrail_tools.output import say
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError

WILDCARDS = ("*", "0.0.0.0", "::")


class Crew:
    def __init__(self, cluster: Cluster, site: Site) -> None:
        self._cluster, self._link = cluster, site.settings.central.link
        self._lock, self._busy = threading.Lock(), Counter[str | None]()
        workers = cluster.threads()
        self.size = max(sum(workers.values()), 1)
        """How many recordings it reads at once."""
        self._remote = [each.host for each in map(Address.parse, workers) if not each.is_loopback]
        if self._link is None and self._remote:
            raise CamtrailError(
                f"Workers on other machines deliver as boxes do. In {site.settings_file}, under "
                '[central], set link = "tcp://0.0.0.0:8471".'
            )

    def read_video(
        self,
        site: Site,
        box: Box,
        file: FileProgress,
        recording: Recording,
        models: Models,
        stop: threading.Event,
        on_progress: Callable[[float], object],
    ) -> None:
        """As `local.read_video` does. The site's own `box` only keeps count."""
        box.drain(DELIVERY_PATIENCE_S)  # what an earlier run left must come first
        own = site.settings.models
        detector, embedder = (
            Model(path and (site.folder / path.expanduser()).absolute(), model.name)
            for path, model in ((own.detector, models.detector), (own.embedder, models.embedder))
        )
        recording = replace(recording, path=recording.path.absolute())
        means = recording, detector, embedder, site.settings.analysis, self._central(site)
        with closing(site.open_archive()) as archive:
            which = archive.catalogue, file.camera, file.fingerprint
            while not file.finished and not stop.is_set():
                keys = enrolment.lend(archive.catalogue, file.camera)
                try:
                    errand = Errand(file, *means, keys, new_epoch(file.camera))
                    outcome = self._send(errand, stop, on_progress)
                finally:
                    enrolment.take_back(archive.catalogue, keys.public)
                originals.note_stretches(*which, list(outcome.stretches.values()))
                file = replace(as_delivered(archive, file), finished=outcome.finished)
                box.store.note([file])
                for warning in outcome.warnings:
                    say(warning)
            if file.finished:
                originals.note_finished(*which)

    def _central(self, site: Site) -> Central:
        key = enrolment.central_keys(site.central).public
        if self._link is None:
            return Central(local_address(site.central), key)
        link = Address.parse(self._link)
        if link.host in WILDCARDS:
            link = replace(link, host=get_ip(self._remote[0]) if self._remote else "127.0.0.1")
        return Central(str(link), key)

    def _send(
        self, errand: Errand, stop: threading.Event, on_progress: Callable[[float], object]
    ) -> Outcome:
        board = Board(errand.epoch, self._cluster.client)

        def meanwhile() -> None:
            with suppress(TimeoutError):
                on_progress(board.seconds.get(CONNECT_S))
            if stop.is_set():
                board.wanted.set(False)

        with self._cluster.heard(), self._idlest() as worker:
            try:
                for variable, value in zip(board.all, (b"", 0.0, True), strict=True):
                    variable.set(value)
                outcome: Outcome = self._cluster.run(pickle.dumps(errand), meanwhile, worker)
            finally:
                for variable in board.all:
                    variable.delete()
        return outcome

    @contextmanager
    def _idlest(self) -> Iterator[str | None]:
        threads = self._cluster.threads()
        with self._lock:
            worker = min(threads, key=lambda each: self._busy[each] / threads[each], default=None)
            self._busy[worker] += 1
        try:
            yield worker
        finally:
            with self._lock:
                self._busy[worker] -= 1
