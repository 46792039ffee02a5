"""Commands for the audit log."""

import json
import sys
from contextlib import closing
from typing import Annotated

import typer

from camtrail_tools.commands.options import DEFAULT_SITE, Json, Limit, SiteFolder
from camtrail_tools.output import counted, printable, say, show

app = typer.Typer(help="The record of who did what.", no_args_is_help=True)


@app.command("list")
def list_(
    who: Annotated[str | None, typer.Option(metavar="NAME", help="Only this account.")] = None,
    action: Annotated[str | None, typer.Option(metavar="WORD", help="Such as search.")] = None,
    case: Annotated[str | None, typer.Option(metavar="TEXT", help="Only this case.")] = None,
    text: Annotated[str | None, typer.Option(metavar="WORDS", help="Only with these.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Only from this time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only until then.")] = None,
    limit: Limit = 50,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print all of them as CSV.")] = False,
    site: SiteFolder = DEFAULT_SITE,
    as_json: Json = False,
) -> None:
    """List entries, latest first."""
    from camtrail_central.access import review
    from camtrail_tools.site import Site
    from camtrail_wire.toml_files import checked

    place = Site(site)
    given = {"who": who, "action": action, "case": case, "text": text}
    selection = checked(
        review.Selection, given | {"since": since, "until": until}, "In the options"
    )
    with closing(place.open_archive()) as archive:
        if as_csv:
            place.audit("export.audit", **selection.model_dump(exclude_none=True))
            sys.stdout.writelines(review.as_csv(place.central, selection))
            return
        found = review.entries(archive.catalogue, selection, limit)
    show(
        found,
        as_json,
        {
            "id": lambda entry: entry.id,
            "time": lambda entry: entry.time,
            "who": lambda entry: entry.who,
            "action": lambda entry: entry.action,
            "case": lambda entry: printable(entry.case),
            "reason": lambda entry: printable(entry.reason),
            "what": lambda entry: printable(json.dumps(entry.what, ensure_ascii=False)),
        },
        "There are no such entries.",
    )


@app.command()
def verify(
    head: Annotated[
        str | None, typer.Option(metavar="N:DIGEST", help="What an earlier run printed.")
    ] = None,
    site: SiteFolder = DEFAULT_SITE,
) -> None:
    """Check that no entry was changed or removed, and print the head to keep elsewhere."""
    from camtrail_central.access import review
    from camtrail_central.access.audit import Head
    from camtrail_tools.site import Site
    from camtrail_wire.errors import CamtrailError

    with closing(Site(site).open_archive()) as archive:
        found = review.verify(archive.folder, None if head is None else Head.parse(head))
    if found.faults:
        raise CamtrailError(f"The audit log is not whole. {' '.join(found.faults)}")
    say(f"The chain of {counted(found.entries, 'entry', 'entries')} is whole. Its head:")
    print(found.head)
