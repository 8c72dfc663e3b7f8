"""Mixing tracks on one phase: their steps, their poses and their other keyed values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..clip import Channel, Extra
from ..loops import close_pose, close_values
from ..maths import quat
from ..pose import Pose, Taps
from ..skeleton import Skeleton
from .tracks import Track

_MOST_STRETCH = 2.0  # Steps that nearly cancel have no direction worth stretching them along.
_NOISE = 1e-6  # Single-precision keys of a channel that holds still differ by up to this much.


@dataclass(frozen=True, eq=False)
class Part:
    """One track's part in a blend."""

    track: Track
    weight: float
    frames: np.ndarray  # (blend frames,) fractional indices into the track; past its end they go round again
    excerpt: bool = False  # only a piece of the track plays, so it has to be closed
    legs: Mapping[int, Part] = field(default_factory=dict)  # by foot, for the legs that keep a time of their own
    by_frame: np.ndarray | None = None  # (blend frames,) weights, in a dynamic space; `weight` is then their mean
    strides: int = 1  # that the track holds

    def leg(self, foot: int) -> Part:
        return self.legs.get(foot, self)

    def steps(self) -> np.ndarray:
        covered = self._taps.of(self.track.covered) + self._laps[0][:, None] * self.track.covered[-1]
        return covered[1:] - covered[:-1]

    def rotations(self, nodes: np.ndarray) -> np.ndarray:
        sampled = quat.normalize(self._taps.of(self.track.pose.rotation.take(nodes, axis=1)))
        unused = sampled[..., :0]
        return close_pose(Pose(unused, sampled, unused)).rotation if self.excerpt else sampled

    def sample(self, values: np.ndarray) -> np.ndarray:
        """Return (track frames, ...) `values` at each frame of the blend."""
        sampled = self._taps.of(values)
        return close_values(sampled) if self.excerpt else sampled

    def values(self, channel: Channel, template: Extra) -> np.ndarray:
        extra = self.track.extras.get(channel)
        if extra is None:
            return np.full(len(self.frames), template.rest)
        return extra.values[(self._laps[1] + 1e-6).astype(int)] if extra.discrete else self.sample(extra.values)

    @cached_property
    def _taps(self) -> Taps:
        return Taps.at(self._laps[1], len(self.track.pose))

    @cached_property
    def _laps(self) -> tuple[np.ndarray, np.ndarray]:
        """How often each frame has gone round, and where it is then. A lap's last frame belongs to that lap."""
        last = max(len(self.track.pose) - 1, 1)
        laps = np.ceil(self.frames / last - 1e-9) - 1
        laps[np.abs(self.frames) < 1e-9] = 0
        return laps, self.frames - laps * last


def weights_of(parts: Sequence[Part]) -> np.ndarray:
    """Return (parts,) weights, or (parts, blend frames) where they change from frame to frame."""
    return np.array([part.weight if part.by_frame is None else part.by_frame for part in parts])


def mix_steps(parts: Sequence[Part], keep_length: bool) -> np.ndarray:
    """Return (frames - 1, 4) steps. With `keep_length`, a diagonal is as long as the steps that it lies between."""
    weights = weights_of(parts)
    weights = weights if weights.ndim == 1 else (weights[:, 1:] + weights[:, :-1]) / 2
    steps = np.array([part.steps() for part in parts])
    mixed = quat.weighted(weights, steps)
    if keep_length and len(parts) > 1:
        length = quat.weighted(weights, np.linalg.norm(steps[..., :2], axis=-1))
        stretch = length / np.maximum(np.linalg.norm(mixed[:, :2], axis=-1), 1e-30)
        mixed[:, :2] *= np.clip(stretch, 0.0, _MOST_STRETCH)[:, None]
    return mixed


def split_still(skeleton: Skeleton, tracks: Sequence[Track], keyed: np.ndarray) -> tuple[Pose, np.ndarray]:
    """Return a pose with the channels that hold one value in every track, and the (nodes, 3) mask of the others.

    Exporters key everything, so most channels are still. Nodes that are not (nodes,) `keyed` stay at rest.
    """
    still = skeleton.rest.copy()
    still[keyed] = tracks[0].pose[0, keyed]
    extent = min(np.abs(skeleton.offsets[1:, :3, 3]).max(initial=0.0), 1.0)  # Some rigs are modelled very small.
    moving = np.zeros((len(skeleton), 3), bool)
    for kind, (name, noise) in enumerate({"location": _NOISE * extent, "rotation": _NOISE, "scale": _NOISE}.items()):
        for track in tracks:
            moving[:, kind] |= (np.abs(getattr(track.pose, name) - getattr(still, name)).max(axis=0) > noise).any(
                axis=1
            )
    return still, moving & keyed[:, None]


def mix_poses(parts: Sequence[Part], still: Pose, moving: np.ndarray, legs: Sequence[np.ndarray]) -> Pose:
    """Return the (frames, nodes) blend of the (nodes, 3) `moving` channels, with the others as in `still`.

    A (nodes,) mask stands for whole nodes. `legs` holds such a mask for each foot.
    """
    pose, weights = still.repeated(len(parts[0].frames)), weights_of(parts)
    moving = np.broadcast_to(moving.T, (3, len(moving)))
    for foot in (-1, *sorted({foot for part in parts for foot in part.legs})):
        own = [part.leg(foot) for part in parts]
        located, turned, scaled = map(np.flatnonzero, moving if foot < 0 else moving & legs[foot])
        if len(turned):
            turns = np.array([part.rotations(turned) for part in own])
            pose.rotation[:, turned] = quat.unroll(quat.average(turns, weights))
        for name, nodes in (("location", located), ("scale", scaled)):
            if len(nodes):
                values = np.array([part.sample(getattr(part.track.pose, name).take(nodes, axis=1)) for part in own])
                getattr(pose, name)[:, nodes] = quat.weighted(weights, values)
    return pose


def mix_extras(parts: Sequence[Part], templates: Mapping[Channel, Extra]) -> dict[Channel, Extra]:
    """Blend the values that have in-betweens, and take the others from the heaviest part."""
    ranked = sorted(parts, key=lambda part: part.track.name, reverse=True) if templates else []
    mixed = {}
    for channel, template in templates.items():
        if template.discrete:
            options = np.array([part.values(channel, template) for part in ranked])
            values = options[weights_of(ranked).round(6).argmax(axis=0), np.arange(options.shape[1])]
        else:
            values = quat.weighted(weights_of(parts), np.array([part.values(channel, template) for part in parts]))
        mixed[channel] = Extra(values, template.rest, template.discrete)
    return mixed
