"""Each leg's own time while the gait changes.

Gaits agree on when a foot lands, but a walk keeps it down more than twice as long as a run. Mixed on one phase, a quick
change to a walk would have a foot stand too long, or put down again one that had left. So for that stride the clips
agree on when the leg leaves as well, and it is back in step when it next lands.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..maths import ground
from ..maths.smoothing import ease
from ..space.mixing import Part
from .player import Stream

_NEGLIGIBLE, _WHOLE = 0.03, 0.08  # Strides by which a lift-off is out. The lock takes up the first by itself.
_DUTIES = (0.05, 0.9)  # A foot that is down for less or more of a stride does not step.
_FORESIGHT = 0.03  # Strides. A foot that stays a little longer shortens the flight.
_LINGER = 1.2  # The power of the swing's progress, so that the leg stays behind until the other has landed.


@dataclass(frozen=True, eq=False)
class _Leg:
    """One foot of one part."""

    stream: Stream
    index: int
    duty: float  # the part of a stride that it is down
    landing: float  # the track's frame
    stride: float  # in the track's frames


def retimed(parts: Mapping[Stream, list[Part]], frames: int, feet: int) -> dict[Stream, list[Part]]:
    """Return the streams' `parts` with their legs' own frames. A gait that changes slowly is left alone."""
    result = {stream: list(own) for stream, own in parts.items()}
    for foot in range(feet):
        legs = list(_stepping(parts, foot))
        if np.ptp([leg.duty for leg in legs] or [0]) < _NEGLIGIBLE:
            continue
        says, duties, turns = np.zeros(frames), np.zeros(frames), np.zeros(frames, complex)
        for leg in legs:
            part, span = parts[leg.stream][leg.index], slice(leg.stream.first, leg.stream.first + len(leg.stream))
            say = np.abs(part.by_frame * leg.stream.level)
            says[span] += say
            duties[span] += say * leg.duty
            turns[span] += say * np.exp(2j * np.pi * (part.leg(foot).frames - leg.landing) / leg.stride)
        phase = np.angle(turns) / (2 * np.pi) % 1
        progress, amount = _progress(phase, duties / np.maximum(says, 1e-30), np.flatnonzero(says))
        for leg in legs if amount.any() else ():
            part, span = result[leg.stream][leg.index], slice(leg.stream.first, leg.stream.first + len(leg.stream))
            lead = amount[span] * (np.interp(progress[span], (0, 1, 2), (0, leg.duty, 1)) - phase[span])
            own = replace(part, frames=part.leg(foot).frames + lead * leg.stride, legs={})
            result[leg.stream][leg.index] = replace(part, legs={**part.legs, foot: own})
    return result


def _stepping(parts: Mapping[Stream, list[Part]], foot: int) -> Iterator[_Leg]:
    for stream, own in parts.items():
        for index, part in enumerate(own if stream.space.spec.loop else ()):
            contacts, last = part.track.contacts[foot], max(len(part.track.pose) - 1, 1)
            duty = sum(up - down for down, up in contacts) / last
            if not part.track.travel.stands and _DUTIES[0] < duty < _DUTIES[1]:
                landing = max(contacts, key=lambda contact: contact[1] - contact[0])[0]
                yield _Leg(stream, index, duty, landing, last / part.strides)


def _progress(phase: np.ndarray, duty: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a leg's (frames,) progress, which is 1 as it leaves and 2 as it lands, and how much of that to use.

    `phase` counts from each landing, the foot is down for `duty` of a stride, and it steps on `rows`.
    """
    progress, amount = np.zeros((2, len(phase)))
    starts = np.flatnonzero((np.diff(phase[rows]) < -0.5) | (np.diff(rows) > 1)) + 1
    for first, end in itertools.pairwise([0, *starts.tolist(), len(rows)] if len(rows) else []):
        stride = rows[first:end]
        since, down = np.maximum.accumulate(phase[stride]), duty[stride]
        if down.max() - down[0] > _NEGLIGIBLE:
            soon = np.interp(since + _FORESIGHT, since, down)
            stood = since[0] / down[0] + ground.accumulated(np.diff(since) * 2 / (soon[1:] + soon[:-1]))
            left = down[0] if stood[0] >= 1 else np.interp(1.0, stood, since)
            swung = (np.maximum(since - left, 0.0) / max(1 - left, 1e-9)) ** _LINGER
            progress[stride] = np.minimum(stood, 1.0) + swung
            out = (np.minimum(stood, 1.0) * down + swung * (1 - down) - since).max()
            amount[stride] = ease((out - _NEGLIGIBLE) / (_WHOLE - _NEGLIGIBLE))
    return progress, amount
