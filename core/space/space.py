"""The compiled space. Preview, bake and export all evaluate this one object, so what is seen is what is baked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ..analysis.aiming import measure_aims
from ..analysis.axes import to_query
from ..anim.apply_root_motion import carry_between
from ..anim.clip import Channel
from ..anim.motion import Motion
from ..anim.pose import LOCATION, ROTATION, joined
from ..anim.root_bones import hinges_under
from ..base.batches import batches, in_runs
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..modifiers.layer import MeshSpaceAim
from ..modifiers.tilt import keyed_by_tilt
from ..solvers.limit import limit_clips
from . import masks, positions, problems
from .blend import Blend, Solution
from .clip_set import ClipSet, clip_set_key
from .combined import Combined
from .dynamic import Dynamic
from .evaluator import Channels, Cycle, Evaluator
from .events import repeating
from .foot_curves import FootCurves
from .layout import Layout, make_layout
from .mixing import WeightedClip, WeightedClips, mix_steps, split_still
from .plan import BlendPlan, PlanBatch
from .spec import BlendSpaceSpec, WarpSettings
from .sync import Sync
from .timing import Timing
from .trim import Trim, trim_steps, within_reach
from .warper import Warper, can_warp
from .warping import UNWARPED, WARP, warp_steps, warped_cycles, which_are_warped

MAX_BAKED_FRAMES = 200_000
_FRAMES_AT_ONCE = 4000  # Of blends whose steps are made together. More would not stay in the processor's cache.
_POSED_AT_ONCE, _FEET = 160_000, 40  # Frames times nodes; the nodes that cost as much as the feet's targets do.


def check_cycles(cycles: int, frames: int) -> int:
    """Return the frames that `cycles` last in all."""
    if cycles < 1 or cycles * frames > MAX_BAKED_FRAMES:
        raise BlendSpaceError(
            f"Cannot bake {cycles} cycles. Ask for at least 1, and under {MAX_BAKED_FRAMES:,} frames."
        )
    return cycles * frames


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
        self.locks = self._tidy and self.foot_curves.fits_in(self.mask)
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

    def blends_of(
        self, queries: np.ndarray, solution: Solution, in_step: bool = False, alone: bool = False
    ) -> list[Blend]:
        """As `blends`, for queries that are solved already. Those of one length are made together."""
        frames = self.cycle_frames(solution.weights, solution.seconds).astype(int).tolist()
        if max(frames, default=0) > MAX_BAKED_FRAMES:
            raise BlendSpaceError(f"This blend would last {max(frames):,} frames. Raise its examples' playback scales.")
        dynamic = None if alone else self._dynamic
        blends: dict[int, Blend] = {}
        mixed = solution.nearest if self.warps or alone else self.layout.position_of(solution.shares, solution.nearest)
        kinds = range(len(frames)) if dynamic else zip(frames, self.sync.cycle_strides(solution.weights), strict=True)
        for rows in (run for alike in batches(kinds) for run in in_runs(alike, frames.__getitem__, _FRAMES_AT_ONCE)):
            own, count = solution.of(rows), frames[rows[0]]
            if dynamic and count:
                own.weights[0], parts = dynamic.parts(queries[rows[0]], own.weights[0], count, self.real_shares)
                made = self._trimmed(queries[rows], mixed[rows], own, [parts])
            else:
                made = self._trimmed(queries[rows], mixed[rows], own, self._parts(own, count, in_step))
            blends.update(zip(rows, made, strict=True))
        return [blends[row] for row in range(len(frames))]

    def alone(self, index: int) -> Blend:
        """Return one lap of an example by itself, which starts where blends do and so stays in step with the others."""
        shares, at = np.eye(1, len(self.clips), index), self.positions[[index]]
        weights, seconds = shares, self.clips[index].duration / self.strides[[index]]
        if self.spec.examples[index].extrapolation:
            weights, seconds = self.timing.weigh(self.real_shares(shares, limited=False))
        solution = Solution(at, shares, weights, seconds, 0 * shares, UNWARPED[None])
        return self.blends_of(at, solution, in_step=True, alone=True)[0]

    def solve(self, queries: np.ndarray, stepping: np.ndarray | float = 0.0) -> Solution:
        """`stepping` is for `Warper.solve`."""
        if not (self.warper and self.warper.answers):
            return self.solution_of(*self.nearest_shares(queries))
        nearest, shares, backward, warps = self.warper.solve(queries, stepping)
        weights, seconds = self.timing.weigh(self.real_shares(shares))
        if backward.any():
            going_back, whole = (shares * backward) @ self._passed_on, shares @ self._passed_on
            backward = np.divide(going_back, whole, out=0 * weights, where=weights != 0)
        return Solution(nearest, shares, weights, seconds / warps["play_rate"], backward, warps)

    def nearest_shares(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (count, axes) nearest points that need no warp, and their (count, examples) shares."""
        edge, shares = self.layout.solve(queries)
        return within_reach([axis.name for axis in self.axes], edge, self.layout.clamped(queries)), shares

    def solution_of(self, nearest: np.ndarray, shares: np.ndarray) -> Solution:
        """Return what `nearest_shares` come to."""
        weights, seconds = self.timing.weigh(self.real_shares(shares))
        return Solution(nearest, shares, weights, seconds, np.zeros(shares.shape), np.full(len(shares), UNWARPED))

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

    def cycles(self, blends: Iterable[Blend]) -> Iterator[tuple[Blend, Cycle]]:
        """Yield each of `blends` in turn with its cycle. Those that are alike are evaluated together."""
        for run in in_runs(blends, lambda blend: (blend.frames + 1) * (len(self.skeleton) + _FEET), _POSED_AT_ONCE):
            plans = self._plans(run)
            cycles: dict[int, Cycle] = {}
            for rows in batches(map(PlanBatch.alike, plans)):
                evaluator = Evaluator([plans[row] for row in rows], self.foot_curves, self._channels, self.locks)
                cycles.update(zip(rows, evaluator.cycles(), strict=True))
            yield from ((blend, cycles[row]) for row, blend in enumerate(run))

    def evaluator(self, blend: Blend) -> Evaluator:
        return Evaluator(self._plans([blend]), self.foot_curves, self._channels, self.locks)

    def placed(self, motion: Motion, path: np.ndarray) -> Motion:
        """Return `motion`, which stands at home, carried along the (frames, 4) `path`."""
        pose = carry_between(self.skeleton, motion.pose, self.clip_set.home, path, self._carriers)
        return Motion(pose, motion.curves, motion.reference)

    def motion(self, blend: Blend, cycles: int = 1, in_place: bool = False, cycle: Motion | None = None) -> Motion:
        """Return what a bake of `blend` keys. A caller that has made its `cycle` may pass it."""
        total = check_cycles(cycles, blend.frames)
        frames = slice(None) if cycles == 1 else repeating(blend.frames, cycles)
        steps = np.zeros((total, 4)) if in_place else np.tile(blend.steps, (cycles, 1))
        cycle = cycle or self.cycle(blend)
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

    def _plans(self, blends: Sequence[Blend]) -> list[BlendPlan]:
        plans = [BlendPlan.of(blend.played, blend.walked, self.spec.loop, self.spec.fps) for blend in blends]
        warps = np.array([blend.warp for blend in blends], WARP)
        if rows := [row for row in np.flatnonzero(which_are_warped(warps)).tolist() if blends[row].frames]:
            for row, plan in zip(
                rows, warped_cycles([plans[row] for row in rows], warps[rows], self.spec.warp), strict=True
            ):
                plans[row] = plan
        return plans

    def _parts(self, solution: Solution, frames: int, in_step: bool) -> list[list[WeightedClip]]:
        """Return the parts of each blend, where all have as many `frames` and strides."""
        phase = np.arange(frames + 1.0) / max(frames, 1)
        parts = self.timing.cycles(solution.weights, phase, frames / self.spec.fps)
        if not (self._tidy or in_step):
            is_example = (np.count_nonzero(solution.weights, axis=1) == 1) & ~which_are_warped(solution.warps)
            for row in np.flatnonzero(is_example).tolist():
                parts[row] = self.timing.as_it_is(int(solution.weights[row].argmax()), phase)
        return parts

    def _trimmed(
        self, queries: np.ndarray, mixed: np.ndarray, solution: Solution, listed: list[list[WeightedClip]]
    ) -> Iterator[Blend]:
        """Yield blends of one length from their parts. `mixed` is where they are on axes that cannot be measured."""
        nearest, shares, weights, _, backward, warps = solution
        parts = [WeightedClips(own) for own in listed]
        played, duration = parts.copy(), (len(parts[0][0].frames) - 1) / self.spec.fps
        warped = np.flatnonzero(which_are_warped(warps)).tolist()
        for row in warped:
            assert self.warper
            played[row] = WeightedClips(
                self.warper.parts(parts[row], weights[row].nonzero()[0], backward[row], warps[row])
            )
        walked = mix_steps(played, self.keeps_length)
        walked = warp_steps(walked, warps, self.spec.fps) if warped else walked
        if self._dynamic and parts[0][0].by_frame is not None:
            walked = self._dynamic.without_drift(parts[0], walked[:, 0])[:, None]
        goal = {axis.name: values for axis, values in zip(self.axes, nearest.T, strict=True) if not axis.is_manual}
        size, loop = self.skeleton.size, self.spec.loop
        walked, trims, values = trim_steps(
            walked, duration, loop, goal, lambda steps: positions.values_of(self.axes, steps, duration, size, loop)
        )
        measured = positions.measured(self.axes, values, positions.goes_somewhere(walked, size), mixed, queries)
        starts = weights.dot(self._starts)
        for row, (own, trim) in enumerate(zip(walked.swapaxes(0, 1).copy(), trims.tolist(), strict=True)):
            points = queries[row], nearest[row], measured[row]
            yield Blend(
                *points,
                weights=weights[row],
                duration=duration,
                steps=self.shown(own),
                start=starts[row],
                trim=Trim(*trim),
                parts=parts[row],
                explain=partial(problems.of_blend, self.axes, *points, own, self.warps),
                shares=shares[row],
                walked=own,
                warp=warps[row],
                played=played[row],
            )
