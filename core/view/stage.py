"""The stage: small figures beside the character, each standing at the position of its blend. World metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.root_motion import home
from ..maths import ground
from ..maths.ground import YAW
from ..maths.vectors import on_circle, stacked
from ..solvers.face_shapes import shape_of
from ..space.blend import Blend
from ..space.face_mesh import Face
from ..space.grid import grid_points, grid_values
from ..space.space import BlendSpace
from ..space.warping import UNWARPED
from .canvas import faded
from .display_values import from_shown, shown_positions
from .figure_mesh import spindles
from .plot_area import Plane
from .plot_model import ShownSpace
from .scene_shapes import Groups, Shapes, chained
from .style import Style

_ROOMY = 16  # With more figures than this, they shrink to make room.
_MOST_MOVED = 0.45  # Of the way to the next point of a grid, so that no two figures meet.
_WIDTH = 0.22  # Of a figure's height: how far from its middle a click still takes it.
_MARKER_SHADES = np.repeat([0.7, 1.0, 0.85, 0.6], 4)  # Of the request's four sides.


@dataclass(frozen=True, eq=False)
class StageGrid:
    """The points of a regular grid that a space reaches, or nearly does."""

    positions: np.ndarray  # (count, shown axes)
    queries: np.ndarray  # (count, axes)
    warped: np.ndarray  # (count,)
    room: int  # the number of points, with those that are out of reach

    @classmethod
    def of(cls, space: BlendSpace, plane: Plane, base: ArrayLike, count: int) -> StageGrid:
        """Return `count` points on each axis of `plane`, in the slice through the (shown axes,) `base`."""
        ranges = np.array([(scale.low, scale.high) for scale in plane.scales])
        # A compass has a figure ahead, behind and to each side.
        counts = [count + -count % 4 if plane.polar else count, count][: len(ranges)]
        values = grid_points(grid_values([scale.axis for scale in plane.scales], ranges, counts, not plane.polar))
        positions = np.tile(base, (len(values), 1))
        positions[:, plane.indices] = values
        queries = space.reached(from_shown(space.axes, positions))
        nearest = shown_positions(space.axes, queries.copy())
        wanted, places = (plane.flat(plane.fractions(points)) for points in (positions, nearest))
        # A point just out of reach moves in. In the middle of a compass, every direction stands in one place.
        near = np.flatnonzero(np.abs(places - wanted).max(axis=1) <= _MOST_MOVED / max(count - 1, 1))
        kept = near[np.sort(np.unique(places[near].round(2), axis=0, return_index=True)[1])]
        return cls(nearest[kept], queries[kept], (space.solve(queries).warps != UNWARPED)[kept], len(values))


class Stage:
    """Seen from the character's front, it lies as the graph does. A third axis goes up."""

    def __init__(
        self, model: ShownSpace, grid: StageGrid | None, size: float, figure_size: float, style: Style
    ) -> None:
        """Figures stand on the `grid`, or else at the examples. `size` is its width and `figure_size` a figure's
        height, both in the character's heights."""
        figure_size *= min(1.0, (_ROOMY / (grid.room if grid else model.count)) ** 0.4)
        self.model, self.grid, self.style = model, grid, style
        space, plane = model.space, model.plane
        self._body = space.skeleton.size
        self._height = self._body * figure_size
        self._home = home(space.profile, space.anchor)
        self._up = model.hidden[0] if model.hidden else None
        self._extent = self._body * size * np.array([1.0, 1.0 if plane.polar else 0.8 * bool(plane.v), 0.6])
        self._post = 0.25 if plane.polar else 1.0  # How far across the third axis stands: on the far side.
        self.feet = self.place(model.positions[: model.count])  # of the examples
        self.spots = self.place(grid.positions) if grid else self.feet  # of the figures
        # (figures, 4, 4) that take a character from home to each spot.
        self.placements = np.tile(np.diag([*[figure_size] * 3, 1.0]), (len(self.spots), 1, 1))
        self.placements[:, :3, 3] = self.spots - figure_size * space.clip_set.home[:3]
        self.labels = self._titles()
        faint = faded(style.face, 0.1 if model.mesh.dims < 3 else 0.04)
        self._lines: Groups = [*self._floor(), (self._edges(model.shown_faces), faint)]
        for index in model.sources:
            dashes = self.place(model.tether(index)).reshape(-1, 2, 3)
            corners = on_circle(self._home[YAW] + np.linspace(0, 2 * np.pi, 4), 0.03)  # Just above its pad.
            color = faded(model.marks[index].color, 0.9)
            self._lines += [(dashes, color), (chained(self.feet[index] + 0.65 * self._height * corners), color)]
        if grid:
            rims = _discs(self.spots, np.full(len(self.spots), 0.25 * self._height))[:, :, 1:]
            colors = np.where(grid.warped[:, None], style.warped, style.hull)
            self._lines.append((rims, np.repeat(colors, rims.shape[1], axis=0)))

    def place(self, positions: np.ndarray) -> np.ndarray:
        """Return (..., 3) world points for (..., axes) positions."""
        heights = self._up.fraction(positions[..., self._up.index]) if self._up else 0.0
        return self._at(np.clip(self.model.plane.fractions(positions), -0.2, 1.2), heights)

    def tints(self, blend: Blend, pointed: int | None) -> np.ndarray:
        """Return the (figures, 4) colour of each, and how much of it shows. Examples in the blend light up."""
        tints = np.zeros((len(self.spots), 4))
        if not self.grid:
            tints[:, :3] = self.model.colors[: self.model.count, :3]
            tints[:, 3] = np.clip(0.1 + 2 * np.abs(self.model.amounts(blend)), 0, 0.7)
        if pointed is not None:
            tints[pointed : pointed + 1] = faded(self.style.active, 0.7)
        return tints

    def figure_at(self, pixel: np.ndarray, view: np.ndarray, size: tuple[int, int]) -> int | None:
        """Return the figure under `pixel` in a region of that `size`, whose (4, 4) `view` is from world metres."""
        ends = self.spots[:, None] + np.outer([0.0, 0.9], [0.0, 0.0, self._height])
        clip = ends @ view[:, :3].T + view[:, 3]
        depth = np.maximum(clip[..., 3], 1e-9)
        foot, head = np.moveaxis((clip[..., :2] / depth[..., None] + 1) / 2 * size, 1, 0)
        upright = head - foot
        along = np.clip(((pixel - foot) * upright).sum(axis=1) / ((upright**2).sum(axis=1) + 1e-9), 0, 1)
        width = _WIDTH * self._height * np.linalg.norm(view[0, :3]) * size[0] / 2 / depth[:, 0]
        away = np.linalg.norm(foot + along[:, None] * upright - pixel, axis=1) / width
        away[(clip[..., 3] <= 0).any(axis=1)] = np.inf
        return int(away.argmin()) if (away < 1).any() else None

    def shapes(self, blend: Blend) -> Shapes:
        """Return all but the figures."""
        model, style, reach = self.model, self.style, self._height
        amounts, colors = model.amounts(blend), model.colors[: model.count]
        pads = _discs(self.feet, reach * (0.1 + 0.3 * np.sqrt(np.clip(amounts, 0, 2))))
        asked, used = self.place(blend.requested), np.abs(amounts) > 0.005
        marker = spindles(asked + reach * np.array([[[0, 0, -0.1], [0, 0, 0.1]]]), 0.1 * reach, 0.5)
        triangles: Groups = [
            (marker, np.column_stack([np.outer(_MARKER_SHADES, style.request[:3]), np.ones(len(_MARKER_SHADES))])),
            (pads, np.repeat(colors * (1, 1, 1, 0.5), pads.shape[1], axis=0)),
        ]
        lines = [*self._lines, (np.stack(np.broadcast_arrays(self.feet[used], asked), axis=1), colors[used])]
        negative = amounts < -0.005  # A negative weight has a broken ring instead of a pad.
        rims = _discs(self.feet[negative], reach * (0.15 + 0.3 * np.sqrt(-amounts[negative])))[:, ::2, 1:]
        lines.append((rims, np.repeat(colors[negative], rims.shape[1], axis=0)))
        if face := model.face_at(blend.nearest):
            lines.append((self._edges([face]), style.face))
        return Shapes.of(triangles, lines)

    def _at(self, fractions: np.ndarray, heights: np.ndarray | float) -> np.ndarray:
        flat, (width, depth, height) = self.model.plane.flat(fractions), self._extent
        forward, left = (0.5 - flat[..., 1]) * depth, 0.7 * self._body + flat[..., 0] * width
        return ground.placed_at(self._home, stacked(forward, left, heights * height))

    def _floor(self) -> Groups:
        plane, steps = self.model.plane, np.linspace(0, 1, 49 if self.model.plane.polar else 2)
        across = np.arange(8) / 8 if plane.polar else np.append(plane.u.fraction(plane.u.ticks(6)), [0, 1])
        deep = np.append(plane.v.fraction(plane.v.ticks(5)), [0, 1]) if plane.v else np.ones(1)
        rules = stacked(across[:, None], [0.0, 1.0]), stacked(steps, deep[:, None])
        levels = [(0.0, 0.22)] + [(1.0, 0.06)] * bool(self._up)
        lines: Groups = [
            (chained(self._at(rule, level)), faded(self.style.hull, alpha)) for rule in rules for level, alpha in levels
        ]
        below = self._at(plane.fractions(self.model.positions[: self.model.count]), 0.0)
        lines.append((np.stack([below, self.feet], axis=1), faded(self.style.text, 0.1)))
        if self._up:
            lines.append((self._at(np.array([[self._post, 1.0]] * 2), np.array([0.0, 1.0])), self.style.hull))
        return lines

    def _edges(self, faces: list[Face]) -> np.ndarray:
        """Return the (count, 2, 3) edges of `faces`, each once."""
        corners = self.model.mesh.corners
        edges = {tuple(sorted((face[a], face[b]))) for face in faces for a, b in shape_of(corners(face)).edges}
        return self.feet[np.array(sorted(edges), int).reshape(-1, 2)]

    def _titles(self) -> list[tuple[str, np.ndarray]]:
        plane, titles = self.model.plane, []
        places = [((0.0, 1.25), 0.0), ((0.06, 0.6), 0.0)] if plane.polar else [((0.5, -0.12), 0.0), ((1.2, 0.3), 0.0)]
        shown = [
            *zip(plane.scales, places, strict=False),
            *([(self._up, ((self._post, 1.0), 1.25))] if self._up else []),
        ]
        for scale, (fractions, height) in shown:
            is_compass = plane.polar and scale is plane.u
            span = "" if is_compass else f" {scale.text(scale.low, False)} to {scale.text(scale.high)}"
            titles.append((scale.axis.label + span, self._at(np.array(fractions), height)))
        return titles


def _discs(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return (count, sides, 3, 3) level fans of triangles."""
    rim = chained(on_circle(np.linspace(0, 2 * np.pi, 21), 0.0))
    return centres[:, None, None] + np.pad(rim, ((0, 0), (1, 0), (0, 0))) * radii[:, None, None, None]
