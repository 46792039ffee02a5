"""A real scheduler and its workers, each a process, on loopback."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from camtrail_wire.errors import CamtrailError

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
START_S = 90.0


class Workers(ExitStack):
    """Entering starts the scheduler. `options` go to it and to every worker."""

    def __init__(self, folder: Path, options: Sequence[object] = ()) -> None:
        super().__init__()
        self.folder, self._options, self._started = folder, options, 0
        self.processes: list[subprocess.Popen[bytes]] = []
        """The workers that are alive."""

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / "scheduler.json"
        with ExitStack() as unless_it_fails:
            unless_it_fails.callback(self.close)
            self.scheduler, log = self._start("scheduler", "--port", 0, "--scheduler-file", file)
            _await(self.scheduler, log, "Scheduler at")
            while not (file.exists() and file.read_text().endswith("}")):
                time.sleep(0.05)
            unless_it_fails.pop_all()
        self.address: str = json.loads(file.read_text())["address"]
        return self

    def fill(self, count: int) -> None:
        """Start workers of one thread until there are `count`."""
        options = self.address, "--nthreads", 1, "--no-nanny", "--local-directory", self.folder
        for process, log in [
            self._start("worker", *options) for _ in range(count - len(self.processes))
        ]:
            _await(process, log, "Registered to")
            self.processes.append(process)

    def kill(self, process: "subprocess.Popen[bytes]") -> None:
        self.processes.remove(process)
        process.kill()
        process.wait()

    def _start(self, role: str, *options: object) -> tuple["subprocess.Popen[bytes]", Path]:
        self._started += 1
        log = self.folder / f"{role}-{self._started}.log"
        words = sys.executable, "-m", "dask", role, *options, *LOOPBACK, *self._options
        with log.open("w") as out:
            process = subprocess.Popen(
                list(map(str, words)), stdout=out, stderr=out, cwd=self.folder
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process, log


def _await(process: "subprocess.Popen[bytes]", log: Path, words: str) -> None:
    deadline_s = time.monotonic() + START_S
    while words not in log.read_text():
        if process.poll() is not None or time.monotonic() > deadline_s:
            raise CamtrailError(f"Dask did not start: {log.read_text()[-500:]}")
        time.sleep(0.05)
