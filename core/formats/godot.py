"""A space as Godot 4's AnimationNodeBlendSpace1D or 2D, and the names that its importer gives to clips."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..base.errors import BlendSpaceError, quoted
from ..maths import quat
from ..solvers.triangulation import triangulate
from ..space.chart import unroll
from ..space.space import BlendSpace

MOST_POINTS, MOST_AXES = 64, 2
LOOP_ENDING = "-loop"  # The importer takes it off the name, and makes the clip loop.
_LONGEST = 54  # Bytes, which leaves room for the ending in a name of Blender's.
_REPLACED = re.compile(r'[.:@/"%,\[]')
_HINT = re.compile(r"[-_](?:loop_mode|loop|cycle)(?=[0-9_\x00-\x20]*\Z)|\$(?:loop_mode|loop|cycle)", re.IGNORECASE)
_PHASES = np.linspace(0, 1, 24, endpoint=False)


class Code(str):
    """Text that goes into a Godot file as it is. All other text is quoted."""


@dataclass(frozen=True, eq=False)
class GodotSpace:
    """Where the examples sit in the resource."""

    axes: tuple[str, ...]  # one or two of the space's, or "right", "forward" and "up", which are parts of a speed
    units: tuple[str, ...]
    points: np.ndarray  # (points, axes) in file units
    examples: np.ndarray  # (points,) the example that each one is
    triangles: np.ndarray  # (count, 3) indices of points; none in 1D

    @property
    def kind(self) -> str:
        return f"AnimationNodeBlendSpace{len(self.axes)}D"


def imported_name(name: str) -> str:
    """Return what Godot calls a clip of this name, once no ending is left for it to strip."""
    name = _REPLACED.sub("_", name)
    while (shorter := _HINT.sub("", name)) != name:
        name = shorter
    return name


def clip_names(names: Sequence[str]) -> list[str]:
    """Return a name for each example that Godot's importer leaves alone."""
    found: dict[str, str] = {}
    for name in names:
        kept = imported_name(imported_name(name).encode()[:_LONGEST].decode(errors="ignore")) or "Clip"
        if kept in found:
            raise BlendSpaceError(f'In Godot, {quoted([found[kept], name])} would both be called "{kept}". Rename one.')
        found[kept] = name
    return list(found)


def plan_of(space: BlendSpace) -> GodotSpace:
    """Return the layout of a space of one or two axes."""
    names, units = [axis.name for axis in space.axes], [axis.kind.unit for axis in space.axes]
    faces = space.spec.method.faces if space.spec.solver == "faces" else ()
    in_core = np.array([axis.kind.in_core for axis in space.axes])
    pace = next((names.index(name) for name in ("speed", "distance") if name in names), None)
    if pace is not None and {"travel_angle", "slope"} & set(names):
        # Velocities mix in straight lines, and a plane of them has no seam and needs no clip twice.
        length, angle = space.positions[:, pace], space.positions[:, 1 - pace]
        across, examples, units = length * np.sin(angle), np.arange(len(length)), [units[pace]] * 2
        spans = np.full(2, space.layout.spans[pace])
        if "slope" in names:
            names, points = [names[pace], "up"], np.column_stack([length, across])
            spans[1] *= space.layout.spans[1 - pace]
        else:
            names, points = ["right", "forward"], np.column_stack([-across, length * np.cos(angle)])
    else:
        chart = unroll(space.axes, space.ranges, space.positions, space.layout.directed, faces)
        points, examples, faces = chart.positions / in_core, chart.examples, chart.faces
        spans = np.maximum(space.layout.spans, np.ptp(space.ranges, axis=1)) / in_core
    return flat_plan(names, units, points, examples, spans, faces)


def flat_plan(
    axes: Sequence[str],
    units: Sequence[str],
    points: np.ndarray,
    examples: np.ndarray,
    spans: np.ndarray,
    faces: Sequence[Sequence[int]] = (),
) -> GodotSpace:
    """Return the plan for (points, axes) `points`. Godot does not scale axes, so triangles are made on `spans`."""
    if len(points) > MOST_POINTS:
        repeats = ", with those that repeat along an axis" * (len(points) > len(set(examples.tolist())))
        raise BlendSpaceError(
            f"A blend space in Godot holds {MOST_POINTS} points at most, and this one needs {len(points)}{repeats}. "
            "Remove some examples, or split the space."
        )
    scaled, triangles = points / spans, np.zeros((0, 3), int)
    if len(axes) == 2:
        groups = [np.array(face) for face in faces if len(face) > 2] or [np.arange(len(points))]
        found = {tuple(sorted(group[row].tolist())) for group in groups for row in triangulate(scaled[group])}
        triangles = np.array(sorted(found), int).reshape(-1, 3)
    if len(triangles):
        return GodotSpace(tuple(axes), tuple(units), points, examples, triangles)
    # With no triangle, a 2D space plays nothing. The first axis is kept unless the line hardly runs along it.
    spread = np.ptp(scaled, axis=0)
    along = int(np.argmax(spread >= 0.5 * spread.max()))
    return GodotSpace((axes[along],), (units[along],), points[:, [along]], examples, triangles)


