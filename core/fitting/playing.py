"""What an engine plays for a mix of clips, and how far that is from Blender.

Engines play every clip at one normalised time. A cycle lasts the weighted mean of the clips' lengths, and covers the
weighted mean of their travel. Joints are mixed as they are, and nothing holds the feet.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..maths import ground, quat
from ..maths.euler import wrap
from ..maths.ground import YAW
from ..space import positions
from ..space.space import BlendSpace
from .clips import GameClip, at_phases
from .plane import NodePlane

_PHASES = 32  # in a stride
_PERSON = 1.8  # Metres: the size for which the limits on lengths are given.
_OF_A_LENGTH, _LEAST_LENGTH = 0.02, 0.02  # The limit on a speed or a distance: a part of it, or else m/s or metres.
_ANGLES = {"turn_rate": 1.5, "turn_angle": 1.5, "travel_angle": 3.0, "slope": 1.5}  # Degrees, or degrees a second.
_CADENCE = 0.1
_SLIDE, _MORE_SLIDE = 0.1, 0.05  # m/s: in all, or more than the clips themselves have.
_PLANTED = 0.2, 0.4  # The least and the most of a cycle over which a toe's slide is taken: a run's, and a walk's.


class Toes(NamedTuple):
    """Where a game skeleton's toes are."""

    skeleton: Skeleton
    nodes: list[int]
    points: np.ndarray  # (feet, 3) in those nodes' frames
    to_ground: np.ndarray  # (4, 4) from the skeleton's space to metres forward, left and up from home


@dataclass(frozen=True)
class Miss:
    """How far a mix is from Blender in each of `Playing.figures`."""

    amounts: np.ndarray  # (count, figures) in their units
    over_limit: np.ndarray  # (count, figures) where 1 is at the limit
    delivered: np.ndarray  # (count, axes) in core units


