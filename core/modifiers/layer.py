"""Additive layers."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anim.motion import Motion
from ..anim.pose import Pose, added, difference


def add_layer(motion: Motion, *, layer: Pose, reference: Pose, weights: np.ndarray) -> Motion:
    """Add what `layer` differs by from its `reference`, by (frames, nodes) `weights`."""
    return replace(motion, pose=added(motion.pose, difference(layer, reference), weights))
