"""A blend plan: for each frame, the clips' weights and times, and the root motion that is wanted."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..analysis.contacts import heights_over_ground
from ..anim.pose import Pose
from ..maths import ground
from ..maths.segments import Segments, end_to_end
from ..maths.smoothing import envelope
from ..modifiers.layer import MeshSpaceAim
from ..modifiers.terrain import Heights
from ..modifiers.tilt import LEVEL
from ..modifiers.warp import Warp
from .mixing import WeightedClip, WeightedClips

_SETTLING = 0.1  # Seconds.
# A cycle is periodic. A one-shot begins and ends as its clips do. A shot may change on every frame, and be very long.
PlanKind = Literal["cycle", "one_shot", "shot"]


@dataclass(frozen=True, eq=False)
class SmoothedBones:
    """Bones that mix the same clips as the others, by weights that follow theirs."""

    mask: np.ndarray  # (nodes,)
    parts: WeightedClips


@dataclass(frozen=True, eq=False)
class LayerPlan:
    """A blend's difference from a `reference` pose, added to another. Its root motion is left out."""

    parts: WeightedClips
    reference: Pose  # (nodes,) standing at home
    level: np.ndarray  # (frames,) of the whole plan
    mask: np.ndarray  # (nodes,)
    keeps_feet: bool  # it is added before the foot lock, so it cannot move the feet
    aim: MeshSpaceAim | None = None
    smoothed: Sequence[SmoothedBones] = ()


@dataclass(frozen=True, eq=False)
class BlendPlan:
    parts: WeightedClips  # whose weights sum to one on every frame
    steps: np.ndarray  # (frames - 1, 4) of the root, as the feet take them
    kind: PlanKind
    fps: float
    start: np.ndarray  # (4,) placement
    incline: np.ndarray  # (frames, 2) how the ground rises for each metre forward and left
    heights: Heights | None = None  # of the real ground
    on_route: bool = False  # the root and the ground are a curve's, and not the clips' own
    stride_scale: np.ndarray | None = None  # (frames, 3) the part of their way forward, left and up that the toes go
    layers: Sequence[LayerPlan] = ()
    warp: Warp | None = None  # `unrolled`, as is the stride's scale
    planted: np.ndarray | None = None  # (frames,) on which every foot is down, in a shot that joins other motion
    smoothed: Sequence[SmoothedBones] = ()

    @property
    def pins_ends(self) -> bool:
        """Whether the toes begin and end where the clips have them."""
        return self.kind == "one_shot" or self.planted is not None

    @property
    def tilts(self) -> bool:
        """Whether the ground may slope otherwise than the clips' own."""
        return self.on_route or bool(self.warp and np.abs(self.warp.rise.view(float)).max() > LEVEL)

    def __len__(self) -> int:
        return len(self.steps) + 1

    def parts_at(self, frames: np.ndarray) -> WeightedClips:
        """Return the parts over consecutive `frames`. Only a shot is evaluated a piece at a time."""
        return self.parts.during(frames) if self.kind == "shot" else self.parts

    @classmethod
    def of(cls, parts: Sequence[WeightedClip], steps: np.ndarray, loop: bool, fps: float) -> BlendPlan:
        """Return the plan of one steady blend, on ground that slopes as its `steps` do."""
        incline = -heights_over_ground(np.eye(3)[:2], steps.sum(axis=0))
        kind: PlanKind = "cycle" if loop and len(steps) else "one_shot"
        return cls(WeightedClips.of(parts), steps, kind, fps, np.zeros(4), incline[None].repeat(len(steps) + 1, axis=0))

    @property
    def rows(self) -> np.ndarray:
        """(frames,) where its frames are in `unrolled` arrays."""
        return np.arange(len(self)) + len(self.steps) * (self.kind == "cycle")

    @property
    def unrolled_length(self) -> int:
        return len(self.steps) * (3 if self.kind == "cycle" else 1) + 1

    @cached_property
    def root(self) -> np.ndarray:
        """The `unrolled` (frames, 4) path of the root."""
        return ground.from_steps(np.concatenate([self.steps] * (3 if self.kind == "cycle" else 1)), self.start)

    def changing(self) -> np.ndarray:
        """Return the `unrolled` (frames,) 1 where the blend or the ground changes, easing to 0 where all is steady."""
        if self.kind != "shot":
            return np.zeros(len(self.root))
        changes = np.full(len(self.root), self.on_route)
        for part in self.parts:
            assert part.by_frame is not None
            changes[part.first :][1 : len(part.frames)] |= np.diff(part.by_frame) != 0
        if self.warp:
            changes[1:] |= np.abs(np.diff(self.warp.velocity)) + np.abs(np.diff(self.warp.turn_rate)) > 1e-9
        return envelope(changes * 1.0, max(round(_SETTLING * self.fps), 1), False)

    def unrolled(self, values: np.ndarray) -> np.ndarray:
        """Return (frames, ...) `values`. A cycle's get a lap before and after, so that its contacts are all whole."""
        return (
            values[:-1].take(np.arange(self.unrolled_length), axis=0, mode="wrap") if self.kind == "cycle" else values
        )


class PlanBatch:
    """Plans end to end, each `unrolled`, so that many cycles cost little more than one. They are all `alike`."""

    def __init__(self, plans: Sequence[BlendPlan]) -> None:
        self.plans, self.lead = plans, plans[0]
        self.segments = Segments([len(plan.root) for plan in plans])
        self.root = end_to_end([plan.root for plan in plans])
        self.incline = end_to_end([plan.unrolled(plan.incline) for plan in plans])
        self.changing = end_to_end([plan.changing() for plan in plans])
        scales = [plan.stride_scale for plan in plans if plan.stride_scale is not None]
        self.stride_scale = end_to_end(scales) if scales else None
        warps = [vars(plan.warp).values() for plan in plans if plan.warp]
        self.warp = Warp(*map(end_to_end, zip(*warps, strict=True))) if warps else None

    @staticmethod
    def alike(plan: BlendPlan) -> Hashable:
        """Return a value that is equal for steady plans of one space that take the same way through the evaluator."""
        return plan.kind, len(plan) > 2, plan.warp is None, plan.tilts
