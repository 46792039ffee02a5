"""The search command, and the areas and examples that it can name."""

import json
from enum import StrEnum
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Json, Limit, Scheduler, SiteFolder
from camtrail_tools.output import say, show

app = typer.Typer()
areas = typer.Typer(help="Name parts of a camera's view, to search in.", no_args_is_help=True)
queries = typer.Typer(help="The library of graphs, and taught examples.", no_args_is_help=True)


class Aspect(StrEnum):
    APPEARANCE = "appearance"
    TRAJECTORY = "trajectory"
    ARTICULATION = "articulation"


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


@app.command()
def search(
    text: Annotated[str | None, typer.Argument(help='Such as "red top in lobby today".')] = None,
    like: Annotated[Path | None, _option("IMAGE", "A crop of a person, or a photograph.")] = None,
    query: Annotated[
        str | None, _option("FILE", "A graph's file, or its name in the library.")
    ] = None,
    track: Annotated[int | None, _option("ID", "A track to find more like.")] = None,
    span: Annotated[str | None, _option("FROM,TO", "Only these seconds of that track.")] = None,
    by: Annotated[
        list[Aspect] | None, typer.Option(help="What to compare. By default all.")
    ] = None,
    right: Annotated[list[int] | None, _option("ID", "A track that is what you are after.")] = None,
    wrong: Annotated[list[int] | None, _option("ID", "A track that is not.")] = None,
    save: Annotated[str | None, _option("NAME", "Keep the track and marks as an example.")] = None,
    route: Annotated[
        str | None, _option("POINTS", '"X,Y X,Y ..." in fractions of the frame.')
    ] = None,
    pause: Annotated[list[str] | None, _option("POINT,SECONDS", "A wait on the route.")] = None,
    size: Annotated[
        float | None, _option("N", "The traveller's share of the frame's height.")
    ] = None,
    colour: Annotated[str | None, _option("NAME", "The traveller's colour.")] = None,
    spot: Annotated[str | None, _option("CORNERS", '"X,Y X,Y": when did this come or go?')] = None,
    lasting: Annotated[float | None, _option("SECONDS", "Ignore changes undone sooner.")] = None,
    unusual: Annotated[bool, typer.Option("--unusual", help="The rarest tracks.")] = False,
    cameras: Annotated[list[str] | None, _option("NAME", "Only this camera.", "--camera")] = None,
    area: Annotated[str | None, _option("NAME", "Only this area, or these corners.")] = None,
    since: Annotated[str | None, _option("TIME", "Only from this time (ISO 8601).")] = None,
    until: Annotated[str | None, _option("TIME", "Only until this time.")] = None,
    timeout: Annotated[float | None, _option("SECONDS", "Then answer with what is found.")] = None,
    limit: Limit = 20,
    scheduler: Scheduler = None,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """Search by words, picture, graph, example, route or spot. The best come first."""
    options = {
        name: value for name, value in locals().items() if value is not None and value is not False
    }
    from camtrail_tools.asking import ask

    ask(options)


@areas.command("add")
def add_area(
    name: str,
    corners: Annotated[str, typer.Argument(help='"X,Y X,Y ..." in fractions of the frame.')],
    camera: Annotated[str, _option("NAME", "The camera whose view it is part of.")],
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Name a polygon, or a rectangle by two corners."""
    from camtrail_central.search.forms import Area
    from camtrail_central.search.saved import save_area
    from camtrail_tools.asking import points
    from camtrail_tools.site import Site
    from camtrail_wire.toml_files import checked

    area = checked(Area, {"camera": camera, "corners": points(corners)}, "In the area")
    with Site(site).archive() as archive:
        save_area(archive, name, area)
    Site(site).audit("area.add", name=name, **area.model_dump(mode="json"))
    say(f"Added the area {name}.")


@areas.command("list")
def list_areas(site: SiteFolder = DEFAULT_SITE, as_json: Json = False) -> None:
    """List the site's areas."""
    from camtrail_central.search.saved import AREAS
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        _list(
            {name: area.model_dump() for name, area in AREAS.every(archive.catalogue).items()},
            as_json,
        )


@areas.command("remove")
def remove_area(name: str, site: SiteFolder = DEFAULT_SITE) -> None:
    """Forget an area."""
    from camtrail_central.search.saved import AREAS
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        AREAS.remove(archive.catalogue, name)
    Site(site).audit("area.remove", name=name)
    say(f"Removed the area {name}.")


@queries.command("library")
def library(name: Annotated[str | None, typer.Argument()] = None, as_json: Json = False) -> None:
    """List the graphs that come with Camtrail, or print one to start your own from."""
    from camtrail_central.search.graph import form

    if name and not as_json and name in form.library():
        print(form.library()[name].read_text(), end="")
    else:
        graphs = {
            each: form.read_graph(form.library().get(each, each))
            for each in ([name] if name else form.library())
        }
        _list(
            {n: g.written() if as_json else {"": g.description} for n, g in graphs.items()}, as_json
        )


@queries.command()
def schema() -> None:
    """Print the JSON Schema of a graph."""
    from camtrail_central.search.graph.form import Graph

    print(json.dumps(Graph.model_json_schema(), indent=2))


@queries.command()
def examples(site: SiteFolder = DEFAULT_SITE, as_json: Json = False) -> None:
    """List the examples that `search --save` has taught this site."""
    from camtrail_central.search.saved import EXAMPLES
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        _list(
            {name: each.model_dump() for name, each in EXAMPLES.every(archive.catalogue).items()},
            as_json,
        )


@queries.command()
def forget(name: str, site: SiteFolder = DEFAULT_SITE) -> None:
    """Forget an example."""
    from camtrail_central.search.saved import EXAMPLES
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        EXAMPLES.remove(archive.catalogue, name)
    Site(site).audit("example.remove", name=name)
    say(f"Forgot the example {name}.")


def _list(named: dict[str, dict[str, Any]], as_json: bool) -> None:
    rows = [{"name": name} | fields for name, fields in named.items()]
    show(rows, as_json, {key: itemgetter(key) for row in rows for key in row}, "There are none.")
