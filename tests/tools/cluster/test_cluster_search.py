import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from camtrail_central.archive.reader import Archive
from camtrail_central.archive.writer import today
from camtrail_central.index.keeper import Keeper
from camtrail_central.privacy import erasure
from camtrail_central.privacy.retention import RETENTION, Retention
from camtrail_central.search.forms import Example, Filters
from camtrail_central.search.graph import matching
from camtrail_central.search.graph.form import Graph
from camtrail_central.search.searcher import Searcher
from camtrail_tools.cluster.joining import search_executor
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError
from support.command import eventually, rows
from support.served import served
from support.stage import Stage

distributed = pytest.importorskip("distributed")

MANY = Filters(limit=100)
FOLLOWS = Graph.model_validate(
    {
        "nodes": {"first": {}, "next": {}},
        "edges": [{"from": "first", "relation": "before", "to": "next"}],
    }
)


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """Six sealed days and today, whose tracks follow each other from one day into the next."""
    site = tmp_path_factory.mktemp("days") / "site"
    with Stage(site / "central") as stage:
        RETENTION.set(stage.archive.catalogue, Retention(days=3650))
        tracks = []
        for number, day in enumerate([*(f"2026-03-0{n}" for n in range(1, 7)), today()]):
            stage.day = day
            for at in range(4):
                start_s, camera = 15 * (4 * number + at), ("hall", "yard")[at % 2]
                tracks.append(stage.cross(start_s, 0.5 + at / 10, camera=camera))
            stage.search.example(Example(track=tracks[0]))
    return site, tracks


@pytest.fixture
def site(days, tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "ROOTS_ALONE", 1)
    monkeypatch.setattr(matching, "FIRST_BATCH", 1)
    return shutil.copytree(days[0], tmp_path / "site")


@contextmanager
def searching(site, scheduler=None, limit=None, lasting=False):
    keeper = Keeper(site / "central")
    with (
        closing(Archive(site / "central", limit=limit)) as archive,
        search_executor(Site(site), scheduler, lasting=lasting) as executor,
    ):
        yield Searcher(archive, keeper, executor, None, threading.Event())


def answers(searcher, track):
    return (
        searcher.example(Example(track=track), MANY),
        searcher.graph(FOLLOWS, MANY),
        searcher.phrase("red top", MANY),
    )


def parts(found):
    return [part for answer in found for hit in answer.hits for part in hit.parts]


