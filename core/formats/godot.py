"""A space as Godot 4's AnimationNodeBlendSpace1D or 2D, and the names that its importer gives to clips."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ..base.errors import BlendSpaceError, quoted
from ..fitting.clips import GameClip
from ..fitting.fit import Fitted
from ..fitting.nodes import Triangles
from ..maths import quat
from ..solvers.triangulation import triangulate
from ..space.space import BlendSpace

MOST_POINTS = 64
LOOP_ENDING = "-loop"  # The importer takes it off the name, and makes the clip loop.
_LONGEST = 54  # Bytes, which leaves room for the ending in a name of Blender's.
_REPLACED = re.compile(r'[.:@/"%,\[]')
_HINT = re.compile(r"[-_](?:loop_mode|loop|cycle)(?=[0-9_\x00-\x20]*\Z)|\$(?:loop_mode|loop|cycle)", re.IGNORECASE)
_CYCLIC = 2  # SYNC_MODE_CYCLIC_MUTABLE: a cycle lasts the weighted mean of the clips' lengths.
_PHASES = np.linspace(0, 1, 24, endpoint=False)


class Code(str):
    """Text that goes into a Godot file as it is. All other text is quoted."""


@dataclass(frozen=True, eq=False)
class GodotSpace:
    """Where the clips sit in the resource."""

    axes: tuple[str, ...]  # one or two of the space's, or "right", "forward" and "up", which are parts of a speed
    units: tuple[str, ...]
    points: np.ndarray  # (points, axes) in file units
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


def clip_name(name: str) -> str:
    """Return a name that Godot's importer leaves alone, with room for a number and for `LOOP_ENDING`."""
    return imported_name(imported_name(name).encode()[:_LONGEST].decode(errors="ignore")) or "Clip"


def clip_names(names: Sequence[str]) -> list[str]:
    """Return the examples' `clip_name`s, which must differ."""
    found: dict[str, str] = {}
    for name in names:
        kept = clip_name(name)
        if kept in found:
            raise BlendSpaceError(f'In Godot, {quoted([found[kept], name])} would both be called "{kept}". Rename one.')
        found[kept] = name
    return list(found)


def plan_of(space: BlendSpace, fitted: Fitted) -> GodotSpace:
    """Return the layout of a space of one or two axes."""
    plane, node = fitted.plane, fitted.node
    if fitted.columns and isinstance(node, Triangles):
        return GodotSpace(plane.axes, plane.units, node.points, node.triangles)
    has_faces = space.spec.solver == "faces" and len(fitted.clips) == len(space.clips)
    return flat_plan(plane.axes, plane.units, node.points, plane.spans, space.spec.method.faces if has_faces else ())


def flat_plan(
    axes: Sequence[str],
    units: Sequence[str],
    points: np.ndarray,
    spans: np.ndarray,
    faces: Sequence[Sequence[int]] = (),
) -> GodotSpace:
    """Return the plan for (points, axes) `points`. Godot does not scale axes, so triangles are made on `spans`."""
    if len(points) > MOST_POINTS:
        raise BlendSpaceError(
            f"A blend space in Godot holds {MOST_POINTS} points at most, and this one needs {len(points)}. "
            "Remove some examples, or split the space."
        )
    scaled, triangles = points / spans, np.zeros((0, 3), int)
    if len(axes) == 2:
        groups = [np.array(face) for face in faces if len(face) > 2] or [np.arange(len(points))]
        found = {tuple(sorted(group[row].tolist())) for group in groups for row in triangulate(scaled[group])}
        triangles = np.array(sorted(found), int).reshape(-1, 3)
    if len(triangles):
        return GodotSpace(tuple(axes), tuple(units), points, triangles)
    # With no triangle, a 2D space plays nothing. The first axis is kept unless the line hardly runs along it.
    spread = np.ptp(scaled, axis=0)
    along = int(np.argmax(spread >= 0.5 * spread.max()))
    return GodotSpace((axes[along],), (units[along],), points[:, [along]], triangles)


def advice(space: BlendSpace, plan: GodotSpace, clips: Sequence[GameClip], names: Mapping[GameClip, str]) -> list[str]:
    """Return warnings about what Godot will play differently. `clips` are those at the plan's points."""
    found = []
    if len(plan.axes) < len(space.axes):
        found.append(f"The examples lie along a line, so Godot's blend space has one axis: {plan.axes[0]}.")
    reached = {clips[point] for point in plan.triangles.ravel().tolist()}
    if reached and (unused := [names[clip] for clip in clips if clip not in reached and clip.example >= 0]):
        found.append(
            f"No triangle reaches {quoted(unused)}, so Godot's blend space never plays that. Move it further from its "
            "neighbours, or add a face."
        )
    return found


def neighbours(plan: GodotSpace) -> list[tuple[int, int]]:
    """Return the pairs of points that are ever blended."""
    order = np.argsort(plan.points[:, 0])
    groups = plan.triangles if len(plan.triangles) else np.column_stack([order[:-1], order[1:]])
    return sorted({pair for group in groups.tolist() for pair in combinations(sorted(group), 2)})


def long_ways(bones: Sequence[str], pairs: Iterable[Sequence[GameClip]], names: Mapping[GameClip, str]) -> list[str]:
    """Return a warning if a bone's short way between a pair of clips passes through half a turn from rest."""
    for first, second in pairs:
        if len(nodes := np.flatnonzero((quat.dot(_from_rest(first), _from_rest(second)) < 0).any(axis=0))):
            return [
                f"Godot blends rotations through the rest pose, so between {quoted([names[first], names[second]])} it "
                f"turns {quoted((bones[node] for node in nodes.tolist()), 3)} the long way round. Add an example "
                "between them, or change the rest pose."
            ]
    return []


def _from_rest(clip: GameClip) -> np.ndarray:
    """Return a clip's (phases, nodes, 4) rotations, each the short way from rest."""
    turns = clip.pose.rotation[np.rint(_PHASES * clip.frames).astype(int)]
    return turns * np.where(turns[..., :1] < 0, -1.0, 1.0)


def resource(
    plan: GodotSpace,
    space: BlendSpace,
    fitted: Fitted,
    names: Mapping[GameClip, str],
    in_table: Sequence[GameClip],
    cyclic: bool,
) -> str:
    """Return the .tres of `plan`. Unless it is `cyclic`, as from Godot 4.7, its clips are stretched to one timeline."""
    # Idles keep their own length.
    stretched = [clip for clip in fitted.clips if clip.paced] or fitted.clips
    strides, seconds = stretched[0].strides, {clip: max(clip.frames, 1) / space.spec.fps for clip in stretched}
    length = float(np.median(list(seconds.values())))
    sections = [section("gd_resource", {"type": plan.kind, "format": 3})]
    for point, clip in enumerate(fitted.clips):
        values: dict[str, Any] = {"animation": Code("&" + literal(names[clip]))}
        if not cyclic:
            values["metadata/example"] = in_table.index(clip)
        if not cyclic and clip in seconds:
            values |= {"use_custom_timeline": True, "timeline_length": length, "stretch_time_scale": True}
            values |= {"loop_mode": int(space.spec.loop), "metadata/stride": seconds[clip] / strides}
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
    values |= {"sync_mode": _CYCLIC} if cyclic else {"sync": True, "metadata/stride": length / strides}
    values |= {"metadata/axes": call("PackedStringArray", *plan.axes), "metadata/strides": strides}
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
