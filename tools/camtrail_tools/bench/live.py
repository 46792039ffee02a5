"""How soon a running site says who somebody is."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row

WATCH_S = 75


def first_decisions(bench: Bench) -> Iterator[Row]:
    """From a track's first frame to its person's id in the catalogue, under `camtrail run`."""
    site, videos = (
        bench.scratch / "live",
        sorted((bench.shared / "footage/pets-split").glob("*.mp4")),
    )
    command = [*CAMTRAIL, "run", *map(str, videos), "--site", str(site), "--port", "0"]
    delays_s: dict[int, float] = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as running:
        try:
            assert running.stdout
            running.stdout.readline()  # the sign-in link: central is up
            until_s = time.monotonic() + WATCH_S
            with closing(Archive(site / "central")) as archive:
                while time.monotonic() < until_s:
                    for seen in archive.sightings("person NOTNULL"):
                        delays_s.setdefault(seen.track, time.time() - seen.start_ms / 1000)
                    time.sleep(0.05)
        finally:
            running.terminate()
    case = f"pets-split played live, {len(delays_s)} tracks"
    for name, share in (("median", 0.5), ("90th percentile", 0.9), ("worst", 1)):
        delay_s = float(np.quantile(list(delays_s.values()), share))
        yield Row(case, f"s to the first decision, {name}", round(delay_s, 2))