def advice(space: BlendSpace, plan: GodotSpace) -> list[str]:
    """Return warnings about what Godot will play differently."""
    names, found = [clip.name for clip in space.clips], []
    if len(plan.axes) < len(space.axes):
        found.append(f"The examples lie along a line, so Godot's blend space has one axis: {plan.axes[0]}.")
    if len(plan.triangles) and (unused := set(range(len(names))) - set(plan.examples[plan.triangles].ravel().tolist())):
        found.append(
            f"No triangle reaches {quoted(names[index] for index in sorted(unused))}, so Godot's blend space never "
            "plays that. Move it further from its neighbours, or add a face."
        )
    order = np.argsort(plan.points[:, 0])
    groups = plan.triangles if len(plan.triangles) else np.column_stack([order[:-1], order[1:]])
    pairs = {pair for group in plan.examples[groups].tolist() for pair in combinations(sorted(set(group)), 2)}
    return found + long_ways(space, sorted(pairs))


def long_ways(space: BlendSpace, pairs: Sequence[tuple[int, int]]) -> list[str]:
    """Return a warning if a bone's short way between a pair of examples passes through half a turn from rest."""
    turns = [_from_rest(space, index) for index in range(len(space.clips))]
    for first, second in pairs:
        if len(bones := np.flatnonzero((quat.dot(turns[first], turns[second]) < 0).any(axis=0).ravel()[1:]) + 1):
            between = quoted(space.clips[index].name for index in (first, second))
            return [
                f"Godot blends rotations through the rest pose, so between {between} it turns "
                f"{quoted((space.skeleton.names[bone] for bone in bones), 3)} the long way round. Add an example "
                "between them, or change the rest pose."
            ]
    return []


def _from_rest(space: BlendSpace, index: int) -> np.ndarray:
    """Return an example's (phases, nodes, 4) rotations, each the short way from rest."""
    pose = space.clips[index].pose
    last = len(pose) - 1
    frames = space.sync.frames(np.eye(len(space.clips))[index], _PHASES / space.strides[index]).get(index)
    turns = pose.sample(_PHASES * last if frames is None else frames % last).rotation
    return turns * np.where(turns[..., :1] < 0, -1.0, 1.0)


def resource(plan: GodotSpace, space: BlendSpace, clips: Sequence[str], seconds: Sequence[float]) -> str:
    """Return the .tres of `plan`, whose examples are the `clips` that last `seconds`."""
    strides = np.array(seconds) / space.strides
    # Idles keep their own length, unless there is nothing else.
    paced = space.paced if space.paced.any() else np.ones(len(clips), bool)
    stride = float(np.median(strides[paced]))
    sections = [section("gd_resource", {"type": plan.kind, "format": 3})]
    for point, index in enumerate(plan.examples.tolist()):
        timeline = {
            "use_custom_timeline": True,
            "timeline_length": stride * space.strides[index],
            "stretch_time_scale": True,
            "loop_mode": int(space.spec.loop),
            "metadata/stride": strides[index],
            "metadata/dilution": space.dilution[index] if space.paced[index] else 1.0,
        }
        values = {"animation": Code("&" + literal(clips[index])), **(timeline if paced[index] else {})}
        sections.append(section("sub_resource", {"type": "AnimationNodeAnimation", "id": f"point_{point}"}, values))

    def place(point: np.ndarray) -> Any:
        return call("Vector2", *point) if len(point) == 2 else point[0]

    # Godot drops triangles that come before their points, or before `auto_triangles`.
    values = {"resource_name": space.spec.name} | ({"auto_triangles": False} if len(plan.triangles) else {})
    for point, position in enumerate(plan.points):
        values[f"blend_point_{point}/node"] = call("SubResource", f"point_{point}")
        values[f"blend_point_{point}/pos"] = place(position)
    if len(plan.triangles):
        values["triangles"] = call("PackedInt32Array", *plan.triangles.ravel().tolist())
    # It also resets an end that passes the other, which a range that holds zero never does.
    low, high = np.minimum(plan.points.min(axis=0), 0.0), np.maximum(plan.points.max(axis=0), 0.0)
    values |= {"max_space": place(np.maximum(high, low + 0.01)), "min_space": place(low)}
    labels = ("x_label", "y_label") if len(plan.triangles) else ("value_label",)
    for label, axis, unit in zip(labels, plan.axes, plan.units, strict=True):
        values[label] = f"{axis} ({unit})" if unit else axis
    values |= {"sync": True, "metadata/axes": call("PackedStringArray", *plan.axes), "metadata/stride": stride}
    for own, ends in zip(space.axes, space.ranges, strict=True):
        if own.wraps:
            values["metadata/middle_angle"] = np.degrees(ends.mean())
    return "\n".join([*sections, section("resource", {}, values)])


def section(kind: str, fields: Mapping[str, Any], values: Mapping[str, Any] | None = None) -> str:
    head = " ".join([kind, *(f"{key}={literal(value)}" for key, value in fields.items())])
    return f"[{head}]\n" + "".join(f"{key} = {literal(value)}\n" for key, value in (values or {}).items())


def call(kind: str, *arguments: Any) -> Code:
    return Code(f"{kind}({', '.join(map(literal, arguments))})")


def literal(value: Any) -> str:
    """Return a value as Godot's text files spell it."""
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: _escaped(found[0]), value) + '"'
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    return str(value).lower() if isinstance(value, int) else repr(float(f"{value:.8g}") + 0.0)


def _escaped(character: str) -> str:
    return "\\" + character if character in '"\\' else f"\\u{ord(character):04x}"
