"""Which of a rig's bones to key, so that Blender's constraints put its body where a simple rig is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...core.anim.clip import Channel
from ...core.anim.pose import Pose
from ...core.anim.skeleton import OBJECT, Skeleton
from ...core.maths import quat
from ...core.retarget.bone_pairs import split_part
from ...core.retarget.controls import Control, ControlRig, Frames, by_hierarchy, own_bones
from ...core.retarget.deform_skeleton import DEFORM, ORIGINAL
from ...core.retarget.simple_rig import SimpleRig
from ...core.retarget.world_turns import rotation_channels, turns_from_rest, unit
from ..adapter import slots
from ..adapter.evaluation_rig import evaluation_rig
from ..adapter.rig import needs_blender
from ..adapter.scratch import temporary
from ..adapter.writing import write_action

_LIMBS = {"thigh": ("shin", "foot"), "upper_arm": ("forearm", "hand")}
_COPYING = ("COPY_TRANSFORMS", "COPY_ROTATION")
_POINTING = ("DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK", "STRETCH_TO")
_ADOPTING = ("CHILD_OF", "ARMATURE")
_END, _POLE, _COPY, _AIM = range(4)  # What a bone is to the body's constraints. The earlier kind holds.
_NUDGE = 0.1 * unit(np.array([0.48, 0.6, 0.64]))  # Radians, about an axis that no bone lies along.
_NO_INFLUENCE = 0.03
_ASTRAY = 0.03  # Body sizes.


def control_rig(rig: Any, skeleton: Skeleton, simple: SimpleRig) -> tuple[ControlRig, dict[Channel, float]]:
    """Return how to key `rig`, and the IK and FK switches that this holds for."""
    controls: list[Control] = own_bones(skeleton, simple)
    switches: dict[Channel, float] = {}
    if not needs_blender(rig):
        return ControlRig(skeleton, simple, controls, by_hierarchy(skeleton, controls)), switches
    if "torso" in skeleton.names and any(name.startswith(ORIGINAL) for name in skeleton.names):
        controls, switches = _of_rigify(rig, skeleton, simple)
    else:
        controls = _with_targets(rig, skeleton, simple, controls)
    return ControlRig(skeleton, simple, controls, _frames(rig, skeleton, controls)), switches


def held_back(
    rig: Any, skeleton: Skeleton, simple: SimpleRig, keyed: np.ndarray, wanted: Pose, given: Pose
) -> list[str]:
    """Return the bones that Blender, `given` a pose of the rig, does not put where `wanted` has them."""
    rows = [row for row, node in enumerate(simple.nodes) if simple.body.part_of(node)]
    nodes = [skeleton.index(simple.skeleton.names[row]) for row in rows]
    gaps = _played(rig, skeleton, given, keyed)[..., :3, 3][:, nodes] - simple.skeleton.world(wanted, rows)[..., :3, 3]
    astray = np.linalg.norm(gaps, axis=-1).max(axis=0) > _ASTRAY * simple.body.skeleton.size
    return [skeleton.names[node] for node in np.array(nodes)[astray]]


def _played(rig: Any, skeleton: Skeleton, pose: Pose, keyed: np.ndarray) -> np.ndarray:
    with (
        temporary(write_action(".Trying", rig, skeleton, pose, keyed)) as (action,),
        evaluation_rig(rig, skeleton) as copy,
    ):
        return copy.play(action, None, np.arange(len(pose), dtype=float), {})


def _limb(simple: SimpleRig, part: str) -> tuple[int, int, int] | None:
    """Return the three rows of the limb that `part` is in, if it has them."""
    kind, ending = split_part(part)
    names = next(((upper, *lower) for upper, lower in _LIMBS.items() if kind in (upper, *lower)), ("",))
    rows = tuple(simple.row(name + ending) for name in names)
    return rows if all(rows) else None  # type: ignore[return-value]


def _of_rigify(rig: Any, skeleton: Skeleton, simple: SimpleRig) -> tuple[list[Control], dict[Channel, float]]:
    """Rigify names each control for the bone that it moves."""
    body, bones, rest = simple.body, rig.pose.bones, skeleton.rest_world[:, :3, 3]
    controls: dict[str, Control] = {}
    switches: dict[Channel, float] = {}

    def name_of(row: int, ending: str = "") -> str:
        return re.sub(r"(?=\.|$)", ending, simple.skeleton.names[row].removeprefix(DEFORM), count=1)

    def add(names: Sequence[str], row: int | None, **more: Any) -> None:
        if row and (name := next((name for name in names if name in bones), "")):
            controls.setdefault(name, Control(skeleton.index(name), row, **more))

    for part in ("root", "neck", "head"):
        add([part], simple.row(part))
    trunk = [simple.rows[node] for node in (*body.parts["hips"], *body.parts.get("spine", ())) if node in simple.rows]
    by_fk = {row: skeleton.index(name) for row in trunk if (name := name_of(row, "_fk")) in bones}
    # Below its pivot the spine's controls point backwards, and the torso carries the one that is nearest to that.
    backwards = [row for row, node in by_fk.items() if not np.allclose(rest[node], simple.rest[row], atol=1e-4)]
    add(["torso"], (backwards or trunk[:1])[-1])
    add(["chest"] * (not by_fk), trunk[-1])
    for row, node in enumerate(simple.nodes[1:], 1):
        kind, ending = split_part(part := body.part_of(node))
        limb = _limb(simple, f"foot{ending}" if kind == "toe" else part)
        holder = bones.get(name_of(limb[0], "_parent")) if limb else None
        fk = float(holder.get("IK_FK", 1.0)) if holder else 1.0
        if holder and "IK_FK" in holder:
            switches[f'{slots.bone_path(holder.name)}["IK_FK"]', 0] = fk
        if part and fk > 0:
            add([name_of(row, "_fk"), *[name_of(row)] * (row not in trunk and kind != "neck")], row)
        if limb and fk < 1 and row == limb[0]:
            add([name_of(row, "_ik_target")] * bool(holder.get("pole_vector")), row, limb=limb[1:])  # type: ignore[union-attr]
            add([name_of(row, "_ik")] * (not holder.get("pole_vector")), row, limb=limb[1:], swings=True)  # type: ignore[union-attr]
        elif limb and fk < 1 and row != limb[1]:
            add([name_of(row, "_ik"), name_of(row)], row)
    return sorted(controls.values()), switches


def _with_targets(rig: Any, skeleton: Skeleton, simple: SimpleRig, own: list[Control]) -> list[Control]:
    """Return the body's `own` bones, and the bones that their constraints follow."""
    controls, body = {control.node: control for control in own}, simple.body
    in_body = skeleton.lineage[[skeleton.index(name) for name in simple.skeleton.names[1:]]]
    trunk, claims = skeleton.lineage[skeleton.index(simple.skeleton.names[1])], list[tuple[int, Control]]()

    def follow(node: int, row: int, seen: set[int]) -> Iterator[tuple[int, Control]]:
        """Yield what a bone on a `row` follows, each after its kind."""
        limb = _limb(simple, body.part_of(simple.nodes[row]))
        for constraint in _active(rig.pose.bones[skeleton.names[node]]):
            target = _bone(rig, skeleton, constraint, "target", "subtarget")
            if target and constraint.type == "IK" and limb and row == limb[0]:
                yield _POLE, Control(target, limb[0], limb[1:])
            elif target and constraint.type == "IK":
                yield (_END, Control(target, limb[2])) if limb and row == limb[1] else (_AIM, Control(target, row))
                if limb and (pole := _bone(rig, skeleton, constraint, "pole_target", "pole_subtarget")):
                    yield _POLE, Control(pole, limb[0], limb[1:])
            elif target and constraint.type in (*_COPYING, *["COPY_LOCATION"] * (row == 1)) and target not in seen:
                yield _COPY, Control(target, row)
                yield from follow(target, row, seen | {target})
            elif target and constraint.type in _POINTING:
                yield _AIM, Control(target, row)

    # A bone that is no part of the body, such as the second half of a forearm, goes by the part above it.
    rows = {skeleton.index(body.skeleton.names[node]): row for node, row in simple.rows.items() if body.part_of(node)}
    for node in np.flatnonzero(in_body.any(axis=0)).tolist():
        if above := [one for one in (*skeleton.ancestors(node), node) if one in rows]:
            claims += follow(node, rows[above[-1]], {node})
    ends = list({control.node for kind, control in claims if kind == _END})
    for kind, control in sorted(claims, key=lambda claim: claim[0]):
        if kind == _END:  # Under a foot's control, the bones that roll it stay at rest.
            line = [*skeleton.ancestors(control.node), control.node]
            free = (
                n for n in line if not trunk[n] and skeleton.lineage[ends, n].sum() == 1 and in_body[:, n].sum() < 3
            )
            control = control._replace(node=next(free, control.node))
        while (
            kind == _AIM and not skeleton.location_axes[control.node].any()
        ):  # It is connected, so its parent moves it.
            control = control._replace(node=int(skeleton.parents[control.node]))
        if control.node not in controls or (kind <= _POLE and not in_body[:, control.node].any()):
            controls[control.node] = control

    def only_rides(control: Control) -> bool:
        above = [controls[node] for node in skeleton.ancestors(control.node) if node in controls][-1:]
        is_plain = not (skeleton.hinged[control.node] or in_body[:, control.node].any())
        return is_plain and any((one.row, one.limb) == (control.row, control.limb) for one in above)

    return [control for _, control in sorted(controls.items()) if not only_rides(control)]


