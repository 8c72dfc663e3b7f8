"""The one evaluator, from a plan to a motion. Cycles, keys, curves, the test drive and the graph all end here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..clip import Channel, Extra
from ..maths.ground import UP
from ..modifiers import tilt
from ..modifiers.foot_lock import FootTargets, held, lock_feet
from ..modifiers.layer import add_layer
from ..modifiers.reach import within_reach
from ..modifiers.terrain import on_ground
from ..motion import Motion
from ..pose import ROTATION, Pose
from .footwork import Footwork
from .leg_timing import retimed
from .mixing import mix_extras, mix_poses
from .plan import BlendPlan


@dataclass(frozen=True, eq=False)
class Channels:
    """What is blended."""

    still: Pose  # (nodes,) the values of those that do not move
    moving: np.ndarray  # (nodes, 3), or (nodes,) for whole ones
    keyed: np.ndarray  # (nodes, 3) what the result keys
    extras: Mapping[Channel, Extra]


class Evaluator:
    """Foot targets are made once, for the whole plan. Poses can then be made for any frames, in any order."""

    def __init__(self, plan: BlendPlan, footwork: Footwork, channels: Channels, foot_lock: bool) -> None:
        self.plan, self._cast, self._footwork, self._channels = plan, footwork.cast, footwork, channels
        self.targets: FootTargets | None = None
        self.tilts: np.ndarray | None = None  # (frames, 1 + feet, 4) of the body and of each foot
        if foot_lock and len(plan) > 2:
            self.plan = retimed(plan, len(self._cast.feet))
            self.targets, self.tilts = self._planted()

    def motion(self, frames: np.ndarray) -> Motion:
        """Return consecutive `frames`, standing at home: the blend of the clips, and then each modifier in turn."""
        profile, home, channels, parts = self._cast.profile, self._cast.home, self._channels, self.plan.parts_at(frames)
        pose = mix_poses(parts, channels.still, channels.moving, self._footwork.legs)
        motion = Motion(pose, mix_extras(parts, channels.extras))
        motion = self._layered(motion, frames, keeps_feet=True)
        if self.tilts is not None:
            underfoot = home[:3] + np.array([0.0, 0.0, self._cast.tracks[0].floor.min()])
            turns, turnable = self.tilts[frames], channels.keyed[:, ROTATION]
            motion = tilt.tilt(motion, profile=profile, turns=turns, about=underfoot, turnable=turnable)
        if self.targets:
            rows, loop = self.plan.rows[frames], self.plan.kind == "cycle"
            motion = lock_feet(
                motion, profile=profile, home=home, targets=self.targets, frames=rows, fps=self.plan.fps, loop=loop
            )
        return self._layered(motion, frames, keeps_feet=False)

    def _planted(self) -> tuple[FootTargets, np.ndarray | None]:
        plan, profile, curves = self.plan, self._cast.profile, self._footwork.curves(self.plan)
        incline, own_incline, size = plan.unrolled(plan.incline), curves["incline"][:, 0], profile.size
        targets = self._footwork.targets(plan, curves)
        if targets.changing.any():
            crouch, pivots = tilt.crouch(profile, incline - own_incline), curves["pivot"].copy()
            pivots[..., UP] += np.einsum("ftd,fd->ft", curves["toe"][..., :2], own_incline) - targets.floor
            pivots[..., UP] -= crouch[:, None]
            under = own_incline if tilt.leans(profile) else incline
            targets = within_reach(targets, pivots=pivots, incline=under, fps=plan.fps, size=size)
            targets = replace(targets, lift=targets.lift - crouch * plan.on_route)
        targets = held(targets, fps=plan.fps, pin_ends=plan.kind == "one_shot")
        targets = on_ground(targets, incline=incline, heights=plan.heights, fps=plan.fps, size=size)
        if not plan.on_route:
            return targets, None
        return targets, tilt.to_ground(profile, targets, own_incline, incline, plan.heights, self._cast.home)

    def _layered(self, motion: Motion, frames: np.ndarray, keeps_feet: bool) -> Motion:
        for layer in self.plan.layers:
            if layer.keeps_feet == keeps_feet and layer.level[frames].any():
                rest, parts = self._cast.skeleton.rest, layer.parts.during(frames, held=True)
                pose = mix_poses(parts, rest, layer.mask, self._footwork.legs)
                weights = np.outer(layer.level[frames], layer.mask)
                motion = add_layer(motion, layer=pose, reference=layer.reference, weights=weights)
        return motion
