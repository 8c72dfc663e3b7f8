"""Many blends of one space, as the tables that `runtime/crowd.glsl` plays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose, in_parents
from ..anim.skeleton import OBJECT, Skeleton
from ..maths import quat
from ..playback.playhead import Playhead
from ..space.blend import Blend
from ..space.mixing import mix_poses
from ..space.space import BlendSpace
from ..space.warping import is_warped

_MOST_KEYS = 600  # Of a figure's cycle. A longer one is thinned out, so that raw takes do not fill the GPU's memory.
_XYZW, _WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]


class CrowdTrack(NamedTuple):
    """One clip's part in a figure."""

    pose: Pose  # (frames, nodes) standing at home
    times: np.ndarray  # (keys,) fractional frames of `pose`, evenly spaced over the figure's cycle
    weights: np.ndarray | float  # (keys,), or one for all


@dataclass(frozen=True, eq=False)
class CrowdFigure:
    tracks: Sequence[CrowdTrack]
    loops: bool
    pace: tuple[float, float]  # cycles a stride and cycles a second, of which one is 0


def key_frames(blend: Blend) -> np.ndarray:
    """Return the frames of a blend's cycle that its figure has keys for."""
    return np.linspace(0, blend.frames, min(blend.frames, _MOST_KEYS) + 1).round().astype(int)


def blended_figures(space: BlendSpace, blends: Sequence[Blend]) -> list[CrowdFigure]:
    """Return figures whose clips the shader blends. It cannot warp them, so a warped cycle is the evaluator's."""
    cycles = space.cycles(blend for blend in blends if is_warped(blend.warp))
    warped = {blend: [_in_order(cycle.motion.pose[key_frames(blend)])] for blend, cycle in cycles}
    return [_figure(space, blend, warped.get(blend) or _tracks(space, blend)) for blend in blends]


def _tracks(space: BlendSpace, blend: Blend) -> list[CrowdTrack]:
    rows, tracks = key_frames(blend), []
    for part in blend.parts:
        weights = np.broadcast_to(part.weights, len(part.frames))[rows]
        if part.excerpt or part.legs or len(part.clip.pose) > _MOST_KEYS:  # It does not play as it is stored.
            alone, everything = replace(part, weight=1.0, by_frame=None), np.ones(len(space.skeleton), bool)
            pose = mix_poses([alone], space.skeleton.rest, everything, space.clip_set.legs)
            tracks.append(_in_order(pose[rows], weights))
        else:
            tracks.append(CrowdTrack(part.clip.pose, part.frames[rows], weights))
    return tracks


def posed_figure(space: BlendSpace, blend: Blend, world: np.ndarray) -> CrowdFigure:
    """Return a figure for a `posed` crowd, from the (`key_frames`, nodes, 4, 4) world matrices of a blend's cycle."""
    own = np.linalg.inv(space.skeleton.rest_world[OBJECT]) @ world
    axes = own[..., :3, :3]
    scale = np.copysign(np.linalg.norm(axes, axis=-2), np.linalg.det(axes)[..., None])
    return _figure(space, blend, [_in_order(Pose(own[..., :3, 3], quat.unroll(quat.from_matrix(axes)), scale))])


def _in_order(pose: Pose, weights: np.ndarray | float = 1.0) -> CrowdTrack:
    return CrowdTrack(pose, np.arange(len(pose), dtype=float), weights)


def _figure(space: BlendSpace, blend: Blend, tracks: Sequence[CrowdTrack]) -> CrowdFigure:
    head = Playhead(space, blend)
    if head.idles:
        return CrowdFigure(tracks, True, (0.0, 1 / blend.duration))
    return CrowdFigure(tracks, head.loops, (1 / (head.strides(blend.frames) or 1.0), 0.0))


