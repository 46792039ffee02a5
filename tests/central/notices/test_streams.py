"""Server-sent events and outlets' routes on a real central, with this process publishing."""

import json
from contextlib import ExitStack, contextmanager
from itertools import islice

import pytest

from camtrail_central.access import accounts
from camtrail_central.access.rights import Rights
from camtrail_central.notices import feed, outlets
from camtrail_central.notices.settings import NoticeSettings
from camtrail_wire.clock import utc_ms
from camtrail_wire.database import transaction
from support.receivers import SECRET
from support.served import served


@pytest.fixture(scope="module")
def central(tmp_path_factory):
    with served(tmp_path_factory.mktemp("streams") / "site") as started:
        yield started


@pytest.fixture
def folder(central):
    return central.site / "central"


def _events(response):
    fields = {}
    for line in response.iter_lines():
        if line:
            fields |= [line.split(": ", 1)]
        elif "id" in fields:
            yield fields
            fields = {}


@contextmanager
def stream(client, **request):
    """The id that it starts from, and the events that follow."""
    with client.stream("GET", "/api/notices", **request) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        events = _events(response)
        yield next(events)["id"], events


def numbers(events, count=None):
    return [json.loads(event["data"])["data"]["n"] for event in islice(events, count)]


def test_fifty_streams_each_get_what_is_published_from_then_on(central, publish):
    client = central.client("viewer")
    publish(0)
    with ExitStack() as stack:
        streams = [stack.enter_context(stream(client))[1] for _ in range(50)]
        publish(1, 2, camera="a\n\ndata: b")
        publish(3, type="handoff.arrived")
        assert [numbers(events, 2) for events in streams] == [[1, 2]] * 50
        last = next(streams[0])
    assert (last["event"], last["id"]) == ("handoff.arrived", json.loads(last["data"])["id"])


def test_stream_resumes_with_no_gap_and_no_repeat(central, catalogue, publish):
    client, missed = central.client("viewer"), list(range(2 * feed.PAGE + 7))
    with stream(client) as (start, _):
        pass
    with transaction(catalogue):
        publish(*missed)
    with stream(client, params={"after": start}) as (_, events):
        publish(-1)
        got = list(islice(events, len(missed) + 1))
    assert numbers(got) == [*missed, -1]
    again = {"params": {"after": start}, "headers": {"Last-Event-ID": got[-2]["id"]}}
    with stream(client, **again) as (_, events):
        publish(-2)
        assert numbers(events, 2) == [-1, -2]
    assert client.get("/api/notices?after=yesterday").status_code == 422


def test_erased_notice_is_not_replayed(central, catalogue, publish):
    client = central.client("viewer")
    with stream(client) as (start, events):
        feed.publish(catalogue, "alert.raised", "hall", {"n": 1, "track": 5})
        assert numbers(events, 1) == [1]
    feed.forget(catalogue, [5])
    with stream(client, params={"after": start}) as (_, events):
        publish(2)
        assert numbers(events, 1) == [2]


def test_limited_caller_gets_only_their_cameras(central, publish):
    client = central.client("viewer", cameras=["porch"])
    for _ in range(2):
        with stream(client, params={"after": "0"}) as (_, events):
            publish(1)
            publish(2, camera=None)
            publish(3, camera="porch")
            assert numbers(events, 1) == [3]


@pytest.mark.parametrize("how", ["signed out", "disabled", "limited", "expired"])
def test_stream_ends_with_its_rights_and_says_no_more(central, catalogue, publish, how):
    client = central.client("viewer")
    with stream(client) as (_, events):
        publish(1)
        assert numbers(events, 1) == [1]
        if how == "signed out":
            client.post("/api/logout").raise_for_status()
        elif how == "expired":
            query = "UPDATE credentials SET expires_ms = ? WHERE account = ?"
            catalogue.execute(query, (utc_ms() + 200, client.name))
        else:
            cameras = frozenset(["yard"]) if how == "limited" else None
            accounts.change(catalogue, client.name, Rights("viewer", cameras), how == "disabled")
        if how != "expired":
            publish(2)
        assert numbers(events) == []


def test_admin_alone_sees_and_tests_outlets(central, catalogue, publish):
    admin, guard = central.client(), central.client("investigator")
    hook = {"url": "http://127.0.0.1:1/hush", "secret": SECRET, "types": ["handoff.*"]}
    outlets.configure(catalogue, NoticeSettings(webhooks={"office": hook}))
    with stream(admin) as (_, events):
        assert admin.post("/api/outlets/office/test").status_code == 202
        publish(1)
        assert numbers(events, 1) == [1]
    (office,) = (answer := admin.get("/api/outlets")).json()
    assert (office["name"], office["kind"], office["waiting"]) == ("office", "webhook", 1)
    assert "hush" not in answer.text
    assert admin.get("/api/outlets/office/rejected").json() == []
    assert admin.post("/api/outlets/nowhere/retry").status_code == 404
    assert guard.get("/api/outlets").status_code == 403
    assert guard.post("/api/outlets/office/test").status_code == 403


def test_stream_ends_cleanly_when_central_stops(tmp_path):
    with served(tmp_path / "site") as central, stream(central.client("viewer")) as (_, events):
        central.process.process.terminate()
        assert numbers(events) == []
        assert central.process.process.wait(60) == 0
