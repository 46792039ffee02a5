"""Writing a folder for each box, to be copied onto its boot partition."""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomlkit

from camtrail_central import enrolment
from camtrail_central.archive.catalogue import open_catalogue
from camtrail_tools.appliance import seed
from camtrail_tools.appliance.bundle import build, size_mb
from camtrail_tools.appliance.cloud_init import seed_files
from camtrail_tools.appliance.images import Image
from camtrail_tools.appliance.plans import BoxPlan
from camtrail_tools.appliance.releases import MANIFEST, Target, verified
from camtrail_tools.output import counted, say, spinner
from camtrail_tools.settings import Settings
from camtrail_tools.site import Site
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import pair_of, parse_key
from camtrail_wire.toml_files import read_toml

SHARED_BUNDLE = "_bundle"  # no host name has an underscore
BOX_TABLES = {"analysis", "video", "edge"}


@dataclass(frozen=True, slots=True)
class Order:
    """What all the boxes of one run have in common."""

    out: Path
    image: Image
    target: Target
    bundle: Path | None
    central: str
    ssh_keys: list[str]
    settings: dict[str, Any]
    valid_days: float


@dataclass(frozen=True, slots=True)
class Prepared:
    box: str
    cameras: list[str]
    address: str
    folder: str | None
    remark: str


def central_address(site: Site, given: str | None) -> str:
    """Central's link, as boxes reach it."""
    link = site.settings.central.link
    if link is None:
        raise CamtrailError(
            f"Central does not listen for boxes yet. In {site.settings_file}, under [central], "
            'set link = "tcp://0.0.0.0:8471".'
        )
    try:
        parts = urlsplit(f"tcp://{(given or link).removeprefix('tcp://')}")
        host, port = parts.hostname or "", parts.port or int(link.rpartition(":")[2])
    except ValueError:
        host, port = "", 0
    if (
        not re.fullmatch(r"[a-z0-9._:-]+", host)
        or host in ("0.0.0.0", "::")
        or (given and parts.path)
    ):
        raise CamtrailError("Give --central HOST: the address at which boxes reach this central.")
    return f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"


def box_settings(path: Path) -> dict[str, Any]:
    """The tables that every box is to have."""
    values = read_toml(path, Settings).model_dump(
        mode="json", exclude_unset=True, exclude_none=True
    )
    if others := sorted(values.keys() - BOX_TABLES):
        raise CamtrailError(
            f"{path} may have only [analysis], [video] and [edge], not [{others[0]}]."
        )
    return values


def provision(site: Site, boxes: list[BoxPlan], order: Order, anew: bool) -> list[Prepared]:
    """Unless `anew`, no token that may be on a card already is replaced by another."""
    for folder in (order.out / box.hostname for box in boxes):
        if folder.exists() and not (folder / seed.PRIVATE).is_dir():
            raise CamtrailError(f"{folder} is in the way. Move it, or name another --out.")
    bundle = order.bundle or order.out / SHARED_BUNDLE
    with spinner("Fetching wheels"):
        manifest = (verified if order.bundle else build)(bundle, order.target)
    files = [bundle / name for name in (*manifest.sha256, MANIFEST)]
    edge = {
        "central": order.central,
        "central_key": enrolment.central_keys(site.central).public.hex(),
    }
    settings = order.settings | {"edge": order.settings.get("edge", {}) | edge}
    done = []
    with closing(open_catalogue(site.central)) as catalogue:
        known = _known_boxes(catalogue, boxes)
        invited = {each.box for each in enrolment.expected(catalogue)}
        for box in boxes:
            folder, remark = order.out / box.hostname, ""
            token = None if anew else _unused_token(catalogue, box, folder)
            if left := not anew and token is None and box.name in known:
                remark = f"Left alone: it {known[box.name]}. For a new token, name it with --box."
            else:
                _write(folder, box, order, settings, files)
                if token is None:
                    remark = "Its earlier token no longer works. " * (box.name in invited)
                    remark = (remark + _takeover(catalogue, box.cameras)).strip()
                    token = enrolment.invite(catalogue, box.name, box.cameras, order.valid_days)
                    site.audit("fleet.invite", box=box.name, cameras=list(box.cameras))
                (folder / seed.TOKEN).write_text(token)
            address = str(box.network.address or "DHCP")
            shown = None if left else str(folder)
            done.append(Prepared(box.name, list(box.cameras), address, shown, remark))
    if written := sum(each.folder is not None for each in done):
        say(
            f"Prepared {counted(written, 'box', 'boxes')}. Copy what is in a box's folder onto its "
            f"boot partition, which needs {size_mb(bundle) + 1} MB free. The folders hold tokens "
            "and passwords: delete them afterwards."
        )
    return done


def _known_boxes(catalogue: sqlite3.Connection, boxes: list[BoxPlan]) -> dict[str, str]:
    """Not one whose token is for other cameras than it is now to have: that needs a new one."""
    planned, now_ms = {box.name: sorted(box.cameras) for box in boxes}, utc_ms()
    known = {
        each.box: "has a token already"
        for each in enrolment.expected(catalogue)
        if each.expires_ms > now_ms and each.cameras == planned.get(each.box)
    }
    for key, name in catalogue.execute("SELECT key, name FROM boxes WHERE retired IS NULL"):
        same = sorted(enrolment.cameras_of(catalogue, key)) == planned.get(name)
        known[name] = "has enrolled" if same else "has enrolled, with other cameras"
    return known


def _unused_token(catalogue: sqlite3.Connection, box: BoxPlan, folder: Path) -> str | None:
    """The one in `folder`, if it still invites this very box."""
    with suppress(OSError, ValueError, CamtrailError):
        token = (folder / seed.TOKEN).read_text()
        key = pair_of(parse_key(token, "It")).public.hex()
        query = "SELECT name, cameras FROM invitations WHERE key = ? AND used_by IS NULL"
        for name, cameras in catalogue.execute(query, (key,)).fetchall():
            same = (name, json.loads(cameras)) == (box.name, sorted(box.cameras))
            if same and enrolment.is_invited(catalogue, key):
                return token
    return None


def _takeover(catalogue: sqlite3.Connection, cameras: Collection[str]) -> str:
    taken = ", ".join(camera for camera in cameras if enrolment.keys_for(catalogue, camera))
    return f"When it enrols, it takes {taken} over from another box." if taken else ""


def _write(
    folder: Path, box: BoxPlan, order: Order, settings: dict[str, Any], bundle: list[Path]
) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(0o700, parents=True)
    for inner in (seed.PRIVATE, seed.BUNDLE):
        (folder / inner).mkdir(parents=True)
    for name, text in seed_files(box, order.image, order.ssh_keys).items():
        (folder / name).write_text(text)
    cameras = {
        name: {"source": each.source} | ({"password": each.password} if each.password else {})
        for name, each in box.cameras.items()
    }
    (folder / seed.SETTINGS).write_text(tomlkit.dumps(settings | {"cameras": cameras}), "utf-8")
    for file in bundle:
        try:
            os.link(file, folder / seed.BUNDLE / file.name)  # fifty boxes take the room of one
        except OSError:
            shutil.copyfile(file, folder / seed.BUNDLE / file.name)
