"""The scenes and settings of a Godot export. Paths are relative, so its folder works anywhere in a project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import KINDS, to_values
from ..space.space import BlendSpace
from .godot import Code, GodotSpace, call, literal, section

MODEL, RESOURCE, TABLE = "model.glb", "blend_space.tres", "table.json"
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
    nodes = {"Space": call("ExtResource", "space"), "Pace": call("SubResource", "pace")}
    nodes["Seek"] = call("SubResource", "seek")
    graph: dict[str, Any] = {}
    for column, (name, node) in enumerate(nodes.items()):
        graph |= {f"nodes/{name}/node": node, f"nodes/{name}/position": call("Vector2", 200 * column - 340, 140)}
    graph["node_connections"] = Code('[&"Pace", 0, &"Space", &"Seek", 0, &"Pace", &"output", 0, &"Seek"]')
    resources = [
        _external("space", plan.kind, RESOURCE),
        _inner("pace", "AnimationNodeTimeScale"),
        _inner("seek", "AnimationNodeTimeSeek"),
        _inner("tree", "AnimationNodeBlendTree", graph),
    ]
    return _character(space, "native.gd", root, resources, {}, {"tree_root": call("SubResource", "tree")})


def reader_character(space: BlendSpace, root: str) -> str:
    """Return the scene of a character that plays the table."""
    values = {"table_file": call("ExtResource", "table")}
    return _character(space, "reader.gd", root, [_external("table", "JSON", TABLE)], values, {})


def stage(space: BlendSpace, character: str, title: str, size: float, forward: Sequence[float]) -> str:
    """Return a scene with the `character` scene, a camera, light and ground. `forward` is in Godot's axes."""
    air = {"background_mode": 1, "background_color": _SKY, "ambient_light_source": 2, "ambient_light_color": _SKY}
    air |= {"ambient_light_energy": 0.6, "fog_enabled": True, "fog_light_color": _SKY, "fog_density": 0.04 / size}
    tiles = {"shader": call("SubResource", "shader"), "shader_parameter/tile": 10.0 ** round(np.log10(size / 1.8))}
    settings = {
        "script": call("ExtResource", "script"),
        "title": title,
        "controls": call("Array[Dictionary]", _controls(space)),
        "trajectory": any(axis.is_trajectory for axis in space.axes),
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
