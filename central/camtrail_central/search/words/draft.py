"""A graph while a sentence is being read: its actors, their nodes, and the edges between."""

from dataclasses import dataclass, field

from camtrail_central.search.words.tokens import Fields
from camtrail_wire.errors import CamtrailError

THEN_S, THEN_ELSEWHERE_S = 60.0, 1200.0
_ANY_MOMENT = ["moves", "stands", "enters", "appears", "exits", "vanishes"]


@dataclass(eq=False)
class Actor:
    kind: str
    traits: Fields = field(default_factory=dict)
    nodes: list[str] = field(default_factory=list)


class Draft:
    def __init__(self) -> None:
        self.nodes: dict[str, Fields] = {}
        self.edges: list[Fields] = []
        self.actors: list[Actor] = []
        self.begin_clause()

    def begin_clause(self) -> None:
        self.current: dict[Actor, str] = {}
        self.made: list[str] = []

    def graph(self) -> Fields:
        for actor in self.actors:
            self.nodes[actor.nodes[0]] |= actor.traits
        return {"nodes": self.nodes} | ({"edges": self.edges} if self.edges else {})

    def new(self, kind: str, traits: Fields, count: int) -> list[Actor]:
        self.actors += [Actor(kind, dict(traits)) for _ in range(count)]
        return self.actors[-count:]

    def node(self, actor: Actor, action: list[str] | None = None) -> str:
        """The actor's node in this clause. A second action takes a second node."""
        name = self.current.get(actor)
        if name is None or (action and self.nodes[name].get("action", action) != action):
            number = [each for each in self.actors if each.kind == actor.kind].index(actor) + 1
            earlier, name = name, f"{actor.kind} {number}" + "'" * len(actor.nodes)
            self.nodes[name], self.current[actor] = {"kind": [actor.kind]}, name
            self.made.append(name)
            if actor.nodes:
                self.edge(actor.nodes[-1], "same_track" if earlier else "same", name)
            actor.nodes.append(name)
        if action:
            self.nodes[name]["action"] = action
        return name

    def edge(self, subject: str, relation: str, other: str, **more: float) -> None:
        self.edges.append({"from": subject, "relation": relation, "to": other, **more})

    def follow_on(
        self, last: list[str], subject: Actor, elsewhere: bool, within_s: float | None
    ) -> None:
        """Put this clause after the one whose subjects had the `last` nodes."""
        for edge in (edge for edge in self.edges if edge["relation"] == "same"):
            is_person = self.nodes[edge["to"]]["kind"] == ["person"]
            if elsewhere and not is_person:
                raise CamtrailError("Only people are followed from one place to another.")
            edge["relation"] = "same_person" if elsewhere else "same_track"
            if not elsewhere:  # two nodes cannot both be the whole of one track
                self.nodes[edge["to"]].setdefault("action", _ANY_MOMENT)
        first = next(name for name in self.made if name in subject.nodes)
        earlier = next((name for name in last if name in subject.nodes), last[0])
        for name in () if elsewhere else (earlier, first):
            self.nodes[name].setdefault("action", _ANY_MOMENT)  # a whole track has no order in it
        within_s = within_s or (THEN_ELSEWHERE_S if elsewhere else THEN_S)
        self.edge(earlier, "before", first, within_s=within_s)
        if not elsewhere and earlier not in subject.nodes:
            self.edge(earlier, "same_camera", first)
