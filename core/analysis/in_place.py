"""The travel of an in-place cycle: whatever steady motion would hold its planted feet still."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.clip import Clip
from ..maths import ground, quat
from . import name_hints
from .contacts import heights_over_ground
from .profile import STEPPING, RigProfile, foot_points
from .root_motion import RootMotion

# The parts of a step that each guess may use: straight and level, then with a turn, a climb, and both.
_GUESSES = np.array([[1.0, 1, 0, 0], [1, 1, 0, 1], [1, 1, 1, 0], [1, 1, 1, 1]])
_WORTH_IT = 0.4  # A turn or a climb is believed only if it leaves less than this of the error without it.
_EXACT = 0.05  # The error, as a part of a foot's usual speed, under which the feet truly hold to one motion.
_STEADY = 0.12  # Likewise, under which hand-keyed feet have one speed.
_LEAST_SWEEP = 0.04  # Sizes that the feet move to and fro in the shortest of steps.
_LEAST_LIFT = 0.002  # Sizes. Feet that rise less than this are only dragged along.
_ONE_WAY = 0.5  # How one-sided the feet's motion is while they are low, in a gait: 0 for a pendulum, 1 at best.
_DOWN = 0.08  # Of a foot's lift: within this of its lowest, it bears weight.
_SUBSTEPS = np.linspace(1 / 16, 15 / 16, 8)  # A cartoon's foot may land and leave between two frames.
_MOST_DRIFT = np.radians(12)  # Feet that disagree are taken to mean the nearest eighth of a turn, within this.
_DRIFT = 0.3  # Sizes. A gait that is keyed to go no further than this is one on the spot that does not quite close.
_MOST_REST = 0.2  # The part of a gait for which all its feet may be nearly at rest.
_OFF_FLOOR = 0.04  # Sizes. Feet that come no nearer the floor are swimming or dangling.
_SHUFFLE, _STRIDE = 0.1, 0.2  # Sizes that the feet move to and fro.
_TAKE_TURNS, _HOPS = 0.4, 0.72  # See `_together`.


def with_stride(profile: RigProfile, clip: Clip, travel: RootMotion) -> RootMotion:
    """Return `travel`, with the stride that the clip's feet imply if it is a gait on the spot."""
    size, drift = profile.size, np.ptp(travel.path, axis=0)
    if drift[:3].max() > _DRIFT * size or drift[ground.YAW] > _MOST_DRIFT or len(clip) < 5:
        return travel
    stride = _stride(profile, clip, travel) if len(profile.feet) > 1 else None
    if stride is not None and _carries(stride, size) * (len(clip) - 1) > 3 * drift[:2].max():
        return replace(travel, stride=stride)
    name = name_hints.own_name(clip.name)
    steps = profile.feet_known == STEPPING and clip.name in profile.evidence and not name_hints.OTHER_STYLE.search(name)
    return replace(travel, is_unread=travel.motion == "in_place" and (name_hints.is_gait(name) or steps))


def _stride(profile: RigProfile, clip: Clip, travel: RootMotion) -> np.ndarray | None:
    """Return the (4,) step of each frame that the feet imply, or None if they take no steps on a floor."""
    toes, size = ground.seen_from(travel.path[:, None], foot_points(profile.feet, clip.world)), profile.size
    sweeps = np.linalg.norm(np.ptp(toes[..., :2], axis=0), axis=-1)
    # All feet take part in a gait. In a lunge or a kick one of them stays.
    if np.median(sweeps) < _LEAST_SWEEP * size or np.quantile(sweeps, 0.1) < 0.2 * np.median(sweeps):
        return None
    is_named, kneeless = name_hints.is_gait(clip.name), not any(foot.joints or foot.control for foot in profile.feet)
    name, together = name_hints.own_name(clip.name), _together(np.diff(toes[..., 0], axis=0))
    paces = np.linalg.norm(np.diff(toes, axis=0), axis=-1)
    rests = (paces < 0.1 * np.quantile(paces, 0.95)).all(axis=1).mean() > _MOST_REST
    shuffles = np.median(sweeps) < _SHUFFLE * size and together > _HOPS
    strides = travel.closes and _pass_each_other(toes, size) and not name_hints.NO_GAIT.search(name)
    strides &= together < (_TAKE_TURNS / 2 if rests else _HOPS)
    if not is_named and (name_hints.rules_out_steps(clip.name) or (rests and not strides)):
        return None
    is_gait = is_named or (strides and not name_hints.IDLE.search(name))
    fitted, error = _best_fit(toes, size)
    step: np.ndarray | None = fitted
    if not (fitted[2:].any() and error < _EXACT):
        if (shuffles or name_hints.TURN.search(name)) and not (
            strides or name_hints.GAIT.search(name) or fitted[ground.YAW]
        ):
            return None
        level = _level_step(toes, size, name_hints.goes_ahead(clip.name), travel.closes and kneeless, is_gait)
        step = _on_plateau(level, fitted, error)
    # A clip that does not loop has to cover some ground, to be told from a lunge or a stagger.
    covered = 0.0 if step is None else _carries(step, size) * (len(toes) - 1)
    if step is None or covered < (np.median(sweeps) if travel.closes or is_named else size):
        return None
    # Feet that stay away from the floor are swimming or dangling. A BVH's rest pose may not stand on the floor.
    lowest = heights_over_ground(toes, step).min(axis=0)
    at_rest = foot_points(profile.feet, clip.skeleton.rest_world[None])[0, :, 2] - travel.path[0, 2]
    off_floor = min(np.abs(lowest - at_rest).mean(), np.abs(lowest).mean()) / size
    return step if is_named or off_floor < (_STRIDE if strides else _OFF_FLOOR) else None


