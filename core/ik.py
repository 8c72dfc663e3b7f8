"""Two-bone inverse kinematics, on vectors."""

from __future__ import annotations

import numpy as np

from .maths import quat

_STRAIGHT = 0.05  # The sine of a bend, about 3 degrees, below which a knee's usual hinge takes over.
_BENT = 0.35  # The same, about 20 degrees, from which a knee keeps to its own plane.


def two_bone(thigh: np.ndarray, shin: np.ndarray, goal: np.ndarray, hinge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (..., 4) rotations, of the knee and then of the whole leg, after which `thigh` + `shin` is `goal`.

    All are (..., 3) vectors. The knee stays in the plane that it is bent in; a straight one bends about `hinge`.
    """
    thigh2, shin2, bend = quat.dot(thigh, thigh), quat.dot(shin, shin), quat.cross(thigh, shin)
    lengths, goal2 = np.sqrt(thigh2 * shin2) + 1e-30, quat.dot(goal, goal)
    bend /= lengths
    # A leg that is nearly straight lies in no plane worth keeping, least of all if it has far to bend.
    sine, cosine = quat.length(bend), (goal2 - thigh2 - shin2) / (2 * lengths)
    to_bend = np.maximum(np.sqrt(np.maximum(1 - np.maximum(cosine, 0.0) ** 2, 0.0)) - sine, 0.0)
    # A knee that is bent backwards comes forwards. Its plane turns over gradually, or the knee would jump sideways.
    bent = quat.dot(bend, hinge)
    aside = (bend - bent * hinge) * np.minimum(np.maximum(1 + 2 * bent / _BENT, -1.0), 1.0)
    axis = aside + (np.abs(bent) + _STRAIGHT + to_bend * np.maximum(1 - sine / _BENT, 0.0)) * hinge
    axis /= quat.length(axis) + 1e-30
    # Turning the shin by t takes it to along + level cos t + across sin t, and the law of cosines gives t.
    along, across = axis * quat.dot(shin, axis), quat.cross(axis, shin)
    level = shin - along
    a, b = quat.dot(thigh, level), quat.dot(thigh, across)
    c = (goal2 - thigh2 - shin2) / 2 - quat.dot(thigh, along)  # a cos t + b sin t = c
    t = np.arctan2(b, a) + np.arccos(np.minimum(np.maximum(c / (np.hypot(a, b) + 1e-30), -1.0), 1.0))
    leg = thigh + along + level * np.cos(t) + across * np.sin(t)
    flex = np.concatenate([np.cos(t / 2), axis * np.sin(t / 2)], axis=-1)
    swing = np.concatenate(
        [quat.length(leg) * np.sqrt(goal2) + quat.dot(leg, goal) + 1e-30, quat.cross(leg, goal)], axis=-1
    )
    return flex, swing / quat.length(swing)
