"""Building a graph from a phrase's words, left to right."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Any

from camtrail_central.search.words.vocabulary import Term
from camtrail_wire.errors import CamtrailError

THEN_S, THEN_ELSEWHERE_S = 60.0, 1200.0
_ALONE = {
    "enters": ["enters", "appears"],
    "exits": ["exits", "vanishes"],
    "leaves": ["exits", "vanishes"],
}
_DESCRIBING = ("article", "count", "colour", "shade", "trait")
_IDLE = {("article", "garment"), ("article", "example"), ("with", "example")}

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    term: Term


@dataclass(eq=False)
class _Actor:
    kind: str
    traits: Fields = field(default_factory=dict)
    nodes: list[str] = field(default_factory=list)


class Sentence:
    """Clauses are parted by "then". Each has subjects, who do things, perhaps to an object."""

    def __init__(self, tokens: list[Token]) -> None:
        self.notes: list[str] = []
        self._tokens = [token for token in tokens if token.term.role not in ("filler", "at")]
        self._nodes: dict[str, Fields] = {}
        self._edges: list[Fields] = []
        self._actors: list[_Actor] = []
        self._cast: list[_Actor] = []  # of the last clause
        self._last: list[str] = []
        self._last_subjects: list[_Actor] = []
        self._last_place: Fields = {}

    def graph(self) -> Fields:
        self._clause()
        while self._take("then"):
            self._clause()
        for actor in self._actors:
            self._nodes[actor.nodes[0]] |= actor.traits
        return {"nodes": self._nodes} | ({"edges": self._edges} if self._edges else {})

    def _peek(self, *roles: str) -> bool:
        return bool(self._tokens) and self._tokens[0].term.role in roles

    def _take(self, *roles: str) -> Token | None:
        return self._tokens.pop(0) if self._peek(*roles) else None

    def _clause(self) -> None:
        self._current: dict[_Actor, str] = {}
        self._made: list[str] = []
        self._shared: Fields = {}
        edges = len(self._edges)
        self._asides()
        subjects = self._subjects()
        self._asides()
        while self._tokens and not self._peek("then"):
            self._predicate(subjects, self._tokens.pop(0))
            self._asides()
        own = [self._node(actor) for actor in subjects]
        joined = {frozenset((edge["from"], edge["to"])) for edge in self._edges[edges:]}
        for a, b in pairwise(own):
            if frozenset((a, b)) not in joined:
                self._edge(a, "near", b)
        within_s = self._shared.pop("within_s", None)
        for name in self._made:
            self._nodes[name] |= self._shared
        if self._last:
            self._follow_on(subjects, within_s)
        elif within_s:
            raise CamtrailError('"within" goes after "then", as in "stops then within 10 s runs".')
        self._last, self._last_place = own, self._shared or self._last_place
        self._cast = [*subjects, *(actor for actor in self._current if actor not in subjects)]
        self._last_subjects = subjects

    def _asides(self) -> None:
        """A place, or the time since the last clause, may stand anywhere in a clause."""
        while self._peek("place") or (
            self._peek("length") and "within_s" in self._tokens[0].term.meaning
        ):
            token = self._tokens.pop(0)
            fields = (
                dict([token.term.meaning]) if token.term.role == "place" else token.term.meaning
            )
            if fields.keys() == {"camera"} and "area" not in self._shared:
                fields = {"camera": [*self._shared.pop("camera", []), fields["camera"]]}
            self._set(self._shared, fields, token)

    def _subjects(self) -> list[_Actor]:
        if self._last and (token := self._take("one")):
            if len(self._cast) <= token.term.meaning:
                raise CamtrailError(f"There is nobody for {token.text!r} to mean.")
            return [self._cast[token.term.meaning]]
        self._take("one", "same")
        subjects: list[_Actor] = []
        while self._peek(*_DESCRIBING, "noun", "garment") or (
            not subjects and self._peek("example")
        ):
            subjects += self._noun_phrase()
            self._asides()
        return subjects or (self._last_subjects if self._last else self._new("person", {}, 1))

    def _noun_phrase(self) -> list[_Actor]:
        """Such as "two tall people in red tops with a bag", "red top", or "a white car"."""
        count, traits, kind, named = 0, Fields(), "person", False
        while self._tokens:
            colours = self._colours()
            token = self._tokens[0] if self._tokens else Token("", Term("end"))
            role, meaning = token.term.role, token.term.meaning
            if role == "garment":
                self._set(traits, dict.fromkeys(meaning, colours) if colours else {}, token)
            elif colours:
                self._set(traits, {"upper": colours}, token)
                continue
            elif role == "noun" and not named:
                kind, named = meaning, True
            elif role in ("article", "count") and not (named or traits):
                count = meaning
            elif meaning and (role, self._upcoming()) in _IDLE:
                pass
            elif role in ("trait", "example"):
                self._set(traits, meaning if role == "trait" else {"like": meaning}, token)
            elif role == "with" and self._upcoming() in ("bag", "garment") and kind == "person":
                self._carried(traits, self._tokens.pop(0))
                continue
            else:
                break
            self._tokens.pop(0)
        known = [actor for actor in self._cast if actor.kind == kind and actor not in self._current]
        if named and known and not count and not traits:  # "the car"
            return known[:1]
        return self._new(kind, traits, count or 1)

    def _colours(self) -> list[str]:
        shade, colours = self._take("shade"), []
        while token := self._take("colour"):
            colours += token.term.meaning
        if shade and colours:
            self.notes.append(f'"{shade.text} {colours[0]}" is read as any {colours[0]}.')
        return colours or (shade.term.meaning if shade else [])

    def _upcoming(self) -> str:
        """What the next noun is, or "garment"."""
        for token in self._tokens[1:]:
            if token.term.role not in _DESCRIBING:
                return str(token.term.meaning if token.term.role == "noun" else token.term.role)
        return ""

    def _carried(self, traits: Fields, word: Token) -> None:
        self._take("article")
        colours = self._colours()
        if garment := self._take("garment"):
            if not word.term.meaning or not colours:
                raise CamtrailError(f"Only the colour of {garment.text!r} can be searched for.")
            self._set(traits, dict.fromkeys(garment.term.meaning, colours), garment)
            return
        if not (bag := self._take("noun")):
            raise CamtrailError(f"{self._tokens[0].text!r} does not fit after {word.text!r}.")
        if colours:
            self.notes.append(
                f"The colour of a carried bag is not known, so {colours[0]!r} has no effect."
            )
        self._set(traits, {"bag": word.term.meaning}, bag)

    def _predicate(self, subjects: list[_Actor], token: Token) -> None:
        role, meaning = token.term.role, token.term.meaning
        if role == "action":
            for actor in subjects:
                self._node(actor, meaning)
        elif role in ("manner", "length"):
            for actor in subjects:
                self._set(self._nodes[self._node(actor)], meaning, token)
        elif role == "with":
            self._tokens.insert(0, token)
            self._with(subjects)
        elif role in ("colour", "shade", "trait", "example", "garment"):
            self._tokens.insert(0, token)
            told, *more = self._noun_phrase()
            if more or told.nodes or told.kind != "person":
                raise CamtrailError(
                    f"Say what the {told.kind} has to do with the rest, as by `near`."
                )
            self._actors.remove(told)
            for actor in subjects:
                self._set(actor.traits, told.traits, token)
        elif role == "verb":
            objects = (
                self._noun_phrase() if self._peek(*_DESCRIBING, "noun") else self._them(subjects)
            )
            self._verb(token, subjects, objects)
        else:
            raise CamtrailError(
                f"{token.text!r} is a known word, but does not fit where it stands."
            )

    def _them(self, subjects: list[_Actor]) -> list[_Actor]:
        others = [actor for actor in self._cast if actor not in subjects]
        return others[:1] if others and self._take("same") else []

    def _with(self, subjects: list[_Actor]) -> None:
        carried, token, traits = (
            self._upcoming() in ("bag", "garment"),
            self._tokens.pop(0),
            Fields(),
        )
        if carried and all(actor.kind == "person" for actor in subjects):
            self._carried(traits, token)
            for actor in subjects:
                self._set(actor.traits, traits, token)
        elif token.term.meaning and self._peek(*_DESCRIBING, "noun"):
            self._verb(Token(token.text, Term("verb", "near")), subjects, self._noun_phrase())
        else:
            raise CamtrailError(
                f"{token.text!r} must be followed by a bag, or by clothes of some colour."
            )

    def _verb(self, token: Token, subjects: list[_Actor], objects: list[_Actor]) -> None:
        verb = token.term.meaning
        mutual = verb in ("meets", "accompanies", "near", "approaches") or token.text in (
            "part",
            "split up",
        )
        if not objects and mutual and len(subjects) + (verb == "meets") > 1:
            others = subjects + (self._new("person", {}, 1) if len(subjects) == 1 else [])
            pairs = list(combinations(others, 2))
        elif not objects and verb in _ALONE:
            self._predicate(subjects, Token(token.text, Term("action", _ALONE[verb])))
            return
        elif not objects:
            raise CamtrailError(
                f"{token.text!r} needs something after it, such as `a person` or `a bag`."
            )
        else:
            pairs = [(subject, other) for subject in subjects for other in objects]
        for subject, other in pairs:
            if verb == "leaves" and other.kind != "person":
                verb = "drops" if other.kind == "bag" else "exits"
            ours, relation, theirs = {
                "meets": (["stands"], "near", ["stands"]),
                "enters": (["vanishes"], "near", None),
                "exits": (["appears"], "near", None),
                "drops": (None, "near", ["stops", "appears"]),
                "takes": (None, "near", ["vanishes", "starts"]),
                "accompanies": (None, "moves_with", None),
            }.get(verb, (None, verb, None))
            self._edge(self._node(subject, ours), relation, self._node(other, theirs))
            if verb == "drops":
                self._edge(self._node(subject), "leaves", self._node(other, ["lingers"]))

    def _new(self, kind: str, traits: Fields, count: int) -> list[_Actor]:
        self._actors += [_Actor(kind, dict(traits)) for _ in range(count)]
        return self._actors[-count:]

    def _node(self, actor: _Actor, action: list[str] | None = None) -> str:
        """The actor's node in this clause. A second action takes a second node."""
        name = self._current.get(actor)
        if name is None or (action and self._nodes[name].get("action", action) != action):
            number = [each for each in self._actors if each.kind == actor.kind].index(actor) + 1
            earlier, name = name, f"{actor.kind} {number}" + "'" * len(actor.nodes)
            self._nodes[name], self._current[actor] = {"kind": [actor.kind]}, name
            self._made.append(name)
            if actor.nodes:
                self._edge(actor.nodes[-1], "same_track" if earlier else "same", name)
            actor.nodes.append(name)
        if action:
            self._nodes[name]["action"] = action
        return name

    def _follow_on(self, subjects: list[_Actor], within_s: float | None) -> None:
        elsewhere = bool(self._shared) and self._shared != self._last_place
        for edge in (edge for edge in self._edges if edge["relation"] == "same"):
            is_person = self._nodes[edge["to"]]["kind"] == ["person"]
            if elsewhere and not is_person:
                raise CamtrailError("Only people are followed from one place to another.")
            edge["relation"] = "same_person" if elsewhere else "same_track"
        first = next(name for name in self._made if name in subjects[0].nodes)
        earlier = next((name for name in self._last if name in subjects[0].nodes), self._last[0])
        self._edge(
            earlier,
            "before",
            first,
            within_s=within_s or (THEN_ELSEWHERE_S if elsewhere else THEN_S),
        )
        if not elsewhere and earlier not in subjects[0].nodes:
            self._edge(earlier, "same_camera", first)

    def _edge(self, subject: str, relation: str, other: str, **more: float) -> None:
        self._edges.append({"from": subject, "relation": relation, "to": other, **more})

    @staticmethod
    def _set(fields: Fields, new: Fields, token: Token) -> None:
        if any(fields.get(key, value) != value for key, value in new.items()):
            raise CamtrailError(
                f"Near {token.text!r}, the phrase says two things of one {min(new)}."
            )
        fields |= new
