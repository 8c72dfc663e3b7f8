"""From voices to the playbacks and layers of a take, and from its poses to what bones carry."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..drive.player import Playback, Player
from ..drive.take import Layer, Take
from ..pose import Pose
from ..skeleton import Skeleton
from ..space.axes import to_query
from ..space.mixing import mix_poses
from ..space.space import BlendSpace
from .lookups import Lookups
from .voices import BASE, Voice
from .wiring import Wiring


def playbacks_of(voices: Iterable[Voice], first: int, last: int, use: str = BASE) -> list[Playback]:
    playbacks = [playback for voice in voices if (playback := voice.playback(use, first, last))]
    # A take learns the feet, and what carries the travel, from its first playback.
    return sorted(playbacks, key=lambda s: (all(track.travel.stands for track in s.space.tracks), not s.space.locks))


class Layering:
    def __init__(self, wiring: Wiring, lookups: Lookups) -> None:
        self._wiring, self._lookups = wiring, lookups
        self._adds = [name for name in wiring.needed() if wiring.nodes[name].kind == "add"]  # The lowest first.
        self._references: dict[tuple[str, BlendSpace], Pose] = {}

    def layers(self, voices: Sequence[Voice], first: int, last: int) -> list[Layer]:
        return [
            self._layer(name, playback)
            for name in self._adds
            for playback in playbacks_of((voice for voice in voices if name in voice.levels), first, last, name)
        ]

    def glimpse(self, voices: Sequence[Voice], row: int, placement: np.ndarray) -> Pose:
        """Return one row's (1, nodes) pose at a (4,) `placement`. Foot lock needs later frames, and is left out."""
        playbacks, layers = playbacks_of(voices, row, row), self.layers(voices, row, row)
        return Take(playbacks, layers=layers, start=placement, foot_lock=False).motion().pose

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
    if len(space.tracks) == 1:
        return space.tracks[0].pose[0]
    player = Player(space)
    parts = player.playback(player.solve(to_query(space.axes, {})[None])).parts()
    return mix_poses(parts, space.skeleton.rest, space.keyed.any(axis=1), space.footwork.legs)[0]


def _mask(skeleton: Skeleton, bones: Sequence[str]) -> np.ndarray | None:
    tops = [skeleton.index(bone) for bone in bones if bone]
    return np.asarray(skeleton.lineage[:, tops].any(axis=1)) if tops else None
