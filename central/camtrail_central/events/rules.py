"""The site's rules: those that are built in, as far as they are unchanged, and its own."""

import json
import re
import sqlite3
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.events import store
from camtrail_central.events.findings import Finding
from camtrail_central.events.forms import (
    AbandonedWatch,
    ExampleWatch,
    NoEntryWatch,
    PhraseWatch,
    PictureWatch,
    RouteWatch,
    Rule,
    SearchWatch,
    SpotWatch,
    Timers,
)
from camtrail_central.people.numbering import NotFoundError
from camtrail_central.search.forms import Area
from camtrail_central.search.graph.form import Graph, library, read_graph
from camtrail_central.search.saved import AREAS, DOORS, LINES, checked_name, note_change, tidy
from camtrail_models.arrays import Floats
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import checked

MOST_RULES = 10_000


def _built_in(description: str, *, alerts: bool = False, **watch: str) -> Rule:
    fields = {"description": description, "watch": watch}
    return Rule.model_validate({**fields, "alert": {}} if alerts else fields)


BUILT_IN = {
    "abandoned_object": _built_in(
        "Somebody leaves a thing, and goes.", alerts=True, type="abandoned"
    ),
    "person_runs": _built_in("Somebody runs.", alerts=True, type="graph", graph="person_runs"),
    "camera_view": _built_in(
        "A camera is covered, blurred, moved or swapped.", alerts=True, type="view"
    ),
    "camera_lost": _built_in("A camera or its box has fallen silent.", alerts=True, type="silence"),
    "removed_object": _built_in("Somebody takes a thing away.", type="removed"),
    "object_put": _built_in("Somebody puts a thing down.", type="put"),
    "people_meet": _built_in("Two people meet.", type="graph", graph="people_meet"),
    "people_split_up": _built_in("Two people part.", type="graph", graph="people_split_up"),
    "people_embrace": _built_in("Two people embrace.", type="graph", graph="people_embrace"),
    "loitering": _built_in("Somebody stays about for a minute.", type="graph", graph="loitering"),
    "opposing_flow": _built_in(
        "Somebody goes against the learned flow.", type="graph", graph="counterflow"
    ),
    "elevator_no_entry": _built_in("Somebody waits at a door, and lets it shut.", type="no_entry"),
}
BUILT_IN["opposing_flow"] = BUILT_IN["opposing_flow"].model_copy(update={"kind": "opposing_flow"})


@dataclass(frozen=True, eq=False)
class Standing:
    """A rule, with all that it names looked up."""

    name: str
    rule: Rule
    since_ms: int
    """What ended before this raises no alert."""
    cameras: frozenset[str] | None
    polygon: Floats | None
    line: Floats | None
    graph: Graph | None
    timers: list[tuple[Area, Timers]]
    names_an_area: bool
    """Whether its phrase may."""

    @classmethod
    def of(cls, catalogue: sqlite3.Connection, name: str, rule: Rule, since_ms: int = 0) -> Self:
        watch = rule.watch
        area, line, graph = (getattr(watch, field, None) for field in ("area", "line", "graph"))
        area = AREAS.get(catalogue, area) if isinstance(area, str) else area
        line = LINES.get(catalogue, line) if isinstance(line, str) else line
        drawn = [area, line, getattr(watch, "route", None), getattr(watch, "spot", None)]
        cameras = {each.camera for each in drawn if each}
        if len(cameras) > 1 or (rule.cameras and cameras - set(rule.cameras)):
            raise CamtrailError("A rule's cameras, area and line must agree on one camera.")
        if isinstance(watch, NoEntryWatch):
            cameras = {DOORS.get(catalogue, door).camera for door in watch.doors}
        timers = watch.areas.items() if isinstance(watch, AbandonedWatch) else ()
        return cls(
            *(name, rule, since_ms, frozenset(cameras or rule.cameras) or None),
            np.array(area.polygon) if area else None,
            np.array(line.points) if line else None,
            _from_library(graph) if isinstance(graph, str) else graph,
            [(AREAS.get(catalogue, each), own) for each, own in timers],
            isinstance(watch, PhraseWatch) and _names_an_area(catalogue, watch.text),
        )

    def watches(self, camera: str) -> bool:
        return self.cameras is None or camera in self.cameras

    def as_events(self, found: list[Finding]) -> list[Finding]:
        """As they would be stored, in order of time."""
        kind = self.rule.event_kind
        return [replace(each, kind=each.kind or kind) for each in store.distinct(found)]

    @property
    def compares_looks(self) -> bool:
        nodes = self.graph.nodes.values() if self.graph else ()
        likened = isinstance(self.rule.watch, PictureWatch | ExampleWatch | PhraseWatch)
        return likened or any(node.like for node in nodes)

    @property
    def is_drawn(self) -> bool:
        """Whether it rests on places in the picture, which a changed view makes void."""
        nodes = self.graph.nodes.values() if self.graph else ()
        return (
            self.polygon is not None
            or self.line is not None
            or any(node.area for node in nodes)
            or self.names_an_area
            or isinstance(self.rule.watch, RouteWatch | SpotWatch | NoEntryWatch)
        )


