"""What the scheduler and the workers are asked to run. It loads little, as both must load it."""

import logging
import pickle
from dataclasses import dataclass
from importlib.metadata import version

from distributed import Scheduler, Worker, get_worker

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


def scheduler_address(dask_scheduler: Scheduler) -> str:
    """As it is bound, which is not how it names itself if that is to every interface."""
    return str(dask_scheduler.listen_address)


def worker_address(dask_worker: Worker) -> str:
    return str(dask_worker.listen_address)


def call(wanted_release: str, work: bytes) -> bytes | Failure:
    """Both ways it is bytes, so that nothing that Dask keeps refers to a file of the index."""
    worker = get_worker()
    who = f"The worker at {worker.address}"
    if release() != wanted_release:  # it has joined since the others were checked
        return Failure(f"{who} runs {release()}, and this is {wanted_release}.")
    try:
        return pickle.dumps(pickle.loads(work)())
    except WithheldError:
        return Failure(None)
    except (CamtrailError, OSError) as error:
        return Failure(f"{who} says: {error}")
    except Exception as error:
        log.exception("A task failed.")
        return Failure(f"{who} failed with {error!r}. Its log says where.")
