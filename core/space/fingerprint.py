"""A checksum of all that a space is compiled from. It is the same after saving and opening, so it may be stored."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..anim.clip import Clip
from ..anim.skeleton import Skeleton
from .spec import BlendSpaceSpec

_PLACES = 5  # Decimals: keys are in single precision.
_LARGE = (BlendSpaceSpec, Clip, Skeleton)  # Each is read-only, and is only gone through once.
_known: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def fingerprint(value: Any) -> str:
    """Return that of a spec, or of any plain values, arrays and dataclasses."""
    is_large = isinstance(value, _LARGE)
    if is_large and value in _known:
        return _known[value]
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(part)
    if is_large:
        _known[value] = digest.hexdigest()[:16]
    return digest.hexdigest()[:16]


def _parts(value: Any) -> Iterator[bytes]:
    if isinstance(value, Clip):  # Its other fields follow from these, or only tell what the rig is.
        keys = value.pose[:, value.keyed.any(axis=1)]
        value = value.skeleton, value.duration, keys, value.keyed, value.curves, value.evaluated
    elif isinstance(value, Skeleton):
        value = value.names, value.rest_world
    elif is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, Mapping | frozenset):
        value = sorted(value.items(), key=lambda item: item[0]) if isinstance(value, Mapping) else sorted(value)
    if isinstance(value, np.ndarray | float):
        yield (np.round(np.asarray(value, float), _PLACES) + 0.0).tobytes()
    elif isinstance(value, list | tuple):
        yield b"("
        for item in value:
            yield from [fingerprint(item).encode()] if isinstance(item, _LARGE) else _parts(item)
        yield b")"
    else:
        yield ascii(value).encode()
