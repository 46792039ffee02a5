"""Commands for the boxes that central knows."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from camtrail_tools.commands import rollouts
from camtrail_tools.commands.options import DEFAULT_SITE, Json, SiteFolder
from camtrail_tools.output import counted, printable, say, show
from camtrail_wire.clock import utc_ms

if TYPE_CHECKING:
    from camtrail_central.fleet.views import BoxStatus

app = typer.Typer()
fleet = typer.Typer(
    help="See how the boxes are, update them, invite one, or shut one out.", no_args_is_help=True
)
app.add_typer(fleet, name="fleet")
fleet.add_typer(rollouts.app)


@fleet.command("list")
def list_(site: SiteFolder = DEFAULT_SITE, as_json: Json = False) -> None:
    """List the boxes with their health, and those that are expected."""
    from camtrail_central.fleet.views import box_views
    from camtrail_tools.site import Site

    with closing(Site(site).open_archive()) as archive:
        boxes = box_views(archive.catalogue, utc_ms())
    show(
        boxes,
        as_json,
        {
            "box": lambda box: box.box,
            "state": lambda box: box.state,
            "last heard": lambda box: box.heard,
            "version": lambda box: box.version and printable(box.version),
            "backlog": lambda box: box.backlog,
            "cameras": _cameras,
        },
        "No box is enrolled or expected. `camtrail provision` prepares one.",
    )


@fleet.command()
def invite(
    box: Annotated[str, typer.Argument(help="A name for the box.")],
    cameras: Annotated[
        list[str], typer.Option("--camera", metavar="NAME", help="A camera of that box.")
    ],
    days: Annotated[
        int, typer.Option(min=1, max=365, metavar="N", help="How long the token is good for.")
    ] = 14,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Print a one-time enrolment token. The box that uses it takes these cameras over."""
    from camtrail_central import enrolment
    from camtrail_central.archive.catalogue import open_catalogue
    from camtrail_tools.site import Site

    place = Site(site)
    with closing(open_catalogue(place.central)) as catalogue:
        token = enrolment.invite(catalogue, box, cameras, days)
    place.audit("fleet.invite", box=box, cameras=cameras)
    key = enrolment.central_keys(place.central).public.hex()
    say(f"This token works once, within {counted(days, 'day')}. Central's key is {key}.")
    print(token)


@fleet.command()
def revoke(
    box: Annotated[str, typer.Argument(help="Its name, or its whole key.")],
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take only this camera from it.")
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Shut a box out at once, or withdraw its invitation. What it has delivered stays."""
    from camtrail_central import enrolment
    from camtrail_tools.site import Site

    place = Site(site)
    with closing(place.open_archive()) as archive:
        if camera is None:
            done = enrolment.revoke(archive.catalogue, box)
        else:
            enrolment.release(archive.catalogue, box, camera)
            done = f"{box} no longer speaks for {camera}."
    place.audit("fleet.revoke", box=box, camera=camera)
    say(done)


def _cameras(box: "BoxStatus") -> str:
    each = ", ".join(f"{camera.camera} ({camera.state})" for camera in box.cameras)
    troubles = [f"{camera.camera}: {camera.trouble}" for camera in box.cameras if camera.trouble]
    if box.unconfirmed_erasures:
        troubles.append(f"It has yet to erase {counted(box.unconfirmed_erasures, 'track')}.")
    return printable("  ".join(filter(None, [each, *troubles, *box.troubles])))
