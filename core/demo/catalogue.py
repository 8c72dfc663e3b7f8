"""The demo's clips, each with the truth about how it moves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ..anim.pose import Pose
from . import motion, styles
from .legs import toe_contacts
from .plan import GaitPlan, cycle, pivot, stand, start

FPS = 30
LOWEST_FPS = 15  # Below this, rounding a stride to whole frames changes it too much for the legs.

_GAITS = {  # style, seconds a stride, m/s
    "Walk_Slow": (styles.WALK_SLOW, 40 / 30, 0.8),
    "Walk": (styles.WALK, 32 / 30, 1.4),
    "Jog": (styles.JOG, 22 / 30, 2.6),
    "Run": (styles.RUN, 20 / 30, 4.0),
    "Sprint": (styles.SPRINT, 18 / 30, 5.5),
}
_TURNS = {  # On a bend the feet swing towards each other's clips, and a walk's outer leg needs a shorter stride.
    "Walk": (replace(styles.WALK, width=0.075, strike=-20.0, push=58.0), 30 / 30, 1.4),
    "Jog": (replace(styles.JOG, width=0.075), 22 / 30, 2.6),
    "Run": (replace(styles.RUN, width=0.07), 20 / 30, 4.0),
    "Turn": (styles.STEP, 30 / 30, 0.0),
}
_SLOPES = {  # style, seconds a stride, m/s, degrees
    "Walk_Uphill": (styles.WALK_UPHILL, 28 / 30, 1.4, 15.0),
    "Walk_Downhill": (styles.WALK_DOWNHILL, 26 / 30, 1.4, -15.0),
    "Run_Uphill": (styles.RUN_UPHILL, 18 / 30, 4.0, 15.0),
    "Run_Downhill": (styles.RUN_DOWNHILL, 20 / 30, 4.0, -15.0),
}
_STRAFES = {  # degrees, seconds a stride
    "F": (0, 32 / 30),
    "FL": (45, 28 / 30),
    "L": (90, 18 / 30),
    "BL": (135, 26 / 30),
    "B": (180, 30 / 30),
    "BR": (-135, 26 / 30),
    "R": (-90, 18 / 30),
    "FR": (-45, 28 / 30),
}
_STARTS = {"Walk": (2.0, 1.1), "Jog": (2.5, 1.2), "Run": (3.0, 1.4)}  # strides in all, seconds to reach full speed
_PIVOTS = {90: (1.6, (65, 90, 90)), 180: (2.0, (80, 100, 180, 180))}  # seconds, the way each footprint faces
_HANDS = {"Left": 1, "Right": -1}
_TURN_RATE = 60.0
_AIM_LEFT = {"": 0.0, "_Left": 60.0, "_Right": -60.0}
_AIM_UP = {"": 0.0, "_Up": 40.0, "_Down": -40.0}


@dataclass(frozen=True, eq=False)
class DemoClip:
    """Metres, seconds and radians; left and uphill are positive. The arrays are shared, so they are read-only."""

    name: str
    pose: Pose  # (frames, nodes), the last frame included
    loop: bool
    contacts: np.ndarray  # (frames, 2) left and right: the toe bone's head is still, on the ground
    speed: float = 0.0  # along the path; for a start, over its last fifth
    turn_rate: float = 0.0  # for a one-shot, the mean
    travel_angle: float = 0.0
    slope: float = 0.0
    turn_angle: float = 0.0  # over the whole clip
    aim: tuple[float, float] | None = None  # the yaw and pitch of an aim pose

    def __post_init__(self) -> None:
        for array in (self.pose.location, self.pose.rotation, self.pose.scale, self.contacts):
            array.flags.writeable = False


def demo_clips(fps: float = FPS) -> tuple[DemoClip, ...]:
    """Return every clip, sampled `fps` times a second, `LOWEST_FPS` or more.

    Strides stretch a little to fill whole frames; speeds are the same at every rate. A cycle starts as the ball of the
    left foot comes down, which in a walk is just after the heel, and the right's comes down half way through.
    """
    return _clips(float(fps))


@lru_cache(maxsize=4)
def _clips(fps: float) -> tuple[DemoClip, ...]:
    return (*(performed(name, plan, fps) for name, plan in _plans(fps)), *_aims())


def whole_frames(seconds: float, fps: float) -> float:
    """An even number of frames puts both feet's touchdowns on a frame."""
    return 2 * round(seconds * fps / 2) / fps


def _plans(fps: float) -> Iterator[tuple[str, GaitPlan]]:
    whole = partial(whole_frames, fps=fps)
    gaits = {name: (style, whole(period), speed) for name, (style, period, speed) in _GAITS.items()}
    yield "Idle", stand(whole(3.6), styles.IDLE)
    for name, gait in gaits.items():
        yield name, cycle(*gait)
    for name, (style, period, speed) in _TURNS.items():
        for hand, sign in _HANDS.items():
            yield f"{name}_{hand}", cycle(style, whole(period), speed, sign * _TURN_RATE)
    for name, (angle, period) in _STRAFES.items():
        yield f"Strafe_{name}", cycle(styles.strafing(angle, whole(period)), whole(period), 1.0, travel_angle=angle)
    for name, (style, period, speed, slope) in _SLOPES.items():
        yield name, cycle(style, whole(period), speed, slope=slope)
    for name, (strides, ramp) in _STARTS.items():
        yield f"Start_{name}", start(*gaits[name], strides * gaits[name][1], ramp)
    for hand, sign in _HANDS.items():
        # The inside foot has to open the turn, so the two differ by a step.
        strides = 2.0 if sign > 0 else 2.5
        yield f"Start_{hand}_90", start(*gaits["Walk"], strides * gaits["Walk"][1], 1.3, turn=sign * 90.0)
    for angle, (seconds, yaws) in _PIVOTS.items():
        for hand, sign in _HANDS.items():
            yield f"Pivot_{hand}_{angle}", pivot(whole(seconds), [sign * yaw for yaw in yaws])


def performed(name: str, plan: GaitPlan, fps: float) -> DemoClip:
    times = np.arange(round(plan.duration * fps) + 1) / fps
    course = plan.course
    turn = math.radians(float(course.yaw_at(times[-1])))
    return DemoClip(
        name,
        motion.perform(plan, times),
        plan.loop,
        toe_contacts(plan, times),
        speed=float(course.speeds[-1]),
        turn_rate=turn / plan.duration,
        travel_angle=math.radians(course.travel_angle),
        slope=math.radians(course.slope),
        turn_angle=turn,
    )


def _aims() -> Iterator[DemoClip]:
    aims = {f"Aim{up + left or '_Centre'}": (_AIM_LEFT[left], _AIM_UP[up]) for up in _AIM_UP for left in _AIM_LEFT}
    poses = motion.aim(*np.array(list(aims.values())).T)
    for index, (name, (left, up)) in enumerate(aims.items()):
        pose = poses[index : index + 1]
        yield DemoClip(name, pose, False, np.ones((1, 2), bool), aim=(math.radians(left), math.radians(up)))
