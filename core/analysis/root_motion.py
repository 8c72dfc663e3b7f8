"""Where a clip's travel is keyed, and the ground-level path that it describes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from ..anim.clip import Clip
from ..anim.skeleton import OBJECT
from ..maths import ground, quat
from ..maths.euler import wrap
from ..maths.ground import UP, YAW
from ..maths.matrices import inverted
from ..maths.smoothing import smooth
from . import name_hints
from .measures import steadiness
from .profile import RigProfile, foot_points

# Seconds. Wide enough to flatten the sway of a slow walk, which swings about once a second.
_POSITION_SMOOTHING, _HEADING_SMOOTHING = 0.4, 0.3
_FIT_RATE = 30  # Samples a second, which is plenty to find the twist of a stride.
_MOST_TWIST = np.radians(10)  # Of the hips about the way that a walker faces.
_LOOKS_AHEAD, _TWISTED = np.radians([20, 65])  # How far from the rig's forward a body is turned: usually, and at most.
_TWISTS = np.radians(3)  # A root that swings by more than this about its course is really the hips.
_DRIFT = 0.02  # Body sizes by which an in-place clip may end away from its start.
_ROUGH_SEAM = 0.12  # Body sizes by which a gait that was meant to loop may miss its first pose.
# Seconds: too short for a raw take, too short for two strides, and too long for a cycle that does not close.
_NO_TAKE, _ONE_STRIDE, _LONGEST_CYCLE = 0.9, 1.5, 3.5
_CLOSES = 0.02  # RMS gap between first and last pose, in body sizes.


@dataclass(frozen=True, eq=False)
class RootMotion:
    motion: str  # "root", "hips", "object" or "in_place"
    anchor: int  # the node that the path was read from
    path: np.ndarray  # (frames, 4), see `maths.ground`
    seam: float  # metres: the largest gap between a bone's last position and its first, travel aside
    closes: bool  # whether the clip ends in the pose that it starts in
    stride: np.ndarray | None = None  # (4,) for an in-place gait: the step of each frame that its feet imply
    is_unread: bool = False  # its legs step on the spot, but their speed could not be told

    @property
    def steps(self) -> np.ndarray:
        """(frames - 1, 4): how the character gets over the ground."""
        return ground.to_steps(self.path) if self.stride is None else np.tile(self.stride, (len(self.path) - 1, 1))

    @property
    def stands(self) -> bool:
        return self.motion == "in_place" and self.stride is None

    def is_rough_cycle(self, clip: Clip) -> bool:
        """Return whether `clip` is a short gait that was meant to loop, even if it does not quite."""
        name = name_hints.own_name(clip.name)
        if not (
            self.stride is not None or (not self.stands and name_hints.is_gait(name))
        ) or name_hints.ONE_SHOT.search(name):
            return False
        if self.stride is not None and clip.duration < _ONE_STRIDE:
            return True
        # A take may also end near its first pose, but with the other leg going forward.
        ends = [0, 1, -2, -1]
        joints = ground.seen_from(self.path[ends, None], clip.world[ends][..., :3, 3])
        goes_on = np.vdot(joints[1] - joints[0], joints[3] - joints[2]) > 0
        seam = _ROUGH_SEAM * clip.skeleton.size * (2 if clip.duration < _NO_TAKE else 1)
        return bool(goes_on and self.seam < seam and clip.duration < _LONGEST_CYCLE)


_found: WeakKeyDictionary[Clip, tuple[tuple[RigProfile, int, bool], RootMotion]] = WeakKeyDictionary()


def find_travel(profile: RigProfile, clips: Sequence[Clip]) -> list[RootMotion]:
    """Return each clip's travel."""
    forced = profile.travel_node
    moving = [_moving_node(profile, clip, forced) for clip in clips]
    # A clip that stays put is read like the ones that travel, so that they stand in the same place when blended.
    usual = Counter(node for node in moving if node is not None).most_common(1)
    fallback = forced if forced is not None else usual[0][0] if usual else (profile.hips, *profile.roots)[-1]
    travels = [
        _travel_once(profile, clip, fallback if node is None else node, moves=node is not None)
        for clip, node in zip(clips, moving, strict=True)
    ]
    headings = np.array([travel.path[0, YAW] for travel in travels if travel.motion != "in_place"])
    for travel in travels:
        # Some in-place strafes are a run with the root turned aside. They face ahead, unless all clips stand that way.
        heading = travel.path[0, YAW]
        alone = not len(headings) or np.abs(wrap(headings - heading)).max() > np.radians(20)
        aside = wrap(heading - profile.forward)
        if travel.motion == "in_place" and profile.is_ground(travel.anchor) and alone and abs(aside) < np.radians(100):
            travel.path[:, YAW] -= aside
    return travels


