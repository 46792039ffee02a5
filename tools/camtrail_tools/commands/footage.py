"""Commands that take video."""

from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.commands.options import (
    DEFAULT_SITE,
    Cameras,
    Port,
    Scheduler,
    SiteFolder,
    Starts,
)

app = typer.Typer()


@app.command()
def run(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Files, RTSP addresses or devices. By default, the cameras in settings.toml.",
        ),
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
    cameras: Cameras = None,
    port: Port = None,
) -> None:
    """Watch cameras or play files, with central and the console on this machine."""
    from camtrail_tools.site import Site
    from camtrail_tools.watching import run_site

    run_site(Site(site), sources or [], cameras, port)


@app.command()
def demo(site: SiteFolder = DEFAULT_SITE, port: Port = None) -> None:
    """Do the same on a generated site. It needs no footage and no network."""
    from camtrail_tools.demo import run_demo
    from camtrail_tools.site import Site

    run_demo(Site(site), port)


@app.command()
def index(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...")],
    site: SiteFolder = DEFAULT_SITE,
    cameras: Cameras = None,
    starts: Starts = None,
    scheduler: Scheduler = None,
) -> None:
    """Index recordings as fast as possible, and link their people. It resumes after Ctrl-C."""
    from camtrail_tools import indexing
    from camtrail_tools.site import Site

    if not indexing.index(Site(site), videos, cameras, starts, scheduler):
        raise typer.Exit(130)
