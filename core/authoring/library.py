"""A rig's clips, sorted by what they measure into gaits, turns on the spot, starts and idles."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis import name_hints
from ..analysis.axes import DIRECTIONS
from ..analysis.contacts import find_contacts
from ..analysis.cycles.loop_ends import with_closing_frames
from ..analysis.finding import find_profile
from ..analysis.in_place import with_stride
from ..analysis.measures import WHOLE, measure
from ..analysis.profile import STEPPING, Corrections, foot_points
from ..anim.clip import Clip
from ..base.progress import Progress
from ..maths import ground
from ..maths.euler import wrap
from .stride_choice import choose_cycles

OPENING, END = (0.0, 0.08), (0.8, 1.0)  # The windows in which a stop and a start are measured.
# Past these, in degrees or degrees a second, a clip turns, goes aside or climbs.
LIMITS = {"turn_rate": 10.0, "travel_angle": 20.0, "slope": 4.0, "turn_angle": 20.0}
_STILL = 0.08  # Body sizes a second.
_OTHER_POSTURE = 0.09  # Body sizes by which the hips are lower in a crouch.
_ROUGH_SEAM = 0.1  # Body sizes.
_START_STEPS, _MOST_START_STEPS, _LEAD_IN = 4, 6, 0.4  # The last in seconds.


@dataclass(frozen=True)
class Pick:
    """A clip, or a part of one, that could be an example. Values are in m/s, metres and degrees."""

    clip: int
    name: str
    speed: float = 0.0
    turn_rate: float = 0.0
    travel_angle: float = 0.0
    slope: float = 0.0
    turn_angle: float = 0.0
    seconds: float = 0.0
    height: float = 0.0  # of the hips over the lowest foot
    part: tuple[int, int] | None = None  # indices into the clip
    close_loop: bool = False
    gap: float = 0.0  # how badly a stride from a raw take loops
    mirror: bool = False
    lead: int = 0  # the foot that a start lifts first: 0 is the left
    position: tuple[tuple[str, float], ...] = ()  # on manual axes

    def has(self, axis: str) -> bool:
        """Return whether it differs on `axis` from level, straight and ahead."""
        return bool(abs(getattr(self, axis)) > LIMITS[axis])

    def mirrored(self) -> Pick:
        sided = {name: -getattr(self, name) for name in ("turn_rate", "travel_angle", "turn_angle")}
        return replace(self, mirror=not self.mirror, lead=self.lead ^ 1, **sided)


class Library:
    def __init__(
        self, clips: Sequence[Clip], chosen: bool, corrections: Corrections, progress: Progress | None = None
    ) -> None:
        """If the user has `chosen` the clips, none is passed over for its name or its posture."""
        self.clips, self.chosen, self.corrections, self._progress = clips, chosen, corrections, progress
        self.profile = find_profile(clips, corrections)
        self.size, self.feet = self.profile.size, self.profile.feet
        self.warps = bool(self.feet)  # Whether a space may count on warping for what its clips lack.
        self.closed, keyed = with_closing_frames(self.profile, clips)
        self.travels = [with_stride(self.profile, *pair) for pair in zip(self.closed, keyed, strict=True)]

    @cached_property
    def all(self) -> list[Pick]:
        return [self._pick(index) for index in range(len(self.clips))]

    @cached_property
    def whole(self) -> list[Pick]:
        """Every clip, but for an animator's scratch actions."""
        return [pick for pick in self.all if self.chosen or not name_hints.SCRATCH.search(pick.name)] or self.all

    def gaits(self, axes: Collection[str]) -> list[Pick]:
        """Return the cycles that travel: the animator's loops, or else the strides in raw takes that suit `axes`."""
        moving = self.hinted([pick for pick in self.whole if self.moves(pick)], name_hints.TURN)
        loops = [pick for pick in moving if self.is_cycle(pick)]
        if 4 * len(loops) >= len(moving) or not self.feet:
            return self.upright(loops)
        return [pick for pick in self._strides(moving, axes) if self.moves(pick)]

    def moves(self, pick: Pick) -> bool:
        """A gait that plods on the spot is known by its steps, however slow it is."""
        steps = not pick.part and (self.travels[pick.clip].stride is not None or name_hints.is_gait(pick.name))
        return pick.speed > (0.25 if steps else 2.0) * _STILL * self.size

    def is_cycle(self, pick: Pick) -> bool:
        travel = self.travels[pick.clip]
        return travel.closes or travel.is_rough_cycle(self.closed[pick.clip])

    def is_take(self, pick: Pick) -> bool:
        """Return whether a clip is named as a plain gait, and goes on for some strides without looping."""
        is_plain = name_hints.is_gait(pick.name) and not name_hints.ONE_SHOT.search(name_hints.own_name(pick.name))
        return is_plain and self.moves(pick) and not self.is_cycle(pick) and pick.seconds > 1 and bool(self.feet)

    def is_gait(self, pick: Pick) -> bool:
        """Return whether a clip goes on and on, as a dodge, a fall or a blow does not."""
        name = name_hints.own_name(pick.name)
        if not (self.moves(pick) or pick.has("turn_angle")) or name_hints.GAIT.search(name):
            return self.moves(pick) or pick.has("turn_angle")
        is_take = pick.speed * pick.seconds > 1.5 * self.size or self._is_evidence(pick)
        return not name_hints.NO_GAIT.search(name) and (self.is_cycle(pick) or is_take) and self._takes_steps(pick)

    def _is_evidence(self, pick: Pick) -> bool:
        return self.profile.feet_known == STEPPING and pick.name in self.profile.evidence

    def _takes_steps(self, pick: Pick) -> bool:
        """Return whether the feet move against the hips, on a rig whose feet do so in any clip."""
        world = self.clips[pick.clip].world
        toes = foot_points(self.feet, world) - world[:, self.profile.hips, None, :3, 3]
        return self.profile.feet_known != STEPPING or bool(np.ptp(toes, axis=0).max() > 0.05 * self.size)

    def standing(self, beside: Sequence[Pick]) -> list[Pick]:
        """Return the loops that stay in place, as tall as the clips `beside` them, and those that are called idles."""
        usual, found = float(np.median([pick.height for pick in beside])), []
        for pick in self.whole:
            travel, name = self.travels[pick.clip], name_hints.own_name(pick.name)
            loops = travel.stands and travel.closes and not travel.is_unread
            stays = not self.moves(pick) and not pick.has("turn_angle") and travel.seam < _ROUGH_SEAM * self.size
            is_tall = self.chosen or abs(pick.height - usual) < _OTHER_POSTURE * self.size
            if name_hints.IDLE.search(name) and (loops or stays):
                found += [pick] * (is_tall or not name_hints.NO_IDLE.search(name))
            elif loops and pick.seconds > 0.5 and is_tall:
                found.append(pick)
        return found

    def idle(self, beside: Sequence[Pick], whole: bool = False) -> list[Pick]:
        """Return the plainest of those, if any is calm enough or named as an idle.

        A raw take of someone standing gives a part that loops, unless it is wanted `whole`.
        """
        # A word that all the gaits have too is the character's name.
        words = (set(name_hints.NO_IDLE.findall(name_hints.own_name(pick.name))) for pick in beside)
        shared = set.intersection(*words)
        standing = [
            p
            for p in self.standing(beside)
            if self.chosen or shared >= {*name_hints.NO_IDLE.findall(name_hints.own_name(p.name))}
        ]
        named = [pick for pick in standing if name_hints.IDLE.search(name_hints.own_name(pick.name))]
        raw = [
            p
            for p in self.whole
            if name_hints.IDLE.search(name_hints.own_name(p.name)) and not self.moves(p) and p.seconds > 2
        ]
        if raw and self.feet and not any(self.travels[pick.clip].closes for pick in named):
            cut = [pick for pick in self._strides(raw, ["speed"]) if pick.speed < 0.5 * _STILL * self.size]
            named = named or [self.all[pick.clip] for pick in cut] if whole else cut or named
        calm = named or [pick for pick in standing if self.chosen or self._is_calm(pick)]
        plainness = {
            pick: len(name_hints.PLAIN_IDLE.sub("", name_hints.own_name(pick.name))) * bool(named) for pick in calm
        }
        return sorted(calm, key=lambda p: (plainness[p], not p.seconds, round(self._unrest(p), 3), p.name))[:1]

    def spot_turns(self, steady: bool) -> list[Pick]:
        """Return turns on the spot that go on `steady` as a cycle, or else those that start and end at rest."""
        return [pick for pick in self._spot_turns if self._is_steady(pick) == steady]

    def starts(self) -> list[Pick]:
        """Return the clips that stand and then set off ahead, each with the speed that it reaches.

        They are cut to the same number of steps, without which their blends cannot keep the feet in step.
        """
        found = {}
        for pick in self.hinted(
            [pick for pick in self.whole if not self.travels[pick.clip].closes], name_hints.SETTING_OFF
        ):
            opening, ending = (self._values(pick.clip, None, window) for window in ((0.0, 0.05), END))
            ahead = abs(ending["travel_angle"]) < np.radians(30) and ending["speed"] > 3 * _STILL * self.size
            if ahead and opening["speed"] < min(_STILL * self.size, 0.2 * ending["speed"]):
                steps = self._steps(pick.clip)
                if not self.chosen and steps and self._bows(pick.clip, round(steps[0][1])):
                    continue
                # A lunge or a jump does not go on from foot to foot.
                if not self.feet or (len(steps) > 1 and steps[1][1] > (steps[0][0] + steps[0][1]) / 2):
                    found[pick] = steps
        fewest = min((len(steps) for steps in found.values()), default=0)
        count = fewest if fewest <= _MOST_START_STEPS else _START_STEPS
        return self.upright([self._start(pick, steps, count) for pick, steps in found.items()])

    def stops(self) -> list[Pick]:
        """Return the clips that go ahead and come to a stand, cut to their last steps, each with the speed of those."""
        found = {}
        for pick in self.whole:
            opening, ending = (self._values(pick.clip, None, window) for window in (OPENING, (0.95, 1.0)))
            ahead = abs(opening["travel_angle"]) < np.radians(30) and opening["speed"] > 3 * _STILL * self.size
            named = self.chosen or name_hints.STOPPING.search(name_hints.own_name(pick.name))
            if named and ahead and not pick.has("turn_angle") and ending["speed"] < _STILL * self.size:
                found[pick] = self._steps(pick.clip)
        count, stops = min([_START_STEPS, *map(len, found.values())]), []
        for pick, steps in found.items() if count > 1 else ():
            clip, (_, leaves, foot) = self.closed[pick.clip], steps[-count]
            settled = steps[-1][0] + _LEAD_IN * (len(clip) - 1) / clip.duration
            cut = self._pick(pick.clip, (int(leaves), min(round(settled), len(clip) - 1)))
            stops.append(replace(cut, speed=self._values(pick.clip, cut.part, OPENING)["speed"], lead=foot % 2))
        return stops

    def _strides(self, takes: Sequence[Pick], axes: Collection[str]) -> list[Pick]:
        found = choose_cycles(self.profile, [self.clips[take.clip] for take in takes], axes, self._progress)[0]
        picks = [take for take, strides in zip(takes, found, strict=True) if strides is None]
        for take, strides in zip(takes, found, strict=True):
            for stride in strides or ():
                pick = replace(self._pick(take.clip, (stride.first, stride.last)), close_loop=True, gap=stride.gap)
                # Without an axis for it, a stride's direction is drift, which closing the loop takes out.
                picks.append(pick if DIRECTIONS & {*axes} else replace(pick, travel_angle=0.0))
        return picks

    def _bows(self, index: int, until: int) -> bool:
        """Return whether the head drops before a frame, as it does to pick something up."""
        heights = self.closed[index].world[: until + 1, self.profile.head, 2, 3]
        return bool(np.ptp(heights) > 0.15 * self.size)

    def _steps(self, index: int) -> list[tuple[float, float, int]]:
        """Return each step as the frame that it lands, the frame that it left, and the foot."""
        clip, path = self.closed[index], self.travels[index].path
        places = foot_points(self.feet, clip.world)
        rate = (len(clip) - 1) / clip.duration
        return sorted(
            (lands, leaves, foot)
            for foot, spans in enumerate(
                find_contacts(ground.seen_from(path[:, None], places), path, rate, self.size, False)
            )
            for (_, leaves), (lands, _) in itertools.pairwise(spans)
            if np.linalg.norm((places[int(lands)] - places[int(leaves)])[foot, :2]) > 0.05 * self.size
        )

    def _start(self, pick: Pick, steps: Sequence[tuple[float, float, int]], count: int) -> Pick:
        clip = self.closed[pick.clip]
        last, rate = len(clip) - 1, (len(clip) - 1) / clip.duration
        waits = bool(steps) and steps[0][1] > 4 * _LEAD_IN * rate
        if waits or len(steps) > count:
            first = round(steps[0][1] - _LEAD_IN * rate) if waits else 0
            pick = self._pick(pick.clip, (first, min(round(steps[count - 1][0] + 0.1 * rate), last)))
        speed = self._values(pick.clip, pick.part, END)["speed"]
        height = self._height(clip.world[None, (pick.part or (0,))[0]])
        return replace(pick, speed=speed, height=height, lead=steps[0][2] % 2 if steps else 0)

    @cached_property
    def _spot_turns(self) -> list[Pick]:
        turns = [pick for pick in self.whole if not self.moves(pick) and self.travels[pick.clip].seam < 0.1 * self.size]
        return [pick for pick in turns if 30 <= abs(pick.turn_angle) <= 200 and abs(pick.turn_rate) < 360]

    def _is_steady(self, pick: Pick) -> bool:
        ends = [self._values(pick.clip, None, window)["turn_rate"] for window in ((0.0, 0.05), (0.95, 1.0))]
        return self.travels[pick.clip].closes and np.degrees(np.abs(ends).mean()) > 0.4 * abs(pick.turn_rate)

    @cached_property
    def other_stances(self) -> set[str]:
        return name_hints.of_other_stances([pick.name for pick in self.whole])

    def hinted(self, picks: list[Pick], also: re.Pattern[str]) -> list[Pick]:
        """A lunge or a push travels as a gait does, and only its name says otherwise. Names with `also` count too."""
        plain = [pick for pick in picks if not name_hints.OTHER_STYLE.search(name_hints.own_name(pick.name))]
        plain = [pick for pick in plain if pick.name not in self.other_stances]
        named = [pick for pick in plain if name_hints.is_gait(pick.name) or also.search(name_hints.own_name(pick.name))]
        if self.chosen or not any(map(self.moves, named)):
            return picks if self.chosen else plain or picks
        return [pick for pick in plain if pick in named or self._circles(pick)]

    def _circles(self, pick: Pick) -> bool:
        """No lunge goes round and round."""
        goes_round = pick.has("turn_rate") and not pick.has("travel_angle") and self.travels[pick.clip].closes
        return goes_round and self.moves(pick) and not name_hints.rules_out_steps(pick.name)

    def upright(self, picks: list[Pick]) -> list[Pick]:
        """Return those that do not crouch. A plain run may be low, and the fastest is taken however low it is."""
        if self.chosen or not picks:
            return picks
        usual = sorted(pick.height for pick in picks)[len(picks) // 2]
        tall = [p for p in picks if usual - p.height < (1 + name_hints.is_gait(p.name)) * _OTHER_POSTURE * self.size]
        return [
            p for p in picks if p in tall or (name_hints.is_gait(p.name) and all(p.speed > 1.3 * t.speed for t in tall))
        ]

    def _is_calm(self, pick: Pick) -> bool:
        """An idle looks about slowly, and its feet and hips stay. A clip in which nothing moves at all is a pose."""
        world = self.closed[pick.clip].world
        places = np.concatenate([foot_points(self.feet, world), world[:, self.profile.hips, None, :3, 3]], axis=1)
        moves = np.linalg.norm(np.diff(world[..., :3, 3][:, self.profile.skeleton.body], axis=0), axis=-1)
        is_slow = moves.sum(axis=0).max() < 0.5 * self.size * pick.seconds
        return bool(np.ptp(places, axis=0).max() < 0.05 * self.size and is_slow and self._unrest(pick) > 1e-4)

    def _unrest(self, pick: Pick) -> float:
        """Return how far any bone strays, in body sizes."""
        clip = self.closed[pick.clip]
        return float(
            np.linalg.norm(np.ptp(clip.world[..., :3, 3][:, clip.skeleton.body], axis=0), axis=1).max() / self.size
        )

    def _values(self, index: int, part: tuple[int, int] | None, window: tuple[float, float]) -> dict[str, float]:
        steps, seconds = self.travels[index].steps, self.closed[index].duration
        if part:
            steps, seconds = steps[slice(*part)], seconds * (part[1] - part[0]) / len(steps)
        return {**measure(steps, seconds, self.profile.skeleton.size, window), "seconds": seconds}

    def _height(self, world: np.ndarray) -> float:
        """Return how high the hips are over the lowest foot, on average, in (frames, nodes, 4, 4) matrices."""
        lowest = foot_points(self.feet, world) if self.feet else world[..., :3, 3][:, self.profile.skeleton.body]
        return float(np.mean(world[:, self.profile.hips, 2, 3] - lowest[..., 2].min(axis=1)))

    def _pick(self, index: int, part: tuple[int, int] | None = None) -> Pick:
        clip, values = self.closed[index], self._values(index, part, WHOLE)
        height = self._height(clip.world[slice(*part or (None,))])
        angles = np.degrees([values[name] for name in ("turn_rate", "travel_angle", "slope", "turn_angle")]).tolist()
        return Pick(index, clip.name, values["speed"], *angles, values["seconds"], height, part)  # type: ignore[call-arg]


def pace_gap(first: Pick, second: Pick) -> float:
    return abs(math.log(max(first.speed, 1e-6) / max(second.speed, 1e-6)))


def apart(first: float, second: float) -> float:
    """Return the degrees between two directions."""
    return abs(float(np.degrees(wrap(np.radians(first - second)))))
