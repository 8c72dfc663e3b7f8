"""A graph indexed for walking along its links."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .kinds import KINDS, MOTION, NUMBER, Socket
from .model import Graph, Link


class Wiring:
    """Links to nodes that are not there are left out."""

    def __init__(self, graph: Graph) -> None:
        self.nodes = {node.name: node for node in graph.nodes}
        self.options: dict[str, dict[str, Any]] = {}
        self.inputs: dict[str, dict[str, Socket]] = {}
        for name, node in self.nodes.items():
            kind = KINDS[node.kind]
            self.options[name] = {option.name: node.options.get(option.name, option.default) for option in kind.options}
            by_axis = [Socket(axis, NUMBER, axis.replace("_", " ").title()) for axis in node.values if kind.by_axis]
            self.inputs[name] = {socket.name: socket for socket in (*by_axis, *kind.inputs)}
        self.links: dict[str, dict[str, Link]] = {name: {} for name in self.nodes}  # by target and input
        for link in graph.links:
            if link.source in self.nodes and link.target in self.nodes:
                self.links[link.target][link.input] = link
        self.states = {self.options[name]["state"]: name for name in self.of_kind("state")}

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, node in self.nodes.items() if node.kind in kinds]

    def constant(self, name: str, input: str) -> Any:
        """Return what an input is without a link."""
        return self.nodes[name].values.get(input, self.inputs[name][input].default)

    def texts(self, name: str, input: str) -> set[str]:
        """Return the texts, typed on any node, that an input may take."""
        wanted, found, seen = [(name, input)], set(), set()
        while wanted:
            seen.add(end := wanted.pop())
            link = self.links[end[0]].get(end[1])
            if not link:
                found.add(self.constant(*end))
            elif self.nodes[link.source].kind == "switch_text":
                wanted += {(link.source, "if_false"), (link.source, "if_true")} - seen
        return found

    def upstream(self, names: Iterable[str]) -> list[str]:
        """Return `names` and all that feeds them. Outside cycles, each comes after its sources."""
        order: dict[str, None] = {}
        seen, stack = set(), [(name, False) for name in names][::-1]
        while stack:
            name, fed = stack.pop()
            if fed:
                order[name] = None
            elif name not in seen:
                seen.add(name)
                stack += [(name, True), *((link.source, False) for link in self.links[name].values())]
        return list(order)

    def needed(self) -> list[str]:
        """Return the nodes on which the result depends."""
        carriers = [name for name in self.of_kind("bone_position") if self.options[name]["object"]]
        return self.upstream([*self.of_kind("state", "set_state", "follow_curve"), *carriers])

    def bases(self) -> set[str]:
        """Return the nodes whose motion reaches a state as a whole pose, and not as a layer."""
        found, wanted = set(), self.of_kind("state")
        while wanted:
            found.add(name := wanted.pop())
            motions = [key for key, socket in self.inputs[name].items() if socket.type == MOTION and key != "layer"]
            wanted += {self.links[name][key].source for key in motions if key in self.links[name]} - found
        return found
