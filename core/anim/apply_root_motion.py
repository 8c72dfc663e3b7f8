"""Carrying a rig over the ground. It is `carry` for the usual case, in which nothing above the carriers moves."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..maths import ground, quat
from ..maths.ground import YAW
from .clip import Clip
from .pose import Pose
from .root_bones import carry, hinges_under
from .skeleton import Skeleton


class _Frames(NamedTuple):
    """Where the carriers' channels are keyed."""

    shifted: np.ndarray  # nodes
    to_world: np.ndarray  # (shifted, 4, 3) for a location as a homogeneous row
    from_world: np.ndarray  # (shifted, 3, 3) for a move as a row
    turned: np.ndarray  # nodes
    half_turns: np.ndarray  # (turned, 4, 4) that take a rotation, as a row, half way round the vertical


def carry_between(skeleton: Skeleton, pose: Pose, start: np.ndarray, end: np.ndarray, carriers: Sequence[int]) -> Pose:
    """Return the (frames, nodes) `pose`, taken from the placements `start` to `end`. Each is (4,) or (frames, 4)."""
    above = _above(skeleton, tuple(carriers))
    over = np.concatenate([part.take(above, axis=1) for part in (pose.location, pose.rotation, pose.scale)], axis=2)
    frames = None if np.count_nonzero(over != over[0]) else _frames(skeleton, tuple(carriers), over[0].tobytes())
    if frames is None:
        return carry(skeleton, pose, np.broadcast_to(ground.between(start, end), (len(pose), 4, 4)), carriers)
    result, whole = pose.copy(), end - start
    half = np.exp(0.5j * whole[..., YAW, None])
    places = pose.location.take(frames.shifted, axis=1).swapaxes(0, 1) @ frames.to_world[:, :3] + frames.to_world[:, 3:]
    swung = (ground.as_complex(places) - ground.as_complex(start)) * (half * half - 1)[..., 0]
    places[:] = whole[..., :3]
    places[..., :2] += ground.as_vectors(swung)
    result.location[:, frames.shifted] += (places @ frames.from_world).swapaxes(0, 1)
    turns = pose.rotation.take(frames.turned, axis=1).swapaxes(0, 1)
    turns = turns * half.real + turns @ frames.half_turns * half.imag
    result.rotation[:, frames.turned] = quat.unroll(turns.swapaxes(0, 1))
    return result


def remove_travel(clip: Clip, anchor: int, carriers: Sequence[int], path: np.ndarray, home: np.ndarray) -> Pose:
    """Return the clip's pose as it is seen from `path`, standing at the placement `home`."""
    skeleton, pose = clip.skeleton, clip.pose
    # If the object travels as well as the root, the root takes both, and the object stands still.
    restless = [
        node
        for node in skeleton.ancestors(anchor)
        if max(np.ptp(pose.location[:, node], axis=0).max(), np.ptp(pose.rotation[:, node], axis=0).max()) > 1e-6
    ]
    if not restless:
        return carry_between(skeleton, pose, path, home, carriers)
    settled = pose.copy()
    settled[:, restless] = pose[:1, restless]
    return carry(skeleton, pose, ground.between(path, home), carriers, settled)


@lru_cache(maxsize=16)
def _above(skeleton: Skeleton, carriers: tuple[int, ...]) -> np.ndarray:
    return np.array(sorted({node for carrier in carriers for node in skeleton.ancestors(carrier)}), int)


@lru_cache(maxsize=16)
def _frames(skeleton: Skeleton, carriers: tuple[int, ...], over: bytes) -> _Frames | None:
    """`over` holds the ten channels of each node above the carriers. Return None if a carrier cannot be moved."""
    pose, values = skeleton.rest.copy(), np.frombuffer(over).reshape(-1, 10)
    pose[_above(skeleton, carriers)] = Pose(values[:, :3], values[:, 3:7], values[:, 7:])
    turned = [*carriers, *hinges_under(skeleton, carriers)]
    moving, turning = map(np.array, zip(*(skeleton.channel_frames(pose, node) for node in turned), strict=True))
    moving, handed = moving[: len(carriers), :3].swapaxes(1, 2), np.sign(np.linalg.det(turning))
    if not (np.linalg.det(moving[:, :3]).all() and handed.all()):
        return None
    up = np.linalg.inv(turning)[..., 2] * handed[:, None]
    half_turns = quat.mul(quat.normalize(np.pad(up, ((0, 0), (1, 0))))[:, None], np.eye(4))
    return _Frames(np.array(carriers), moving, np.linalg.inv(moving[:, :3]), np.array(turned), half_turns)
