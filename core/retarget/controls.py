"""From a simple rig's pose to the channels of the rig itself: its own bones on a plain rig, or else its controls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..anim.pose import LOCATION, ROTATION, Pose
from ..anim.skeleton import OBJECT, Skeleton
from ..maths import quat
from .bone_pairs import split_part
from .props import held_props
from .simple_rig import SimpleRig
from .world_turns import aimed, location_channels, rolled, rotation_channels, unit

_SAME_JOINT = 1e-3  # Body sizes.
_ON_THE_JOINT = 0.01  # Likewise, for an IK target that was exported with a rig.
_STRAIGHT = 0.02  # The sine of a bend below which a limb's plane is that of its upper bone.


class Control(NamedTuple):
    """A bone of the rig that is keyed to stay on a `row` of the simple rig, as it is at rest."""

    node: int
    row: int
    limb: tuple[int, int] | None = None  # the next two rows, if it keeps to the plane of their limb, as a pole does
    swings: bool = False  # whether the rig itself aims it along that limb, so that only its roll is keyed
    grip: np.ndarray | None = None  # the (4, 4) world matrix that it keeps to in place of its rest, as a prop does


class Frames(NamedTuple):
    """What each control's channels are relative to. Columns are the controls, and last the armature itself."""

    turning: np.ndarray  # (controls, controls + 1) weights of those whose turn it inherits
    carrying: np.ndarray  # (controls,) the column that carries its joint


def own_bones(rig: Skeleton, simple: SimpleRig) -> list[Control]:
    """Return the simple rig's bones, and the others of a rig that would be left behind if they had no keys."""
    body, rest = simple.body, rig.rest_world[:, :3, 3]
    rows = {rig.index(name): row for row, name in enumerate(simple.skeleton.names) if row}
    root = simple.row("root")
    inside = [node for node, row in rows.items() if row != root]
    kinds = {node: split_part(body.part_of(simple.nodes[rows[node]]))[0] for node in inside}
    ends = [node for node in inside if kinds[node] in ("foot", "hand")]
    skinned, above = np.isin(np.arange(len(rig)), rig.skin.nodes), rig.lineage[list(rows)].any(axis=0)
    for node in inside:  # A connected thigh cannot be moved, so the side of the pelvis that it hangs from goes along.
        line, parent = rig.ancestors(node), int(simple.skeleton.parents[rows[node]])
        carrier = max((at for at, one in enumerate(line) if one in rows), default=0)
        free = [one for one in line[carrier + 1 :] if rig.location_axes[one].any()]
        if parent and free and rows.get(line[carrier]) != parent and not rig.location_axes[node].any():
            rows[free[-1]] = parent
    props = {rig.index(body.skeleton.names[node]): held for node, held in held_props(body).items()}
    grips = {}
    for node in np.flatnonzero(~above & ~rig.follows).tolist():
        carriers = [one for one in rig.ancestors(node) if one in rows and rows[one] != root]
        gaps = np.linalg.norm(rest - rest[node], axis=1) / rig.size
        if node in props and props[node][0] in simple.rows:
            rows[node], grips[node] = simple.rows[props[node][0]], props[node][1]
        elif (
            ends and gaps[ends].min() < _ON_THE_JOINT and (not carriers or kinds.get(carriers[-1]) in ("hips", "spine"))
        ):
            rows[node] = rows[ends[gaps[ends].argmin()]]
        elif carriers:
            if rig.hinged[node] and rig.deforms[node]:
                rows[node] = rows[carriers[-1]]
        elif skinned[node]:
            rows[node] = _holder(rig, simple, node) or rows[inside[gaps[inside].argmin()]]
    return [Control(node, row, grip=grips.get(node)) for node, row in sorted(rows.items())]


def _holder(rig: Skeleton, simple: SimpleRig, node: int) -> int | None:
    """Return the row that a bone hangs from in the body, even if it does not in the rig."""
    skeleton = simple.body.skeleton
    above = skeleton.ancestors(skeleton.index(rig.names[node])) if rig.names[node] in skeleton.names else []
    return next(
        (simple.rows[one] for one in above[::-1] if simple.rows.get(one) not in (None, OBJECT, simple.row("root"))),
        None,
    )


def by_hierarchy(rig: Skeleton, controls: Sequence[Control]) -> Frames:
    columns = {control.node: column for column, control in enumerate(controls)}
    turning, carrying = np.zeros((len(controls), len(controls) + 1)), np.full(len(controls), len(controls))
    for column, control in enumerate(controls):
        line = [*rig.ancestors(control.node), control.node]
        nearest = max((row for row, node in enumerate(line[:-1]) if node in columns), default=0)
        carrying[column] = columns.get(line[nearest], len(controls))
        turning[column, -1 if rig.hinged[line[nearest + 1 :]].any() else carrying[column]] = 1.0
    return Frames(turning, carrying)