def _pass_each_other(toes: np.ndarray, size: float) -> bool:
    """Return whether (frames, feet, 3) `toes` take long steps ahead, each as far past the other."""
    sweeps, lead = np.ptp(toes[..., :2], axis=0), toes[:, 0, 0] - toes[:, 1, 0]
    are_long = np.median(sweeps[:, 0]) > max(_STRIDE * size, 2 * np.median(sweeps[:, 1]))
    return bool(are_long and abs(lead.max() + lead.min()) < 0.4 * np.ptp(lead))


def _carries(step: np.ndarray, size: float) -> float:
    """Return about how far a (4,) step takes the feet, even if it only turns them."""
    return float(np.linalg.norm(step[:2]) + 0.5 * size * abs(step[ground.YAW]))


def _on_plateau(step: np.ndarray | None, fitted: np.ndarray, error: float) -> np.ndarray | None:
    """Return a level `step` at the speed of the `fitted` one, if the feet really do hold that for a while."""
    if step is None or fitted[2:].any() or error > _STEADY:
        return step
    ratio = fitted @ step / (step @ step)
    return step * ratio if abs(ratio - 1) < 0.2 else step


def _best_fit(toes: np.ndarray, size: float) -> tuple[np.ndarray, float]:
    """Return the (4,) step of each frame that best holds planted (frames, feet, 3) `toes` still, and its error as a
    part of their speed.

    The toes are forward, left and up from where the character stands.
    """
    places, moves = (toes[1:] + toes[:-1]) / 2, np.diff(toes, axis=0)
    # How each part of a step moves a point on the ground, as the character sees it.
    effects = np.zeros((*places.shape, 4))
    effects[..., :3] = -np.eye(3)
    effects[..., 0, 3], effects[..., 1, 3] = places[..., 1], -places[..., 0]
    best, *others = zip(*_fit(effects, places, moves), strict=True)
    for richer in others:
        if richer[1] < _WORTH_IT * best[1] - 1e-6 * size:
            best = richer
    step, error = best
    carried = np.linalg.norm((effects @ step)[..., :2], axis=-1).mean()
    return step, float(error / (carried + 1e-30))


