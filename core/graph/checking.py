"""What is wrong with a graph, node by node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..analysis.axes import to_query
from ..base.errors import BlendSpaceError, quoted, unknown_name
from ..base.limits import NODES
from ..paths.curve import PathCurve
from .kinds import CHOICE, KINDS, MOTION, TEXT, fits
from .model import Graph, Link, Lookups, World
from .wiring import Wiring

_TYPES = {"motion": "a motion", "number": "a number", "boolean": "a condition", "vector": "a vector", "text": "a name"}


def problems(graph: Graph, world: World | None = None) -> dict[str, list[str]]:
    """Return what is wrong, by node; "" is the graph as a whole. A node that feeds nothing does not stop a run.

    Without a `world` it is quick, and does not look up clips, spaces, bones or objects.
    """
    return find_problems(graph, Lookups(world, [1]) if world else None)


def find_problems(graph: Graph, lookups: Lookups | None) -> dict[str, list[str]]:
    if len(graph.nodes) > NODES.most:
        return {"": [NODES.message(len(graph.nodes), "The graph has")]}
    wiring = Wiring(graph)
    found: dict[str, list[str]] = {}
    of_nodes = [(name, message) for name in wiring.nodes for message in _of_node(wiring, name)]
    for name, message in (*_of_graph(wiring), *_of_links(graph.links, wiring), *of_nodes):
        found.setdefault(name, []).append(message)
    if lookups:
        bases = wiring.bases()
        # Bones are known once a clip or a space is.
        for name in dict.fromkeys([*wiring.of_kind("play_clip", "blend_space"), *wiring.nodes]):
            try:
                if name not in found:
                    _look_up(wiring, name, lookups, name in bases)
            except BlendSpaceError as error:
                found[name] = [str(error)]
    return found


def _of_graph(wiring: Wiring) -> Iterator[tuple[str, str]]:
    if not wiring.states:
        yield "", "The graph has no State node. Add one, and link a motion to it."
    for kind, option, clash in (
        ("state", "state", 'Another State is called "{}". Rename one.'),
        ("bone_position", "object", 'Another Bone Position carries "{}". Clear the object of one.'),
    ):
        names = {name: wiring.options[name][option] for name in wiring.of_kind(kind)}
        counts = Counter(names.values())
        yield from ((name, clash.format(text)) for name, text in names.items() if text and counts[text] > 1)
    for name in wiring.of_kind("follow_curve")[1:]:
        yield name, "The character can follow only one curve. Remove the other Follow Curve nodes."


def _of_links(links: tuple[Link, ...], wiring: Wiring) -> Iterator[tuple[str, str]]:
    for link in links:
        source, input = wiring.nodes.get(link.source), wiring.inputs[link.target].get(link.input)
        output = next((s for s in KINDS[source.kind].outputs if s.name == link.output), None) if source else None
        if input is None:
            yield link.target, f'It has no input "{link.input}". Remove that link.'
        elif output is None:
            yield link.target, f'{input.label} is linked to "{link.source}", which has no "{link.output}". Relink it.'
        elif not fits(output.type, input.type):
            given = f'{output.label} of "{link.source}" is {_TYPES[output.type]}'
            yield link.target, f"{input.label} takes {_TYPES[input.type]}, but {given}. Link another output."


def _of_node(wiring: Wiring, name: str) -> Iterator[str]:
    kind, options, links = wiring.nodes[name].kind, wiring.options[name], wiring.links[name]
    if name in wiring.upstream(link.source for link in links.values()):
        yield "It is part of a cycle: its output comes back to its input. Remove one of those links."
    for key, socket in wiring.inputs[name].items():
        if socket.type == MOTION and not socket.optional and key not in links:
            yield f"{socket.label} has no link. Link a Play Clip or a Blend Space to it."
        elif socket.names and not socket.optional and "" in wiring.texts(name, key):
            yield f"{socket.label} is empty. Choose one."
    for option in KINDS[kind].options:
        value = options[option.name]
        if option.type == TEXT and not value and not option.optional:
            yield f"{option.label} is empty. {'Choose one' if option.names else 'Fill it in'}."
        elif option.names == "state" and value and value not in wiring.states:
            yield str(unknown_name("state", value, filter(None, wiring.states)))
        elif option.type == CHOICE and value not in dict(option.choices):
            yield str(unknown_name(option.label.lower(), str(value), dict(option.choices)))
    if kind == "add" and "layer" not in links and "" in wiring.texts(name, "clip"):
        yield "There is nothing to add. Choose a clip, or link a motion to Layer."
    if kind == "add" and options["reference"] == "clip" and not options["reference_clip"]:
        yield "Reference Clip is empty. Choose one, or another reference."
    if kind == "is_material" and "material" not in links and not wiring.constant(name, "material"):
        yield "Material has no link. Link a Ground Material to it."


def _look_up(wiring: Wiring, name: str, lookups: Lookups, is_base: bool) -> None:
    """Raise if something that the node names is not there, or does not suit it."""
    node, options = wiring.nodes[name], wiring.options[name]
    played = []
    if node.kind == "blend_space":
        played.append(lookups.space(options["space"]))
        to_query(played[0].axes, {key: 0.0 for key in wiring.inputs[name] if key != "rate"})
    if node.kind in ("play_clip", "add") and "layer" not in wiring.links[name]:
        played += [lookups.clip(clip, options["loop"]) for clip in sorted(wiring.texts(name, "clip"))]
    additive = [space.spec.name for space in played if space.spec.additive]
    if additive and is_base and node.kind != "add":
        raise BlendSpaceError(f"{quoted(additive)} is additive. Link it to the Layer of an Add node.")
    if options.get("reference") == "clip":
        played.append(lookups.clip(options["reference_clip"], False))
    first = lookups.spaces[0] if lookups.spaces else None
    for space in played:
        if first and (space.skeleton.names != first.skeleton.names or space.spec.fps != first.spec.fps):
            both = quoted([space.spec.name, first.spec.name])
            raise BlendSpaceError(f"{both} differ in their rig or frame rate. Use clips and spaces of one rig.")
    for bone in filter(None, [*options.get("mask", ()), options.get("bone")]) if first else ():
        lookups.spaces[0].skeleton.index(bone)
    if options.get("ground"):
        lookups.ground(options["ground"])
    if node.kind == "follow_curve":
        PathCurve(lookups.curve(options["curve"]), first.skeleton.size if first else 1.0)
    if node.kind == "property":
        lookups.values(options["object"], options["path"])
    elif options.get("object"):
        lookups.matrices(options["object"])
