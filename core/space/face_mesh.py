"""A space's faces together: the coordinates in which they are flat, making them, and finding the one at a query."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.axes import Axis
from ..base.errors import BlendSpaceError, quoted
from ..maths.euler import wrap
from ..solvers.face_shapes import BORDER, MAX_DIMS, SHAPES, depths_near, fatness, is_twisted, shape_of, wound
from ..solvers.triangulation import triangulate

Face = tuple[int, ...]  # indices of examples


class Mesh:
    """Each axis is scaled by its range, and a direction and a speed make a polar plane, as the graph shows them."""

    def __init__(self, axes: Sequence[Axis], ranges: np.ndarray, positions: np.ndarray, names: Sequence[str]) -> None:
        """`ranges` is (axes, 2) and `positions` (examples, axes), in core units."""
        self.dims, self.names = len(axes), tuple(names)
        kinds = [axis.name for axis in axes]
        self._angle = next((index for index, axis in enumerate(axes) if axis.wraps), None)
        pace = next((kinds.index(name) for name in ("speed", "distance") if name in kinds), None)
        self._pace = None if self._angle is None else pace
        self._middle = ranges.mean(axis=1)
        self._spans = np.maximum(np.ptp(ranges, axis=1), [20 * a.kind.tolerance * a.kind.in_core for a in axes])
        if self._pace is not None:
            self._spans[self._pace] = 2 * max(np.abs(ranges[self._pace]).max(), 1e-9)
        # A lone direction that goes all the way round has a segment that joins its last example to its first.
        self.is_ring = self.dims == 1 and self._angle is not None and self._spans[0] > 2 * np.pi - 1e-6
        self.points = self.to_points(positions)

    def to_points(self, positions: np.ndarray) -> np.ndarray:
        """Return (count, axes) positions in the faces' coordinates."""
        points = (positions - self._middle) / self._spans
        if self._pace is not None:
            angles, radii = positions[:, self._angle], positions[:, self._pace] / self._spans[self._pace]
            points[:, self._pace], points[:, self._angle] = radii * np.cos(angles), radii * np.sin(angles)
        elif self._angle is not None:
            points[:, self._angle] = wrap(positions - self._middle)[:, self._angle] / self._spans[self._angle]
        return points

    def to_positions(self, points: np.ndarray) -> np.ndarray:
        positions = points * self._spans + self._middle
        if self._pace is not None:
            plane = points[:, self._pace] + 1j * points[:, self._angle]
            positions[:, self._pace], positions[:, self._angle] = (
                np.abs(plane) * self._spans[self._pace],
                np.angle(plane),
            )
        return positions

    def fits(self, face: Sequence[int]) -> bool:
        return (self.dims, len(face)) in SHAPES

    def corners(self, face: Sequence[int]) -> np.ndarray:
        """Return the (corners, dims) points of `face`. On a ring, a segment goes the short way round."""
        points = self.points[list(face)]
        return points - np.round(points - points[0]) if self.is_ring else points

    def face(self, examples: Sequence[int]) -> Face:
        """Return the correctly wound face between `examples`, or say why there is none."""
        self._check_dims()
        names = quoted(self.names[index] for index in examples)
        if not self.fits(examples):
            sizes = " or ".join(f"{count} for a {s.name}" for (dims, count), s in SHAPES.items() if dims == self.dims)
            raise BlendSpaceError(f"{len(examples)} example(s) do not make a face in this space. Choose {sizes}.")
        points = self.corners(examples)
        if fatness(points) < 1e-3:
            where = ("in one place", "on one line", "in one plane")[self.dims - 1]
            raise BlendSpaceError(f"{names} lie {where}, so they enclose nothing. Choose one that is off it.")
        order = wound(points)
        if is_twisted(points[order]):
            simplest = SHAPES[self.dims, self.dims + 1].name
            raise BlendSpaceError(
                f"{names} make a dented or warped {shape_of(points).name}. Choose {self.dims + 1}, for a {simplest}."
            )
        return tuple(examples[index] for index in order)

    def generate(self, examples: Sequence[int]) -> list[Face]:
        """Return the Delaunay faces of `examples`."""
        self._check_dims()
        points = self.points[list(examples)]
        simplices = triangulate(points).tolist() if len(examples) > self.dims else []
        if not simplices:
            raise BlendSpaceError(
                f"These examples do not spread over all {self.dims} axes, so no face fits between them. "
                "Add an example off to the side, or remove an axis."
            )
        if self.is_ring and 0.5 < np.ptp(points) < 1 - 1e-3:
            simplices.append([points.argmax(), points.argmin()])
        return [tuple(examples[index] for index in simplex) for simplex in simplices]

    def holders(self, faces: Sequence[Face], points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return, for each of (count, dims) `points`, the face that it lies deepest in, that depth, and how many faces
        it is well inside. A depth is positive inside, zero on the border of a simplex, and negative or -inf outside."""
        best, depths = np.zeros(len(points), int), np.full(len(points), -np.inf)
        if not faces:
            return best, depths, best.copy()
        parts = [corners[np.array(shape_of(corners).simplices)] for corners in map(self.corners, faces)]
        simplices, owners = np.concatenate(parts), np.repeat(np.arange(len(faces)), [len(part) for part in parts])
        if self.is_ring:
            simplices, owners = np.concatenate([simplices + lap for lap in (-1, 0, 1)]), np.tile(owners, 3)
        rows, near, found = depths_near(simplices, points)
        order = np.lexsort((-owners[near], found))  # The deepest is written last, and of equals the first face.
        best[rows[order]], depths[rows[order]] = owners[near[order]], found[order]
        inside = np.unique((rows * len(faces) + owners[near])[found > BORDER])
        return best, depths, np.bincount(inside // len(faces), minlength=len(points))

    def face_at(self, faces: Sequence[Face], position: np.ndarray) -> int | None:
        """Return the index of the face that holds an (axes,) position."""
        best, depths, _ = self.holders(faces, self.to_points(position[None]))
        return int(best[0]) if depths[0] > -BORDER else None

    def _check_dims(self) -> None:
        if self.dims > MAX_DIMS:
            raise BlendSpaceError(
                f"Faces need {MAX_DIMS} axes or fewer, and this space has {self.dims}. It blends without them."
            )