def home(profile: RigProfile, anchor: int) -> np.ndarray:
    """Return the (4,) placement at which a character stands when `anchor` carries no travel."""
    node = anchor if profile.is_ground(anchor) else (OBJECT, *profile.roots)[-1]
    return np.append(profile.skeleton.rest_world[node, :3, 3], profile.forward)


def track(profile: RigProfile, clip: Clip, node: int) -> np.ndarray:
    """Return the (frames, 4) position and heading of `node`, sway and all."""
    return np.column_stack([clip.world[:, node, :3, 3], profile.heading(clip.world, node)])


def centred_arc(raw: np.ndarray) -> np.ndarray:
    """Return the steady arc about which the (frames, 4) track of one cycle sways."""
    arc = ground.steady_arc(raw)
    centre = ground.seen_from(arc, raw[:, :3])[:-1].mean(axis=0)
    return np.column_stack([ground.placed_at(arc, centre), arc[:, YAW] + (raw - arc)[:-1, YAW].mean()])


def _moving_node(profile: RigProfile, clip: Clip, forced: int | None) -> int | None:
    size = profile.skeleton.size
    # Someone who looks round may turn the root with the hips. Nothing travels while the feet stay put.
    if profile.feet and np.ptp(foot_points(profile.feet, clip.world), axis=0).max() < _DRIFT * size / 2:
        hips = track(profile, clip, profile.hips)
        if np.abs(hips[-1] - hips[0]).max() < _DRIFT * min(size, 1.0):
            return None
    body = profile.hips if forced is None or profile.is_ground(forced) else forced
    grounds = [OBJECT, *profile.roots] if forced is None else [forced] if profile.is_ground(forced) else []
    tracks = {node: track(profile, clip, node) for node in grounds}
    moving = [node for node in grounds if _gets_anywhere(tracks[node], size)]
    # A root that only rides on the object is not where the travel is keyed.
    keyed = [node for node in moving if node == OBJECT or not _rides(clip, node)] or moving
    if keyed and (forced is not None or _carries_body(profile, clip, tracks[keyed[-1]], keyed[-1])):
        return keyed[-1]
    if forced is not None and grounds:
        return None
    return body if _body_travels(profile, clip, body) else None


def _carries_body(profile: RigProfile, clip: Clip, path: np.ndarray, node: int) -> bool:
    """Return whether the body keeps to a root's `path`. On some rigs the root only travels, or only turns."""
    size, hips = profile.skeleton.size, track(profile, clip, profile.hips)
    strays, extent = np.ptp(ground.seen_from(path, hips[:, :3])[:, :2], axis=0).max(), np.ptp(path, axis=0)
    if strays > max(size, extent[:2].max()):
        return False
    unturned = abs((hips[-1] - hips[0] - path[-1] + path[0])[YAW])
    left_out = (extent[YAW] < 0.01 and unturned > np.radians(10)) or (extent[:2].max() < _DRIFT * size < strays)
    if not left_out:
        return True
    by_root, by_hips = (_gaps(profile, clip, *way).mean() / size for way in ((path, node), (hips, profile.hips)))
    return not (by_hips < _CLOSES / 2 < by_root or unturned > np.radians(75))


def _gets_anywhere(path: np.ndarray, size: float) -> bool:
    """A root that bobs or sways, and ends about where it began, is in place."""
    net, extent = np.abs(path[-1] - path[0]), np.ptp(path, axis=0)
    least = np.maximum([*[_DRIFT * size] * 3, np.radians(2)], 0.25 * extent)
    return bool((net > least).any() or extent[:2].max() > 0.25 * size or extent[YAW] > 1)


def _rides(clip: Clip, node: int) -> bool:
    relative = inverted(clip.world[:, clip.skeleton.parents[node]]) @ clip.world[:, node]
    return bool(np.ptp(relative, axis=0).max() < 1e-4 * max(1.0, np.abs(relative).max()))


