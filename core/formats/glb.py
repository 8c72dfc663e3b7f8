"""The two parts of a .glb file, correcting its times, and animating its morph targets."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

_FLOAT = 5126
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


def with_times_scaled(file: bytes, factor: float) -> bytes:
    """Return `file` with every key `factor` times as late."""
    document, chunk = split(file)
    binary = bytearray(chunk)
    for index in {sampler["input"] for clip in document.get("animations", ()) for sampler in clip["samplers"]}:
        accessor = document["accessors"][index]
        start = 8 + document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(binary, "<f4", accessor["count"], start)
        times *= factor
        accessor["min"], accessor["max"] = [float(times[0])], [float(times[-1])]
    return join(document, binary)


def with_morph_weights(file: bytes, nodes: Mapping[str, Mapping[str, Mapping[str, np.ndarray]]], fps: float) -> bytes:
    """Return `file` with its morph targets animated. `nodes` has (frames,) values by node, target and animation."""
    if not nodes:
        return file
    document, chunk = split(file)
    binary = bytearray(chunk)

    def stored(values: np.ndarray) -> int:
        data = values.astype("<f4").ravel()
        document["bufferViews"].append({"buffer": 0, "byteOffset": len(binary) - 8, "byteLength": data.nbytes})
        view = {"bufferView": len(document["bufferViews"]) - 1, "componentType": _FLOAT, "type": "SCALAR"}
        document["accessors"].append(
            {**view, "count": len(data), "min": [float(data.min())], "max": [float(data.max())]}
        )
        binary.extend(data.tobytes())
        return len(document["accessors"]) - 1

    for index, node in enumerate(document["nodes"]):
        mesh, given = document["meshes"][node["mesh"]] if "mesh" in node else {}, nodes.get(node.get("name"))
        for clip in document.get("animations", ()) if given and "weights" in mesh else ():
            own = {name: by_clip[clip["name"]] for name, by_clip in (given or {}).items()}
            times = np.arange(len(next(iter(own.values())))) / fps
            targets = zip(mesh["extras"]["targetNames"], mesh["weights"], strict=True)
            weights = np.column_stack([own.get(name, np.full(len(times), usual)) for name, usual in targets])
            clip["channels"].append({"sampler": len(clip["samplers"]), "target": {"node": index, "path": "weights"}})
            clip["samplers"].append({"input": stored(times), "output": stored(weights), "interpolation": "LINEAR"})
    document["buffers"][0]["byteLength"] = len(binary) - 8
    struct.pack_into("<I", binary, 0, len(binary) - 8)
    return join(document, binary)
