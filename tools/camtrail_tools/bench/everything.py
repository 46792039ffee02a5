"""How long each command and route takes, on a small site and on one ten times the usual size."""

import json
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import typer.main

from camtrail_central.archive.catalogue import open_catalogue
from camtrail_tools.bench import calls
from camtrail_tools.bench.bench import CAMTRAIL, Bench, Row
from camtrail_tools.bench.running import Central, running_central
from camtrail_tools.bench.whole_site import LARGE, SMALL, write_whole_site
from camtrail_tools.commands.tree import app
from camtrail_wire.errors import CamtrailError

PASSWORD = "only for this trial site"
_FILES = {
    "rule.toml": '[watch]\ntype = "intrusion"\narea = "area 0"\n',
    "options.toml": "rate_hz = 3\n",
    "imported.txt": "".join(f"{n},1,{10 * n},100,40,120,1,-1,-1,-1\n" for n in range(1, 50)),
}

Clock = Callable[[], float]


def on_two_sites(bench: Bench) -> Iterator[Row]:
    for size in (SMALL, LARGE):
        site = write_whole_site(bench.scratch / "everything", size)
        yield from timed(site, str(size))
        shutil.rmtree(site)


def timed(site: Path, case: str, clock: Clock = time.perf_counter) -> Iterator[Row]:
    """Each once, so nothing is warm that a user's first call would find cold. It changes `site`."""
    with TemporaryDirectory(dir=site.parent) as work:
        picture = Path(work, "crop.jpg")
        cv2.imwrite(
            str(picture), np.random.default_rng(0).integers(256, size=(128, 48, 3), dtype="u1")
        )
        for name, text in _FILES.items():
            Path(work, name).write_text(text)
        (site / "settings.toml").write_text('[central]\nlink = "tcp://127.0.0.1:0"\n')
        names = names_in(site) | {"work": work, "picture": picture, "password": PASSWORD}
        names |= {"key": "ab" * 32, "video": Path(work, "footage", "generated-1.mp4")}
        yield from _commands(site, case, calls.RECORDING, names, clock)
        with running_central(site) as central:
            if missed := untimed(json.loads(central.call("GET", "/openapi.json"))):
                raise CamtrailError(f"Neither timed nor excused: {', '.join(missed)}.")
            every = calls.SEARCHES + calls.READS + calls.OTHER_ROUTES
            yield from routes(central, case, every, names, clock)
        yield from _commands(site, case, calls.COMMANDS, names, clock)


def names_in(site: Path) -> dict[str, Any]:
    """What the calls are about: a person of the last day, and the latest of everything else."""
    with closing(open_catalogue(site / "central")) as catalogue:
        person, event, alert = (
            catalogue.execute(f"SELECT max(id) FROM {table}").fetchone()[0]
            for table in ("people", "events", "alerts")
        )
        query = "SELECT track, start_ms FROM sightings WHERE person >= ? ORDER BY person, start_ms"
        (track, start_ms), (second, _), *_, (stranger, _) = catalogue.execute(query, (person - 9,))
    return {
        "camera": "generated-00",
        "person": person - 9,
        "event": event,
        "alert": alert,
        "track": track,
        "second": second,
        "stranger": stranger,
        "last_day": f"{datetime.fromtimestamp(start_ms / 1000, UTC):%Y-%m-%dT00:00:00Z}",
    }


def routes(
    central: Central, case: str, table: str, names: dict[str, Any], clock: Clock
) -> Iterator[Row]:
    """It adds to `names` what the table names in the answers."""
    for line in _lines(table):
        call, _, kept = line.partition(" -> ")
        method, path, *text = Template(call).substitute(names).split(" ", 2)
        body = names["picture"].read_bytes() if text == ["PICTURE"] else "".join(text).encode()
        began_s = clock()
        answer = central.call(method, f"/api/{path.removeprefix('/api/')}", body or None)
        yield Row(case, f"ms for {call}", round(1000 * (clock() - began_s)))
        if call.startswith("POST search/") and json.loads(answer)["partial"]:
            raise CamtrailError(f"{call} ran out of time.")
        if kept:
            name, steps = kept.split("=")
            names[name] = json.loads(answer)
            for step in steps.split("."):
                names[name] = names[name][int(step) if step.isdigit() else step]


def _commands(
    site: Path, case: str, table: str, names: dict[str, Any], clock: Clock
) -> Iterator[Row]:
    for line in _lines(table):
        words = [Template(word).substitute(names) for word in shlex.split(line)]
        command = ["env", f"CAMTRAIL_SITE={site}", *CAMTRAIL, *words]
        began_s = clock()
        done = subprocess.run(command, input=PASSWORD, capture_output=True, text=True, check=False)
        yield Row(case, f"ms for `camtrail {line}`", round(1000 * (clock() - began_s)))
        if done.returncode:
            raise CamtrailError(f"`camtrail {line}` failed: {done.stderr.strip()[-500:]}")
        if words[:2] == ["tokens", "list"]:
            names["next_token"] = done.stdout.splitlines()[-1].split()[0]


def untimed(openapi: dict[str, Any]) -> list[str]:
    """The commands and routes that no table calls or excuses."""
    offered = [*_command_names(typer.main.get_command(app))] + [
        f"{method.upper()} {path.removeprefix('/api/')}"
        for path, methods in openapi["paths"].items()
        for method in methods
    ]
    tables = calls.SEARCHES, calls.READS, calls.RECORDING, calls.OTHER_ROUTES, calls.COMMANDS
    every = "".join(tables).replace("$mp4", "videos/a.mp4").replace("$link", "login")
    left = set(offered) - {n.strip() for each in calls.UNTIMED.values() for n in each.split(",")}
    literal_first = sorted(offered, key=lambda name: name.count("{"))
    patterns = {name: re.sub(r"{\w+}", "[^/ ?]+", name) + "([ ?]|$)" for name in literal_first}
    for line in _lines(every):
        left.discard(next((name for name in patterns if re.match(patterns[name], line)), ""))
    return sorted(left)


def _command_names(group: Any, before: str = "") -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _command_names(command, f"{before}{name} ")
        else:
            yield before + name


def _lines(table: str) -> list[str]:
    """One that is indented goes on from the line before."""
    return [line for line in re.sub(r"\n +", " ", table).splitlines() if line]
