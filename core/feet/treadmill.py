"""The travel of an in-place cycle: whatever steady motion would hold its planted feet still."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.travel import Travel
from ..clip import Clip
from ..maths import ground, quat
from .contacts import heights_over_ground
from .legs import Foot, foot_points

# The parts of a step that each guess may use: straight and level, then with a turn, a climb, and both.
_GUESSES = np.array([[1.0, 1, 0, 0], [1, 1, 0, 1], [1, 1, 1, 0], [1, 1, 1, 1]])
_WORTH_IT = 0.4  # A turn or a climb is believed only if it leaves less than this of the error without it.
_CONSISTENT = 0.35  # The error, as a part of the speed, up to which the feet agree on one motion.
_LEAST_SWEEP = 0.04  # Body sizes that a planted foot must move in a cycle.


def with_stride(clip: Clip, travel: Travel, feet: Sequence[Foot]) -> Travel:
    """Return `travel`, with the stride that the clip's feet imply if it is a gait on the spot."""
    if travel.motion != "in_place" or not feet:
        return travel
    skeleton = clip.skeleton
    toes = ground.seen_from(travel.path[:, None], foot_points(skeleton, feet, clip.world))
    step = find_step(toes, skeleton.size)
    # A clip that does not loop has to cover some ground, to be told from a lunge or a stagger.
    if step is None or not (travel.closes or np.linalg.norm(step[:2]) * (len(toes) - 1) > skeleton.size):
        return travel
    # Feet that stay away from the floor are swimming or dangling. A BVH's rest pose may not stand on the floor.
    lowest = heights_over_ground(toes, step).min(axis=0)
    at_rest = foot_points(skeleton, feet, skeleton.rest_world[None])[0, :, 2] - travel.path[0, 2]
    off_floor = min(np.abs(lowest - at_rest).mean(), np.abs(lowest).mean())
    return replace(travel, stride=step) if off_floor < 0.04 * skeleton.size else travel


def find_step(toes: np.ndarray, size: float) -> np.ndarray | None:
    """Return the (4,) step of each frame for a cycle of (frames, feet, 3) `toes`, or None if they do not stride.

    The toes are forward, left and up from where the character stands.
    """
    if len(toes) < 6 or toes.shape[1] < 2:
        return None
    places, moves = (toes[1:] + toes[:-1]) / 2, np.diff(toes, axis=0)
    if (
        np.ptp(toes[..., :2], axis=0).max(axis=1).min() < _LEAST_SWEEP * size
        or np.ptp(toes[..., 2], axis=0).min() < 0.004 * size
    ):
        return None
    # How each part of a step moves a point on the ground, as the character sees it.
    effects = np.zeros((*places.shape, 4))
    effects[..., :3] = -np.eye(3)
    effects[..., 0, 3], effects[..., 1, 3] = places[..., 1], -places[..., 0]

    best, *others = zip(*_fit(effects, places, moves), strict=True)
    for richer in others:
        if richer[1] < _WORTH_IT * best[1] - 1e-6 * size:
            best = richer
    step, error, planted = best
    if error > _CONSISTENT * np.linalg.norm(step[:2]) and not step[2:].any():
        # Hand-keyed feet may each slide at a speed of their own. Go by the middle one, where each is lowest.
        lowest = np.argsort(places[..., 2], axis=0)[: max(2, len(places) // 8), :, None]
        step[:2] = -np.median(np.take_along_axis(moves, lowest, axis=0).mean(axis=0), axis=0)[:2]

    # The feet must be carried along for a while: a foot that shuffles to and fro in an attack is no stride.
    carried = (effects @ step)[..., :2]
    pace = np.linalg.norm(carried, axis=-1)
    along = (moves[..., :2] * carried).sum(axis=-1) / np.maximum(pace, 1e-30)
    agrees = (along > np.maximum(0.3 * pace, 0.8 * np.linalg.norm(moves[..., :2], axis=-1))) & (planted > 0.05)
    swept = (pace * agrees).sum(axis=0)
    return (
        step
        if np.median(swept) > _LEAST_SWEEP * size
        and swept.min() > 0
        and _lowest_agree(heights_over_ground(places, step), agrees)
        else None
    )


def _fit(effects: np.ndarray, places: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return, for each guess, its (4,) step, its error, and how near the floor each (frames, feet) sample is."""
    shape, rows = (len(_GUESSES), *places.shape[:2]), np.arange(len(_GUESSES))
    # Each sample's terms in the normal equations, so that a round only has to weigh them.
    terms = (effects.swapaxes(-1, -2) @ np.concatenate([effects, moves[..., None]], axis=-1)).reshape(-1, 20)
    used, unused = _GUESSES[:, None] * _GUESSES[..., None], np.eye(4) * (1 - _GUESSES[:, None])
    steps, trust = np.zeros_like(_GUESSES), np.ones(shape)
    typical = np.linalg.norm(moves, axis=-1).mean()
    for narrowing in 0.6 ** np.arange(1, 11):
        heights = np.array([heights_over_ground(places, step) for step in steps])
        lift = heights - heights.min(axis=1, keepdims=True)
        low = np.exp(-lift / np.maximum(0.2 * lift.max(axis=1, keepdims=True), 1e-30))
        sums = ((low * trust).reshape(len(steps), -1) @ terms).reshape(-1, 4, 5)
        system = sums[..., :4] * (used + 1e-12 * np.eye(4)) + unused + 1e-300 * np.eye(4)
        steps = np.linalg.solve(system, sums[..., 4:] * _GUESSES[..., None])[..., 0]
        misses = moves.reshape(-1, 3) - (steps @ effects.reshape(-1, 4).T).reshape(len(steps), -1, 3)
        errors = np.sqrt(quat.dot(misses, misses)[..., 0])
        order = errors.argsort(axis=1)
        counted = low.reshape(errors.shape)[rows[:, None], order].cumsum(axis=1)
        usual = errors[rows, order[rows, (counted < 0.4 * counted[:, -1:]).sum(axis=1)]]
        trust = (1 / (1 + (errors / np.maximum(narrowing * typical, 2 * usual)[:, None]) ** 2) ** 2).reshape(shape)
    # A foot is down for at least an eighth of any gait.
    return steps, np.sort(errors.reshape(shape), axis=1)[:, : max(2, len(places) // 8)].mean(axis=(1, 2)), low


def _lowest_agree(heights: np.ndarray, agrees: np.ndarray) -> bool:
    """Return whether the feet go with the ground when they are at their lowest, more often than not."""
    lowest = heights <= np.quantile(heights, 0.2, axis=0)
    return bool(agrees[lowest].mean() > 0.5)
