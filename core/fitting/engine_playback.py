"""What an engine plays for a clip, or for an even mix of two.

Engines play every clip at one normalised time. A cycle lasts the weighted mean of the clips' lengths, and covers the
weighted mean of their travel. Joints are mixed as they are, and nothing holds the feet.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..analysis.axes import on_nearest_lap
from ..analysis.measures import STILL
from ..analysis.steady_motion import MOTION, motion_at, queries_for
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..maths import ground, quat
from ..maths.ground import YAW
from ..space import positions
from ..space.space import BlendSpace
from ..space.warping import UNWARPED, steady
from .clips import GameClip, at_phases

_PHASES = 32  # in a stride
_PLANTED = 0.2, 0.4  # The least and the most of a cycle over which a toe's slide is taken: a run's, and a walk's.
_FIRMLY = 0.75  # Of a contact. At its ends the foot rolls.
Pair = tuple[GameClip, GameClip]


class Toes(NamedTuple):
    """Where a game skeleton's toes are."""

    skeleton: Skeleton
    nodes: list[int]
    points: np.ndarray  # (feet, 3) in those nodes' frames
    to_ground: np.ndarray  # (4, 4) from the skeleton's space to metres forward, left and up from home


class _Sampled(NamedTuple):
    """A clip at evenly spaced phases. For Godot, its rotations are half of those from rest."""

    location: np.ndarray
    rotation: np.ndarray
    scale: np.ndarray
    steps: np.ndarray
    duty: float  # the part of it that a foot is down


def _stacked(clips: Sequence[_Sampled]) -> _Sampled:
    return _Sampled(*map(np.array, zip(*clips, strict=True)))  # type: ignore[arg-type]


class Playing:
    def __init__(self, space: BlendSpace, toes: Toes, strides: int, from_rest: bool) -> None:
        """With `from_rest`, rotations are mixed as in Godot: each clip adds its part of its turn from the rest pose."""
        self._space, self._toes, self._from_rest = space, toes, from_rest
        self._count = _PHASES * (strides if space.spec.loop else 2)
        self._nodes = np.flatnonzero(toes.skeleton.lineage[toes.nodes].any(axis=0))[1:]
        below = self._nodes.searchsorted(toes.skeleton.parents[self._nodes]) - (toes.skeleton.parents[self._nodes] == 0)
        rests = toes.skeleton.rest_world[self._nodes]
        self._legs = Skeleton.from_rest(map(str, self._nodes), below.tolist(), rests, np.ones(len(rests)))
        self._sampled = cache(self._sample)

    def measured(self, pairs: Sequence[Pair], near: np.ndarray) -> np.ndarray:
        """Return the (pairs, axes) values of the mixes, in core units. See `measured` for `near`."""
        steps = np.mean([[self._sampled(clip).steps for clip in pair] for pair in pairs], axis=1)
        frames = np.mean([[max(clip.frames, 1) for clip in pair] for pair in pairs], axis=1)
        return measured(self._space, steps, frames / self._space.spec.fps, near)

    def slides(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return the (pairs,) m/s at which planted toes move in the mixes."""
        if not self._toes.nodes:
            return np.zeros(len(pairs))
        first, second = (_stacked([self._sampled(pair[side]) for pair in pairs]) for side in (0, 1))
        if self._from_rest:
            rotation = quat.mul(first.rotation, second.rotation)
        else:
            side = np.where(quat.dot(first.rotation, second.rotation) < 0, -1.0, 1.0)
            rotation = quat.normalize(first.rotation + side * second.rotation)
        pose = Pose((first.location + second.location) / 2, rotation, (first.scale + second.scale) / 2)
        moves = self._toe_moves(pose, (first.steps + second.steps) / 2)
        planted = _FIRMLY * (first.duty + second.duty) / 2
        planted = np.clip(planted, *_PLANTED) if self._space.spec.loop else planted
        counts = np.maximum(planted * self._count, 1).astype(int)
        slowest = np.sort(moves, axis=1).mean(axis=2).cumsum(axis=1)[np.arange(len(pairs)), counts - 1] / counts
        frames = [np.mean([clip.frames for clip in pair if clip.paced] or np.inf) for pair in pairs]
        return slowest * self._count * self._space.spec.fps / np.array(frames)

    def _toe_moves(self, pose: Pose, steps: np.ndarray) -> np.ndarray:
        """Return the (pairs, phases, feet) metres that toes go over the ground, from each phase to the next."""
        feet = self._nodes.searchsorted(self._toes.nodes) + 1
        bones = (self._toes.to_ground @ self._legs.world(pose, feet.tolist()))[..., :2, :]
        toes = ground.as_complex(np.einsum("pktij,tj->pkti", bones[..., :3], self._toes.points) + bones[..., 3])
        half_turn = np.exp(0.5j * steps[..., YAW, None])
        return np.abs(toes[:, 1:] * half_turn + ground.as_complex(steps)[..., None] - toes[:, :-1] / half_turn)

    def _sample(self, clip: GameClip) -> _Sampled:
        pose = clip.pose[:, [0, *self._nodes]].sample(np.linspace(0, clip.frames, self._count + 1))
        turns = np.where(pose.rotation[..., :1] < 0, -pose.rotation, pose.rotation)
        turns = quat.normalize(turns + quat.IDENTITY) if self._from_rest else turns
        contacts = [values.mean() for name, values in clip.found.curves.items() if name.startswith("contact_")]
        steps = at_phases(clip.walked, self._count)
        return _Sampled(pose.location, turns, pose.scale, steps, float(np.mean(contacts or 1.0)))


def measured_columns(space: BlendSpace) -> list[int]:
    """Return the axes that say how the clips move. One on which the user has placed an example does not."""
    placed = {name for example in space.spec.examples for name in example.manual}
    return [row for row, axis in enumerate(space.axes) if not axis.is_manual and axis.name not in placed]


def measured(space: BlendSpace, steps: np.ndarray, seconds: np.ndarray, near: np.ndarray) -> np.ndarray:
    """Return the (count, axes) values of (count, phases, 4) `steps`. Where they say nothing, those are as in `near`."""
    found, size, columns = near.copy(), space.skeleton.size, measured_columns(space)
    if space.warps:  # Its axes are all of steady motion, which is quick to find for a table's thousands of mixes.
        totals, motion = steps.sum(axis=1), motion_at(space.axes, near, np.zeros((len(near), len(MOTION))))
        own = steady(totals / np.maximum(seconds, 1e-9)[:, None], np.full(len(near), UNWARPED))
        stands = np.linalg.norm(totals[:, :3], axis=1) <= STILL * size
        own[stands, 2:] = motion[stands, 2:]
        found[:, columns] = queries_for(space.axes, own, near)[:, columns]
    else:
        for row, own in enumerate(steps):
            values = positions.values_of(space.axes, own, seconds[row], size, space.spec.loop)
            silent = () if positions.goes_somewhere(own, size) else ("travel_angle", "slope")
            for column in (column for column in columns if space.axes[column].name not in silent):
                found[row, column] = values[space.axes[column].name]
    return on_nearest_lap(space.axes, found, near)
