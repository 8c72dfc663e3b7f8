"""A rig's clips, sorted by what they measure into gaits, turns on the spot, starts and idles."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis.measures import WHOLE, measure
from ..analysis.profile import find_profile
from ..clip import Clip
from ..cycles.choosing import choose_cycles
from ..cycles.last_frame import with_closing_frames
from ..feet.contacts import find_contacts
from ..feet.legs import find_feet, foot_points
from ..feet.treadmill import with_stride
from ..maths import ground
from ..maths.euler import wrap
from ..progress import Progress
from .axes import DIRECTIONS
from .suggest import GAIT, IDLE, PLAIN_IDLE, SCRATCH

END = (0.8, 1.0)  # The window in which a start is measured.
_SETTING_OFF = re.compile(r"start|step", re.IGNORECASE)
_NO_GAIT = re.compile(r"skip|hop|leap|jump|crouch|crawl|swim|attack|carry|with", re.IGNORECASE)
_STILL = 0.08  # Body sizes a second.
_OTHER_POSTURE = 0.12  # Of the usual height of the hips.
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
    height: float = 0.0  # of the hips over the lowest bone
    part: tuple[int, int] | None = None  # indices into the clip
    close_loop: bool = False
    gap: float = 0.0  # how badly a stride from a raw take loops
    mirror: bool = False
    lead: int = 0  # the foot that a start lifts first: 0 is the left
    position: tuple[tuple[str, float], ...] = ()  # on manual axes

    def mirrored(self) -> Pick:
        sided = {name: -getattr(self, name) for name in ("turn_rate", "travel_angle", "turn_angle")}
        return replace(self, mirror=not self.mirror, lead=self.lead ^ 1, **sided)


class Library:
    def __init__(
        self,
        clips: Sequence[Clip],
        chosen: bool,
        root: str = "",
        forward: str = "",
        toes: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> None:
        """If the user has `chosen` the clips, none is passed over for its name or its posture."""
        self.clips, self.chosen, self._options = clips, chosen, (root, forward, toes, progress)
        self.profile = find_profile(clips, forward)
        self.size = self.profile.skeleton.size
        self.feet = find_feet(self.profile, clips, toes)
        self._closed, keyed = with_closing_frames(self.profile, clips, root)
        self._travels = [with_stride(*pair, self.feet) for pair in zip(self._closed, keyed, strict=True)]
        wanted = [index for index, clip in enumerate(clips) if chosen or not SCRATCH.search(clip.name)]
        self.whole = [self._pick(index) for index in wanted or range(len(clips))]

    def gaits(self, axes: Collection[str]) -> list[Pick]:
        """Return the cycles that travel: the animator's loops, or else the strides in raw takes that suit `axes`."""
        moving = self._hinted([pick for pick in self.whole if self.moves(pick)])
        loops = [pick for pick in moving if self._travels[pick.clip].closes]
        if 4 * len(loops) >= len(moving) or not self.feet:
            return self._upright(loops)
        return [pick for pick in self._strides(moving, axes) if self.moves(pick)]

    def moves(self, pick: Pick) -> bool:
        return pick.speed > 2 * _STILL * self.size

    def standing(self, beside: Sequence[Pick]) -> list[Pick]:
        """Return the loops that stay in place, as tall as the clips `beside` them."""
        usual = np.median([pick.height for pick in beside])
        return [
            pick
            for pick in self.whole
            if self._travels[pick.clip].stands and self._travels[pick.clip].closes and pick.seconds > 0.5
            if self.chosen or abs(pick.height - usual) < 1.5 * _OTHER_POSTURE * usual
        ]

    def idle(self, beside: Sequence[Pick]) -> list[Pick]:
        """Return the plainest of those, if any is calm enough or named as an idle."""
        standing = self.standing(beside)
        named = [pick for pick in standing if IDLE.search(pick.name)]
        raw = [pick for pick in self.whole if IDLE.search(pick.name) and not self.moves(pick) and pick.seconds > 2]
        if not named and raw and self.feet:
            named = [pick for pick in self._strides(raw, ["speed"]) if pick.speed < 0.5 * _STILL * self.size]
        calm = named or [pick for pick in standing if self.chosen or self._unrest(pick) < 0.1]
        return sorted(calm, key=lambda p: (len(PLAIN_IDLE.sub("", p.name)) if named else 0, self._unrest(p)))[:1]

    def spot_turns(self, steady: bool) -> list[Pick]:
        """Return turns on the spot that go on `steady` as a cycle, or else those that start and end at rest."""
        return [pick for pick in self._spot_turns if self._is_steady(pick) == steady]

    def starts(self) -> list[Pick]:
        """Return the clips that stand and then set off ahead, each with the speed that it reaches.

        They are cut to the same number of steps, without which their blends cannot keep the feet in step.
        """
        found = {}
        for pick in self._hinted([pick for pick in self.whole if not self._travels[pick.clip].closes]):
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
        return self._upright([self._start(pick, steps, count) for pick, steps in found.items()])

    def _strides(self, takes: Sequence[Pick], axes: Collection[str]) -> list[Pick]:
        found = choose_cycles([self.clips[take.clip] for take in takes], axes, *self._options)[0]
        picks = [take for take, strides in zip(takes, found, strict=True) if strides is None]
        for take, strides in zip(takes, found, strict=True):
            for stride in strides or ():
                pick = replace(self._pick(take.clip, (stride.first, stride.last)), close_loop=True, gap=stride.gap)
                # Without an axis for it, a stride's direction is drift, which closing the loop takes out.
                picks.append(pick if DIRECTIONS & {*axes} else replace(pick, travel_angle=0.0))
        return picks

    def _bows(self, index: int, until: int) -> bool:
        """Return whether the head drops before a frame, as it does to pick something up."""
        heights = self._closed[index].world[: until + 1, self.profile.head, 2, 3]
        return bool(np.ptp(heights) > 0.15 * self.size)

    def _steps(self, index: int) -> list[tuple[float, float, int]]:
        """Return each step as the frame that it lands, the frame that it left, and the foot."""
        clip, path = self._closed[index], self._travels[index].path
        places = foot_points(clip.skeleton, self.feet, clip.world)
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
        clip = self._closed[pick.clip]
        last, rate = len(clip) - 1, (len(clip) - 1) / clip.duration
        waits = bool(steps) and steps[0][1] > 4 * _LEAD_IN * rate
        if waits or len(steps) > count:
            first = round(steps[0][1] - _LEAD_IN * rate) if waits else 0
            pick = self._pick(pick.clip, (first, min(round(steps[count - 1][0] + 0.1 * rate), last)))
        speed = self._values(pick.clip, pick.part, END)["speed"]
        world = clip.world[(pick.part or (0,))[0]]
        height = world[self.profile.hips, 2, 3] - world[clip.skeleton.body, 2, 3].min()
        return replace(pick, speed=speed, height=height, lead=steps[0][2] % 2 if steps else 0)

    @cached_property
    def _spot_turns(self) -> list[Pick]:
        turns = [
            pick for pick in self.whole if not self.moves(pick) and self._travels[pick.clip].seam < 0.1 * self.size
        ]
        return [pick for pick in turns if 30 <= abs(pick.turn_angle) <= 200 and abs(pick.turn_rate) < 360]

    def _is_steady(self, pick: Pick) -> bool:
        ends = [self._values(pick.clip, None, window)["turn_rate"] for window in ((0.0, 0.05), (0.95, 1.0))]
        return self._travels[pick.clip].closes and np.degrees(np.abs(ends).mean()) > 0.4 * abs(pick.turn_rate)

    def _hinted(self, picks: list[Pick]) -> list[Pick]:
        """A lunge or a push travels as a gait does, and only its name says otherwise."""
        plain = [pick for pick in picks if not _NO_GAIT.search(pick.name)]
        named = [pick for pick in plain if GAIT.search(pick.name) or _SETTING_OFF.search(pick.name)]
        return picks if self.chosen else named or plain or picks

    def _upright(self, picks: list[Pick]) -> list[Pick]:
        if self.chosen or not picks:
            return picks
        usual = sorted(pick.height for pick in picks)[len(picks) // 2]
        return [pick for pick in picks if pick.height > (1 - 1.5 * _OTHER_POSTURE) * usual]

    def _unrest(self, pick: Pick) -> float:
        """Return how far any bone strays, in body sizes."""
        clip = self.clips[pick.clip]
        return float(
            np.linalg.norm(np.ptp(clip.world[..., :3, 3][:, clip.skeleton.body], axis=0), axis=1).max() / self.size
        )

    def _values(self, index: int, part: tuple[int, int] | None, window: tuple[float, float]) -> dict[str, float]:
        steps, seconds = self._travels[index].steps, self._closed[index].duration
        if part:
            steps, seconds = steps[slice(*part)], seconds * (part[1] - part[0]) / len(steps)
        return {**measure(steps, seconds, self.size, window), "seconds": seconds}

    def _pick(self, index: int, part: tuple[int, int] | None = None) -> Pick:
        clip, values = self._closed[index], self._values(index, part, WHOLE)
        heights = clip.world[slice(*part or (None,)), :, 2, 3]
        height = np.mean(heights[:, self.profile.hips] - heights[:, clip.skeleton.body].min(axis=1))
        angles = np.degrees([values[name] for name in ("turn_rate", "travel_angle", "slope", "turn_angle")]).tolist()
        return Pick(index, clip.name, values["speed"], *angles, values["seconds"], float(height), part)  # type: ignore[call-arg]


def apart(first: float, second: float) -> float:
    """Return the degrees between two directions."""
    return abs(float(np.degrees(wrap(np.radians(first - second)))))
