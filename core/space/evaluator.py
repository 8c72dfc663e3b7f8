"""The one evaluator, from a plan to a motion. Cycles, keys, curves, the test drive and the graph all end here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..anim.clip import Channel, ValueCurve
from ..anim.motion import Motion, joined_motions
from ..anim.pose import ROTATION, Pose
from ..maths import ground
from ..maths.ground import UP, YAW
from ..maths.segments import Segments, end_to_end
from ..modifiers import tilt
from ..modifiers.foot_lock import FootTargets, held, lock_feet
from ..modifiers.layer import add_layer
from ..modifiers.leg_clearance import kept_apart
from ..modifiers.posture import set_posture
from ..modifiers.reach import within_reach
from ..modifiers.terrain import on_ground
from .foot_curves import FootCurves
from .leg_timing import retimed
from .mixing import mix_curves, mix_poses
from .plan import BlendPlan, PlanBatch, SmoothedBones


@dataclass(frozen=True, eq=False)
class Channels:
    """What is blended."""

    still: Pose  # (nodes,) the values of those that do not move
    moving: np.ndarray  # (nodes, 3), or (nodes,) for whole ones
    keyed: np.ndarray  # (nodes, 3) what the result keys
    curves: Mapping[Channel, ValueCurve]


class Cycle(NamedTuple):
    """The whole of a steady plan."""

    plan: BlendPlan
    targets: FootTargets | None
    motion: Motion  # both ends included, standing at home


class Evaluator:
    """Foot targets are made once, for the whole plan. Poses can then be made for any frames, in any order.

    It takes one plan of any kind, or a batch of steady ones.
    """

    def __init__(
        self, plans: Sequence[BlendPlan], foot_curves: FootCurves, channels: Channels, foot_lock: bool
    ) -> None:
        self._clip_set, self._foot_curves, self._channels = foot_curves.clip_set, foot_curves, channels
        self._plans, self.plan = plans, plans[0]
        self.targets: FootTargets | None = None
        self.tilts: np.ndarray | None = None  # (frames, 1 + feet, 4) of the body and of each foot
        if (foot_lock or self.plan.warp) and len(self.plan) > 2:
            self._plans = [retimed(plan, len(self._clip_set.feet)) for plan in plans]
            self.plan = self._plans[0]
            self.targets, self.tilts = self._planted(PlanBatch(self._plans), foot_lock)

    def motion(self, frames: np.ndarray) -> Motion:
        """Return consecutive `frames` of its one plan, standing at home."""
        motion = self._layered(self._blended(self.plan, frames), frames, keeps_feet=True)
        return self._layered(self._modified(motion, [frames]), frames, keeps_feet=False)

    def cycles(self) -> list[Cycle]:
        frames = [np.arange(len(plan)) for plan in self._plans]
        motion = self._modified(joined_motions([*map(self._blended, self._plans, frames)]), frames)
        targets = self.targets.split() if self.targets else [None] * len(frames)
        each = zip(self._plans, targets, Segments([*map(len, frames)]).slices, strict=True)
        return [Cycle(plan, own, _begun(motion[rows])) for plan, own, rows in each]

    def _blended(self, plan: BlendPlan, frames: np.ndarray) -> Motion:
        channels, parts = self._channels, plan.parts_at(frames)
        pose = mix_poses(parts, channels.still, channels.moving, self._clip_set.legs)
        self._smooth(pose, plan.smoothed, frames, channels.still, channels.keyed)
        return Motion(pose, mix_curves(parts, channels.curves))

    def _modified(self, motion: Motion, frames: Sequence[np.ndarray]) -> Motion:
        """Take `motion`, which holds some `frames` of each plan, through each modifier in turn."""
        profile, home, targets, loop = (
            self._clip_set.profile,
            self._clip_set.home,
            self.targets,
            self.plan.kind == "cycle",
        )
        rows = self._rows(frames)
        if targets and targets.posture:
            trunk, posture = self._foot_curves.trunk, targets.posture[rows]
            motion = set_posture(motion, trunk=trunk, posture=posture, heading=home[YAW])
        if self.tilts is not None:
            underfoot = home[:3] + np.array([0.0, 0.0, self._clip_set.clips[0].floor.min()])
            turns, turnable = self.tilts[rows], self._channels.keyed[:, ROTATION]
            motion = tilt.tilt(motion, profile=profile, turns=turns, about=underfoot, turnable=turnable)
        if targets:
            fps, segments = self.plan.fps, Segments([*map(len, frames)])
            motion = lock_feet(
                motion, profile=profile, home=home, targets=targets, frames=rows, fps=fps, loop=loop, segments=segments
            )
        return motion

    def _rows(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """Return where some `frames` of each plan are in the targets. A loop ends exactly as it begins."""
        firsts = accumulate((plan.unrolled_length for plan in self._plans), initial=0)
        each = zip(self._plans, frames, firsts, strict=False)
        return end_to_end([at + plan.rows[own % (len(plan) - (plan.kind == "cycle"))] for plan, own, at in each])

    def _planted(self, batch: PlanBatch, foot_lock: bool) -> tuple[FootTargets, np.ndarray | None]:
        plan, profile = batch.lead, self._clip_set.profile
        curves = end_to_end([self._foot_curves.curves(own) for own in batch.plans])
        incline, own_incline, size, tilts = batch.incline, curves["incline"][:, 0], profile.size, plan.tilts
        targets = self._foot_curves.targets(batch, curves)
        if batch.warp and not plan.on_route:
            own_incline = incline - ground.as_vectors(batch.warp.rise)
        crouch = tilt.crouch(profile, incline - own_incline)
        if targets.changing.any():
            pivots = curves["pivot"].copy()
            if targets.posture:
                pivots[..., UP] += targets.posture.shift[:, UP, None]
                pivots[..., :2] = ground.rotated(pivots[..., :2], targets.posture.foot_yaws)
            pivots[..., UP] += np.einsum("ftd,fd->ft", curves["toe"][..., :2], own_incline) - targets.floor
            pivots[..., UP] -= crouch[:, None]
            under = own_incline if tilt.leans(profile) else incline
            targets = within_reach(targets, pivots=pivots, incline=under, fps=plan.fps, size=size)
        if tilts:
            targets = replace(targets, lift=targets.lift - crouch)
        if foot_lock:
            free, targets = targets, held(targets, fps=plan.fps, pin_ends=plan.pins_ends)
            if plan.warp and len(profile.feet) == 2 and targets.changing.any():
                targets = kept_apart(targets, free=free, sides=self._foot_curves.trunk.sides, fps=plan.fps, size=size)
        targets = on_ground(targets, incline=incline, heights=plan.heights, fps=plan.fps, size=size)
        if not tilts:
            return targets, None
        return targets, tilt.to_ground(profile, targets, own_incline, incline, plan.heights, self._clip_set.home)

    def _smooth(
        self,
        pose: Pose,
        groups: Sequence[SmoothedBones],
        frames: np.ndarray,
        still: Pose,
        keyed: np.ndarray,
        held: bool = False,
    ) -> None:
        """Mix again, in `pose`, those of the (nodes,) or (nodes, 3) `keyed` bones with weights of their own."""
        for group in groups:
            mask = group.mask & keyed.reshape(len(keyed), -1).any(axis=1)
            pose[:, mask] = mix_poses(group.parts.during(frames, held), still, mask, self._clip_set.legs)[:, mask]

    def _layered(self, motion: Motion, frames: np.ndarray, keeps_feet: bool) -> Motion:
        for layer in self.plan.layers:
            if layer.keeps_feet == keeps_feet and layer.level[frames].any():
                rest, parts = self._clip_set.skeleton.rest, layer.parts.during(frames, held=True)
                pose = mix_poses(parts, rest, layer.mask, self._clip_set.legs)
                self._smooth(pose, layer.smoothed, frames, rest, layer.mask, held=True)
                weights = np.outer(layer.level[frames], layer.mask)
                motion = add_layer(motion, layer=pose, reference=layer.reference, weights=weights, aim=layer.aim)
        return motion


def _begun(cycle: Motion) -> Motion:
    """Give a cycle's rotations, in place, the signs that they would have had if no cycle had come before it."""
    if len(flipped := (cycle.pose.rotation[0, :, 0] < 0).nonzero()[0]):
        cycle.pose.rotation[:, flipped] *= -1
    return cycle