class Crowd:
    """Each table is (texels, 4), as the shader describes it."""

    def __init__(self, space: BlendSpace, figures: Sequence[CrowdFigure], nodes: np.ndarray, posed: bool) -> None:
        """The joints are `nodes`, and what those hang from. In a `posed` crowd, none hangs from another."""
        skeleton, self.count = space.skeleton, len(figures)
        self.nodes = np.unique(nodes) if posed else np.flatnonzero(skeleton.lineage[nodes].any(axis=0))
        # (4, 4) from the space of the skinning matrices to the world, in which the figures stand at home.
        self.to_world = (skeleton.rest_world if posed else skeleton.offsets)[OBJECT]
        above = np.where(posed | (self.nodes == OBJECT), -1, self.nodes.searchsorted(skeleton.parents[self.nodes]))
        binds = np.linalg.inv(skeleton.rest_world[self.nodes])
        binds[:, 3] = above[:, None]
        self.joints = _table(binds)

        tracks = [track for figure in figures for track in figure.tracks]
        clips = {id(track.pose): track.pose for track in tracks}
        firsts = dict(zip(clips, _starts([len(pose) for pose in clips.values()]), strict=True))
        poses = (pose if posed else _for_shader(skeleton, pose, space.keyed.any(axis=1)) for pose in clips.values())
        self.poses = np.concatenate([_pose_table(pose[:, self.nodes]) for pose in poses])
        self.keys = np.concatenate([_table(np.column_stack(np.broadcast_arrays(t.times, t.weights))) for t in tracks])
        first_keys = _starts([len(track.times) for track in tracks])
        self.tracks = _table(
            [(firsts[id(t.pose)], len(t.pose) - 1, key) for t, key in zip(tracks, first_keys, strict=True)]
        )
        self.figures = _table(
            [
                [(first, len(one.tracks), len(one.tracks[0].times) - 1, one.loops), (*one.pace, 0, 0)]
                for one, first in zip(figures, _starts([len(one.tracks) for one in figures]), strict=True)
            ]
        )

    def skinning(self, strides: float, seconds: float) -> np.ndarray:
        """Return a `posed` crowd's (figures, joints, 3, 4) skinning matrices, for a GPU without compute shaders."""
        _, _, lasts, loops = self.figures[::2].T
        cycles = self.figures[1::2, :2] @ (strides, seconds)
        key = np.where(loops, cycles % 1, np.clip(cycles, 0, 1)) * lasts
        frames = self.poses.reshape(-1, len(self.nodes), 3, 4)
        before, after = (frames[(self.tracks[:, 0] + whole).astype(int)] for whole in (np.floor(key), np.ceil(key)))
        location, rotation, scale = np.moveaxis(before + (after - before) * (key % 1)[:, None, None, None], 2, 0)
        axes = quat.to_matrix(quat.normalize(rotation[..., _WXYZ])) * scale[..., None, :3]
        skinning = axes @ self.joints.reshape(-1, 4, 4)[:, :3]
        skinning[..., 3] += location[..., :3]
        return skinning


def _for_shader(skeleton: Skeleton, pose: Pose, keyed: np.ndarray) -> Pose:
    """Return a (frames, nodes) pose with each node in its parent's frame. Those that are not `keyed` are at rest."""
    pose, offsets = pose.copy(), skeleton.offsets.copy()
    pose[:, ~keyed] = skeleton.rest[~keyed]
    pose.scale[:, OBJECT] *= skeleton.delta_scale
    offsets[OBJECT] = np.eye(4)  # It may scale or shear, so it is the crowd's `to_world`.
    pose.location[:] = np.einsum("nij,fnj->fni", skeleton.location_axes, pose.location)
    return in_parents(Pose(offsets[:, :3, 3], quat.from_matrix(offsets), np.ones(3)), pose)


def _pose_table(pose: Pose) -> np.ndarray:
    return np.hstack([_table(pose.location), _table(pose.rotation[..., _XYZW]), _table(pose.scale)]).reshape(-1, 4)


def _table(values: object) -> np.ndarray:
    """Return (..., 4 or fewer) `values` as (texels, 4)."""
    array = np.asarray(values, np.float32)
    table = np.zeros((array.size // array.shape[-1], 4), np.float32)
    table[:, : array.shape[-1]] = array.reshape(len(table), -1)
    return table


def _starts(lengths: Sequence[int]) -> list[int]:
    return np.cumsum([0, *lengths[:-1]]).tolist()
