"""A space as the editor shows it: plain values, gathered from the saved settings and the compiled space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..faces.mesh import Face, Mesh
from ..faces.survey import Problem, survey
from ..space.space import BlendSpace
from .chart import Plane, Scale

# Corners of each kind of example's marker.
MARKERS = {"real": 20, "scaled": 4, "extrapolated": 3}


@dataclass(frozen=True)
class Mark:
    """One example. Positions are in core units."""

    row: int  # in the saved list
    name: str
    position: tuple[float, ...]
    extracted: tuple[float, ...]  # where it measures, on the axes that can be measured
    color: tuple[float, ...]
    kind: str = "real"
    selected: bool = False
    note: str = ""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Model:
    """The first marks are the compiled examples, in their order; muted ones follow."""

    space: BlendSpace
    scales: tuple[Scale, ...]
    plane: Plane
    marks: tuple[Mark, ...]
    active: int | None = None  # index of a mark
    faces: tuple[Face, ...] = ()
    grid: tuple[int, ...] = ()  # points on each axis
    grid_is_closed: bool = True  # see `grid_values`
    heat_map: str = "NONE"
    shows: frozenset[str] = frozenset({"names", "weights", "hull", "faces", "problems"})

    @property
    def count(self) -> int:
        """The number of examples that blend."""
        return len(self.space.tracks)

    @cached_property
    def positions(self) -> np.ndarray:
        return np.array([mark.position for mark in self.marks])

    @cached_property
    def colors(self) -> np.ndarray:
        return np.array([(*mark.color, 1.0) for mark in self.marks])

    @cached_property
    def mesh(self) -> Mesh:
        names = [mark.name for mark in self.marks[: self.count]]
        return Mesh(self.space.axes, self.space.ranges, self.positions[: self.count], names)

    @cached_property
    def usable_faces(self) -> list[Face]:
        return [face for face in self.faces if self.mesh.fits(face)]

    @cached_property
    def problems(self) -> list[Problem]:
        return survey(self.mesh, self.faces, self.space.layout.coincident())

    @property
    def hidden(self) -> list[Scale]:
        """The axes that the plane slices through."""
        return [scale for scale in self.scales if scale.index not in self.plane.indices]

    def nearness(self, positions: np.ndarray, base: np.ndarray) -> np.ndarray:
        """Return, for (count, axes) positions, 1 in the slice through the (axes,) `base`, down to 0 far from it."""
        gaps = [np.abs(s.fraction(positions[:, s.index]) - s.fraction(base[s.index])) for s in self.hidden]
        return np.clip(1.1 - 3 * np.max([np.zeros(len(positions)), *gaps], axis=0), 0, 1)
