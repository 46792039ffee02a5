"""The part of ingest that steers rollouts and hands out their files, on a thread of its own."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from camtrail_central.access import audit
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.fleet import rollouts, stages, status
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import CHUNK_BYTES, Chunk, Fetch, FromCentral
from camtrail_wire.pushes import Offer, Recall

log = logging.getLogger(__name__)

ROUND_S = 1.0
STEERING_SHARE = 0.02  # of the time, however large the fleet
BYTES_PER_S = 12 * 2**20
_CENTRAL = audit.Actor("system:central", "rollout")


class Depot:
    """`post` sends to a route, and `nudge` to a key. All but `run` is for other threads."""

    def __init__(
        self, folder: Path, post: Callable[[bytes, FromCentral], None], nudge: Callable[[str], None]
    ) -> None:
        self._folder, self._post, self._nudge = folder, post, nudge
        self._fetches: dict[str, tuple[bytes, Fetch]] = {}
        self._work = threading.Condition()
        self._stopped = False
        self._soaks: stages.Soaks = {}  # they begin anew with central, which saw nothing meanwhile
        self._orders: dict[str, Offer | Recall] = {}

    def order_for(self, key: str) -> Offer | Recall | None:
        return self._orders.get(key)

    def hand(self, key: str, route: bytes, fetch: Fetch) -> None:
        """A box has one place in the queue."""
        with self._work:
            self._fetches[key] = route, fetch
            self._work.notify()

    def stop(self) -> None:
        with self._work:
            self._stopped = True
            self._work.notify()

    def run(self) -> None:
        with closing(open_catalogue(self._folder)) as catalogue:
            catalogue.execute("PRAGMA busy_timeout = 2000")
            while not self._stopped:
                began_s = time.thread_time()
                try:
                    self._steer(catalogue)
                except (sqlite3.Error, OSError, CamtrailError) as error:
                    log.warning("Rollouts wait, since the catalogue cannot be used: %s", error)
                rest_s = max(ROUND_S, (time.thread_time() - began_s) / STEERING_SHARE)
                self._serve(time.monotonic() + rest_s)

    def _serve(self, until_s: float) -> None:
        while (left_s := until_s - time.monotonic()) > 0:
            with self._work:
                self._work.wait_for(lambda: self._fetches or self._stopped, left_s)
                if self._stopped or not self._fetches:
                    return
                route, fetch = self._fetches.pop(next(iter(self._fetches)))
            try:
                with (rollouts.files_folder(self._folder) / fetch.sha256).open("rb") as file:
                    file.seek(fetch.at)
                    data = file.read(CHUNK_BYTES)
            except OSError:
                data = b""  # the box refuses the push, which halts it
            self._post(route, Chunk(data))
            time.sleep(len(data) / BYTES_PER_S)

    def _steer(self, catalogue: sqlite3.Connection) -> None:
        now_ms = utc_ms()
        live = rollouts.every(catalogue, "state != 'superseded'")
        boxes = status.boxes(catalogue, now_ms) if live else []
        for at, before in enumerate(live):
            after = stages.step(before, boxes, self._soaks, now_ms)
            if after != before:
                if not rollouts.save(catalogue, before, after):
                    return
                live[at] = after
                self._tell(before, after)
        told = self._orders
        self._orders = {box.key: order for box in boxes if (order := stages.order_for(box, live))}
        for key in told.keys() | self._orders.keys():
            if told.get(key) != self._orders.get(key):
                self._nudge(key)

    def _tell(self, before: rollouts.Rollout, after: rollouts.Rollout) -> None:
        if (before.state, before.stage) != (after.state, after.stage):
            what = {"rollout": after.id, "state": after.state, "stage": after.stage}
            audit.record(self._folder, _CENTRAL, "fleet.rollout", what | {"why": after.why})
            if after.state == "halted":
                log.warning("Rollout %d is halted. %r", after.id, after.why)
