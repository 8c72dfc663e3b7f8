"""What makes one gait differ from another. Lengths are in metres and angles in degrees."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

Value = Any  # A number, or an array of them over time while one style gives way to another.


@dataclass(frozen=True)
class GaitStyle:
    """The defaults stand still."""

    # Footfalls
    duty: Value = 0.62  # the share of a stride that a foot is down
    width: Value = 0.11  # from the root to each ankle, sideways
    ahead: Value = 0.025  # from the root to the ankle, forwards, half way through its stance
    toe_out: Value = 7.0
    facing: Value = 0.0  # of the hips and feet, to the left of the root's
    strike: Value = 0.0  # the foot's pitch as it lands: heel first if negative
    settle: Value = 0.16  # the share of the stance that it takes to come flat
    push: Value = 12.0  # its pitch as it leaves
    peel: Value = 0.5  # the share of the stance over which the heel rises
    snap: Value = 2.2  # the power of time by which it rises

    # Legs
    knee_land: Value = 10.0
    knee_load: Value = 10.0  # a quarter of the way through the stance
    knee_late: Value = 10.0  # two thirds of the way
    knee_swing: Value = 38.0
    knee_peak: Value = 0.42  # when in the swing the knee is bent most
    ankle_swing: Value = -8.0  # toes down, half way through the swing
    drive: Value = 0.0  # how much further forward the swinging leg is carried
    drive_peak: Value = 0.6
    bounce: Value = 0.0  # 1 where the body is thrown from step to step, 0 where it vaults over the leg

    # Trunk
    sway: Value = 0.0  # towards the standing leg
    drop: Value = 0.0  # of the swinging leg's hip
    twist: Value = 0.0  # of the hips, with the legs
    counter: Value = 0.0  # of the chest, against them
    lean: Value = 0.0
    nod: Value = 0.0  # of the chest, with each step
    breath: Value = 0.0

    # Arms
    arm_swing: Value = 0.0
    arm_back: Value = 2.0
    arm_out: Value = 8.0
    arm_in: Value = 8.0  # the twist that brings a bent arm's hand towards the middle
    elbow: Value = 15.0
    elbow_swing: Value = 0.0


def between(start: GaitStyle, end: GaitStyle, amount: float | np.ndarray) -> GaitStyle:
    """Return `start` where the (...) `amount` is 0 and `end` where it is 1."""
    first, last = np.array([list(vars(style).values()) for style in (start, end)])
    return GaitStyle(*np.moveaxis(first + np.multiply.outer(amount, last - first), -1, 0))


STAND = GaitStyle()
IDLE = GaitStyle(
    sway=0.022, drop=1.2, twist=1.5, counter=-1.0, breath=1.0, arm_swing=1.0, knee_load=11.0, knee_late=11.0
)
STEP = GaitStyle(push=18.0, strike=6.0, width=0.125, sway=0.035, drop=2.0, knee_load=14.0, knee_land=16.0,
                 knee_late=13.0, knee_swing=44.0, arm_swing=3.0, arm_out=10.0, elbow=20.0, lean=1.0)  # fmt: skip

# The legs' numbers are fitted together, for a human knee curve and smooth joints. Change one and check the knees.
# fmt: off
WALK = GaitStyle(
    duty=0.605, ahead=-0.087, strike=-24.0, settle=0.16, push=66.0, peel=0.43, snap=2.7, width=0.07, toe_out=6.0,
    knee_land=13.0, knee_load=19.0, knee_late=10.0, knee_swing=59.0, knee_peak=0.39,
    ankle_swing=-7.0, drive=2.0, drive_peak=0.71,
    sway=0.02, drop=3.5, twist=6.0, counter=4.5, lean=3.0, nod=0.6,
    arm_swing=17.0, arm_back=4.0, arm_out=9.0, elbow=24.0, elbow_swing=11.0,
)
WALK_SLOW = replace(
    WALK,
    duty=0.627, ahead=-0.075, strike=-15.0, settle=0.17, push=50.0, peel=0.45, snap=2.7, width=0.08,
    knee_land=12.0, knee_load=13.0, knee_late=10.0, knee_swing=57.0, knee_peak=0.39,
    ankle_swing=-11.0, drive=6.0, drive_peak=0.72,
    sway=0.028, drop=2.8, twist=4.5, counter=3.0, lean=1.5, arm_swing=10.0, elbow=19.0, elbow_swing=6.0,
)
JOG = GaitStyle(
    duty=0.357, ahead=-0.165, strike=-13.0, settle=0.17, push=59.0, peel=0.58, snap=2.6, width=0.06, toe_out=5.0,
    knee_land=17.0, knee_load=39.0, knee_late=31.0, knee_swing=91.0, knee_peak=0.47,
    ankle_swing=3.0, drive=-3.0, drive_peak=0.61,
    bounce=1.0, sway=0.01, drop=3.5, twist=5.0, counter=9.0, lean=7.0, nod=1.2,
    arm_swing=24.0, arm_back=14.0, arm_out=15.0, arm_in=14.0, elbow=100.0, elbow_swing=10.0,
)
RUN = replace(
    JOG,
    duty=0.264, ahead=-0.159, strike=-10.0, settle=0.15, push=54.0, peel=0.52, snap=2.5, width=0.055,
    knee_land=19.0, knee_load=40.0, knee_late=32.0, knee_swing=106.0, knee_peak=0.48,
    ankle_swing=8.0, drive=1.0, drive_peak=0.58,
    sway=0.007, twist=6.5, counter=12.0, lean=10.0, arm_swing=36.0, arm_back=14.0, elbow=98.0, elbow_swing=14.0,
)
SPRINT = replace(
    RUN,
    duty=0.23, ahead=-0.145, strike=10.0, settle=0.17, push=55.0, peel=0.49, snap=2.5,
    knee_land=24.0, knee_load=45.0, knee_late=36.0, knee_swing=124.0, knee_peak=0.48,
    ankle_swing=8.0, drive=4.0, drive_peak=0.6,
    sway=0.005, twist=7.5, counter=14.0, lean=14.0, arm_swing=50.0, arm_back=8.0, arm_in=10.0, elbow_swing=20.0,
)
WALK_UPHILL = replace(
    WALK,
    duty=0.609, ahead=0.05, strike=-11.0, settle=0.18, push=57.0, peel=0.46, snap=3.0,
    knee_land=44.0, knee_load=36.0, knee_late=11.0, knee_swing=69.0, knee_peak=0.53,
    ankle_swing=-8.0, drive=-8.0, drive_peak=0.52,
    lean=14.0, arm_swing=22.0, elbow=38.0, elbow_swing=14.0,
)
WALK_DOWNHILL = replace(
    WALK,
    duty=0.583, ahead=-0.201, strike=-20.0, settle=0.17, push=52.0, peel=0.43, snap=2.4,
    knee_land=10.0, knee_load=30.0, knee_late=36.0, knee_swing=73.0, knee_peak=0.42,
    ankle_swing=-1.0, drive=4.0, drive_peak=0.65,
    lean=-1.0, twist=4.5, arm_swing=13.0, arm_out=11.0,
)
RUN_UPHILL = replace(
    RUN,
    duty=0.296, ahead=0.011, strike=-4.0, settle=0.14, push=65.0, peel=0.62, snap=2.9,
    knee_land=40.0, knee_load=49.0, knee_late=32.0, knee_swing=104.0, knee_peak=0.48,
    ankle_swing=8.0, drive=7.0, drive_peak=0.63,
    lean=18.0, arm_swing=42.0,
)
RUN_DOWNHILL = replace(
    RUN,
    duty=0.249, ahead=-0.286, strike=-12.0, settle=0.15, push=34.0, peel=0.71, snap=2.4,
    knee_land=13.0, knee_load=40.0, knee_late=45.0, knee_swing=96.0, knee_peak=0.53,
    ankle_swing=8.0, drive=-1.0, drive_peak=0.59,
    lean=3.0, arm_swing=28.0, arm_out=17.0, elbow=90.0,
)
_FORWARDS = replace(between(WALK_SLOW, WALK, 0.25), elbow=30.0, arm_out=10.0)
_BACKWARDS = replace(
    _FORWARDS,
    duty=0.62, ahead=-0.029, strike=30.0, settle=0.34, push=-17.0, peel=0.21, snap=2.8,
    knee_land=28.0, knee_load=14.0, knee_late=10.0, knee_swing=49.0, knee_peak=0.57,
    ankle_swing=-14.0, drive=-6.0, drive_peak=0.72,
    twist=-3.5, counter=-2.0, lean=3.0, arm_swing=-8.0, elbow_swing=-4.0,
)
_SIDEWAYS = replace(
    _FORWARDS, duty=0.56, ahead=0.0, strike=14.0, settle=0.35, push=20.0, knee_land=22.0, knee_load=26.0,
    knee_late=24.0, knee_swing=50.0, knee_peak=0.46, ankle_swing=-4.0, drive=0.0, sway=0.008, drop=1.0, twist=0.0,
    counter=0.0, lean=5.0, arm_swing=0.0, arm_out=14.0, elbow=40.0, elbow_swing=0.0,
)
# fmt: on


def strafing(travel_angle: float, stride: float) -> GaitStyle:
    """Return the style for strides of `stride` metres, `travel_angle` to the left of where the chest faces."""
    # The hips line up with a diagonal, and are square again at the side, so that neighbours never differ by much.
    facing = 22.0 * math.sin(math.radians(2 * travel_angle))
    across = abs(math.sin(math.radians(travel_angle - facing)))
    style = between(_FORWARDS if abs(travel_angle) <= 90 else _BACKWARDS, _SIDEWAYS, across**2)
    # The gap between the feet opens and closes by half a stride. Starting wider by as much keeps them from crossing.
    return replace(style, facing=facing, width=0.075 + across * stride / 4)