class Playing:
    def __init__(self, space: BlendSpace, toes: Toes, strides: int, from_rest: bool) -> None:
        """With `from_rest`, rotations are mixed as in Godot: each clip adds its part of its turn from the rest pose."""
        self._space, self._toes, self._strides, self._from_rest = space, toes, strides, from_rest
        self._count, self._size = _PHASES * (strides if space.spec.loop else 2), space.profile.size / _PERSON
        self._nodes = np.flatnonzero(toes.skeleton.lineage[toes.nodes].any(axis=0))[1:]
        below = self._nodes.searchsorted(toes.skeleton.parents[self._nodes]) - (toes.skeleton.parents[self._nodes] == 0)
        rests = toes.skeleton.rest_world[self._nodes]
        self._legs = Skeleton.from_rest(map(str, self._nodes), below.tolist(), rests, np.ones(len(rests)))
        self._sampled, self._own_slide = cache(self._sample), cache(self._slide_alone)
        # An axis on which the user has placed an example says nothing of how the clips move.
        placed = {name for example in space.spec.examples for name in example.manual}
        self.columns = [row for row, axis in enumerate(space.axes) if not axis.is_manual and axis.name not in placed]
        self.figures = {space.axes[row].name: space.axes[row].kind.unit for row in self.columns}
        self.figures |= {"cadence": "%", "slide": "m/s"}

    def miss(
        self, mixes: Sequence[Sequence[GameClip]], weights: np.ndarray, goals: np.ndarray, strides: np.ndarray
    ) -> Miss:
        """Compare mixes by (count, corners) `weights` with (count, axes) `goals` and Blender's seconds for a stride."""
        space = self._space
        steps = np.einsum("pc,pckd->pkd", weights, [[self._sampled(clip)[1] for clip in mix] for mix in mixes])
        seconds = (weights * [[clip.frames for clip in mix] for mix in mixes]).sum(axis=1) / space.spec.fps
        found = [
            positions.values_of(space.axes, own, length, space.skeleton.size, space.spec.loop)
            for own, length in zip(steps, seconds, strict=True)
        ]
        amounts: list[np.ndarray] = []
        limits: list[np.ndarray] = []
        speed = np.linalg.norm(steps.sum(axis=1)[:, :3], axis=1) / np.maximum(seconds, 1e-9)
        delivered = goals.copy()
        for row in self.columns:
            axis, goal = space.axes[row], goals[:, row]
            delivered[:, row] = [values[axis.name] for values in found]
            gap = delivered[:, row] - goal
            limit = np.maximum(_OF_A_LENGTH * np.abs(goal), _LEAST_LENGTH * self._size)
            if axis.name.startswith("velocity_"):
                limit = np.maximum(limit, _OF_A_LENGTH * speed)
            elif axis.name in _ANGLES:
                gap, limit = np.degrees(wrap(gap) if axis.wraps else gap), np.full(len(gap), _ANGLES[axis.name])
                if axis.name in ("travel_angle", "slope"):  # What hardly moves has no direction to miss.
                    gap *= np.minimum(speed * np.radians(limit) / (_LEAST_LENGTH * self._size), 1.0)
            amounts, limits = [*amounts, np.abs(gap)], [*limits, limit]
        cadence = np.where(strides > 0, strides * self._strides / np.maximum(seconds, 1e-9) - 1, 0.0)
        slide, own_slide = self._slides(mixes, weights, steps, seconds)
        amounts += [100 * np.abs(cadence), slide]
        limits += [
            np.full(len(slide), 100 * _CADENCE),
            np.maximum(_SLIDE, own_slide / self._size + _MORE_SLIDE) * self._size,
        ]
        return Miss(np.transpose(amounts), np.divide(amounts, limits).T, delivered)

    def limits(self, plane: NodePlane, points: np.ndarray) -> np.ndarray:
        """Return the (count, dims) errors that are allowed at `points`, on the plane's own axes."""
        is_length = np.isin(plane.units, ["m", "m/s"])
        lengths = np.maximum(_OF_A_LENGTH * np.linalg.norm(points * is_length, axis=1), _LEAST_LENGTH * self._size)
        return np.where(is_length, lengths[:, None], [_ANGLES.get(name, 1.0) for name in plane.axes])

    def _sample(self, clip: GameClip) -> tuple[Pose, np.ndarray, float]:
        """Return its legs and its steps at each phase, and the part of it that a foot is down."""
        pose = clip.pose[:, [0, *self._nodes]].sample(np.linspace(0, clip.frames, self._count + 1))
        contacts = [values.mean() for name, values in clip.found.curves.items() if name.startswith("contact_")]
        turns = np.where(pose.rotation[..., :1] < 0, -pose.rotation, pose.rotation)
        turns = quat.to_rotvec(turns) if self._from_rest else turns
        return (
            Pose(pose.location, turns, pose.scale),
            at_phases(clip.walked, self._count),
            float(np.mean(contacts or 1.0)),
        )

    def _slides(
        self, mixes: Sequence[Sequence[GameClip]], weights: np.ndarray, steps: np.ndarray, seconds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the (count,) speeds of planted toes in the mixes, and the means of those in their clips."""
        if not self._toes.nodes:
            return np.zeros(len(weights)), np.zeros(len(weights))
        duties = (weights * [[self._sampled(clip)[2] for clip in mix] for mix in mixes]).sum(axis=1)
        planted = np.clip(0.75 * duties, *_PLANTED) if self._space.spec.loop else 0.75 * duties
        rows, last = np.arange(len(weights)), np.maximum((planted * self._count).astype(int) - 1, 0)
        own = np.einsum("pc,pck->pk", weights, [[self._own_slide(clip) for clip in mix] for mix in mixes])
        rate = self._count / np.maximum(seconds, 1e-9)
        return self._slowest(mixes, weights, steps)[rows, last] * rate, own[rows, last] * rate

    def _slide_alone(self, clip: GameClip) -> np.ndarray:
        return self._slowest([[clip]], np.ones((1, 1)), self._sampled(clip)[1][None])[0]

    def _slowest(self, mixes: Sequence[Sequence[GameClip]], weights: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return (count, phases): how far a toe moves in a phase, on average over its slowest one, two and so on."""
        location, turns, scale = (
            np.array([[getattr(self._sampled(clip)[0], name) for clip in mix] for mix in mixes])
            for name in ("location", "rotation", "scale")
        )
        if self._from_rest:
            rotation = quat.IDENTITY
            for part in quat.from_rotvec(turns * weights[..., None, None, None]).swapaxes(0, 1):
                rotation = quat.mul(rotation, part)
        else:
            sides = np.sign(quat.dot(turns, turns[np.arange(len(turns)), weights.argmax(axis=1)][:, None]))
            rotation = quat.normalize(np.einsum("pc,pc...->p...", weights, turns * sides))
        location, scale = (np.einsum("pc,pc...->p...", weights, values) for values in (location, scale))
        feet = self._nodes.searchsorted(self._toes.nodes) + 1
        bones = (self._toes.to_ground @ self._legs.world(Pose(location, rotation, scale), feet.tolist()))[..., :2, :]
        toes = ground.as_complex(np.einsum("pktij,tj->pkti", bones[..., :3], self._toes.points) + bones[..., 3])
        half = np.exp(0.5j * steps[..., YAW, None])
        moves = np.abs(toes[:, 1:] * half + ground.as_complex(steps)[..., None] - toes[:, :-1] / half)
        return np.sort(moves, axis=1).mean(axis=2).cumsum(axis=1) / np.arange(1, self._count + 1)
