"""What the files in fixtures/ are asked for, and comparing that with what they gave when they were made."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from projects import stored, stored_graph
from walkers import played


def settings():
    rigs = {obj.name: stored(obj.blend_spaces) for obj in bpy.data.objects if obj.type == "ARMATURE"}
    graphs = {tree.name: stored_graph(tree) for tree in bpy.data.node_groups}
    return {"rigs": rigs, "graphs": graphs, "editor": stored(bpy.data.screens["Layout"].blend_space_graph)}


def results(graph):
    """Return the weights and the motion of each space of "Rig", and of its `graph`, as Blender plays their bakes."""
    rig = bpy.data.objects["Rig"]
    rig.blend_spaces.preview = False
    found = {"pose given back": list(rig.pose.bones["Head"].location)}
    bakes = {space.name: api.bake(space)["actions"][0] for space in rig.blend_spaces.spaces}
    bakes["baked again"] = api.bake(rig.blend_spaces.spaces[0], {"speed": 2})["actions"][0]
    if graph:
        bakes["graph"] = api.bake_graph(rig)["actions"][0]
        bakes["timeline"] = api.bake_timeline(rig.blend_spaces.spaces[0])["actions"][0]
    for name, made in bakes.items():
        found[name] = {key: made[key] for key in ("name", "weights", "measured", "frames", "states") if key in made}
        found[name]["arm"] = hand(rig, made["name"])
    return found


def hand(rig, action):
    """Return where the end of an arm is on every other frame."""
    return np.round(played(rig, action, ["Arm.L"])[::2, 0, :3] @ [0, 0.4, 0.2, 1], 5).tolist()


def assert_holds(found, expected, where=""):
    """`found` may have more keys than `expected`, and numbers may be off by a thousandth."""
    if isinstance(expected, dict):
        assert expected.keys() <= found.keys(), where
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for row, value in enumerate(expected):
            assert_holds(found[row], value, f"{where}/{row}")
    else:
        assert found == (pytest.approx(expected, abs=1e-3) if isinstance(expected, float) else expected), where


def to_json(parts):
    """Return JSON with a line for each entry of each part."""
    lines = (
        f'"{part}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items()) + "\n}"
        for part, entries in parts.items()
    )
    return "{" + ",\n".join(lines) + "}\n"


def generated(model):
    """Return every 16th channel, and the contacts, of what `model` makes of a fixed input."""
    waves = np.sin(np.arange(4 * model.body.width).reshape(1, 4, -1) / 7)
    frames, contacts = model.generate(waves[:, :3], np.ones((1, 3, 2)), waves[:, 3], 4)
    return {"bones": list(model.body.names), "frames": frames[0, :, ::16].tolist(), "contacts": contacts[0].tolist()}