class ControlRig:
    def __init__(self, rig: Skeleton, simple: SimpleRig, controls: Sequence[Control], frames: Frames) -> None:
        self._rig, self._simple, self._controls, self._frames = rig, simple, controls, frames
        self._nodes = np.array([control.node for control in controls])
        self._rows = np.array([*(control.row for control in controls), OBJECT])
        self._heads = rig.rest_world[self._nodes, :3, 3]
        rests = rig.rest_world[self._nodes]
        held = np.array([rest if one.grip is None else one.grip for one, rest in zip(controls, rests, strict=True)])
        self._gripping = [column for column, control in enumerate(controls) if control.grip is not None]
        self._held_at = held[:, :3, 3]
        self._held_turns = quat.mul(quat.from_matrix(held), quat.inverse(quat.from_matrix(rests)))[self._gripping]
        self._moved = np.flatnonzero([self._needs_moving(column) for column in range(len(controls))])
        self.keyed = np.zeros((len(rig), 3), bool)  # which locations, rotations and scales get keys
        self.keyed[self._nodes, ROTATION] = self.keyed[self._nodes[self._moved], LOCATION] = True

    def pose(self, posed: Pose) -> Pose:
        """Return the rig's (frames, nodes) channels for a pose of the simple rig."""
        rig, simple, moved = self._rig, self._simple, self._moved
        carriers = self._frames.carrying[moved]
        limbs = [row for control in self._controls if control.limb for row in (control.row, *control.limb)]
        rows = np.unique([*self._rows[moved], *self._rows[carriers], *limbs]).astype(int)
        heads = np.zeros((len(posed), len(simple.nodes), 3))
        heads[:, rows] = simple.skeleton.world(posed, rows.tolist())[..., :3, 3]
        turns = simple.turns(posed).take(self._rows, axis=1)
        for column, control in enumerate(self._controls):
            if control.limb:
                turns[:, column] = self._plane(column, [control.row, *control.limb], heads, turns[:, column])
        frames = turns.take(self._frames.turning.argmax(axis=1), axis=1)
        for column in np.flatnonzero(self._frames.turning.max(axis=1) < 1).tolist():
            used = np.flatnonzero(self._frames.turning[column])
            frames[:, column] = quat.average(turns[:, used].swapaxes(0, 1), self._frames.turning[column, used])
        for column, control in enumerate(self._controls):
            if control.swings and control.limb:
                ends = [control.row, control.limb[1]]
                frames[:, column] = aimed(
                    frames[:, column], *(np.diff(at[..., ends, :], axis=-2)[..., 0, :] for at in (simple.rest, heads))
                )

        def placed(columns: np.ndarray, joints: np.ndarray) -> np.ndarray:
            """Return where the moved controls' `joints` would be, were they fixed to these."""
            own = self._rows[columns]
            return heads[:, own] + quat.mul_vec(turns[:, columns], joints[moved] - simple.rest[own])

        pose, nodes = rig.rest.repeated(len(posed)), self._nodes[moved]
        moves = placed(moved, self._held_at) - placed(carriers, self._heads)
        turns[:, self._gripping] = quat.mul(turns[:, self._gripping], self._held_turns)
        pose.rotation[:, self._nodes] = rotation_channels(rig, self._nodes, turns[:, :-1], frames)
        # A bone that does not inherit its parent's turn still moves along that one's axes.
        along = np.where(rig.hinged[nodes, None], turns[:, carriers], frames[:, moved])
        pose.location[:, nodes] = location_channels(rig, nodes, moves, along)
        return pose

    def _plane(self, column: int, rows: list[int], heads: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """Return the (frames, 4) turns of the plane that a limb is bent in. Its first bone turns by `upper`."""
        at_rest, now = np.diff(self._simple.rest[rows], axis=0), np.diff(heads[:, rows], axis=1)
        # The joint points at its pole, if it has one.
        out = at_rest[0] if self._controls[column].swings else self._heads[column] - self._simple.rest[rows[0]]
        hinge, line = unit(quat.cross(out, at_rest.sum(axis=0))), unit(now.sum(axis=1))
        turn = aimed(upper, at_rest.sum(axis=0), line)
        usual, bend = quat.mul_vec(turn, hinge), quat.cross(unit(now[:, 0]), unit(now[:, 1]))
        return rolled(turn, line, hinge, bend * (quat.dot(bend, usual) > 0) + _STRAIGHT * usual)

    def _needs_moving(self, column: int) -> bool:
        """Return whether a control has to be moved, as well as turned: it does unless it pivots on a shared joint."""
        control, carrier, simple = self._controls[column], self._frames.carrying[column], self._simple
        own, above, parents = control.row, self._rows[carrier], simple.skeleton.parents
        if control.swings or not self._rig.location_axes[control.node].any():
            return False
        if control.grip is not None:
            return True
        if control.limb or above == OBJECT or (carrier < len(self._controls) and self._controls[carrier].limb):
            return True
        joint = own if parents[own] == above else above if parents[above] == own else None
        if joint is None:
            return bool(own != above)
        return bool(np.linalg.norm(self._heads[column] - simple.rest[joint]) > _SAME_JOINT * self._rig.size)
