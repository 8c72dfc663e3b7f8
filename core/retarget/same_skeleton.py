"""Moving a clip to another copy of its skeleton, whose rest pose, bone axes, units or placement differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from ..anim.pose import LOCATION, ROTATION, SCALE, Pose
from ..anim.skeleton import OBJECT, Skeleton
from ..maths import quat

_SAME = 2e-5  # Importers work in single precision. Lengths are relative to the skeleton's size.
_SAME_PLACE = 1e-3
_OTHER_UNIT = 2.0  # No two takes of one character differ this much in size, and inches and centimetres differ more.
_CLEARLY_BETTER = 0.25


def bare_names(names: Sequence[str]) -> list[str]:
    """Return `names` without namespaces such as "mixamorig1:", except where only the namespace tells two apart."""
    bare = [name.rpartition(":")[2] or name for name in names]
    uses = Counter(bare)
    return [short if uses[short] == 1 else name for name, short in zip(names, bare, strict=True)]


def match_names(source: Skeleton, target: Skeleton) -> np.ndarray | None:
    """Return the source's node, or -1, for each of the target's, if they have the same bones.

    Either may have more at its ends, such as fingers and tips.
    """
    by_name = {name: node for node, name in enumerate(bare_names(source.names))}
    sources = np.array([by_name.get(name, -1) for name in bare_names(target.names)])
    paired, lacking = np.flatnonzero(sources >= 0)[1:], np.flatnonzero(sources < 0)
    spare = np.setdiff1d(np.arange(len(source)), sources)
    moved = paired[sources[target.parents[paired]] != source.parents[sources[paired]]]
    # A limb that each side has and the other lacks, on the same bone, is one limb under two names.
    limbs = sources[target.parents[np.intersect1d(lacking, target.parents)]]
    renamed = np.intersect1d(limbs, source.parents[np.intersect1d(spare, source.parents)])
    return None if len(moved) or len(renamed) or 2 * len(paired) < min(len(source), len(target)) - 1 else sources


class SkeletonCopy:
    """Gives a target skeleton the world motion of a source. The nodes' rest poses are compared once."""

    def __init__(
        self, source: Skeleton, target: Skeleton, sources: np.ndarray, fit: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        """`sources` holds the source's node, or -1, for each of the target's.

        A copy in disguise needs a `fit`: the (4, 4) move and scale from the source's world to the target's, and the
        (nodes, 3, 3) matrices from each source bone's axes to the target's.
        """
        self._source, self._target, self.sources = source, target, sources
        self._nodes = np.flatnonzero(sources >= 0)
        # Each limb is the step from a bone's head to its child's. Top bones have none: their place is arbitrary.
        self._tips = tips = self._nodes[target.parents[self._nodes] > OBJECT]
        self._bases = target.parents[tips]
        theirs, ours = source.rest_world[sources], target.rest_world
        self._their_axes, self._our_axes = theirs[:, :3, :3], ours[:, :3, :3]
        self._their_limbs = theirs[tips, :3, 3] - theirs[self._bases, :3, 3]
        self._our_limbs = ours[tips, :3, 3] - ours[self._bases, :3, 3]

        their_length, our_length = (
            np.linalg.norm(limbs, axis=1).sum() for limbs in (self._their_limbs, self._our_limbs)
        )
        ratio = float(our_length / their_length) if min(our_length, their_length) > 0 else 1.0
        #: What the source's positions are multiplied by: 1, unless it is plainly in another unit or is a disguise.
        self.resize = 1.0 if 1 / _OTHER_UNIT < ratio < _OTHER_UNIT else ratio
        self._move, self._corrections = fit or (np.diag([*[self.resize] * 3, 1.0]), self._best_corrections())
        self.resize, self._is_disguised = float(np.linalg.norm(self._move[:3, 0])), fit is not None
        self._gaps = np.linalg.norm(self._carried(self._corrections) - self.resize * self._their_limbs, axis=1)

    def misfit(self, bones: Collection[str] | None = None) -> float:
        """Return how far the target's limbs lie from the source's, as a share of their length.

        With `bones` of the source, only the limbs that end at those count.
        """
        ends = self.sources[self._tips].tolist()
        own = np.array([bones is None or self._source.names[node] in bones for node in ends], bool)
        length = np.linalg.norm(self._our_limbs[own], axis=1).sum()
        return float(self._gaps[own].sum() / length) if length > 0 else 0.0

    def plays_unchanged(self, keyed_object: Sequence[bool]) -> bool:
        """Return whether the source's channels give the same motion on the target as they are.

        `keyed_object` says whether the clip keys all of the object's location, rotation and scale.
        """
        source, target, order = self._source, self._target, self.sources
        if len(source) != len(target) or tuple(source.names[node] for node in order) != target.names:
            return False
        theirs, ours = source.rest.copy(), target.rest
        for channel, keyed in zip(("location", "rotation", "scale"), keyed_object, strict=True):
            if keyed:
                getattr(theirs, channel)[OBJECT] = getattr(ours, channel)[OBJECT]
        gaps = np.abs(source.world(theirs)[order] - target.rest_world)
        return bool(
            gaps[:, :3, 3].max() <= _SAME * target.size
            and gaps[:, :3, :3].max() <= 5 * _SAME * np.abs(self._our_axes).max()
            and np.allclose(source.offsets[OBJECT], target.offsets[OBJECT])
            and np.allclose(source.location_axes[order], target.location_axes, atol=5 * _SAME)
            and np.array_equal(source.hinged[order], target.hinged)
        )

    def convert(self, world: np.ndarray, keyed: np.ndarray) -> tuple[Pose, np.ndarray]:
        """Return the target's (frames, nodes, ...) pose and the (nodes, 3) mask of the channels that it needs.

        The (frames, nodes, 4, 4) `world` matrices in metres and the (nodes, 3) mask `keyed` are the source's.
        """
        target = self._target
        result = target.rest.repeated(len(world))
        needed = np.zeros((len(target), 3), bool)
        shifted, stretched = self._departures(world)
        if self._is_disguised:  # Its object stays where it is, and its bones may lie elsewhere on their parents.
            shifted[self.sources[self._tips[self._gaps > _SAME_PLACE * target.size]]] = True
            keyed = keyed & (np.arange(len(keyed)) != OBJECT)[:, None]
        if not np.array_equal(self._move, np.eye(4)):
            world = self._move @ world / [self.resize, self.resize, self.resize, 1.0]
        placed = np.empty((len(world), len(target), 4, 4))
        for node in self._nodes.tolist():
            origin, parent = int(self.sources[node]), int(target.parents[node])
            frame = target.offsets[node] if node == OBJECT else placed[:, parent] @ target.offsets[node]
            turning = target.channel_frames(result, node)[1] if target.hinged[node] else frame[..., :3, :3]
            moving = frame[..., :3, :3] @ target.location_axes[node]
            spare_scale = target.delta_scale if node == OBJECT else 1.0
            movable = bool(target.location_axes[node].any())
            if node == OBJECT:
                needed[node] = keyed[OBJECT]
            else:
                needed[node] = movable and (parent == OBJECT or shifted[origin]), True, stretched[origin]

            basis = np.linalg.inv(turning) @ world[:, origin, :3, :3] @ self._corrections[node] / spare_scale
            signs = np.sign(target.rest.scale[node])
            if needed[node, LOCATION]:
                step = world[:, origin, :3, 3] - frame[..., :3, 3]
                result.location[:, node] = (np.linalg.inv(moving) @ step[..., None])[..., 0]
            if needed[node, ROTATION]:
                result.rotation[:, node] = quat.unroll(quat.from_matrix(basis * signs))
            if needed[node, SCALE]:
                mirrored = np.where(np.linalg.det(basis * signs) < 0, -1.0, 1.0)[:, None]
                # A bone that is hidden by a scale of zero must leave its children a frame that can be inverted.
                result.scale[:, node] = np.maximum(np.linalg.norm(basis, axis=-2), 1e-6) * signs * mirrored

            own = quat.to_matrix(result.rotation[:, node]) * (result.scale[:, node, None] * spare_scale)
            placed[:, node] = frame
            placed[:, node, :3, :3] = turning @ own
            placed[:, node, :3, 3] += (moving @ result.location[:, node, :, None])[..., 0]
        return result, needed

    def _departures(self, world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of the source's (nodes,) ever leave their rest place on their parent, and their rest size."""
        source = self._source
        above = world[:, np.maximum(source.parents, 0)]
        expected = (above[..., :3, :] @ source.offsets[:, :, 3:])[..., 0]
        shifted = np.abs(world[..., :3, 3] - expected).max(axis=(0, 2)) > _SAME * source.size
        sizes = np.linalg.norm(world[..., :3, :3], axis=-2) / np.linalg.norm(source.rest_world[:, :3, :3], axis=-2)
        inherited = sizes[:, np.maximum(source.parents, 0)]
        return shifted, np.maximum(np.abs(sizes - 1), np.abs(inherited - 1)).max(axis=(0, 2)) > 5 * _SAME

    def _best_corrections(self) -> np.ndarray:
        """Return (nodes, 3, 3) matrices from each source bone's axes to the target's.

        Equal changes from rest are right where the rest poses agree and only the bones' axes differ, as in BVH files;
        equal axes are right for one skeleton saved in two rest poses. The one that lines up the limbs wins.
        """
        undo = np.linalg.inv(self._their_axes)
        from_rest = undo @ self._our_axes
        sizes = np.linalg.norm(self._our_axes, axis=-2) / np.linalg.norm(self._their_axes, axis=-2)
        same_axes = np.eye(3) * sizes[:, None]
        same_axes[OBJECT] = from_rest[OBJECT]
        # The rest poses may also agree but face different ways (Kabsch's best rotation).
        left, _, right = np.linalg.svd(self._their_limbs.T @ self._our_limbs)
        facing = left @ np.diag([1.0, 1.0, np.linalg.det(left @ right)]) @ right
        others = [same_axes] if np.linalg.det(from_rest[OBJECT]) > 0 else []
        best = from_rest
        for other in [*others, undo @ facing @ self._our_axes]:
            if self._disagreement(other) < _CLEARLY_BETTER * self._disagreement(best) - 1e-8:
                best = other
        return best

    def _carried(self, corrections: np.ndarray) -> np.ndarray:
        """Return the target's (limbs, 3) as they would lie while the source is at rest."""
        turns = (self._their_axes @ corrections @ np.linalg.inv(self._our_axes))[self._bases]
        return (turns @ self._our_limbs[..., None])[..., 0]

    def _disagreement(self, corrections: np.ndarray) -> float:
        """Return the mean of 1 - cosine between the two skeletons' limbs, in which long limbs count most."""
        carried = self._carried(corrections)
        full = np.linalg.norm(carried, axis=1) @ np.linalg.norm(self._their_limbs, axis=1)
        return float(1 - np.sum(carried * self._their_limbs) / full) if full > 0 else 0.0
