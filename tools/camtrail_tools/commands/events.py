"""Commands for events, rules and alerts."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Json, Limit, SiteFolder
from camtrail_tools.output import say, show

app = typer.Typer()
rules = typer.Typer(
    help="What the site watches for, and what raises an alert.", no_args_is_help=True
)
alerts = typer.Typer(help="See alerts, and say what was done about them.", no_args_is_help=True)
app.add_typer(rules, name="rules")
app.add_typer(alerts, name="alerts")


class Period(StrEnum):
    HOUR = "hour"
    DAY = "day"


Only = Annotated[
    list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this camera.")
]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Only from this time (ISO 8601).")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Only until this time.")]
RuleFile = Annotated[Path, typer.Argument(metavar="FILE", help="A rule, in TOML or JSON.")]
Why = Annotated[str, typer.Option(metavar="TEXT", help="The reason, for the record.")]


@app.command()
def events(
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="Only this kind.")
    ] = None,
    rule: Annotated[str | None, typer.Option(metavar="NAME", help="Only this rule's.")] = None,
    person: Annotated[int | None, typer.Option(metavar="ID", help="Only this person's.")] = None,
    cameras: Only = None,
    since: Since = None,
    until: Until = None,
    per: Annotated[Period | None, typer.Option(help="Count them, for each hour or day.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=2**62, metavar="N", help="Only the latest N.")
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """List what the rules have found, in order of time."""
    from camtrail_tools import ruling
    from camtrail_tools.site import Site

    asked = {
        "kinds": kinds,
        "rule": rule,
        "person": person,
        "cameras": cameras,
        "since": since,
        "until": until,
    }
    ruling.list_events(Site(site), asked, per.value if per else None, limit, as_json)


@rules.command("list")
def list_rules(site: SiteFolder = DEFAULT_SITE, as_json: Json = False) -> None:
    """List the built-in rules, the site's own, and its saved searches."""
    from camtrail_central.events import desk
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        found = desk.listed(archive)
    columns = {
        "name": lambda each: each.name,
        "kind": lambda each: each.kind,
        "state": lambda each: (
            "off"
            if not each.rule.get("on", True)
            else "on"
            if each.rule.get("alert") is None
            else "alerts"
        ),
        "about": lambda each: each.trouble or each.rule.get("description"),
    }
    show(found, as_json, columns, "There are none.")


@rules.command("show")
def show_rule(name: str, site: SiteFolder = DEFAULT_SITE) -> None:
    """Print a rule as JSON, with its graph written out, to change and add again."""
    from camtrail_central.events.rules import rule_named, written_out
    from camtrail_tools.site import Site

    with Site(site).archive() as archive:
        print(
            json.dumps(
                written_out(rule_named(archive.catalogue, name)), indent=2, ensure_ascii=False
            )
        )


@rules.command("add")
def add_rule(name: str, file: RuleFile, site: SiteFolder = DEFAULT_SITE) -> None:
    """Add a rule, or replace the one of that name."""
    from camtrail_tools import ruling
    from camtrail_tools.site import Site

    ruling.save_rule(Site(site), name, ruling.read_rule(file))
    say(f"Saved the rule {name}.")


@rules.command("arm")
def arm_rule(
    name: str,
    like: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Make it a new rule for this person.")
    ] = None,
    words: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Make it a new rule for this phrase.")
    ] = None,
    cameras: Only = None,
    hours: Annotated[
        str | None, typer.Option(metavar="FROM-TO", help="Such as 18:00-07:00.")
    ] = None,
    days: Annotated[
        list[str] | None, typer.Option("--day", metavar="DAY", help="Such as sat.")
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Have a rule or a saved search raise alerts, in chosen cameras and hours."""
    from camtrail_tools import ruling
    from camtrail_tools.site import Site

    ruling.arm(
        Site(site),
        name,
        like,
        words,
        {"cameras": cameras, "hours": hours and hours.split("-"), "days": days},
    )
    say(f"Armed the rule {name}.")


@rules.command("disarm")
def disarm_rule(name: str, site: SiteFolder = DEFAULT_SITE) -> None:
    """Have a rule find its events without raising alerts."""
    from camtrail_tools import ruling
    from camtrail_tools.site import Site

    ruling.disarm(Site(site), name)
    say(f"Disarmed the rule {name}.")


@rules.command("remove")
def remove_rule(name: str, site: SiteFolder = DEFAULT_SITE) -> None:
    """Remove a rule, or restore one that is built in."""
    from camtrail_tools import ruling
    from camtrail_tools.site import Site

    ruling.remove(Site(site), name)


@rules.command("try")
def try_rule(
    file: RuleFile,
    cameras: Only = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 1000,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """Run a rule over history. Nothing is stored, and nobody is alerted."""
    from camtrail_tools import ruling
    from camtrail_tools.site import Site

    asked = {"cameras": cameras, "since": since, "until": until, "limit": limit}
    ruling.try_rule(Site(site), ruling.read_rule(file), asked, as_json)


@alerts.command("list")
def list_alerts(site: SiteFolder = DEFAULT_SITE, limit: Limit = 50, as_json: Json = False) -> None:
    """List the latest alerts."""
    from camtrail_central.events.alert_views import latest_alerts
    from camtrail_tools.site import Site
    from camtrail_tools.watched import watched

    with watched(Site(site)) as (archive, _):
        found = latest_alerts(archive, [], limit)
    columns = {
        "alert": lambda each: each.id,
        "raised": lambda each: each.raised,
        "kind": lambda each: each.kind,
        "camera": lambda each: each.camera,
        "level": lambda each: each.level,
        "state": lambda each: each.state,
        "person": lambda each: each.event.person,
    }
    show(found, as_json, columns, "There are no alerts.")


@alerts.command()
def acknowledge(alert: int, why: Why = "", site: SiteFolder = DEFAULT_SITE) -> None:
    """Say that somebody is seeing to it."""
    from camtrail_tools import ruling

    ruling.handle(site, alert, "acknowledge", why)


@alerts.command()
def snooze(
    alert: int,
    minutes: Annotated[int, typer.Option(min=1, max=1440, metavar="N", help="For how long.")] = 15,
    why: Why = "",
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Quiet it, and its rule in its camera, for a while."""
    from camtrail_tools import ruling

    ruling.handle(site, alert, "snooze", why, 60 * minutes)


@alerts.command()
def dismiss(alert: int, why: Why, site: SiteFolder = DEFAULT_SITE) -> None:
    """Close it."""
    from camtrail_tools import ruling

    ruling.handle(site, alert, "dismiss", why)


@alerts.command()
def reopen(alert: int, why: Why = "", site: SiteFolder = DEFAULT_SITE) -> None:
    """Make it new again."""
    from camtrail_tools import ruling

    ruling.handle(site, alert, "reopen", why)
