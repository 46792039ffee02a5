from datetime import datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camtrail_central.search.forms import Filters
from camtrail_central.search.words.phrase import Names, read_phrase
from camtrail_central.search.words.vocabulary import TERMS
from camtrail_wire.errors import CamtrailError

NAMES = Names(["Lobby", "left", "Café 2", "3"], ["front door", "exit"], ["phone at ear"])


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
        ("since wednesday", "11T00:00", None, None),
        ("last wednesday", "04T00:00", "05T00:00", None),
        ("between friday and monday", "06T00:00", "10T00:00", None),
        ("this week", "09T00:00", None, None),
        ("since 3pm yesterday", "10T15:00", None, None),
        ("since yesterday at 3pm", "10T15:00", None, None),
        ("since 9am", "11T09:00", None, None),
        ("since 11am", "10T11:00", None, None),
        ("since last night", "10T20:00", None, None),
        ("from 3pm yesterday until 9am today", "10T15:00", "11T09:00", None),
        ("today at 00:05", "10T23:50", "11T00:20", None),
        ("last night at 2am", "11T01:45", "11T02:15", None),
        ("2026-03-03 15:00", "03T14:45", "03T15:15", None),
        ("yesterday between 11 and 2pm", "10T11:00", "10T14:00", None),
        ("yesterday from 10pm to 2am", "10T22:00", "11T02:00", None),
        ("two hours ago", "11T07:45", "11T08:15", None),
        ("3 days ago", "08T00:00", "09T00:00", None),
        ("between 3 and 4pm", None, None, (time(15), time(16))),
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


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a parked car", "car is parked"),
        ("person near the exit", "person in exit"),
        ("person walking from the left", "person walking right"),
        ("person walks toward the camera", "person walks down"),
        ("the abandoned bag in lobby or camera 3", "bag drop in lobby and camera 3"),
        ("person left a bag", "person drops a bag"),
        ("person from lobby to the front door", "person in lobby then at front door"),
        ("white car stops then the white car drives off", "white car stops then drives off"),
        ("car stops then someone gets out", "car stops then a person gets out of the car"),
        (
            "person drops a bag then someone picks it up",
            "person drops a bag then another person takes the bag",
        ),
        ("person meets a person then both run", "two people meet then they run"),
    ],
)
def test_two_ways_to_say_one_thing_read_alike(text, meaning):
    assert (read(text).graph, read(text).filters) == (read(meaning).graph, read(meaning).filters)


def test_length_after_a_relation_is_how_long_that_lasts():
    graph = read("person near a parked car for 30 seconds").graph
    assert [edge.for_s for edge in graph.edges] == [30]
    assert [(n.action, n.min_seconds) for n in graph.nodes.values()] == [
        (["stands"], None),
        (["present"], None),
    ]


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
        ("person in the last 2 hours yesterday", "twice"),
        ("person in the morning after 1pm", "disagree"),
        ("person after 9999-12-31", "not a date from"),
        ("person on the right", "corners of an area"),
        ("car left", "going left"),
        ("person gets up", "'gets'"),
        ("person in a suit", "Only the colour"),
        ("red top at 4", "followed by who or what"),
        ("person walks or runs", "'or' is a known word"),
        ("?", "1 to 500"),
        ("person " * 100, "1 to 500"),
    ],
)
def test_what_is_not_understood_is_named(text, cause):
    with pytest.raises(CamtrailError, match=cause):
        read(text)


def test_phrase_and_filters_may_not_disagree():
    with pytest.raises(CamtrailError, match="`cameras`"):
        read("person in lobby", cameras=["left"])
    with pytest.raises(CamtrailError, match="give a place"):
        read("person in lobby then at the exit", cameras=["left"])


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
