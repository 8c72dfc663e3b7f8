"""Where the root goes and where the feet land, as functions of time in seconds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..maths.smoothing import ease
from ..maths.vectors import stacked
from .body import ANKLE, BALL, HEEL, HIPS, SIDES
from .shapes import pitch, turned, yaw
from .styles import STAND, STEP, GaitStyle, between

GRAVITY = 9.81
_BANK = 0.5  # The share of the lean that would balance an acceleration; all of it looks like a motorcycle.
# In a lean the feet go out as far as the hips go in, so both keep near the root's speed. Setting off leans mostly
# from the waist, since the feet trail already.
LEAN_SHIFT = HIPS[2] * np.array([0.5, 0.15, 0.0])
_TICKS = 600  # Samples of the root's path in a stride.


@dataclass(frozen=True, eq=False)
class Course:
    """The root's path, finely sampled from before the clip starts until after it ends."""

    times: np.ndarray  # (ticks,) evenly spaced
    speeds: np.ndarray  # (ticks,) m/s along the ground
    yaws: np.ndarray  # (ticks,)
    travel_angle: float = 0.0
    slope: float = 0.0  # the ground is a plane through the origin that rises towards -Y

    def yaw_at(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.times, self.yaws)

    def place_at(self, times: np.ndarray) -> np.ndarray:
        """Return (..., 3) places in the world."""
        return self._sample(self._travelled, times) - self._sample(self._travelled, np.zeros(()))

    def bank_at(self, times: np.ndarray) -> np.ndarray:
        """Return (..., 3) sideways metres per metre of height, in the root's frame, that lean into an acceleration."""
        return turned(yaw(-self.yaw_at(times)), self._sample(self._acceleration, times)) * (_BANK / GRAVITY)

    @cached_property
    def ground(self) -> np.ndarray:
        """(3, 3) from level ground to this ground."""
        return pitch(-self.slope)

    @cached_property
    def _velocity(self) -> np.ndarray:
        heading = np.radians(self.yaws + self.travel_angle)
        return stacked(np.sin(heading), -np.cos(heading), 0.0) @ self.ground.T * self.speeds[:, None]

    @cached_property
    def _travelled(self) -> np.ndarray:
        return (np.cumsum(self._velocity, axis=0) - self._velocity / 2) * (self.times[1] - self.times[0])

    @cached_property
    def _acceleration(self) -> np.ndarray:
        return np.gradient(self._velocity, self.times[1] - self.times[0], axis=0)

    def _sample(self, vectors: np.ndarray, times: np.ndarray) -> np.ndarray:
        return stacked(*(np.interp(times, self.times, column) for column in vectors.T))


