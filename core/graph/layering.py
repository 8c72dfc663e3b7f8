"""From instances to the playbacks and layers of a sequence, and from its poses to what bones carry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..analysis.axes import to_query
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..playback.player import Playback, Player
from ..playback.sequence import BlendSequence, Layer
from ..space.mixing import mix_poses
from ..space.space import BlendSpace
from .instances import BASE, PlaybackInstance
from .model import Lookups
from .wiring import Wiring


def playbacks_of(instances: Iterable[PlaybackInstance], first: int, last: int, use: str = BASE) -> list[Playback]:
    playbacks = [playback for instance in instances if (playback := instance.playback(use, first, last))]
    # A sequence learns the feet, and what carries the travel, from its first playback.
    return sorted(playbacks, key=lambda p: (all(clip.travel.stands for clip in p.space.clips), not p.space.locks))


class Layering:
    def __init__(self, wiring: Wiring, lookups: Lookups) -> None:
        self._wiring, self._lookups = wiring, lookups
        self._adds = [name for name in wiring.needed() if wiring.nodes[name].kind == "add"]  # The lowest first.
        self._references: dict[tuple[str, BlendSpace], Pose] = {}

    def layers(self, instances: Sequence[PlaybackInstance], first: int, last: int) -> list[Layer]:
        return [
            self._layer(name, playback)
            for name in self._adds
            for playback in playbacks_of(
                (instance for instance in instances if name in instance.levels), first, last, name
            )
        ]

    def pose_at(self, instances: Sequence[PlaybackInstance], row: int, placement: np.ndarray) -> Pose:
        """Return one row's (1, nodes) pose at a (4,) `placement`. Foot lock needs later frames, and is left out."""
        playbacks, layers = playbacks_of(instances, row, row), self.layers(instances, row, row)
        return BlendSequence(playbacks, layers=layers, start=placement, foot_lock=False).motion().pose

    def _layer(self, name: str, playback: Playback) -> Layer:
        options, space = self._wiring.options[name], playback.space
        return Layer(
            playback, self._reference(name, space), _mask(space.skeleton, options["mask"]), options["keep_feet"]
        )

    def _reference(self, name: str, space: BlendSpace) -> Pose:
        if (name, space) not in self._references:
            options = self._wiring.options[name]
            kind = space.spec.reference if space.spec.additive else options["reference"]
            if kind == "rest" or space.spec.examples[0].additive:
                pose = space.skeleton.rest
            else:
                pose = _first_pose(self._lookups.clip(options["reference_clip"], False) if kind == "clip" else space)
            self._references[name, space] = pose
        return self._references[name, space]


def bone_matrices(skeleton: Skeleton, pose: Pose, options: Mapping[str, Any]) -> np.ndarray:
    """Return the (frames, 4, 4) world matrices, without scale, of the point that a Bone Position node names."""
    bone = skeleton.index(options["bone"])
    matrices = skeleton.world(pose, [bone])[:, 0]
    matrices[:, :3, 3] += matrices[:, :3, 1] * skeleton.lengths[bone] * options["along"]
    matrices[:, :3, :3] /= np.maximum(np.linalg.norm(matrices[:, :3, :3], axis=1, keepdims=True), 1e-30)
    matrices[:, :3, 3] += matrices[:, :3, :3] @ np.array(options["offset"], float)
    return matrices


def _first_pose(space: BlendSpace) -> Pose:
    """Return the first frame of a clip, or of a space with every axis at 0."""
    if len(space.clips) == 1:
        return space.clips[0].pose[0]
    player = Player(space)
    parts = player.playback(player.solve(to_query(space.axes, {})[None])).parts()
    return mix_poses(parts, space.skeleton.rest, space.keyed.any(axis=1), space.clip_set.legs)[0]


def _mask(skeleton: Skeleton, bones: Sequence[str]) -> np.ndarray | None:
    tops = [skeleton.index(bone) for bone in bones if bone]
    return np.asarray(skeleton.lineage[:, tops].any(axis=1)) if tops else None
