"""Rules, events and alerts, from the options of their commands."""

import base64
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from camtrail_central.events import alerts, desk, views
from camtrail_central.events.alert_views import alert_view
from camtrail_central.events.forms import MOST_PICTURE_CHARACTERS, Rule
from camtrail_central.events.rules import rule_named
from camtrail_central.search.forms import Filters
from camtrail_central.search.saved import tidy
from camtrail_central.search.scope import Budget
from camtrail_tools.output import say, show
from camtrail_tools.signals import stop_on_signal
from camtrail_tools.site import Site, operator
from camtrail_tools.watched import watched
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import checked, read_json, read_toml

Options = dict[str, Any]


def _given(options: Options) -> Options:
    return {name: value for name, value in options.items() if value is not None}


def list_events(
    site: Site, asked: Options, per: Literal["hour", "day"] | None, limit: int | None, as_json: bool
) -> None:
    filters = checked(views.EventFilters, _given(asked), "In the options")
    site.audit("search.events", **_given(asked))
    with watched(site) as (archive, _):
        desk.require_known(archive, filters)
        if per is None:
            _show(views.latest_events(archive, filters, limit or -1)[::-1], as_json)
            return
        columns = {
            name: attrgetter(name) for name in ("start", "rule", "camera", "direction", "count")
        }
        show(views.counts(archive, filters, per), as_json, dict(columns), "There are no events.")


def _show(events: list[views.EventView], as_json: bool) -> None:
    columns = {name: attrgetter(name) for name in ("kind", "camera", "start", "end", "person")}
    more = {"score": lambda each: f"{each.score:.2f}", "why": lambda each: "; ".join(each.why)}
    show(events, as_json, {**columns, **more}, "There are no events.")


def read_rule(file: Path) -> Rule:
    if file.suffix.lower() not in (".json", ".toml"):
        raise CamtrailError(
            f"The name of a rule's file, such as {file}, must end in .json or .toml."
        )
    if file.is_file() and file.stat().st_size > 2 * MOST_PICTURE_CHARACTERS:
        raise CamtrailError(
            f"{file} is too large: a rule may have {2 * MOST_PICTURE_CHARACTERS:,} bytes."
        )
    return (read_json if file.suffix.lower() == ".json" else read_toml)(file, Rule)


def save_rule(site: Site, name: str, rule: Rule | None) -> None:
    site.audit(
        "search.rule" if rule else "rule.remove",
        name=name,
        **(rule.without_picture() if rule else {}),
    )
    with watched(site) as (archive, watcher):
        desk.save(archive, watcher, name, rule)


def arm(site: Site, name: str, like: Path | None, words: str | None, when: Options) -> None:
    if like and words:
        raise CamtrailError("--like and --words are two searches. Give one.")
    if when["hours"] is not None and len(when["hours"]) != 2:
        raise CamtrailError("--hours takes two times, such as 18:00-07:00.")
    with site.archive() as archive:
        if like or words:
            if any(each.name == tidy(name) for each in desk.listed(archive)):
                raise CamtrailError(f"The rule {name!r} exists. Remove it first.")
            watch = (
                {"type": "picture", "picture": _picture(site, like)}
                if like
                else {"type": "phrase", "text": words}
            )
            fields: Options = {"watch": watch}
        else:
            fields = rule_named(archive.catalogue, name).written()
    alert = _given(when | {"level": (fields.get("alert") or {}).get("level")})
    save_rule(site, name, checked(Rule, fields | {"on": True, "alert": alert}, "In the options"))


def remove(site: Site, name: str) -> None:
    with site.archive() as archive:
        rule = desk.named(archive, name)
    if rule.built_in and not rule.changed:
        raise CamtrailError(f"The rule {name!r} is built in. To end its alerts, disarm it.")
    save_rule(site, name, None)
    say(f"Restored the built-in rule {name}." if rule.built_in else f"Removed the rule {name}.")


def disarm(site: Site, name: str) -> None:
    with site.archive() as archive:
        rule = rule_named(archive.catalogue, name)
    save_rule(site, name, rule.model_copy(update={"alert": None}))


def _picture(site: Site, file: Path) -> str:
    import cv2

    from camtrail_central.search.subject import subject
    from camtrail_models.pictures import read_picture

    crop = subject(read_picture(file), lambda: site.detector)
    shrink = min(1.0, 512 / max(crop.shape))
    small = cv2.resize(crop, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return base64.b64encode(cv2.imencode(".png", small)[1].tobytes()).decode()


def try_rule(site: Site, rule: Rule, asked: Options, as_json: bool) -> None:
    filters = checked(Filters, _given(asked), "In the options")
    site.audit("search.rule", **rule.without_picture())
    with watched(site) as (archive, watcher), stop_on_signal() as stop:
        budget = Budget(cancel=stop)
        _show(desk.trial(archive, watcher, rule, filters, budget)[::-1], as_json)
    if budget.ran_out:
        say("This answer is partial: the trial was stopped. The latest footage went first.")


def handle(folder: Path, alert: int, action: alerts.Action, why: str, for_s: float = 0) -> None:
    site = Site(folder)
    with site.archive() as archive:
        alerts.act(archive, alert, action, operator().who, why, for_s)
        site.audit(f"alert.{action}", alert=alert, why=why)
        say(f"Alert {alert} is {alert_view(archive, alert).state}.")
