"""Following a curve: what it asks of a space, the sequence that results, and where the space falls short."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.axes import DIRECTIONS, Axis, short
from ..analysis.contacts import runs
from ..analysis.steady_motion import MOTION, queries_for
from ..base.errors import BlendSpaceError, listed
from ..maths import ground
from ..maths.euler import wrap
from ..maths.ground import UP, YAW
from ..maths.smoothing import ease, envelope, smooth
from ..playback.player import Playback, Player, Solved
from ..playback.sequence import BlendSequence, Route
from ..space.clip_set import ClipSet
from ..space.problems import describe
from ..space.space import BlendSpace
from ..space.warping import HILL, MOST_SLOPE, most_turn_rate
from .curve import PathCurve, Pivot

_MOST_PLAY_RATE = 2.0  # Out of the examples' reach, the clips play slower or faster so that the feet keep up.
_PIVOT_RATES = np.radians(15), np.radians(90)  # The slowest turn on the spot worth using, and the most without one.
_BRAKING = 1.2  # Body sizes a second, each second.
_STOPPING = 0.7  # Seconds, at least, from the top speed. A big, slow walker would change gait within a few frames.
SHUFFLE = 0.25  # Body sizes a second of the gait that steps round, where no example turns on the spot.
_TOE_HEIGHTS = np.array([-0.05, 0.12])  # Body sizes over the ground between which a standing toe's joint may be.
_SURGE = 0.3  # Seconds. Quicker changes in the clips' own speed are kept.
_CREEPING = 0.2  # m/s, below which they are not.
_NOTICEABLE = np.array([0.05, np.radians(15), np.radians(15), np.radians(5)])  # For each of `MOTION`.
_BRIEF = 0.25  # Seconds.


@dataclass(frozen=True)
class Shortfall:
    """A stretch on which the path asks for more than the space has. Values are at its worst, in core units."""

    axis: str
    frames: tuple[int, int]
    distances: tuple[float, float]
    wanted: float
    given: float

    def message(self, first_frame: int, axes: Sequence[Axis]) -> str:
        axis, (first, last) = Axis(self.axis), (first_frame + frame for frame in self.frames)
        where = f"Frames {first} to {last} ({short(self.distances[0], 1)} to {short(self.distances[1], 1)} m along)"
        has = any(own.name == self.axis or own.is_trajectory or own.name.startswith("velocity") for own in axes)
        fix = "Add an example out there" if has else f"Add a {self.axis} axis"
        result = "the steps change their pace" if self.axis == "speed" else "the legs make up the rest"
        given = f"{short(self.given / axis.kind.in_core)} {axis.kind.unit}"
        asked = f"{where} ask for {axis.describe(self.wanted)}"
        return f"{asked}, and the space gives {given}, so {result}. {fix}, or ease the path."


def motion_of(route: Route, fps: float) -> np.ndarray:
    """Return the (frames, 4) `MOTION` that a route asks for."""
    change = np.gradient(route.path, axis=0) * fps
    direction = wrap(np.arctan2(route.tangents[:, 1], route.tangents[:, 0]) - route.path[:, YAW])
    speed = np.linalg.norm(change[:, :3], axis=1)
    return np.column_stack([speed, change[:, YAW], direction, np.arcsin(route.tangents[:, UP])])


def follow(
    player: Player,
    curve: PathCurve,
    distances: np.ndarray,
    otherwise: np.ndarray,
    target: np.ndarray | None = None,
    foot_lock: bool = True,
) -> tuple[BlendSequence, list[Shortfall]]:
    """Return the sequence that is (frames,) `distances` along `curve`. `otherwise` is the request on other axes."""
    space, fps = player.space, player.space.spec.fps
    if not space.spec.loop or all(clip.travel.stands for clip in space.clips):
        raise BlendSpaceError(f'"{space.spec.name}" has no gait that loops and travels. Choose a locomotion space.')
    if space.spec.additive or space.spec.joints:
        raise BlendSpaceError(f'"{space.spec.name}" is a layer, and cannot carry the character. Choose another space.')
    if target is not None and not any(axis.name in DIRECTIONS for axis in space.axes):
        raise BlendSpaceError(f'To face a target, "{space.spec.name}" must step sideways. Give it a travel_angle axis.')
    wanted = motion_of(curve.route(distances, target), fps)
    solved = player.solve(queries_for(space.axes, wanted, otherwise))
    given = delivered(space, wanted, solved.motion)
    if foot_lock and space.locks:
        playback = _stepping(player, wanted, solved, otherwise)
    else:
        playback = player.playback(solved, _play_rate(wanted, solved))
    surging = with_surge(distances, np.linalg.norm(playback.steps(playback.parts())[:, :3], axis=1), fps)
    sequence = BlendSequence(
        [playback], route=curve.route(surging, target).raised(root_height(space.clip_set)), foot_lock=foot_lock
    )
    return sequence, shortfalls(wanted, given, distances, fps)


def delivered(space: BlendSpace, wanted: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Return the (frames, 4) `own` motion of a space on a route, with as much of the `wanted` turn and slope as it
    warps to there. It needs no axes for those."""
    given = own.copy()
    if space.warper:
        for column, most in ((1, most_turn_rate(wanted[:, 0])), (3, MOST_SLOPE)):
            given[:, column] = np.clip(
                wanted[:, column], np.minimum(-most, own[:, column]), np.maximum(most, own[:, column])
            )
    return given


def root_height(clip_set: ClipSet) -> float:
    """Return how far over the ground the root belongs. That is 0, but for a root that is far from its own soles."""
    lowest, (least, most) = (
        min(clip.floor.min(initial=np.inf) for clip in clip_set.clips),
        _TOE_HEIGHTS * clip_set.skeleton.size,
    )
    for height in (0.0, float(clip_set.home[UP])):
        if not clip_set.feet or least < lowest + height < most:
            return height
    return float(-lowest - least / 3)


