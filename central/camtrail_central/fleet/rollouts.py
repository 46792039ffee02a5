"""Rollouts as the catalogue holds them, and what an admin can do to one."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, msgpack

from camtrail_central.enrolment import central_seed_file
from camtrail_central.fleet import status
from camtrail_central.people.numbering import NotFoundError
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from camtrail_wire.errors import CamtrailError
from camtrail_wire.keys import own_keys, own_seed
from camtrail_wire.pushes import Load, Offer, Push
from camtrail_wire.signing import opened, sign, signer_of

State = Literal["running", "halted", "done", "rolled back", "superseded"]
"""One that is `done` is still given to boxes that return or join."""
MemberState = Literal[
    "offered",
    "fetching",
    "trying",
    "soaking",
    "healthy",
    "refused",
    "rolled back",
    "faltered",
    "recalled",
    "stuck",
]
Action = Literal["halt", "resume", "roll-back"]

_MOVES: dict[Action, tuple[tuple[State, ...], State]] = {
    "halt": (("running", "done"), "halted"),
    "resume": (("halted",), "running"),
    "roll-back": (("running", "halted", "done", "superseded"), "rolled back"),
}


class Plan(Struct, frozen=True):
    share: float = 0.1
    """Of the boxes, by the end of the second stage."""
    soak_s: float = 600
    first: str | None = None
    only: list[str] = []
    """These two hold keys."""


@dataclass(frozen=True, slots=True)
class Member:
    """A box that a rollout has picked."""

    stage: int
    cameras: list[str]
    state: MemberState = "offered"
    why: str = ""


@dataclass(frozen=True, slots=True)
class Rollout:
    id: int
    offer: Offer
    push: Push
    plan: Plan
    members: dict[str, Member]
    pushed_ms: int
    pushed_by: str
    state: State
    stage: int
    why: str


def files_folder(folder: Path) -> Path:
    return folder / "pushed"


def every(catalogue: sqlite3.Connection, where: str = "1") -> list[Rollout]:
    """Oldest first."""
    found = []
    for row in catalogue.execute(f"SELECT * FROM rollouts WHERE {where} ORDER BY id").fetchall():
        query = "SELECT key, stage, cameras, state, why FROM rollout_boxes WHERE rollout = ?"
        members = {
            key: Member(stage, json.loads(cameras), *rest)
            for key, stage, cameras, *rest in catalogue.execute(query, (row["id"],))
        }
        offer = msgpack.decode(row["offer"], type=Offer)
        push = msgpack.decode(offer.push, type=Push)
        plan = msgspec.json.decode(row["plan"], type=Plan)
        found.append(Rollout(row["id"], offer, push, plan, members, *row[4:]))
    return found


def one(catalogue: sqlite3.Connection, number: int) -> Rollout:
    for rollout in every(catalogue, f"id = {number:d}"):
        return rollout
    raise NotFoundError(f"There is no rollout {number}.")


def signed(
    catalogue: sqlite3.Connection,
    folder: Path,
    load: Load,
    seed: bytes | None,
    trial_s: tuple[float, float],
) -> Offer:
    """Under `seed`, or else central's own key. It is then checked as a box will check it."""
    seed = seed or own_seed(central_seed_file(folder))
    central_key = own_keys(central_seed_file(folder)).public
    handed = [each for each in every(catalogue) if each.push.load.signer]
    if waiting := [each.id for each in handed if each.state in ("running", "halted")]:
        raise CamtrailError(f"Rollout {waiting[0]} changes the signing key. Let it finish first.")
    if load.signer and (running := every(catalogue, "state = 'running'")):
        raise CamtrailError(f"Rollout {running[0].id} is under the old key. Let it finish first.")
    signer = next((e.push.load.signer for e in reversed(handed) if e.state == "done"), None)
    # A restored backup forgets handovers and serials, and a clock may be set back. Boxes don't.
    healths = (box.health for box in status.boxes(catalogue, utc_ms()) if box.health)
    said = [health.updates for health in healths if health.updates]
    forgotten = {updates.signer for updates in said} - {each.push.load.signer for each in handed}
    if signer_of(seed) in forgotten:
        signer = signer_of(seed)
    if signer_of(seed) != (signer or signer_of(own_seed(central_seed_file(folder)))):
        raise CamtrailError(
            f"The boxes trust only the key {signer.hex()[:16]}. Give its file as --key."
            if signer
            else "The boxes trust only central's key. `camtrail fleet push key` changes that."
        )
    known = [s for updates in said for s in updates.newest.values() if s < 2**52]
    (last,) = catalogue.execute("SELECT coalesce(max(serial), 0) FROM rollouts").fetchone()
    offer = sign(Push(1 + max(utc_ms(), last, *known), central_key, load, *trial_s), seed)
    opened(offer, central_key, signer)
    return offer


