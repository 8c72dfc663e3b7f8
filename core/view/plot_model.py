"""A space as the editor shows it: plain values, gathered from the saved settings and the compiled space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.axes import Axis
from ..space.blend import Blend
from ..space.face_mesh import Face, Mesh
from ..space.face_problems import Problem, survey
from ..space.space import BlendSpace
from .display_values import shown_axes, shown_ranges, to_shown
from .labels import brief_names
from .plot_area import Plane, Scale

# Corners of each kind of example's marker.
MARKERS = {"real": 20, "scaled": 4, "extrapolated": 3}


@dataclass(frozen=True)
class Mark:
    """One example. Positions are on the shown axes, in core units."""

    row: int  # in the saved list; -1 in a combined space
    name: str
    position: tuple[float, ...]
    extracted: tuple[float, ...]  # where it measures, on the axes that can be measured
    color: tuple[float, ...]
    kind: str = "real"
    selected: bool = False
    note: str = ""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class ShownSpace:
    """The first marks are the compiled examples, in their order; muted ones follow."""

    space: BlendSpace
    scales: tuple[Scale, ...]
    plane: Plane
    marks: tuple[Mark, ...]
    active: int | None = None  # index of a mark
    is_open: bool = False  # that example, for editing
    faces: tuple[Face, ...] = ()
    grid: tuple[int, ...] = ()  # points on each axis
    grid_is_closed: bool = True  # see `grid_values`
    heat_map: str = "NONE"
    shows: frozenset[str] = frozenset({"names", "weights", "hull", "faces", "problems"})

    @property
    def count(self) -> int:
        """The number of examples that blend."""
        return len(self.space.clips)

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        """Those of the scales and the marks."""
        return shown_axes(self.space.axes)

    @cached_property
    def sources(self) -> dict[int, tuple[int, int]]:
        """By the index of each extrapolated example that blends, those of the two that it is made from."""
        made = (example.extrapolation for example in self.space.spec.examples)
        return {index: (one.first, one.second) for index, one in enumerate(made) if one}

    def line_of(self, index: int, weights: np.ndarray) -> np.ndarray:
        """Return the (count, axes) positions that an extrapolated example would have at (count,) `weights`."""
        space, mixes = self.space, np.zeros((len(weights), self.count))
        mixes[:, self.sources[index]] = np.column_stack([1 - weights, weights])
        if space.spec.solver == "faces":
            return to_shown(space.axes, mixes @ space.positions)
        return to_shown(space.axes, space.layout.position_of(mixes, space.positions[mixes.argmax(axis=1)]))

    def tether(self, index: int) -> np.ndarray:
        """Return (count, axes) positions along the line that joins an extrapolated example and its two sources."""
        made = self.space.spec.examples[index].extrapolation
        assert made is not None
        return self.line_of(index, np.linspace(min(made.weight, 0), max(made.weight, 1), 24))

    def amounts(self, blend: Blend) -> np.ndarray:
        """Return (examples,) weights, with each extrapolated example's share in place of its 0."""
        return np.where([index in self.sources for index in range(self.count)], blend.shares, blend.weights)

    @cached_property
    def positions(self) -> np.ndarray:
        return np.array([mark.position for mark in self.marks])

    @cached_property
    def captions(self) -> list[str]:
        """The marks' names, for where room is short."""
        return brief_names([mark.name for mark in self.marks])

    @cached_property
    def colors(self) -> np.ndarray:
        return np.array([(*mark.color, 1.0) for mark in self.marks])

    @cached_property
    def mesh(self) -> Mesh:
        names = [mark.name for mark in self.marks[: self.count]]
        return Mesh(self.axes, shown_ranges(self.space), self.positions[: self.count], names)

    @cached_property
    def shown_faces(self) -> list[Face]:
        return [face for face in self.faces if self.mesh.fits(face) and "faces" in self.shows]

    def face_at(self, position: np.ndarray) -> Face:
        """Return the corners of the face on show that holds an (axes,) position, or none."""
        index = self.mesh.face_at(self.shown_faces, position)
        return () if index is None else self.shown_faces[index]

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
