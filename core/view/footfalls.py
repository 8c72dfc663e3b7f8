"""Footfalls: each example's contacts and markers on the phase that all share, and the blend's own."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..analysis.contacts import Span
from ..space.blend import Blend
from ..space.evaluator import Evaluator
from ..space.events import Event, events_and_curves, foot_labels
from ..space.markers import FOOTSTEP
from ..space.space import BlendSpace

BLEND = -1  # In place of an example's index.
_SAMPLES = 48  # of each stride. The warp between touchdowns is smooth, so this is far under a pixel off.
_TRACE = 1e-9  # Of weight, so that a clip outside the blend keeps time with it.
_SHORTEST = 0.5  # Frames: a contact, or the swing between two.


@dataclass(frozen=True)
class TrackItem:
    """Frames are those of the example's action, before any mirroring or reversing."""

    kind: Literal["contact", "event", "sync"]
    name: str  # of the foot in the action, or of the marker
    number: int  # among that foot's contacts, the action's pose markers, or the example's own markers
    start: float
    end: float
    lane: int = 0  # the foot as it plays


@dataclass(frozen=True, eq=False)
class Track:
    example: int
    span: tuple[float, float]  # its first and last frames
    loops: bool
    phases: np.ndarray  # (samples,) rising, where the chart is 0 to 1
    frames: np.ndarray  # (samples,) at those, counted on past its end. They fall if it plays backwards
    items: tuple[TrackItem, ...]

    @property
    def length(self) -> float:
        return self.span[1] - self.span[0]

    def frame_at(self, phase: float) -> float:
        return float(np.interp(phase, self.phases, self.frames))

    def within(self, frame: float) -> float:
        """Return the frame of its span that `frame` shows."""
        first, last = self.span
        return first + (frame - first) % self.length if self.loops and self.length else min(max(frame, first), last)

    def places(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        """Yield the phases of `start` and `end` for each time that some of what lies between them is on the chart."""
        if not self.length:
            yield 0.0, 1.0
            return
        order, (low, high) = np.argsort(self.frames), sorted(map(self.frame_at, (0.0, 1.0)))
        laps = range(math.floor((low - end) / self.length), math.ceil((high - start) / self.length) + 1)
        for lap in laps if self.loops else (0,):
            frames = np.add([start, end], lap * self.length)
            if frames[1] >= low - 1e-6 and frames[0] < high + (-1e-6 if self.loops else 1e-6):
                first, last = np.interp(frames, self.frames[order], self.phases[order]).tolist()
                yield first, last

    def moved(self, item: TrackItem, grip: str, by: float, step: float) -> tuple[float, float]:
        """Return an item's frames once its "start", its "end" or its "middle" has gone `by` some, on to a `step`."""
        first, last = self.span
        start, end = (round((frame + by) / step) * step for frame in (item.start, item.end))
        longest = self.length - _SHORTEST if self.loops else math.inf
        if grip == "start":
            start, end = max(min(start, item.end - _SHORTEST), item.end - longest), item.end
        elif grip == "end":
            start, end = item.start, min(max(end, item.start + _SHORTEST), item.start + longest)
        else:
            end = start + item.end - item.start
        if self.loops:
            return self.within(start), self.within(start) + end - start
        return min(max(start, first), last), min(max(end, first), last)


class Footfalls:
    """One blend of a space. The chart holds whole strides of every example, and so may show the blend repeated."""

    def __init__(self, space: BlendSpace, blend: Blend) -> None:
        self.space, self.blend = space, blend
        self.strides = int(space.sync.cycle_strides(np.ones(len(space.clips))))
        self.laps = self.strides / int(space.sync.cycle_strides(blend.weights))  # of the blend
        ends = (-1, 2) if space.spec.loop else (0, 1)
        self._phases = np.linspace(*ends, (ends[1] - ends[0]) * _SAMPLES * self.strides + 1)

    def of_example(self, index: int) -> Track:
        space, clip_set = self.space, self.space.clip_set
        example, plain = clip_set.examples[index], clip_set.unmirrored(index)
        first, last = example.frames
        played = self._synced[index] / len(plain.steps) if index in self._synced else self._phases
        by_foot = list(space.contacts(index).items())
        items = [
            TrackItem("contact", by_foot[foot][0], number, down, up, lane)
            for lane, foot in enumerate(clip_set.source_feet(index))
            for number, (down, up) in enumerate(by_foot[foot][1])
        ]
        items += [
            TrackItem("sync", name, number, frame, frame)
            for number, (name, frame, _) in enumerate(example.markers)
            if name in plain.markers and first <= frame <= last
        ]
        items += [
            TrackItem("event", name, number, frame, frame)
            for number, (name, frame, _) in enumerate(example.events)
            if name in plain.events and first <= frame <= last
        ]
        frames = first + (last - first) * (1 - played if example.reverse else played)
        return Track(index, (first, last), space.spec.loop, self._phases, frames, tuple(items))

    def of_blend(self) -> Track:
        contacts, events = steps_taken(self.space, self.space.evaluator(self.blend))
        items = [
            TrackItem("contact", foot.name, number, down, up, lane)
            for lane, (foot, spans) in enumerate(zip(self.space.clip_set.feet, contacts, strict=True))
            for number, (down, up) in enumerate(spans)
        ]
        items += [TrackItem("event", name, number, frame, frame) for number, (frame, name) in enumerate(events)]
        frames = self._phases * self.laps * self.blend.frames
        return Track(BLEND, (0, self.blend.frames), self.space.spec.loop, self._phases, frames, tuple(items))

    def phase_of(self, index: int, frame: float) -> float:
        """Return the first phase at which an example shows a `frame` of its action."""
        track = self.of_example(index)
        return next(track.places(*[track.within(frame)] * 2), (0.0, 0.0))[0]

    @cached_property
    def _synced(self) -> dict[int, np.ndarray]:
        """By paced example, its clip's frames at the phases."""
        sync, weights, shift = self.space.sync, self.blend.weights + _TRACE, 0.0
        if len(self.blend.parts) == 1 and self.space.spec.loop:  # Without the foot lock, it plays from its own start.
            index, part = int(np.flatnonzero(self.blend.weights)[0]), self.blend.parts[0]
            if (own := sync.frames(weights, self._phases, strides=self.strides).get(index)) is not None:
                shift = float(np.interp(part.frames[0], own, self._phases))
        return sync.frames(weights, self._phases + shift, strides=self.strides)


def steps_taken(space: BlendSpace, evaluator: Evaluator) -> tuple[list[list[Span]], list[Event]]:
    """Return each foot's contacts in a finished motion, as a game is told of them, and its other events."""
    found = events_and_curves(evaluator.plan, evaluator.targets, space.foot_curves)
    last, cyclic, contacts = len(evaluator.plan.steps), evaluator.plan.kind == "cycle", []
    for label in foot_labels(space.clip_set):
        downs, ups = ([at for at, name in found.events if name == f"foot_{label}_{way}"] for way in ("down", "up"))
        if found.curves[f"contact_{label}"][0] and (not downs or (not cyclic and ups and ups[0] < downs[0])):
            downs.insert(0, 0.0)
        ups += [up + last for up in ups] if cyclic else []
        contacts.append([(down, next((up for up in ups if up > down), float(last))) for down in downs])
    return contacts, [event for event in found.events if not FOOTSTEP.fullmatch(event.name)]
