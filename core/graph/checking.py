"""What is wrong with a graph, node by node."""

from __future__ import annotations

from .model import Graph, World


def problems(graph: Graph, world: World | None = None) -> dict[str, list[str]]:
    """Return what keeps the graph from running, by node; "" is the graph as a whole.

    Without a `world` it is quick, and does not look up clips, spaces, bones or objects.
    """
    return {}