def pivot_of(player: Player) -> Pivot:
    space, shuffle = player.space, SHUFFLE * player.space.skeleton.size
    speed, turn_rate = player.solve(space.positions).motion[:, :2].T
    own = np.abs(turn_rate[speed < shuffle / 2]).max(initial=0.0)
    stance = np.linalg.norm(space.clips[0].toes[..., :2].mean(axis=0), axis=-1).max(initial=1e-9)
    rate = own if own > _PIVOT_RATES[0] else min(_PIVOT_RATES[1], shuffle / stance)
    return Pivot(float(rate), float(min(_BRAKING * space.skeleton.size, max(speed.max(), shuffle) / _STOPPING)))


def seconds_lost(wanted: np.ndarray, taken: np.ndarray, fps: float) -> float:
    """Return how much longer the (frames,) steps `taken` need than those `wanted`."""
    return float(np.divide(wanted - taken, wanted, out=np.zeros(len(wanted)), where=wanted != 0).sum() / fps)


def turning_back(places: Sequence[float], seconds: float) -> list[str]:
    """Return a warning if braking for `places`, which are metres along, costs noticeable `seconds`."""
    where = listed(f"{short(distance, 1)} m" for distance in places)
    late = f"The path doubles back ({where} along). Slowing down to turn adds {short(seconds, 1)} s."
    return [late] * bool(places and seconds > _BRIEF)


def _stepping(player: Player, wanted: np.ndarray, solved: Solved, otherwise: np.ndarray) -> Playback:
    """Return the playback for (frames, 4) `wanted` motion. Below the slowest gait, steps are shorter as well as slower,
    and they go on while the body turns more than the clips do, so that the legs do not wind up."""
    space, fps = player.space, player.space.spec.fps
    lacking = np.abs(wanted[:, 1] - solved.motion[:, 1]) / _PIVOT_RATES[0]
    turning = envelope(ease(lacking - 1), max(round(_SURGE * fps / 2), 1), False)
    least = turning * SHUFFLE * space.skeleton.size
    if (least > wanted[:, 0]).any():
        asked = np.column_stack([np.maximum(wanted[:, 0], least), wanted[:, 1:]])
        solved = player.solve(queries_for(space.axes, asked, otherwise))
    ratio = _play_rate(wanted, solved)
    play_rate = np.maximum.reduce([ratio, np.sqrt(ratio).clip(max=1.0), turning])
    play_rate *= 1 + HILL * np.abs(wanted[:, 3] - solved.motion[:, 3]) * np.minimum(ratio, 1.0)
    stride_scale = np.column_stack([ratio / play_rate, ratio / play_rate, np.minimum(play_rate, 1.0)])
    return replace(player.playback(solved, play_rate), stride_scale=stride_scale)


def _play_rate(wanted: np.ndarray, solved: Solved) -> np.ndarray:
    return np.minimum((wanted[:, 0] + 1e-3) / (solved.motion[:, 0] + 1e-3), _MOST_PLAY_RATE)


def shortfalls(wanted: np.ndarray, given: np.ndarray, distances: np.ndarray, fps: float) -> list[Shortfall]:
    """Return where (frames, 4) `MOTION` is noticeably not what is `wanted`."""
    gaps = np.abs(wanted - given)
    gaps[:, 2:] = np.abs(wrap(gaps[:, 2:])) * (wanted[:, :1] > 0.1)  # Standing suits any direction and slope.
    gaps[:, 0] /= np.maximum(wanted[:, 0], 1.0)
    found = []
    for column, name in enumerate(MOTION):
        for first, last in runs(gaps[:, column] > _NOTICEABLE[column]).tolist():
            worst = first + int(gaps[first : last + 1, column].argmax())
            if last - first >= _BRIEF * fps or gaps[worst, column] > 3 * _NOTICEABLE[column]:
                along = float(distances[first]), float(distances[last])
                found.append(Shortfall(name, (first, last), along, wanted[worst, column], given[worst, column]))
    return sorted(found, key=lambda shortfall: shortfall.frames)


def out_of_reach(axes: Sequence[Axis], solved: Solved, first_frame: int) -> list[str]:
    """Return a warning for each of the first few stretches on which the examples do not reach the request."""
    misses = np.max([axis.miss(*pair) for axis, *pair in zip(axes, solved.nearest.T, solved.queries.T, strict=True)], 0)
    warnings = []
    for first, last in runs(misses > 1)[:12].tolist():
        worst = first + int(misses[first : last + 1].argmax())
        warnings.append(
            f"Frames {first_frame + first} to {first_frame + last} ask for {describe(axes, solved.queries[worst])}, "
            f"and get the nearest: {describe(axes, solved.nearest[worst])}. Add an example out there."
        )
    return warnings


def with_surge(distances: np.ndarray, steps: np.ndarray, fps: float) -> np.ndarray:
    """Return `distances` with the surge that the clips' own (frames - 1,) `steps` have within each stride."""
    own = ground.accumulated(steps)
    surge = own - distances - smooth((own - distances)[:, None], _SURGE * fps, 1)[:, 0]
    # It fades out at the ends, and wherever the character all but stands: in a pivot, a centimetre is a large turn.
    frames, speeds = np.arange(len(surge)), np.abs(np.gradient(distances)) * fps
    surge *= ease(np.minimum(frames, frames[::-1]) / (_SURGE * fps)) * ease(speeds / _CREEPING - 1)
    room = np.minimum(np.minimum(distances - distances[0], distances[-1] - distances), speeds / 5)
    return distances + np.clip(surge, -np.abs(room), np.abs(room))
