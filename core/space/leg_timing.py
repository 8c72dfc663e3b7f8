"""Each leg's own time while the gait changes.

Gaits agree on when a foot lands, but a walk keeps it down more than twice as long as a run. Mixed on one phase, a quick
change to a walk would have a foot stand too long, or put down again one that had left. So for that stride the clips
agree on when the leg leaves as well, and it is back in step when it next lands.

A walk and a gallop space their feet so differently that, between its landings, a leg swings forward in one as it pushes
back in the other. There each leg keeps one time in all the clips, for as long as they are mixed.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..maths import ground
from ..maths.smoothing import ease, envelope
from .mixing import WeightedClips
from .plan import BlendPlan

_NEGLIGIBLE, _WHOLE = 0.03, 0.08  # Strides by which a leg is out. The lock takes up the first by itself.
_DUTIES = (0.05, 0.9)  # A foot that is down for less or more of a stride does not step.
_FORESIGHT = 0.03  # Strides. A foot that stays a little longer shortens the flight.
_GATHERING = 0.2  # Seconds in which the clips of a leg come into step, ahead of need.
_LINGER = 1.2  # The power of the swing's progress, so that the leg stays behind until the other has landed.


@dataclass(frozen=True, eq=False)
class _Leg:
    """One foot of one part."""

    index: int
    duty: float  # the part of a stride that it is down
    stride: float  # in the clip's frames
    span: slice  # of the plan's frames
    phase: np.ndarray  # (span,) strides, whole as it lands
    say: np.ndarray  # (span,)


def retimed(plan: BlendPlan, feet: int) -> BlendPlan:
    """Return `plan` with its legs' own frames. Like gaits that change slowly are left alone."""
    # Two feet land together in all the clips of a space, so only a change of gait can put them out.
    if plan.kind != "shot" and feet <= 2:
        return plan
    parts, frames = list(plan.parts), len(plan.root)
    for foot in range(feet):
        legs = list(_stepping(plan, foot))
        if np.ptp([leg.duty for leg in legs] or [0]) < _NEGLIGIBLE:
            continue
        duty, phase = _mean(legs, [leg.duty for leg in legs], frames), _mean(legs, [leg.phase for leg in legs], frames)
        apart = _noticed(_mean(legs, [np.abs(leg.phase - phase[leg.span]) for leg in legs], frames)) * (feet > 2)
        together = envelope(apart, max(round(_GATHERING * plan.fps), 1), False)
        progress, amount = _progress(phase % 1, duty, apart, np.flatnonzero(duty))
        for leg in legs if amount.any() else ():
            part, span = parts[leg.index], leg.span
            lead = amount[span] * (np.interp(progress[span], (0, 1, 2), (0, leg.duty, 1)) - phase[span] % 1)
            lead += together[span] * (phase[span] - leg.phase) * (duty[span] > 0)
            lead = lead[plan.rows] if plan.kind == "cycle" else lead
            own = replace(part, frames=part.leg(foot).frames + lead * leg.stride, legs={})
            parts[leg.index] = replace(part, legs={**part.legs, foot: own})
    return replace(plan, parts=WeightedClips(parts))


def _stepping(plan: BlendPlan, foot: int) -> Iterator[_Leg]:
    """Yield a foot's legs over the unrolled plan. Those that play together count their strides alike."""
    counted = np.full(len(plan.root), np.nan)
    for index, part in sorted(enumerate(plan.parts), key=lambda pair: pair[1].first):
        contacts, last = part.clip.contacts[foot], max(len(part.clip.pose) - 1, 1)
        duty, stride = sum(up - down for down, up in contacts) / last, last / part.strides
        if part.clip.cyclic and not part.clip.travel.stands and _DUTIES[0] < duty < _DUTIES[1]:
            landing = max(contacts, key=lambda contact: contact[1] - contact[0])[0]
            phase = (part.leg(foot).frames - landing) / stride
            say = plan.unrolled(np.abs(np.full(len(phase), part.weight) if part.by_frame is None else part.by_frame))
            if plan.kind == "cycle":
                lap = phase[-1] - phase[0]
                phase = np.concatenate([phase[:-1] - lap, phase[:-1], phase + lap])
            span = slice(part.first, part.first + len(phase))
            known = ~np.isnan(counted[span])
            phase += (counted[span] - phase)[known].mean().round() if known.any() else 0.0
            counted[span] = np.where(known, counted[span], phase)
            yield _Leg(index, duty, stride, span, phase, say)


def _mean(legs: Sequence[_Leg], values: Sequence[np.ndarray | float], frames: int) -> np.ndarray:
    """Return the (frames,) mean of the legs' `values`, which is 0 where none plays."""
    total, says = np.zeros((2, frames))
    for leg, value in zip(legs, values, strict=True):
        total[leg.span] += leg.say * value
        says[leg.span] += leg.say
    return total / np.maximum(says, 1e-30)


def _noticed(strides: np.ndarray) -> np.ndarray:
    return ease((strides - _NEGLIGIBLE) / (_WHOLE - _NEGLIGIBLE))


def _progress(
    phase: np.ndarray, duty: np.ndarray, apart: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a leg's (frames,) progress, which is 1 as it leaves and 2 as it lands, and how much of that to use.

    `phase` counts from each landing, the foot is down for `duty` of a stride, and it steps on `rows`. At least
    as much is used as the clips are `apart`.
    """
    progress, amount = np.zeros((2, len(phase)))
    starts = np.flatnonzero((np.diff(phase[rows]) < -0.5) | (np.diff(rows) > 1)) + 1
    for first, end in itertools.pairwise([0, *starts.tolist(), len(rows)] if len(rows) else []):
        stride = rows[first:end]
        since, down = np.maximum.accumulate(phase[stride]), duty[stride]
        if down.max() - down[0] > _NEGLIGIBLE or apart[stride].any():
            soon = np.interp(since + _FORESIGHT, since, down)
            stood = since[0] / down[0] + ground.accumulated(np.diff(since) * 2 / (soon[1:] + soon[:-1]))
            left = down[0] if stood[0] >= 1 else np.interp(1.0, stood, since)
            swung = (np.maximum(since - left, 0.0) / max(1 - left, 1e-9)) ** _LINGER
            progress[stride] = np.minimum(stood, 1.0) + swung
            out = (np.minimum(stood, 1.0) * down + swung * (1 - down) - since).max()
            amount[stride] = max(_noticed(out), apart[stride].max())
    return progress, amount
