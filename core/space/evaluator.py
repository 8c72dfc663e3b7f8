"""The one evaluator, from a plan to a motion. Cycles, keys, curves, the test drive and the graph all end here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim.clip import Channel, ValueCurve
from ..anim.motion import Motion
from ..anim.pose import ROTATION, Pose
from ..maths import ground
from ..maths.ground import UP, YAW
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
from .plan import BlendPlan, SmoothedBones


@dataclass(frozen=True, eq=False)
class Channels:
    """What is blended."""

    still: Pose  # (nodes,) the values of those that do not move
    moving: np.ndarray  # (nodes, 3), or (nodes,) for whole ones
    keyed: np.ndarray  # (nodes, 3) what the result keys
    curves: Mapping[Channel, ValueCurve]


class Evaluator:
    """Foot targets are made once, for the whole plan. Poses can then be made for any frames, in any order."""

    def __init__(self, plan: BlendPlan, foot_curves: FootCurves, channels: Channels, foot_lock: bool) -> None:
        self.plan, self._clip_set, self._foot_curves, self._channels = plan, foot_curves.clip_set, foot_curves, channels
        self.targets: FootTargets | None = None
        self.tilts: np.ndarray | None = None  # (frames, 1 + feet, 4) of the body and of each foot
        if (foot_lock or plan.warp) and len(plan) > 2:
            self.plan = retimed(plan, len(self._clip_set.feet))
            self.targets, self.tilts = self._planted(foot_lock)

    def motion(self, frames: np.ndarray) -> Motion:
        """Return consecutive `frames`, standing at home: the blend of the clips, and then each modifier in turn."""
        profile, home, channels, parts = (
            self._clip_set.profile,
            self._clip_set.home,
            self._channels,
            self.plan.parts_at(frames),
        )
        pose = mix_poses(parts, channels.still, channels.moving, self._clip_set.legs)
        self._smooth(pose, self.plan.smoothed, frames, channels.still, np.asarray(channels.keyed.any(axis=1)))
        motion = Motion(pose, mix_curves(parts, channels.curves))
        motion = self._layered(motion, frames, keeps_feet=True)
        loop = self.plan.kind == "cycle"
        rows = self.plan.rows[frames % (len(self.plan) - 1) if loop else frames]  # A loop ends exactly as it begins.
        if self.targets and self.targets.posture:
            trunk, posture = self._foot_curves.trunk, self.targets.posture[rows]
            motion = set_posture(motion, trunk=trunk, posture=posture, heading=home[YAW])
        if self.tilts is not None:
            underfoot = home[:3] + np.array([0.0, 0.0, self._clip_set.clips[0].floor.min()])
            turns, turnable = self.tilts[rows], channels.keyed[:, ROTATION]
            motion = tilt.tilt(motion, profile=profile, turns=turns, about=underfoot, turnable=turnable)
        if self.targets:
            motion = lock_feet(
                motion, profile=profile, home=home, targets=self.targets, frames=rows, fps=self.plan.fps, loop=loop
            )
        return self._layered(motion, frames, keeps_feet=False)

    def _planted(self, foot_lock: bool) -> tuple[FootTargets, np.ndarray | None]:
        plan, profile, curves = self.plan, self._clip_set.profile, self._foot_curves.curves(self.plan)
        incline, own_incline, size = plan.unrolled(plan.incline), curves["incline"][:, 0], profile.size
        targets = self._foot_curves.targets(plan, curves)
        if plan.warp and not plan.on_route:
            own_incline = incline - ground.as_vectors(plan.warp.rise)
        tilts = plan.on_route or bool(plan.warp and plan.warp.rise.any())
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
        """Mix again, in `pose`, those of the (nodes,) `keyed` bones that have weights of their own."""
        for group in groups:
            mask = group.mask & keyed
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
