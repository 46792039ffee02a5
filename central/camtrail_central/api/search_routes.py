"""Search, and the areas and examples that searches can name."""

import hashlib
import threading
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import Field

from camtrail_central.api.callers import Caller, Investigator, Viewer, calling
from camtrail_central.api.context import Opened, Shared
from camtrail_central.api.uploads import PICTURE_BODY, PictureUpload
from camtrail_central.search.answers import Answer
from camtrail_central.search.forms import Area, Example, Filters, Form, Name, Route, Spot
from camtrail_central.search.graph import form as graphs
from camtrail_central.search.saved import AREAS, EXAMPLES, save_area, save_example
from camtrail_central.search.searcher import Searcher
from camtrail_models import pictures
from camtrail_wire.toml_files import checked

router = APIRouter()
Ticket = Annotated[str | None, Query(max_length=100, description="A name to cancel it by.")]


class Filtered(Form):
    filters: Filters = Filters()


class PhraseSearch(Filtered):
    text: str


class GraphSearch(Filtered):
    graph: graphs.Graph


class ExampleSearch(Filtered):
    example: Example


class RouteSearch(Filtered):
    route: Route


class SpotSearch(Filtered):
    spot: Spot


class PictureSearch(Filters):
    """In the query string, since the body is the picture."""

    area: Name | None = None
    right: list[int] = Field(default=[])
    wrong: list[int] = Field(default=[])
    text: str | None = Field(None, description="What the person does, and where and when.")
    ticket: str | None = None


def _searcher(
    request: Request, caller: Annotated[Caller, Depends(calling)], archive: Opened, context: Shared
) -> Iterator[Searcher]:
    cancel, ticket = threading.Event(), request.query_params.get("ticket")
    context.searches[cancel] = caller.name, ticket
    try:
        yield Searcher(archive, context.keeper, context.executor, context.portraits, cancel)
    finally:
        del context.searches[cancel]


Searching = Annotated[Searcher, Depends(_searcher)]


@router.post("/search/phrase")
def by_phrase(
    caller: Viewer, searcher: Searching, asked: PhraseSearch, ticket: Ticket = None
) -> Answer:
    caller.audit("search.phrase", asked=asked)
    return searcher.phrase(asked.text, asked.filters)


@router.post("/search/graph")
def by_graph(
    caller: Viewer, searcher: Searching, asked: GraphSearch, ticket: Ticket = None
) -> Answer:
    caller.audit("search.graph", asked=asked)
    return searcher.graph(asked.graph, asked.filters)


@router.post("/search/example")
def by_example(
    caller: Viewer, searcher: Searching, asked: ExampleSearch, ticket: Ticket = None
) -> Answer:
    caller.audit("search.example", asked=asked)
    return searcher.example(asked.example, asked.filters)


@router.post("/search/route")
def by_route(
    caller: Viewer, searcher: Searching, asked: RouteSearch, ticket: Ticket = None
) -> Answer:
    caller.audit("search.route", asked=asked)
    return searcher.route(asked.route, asked.filters)


@router.post("/search/spot")
def by_spot(
    caller: Viewer, searcher: Searching, asked: SpotSearch, ticket: Ticket = None
) -> Answer:
    caller.audit("search.spot", asked=asked)
    return searcher.spot(asked.spot, asked.filters)


@router.post("/search/unusual")
def unusual(caller: Viewer, searcher: Searching, asked: Filtered, ticket: Ticket = None) -> Answer:
    caller.audit("search.unusual", asked=asked)
    return searcher.unusual(asked.filters)


@router.post("/search/picture", openapi_extra=PICTURE_BODY)
def by_picture(
    caller: Viewer,
    searcher: Searching,
    upload: PictureUpload,
    asked: Annotated[PictureSearch, Query()],
) -> Answer:
    """People's tracks that look like the picture in the body."""
    caller.audit("search.picture", asked=asked, sha256=hashlib.sha256(upload).hexdigest())
    picture = pictures.decode_picture(upload, "The upload")
    filters = Filters(**{name: getattr(asked, name) for name in Filters.model_fields})
    marks = checked(Example, {"right": asked.right, "wrong": asked.wrong}, "In the marks")
    if asked.text is None:
        return searcher.picture(picture, filters, marks)
    return searcher.phrase(asked.text, filters, picture, marks)


@router.delete("/search/{ticket}", status_code=204)
def cancel(caller: Viewer, context: Shared, ticket: str) -> None:
    """The search that was given this `ticket` then answers with what it has."""
    running = [
        event for event, own in list(context.searches.items()) if own == (caller.name, ticket)
    ]
    if not running:
        raise HTTPException(404, "No search with that ticket is running.")
    for event in running:
        event.set()


@router.get("/search/library")
def library(_: Viewer) -> dict[str, dict[str, Any]]:
    return {name: graphs.read_graph(file).written() for name, file in graphs.library().items()}


@router.get("/areas")
def areas(_: Viewer, archive: Opened) -> dict[str, Area]:
    return AREAS.every(archive.catalogue)


@router.post("/areas/{name}", status_code=204)
def add_area(caller: Investigator, archive: Opened, name: str, area: Area) -> None:
    archive.require_camera(area.camera)
    with archive.whole() as whole:
        save_area(whole, name, area)
    caller.audit("area.add", name=name, area=area)


@router.delete("/areas/{name}", status_code=204)
def remove_area(caller: Investigator, archive: Opened, name: str) -> None:
    AREAS.get(archive.catalogue, name)
    with archive.whole() as whole:
        AREAS.remove(whole.catalogue, name)
    caller.audit("area.remove", name=name)


@router.get("/examples", response_model_exclude_unset=True)
def examples(_: Viewer, archive: Opened) -> dict[str, Example]:
    return EXAMPLES.every(archive.catalogue)


@router.post("/examples/{name}", status_code=204)
def add_example(caller: Investigator, archive: Opened, name: str, example: Example) -> None:
    archive.require_tracks([*example.right_tracks, *example.wrong])
    with archive.whole() as whole:
        save_example(whole, name, example)
    caller.audit("example.add", name=name, example=example)


@router.delete("/examples/{name}", status_code=204)
def remove_example(caller: Investigator, archive: Opened, name: str) -> None:
    EXAMPLES.get(archive.catalogue, name)
    with archive.whole() as whole:
        EXAMPLES.remove(whole.catalogue, name)
    caller.audit("example.remove", name=name)
