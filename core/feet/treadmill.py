"""The travel of an in-place cycle: whatever steady motion would hold its planted feet still."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.travel import Travel
from ..clip import Clip
from ..maths import ground
from .contacts import heights_over_ground
from .legs import Foot, foot_points

_FORWARD_LEFT, _TURN, _CLIMB = [0, 1], [3], [2]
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

    best = _fit(effects, places, moves, _FORWARD_LEFT)
    for parts in (_TURN, _CLIMB, _TURN + _CLIMB):
        richer = _fit(effects, places, moves, _FORWARD_LEFT + parts)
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


def _fit(
    effects: np.ndarray, places: np.ndarray, moves: np.ndarray, parts: list[int]
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return the step that uses only `parts`, its error, and how near the floor each (frames, feet) sample is."""
    step = np.zeros(4)
    typical = np.linalg.norm(moves, axis=-1).mean()
    trust = np.ones(places.shape[:2])
    for narrowing in 0.6 ** np.arange(1, 11):
        heights = heights_over_ground(places, step)
        lift = heights - heights.min(axis=0)
        low = np.exp(-lift / np.maximum(0.2 * lift.max(axis=0), 1e-30))
        weights = np.sqrt(low * trust)[..., None]
        system = (effects[..., parts] * weights[..., None]).reshape(-1, len(parts))
        step[parts] = np.linalg.lstsq(system, (moves * weights).ravel(), rcond=None)[0]
        errors = np.linalg.norm(moves - effects @ step, axis=-1)
        order = np.argsort(errors, axis=None)
        usual = errors.ravel()[order][np.searchsorted(low.ravel()[order].cumsum(), 0.4 * low.sum())]
        trust = 1 / (1 + (errors / max(narrowing * typical, 2 * usual)) ** 2) ** 2
    # A foot is down for at least an eighth of any gait.
    return step, float(np.sort(errors, axis=0)[: max(2, len(errors) // 8)].mean()), low


def _lowest_agree(heights: np.ndarray, agrees: np.ndarray) -> bool:
    """Return whether the feet go with the ground when they are at their lowest, more often than not."""
    lowest = heights <= np.quantile(heights, 0.2, axis=0)
    return bool(agrees[lowest].mean() > 0.5)
