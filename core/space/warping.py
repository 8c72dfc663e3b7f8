"""A warp: how a blend is changed to deliver what its examples do not reach, and what that does to a plan."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.steady_motion import velocity_of
from ..maths import ground
from ..modifiers.warp import GRAVITY, MOST_BALANCE, Warp
from .plan import BlendPlan
from .spec import WarpSettings
from .trim import trimmed_steps

FASTEST = 1.4  # Times the examples' speed. Past it, the hips sink visibly under the longer stride.
MOST_SLOPE, MOST_TURN_RATE = np.radians(25), np.radians(120)
HILL = 0.6  # How much quicker and shorter steps are, for each radian of slope that the clips lack.
_NOTHING = 1e-6

WARP = np.dtype(
    [
        ("play_rate", float),
        ("amplitude", float),  # the part of a gait's motion that is kept, about its own standing pose
        ("stride", float),  # a factor on the toes' and the root's way over the ground
        ("lift", float),  # one on the toes' height
        ("turn_rate", float),  # added, as is the slope. All angles are radians
        ("slope", float),
        ("settled", float),  # the part of the idles' weight that goes to standing poses, or comes from them
        ("ahead", float),  # added to the direction of the forward clips
        ("behind", float),  # and to that of the backward ones
        ("back", float),  # the level of those
        ("leg_yaw", float),
        ("hip_yaw", float),
        ("turned_away", float),  # from 0 for a gait that goes its own way, to 1 for one that goes backwards
        ("upright", float),  # the part of a run's crouch that is lost, as it slows to where people walk
        ("widening", float),  # metres that the animator adds to the stance
        ("extent", float),  # from 0, to 1 at the end of a warp's reach on any one axis
    ]
)
UNWARPED = np.array((1.0, 1.0, 1.0, 1.0, *[0.0] * 12), WARP)
_PLAIN = np.frombuffer(UNWARPED.tobytes())


def planned(motion: np.ndarray, warps: np.ndarray, settings: WarpSettings) -> Warp:
    """Return what the modifiers need of (frames,) `warps` that come to (frames, 4) `MOTION`."""
    velocity, own_turn_rate = velocity_of(motion), motion[:, 1] - warps["turn_rate"]
    return Warp(
        velocity=velocity,
        acceleration=np.zeros(len(motion), complex),
        turn_rate=warps["turn_rate"],
        own_turn_rate=own_turn_rate,
        balanced=own_turn_rate * np.abs(velocity) / np.maximum(warps["play_rate"] ** 2 * warps["stride"], _NOTHING),
        rise=(np.tan(motion[:, 3]) - np.tan(motion[:, 3] - warps["slope"])) * np.exp(1j * motion[:, 2]),
        leg_yaw=warps["leg_yaw"],
        hip_yaw=warps["hip_yaw"],
        turned_away=warps["turned_away"],
        upright=warps["upright"],
        skew=skew(warps),
        widening=warps["widening"],
        lean=np.full(len(motion), settings.lean),
        extent=warps["extent"],
    )


def skew(warps: np.ndarray) -> np.ndarray:
    """Return the (count,) sines of the angles between the way that the legs point and the way that they step."""
    ahead, behind = (np.abs(np.sin(warps[way] - warps["leg_yaw"])) for way in ("ahead", "behind"))
    return ahead + warps["back"] * (behind - ahead)


def warped_cycles(plans: Sequence[BlendPlan], warps: np.ndarray, settings: WarpSettings) -> Iterator[BlendPlan]:
    """Yield the `plans` of cycles, each with its one of the (plans,) `warps`."""
    motion = steady(np.array([plan.steps.sum(axis=0) * (plan.fps / len(plan.steps)) for plan in plans]), warps)
    each, scales = vars(planned(motion, warps, settings)).values(), stride_scale(warps)
    for index, plan in enumerate(plans):
        rows = np.full(plan.unrolled_length, index)
        whole = Warp(*(values[rows] for values in each))
        incline = plan.incline if motion[index, 0] else ground.as_vectors(whole.rise[: len(plan)])
        yield replace(plan, warp=whole, stride_scale=scales[rows], incline=incline)


def steady(velocities: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """Return the (count, 4) `MOTION` of (count, 4) steps of a second. One that stands is on its warp's slope."""
    forward, left, up, turn_rate = velocities.T
    flat = np.hypot(forward, left)
    slope = np.where(flat > 0, np.arctan2(up, flat), warps["slope"])
    return np.column_stack([np.hypot(flat, up), turn_rate, np.arctan2(left, forward), slope])


def stride_scale(warps: np.ndarray) -> np.ndarray:
    """Return the (frames, 3) `BlendPlan.stride_scale` of (frames,) `warps`."""
    return np.column_stack([warps["stride"], warps["stride"], warps["lift"]])


def warp_steps(steps: np.ndarray, warps: np.ndarray, fps: float) -> np.ndarray:
    """Return the (..., 4) steps of a warp's `parts`, with its stride, turn and slope."""
    return trimmed_steps(steps, warps["stride"], warps["turn_rate"] / fps, 0.0, warps["slope"])


def most_turn_rate(speed: np.ndarray) -> np.ndarray:
    """Return the radians a second of turn that a body can lean into at (...) `speed`."""
    return np.minimum(GRAVITY * np.tan(MOST_BALANCE) / np.maximum(speed, _NOTHING), MOST_TURN_RATE)


def which_are_warped(warps: np.ndarray) -> np.ndarray:
    """Return (count,) whether each of `warps` changes anything."""
    # Comparing records takes many times as long as comparing their numbers.
    return (np.frombuffer(warps.tobytes()).reshape(-1, len(_PLAIN)) != _PLAIN).any(axis=1)


def is_warped(warps: np.ndarray) -> bool:
    return bool(np.count_nonzero(which_are_warped(warps)))
