"""The two parts of a .glb file, and giving a character in one its animations."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..anim.pose import Pose, in_parents
from ..anim.skeleton import OBJECT

_Track = tuple[int, str, np.ndarray]  # a node, a path, and (frames, width) values
_FLOAT = 5126
_STILL = 1e-5  # Metres, or parts of a quaternion or a scale. Less than this is the rounding of keys.
_JSON_START = 20  # After the file's header and the chunk's.


def split(file: bytes) -> tuple[dict[str, Any], bytes]:
    """Return the document of a .glb or .gltf, and the binary chunk, with its header, if there is one."""
    if not file.startswith(b"glTF"):
        return json.loads(file), b""
    end = _JSON_START + int.from_bytes(file[12:16], "little")
    return json.loads(file[_JSON_START:end]), file[end:]


def join(document: dict[str, Any], binary: bytes | bytearray) -> bytes:
    """Return the .glb of what `split` gave."""
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    size = _JSON_START + len(text) + len(binary)
    return struct.pack("<4sIII4s", b"glTF", 2, size, len(text), b"JSON") + text + binary


def with_animations(
    file: bytes,
    nodes: Sequence[str],
    poses: Mapping[str, Pose],
    morphs: Mapping[str, Mapping[str, Mapping[str, np.ndarray]]],
    fps: float,
) -> bytes:
    """Return the Y-up `file` of a character at rest with an animation for each of the (frames, nodes) `poses`.

    `nodes` names the armature and then its bones. `morphs` has (frames,) values by mesh node, target and animation.
    Blender's exporter takes many times as long over the same keys, as it makes an object for each.
    """
    if not poses:
        return file
    document, chunk = split(file)
    store, rows = _Store(document, chunk), {node.get("name"): row for row, node in enumerate(document["nodes"])}
    joints = [rows[name] for name in nodes]
    first = OBJECT if any(pose.varying()[OBJECT] for pose in poses.values()) else OBJECT + 1
    morphed = [
        (row, mesh, morphs[node["name"]])
        for row, node in enumerate(document["nodes"])
        if node.get("name") in morphs and "mesh" in node and "weights" in (mesh := document["meshes"][node["mesh"]])
    ]
    document["animations"] = []
    for name, pose in poses.items():
        paths = _by_path(pose, [document["nodes"][row] for row in joints])
        tracks = [(joints[node], path, paths[path][:, node]) for node in range(first, len(joints)) for path in paths]
        for row, mesh, targets in morphed:
            usual = zip(mesh["extras"]["targetNames"], mesh["weights"], strict=True)
            weights = [targets[key][name] if key in targets else np.full(len(pose), value) for key, value in usual]
            tracks.append((row, "weights", np.column_stack(weights)))
        document["animations"].append(_animation(name, np.arange(len(pose)) / fps, tracks, store))
    return join(document, store.chunk())


def _by_path(pose: Pose, rests: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Return the (frames, nodes, 3 or 4) values of each path, given the file's nodes at rest."""
    location, rotation = pose.location.copy(), pose.rotation.copy()
    # Bones keep Blender's axes. Only the armature's own are Y up.
    location[:, OBJECT] = location[:, OBJECT, [0, 2, 1]] * (1, 1, -1)
    rotation[:, OBJECT] = rotation[:, OBJECT, [0, 1, 3, 2]] * (1, 1, 1, -1)
    heads = np.array([node.get("translation", (0, 0, 0)) for node in rests], float)
    turns = np.roll([node.get("rotation", (0, 0, 0, 1)) for node in rests], 1, axis=-1).astype(float)
    own = in_parents(Pose(heads, turns, np.ones(3)), Pose(location, rotation, pose.scale))
    return {"translation": own.location, "rotation": np.roll(own.rotation, -1, axis=-1), "scale": own.scale}


def _animation(name: str, times: np.ndarray, tracks: Sequence[_Track], store: _Store) -> dict[str, Any]:
    """A joint's channel that holds still has only its first and last keys."""
    inputs, samplers = {False: store.add(times), True: store.add(times[[0, -1]])}, []
    for _, path, values in tracks:
        is_still = path != "weights" and bool(np.abs(values - values[0]).max() < _STILL)
        output = store.add(values.ravel() if path == "weights" else values[[0, 0]] if is_still else values)
        samplers.append({"input": inputs[is_still], "output": output, "interpolation": "LINEAR"})
    channels = [{"sampler": row, "target": {"node": node, "path": path}} for row, (node, path, _) in enumerate(tracks)]
    return {"name": name, "channels": channels, "samplers": samplers}


class _Store:
    """Adds arrays to a file's binary chunk. Equal ones are stored once."""

    def __init__(self, document: dict[str, Any], chunk: bytes) -> None:
        self._document, self._binary = document, bytearray(chunk[8:])
        self._known: dict[tuple[str, bytes], int] = {}

    def add(self, values: np.ndarray) -> int:
        """Return the accessor of (count,) or (count, 3 or 4) `values`."""
        data, kind = values.astype("<f4"), "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}"
        if (key := (kind, data.tobytes())) not in self._known:
            views, accessors = (self._document.setdefault(part, []) for part in ("bufferViews", "accessors"))
            bounds = {"min": [float(data.min())], "max": [float(data.max())]} if values.ndim == 1 else {}
            self._known[key] = len(accessors)
            accessors.append(
                {"bufferView": len(views), "componentType": _FLOAT, "type": kind, "count": len(data), **bounds}
            )
            views.append({"buffer": 0, "byteOffset": len(self._binary), "byteLength": data.nbytes})
            self._binary += key[1]
        return self._known[key]

    def chunk(self) -> bytes:
        """Return the chunk with its header, and give the document its length."""
        self._document["buffers"] = [{"byteLength": len(self._binary)}]
        return struct.pack("<I4s", len(self._binary), b"BIN") + self._binary
