"""Search by picture and by example, and feedback."""

import numpy as np
import pytest

from camtrail_central.archive.shard import shard_file
from camtrail_central.search import nearest
from camtrail_central.search.forms import Example, Filters
from camtrail_central.search.saved import save_example
from camtrail_wire.errors import CamtrailError
from camtrail_wire.vectors import pack_vector, unit
from support.records import vector
from support.stage import tracks


def showing(look, model="test"):
    return lambda _picture: lambda shelf: look if shelf.model == model else None


def test_hash_scan_and_re_ranking_give_what_an_exact_search_does(stage, monkeypatch):
    monkeypatch.setattr(nearest, "FEWEST_SHORTLISTED", 50)
    monkeypatch.setattr(nearest, "SHORTLIST_FACTOR", 0)
    looks, ids = [vector(n % 20, 0.6, n) for n in range(200)], []
    for number, look in enumerate(looks):
        stage.day = f"2026-03-0{1 + number // 70}"
        ids.append(stage.cross(2000 * number, look=look, camera="ab"[number // 100]))
    stage.add((0, 0.5, 0.5), (5, 0.5, 0.5), kind="bag", look=vector(7, 0), camera="a")
    stage.portraits = showing(vector(7, 0))
    exact = [ids[at] for at in np.argsort(-(np.array(looks) @ vector(7, 0)))]
    assert set(tracks(stage.search.picture(None, Filters(limit=10)))) == set(exact[:10])
    in_b = tracks(stage.search.picture(None, Filters(limit=5, cameras=["b"])))
    assert set(in_b) == set(exact[:10]) & set(ids[100:])
    with pytest.raises(CamtrailError, match="There are: a, b"):
        stage.search.picture(None, Filters(cameras=["b' OR 1 --"]))


def test_tracks_of_an_embedder_that_is_not_at_hand_are_said_to_be_left_out(stage):
    own = stage.cross(0, look=vector(1))
    stage.cross(100, look=np.ones(9), model="older")
    stage.portraits = showing(vector(1))
    answer = stage.search.picture(None)
    assert tracks(answer) == [own]
    assert "1 tracks that another embedder" in answer.notes[0]
    stage.portraits = showing(vector(1), "newer")
    with pytest.raises(CamtrailError, match="another embedder"):
        stage.search.picture(None)


def test_span_of_a_track_finds_those_that_move_like_that_span(stage):
    example = stage.add((0, 0.1, 0.5), (10, 0.1, 0.5), (13, 0.9, 0.5))
    runner, stander = stage.cross(100, seconds=3.5), stage.add((200, 0.5, 0.5), (215, 0.5, 0.5))
    car = stage.cross(300, seconds=3.5, kind="vehicle")

    def best(*span_s):
        answer = stage.search.example(Example(track=example, span_s=span_s, by=["trajectory"]))
        return [track for track in tracks(answer, -9) if track != example], answer.notes

    assert best(0, 9) == ([stander, car, runner], []) or best(0, 9) == ([stander, runner, car], [])
    found, (note,) = best(10.5, 13)
    assert found[0] == runner
    assert "lasts under 3 s" in note


def test_marks_teach_a_posture_that_can_be_saved_and_used_in_a_phrase(stage):
    """Everybody differs in looks. Every fourth holds a phone, which only articulation shows."""
    random, phoning, others = np.random.default_rng(0), [], []
    phone = unit(random.normal(size=112))
    for number in range(48):
        posture = unit(random.normal(size=112)) + 1.2 * phone * (number % 4 == 0)
        track = stage.cross(1500 * number, articulation=pack_vector(posture), back=number % 8 == 0)
        (others if number % 4 else phoning).append(track)
    first = stage.search.example(Example(track=phoning[0]), Filters(limit=12))
    taught = Example(track=phoning[0], right=phoning[1:4], wrong=others[:3])
    refined = stage.search.example(taught, Filters(limit=12))
    assert len(set(tracks(first)) & set(phoning)) < 11
    assert set(tracks(refined)) == set(phoning)
    assert refined.suggested
    assert not set(refined.suggested) & {*phoning[:4], *others[:3]}
    save_example(stage.archive, "Phone at ear", taught)
    assert set(tracks(stage.search.phrase("phone at ear going right", Filters(limit=6)))) == set(
        phoning[1::2]
    )


def test_example_that_names_an_unknown_track_is_neither_searched_nor_saved(stage):
    known = stage.cross(0)
    with pytest.raises(CamtrailError, match="no track 5"):
        stage.search.example(Example(track=known, wrong=[5]))
    with pytest.raises(CamtrailError, match="no track 5"):
        save_example(stage.archive, "x", Example(track=5))
    with pytest.raises(CamtrailError, match="none of it"):
        save_example(stage.archive, "x", Example(track=known, span_s=(500, 900)))


def test_saved_example_outlives_those_of_its_tracks_that_expire(stage):
    old = stage.cross(0, look=vector(1))
    stage.day = "2026-03-02"
    new, _ = stage.cross(2000, look=vector(1, 0.1, 1)), stage.cross(4000, look=vector(2))
    searcher = stage.search
    save_example(stage.archive, "guard", Example(track=old, right=[new]))
    save_example(stage.archive, "visitor", Example(track=old))
    shard_file(stage.folder, "2026-03-01").unlink()
    answer = searcher.phrase("guard")
    assert (tracks(answer)[0], "1 expired" in answer.notes[0]) == (new, True)
    with pytest.raises(CamtrailError, match="'visitor' have all expired"):
        searcher.phrase("visitor")


@pytest.mark.parametrize(
    ("odd", "why"),
    [
        ({"y": 0.3}, "this path"),
        ({"back": True}, "this path"),
        ({"seconds": 3}, "speed"),
        ({"start_s": 50_000}, "this hour"),
    ],
)
def test_the_one_track_that_differs_is_the_most_unusual(stage, odd, why):
    for number in range(20):
        stage.cross(60 * number, seconds=10)
    track = stage.cross(**{"start_s": 630} | odd)
    stage.cross(0, camera="new")
    answer = stage.search.unusual()
    assert answer.hits[0].track == track
    assert why in answer.hits[0].why[0]
    assert answer.notes[0].endswith("usual: new.")
