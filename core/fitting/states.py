"""A locomotion set as a state machine: its spaces are the states."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..maths import quat
from .clips import GameClip
from .fit import Fitted

IDLE, START, MOVE, STRAFE, STOP, TURN = "Idle", "MoveStart", "Move", "Strafe", "MoveStop", "Turn"
_FADE = 0.15  # Seconds.
_SAME_POSE = np.radians(4)  # Of any joint. Clips that meet this closely need no fade.


class StateTransition(NamedTuple):
    source: str
    target: str
    conditions: Mapping[str, bool]  # of "moving", "strafing" and "turning"
    exit: float | None = None  # the part of the source that it waits for
    entry: float = 0.0  # the part of the target at which that begins
    fade: float = _FADE


def transitions(states: Mapping[str, Fitted]) -> list[StateTransition]:
    """Return those between `IDLE` and the `states`, of which only `MOVE` has to be there. Earlier ones come first."""
    found, going = [], {"moving": True, "strafing": False}
    if STRAFE in states:
        found += [StateTransition(source, STRAFE, {"moving": True, "strafing": True}) for source in (IDLE, MOVE)]
        found += [StateTransition(STRAFE, IDLE, {"moving": False}), StateTransition(STRAFE, MOVE, going)]
    if START in states:
        phase, fade = _meeting(states[START], -1, states[MOVE])
        found += [
            StateTransition(IDLE, START, going, fade=_FADE / 2),
            StateTransition(START, MOVE, {}, 1.0, phase, fade),
        ]
    else:
        found.append(StateTransition(IDLE, MOVE, going))
    if STOP in states:
        phase, fade = _meeting(states[STOP], 0, states[MOVE])
        found += [
            StateTransition(MOVE, STOP, {"moving": False}, phase or 1.0, fade=fade),
            StateTransition(STOP, IDLE, {}, 1.0),
        ]
    else:
        found.append(StateTransition(MOVE, IDLE, {"moving": False}))
    if TURN in states:
        found += [StateTransition(IDLE, TURN, {"turning": True}, fade=_FADE / 2), StateTransition(TURN, IDLE, {}, 1.0)]
    return found


def idle_of(move: Fitted) -> GameClip:
    """Return the clip that plays when nothing is asked for."""
    return move.clips[int(move.node.weights(np.zeros((1, len(move.plane.axes))))[0].argmax())]


def _meeting(shot: Fitted, frame: int, move: Fitted) -> tuple[float, float]:
    """Return the phase of the gait that is most like a `frame` of the slowest straight one-shot, and a fade for it."""
    row = int(np.linalg.norm(shot.node.points / shot.plane.spans, axis=1).argmin())
    goal = [
        shot.node.points[row, shot.plane.axes.index(name)] if name in shot.plane.axes else 0 for name in move.plane.axes
    ]
    gait = move.clips[int(move.node.weights(np.array([goal]))[0].argmax())]
    apart = _angles(gait.pose[:-1], shot.clips[row].pose[frame])
    best = int(np.square(apart).sum(axis=1).argmin())
    return best / gait.frames, 0.0 if apart[best].max() < _SAME_POSE else _FADE


def _angles(poses: Pose, pose: Pose) -> np.ndarray:
    return 2 * np.arccos(np.minimum(np.abs(quat.dot(poses.rotation, pose.rotation)[..., 0]), 1.0))
