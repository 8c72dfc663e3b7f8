"""A compiled space as the engine's examples, faces and grid, whichever solver it has.

The engine plays only the grid, so that carries the solver's weights. The faces are for its editor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...base.progress import Progress
from ...solvers.engine_faces import CORNERS, engine_order
from ...solvers.engine_grid import grid_points, look_up, narrowed
from ...solvers.triangulation import triangulate
from ...space.flat_axes import FlatAxes, unroll
from ...space.layout import Layout, make_layout
from ...space.positions import place
from ...space.problems import describe
from ...space.space import BlendSpace
from . import limits
from .document import CryExample, Dimension, Document, Face, Pseudo
from .parameters import Conversion
from .vgrid import grid_table, with_grid

_PROBES = 1000  # Random requests at which the error is measured.
_AT_ONCE = 256  # Grid points between reports of progress.
_NOTABLE = 0.1  # Of the weight at a grid point.


@dataclass
class Made:
    document: Document
    # If it was fitted: the mean and the worst part of the weight that the engine gives to other clips than the space.
    errors: tuple[float, float] | None = None
    warnings: list[str] = field(default_factory=list)


def fit(
    space: BlendSpace, dimensions: Sequence[Dimension], examples: Sequence[CryExample], progress: Progress | None = None
) -> Made:
    """Return the document of `space`. `dimensions` and `examples` match its own, and get their ranges and places."""
    conversion = Conversion(space.axes, [dimension.name for dimension in dimensions])
    ranges = conversion.ranges(space.ranges, space.positions)
    method, directed = space.spec.method, place(space.spec, space.clip_set).directed
    threshold = method.threshold if conversion.keeps_shapes else None
    ranged = (
        replace(d, min=rounded(low), max=rounded(high)) for d, (low, high) in zip(dimensions, ranges, strict=True)
    )
    document = Document(dimensions=tuple(ranged), threshold=threshold and rounded(threshold))

    positions, warnings = conversion.to_engine(space.positions), []
    drawn = [engine_order(face, len(ranges)) for face in method.faces if conversion.keeps_shapes]
    usable = [face for face in drawn if len(face) in CORNERS[len(ranges)]]
    chart = _with_faces(unroll(conversion.axes, ranges, positions, directed, usable), ranges)
    made, owners = _with_points(document, space, chart, examples)
    if len(made.examples) > limits.MOST_EXAMPLES and len(chart.examples) > len(positions):
        plain = FlatAxes(chart.positions[: len(positions)], np.arange(len(positions)), ())
        made, owners = _with_points(document, space, _with_faces(plain, ranges), examples)
        warnings.append(
            f"CryEngine's {limits.MOST_EXAMPLES} examples leave no room to repeat clips all round the circle, so the "
            "faces have gaps. The grid has none: do not compute it again in CryEngine."
        )
    limits.check(made)

    def shares_at(layout: Layout, points: np.ndarray) -> np.ndarray:
        rows = []
        for start in range(0, len(points), _AT_ONCE):
            if progress:
                progress("Fitting the grid", start, len(points))
            rows.append(space.real_shares(layout.solve(conversion.from_engine(points[start : start + _AT_ONCE]))[1]))
        return np.vstack(rows)

    layout = space.layout
    if threshold:  # The engine applies it before it reads the grid.
        layout = make_layout(space.axes, space.positions, directed, space.spec.solver, replace(method, threshold=None))
    points = grid_points(made.ranges, made.cells)
    wanted, slots = shares_at(layout, points), 2 ** len(ranges)
    table = _fewer(wanted, layout.points, slots)
    made = with_grid(made, _onto_nearest_copies(table, points, made, owners))

    probes = np.random.default_rng(0).uniform(ranges[:, 0], ranges[:, 1], (_PROBES, len(ranges)))
    probes = np.vstack([probes, np.clip(positions, *ranges.T)])  # Weights peak at the examples, between grid points.
    played = look_up(grid_table(made), made.ranges, made.cells, narrowed(probes, made.ranges, made.threshold))
    theirs, ours = played @ np.eye(len(positions))[owners], shares_at(space.layout, probes)
    errors = np.abs(theirs - ours).sum(axis=1) / 2
    if np.abs(table - wanted).sum(axis=1).max() / 2 > _NOTABLE:
        asked = conversion.from_engine(probes)
        apart = np.abs(space.layout.position_of(theirs, asked) - space.layout.position_of(ours, asked))
        most, moved = np.count_nonzero(wanted, axis=1).max(), describe(space.axes, np.percentile(apart, 99, axis=0))
        fix = " For a preview nearer to the engine's poses, use the delaunay solver."
        fix *= space.spec.solver not in ("delaunay", "faces")
        warnings.append(
            f"Up to {most} clips blend, and a point of CryEngine's grid holds {slots}, so neighbours stand in for the "
            f"rest. At 99% of requests the mix stays within {moved}.{fix}"
        )
    return Made(made, (float(errors.mean()), float(errors.max())), warnings)


def rounded(value: float) -> float:
    """Return `value` without the noise of Blender's single precision."""
    return float(f"{round(value, 7):.7g}")