def _names_an_area(catalogue: sqlite3.Connection, text: str) -> bool:
    names, text = catalogue.execute("SELECT name FROM areas").fetchall(), tidy(text)
    return any(all(word in text for word in re.findall(r"\w+", name)) for (name,) in names)


def _from_library(name: str) -> Graph:
    if name not in library():
        raise CamtrailError(f"There is no graph {name!r} in the library: {', '.join(library())}.")
    return read_graph(library()[name])


def written_out(rule: Rule) -> dict[str, Any]:
    """With a graph of the library in place of its name, so that it can be changed."""
    written = rule.written()
    if isinstance(name := getattr(rule.watch, "graph", None), str):
        written["watch"]["graph"], written["kind"] = _from_library(name).written(), rule.event_kind
    return written


def stored_rules(catalogue: sqlite3.Connection) -> dict[str, tuple[Rule, int]]:
    """Each with the time at which it was last armed."""
    rows = catalogue.execute("SELECT name, body, since_ms FROM rules ORDER BY name")
    own = {name: (Rule.model_validate_json(body), since_ms) for name, body, since_ms in rows}
    return {name: (rule, 0) for name, rule in BUILT_IN.items()} | own


def rule_named(catalogue: sqlite3.Connection, name: str) -> Rule:
    if tidy(name) not in (every := stored_rules(catalogue)):
        raise NotFoundError(f"There is no rule {name!r}.")
    return every[tidy(name)][0]


def put_rule(archive: Archive, name: str, rule: Rule | None) -> None:
    """None removes it, or restores one that is built in.

    Unless it is a saved search, its events are then found afresh in all the footage.
    """
    catalogue, name = archive.catalogue, checked_name(name)
    with transaction(catalogue):
        every, now_ms = stored_rules(catalogue), utc_ms()
        old = rule_named(catalogue, name) if rule is None or name in every else None
        if old is None and len(every) >= MOST_RULES:
            raise CamtrailError(f"A site may have {MOST_RULES:,} rules.")
        catalogue.execute("DELETE FROM rules WHERE name = ?", (name,))
        if rule := rule or BUILT_IN.get(name):
            query = "INSERT INTO rules VALUES (?, ?, ?, NULL)"
            catalogue.execute(query, (name, _body(rule), now_ms))
        note_change(catalogue)
        if rule and (not rule.on or (old and _finds(old) == _finds(rule))):
            return
        catalogue.execute("DELETE FROM unwatched WHERE rule = ?", (name,))
        store.drop_events(catalogue, "rule = ? AND alert IS NULL", (name,))
        if rule and (name in BUILT_IN or not isinstance(rule.watch, SearchWatch)):
            standing = Standing.of(catalogue, name, rule)
            footage = catalogue.execute("SELECT camera, start_ms, end_ms FROM footage").fetchall()
            catalogue.executemany(
                "INSERT INTO unwatched VALUES (NULL, ?, ?, ?, ?)",
                ((*row, name) for row in footage if standing.watches(row[0])),
            )


def note_trouble(catalogue: sqlite3.Connection, name: str, why: str) -> None:
    if name in BUILT_IN:
        query = "INSERT OR IGNORE INTO rules VALUES (?, ?, 0, NULL)"
        catalogue.execute(query, (name, _body(BUILT_IN[name])))
    catalogue.execute("UPDATE rules SET trouble = ? WHERE name = ?", (why, name))


def _body(rule: Rule) -> str:
    """One that could not be read back would keep every rule from being read."""
    body = rule.model_dump_json(by_alias=True, exclude_unset=True)
    checked(Rule, json.loads(body), "In the rule")
    return body


def _finds(rule: Rule) -> object:
    return rule.model_dump(exclude={"alert", "description"})
