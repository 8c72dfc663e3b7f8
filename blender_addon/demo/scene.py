"""The second demo: a graph that takes the character over grass, cave and mud."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...core.demo import DemoClip, demo_clips
from ...core.demo.scene import scene_clips
from ..adapter.rig import frame_rate
from ..editing import spaces
from ..nodes.operations import add_node, new_graph
from .character import add_character
from .scene_set import Set, add_set

_SECONDS = 34.5  # A little over one lap.
_GAITS = {"Grass": "Walk", "Cave": "Creep", "Mud": "Wade"}
_HANDS = ("", "_Left", "_Right")
_TINTS = {"Grass": (0.13, 0.22, 0.11), "Cave": (0.17, 0.18, 0.24), "Mud": (0.24, 0.16, 0.1)}
_ROW = 400  # Between rows of nodes, in the units of the node editor.


def add_demo_scene(scene: Scene | None = None) -> Object:
    """Add a character with a graph, its set and a camera, and return its rig. The scene's range becomes one lap."""
    shown: Any = scene or bpy.context.scene
    rig, actions = add_character(shown, _clips)
    for gait in _GAITS.values():
        space = spaces.new_space(rig, [actions[gait + hand] for hand in _HANDS], ["turn_rate"], name=gait, loop=True)
        spaces.set_request(space, {"turn_rate": 0.0})
    _add_graph(rig, actions, add_set(shown, rig))
    shown.frame_end = shown.frame_start + round(_SECONDS * frame_rate(shown))
    return rig


def _clips(fps: float) -> list[DemoClip]:
    return [*(clip for clip in demo_clips(fps) if clip.name in ["Walk" + hand for hand in _HANDS]), *scene_clips(fps)]


def _add_graph(rig: Object, actions: dict[str, Action], made: Set) -> None:
    tree = new_graph(rig, "Terrain", empty=True)

    def framed(label: str, nodes: list[Any], tint: tuple[float, ...] = (0.16, 0.16, 0.16)) -> None:
        frame = tree.nodes.new("NodeFrame")
        frame.label, frame.use_custom_color, frame.color, frame.select = label, True, tint, False
        for node in nodes:
            node.parent = frame

    body = add_node(tree, "character", (-900, 420))
    wind = add_node(tree, "object", (-900, 280), object=made.wind, forward="-y")
    along = add_node(tree, "vector_maths", (-670, 400), operation="dot_product", a=body.outputs["Facing"], b=wind)
    against = add_node(tree, "normalize", (-480, 400), value=along, minimum=-0.45, maximum=-1.0)
    framed("How squarely it heads into the wind", [body, wind, along, against])

    path = add_node(tree, "follow_curve", (-480, 40), curve=made.path)
    framed("The path", [path])

    under = add_node(tree, "ground_material", (-900, -390), ground=made.ground)
    choosing = [under]
    for row, state in enumerate(_GAITS):
        test = add_node(tree, "is_material", (-670, -270 - 120 * row), material=under, wanted=made.materials[state])
        test.width = 150
        choosing += [test, add_node(tree, "set_state", (-480, -270 - 120 * row), state=state, when=test)]
    framed("The ground chooses the state", choosing)

    layers: dict[str, dict[str, Any]] = {
        "Grass": {"clip": actions["Lean"], "reference_clip": actions["Stand"], "mask": "spine", "weight": against},
        "Cave": {"clip": actions["Hold_Light"], "reference_clip": actions["Creep"], "mask": "shoulder.L"},
    }
    for row, (state, gait) in enumerate(_GAITS.items()):
        top = 420 - _ROW * row
        nodes = [add_node(tree, "blend_space", (-160, top), space=gait, turn_rate=path)]
        if state in layers:
            nodes.append(add_node(tree, "add", (90, top), base=nodes[0], reference="clip", **layers[state]))
        nodes.append(add_node(tree, "state", (340, top), state=state, motion=nodes[-1], fade=0.5))
        if state == "Cave":
            inside = add_node(tree, "in_state", (340, top - 170), state=state)
            hand = {"bone": "hand.L", "along": 0.8, "object": made.light}
            nodes += [inside, add_node(tree, "bone_position", (560, top), carry=inside, **hand)]
        framed(state, nodes, _TINTS[state])