def _with_faces(chart: FlatAxes, ranges: np.ndarray) -> FlatAxes:
    """Return `chart`, triangulated if it has no faces. Copies of examples give only the faces that are in range."""
    if chart.faces:
        return chart
    scaled = (chart.positions - ranges[:, 0]) / np.ptp(ranges, axis=1)
    faces = triangulate(scaled)
    outside = ((scaled[faces].min(axis=1) > 0.995) | (scaled[faces].max(axis=1) < 0.005)).any(axis=1)
    copied = (faces != chart.examples[faces]).any(axis=1)
    return replace(chart, faces=tuple(map(tuple, faces[~(outside & copied)].tolist())))


def _with_points(
    document: Document, space: BlendSpace, chart: FlatAxes, examples: Sequence[CryExample]
) -> tuple[Document, list[int]]:
    """Return `document` with the chart's examples and faces, and for each of its examples the space's."""
    used = sorted({*range(len(examples)), *(corner for face in chart.faces for corner in face)})
    real: dict[tuple[int, tuple[float, ...]], int] = {}

    def number(example: int, position: np.ndarray) -> int:
        return real.setdefault((example, tuple(map(rounded, position.tolist()))), len(real))

    mixes = {point: space.spec.examples[chart.examples[point]].extrapolation for point in used}
    numbers = {p: number(int(chart.examples[p]), chart.positions[p]) for p in used if not mixes[p]}
    pseudo = {}
    for point, mix in mixes.items():
        if mix:  # The engine places it by its two examples, so a copy of it needs copies of them.
            shift = chart.positions[point] - chart.positions[chart.examples[point]]
            first, second = (number(parent, chart.positions[parent] + shift) for parent in mix[:2])
            pseudo[point] = Pseudo(first, second, rounded(1 - mix.weight), rounded(mix.weight))
    numbers |= {point: len(real) + row for row, point in enumerate(pseudo)}
    rising = len(document.dimensions) == 1
    faces = (sorted(face, key=lambda point: chart.positions[point, 0]) if rising else face for face in chart.faces)
    made = replace(
        document,
        examples=tuple(replace(examples[example], position=position) for example, position in real),
        pseudo=tuple(pseudo.values()),
        faces=tuple(Face(tuple(numbers[point] for point in face)) for face in faces),
    )
    return made, [example for example, _ in real]


def _fewer(shares: np.ndarray, points: np.ndarray, most: int) -> np.ndarray:
    """Return (count, examples) `shares` with at most `most` in each row, mixing as near the same point as they can."""
    frame = np.column_stack([points - points.mean(axis=0), np.ones(len(points))])
    goals, kept = shares @ frame, shares.copy()
    lowest = np.minimum(shares, 0)
    while len(rows := np.flatnonzero(np.count_nonzero(kept, axis=1) > most)):
        part = kept[rows]
        part[np.arange(len(rows)), np.where(part == 0, np.inf, np.abs(part)).argmin(axis=1)] = 0
        # The others make up for the smallest, each in proportion to its size.
        spread = np.einsum("re,ea,eb->rab", np.abs(part), frame, frame) + 1e-5 * np.eye(frame.shape[1])
        pull = np.linalg.solve(spread, (goals[rows] - part @ frame)[..., None])[..., 0]
        part = np.maximum(part + np.abs(part) * (pull @ frame.T), 2 * lowest[rows])
        kept[rows] = part / part.sum(axis=1, keepdims=True)
    return kept


def _onto_nearest_copies(table: np.ndarray, points: np.ndarray, document: Document, owners: list[int]) -> np.ndarray:
    """Return (points, document's examples) weights, given those of the space's examples."""
    places = np.array([example.position for example in document.examples])
    away = np.square((points[:, None] - places) / np.ptp(document.ranges, axis=1)).sum(axis=2)
    spread = np.zeros_like(away)
    for owner in set(owners):
        copies = np.flatnonzero(np.array(owners) == owner)
        spread[np.arange(len(points)), copies[away[:, copies].argmin(axis=1)]] = table[:, owner]
    return spread
