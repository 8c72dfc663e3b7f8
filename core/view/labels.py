"""Placing names beside points so that none covers another name or a point."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from .canvas import Box

# In order of preference, and upside down near the bottom. Above and below come first: examples often stand in rows.
_SIDES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]], float)
_LONG = 16  # Letters in a name.


def brief_names(names: Sequence[str]) -> list[str]:
    """Return long names without the words that all start with, such as an actor's name or a rig's."""
    if len(set(names)) < 2 or max(map(len, names)) <= _LONG:
        return list(names)
    starts = [names[0][: gap.end()] for gap in re.finditer("[_|:]", names[0])]
    shared = [start for start in starts if all(name[:-1].startswith(start) for name in names)]
    return [name.removeprefix(shared[-1] if shared else "") for name in names]


def place_labels(
    points: np.ndarray, sizes: np.ndarray, bounds: Box, radius: float, obstacles: np.ndarray, rows: int = 2
) -> list[Box | None]:
    """Return a box for each of the (count, 2) points and sizes, or None where there is no room. Earlier ones win.

    Labels keep `radius` pixels from every point, and off the (count, 4) `obstacles`. They stray up to `rows` lines.
    """
    taken = np.vstack([np.hstack([points - radius, points + radius]), obstacles])
    sides, tiers = np.tile(_SIDES, (rows, 1)), np.repeat(np.arange(rows), len(_SIDES))[:, None]
    placed: list[Box | None] = []
    for point, size in zip(points, sizes, strict=True):
        centres = point + sides * (1, -1 if point[1] < bounds.bottom + bounds.height / 4 else 1) * (
            size / 2 + radius + 0.5 + tiers * size[1]
        )
        # One that would stick out a little slides along the border instead.
        low, high = np.add(bounds[:2], size / 2), np.subtract(bounds[2:], size / 2)
        slid = np.clip(centres, low, high)
        boxes = np.hstack([slid - size / 2, slid + size / 2])
        gap = np.array([0.3 * size[1], 0.0])
        overlaps = ((boxes[:, None, :2] - gap < taken[:, 2:]) & (boxes[:, None, 2:] + gap > taken[:, :2])).all(axis=-1)
        free = ~overlaps.any(axis=1) & (np.abs(slid - centres) <= size / 2).all(axis=1) & (low <= high).all()
        # A name that is about as close to another point would be taken for that one's.
        near = np.linalg.norm(leader(boxes[:, None], points) - points, axis=-1) < 1.6 * radius
        rivals = near.sum(axis=1) - near[:, len(placed)]
        best = np.argmin(np.where(free, np.arange(len(boxes)) + 6 * rivals, np.inf))
        placed.append(Box(*boxes[best].tolist()) if free[best] else None)
        taken = np.vstack([taken, boxes[best]]) if free[best] else taken
    return placed


def leader(boxes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Return the (..., 2) points of (..., 4) boxes that are nearest `point`."""
    return np.clip(point, boxes[..., :2], boxes[..., 2:])
