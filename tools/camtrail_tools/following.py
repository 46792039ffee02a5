"""Following a person from a terminal."""

import json
from dataclasses import asdict

from camtrail_central.matching_lock import is_running
from camtrail_central.people import handoff, site_layout
from camtrail_central.people.views import FollowView, HandoffView
from camtrail_tools.output import say
from camtrail_tools.signals import stop_on_signal
from camtrail_tools.site import Site
from camtrail_wire.clock import utc_ms

POLL_S = 0.25


def follow_person(site: Site, person: int, as_json: bool) -> None:
    with site.archive() as archive, stop_on_signal() as stop:
        site.audit("follow", person=person)
        layouts = site_layout.Current(archive.catalogue)
        before = {each.follow for each in handoff.whereabouts(archive, layouts.get(), 0)}
        number = handoff.follow(archive, person)

        def look() -> FollowView | None:
            everyone = handoff.whereabouts(archive, layouts.get(), utc_ms())
            return next((FollowView.of(each) for each in everyone if each.follow == number), None)

        try:
            said, heard = "", handoff.last_handoff(archive)
            while view := look():
                if as_json:
                    print(json.dumps([asdict(view)], indent=2))
                    return
                for news in map(HandoffView.of, handoff.handoffs(archive, heard)):
                    heard = news.id
                    if news.follow == number and news.kind == "arrived":
                        print(f"Arrived at {news.camera} at {news.time}.", flush=True)
                if (words := _in_words(view)) != said:
                    print(said := words, flush=True)
                if not is_running(site.central):
                    say("Central is not running, so there will be no more news.")
                    return
                if stop.wait(POLL_S):
                    return
            say("Somebody else has ended the follow.")
        finally:
            if number not in before and look():
                handoff.unfollow(archive, number)


def _in_words(view: FollowView) -> str:
    if view.state == "in_view":
        likely = ", ".join(f"{each.camera} ({each.chance:.0%})" for each in view.next)
        return f"Person {view.person} is in view of {view.last.camera}." + (
            likely and f" Next: {likely}."
        )
    left = f"Person {view.person} left {view.last.camera} at {view.last.end}"
    if view.state == "out_of_sight":
        return f"{left}, by a gate with no known link."
    return f"{left}, and is {view.state}:" + "".join(
        f"\n  {each.camera} ({each.chance:.0%}) from {each.earliest} to {each.latest}"
        for each in view.next
    )
