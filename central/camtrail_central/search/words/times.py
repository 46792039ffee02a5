"""The times in a phrase."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from camtrail_wire.errors import CamtrailError

UNITS_S = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
UNITS_S |= {"day": 86_400, "week": 7 * 86_400, "month": 30 * 86_400}
LENGTH = (
    r"(?:(?P<number>\d{1,6}(?:\.\d+)?|an?|one|two|three|five|ten) ?)?"
    rf"(?<![a-z])(?P<unit>{'|'.join(UNITS_S)})s?\b"
)
_NUMBERS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "five": 5, "ten": 10}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = rf"(?:today|yesterday|(?:last )?(?:{'|'.join(_WEEKDAYS)})|\d{{4}}-\d\d-\d\d)"
_CLOCK = r"(?:\d{1,2}(?:[:.]\d\d)? ?[ap]\.?m\b\.?|\d{1,2}:\d\d(?::\d\d)?|noon|midday|midnight)"
_PARTS_OF_DAY = {"morning": (5, 12), "afternoon": (12, 18), "evening": (18, 0), "night": (20, 6)}
ABOUT = timedelta(minutes=15)


def seconds(found: re.Match[str]) -> float:
    number = found["number"] or "1"
    return float(_NUMBERS.get(number, number)) * UNITS_S[found["unit"]]


@dataclass
class _Said:
    now: datetime
    values: dict[str, Any] = field(default_factory=dict)

    def note(self, **values: Any) -> str:
        if self.values.keys() & values.keys():
            raise CamtrailError("The phrase gives a time twice. Keep one.")
        self.values |= values
        return " "

    def day(self, text: str) -> date:
        today, name = self.now.date(), text.removeprefix("last ")
        if name in _WEEKDAYS:
            return today - timedelta((today.weekday() - _WEEKDAYS.index(name) - 1) % 7 + 1)
        try:
            return (
                today - timedelta(text == "yesterday")
                if text.endswith("day")
                else date.fromisoformat(text)
            )
        except ValueError as error:
            raise CamtrailError(f"{text} is not a date: {error}.") from None

    def part_of_day(self, found: re.Match[str]) -> str:
        begins, ends = _PARTS_OF_DAY[found[2] or "night"]
        if found[1] or not found[2]:
            self.note(first=(day := self.now.date() - timedelta(found[1] == "last")), last=day)
        return self.note(part=(time(begins), time(ends)))

    def about(self, found: re.Match[str]) -> str:
        middle = datetime.combine(self.now, _clock(found[1]))
        return self.note(after=(middle - ABOUT).time(), before=(middle + ABOUT).time())


def take_times(text: str, now: datetime) -> tuple[str, dict[str, Any]]:
    """The phrase without its times, and their filters. Clock times alone recur daily."""
    said = _Said(now)
    for pattern, handle in (
        (
            rf"(?:in |within )?(?:the )?(?:last|past) {LENGTH}",
            lambda m: said.note(since=now - timedelta(seconds=min(seconds(m), 10**9))),
        ),
        (
            rf"(?:between|from) ({_CLOCK}) (?:and|to|until) ({_CLOCK})",
            lambda m: said.note(after=_clock(m[1]), before=_clock(m[2])),
        ),
        (
            rf"(?:between|from) ({_DAY}) (?:and|to|until) ({_DAY})",
            lambda m: said.note(first=said.day(m[1]), last=said.day(m[2])),
        ),
        (rf"(?:after|since|from) ({_CLOCK})", lambda m: said.note(after=_clock(m[1]))),
        (rf"(?:before|until) ({_CLOCK})", lambda m: said.note(before=_clock(m[1]))),
        (rf"(?:at about|at|around|about) ({_CLOCK})", said.about),
        (rf"(?:since|from) ({_DAY})", lambda m: said.note(first=said.day(m[1]))),
        (rf"after ({_DAY})", lambda m: said.note(first=said.day(m[1]) + timedelta(1))),
        (
            rf"(before|until) ({_DAY})",
            lambda m: said.note(last=said.day(m[2]) - timedelta(m[1] == "before")),
        ),
        (rf"(?:on )?({_DAY})", lambda m: said.note(first=said.day(m[1]), last=said.day(m[1]))),
        (rf"(?:(this|last) |in the |at )?({'|'.join(_PARTS_OF_DAY)})|tonight", said.part_of_day),
    ):
        text = re.sub(rf"(?<![\w-])(?:{pattern})(?![\w-])", handle, text)
    return text, _filters(said.values)


def _clock(text: str) -> time:
    if text in ("noon", "midday", "midnight"):
        return time(0 if text == "midnight" else 12)
    hour, *rest = map(int, re.findall(r"\d+", text))
    on_a_dial = "m" in text
    if max(rest, default=0) > 59 or not (1 <= hour <= 12 if on_a_dial else hour < 24):
        raise CamtrailError(f"{text} is not a time of day.")
    return time(hour % 12 + 12 * ("p" in text) if on_a_dial else hour, *rest)  # type: ignore[arg-type]


def _filters(said: dict[str, Any]) -> dict[str, Any]:
    begins, ends = said.get("part", (time(0), time(0)))
    overnight = "part" in said and ends < begins and ends != time(0)
    late = overnight and said.get("after", begins) < ends  # "last night after 1am"
    begins, ends = said.get("after", begins), said.get("before", ends)
    filters = {"since": said["since"]} if "since" in said else {}
    if "first" in said:
        filters["since"] = datetime.combine(said["first"] + timedelta(late), begins)
    if "last" in said:
        filters["until"] = datetime.combine(said["last"] + timedelta(late or ends <= begins), ends)
    if begins != ends and ("first" not in said or said["first"] != said.get("last")):
        filters["hours"] = begins, ends
    return filters
