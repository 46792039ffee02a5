"""Reading a phrase. Every word is accounted for, or the phrase is refused."""

import difflib
import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from camtrail_central.search.forms import Filters
from camtrail_central.search.graph.form import Graph, library, read_graph
from camtrail_central.search.words.sentence import Sentence
from camtrail_central.search.words.times import LENGTH, seconds, take_times
from camtrail_central.search.words.tokens import END, NOUN_PHRASE, Token
from camtrail_central.search.words.vocabulary import ALIASES, TERMS, Term
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import checked

MOST_CHARACTERS = 500
_MARK = "\0"
_BEFORE_A_PLACE = "|".join(
    rf"(?<=\b{word} )|(?<=\b{word} the )" for word in ("in", "at", "on", "near", "camera")
)
_LENGTHS = {
    "for (?:less than|under|at most)": "max_seconds",
    "for(?: at least| over| more than)?|longer than": "min_seconds",
    "within": "within_s",
}


@dataclass(frozen=True, slots=True)
class Names:
    cameras: list[str]
    areas: list[str]
    examples: list[str]


@dataclass(frozen=True, slots=True)
class Reading:
    graph: Graph
    filters: Filters
    notes: list[str]
    only_filters: bool
    """It names no more than places and times."""


def read_phrase(text: str, filters: Filters, names: Names, now: datetime) -> Reading:
    if not re.search(r"\w", text) or len(text) > MOST_CHARACTERS or _MARK in text:
        raise CamtrailError(f"A phrase has 1 to {MOST_CHARACTERS} characters of text.")
    tokens, given = _tokens(_plain(text), names, now)
    tokens = _joined(tokens)
    places = list(dict.fromkeys(t.term.meaning for t in tokens if t.term.role == "place"))
    cameras = [name for what, name in places if what == "camera"]
    in_turn = any(token.term.role == "then" for token in tokens)
    if places and not in_turn and (len(cameras) == len(places) or len(places) == 1):
        given |= {"cameras": cameras} if cameras else {"area": places[0][1]}
        tokens = [token for token in tokens if token.term.role != "place"]
    elif places and (filters.cameras or filters.area):
        raise CamtrailError("Both the phrase and the filters give a place. Keep one.")
    told = [token for token in tokens if token.term.role != "article"]
    named = _from_library(" ".join(token.text for token in told), names)
    sentence = Sentence([] if named else tokens)
    graph = named or checked(Graph, sentence.graph(), "In the phrase's graph")
    own = filters.model_dump(exclude_defaults=True)
    if both := own.keys() & given.keys():
        raise CamtrailError(f"Both the phrase and the filters give `{min(both)}`. Keep one.")
    noted = [token.term.note for token in tokens if token.term.note]
    notes = list(dict.fromkeys(noted + sentence.tokens.notes))
    return Reading(graph, checked(Filters, own | given, "In the phrase"), notes, not told)


def _joined(tokens: list[Token]) -> list[Token]:
    """Without the small words, some of which say how their neighbours go together."""
    told = [token for token in tokens if token.term.role not in ("filler", "at")]
    told = [
        token
        for token, after in pairwise([*told, END])
        if token.text != "the" or after.term.role in (*NOUN_PHRASE, "garment", "action", "manner")
    ]
    joined: list[Token] = []
    for token, after in pairwise([*told, END]):
        sides = joined[-1].term.role if joined else "", after.term.role
        if token.term.role == "unclear":
            raise CamtrailError(token.term.note)
        if token.text == "to" and sides == ("place", "place"):
            joined.append(Token("to", TERMS["then"]))
        elif token.text == "left" and after.term.role in ("article", "noun"):
            joined.append(Token("left", TERMS["leaves"]))
        elif not (
            (token.text == "or" and sides in (("place", "place"), ("colour", "colour")))
            or (token.term.meaning == "near" and after.term.role == "place")
        ):
            joined.append(token)
    return joined


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub("[\u2010-\u2015]", "-", folded).split())


def _library_phrases() -> dict[str, str]:
    spaced = {name.replace("_", joint): name for name in library() for joint in "_- "}
    return (
        spaced | {name.replace("_", " ", 1).replace("_", "-"): name for name in library()} | ALIASES
    )


def _from_library(words: str, names: Names) -> Graph | None:
    name = None if words in names.examples else _library_phrases().get(words)
    return read_graph(library()[name]) if name else None


def _tokens(text: str, names: Names, now: datetime) -> tuple[list[Token], dict[str, Any]]:
    marked: list[Token] = []

    def mark(words: str, term: Term) -> str:
        marked.append(Token(words, term))
        return f" {_MARK}{chr(0xE000 + len(marked) - 1)} "

    places = {_plain(name): Term("place", ("camera", name)) for name in names.cameras}
    places |= {_plain(name): Term("place", ("area", name)) for name in names.areas}
    own = places | {_plain(name): Term("example", name) for name in names.examples}
    for words in sorted((words for words in own if words in text), key=len, reverse=True):
        # A camera called "left" or "2" is that camera only after "in", "at" or the like.
        common = words in places and (words in TERMS or words.isdigit() or len(words) < 2)
        before = f"(?:{_BEFORE_A_PLACE})" if common else r"(?<![\w:-])"
        after = r"(?![\w:-]| ?[ap]m\b)" + (
            r"(?! (?:an? )?(?:bag|backpack))" if words in TERMS else ""
        )
        text = re.sub(before + re.escape(words) + after, lambda m: mark(m[0], own[m[0]]), text)
    text, filters = take_times(text, now)
    for lead, key in _LENGTHS.items():
        while found := re.search(rf"\b(?:{lead}) {LENGTH}", text):
            length = mark(found[0], Term("length", {key: seconds(found)}))
            text = text[: found.start()] + length + text[found.end() :]
    # A name such as "people meet" is also plain words, which a longer phrase may go on from.
    whole = (name for name in _library_phrases() if not {*name.split(" ", 1)} <= TERMS.keys())
    terms = dict.fromkeys(whole, Term("library")) | TERMS
    terms |= {_MARK + chr(0xE000 + at): token.term for at, token in enumerate(marked)}
    words_left, tokens, unknown = re.findall(r"[^\s,.;:?!\"'“”]+", text), [], []
    while words_left:
        size = next(
            (
                n
                for n in range(6, 0, -1)
                if n <= len(words_left) and " ".join(words_left[:n]) in terms
            ),
            0,
        )
        words = " ".join(words_left[: size or 1])
        del words_left[: size or 1]
        if not size:
            unknown.append(words)
        else:
            tokens.append(
                marked[ord(words[1]) - 0xE000] if words[0] == _MARK else Token(words, terms[words])
            )
    if unknown:
        raise CamtrailError(_not_understood(unknown, [*TERMS, *own]))
    return tokens, filters


def _not_understood(words: list[str], known: list[str]) -> str:
    def told(word: str) -> str:
        close = difflib.get_close_matches(word, known, 1, 0.8)
        return f"{word!r}" + (f" (did you mean {close[0]!r}?)" if close else "")

    return (
        f"Not understood: {', '.join(map(told, dict.fromkeys(words)))}. A phrase may name kinds, "
        "colours, bags, height, actions, times, and this site's cameras, areas and examples."
    )
