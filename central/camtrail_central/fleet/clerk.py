"""The part of ingest that waits for the disk, on a thread of its own."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from heapq import nsmallest
from itertools import takewhile
from pathlib import Path

from msgspec import Raw
from msgspec.structs import replace

from camtrail_central import enrolment
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.archive.live import LiveTracks
from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.cameras.options import setup_of
from camtrail_central.fleet import erasures
from camtrail_central.fleet.limits import Complaints, affordable
from camtrail_central.fleet.orders import Orders
from camtrail_central.fleet.reports import Reports
from camtrail_central.precedence import Precedence
from camtrail_central.privacy.retention import box_keep_s, box_video_s
from camtrail_wire.errors import CamtrailError
from camtrail_wire.messages import (
    BLANK,
    PROTOCOL,
    Ack,
    Batch,
    Done,
    Epoch,
    FromCentral,
    Hello,
    Join,
    Live,
    Nudge,
    Standing,
    digest,
)
from camtrail_wire.pushes import Offer, Recall
from camtrail_wire.setups import Setup

ROUND_S = 1.0
YIELD_S_PER_RECORD = 0.01
BRIEF_WAIT_MS, LONG_WAIT_MS = 50, 2000
MOST_TOGETHER, BRIEF_RECORDS = 64, 50
CROWDED_REST_S = 0.1  # so that batches gather
MOST_NUMBERS = 20_000

Errand = Hello | Batch | Live | Join


@dataclass(frozen=True, slots=True)
class _Job:
    turn_s: float
    key: str
    route: bytes
    message: Errand

    @property
    def is_brief(self) -> bool:
        return not isinstance(self.message, Batch) or len(self.message.records) <= BRIEF_RECORDS


class Clerk(ExitStack):
    """`post` sends to a route, and `nudge` to a key. Other threads may `hand` and `give_way`."""

    def __init__(
        self,
        folder: Path,
        live: LiveTracks,
        post: Callable[[bytes, FromCentral], None],
        nudge: Callable[[str], None],
        complaints: Complaints,
        order_for: Callable[[str], Offer | Recall | None],
    ) -> None:
        super().__init__()
        self._live, self._post, self._nudge, self._complaints = live, post, nudge, complaints
        self._order_for = order_for
        with ExitStack() as stack:
            self._catalogue = stack.enter_context(closing(open_catalogue(folder)))
            self._writer = stack.enter_context(closing(ArchiveWriter(folder)))
            self._orders, self.reports = Orders(self._catalogue), Reports(self._catalogue)
            self.push(stack.pop_all())
        self._run = secrets.token_hex(8)
        self._greeted: dict[str, bytes] = {}
        self._jobs: dict[tuple[str, object], _Job] = {}
        self._work = threading.Condition()
        self._stopped = False
        self.precedence = Precedence()
        self.numbers: dict[Epoch, int] = {}
        """The archive's number for the epochs that have been shown live."""

    def hand(self, key: str, route: bytes, message: Errand) -> None:
        """A box has one place in the queue for each kind of message, however many it sends.

        A large batch lets later, smaller ones go first for a while, so that a backlog at some
        boxes does not hold up the fresh records of others.
        """
        place = key, message.epoch.camera if isinstance(message, Live) else type(message)
        size = len(message.records) if isinstance(message, Batch) else 0
        with self._work:
            turn_s = time.monotonic() + size * YIELD_S_PER_RECORD
            if place in self._jobs:
                turn_s = self._jobs[place].turn_s
            self._jobs[place] = _Job(turn_s, key, route, message)
            self._work.notify()

    def give_way(self) -> None:
        if self._live.is_crowded:
            self.precedence.give_way()

    def stop(self) -> None:
        with self._work:
            self._stopped = True
            self._work.notify()

    def run(self) -> None:
        round_s = 0.0
        while not self._stopped:
            jobs = self._next_jobs(round_s - time.monotonic())
            batches = sum(isinstance(job.message, Batch) for job in jobs)
            answers = self._store_together(jobs) if batches > 1 else None
            for job, answer in zip(jobs, answers or map(self._answer, jobs), strict=True):
                if answer and not isinstance(job.message, Live):
                    self._post(job.route, answer)
            if time.monotonic() >= round_s:
                self._make_round(BRIEF_WAIT_MS)
                round_s = time.monotonic() + ROUND_S
            if self._live.is_crowded and len(self._jobs) < MOST_TOGETHER / 4:
                time.sleep(CROWDED_REST_S)
        self._make_round(LONG_WAIT_MS)

    def _next_jobs(self, patience_s: float) -> list[_Job]:
        """Of those whose turn it is, a few that are quickly done, or else one."""
        with self._work:
            self._work.wait_for(lambda: self._jobs or self._stopped, patience_s)
            first = nsmallest(MOST_TOGETHER, self._jobs, key=lambda at: self._jobs[at].turn_s)
            brief = list(takewhile(lambda place: self._jobs[place].is_brief, first))
            return [self._jobs.pop(place) for place in brief or first[:1]]

    def _store_together(self, jobs: list[_Job]) -> list[FromCentral | None] | None:
        """With one sync, which a disk takes far longer over than the writing.

        None, with nothing stored, if any has trouble, which each then meets on its own.
        """
        try:
            with self._writer.together():
                stored = [
                    self._store(job.key, job.route, job.message)
                    for job in jobs
                    if isinstance(job.message, Batch)
                ]
        except (ValueError, OverflowError, sqlite3.Error, OSError, CamtrailError):
            return None
        acks = iter(stored)
        return [next(acks) if isinstance(j.message, Batch) else self._answer(j) for j in jobs]

    def _make_round(self, wait_ms: int) -> None:
        self._catalogue.execute(f"PRAGMA busy_timeout = {wait_ms}")
        with suppress(sqlite3.OperationalError):  # locked or full: records matter more
            for key in self._orders.changed_keys():
                self._nudge(key)
            self.reports.save()
        self._catalogue.execute(f"PRAGMA busy_timeout = {LONG_WAIT_MS}")

    def _answer(self, job: _Job) -> FromCentral | None:
        key, message = job.key, job.message
        epoch = message.epoch.id if isinstance(message, Batch | Live) else None
        try:
            match message:
                case Hello():
                    return self._greet(key, job.route, message)
                case Batch():
                    return self._salvage(key, job.route, message)
                case Join():
                    return self._admit(key, message)
                case Live():
                    if len(self.numbers) > MOST_NUMBERS:
                        self.numbers = {}
                    number = self._writer.number(message.epoch)
                    self._live.show(message, number)
                    self.numbers[message.epoch] = number
                    return None
        except ValueError as error:
            return self._complaints.refuse(key, epoch, f"a record is malformed ({error}).")
        except (sqlite3.Error, OSError, CamtrailError) as error:
            refusal = self._complaints.refuse(key, epoch, f"central cannot store it ({error}).")
            return None if isinstance(message, Join) else refusal  # silence makes it try again

    def _admit(self, invitation: str, join: Join) -> FromCentral:
        try:
            enrolment.redeem(self._catalogue, invitation, join.key.hex())
        except CamtrailError as error:
            return self._complaints.refuse(join.key.hex(), None, str(error))
        return Done()

    def _greet(self, key: str, route: bytes, hello: Hello) -> FromCentral:
        catalogue = self._catalogue
        if hello.protocol != PROTOCOL:
            reason = f"it speaks protocol {hello.protocol} and central {PROTOCOL}."
            return self._complaints.refuse(key, None, f"{reason} Upgrade the older one.")
        erasures.confirm(catalogue, key, hello.erased)
        setups: dict[str, Setup | None] = {}
        for camera in enrolment.cameras_of(catalogue, key):
            setup = setup_of(catalogue, camera)
            setups[camera] = None if digest(setup) == hello.setups.get(camera) else setup
        cursors = {e.id: self._writer.cursor(e) for e in hello.epochs if e.camera in setups}
        self.reports.note(key, hello)
        self._greeted[key] = route
        erase = erasures.pending(catalogue, key)
        keep_s, video_s = box_keep_s(catalogue), box_video_s(catalogue)
        return Standing(self._run, cursors, setups, erase, keep_s, self._order_for(key), video_s)

    def _store(self, key: str, route: bytes, batch: Batch) -> FromCentral:
        self.give_way()
        # ZeroMQ reconnects by itself, so a box may not know that central has restarted.
        if self._greeted.get(key) != route or erasures.pending(self._catalogue, key, 1):
            return Nudge()
        self.reports.note_epoch(key, batch.epoch.id)
        return Ack(
            batch.epoch.id, self._writer.write(replace(batch, records=affordable(batch.records)))
        )

    def _salvage(self, key: str, route: bytes, batch: Batch) -> FromCentral:
        while True:
            try:
                return self._store(key, route, batch)
            except (ValueError, OverflowError, sqlite3.IntegrityError) as error:
                # Less is taken each time, until the bad record stands alone and is passed over.
                fewer = batch.records[: len(batch.records) // 2]
                if not fewer:
                    if batch.records == [Raw(BLANK)]:
                        raise ValueError(error) from error
                    why = f"Passed over a malformed record of {batch.epoch.camera}: {error}."
                    self._complaints.warn("malformed", why)
                batch = replace(batch, records=fewer or [Raw(BLANK)])
