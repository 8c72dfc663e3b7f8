"""The scenes and settings of a Godot export. Paths are relative, so its folder works anywhere in a project."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import KINDS, to_values
from ..fitting.states import IDLE, StateTransition
from ..space.space import BlendSpace
from .godot import Code, GodotSpace, call, literal, section

MODEL, RESOURCE, TABLE = "model.glb", "blend_space.tres", "table.json"
CYCLIC, MACHINE, CYCLIC_MACHINE = "blend_space_cyclic.tres", "state_machine.tres", "state_machine_cyclic.tres"
_AUTO, _AT_END = 2, 2  # Of AnimationNodeStateMachineTransition: ADVANCE_MODE_AUTO and SWITCH_MODE_AT_END
_CONDITIONS = {  # A transition of Godot's has only one.
    (("moving", True), ("strafing", False)): "move",
    (("moving", True), ("strafing", True)): "strafe",
    (("moving", True), ("strafing", True), ("backing", True)): "back",
    (("backing", True),): "back",
    (("backing", False),): "strafe",
    (("moving", False),): "stop",
    (("turning", True),): "turn",
}
_MANUAL = 2  # AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
_SKY = call("Color", 0.62, 0.69, 0.77, 1)
_GROUND = """shader_type spatial;
uniform float tile = 1.0;
varying vec2 place;

void vertex() {
    place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xz / tile;
}

void fragment() {
    vec2 sides = clamp(sin(PI * place) / (PI * fwidth(place)), -1.0, 1.0);
    ALBEDO = vec3(0.36, 0.38, 0.41) + 0.04 * sides.x * sides.y;
}
"""


def native_character(space: BlendSpace, plan: GodotSpace, root: str) -> str:
    """Return the scene of a character that plays the resource."""
    resources = [_external("table", "JSON", TABLE), _external("space", plan.kind, RESOURCE), *_paced("space", "tree")]
    values, tree = {"table_file": call("ExtResource", "table")}, {"tree_root": call("SubResource", "tree")}
    return _character(space, "native.gd", root, resources, values, tree)


def machine_character(space: BlendSpace, states: Sequence[str], root: str) -> str:
    """Return the scene of a character that plays the state machine."""
    resources = [_external(state, "JSON", of_state(state, TABLE)) for state in states]
    resources.append(_external("machine", "AnimationNodeStateMachine", MACHINE))
    values = {"table_files": {state: call("ExtResource", state) for state in states}}
    return _character(space, "machine.gd", root, resources, values, {"tree_root": call("ExtResource", "machine")})


def state_machine(
    plans: Mapping[str, GodotSpace], idle: str, transitions: Sequence[StateTransition], cyclic: bool
) -> str:
    """Return the .tres of a locomotion set, whose states play the `plans` and the clip `idle`, if any."""
    sections = [section("gd_resource", {"type": "AnimationNodeStateMachine", "format": 3})]
    sections += [_external(s, plan.kind, of_state(s, CYCLIC if cyclic else RESOURCE)) for s, plan in plans.items()]
    sections += [_inner(IDLE, "AnimationNodeAnimation", {"animation": Code("&" + literal(idle))})] * bool(idle)
    sections += [text for state in plans if not cyclic for text in _paced(state, state)]
    values: dict[str, Any] = {}
    states = [*[IDLE] * bool(idle), *plans]
    for number, state in enumerate(states):
        values[f"states/{state}/node"] = call("ExtResource" if cyclic and state in plans else "SubResource", state)
        values[f"states/{state}/position"] = call("Vector2", 400 + 220 * (number % 3), 100 + 140 * (number // 3))
    links: list[Any] = []
    for number, one in enumerate([StateTransition("Start", states[0], {}, fade=0.0), *transitions]):
        own: dict[str, Any] = {"xfade_time": one.fade, "advance_mode": _AUTO, "metadata/entry": one.entry}
        if one.exit == 1:
            own |= {"switch_mode": _AT_END, "break_loop_at_end": True}
        if one.conditions:
            own["advance_condition"] = Code("&" + literal(_CONDITIONS[tuple(one.conditions.items())]))
        sections.append(_inner(f"transition_{number}", "AnimationNodeStateMachineTransition", own))
        links += [one.source, one.target, call("SubResource", f"transition_{number}")]
    stop_at = next((one.exit for one in transitions if one.conditions and one.exit), 1.0)
    return "\n".join(
        [*sections, section("resource", {}, {**values, "transitions": links, "metadata/stop_at": stop_at})]
    )


def of_state(state: str, file: str) -> str:
    """Return the name of a state's own `file`."""
    return f"{re.sub(r'(?<=.)(?=[A-Z])', '_', state).lower()}_{file}" if state else file


