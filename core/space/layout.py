"""Each example's share of a request, by the space's solver."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..analysis.axes import Axis
from ..base.errors import BlendSpaceError
from ..maths.euler import wrap
from ..solvers import fit_solver
from ..solvers.engine_faces import engine_order
from ..solvers.engine_grid import grid_points, look_up, narrowed
from ..solvers.face_shapes import MAX_DIMS, SHAPES
from ..solvers.limit import limit_clips
from ..solvers.network import is_trained_for
from ..solvers.options import Options
from ..solvers.weight_correction import nudged
from .embedding import NEGLIGIBLE, Embedding
from .flat_axes import FlatAxes, unroll
from .spec import Method

FLAT_SOLVERS = ("delaunay", "grid", "faces")
NETWORK_SEPARATOR = "\n\n"  # Between the networks of a space's sectors.
# How often to ask again for what is lacking, and for how much of it. Bands and flat axes would overshoot at full gain.
_REFINING, _GENTLY = (1.0,) * 2, (0.6,) * 8
# Beside an idle, polar weights hold still over most of an arc and then swap, so asking again would make them flicker.
_GAINS = {"gradient_band": _GENTLY, "polar_band": ()}


def make_layout(
    axes: Sequence[Axis], positions: np.ndarray, directed: np.ndarray, solver: str, method: Method
) -> Layout:
    """`positions` is (examples, axes) in core units; (examples,) `directed` is false for those that go nowhere."""
    return (FlatLayout if solver in FLAT_SOLVERS else EmbeddedLayout)(axes, positions, directed, solver, method)


class Layout(Embedding, ABC):
    def __init__(
        self, axes: Sequence[Axis], positions: np.ndarray, directed: np.ndarray, solver: str, method: Method
    ) -> None:
        super().__init__(axes, positions, directed)
        self.solver, self.method = solver, method
        self.warnings: list[str] = []
        if len(axes) > MAX_DIMS and (method.virtual_grid or solver in FLAT_SOLVERS):
            what = f"The {solver} solver" if solver in FLAT_SOLVERS else "A virtual example grid"
            raise BlendSpaceError(
                f"{what} needs {MAX_DIMS} axes or fewer, and this space has {len(axes)}. Use the projected solver "
                "without the grid, or combine smaller spaces."
            )

    def solve(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for (count, axes) queries, the nearest points that the examples reach and their (count, examples)
        shares. Inside the hull the nearest point is the query."""
        queries = self.clamped(queries)
        if self.method.threshold:
            queries = narrowed(queries, self.ranges, self.method.threshold)
        if not self.method.virtual_grid:
            return self._solve(queries)
        shares = _tidied(look_up(self._grid, self.ranges, [axis.cells for axis in self.axes], queries))
        return self.position_of(shares, queries), shares

    @abstractmethod
    def _solve(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `solve`, for clamped queries."""

    @cached_property
    def _grid(self) -> np.ndarray:
        """(points, examples) shares at the virtual examples."""
        return self._solve(grid_points(self.ranges, [axis.cells for axis in self.axes]))[1]

    def _limited(self, shares: np.ndarray) -> np.ndarray:
        return limit_clips(shares, self.method.max_clips) if self.method.max_clips else shares


class EmbeddedLayout(Layout):
    """Solvers that take any number of dimensions work where motion mixes in straight lines."""

    def __init__(
        self, axes: Sequence[Axis], positions: np.ndarray, directed: np.ndarray, solver: str, method: Method
    ) -> None:
        super().__init__(axes, positions, directed, solver, method)
        problems = self.problems()
        stored = (method.trained.split(NETWORK_SEPARATOR) + [""] * len(problems))[: len(problems)]
        self.is_stale = solver == "network" and not all(
            is_trained_for(text, points, Options(**options))
            for text, (points, options) in zip(stored, problems, strict=True)
        )
        if self.is_stale:
            solver, stored = "projected", [""] * len(problems)
            reason = "was trained before the examples moved" if method.trained else "is not trained"
            self.warnings.append(f"The network {reason}, so the projected solver stands in. Use Train Network.")
        self._solvers = [
            fit_solver(points, solver, **options, trained=text)
            for text, (points, options) in zip(stored, problems, strict=True)
        ]
        self._leaves_hull = solver == "network" or (solver == "distance_matrix" and not method.project)

    def problems(self) -> list[tuple[np.ndarray, dict[str, Any]]]:
        """Return the points and the options of the solver for each sector of directions."""
        names, dims = [axis.name for axis in self.axes], self.points.shape[1]
        plane = None if self._angle is None else (dims - 2, dims - 1)
        if plane is None and {"velocity_forward", "velocity_left"} <= set(names):
            plane = names.index("velocity_forward"), names.index("velocity_left")
        angular = self.solver == "network" and self.method.projection == "angular"
        if plane is None and (angular or self.solver == "polar_band"):
            raise BlendSpaceError(
                f"The {'angular projection' if angular else 'polar_band solver'} works on directions. Add a "
                f"travel_angle axis or both velocity axes, or use {'euclidean' if angular else 'gradient_band'}."
            )
        options = {"plane": plane, "projection": self.method.projection if self.solver == "network" else "euclidean"}
        return [(self.points[sector.members], options) for sector in self._sectors]

    def _solve(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        corners = self.nearest_mixes(queries)
        edge = self.position_of(corners, queries)
        shares, outside = np.zeros(corners.shape), np.zeros(corners.shape)
        for number, rows, cells in self._by_sector(queries):
            solver = self._solvers[number]
            # Polar bands mix along the circle, not across it.
            goals = asked = self.embedded(edge[rows]) if self.solver == "polar_band" else corners[rows].dot(self.points)
            own = self._limited(solver.weights(asked))
            # A smooth solver falls a little short of its query. Asking it for that much more closes most of the gap.
            for gain in _GAINS.get(self.solver, _REFINING):
                asked = asked + gain * (goals - own.dot(solver.points))
                own = self._limited(solver.weights(asked, own))
            shares[cells] = own
            if self._leaves_hull:
                beyond = self.embedded(queries[rows]) - self.embedded(edge[rows])
                outside[cells] = self._limited(solver.weights(asked + beyond))
        if self.solver.endswith("_band"):
            shares = nudged(shares, self.offsets_from(edge))
        if not self._leaves_hull:
            return edge, _tidied(shares)
        # These solvers have their own idea of what is nearest, and the trim must not undo it.
        return edge + self.position_of(outside, queries) - self.position_of(shares, queries), _tidied(outside)


class FlatLayout(Layout):
    """Triangles, lattices and faces work on the axes as they are drawn."""

    def __init__(
        self, axes: Sequence[Axis], positions: np.ndarray, directed: np.ndarray, solver: str, method: Method
    ) -> None:
        super().__init__(axes, positions, directed, solver, method)
        dims = len(axes)
        faces = [engine_order(face, dims) for face in method.faces if solver == "faces" and (dims, len(face)) in SHAPES]
        if solver == "faces" and not faces and len(positions) > 1:
            self.warnings.append("The space has no faces yet, so a triangulation stands in. Use Generate Faces.")
        self._as_engine = solver == "faces" and method.virtual_grid
        # With an idle, directions and slopes fan out from it. Rows and columns, and CryEngine, need straight axes.
        self._fans = self._pace is not None and not directed.all() and solver != "grid" and not self._as_engine
        self._window = self.ranges.copy()
        if self._angle is not None and not faces and np.ptp(self.ranges[self._angle]) > 2 * np.pi - 1e-6:
            # Cut the circle at an example, so that both sides of the cut agree.
            off = wrap(positions[directed | ~directed.any(), self._angle] - self.ranges[self._angle, 0])
            self._window[self._angle] += off[np.abs(off).argmin()]
        as_they_are = FlatAxes(positions, np.arange(len(positions)), tuple(faces))
        chart = as_they_are if self._fans else unroll(axes, self._window, positions, directed, faces)
        self._solver = fit_solver(self._flat(chart.positions), solver, faces=chart.faces, smooth=not self._as_engine)
        self._to_examples = np.eye(len(positions))[chart.examples]

    def _solve(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Faces extrapolate. The others stop at the hull.
        goals = queries if self.solver == "faces" else self.position_of(self.nearest_mixes(queries), queries)
        asked, shares = goals, self._shares(goals)
        # Directions and slopes do not mix in straight lines, and a limit on clips moves the mix. CryEngine's own
        # weights, which its grid holds, know nothing of either.
        bent = self._angle is not None or self._slope is not None or self.method.max_clips
        for gain in _GENTLY if bent and not self._as_engine else ():
            asked = asked + gain * (goals - self.position_of(shares, goals))
            shares = self._shares(asked)
        return self.position_of(shares, goals) if self.solver == "faces" else goals, _tidied(shares)

    def _shares(self, positions: np.ndarray) -> np.ndarray:
        positions = positions.copy()
        if self._angle is not None:
            off = positions[:, self._angle] - self._window[self._angle].mean()
            positions[:, self._angle] -= 2 * np.pi * np.round(off / (2 * np.pi)) * (np.abs(off) > np.pi + 1e-9)
        return self._limited(self._solver.weights(self._flat(positions)) @ self._to_examples)

    def _flat(self, positions: np.ndarray) -> np.ndarray:
        """Return the solver's coordinates for (count, axes) positions."""
        points = positions / np.maximum(np.ptp(self.ranges, axis=1), self.spans)
        if self._fans and self._slope is not None:
            points[:, self._slope] *= self._reach_of(positions)
        if self._fans and self._angle is not None:
            plane = self._reach_of(positions) / 2 * np.exp(1j * positions[:, self._angle])
            points[:, self._pace], points[:, self._angle] = plane.real, plane.imag
        return points


def _tidied(shares: np.ndarray) -> np.ndarray:
    shares = np.where(np.abs(shares) < NEGLIGIBLE, 0.0, shares)
    return shares / shares.sum(axis=1, keepdims=True)
