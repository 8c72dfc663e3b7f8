"""The `faces` solver: only examples that share a face blend, and the nearest face is extended beyond them."""

from __future__ import annotations

import numpy as np

from ..base.errors import BlendSpaceError
from .base import Solver
from .engine_faces import Face, weigh
from .face_shapes import MAX_DIMS
from .triangulation import triangulate

_FLAT = 0.02  # Of the points' length. A layout thinner than this is triangulated as a line or a plane.


class Faces(Solver):
    """CryEngine's rules. Weights are negative outside the faces, and may jump there from one face to the next.

    Without a usable face in `options.faces`, the points are triangulated.
    """

    def _fit(self, points: np.ndarray) -> None:
        if any(not 0 <= corner < len(self.points) for face in self.options.faces for corner in face):
            raise BlendSpaceError(f"A face names an example that is not among the {len(self.points)}. Remove the face.")
        self._centre = points.mean(axis=0)
        offsets = points - self._centre
        size = np.abs(offsets).max()
        self._faces: list[Face] = [tuple(self._group[list(face)].tolist()) for face in self.options.faces]
        self._onto = np.eye(points.shape[1]) / size
        self._places = offsets @ self._onto
        if points.shape[1] > MAX_DIMS or not self._solve(points[:1]).any():
            self._triangulate(offsets / size, size)

    def _triangulate(self, offsets: np.ndarray, size: float) -> None:
        _, spread, directions = np.linalg.svd(offsets, full_matrices=False)
        span = int((spread > _FLAT * spread[0]).sum())
        if span > MAX_DIMS:
            raise BlendSpaceError(f"Faces have at most {MAX_DIMS} dimensions, not {span}. Choose another solver.")
        for dims in range(span, 0, -1):
            onto = np.eye(dims) if dims == offsets.shape[1] else directions[:dims].T
            self._onto, self._places = onto / size, offsets @ onto
            self._faces = [tuple(face) for face in triangulate(self._places).tolist()]
            if self._faces:
                return

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        return weigh(self._places, self._faces, (queries - self._centre) @ self._onto, smooth=self.options.smooth)