def _body_travels(profile: RigProfile, clip: Clip, hips: int) -> bool:
    """Tell travel from sway and leaning: the whole body ends up somewhere else, feet included."""
    size = profile.skeleton.size
    path = track(profile, clip, hips)
    below = [node for node in clip.skeleton.body if clip.skeleton.lineage[node, hips]] or [hips]
    shifts = np.linalg.norm(clip.world[-1, below, :2, 3] - clip.world[0, below, :2, 3], axis=-1)
    closes = _gaps(profile, clip, path, hips).mean() < _CLOSES * size
    return bool(
        shifts.min() > (_DRIFT if closes else 0.05) * size
        or abs(path[-1, YAW] - path[0, YAW]) > np.radians(3 if closes else 30)
        or np.ptp(path[:, :2], axis=0).max() > 0.5 * size
    )


def _gaps(profile: RigProfile, clip: Clip, path: np.ndarray, anchor: int) -> np.ndarray:
    """Return how far each body bone ends from where it starts, seen from `path`, unless it is left behind."""
    skeleton = profile.skeleton
    nodes = skeleton.body[(clip.stirs & ~skeleton.lineage[anchor])[skeleton.body]]
    points = clip.end_points.take(nodes if len(nodes) else [anchor], axis=2).reshape(2, -1, 3)
    soles = [foot for foot in profile.feet if foot.point.any()]  # No joint shows where these are.
    points = np.concatenate([points, foot_points(soles, clip.world[[0, -1]])], axis=1)
    move = ground.between(path[0], path[-1])
    off = points[0].dot(move[:3, :3].T) + move[:3, 3] - points[1]
    return np.sqrt(quat.dot(off, off)[:, 0])


def _travel_once(profile: RigProfile, clip: Clip, anchor: int, moves: bool) -> RootMotion:
    """Mending loops and finding strides ask for the same clips again. Each gets a path that it may change."""
    if clip not in _found or _found[clip][0] != (profile, anchor, moves):
        _found[clip] = (profile, anchor, moves), _travel(profile, clip, anchor, moves)
    travel = _found[clip][1]
    return replace(travel, path=travel.path.copy())


def _travel(profile: RigProfile, clip: Clip, anchor: int, moves: bool) -> RootMotion:
    raw = track(profile, clip, anchor)
    gaps = _gaps(profile, clip, raw if moves else raw[:1].repeat(len(raw), axis=0), anchor)
    rms = float(np.sqrt(np.square(gaps).mean())) / profile.skeleton.size
    closes = rms < _CLOSES
    if profile.is_ground(anchor):
        motion, path = "object" if anchor == OBJECT else "root", raw if moves else raw[:1].repeat(len(raw), axis=0)
        # FBX importers make the object of a skeleton's top joint, which may be the pelvis, and then it twists.
        is_raised = raw[0, UP] - profile.toe_level > 0.2 * profile.size
        if moves and closes and is_raised and _TWISTS < np.ptp((raw - ground.steady_arc(raw))[:, YAW]) < _TWISTED / 2:
            level, path = raw[0, UP], _under_hips(profile, clip, raw, closes)
            path[:, YAW] += _authored_facing(profile, clip, path, moves)
            path[:, UP] += level - path[0, UP]
    else:
        # In one rough stride, smoothing would take the twist of the hips for a turn.
        is_cycle = closes or (clip.duration < _NO_TAKE and rms < 4 * _CLOSES and _ends_as_it_faced(raw))
        if is_cycle and not closes:
            raw[:, YAW] -= np.linspace(0, raw[-1, YAW] - raw[0, YAW], len(raw))
        motion = "hips"
        path = _under_hips(profile, clip, raw, is_cycle) if moves else np.tile(raw.mean(0), (len(raw), 1))
        if is_cycle or not moves:
            path[:, YAW] += _authored_facing(profile, clip, path, moves)
        path[:, UP] += home(profile, anchor)[UP] - path[0, UP]
    return RootMotion(motion if moves else "in_place", anchor, path, float(gaps.max()), closes)


def _ends_as_it_faced(raw: np.ndarray) -> bool:
    """Return whether a (frames, 4) track turns, from end to end, by no more than it may twist in a frame."""
    return bool(abs(raw[-1, YAW] - raw[0, YAW]) < np.abs(np.diff(raw[:, YAW])).max() < np.ptp(raw[:, YAW]) / 2)


