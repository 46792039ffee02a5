"""Commands for retention, erasure, backup and restore."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from camtrail_tools.commands import cases
from camtrail_tools.commands.options import DEFAULT_SITE, Json, SiteFolder
from camtrail_tools.output import counted, say, show, spinner
from camtrail_wire.clock import utc_ms

app = typer.Typer()
retention = typer.Typer(help="How long records are kept.", no_args_is_help=True)
app.add_typer(retention, name="retention")
app.add_typer(cases.app, name="cases")

LOCK_WAIT_S = 3600.0

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def _confirm(yes: bool, question: str) -> None:
    from camtrail_wire.errors import CamtrailError

    if not (yes or (sys.stdin.isatty() and typer.confirm(question, err=True))):
        raise CamtrailError(f"{question} Nothing was changed. To go ahead, pass --yes.")


@retention.command("show")
def show_retention(site: SiteFolder = DEFAULT_SITE, as_json: Json = False) -> None:
    """Say how long records are kept, and when each day's expire."""
    from camtrail_central.privacy.retention import retention_view
    from camtrail_tools.site import Site

    with closing(Site(site).open_archive()) as archive:
        now = retention_view(archive)
    embeddings = counted(now.embedding_days or now.days, "day")
    say(f"Records are kept for {counted(now.days, 'day')}, and their embeddings for {embeddings}.")
    if now.clock_doubt:
        say(now.clock_doubt)
    show(
        now.shards,
        as_json,
        {
            "arrived": lambda shard: shard.day,
            "MB": lambda shard: f"{shard.bytes / 1e6:,.1f}",
            "embeddings": lambda shard: "kept" if shard.embeddings else "expired",
            "expires": lambda shard: shard.expires,
        },
        "There are no records.",
    )


