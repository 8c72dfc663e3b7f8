"""What to warp a blend by, so that it delivers a request that its examples do not reach.

Real examples come first: inside their hull a warp is nothing, but for speeds below the slowest gait. The figures are
those of real gaits. docs/warping.md has them, with their sources.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np

from ..analysis.measures import WHOLE
from ..analysis.profile import foot_points
from ..analysis.steady_motion import MOTION, VELOCITY, motion_at, queries_for
from ..maths import ground
from ..maths.smoothing import ease
from ..modifiers.warp import GRAVITY, MOST_BALANCE, shuffling
from .clip_set import ClipSet
from .derived_clips import backwards, in_step_with, standing
from .directions import into_arc
from .layout import Layout
from .mixing import WeightedClip
from .orientation_warp import HALF_ARC, HALVES, SHUFFLE_FROM, SHUFFLE_RATE, OrientationWarp
from .spec import BlendSpaceSpec
from .warping import FASTEST, HILL, MOST_SLOPE, MOST_TURN_RATE, UNWARPED, WARP, is_warped, most_turn_rate, skew

_SLOWEST = 0.25  # Times the slowest gait's speed, where there is no idle to slow down to.
_PLODDING = 0.08  # Body sizes a second. What is slower turns on the spot, and is no gait.
_DUTIES, _LEAST_RATES = (0.35, 0.5), (0.85, 0.65)  # A run cannot hang in the air, so it slows less than a walk.
_LIFTING = 0.4  # A walk's short steps are lower, but less so by this power, as the toes must still clear the ground.
_WALKING = 0.85  # The part of a run's speed that is gone by the time that it is as upright as the idle.
_SETTLED = 0.3  # Of the slowest gait's speed, or of a brisk walk's. From there on, none of an idle's stance is left.
_CREEPING = 0.03  # The same. Under that, a cycle gets as long as the idle, so that it ends up as the idle.
_ASIDE = np.radians(45)  # Off its examples' directions, from which a body on more legs keeps to its slowest gait.
_STEPPING_ROUND = 0.55  # The part of a gait's step height with which a character turns on the spot.
_TURNING = np.radians(25)  # A second: the turn from which it does so in full.
_MOST_A_STRIDE = np.radians(100)  # Of turn. The hips' joints allow about a quarter of it, each way, for each foot.
_OUTER_FOOT = 0.75  # Of the gait's speed: the most that a turn adds to a foot that stands far out, as a spider's does.
_EASY_STRIDE = 1.5  # Leg lengths: a plain walk's. Legs that only shuffle have that much to turn with too.
_FROUDE = 0.45  # Times the root of gravity times body size: where walking gives way to running.
_NOTHING, _ROUNDING = 1e-6, 1e-4


def can_warp(spec: BlendSpaceSpec, clip_set: ClipSet, paced: np.ndarray) -> bool:
    """Return whether a space has gaits to warp, on a whole body whose feet it may place."""
    whole = spec.loop and not spec.additive and not spec.joints
    return bool(spec.warp.enabled and whole and clip_set.feet and _gaits(clip_set, paced).any())


def _gaits(clip_set: ClipSet, paced: np.ndarray) -> np.ndarray:
    least = _PLODDING * clip_set.profile.size
    return paced & [np.hypot(*clip.covered[-1, :2]) > least * clip.duration for clip in clip_set.clips]


def _shortest_leg(clip_set: ClipSet) -> float:
    """Return the metres from a hip to its toe at rest."""
    rests, feet = clip_set.skeleton.rest_world, clip_set.feet
    hips = rests[[foot.leg[0] if len(foot.leg) > 1 else clip_set.profile.hips for foot in feet], :3, 3]
    return float(np.linalg.norm(foot_points(feet, rests[None])[0] - hips, axis=1).min())


class Warper:
    def __init__(self, spec: BlendSpaceSpec, clip_set: ClipSet, layout: Layout, paced: np.ndarray) -> None:
        self.settings, self._layout, self._axes = spec.warp, layout, spec.axes
        self._gaits, self.idles = _gaits(clip_set, paced), ~paced
        clips = clip_set.clips
        self._own_speeds = np.array([np.linalg.norm(c.covered[-1, :3]) / (c.duration or 1.0) for c in clips])
        self._column = {axis.name: index for index, axis in enumerate(spec.axes)}
        self._by_velocity = self._column.keys() >= VELOCITY
        self._has = {name: name in self._column or (self._by_velocity and name in MOTION[::2]) for name in MOTION}
        self.has_speed, self.goes_one_way, self._is_biped = self._has["speed"], False, len(clip_set.feet) <= 2
        self._backwards, self._standing = cache(backwards), cache(partial(standing, clip_set))
        motion = self._motion(layout.positions)
        speeds = motion[:, 0] if self.has_speed else self._own_speeds
        self.answers = self._can_answer(spec) and speeds.min() >= 0 and speeds[self._gaits].min() > 0
        self.ranges, self.has_halves = layout.ranges, False
        if not self.answers:
            return

        slowest = int(np.where(self._gaits, speeds, np.inf).argmin())
        self._slowest, self._fastest = speeds[slowest], speeds.max()
        self._lifting = np.interp(clips[slowest].duties.mean(), _DUTIES, (0.0, _LIFTING))
        self._least_rate = np.interp(clips[slowest].duties.mean(), _DUTIES, _LEAST_RATES)
        # The fastest that a body of this size walks, on the axis's own scale.
        self._brisk_walk = (
            _FROUDE * np.sqrt(GRAVITY * clip_set.profile.size) * self._slowest / self._own_speeds[slowest]
        )
        self._running = np.interp(self._slowest / self._brisk_walk, (1.0, FASTEST), (0.0, 1.0)) * self._is_biped
        gait = clips[slowest]
        radius = np.linalg.norm(gait.toes[..., :2].mean(axis=0), axis=1).max()
        seconds = np.array([(clip.duration or 1.0) / clip.strides for clip in clips])
        strides = np.maximum(self._own_speeds * seconds, _EASY_STRIDE * _shortest_leg(clip_set))
        most_a_stride = np.minimum(_MOST_A_STRIDE, _OUTER_FOOT * strides / radius)
        self.stride_seconds, self.most_a_stride = seconds[slowest], most_a_stride[slowest]
        # (examples,) radians a second that each can be turned by at its own cadence. An idle steps as the slowest gait.
        self._turn_rates = (most_a_stride / seconds)[np.where(self._gaits, np.arange(len(clips)), slowest)]
        idling = max((clip.duration for clip, idles in zip(clips, self.idles, strict=True) if idles), default=0.0)
        self._idling_rate = gait.duration / idling if idling else self._least_rate
        fastest_turns = np.outer([-1, 1], motion[paced & ~self._gaits, 1]).max(axis=1, initial=0.0)
        self._on_the_spot = fastest_turns * (fastest_turns > _TURNING / 2)  # to the right and to the left
        self._orientation = OrientationWarp(motion[:, 2], self._gaits, self._is_biped, spec.warp)
        self._lacks_directions = self._has["travel_angle"] and not self._orientation.goes_all_round
        self.goes_one_way = self._orientation.goes_one_way
        layout.give_way_on("turn_rate", "slope", *["travel_angle"] * self._lacks_directions)
        if spec.warp.grows_ranges:
            self.ranges = self._grown(speeds.min())
        farthest = np.abs(self._motion(self.ranges.T)[:, 2]).max()
        self.has_halves = (
            self.has_speed and self._lacks_directions and self._orientation.has_halves and farthest > HALF_ARC
        )
        if spec.warp.half and "travel_angle" in self._column:
            self.ranges = self.ranges.copy()
            self.ranges[self._column["travel_angle"]] = HALVES[spec.warp.half] + np.array([-HALF_ARC, HALF_ARC])

    def solve(
        self, queries: np.ndarray, stepping: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return, for (count, axes) queries, the nearest points that a warp reaches, (count, examples) shares, the
        part of each share that goes backwards, and the (count,) `WARP`s.

        Where `stepping` is 1, the feet take brisk steps however slowly the body goes.
        """
        queries = self._clamped(queries)
        speed, turn_rate, direction, slope = self._motion(queries).T
        if self._lacks_directions and self.has_speed and not self._is_biped:  # No animal gallops sideways or backwards.
            aside = ease(self._orientation.beyond(direction) / _ASIDE)
            speed = np.minimum(speed, FASTEST * (self._fastest + aside * (self._slowest - self._fastest)))
        slow_rate, source_speed = self._slowed(speed, turn_rate, stepping)
        source = np.column_stack([source_speed, turn_rate / slow_rate, direction, slope])
        warps, backward = np.full(len(queries), UNWARPED), np.zeros((len(queries), len(self._gaits)))
        if self._lacks_directions:
            briskness = (source_speed if self.has_speed else self._slowest) / self._brisk_walk
            edge, reached, shares, backward = self._orientation.solve(
                partial(self._nearest, queries), source, briskness, warps
            )
        else:
            edge, reached, shares = self._nearest(queries, source, slice(None))

        own_speed = reached[:, 0] if self.has_speed else np.abs(shares) @ self._own_speeds
        speed, source_speed = (speed, source_speed) if self.has_speed else (own_speed, own_speed)
        speed = np.minimum(speed, FASTEST * own_speed * slow_rate)
        most_turn = np.maximum(most_turn_rate(speed), np.abs(reached[:, 1]))
        turn_rate = np.clip(turn_rate, -most_turn, most_turn)
        warps["slope"] = np.clip(slope, *_widened(reached[:, 3], MOST_SLOPE)) - reached[:, 3]

        # Speed is the product of three factors. Whatever quickens the steps takes as much off their length.
        moves = own_speed > _NOTHING
        amplitude = np.where(moves, np.minimum(source_speed / np.maximum(own_speed, _NOTHING), 1.0), 1.0)
        stretch = np.where(moves, speed / np.maximum(slow_rate * own_speed * amplitude, 1e-30), 1.0)
        # A leg that already reaches into a turn, up a slope or to the side has less to spare for a longer stride.
        spent = np.abs(speed * turn_rate) / (GRAVITY * np.tan(MOST_BALANCE)) + np.abs(warps["slope"]) / MOST_SLOPE
        spare = np.maximum(1 - spent - np.abs(np.sin(warps["leg_yaw"])), 0.0)
        faster = np.maximum(stretch, 1.0) ** (1 - self.settings.stride * spare)
        gait, idle = shares @ self._gaits, shares @ self.idles
        # The idle's stance gives way as the body gets going. On the spot it stays, with the gait's steps added to it.
        going = ease(speed / (_SETTLED * min(self._slowest, self._brisk_walk))) if self.has_speed else 0 * speed
        seen = np.where((idle > 0) & self.has_speed, (idle + gait) * (1 - going), idle)
        warps["settled"] = np.where(idle > 0, 1 - seen / np.maximum(idle, 1e-30), 0.0)
        warps["upright"] = self._running * ease(idle * warps["settled"] / _WALKING)
        for name in ("leg_yaw", "hip_yaw", "turned_away"):
            warps[name] *= np.clip(1 - seen, 0.0, 1.0)
        shuffle = 1 + (SHUFFLE_RATE - 1) * shuffling(skew(warps)) * np.minimum(speed / self._slowest, 1.0)
        lacking = np.abs(turn_rate - reached[:, 1] * slow_rate) * self._has["turn_rate"]
        turning = np.maximum(lacking / (np.abs(shares) @ self._turn_rates * slow_rate * shuffle), 1.0)
        quicker = faster * turning * (1 + HILL * np.abs(warps["slope"]))
        warps["play_rate"], warps["amplitude"] = slow_rate * quicker * shuffle, amplitude / shuffle
        warps["stride"] = stretch / quicker * np.cos(warps["slope"])
        own_turn = reached[:, 1] * warps["play_rate"] * warps["amplitude"]
        warps["turn_rate"] = (turn_rate - own_turn) * self._has["turn_rate"]

        warps["play_rate"] = np.where(shares[:, ~self.idles].any(axis=1), warps["play_rate"], 1.0)
        warps["stride"] = np.where(moves, warps["stride"], 1.0)
        warps["widening"] = self.settings.stance
        stepping = np.where(idle > 0, ease(gait / _SETTLED), 1.0)
        height = np.clip(warps["amplitude"] * (1 - idle * self.has_speed), _SETTLED, 1.0)
        warps["lift"] = 1 + (height**-self._lifting - 1) * stepping
        warps["extent"] = np.maximum.reduce(
            [
                (stretch - 1) / (FASTEST - 1),
                (1 - speed / self._slowest) * self.has_speed * gait / np.maximum(1 - idle, _NOTHING),
                np.abs(warps["turn_rate"]) / MOST_TURN_RATE,
                np.abs(warps["slope"]) / MOST_SLOPE,
                warps["turned_away"] / np.sin(SHUFFLE_FROM / 2),
            ]
        ).clip(max=1.0)
        for name in ("widening", "extent"):
            warps[name] *= stepping
        nearest = np.column_stack([speed, turn_rate, reached[:, 2], reached[:, 3] + warps["slope"]])
        return self._queries(nearest, edge), shares, backward, _tidied(warps)

    def parts(
        self, parts: Sequence[WeightedClip], examples: np.ndarray, backward: np.ndarray, warp: np.ndarray
    ) -> list[WeightedClip]:
        """Return what plays in place of the `parts` of some `examples`: gaits, their reverses and their standing poses.

        `warp` is one record, with (examples,) `backward`, or has a row for each frame.
        """
        if not is_warped(warp):
            return list(parts)
        gaits, idles = self._gaits[examples].tolist(), self.idles[examples].tolist()
        stepping = sum(abs(part.weights) for part in compress(parts, gaits))
        idle, amplitude = sum(part.weights for part in compress(parts, idles)), warp["amplitude"]
        # The gaits share the idles' weight. Before and after a shot's steps, those that are nearest in time do.
        says = {row: _nearest_in_time(part.weights, stepping) for row, part in enumerate(parts) if gaits[row]}
        settled = warp["settled"] * idle / (sum(says.values()) + 1e-300)
        played = []
        for row, (part, back) in enumerate(zip(parts, backward[..., examples].T, strict=True)):
            if not gaits[row]:
                played.append(part.weighing(part.weights * (1 - warp["settled"] * idles[row])))
                continue
            if np.count_nonzero(stood := part.weights * (1 - amplitude) + settled * says[row]):
                pose = replace(part, clip=self._standing(part.clip), frames=0 * part.frames, legs={}, strides=1)
                played.append(pose.weighing(stood))
            if np.count_nonzero(1 - back):
                played.append(part.weighing(part.weights * (1 - back) * amplitude, warp["ahead"]))
            if np.count_nonzero(back):
                own = in_step_with(part, self._backwards(part.clip)) if self._orientation.reverses else part
                played.append(own.weighing(part.weights * back * amplitude, warp["behind"]))
        return [part for part in played if np.count_nonzero(part.weights)]

    def strides(self, strides: np.ndarray, backward: np.ndarray, warps: np.ndarray) -> np.ndarray:
        """Return (count, examples, 4) what the (examples, 4) root motion of a stride comes to in each of `parts`."""
        if not is_warped(warps):
            return strides
        ahead, behind = (np.exp(1j * warps[way])[:, None] for way in ("ahead", "behind"))
        sign = -1 if self._orientation.reverses else 1
        flat = ground.as_complex(strides) * ((1 - backward) * ahead + backward * behind * sign)
        rest = strides[:, 2:] * (1 - backward + backward * sign)[..., None]
        warped = np.concatenate([ground.as_vectors(flat), rest], axis=-1) * warps["amplitude"][:, None, None]
        return np.where(self._gaits[:, None], warped, strides)

    def _can_answer(self, spec: BlendSpaceSpec) -> bool:
        """Return whether requests say how to move. If not, only a path that the space follows can warp it."""
        as_an_engine_would = spec.members or spec.method.dynamic or spec.method.virtual_grid or spec.solver == "faces"
        measured = [axis for axis in spec.axes if not axis.is_manual]
        known = {"turn_rate", "slope", *(VELOCITY if self._by_velocity else MOTION)}
        plain = all(axis.name in known and axis.window == WHOLE for axis in measured)
        return bool(measured) and plain and not as_an_engine_would

    def _slowed(
        self, speed: np.ndarray, turn_rate: np.ndarray, stepping: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the (count,) play rate below the slowest gait, and the speed to ask the examples for."""
        if not self.has_speed:
            return np.ones(len(speed)), speed
        rate = np.clip((speed / self._slowest) ** (1 - self.settings.stride), self._least_rate, 1.0)
        rate += (self._idling_rate - rate) * ease(1 - speed / (_CREEPING * self._slowest))
        # Clips that turn on the spot play as they are, or quicker. Without any, the slowest gait steps round.
        turning, own = np.abs(turn_rate), np.where(turn_rate < 0, *self._on_the_spot)
        rate += (1 - rate) * np.maximum(ease(turning / np.where(own, own / 2, 2 * _TURNING)), stepping)
        rate *= 1 + np.maximum(turning / np.where(own, own, np.inf) - 1, 0.0) * ease(1 - speed / self._slowest)
        stepping_round = np.maximum(ease(turning / _TURNING) * (own == 0), stepping)
        return rate, np.maximum(speed / rate, stepping_round * min(_STEPPING_ROUND * self._slowest, self._brisk_walk))

    def _nearest(self, queries: np.ndarray, motion: np.ndarray, rows: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the points that the examples reach for some `rows` of (count, 4) `motion`, their motion and shares."""
        points, shares = self._layout.solve(self._queries(motion, queries)[rows])
        return points, self._motion(points), shares

    def _grown(self, least_speed: float) -> np.ndarray:
        top = FASTEST * self._fastest
        reach = {
            "speed": (min(least_speed, _SLOWEST * self._slowest), top),
            "turn_rate": (-MOST_TURN_RATE, MOST_TURN_RATE),
            "slope": (-MOST_SLOPE, MOST_SLOPE),
        }
        ranges = []
        for axis, own in zip(self._axes, self._layout.ranges.tolist(), strict=True):
            both = [*own, *reach.get(axis.name, () if axis.is_manual else (-top, top))]
            ranges.append(axis.limits or ((-np.pi, np.pi) if axis.wraps else (min(both), max(both))))
        return np.array(ranges)

    def _clamped(self, queries: np.ndarray) -> np.ndarray:
        clamped = np.clip(queries, *self.ranges.T)
        if (column := self._column.get("travel_angle")) is not None:
            arc = (-np.pi, np.pi) if self.settings.half else self.ranges[column]  # A blend's corners lie past its edge.
            clamped[:, column] = into_arc(queries[:, column], *arc)
        return clamped

    def _motion(self, points: np.ndarray) -> np.ndarray:
        return motion_at(self._axes, points, np.zeros((len(points), len(MOTION))))

    def _queries(self, motion: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        return queries_for(self._axes, motion, otherwise)


def _nearest_in_time(weights: Any, stepping: Any) -> Any:
    """Return a gait's (frames,) `weights` as parts of all that are `stepping`, held through frames on which none is."""
    if isinstance(weights, float):
        return abs(weights)
    rows = np.flatnonzero(stepping)
    return np.interp(np.arange(len(weights)), rows, np.abs(weights[rows]) / stepping[rows])


def _widened(values: np.ndarray, most: float) -> tuple[np.ndarray, np.ndarray]:
    return np.minimum(values, -most), np.maximum(values, most)


def _tidied(warps: np.ndarray) -> np.ndarray:
    """Rounding must not make a warp of a request that the examples reach."""
    values, plain = warps[:, None].view(float), UNWARPED[None].view(float)
    return np.where(np.abs(values - plain) < _ROUNDING, plain, values).view(WARP)[:, 0]
