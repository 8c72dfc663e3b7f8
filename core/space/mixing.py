"""Mixing tracks on one phase: their steps, their poses and their other keyed values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..clip import Channel, Extra
from ..loops import close_pose, close_values
from ..maths import quat
from ..pose import Pose, interpolate, mix
from .tracks import Track

_MOST_STRETCH = 2.0  # Steps that nearly cancel have no direction worth stretching them along.


@dataclass(frozen=True, eq=False)
class Part:
    """One track's part in a blend."""

    track: Track
    weight: float
    frames: np.ndarray  # (blend frames,) fractional indices into the track; past its end they go round again
    closing: float = 0.0  # how much of the gap between its first and last pose is taken out

    def steps(self) -> np.ndarray:
        laps, frames = self._laps()
        covered = self.track.covered
        return np.diff(interpolate(covered, frames) + laps[:, None] * covered[-1], axis=0)

    def pose(self, nodes: np.ndarray) -> Pose:
        pose = self.track.pose[:, nodes].sample(self._laps()[1])
        return close_pose(pose, self.closing) if self.closing else pose

    def values(self, channel: Channel, template: Extra) -> np.ndarray:
        extra, frames = self.track.extras.get(channel), self._laps()[1]
        if extra is None:
            return np.full(len(frames), template.rest)
        if extra.discrete:
            return extra.values[(frames + 1e-6).astype(int)]
        values = interpolate(extra.values, frames)
        return close_values(values, self.closing)

    def _laps(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how often each frame has gone round, and where it is then. A lap's last frame belongs to that lap."""
        last = max(len(self.track.pose) - 1, 1)
        laps = np.ceil(self.frames / last - 1e-9) - 1
        laps[self.frames == 0] = 0
        return laps, self.frames - laps * last


def mix_steps(parts: Sequence[Part], keep_length: bool) -> np.ndarray:
    """Return (frames - 1, 4) steps. With `keep_length`, a diagonal is as long as the steps that it lies between."""
    weights = np.array([part.weight for part in parts])
    steps = np.array([part.steps() for part in parts])
    mixed = np.tensordot(weights, steps, 1)
    if keep_length and len(parts) > 1:
        length = weights @ np.linalg.norm(steps[..., :2], axis=-1)
        stretch = length / np.maximum(np.linalg.norm(mixed[:, :2], axis=-1), 1e-30)
        mixed[:, :2] *= np.clip(stretch, 0.0, _MOST_STRETCH)[:, None]
    return mixed


def mix_poses(parts: Sequence[Part], rest: Pose, nodes: np.ndarray) -> Pose:
    """Return the (frames, nodes) blend of `nodes`, with every other node at `rest`."""
    pose = rest.repeated(len(parts[0].frames))
    mixed = mix([part.pose(nodes) for part in parts], np.array([part.weight for part in parts]))
    pose[:, nodes] = Pose(mixed.location, quat.unroll(mixed.rotation), mixed.scale)
    return pose


def mix_extras(parts: Sequence[Part], templates: Mapping[Channel, Extra]) -> dict[Channel, Extra]:
    """Blend the values that have in-betweens, and take the others from the heaviest part."""
    heaviest = max(parts, key=lambda part: (round(part.weight, 6), part.track.name))
    mixed = {}
    for channel, template in templates.items():
        if template.discrete:
            values = heaviest.values(channel, template)
        else:
            values = np.sum([part.weight * part.values(channel, template) for part in parts], axis=0)
        mixed[channel] = Extra(values, template.rest, template.discrete)
    return mixed
