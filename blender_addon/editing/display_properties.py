"""Properties for panels that store nothing: the saved values in the scene's units, and as sliders."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ...core.analysis import trajectory
from ...core.analysis.axes import KINDS, MANUAL_KIND, TRAJECTORY, TRAJECTORY_KINDS
from ...core.base.errors import BlendSpaceError
from ...core.view.display_values import has_trajectory, shown_axes, shown_plane, shown_positions, shown_ranges
from ...core.view.plot_area import make_scales
from .. import cache
from ..adapter import redraws
from ..adapter.rig import metres_per_unit, scene_of
from ..properties import AxisSettings, BlendSpaceSettings, ExampleSettings, PositionSettings, edited, space_of
from ..properties.editor import ViewSettings
from ..properties.reading import split_names
from .annotation import colors_of, select, tags_of
from .request_keys import auto_keyed, key_request

Setter = Callable[[Any, Any], None]
# By file unit: Blender's unit for it. Blender has none for degrees a second.
_UNITS: dict[str, Any] = {"m/s": "VELOCITY", "m": "LENGTH", "deg": "ROTATION", "": "NONE"}
_SHOWN = {AxisSettings: ("value", "minimum", "maximum"), PositionSettings: ("value",)}
_VIEW: Any = {"SKIP_SAVE"}  # Not keyable either: Blender would put the key in whatever action the rig has.
_axis_items: dict[tuple[str, ...], list[tuple[str, str, str]]] = {}  # Blender does not keep these strings alive.


def in_scene_units(axis: AxisSettings, name: str) -> str:
    """Return the property to draw for the stored property `name`, when it holds a value on `axis`."""
    unit = _UNITS.get((KINDS | TRAJECTORY_KINDS).get(axis.axis_name, MANUAL_KIND).unit, "NONE")
    return f"{name}_as_{unit.lower()}"


def arc_view(name: str) -> str:
    """Return the space's property to draw for one of `trajectory.ARC`. `arc_NAME` holds it in file units."""
    return f"arc_{name}_as_{_UNITS.get(KINDS[name].unit, 'NONE').lower()}"


def trajectory_parts(space: Any) -> list[AxisSettings]:
    return [axis for axis in space.axes if axis.kind == TRAJECTORY]


def listed_axes(space: BlendSpaceSettings) -> list[AxisSettings]:
    """Return the axes, with a trajectory's first value standing for all twelve."""
    return [axis for axis in space.axes if axis.kind != TRAJECTORY or not axis.part]


def axis_title(axis: AxisSettings) -> str:
    return "Trajectory" if axis.kind == TRAJECTORY else axis.title


def _store(holder: Any, name: str, value: float) -> None:
    setattr(holder, name, value)
    if isinstance(holder, AxisSettings) and name == "value":
        space = space_of(holder)
        _auto_key(space, [list(space.axes).index(holder)])


def _auto_key(space: Any, indices: list[int]) -> None:
    if keyed := auto_keyed(space, indices, scene := scene_of(space.id_data)):
        with suppress(BlendSpaceError):  # A slider has nowhere to say it; Key Request does.
            key_request(space, {scene.frame_current: {index: space.axes[index].value for index in keyed}})


def _arc(space: BlendSpaceSettings) -> list[float]:
    values = trajectory.of_arc()
    for axis in trajectory_parts(space):
        values[axis.part] = axis.value
    return list(trajectory.to_arc(np.nan_to_num(values)))


def _arc_views(column: int) -> tuple[Any, Any]:
    """Return a property for one value of the arc nearest a trajectory request, and a slider over its range."""
    name, kind = trajectory.ARC[column], KINDS[trajectory.ARC[column]]

    def get(space: BlendSpaceSettings) -> float:
        return round(_arc(space)[column] / kind.in_core, 4) + 0.0

    def put(space: BlendSpaceSettings, value: float) -> None:
        arc = _arc(space)
        arc[column] = max(value, 0.0) if name == "speed" else value * kind.in_core
        parts = trajectory.of_arc(*arc)
        rows = [row for row, axis in enumerate(space.axes) if axis.kind == TRAJECTORY]
        # All at once, so that the preview solves one blend and not twelve.
        space.axes.foreach_set("value", [parts[a.part] if a.kind == TRAJECTORY else a.value for a in space.axes])
        _auto_key(space, rows)
        edited(space)
        redraws.request()

    def ends(space: BlendSpaceSettings) -> np.ndarray:
        if name == "travel_angle":  # Even where the examples all go ahead, so that the slider is never dead.
            return np.array([-180.0, 180.0])
        built = cache.peek(space).space
        known = built is not None and has_trajectory(built.axes)
        return shown_ranges(built)[column] / kind.in_core if built and known else np.array([0.0, 1.0])

    view = FloatProperty(name=kind.label, description=kind.description, options=_VIEW, get=get, set=put)
    return view, _slider(get, put, ends)


