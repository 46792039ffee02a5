"""How a rollout goes through a fleet of twenty."""

from dataclasses import replace
from functools import partial

import pytest

from camtrail_central.fleet import rollouts, stages
from camtrail_central.fleet.rollouts import Plan, Rollout
from camtrail_central.fleet.status import Box, Camera, boxes
from camtrail_wire.errors import CamtrailError
from camtrail_wire.health import CameraHealth, Health
from camtrail_wire.pushes import Load, Offer, Outcome, Push, Recall, Updates
from camtrail_wire.signing import signer_of
from support.command import eventually

OFFER = Offer(7, b"", b"", b"")
SOAK_S = 600


class Fleet:
    def __init__(self):
        push = Push(7, b"", Load("settings", "slow"))
        self.rollout = Rollout(1, OFFER, push, Plan(0.25, SOAK_S), {}, 0, "", "running", 1, "")
        self.outcomes, self.away, self.blind, self.runs = {}, set(), {}, {}
        self.soaks, self.now_ms = {}, 10**9

    def box(self, n):
        outcomes = {7: Outcome(self.outcomes[n], "Why.")} if n in self.outcomes else {}
        running = {"settings": 7} if self.outcomes.get(n) == "healthy" else {}
        health = Health("1", updates=Updates(self.runs.get(n, "a"), "", {}, running, outcomes))
        state = "stream lost" if n in self.blind else "watched"
        camera = Camera("hall", state, self.blind.get(n), CameraHealth(n not in self.blind), None)
        heard = ("silent", 10**9) if n in self.away else ("connected", self.now_ms)
        return Box(f"box-{n}", str(n), *heard, health, [camera])

    def orders(self, after_s=0):
        self.now_ms += 1000 * after_s
        every = [self.box(n) for n in range(20)]
        for _ in range(4):
            self.rollout = stages.step(self.rollout, every, self.soaks, self.now_ms)
        return {n: o for n, box in enumerate(every) if (o := stages.order_for(box, [self.rollout]))}

    def offered(self, after_s=0):
        return list(self.orders(after_s))

    def take(self):
        """The boxes that have an offer come up healthy, and soak."""
        self.outcomes |= dict.fromkeys(taken := self.offered(), "healthy")
        assert self.offered() == self.offered(SOAK_S - 1) == []
        self.offered(1)
        return taken


@pytest.fixture
def fleet():
    return Fleet()


def test_one_box_then_a_share_then_the_rest_each_after_a_soak(fleet):
    assert [len(fleet.take()) for _ in range(3)] == [1, 4, 15]
    assert fleet.rollout.state == "done"


def test_boxes_that_are_away_block_nothing_and_get_it_when_they_return(fleet):
    assert fleet.offered() == [0]
    fleet.away = {0, 9}
    assert fleet.offered() == [0, 1]
    fleet.outcomes = dict.fromkeys(set(range(20)) - fleet.away, "healthy")
    for _ in range(3):
        fleet.offered(), fleet.offered(SOAK_S)
    assert fleet.rollout.state == "done"
    fleet.away = set()
    assert fleet.offered() == [0, 9]


def test_first_rollback_halts_it_and_resuming_goes_on_without_that_box(fleet):
    fleet.take()
    fleet.outcomes[2] = "rolled back"
    assert fleet.offered() == fleet.offered(9999) == []
    assert (fleet.rollout.state, fleet.rollout.why) == ("halted", "box-2 rolled back: Why.")
    fleet.rollout = replace(fleet.rollout, state="running")
    assert fleet.offered() == [1, 3, 4, 5]


@pytest.mark.parametrize(
    ("outcome", "fault", "why"),
    [
        ("healthy", "away", "fallen silent"),
        ("healthy", "blind", "no longer watches hall"),
        ("trying", "away", "since it began its trial"),
    ],
)
def test_box_that_fails_where_it_cannot_say_so_halts_it(fleet, outcome, fault, why):
    fleet.outcomes[fleet.offered()[0]] = outcome
    fleet.offered()
    setattr(fleet, fault, {0: fleet.now_ms})
    assert fleet.offered(3600) == []
    assert fleet.rollout.state == "halted"
    assert why in fleet.rollout.why


def test_box_that_forgets_its_trial_halts_it_and_is_not_awaited_for_good(fleet):
    fleet.outcomes[fleet.offered()[0]] = "trying"
    fleet.offered()
    fleet.outcomes.clear()
    fleet.offered()
    assert (fleet.rollout.state, fleet.rollout.members["0"].state) == ("halted", "faltered")


def test_restart_begins_the_soak_anew(fleet):
    fleet.outcomes[fleet.offered()[0]] = "healthy"
    fleet.offered()
    fleet.runs[0] = "b"
    assert fleet.offered(SOAK_S) == []
    assert len(fleet.offered(SOAK_S)) == 4


def test_box_that_watches_nothing_is_not_the_first(fleet):
    fleet.blind[0] = 0
    assert fleet.offered() == [1]


def test_rolling_back_recalls_it_from_those_that_run_it(fleet):
    fleet.take()
    fleet.rollout = replace(fleet.rollout, state="rolled back")
    assert fleet.orders() == {0: Recall(7)}


def test_new_push_supersedes_an_unfinished_one_of_its_kind(pair):
    def begin(kind, **plan):
        offer = rollouts.signed(pair.catalogue, pair.central, Load(kind, "x"), None, (1, 1))
        rollouts.begin(pair.catalogue, offer, Plan(**plan), "admin-1")

    begin("settings"), begin("detector"), begin("settings"), begin("settings", only=["one"])
    every = rollouts.every(pair.catalogue)
    assert [each.state for each in every] == ["superseded", "running", "running", "running"]
    assert len({each.push.serial for each in every}) == 4


def test_central_that_has_forgotten_a_handover_signs_with_the_key_that_boxes_trust(pair):
    seed = b"s" * 32
    push = partial(rollouts.signed, pair.catalogue, pair.central, Load("settings", "slow"), seed)
    with pair.service(), pair.box() as box:
        with pytest.raises(CamtrailError, match="only central's key"):
            push((1, 1))
        box.uplink.tell(Updates("run", signer=signer_of(seed)))
        eventually(lambda: any(b.health and b.health.updates for b in boxes(pair.catalogue, 0)))
    assert push((1, 1)).signer == signer_of(seed)
