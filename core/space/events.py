"""What a game wants to know of a motion besides its poses: when feet land, the animator's markers, and curves."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..analysis.contacts import Span, depth, find_contacts
from ..anim.clip import Channel
from ..anim.shape_keys import shape_key_of, unescaped
from ..maths import ground
from ..maths.ground import FORWARD, LEFT, UP
from ..maths.smoothing import quantile_of_sorted
from ..modifiers.foot_lock import FootTargets
from ..modifiers.lock_intervals import intervals_of
from .clip_set import ClipSet
from .foot_curves import FootCurves
from .mixing import WeightedClip
from .plan import BlendPlan

# A marker plays if the clips that have it weigh this much of the heaviest one, and of the whole. So in the readers.
_OF_HEAVIEST, _OF_ALL = 0.5, 0.1
_LANDED = 0.004  # Body sizes over the height at which a toe then stands.
_AT_A_STAND = 0.1  # Of a one-shot's first speed. One that ends slower than this is a stop.
_CUSTOM = re.compile(r'(?:pose\.bones\["(.*)"\]|data)?\["((?:[^"\\]|\\.)*)"\]')


class Event(NamedTuple):
    frame: float
    name: str


@dataclass(frozen=True, eq=False)
class EventsAndCurves:
    events: Sequence[Event]  # in order
    curves: Mapping[str, np.ndarray]  # (frames,) each: contacts from 0 to 1, speed in m/s, distance in metres

    def repeated(self, cycles: int, frames: int) -> EventsAndCurves:
        """Return those of a cycle of `frames`, played `cycles` times."""
        if cycles == 1:
            return self
        events = [Event(frame + lap * frames, name) for lap in range(cycles) for frame, name in self.events]
        curves = {name: values[repeating(frames, cycles)] for name, values in self.curves.items()}
        if "distance" in curves:
            curves["distance"] = ground.accumulated(np.tile(np.diff(self.curves["distance"]), cycles))
            curves["distance"] += self.curves["distance"][0]
        return EventsAndCurves(events, curves)

    def between(self, first: int, last: int) -> EventsAndCurves:
        """Return those of frames `first` to `last`, counted from `first`."""
        curves = {name: values[first : last + 1] for name, values in self.curves.items()}
        curves["distance"] = curves["distance"] - curves["distance"][0]
        return EventsAndCurves([Event(at - first, name) for at, name in self.events if first <= at <= last], curves)


def repeating(frames: int, cycles: int) -> np.ndarray:
    """Return the rows that play a cycle of `frames`, both ends included, `cycles` times."""
    return np.append(np.tile(np.arange(frames), cycles), frames)


def events_and_curves(plan: BlendPlan, targets: FootTargets | None, foot_curves: FootCurves) -> EventsAndCurves:
    """Return those of an evaluator's `plan` and `targets`. An event in a cycle comes before its last frame."""
    last, cyclic = len(plan.steps), plan.kind == "cycle"
    events, curves = list(_markers(plan)), {}
    for label, spans in zip(foot_labels(foot_curves.clip_set), _contacts(plan, targets, foot_curves), strict=True):
        curves[f"contact_{label}"] = (depth(spans, np.arange(last + 1.0), last, cyclic) >= 0) * 1.0
        for down, up in (span for span in spans if span[1] - span[0] < last):
            ends = [Event(down, f"foot_{label}_down"), Event(up, f"foot_{label}_up")]
            events += [Event(at % last, name) for at, name in ends if cyclic or 0 < at < last]
    lengths = np.linalg.norm(plan.steps[:, :3], axis=1)
    around = lengths.take(np.arange(-1, last + 1), mode="wrap" if cyclic else "clip") if last else np.zeros(2)
    curves["speed"], curves["distance"] = (around[1:] + around[:-1]) * plan.fps / 2, ground.accumulated(lengths)
    if plan.kind == "one_shot" and around[-1] < _AT_A_STAND * around[0]:  # Distance matching counts up to the stop.
        curves["distance"] -= curves["distance"][-1]
    return EventsAndCurves(sorted(events), curves)


def foot_labels(clip_set: ClipSet) -> list[str]:
    """Return "l" and "r" for two feet. More are numbered from the front: "l1", "r1", "l2" and so on."""
    places = clip_set.foot_places
    left = places[:, LEFT] >= quantile_of_sorted(np.sort(places[:, LEFT]), 0.5) if len(places) else np.zeros(0, bool)
    ahead = (left == left[:, None]) & (places[:, FORWARD] > places[:, None, FORWARD])
    numbered = max(left.sum(), (~left).sum()) > 1
    return ["rl"[int(side)] + str(1 + count) * int(numbered) for side, count in zip(left, ahead.sum(1), strict=True)]


def with_properties(found: EventsAndCurves, curves: Mapping[Channel, np.ndarray]) -> EventsAndCurves:
    """Add a motion's custom properties, as "NAME" or "BONE.NAME", and its shape keys, as "NAME"."""
    named, widths = dict(found.curves), Counter(path for path, _ in curves)
    for (path, index), values in curves.items():
        if shape := shape_key_of(path):
            name = shape[1]
        elif custom := _CUSTOM.fullmatch(path):
            name = ".".join(unescaped(part) for part in custom.groups() if part)
            name += f".{index}" * (index > 0 or widths[path] > 1)
        else:
            continue
        named.setdefault(f"custom.{name}" if name in found.curves else name, values)
    return EventsAndCurves(found.events, named)


