"""The times in a phrase."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from camtrail_wire.errors import CamtrailError

UNITS_S = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
UNITS_S |= {"day": 86_400, "week": 7 * 86_400, "month": 30 * 86_400}
_COUNTING = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {"a": 1, "an": 1} | {word: at for at, word in enumerate(_COUNTING.split(), 1)}
LENGTH = (
    rf"(?:(?P<number>\d{{1,6}}(?:\.\d+)?|{'|'.join(_NUMBERS)}) ?)?"
    rf"(?<![a-z])(?P<unit>{'|'.join(UNITS_S)})s?\b"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = rf"(?:today|yesterday|(?:last )?(?:{'|'.join(_WEEKDAYS)})|\d{{4}}-\d\d-\d\d)"
_CLOCK = r"(?:\d{1,2}(?:[:.]\d\d)? ?[ap]\.?m\b\.?|\d{1,2}:\d\d(?::\d\d)?|noon|midday|midnight)"
_INSTANT = rf"(?:{_DAY}(?: at)? {_CLOCK}|{_CLOCK}(?: on)? {_DAY})"
_PARTS_OF_DAY = {"morning": (5, 12), "afternoon": (12, 18), "evening": (18, 0), "night": (20, 6)}
_PART = "|".join(_PARTS_OF_DAY)
_TO = "(?:and|to|until)"
ABOUT = timedelta(minutes=15)
YEARS = range(1972, 3999)


def seconds(found: re.Match[str]) -> float:
    number = found["number"] or "1"
    return float(_NUMBERS.get(number, number)) * UNITS_S[found["unit"]]


@dataclass
class _Said:
    """`since` and `until` are instants, `first` and `last` days, and the rest times of day."""

    now: datetime
    values: dict[str, Any] = field(default_factory=dict)

    def note(self, **values: Any) -> str:
        known = self.values.keys() | values.keys()
        clash = {"since", "first"} <= known or {"until", "last"} <= known
        if clash or self.values.keys() & values.keys():
            raise CamtrailError("The phrase gives a time twice. Keep one.")
        self.values |= values
        return " "

    def day(self, text: str, latest: date | None = None) -> date:
        """A weekday is the last one up to `latest`."""
        today, name = self.now.date(), text.removeprefix("last ")
        if name in _WEEKDAYS:
            latest = min(latest or today, today - timedelta(name != text))
            return latest - timedelta((latest.weekday() - _WEEKDAYS.index(name)) % 7)
        if text.endswith("day"):
            return today - timedelta(text == "yesterday")
        try:
            day = date.fromisoformat(text)
        except ValueError as error:
            raise CamtrailError(f"{text} is not a date: {error}.") from None
        if day.year not in YEARS:
            raise CamtrailError(f"{text} is not a date from {YEARS[0]} to {YEARS[-1]}.")
        return day

    def instant(self, text: str) -> datetime:
        day = re.findall(_DAY, text)[0]
        return datetime.combine(self.day(day), _clock(re.findall(_CLOCK, text.replace(day, ""))[0]))

    def back(self, length: re.Match[str]) -> datetime:
        return self.now - timedelta(seconds=min(seconds(length), 10**9))

    def ago(self, found: re.Match[str]) -> str:
        then = self.back(found)
        if found[0].startswith("since"):
            return self.note(since=then)
        if UNITS_S[found["unit"]] >= UNITS_S["day"]:
            return self.note(first=then.date(), last=then.date())
        return self.note(since=then - ABOUT, until=then + ABOUT)

    def days(self, found: re.Match[str]) -> str:
        last = self.day(found[2])
        return self.note(first=self.day(found[1], last), last=last)

    def clocks(self, found: re.Match[str]) -> str:
        after, before = found[1], _clock(found[2])
        if not after.isdigit():
            return self.note(after=_clock(after), before=before)
        am, pm = _clock(f"{after}am"), _clock(f"{after}pm")  # "between 3 and 4pm"
        return self.note(after=am if am < before <= pm else pm, before=before)

    def part_of_day(self, found: re.Match[str]) -> str:
        since, which, part = found[1], found[2], found[3] or "night"
        begins, ends = map(time, _PARTS_OF_DAY[part])
        day = self.now.date() - timedelta(which == "last")
        if since:
            return self.note(since=datetime.combine(day, begins))
        if which or not found[3]:
            self.note(first=day, last=day)
        return self.note(part=(begins, ends))

    def this(self, found: re.Match[str]) -> str:
        gone = self.now.weekday() if found[1] == "week" else self.now.day - 1
        return self.note(first=self.now.date() - timedelta(gone))


def take_times(text: str, now: datetime) -> tuple[str, dict[str, Any]]:
    """The phrase without its times, and their filters. Clock times alone recur daily."""
    said = _Said(now)
    for pattern, handle in (
        (
            rf"(?:in |within )?(?:the )?(?:last|past) {LENGTH}",
            lambda m: said.note(since=said.back(m)),
        ),
        (rf"(?:since |about )?{LENGTH} ago", said.ago),
        (
            rf"(?:between|from) ({_INSTANT}) {_TO} ({_INSTANT})",
            lambda m: said.note(since=said.instant(m[1]), until=said.instant(m[2])),
        ),
        (rf"(?:between|from) ({_CLOCK}|\d\d?) {_TO} ({_CLOCK})", said.clocks),
        (rf"(?:since|from) ({_INSTANT})", lambda m: said.note(since=said.instant(m[1]))),
        (rf"until ({_INSTANT})", lambda m: said.note(until=said.instant(m[1]))),
        (rf"(?:between|from) ({_DAY}) {_TO} ({_DAY})", said.days),
        (rf"since ({_CLOCK})", lambda m: said.note(after=_clock(m[1]), once=True)),
        (rf"(?:after|from) ({_CLOCK})", lambda m: said.note(after=_clock(m[1]))),
        (rf"(?:before|until) ({_CLOCK})", lambda m: said.note(before=_clock(m[1]))),
        (rf"(?:at )?(?:around |about )?({_CLOCK})", lambda m: said.note(about=_clock(m[1]))),
        (rf"(?:since|from) ({_DAY})", lambda m: said.note(first=said.day(m[1]))),
        (rf"after ({_DAY})", lambda m: said.note(first=said.day(m[1]) + timedelta(1))),
        (
            rf"(before|until) ({_DAY})",
            lambda m: said.note(last=said.day(m[2]) - timedelta(m[1] == "before")),
        ),
        (rf"(?:on )?({_DAY})", lambda m: said.note(first=said.day(m[1]), last=said.day(m[1]))),
        (rf"(since )?(?:(this|last) |in the |at )?({_PART})|tonight", said.part_of_day),
        ("this (week|month)", said.this),
    ):
        text = re.sub(rf"(?<![\w-])(?:{pattern})(?![\w-])", handle, text)
    return text, _filters(said.values, now)


def _clock(text: str) -> time:
    if text in ("noon", "midday", "midnight"):
        return time(0 if text == "midnight" else 12)
    hour, *rest = map(int, re.findall(r"\d+", text))
    on_a_dial = "m" in text
    if max(rest, default=0) > 59 or not (1 <= hour <= 12 if on_a_dial else hour < 24):
        raise CamtrailError(f"{text} is not a time of day.")
    return time(hour % 12 + 12 * ("p" in text) if on_a_dial else hour, *rest)  # type: ignore[arg-type]


def _window(said: dict[str, Any], day: date) -> tuple[datetime, datetime]:
    """What the times of day come to on one day. A night runs on into the next."""

    def following(clock: time, start: datetime) -> datetime:
        moment = datetime.combine(start, clock)
        return moment + timedelta(moment < start)

    begins, ends = said.get("part", (time(0), time(0)))
    opens = datetime.combine(day, begins)
    closes = following(ends, opens + timedelta.resolution)
    start = following(said.get("about", said.get("after", begins)), opens)
    end = following(said.get("before", ends), start + timedelta.resolution)
    outside = start >= closes or ("part" in said and end > closes)
    if outside or ("about" in said and said.keys() & {"after", "before"}):
        raise CamtrailError("The phrase's times of day disagree. Keep one.")
    return (start - ABOUT, start + ABOUT) if "about" in said else (start, end)


def _filters(said: dict[str, Any], now: datetime) -> dict[str, Any]:
    if said.keys() == {"after", "once"}:
        latest = datetime.combine(now, said["after"])
        return {"since": latest - timedelta(latest > now)}
    filters: dict[str, Any] = {name: said[name] for name in ("since", "until") if name in said}
    if "first" in said:
        filters["since"] = _window(said, said["first"])[0]
    if "last" in said:
        filters["until"] = _window(said, said["last"])[1]
    begins, ends = (each.time() for each in _window(said, now.date()))
    if begins != ends and ("first" not in said or said["first"] != said.get("last")):
        filters["hours"] = begins, ends
    return filters
