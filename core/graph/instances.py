"""An instance is one clip or space, from when it starts to play until it has faded out. It ends up as playbacks."""

from __future__ import annotations

import cmath
import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..analysis.axes import to_query
from ..anim.pose import interpolate
from ..playback.player import Latch, Playback, Player
from ..space.analyzed_clip import AnalyzedClip
from ..space.foot_curves import IDLE_DUTY
from ..space.space import BlendSpace

BASE = ""  # Stands in for an Add node's name, where an instance is part of the whole pose.
_EPSILON = 1e-9
_STARTS = np.arange(32) / 32  # The phases at which a gait may set off.
_LOOK_BACK = 0.1  # Seconds. Where the feet were this long ago tells a forward swing from a backward one.
_TOLERANCE = 0.02  # Of an axis's range. While a request changes by less, the pace and speed found before will do.


class PlaybackInstance:
    def __init__(self, node: str, space: BlendSpace, first: int) -> None:
        self.node, self.space, self.first, self._player = node, space, first, Player(space)
        self._landing = _landing(space)
        self.is_gait = self._landing is not None
        self._tolerance = _TOLERANCE * np.ptp(space.ranges, axis=1)
        self._lap = float(space.strides.max())
        self._request: Mapping[str, float] | None = None
        self._wanted = self.query = self._solved_for = np.full(len(space.axes), np.nan)
        self._strides, self._clock = 0.0, 0.0  # Strides count from the blend's first touchdown.
        self.rate = self.play_rate = 1.0
        self.lapped = self._held = False
        self._rows: list[tuple[float, ...]] = []  # strides, clock, play rate and then the query
        self.levels: dict[str, dict[int, float]] = {}  # by `BASE` or an Add node, and by row

    @property
    def phase(self) -> float:
        return self._strides + self._lead

    @property
    def last(self) -> int:
        return self.first + len(self._rows) - 1

    def ask(self, request: Mapping[str, float], rate: float, exact: bool = False) -> None:
        """Give it this frame's request, by axis in file units. Unless `exact`, its pace and speed may lag a little."""
        fresh, self.rate = self._request is None, rate
        if request != self._request:
            self._request, self._wanted = request, to_query(self.space.axes, request)
        if fresh:
            self._latch = Latch(self._player, self._wanted)
        query = self._wanted if fresh else self._latch.admitted(self._wanted, self.lapped, not self.pace)
        held, self.query = fresh or query is self.query or np.array_equal(query, self.query), query
        leeway = 0.0 if held or exact else self._tolerance
        if held != self._held or not (query is self._solved_for or (np.abs(query - self._solved_for) <= leeway).all()):
            self._solve(query, held)
        if fresh:
            self._strides = -self._lead

    def finished(self, early: float) -> bool:
        """Return whether a loop has just ended a lap, or a one-shot is within `early` seconds of its end."""
        if self.space.spec.loop:
            return self.lapped
        return not self.pace or self.phase + early * self.pace * self.rate >= 1 - _EPSILON

    def stride(self) -> float:
        """Return how many strides ago a gait's first foot landed."""
        return self._strides - (self._landing or 0.0)

    def join(self, stride: float) -> None:
        """Fall into step with gaits that are at `stride`."""
        self._strides = (stride + (self._landing or 0.0) + self._lead) % 1 - self._lead

    def set_off_from(self, other: PlaybackInstance) -> None:
        """Start a gait at the point of its stride where its feet are most like those of `other`."""
        if len(self.space.clip_set.feet) == len(other.space.clip_set.feet) > 0 and self.pace:
            mine = self._feet(_STARTS)
            gaps = np.square(mine - other._feet(np.array([other.phase]))).reshape(len(mine), -1).sum(axis=1)
            self._strides = _STARTS[gaps.argmin()] - self._lead

    def record(self, pace: float, levels: Mapping[str, float]) -> None:
        """Record this frame, on which it plays at `pace` strides a second."""
        self._pace, self.play_rate = pace, pace / self.pace if self.pace else self.rate
        self._rows.append((self._strides, self._clock, self.play_rate, *self.query))
        for use, level in levels.items():
            self.levels.setdefault(use, {})[self.last] = level

    def step(self) -> np.ndarray:
        """Return about the (4,) step that it takes to the next frame: for a loop, that of its steady motion."""
        fps = self.space.spec.fps
        if self.space.spec.loop:
            speed, turn_rate, direction, slope = self._motion
            flat = speed * math.cos(slope)
            velocity = flat * math.cos(direction), flat * math.sin(direction), speed * math.sin(slope), turn_rate
            return np.array(velocity) * (self.play_rate / fps)
        span, step = np.array([self.phase, self.phase + self._pace / fps]), np.zeros(4)
        for index in np.flatnonzero(self.weights).tolist():
            covered = self.space.clips[index].covered
            step += self.weights[index] * np.diff(interpolate(covered, span * (len(covered) - 1)), axis=0)[0]
        return step

    def advance(self) -> None:
        fps, before = self.space.spec.fps, self._laps()
        self._strides += self._pace / fps
        self._clock += self.rate / fps
        self.lapped = self.space.spec.loop and self._laps() > before

    def playback(self, use: str, first: int, last: int) -> Playback | None:
        """Return its part in rows `first` to `last`, which count from `first`. None if it has no part in them."""
        # A frame at level 0 on either side carries its travel across a cut.
        rows = np.arange(max(self.first - 1, first), min(self.last + 1, last) + 1)
        levels = self.levels.get(use, {})
        level = np.array([levels.get(row, 0.0) for row in rows.tolist()])
        if not level.any():
            return None
        own = np.clip(rows, self.first, self.last)
        table = np.array([self._rows[row] for row in (own - self.first).tolist()])
        solved, play_rate = self._player.solve(table[:, 3:]), table[:, 2]
        beyond = (rows - own) * play_rate / self.space.spec.fps
        phase = table[:, 0] + self.space.sync.lead(solved.weights) + beyond * solved.pace
        return Playback(self.space, solved.at_rate(play_rate), phase, table[:, 1] + beyond, level, int(rows[0]) - first)

    def _solve(self, query: np.ndarray, held: bool) -> None:
        solved, self._held = self._player.solve(query[None], held), held
        self._solved_for, self.weights, self.pace = query, solved.weights[0], float(solved.pace[0])
        self._motion: list[float] = solved.motion[0].tolist()
        self._lead = float(self.space.sync.lead(solved.weights)[0])
        self.stepping = float(np.abs(self.weights) @ self.space.paced)  # how much of it is not an idle

    def _laps(self) -> int:
        if self.pace:
            return math.floor(self.phase / self._lap + _EPSILON)
        return math.floor(self._clock / (self.space.clips[int(self.weights.argmax())].duration or math.inf) + _EPSILON)

    def _feet(self, phases: np.ndarray) -> np.ndarray:
        """Return (phases, 2, feet, 3) toes of its heaviest example: at each phase, and `_LOOK_BACK` before it."""
        space, index = self.space, int((self.weights * (self.space.paced + _EPSILON)).argmax())
        toes, times = space.clips[index].toes, np.subtract.outer(phases, [0.0, _LOOK_BACK * self.pace]).ravel()
        strides = int(space.strides[index])
        frames = space.sync.frames(np.eye(len(space.clips))[index], times / strides).get(index, 0 * times)
        frames = frames % max(len(toes) - 1, 1) if space.spec.loop else frames
        return interpolate(toes, frames).reshape(len(phases), 2, -1, 3)