def _slider(get: Callable[[Any], float], put: Setter, ends: Callable[[Any], np.ndarray]) -> Any:
    """A slider's limits are fixed when it is registered, so this one runs between whatever its `ends` are."""

    def get_percent(holder: Any) -> float:
        low, high = ends(holder)
        return round(float(np.interp(get(holder), (low, high), (0, 100))), 2) if high > low else 50.0

    return FloatProperty(
        name="Request",
        description="Drag across the range of this axis",
        subtype="PERCENTAGE",
        min=0,
        max=100,
        precision=0,
        options=_VIEW,
        get=get_percent,
        set=lambda holder, percent: put(holder, float(np.interp(percent, (0, 100), ends(holder)))),
    )


def _with_setter(kind: Any, holder: Any, name: str, put: Setter, **more: Any) -> Any:
    """Return a view of a stored property that is set through `put`."""
    about = holder.bl_rna.properties[name]
    return kind(
        name=about.name, description=about.description, options=_VIEW, get=lambda h: getattr(h, name), set=put, **more
    )


def _of_whole_axis(kind: Any, name: str, **more: Any) -> Any:
    """Return a view of an axis's setting that, on a trajectory, sets all its twelve values alike."""

    def put(axis: AxisSettings, value: float) -> None:
        for part in trajectory_parts(space_of(axis)) if axis.kind == TRAJECTORY else [axis]:
            setattr(part, name, value)

    return _with_setter(kind, AxisSettings, name, put, **more)


