"""The quality of single blends, measured on the motion that a bake would hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..anim.pose import joined
from ..base.batches import in_runs
from ..maths import ground
from ..maths.segments import Segments
from ..modifiers.leg_ik import Legs
from ..space.blend import Blend
from ..space.evaluator import Cycle
from ..space.space import BlendSpace
from .gait import gait_figures


@dataclass(frozen=True)
class Figure:
    label: str
    unit: str
    limit: float  # above this, `check` fails unless it is told another limit
    remedy: str


_FRAMES_AT_ONCE = 500
_BRIEF = 3  # Frames. A shorter contact need not hold two of them.
_NEARER = "Add an example near there, or give one nearby a playback scale."
_SLIDES = (
    "Check those examples' contacts. Feet that slide in an example are held only as far as keeps its look, and only "
    "by legs that have knees and can reach."
)
FIGURES = {
    "miss": Figure("Missed request", "tol.", 1.0, "Check any manual positions. " + _NEARER),
    "stride_trim": Figure("Stride trim", "%", 10.0, _NEARER),
    "turn_trim": Figure("Turn trim", "deg/s", 7.0, _NEARER),
    "slide": Figure("Foot slide", "m/s", 0.05, _SLIDES),
    "penetration": Figure("Floor penetration", "m", 0.01, "Mute the least alike of them."),
    "seam": Figure("Loop seam", "m", 0.001, "Use Find Cycles or Close Loop on them."),
    # The weight that changes hands over a hundredth of an axis's range.
    "steepness": Figure("Weight steepness", "%", 50.0, "They sit close together: mute one, or use Keep Few."),
    "limp": Figure("Uneven steps", "%", 15.0, "Turn Warp on, or give the idle a stance with the feet side by side."),
    # Of a leg's length, by which the legs are nearer than `gait.CLEARANCE`.
    "crossing": Figure("Legs too near", "%", 4.0, "Widen the stance under Warp. " + _NEARER),
    "lean": Figure("Lean off balance", "deg", 15.0, "Lean those examples into their turns, or leave turns to Warp."),
    "warp": Figure("Warped", "%", 100.0, "Use Make Example there, and polish it."),
}


def figures_at(space: BlendSpace, queries: np.ndarray) -> dict[str, np.ndarray]:
    """Return each of `FIGURES`, in its own unit, at (count, axes) queries in core units."""
    return figures_of(space, space.blends(queries))


def figures_of(space: BlendSpace, blends: list[Blend]) -> dict[str, np.ndarray]:
    rows = [_of_request(space, blend) | posed for blend, posed in zip(blends, _of_cycles(space, blends), strict=True)]
    figures = {name: np.array([row.get(name, 0.0) for row in rows]) for name in FIGURES}
    queries, weights = (np.array([getattr(blend, part) for blend in blends]) for part in ("requested", "weights"))
    nudges = np.diag(np.ptp(space.ranges, axis=1) / 100)[:, None]  # (axes, 1, axes)
    is_past = ((queries + nudges > space.ranges[:, 1]) & (nudges > 0)).any(axis=-1, keepdims=True)
    nudged = space.weights(queries + np.where(is_past, -nudges, nudges))
    figures["steepness"] = 50 * np.abs(nudged - weights).sum(axis=-1).max(axis=0)
    return figures


def _of_request(space: BlendSpace, blend: Blend) -> dict[str, float]:
    return {
        "miss": max(
            float(axis.miss(*pair)) for axis, *pair in zip(space.axes, blend.measured, blend.requested, strict=True)
        ),
        "stride_trim": 100 * abs(blend.trim.stride - 1),
        "turn_trim": abs(np.degrees(blend.trim.turn_rate)),
        "warp": 100 * float(blend.warp["extent"]),
    }


def _of_cycles(space: BlendSpace, blends: list[Blend]) -> Iterator[dict[str, float]]:
    """Yield the figures that need poses. Bones are placed for many cycles at once."""
    skeleton, feet = space.skeleton, space.clip_set.feet
    # Feet that a joint mask leaves to other animation are not the blend's to plant.
    owns_feet = space.mask[[foot.holder for foot in feet]].all() and space.foot_curves.fits_in(space.mask)
    for run in in_runs(space.cycles(blends), lambda pair: len(pair[1].plan), _FRAMES_AT_ONCE):
        pose, cycles = joined([cycle.motion.pose for _, cycle in run]), Segments([len(cycle.plan) for _, cycle in run])
        first, last = skeleton.world(pose[np.transpose([(own.start, own.stop - 1) for own in cycles.slices])])
        seams = np.linalg.norm((last - first)[..., :3, 3], axis=-1).max(axis=1) * space.spec.loop
        legs = Legs.of(skeleton, feet, pose)
        for (blend, cycle), seam, own in zip(run, seams, cycles.slices, strict=True):
            stepping = (
                _of_feet(space, blend, cycle, Legs(*(part[own] for part in legs)))
                if feet and owns_feet and blend.frames
                else {}
            )
            yield {"seam": seam, **stepping}


def _of_feet(space: BlendSpace, blend: Blend, cycle: Cycle, legs: Legs) -> dict[str, float]:
    plan, rows = cycle.plan, cycle.plan.rows
    targets = cycle.targets or space.foot_curves.free_targets(plan)
    toes = ground.seen_from(space.clip_set.home, legs.toes(targets.grips[rows]))
    world = ground.placed_at(plan.root[rows, None], toes)
    speeds = np.linalg.norm(np.diff(world[..., :2], axis=0), axis=-1) * space.spec.fps
    planted = targets.down[rows]
    standing = planted[1:] & planted[:-1]
    # A gallop's foot may be down for one frame only, in which it cannot slide.
    duties = np.max([part.clip.duties for part in blend.parts if not part.clip.travel.stands] or 1.0, axis=0)
    speeds *= ~(planted.any(axis=0) & ~standing.any(axis=0) & (duties * blend.frames < _BRIEF))
    slides = [
        # A foot with no contact is judged by its slowest fifth, so that losing the contacts cannot pass the check.
        speed[down].mean() if down.any() else np.sort(speed)[: max(1, len(speed) // 5)].mean() * space.spec.loop
        for speed, down in zip(speeds.T, standing.T, strict=True)
    ]
    below = targets.floor[rows] - (toes[..., 2] - toes[..., :2] @ plan.incline[0])
    figures = {"slide": sum(slides) / len(slides), "penetration": max(below.max(), 0.0)}
    return figures | gait_figures(space, blend, legs, toes, planted)
