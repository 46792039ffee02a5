"""Which box gets a push when: one, then a share, then the rest, while all so far are well."""

import math
from collections.abc import Sequence
from dataclasses import replace

from camtrail_central.fleet.rollouts import Member, Rollout
from camtrail_central.fleet.status import SILENT_MS, Box
from camtrail_wire.pushes import Offer, Recall, Updates

LAST_STAGE = 3
WAY_BACK_S = 900.0  # beyond its trial, for a box to roll back and be heard again
AWAITED = ("offered", "fetching")
FAILED = ("refused", "rolled back", "faltered")
_OPEN = ("running", "done")
_WELL = ("watched", "lowered")
_SILENT = Updates("-")

Soaks = dict[tuple[int, str], tuple[str, int]]
"""For a rollout and a box: a run of its software, and since when that has been seen to be well."""


def unsuited(rollout: Rollout, box: Box) -> str | None:
    """Why `box` is not to have it. One that has never reported is given the benefit of doubt."""
    load, said = rollout.push.load, _said(box)
    if box.health is None:
        return None
    if box.health.updates is None:
        return "It takes no pushes."
    if load.target and not said.target:
        return "It cannot take software, since it was not installed from a bundle."
    if load.target and load.target != said.target:
        return f"It needs software for {said.target}."
    if said.newest.get(load.kind, 0) > rollout.push.serial:
        return "It has had a later push."
    return None


def addressed(rollout: Rollout, boxes: Sequence[Box]) -> list[Box]:
    only = set(rollout.plan.only)
    in_service = (box for box in boxes if box.state not in ("revoked", "replaced"))
    return [box for box in in_service if not only or box.key in only]


def step(rollout: Rollout, boxes: Sequence[Box], soaks: Soaks, now_ms: int) -> Rollout:
    """`rollout`, brought up to date with the boxes' last words. This keeps `soaks` too."""
    own = {box.key: box for box in addressed(rollout, boxes)}
    members, state, why = dict(rollout.members), rollout.state, rollout.why
    for key in sorted(members.keys() & own.keys()):
        before = members[key]
        members[key] = now = _judged(rollout, before, own[key], soaks, now_ms)
        if now.state in FAILED and now.state != before.state and state in _OPEN:
            verb = "refused it" if now.state == "refused" else now.state
            state, why = "halted", f"{own[key].name} {verb}: {now.why}"
    rollout = replace(rollout, members=members, state=state, why=why)
    suited = [box for box in own.values() if not unsuited(rollout, box)]
    return _widened(rollout, suited) if state in _OPEN else rollout


def order_for(box: Box, rollouts: Sequence[Rollout]) -> Offer | Recall | None:
    """One thing at a time, oldest first, and of each kind only the latest that has reached it."""
    offers: dict[object, Offer] = {}
    for rollout in rollouts:
        member, push = rollout.members.get(box.key), rollout.push
        if member is None:
            continue
        if rollout.state == "rolled back":
            if _said(box).running.get(push.load.kind) == push.serial and member.state != "stuck":
                return Recall(push.serial)
        elif rollout.state in _OPEN and member.state in AWAITED and not unsuited(rollout, box):
            offers[push.load.signer or push.load.kind] = rollout.offer
    return min(offers.values(), key=lambda offer: offer.serial, default=None)


def _said(box: Box) -> Updates:
    return (box.health and box.health.updates) or _SILENT


def _watched(box: Box) -> list[str]:
    return [each.name for each in box.cameras if each.health and each.health.connected]


def _judged(rollout: Rollout, member: Member, box: Box, soaks: Soaks, now_ms: int) -> Member:
    push, outcome = rollout.push, _said(box).outcomes.get(rollout.push.serial)
    if outcome and outcome.state in ("recalled", "stuck"):
        return replace(member, state=outcome.state, why=outcome.why)
    if outcome is None and member.state in ("trying", "soaking") and _said(box) is not _SILENT:
        return replace(member, state="faltered", why="It has lost its record of this push.")
    if outcome is None or member.state in (*FAILED, "healthy"):
        return member
    if outcome.state == "healthy" and push.load.kind != "key":  # a key changes nothing that runs
        return _soaked(rollout, replace(member, state="soaking", why=""), box, soaks, now_ms)
    overdue_ms = (box.heard_ms or 0) + 1000 * (push.patience_s + push.hold_s + WAY_BACK_S)
    if outcome.state == "trying" and box.state == "silent" and now_ms > overdue_ms:
        return replace(member, state="faltered", why="It has been silent since it began its trial.")
    cameras = _watched(box) if outcome.state == "fetching" else []
    return replace(member, cameras=cameras or member.cameras, state=outcome.state, why=outcome.why)


def _soaked(rollout: Rollout, member: Member, box: Box, soaks: Soaks, now_ms: int) -> Member:
    """Any hitch or restart begins the soak anew, and a fault that lasts a minute ends it."""
    place, own = (rollout.id, box.key), [c for c in box.cameras if c.name in member.cameras]
    if box.state == "silent":
        return replace(member, state="faltered", why="It has fallen silent.")
    for camera in own:
        if camera.since_ms is not None and now_ms - camera.since_ms >= SILENT_MS:
            return replace(member, state="faltered", why=f"It no longer watches {camera.name}.")
    run, since_ms = soaks.pop(place, ("", now_ms))
    storing = box.health and box.health.store not in ("locked", "failing")
    if box.state != "connected" or not storing or any(c.state not in _WELL for c in own):
        return member
    since_ms = since_ms if run == _said(box).run else now_ms
    if (box.heard_ms or 0) >= since_ms + 1000 * rollout.plan.soak_s:
        return replace(member, state="healthy")
    soaks[place] = _said(box).run, since_ms
    return member


def _widened(rollout: Rollout, suited: list[Box]) -> Rollout:
    """A box that is away, and has not begun to try it, keeps nobody waiting."""
    members, plan, stage = dict(rollout.members), rollout.plan, rollout.stage
    here = [box for box in suited if box.state == "connected" and box.health]
    present = {box.key for box in here}
    states = [
        member.state
        for box in suited
        if (member := members.get(box.key))
        and member.state not in FAILED
        and (member.state not in AWAITED or box.key in present)
    ]
    # A box that watches nothing proves little, so it is not among the first.
    free = [b for b in here if b.key not in members and (stage == LAST_STAGE or _watched(b))]
    if stage == 1 and plan.first and plan.first not in members:
        free = [box for box in free if box.key == plan.first]
    quota = (1, math.ceil(plan.share * len(suited)), len(suited))[stage - 1]
    picked = free[: max(0, quota - len(states))]
    members |= {box.key: Member(stage, _watched(box)) for box in picked}
    rollout = replace(rollout, members=members)
    if picked or rollout.state == "done" or set(states) != {"healthy"}:
        return rollout
    return (
        replace(rollout, stage=stage + 1) if stage < LAST_STAGE else replace(rollout, state="done")
    )
