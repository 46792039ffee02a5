"""Rollouts as users are shown them, from the command line and from the API."""

import sqlite3
from dataclasses import dataclass
from typing import Literal

from camtrail_central.enrolment import LOCAL_BOX
from camtrail_central.fleet import rollouts, stages, status
from camtrail_central.views import iso
from camtrail_wire.clock import utc_ms
from camtrail_wire.pushes import PushKind


@dataclass(frozen=True, slots=True)
class BoxProgress:
    box: str
    state: rollouts.MemberState | Literal["waiting", "away", "left out"]
    stage: int | None
    why: str


@dataclass(frozen=True, slots=True)
class RolloutStatus:
    rollout: int
    kind: PushKind
    what: str
    state: rollouts.State
    stage: int
    why: str
    pushed: str
    pushed_by: str
    boxes: list[BoxProgress]


def rollout_views(catalogue: sqlite3.Connection, number: int | None = None) -> list[RolloutStatus]:
    """Newest first."""
    chosen = rollouts.every(catalogue) if number is None else [rollouts.one(catalogue, number)]
    boxes = [box for box in status.boxes(catalogue, utc_ms()) if box.name != LOCAL_BOX]
    return [
        RolloutStatus(
            *(each.id, each.push.load.kind, each.push.load.label, each.state, each.stage),
            *(each.why or _awaited(each), iso(each.pushed_ms), each.pushed_by),
            [_progress(each, box) for box in stages.addressed(each, boxes)],
        )
        for each in reversed(chosen)
    ]


def _awaited(rollout: rollouts.Rollout) -> str:
    begun = any(member.state not in stages.FAILED for member in rollout.members.values())
    idle = rollout.state == "running" and not begun
    return "It waits for a first box that suits it, is connected and watches a camera." * idle


def _progress(rollout: rollouts.Rollout, box: status.Box) -> BoxProgress:
    member = rollout.members.get(box.key)
    if member and member.state not in stages.AWAITED:
        return BoxProgress(box.name, member.state, member.stage, member.why)
    if why := stages.unsuited(rollout, box):
        return BoxProgress(box.name, "left out", None, why)
    if box.state != "connected":
        return BoxProgress(box.name, "away", None, "")
    if member and rollout.state in ("running", "done"):
        return BoxProgress(box.name, member.state, member.stage, "")
    return BoxProgress(box.name, "waiting", None, "")
