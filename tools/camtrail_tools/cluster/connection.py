"""A checked connection to a scheduler, on which no wait is endless."""

import logging
import pickle
import secrets
import ssl
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, Security
from distributed.client import FutureCancelledError
from distributed.versions import VersionMismatchWarning

from camtrail_central.access.certificates import Certificate
from camtrail_tools.cluster import calls
from camtrail_tools.cluster.address import Address
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError

CONNECT_S, FIRST_WORKER_S = 3.0, 2.0
NO_WORKER_S = 20.0  # time enough for one that died to be started again
ANSWER_S = 20.0
POLL_S = 0.25


def security(site: Site, address: Address) -> Security:
    """With TLS, each end must show a certificate that the authority has signed."""
    if address.scheme != "tls":
        return Security(require_encryption=False)
    files = []
    for name, file in site.settings.cluster:
        if file is None:
            raise CamtrailError(f"For {address}, set `{name}` under [cluster] in settings.toml.")
        files.append(site.folder / file.expanduser())
    authority, certificate, key = files
    Certificate(certificate, key).check()
    try:
        ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise CamtrailError(f"{authority} is missing, or is not a PEM certificate.") from error
    return Security(
        require_encryption=True,
        tls_ca_file=str(authority),
        tls_client_cert=str(certificate),
        tls_client_key=str(key),
    )


class Cluster:
    """Safe to share between threads, apart from `rejoin`."""

    def __init__(self, address: Address, security: Security) -> None:
        self.address, self._security, self._release = address, security, calls.release()
        # Whatever goes wrong is said once, by this class.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", category=VersionMismatchWarning)
        warnings.filterwarnings("ignore", "Sending large graph")
        self.client = self._connect()

    def close(self) -> None:
        self.client.close()

    def rejoin(self) -> None:
        """Dask gives up on a scheduler that stays away, and the next may be another release."""
        self.close()
        self.client = self._connect()

    def threads(self) -> dict[str, int]:
        """Of each worker."""
        with self.heard():
            return dict(self.client.nthreads(callback_timeout=ANSWER_S))

    def run(
        self, work: bytes, meanwhile: Callable[[], object], preferred: str | None = None
    ) -> Any:
        """What a pickled callable returns on a worker. If that dies, Dask gives it to another."""
        place: dict[str, Any] = {"workers": [preferred], "allow_other_workers": True}
        with self.heard():
            future = self.client.submit(
                *(calls.call, self._release, work),
                key=f"camtrail-{secrets.token_hex(16)}",
                **(place if preferred else {}),
            )
            try:
                answer = self._await(future, meanwhile)
            finally:
                future.release()
        if isinstance(answer, calls.Failure):
            raise CamtrailError(answer.message) if answer.message else calls.WithheldError()
        return pickle.loads(answer)

    @contextmanager
    def heard(self) -> Iterator[None]:
        """Around anything that the scheduler must answer."""
        lost = CamtrailError(f"The scheduler at {self.address} has stopped answering.")
        try:
            if self.client.status != "running":
                raise lost
            yield
        except (OSError, FutureCancelledError) as error:
            raise lost from error
        except Exception as error:
            if self.client.status != "running":  # Dask has no one error for that
                raise lost from error
            raise

    def _await(self, future: Any, meanwhile: Callable[[], object]) -> Any:
        """Not by Dask's own timeout, which breaks if it runs out just as the result comes."""
        manned_s, done = time.monotonic(), threading.Event()
        future.add_done_callback(lambda _: done.set())
        while True:
            try:
                if done.wait(POLL_S):
                    return future.result()
            except KilledWorker as error:
                raise CamtrailError(
                    f"Several workers have died of one task, lately {error.last_worker.address}. "
                    "They may have too little memory."
                ) from error
            meanwhile()
            if self.threads():
                manned_s = time.monotonic()
            elif time.monotonic() > manned_s + NO_WORKER_S:
                raise CamtrailError(f"The scheduler at {self.address} has lost all its workers.")

    def _connect(self) -> Client:
        try:
            client = Client(
                str(self.address),
                security=self._security,
                timeout=CONNECT_S,
                set_as_default=False,
                direct_to_workers=False,
            )
        except (OSError, RuntimeError) as error:
            tls = "it does not speak TLS, or one end does not trust the other's certificate"
            cause = tls if self.address.scheme == "tls" else "or it wants a tls:// address"
            raise CamtrailError(
                f"Cannot reach a scheduler at {self.address}: it is down, {cause}."
            ) from error
        try:
            self._check(client)
        except BaseException:
            client.close()
            raise
        return client

    def _check(self, client: Client) -> None:
        on_scheduler = partial(client.run_on_scheduler, callback_timeout=ANSWER_S)
        on_workers = partial(client.run, on_error="return", callback_timeout=ANSWER_S)
        try:
            for address in on_scheduler(calls.scheduler_addresses):
                Address.parse(address).require_safe("The scheduler")
            self._require_same("The scheduler", on_scheduler(calls.release))
            try:
                client.wait_for_workers(1, FIRST_WORKER_S)
            except TimeoutError:
                raise CamtrailError(
                    f"The scheduler at {self.address} has no workers. Start some with "
                    "`dask worker`."
                ) from None
            releases, bound = on_workers(calls.release), on_workers(calls.worker_addresses)
        except ImportError as error:
            raise CamtrailError(f"The scheduler needs {self._release} installed.") from error
        except OSError as error:
            raise CamtrailError(f"{self.address}, or a worker of it, does not answer.") from error
        for worker in releases.keys() & bound.keys():
            if not isinstance(releases[worker], OSError):  # or else it has just died
                self._require_same(f"The worker at {worker}", releases[worker])
            for address in bound[worker] if isinstance(bound[worker], list) else []:
                Address.parse(address).require_safe("A worker")

    def _require_same(self, who: str, release: object) -> None:
        if release != self._release:
            theirs = release if isinstance(release, str) else "no Camtrail that can be used here"
            raise CamtrailError(f"{who} has {theirs}. Install {self._release} there.")
