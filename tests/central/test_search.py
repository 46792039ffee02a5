from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from camtrail_central.archive import indexer
from camtrail_central.archive.reader import Archive
from camtrail_central.archive.writer import ArchiveWriter
from camtrail_central.search.by_picture import Query, search
from camtrail_wire.errors import CamtrailError
from camtrail_wire.records import Watched
from support.records import appearance, batch, piece, vector

LOOKS = [vector(n % 100, 0.6, n) for n in range(1800)]


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    """Over two days' shards, a camera for each, with one track of another model and one bag."""
    folder, day = tmp_path_factory.mktemp("central"), ["2026-03-01"]
    with closing(ArchiveWriter(folder, lambda: day[0])) as writer:
        for camera, numbers in (("hall", range(900)), ("yard", range(900, 1800))):
            records = [r for n in numbers for r in (piece(n, n, n + 1), appearance(n, LOOKS[n]))]
            writer.write(batch([*records, Watched("film", 0, 1, 1)], camera=camera))
            day[0] = "2026-03-02"
        others = [piece(1, 0, 1), appearance(1, np.ones(9), "older")]
        others += [piece(2, 0, 1, kind="bag"), appearance(2, vector(7, 0))]
        writer.write(batch(others, epoch="two"))
    with closing(Archive(folder)) as archive, ThreadPoolExecutor() as executor:
        indexer.catch_up(archive)
        yield lambda *query: search(archive, Query(*query), executor)


def test_hash_scan_and_re_ranking_give_what_an_exact_search_does(find):
    answer = find("test", vector(7, 0), None, 18)
    exact = np.argsort(-(np.array(LOOKS) @ vector(7, 0)))[:18]
    assert {hit.track % 10**9 for hit in answer.hits} == set(exact)
    assert [hit.score for hit in answer.hits] == sorted(
        (hit.score for hit in answer.hits), reverse=True
    )
    assert answer.unsearched == 1


def test_camera_filter_keeps_to_that_camera_and_names_an_unknown_one(find):
    assert {hit.camera for hit in find("test", vector(7, 0), "yard", 50).hits} == {"yard"}
    with pytest.raises(CamtrailError, match="There are: hall, yard"):
        find("test", vector(7, 0), "yard' OR 1 --", 5)


def test_query_of_a_model_that_described_nothing_is_an_error_and_not_an_empty_answer(find):
    with pytest.raises(CamtrailError, match="another embedder"):
        find("newer", vector(7, 0), None, 5)
