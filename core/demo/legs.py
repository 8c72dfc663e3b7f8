"""The legs. A standing leg reaches for its footprint; a swinging one eases its joints from one stance to the next.

Swinging in joint angles is what keeps the knees from popping: near full stretch, a millimetre at the ankle is degrees
at the knee. Places and turns are in the root's frame.
"""

from __future__ import annotations

import numpy as np

from ..maths.smoothing import ease
from ..maths.vectors import stacked
from .body import ANKLE, BALL, DOWN, HEEL, LIMB, REST_KNEE, TIP
from .height import Height
from .plan import GaitPlan
from .shapes import at_least, bump, pitch, roll, turned, undo, yaw
from .trunk import hip_joints

# A leg's joint angles. The first three aim the line from hip to ankle; the foot's are from the shin.
SPREAD, REACH, SWIVEL, KNEE, FOOT_PITCH, FOOT_ROLL, FOOT_YAW, TOE = range(8)
_SLACK = np.array([6.0, 9.0, 6.0, 40.0, 6.0, 4.0, 4.0, 8.0])  # Degrees that each may overshoot in a swing.
_INSTANT = 1e-4  # Seconds over which a joint's speed is measured.
_BERTH = 1.5  # Degrees by which a swinging leg goes round the standing one.
_CLEARANCE = 0.008  # Metres that a swinging sole keeps from the ground, at least, mid-swing.


def leg_turns(plan: GaitPlan, height: Height, times: np.ndarray) -> dict[str, np.ndarray]:
    """Return the legs' turns at (frames,) times, as `body.to_pose` takes them."""
    steps, step, now = plan.steps, plan.steps.latest(times), times[:, None]
    joints = _standing(plan, height, np.minimum(now, steps.lift[step]), step)
    frame, foot = np.nonzero(now > steps.lift[step])
    if len(frame):
        joints[frame, foot] = _swinging(plan, height, times[frame], step[frame, foot])
    thigh, shin, sole, toe = _turns(joints)
    return {"thigh": thigh @ pitch(REST_KNEE / 2), "shin": shin @ pitch(-REST_KNEE / 2), "foot": sole, "toe": toe}


def toe_contacts(plan: GaitPlan, times: np.ndarray) -> np.ndarray:
    """Return (frames, 2): whether the ball of each foot is on its footprint."""
    step, now = plan.steps.latest(times), times[:, None]
    return (now <= plan.steps.lift[step]) & (plan.steps.pitch_at(now, step) > -1e-9)


