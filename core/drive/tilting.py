"""Turning feet, and the body of an animal, to ground that slopes otherwise than the clips' own."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..analysis.carriers import carry
from ..feet.contacts import runs
from ..maths import ground, quat
from ..maths.ground import UP, YAW
from ..maths.smoothing import ease
from ..pose import LOCATION, ROTATION, Pose
from ..space.cast import Cast

_STEEPEST = 0.7  # Metres a metre. Anything steeper is a wall or the edge of a step.
_CROUCH = 0.1  # Body sizes for each metre a metre.
_SOLE = np.linspace(-0.09, 0.03, 5)  # Body sizes ahead of the toe at which the ground is felt.
_WIDTH = np.linspace(-0.03, 0.03, 4)


def under_feet(
    toes: np.ndarray, planted: np.ndarray, path: np.ndarray, heights: Callable[[np.ndarray], np.ndarray], size: float
) -> np.ndarray:
    """Return (frames, feet, 2) how the ground under (frames, feet, 3) world `toes` rises, forward and left of `path`.

    It is felt once for each contact, and a foot in the air goes from the last one's to the next one's.
    """
    rises, frames = np.zeros((*planted.shape, 2)), np.arange(len(planted))
    probes = size * np.vstack([np.outer(_SOLE, [1, 0, 0]), np.outer(_WIDTH, [0, 1, 0])])
    for foot, down in enumerate(planted.T):
        if len(contacts := runs(down)):
            middles = contacts.sum(axis=1) // 2
            spots = np.column_stack([toes[middles, foot], path[middles, YAW]])
            felt = heights(ground.placed_at(spots[:, None], probes).reshape(-1, 3)).reshape(len(spots), -1)
            along, across = np.split(felt, [len(_SOLE)], axis=1)
            # The median passes over the edge of a step, so that a foot lies flat on a stair.
            slopes = [
                np.median(np.diff(z) / np.diff(at * size), axis=1) for z, at in ((along, _SOLE), (across, _WIDTH))
            ]
            found = ground.rotated(np.clip(np.column_stack(slopes), -_STEEPEST, _STEEPEST), spots[:, YAW])
            before, part = np.divmod(np.interp(frames, contacts.ravel(), np.arange(len(spots)).repeat(2)), 1)
            leaving, landing = (found[np.minimum(before.astype(int) + n, len(spots) - 1)] for n in (0, 1))
            rises[:, foot] = leaving + ease(part)[:, None] * (landing - leaving)
    return ground.rotated(rises, -path[:, None, YAW])


def tilts(own: np.ndarray, wanted: np.ndarray, heading: float) -> np.ndarray:
    """Return the (..., 4) world rotations between two (..., 2) rises of the ground, forward and left of `heading`."""
    normals = (np.insert(ground.rotated(-rise, heading), UP, 1.0, axis=-1) for rise in np.broadcast_arrays(own, wanted))
    return quat.between(*normals)


def crouch(cast: Cast, rises: np.ndarray) -> np.ndarray:
    """Return the (frames,) metres by which upright hips are lower, so that the downhill leg reaches ground that has
    (frames, 2) `rises` more than the clips' own."""
    return _CROUCH * cast.skeleton.size * np.minimum(np.linalg.norm(rises, axis=1), _STEEPEST) * (not leans(cast))


def keyed_by_tilt(cast: Cast) -> np.ndarray:
    """Return the (nodes, 3) mask of what `tilted` changes, whether the clips key it or not."""
    keyed = np.zeros((len(cast.skeleton), 3), bool)
    keyed[cast.profile.hips, [LOCATION, ROTATION]] = leans(cast)
    return keyed


def tilted(cast: Cast, pose: Pose, keyed: np.ndarray, body: np.ndarray, feet: np.ndarray) -> Pose:
    """Return the (frames, nodes) `pose`, which stands at home, with its feet turned by (frames, feet, 4) world
    rotations. On more than two legs the body turns too, by (frames, 4). The toes have still to be put in place."""
    skeleton, hips, turned = cast.skeleton, cast.profile.hips, pose.copy()
    if leans(cast):
        moves = np.tile(np.eye(4), (len(pose), 1, 1))
        moves[:, :3, :3] = quat.to_matrix(body)
        underfoot = cast.home[:3] + np.array([0.0, 0.0, cast.tracks[0].floor.min()])
        moves[:, :3, 3] = underfoot - moves[:, :3, :3] @ underfoot
        turned = carry(skeleton, pose, moves, [hips])
    for foot, turn in zip(cast.feet, feet.swapaxes(0, 1), strict=True):
        node = foot.pivot
        if node is not None and keyed[node, ROTATION]:  # A control that no clip turns may not turn its foot.
            was, now = (skeleton.world(each, [node])[:, 0, :3, :3] for each in (pose, turned))
            own = quat.from_matrix(np.linalg.solve(now, quat.to_matrix(turn) @ was))
            turned.rotation[:, node] = quat.unroll(quat.mul(turned.rotation[:, node], own))
    return turned


def leans(cast: Cast) -> bool:
    """A biped stays upright on a hill."""
    return len(cast.feet) > 2 and not any(foot.obstacle for foot in cast.feet)
