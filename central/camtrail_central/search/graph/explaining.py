"""Turning matches into hits that say why they matched."""

import numpy as np

from camtrail_central.archive.reader import Archive
from camtrail_central.index import rows as codes
from camtrail_central.index.index import Index
from camtrail_central.search.answers import Hit, Part, parts_of
from camtrail_central.search.graph.edges import Relations
from camtrail_central.search.graph.form import Graph
from camtrail_central.search.graph.nodes import Fit
from camtrail_central.search.graph.ranking import ABSENT, Matches
from camtrail_wire.atoms import SECTORS

_HEADINGS = (
    "right",
    "down and right",
    "down",
    "down and left",
    "left",
    "up and left",
    "up",
    "up and right",
)


def explain(
    archive: Archive,
    index: Index,
    graph: Graph,
    fits: dict[str, Fit],
    relations: Relations,
    found: Matches,
) -> list[Hit]:
    whys: list[list[str]] = [[] for _ in range(len(found))]
    parts: list[list[Part]] = [[] for _ in range(len(found))]
    rows = dict(zip(graph.nodes, found.rows.T, strict=True))
    for name, own in rows.items():
        present = np.flatnonzero(own != ABSENT)
        moments = index.table(own[present])
        told = parts_of(archive, index.cameras, moments, [name] * len(present))
        for at, moment, part in zip(present, moments, told, strict=True):
            said = (
                _hedged(_said(n, moment, part), fit) for n, fit in fits[name].doubts(moment).items()
            )
            whys[at].append(f"{name}: {', '.join(said)}")
            parts[at].append(part)
        for at in np.flatnonzero(own == ABSENT):
            whys[at].append(f"{name}: missing")
    for edge in graph.edges:
        a, b = rows[edge.subject], rows[edge.other]
        both = np.flatnonzero((a != ABSENT) & (b != ABSENT))
        for at, fit in zip(both, relations.fits(edge, a[both], b[both]).fit, strict=True):
            whys[at].append(
                _hedged(f"{edge.subject} {edge.relation} {edge.other}".replace("_", " "), fit)
            )
    spans_ms = zip(found.start_ms.tolist(), found.end_ms.tolist(), strict=True)
    return [
        Hit.of(own[0].camera, span_ms, score, why, own)
        for own, span_ms, score, why in zip(parts, spans_ms, found.scores, whys, strict=True)
    ]


def _hedged(text: str, fit: float) -> str:
    return text if fit > 0.995 else f"{text} (fit {fit:.2f})" if fit else f"{text}: missing"


def _said(attribute: str, moment: np.void, part: Part) -> str:
    """What was seen, which may not be quite what was asked."""
    if attribute in ("like", "camera"):
        return "like the example" if attribute == "like" else f"in {part.camera}"
    code = moment[attribute]
    if code == codes.UNKNOWN:
        return f"{attribute} not seen"
    return {
        "act": f"{part.kind} {part.action}".removesuffix(" present").replace("_", " "),
        "upper": f"{part.upper_colour} top" if part.kind == "person" else f"{part.upper_colour}",
        "lower": f"{part.lower_colour} below",
        "bag": f"{part.bag or 0:.0%} chance of a bag",
        "height": f"{codes.HEIGHT.value(code):.0%} of the usual height",
        "speed": f"about {codes.SPEED.value(code):.1f} m/s",
        "dwell": f"for {codes.DWELL.value(code):.0f} s",
        "direction": f"going {_HEADINGS[round(int(code) * 8 / SECTORS) % 8]}",
        "against": f"against {codes.SHARE.value(code):.0%} of the flow",
    }[attribute]