def _level_step(toes: np.ndarray, size: float, ahead: int, may_swing: bool, is_gait: bool) -> np.ndarray | None:
    """Return the (4,) step of a straight and level gait whose feet need not agree. None if they do not push along.

    `ahead` is 1 or -1 if the clip's name says that it goes forwards or backwards. Legs that `may_swing`, and those of
    what plainly `is_gait`, count even if they are as low on their way forward as on their way back.
    """
    moves, lifts = np.diff(ground.as_complex(toes), axis=0), toes[..., 2] - toes[..., 2].min(axis=0)
    highest = np.maximum(lifts.max(axis=0), _LEAST_LIFT * size)
    between = (lifts[:-1, :, None] + np.diff(lifts, axis=0)[..., None] * _SUBSTEPS) / highest[:, None]
    low = np.exp(-between / 0.2).mean(axis=-1)
    push = np.mean((low * moves).sum(axis=0) / ((low * np.abs(moves)).sum(axis=0) + 1e-30))
    line = np.exp(0.5j * np.angle(np.square(moves).sum()))  # that the feet move along, pointing ahead if at all
    if abs(push) > _ONE_WAY and not (is_gait and ahead * push.real > 0 and abs(push) < 1.5 * _ONE_WAY):
        way = -push / abs(push)
    elif is_gait or (may_swing and _together((moves / line).real) < _TAKE_TURNS):
        way = line * np.sign(0.5 * (ahead or 0.3) * line.real - (push / line).real + 1e-9)
    else:
        return None
    backward = -(moves / way).real
    # A foot bears weight where it is lowest on its way back. It may scuff lower still as it swings through, and a
    # hand-keyed one lingers at both ends of its stance, which says little of the ground's speed.
    effort = np.maximum(backward / (np.quantile(backward, 0.95, axis=0) + 1e-30), 0.0)
    lowest = np.where(effort[..., None] > 0.5, between, 1.0).min(axis=(0, 2))
    down = np.exp(-np.square(np.maximum(between - lowest[:, None], 0.0) / _DOWN)).mean(axis=-1)
    down *= np.minimum(4 * effort, 1.0)
    own = -_interquartile_mean(moves, backward, down + 1e-12)
    direction, eighth = np.angle(own.sum()), np.pi / 4
    drift = direction - np.round(direction / eighth) * eighth
    disagree = max(np.abs(np.angle(own / own.sum())).max(), np.ptp(np.abs(own)) / np.abs(own).max() / 2)
    direction -= drift * (abs(drift) < min(disagree, _MOST_DRIFT))
    speed = np.median((own * np.exp(-1j * direction)).real)
    return np.array([speed * np.cos(direction), speed * np.sin(direction), 0.0, 0.0]) if speed > 0 else None


def _together(moves: np.ndarray) -> float:
    """Return how much feet with (frames, feet) `moves` along one line go as one: 0 if they take turns, 1 in a hop."""
    return float(np.abs(moves.sum(axis=1)).sum() / (np.abs(moves).sum() + 1e-30))


def _interquartile_mean(values: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (feet,) weighted means of (frames, feet) `values`, without the lowest and highest quarter by `ranks`.

    Like a median it gives a planted foot's exact speed, but it does not jump from one frame's value to another's.
    """
    order = ranks.argsort(axis=0)
    reached = np.take_along_axis(weights, order, axis=0).cumsum(axis=0) / weights.sum(axis=0)
    shares = np.diff(np.clip(reached, 0.25, 0.75), axis=0, prepend=0.25)
    return 2 * (shares * np.take_along_axis(values, order, axis=0)).sum(axis=0)


def _fit(effects: np.ndarray, places: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each guess, its (4,) step and its error.

    It is iteratively reweighted least squares, with Geman-McClure weights whose scale narrows each round.
    """
    shape, rows = (len(_GUESSES), *places.shape[:2]), np.arange(len(_GUESSES))
    # Each sample's terms in the normal equations, so that a round only has to weigh them.
    terms = (effects.swapaxes(-1, -2) @ np.concatenate([effects, moves[..., None]], axis=-1)).reshape(-1, 20)
    used, unused = _GUESSES[:, None] * _GUESSES[..., None], np.eye(4) * (1 - _GUESSES[:, None])
    steps, weights = np.zeros_like(_GUESSES), np.ones(shape)
    typical = np.linalg.norm(moves, axis=-1).mean()
    for narrowing in 0.6 ** np.arange(1, 11):
        heights = np.array([heights_over_ground(places, step) for step in steps])
        lift = heights - heights.min(axis=1, keepdims=True)
        low = np.exp(-lift / np.maximum(0.2 * lift.max(axis=1, keepdims=True), 1e-30))
        sums = ((low * weights).reshape(len(steps), -1) @ terms).reshape(-1, 4, 5)
        system = sums[..., :4] * (used + 1e-12 * np.eye(4)) + unused + 1e-300 * np.eye(4)
        steps = np.linalg.solve(system, sums[..., 4:] * _GUESSES[..., None])[..., 0]
        misses = moves.reshape(-1, 3) - (steps @ effects.reshape(-1, 4).T).reshape(len(steps), -1, 3)
        errors = np.sqrt(quat.dot(misses, misses)[..., 0])
        order = errors.argsort(axis=1)
        counted = low.reshape(errors.shape)[rows[:, None], order].cumsum(axis=1)
        usual = errors[rows, order[rows, (counted < 0.4 * counted[:, -1:]).sum(axis=1)]]
        weights = (1 / (1 + (errors / np.maximum(narrowing * typical, 2 * usual)[:, None]) ** 2) ** 2).reshape(shape)
    # A foot is down for about a fifth of a sprint. In less, a few frames of its swing could pass for a stance.
    return steps, np.sort(errors.reshape(shape), axis=1)[:, : max(4, len(places) // 5)].mean(axis=(1, 2))
