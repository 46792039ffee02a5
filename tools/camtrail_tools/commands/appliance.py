"""Commands that an installer uses on a box, and to prepare one."""

import os
import sys
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.appliance.images import Arch, Image, target
from camtrail_tools.commands import services
from camtrail_tools.commands.options import DEFAULT_SITE, Json, SiteFolder
from camtrail_tools.output import counted, say, show, spinner
from camtrail_wire.errors import CamtrailError

app = typer.Typer()

PASSWORD_VARIABLE = "CAMTRAIL_CAMERA_PASSWORD"

Images = Annotated[Image, typer.Option(help="The stock image that the boxes run.")]
Arches = Annotated[Arch | None, typer.Option(help="Their processor. A Raspberry Pi has arm64.")]
Bundle = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="What `camtrail bundle` made, where there is no internet."),
]


def _password(whose: str) -> str:
    if password := os.environ.get(PASSWORD_VARIABLE):
        return password
    if not sys.stdin.isatty():
        raise CamtrailError(
            f"The password of {whose} is needed. Use a terminal, or set {PASSWORD_VARIABLE}."
        )
    return str(typer.prompt(f"Password of {whose}", hide_input=True, err=True))


@app.command()
def discover(
    addresses: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ADDRESS]...", help="Ask these, and send no multicast probe."),
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="The cameras' user. Asks for the password.")
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0.1, max=60, metavar="SECONDS", help="How long to listen.")
    ] = 3,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Begin a list for `camtrail provision`.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find ONVIF cameras, and the stream of each that suits Camtrail."""
    from camtrail_tools.appliance import discovery
    from camtrail_tools.appliance.onvif import Login

    by_hand = "Any camera also works without ONVIF: type its RTSP address, from its manual."
    urls = [discovery.service_url(address) for address in dict.fromkeys(addresses or [])]
    if csv and csv.exists():
        raise CamtrailError(f"{csv} exists already. Name a new file.")
    login = Login(user, _password(user)) if user else None
    with spinner("Asking cameras"):
        found = discovery.describe(urls or discovery.probe(wait), login)
    if not found:
        raise CamtrailError(
            "No camera answered. Switch ONVIF on in the camera, or if it is behind a router, run "
            f"`camtrail discover ADDRESS`. {by_hand}"
        )
    columns = ("address", "model", "stream", "source", "remark")
    show(found, as_json, {name.upper(): attrgetter(name) for name in columns}, "")
    if not any(each.source for each in found):
        raise CamtrailError(f"No camera named a stream. {by_hand}")
    if csv:
        discovery.write_sheet(csv, found)
        say(f"Wrote {csv}. Name the cameras there, then run `camtrail provision`.")


@app.command()
def provision(
    image: Images,
    sheet: Annotated[
        Path | None, typer.Argument(metavar="[CSV]", help="The cameras, one in each row.")
    ] = None,
    arch: Arches = None,
    central: Annotated[
        str | None, typer.Option(metavar="HOST", help="Central's address, as boxes reach it.")
    ] = None,
    ssh_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The installer's public SSH key.")
    ] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="With a CSV, only this box, with a new token. Else its name."
        ),
    ] = None,
    camera: Annotated[str, typer.Option(metavar="NAME", help="One camera, with no CSV.")] = "",
    source: Annotated[
        str, typer.Option(metavar="URL", help="Its rtsp://USER@HOST/PATH. Asks for the password.")
    ] = "",
    address: Annotated[
        str, typer.Option(metavar="IP/PREFIX", help="Its box's address. By default DHCP.")
    ] = "",
    gateway: Annotated[str, typer.Option(metavar="IP", help="With --address.")] = "",
    dns: Annotated[str, typer.Option(metavar="IP,IP", help="With --address.")] = "",
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More settings for every box, in TOML.")
    ] = None,
    bundle: Bundle = None,
    days: Annotated[
        int, typer.Option(min=1, max=365, metavar="N", help="How long a token works.")
    ] = 14,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder for each box.")] = Path(
        "camtrail-boxes"
    ),
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """At central: write what goes on each new box's boot partition, and expect that box."""
    from camtrail_tools.appliance import plans, provisioning
    from camtrail_tools.appliance.cloud_init import read_ssh_keys
    from camtrail_tools.appliance.sheet import read_sheet
    from camtrail_tools.site import Site

    row = {"camera": camera, "source": source, "box address": address}
    row |= {"gateway": gateway, "dns": dns}
    if bool(sheet) == any(row.values()) or (not sheet and len(box or []) > 1):
        raise CamtrailError("Give either a CSV, or --camera and --source for one box.")
    if plans.has_password(source):
        raise CamtrailError("Leave the password out of --source, since others can see arguments.")
    if (gateway or dns) and not address:
        raise CamtrailError("--gateway and --dns go with --address.")
    if sheet:
        listed = read_sheet(sheet)
        boxes = plans.only(plans.plan(listed.rows), box)
        if listed.ignored:
            say(f"These columns are not used: {', '.join(map(repr, listed.ignored))}.")
    else:
        boxes = plans.plan([("", row | {"box": box[0] if box else ""})])
    place = Site(site)
    order = provisioning.Order(
        out,
        image,
        target(image, arch),
        bundle,
        provisioning.central_address(place, central),
        read_ssh_keys(ssh_key) if ssh_key else [],
        provisioning.box_settings(settings) if settings else {},
        days,
    )
    plans.fill_passwords(boxes, _password)
    prepared = provisioning.provision(place, boxes, order, anew=bool(box) or not sheet)
    columns: dict[str, Callable[[provisioning.Prepared], object]] = {
        "BOX": attrgetter("box"),
        "CAMERAS": lambda each: ", ".join(each.cameras),
        **{name.upper(): attrgetter(name) for name in ("address", "folder", "remark")},
    }
    show(prepared, as_json, columns, "")
    if not ssh_key:
        say("With no --ssh-key, nobody can sign in to these boxes.")


