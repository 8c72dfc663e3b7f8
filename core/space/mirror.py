"""Mirroring clips left to right, whatever the bones' rolls."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.profile import Foot, RigProfile
from ..analysis.sides import other_side, side_pairs
from ..anim.clip import Clip
from ..anim.pose import LOCATION, Pose, mix
from ..anim.shape_keys import shape_key_of
from ..anim.skeleton import OBJECT, Skeleton
from ..base.errors import BlendSpaceError
from ..maths import quat
from .analyzed_clip import AnalyzedClip

_BONE_IN_PATH = re.compile(r'(?<=^pose\.bones\[")((?:[^"\\]|\\.)*)')
_SYMMETRIC = 0.08  # Body sizes by which a joint may miss its partner's reflection. Actors are never quite symmetric.


class Mirror:
    """Each bone takes its partner's motion, reflected, relative to a pose that is taken to be symmetric."""

    def __init__(
        self, profile: RigProfile, feet: Sequence[Foot], clips: Sequence[AnalyzedClip] | Sequence[Clip]
    ) -> None:
        self._skeleton = skeleton = profile.skeleton
        left = np.array([-np.sin(profile.forward), np.cos(profile.forward), 0.0])
        reflection = np.eye(3) - 2 * np.outer(left, left)
        self._partners = np.arange(len(skeleton))
        for one, other in side_pairs(skeleton.names):
            self._partners[[one, other]] = other, one

        reference = skeleton.rest_world
        if (
            not profile.rest_faces_forward
            or _lopsidedness(reference, self._partners, profile.hips, reflection) > _SYMMETRIC * skeleton.size
        ):
            # Some mocap has a rest pose that no body could take. On average, a gait is symmetric.
            frames = [clip.pose[row] for clip in clips for row in np.linspace(0, len(clip.pose) - 1, 24).astype(int)]
            reference = skeleton.world(mix(frames, np.full(len(frames), 1 / len(frames))))
        self._pair_by_shape(reference, profile.hips, reflection)
        if (self._partners == np.arange(len(skeleton))).all():
            raise BlendSpaceError(
                'This rig has no left and right bones to mirror. Name them like "hand.L" and "hand.R".'
            )

        axes = reference[:, :3, :3] / np.linalg.norm(reference[:, :3, :3], axis=1, keepdims=True)
        self._swaps = axes.swapaxes(1, 2) @ reflection @ axes[self._partners]  # from the partner's frame to the bone's
        self._from_parent = self._swaps[np.maximum(skeleton.parents, 0)]
        nodes = [foot.node for foot in feet]
        self.feet = [
            nodes.index(self._partners[node]) if self._partners[node] in nodes else i for i, node in enumerate(nodes)
        ]

    def of(self, clip: AnalyzedClip) -> AnalyzedClip:
        names = self._skeleton.names
        renamed = {names[node]: names[partner] for node, partner in enumerate(self._partners.tolist())}
        curves = {
            (_BONE_IN_PATH.sub(lambda bone: renamed.get(bone[0], bone[0]), path), index): curve
            for (path, index), curve in clip.curves.items()
        }
        shapes = [path for path, _ in curves if shape_key_of(path)]
        curves |= {(shapes[a], 0): curves[shapes[b], 0] for pair in side_pairs(shapes) for a, b in (pair, pair[::-1])}
        return replace(
            clip,
            steps=clip.steps * [1, -1, 1, -1],
            pose=self.pose(clip.pose, clip.keyed[:, LOCATION]),
            keyed=clip.keyed[self._partners],
            curves=curves,
            toes=clip.toes[:, self.feet] * [1, -1, 1],
            floor=clip.floor[self.feet],
            reach=clip.reach[self.feet],
            contacts=tuple(clip.contacts[foot] for foot in self.feet),
            markers={other_side(name, clip.markers): frames for name, frames in clip.markers.items()},
            events={other_side(name, clip.events): frames for name, frames in clip.events.items()},
        )

    def pose(self, pose: Pose, slides: np.ndarray) -> Pose:
        """Return a (frames, nodes) pose mirrored, but for the object. (nodes,) `slides` have keyed locations."""
        skeleton, partners = self._skeleton, self._partners
        theirs = pose[:, partners]
        rests, places = skeleton.offsets[:, :3, :3], skeleton.offsets[:, :3, 3]
        into = rests.swapaxes(1, 2) @ self._from_parent @ rests[partners]
        rotation = quat.from_matrix(into @ quat.to_matrix(theirs.rotation) @ self._swaps.swapaxes(1, 2))
        moved = into @ skeleton.location_axes[partners] @ theirs.location[..., None]
        # Hips that rest off the centre line are reflected as a place, not as a distance from their rest.
        off_centre = rests.swapaxes(1, 2) @ (self._from_parent @ places[..., None] - places[..., None])
        moved += off_centre * (slides & (partners == np.arange(len(partners))))[:, None, None]
        location = (skeleton.location_axes.swapaxes(1, 2) @ moved)[..., 0]
        mirrored = Pose(location, quat.unroll(rotation), (np.square(self._swaps) @ theirs.scale[..., None])[..., 0])
        mirrored[:, OBJECT] = pose[:, OBJECT]
        return mirrored

    def _pair_by_shape(self, reference: np.ndarray, hips: int, reflection: np.ndarray) -> None:
        """Pair bones that their names do not, where each is the other's reflection under paired parents."""
        skeleton: Skeleton = self._skeleton
        ends = np.stack([reference[:, :3, 3], skeleton.tips(reference)], axis=1) - reference[hips, :3, 3]
        for node in range(1, len(skeleton)):
            free = [n for n in skeleton.children(self._partners[skeleton.parents[node]]) if self._partners[n] == n]
            if self._partners[node] == node and free:
                misses = np.abs(ends[free] - ends[node] @ reflection).max(axis=(1, 2))
                off_centre = np.abs(ends[node] - ends[node] @ reflection).max()
                if misses.min() < 0.02 * skeleton.size < off_centre:
                    other = free[misses.argmin()]
                    self._partners[[node, other]] = other, node


def _lopsidedness(world: np.ndarray, partners: np.ndarray, hips: int, reflection: np.ndarray) -> float:
    """Return how far the paired joints typically are from each other's reflection, in metres."""
    heads = world[:, :3, 3] - world[hips, :3, 3]
    misses = np.linalg.norm(heads - heads[partners] @ reflection, axis=1)[partners != np.arange(len(partners))]
    return float(np.quantile(misses, 0.75)) if len(misses) else 0.0
