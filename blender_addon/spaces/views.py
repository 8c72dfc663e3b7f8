"""Properties for panels that store nothing: the saved values in the scene's units, and as sliders."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from bpy.props import BoolProperty, FloatProperty

from ...core.space.axes import KINDS, MANUAL_KIND
from ..actions.rig import metres_per_unit, scene_of
from . import cache
from .properties import AxisSettings, PositionSettings, space_of

# By file unit: Blender's unit for it. Blender has none for degrees a second.
_UNITS: dict[str, Any] = {"m/s": "VELOCITY", "m": "LENGTH", "deg": "ROTATION"}
_SHOWN = {AxisSettings: ("value", "minimum", "maximum"), PositionSettings: ("value",)}


def in_scene_units(axis: AxisSettings, name: str) -> str:
    """Return the property to draw for the stored property `name`, when it holds a value on `axis`."""
    unit = _UNITS.get(KINDS.get(axis.kind, MANUAL_KIND).unit)
    return f"{name}_as_{unit.lower()}" if unit else name


def _converted(name: str, unit: Any, description: str) -> Any:
    def factor(self: Any) -> float:
        return math.radians(1) if unit == "ROTATION" else 1 / metres_per_unit(scene_of(self.id_data))

    return FloatProperty(
        name=name.title(),
        description=description,
        unit=unit,
        step=100 if unit == "ROTATION" else 5,
        precision=1 if unit == "ROTATION" else 2,
        options=set(),
        get=lambda self: getattr(self, name) * factor(self),
        set=lambda self, value: setattr(self, name, value / factor(self)),
    )


def _range(axis: AxisSettings) -> np.ndarray:
    """Return the axis's lowest and highest values in file units, as last compiled."""
    space = space_of(axis)
    compiled = cache.peek(space).space
    for index, known in enumerate(compiled.axes if compiled else ()):
        if compiled and known.name == axis.axis_name:
            return compiled.ranges[index] / known.kind.in_core
    return np.array([0.0, 1.0])


def _get_slider(axis: Any) -> float:
    low, high = _range(axis)
    return float(np.clip(100 * (axis.value - low) / (high - low), 0, 100)) if high > low else 50.0


def _set_slider(axis: Any, percent: float) -> None:
    low, high = _range(axis)
    axis.value = low + (high - low) * percent / 100


def _set_own_range(axis: Any, own: bool) -> None:
    if own and axis.minimum == axis.maximum:
        axis.minimum, axis.maximum = _range(axis)
    axis.use_range = own


def _set_by_hand(position: Any, by_hand: bool) -> None:
    """Start a manual position from the measured one, so that the example does not jump."""
    space = space_of(position)
    state = cache.peek(space)
    for number, example in enumerate(space.examples):
        listed = list(example.positions)
        if by_hand and position in listed and state.is_current and state.space and number in state.rows:
            axis = listed.index(position)
            position.value = state.space.extracted[state.rows.index(number), axis] / state.space.axes[axis].kind.in_core
    position.use_manual = by_hand


def _switch(holder: Any, stored: str, setter: Any) -> Any:
    about = holder.bl_rna.properties[stored]
    return BoolProperty(
        name=about.name,
        description=about.description,
        options=set(),
        get=lambda self: getattr(self, stored),
        set=setter,
    )


def register() -> None:
    for holder, names in _SHOWN.items():
        for name in names:
            description = holder.bl_rna.properties[name].description
            for unit in _UNITS.values():
                setattr(holder, f"{name}_as_{unit.lower()}", _converted(name, unit, description))
    # A slider's limits are fixed when it is registered, so this one runs over whatever the range is.
    AxisSettings.slider = FloatProperty(  # type: ignore[attr-defined]
        name="Request",
        description="Drag across the range of this axis",
        subtype="PERCENTAGE",
        min=0,
        max=100,
        precision=0,
        options=set(),
        get=_get_slider,
        set=_set_slider,
    )
    AxisSettings.own_range = _switch(AxisSettings, "use_range", _set_own_range)  # type: ignore[attr-defined]
    PositionSettings.by_hand = _switch(PositionSettings, "use_manual", _set_by_hand)  # type: ignore[attr-defined]
