"""Steering a space live: from controls to requests, and the run that results.

The request runs in straight lines between knots, and the knots are the keys. So a run that is played back is the run
that was driven, and nothing has to be fitted to it afterwards.
"""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.axes import DIRECTIONS, TURNS
from ..analysis.steady_motion import queries_for
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..maths.euler import wrap
from ..maths.ground import YAW
from ..maths.smoothing import ease
from ..maths.spring import STIFFNESS
from ..playback.player import Player, smoothed
from ..playback.sequence import BlendSequence, Route, Shot, check_length
from ..space.space import BlendSpace

_STEERED = (DIRECTIONS | TURNS | {"speed"}) - {"turn_angle"}
_TICK = 0.25  # Seconds between knots while the keys stay as they are.
_FORESEEN = 4  # Knots that are planned ahead, so that a foot knows where it will land.
_BEHIND = 1.0  # Seconds of the past that are posed again with each plan, for the feet that are already down.
_CATCHING_UP = 0.2  # Seconds.
_SPEEDING, _BRAKING = 1.5, 1.0  # Seconds from standing to the top speed, and back.
_CRUISE = 0.3  # Of the top speed. The nearest example's speed is the one without sprinting.
_NEAR_ENOUGH = math.radians(2)


@dataclass(frozen=True)
class Controls:
    ahead: float = 0.0  # from -1 to 1, away from the viewer
    left: float = 0.0
    sprint: bool = False
    view: float = 0.0  # the heading in which the viewer looks


@dataclass(frozen=True)
class Going:
    velocity: complex = 0j  # forward + i left, in m/s
    turn_rate: float = 0.0


@dataclass(frozen=True)
class Handling:
    """What a space can do, in core units."""

    cruise: float
    top: float
    turn_rates: tuple[float, float]  # the hardest right and left
    sidesteps: bool

    @classmethod
    def of(cls, player: Player) -> Handling:
        space, names = player.space, {axis.name for axis in player.space.axes}
        speed, turn_rate, direction, _ = player.solve(space.positions).motion.T
        if not space.spec.loop or space.spec.additive or space.spec.joints or not names & _STEERED or speed.max() <= 0:
            raise BlendSpaceError(
                f'"{space.spec.name}" cannot be steered. Choose a space of gaits that loop, with a speed, turn rate, '
                "direction or trajectory axis."
            )
        moving = speed > 0.05 * speed.max()
        cruise = speed[moving][np.abs(speed[moving] - _CRUISE * speed.max()).argmin()]
        turn_rates = (min(turn_rate.min(), 0.0), max(turn_rate.max(), 0.0)) if names & TURNS & _STEERED else (0.0, 0.0)
        sidesteps = bool(names & DIRECTIONS) and bool((np.abs(wrap(direction[moving])) > math.pi / 6).any())
        if space.warps:
            ranges = dict(zip((axis.name for axis in space.axes), space.ranges.tolist(), strict=True))
            turn_rates = tuple(ranges.get("turn_rate", turn_rates))
            sidesteps |= "velocity_left" in ranges or np.ptp(ranges.get("travel_angle", [0])) > math.pi / 3
        return cls(round(float(cruise), 3), float(speed.max()), turn_rates, sidesteps)

    def steer(self, going: Going, heading: float, controls: Controls, seconds: float) -> Going:
        """Return how to be going `seconds` later.

        A character that can step sideways turns to where the viewer looks. Any other turns to where it is sent.
        """
        stick = complex(controls.ahead, controls.left)
        sent = controls.view + cmath.phase(stick)
        goal = complex(min(abs(stick), 1.0) * (self.top if controls.sprint else self.cruise))
        off = math.remainder((controls.view if self.sidesteps else sent) - heading, math.tau)
        # What it turns while the rate goes there, and then back to nothing, is what is left to turn.
        turn_rate = off / seconds - going.turn_rate / 2 if stick else 0.0
        turn_rate = float(np.clip(turn_rate, *self.turn_rates)) * (abs(turn_rate) * seconds > _NEAR_ENOUGH)
        if self.sidesteps:
            goal *= cmath.exp(1j * (sent - heading - (going.turn_rate + turn_rate) * seconds / 2))
        gap = goal - going.velocity
        most = self.top * seconds / (_SPEEDING if abs(goal) > abs(going.velocity) else _BRAKING)
        ticks = math.ceil(abs(gap) / most - 1e-9)  # Equal parts lie on one line, which needs two keys.
        return Going(going.velocity + gap / ticks if ticks > 1 else goal, turn_rate)


