"""Commands that try the product out."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Json, SiteFolder
from camtrail_tools.output import counted, say, show

app = typer.Typer()


class Form(StrEnum):
    FOOTAGE = "footage"
    RECORDS = "records"


@app.command()
def simulate(
    form: Annotated[Form, typer.Argument(help="Videos in --out, or records delivered to --site.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the ground truth, and any videos.")],
    site: SiteFolder = DEFAULT_SITE,
    cameras: Annotated[int, typer.Option(min=2, max=10_000)] = 3,
    people: Annotated[int, typer.Option(min=1, max=200_000)] = 10,
    visits: Annotated[float, typer.Option(min=1, max=50, help="Cameras that each passes.")] = 3.5,
    seconds: Annotated[int, typer.Option(min=1, max=86_400, help="For all to set off in.")] = 60,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Generate a site of cameras and walkers, with its ground truth."""
    from camtrail_tools import simulating
    from camtrail_tools.local import known, summary
    from camtrail_tools.simulator import records
    from camtrail_tools.simulator.world import World
    from camtrail_tools.site import Site
    from camtrail_wire.errors import CamtrailError

    world, place = World(cameras, seed), Site(site)
    walked = world.walk(people, visits, seconds)
    length_s = max(visit.end_s for visit in walked) + 1
    if form == Form.FOOTAGE:
        simulating.write_videos(world, walked, length_s, out)
        say(f"Wrote {counted(cameras, 'generated video')}. Next: camtrail index {out / '*.mp4'}")
        return
    if known(place).cameras:
        raise CamtrailError(f"{site} has cameras already. Name a new folder with --site.")
    simulating.write_truth(world, walked, records.FPS, length_s, out)
    simulating.deliver(place, world, walked, records.random_looks(seed))
    say(f"Generated. {summary(place)}\nNext: {place.command('layout show')}")


@app.command()
def bench(
    shared: Annotated[
        Path, typer.Argument(help="The folder of footage, labels, peers and yardstick.")
    ],
    suites: Annotated[
        list[str] | None,
        typer.Option(
            "--suite", metavar="NAME", help="Only this one. By default, all that have their data."
        ),
    ] = None,
    yardstick_python: Annotated[
        Path,
        typer.Option(metavar="FILE", help="A Python with the yardstick's requirements installed."),
    ] = Path(".venv-yardstick/bin/python"),
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds Market-1501, VIPeR, CUHK01 and COCO.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy and CPU beside the peer's. Run it on an otherwise idle machine."""
    from camtrail_tools.bench.suites import run_suites

    show(
        run_suites(shared, yardstick_python, data, suites or []),
        as_json,
        {
            "case": lambda row: row.case,
            "measure": lambda row: row.measure,
            "Camtrail": lambda row: row.camtrail,
            "peer": lambda row: row.peer,
        },
        "Nothing was measured.",
    )
