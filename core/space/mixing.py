"""Mixing clips on one phase: their steps, their poses and their other keyed values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np

from ..anim.clip import Channel, ValueCurve
from ..anim.loops import close_rotations, close_values
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..maths import ground, quat
from .analyzed_clip import AnalyzedClip

MOST_STRETCH = 2.0  # Steps that nearly cancel have no direction worth stretching them along.
_NOISE = 1e-6  # Single-precision keys of a channel that holds still differ by up to this much.
_EITHER_SIDE = np.array([[0], [1]])


@dataclass(frozen=True, eq=False)
class WeightedClip:
    """One clip's part in a blend."""

    clip: AnalyzedClip
    weight: float
    frames: np.ndarray  # (blend frames,) fractional indices into the clip; past its end they go round again
    excerpt: bool = False  # only a piece of the clip plays, so it has to be closed
    legs: Mapping[int, WeightedClip] = field(default_factory=dict)  # by foot, for legs with a time of their own
    by_frame: np.ndarray | None = None  # (blend frames,) weights, in a dynamic space; `weight` is then their mean
    strides: int = 1  # that the clip holds
    first: int = 0  # the frame of a shot on which it starts
    direction: np.ndarray | float = 0.0  # radians that a warp turns its steps by, or (blend frames,) of them

    @property
    def weights(self) -> Any:
        return self.weight if self.by_frame is None else self.by_frame

    def weighing(self, weights: Any, direction: np.ndarray | float = 0.0) -> WeightedClip:
        """Return it with other `weights`, one for each frame if it has those, and another `direction`."""
        weight, by_frame = (float(weights), None) if self.by_frame is None else (self.weight, weights)
        clip, frames, excerpt, legs = self.clip, self.frames, self.excerpt, self.legs
        return WeightedClip(clip, weight, frames, excerpt, legs, by_frame, self.strides, self.first, direction)

    def leg(self, foot: int) -> WeightedClip:
        return self.legs.get(foot, self)


