"""What the examples leave uncovered, and which few of them cover the most."""

from __future__ import annotations

import numpy as np

from ..analysis.axes import SIDED, short
from ..base.errors import BlendSpaceError
from ..maths.hull import onto_hull
from ..space.grid import MAX_GRID_POINTS
from ..space.problems import describe
from ..space.space import BlendSpace

_WORTH_MIRRORING = 0.08  # Of the axes' ranges: how far outside the hull a mirrored example would lie.
_MOST_MIRRORS = 3


def best_few(space: BlendSpace, count: int) -> list[int]:
    """Return the indices of `count` examples: first those that widen the hull most, then those that fill it."""
    real = [index for index, example in enumerate(space.spec.examples) if not example.extrapolation]
    points = space.layout.points[real]
    chosen = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmax())]
    while len(chosen) < min(count, len(points)):
        outside = _outside_by(points[chosen], points)
        lonely = np.linalg.norm(points[:, None] - points[chosen], axis=-1).min(axis=1)
        worth = 2 * outside + lonely
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
    return sorted(real[index] for index in chosen)


def mixes(space: BlendSpace, count: int) -> np.ndarray:
    """Return (count, axes) requests within reach, each a seeded mix of three examples."""
    if not 0 < count <= MAX_GRID_POINTS:
        raise BlendSpaceError(f"A check needs at least 1 point, and at most {MAX_GRID_POINTS:,}.")
    rng = np.random.default_rng(0)
    shares, trios = np.zeros((count, len(space.positions))), rng.integers(len(space.positions), size=(count, 3))
    np.add.at(shares, (np.arange(count)[:, None], trios), rng.dirichlet(np.ones(3), count))
    return space.layout.solve(space.layout.position_of(shares, space.positions[trios[:, 0]]))[0]


def advice(space: BlendSpace, queries: np.ndarray, edge: np.ndarray, inside: np.ndarray) -> list[str]:
    """Return what to add, given (count, axes) `queries`, their nearest points on the hull, and which are `inside`."""
    lines = _mirrors(space.unwarped)
    if not inside.all():
        spans = np.maximum(np.ptp(space.ranges, axis=1), 1e-9)
        worst = int(np.linalg.norm((queries - edge) / spans, axis=1).argmax())
        lines.append(
            f"The examples{', warped,' * space.warps} cover {inside.mean():.0%} of the axes' ranges. "
            "They fall shortest at "
            f"{describe(space.axes, queries[worst])}: add an example there, or narrow the ranges."
        )
    return lines


def _mirrors(space: BlendSpace) -> list[str]:
    names = [axis.name for axis in space.axes]
    sided = [index for index, name in enumerate(names) if name in SIDED]
    if not sided:
        return []
    mirrored = space.positions.copy()
    mirrored[:, sided] *= -1
    known, reflected, lines = space.layout.points, space.layout.embed_examples(mirrored), []
    for _ in range(_MOST_MIRRORS):
        outside = _outside_by(known, reflected)
        outside[[bool(example.extrapolation) for example in space.spec.examples]] = 0.0
        index = int(outside.argmax())
        if outside[index] < _WORTH_MIRRORING:
            break
        known = np.vstack([known, reflected[index]])
        axis = max(sided, key=lambda axis: abs(mirrored[index, axis]) / max(np.ptp(space.ranges[axis]), 1e-9))
        side = np.sign(mirrored[index, axis])
        turns = "turn" in names[axis] or "facing" in names[axis]
        lacking = f"{'turns' if turns else 'goes'} {'left' if side > 0 else 'right'}"
        # The examples that go at least half as far that way, to say how fast the fastest of them is.
        similar = space.positions[:, axis] * side > abs(mirrored[index, axis]) / 2
        speeds = space.positions[:, names.index("speed")] if "speed" in names else np.zeros(len(similar))
        if similar.any() and speeds[similar].max() < 0.9 * speeds[index]:
            lacking += f" above {short(speeds[similar].max(), 1)} m/s"
        elif similar.any():
            lacking += f" near {describe(space.axes, mirrored[index])}"
        lines.append(f'No example {lacking}: mirror "{space.clips[index].name}".')
    return lines


def _outside_by(corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the distance of each of (count, dims) `points` from the hull of `corners`."""
    return np.linalg.norm(onto_hull(corners, points) - points, axis=1)