@dataclass(frozen=True, eq=False)
class Steps:
    """Parallel arrays over footprints: the left foot's in order, then the right's."""

    side: np.ndarray  # 1 for left, -1 for right
    land: np.ndarray  # when the foot first touches
    flat: np.ndarray  # when all of it is down
    rise: np.ndarray  # when it starts to peel off
    lift: np.ndarray  # when it leaves
    strike: np.ndarray  # its pitch at `land`
    push: np.ndarray  # its pitch at `lift`
    snap: np.ndarray
    place: np.ndarray  # (steps, 3) the ground below the ankle
    yaw: np.ndarray

    def latest(self, times: np.ndarray) -> np.ndarray:
        """Return the (count, 2) steps that each foot is on or has just left, at (count,) times."""
        feet = [np.flatnonzero(self.side == side) for side in SIDES]
        return stacked(*(foot[np.searchsorted(self.land[foot][1:], times + 1e-9)] for foot in feet))

    def pitch_at(self, times: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Return the (...) pitches, heel up, of the feet that are on `step` at `times`."""
        landing = np.maximum((self.flat[step] - times) / (self.flat - self.land)[step], 0.0)
        leaving = np.maximum((times - self.rise[step]) / (self.lift - self.rise)[step], 0.0)
        return self.strike[step] * landing**2 * (1.5 - 0.5 * landing) + self.push[step] * leaving ** self.snap[step]


@dataclass(frozen=True, eq=False)
class GaitPlan:
    duration: float
    loop: bool
    course: Course
    steps: Steps
    period: float  # of a stride
    beat: float  # a moment when the left foot is half way through its stance
    gait: GaitStyle
    efforts: np.ndarray  # (ticks,) along the course: 0 standing, 1 in `gait`

    def effort_at(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.course.times, self.efforts)

    def style_at(self, times: np.ndarray) -> GaitStyle:
        return between(STAND, self.gait, self.effort_at(times))

    def phase_at(self, times: np.ndarray) -> np.ndarray:
        """Return radians round the stride: 0 over the left foot, pi over the right."""
        return 2 * np.pi * (times - self.beat) / self.period

    def planted(self, times: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the ankles' (..., 3) places and feet's (..., 3, 3) turns in the root's frame, and the toes' pitches.

        A foot rocks down over the heel, lies flat, and peels off over the ball.
        """
        angle, into_root = self.steps.pitch_at(times, step), yaw(-self.course.yaw_at(times))
        flat = into_root @ self.course.ground @ yaw(self.steps.yaw[step])
        foot, pivot = flat @ pitch(angle), np.where(angle[..., None] > 0, BALL, HEEL)
        below = turned(into_root, self.steps.place[step] - self.course.place_at(times))
        return below + turned(flat, pivot) + turned(foot, ANKLE - pivot), foot, -np.maximum(angle, 0.0)


def stand(duration: float, gait: GaitStyle = STAND) -> GaitPlan:
    times = _ticks(duration, duration)
    course = Course(times, np.zeros_like(times), np.zeros_like(times))
    steps = _steps(course, SIDES, np.zeros(2), duration, between(STAND, STAND, np.zeros(2)))
    steps = _held(steps, slice(None), slice(None), duration)
    return GaitPlan(duration, True, course, steps, duration, duration / 4, gait, np.ones_like(times))


def cycle(
    gait: GaitStyle, period: float, speed: float, turn_rate: float = 0.0, travel_angle: float = 0.0, slope: float = 0.0
) -> GaitPlan:
    """Return one stride that starts as the ball of the left foot comes down."""
    times = _ticks(period, period)
    course = Course(times, np.full_like(times, speed), turn_rate * times, travel_angle, slope)
    beat = _beat(gait, period)
    sides, middles = _alternating(beat - period, period, 7, 1.0)
    steps = _steps(course, sides, middles, period, between(gait, gait, np.zeros(len(sides))))
    return GaitPlan(period, True, course, steps, period, beat, gait, np.ones_like(times))


def start(gait: GaitStyle, period: float, speed: float, duration: float, ramp: float, turn: float = 0.0) -> GaitPlan:
    """Return a start that reaches `speed` in `ramp` seconds, and ends on the first pose of its gait's cycle."""
    times = _ticks(duration, period)
    beat = duration + _beat(gait, period)
    # The first foot to move is the first that has time to shed its weight.
    count = int((beat + 0.3 * period - 0.2) // (period / 2))
    sides, middles = _alternating(beat - count * period / 2, period, count + 4, (-1.0) ** count)
    first_lift = middles.min() + 0.3 * period
    setting_off = (times - first_lift + 0.18) / ramp
    efforts = ease(times / (first_lift + 0.5 * ramp))
    course = Course(times, speed * ease(setting_off), turn * ease((times - first_lift + 0.2) / (0.95 * period)))
    style = between(STAND, gait, ease(np.interp(middles + 0.2 * period, times, setting_off)) ** 0.6)
    # The first steps are short, so they land flatter and more nearly under the hips.
    paced = between(STAND, gait, np.interp(middles - 0.1 * period, times, ease(setting_off)))
    style = replace(style, ahead=paced.ahead, strike=paced.strike)
    steps = _steps(course, sides, middles, period, style)
    standing = np.searchsorted(-sides, -SIDES)
    still = stand(duration).steps
    steps.place[standing], steps.yaw[standing] = still.place, still.yaw
    return GaitPlan(duration, False, course, _held(steps, standing, [], duration), period, beat, gait, efforts)


def pivot(duration: float, yaws: Sequence[float]) -> GaitPlan:
    """Return a turn on the spot whose footprints face `yaws`, the inside foot's first. The last two face the end."""
    lead, rest = 0.22, 0.3  # Seconds to shift the weight before the first step, and to settle after the last.
    period = (duration - lead - rest) / ((len(yaws) - 1) / 2 + 1 - STEP.duty)
    times = _ticks(duration, period)
    inside = float(np.sign(yaws[-1]))
    first = lead - STEP.duty * period / 2
    sides, middles = _alternating(first, period, len(yaws) + 2, inside)
    facings = np.array([0.0, 0.0, *yaws])[np.argsort(np.argsort(middles))]
    course = Course(times, np.zeros_like(times), yaws[-1] * ease((times - 0.08) / (duration - rest - 0.08)))
    style = between(STEP, STEP, np.zeros(len(sides)))
    style = replace(style, width=np.where((facings == 0) | (facings == yaws[-1]), STAND.width, 0.14))
    steps = _steps(course, sides, middles, period, style, facings)
    steps = _held(steps, np.argsort(middles)[:2], np.argsort(middles)[-2:], duration)
    efforts = ease(times / 0.35) * ease((duration - times) / 0.5)
    return GaitPlan(duration, False, course, steps, period, first + (inside < 0) * period / 2, STEP, efforts)


def _ticks(duration: float, period: float) -> np.ndarray:
    return np.arange(-2 * _TICKS, (duration / period + 3) * _TICKS) * (period / _TICKS)


def _beat(gait: GaitStyle, period: float) -> float:
    """Return the seconds from the ball of a foot coming down to the middle of its stance."""
    return gait.duty * period * (0.5 - gait.settle * (gait.strike < 0))


def _alternating(first: float, period: float, count: int, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the sides and the middles of `count` stances, in the order of `Steps`."""
    sides = side * (-1.0) ** np.arange(count)
    order = np.argsort(-sides, kind="stable")
    return sides[order], first + order * period / 2


def _steps(
    course: Course,
    sides: np.ndarray,
    middles: np.ndarray,
    period: float,
    style: GaitStyle,
    facings: np.ndarray | None = None,
) -> Steps:
    """Put each foot beside where the root will be in the middle of its stance."""
    stance = style.duty * period
    land, lift = middles - stance / 2, middles + stance / 2
    heading = course.yaw_at(middles) if facings is None else facings
    offset = turned(yaw(style.facing), stacked(sides * style.width, -style.ahead, 0.0))
    offset = offset - course.bank_at(middles) * LEAN_SHIFT
    place = course.place_at(middles) + turned(course.ground @ yaw(heading), offset)
    flat, rise = land + style.settle * stance, lift - style.peel * stance
    yaws = heading + style.facing + sides * style.toe_out
    return Steps(sides, land, flat, rise, lift, style.strike, style.push, style.snap, place, yaws)


def _held(steps: Steps, before: np.ndarray | slice, after: np.ndarray | slice | list[int], duration: float) -> Steps:
    """Return `steps` with those in `before` already flat when the clip starts, and those in `after` flat to its end."""
    land, flat, rise, lift = (times.copy() for times in (steps.land, steps.flat, steps.rise, steps.lift))
    land[before], flat[before], rise[before] = -0.5, -0.4, np.maximum(rise[before], 0.04)
    rise[after], lift[after] = duration + 0.4, duration + 0.5
    return replace(steps, land=land, flat=flat, rise=rise, lift=lift)
