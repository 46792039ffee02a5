"""Choosing the spanning tree that narrows a search fastest."""

from dataclasses import dataclass

import numpy as np

from camtrail_central.motion.relations import BONDS
from camtrail_central.search.graph.edges import Relations
from camtrail_central.search.graph.form import Edge, Graph, joined_to
from camtrail_central.search.graph.nodes import Fit


@dataclass(frozen=True, slots=True)
class Branch:
    parent: str
    child: str
    edge: Edge
    """The one that leads from the parent's moments to the child's."""
    one_camera: bool
    """Whether the graph puts the two in one camera."""


@dataclass(frozen=True, slots=True)
class Tree:
    root: str
    branches: list[Branch]
    """Parents come before their children."""


def most_discriminative(graph: Graph, fits: dict[str, Fit], relations: Relations) -> Tree:
    """From each root, grow by the branch that leaves fewest matches. The least work wins."""

    def partners(branch: Branch) -> float:
        return float(fits[branch.child].expected * relations.chance(branch.edge, branch.one_camera))

    every, grown = _branches(graph), []
    for root in (name for name, node in graph.nodes.items() if not node.optional):
        tree, alive = Tree(root, []), float(fits[root].expected)
        work = alive
        while choices := _next(graph, tree, every):
            tree.branches.append(min(choices, key=partners))
            work += alive * (1 + partners(tree.branches[-1]))
            alive *= min(1.0, partners(tree.branches[-1]))
        grown.append((work, tree))
    return min(grown, key=lambda each: each[0])[1]


def random_tree(graph: Graph, random: np.random.Generator) -> Tree:
    """It finds the same matches. Benchmarks and tests compare the two."""
    needed = [name for name, node in graph.nodes.items() if not node.optional]
    tree, every = Tree(needed[random.integers(len(needed))], []), _branches(graph)
    while choices := _next(graph, tree, every):
        tree.branches.append(choices[random.integers(len(choices))])
    return tree


def _branches(graph: Graph) -> list[Branch]:
    local = [
        edge
        for edge in graph.edges
        if edge.relation in (*BONDS, "same_track", "same_camera", "same_place")
        and not edge.optional
    ]
    needed = {name for name, node in graph.nodes.items() if not node.optional}
    return [
        Branch(
            parent,
            child,
            edge,
            child in joined_to(parent, (e for e in local if e.ends <= needed | {child})),
        )
        for edge in graph.edges
        for parent, child in ((edge.subject, edge.other), (edge.other, edge.subject))
        if edge.leads and parent in needed
    ]


def _next(graph: Graph, tree: Tree, every: list[Branch]) -> list[Branch]:
    """Optional nodes narrow nothing, so they come last."""
    reached = {tree.root, *(branch.child for branch in tree.branches)}
    choices = [
        branch for branch in every if branch.parent in reached and branch.child not in reached
    ]
    return [branch for branch in choices if not graph.nodes[branch.child].optional] or choices