def _paced(space: str, name: str) -> list[str]:
    """Return the blend tree `name`, in which pacing.gd plays the external resource `space`."""
    nodes = {"Space": call("ExtResource", space), "Pace": call("SubResource", f"{name}_pace")}
    nodes["Seek"] = call("SubResource", f"{name}_seek")
    graph: dict[str, Any] = {}
    for column, (label, node) in enumerate(nodes.items()):
        graph |= {f"nodes/{label}/node": node, f"nodes/{label}/position": call("Vector2", 200 * column - 340, 140)}
    graph["node_connections"] = Code('[&"Pace", 0, &"Space", &"Seek", 0, &"Pace", &"output", 0, &"Seek"]')
    return [
        _inner(f"{name}_pace", "AnimationNodeTimeScale"),
        _inner(f"{name}_seek", "AnimationNodeTimeSeek"),
        _inner(name, "AnimationNodeBlendTree", graph),
    ]


def reader_character(space: BlendSpace, root: str) -> str:
    """Return the scene of a character that plays the table."""
    values = {"table_file": call("ExtResource", "table")}
    return _character(space, "reader.gd", root, [_external("table", "JSON", TABLE)], values, {})


def stage(spaces: Sequence[BlendSpace], character: str, title: str, forward: Sequence[float]) -> str:
    """Return a scene with the `character` scene, a camera, light and ground. `forward` is in Godot's axes."""
    size, controls = spaces[0].skeleton.size, {one["name"]: one for space in spaces for one in _controls(space)}
    air = {"background_mode": 1, "background_color": _SKY, "ambient_light_source": 2, "ambient_light_color": _SKY}
    air |= {"ambient_light_energy": 0.6, "fog_enabled": True, "fog_light_color": _SKY, "fog_density": 0.04 / size}
    tiles = {"shader": call("SubResource", "shader"), "shader_parameter/tile": 10.0 ** round(np.log10(size / 1.8))}
    settings = {
        "script": call("ExtResource", "script"),
        "title": title,
        "controls": call("Array[Dictionary]", list(controls.values())),
        "trajectory": any(axis.is_trajectory for axis in spaces[0].axes),
        "size": size,
        "forward": call("Vector3", *forward),
    }
    sun = {"rotation": call("Vector3", -0.9, 0.6, 0), "shadow_enabled": True}
    text = {"offset_left": 16.0, "offset_top": 12.0, "theme_override_colors/font_color": call("Color", 0, 0, 0, 1)}
    floor = {"material": call("SubResource", "tiles"), "size": call("Vector2", 400 * size, 400 * size)}
    return _scene(
        _external("script", "Script", "stage.gd"),
        _external("character", "PackedScene", character),
        _inner("air", "Environment", air),
        _inner("shader", "Shader", {"code": _GROUND}),
        _inner("tiles", "ShaderMaterial", tiles),
        _inner("floor", "PlaneMesh", floor),
        section("node", {"name": "Stage", "type": "Node3D"}, settings),
        section("node", {"name": "Character", "parent": ".", "instance": call("ExtResource", "character")}),
        _child("Camera", "Camera3D", {"fov": 40.0, "near": 0.05 * size, "far": 300 * size}),
        _child("Sun", "DirectionalLight3D", {**sun, "directional_shadow_max_distance": 10 * size}),
        _child("Air", "WorldEnvironment", {"environment": call("SubResource", "air")}),
        _child("Ground", "MeshInstance3D", {"cast_shadow": 0, "mesh": call("SubResource", "floor")}),
        _child("Text", "Label", {"auto_translate_mode": 2, **text}),
    )