def _under_hips(profile: RigProfile, clip: Clip, raw: np.ndarray, closes: bool) -> np.ndarray:
    """Return the path that swaying, twisting hips follow."""
    if closes and steadiness(raw, profile.skeleton.size) > 0.5:
        arc = centred_arc(raw)
        if np.ptp((raw - arc)[:, YAW]) < np.radians(60):
            return arc
    rate = (len(raw) - 1) / clip.duration
    path = np.zeros_like(raw)
    path[:, :2] = smooth(raw[:, :2], _POSITION_SMOOTHING * rate, degree=2)
    # Smoothing overshoots where a turn ends, but hips twist only so far, and hardly at all in someone standing.
    pace = np.linalg.norm(np.gradient(path[:, :2], axis=0), axis=1, keepdims=True) * rate / profile.skeleton.size
    twist = _MOST_TWIST * np.clip(pace / 0.25, 0.1, 1.0)
    heading = smooth(_without_twist(raw[:, YAW:], rate), _HEADING_SMOOTHING * rate, degree=1)
    path[:, YAW:] = np.clip(heading, raw[:, YAW:] - twist, raw[:, YAW:] + twist)
    covered = ground.accumulated(np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1))
    if not closes:
        path[:, UP] = _floor_slope(clip, covered) * covered
        return path
    # The hips must sit the same way over both ends of the path, or a blend of this clip would not close.
    ramp = np.linspace(0, 1, len(raw))[:, None]
    path[:, YAW:] += ramp * ((raw[-1] - path[-1]) - (raw[0] - path[0]))[YAW]
    end = ground.placed_at(path[-1], ground.seen_from(path[0], raw[0, :3]))
    path[:, :3] += ramp * (raw[-1, :3] - end)
    return path


def _without_twist(heading: np.ndarray, rate: float) -> np.ndarray:
    """Return the (frames, 1) `heading` less the wave that best explains its wobble.

    Smoothing cannot tell twist from turn at a take's ends, and in a short take the ends decide the turn rate.
    """
    time = np.arange(len(heading)) / rate
    if not 1 < time[-1] < 10:
        return heading
    every = max(int(rate / _FIT_RATE), 1)
    paces = 2 * np.pi * np.arange(max(0.6, 1.2 / time[-1]), 2.5, 0.05 / time[-1])  # Radians a second.
    waves = ground.as_vectors(np.exp(1j * time[::every, None] * paces))
    signals = np.column_stack([heading[::every], waves.reshape(len(waves), -1)])
    wobbles = signals - smooth(signals, _HEADING_SMOOTHING * rate / every, degree=1)
    basis = wobbles[:, 1:].reshape(waves.shape).swapaxes(0, 1)
    amplitudes = np.linalg.pinv(basis) @ wobbles[:, :1]
    best = np.square(basis @ amplitudes).sum(axis=(1, 2)).argmax()
    return heading - ground.as_vectors(np.exp(1j * time * paces[best])) @ amplitudes[best]


def _floor_slope(clip: Clip, covered: np.ndarray) -> float:
    """Return the floor's rise per metre. The hips would mistake a crouch for a slope, so ask the lowest bone."""
    skeleton = clip.skeleton
    if covered[-1] < 0.5 * skeleton.size:
        return 0.0
    x, y, z = (clip.world[:, skeleton.body, axis, 3] for axis in range(3))
    carried = ((x != x[0]) | (y != y[0])).any(axis=0)
    lowest = z[:, carried | ~carried.any()].min(axis=1)
    design = np.column_stack([covered, np.ones(len(covered))])
    grounded = np.ones(len(covered), bool)
    for _ in range(3):  # Frames above the fitted line are in the air.
        line = np.linalg.lstsq(design[grounded], lowest[grounded], rcond=None)[0]
        above = lowest - design @ line
        grounded = above <= np.quantile(above, 0.6)
    return float(line[0])


def _authored_facing(profile: RigProfile, clip: Clip, path: np.ndarray, moves: bool) -> float:
    """Return the turn that makes a clip face the rig's forward, if it was animated that way.

    A strafe, a fighting stance or a look over the shoulder twists the body away from where the character is going to
    face. Such a clip stays in place, or starts at the origin. If it travels with both hips and head well turned, it
    goes along one of the eight main directions.
    """
    rest = home(profile, profile.hips)
    looking = (profile.heading(clip.world, profile.head) - path[:, YAW]).mean() + path[0, YAW]
    off_forward = np.abs(wrap(np.array([path[0, YAW], looking]) - rest[YAW])).min()
    at_origin = not moves or np.linalg.norm(path[0, :2] - rest[:2]) < 0.5 * profile.skeleton.size
    goes = np.angle(complex(*(path[-1] - path[0])[:2])) - rest[YAW]
    on_compass = not moves or abs(wrap(8 * goes)) / 8 < np.radians(2)
    authored = at_origin and off_forward < (_TWISTED if on_compass else _LOOKS_AHEAD)
    return float(wrap(rest[YAW] - path[0, YAW])) if authored else 0.0
