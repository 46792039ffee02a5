"""Commands about how the cameras are joined."""

from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Json, SiteFolder
from camtrail_tools.output import say, show

app = typer.Typer(
    help="See the learned links between cameras, and correct them.", no_args_is_help=True
)

Origin = Annotated[str, typer.Argument(help="The camera that people leave.")]
Destination = Annotated[str, typer.Argument(help="The camera that they come to.")]


@app.command("show")
def show_(site: SiteFolder = DEFAULT_SITE, as_json: Json = False) -> None:
    """List links with their transit times, overlapping views, and your own rules."""
    from camtrail_central.people import site_layout
    from camtrail_central.people.views import layout_view
    from camtrail_tools.site import Site

    with Site(site).archive(learn=True) as archive:
        links = layout_view(
            site_layout.current(archive.catalogue), site_layout.rules(archive.catalogue)
        )
    show(
        links,
        as_json,
        {
            "kind": lambda link: link.kind,
            "from": lambda link: link.origin,
            "gate": lambda link: link.exit_gate,
            "to": lambda link: link.destination,
            "at gate": lambda link: link.entry_gate,
            "chance": lambda link: link.chance,
            "median s": lambda link: link.median_s,
            "95% within s": lambda link: link.window_s,
            "passages": lambda link: link.passages or None,
        },
        "No link is known yet. One is learned once a few people have walked it.",
    )


@app.command()
def add(
    origin: Origin,
    destination: Destination,
    seconds: Annotated[float, typer.Option(metavar="N", help="The usual time out of sight.")],
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Add a link, one way. It stands in until one is learned."""
    from camtrail_central.people.site_layout import Rule, set_rule
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        set_rule(archive, Rule(origin, destination, seconds))
    Site(site).audit("layout.set", origin=origin, destination=destination, median_s=seconds)
    say(f"Added the link from {origin} to {destination}.")


@app.command()
def forbid(origin: Origin, destination: Destination, site: SiteFolder = DEFAULT_SITE) -> None:
    """Say that nobody goes straight from one camera to another."""
    from camtrail_central.people.site_layout import Rule, set_rule
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        set_rule(archive, Rule(origin, destination, None))
    Site(site).audit("layout.set", origin=origin, destination=destination, median_s=None)
    say(f"Forbade the link from {origin} to {destination}.")


@app.command()
def forget(origin: Origin, destination: Destination, site: SiteFolder = DEFAULT_SITE) -> None:
    """Take back an `add` or a `forbid`."""
    from camtrail_central.people.site_layout import drop_rule
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        drop_rule(archive, origin, destination)
    Site(site).audit("layout.drop", origin=origin, destination=destination)
    say(f"Forgot the rule from {origin} to {destination}.")
