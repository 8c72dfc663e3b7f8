"""Correcting the times in a .glb file."""

from __future__ import annotations

import json
import struct

import numpy as np

_JSON_START = 20  # After the file's header and the chunk's.


def with_times_scaled(file: bytes, factor: float) -> bytes:
    """Return `file` with every key `factor` times as late."""
    (length,) = struct.unpack_from("<I", file, 12)
    document, binary = json.loads(file[_JSON_START : _JSON_START + length]), bytearray(file[_JSON_START + length :])
    for index in {sampler["input"] for clip in document.get("animations", ()) for sampler in clip["samplers"]}:
        accessor = document["accessors"][index]
        start = 8 + document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(binary, "<f4", accessor["count"], start)
        times *= factor
        accessor["min"], accessor["max"] = [float(times[0])], [float(times[-1])]
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    return file[:8] + struct.pack("<II4s", _JSON_START + len(text) + len(binary), len(text), b"JSON") + text + binary