@retention.command("set")
def set_retention(
    days: Annotated[int | None, typer.Option(metavar="N", help="Keep records so long.")] = None,
    embedding_days: Annotated[
        int | None, typer.Option(metavar="N", help="Keep embeddings so long. 0 is like records.")
    ] = None,
    yes: Yes = False,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Change how long records are kept, counted from their arrival."""
    from camtrail_central.privacy.retention import RETENTION, Retention, retention_view
    from camtrail_tools.site import Site
    from camtrail_wire.toml_files import checked

    place = Site(site)
    with closing(place.open_archive()) as archive:
        fields = RETENTION.get(archive.catalogue).model_dump()
        fields |= {} if days is None else {"days": days}
        fields |= {} if embedding_days is None else {"embedding_days": embedding_days or None}
        policy = checked(Retention, fields, "In the options")
        if due := retention_view(archive, policy).due_days:
            _confirm(yes, f"Delete the records and video of {counted(due, 'day')} for good?")
        place.audit("retention.set", **fields)
        RETENTION.set(archive.catalogue, policy)
    apply(site=site)


@retention.command()
def apply(
    trust_clock: Annotated[
        bool, typer.Option("--trust-clock", help="The clock is right, however far it has leapt.")
    ] = False,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Delete what is past its time. A running central does so by itself."""
    from camtrail_central.index.keeper import Keeper
    from camtrail_central.privacy import clock, upkeep
    from camtrail_central.privacy.retention import is_due
    from camtrail_tools.site import Site

    place = Site(site)
    with closing(place.open_archive()) as archive, spinner("Applying retention"):
        if trust_clock:
            place.audit("retention.trust_clock")
            clock.trust(archive.catalogue, utc_ms())
        was_due = is_due(archive)
        upkeep.tend(archive, Keeper(place.central), LOCK_WAIT_S)
    with place.archive(learn=was_due):  # the layout holds averages of the looks that have gone
        show_retention(site)


@app.command()
def erase(
    person: Annotated[int | None, typer.Argument(metavar="[PERSON]", help="Their id.")] = None,
    tracks: Annotated[
        list[int] | None,
        typer.Option("--track", min=0, max=2**63 - 1, metavar="N", help="This track too."),
    ] = None,
    yes: Yes = False,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """Erase a person's records, at central and on the boxes. It shows what would go, and asks."""
    from camtrail_central.index.keeper import Keeper
    from camtrail_central.privacy import erasure, reports, upkeep
    from camtrail_tools.erasing import preview_lines
    from camtrail_tools.site import Site, operator
    from camtrail_wire.errors import CamtrailError

    if person is None and not tracks:
        raise CamtrailError("Name a person, or a --track.")
    place = Site(site)
    with place.archive() as archive:
        shown = reports.preview(archive, person, tracks or [])
        place.audit("view.erasure", person=person, tracks=tracks)
        erasure.refuse_if_held(archive, shown.tracks)
        say("\n".join(preview_lines(shown)))
        _confirm(yes, f"Erase {counted(len(shown.tracks), 'track')} for good?")
        number = erasure.begin(archive, shown.tracks, operator().who)
        place.audit("person.erase", erasure=number, tracks=shown.tracks)
        with spinner("Overwriting"):
            upkeep.finish_erasures(archive, Keeper(place.central), LOCK_WAIT_S)
    with place.archive(learn=True) as archive:  # the layout holds averages of their looks
        upkeep.tend(archive, Keeper(place.central), LOCK_WAIT_S)
    erasures(number, site, as_json)


@app.command()
def erasures(
    number: Annotated[int | None, typer.Argument(metavar="[N]", help="Report on this one.")] = None,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """List the erasures, or say which boxes, video and backups one has not reached."""
    from camtrail_central.privacy import reports
    from camtrail_central.video.rings import nobody
    from camtrail_tools.erasing import report_lines
    from camtrail_tools.site import Site

    with closing(Site(site).open_archive()) as archive:
        if number is None:
            found = reports.erasures(archive.catalogue)
        else:
            found = [report := reports.report(archive, number, nobody)]
            if not as_json:
                print("\n".join(report_lines(report)))
                return
    show(
        found,
        as_json,
        {
            "id": lambda each: each.id,
            "asked": lambda each: each.asked,
            "by": lambda each: each.who,
            "tracks": lambda each: each.tracks,
            "done": lambda each: each.done or "not yet",
        },
        "Nobody has been erased.",
    )


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="Where the site's backups are kept.")],
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Add a backup of the site to a folder, keys included. Central may be running."""
    from camtrail_central.privacy.backup import make_backup
    from camtrail_tools.backing_up import site_files
    from camtrail_tools.site import Site

    place = Site(site)
    place.open_archive().close()  # or a mistyped site would be made, and backed up
    with spinner("Backing up"):
        made = make_backup(place.central, site_files(place), folder)
    place.audit("site.backup", backup=made)
    say("It holds central's secret key and people's records, and is not encrypted.")
    print(made)


@app.command()
def restore(
    source: Annotated[
        Path, typer.Argument(metavar="BACKUP", help="A backup, or a folder of them for its latest.")
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Set aside the site that is there.")
    ] = False,
    ledgers: Annotated[
        list[Path] | None,
        typer.Option("--erasures", metavar="FILE", help="Obey this list of erasures too."),
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Make a site from a backup. Erasures still hold, and the boxes refill the gap."""
    from camtrail_central.privacy import restore as restoring
    from camtrail_central.views import iso
    from camtrail_tools.site import operator

    with spinner("Restoring"):  # with no `Site`, since the settings may be what is damaged
        done = restoring.restore(
            source, site / "central", operator(), ledgers or (), replace=replace
        )
    say(f"{site} is as it was at {iso(done.made_ms)}.")
    if done.erased_since:
        say(f"Left out: {counted(done.erased_since, 'track')} erased since then.")
    if done.set_aside:
        say(f"The site as it stood is in {done.set_aside}. Retention does not reach it there.")
    if done.standing_ms:
        say(f"Accounts, tokens, box keys and masks are as they were at {iso(done.standing_ms)}.")
    else:
        say(
            "There is no access-* file as new as this backup beside it, so every API token has "
            "ended. Remove the accounts, revoke the boxes and draw the masks that you had since."
        )
    say("Check the policies, the retention and the holds, and then start central.")
