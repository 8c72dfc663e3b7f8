"""Turning feet, and the body of an animal, to ground that slopes otherwise than the clips' own."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..analysis.contacts import runs
from ..analysis.profile import RigProfile
from ..anim.motion import Motion
from ..anim.pose import LOCATION, ROTATION
from ..anim.root_bones import carry
from ..maths import ground, quat
from ..maths.ground import UP, YAW
from ..maths.smoothing import ease
from .body_tops import body_tops, carries
from .foot_lock import FootTargets
from .terrain import Heights

_STEEPEST = 0.7  # Metres a metre. Anything steeper is a wall or the edge of a step.
_CROUCH = 0.1  # Body sizes for each metre a metre.
_GENTLE = 0.2  # Metres a metre. On less, the crouch eases in: a straight knee bends a lot for the first millimetres.
LEVEL = 1e-3  # Metres a metre. Ground that is this close to the clips' own needs no tilt.
_SOLE = np.linspace(-0.09, 0.03, 5)  # Body sizes ahead of the toe at which the ground is felt.
_WIDTH = np.linspace(-0.03, 0.03, 4)


def under_feet(toes: np.ndarray, planted: np.ndarray, path: np.ndarray, heights: Heights, size: float) -> np.ndarray:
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


def to_ground(
    profile: RigProfile,
    targets: FootTargets,
    own: np.ndarray,
    incline: np.ndarray,
    heights: Heights | None,
    home: np.ndarray,
) -> np.ndarray | None:
    """Return the `turns` for `tilt` from the clips' `own` (frames, 2) incline to the path's, and to the `heights`
    under each foot. None if they are all alike."""
    rises = incline[:, None].repeat(1 + len(profile.feet), axis=1)
    if heights:
        rises[:, 1:] = under_feet(targets.world, targets.down, targets.root, heights, profile.skeleton.size)
    if np.abs(rises - own[:, None]).max() <= LEVEL:
        return None
    both = np.broadcast_arrays(own[:, None], rises)
    return quat.between(*(np.insert(ground.rotated(-rise, home[YAW]), UP, 1.0, axis=-1) for rise in both))


def crouch(profile: RigProfile, rises: np.ndarray) -> np.ndarray:
    """Return the (frames,) metres by which upright hips are lower, so that the downhill leg reaches ground that has
    (frames, 2) `rises` more than the clips' own."""
    steepness = np.minimum(np.linalg.norm(rises, axis=1), _STEEPEST)
    return _CROUCH * profile.size * steepness * np.tanh(steepness / _GENTLE) * (not leans(profile))


def keyed_by_tilt(profile: RigProfile) -> np.ndarray:
    """Return the (nodes, 3) mask of what `tilt` changes, whether the clips key it or not."""
    keyed = np.zeros((len(profile.skeleton), 3), bool)
    keyed[np.ix_(body_tops(profile), [LOCATION, ROTATION])] = leans(profile)
    return keyed


def tilt(motion: Motion, *, profile: RigProfile, turns: np.ndarray, about: np.ndarray, turnable: np.ndarray) -> Motion:
    """Turn the body and each foot by (frames, 1 + feet, 4) world `turns`. The toes have still to be put in place.

    The body turns `about` a (3,) point, if it `leans`. A foot turns if its bone is one of the (nodes,) `turnable`.
    """
    skeleton, pose, turned = profile.skeleton, motion.pose, motion.pose.copy()
    if leans(profile):
        moves = np.tile(np.eye(4), (len(pose), 1, 1))
        moves[:, :3, :3] = quat.to_matrix(turns[:, 0])
        moves[:, :3, 3] = about - moves[:, :3, :3] @ about
        turned = carry(skeleton, pose, moves, body_tops(profile))
    for foot, turn in zip(profile.feet, turns[:, 1:].swapaxes(0, 1), strict=True):
        node = foot.pivot
        if node is not None and turnable[node]:  # A control that no clip turns may not turn its foot.
            was, now = (skeleton.world(each, [node])[:, 0, :3, :3] for each in (pose, turned))
            own = quat.from_matrix(np.linalg.solve(now, quat.to_matrix(turn) @ was))
            turned.rotation[:, node] = quat.unroll(quat.mul(turned.rotation[:, node], own))
    return replace(motion, pose=turned)


def leans(profile: RigProfile) -> bool:
    """A biped stays upright on a hill. Legs that cannot be locked have to lean with the body."""
    return len(profile.feet) > 2 and carries(profile, [foot.node for foot in profile.feet if foot.obstacle])
