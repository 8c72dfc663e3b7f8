"""The hips, back, head and arms. Places and turns are in the root's frame."""

from __future__ import annotations

import numpy as np

from ..maths.vectors import stacked
from .body import HIP_JOINT, HIPS, REST_ARMS, REST_ELBOW, SIDES
from .plan import LEAN_SHIFT, GaitPlan
from .shapes import pitch, roll, turned, undo, yaw


def pelvis(plan: GaitPlan, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the hips' (..., 3) places at no height, and their (..., 3, 3) turns, at (...) times."""
    style, phase, bank = plan.style_at(times), plan.phase_at(times), plan.course.bank_at(times)
    place = turned(yaw(style.facing), stacked(style.sway * np.cos(phase), 0.0, 0.0)) + bank * LEAN_SHIFT
    # The free hip is lowest soon after the other foot has taken the weight.
    drop = style.drop * np.cos(phase + 0.6 * (1 - style.bounce) * (1 - style.breath))
    turn = yaw(style.facing + style.twist * np.sin(phase)) @ roll(-drop) @ pitch(0.6 * style.lean)
    return place, _banked(0.45 * bank) @ turn


def hip_joints(plan: GaitPlan, times: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Return the (..., 3) places of the thighs' heads on `sides`, with the hips at no height."""
    place, turn = pelvis(plan, times)
    return place + turned(turn, stacked(sides * HIP_JOINT[0], *(HIP_JOINT - HIPS)[1:]))


def upper_body(plan: GaitPlan, times: np.ndarray, hips: np.ndarray) -> dict[str, np.ndarray]:
    """Return the turns of every bone above the (frames, 3, 3) `hips`, as `body.to_pose` takes them."""
    course = plan.course
    style, phase, bank = plan.style_at(times), plan.phase_at(times), course.bank_at(times)
    breath = style.breath * np.sin(2 * np.pi * times / plan.period)
    # The eyes go round a turn first, and the chest follows them. A one-shot still starts and ends square.
    lead = (course.yaw_at(times + 0.2) - course.yaw_at(times)).clip(-60, 60) * plan.effort_at(times)
    lead = 30 * np.tanh(lead / 30)
    bow = style.lean + style.nod * np.cos(2 * phase - 0.5) - 1.2 * breath
    facing = 0.3 * style.facing + 0.4 * lead - style.counter * np.sin(phase)
    chest = _banked(bank) @ pitch(bow) @ yaw(facing) @ roll(0.3 * style.drop * np.cos(phase))
    look = yaw(lead - 0.12 * style.counter * np.sin(phase - 0.4))
    head = _banked(0.4 * bank) @ look @ pitch(0.3 * style.lean - 0.3 * course.slope + 0.3 * breath)
    turns = {"spine": halfway(hips, chest), "chest": chest, "neck": halfway(chest, head), "head": head}

    style = plan.style_at(times[:, None])

    def forwards(lag: float) -> np.ndarray:
        """An arm goes forwards as its leg goes back; each joint trails the one above it."""
        return SIDES * np.sin(phase[:, None] - lag)

    shrug = SIDES * (1.2 * breath[:, None] + 0.03 * style.arm_swing * forwards(0.0))
    turns["shoulder"] = chest[:, None] @ yaw(-0.14 * SIDES * style.arm_swing * forwards(0.0)) @ roll(-shrug)
    swing = style.arm_back - style.arm_swing * forwards(-0.2)
    # A runner's hand comes in towards the chest, and goes out again to pass the hip.
    inwards = style.arm_in * (1 + style.bounce * (1.1 * forwards(-0.2) - 0.65))
    upper_arm = chest[:, None] @ pitch(swing) @ roll(-SIDES * style.arm_out) @ yaw(-SIDES * inwards)
    forearm = upper_arm @ pitch(-style.elbow - style.elbow_swing * forwards(0.1))
    hand = forearm @ pitch(-0.4 * style.elbow_swing * forwards(0.8)) @ roll(5 * SIDES)
    return turns | arm_turns(upper_arm, forearm, hand)


def arm_turns(upper_arm: np.ndarray, forearm: np.ndarray, hand: np.ndarray) -> dict[str, np.ndarray]:
    """Return turns from rest, given (frames, 2, 3, 3) turns from hanging straight down."""
    straighten = undo(REST_ARMS @ pitch(-REST_ELBOW))
    return {"upper_arm": upper_arm @ undo(REST_ARMS), "forearm": forearm @ straighten, "hand": hand @ straighten}


def halfway(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (..., 3, 3) turns midway between two: the rotation nearest their sum."""
    left, _, right = np.linalg.svd(first + second)
    return left @ right


def _banked(bank: np.ndarray) -> np.ndarray:
    angles = np.degrees(np.arctan(bank))
    return roll(angles[..., 0]) @ pitch(-angles[..., 1])
