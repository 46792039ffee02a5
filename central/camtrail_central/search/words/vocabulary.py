"""The words that a phrase may have, and what each stands for."""

from dataclasses import dataclass
from typing import Any

from camtrail_wire.records import COLOURS


@dataclass(frozen=True, slots=True)
class Term:
    role: str
    meaning: Any = None
    note: str = ""
    """What the user should know of how it is read."""


def _terms(role: str, meanings: dict[str, Any], note: str = "") -> dict[str, Term]:
    return {
        word.strip(): Term(role, meaning, note.format(word.strip()))
        for words, meaning in meanings.items()
        for word in words.split(",")
    }


_NO_TRAITS = '"{}" is read as "person": Camtrail makes no guess at sex or age.'
_ANY_BAG = '"{}" is read as any bag.'
_ANY_VEHICLE = '"{}" is read as any vehicle.'
_ANY_GARMENT = 'Of "{}", only the colour is compared.'

TERMS = {
    **_terms(
        "filler", {"an, is, are, was, were, who, that, and, seen, find, show, me, all, any, the": 0}
    ),
    **_terms(
        "filler", {"wearing, wears, dressed, camera, gets, being, each other, up, somewhere": 0}
    ),
    **_terms("noun", {"person, people, persons, someone, somebody, anyone, anybody": "person"}),
    **_terms("noun", {"pedestrian, pedestrians, everyone, everybody": "person"}),
    **_terms(
        "noun",
        {"man, men, woman, women, boy, girl, guy, lady, child, kid, adult": "person"},
        _NO_TRAITS,
    ),
    **_terms("noun", {"vehicle, vehicles, car, cars": "vehicle"}),
    **_terms("noun", {"van, vans, truck, trucks, lorry, bus, taxi": "vehicle"}, _ANY_VEHICLE),
    **_terms("noun", {"bike, bikes, bicycle, bicycles, motorbike, motorcycle": "bike"}),
    **_terms("noun", {"bag, bags, luggage": "bag"}),
    **_terms("noun", {"backpack, backpacks, rucksack, handbag, suitcase, purse": "bag"}, _ANY_BAG),
    **_terms("article", {"a, an, another": 1}),
    **_terms("count", {"two, 2, a pair of, a couple of": 2, "three, 3": 3, "four, 4": 4}),
    **_terms("one", {"one, one of them, either": 0, "the other, the other one": 1}),
    **_terms("same", {"they, both, he, she, it, them, the same person, same person": None}),
    **_terms("colour", {colour: [colour] for colour in COLOURS} | {"gray, silver": ["grey"]}),
    **_terms("colour", {"navy": ["blue"], "beige, tan, khaki": ["brown"], "violet": ["purple"]}),
    **_terms(
        "shade", {"dark": ["black", "blue"], "light, pale, bright": ["white", "yellow", "pink"]}
    ),
    **_terms("garment", {"top, tops, upper body": ["upper"], "bottoms, lower body": ["lower"]}),
    **_terms("garment", {"clothes, clothing, outfit, dress, suit": ["upper", "lower"]}),
    **_terms(
        "garment",
        {
            "shirt, shirts, t-shirt, tshirt, jacket, jackets, coat, coats": ["upper"],
            "hoodie, jumper, sweater, vest": ["upper"],
            "trousers, pants, jeans, shorts, skirt, leggings": ["lower"],
        },
        _ANY_GARMENT,
    ),
    **_terms("trait", {"tall": {"height": "tall"}, "short": {"height": "short"}}),
    **_terms(
        "manner",
        {
            "fast, quickly": {"min_speed_mps": 2.0},
            "slow, slowly": {"max_speed_mps": 0.7},
            "left, to the left, leftward, leftwards": {"direction": ["left"]},
            "right, to the right, rightward, rightwards": {"direction": ["right"]},
            "upward, upwards, away from the camera": {"direction": ["up"]},
            "downward, downwards, toward the camera, towards the camera": {"direction": ["down"]},
            "against the flow, the wrong way": {"against_flow": True},
        },
    ),
    **_terms(
        "action",
        {
            "walks, walk, walking, moves, move, moving": ["moves"],
            "goes, go, going, heading, drives, driving": ["moves"],
            "runs, run, running, ran, runs away, run away, runs off, flees": ["runs"],
            "stands, stand, standing, waits, wait, waiting, parked, stationary": ["stands"],
            "stops, stop, stopping, stopped, parks, pulls up": ["stops"],
            "starts, start, starting, sets off, drives off, drives away, pulls away": ["starts"],
            "turns, turn, turning": ["turns_left", "turns_right"],
            "turns left, turn left, turning left": ["turns_left"],
            "turns right, turn right, turning right": ["turns_right"],
            "turns back, turn back, turns around, turning around, makes a u-turn, u-turns": [
                "turns_back"
            ],
            "bends, bends down, bending, crouches, crouching": ["bends"],
            "loiters, loiter, loitering, lingers, linger, lingering, stays, hangs around": [
                "lingers"
            ],
            "appears, appear": ["appears"],
            "vanishes, vanish, disappears, disappear": ["vanishes"],
        },
    ),
    # With no object after them, these are actions too.
    **_terms(
        "verb",
        {
            "enters, enter, entering, arrives, arrive": "enters",
            "gets into, get into, gets in, getting into": "enters",
            "exits, exit, exiting, gets out of, get out of, getting out of, gets out": "exits",
            "leaves, leave, leaving, walks away from, walks away, part, split up": "leaves",
            "approaches, approach, approaching": "approaches",
            "walks up to, walks toward, walks towards": "approaches",
            "near, beside, next to, by, close to": "near",
            "meets, meet, meeting, met, talks to, talk to, talking to, talk, talking": "meets",
            "follows, following, walks with, walking with, moves with, together": "accompanies",
            "drops, drop, puts down, put down, sets down, abandons, abandoning": "drops",
            "picks up, pick up, picking up, takes": "takes",
        },
    ),
    **_terms("with", {"with, carrying, carries, carry, has, holding": True}),
    **_terms("with", {"without, with no, no, carrying no": False}),
    **_terms("at", {"in, at, on, inside, through, from": None}),
    **_terms("then", {"then, later, afterwards, and then": None}),
}

ALIASES = {  # phrases that stand for a graph of the library, besides its own name
    "abandoned bag": "bag_drop",
    "left bag": "bag_drop",
    "handover": "hand_over",
    "bag pickup": "bag_pick_up",
    "dropoff": "drop_off",
    "uturn": "u_turn",
}