def _contacts(plan: BlendPlan, targets: FootTargets | None, foot_curves: FootCurves) -> list[list[Span]]:
    """Return when each toe is planted in the finished motion, whatever was done to it after blending."""
    clip_set = foot_curves.clip_set
    if not clip_set.feet:
        return []
    if any(example.own_contacts for example in clip_set.examples) and plan.steps.any():
        return _as_marked(plan, foot_curves.curves(plan)["depth"])
    toes = (targets or foot_curves.free_targets(plan)).toes[plan.rows]
    if targets:
        toes[..., UP] -= np.einsum("ftd,fd->ft", toes[..., :2], plan.incline)
    level = plan.root[plan.rows] * (1, 1, 0, 1)
    size = clip_set.profile.size
    found = find_contacts(toes, level, plan.fps, size, plan.kind == "cycle")
    heights = plan.unrolled(toes[..., UP]).T
    return [[_landed(span, own, size) for span in spans] for spans, own in zip(found, heights, strict=True)]


def _landed(span: Span, heights: np.ndarray, size: float) -> Span:
    """Return a contact from when the toe, of those (frames,) `heights`, is down. The heel strikes before that."""
    count = max(8 * math.ceil(span[1] - span[0]), 1)
    frames = span[0] + (span[1] - span[0]) / count * np.arange(count + 1)
    own = np.interp(frames, np.arange(len(heights)), heights)
    standing = quantile_of_sorted(np.sort(own), 0.5)
    return float(frames[(own <= standing + _LANDED * size).argmax()]) if span[0] else 0.0, span[1]


def _as_marked(plan: BlendPlan, depths: np.ndarray) -> list[list[Span]]:
    """Return the contacts that the clips vote for, from the plan's unrolled (frames, feet) `depths`."""
    first, last = plan.rows[0], len(plan.steps)
    return [
        [(0.0, float(last))]
        if (own >= 0).all()
        else [(down, up) for down, up in (intervals_of(own[:, None]) - first).tolist() if 0 <= down < last]
        for own in depths.T
    ]


class _Pass(NamedTuple):
    """One clip going past one of its markers."""

    weight: float
    frame: float
    part: int
    reach: float  # frames within which another clip's marker of that name is the same event


def _markers(plan: BlendPlan) -> Iterator[Event]:
    """Yield one event wherever the clips pass a marker, at the weighted mean of when they each do."""
    lap = len(plan.steps) if plan.kind == "cycle" else 0
    for name in sorted({name for part in plan.parts for name in part.clip.events}):
        passes = sorted((one for row in range(len(plan.parts)) for one in _passes(plan, row, name)), reverse=True)
        frames, free = np.array([one.frame for one in passes]), np.ones(len(passes), bool)
        for row, leader in enumerate(passes):
            if not free[row]:
                continue
            offsets = frames - leader.frame
            offsets = (offsets + lap / 2) % lap - lap / 2 if lap else offsets
            near = np.flatnonzero(free & (np.abs(offsets) <= leader.reach))
            rows = list({passes[n].part: n for n in near[np.argsort(-np.abs(offsets[near]))]}.values())
            free[rows], weights = False, np.array([passes[n].weight for n in rows])
            # An idle does not silence a slow walk.
            stands = plan.parts[leader.part].clip.travel.stands
            rivals = [_weight(part, leader.frame) for part in plan.parts if stands or not part.clip.travel.stands]
            if weights.sum() >= max(_OF_HEAVIEST * max(rivals), _OF_ALL):
                frame = leader.frame + float(weights @ offsets[rows] / weights.sum())
                yield Event(frame % lap if lap else frame, name)


def _passes(plan: BlendPlan, row: int, name: str) -> Iterator[_Pass]:
    part = plan.parts[row]
    marked, last, times = part.clip.events.get(name, ()), len(part.clip.steps), part.frames
    if not marked or times[-1] == times[0]:
        return
    order = slice(None, None, 1 if times[-1] > times[0] else -1)  # A cycle may play backwards.
    rising, frames = np.maximum.accumulate(times[order]), (part.first + np.arange(len(times), dtype=float))[order]
    laps = np.arange(rising[0] // last, rising[-1] // last + 1) if plan.kind != "one_shot" else np.zeros(1)
    moments = np.unique((last * laps[:, None] + marked).round(9))
    end = rising[-1] + (-1e-6 if plan.kind == "cycle" else 1e-6)
    reach = 0.5 * last / len(marked) * (len(times) - 1) / (rising[-1] - rising[0])
    for frame in np.interp(moments[(moments > rising[0] - 1e-6) & (moments < end)], rising, frames).tolist():
        yield _Pass(_weight(part, frame), frame, row, reach)


def _weight(part: WeightedClip, frame: float) -> float:
    if part.by_frame is None:
        return max(part.weight, 0.0)
    row = round(frame) - part.first
    return max(float(part.by_frame[row]), 0.0) if 0 <= row < len(part.by_frame) else 0.0