def _converted(name: str, unit: Any, description: str) -> Any:
    def factor(self: Any) -> float:
        return {"ROTATION": math.radians(1), "NONE": 1.0}.get(unit) or 1 / metres_per_unit(scene_of(self.id_data))

    return FloatProperty(
        name=name.removeprefix("arc_").replace("_", " ").title(),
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


def _set_own_range(axis: AxisSettings, own: bool) -> None:
    if own and axis.minimum == axis.maximum:
        axis.minimum, axis.maximum = _range(axis)
    axis.use_range = own


def _set_by_hand(position: PositionSettings, by_hand: bool) -> None:
    """Start a manual position from the measured one, so that the example does not jump."""
    space = space_of(position)
    state = cache.peek(space)
    for number, example in enumerate(space.examples):
        listed = list(example.positions)
        if by_hand and position in listed and state.is_current and state.space and number in state.rows:
            axis = listed.index(position)
            position.value = state.space.extracted[state.rows.index(number), axis] / state.space.axes[axis].kind.in_core
    position.use_manual = by_hand


def _get_color(example: ExampleSettings) -> tuple[float, ...]:
    return colors_of(space_of(example))[int(example.path_from_id()[:-1].rpartition("[")[2])]


def _set_color(example: ExampleSettings, color: Any) -> None:
    example.color, example.use_color = color, True


def _axis_choice(column: int, name: str, description: str) -> Any:
    """Return a menu of the space's axes for one of the plot's two."""

    def choices(view: ViewSettings) -> list[tuple[str, str]]:
        space = space_of(view)
        arc = [(name, KINDS[name].label) for name in trajectory.ARC if trajectory_parts(space)]
        return arc + [(axis.axis_name, axis.title) for axis in space.axes if axis.kind != TRAJECTORY]

    def items(view: ViewSettings, context: Any) -> list[tuple[str, str, str]]:
        titles = tuple(title for _, title in choices(view))
        return _axis_items.setdefault(titles, [(str(index), title, "") for index, title in enumerate(titles)])

    def shown(view: ViewSettings) -> list[int]:
        state = cache.peek(space_of(view))
        if state.space is None or not state.is_current:
            return [0, 0]
        built = state.space
        scales = make_scales(shown_axes(built.axes), shown_ranges(built), shown_positions(built.axes, built.positions))
        return (shown_plane(built, scales, view.axis_x, view.axis_y, False).indices * 2)[:2]

    def choose(view: ViewSettings, index: int) -> None:
        pair = shown(view)
        if pair[1 - column] == index:
            pair.reverse()
        pair[column] = index
        view.axis_x, view.axis_y = (choices(view)[number][0] for number in pair)
        redraws.request()

    return EnumProperty(
        name=name, description=description, items=items, options=_VIEW, get=lambda v: shown(v)[column], set=choose
    )


def _picker(setting: str, name: str, offered: Callable[[Any], list[str]], only_those: bool) -> Any:
    """Return a field that adds what is picked in it to a stored list of names, and is then empty again."""

    def add(holder: Any, text: str) -> None:
        known = names_in(holder, setting)
        if not (text := text.strip()) or text in known or (only_those and text not in offered(holder)):
            return
        if isinstance(stored := getattr(holder, setting), str):
            setattr(holder, setting, ", ".join([*known, text]))
        else:
            stored.add().name = text

    return StringProperty(
        name=name,
        options=_VIEW,
        get=lambda holder: "",
        set=add,
        search=lambda holder, context, text: [one for one in offered(holder) if one not in names_in(holder, setting)],
        search_options={"SORT"} if only_those else {"SORT", "SUGGESTION"},
    )


def names_in(holder: Any, setting: str) -> list[str]:
    stored = getattr(holder, setting)
    return list(split_names(stored) if isinstance(stored, str) else stored.keys())


def remove_name(holder: Any, setting: str, row: int) -> None:
    names, stored = names_in(holder, setting), getattr(holder, setting)
    if isinstance(stored, str):
        setattr(holder, setting, ", ".join(names[:row] + names[row + 1 :]))
    elif row < len(names):
        stored.remove(row)
        edited(holder)


def _bones(holder: Any) -> list[str]:
    return list(holder.id_data.data.bones.keys())


def _tags(example: ExampleSettings) -> list[str]:
    return sorted({tag for other in space_of(example).examples for tag in tags_of(other)})


def register() -> None:
    for holder, names in _SHOWN.items():
        for name in names:
            description = holder.bl_rna.properties[name].description
            for unit in _UNITS.values():
                setattr(holder, f"{name}_as_{unit.lower()}", _converted(name, unit, description))
    AxisSettings.slider = _slider(lambda axis: axis.value, lambda axis, value: _store(axis, "value", value), _range)  # type: ignore[attr-defined]
    for column, name in enumerate(trajectory.ARC):
        for suffix, view in zip(("", "_slider"), _arc_views(column), strict=True):
            setattr(BlendSpaceSettings, f"arc_{name}{suffix}", view)
        unit = _UNITS.get(KINDS[name].unit, "NONE")
        setattr(BlendSpaceSettings, arc_view(name), _converted(f"arc_{name}", unit, KINDS[name].description))
    AxisSettings.whole_locked = _of_whole_axis(BoolProperty, "locked")  # type: ignore[attr-defined]
    AxisSettings.whole_smoothing = _of_whole_axis(  # type: ignore[attr-defined]
        FloatProperty, "smoothing", min=0, max=60, soft_max=2, step=5, unit="TIME_ABSOLUTE"
    )
    AxisSettings.own_range = _with_setter(BoolProperty, AxisSettings, "use_range", _set_own_range)  # type: ignore[attr-defined]
    PositionSettings.by_hand = _with_setter(BoolProperty, PositionSettings, "use_manual", _set_by_hand)  # type: ignore[attr-defined]
    ExampleSettings.shown_color = FloatVectorProperty(  # type: ignore[attr-defined]
        name="Color",
        description="The example's color in the plot and on the stage",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        options=_VIEW,
        get=_get_color,
        set=_set_color,
    )
    BlendSpaceSettings.picked_example = IntProperty(  # type: ignore[attr-defined]
        name="Example",
        description="The active example. Picking one here also selects it in the plot",
        options=_VIEW,
        get=lambda space: space.active_example,
        set=lambda space, row: select(space, [row], row),
        update=redraws.request,
    )
    BlendSpaceSettings.add_feet = _picker("feet", "Add a Foot", _bones, True)  # type: ignore[attr-defined]
    BlendSpaceSettings.add_bone_smoothing = _picker("bone_smoothing", "Add a Bone", _bones, True)  # type: ignore[attr-defined]
    ExampleSettings.add_tags = _picker("tags", "Add a Tag", _tags, False)  # type: ignore[attr-defined]
    others = "The plot shows the slice at the request's value on the others"
    ViewSettings.across = _axis_choice(0, "Across", f"The axis that runs across. {others}")  # type: ignore[attr-defined]
    ViewSettings.up = _axis_choice(1, "Up", f"The axis that runs up. {others}")  # type: ignore[attr-defined]