def begin(catalogue: sqlite3.Connection, offer: Offer, plan: Plan, by: str) -> int:
    """It supersedes those of its kind that are unfinished, and all but the last that is done."""
    load = msgpack.decode(offer.push, type=Push).load
    with transaction(catalogue):
        rivals = [
            each
            for each in every(catalogue, "state IN ('running', 'halted', 'done')")
            if (each.push.load.kind, each.push.load.target) == (load.kind, load.target)
            and (not plan.only or (each.plan.only and set(each.plan.only) <= set(plan.only)))
            and load.kind != "key"  # a new box must hear of each, since one signs for the next
        ]
        done = [each.id for each in rivals if each.state == "done" and each.plan.only == plan.only]
        values = offer.serial, msgpack.encode(offer), msgspec.json.encode(plan).decode()
        (number,) = catalogue.execute(
            """INSERT INTO rollouts (serial, offer, plan, pushed_ms, pushed_by)
            VALUES (?, ?, ?, ?, ?) RETURNING id""",
            (*values, utc_ms(), by),
        ).fetchall()[0]
        for each in rivals:
            if each.id not in done[-1:]:
                _set(catalogue, each.id, "superseded", f"Rollout {number} took its place.")
    return int(number)


def act(catalogue: sqlite3.Connection, number: int, action: Action, by: str) -> None:
    allowed, state = _MOVES[action]
    with transaction(catalogue):
        rollout = one(catalogue, number)
        if rollout.state not in allowed:
            raise CamtrailError(f"Rollout {number} is {rollout.state}, not {' or '.join(allowed)}.")
        taken = any(member.state != "refused" for member in rollout.members.values())
        if rollout.push.load.kind == "key" and action == "roll-back" and taken:
            raise CamtrailError(
                "A signing key cannot be rolled back, or central could take its place. Let the "
                "rollout finish, and then push another key."
            )
        _set(catalogue, number, state, "" if action == "resume" else f"It was {state} by {by}.")


def save(catalogue: sqlite3.Connection, before: Rollout, after: Rollout) -> bool:
    """False, with nothing written, if an admin has acted on it since `before` was read."""
    changed = [
        (after.id, key, each.stage, json.dumps(each.cameras), each.state, each.why)
        for key, each in after.members.items()
        if each != before.members.get(key)
    ]
    with transaction(catalogue):
        query = "UPDATE rollouts SET state = ?, stage = ?, why = ? WHERE id = ? AND state = ?"
        values = after.state, after.stage, after.why, after.id, before.state
        if not catalogue.execute(query, values).rowcount:
            return False
        catalogue.executemany("REPLACE INTO rollout_boxes VALUES (?, ?, ?, ?, ?, ?)", changed)
    return True


def clear_files(catalogue: sqlite3.Connection, folder: Path) -> None:
    """Delete the files that no box can be offered any more."""
    live = every(catalogue, "state IN ('running', 'halted', 'done')")
    needed = {file.sha256 for each in live for file in each.push.load.files.values()}
    for path in files_folder(folder).glob("*"):
        if path.name not in needed:
            path.unlink()


def _set(catalogue: sqlite3.Connection, number: int, state: State, why: str) -> None:
    catalogue.execute("UPDATE rollouts SET state = ?, why = ? WHERE id = ?", (state, why, number))
