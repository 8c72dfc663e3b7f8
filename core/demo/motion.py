"""Whole poses: a body that follows a plan, or one that stands and aims."""

from __future__ import annotations

import numpy as np

from ..anim.pose import Pose
from ..maths.vectors import stacked
from .body import DOWN, FOREARM, SHOULDER_JOINT, SIDES, UPPER_ARM, bones, to_pose
from .height import fit_height
from .legs import leg_turns
from .plan import GaitPlan, stand
from .shapes import pitch, turned, undo, yaw
from .trunk import arm_turns, halfway, pelvis, upper_body


def perform(plan: GaitPlan, times: np.ndarray) -> Pose:
    """Return the (frames, nodes) poses at (frames,) times, in seconds."""
    turns, hips = _lower_body(plan, times)
    return to_pose(turns | upper_body(plan, times, turns["hips"]), plan.course.place_at(times), hips)


def aim(left: np.ndarray, up: np.ndarray) -> Pose:
    """Return (count, nodes) standing poses whose head and clasped hands point (count,) degrees `left` and `up`."""
    turns, hips = _lower_body(stand(1.0), np.zeros(len(left)))
    sight = yaw(left) @ pitch(-up)
    chest = yaw(0.8 * left) @ pitch(3 - 0.45 * up)
    turns |= {"spine": halfway(turns["hips"], chest), "chest": chest, "neck": halfway(chest, sight), "head": sight}
    collar = bones()["shoulder.L"].head
    mirror = stacked(SIDES, 1.0, 1.0)
    turns["shoulder"] = chest[:, None] @ yaw(-12 * SIDES)
    shoulders = turned(chest[:, None], collar * mirror) + turned(turns["shoulder"], (SHOULDER_JOINT - collar) * mirror)

    # From here on, the line of sight is straight ahead.
    sight = sight[:, None]
    shoulders = turned(undo(sight), shoulders - shoulders.mean(axis=1, keepdims=True))
    arm = stacked(0.035 * SIDES, -0.45, 0.0) - shoulders
    length = np.linalg.norm(arm, axis=-1)
    line = yaw(np.degrees(np.arctan2(arm[..., 0], -arm[..., 1]))) @ pitch(np.degrees(-np.arccos(arm @ DOWN / length)))
    line = sight @ line @ yaw(-35 * SIDES)
    upper_arm = line @ pitch(_corner(UPPER_ARM, length, FOREARM))
    forearm = line @ pitch(-_corner(FOREARM, length, UPPER_ARM))
    turns |= arm_turns(upper_arm, forearm, sight @ pitch(-90))
    return to_pose(turns, np.zeros_like(hips), hips)


def _lower_body(plan: GaitPlan, times: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the turns of the root, hips and legs, and the hips' (frames, 3) places."""
    height = fit_height(plan)
    place, hips = pelvis(plan, times)
    turns = {"root": yaw(plan.course.yaw_at(times)), "hips": hips, **leg_turns(plan, height, times)}
    return turns, place - height(times)[:, None] * DOWN


def _corner(side: float, other: np.ndarray, opposite: float) -> np.ndarray:
    """Return the angle between two sides of a triangle."""
    return np.degrees(np.arccos((side**2 + other**2 - opposite**2) / (2 * side * other)))
