"""Where the character is while a graph is stepped through: roaming free, or on a curve."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..maths import ground
from ..maths.ground import UP, YAW
from ..modifiers.terrain import Heights
from ..paths.curve import PIVOT, PathCurve
from ..paths.following import SHUFFLE, delivered, motion_of, pivot_of, root_height, shortfalls, with_surge
from ..playback.player import Playback, Player, steps_of
from ..playback.sequence import Route
from ..space.space import BlendSpace

_SIDESTEP = 0.1  # Body sizes within which the body turns to a new travel angle.
_PAST_THE_END = 0.25  # Body sizes.


class Roaming:
    """It moves by steady motion, which is cheap, and is told from time to time where the real steps have led."""

    def __init__(self, start: np.ndarray, fps: float) -> None:
        self.start, self.speed, self._fps = start, 0.0, fps
        self.placement, self._known, self._drift = start, start, np.zeros(4)

    @property
    def root(self) -> np.ndarray:
        return self.placement

    def top_speed(self) -> float:
        return math.inf

    def aim(self, step: np.ndarray, gait: complex) -> None:
        """Take this frame's (4,) step. `gait` is the forward and left of the part that loops."""
        self._step, self.speed = step, math.hypot(*step[:3]) * self._fps

    def advance(self) -> None:
        self.placement = ground.from_steps(self._step[None], self.placement)[1] + self._drift

    def correct(self, steps: np.ndarray) -> None:
        """Take the real (count, 4) steps since the last correction. A jump could cross a border twice."""
        self._known = ground.from_steps(steps, self._known)[-1]
        self._drift = (self._known - self.placement) / len(steps)


class Following:
    def __init__(self, points: np.ndarray, heights: Heights | None, spaces: Sequence[BlendSpace]) -> None:
        """The first of the `spaces` that may play carries the travel."""
        self._size, self._fps = spaces[0].skeleton.size, spaces[0].spec.fps
        self._root = np.array([0.0, 0.0, root_height(spaces[0].clip_set), 0.0])
        self._closed = bool(np.linalg.norm(points[0] - points[-1]) < 1e-4 * self._size)
        laps = 3 if self._closed else 1  # The middle one of three has no ends.
        pivot = pivot_of(Player(max(spaces, key=lambda space: len(space.clips))))
        self._curve = PathCurve(points, self._size, heights, pivot, laps)
        self.length, self._from = self._curve.length / laps, 0.0
        if self._closed:
            # There and back again, it would set off in the middle of turning round.
            turned = 3 * PIVOT * self._size
            self._from = self.length + turned * any(abs(at - self.length) < turned for at in self._curve.doubles_back)
            self._turn = 2 * np.pi * round((self._heading(self.length) - self._heading(0.0)) / (2 * np.pi))
        self.distance = self.speed = self._sideways = 0.0
        self._rows: list[tuple[float, ...]] = []  # distance, travel angle, the step, and the part of it that is taken
        self._place()

    @property
    def root(self) -> np.ndarray:
        """The root's (4,) placement. `placement` is on the curve."""
        return self.placement + self._root

    def outputs(self) -> tuple[float, float, float, float, bool]:
        """Return those of a Follow Curve node."""
        turn_rate, remaining = math.degrees(self._bend * self.speed), max(self.length - self.distance, 0.0)
        return turn_rate, math.degrees(self._slope), self.distance, remaining, not remaining

    def top_speed(self) -> float:
        """Return the most m/s to ask of a space. Slower than a shuffle, its feet would not step round."""
        return max(self._curve.step(self._along(), math.inf, self._fps) * self._fps, SHUFFLE * self._size)

    def aim(self, step: np.ndarray, gait: complex) -> None:
        self._step = step
        if gait:  # A gait that goes sideways or backwards turns the body, and still goes along the curve.
            turn = math.remainder(math.atan2(gait.imag, gait.real) - self._sideways, math.tau)
            self._sideways += turn * (min(abs(gait) / (_SIDESTEP * self._size), 1.0) if self._rows else 1.0)
        flat = step[0] * math.cos(self._sideways) + step[1] * math.sin(self._sideways)
        wanted = flat * (math.hypot(*step[:3]) / math.hypot(*step[:2]) if gait and flat else 1.0)
        taken = self._curve.step(self._along(), wanted, self._fps)
        self.speed, self._taken = taken * self._fps, taken / wanted if wanted else 1.0
        if not self._rows:
            self._place()

    def advance(self) -> None:
        self._rows.append((self.distance, self._sideways, *self._step, self._taken))
        self.distance += self.speed / self._fps
        self._place()

    def braked(self, playback: Playback) -> Playback:
        """Return `playback` with shorter steps wherever it played faster than the character could go."""
        taken = np.array([row[-1] for row in self._rows[playback.first : playback.first + len(playback)]])
        return (
            replace(playback, stride_scale=np.column_stack([taken, taken, np.ones(len(taken))]))
            if taken.min() < 1
            else playback
        )

    def route(self, playbacks: Sequence[Playback]) -> Route:
        distances, sideways = np.array(self._rows)[:, :2].T
        steps = ground.rotated(steps_of({s: s.parts() for s in playbacks}, len(distances))[0], -sideways[:-1])[:, 0]
        return self._route(with_surge(distances, steps, self._fps), sideways).raised(self._root[UP])

    def warnings(self, first_frame: int, spaces: Sequence[BlendSpace]) -> list[str]:
        table = np.array(self._rows)
        (distances, sideways), steps = table[:, :2].T, table[:, 2:6]
        wanted = motion_of(self._route(distances, sideways), self._fps)
        given = wanted.copy()
        given[:, 1], given[:, 3] = steps[:, YAW] * self._fps, np.arctan2(steps[:, UP], np.hypot(*steps[:, :2].T))
        given = delivered(max(spaces, key=lambda space: bool(space.warper)), wanted, given)
        axes = [axis for space in spaces for axis in space.axes]
        found = [miss.message(first_frame, axes) for miss in shortfalls(wanted, given, distances, self._fps)[:12]]
        if not self._closed and distances[-1] > self.length + _PAST_THE_END * self._size:
            found.append(
                f"The curve ends on frame {first_frame + int((distances >= self.length).argmax())}, and the character "
                "goes straight on. To stop it there, set a state when Follow Curve's Remaining is small."
            )
        return found

    def _route(self, distances: np.ndarray, sideways: np.ndarray) -> Route:
        laps = np.floor(distances / self.length) * self._closed
        along = distances - laps * self.length + self._from
        route = self._curve.route(along)
        route.path[:, :2] += route.tangents[:, :2] * (along - np.clip(along, 0, self._curve.length))[:, None]
        route.path[:, YAW] += (laps * self._turn if self._closed else 0.0) - sideways
        return route

    def _heading(self, distance: float) -> float:
        return float(self._curve.bearing(self._from + distance)[0][YAW])

    def _along(self) -> float:
        return self.distance % self.length + self._from if self._closed else self.distance

    def _place(self) -> None:
        along = self._along()
        self.placement, self._slope, self._bend = self._curve.bearing(along)
        if beyond := along - min(max(along, 0.0), self._curve.length):
            self.placement[:2] += ground.rotated(np.array([beyond * math.cos(self._slope), 0.0]), self.placement[YAW])
            self._slope = self._bend = 0.0
        self.placement[YAW] -= self._sideways