def _active(bone: Any) -> list[Any]:
    return [constraint for constraint in bone.constraints if constraint.enabled and constraint.influence > 0]


def _bone(rig: Any, skeleton: Skeleton, constraint: Any, owner: str, bone: str) -> int:
    """Return the node that a constraint points to, or 0 if that is not one of the rig's bones."""
    name = getattr(constraint, bone, "") if getattr(constraint, owner, None) == rig else ""
    return skeleton.names.index(name) if name in skeleton.names else OBJECT


def _frames(rig: Any, skeleton: Skeleton, controls: Sequence[Control]) -> Frames:
    """Return what each control hangs from. Where constraints decide that, turn each control, and see what follows."""
    frames, nodes = by_hierarchy(skeleton, controls), np.array([control.node for control in controls])
    kinds = [set(), *({one.type for one in _active(rig.pose.bones[name])} - {"IK"} for name in skeleton.names[1:])]
    watched = {}
    for column, control in enumerate(controls):
        line = skeleton.ancestors(control.node)[: -1 if control.swings else None]
        between = line[max((row + 1 for row, node in enumerate(line) if node in nodes), default=0) :]
        if kinds[control.node] & set(_ADOPTING):
            watched[column] = control.node
        elif any(kinds[node] for node in between):
            watched[column] = line[-1]
    if not watched:
        return frames
    count, keyed = len(nodes), np.zeros((len(skeleton), 3), bool)
    pose, still = skeleton.rest.repeated(count + 1), np.tile(quat.IDENTITY, (1, count, 1))
    pose.rotation[np.arange(count), nodes] = rotation_channels(
        skeleton, nodes, quat.mul(quat.from_rotvec(_NUDGE), still), still
    )[0]
    keyed[nodes, 1] = True
    world = _played(rig, skeleton, pose, keyed)
    turns = turns_from_rest(skeleton, world, list(watched.values()))
    shares = quat.to_rotvec(quat.mul(turns[:-1], quat.inverse(turns[-1]))) @ _NUDGE / (_NUDGE @ _NUDGE)
    # follows[a, b] is how much of a turn of control b the control a makes.
    direct, seen, own = frames.turning[:, :-1].copy(), np.eye(count), list(watched)
    direct[own], seen[own] = 0.0, np.maximum(seen[own], shares.T * (shares.T > _NO_INFLUENCE))
    follows = np.linalg.solve(np.eye(count) - direct, seen)
    weights = np.eye(count) - np.linalg.pinv(follows)
    weights = np.column_stack([weights, 1 - weights.sum(axis=1)])[own]
    weights *= np.abs(weights) > _NO_INFLUENCE
    frames.turning[own] = weights / weights.sum(axis=1, keepdims=True)
    heads = world[..., :3, 3][:, nodes]
    carried = heads[-1, :, None] + quat.mul_vec(quat.from_rotvec(_NUDGE), heads[-1] - heads[-1, :, None])
    carries = np.linalg.norm(heads[:-1] - carried, axis=-1) < 2e-4 * skeleton.size  # [a, b]: whether a carries b
    carries &= (np.linalg.norm(heads[-1] - carried, axis=-1) > 4e-4 * skeleton.size) | (follows.T > 0.5)
    np.fill_diagonal(carries, False)
    for column in own:
        depths = np.where(carries[:, column], carries.sum(axis=0), -1)
        frames.carrying[column] = depths.argmax() if depths.max() >= 0 else count
    return frames
