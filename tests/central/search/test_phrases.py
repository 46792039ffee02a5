from datetime import datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camtrail_central.search.forms import Filters
from camtrail_central.search.words.phrase import Names, read_phrase
from camtrail_central.search.words.vocabulary import TERMS
from camtrail_wire.errors import CamtrailError

NAMES = Names(["Lobby", "left", "Café 2", "3"], ["front door"], ["phone at ear"])


def local(text):
    return datetime.fromisoformat(f"2026-03-{text}")


def read(text, **filters):
    return read_phrase(text, Filters(**filters), NAMES, local("11T10:00"))  # a Wednesday


def test_words_become_attributes_and_filters():
    reading = read("Red top with a backpack in lobby yesterday after 3pm")
    assert reading.graph.written() == {
        "nodes": {"person 1": {"kind": ["person"], "upper": ["red"], "bag": True}}
    }
    assert reading.filters == Filters(
        cameras=["Lobby"], since=local("10T15:00"), until=local("11T00:00")
    )
    assert reading.notes == ['"backpack" is read as any bag.']


@pytest.mark.parametrize(
    ("text", "since", "until", "hours"),
    [
        ("today", "11T00:00", "12T00:00", None),
        ("last night", "10T20:00", "11T06:00", None),
        ("last night after 1am", "11T01:00", "11T06:00", None),
        ("on monday between 9:30 and 11 a.m.", "09T09:30", "09T11:00", None),
        ("yesterday afternoon", "10T12:00", "10T18:00", None),
        ("2026-03-02 around 3pm", "02T14:45", "02T15:15", None),
        ("in the last 2 hours", "11T08:00", None, None),
        ("since monday", "09T00:00", None, None),
        ("before 2026-03-05", None, "05T00:00", None),
        ("after 10pm", None, None, (time(22), time(0))),
        ("at night", None, None, (time(20), time(6))),
    ],
)
def test_times(text, since, until, hours):
    expected = Filters(since=since and local(since), until=until and local(until), hours=hours)
    assert read(f"person {text}").filters == expected


def test_sites_own_names_are_words_even_where_they_are_common_ones():
    assert read("person walking left").graph.nodes["person 1"].direction == ["left"]
    assert read("person in left").filters.cameras == ["left"]
    assert read("3 people on camera 3").filters.cameras == ["3"]
    assert read("bike at CAFE\u0301 2").filters.cameras == ["Café 2"]
    reading = read("someone with phone at ear at the front door")
    assert (reading.graph.nodes["person 1"].like, reading.filters.area) == (
        "phone at ear",
        "front door",
    )


def test_sex_and_age_are_not_guessed_and_that_is_said():
    assert read("woman").graph == read("person").graph
    assert "no guess at sex or age" in read("woman").notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("red hat and a blak coat", r"'hat'.*, 'blak' \(did you mean 'black'"),
        ("person not running", "'not'"),
        ("person in lobbby", "did you mean 'lobby'"),
        ("red top blue top", "two things of one upper"),
        ("person near", "needs something after it"),
        ("person after 25:00", "not a time"),
        ("today yesterday", "twice"),
        ("person " * 100, "1 to 500"),
    ],
)
def test_what_is_not_understood_is_named(text, cause):
    with pytest.raises(CamtrailError, match=cause):
        read(text)


def test_phrase_and_filters_may_not_disagree():
    with pytest.raises(CamtrailError, match="`cameras`"):
        read("person in lobby", cameras=["left"])


WORDS = [
    *TERMS,
    "lobby",
    "front door",
    "phone at ear",
    "today",
    "for 2 s",
    "within a minute",
    "meeting",
]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=7), min_size=10, max_size=10))
def test_any_run_of_known_words_gives_a_graph_or_a_message(phrases):
    for words in phrases:
        try:
            outcome = read(" ".join(words)).graph.nodes
        except CamtrailError as error:
            outcome = str(error)
        assert outcome
