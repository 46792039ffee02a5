"""Commands that push to the boxes, and follow a rollout."""

from collections import Counter
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Json, SiteFolder
from camtrail_tools.output import printable, say, show
from camtrail_wire.errors import CamtrailError

if TYPE_CHECKING:
    from camtrail_central.fleet.rollout_views import RolloutStatus
    from camtrail_central.fleet.rollouts import Action

app = typer.Typer()
rollouts = typer.Typer(help="Follow, halt or undo what was pushed.", no_args_is_help=True)
app.add_typer(rollouts, name="rollouts")

Number = Annotated[int, typer.Argument(min=1, max=2**53, help="The rollout's.")]


class What(StrEnum):
    SETTINGS = "settings"
    MODEL = "model"
    SOFTWARE = "software"
    KEY = "key"


@app.command()
def push(
    what: What,
    source: Annotated[
        str,
        typer.Argument(
            help="A TOML file of settings, a model as for `models add`, a bundle's folder, or "
            "what `fleet key` printed."
        ),
    ],
    boxes: Annotated[
        list[str] | None, typer.Option("--box", metavar="NAME", help="Only to this box.")
    ] = None,
    first: Annotated[
        str | None, typer.Option(metavar="NAME", help="The box that tries it first.")
    ] = None,
    share: Annotated[
        int, typer.Option(min=0, max=100, metavar="PERCENT", help="Of the boxes, in stage 2.")
    ] = 10,
    soak_s: Annotated[
        int, typer.Option(min=0, max=604_800, metavar="N", help="How long a stage must stay well.")
    ] = 600,
    patience_s: Annotated[
        int, typer.Option(min=1, max=86_400, metavar="N", help="For a box to come up healthy.")
    ] = 600,
    hold_s: Annotated[
        int, typer.Option(min=1, max=86_400, metavar="N", help="Healthy this long, it keeps it.")
    ] = 120,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sign with this, and not central's key.")
    ] = None,
    manifest: Annotated[Path | None, typer.Option(metavar="FILE", help="A model's.")] = None,
    sha256: Annotated[str | None, typer.Option(metavar="HEX", help="A model's.")] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="People to check a model on.")
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Push to one box, then a share, then the rest. One that comes up unwell goes back."""
    from camtrail_central.fleet.rollouts import Plan
    from camtrail_tools.site import Site
    from camtrail_tools.updates import pushing

    place = Site(site)
    terms = pushing.Terms(Plan(share / 100, soak_s, first, boxes or []), patience_s, hold_s, key)
    if what is not What.MODEL and (manifest or sha256 or picture):
        raise CamtrailError("--manifest, --sha256 and --picture are for a model.")
    match what:
        case What.SETTINGS:
            number = pushing.push_settings(place, Path(source), terms)
        case What.MODEL:
            number = pushing.push_model(place, terms, source, manifest, sha256, picture)
        case What.SOFTWARE:
            number = pushing.push_software(place, Path(source), terms)
        case What.KEY:
            number = pushing.push_key(place, source, terms)
    print(number)


@app.command("key")
def signing_key(
    file: Annotated[Path, typer.Argument(help="Its secret half. Keep it off central.")],
) -> None:
    """Print the public half of a key for signing pushes, making it the first time."""
    from camtrail_tools.updates.pushing import shown_key
    from camtrail_wire.keys import own_seed
    from camtrail_wire.signing import signer_of

    print(shown_key(signer_of(own_seed(file))))


@rollouts.command()
def status(
    number: Annotated[
        int | None, typer.Argument(min=1, max=2**53, help="Show this one box by box.")
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """List the rollouts, newest first."""
    from camtrail_central.fleet.rollout_views import rollout_views
    from camtrail_tools.site import Site

    with closing(Site(site).open_archive()) as archive:
        views = rollout_views(archive.catalogue, number)
    show(
        views,
        as_json,
        {
            "rollout": lambda each: each.rollout,
            "kind": lambda each: each.kind,
            "what": lambda each: printable(each.what),
            "state": lambda each: each.state,
            "stage": lambda each: each.stage,
            "boxes": _tally,
        },
        "Nothing has been pushed. `camtrail fleet push` does that.",
    )
    if number and not as_json:
        print()
        show(
            views[0].boxes,
            False,
            {
                "box": lambda box: box.box,
                "state": lambda box: box.state,
                "stage": lambda box: box.stage,
                "why": lambda box: printable(box.why),
            },
            "No box is enrolled.",
        )


@rollouts.command()
def halt(number: Number, site: SiteFolder = DEFAULT_SITE) -> None:
    """Give it to no more boxes. Those that have it keep it."""
    _act(site, number, "halt")


@rollouts.command()
def resume(number: Number, site: SiteFolder = DEFAULT_SITE) -> None:
    """Go on with a halted rollout, without the boxes that it failed on."""
    _act(site, number, "resume")


@rollouts.command()
def roll_back(number: Number, site: SiteFolder = DEFAULT_SITE) -> None:
    """Have every box that runs it go back to what it ran before."""
    _act(site, number, "roll-back")


def _tally(rollout: "RolloutStatus") -> str:
    counts = Counter(box.state for box in rollout.boxes)
    tally = ", ".join(f"{count} {state}" for state, count in counts.items())
    return printable("  ".join(filter(None, [tally, rollout.why])))


def _act(site: Path, number: int, action: "Action") -> None:
    from camtrail_central.fleet.rollouts import act, one
    from camtrail_tools.site import Site, operator

    place = Site(site)
    with closing(place.open_archive()) as archive:
        act(archive.catalogue, number, action, operator().who)
        place.audit(f"fleet.{action}", rollout=number)
        say(f"Rollout {number} is {one(archive.catalogue, number).state}.")
