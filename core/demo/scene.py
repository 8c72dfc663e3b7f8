"""The demo scene's own clips, and the lie of its land."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths import quat
from ..maths.vectors import on_circle, stacked
from . import motion, styles
from .body import demo_skeleton
from .catalogue import DemoClip, performed, whole_frames
from .plan import cycle, stand

# fmt: off
_CREEP = replace(
    styles.WALK_SLOW,
    duty=0.64, ahead=-0.01, strike=-8.0, push=42.0, width=0.095, toe_out=9.0,
    knee_land=50.0, knee_load=60.0, knee_late=58.0, knee_swing=92.0, knee_peak=0.45, ankle_swing=-6.0, drive=0.0,
    sway=0.022, drop=1.5, twist=4.0, counter=1.5, lean=19.0, nod=0.3,
    arm_swing=3.0, arm_back=-8.0, arm_out=15.0, elbow=48.0, elbow_swing=2.0,
)
_WADE = replace(
    styles.WALK_SLOW,
    duty=0.6, ahead=-0.03, strike=4.0, settle=0.2, push=44.0, width=0.125, toe_out=11.0,
    knee_land=26.0, knee_load=24.0, knee_late=16.0, knee_swing=104.0, knee_peak=0.5, ankle_swing=14.0, drive=16.0,
    drive_peak=0.58, sway=0.05, drop=-3.0, twist=7.0, counter=11.0, lean=9.0, nod=2.0,
    arm_swing=16.0, arm_back=0.0, arm_out=40.0, elbow=52.0, elbow_swing=10.0,
)
_HOLD = replace(_CREEP, arm_back=-66.0, arm_out=32.0, arm_in=-8.0, elbow=58.0)
# fmt: on
_GAITS = {"Creep": (_CREEP, 36 / 30, 0.8), "Wade": (_WADE, 44 / 30, 0.65)}  # style, seconds a stride, m/s
_BOW = {"spine": 15.0, "chest": 14.0, "neck": -4.0, "head": -4.0, "upper_arm.L": -12.0, "upper_arm.R": -12.0}  # degrees
_TURNS = {"": 0.0, "_Left": 25.0, "_Right": -25.0}

RADII = 6.0, 4.0  # of the path, an oval round the origin that runs anticlockwise
GROUNDS = {"Grass": (215.0, 380.0), "Cave": (20.0, 125.0), "Mud": (125.0, 215.0)}  # degrees round it, from +X


def scene_clips(fps: float) -> list[DemoClip]:
    """Return a creep and a wade with their turns, and two poses to add: Lean to Stand, and Hold_Light to Creep."""
    gaits = {name: (style, whole_frames(period, fps), speed) for name, (style, period, speed) in _GAITS.items()}
    clips = [
        performed(name + hand, cycle(*gait, turn), fps) for name, gait in gaits.items() for hand, turn in _TURNS.items()
    ]
    upright = motion.perform(stand(1.0), np.zeros(1))
    bows = np.radians([_BOW.get(name, 0.0) for name in demo_skeleton().names])
    poses = {
        "Stand": upright,
        "Lean": replace(upright, rotation=quat.mul(upright.rotation, quat.about([1, 0, 0], bows))),
        "Hold_Light": motion.perform(cycle(_HOLD, *gaits["Creep"][1:]), np.zeros(1)),
    }
    return clips + [DemoClip(name, pose, False, np.ones((1, 2), bool)) for name, pose in poses.items()]


def on_oval(degrees: np.ndarray | float, outwards: np.ndarray | float = 0.0) -> np.ndarray:
    """Return (..., 3) points that are (...) `degrees` round the path, and `outwards` metres outside it."""
    return on_circle(np.radians(degrees), 0.0) * stacked(RADII[0] + outwards, RADII[1] + outwards, 0.0)
