"""Reading exported .glb and .fbx files: their own bytes, the Khronos validator, and Blender's importers."""

import json
import struct
import subprocess
from pathlib import Path

import bpy
import numpy as np
from programs import missing, program

JS = Path(__file__).parent / "js"


def glb(path):
    """Return a file's JSON, and a function that reads an accessor of floats."""
    raw = Path(path).read_bytes()
    (length,) = struct.unpack_from("<I", raw, 12)
    document = json.loads(raw[20 : 20 + length])

    def floats(index):
        accessor = document["accessors"][index]
        start = 28 + length + document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]]
        return np.frombuffer(raw, "<f4", accessor["count"] * width, start).reshape(-1, width)

    return document, floats


def validation_errors(path):
    if not (JS / "node_modules" / "gltf-validator").is_dir():
        missing("the Khronos validator: run `npm install --no-package-lock` in tests/js")
    printed = subprocess.run([program("node"), JS / "validate.mjs", path], capture_output=True, check=True).stdout
    return [message for message in json.loads(printed)["messages"] if message["severity"] == 0]


def fbx(path):
    """Return a file's global settings, and each node's kind, parent and properties by name."""
    from io_scene_fbx import parse_fbx

    def child(element, name):
        return next(one for one in element.elems if one.id == name)

    def properties(element):
        return {one.props[0].decode(): one.props[4:] for one in child(element, b"Properties70").elems}

    top = parse_fbx.parse(str(path))[0]
    models = {one.props[0]: one for one in child(top, b"Objects").elems if one.id == b"Model"}
    names = {key: one.props[1].split(b"\0")[0].decode() for key, one in models.items()}
    links = [one.props for one in child(top, b"Connections").elems if one.props[0] == b"OO"]
    parents = {low: names[high] for _, low, high in links if low in names and high in names}
    nodes = {
        names[key]: {"kind": one.props[2].decode(), "parent": parents.get(key), **properties(one)}
        for key, one in models.items()
    }
    return properties(child(top, b"GlobalSettings")), nodes


def fbx_takes(path):
    """Return each take's (frames, channels) values, by the name of a node or a shape key and then by property."""
    from io_scene_fbx import parse_fbx

    parts = {one.id: one.elems for one in parse_fbx.parse(str(path))[0].elems}
    objects, below, targets = {one.props[0]: one for one in parts[b"Objects"]}, {}, {}
    names = {key: one.props[1].split(b"\0")[0].decode() for key, one in objects.items()}
    for kind, low, high, *label in (one.props for one in parts[b"Connections"]):
        below.setdefault(high, []).append(low)
        if kind == b"OP":
            targets[low] = names[high], label[0].decode()
    takes = {}
    for stack in (key for key, one in objects.items() if one.id == b"AnimationStack"):
        take = takes[names[stack]] = {}
        for node in below.get(below[stack][0], ()):
            curves = sorted(below[node], key=lambda curve: targets[curve][1])
            values = [one.props[0] for curve in curves for one in objects[curve].elems if one.id == b"KeyValueFloat"]
            take.setdefault(targets[node][0], {})[targets[node][1]] = np.array(values, float).T
    return takes


def reimport(path, fps=30):
    """Replace the open file with an import of `path`. Return its rig, and its actions by the clips' names."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    if Path(path).suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path))
    else:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    (rig,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    return rig, {action.name.rpartition("|")[2].removesuffix(f"_{rig.name}"): action for action in bpy.data.actions}


def skin(names):
    """Return the (vertices, 3) world positions of these meshes, as they are posed now."""
    clouds = []
    for name in names:
        posed = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
        points = np.empty((len(posed.data.vertices), 3), np.float32)
        posed.data.vertices.foreach_get("co", points.ravel())
        matrix = np.array(posed.matrix_world)
        clouds.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(clouds)


def furthest(points, cloud):
    """Return how far the worst of about 200 of `points` is from `cloud`. Files split and reorder vertices."""
    return max(np.linalg.norm(cloud - point, axis=1).min() for point in points[:: 1 + len(points) // 200])
