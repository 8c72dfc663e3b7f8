"""Starts, stops and turns on the spot, made of an idle and a gait. Each is a short shot that the warp plays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..analysis.axes import short
from ..analysis.contacts import runs
from ..anim.motion import Motion
from ..anim.pose import Pose, added, difference
from ..maths.ground import YAW
from ..maths.smoothing import ease
from ..playback.player import Player
from ..playback.sequence import BlendSequence
from ..space.space import BlendSpace

START, STOP, TURN = "Start", "Stop", "Turn"
_SETTLING = 0.4  # Seconds in which the body leaves the idle's stance, or comes to it.
_PLANTED = 0.1  # Seconds that it takes to shift the weight, before the first foot lifts.
_LANDED = 0.05  # Strides after a touchdown at which the foot bears the body.
_START_STRIDES, _STOP_STRIDES = 1.8, 1.4  # At the least. A step at one end is the gait's own, to join it.
_AT_AN_END = 0.04  # Of its length. A touchdown as near to an end as this belongs to the cycle that it joins.
# Parts of the time spent stepping. The speed of a start is measured over its last fifth, and a stop's in a tenth.
_SPEEDING_UP, _VEERING, _BRAKING, _TURNING = (0.0, 0.62), (0.02, 0.54), (0.1, 0.85), (0.02, 0.97)
_TURN_STRIDE = 0.55  # Seconds, for a body a metre tall. It goes with the root of the size, as a pendulum's swing does.
_BRISK = 1.5  # Times the gait's own cadence: the most at which it turns on the spot.
_TURNING_FIRST = 0.22  # Of that time, for which a start that turns right round waits before it speeds up.


@dataclass(frozen=True)
class OneShot:
    kind: str
    speed: float = 0.0  # m/s that a start reaches, or that a stop brakes from
    angle: float = 0.0  # degrees turned

    @property
    def name(self) -> str:
        words = [f"_speed{short(self.speed)}"] * (self.kind != TURN) + [f"_angle{self.angle:g}"] * (self.kind != STOP)
        return self.kind + "".join(words)


class Performance(NamedTuple):
    motion: Motion
    keyed: np.ndarray  # (nodes, 3)
    contacts: dict[str, list[tuple[float, float]]]  # frames, by foot. The smallest steps are too small to be detected


def performed(space: BlendSpace, shot: OneShot) -> Performance:
    """Animate `shot` with a space of speed that has an idle.

    It begins and ends on the idle's first frame, or on that of the cycle at its speed.
    """
    player, fps = Player(space), space.spec.fps
    first, last = _phases(space, shot)
    assert space.warper
    seconds = (last - first) * max(_TURN_STRIDE * math.sqrt(space.profile.size), space.warper.stride_seconds / _BRISK)
    for _ in range(1 if shot.kind == TURN else 3):  # How long the steps take depends on the speeds that they pass.
        stepping_frames = max(round(seconds * fps), 8)
        speeds, stepping, planted, progress = _requests(shot, stepping_frames, fps)
        solved = player.solve_stepping(speeds[:, None], stepping)
        seconds = (last - first) / max(solved.pace[:stepping_frames].mean(), 1e-9)

    playback = player.playback(solved)
    phase = np.minimum(playback.phase, playback.phase[stepping_frames])
    changing = {START: _SPEEDING_UP, STOP: _BRAKING}.get(shot.kind)
    phase = first + phase + (last - first - phase[-1]) * (_ramp(progress, changing) if changing else progress)
    playback = replace(playback, phase=phase, clock=0 * phase, inertia=False)
    lacking = math.radians(shot.angle) - playback.steps(playback.parts())[:, YAW].sum()
    turn_rate = lacking * fps * np.diff(_ramp(progress, _TURNING if shot.kind == TURN else _VEERING), append=1.0)
    solved.warps["turn_rate"] += turn_rate
    solved.motion[:, 1] += turn_rate

    sequence = BlendSequence([playback], planted=planted)
    motion, ends = sequence.motion(), (shot.speed * (shot.kind == STOP), shot.speed * (shot.kind == START))
    pose, frames = motion.pose, np.arange(sequence.frames)
    for frame, speed in zip((0, sequence.frames - 1), ends, strict=True):
        goal = space.placed(space.cycle(space.blend(np.array([speed])))[:1], sequence.path[[frame]]).pose
        pose = _meeting(pose, goal, frame, ease(1 - np.abs(frames - frame) / (_SETTLING * fps)))
    down = space.foot_curves.curves(sequence.evaluator.plan)["depth"][sequence.lead_in :][frames] >= 0
    near = _AT_AN_END * sequence.frames
    contacts = {
        foot.name: [
            (lands * (lands > near), leaves) for lands, leaves in runs(own).tolist() if lands < frames[-1] - near
        ]
        for foot, own in zip(space.profile.feet, down.T, strict=True)
    }
    return Performance(replace(motion, pose=pose), sequence.keyed, contacts)


def _requests(shot: OneShot, stepping_frames: int, fps: float) -> tuple[np.ndarray, ...]:
    """Return, by frame: the speed, how fully it steps, whether all feet are down, and how far its steps have got."""
    frames = np.arange(stepping_frames + 1 + (shot.kind != START) * round(_SETTLING * fps))
    progress, seconds, left = np.minimum(frames / stepping_frames, 1.0), frames / fps, frames[::-1] / fps
    speeding_up = np.add(_SPEEDING_UP, np.array([1.0, 0.6]) * _TURNING_FIRST * abs(shot.angle) / 180)
    speeds = {START: _ramp(progress, speeding_up), STOP: 1 - _ramp(progress, _BRAKING), TURN: 0 * progress}[shot.kind]
    # At its own speed the gait plays as it does in a cycle.
    stepping, planted = ease(2 * (1 - speeds)) * bool(shot.speed or shot.angle), np.zeros(len(frames), bool)
    if shot.kind != STOP:
        stepping, planted = stepping * ease(seconds / _SETTLING), planted | (seconds < _PLANTED)
    if shot.kind != START:
        stepping, planted = stepping * ease(left / _SETTLING), planted | (frames >= stepping_frames)
    return shot.speed * speeds, stepping, planted, progress


def _phases(space: BlendSpace, shot: OneShot) -> tuple[float, float]:
    """Return the strides at which the steps begin and end. A stand is left, and reached, just after a touchdown."""
    slowest = space.positions[space.paced, 0].min()
    blend = space.blend(np.array([slowest]))
    plan = space.evaluator(blend).plan
    depth = space.foot_curves.curves(plan)["depth"][plan.rows[:-1]]
    strides = space.sync.cycle_strides(blend.weights)
    # The foot on the outside of the turn stands, so that the inner one opens the way.
    outer = int((space.foot_curves.trunk.sides * (1 if shot.kind == TURN and shot.angle < 0 else -1)).argmax())
    lands = (np.diff(depth[:, outer] > 0, prepend=depth[-1, outer] > 0) & (depth[:, outer] > 0)).argmax()
    stands = (lands / blend.frames * strides + _LANDED) % 1
    assert space.warper
    turning = math.pi / space.warper.most_a_stride  # Every angle takes as many steps, so that they blend.
    if shot.kind == TURN:
        return stands, stands + max(round(turning), 2)
    if shot.kind == STOP:
        return 0.0, stands + math.ceil(2 * (_STOP_STRIDES - stands)) / 2
    least = max(_START_STRIDES, turning)
    last = strides * math.ceil((stands + least) / strides)
    return stands + math.floor(2 * (last - stands - least)) / 2, last


def _ramp(progress: np.ndarray, span: Sequence[float] | np.ndarray) -> np.ndarray:
    return ease((progress - span[0]) / (span[1] - span[0]))


def _meeting(pose: Pose, goal: Pose, frame: int, weights: np.ndarray) -> Pose:
    """Return `pose` with the one-frame `goal` at `frame`, and that change spread by (frames,) `weights`."""
    return added(pose, difference(goal, pose[frame : frame + 1]), weights[:, None])
