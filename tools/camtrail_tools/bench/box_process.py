"""`edge run` on RTSP streams, delivering to a real central, and what the kernel counts of it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_central.enrolment import central_keys, enrol
from camtrail_central.fleet import status
from camtrail_central.service import Service
from camtrail_edge.box import box_keys
from camtrail_edge.uplink import Central
from camtrail_tools.bench.bench import CAMTRAIL
from camtrail_tools.bench.streaming import PASSWORD, PROGRAMS, rtsp_server
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.health import CameraHealth


@dataclass(frozen=True, slots=True)
class BoxProcess:
    pid: int
    hub: Path

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def health(self) -> list[CameraHealth]:
        with closing(open_catalogue(self.hub)) as catalogue:
            told = [each[1].health for each in status.cameras(catalogue, utc_ms()).values()]
        if not all(each and each.connected for each in told):
            raise CamtrailError("The box does not watch every stream.")
        return [each for each in told if each]


@contextmanager
def box_on_streams(folder: Path, videos: list[Path]) -> Iterator[BoxProcess]:
    """The box has one core."""
    if not all(map(shutil.which, PROGRAMS)):
        raise CamtrailError(f"This suite needs {' and '.join(PROGRAMS)} on the PATH.")
    cameras, core = [f"camera-{at}" for at in range(len(videos))], max(os.sched_getaffinity(0))
    with central_for(folder, cameras) as central, rtsp_server(folder, videos) as host:
        settings = f'[edge]\ncentral = "{central.address}"\ncentral_key = "{central.key.hex()}"\n'
        for at, camera in enumerate(cameras):
            settings += f'[cameras.{camera}]\nsource = "rtsp://viewer@{host}/{at}"\n'
            settings += f'password = "{PASSWORD}"\n'
        (folder / "settings.toml").write_text(settings)
        command = ["taskset", "-c", str(core), *CAMTRAIL, "edge", "run", "--site", str(folder)]
        with subprocess.Popen(command) as box:
            try:
                yield BoxProcess(box.pid, folder / "hub/central")
            finally:
                box.terminate()


@contextmanager
def central_for(folder: Path, cameras: list[str]) -> Iterator[Central]:
    hub = folder / "hub/central"
    with closing(open_catalogue(hub)) as catalogue:
        enrol(catalogue, box_keys(folder / "box").public, cameras)
    with Service(hub) as service:
        yield Central(service.ingest.addresses[0], central_keys(hub).public)
