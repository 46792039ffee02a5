"""The two services, and what joins a box to central."""

from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Port, Scheduler, SiteFolder
from camtrail_tools.output import say

central = typer.Typer(help="The service that boxes deliver to.", no_args_is_help=True)
edge = typer.Typer(help="The service on the box beside a camera.", no_args_is_help=True)


@central.command("run")
def run_central(
    site: SiteFolder = DEFAULT_SITE, port: Port = None, scheduler: Scheduler = None
) -> None:
    """Receive records, match people and serve the console."""
    from camtrail_tools.appliance.watchdog import supervised
    from camtrail_tools.serving import serving
    from camtrail_tools.signals import stop_on_signal
    from camtrail_tools.site import Site

    place = Site(site)
    with (
        stop_on_signal() as stop,
        serving(place, port, place.settings.central.link, stop, scheduler) as service,
        supervised(lambda: service.ingest.turned_s),
    ):
        stop.wait()


@central.command()
def login(
    name: Annotated[str | None, typer.Argument(help="By default the first admin.")] = None,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Print a link that signs an account in. It works once, within an hour."""
    from camtrail_tools.signing_in import sign_in_link
    from camtrail_tools.site import Site

    print(sign_in_link(Site(site), name))


@central.command()
def enrol(
    key: Annotated[str, typer.Argument(help="What `camtrail edge key` printed on the box.")],
    cameras: Annotated[
        list[str], typer.Option("--camera", metavar="NAME", help="A camera of that box.")
    ],
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Let a box deliver for its cameras, and print the settings that it needs."""
    from contextlib import closing

    from camtrail_central import enrolment
    from camtrail_central.archive.catalogue import open_catalogue
    from camtrail_tools.site import Site
    from camtrail_wire.cameras import camera_name
    from camtrail_wire.errors import CamtrailError
    from camtrail_wire.keys import parse_key

    place, box_key, names = Site(site), parse_key(key, "KEY"), [camera_name(c) for c in cameras]
    link = place.settings.central.link
    if link is None:
        raise CamtrailError(
            f"Central does not listen for boxes yet. In {place.settings_file}, under [central], "
            'set link = "tcp://0.0.0.0:8471".'
        )
    with closing(open_catalogue(place.central)) as catalogue:
        enrolment.enrol(catalogue, box_key, names)
    place.audit("fleet.enrol", key=box_key.hex(), cameras=names)
    say("Enrolled. Put this in the box's settings.toml, with the address that it sees:\n")
    own_key = enrolment.central_keys(place.central).public.hex()
    print(f'[edge]\ncentral = "{link}"\ncentral_key = "{own_key}"')


@edge.command("run")
def run_edge(site: SiteFolder = DEFAULT_SITE) -> None:
    """Watch the cameras in settings.toml, and deliver their records to central."""
    from camtrail_tools.site import Site
    from camtrail_tools.watching import run_box

    run_box(Site(site))


@edge.command()
def key(site: SiteFolder = DEFAULT_SITE) -> None:
    """Print this box's public key, making it the first time."""
    from camtrail_edge.box import box_keys
    from camtrail_tools.site import Site

    print(box_keys(Site(site).box).public.hex())
