"""A locomotion set as a state machine: its spaces are the states."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..maths import quat
from ..space.orientation_warp import HALVES
from ..space.space import BlendSpace
from .clips import GameClip
from .fit import Fitted

IDLE, START, MOVE, STOP, TURN = "Idle", "MoveStart", "Move", "MoveStop", "Turn"
STRAFE, STRAFE_BACK = "Strafe", "StrafeBack"
_FADE, _SWING_ROUND = 0.15, 0.25  # Seconds. The second is for the hips, between the halves of a strafe.
_SAME_POSE = np.radians(4)  # Of any joint. Clips that meet this closely need no fade.


class StateTransition(NamedTuple):
    source: str
    target: str
    conditions: Mapping[str, bool]  # of "moving", "strafing", "backing" and "turning"
    exit: float | None = None  # the part of the source that it waits for
    entry: float = 0.0  # the part of the target at which that begins
    fade: float = _FADE


def halves(space: BlendSpace) -> dict[str, BlendSpace]:
    """Return the two states of a space of velocities that has a side shuffle. Any other needs none.

    In a shuffle the hips swing round within a few degrees of direction, which no blend of clips can follow.
    """
    if not (len(space.axes) == 2 and space.warper and space.warper.has_halves):
        return {}
    settings = {
        state: replace(space.spec.warp, half=half) for state, half in zip((STRAFE, STRAFE_BACK), HALVES, strict=True)
    }
    return {state: BlendSpace(replace(space.spec, warp=own), space) for state, own in settings.items()}


def transitions(states: Mapping[str, Fitted]) -> list[StateTransition]:
    """Return those between `IDLE` and a set's `states`, or between two `halves` alone. Earlier ones come first."""
    found, going = [], {"moving": True, "strafing": False}
    swings = [
        StateTransition(STRAFE, STRAFE_BACK, {"backing": True}, fade=_SWING_ROUND),
        StateTransition(STRAFE_BACK, STRAFE, {"backing": False}, fade=_SWING_ROUND),
    ] * (STRAFE_BACK in states)
    if MOVE not in states:
        return swings
    strafing = {"moving": True, "strafing": True}
    for state, asked in ((STRAFE_BACK, strafing | {"backing": True}), (STRAFE, strafing)):
        if state in states:
            found += [StateTransition(source, state, asked) for source in (IDLE, MOVE)]
            found += [StateTransition(state, IDLE, {"moving": False}), StateTransition(state, MOVE, going)]
    found += swings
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
    apart = _angles(gait.pose[:-1], shot.at_points[row].pose[frame])
    best = int(np.square(apart).sum(axis=1).argmin())
    return best / gait.frames, 0.0 if apart[best].max() < _SAME_POSE else _FADE


def _angles(poses: Pose, pose: Pose) -> np.ndarray:
    return 2 * np.arccos(np.minimum(np.abs(quat.dot(poses.rotation, pose.rotation)[..., 0]), 1.0))