def tasks_done(cluster):
    with distributed.Client(cluster.address, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_workers_give_the_answers_that_threads_do_and_keep_no_file_mapped(cluster, site, days):
    with searching(site) as here, searching(site, cluster.address) as there:
        expected = answers(here, days[1][0])
        assert [len(answer.hits) > 10 for answer in expected] == [True] * 3
        for ask in (lambda: there.graph(FOLLOWS, MANY), lambda: there.phrase("red top", MANY)):
            before = tasks_done(cluster)
            ask()
            assert tasks_done(cluster) > before
        assert answers(there, days[1][0]) == expected
    for process in cluster.processes:
        assert ".segment" not in Path(f"/proc/{process.pid}/maps").read_text()


def test_command_and_central_search_on_the_cluster(cluster, site, days):
    words = "search", "--track", days[1][0], "--site", site
    expected, before = rows(*words), tasks_done(cluster)
    assert rows(*words, "--scheduler", cluster.address) == expected
    assert (between := tasks_done(cluster)) > before
    with served(site, "central", "run", "--scheduler", cluster.address) as central:
        found = central.client().post(
            "/api/search/example", json={"example": {"track": days[1][0]}}
        )
        assert [hit["track"] for hit in found.json()["hits"]] == [hit["track"] for hit in expected]
    assert tasks_done(cluster) > between


def test_killed_workers_share_is_searched_by_the_other(cluster, site, days):
    with searching(site) as here, searching(site, cluster.address) as there:
        expected, worker = answers(here, days[1][0]), cluster.processes[0]
        worker.send_signal(signal.SIGSTOP)
        with (
            ThreadPoolExecutor(1) as thread,
            distributed.Client(cluster.address, set_as_default=False) as client,
        ):
            found = thread.submit(answers, there, days[1][0])
            eventually(lambda: sorted(map(bool, client.processing().values())) == [False, True])
            assert not found.done()
            cluster.kill(worker)
            assert found.result() == expected


def test_workers_are_given_nothing_of_today(cluster, site, days):
    with searching(site, cluster.address) as there:
        expected = answers(there, days[1][0])
        (file,) = (site / "central/index").glob(f"{today()}_*")
        file.unlink()  # central has it mapped, and a worker would fail on this
        file.write_bytes(b"no segment")
        assert answers(there, days[1][0]) == expected
        assert days[1][-1] in {part.track for part in parts(expected)}


def test_file_that_workers_cannot_read_is_named_unless_central_has_just_dropped_it(
    cluster, site, days, caplog
):
    example = Example(track=days[1][0])
    with (
        searching(site, cluster.address) as there,
        searching(site, cluster.address, lasting=True) as central,
    ):
        expected, _ = there.example(example), central.example(example)
        (file,) = (site / "central/index").glob("2026-03-02_*")
        file.unlink()  # central has it mapped
        file.write_bytes(b"no segment")
        named = rf"The worker at tcp://\S+ says: it cannot read {re.escape(str(file))}"
        with pytest.raises(CamtrailError, match=named):
            there.example(example)
        assert central.example(example) == expected
        assert re.search(f"{named}.*searches by itself", caplog.text)
        file.unlink()
        assert there.example(example) == expected


def test_erased_track_is_never_shown_though_the_workers_file_still_has_it(cluster, site, days):
    with searching(site, cluster.address) as there:
        assert days[1][5] in {part.track for part in parts(answers(there, days[1][0]))}
        erasure.begin(there.archive, [days[1][5]], "admin")
        found = answers(there, days[1][0])
        assert days[1][5] not in {part.track for part in parts(found)} | set(found[0].suggested)
        assert len(parts(found)) > 50


def test_camera_limit_holds_even_if_workers_ignore_it(cluster, site, days, monkeypatch):
    from camtrail_central.search.graph.nodes import Fit
    from camtrail_central.search.scope import Scope
    from camtrail_tools.cluster import searches

    def unlimited(self, obj, usual=searches._Parcel.reducer_override):
        if isinstance(obj, Scope):
            return Scope, (obj.windows_ms,)
        if isinstance(obj, Fit):
            tables = {name: each for name, each in obj._tables.items() if name != "camera"}
            return object.__new__, (Fit,), vars(obj) | {"_tables": tables, "_rarest": "act"}
        return usual(self, obj)

    with searching(site, cluster.address, frozenset(["hall"])) as there:
        expected = answers(there, days[1][0])
        monkeypatch.setattr(searches._Parcel, "reducer_override", unlimited)
        found = answers(there, days[1][0])
    assert {part.camera for part in parts(found)} == {"hall"}
    assert found[0] == expected[0]


def test_search_ends_at_its_timeout_while_the_workers_hang(cluster, site, days):
    with searching(site, cluster.address) as there:
        for process in cluster.processes:
            process.send_signal(signal.SIGSTOP)
        try:
            assert there.example(Example(track=days[1][0]), Filters(timeout_s=0.2)).partial
        finally:
            for process in cluster.processes:
                process.send_signal(signal.SIGCONT)


def test_central_searches_alone_while_the_scheduler_is_lost_and_then_rejoins(
    cluster, site, days, monkeypatch, caplog
):
    from camtrail_tools.cluster import searches

    monkeypatch.setattr(searches, "REJOIN_S", 0.1)
    example = Example(track=days[1][0])
    with searching(site, cluster.address, lasting=True) as central:
        expected = central.example(example)
        central.executor._cluster.client.close()  # as Dask does when it has given up
        assert central.example(example) == expected
        assert "has stopped answering" in caplog.text
        before = tasks_done(cluster)
        eventually(lambda: central.example(example) == expected and tasks_done(cluster) > before)
