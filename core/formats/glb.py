"""The two parts of a .glb file, and correcting its times."""

from __future__ import annotations

import json
import struct
from typing import Any

import numpy as np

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