def project(name: str, main_scene: str) -> str:
    """Return project.godot."""
    application = {"config/name": name, "run/main_scene": f"res://{main_scene}"}
    rendering = {"renderer/rendering_method": "gl_compatibility", "anti_aliasing/quality/msaa_3d": 2}
    return "\n".join(
        ["config_version=5\n", section("application", {}, application), section("rendering", {}, rendering)]
    )


def import_settings(fps: float) -> str:
    """Return the model's .import file. By default Godot resamples at 30 frames a second and thins the keys."""
    settings = {
        "nodes/use_node_type_suffixes": False,
        "animation/remove_immutable_tracks": False,  # `root_motion_local` needs a track for the root's rotation.
        "animation/fps": whole_fps(fps),
        "_subresources": Code(literal({"nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": False}}})),
    }
    return "\n".join(
        [section("remap", {}, {"importer": "scene", "importer_version": 1}), section("params", {}, settings)]
    )


def whole_fps(fps: float) -> int:
    """Return the frame rate at which Godot is to sample the clips."""
    return max(round(fps), 1)


def _controls(space: BlendSpace) -> list[dict[str, Any]]:
    """Return what the keys change, starting at the example that is most like a plain walk."""
    axes, (low, high) = space.axes, space.ranges.T
    walks = np.flatnonzero(space.paced) if space.paced.any() else np.arange(len(space.clips))
    paces = np.array([axis.name in ("speed", "velocity_forward", "distance") for axis in axes])
    start = space.positions[
        walks[(np.abs(space.positions[walks] - paces * high / 3) / space.layout.spans).sum(1).argmin()]
    ]
    ends = [to_values(axes, values) for values in (low, high, np.clip(start, low, high))]
    found = [(axis.name, axis.kind.unit, *(end[axis.name] for end in ends)) for axis in axes if not axis.is_trajectory]
    if len(found) < len(axes):
        arcs = np.array([trajectory.to_arc(row[[axis.is_trajectory for axis in axes]]) for row in space.positions])
        speeds, turns = arcs[:, 0], np.degrees(arcs[:, 1])
        found[:0] = [
            (name, KINDS[name].unit, values.min(), values.max(), np.clip(first, values.min(), values.max()))
            for name, values, first in (("speed", speeds, speeds.max() / 3), ("turn_rate", turns, 0.0))
        ]
    keys = ("name", "unit", "min", "max", "start")
    return [{**dict(zip(keys, row, strict=True)), "wraps": row[0] == "travel_angle"} for row in found]


def _character(
    space: BlendSpace, script: str, root: str, resources: list[str], values: Mapping[str, Any], tree: Mapping[str, Any]
) -> str:
    # Godot replaces these two characters in the names of bones.
    own = {"loops": space.spec.loop, "root_bone": root.replace(":", "_").replace("/", "_")}
    mixer = {
        "root_node": call("NodePath", "../Model"),
        "root_motion_local": True,
        "callback_mode_process": _MANUAL,
        **tree,
        "anim_player": call("NodePath", "../Model/AnimationPlayer"),
    }
    return _scene(
        _external("script", "Script", script),
        _external("model", "PackedScene", MODEL),
        *resources,
        section(
            "node", {"name": "Character", "type": "Node3D"}, {"script": call("ExtResource", "script"), **values, **own}
        ),
        section("node", {"name": "Model", "parent": ".", "instance": call("ExtResource", "model")}),
        _child("AnimationTree", "AnimationTree", mixer),
    )


def _scene(*sections: str) -> str:
    return "\n".join([section("gd_scene", {"format": 3}), *sections])


def _external(name: str, kind: str, path: str) -> str:
    return section("ext_resource", {"type": kind, "path": path, "id": name})


def _inner(name: str, kind: str, values: Mapping[str, Any] | None = None) -> str:
    return section("sub_resource", {"type": kind, "id": name}, values)


def _child(name: str, kind: str, values: Mapping[str, Any]) -> str:
    return section("node", {"name": name, "type": kind, "parent": "."}, values)