@app.command()
def doctor(
    snapshots: Annotated[
        Path,
        typer.Option(metavar="DIR", envvar="CAMTRAIL_SNAPSHOTS", help="Where CAMERA.jpg goes."),
    ] = Path("camtrail-snapshots"),
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """On a box: check its cameras, speed, disk, clock and link, and take snapshots for aiming."""
    from camtrail_tools.appliance.doctor import examine

    checks = []
    for check in examine(site, snapshots):
        checks.append(check)
        if not as_json:
            print(check, flush=True)
    if as_json:
        show(checks, as_json, {}, "")
    if failed := sum(check.result == "failed" for check in checks):
        raise CamtrailError(f"{counted(failed, 'check')} failed.")


@services.edge.command()
def join(
    wait: Annotated[
        float, typer.Option(min=1, metavar="SECONDS", help="How long to try while it is silent.")
    ] = 30,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Enrol this box with the one-time token on standard input. A first boot does this itself."""
    from camtrail_edge.box import box_keys
    from camtrail_edge.link import joining
    from camtrail_tools.contacts import central_of
    from camtrail_tools.site import Site

    place = Site(site)
    central = central_of(place)
    if sys.stdin.isatty():
        token = str(typer.prompt("Token", hide_input=True, err=True))
    else:
        token = sys.stdin.buffer.read(1000).decode("utf-8-sig", "replace")
    joining.join(central, token.strip(), box_keys(place.box), wait)
    say(f"Enrolled with {central.address}.")


@app.command()
def bundle(
    image: Images,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder.")],
    arch: Arches = None,
    for_central: Annotated[
        bool, typer.Option("--for-central", help="For `camtrail central install`.")
    ] = False,
) -> None:
    """Gather this Camtrail and all that it needs, for a machine with no internet."""
    from camtrail_tools.appliance.bundle import build, size_mb

    wanted = target(image, arch, "central" if for_central else "edge")
    with spinner("Fetching wheels"):
        build(out, wanted)
    say(f"{out} holds {size_mb(out)} MB, for {wanted}.")


@services.central.command()
def install(
    bundle: Bundle = None,
    root: Annotated[
        Path, typer.Option(metavar="DIR", help="Install under this folder, and start nothing.")
    ] = Path("/"),
) -> None:
    """Install central as a service of this machine, or upgrade it, and start it."""
    from camtrail_tools.appliance.central_service import install_central

    install_central(root.resolve(), bundle)
