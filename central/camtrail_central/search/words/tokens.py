"""A phrase's words as they are read off from the left, and the short runs that give a value."""

from dataclasses import dataclass
from typing import Any

from camtrail_central.search.words.vocabulary import Term
from camtrail_wire.errors import CamtrailError
from camtrail_wire.kinds import KINDS

_DESCRIBING = ("article", "count", "colour", "shade", "trait")
NOUN_PHRASE = (*_DESCRIBING, "noun")

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    term: Term


END = Token("", Term("end"))


def tell(fields: Fields, new: Fields, token: Token) -> None:
    """Add what a word says, unless the phrase has said otherwise."""
    if any(fields.get(key, value) != value for key, value in new.items()):
        raise CamtrailError(f"Near {token.text!r}, the phrase says two things of one {min(new)}.")
    fields |= new


def wear(traits: Fields, garment: Token, colours: list[str]) -> None:
    if not colours:
        raise CamtrailError(f"Only the colour of {garment.text!r} can be searched for.")
    tell(traits, dict.fromkeys(garment.term.meaning, colours), garment)


class Tokens:
    def __init__(self, tokens: list[Token]) -> None:
        self.notes: list[str] = []
        self._left = list(tokens)

    def __bool__(self) -> bool:
        return bool(self._left)

    @property
    def next(self) -> Token:
        return self._left[0] if self._left else END

    def pop(self) -> Token:
        return self._left.pop(0)

    def put_back(self, token: Token) -> None:
        self._left.insert(0, token)

    def peek(self, *roles: str) -> bool:
        return self.next.term.role in roles

    def take(self, *roles: str) -> Token | None:
        return self.pop() if self.peek(*roles) else None

    def noun_comes(self) -> bool:
        return self.peek(*NOUN_PHRASE) or self.adjective_comes()

    def adjective_comes(self) -> bool:
        """As in "parked car"."""
        return self.peek("action", "manner") and self.upcoming() in KINDS

    def gap_comes(self) -> bool:
        """The time since the last clause."""
        return self.peek("length") and "within_s" in self.next.term.meaning

    def upcoming(self) -> str:
        """What the next noun is, or "garment"."""
        for token in self._left[1:]:
            if token.term.role not in _DESCRIBING:
                return str(token.term.meaning if token.term.role == "noun" else token.term.role)
        return ""

    def colours(self) -> list[str]:
        shade, colours = self.take("shade"), []
        while token := self.take("colour"):
            colours += token.term.meaning
        if shade and colours:
            self.notes.append(f'"{shade.text} {colours[0]}" is read as any {colours[0]}.')
        return colours or (shade.term.meaning if shade else [])

    def carried(self, traits: Fields, word: Token) -> None:
        self.take("article")
        colours = self.colours()
        if garment := self.take("garment"):
            wear(traits, garment, colours if word.term.meaning else [])
            return
        if not (bag := self.take("noun")):
            raise CamtrailError(f"{self.next.text!r} does not fit after {word.text!r}.")
        if colours:
            self.notes.append(
                f"The colour of a carried bag is not known, so {colours[0]!r} has no effect."
            )
        tell(traits, {"bag": word.term.meaning}, bag)

    def lasting(self, verb: Token) -> dict[str, float]:
        """A length after "near a car" is that of being near."""
        if not self.peek("length") or self.gap_comes():
            return {}
        if least_s := self.pop().term.meaning.get("min_seconds"):
            return {"for_s": least_s}
        raise CamtrailError(f"After {verb.text!r}, only a least time can be given.")
