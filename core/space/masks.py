"""What a space leaves to other animation: the bones outside its mask, and the travel that it does not extract."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..analysis.axes import DIRECTIONS, TURNS, Axis
from ..anim.clip import Channel, ValueCurve
from ..anim.skeleton import Skeleton
from ..base.errors import BlendSpaceError, quoted
from ..maths.ground import FORWARD, LEFT, UP, YAW


def joint_mask(skeleton: Skeleton, joints: Collection[str]) -> np.ndarray:
    """Return (nodes,) whether each is among `joints`. Without any, all are."""
    mask = np.array([not joints or name in joints for name in skeleton.names])
    if not mask.any():
        raise BlendSpaceError(f"The rig has none of the bones in the joint mask: {quoted(joints)}. Set or clear it.")
    return mask


def inherited(skeleton: Skeleton, by_bone: Mapping[str, float]) -> np.ndarray:
    """Return (nodes,) values: a bone's own, or else that of the nearest one above it that has one, or 0."""
    values = np.zeros(len(skeleton))
    for node, name in enumerate(skeleton.names):
        if name and name in by_bone:
            values[skeleton.lineage[:, node]] = by_bone[name]
    return values


def masked(curves: Mapping[Channel, ValueCurve], joints: Collection[str]) -> dict[Channel, ValueCurve]:
    """Return those of `extras` that belong to `joints`. Without any, all do."""
    escaped = (name.replace("\\", "\\\\").replace('"', '\\"') for name in joints)
    paths = tuple(f'pose.bones["{name}"]' for name in escaped)
    return {channel: curve for channel, curve in curves.items() if not paths or channel[0].startswith(paths)}


def extracted(steps: np.ndarray, axes: Sequence[Axis], additional: Collection[str] | None) -> np.ndarray:
    """Return the part of (count, 4) `steps` that the axes and `additional` name. With None, that is all of them."""
    if additional is None:
        return steps
    names = {*additional, *(axis.name for axis in axes)}
    kept = steps.copy()
    flat = np.hypot(steps[:, FORWARD], steps[:, LEFT])
    if not names & DIRECTIONS:
        kept[:, FORWARD], kept[:, LEFT] = flat, 0.0
    if "slope" not in names:  # The path keeps its length, and is laid flat.
        kept[:, :2] *= (np.hypot(flat, steps[:, UP]) / np.maximum(flat, 1e-30))[:, None]
        kept[:, UP] = 0.0
    if not names & {"speed", "distance", *DIRECTIONS - {"travel_angle"}}:
        kept[:, :3] = 0.0
    if not names & TURNS:
        kept[:, YAW] = 0.0
    return kept
