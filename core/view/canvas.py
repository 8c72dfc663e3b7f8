"""Flat shapes as coloured triangles. Edges fade over a pixel, so they are smooth with the plainest shader."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..maths.vectors import on_circle, unit

Color = tuple[float, float, float, float]  # sRGB and alpha
_ROUND = 20  # Sides of a polygon that passes for a small disc.


class Box(NamedTuple):
    """In pixels, with y up."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.left + self.right, self.bottom + self.top]) / 2

    def holds(self, point: Any) -> bool:
        return bool(self.left <= point[0] <= self.right and self.bottom <= point[1] <= self.top)

    def inset(self, by: float) -> Box:
        return Box(self.left + by, self.bottom + by, self.right - by, self.top - by)


class Text(NamedTuple):
    string: str
    x: float  # where it starts
    y: float  # the middle of its capitals
    color: Color
    upright: bool = False  # reads upwards from `y`, with `x` at the middle of its capitals


@dataclass(eq=False)
class Canvas:
    """Later shapes cover earlier ones, and text covers them all. Colours are one, or one for each shape."""

    texts: list[Text] = field(default_factory=list)
    _sheets: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return (vertices, 2) positions, (vertices, 4) colours and (triangles, 3) indices."""
        points, colors, triangles, first = [np.zeros((0, 2))], [np.zeros((0, 4))], [np.zeros((0, 3), int)], 0
        for grid, tints in self._sheets:
            index = first + np.arange(grid.size // 2).reshape(grid.shape[:-1])
            a, b, c, d = index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:]
            triangles.append(np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))
            points.append(grid.reshape(-1, 2))
            colors.append(tints.reshape(-1, 4))
            first += index.size
        return np.vstack(points, dtype="f4"), np.vstack(colors, dtype="f4"), np.vstack(triangles, dtype="i4")

    def sheets(self, grids: np.ndarray, colors: ArrayLike) -> None:
        """Fill (count, rows, columns, 2) grids of points. `colors` broadcasts to each point."""
        if grids.size:
            self._sheets.append((grids, np.broadcast_to(colors, (*grids.shape[:-1], 4))))

    def polygon(self, corners: np.ndarray, color: Color) -> None:
        """Fill the convex outline of (count, 2) corners, with hard edges."""
        outline = np.vstack([corners, corners[:1]])
        self.sheets(np.stack(np.broadcast_arrays(corners.mean(axis=0), outline), axis=1)[None], color)

    def box(self, box: Box, color: Color, radius: float = 0.0, outline: Color | None = None) -> None:
        left, bottom, right, top = box.inset(radius)
        turns = (np.arange(4)[:, None] + np.linspace(0, 1, 5)) * np.pi / 2
        centres = np.array([[right, top], [left, top], [left, bottom], [right, bottom]])
        corners = (centres[:, None] + radius * on_circle(turns)).reshape(-1, 2)
        self.polygon(corners, color)
        if outline:
            self.path(np.vstack([corners, corners[:1]]), 1.0, outline)

    def dots(self, centres: np.ndarray, radii: ArrayLike, colors: ArrayLike, sides: int = _ROUND) -> None:
        """Draw discs at (count, 2) centres, or regular polygons with a corner at the top."""
        radii = np.asarray(radii).reshape(-1, 1)
        self._around(centres, radii * [0, 1, 1] + [0, -0.5, 0.5], [1, 1, 0], colors, sides)

    def rings(
        self, centres: np.ndarray, radii: ArrayLike, width: float, colors: ArrayLike, sides: int = _ROUND
    ) -> None:
        self._around(centres, np.asarray(radii).reshape(-1, 1) + _across(width), [0, 1, 1, 0], colors, sides)

    def lines(self, starts: np.ndarray, ends: np.ndarray, width: float, colors: ArrayLike) -> None:
        """Draw segments between (count, 2) points."""
        pairs = np.stack(np.broadcast_arrays(starts, ends), axis=-2).reshape(-1, 2, 2)
        normals = unit(pairs[:, 1] - pairs[:, 0])[:, ::-1] * [-1, 1]
        grids = pairs[:, :, None] + normals[:, None, None] * _across(width)[:, None]
        self.sheets(grids, _faded(colors, [0, 1, 1, 0]))

    def path(self, points: np.ndarray, width: float, color: ArrayLike) -> None:
        self.lines(points[:-1], points[1:], width, color)

    def dashes(self, start: np.ndarray, end: np.ndarray, width: float, color: ArrayLike) -> None:
        count = int(np.clip(np.linalg.norm(end - start) / (7 * width), 1, 200))
        stops = np.linspace(start, end, 2 * count)
        self.lines(stops[::2], stops[1::2], width, color)

    def _around(self, centres: np.ndarray, radii: np.ndarray, alphas: list[int], colors: ArrayLike, sides: int) -> None:
        directions = on_circle(np.pi / 2 + np.linspace(0, 2 * np.pi, sides + 1))
        offsets = directions[:, None] * np.maximum(radii, 0)[:, None, :, None]
        self.sheets(np.reshape(centres, (-1, 1, 1, 2)) + offsets, _faded(colors, alphas))


def faded(color: Any, alpha: float) -> Color:
    return color[0], color[1], color[2], alpha


def _faded(colors: ArrayLike, alphas: list[int]) -> np.ndarray:
    scales = np.ones((len(alphas), 4))
    scales[:, 3] = alphas
    return np.asarray(colors).reshape(-1, 1, 1, 4) * scales


def _across(width: float) -> np.ndarray:
    inner = max(width - 1, 0) / 2
    return np.array([-inner - 1, -inner, inner, inner + 1])
