"""The compiled space. Preview, bake and export all evaluate this one object, so what is seen is what is baked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..analysis.aiming import measure_aims
from ..analysis.axes import to_query
from ..anim.apply_root_motion import carry_between
from ..anim.clip import Channel
from ..anim.motion import Motion
from ..anim.pose import LOCATION, ROTATION, joined
from ..anim.root_bones import hinges_under
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..modifiers.layer import MeshSpaceAim
from ..modifiers.tilt import keyed_by_tilt
from ..solvers.limit import limit_clips
from . import masks, positions, problems
from .clip_set import ClipSet, clip_set_key
from .combined import Combined
from .dynamic import Dynamic
from .evaluator import Channels, Evaluator
from .events import repeating
from .foot_curves import FootCurves
from .layout import Layout, make_layout
from .mixing import WeightedClips, mix_steps, split_still
from .plan import BlendPlan
from .spec import BlendSpaceSpec, WarpSettings
from .sync import Sync
from .timing import Timing
from .trim import Trim, trim_steps, within_reach
from .warper import Warper, can_warp
from .warping import UNWARPED, is_warped, warp_steps, warped_cycle

MAX_BAKED_FRAMES = 200_000


def check_cycles(cycles: int, frames: int) -> int:
    """Return the frames that `cycles` last in all."""
    if cycles < 1 or cycles * frames > MAX_BAKED_FRAMES:
        raise BlendSpaceError(
            f"Cannot bake {cycles} cycles. Ask for at least 1, and under {MAX_BAKED_FRAMES:,} frames."
        )
    return cycles * frames


class Solution(NamedTuple):
    """What (count, axes) queries come to."""

    nearest: np.ndarray  # (count, axes) the queries, or the closest that can be reached
    shares: np.ndarray  # (count, examples)
    weights: np.ndarray  # (count, examples)
    seconds: np.ndarray  # (count,) of a stride
    backward: np.ndarray  # (count, examples) the part of each weight that a warp sends backwards
    warps: np.ndarray  # (count,) of `warping.WARP`


@dataclass(frozen=True, eq=False)
class Blend:
    """What a query comes to, short of the poses. Points are (axes,) in core units."""

    requested: np.ndarray
    nearest: np.ndarray  # the request, or the closest that the examples reach
    measured: np.ndarray
    weights: np.ndarray  # (examples,)
    duration: float  # seconds, in whole frames
    steps: np.ndarray  # (frames, 4) over the ground
    start: np.ndarray  # (4,) placement
    trim: Trim
    parts: WeightedClips
    explain: Callable[[], tuple[str, ...]]  # makes the `warnings`, which most of a large grid is never asked for
    shares: np.ndarray  # (examples,) of the request, before pseudo examples pass theirs on
    walked: np.ndarray  # the steps that the feet take, which `steps` are unless a part of the travel is left out
    warp: np.ndarray  # one `warping.WARP`
    played: WeightedClips  # the `parts`, as the warp has them

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return self.explain()

    @property
    def frames(self) -> int:
        """The number of frames from the first key to the last."""
        return len(self.steps)


class BlendSpace:
    """Read-only once built."""

    def __init__(self, spec: BlendSpaceSpec, earlier: BlendSpace | None = None) -> None:
        """What an `earlier` compilation learnt from the clips is reused, if they are the same."""
        self.spec, self.axes = spec, spec.axes
        self.clip_set: ClipSet = (
            earlier.clip_set if earlier and earlier.clip_set.key == clip_set_key(spec) else ClipSet(spec)
        )
        self.skeleton, self.profile, self.clips = self.clip_set.skeleton, self.clip_set.profile, self.clip_set.clips
        self.anchor = self.clip_set.anchor_for(spec.root_motion)
        self._carriers = self.clip_set.carriers(self.anchor)
        self.foot_curves: FootCurves = (
            earlier.foot_curves if earlier and earlier.clip_set is self.clip_set else FootCurves(self.clip_set)
        )
        self.mask = masks.joint_mask(self.skeleton, spec.joints)  # (nodes,) those that it poses
        self.bone_smoothing = masks.inherited(self.skeleton, dict(spec.bone_smoothing))  # (nodes,) seconds
        # A mask may leave the legs out, but its bakes still have to loop and keep step with those of the whole body.
        self._tidy = spec.foot_lock and self.foot_curves.can_lock
        self.locks = self._tidy and not self.foot_curves.keyed()[~self.mask].any()
        self._travels = not spec.additive and self.mask[self._carriers].all()

        self.carried = np.zeros((len(self.skeleton), 3), bool)  # what travel is keyed on
        self.carried[np.ix_(self._carriers, [LOCATION, ROTATION])] = True
        self.carried[hinges_under(self.skeleton, self._carriers), ROTATION] = True
        self.carried[~self.mask] = False
        self.keyed = np.any([clip.keyed for clip in self.clips], axis=0)  # (nodes, 3): what a bake keys
        if not all(clip.travel.stands for clip in self.clips):
            self.keyed |= self.carried
        # On velocity axes and in a trajectory, a diagonal is asked for as a vector: the plain mean of its neighbours.
        self.keeps_length = not any(axis.name.startswith("velocity_") or axis.is_trajectory for axis in self.axes)
        for clip in self.clips:  # Taking the travel off may have moved a bone that no clip keys.
            farthest = np.abs(clip.pose.location - self.skeleton.rest.location).max(axis=0)
            self.keyed[:, LOCATION] |= (farthest > 1e-5).any(axis=1)
        if self.locks and any(clip.duration for clip in self.clips):
            self.keyed |= self.foot_curves.keyed()
        self.curves = masks.masked({c: e for clip in self.clips for c, e in clip.curves.items()}, spec.joints)

        self._starts = np.array([clip.start for clip in self.clips])
        placed = positions.place(spec, self.clip_set)
        # (examples, axes): what the clips do, and where they sit once manual positions have had their say.
        self.extracted, self.positions = placed.extracted, placed.positions
        self._passed_on = positions.passed_on(spec.examples, merge_twins=bool(spec.members))
        self.layout: Layout = (
            Combined(spec, self.clip_set, placed)
            if spec.members
            else make_layout(self.axes, self.positions, placed.directed, spec.solver, spec.method)
        )
        self.timing = Timing(self.layout, self.clips, spec.loop)
        self.warper = (
            Warper(spec, self.clip_set, self.layout, self.paced) if can_warp(spec, self.clip_set, self.paced) else None
        )
        if self.warper:
            self.keyed |= self.foot_curves.keyed() | self.foot_curves.trunk.keyed() | keyed_by_tilt(self.profile)
        self.keyed[~self.mask] = False
        self._dynamic = Dynamic(spec, self.clips, self.layout, self.timing) if spec.method.dynamic else None
        self.warnings = problems.of_space(
            spec, self.clip_set, self.foot_curves, self.layout, self.timing.sync.left_out, self.warps
        )

    @property
    def ranges(self) -> np.ndarray:
        """(axes, 2) lowest and highest values, in core units."""
        return (self.warper or self.layout).ranges

    @property
    def warps(self) -> bool:
        """Whether it answers requests that its examples do not reach."""
        return bool(self.warper and self.warper.answers)

    @cached_property
    def unwarped(self) -> BlendSpace:
        """The space with only what its examples reach."""
        return BlendSpace(replace(self.spec, warp=WarpSettings(enabled=False)), self) if self.warper else self

    @cached_property
    def mesh_space_aim(self) -> MeshSpaceAim | None:
        if not self.spec.mesh_space:
            return None
        bone = measure_aims(self.profile, [example.clip for example in self.spec.examples], self.spec.aim_bone).bone
        return MeshSpaceAim.of(self.skeleton, joined([clip.pose[:1] for clip in self.clips]), self.mask, bone)

    @property
    def paced(self) -> np.ndarray:
        """(examples,) whether each is stretched to the blend's cycle. Idles and single poses are not."""
        return self.timing.paced

    @property
    def curve_channels(self) -> list[Channel]:
        return list(self.curves)

    @property
    def strides(self) -> np.ndarray:
        """(examples,) how many strides each holds."""
        return self.timing.sync.strides

    @property
    def dilution(self) -> np.ndarray:
        """(examples,) what each paced one's share is divided by."""
        return self.timing.dilution

    @property
    def sync(self) -> Sync:
        return self.timing.sync

    def real_shares(self, shares: np.ndarray, limited: bool = True) -> np.ndarray:
        """Return the layout's (count, examples) shares with those of pseudo examples passed on to real ones."""
        real = shares @ self._passed_on
        real[np.abs(real) < 1e-9] = 0.0
        return limit_clips(real, self.spec.method.max_clips) if limited and self.spec.method.max_clips else real

    def weights_for(self, shares: np.ndarray, limited: bool = True) -> np.ndarray:
        """Return the (count, examples) blend weights that the layout's shares come to."""
        return self.timing.weigh(self.real_shares(shares, limited))[0]

    def weights(self, queries: np.ndarray) -> np.ndarray:
        """Return (..., examples) blend weights for (..., axes) queries."""
        return self.solve(np.reshape(queries, (-1, len(self.axes)))).weights.reshape(
            *np.shape(queries)[:-1], len(self.clips)
        )

    def blend(self, query: np.ndarray) -> Blend:
        """Return the blend for one (axes,) query."""
        return self.blends(np.array([query], float))[0]

    def blends(self, queries: np.ndarray, in_step: bool = False) -> list[Blend]:
        """Return the blends for (count, axes) queries. `in_step` starts even a lone example where blends start."""
        if not np.isfinite(queries).all():
            raise BlendSpaceError("The request holds a value that is not a number. Give each axis a finite value.")
        return self.blends_of(queries, self.solve(queries), in_step)

    def blends_of(self, queries: np.ndarray, solution: Solution, in_step: bool = False) -> list[Blend]:
        """As `blends`, for queries that are solved already."""
        mixed = solution.nearest if self.warps else self.layout.position_of(solution.shares, solution.nearest)
        rows = zip(queries, mixed, *solution, strict=True)
        return [self._blend(*row, in_step=in_step) for row in rows]

    def alone(self, index: int) -> Blend:
        """Return one lap of an example by itself, which starts where blends do and so stays in step with the others."""
        weights, at = np.eye(len(self.clips))[index], self.positions[index]
        if self.spec.examples[index].extrapolation:
            real, seconds = self.timing.weigh(self.real_shares(weights[None], limited=False))
            return self._blend(at, at, at, weights, real[0], seconds[0], alone=True)
        return self._blend(at, at, at, weights, weights, self.clips[index].duration / self.strides[index], alone=True)

    def solve(self, queries: np.ndarray, stepping: np.ndarray | float = 0.0) -> Solution:
        """`stepping` is for `Warper.solve`."""
        if self.warper and self.warper.answers:
            nearest, shares, backward, warps = self.warper.solve(queries, stepping)
        else:
            edge, shares = self.layout.solve(queries)
            nearest = within_reach([axis.name for axis in self.axes], edge, self.layout.clamped(queries))
            backward, warps = np.zeros(shares.shape), np.full(len(queries), UNWARPED)
        weights, seconds = self.timing.weigh(self.real_shares(shares))
        backward = (
            np.divide(
                (shares * backward) @ self._passed_on, shares @ self._passed_on, out=0 * weights, where=weights != 0
            )
            if backward.any()
            else backward
        )
        return Solution(nearest, shares, weights, seconds / warps["play_rate"], backward, warps)

    def reached(self, queries: np.ndarray) -> np.ndarray:
        """Return the (count, axes) points nearest to `queries` that the examples reach, warped if they may be."""
        return self.solve(queries).nearest if self.warps else self.layout.solve(queries)[0]

    def cycle_frames(self, weights: np.ndarray, seconds: np.ndarray | float) -> np.ndarray:
        """Return the (...) whole frames that cycles of (..., examples) `weights` last, at about `seconds` a stride."""
        return np.maximum(np.rint(self.sync.cycle_strides(weights) * seconds * self.spec.fps), seconds > 0)

    def shown(self, steps: np.ndarray) -> np.ndarray:
        """Return the part of the feet's (count, 4) steps that moves the character."""
        return masks.extracted(steps, self.axes, self.spec.extraction) * self._travels

    def contacts(self, index: int) -> dict[str, list[tuple[float, float]]]:
        """Return, by foot, the frames of an example's action at which it lands and leaves, before any mirroring."""
        clip, (first, last) = self.clip_set.unmirrored(index), self.clip_set.examples[index].frames
        scale = (last - first) / max(len(clip.pose) - 1, 1)
        return {
            foot.name: [(first + down * scale, first + up * scale) for down, up in spans]
            for foot, spans in zip(self.clip_set.feet, clip.contacts, strict=True)
        }

    def cycle(self, blend: Blend) -> Motion:
        """Return one cycle of `blend`, both ends included, standing at home."""
        return self.evaluator(blend).motion(np.arange(blend.frames + 1))

    def evaluator(self, blend: Blend) -> Evaluator:
        plan = BlendPlan.of(blend.played, blend.walked, self.spec.loop, self.spec.fps)
        if is_warped(blend.warp) and blend.frames:
            plan = warped_cycle(plan, blend.warp, self.spec.warp)
        return Evaluator(plan, self.foot_curves, self._channels, self.locks)

    def placed(self, motion: Motion, path: np.ndarray) -> Motion:
        """Return `motion`, which stands at home, carried along the (frames, 4) `path`."""
        pose = carry_between(self.skeleton, motion.pose, self.clip_set.home, path, self._carriers)
        return Motion(pose, motion.curves, motion.reference)

    def motion(
        self, blend: Blend, cycles: int = 1, in_place: bool = False, evaluator: Evaluator | None = None
    ) -> Motion:
        """Return what a bake of `blend` keys. A caller that has made its `evaluator` may pass it."""
        total = check_cycles(cycles, blend.frames)
        frames = slice(None) if cycles == 1 else repeating(blend.frames, cycles)
        steps = np.zeros((total, 4)) if in_place else np.tile(blend.steps, (cycles, 1))
        cycle = evaluator.motion(np.arange(blend.frames + 1)) if evaluator else self.cycle(blend)
        return self.as_layer(self.placed(cycle[frames], ground.from_steps(steps, blend.start)))

    def as_layer(self, motion: Motion) -> Motion:
        """Return `motion` with its reference, if the space is additive."""
        return replace(motion, reference=self.reference(motion)) if self.spec.additive else motion

    def reference(self, motion: Motion) -> Motion:
        """Return the one frame from which an additive bake of `motion` differs."""
        if self.spec.reference == "rest" or self.spec.examples[0].additive:
            at_rest = {channel: replace(e, values=np.array([e.rest])) for channel, e in motion.curves.items()}
            return Motion(self.skeleton.rest.repeated(1), at_rest)
        return (motion if self.spec.reference == "first_frame" else self._neutral)[np.zeros(1, int)]

    @cached_property
    def _channels(self) -> Channels:
        return Channels(*split_still(self.skeleton, self.clips, self.keyed.any(axis=1)), self.keyed, self.curves)

    @cached_property
    def _neutral(self) -> Motion:
        blend = self.blend(to_query(self.axes, {}))
        return self.placed(self.cycle(blend)[np.zeros(1, int)], blend.start[None])

    def _blend(
        self,
        requested: np.ndarray,
        mixed: np.ndarray,
        nearest: np.ndarray,
        shares: np.ndarray,
        weights: np.ndarray,
        seconds: float,
        backward: np.ndarray | None = None,
        warp: np.ndarray = UNWARPED,
        *,
        alone: bool = False,
        in_step: bool = False,
    ) -> Blend:
        frames = int(self.cycle_frames(weights, seconds))
        if frames > MAX_BAKED_FRAMES:
            raise BlendSpaceError(f"This blend would last {frames:,} frames. Raise its examples' playback scales.")
        dynamic = None if alone else self._dynamic
        if dynamic and frames:
            weights, listed = dynamic.parts(requested, weights, frames, self.real_shares)
        else:
            phase = np.arange(frames + 1.0) / max(frames, 1)
            listed = self.timing.parts(
                weights, phase, frames / self.spec.fps, tidy=self._tidy or alone or in_step or is_warped(warp)
            )
        parts = WeightedClips(listed)
        duration = (len(parts[0].frames) - 1) / self.spec.fps
        goal = {axis.name: value for axis, value in zip(self.axes, nearest.tolist(), strict=True) if not axis.is_manual}
        size, loop = self.skeleton.size, self.spec.loop
        played, warped = parts, is_warped(warp)
        if self.warper and backward is not None and warped:
            played = WeightedClips(self.warper.parts(parts, np.flatnonzero(weights), backward, warp))
        walked = mix_steps(played, self.keeps_length)
        walked = warp_steps(walked, warp, self.spec.fps) if warped else walked
        walked, trim, values = trim_steps(
            dynamic.without_drift(parts, walked) if dynamic else walked,
            duration,
            loop,
            goal,
            lambda steps: positions.values_of(self.axes, steps, duration, size, loop),
        )
        steps = self.shown(walked)
        if not positions.goes_somewhere(walked, size):  # Standing still suits any direction and any slope.
            values = {name: value for name, value in values.items() if name not in ("travel_angle", "slope")}
        measured = np.array([values.get(axis.name, value) for axis, value in zip(self.axes, mixed, strict=True)])
        for index, axis in enumerate(self.axes):
            if axis.wraps:  # A request for -180 is not answered with +180.
                measured[index] += 2 * np.pi * np.round((requested[index] - measured[index]) / (2 * np.pi))
        start = weights.dot(self._starts)
        explain = partial(problems.of_blend, self.axes, requested, nearest, measured, bool(walked.any()), self.warps)
        return Blend(
            requested,
            nearest,
            measured,
            weights,
            duration,
            steps,
            start,
            trim,
            parts,
            explain,
            shares,
            walked,
            warp,
            played,
        )
