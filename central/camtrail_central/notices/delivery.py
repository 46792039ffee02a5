"""Running a courier for each outlet, and pruning the feed."""

import logging
import threading
import time
from contextlib import closing
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.notices import feed, outlets
from camtrail_central.notices.broker import Broker
from camtrail_central.notices.courier import TROUBLE, TROUBLE_RETRY_S, Courier
from camtrail_central.notices.sending import Sender
from camtrail_central.notices.settings import NoticeSettings
from camtrail_central.notices.webhook import Webhook
from camtrail_wire.clock import utc_ms

log = logging.getLogger(__name__)

PRUNE_EVERY_S = 3600.0
GOODBYE_S = 1.0


def keep_delivering(folder: Path, settings: NoticeSettings, stop: threading.Event) -> None:
    """On `stop`, a courier that a receiver holds up is left behind. Its notice stays owed."""
    site = folder.parent
    senders: dict[str, Sender] = {
        **{name: Broker(site, name, each) for name, each in settings.mqtt.items()},
        **{name: Webhook(site, each) for name, each in settings.webhooks.items()},
    }
    couriers = [Courier(folder, name, sender, stop) for name, sender in senders.items()]
    threads: list[threading.Thread] = []
    while not stop.is_set():
        try:
            with closing(open_catalogue(folder)) as catalogue:
                if not threads:
                    outlets.configure(catalogue, settings)
                    threads = [threading.Thread(target=each.run, daemon=True) for each in couriers]
                    for thread in threads:
                        thread.start()
                seen, prune_s = 0, time.monotonic() + PRUNE_EVERY_S
                outlets.prune(catalogue, utc_ms())
                while time.monotonic() < prune_s:
                    if stop.wait(feed.POLL_S if couriers else PRUNE_EVERY_S):
                        break
                    if seen != (seen := feed.latest(catalogue)):
                        _wake(couriers)
        except TROUBLE as error:
            log.warning("Notices wait for the catalogue: %s", error)
            stop.wait(TROUBLE_RETRY_S)
    _wake(couriers)
    deadline_s = time.monotonic() + GOODBYE_S
    for thread in threads:
        thread.join(max(0.0, deadline_s - time.monotonic()))


def _wake(couriers: list[Courier]) -> None:
    for courier in couriers:
        courier.wake.set()