class WeightedClips(tuple[WeightedClip, ...]):
    """The parts of one blend. Where each is in its clip is worked out once, for all of them together."""

    @classmethod
    def of(cls, parts: Sequence[WeightedClip]) -> WeightedClips:
        return parts if isinstance(parts, WeightedClips) else cls(parts)

    def during(self, frames: np.ndarray, held: bool = False) -> WeightedClips:
        """Return those that have weight in consecutive `frames` of a shot. Beyond its own frames a part has none,
        unless its ends are `held`."""
        parts = []
        for part in self:
            if part.first <= frames[-1] and frames[0] < part.first + len(part.frames):
                assert part.by_frame is not None
                own = np.clip(frames - part.first, 0, len(part.frames) - 1)
                weights = part.by_frame[own] * (held or own == frames - part.first)
                if weights.any():
                    apart = {f: leg for f, leg in part.legs.items() if (leg.frames[own] != part.frames[own]).any()}
                    legs = {foot: replace(leg, frames=leg.frames[own]) for foot, leg in apart.items()}
                    direction = np.take(part.direction, own, mode="clip")
                    parts.append(
                        replace(part, frames=part.frames[own], by_frame=weights, legs=legs, direction=direction)
                    )
        return WeightedClips(parts)

    @cached_property
    def weights(self) -> np.ndarray:
        """(parts,), or (parts, blend frames) where they change from frame to frame."""
        return np.array([part.weights for part in self])

    @cached_property
    def directions(self) -> np.ndarray | None:
        """(parts, blend frames), if a warp turns any of them."""
        directions = np.empty(self.laps[1].shape)
        for row, part in enumerate(self):
            directions[row] = part.direction
        return directions if np.count_nonzero(directions) else None

    @cached_property
    def legs(self) -> dict[int, WeightedClips]:
        """By foot, for the legs that keep a time of their own."""
        feet = sorted({foot for part in self for foot in part.legs})
        legs = {foot: WeightedClips(part.leg(foot) for part in self) for foot in feet}
        for leg in legs.values():
            leg.weights = self.weights
        return legs

    @cached_property
    def laps(self) -> tuple[np.ndarray, np.ndarray]:
        """(parts, blend frames): how often each has gone round, and where it is then. A lap holds its last frame."""
        frames = np.array([part.frames for part in self], float)
        lasts = np.array([len(part.clip.steps) or 1 for part in self], float)[:, None]
        laps = (np.ceil(frames / lasts - 1e-9) - 1) * (np.abs(frames) >= 1e-9)
        return laps, frames - laps * lasts

    def sample(self, tables: Sequence[np.ndarray], closed: bool = True) -> np.ndarray:
        """Return (parts, blend frames, ...) values from each one's (clip frames, ...) table. Unless `closed`, the
        ends of an excerpt do not meet."""
        rows, fraction = self._taps
        ends = np.array([table.take(own, axis=0, mode="clip") for table, own in zip(tables, rows, strict=True)])
        low = ends[:, 0]
        sampled = ends[:, 1] - low
        sampled *= fraction.reshape(fraction.shape + (1,) * (low.ndim - 2))
        sampled += low
        for row, part in enumerate(self):
            if part.excerpt and closed:
                sampled[row] = close_values(sampled[row])
        return sampled

    def mean(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        """Return the (blend frames, ...) blend of their (clip frames, ...) tables."""
        return quat.weighted(self.weights, self.sample(tables))

    def mean_rotations(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        """As `mean`, for unrolled (clip frames, nodes, 4) rotations."""
        turns = self.sample(tables, closed=False)
        for row, part in enumerate(self):
            if part.excerpt:
                turns[row] = close_rotations(quat.normalize(turns[row]))
        return quat.unroll(quat.average(turns, self.weights))

    def steps(self) -> np.ndarray:
        """Return the (parts, blend frames - 1, 4) steps of each."""
        totals = [part.clip.covered for part in self]
        covered = self.sample(totals, closed=False)
        covered += self.laps[0][..., None] * np.array([total[-1:] for total in totals])
        steps = covered[:, 1:] - covered[:, :-1]
        if self.directions is not None:
            steps[..., :2] = ground.rotated(steps[..., :2], self.directions[:, :-1])
        return steps

    @cached_property
    def _taps(self) -> tuple[np.ndarray, np.ndarray]:
        """The (parts, 2, blend frames) rows on either side of each frame, and how far it is from the first."""
        within = self.laps[1]
        before = within.astype(int)
        return before[:, None] + _EITHER_SIDE, within - before


def mix_steps(blends: Sequence[Sequence[WeightedClip]], keep_length: bool) -> np.ndarray:
    """Return the (frames - 1, blends, 4) steps of blends of one length, from the parts of each.

    With `keep_length`, a diagonal is as long as the steps that it lies between.
    """
    parts, firsts = WeightedClips(chain(*blends)), list(accumulate(map(len, blends[:-1]), initial=0))
    weights, steps = parts.weights, parts.steps()
    weights = weights[:, None] if weights.ndim == 1 else (weights[:, 1:] + weights[:, :-1]) / 2
    mixed = np.add.reduceat(weights[..., None] * steps, firsts)
    if keep_length:
        length, flat = np.add.reduceat(weights * np.abs(ground.as_complex(steps)), firsts), mixed.view(complex)[..., 0]
        flat *= np.minimum(np.maximum(length, 0.0) / (np.abs(flat) + 1e-30), MOST_STRETCH)
    return mixed.swapaxes(0, 1)


def split_still(skeleton: Skeleton, clips: Sequence[AnalyzedClip], keyed: np.ndarray) -> tuple[Pose, np.ndarray]:
    """Return a pose with the channels that hold one value in every clip, and the (nodes, 3) mask of the others.

    Exporters key everything, so most channels are still. Nodes that are not (nodes,) `keyed` stay at rest.
    """
    still = skeleton.rest.copy()
    still[keyed] = clips[0].pose[0, keyed]
    extent = min(np.abs(skeleton.offsets[1:, :3, 3]).max(initial=0.0), 1.0)  # Some rigs are modelled very small.
    moving = np.zeros((len(skeleton), 3), bool)
    for kind, (name, noise) in enumerate({"location": _NOISE * extent, "rotation": _NOISE, "scale": _NOISE}.items()):
        for clip in clips:
            moving[:, kind] |= (np.abs(getattr(clip.pose, name) - getattr(still, name)).max(axis=0) > noise).any(axis=1)
    return still, moving & keyed[:, None]


def mix_poses(parts: Sequence[WeightedClip], still: Pose, moving: np.ndarray, legs: Sequence[np.ndarray]) -> Pose:
    """Return the (frames, nodes) blend of the (nodes, 3) `moving` channels, with the others as in `still`.

    A (nodes,) mask stands for whole nodes. `legs` holds such a mask for each foot.
    """
    parts = WeightedClips.of(parts)
    pose = still.repeated(len(parts[0].frames))
    moving = moving.T if moving.ndim == 2 else np.array([moving] * 3)
    for own, masks in ((parts, moving), *((own, moving & legs[foot]) for foot, own in parts.legs.items())):
        for name, mask in zip(("location", "rotation", "scale"), masks, strict=True):
            if len(nodes := mask.nonzero()[0]):
                tables = [part.clip.channels(name, nodes) for part in own]
                getattr(pose, name)[:, nodes] = own.mean_rotations(tables) if name == "rotation" else own.mean(tables)
    return pose


def mix_curves(parts: Sequence[WeightedClip], templates: Mapping[Channel, ValueCurve]) -> dict[Channel, ValueCurve]:
    """Blend the values that have in-betweens, and take the others from the heaviest part."""
    if not templates:
        return {}
    ranked = WeightedClips(sorted(parts, key=lambda part: part.clip.name, reverse=True))
    tables = [part.clip.values(templates) for part in ranked]
    mixed = ranked.mean(tables).T.copy()
    if discrete := [row for row, template in enumerate(templates.values()) if template.discrete]:
        held = np.array([table[at] for table, at in zip(tables, (ranked.laps[1] + 1e-6).astype(int), strict=True)])
        mixed[discrete] = held[ranked.weights.round(6).argmax(axis=0), np.arange(held.shape[1])].T[discrete]
    each = zip(templates.items(), mixed, strict=True)
    return {channel: ValueCurve(values, template.rest, template.discrete) for (channel, template), values in each}