def _hips(plan: GaitPlan, height: Height, times: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return hip_joints(plan, times, sides) - height(times)[..., None] * DOWN


def _standing(plan: GaitPlan, height: Height, times: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the (..., 8) joints of legs that are on `step` at `times`."""
    ankle, foot, toe = plan.planted(times, step)
    # The knee follows the foot most of the way, and the ankle takes the rest.
    swivel = 0.75 * (plan.steps.yaw[step] - plan.course.yaw_at(times)) + 0.25 * plan.style_at(times).facing
    return _reaching(ankle - _hips(plan, height, times, plan.steps.side[step]), swivel, foot, toe)


def _swinging(plan: GaitPlan, height: Height, times: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the (count, 8) joints of legs that have left `step` for the next."""
    steps = plan.steps
    lift, land = steps.lift[step], steps.land[step + 1]
    left, which = np.unique(step, return_inverse=True)
    moments = stacked(
        steps.lift[left], steps.lift[left] - _INSTANT, steps.land[left + 1], steps.land[left + 1] + _INSTANT
    )
    start, before, end, after = _standing(plan, height, moments, left[:, None] + [0, 0, 1, 1])[which].swapaxes(0, 1)
    pace = ((land - lift) / _INSTANT)[:, None]
    leaving, arriving = (start - before) * pace, (after - end) * pace

    # A joint carries on as the ground left it, and winds up to meet the ground, but only so far.
    slack = np.tile(_SLACK, (len(times), 1))
    slack[:, KNEE] = np.where(leaving[:, KNEE] < 0, 2.0, slack[:, KNEE])
    follow = np.maximum(2.0, np.abs(leaving) / (np.e * slack))
    slack[:, KNEE] = 0.4 * np.maximum(end[:, KNEE], 1.0)
    wind_up = np.maximum(3.0, np.abs(arriving) / (np.e * slack))

    def eased(fraction: np.ndarray) -> np.ndarray:
        s = fraction[:, None]
        return start + (end - start) * ease(s) + leaving * s * (1 - s) ** follow - arriving * (1 - s) * s**wind_up

    through = (times - lift) / (land - lift)
    style = plan.style_at((lift + land) / 2)
    joints = eased(through)
    halfway = np.full_like(through, 0.5)
    joints[:, KNEE] += np.maximum(style.knee_swing - eased(style.knee_peak)[:, KNEE], 0) * bump(
        through, style.knee_peak
    )
    joints[:, KNEE] = at_least(joints[:, KNEE], 4.0, 3.0)
    joints[:, SPREAD] -= steps.side[step] * _BERTH * bump(through, 0.5)
    joints[:, REACH] -= style.drive * bump(through, style.drive_peak)
    joints[:, FOOT_PITCH] += (style.ankle_swing - eased(halfway)[:, FOOT_PITCH]) * bump(through, 0.5)
    # The toes stay bent until the foot is high enough for them to straighten.
    joints[:, TOE] *= 1 - ease((through - 0.15) / 0.4) * ease((1 - through) / 0.3)
    return _clear_of_ground(plan, joints, _hips(plan, height, times, steps.side[step]), through)


def _clear_of_ground(plan: GaitPlan, joints: np.ndarray, hips: np.ndarray, through: np.ndarray) -> np.ndarray:
    """Return (count, 8) `joints` with any foot that would scuff raised."""
    thigh, shin, foot, toe = _turns(joints)
    leg = LIMB * turned(thigh + shin, DOWN)
    ball = turned(foot, BALL - ANKLE)
    up = plan.course.ground[:, 2]
    soles = stacked(turned(foot, HEEL - ANKLE) @ up, ball @ up - BALL[2], (ball + turned(toe, TIP - BALL)) @ up)
    lowest = (hips + leg) @ up + soles.min(axis=-1)
    wanted = _CLEARANCE * ease(through / 0.25) * ease((1 - through) / 0.25)
    raised = at_least(lowest, wanted, wanted) - lowest
    # Shortening the leg along itself changes nothing but the knee, and never stretches a trailing leg.
    shorter = leg * (1 + raised / (leg @ up))[:, None]
    return _reaching(shorter, joints[:, SWIVEL], foot, joints[:, TOE])


def _reaching(leg: np.ndarray, swivel: np.ndarray, foot: np.ndarray, toe: np.ndarray) -> np.ndarray:
    """Return (..., 8) joints from (..., 3) vectors from hip to ankle, and (..., 3, 3) turns of the foot."""
    length = np.linalg.norm(leg, axis=-1)
    spread = np.degrees(np.arctan2(-leg[..., 0], -leg[..., 2]))
    reach = np.degrees(np.arcsin(leg[..., 1] / length))
    knee = np.degrees(2 * np.arccos(np.minimum(length / (2 * LIMB), 1.0)))
    m = undo(roll(spread) @ pitch(reach) @ yaw(swivel) @ pitch(knee / 2)) @ foot
    ankle = np.arctan2(-m[..., 1, 2], m[..., 2, 2]), np.arcsin(m[..., 0, 2]), np.arctan2(-m[..., 0, 1], m[..., 0, 0])
    return stacked(spread, reach, swivel, knee, *np.degrees(ankle), toe)


def _turns(joints: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the (..., 3, 3) turns of thigh, shin, foot and toe from a straight leg, given (..., 8) joints."""
    angles = np.moveaxis(joints, -1, 0)
    line = roll(angles[SPREAD]) @ pitch(angles[REACH]) @ yaw(angles[SWIVEL])
    shin = line @ pitch(angles[KNEE] / 2)
    foot = shin @ pitch(angles[FOOT_PITCH]) @ roll(angles[FOOT_ROLL]) @ yaw(angles[FOOT_YAW])
    return line @ pitch(-angles[KNEE] / 2), shin, foot, foot @ pitch(angles[TOE])