class Run:
    """A drive in progress. Frames are the scene's."""

    def __init__(
        self, space: BlendSpace, asked: np.ndarray, first: int, start: int, smoothing: np.ndarray, standing: bool
    ) -> None:
        """`asked` is the (frames, axes) request from frame `first`, whose last row lasts. Steering takes over its axes
        at frame `start`; if `standing`, the character has stood until then."""
        self._player, self._smoothing, self._fps = Player(space), smoothing, space.spec.fps
        self.handling = Handling.of(self._player)
        self.steered = np.array([axis.name in _STEERED for axis in space.axes])
        self._first, self.start, self.frame = first, start, start
        self._asked, self._tick = asked.copy(), max(round(_TICK * self._fps), 1)
        self._controls, self._going = Controls(), Going()
        self._grow(start)
        if standing:
            self._asked[:, self.steered] = self._query(Going(), self.request)[self.steered]
        else:
            speed, turn_rate, direction, _ = self._player.solve(self.request[None]).motion[0]
            self._going = Going(cmath.rect(speed, direction), turn_rate)
        self._knots, self._next = [start], self._going
        self.shot = self._shot(first, start + 2, None)
        self._plan()

    @property
    def request(self) -> np.ndarray:
        return self._asked[self.frame - self._first].copy()

    @property
    def placement(self) -> np.ndarray:
        return self.shot.sequence.path[self.frame - self.shot.first]

    def advance(self, controls: Controls, frames: int = 1) -> None:
        """Drive on. A key counts at once, and a turn of the view at the next knot."""
        pressed, self._controls = replace(controls, view=self._controls.view) != self._controls, controls
        if pressed:
            self._plan()
        for _ in range(frames):
            self.frame += 1
            if self.frame == self._knots[-1] + self._tick:
                self._plan()

    def stop(self) -> None:
        """Let go of the controls, and go on until the request has come to rest."""
        self.advance(Controls(), 0)
        while self._going != Going():
            self.advance(Controls())

    def keys(self) -> dict[int, np.ndarray]:
        """Return, by the index of each steered axis, its (keys, 2) frames and values. They are linear."""
        frames, found = np.unique([*self._knots, self.frame]), {}
        for column in np.flatnonzero(self.steered).tolist():
            values = self._asked[frames - self._first, column]
            bends = np.abs(np.diff(np.diff(values) / np.diff(frames), prepend=np.inf, append=0.0)) > 1e-8
            found[column] = np.column_stack([frames, values])[bends]
        return found

    def _plan(self) -> None:
        """Put a knot on this frame, and lay out the next few as if the controls stayed as they are."""
        part, was, seconds = (self.frame - self._knots[-1]) / self._tick, self._going, self._tick / self._fps
        self._going = going = Going(
            (1 - part) * was.velocity + part * self._next.velocity,
            (1 - part) * was.turn_rate + part * self._next.turn_rate,
        )
        self._knots.append(self.frame)
        # Smoothing has still to deliver a part of the turn that was asked for.
        lag = 2 * self._smoothing[[axis.name in TURNS for axis in self._player.space.axes]].max(initial=0) / STIFFNESS
        turning = self.shot.sequence.playbacks[0].solved.motion[self.frame - self.shot.first, 1]
        heading, last = self.placement[YAW] + lag * turning, self.frame + _FORESEEN * self._tick
        self._grow(last)
        for row in range(self.frame - self._first, last - self._first, self._tick):
            before, going = going, self.handling.steer(going, heading, self._controls, seconds + lag)
            heading += (before.turn_rate + going.turn_rate) * seconds / 2
            line = np.linspace(self._asked[row], self._query(going, self._asked[row]), self._tick + 1)
            self._asked[row : row + self._tick + 1, self.steered] = line[:, self.steered]
            if row == self.frame - self._first:
                self._next = going
        since = max(self.frame - round(_BEHIND * self._fps), self.shot.first)
        earlier, self.shot = self.shot, self._shot(since, last, self.shot.sequence.path[since - self.shot.first])
        self._keep_footing(earlier)

    def _keep_footing(self, earlier: Shot) -> None:
        """A new plan would put the feet elsewhere. They stay where they were seen, and catch up while in the air."""
        was, now = earlier.sequence.evaluator.targets, self.shot.sequence.evaluator.targets
        row = self.frame - self.shot.first + self.shot.sequence.lead_in
        if was and now and self._player.space.spec.extraction is None:
            off = was.world[self.frame - earlier.first + earlier.sequence.lead_in] - now.world[row]
            airborne = np.cumsum(~now.down & (np.arange(len(now.toes)) > row)[:, None], axis=0)
            moved = now.world + off * (1 - ease(airborne / (_CATCHING_UP * self._fps)))[..., None]
            now.toes[:] = ground.seen_from(now.root[:, None], moved)

    def _query(self, going: Going, before: np.ndarray) -> np.ndarray:
        """Return the (axes,) request for `going`, within the examples' reach, and the short way round from `before`."""
        axes = self._player.space.axes
        wraps = np.array([axis.wraps for axis in axes])
        direction = cmath.phase(going.velocity) if going.velocity else before[wraps].sum()
        query = queries_for(axes, np.array([[abs(going.velocity), going.turn_rate, direction, 0.0]]), before)[0]
        query = np.where(self.steered, query, before)
        nearest = self._player.solve(query[None]).nearest[0]
        if any(axis.differs(*pair) for axis, *pair in zip(axes, nearest, query, strict=True)):
            query = nearest
        return np.where(wraps, before + wrap(query - before), query)

    def _grow(self, frame: int) -> None:
        check_length(frame - self._first)
        self._asked = np.pad(self._asked, ((0, max(frame - self._first + 1 - len(self._asked), 0)), (0, 0)), "edge")

    def _shot(self, first: int, last: int, start: np.ndarray | None) -> Shot:
        """The phase comes from the whole run, as it will in playback. Only these frames get a path and poses."""
        self._grow(last)
        asked, rows = self._asked[: last - self._first + 1], slice(first - self._first, None)
        whole = self._player.play(smoothed(self._player.space.axes, asked, self._smoothing, self._fps))
        cut = {name: getattr(whole, name)[rows] for name in ("solved", "phase", "clock", "level")}
        sequence = BlendSequence([replace(whole, **cut)], start=start)
        if (
            sequence.evaluator.targets is None
        ):  # Only a route plants the feet of one who stands, which the next plan starts from.
            sequence = BlendSequence(sequence.playbacks, route=Route(sequence.path, np.zeros((sequence.frames, 3))))
        return Shot(sequence, first)
