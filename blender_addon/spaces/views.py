"""Properties for panels that store nothing: the saved values in the scene's units, and as sliders."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty

from ...core.errors import BlendSpaceError
from ...core.space.axes import KINDS, MANUAL_KIND
from ...core.view.chart import Plane, make_scales
from ..actions.rig import metres_per_unit, scene_of
from . import cache
from .annotation import colors_of, select
from .editor_properties import ViewSettings, redraw
from .properties import AxisSettings, BlendSpaceSettings, ExampleSettings, PositionSettings, space_of
from .request_keys import auto_keyed, key_request

# By file unit: Blender's unit for it. Blender has none for degrees a second.
_UNITS: dict[str, Any] = {"m/s": "VELOCITY", "m": "LENGTH", "deg": "ROTATION", "": "NONE"}
_SHOWN = {AxisSettings: ("value", "minimum", "maximum"), PositionSettings: ("value",)}
_VIEW: Any = {"SKIP_SAVE"}  # Not keyable either: Blender would put the key in whatever action the rig has.
_axis_items: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}  # Blender does not keep these strings alive.


def in_scene_units(axis: AxisSettings, name: str) -> str:
    """Return the property to draw for the stored property `name`, when it holds a value on `axis`."""
    unit = _UNITS.get(KINDS.get(axis.kind, MANUAL_KIND).unit, "NONE")
    return f"{name}_as_{unit.lower()}"


def _store(holder: Any, name: str, value: float) -> None:
    setattr(holder, name, value)
    if isinstance(holder, AxisSettings) and name == "value":
        space = space_of(holder)
        for index in auto_keyed(space, [list(space.axes).index(holder)], scene := scene_of(holder.id_data)):  # type: ignore[arg-type]
            with suppress(BlendSpaceError):  # A slider has nowhere to say it; Key Request does.
                key_request(space, {scene.frame_current: {index: value}})


def _converted(name: str, unit: Any, description: str) -> Any:
    def factor(self: Any) -> float:
        return {"ROTATION": math.radians(1), "NONE": 1.0}.get(unit) or 1 / metres_per_unit(scene_of(self.id_data))

    return FloatProperty(
        name=name.title(),
        description=description,
        unit=unit,
        step={"ROTATION": 100, "NONE": 10}.get(unit, 5),
        precision=1 if unit == "ROTATION" else 2,
        options=_VIEW,
        get=lambda self: getattr(self, name) * factor(self),
        set=lambda self, value: _store(self, name, value / factor(self)),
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
    return round(float(np.clip(100 * (axis.value - low) / (high - low), 0, 100)), 2) if high > low else 50.0


def _set_slider(axis: Any, percent: float) -> None:
    low, high = _range(axis)
    _store(axis, "value", low + (high - low) * percent / 100)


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
        options=_VIEW,
        get=lambda self: getattr(self, stored),
        set=setter,
    )


def _get_color(example: Any) -> tuple[float, ...]:
    return colors_of(space_of(example))[int(example.path_from_id()[:-1].rpartition("[")[2])]


def _set_color(example: Any, color: Any) -> None:
    example.color, example.use_color = color, True


def _axis_choice(column: int, name: str, description: str) -> Any:
    """Return a menu of the space's axes for one of the graph's two."""

    def items(view: Any, context: Any) -> list[tuple[str, str, str]]:
        titles = tuple(axis.title for axis in space_of(view).axes)
        return _axis_items.setdefault(titles, [(str(index), title, "") for index, title in enumerate(titles)])

    def shown(view: Any) -> list[int]:
        state = cache.peek(space_of(view))
        if state.space is None or not state.is_current:
            return [0, 0]
        scales = make_scales(state.space.axes, state.space.ranges, state.space.positions)
        return (Plane.of(scales, view.axis_x, view.axis_y, False).indices * 2)[:2]

    def choose(view: Any, index: int) -> None:
        pair = shown(view)
        if pair[1 - column] == index:
            pair.reverse()
        pair[column] = index
        view.axis_x, view.axis_y = (space_of(view).axes[number].axis_name for number in pair)
        cache.redraw()

    return EnumProperty(
        name=name, description=description, items=items, options=_VIEW, get=lambda v: shown(v)[column], set=choose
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
        options=_VIEW,
        get=_get_slider,
        set=_set_slider,
    )
    AxisSettings.own_range = _switch(AxisSettings, "use_range", _set_own_range)  # type: ignore[attr-defined]
    PositionSettings.by_hand = _switch(PositionSettings, "use_manual", _set_by_hand)  # type: ignore[attr-defined]
    ExampleSettings.shown_color = FloatVectorProperty(  # type: ignore[attr-defined]
        name="Color",
        description="The example's color in the graph and on the stage",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        options=_VIEW,
        get=_get_color,
        set=_set_color,
    )
    BlendSpaceSettings.picked_example = IntProperty(  # type: ignore[attr-defined]
        name="Example",
        description="The active example. Picking one here also selects it in the graph",
        options=_VIEW,
        get=lambda space: space.active_example,
        set=lambda space, row: select(space, [row], row),
        update=redraw,
    )
    others = "The graph shows the slice at the request's value on the others"
    ViewSettings.across = _axis_choice(0, "Across", f"The axis that runs across. {others}")  # type: ignore[attr-defined]
    ViewSettings.up = _axis_choice(1, "Up", f"The axis that runs up. {others}")  # type: ignore[attr-defined]
