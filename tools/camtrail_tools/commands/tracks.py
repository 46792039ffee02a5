"""Commands that bring tracks in, send them out, and find them."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Cameras, Json, Limit, SiteFolder, Starts
from camtrail_tools.output import counted, say, show

app = typer.Typer()


class Format(StrEnum):
    MOT = "mot"


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="TRACKS...")],
    fps: Annotated[float, typer.Option(metavar="N", help="The video's frames per second.")],
    size: Annotated[str, typer.Option(metavar="WxH", help="The video's size in pixels.")],
    site: SiteFolder = DEFAULT_SITE,
    cameras: Cameras = None,
    starts: Starts = None,
) -> None:
    """Take people's tracks from MOTChallenge files. Ids are local to each file."""
    from camtrail_tools.importing import import_tracks
    from camtrail_tools.site import Site

    import_tracks(Site(site), files, fps, size, cameras, starts)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write <camera>.txt.")],
    _format: Annotated[Format, typer.Option("--format", help="MOTChallenge.")] = Format.MOT,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Write every person's box in every frame, with site-wide ids."""
    from camtrail_central import mot_export
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        written = mot_export.export(archive, out)
    say(f"Wrote {counted(sum(written.values()), 'row')} to {out}, in a file for each camera.")


@app.command()
def search(
    like: Annotated[
        Path, typer.Option(metavar="IMAGE", help="A crop of a person, or a photograph of one.")
    ],
    site: SiteFolder = DEFAULT_SITE,
    camera: Annotated[str | None, typer.Option(metavar="NAME", help="Only this camera.")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Find the tracks of people who look like a picture, best first."""
    from concurrent.futures import ThreadPoolExecutor

    from camtrail_central.search import by_picture
    from camtrail_models.pictures import read_picture
    from camtrail_tools.site import Site

    place = Site(site)
    crop = by_picture.subject(read_picture(like), place.detector)
    query = by_picture.Query(place.embedder.name, place.embedder.embed(crop), camera, limit)
    with place.archive() as archive, ThreadPoolExecutor() as executor:
        answer = by_picture.search(archive, query, executor)
    if answer.unsearched:
        say(f"Not searched: {counted(answer.unsearched, 'track')} described by another embedder.")
    show(
        answer.hits,
        as_json,
        {
            "score": lambda hit: f"{hit.score:.2f}",
            "person": lambda hit: hit.person,
            "camera": lambda hit: hit.camera,
            "start": lambda hit: hit.start,
            "end": lambda hit: hit.end,
            "track": lambda hit: hit.track,
        },
        "There is nobody here with a picture to compare.",
    )