def keep_in_step(levels: Mapping[PlaybackInstance, Mapping[str, float]], row: int) -> None:
    """Record a frame of the instances that play at `levels`. All gaits share one stride, paced by those seen most."""
    gaits = [instance for instance in levels if instance.is_gait]
    # A layer sets the pace only where nothing beneath it steps.
    weights = {gait: (levels[gait].get(BASE, 0.0) + 1e-6 * len(levels[gait])) * gait.stepping for gait in gaits}
    pace = sum(weights[gait] * gait.pace * gait.rate for gait in gaits) / (sum(weights.values()) or 1.0)
    new = [instance for instance in gaits if instance.first == row]
    if new:
        leader = next((instance for instance in gaits if instance.first < row), None)
        if leader is None:
            leader = _heaviest(new, levels)
            before = [instance for instance in levels if instance.first < row and levels[instance].get(BASE)]
            if before and BASE in levels[leader]:
                leader.set_off_from(_heaviest(before, levels))
        for instance in new:
            if instance is not leader:
                instance.join(leader.stride())
    for instance, uses in levels.items():
        instance.record(pace if instance.is_gait else instance.pace * instance.rate, uses)


def _heaviest(
    instances: Sequence[PlaybackInstance], levels: Mapping[PlaybackInstance, Mapping[str, float]]
) -> PlaybackInstance:
    return max(instances, key=lambda instance: levels[instance].get(BASE, -1.0))


def _landing(space: BlendSpace) -> float | None:
    """Return how many strides after a blend's first event the first foot lands, or None if the space has no gait.

    A space syncs on markers or on whichever foot suits it, so only this can be compared between spaces.
    """
    found = []
    for index, clip in enumerate(space.clips if space.spec.loop else ()):
        if (events := space.sync.events(index)) and not _fidgets(clip):
            last, spans = len(clip.pose) - 1, clip.contacts[0] if clip.contacts else []
            down = max(spans, key=lambda span: span[1] - span[0])[0] / last if spans else events[0][0]
            found.append(cmath.exp(2j * math.pi * (down - events[0][0]) * space.strides[index]))
    return cmath.phase(sum(found)) / (2 * math.pi) if found else None


def _fidgets(clip: AnalyzedClip) -> bool:
    """Return whether a clip only shifts a foot now and then, and so must not pace a walk."""
    down = sum(up - landed for spans in clip.contacts for landed, up in spans)
    return clip.travel.stands and down > IDLE_DUTY * len(clip.contacts) * (len(clip.pose) - 1)
