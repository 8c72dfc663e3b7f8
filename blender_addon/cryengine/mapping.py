"""The stored properties that each part of a document stands for, and the document that a space keeps of its file.

Import sets them. Export compares them, and writes a part that nobody has changed exactly as it was read.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import PropertyGroup

from ...core.analysis.axes import Axis
from ...core.formats.cryengine.document import UNSET, CryExample, Dimension, Document, Pseudo
from ...core.formats.cryengine.json_form import from_json, to_json
from ...core.formats.cryengine.parameters import AXES, axis_of
from ...core.space.spec import MAX_EXTRAPOLATION, MAX_PLAYBACK_SCALE, MIN_PLAYBACK_SCALE
from ..properties.spaces import BlendSpaceSettings

Values = dict[str, Any]


def in_core(parameter: str) -> float:
    return Axis(axis_of(parameter)).kind.in_core


def axis_values(dimension: Dimension, kind: str) -> Values:
    if kind == "comb":
        return {"locked": dimension.locked, "scale": dimension.para_scale or 1e-5, "chooses": dimension.choose}
    # The engine heeds `skey` for two parameters only, and `ekey` for all but the distance.
    first = max(dimension.skey, 0.0) if dimension.name in ("MoveSpeed", "TravelAngle") else 0.0
    last = min(dimension.ekey, 1.0) if dimension.name != "TravelDist" else 1.0
    return {
        "locked": dimension.locked,
        "cells": dimension.cells,
        "window": (first, last) if first < last - 1e-5 else (0.0, 1.0),
        "minimum": dimension.min / in_core(dimension.name),
        "maximum": dimension.max / in_core(dimension.name),
        "use_range": dimension.min != UNSET,
    }


def position_values(value: float | None, parameter: str) -> Values:
    if value is None:
        return {"use_manual": False} if parameter in AXES else {"value": 0.0}
    return {"value": value / in_core(parameter), "use_manual": True}


def example_values(example: CryExample) -> Values:
    return {"playback_scale": float(np.clip(example.playback_scale, MIN_PLAYBACK_SCALE, MAX_PLAYBACK_SCALE))}


def pseudo_values(pseudo: Pseudo) -> Values:
    return {"weight": float(np.clip(pseudo.shares[1], -MAX_EXTRAPOLATION, MAX_EXTRAPOLATION))}


def threshold_values(document: Document) -> Values:
    active = len(document.dimensions) == 3 and 0 < (document.threshold or 0) < 100
    return {"threshold": (document.threshold or 0) / in_core(document.dimensions[1].name) if active else 0.0}


def assign(holder: PropertyGroup, values: Values) -> None:
    for name, value in values.items():
        setattr(holder, name, value)


def holds(holder: PropertyGroup, values: Values) -> bool:
    return all(np.allclose(getattr(holder, name), value, rtol=1e-6, atol=1e-9) for name, value in values.items())


def clip_named(clip: str, names: Iterable[str]) -> str | None:
    """Return which of `names` means `clip`: the same but for case, or else the same as the file in its path."""
    bare = clip.replace("\\", "/").rpartition("/")[2].casefold().removesuffix(".i_caf").removesuffix(".caf")
    by_folded = {name.casefold(): name for name in sorted(names, key=lambda name: name == clip)}
    return by_folded.get(clip.casefold()) or by_folded.get(bare)


def imported(space: BlendSpaceSettings) -> Document | None:
    """Return the document that `space` was imported from."""
    return _parsed(space.cryengine.document) if space.cryengine.document else None


def as_stored(document: Document) -> str:
    return to_json(replace(document, grid=()))


@lru_cache(maxsize=16)
def _parsed(text: str) -> Document:
    return from_json(text, [])
