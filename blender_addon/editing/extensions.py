"""Pseudo examples, joint masks, combined spaces and trained networks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...core.analysis.axes import TRAJECTORY, find_axis, finite
from ...core.base.errors import BlendSpaceError, unknown_name
from ...core.base.progress import Progress, finish
from ...core.space import networks
from ...core.space.spec import MAX_EXTRAPOLATION
from .. import cache
from ..properties import BlendSpaceSettings, ExampleSettings, edited, settings
from ..properties.reading import example_names, member_spaces, read_axes
from .spaces import add_axis, add_empty_space, editable_rig, example_row, example_uids, new_example, remove_space


def add_extrapolated(
    space: BlendSpaceSettings, first: str | int, second: str | int, weight: float = 1.5
) -> ExampleSettings:
    """Add a pseudo example of `1 - weight` of `first` and `weight` of `second`. Past 1 it exaggerates the second."""
    editable_rig(space)
    rows = example_row(space, first), example_row(space, second)
    if rows[0] == rows[1] or any(space.examples[row].first for row in rows):
        raise BlendSpaceError("An extrapolated example is made from two different real ones. Choose two with actions.")
    if abs(finite(weight, "The weight")) > MAX_EXTRAPOLATION:
        raise BlendSpaceError(f"A weight of {weight:g} would twist the pose. Try one between 1 and 2.")
    uids = example_uids(space, rows).values()
    example = new_example(space)
    for _ in space.axes:
        example.positions.add()
    example.first, example.second = uids
    example.weight = weight
    example.name = example_names(space)[-1]
    space.active_example = len(space.examples) - 1
    return example


def set_joint_mask(space: BlendSpaceSettings, bones: Iterable[str], *, children: bool = False) -> None:
    """Pose and key only `bones`, with `children` all that hang from them. With none, the whole rig is posed."""
    known: Any = editable_rig(space).data.bones  # type: ignore[union-attr]
    names = [bones] if isinstance(bones, str) else list(bones)
    for name in names:
        if name not in known:
            raise unknown_name("bone", name, known.keys())
    below = [child.name for name in names for child in known[name].children_recursive] if children else []
    space.joints.clear()
    for name in dict.fromkeys([*names, *below]):
        space.joints.add().name = name
    edited(space)


def set_bone_smoothing(space: BlendSpaceSettings, seconds: Mapping[str, float]) -> None:
    """Let the weights of each named bone, and of all below it, take that long to follow the request."""
    known: Any = editable_rig(space).data.bones  # type: ignore[union-attr]
    for name, time in seconds.items():
        if name not in known:
            raise unknown_name("bone", name, known.keys())
        if not 0 <= finite(time, f'The smoothing of "{name}"') <= 60:
            raise BlendSpaceError(f'The smoothing of "{name}" is {time:g} seconds. Give 0 to 60.')
    space.bone_smoothing.clear()
    for name, time in seconds.items():
        added = space.bone_smoothing.add()
        added.name, added.seconds = name, time
    edited(space)


def combine(
    spaces: Sequence[BlendSpaceSettings],
    *,
    name: str = "Combined",
    choose: str = "",
    scales: Mapping[str, float] | None = None,
) -> BlendSpaceSettings:
    """Add a space that mixes `spaces` evenly or, with an axis to `choose` by, plays the one whose range holds it.

    An axis that only some members have is scaled up to make good their share, unless `scales` says otherwise.
    """
    if len(spaces) < 2:
        raise BlendSpaceError("A combined space needs at least two spaces. Choose another.")
    rig = editable_rig(spaces[0])
    if any(space.id_data != rig for space in spaces):
        raise BlendSpaceError("Only spaces of one rig can be combined. Choose spaces of the same armature.")
    stored, names = settings(rig), [space.name for space in spaces]
    rows, before = [list(stored.spaces).index(space) for space in spaces], stored.active_space
    had = [axis.name for space in spaces for axis in read_axes(space)]
    combined = add_empty_space(rig, name)
    try:
        for row in rows:
            add_member(combined, stored.spaces[row])
        members = [stored.spaces[row] for row in rows]
        for setting in ("loop", "root", "forward", "feet", "foot_lock", "root_motion", "layer", "reference"):
            setattr(combined, setting, getattr(members[0], setting))
        combined.mesh_space, combined.aim_bone = members[0].mesh_space, members[0].aim_bone
        # It may pose and move whatever any member does.
        if all(member.joints for member in members):
            for bone in dict.fromkeys(bone for member in members for bone in member.joints.keys()):  # noqa: SIM118
                combined.joints.add().name = bone
        if all(member.use_extraction for member in members):
            combined.use_extraction, combined.extraction = True, set().union(*(m.extraction for m in members))
        for axis in dict.fromkeys(TRAJECTORY if axis.startswith(TRAJECTORY) else axis for axis in had):
            add_axis(combined, axis)
        for axis in combined.axes:
            axis.scale = 1.0 if choose else len(names) / had.count(axis.axis_name)
        if choose:
            combined.axes[find_axis(read_axes(combined), choose)].chooses = True
        for axis, scale in (scales or {}).items():
            combined.axes[find_axis(read_axes(combined), axis)].scale = finite(scale, f"The scale of {axis}")
        asked = {axis.axis_name: axis for member in reversed(members) for axis in member.axes}
        for axis in combined.axes:
            axis.value, axis.locked = asked[axis.axis_name].value, asked[axis.axis_name].locked
            axis.window = asked[axis.axis_name].window
        combined.idle_to_move = all(member.idle_to_move for member in members)
        cache.compiled(combined, verify=True)
    except BaseException:
        remove_space(combined)
        stored.active_space = before
        raise
    stored.active_space = len(stored.spaces) - 1
    return combined


def add_member(combined: BlendSpaceSettings, member: BlendSpaceSettings) -> None:
    rig = editable_rig(combined)
    if combined.examples:
        raise BlendSpaceError(f'"{combined.name}" has examples of its own. Use Combine to make a new space of both.')
    if member.members or member == combined:
        raise BlendSpaceError(f'"{member.name}" is itself combined. Add its members instead.')
    if member in member_spaces(combined):
        raise BlendSpaceError(f'"{member.name}" is a member already. Choose another space.')
    taken = [uid for space in settings(rig).spaces for uid in (space.uid, *(other.uid for other in space.members))]
    member.uid = member.uid or 1 + max(taken)
    added = combined.members.add()
    added.name, added.uid = member.name, member.uid
    edited(combined)


def train_network(space: BlendSpaceSettings, progress: Progress | None = None) -> None:
    """Train the `network` solver on the examples where they are now, store it in the space, and use it."""
    editable_rig(space)
    use_network(space, finish(networks.training(cache.compiled(space, verify=True, progress=progress)), progress))


def use_network(space: BlendSpaceSettings, trained: str) -> None:
    space.trained, space.solver = trained, "network"
