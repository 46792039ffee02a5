"""A running box's side of updates: it obeys central's orders, or on trial says how it is."""

import os
import secrets
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from camtrail_edge.box import Box
from camtrail_edge.link.connection import LinkError
from camtrail_tools.appliance import releases
from camtrail_tools.output import say
from camtrail_tools.site import Site
from camtrail_tools.updates import taking, trial
from camtrail_tools.updates.journal import (
    Choice,
    Journal,
    Trial,
    own_release,
    tidy,
    updates_folder,
    write_journal,
)
from camtrail_wire.errors import CamtrailError
from camtrail_wire.pushes import MAX_WHY, Offer, Outcome, Push, Recall, Updates

ROUND_S = 1.0
SETTLING_S = 30.0
GREETED_S = 45.0
BUSY_RECORDS = 200


class Updater:
    """With no `journal`, the box takes no pushes."""

    def __init__(self, site: Site, journal: Journal | None) -> None:
        self._site, self._journal, self._release = site, journal, own_release()
        self._target = str(releases.target_of(None, "edge")) if self._release else ""
        self._run, self._began_s = secrets.token_hex(4), time.monotonic()
        self._passing: dict[int, Outcome] = {}  # nothing unsigned is written down
        self.restarting = False
        """The box has been stopped for a trial."""

    @contextmanager
    def attending(self, box: Box, stop: threading.Event) -> Iterator[None]:
        """Enter it inside `stop_on_signal`. It sets `stop` when an update is ready to be tried."""
        if self._journal is None:
            yield
            return
        self._publish(box, self._journal)
        work = self._testify if trial.ON_TRIAL in os.environ else self._obey
        (thread := threading.Thread(target=work, args=(box, self._journal, stop))).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            if signal.SIG_DFL in map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)):
                self.restarting = False  # a signal has come, and the trial can wait for a start

    def _publish(self, box: Box, journal: Journal) -> None:
        running = {kind: choice.serial for kind, choice in journal.running.items()}
        outcomes = self._passing | journal.outcomes
        newest, signer = dict(journal.newest), journal.signer or b""
        box.uplink.tell(Updates(self._run, self._target, newest, running, outcomes, signer))

    def _testify(self, box: Box, journal: Journal, stop: threading.Event) -> None:
        cameras = journal.trial.cameras if journal.trial else []
        while not stop.wait(ROUND_S):
            if not trial.testify(_trouble(box, cameras)):
                stop.set()  # the judge's successor will need the store

    def _obey(self, box: Box, journal: Journal, stop: threading.Event) -> None:
        while not stop.wait(ROUND_S):
            order = box.uplink.order
            if order is None or not self._is_due(order, box, journal):
                continue
            try:
                if isinstance(order, Offer):
                    self._take(order, box, journal, stop)
                elif kind := _kind_of(order, journal):
                    self._begin(kind, order.serial, journal.before[kind], box, journal)
                else:
                    journal.note(order.serial, Outcome("stuck", "It has nothing to go back to."))
            except LinkError:
                continue
            except Exception as error:  # whatever a push does, the cameras stay watched
                if stop.is_set():
                    return
                why = str(error) if isinstance(error, CamtrailError | OSError) else repr(error)
                say(f"Refused a push from central. {why}")
                self._passing = {order.serial: Outcome("refused", why[:MAX_WHY])}
                tidy(self._site, journal)
            self._publish(box, journal)
            if self.restarting:
                stop.set()

    def _is_due(self, order: Offer | Recall, box: Box, journal: Journal) -> bool:
        """Not just after a start, when it is not yet known which cameras a trial must keep."""
        outcome = (self._passing | journal.outcomes).get(order.serial)
        open_state = "fetching" if isinstance(order, Offer) else "healthy"
        settled = _watched(box) == sorted(self._site.settings.cameras)
        settled |= time.monotonic() - self._began_s > SETTLING_S
        return settled and (outcome is None or outcome.state == open_state)

    def _take(self, offer: Offer, box: Box, journal: Journal, stop: threading.Event) -> None:
        push = taking.accepted(offer, box.uplink.central_key, journal, self._target)
        if push.load.kind == "key":
            self._trust(push, journal)
            return
        (folder := updates_folder(self._site)).mkdir(mode=0o700, exist_ok=True)
        software = self._release and self._release.parent
        taking.require_room(push, folder, software)
        self._passing = {push.serial: Outcome("fetching")}
        self._publish(box, journal)

        def give_way() -> bool:
            """Records go first, and a halted rollout goes no further."""
            return box.uplink.order != offer or box.uplink.backlog() > BUSY_RECORDS

        with box.uplink.connect(stop) as connection:
            own = taking.gather(push, folder, connection, stop, give_way)
        if own is None or give_way():
            return
        choice = taking.made_ready(push, own, software, stop)
        while give_way():
            if stop.wait(ROUND_S) or box.uplink.order != offer:
                return
        journal.newest[push.load.kind] = push.serial
        journal.trial_s = push.patience_s, push.hold_s
        if self._release:
            now = journal.running.get("software", Choice())
            journal.running["software"] = replace(now, release=self._release.name)
        self._begin(push.load.kind, push.serial, choice, box, journal)

    def _trust(self, push: Push, journal: Journal) -> None:
        changed = replace(
            journal, signer=push.load.signer, newest=journal.newest | {"key": push.serial}
        )
        changed.note(push.serial, Outcome("healthy"))
        write_journal(self._site, changed)
        journal.signer, journal.newest = changed.signer, changed.newest
        journal.outcomes = changed.outcomes

    def _begin(self, kind: str, serial: int, choice: Choice, box: Box, journal: Journal) -> None:
        changed = replace(
            journal, trial=Trial(kind, serial, choice, _watched(box), *journal.trial_s)
        )
        changed.note(serial, Outcome("trying"))
        write_journal(self._site, changed)
        journal.outcomes, self.restarting = changed.outcomes, True


def _kind_of(recall: Recall, journal: Journal) -> str | None:
    kinds = (kind for kind, choice in journal.running.items() if choice.serial == recall.serial)
    return next((kind for kind in kinds if kind in journal.before), None)


def _watched(box: Box) -> list[str]:
    return sorted(name for name, health in box.uplink.cameras().items() if health.connected)


def _trouble(box: Box, cameras: list[str]) -> str:
    uplink, now = box.uplink, box.uplink.cameras()
    for camera in cameras:
        if camera not in now or not now[camera].connected:
            return f"It does not watch {camera}. {now[camera].trouble if camera in now else ''}"
    if box.store.state in ("locked", "failing"):
        return f"Its store is {box.store.state}."
    if uplink.greeted_s is None or time.monotonic() - uplink.greeted_s > GREETED_S:
        return "It does not reach central."
    if missing := set(cameras) - uplink.delivering:
        return f"Central has no records of {min(missing)} from it."
    return ""
