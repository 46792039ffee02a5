"""From the search command's options to a search, and from its answer to the terminal."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from camtrail_central.search.answers import Answer
from camtrail_central.search.coverage import Gap
from camtrail_central.search.forms import Example, Filters, Route, Spot
from camtrail_central.search.graph.form import read_graph
from camtrail_central.search.saved import save_example
from camtrail_central.search.searcher import Searcher
from camtrail_tools.output import counted, say, show
from camtrail_tools.searching import searcher_of
from camtrail_tools.signals import stop_on_signal
from camtrail_tools.site import Site
from camtrail_wire.errors import CamtrailError
from camtrail_wire.toml_files import checked

MOST_GAPS_TOLD = 12
_KINDS = {  # each kind of search, with the options that go with it
    "like": {"right", "wrong", "by", "save"},
    "track": {"right", "wrong", "by", "save", "span"},
    "query": set(),
    "route": {"pause", "size", "colour"},
    "spot": {"lasting"},
    "unusual": set(),
}

Options = dict[str, Any]


def ask(options: Options) -> None:
    kind, filters = _kind(options), _filters(options)
    asked = {name: value for name, value in options.items() if name not in ("site", "as_json")}
    site, options = Site(options["site"]), options | _files(options)
    with searcher_of(site, options.get("scheduler")) as opened, stop_on_signal() as stop:
        searcher = replace(opened, cancel=stop)
        answer = _search(searcher, kind, filters, options)
        site.audit(f"search.{kind or 'phrase'}", **asked)  # one that is refused has shown nothing
        if "save" in options:
            site.audit("example.add", name=options["save"])
            save_example(searcher.archive, options["save"], _example(options))
            say(f"Saved. A phrase can now say {options['save']!r}, and a node can be `like` it.")
    _tell(answer, options.get("as_json", False))


def points(text: str) -> list[list[str]]:
    pairs = [pair.split(",") for pair in re.sub(r"\s*,\s*", ",", text).replace(";", " ").split()]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise CamtrailError(f'{text!r} is not pairs of numbers, such as "0.1,0.8 0.5,0.6".')
    return pairs


def _kind(options: Options) -> str:
    kinds = [kind for kind in _KINDS if kind in options]
    if len(kinds) > 1:
        raise CamtrailError(f"--{kinds[0]} and --{kinds[1]} are two searches. Give one.")
    for option in options.keys() - _KINDS.get("".join(kinds), set()):
        if owners := [f"--{kind}" for kind, own in _KINDS.items() if option in own]:
            raise CamtrailError(f"--{option} goes with {' or '.join(owners)}.")
    if not kinds and "text" not in options:
        raise CamtrailError(f"Say what to search for: a phrase, or --{', --'.join(_KINDS)}.")
    return "".join(kinds)


def _files(options: Options) -> Options:
    """They are read before the site is opened, so that a bad one leaves it as it was."""
    if "like" in options:
        from camtrail_models.pictures import read_picture  # OpenCV is slow to load

        return {"like": read_picture(options["like"])}
    return {"query": read_graph(options["query"])} if "query" in options else {}


def _camera(options: Options, need: str) -> str:
    if len(options.get("cameras", ())) != 1:
        raise CamtrailError(f"{need} takes one --camera.")
    return str(options["cameras"][0])


def _filters(options: Options) -> Filters:
    fields = {name: options[name] for name in Filters.model_fields if name in options}
    fields |= {"timeout_s": options["timeout"]} if "timeout" in options else {}
    if re.match(r"\s*[\d.]+\s*,", fields.get("area", "")):
        fields["area"] = {
            "camera": _camera(options, "An area of corners"),
            "corners": points(fields["area"]),
        }
    return checked(Filters, fields, "In the options")


def _example(options: Options) -> Example:
    fields = {name: options[name] for name in Example.model_fields if name in options}
    fields |= {"span_s": options["span"].split(",")} if "span" in options else {}
    return checked(Example, fields, "In the example")


def _search(searcher: Searcher, kind: str, filters: Filters, options: Options) -> Answer:
    picture = options.get("like")
    if "text" in options:
        reading = searcher.read(options["text"], filters)
        if not kind or (picture is not None and not reading.only_filters):
            return searcher.phrase(options["text"], filters, picture, _example(options))
        if not reading.only_filters:
            raise CamtrailError(f"With --{kind}, a phrase may give only places and times.")
        filters = reading.filters
        options = options | ({"cameras": filters.cameras} if filters.cameras else {})
    if picture is not None:
        return searcher.picture(picture, filters, _example(options))
    if kind == "track":
        return searcher.example(_example(options), filters)
    if kind == "query":
        return searcher.graph(options["query"], filters)
    if kind == "unusual":
        return searcher.unusual(filters)
    fields = {"camera": _camera(options, f"--{kind}")}
    if kind == "spot":
        lasting = {"lasting_s": options["lasting"]} if "lasting" in options else {}
        return searcher.spot(
            checked(Spot, fields | lasting | {"corners": points(options["spot"])}, "In the spot"),
            filters,
        )
    pauses = dict(pair for each in options.get("pause", ()) for pair in points(each))
    traveller = {name: options[name] for name in ("size", "colour") if name in options}
    drawn = {"points": points(options["route"]), "pauses": pauses}
    return searcher.route(checked(Route, fields | traveller | drawn, "In the route"), filters)


def _tell(answer: Answer, as_json: bool) -> None:
    if answer.understood:
        say(f"Read as: {json.dumps(answer.understood, ensure_ascii=False)}")
    show(
        answer.hits,
        as_json,
        {
            "score": lambda hit: f"{hit.score:.2f}",
            "camera": lambda hit: hit.camera,
            "start": lambda hit: hit.start,
            "end": lambda hit: hit.end,
            "person": lambda hit: hit.person,
            "track": lambda hit: hit.track,
            "why": lambda hit: "; ".join(hit.why),
        },
        "Nothing matches.",
    )
    if answer.count is not None:
        say(f"In all, {counted(answer.count, 'passage')}.")
    for line in (*answer.notes, *_gap_lines(answer.gaps)):
        say(line)
    if answer.suggested and not as_json:
        tracks = ", ".join(map(str, answer.suggested[:5]))
        say(f"To refine it, mark these as --right or --wrong: {tracks}.")
    if answer.partial:
        say("This answer is partial: the search was stopped, or ran past --timeout.")


def _gap_lines(gaps: list[Gap]) -> list[str]:
    """One for each gap if they are few, and else one for each reason."""
    if len(gaps) <= MOST_GAPS_TOLD:
        return [
            f"Not covered: {gap.camera}, {'at times ' * (gap.pieces > 1)}"
            f"from {gap.start} to {gap.end} ({gap.reason})."
            for gap in gaps
        ]
    by_reason = defaultdict(list)
    for gap in gaps:
        by_reason[gap.reason].append(gap)
    return [
        f"Not covered at times from {min(gap.start for gap in own)} "
        f"to {max(gap.end for gap in own)} ({reason}): "
        f"{_cameras_of(own)}. Narrow the search to see when."
        for reason, own in by_reason.items()
    ]


def _cameras_of(gaps: list[Gap]) -> str:
    names = list(dict.fromkeys(gap.camera for gap in gaps))
    more = len(names) - MOST_GAPS_TOLD
    return ", ".join(names[:MOST_GAPS_TOLD]) + (f" and {more:,} more" if more > 0 else "")
