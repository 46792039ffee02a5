"""What the scheduler and the workers are asked to run. It loads little, as both must load it."""

import logging
import pickle
from dataclasses import dataclass
from importlib.metadata import version

from distributed import Scheduler, Worker, get_worker

from camtrail_tools.cluster.address import Address
from camtrail_wire.errors import CamtrailError

log = logging.getLogger(__name__)


class WithheldError(Exception):
    """The work needs something that only central may read."""


@dataclass(frozen=True, slots=True)
class Failure:
    """It is returned, since Dask would log a raising task's arguments, which may hold a key."""

    message: str | None
    """None for a `WithheldError`."""


def release() -> str:
    return f"Camtrail {version('camtrail')} with Dask {version('distributed')}"


def scheduler_addresses(dask_scheduler: Scheduler) -> list[str]:
    """As it is bound, which is not how it names itself if that is to every interface."""
    return [listener.listen_address for listener in dask_scheduler.listeners]


def worker_addresses(dask_worker: Worker) -> list[str]:
    return [listener.listen_address for listener in dask_worker.listeners]


def call(wanted_release: str, work: bytes) -> bytes | Failure:
    """Both ways it is bytes, so that nothing that Dask keeps refers to a file of the index."""
    worker = get_worker()
    who = f"The worker at {worker.address}"
    if release() != wanted_release:  # it has joined since the others were checked
        return Failure(f"{who} runs {release()}, and this is {wanted_release}.")
    try:
        for address in worker_addresses(worker):
            Address.parse(address).require_safe("It")
        return pickle.dumps(pickle.loads(work)())
    except WithheldError:
        return Failure(None)
    except (CamtrailError, OSError) as error:
        return Failure(f"{who} says: {error}")
    except Exception as error:
        log.exception("A task failed.")
        return Failure(f"{who} failed with {error!r}. Its log says where.")
