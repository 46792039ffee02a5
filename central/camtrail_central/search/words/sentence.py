"""The grammar of a phrase: who does what to whom, and in what order."""

from itertools import combinations, pairwise

from camtrail_central.motion.encounters import ENCOUNTERS
from camtrail_central.search.words.draft import Actor, Draft
from camtrail_central.search.words.tokens import NOUN_PHRASE, Fields, Token, Tokens, tell, wear
from camtrail_central.search.words.vocabulary import STRANGERS, Term
from camtrail_wire.errors import CamtrailError

_ALONE = {
    "enters": ["enters", "appears"],
    "exits": ["exits", "vanishes"],
    "leaves": ["exits", "vanishes"],
}
_IDLE = {("article", "garment"), ("article", "example"), ("with", "example")}


class Sentence:
    """Clauses are parted by "then". Each has subjects, who do things, perhaps to an object."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self._draft = Tokens(tokens), Draft()
        self._cast: list[Actor] = []  # of the last clause
        self._last: list[str] = []
        self._last_subjects: list[Actor] = []
        self._last_place: Fields = {}

    def graph(self) -> Fields:
        self._clause()
        while self.tokens.take("then"):
            self._clause()
        return self._draft.graph()

    def _clause(self) -> None:
        self._draft.begin_clause()
        self._shared: Fields = {}
        edges = len(self._draft.edges)
        self._asides()
        subjects = self._subjects()
        self._asides()
        while self.tokens and not self.tokens.peek("then"):
            self._predicate(subjects, self.tokens.pop())
            self._asides()
        own = [self._draft.node(actor) for actor in subjects]
        joined = {frozenset((edge["from"], edge["to"])) for edge in self._draft.edges[edges:]}
        for a, b in pairwise(own):
            if frozenset((a, b)) not in joined:
                self._draft.edge(a, "near", b)
        within_s = self._shared.pop("within_s", None)
        for name in self._draft.made:
            self._draft.nodes[name] |= self._shared
        if self._last:
            elsewhere = bool(self._shared) and self._shared != self._last_place
            self._draft.follow_on(self._last, subjects[0], elsewhere, within_s)
        elif within_s:
            raise CamtrailError('"within" goes after "then", as in "stops then within 10 s runs".')
        self._last, self._last_place = own, self._shared or self._last_place
        self._cast = [*subjects, *(actor for actor in self._draft.current if actor not in subjects)]
        self._last_subjects = subjects

    def _asides(self) -> None:
        """A place, or the time since the last clause, may stand anywhere in a clause."""
        while self.tokens.peek("place") or self.tokens.gap_comes():
            token = self.tokens.pop()
            fields = (
                dict([token.term.meaning]) if token.term.role == "place" else token.term.meaning
            )
            if fields.keys() == {"camera"} and "area" not in self._shared:
                fields = {"camera": [*self._shared.pop("camera", []), fields["camera"]]}
            tell(self._shared, fields, token)

    def _subjects(self) -> list[Actor]:
        if self._last and (token := self.tokens.take("one")):
            if len(self._cast) <= token.term.meaning:
                raise CamtrailError(f"There is nobody for {token.text!r} to mean.")
            return [self._cast[token.term.meaning]]
        pronoun = self.tokens.take("one", "same")
        if pronoun and pronoun.text in ("they", "both") and len(self._last_subjects) == 1:
            return [actor for actor in self._cast if actor.kind == self._last_subjects[0].kind]
        subjects: list[Actor] = []
        while self.tokens.peek(*NOUN_PHRASE, "garment") or (
            not subjects and (self.tokens.peek("example") or self.tokens.adjective_comes())
        ):
            subjects += self._noun_phrase()
            self._asides()
        return subjects or (self._last_subjects if self._last else self._draft.new("person", {}, 1))

    def _noun_phrase(self) -> list[Actor]:
        """Such as "two tall people in red tops with a bag", "red top", or "a white car"."""
        count, traits, kind, named, article = 0, Fields(), "person", "", ""
        adjectives: list[Token] = []
        while self.tokens:
            colours = self.tokens.colours()
            token = self.tokens.next
            role, meaning = token.term.role, token.term.meaning
            if role == "garment":
                wear(traits, token, colours)
            elif colours:
                tell(traits, {"upper": colours}, token)
                continue
            elif role == "noun" and not named:
                kind, named = meaning, token.text
            elif role == "article" and not (named or traits):
                article = token.text
            elif role == "count" and not (named or traits):
                count = meaning
            elif not named and self.tokens.adjective_comes():
                adjectives.append(token)
            elif meaning and (role, self.tokens.upcoming()) in _IDLE:
                pass
            elif role in ("trait", "example"):
                tell(traits, meaning if role == "trait" else {"like": meaning}, token)
            elif (
                role == "with" and self.tokens.upcoming() in ("bag", "garment") and kind == "person"
            ):
                self.tokens.carried(traits, self.tokens.pop())
                continue
            else:
                break
            self.tokens.pop()
        if not (named or traits):
            raise CamtrailError(f"{article or count!r} must be followed by who or what.")
        known = [
            actor
            for actor in self._cast
            if actor.kind == kind
            and actor not in self._draft.current
            and all(actor.traits.get(name) == value for name, value in traits.items())
        ][: count or 1]
        again = article.startswith("the") or not (article or count or named in STRANGERS)
        actors = (
            known
            if again and len(known) == (count or 1)
            else self._draft.new(kind, traits, count or 1)
        )
        for token in adjectives:
            self._predicate(actors, token)
        return actors

    def _predicate(self, subjects: list[Actor], token: Token) -> None:
        role, meaning = token.term.role, token.term.meaning
        if role == "action":
            for actor in subjects:
                self._draft.node(actor, meaning)
        elif role in ("manner", "length", "heading"):
            for node in (self._draft.nodes[self._draft.node(actor)] for actor in subjects):
                if role == "heading" and "action" not in node:
                    raise CamtrailError(f'Say "going {token.text}" for a direction, or "leaves".')
                tell(node, meaning, token)
        elif role == "with":
            self.tokens.put_back(token)
            self._with(subjects)
        elif role in ("colour", "shade", "trait", "example", "garment"):
            self.tokens.put_back(token)
            told, *more = self._noun_phrase()
            if more or told.nodes or told.kind != "person":
                raise CamtrailError(
                    f"Say what the {told.kind} has to do with the rest, as by `near`."
                )
            self._draft.actors.remove(told)
            for actor in subjects:
                tell(actor.traits, told.traits, token)
        elif role == "verb":
            objects = (
                self._noun_phrase() if self.tokens.noun_comes() else self._implied(token, subjects)
            )
            self._verb(token, subjects, objects)
        else:
            raise CamtrailError(
                f"{token.text!r} is a known word, but does not fit where it stands."
            )

    def _implied(self, verb: Token, subjects: list[Actor]) -> list[Actor]:
        """The object of "near it", "gets out" or "picks it up"."""
        others = [actor for actor in (*self._draft.current, *self._cast) if actor not in subjects]
        if others and self.tokens.take("same"):
            return others[:1]
        if verb.text.startswith(("get", "got")):
            return [actor for actor in others if actor.kind == "vehicle"][:1]
        carried = verb.term.meaning in ("drops", "takes")
        return [actor for actor in others if carried and actor.kind == "bag"][:1]

    def _with(self, subjects: list[Actor]) -> None:
        carried = self.tokens.upcoming() in ("bag", "garment")
        token, traits = self.tokens.pop(), Fields()
        if carried and all(actor.kind == "person" for actor in subjects):
            self.tokens.carried(traits, token)
            for actor in subjects:
                tell(actor.traits, traits, token)
        elif token.term.meaning and self.tokens.noun_comes():
            self._verb(Token(token.text, Term("verb", "near")), subjects, self._noun_phrase())
        else:
            raise CamtrailError(
                f"{token.text!r} must be followed by a bag, or by clothes of some colour."
            )

    def _verb(self, token: Token, subjects: list[Actor], objects: list[Actor]) -> None:
        verb = token.term.meaning
        needs_two = verb in (*ENCOUNTERS, "talks")
        mutual = needs_two or verb in ("accompanies", "near", "approaches")
        if not objects and mutual and len(subjects) + needs_two > 1:
            named = [each for each in self._cast if each.kind == "person" and each not in subjects]
            others = [] if len(subjects) > 1 else named[:1] or self._draft.new("person", {}, 1)
            pairs = list(combinations(subjects + others, 2))
        elif not objects and verb in _ALONE:
            self._predicate(subjects, Token(token.text, Term("action", _ALONE[verb])))
            return
        elif not objects:
            raise CamtrailError(
                f"{token.text!r} needs something after it, such as `a person` or `a bag`."
            )
        else:
            pairs = [(subject, other) for subject in subjects for other in objects]
        for_s = (
            self.tokens.lasting(token) if verb in ("meets", "talks", "accompanies", "near") else {}
        )
        for subject, other in pairs:
            if verb == "leaves" and other.kind != "person":
                verb = "drops" if other.kind == "bag" else "exits"
            elif verb == "meets" and (for_s or {subject.kind, other.kind} != {"person"}):
                verb = "talks"
            ours, relation, theirs = {
                "talks": (["stands"], "near", ["stands"]),
                "enters": (["vanishes"], "near", None),
                "exits": (["appears"], "near", None),
                "drops": (None, "near", ["stops", "appears"]),
                "takes": (None, "near", ["vanishes", "starts"]),
                "accompanies": (None, "moves_with", None),
                "recedes": (None, "leaves", None),
            }.get(verb, (None, verb, None))
            self._draft.edge(
                self._draft.node(subject, ours), relation, self._draft.node(other, theirs), **for_s
            )
            if verb == "drops":
                self._draft.edge(
                    self._draft.node(subject), "leaves", self._draft.node(other, ["lingers"])
                )
