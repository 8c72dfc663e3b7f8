"""Print the scores of docs/solvers.md, and draw its heat maps.

    python benchmarks/solvers.py [scores] [pictures]      or with neither, both

The scores need the point sets and the scoring tool in ../shared. The pictures need only numpy.
"""

from __future__ import annotations

import colorsys
import struct
import sys
import time
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from blendspace.core import SOLVERS, BlendSpaceError, fit_solver
from blendspace.core.maths.hull import onto_hull

ROOT = Path(__file__).resolve().parents[1]
# Like measured strafing clips: an idle, and walks and runs that are only roughly where they were meant to be.
POINTS = np.array(
    [
        [0, 0], [0.02, 0.42], [0.40, 0.03], [-0.03, -0.36], [-0.42, -0.02], [0.36, 0.40], [-0.38, 0.44],
        [-0.02, 1.0], [0.86, 0.0], [0.02, -0.74], [-0.84, 0.04], [0.70, 0.74],
    ]
)  # fmt: skip
SHOWN = 1  # the example whose weight is drawn
SIDE = 200  # pixels
RAMP = np.array([[232, 241, 248], [250, 214, 130], [214, 69, 44]])


def scores() -> None:
    sys.path.insert(0, str(ROOT.parent / "shared" / "tools"))
    import score_solver

    runs: list[tuple[str, dict[str, Any]]] = [(name, {}) for name in SOLVERS]
    runs.insert(2, ("distance_matrix", {"project": True}))
    for name in ("speed_turn", "trajectory"):
        points = score_solver.load_points(name)
        print(name)
        for method, options in runs:
            started = time.process_time()
            try:
                solver = fit_solver(points, method, **options)
            except BlendSpaceError as error:
                print(f"  {method}: {error}")
                continue
            figures = {"fit_ms": 1000 * (time.process_time() - started), **score_solver.score(solver.weights, points)}
            print(f"  {method} {options or ''}", ", ".join(f"{key} {value:.3g}" for key, value in figures.items()))


def pictures() -> None:
    along = np.linspace(-1.1, 1.1, SIDE)
    queries = np.stack(np.meshgrid(along, along[::-1] + 0.13), axis=-1)
    nearest = np.array([onto_hull(POINTS, row) for row in queries])
    outside = np.linalg.norm(nearest - queries, axis=-1, keepdims=True) > 1e-6
    to_dot = np.linalg.norm(queries[:, :, None] - POINTS, axis=-1).min(axis=-1, keepdims=True) / (along[1] - along[0])
    hues = np.array([colorsys.hsv_to_rgb(index * 0.382 % 1, 0.7, 0.95) for index in range(len(POINTS))]) * 255
    for method in SOLVERS:
        weights = fit_solver(POINTS, method).weights(queries)
        misses = np.linalg.norm(weights @ POINTS - nearest, axis=-1)
        panels = [
            np.clip(weights @ hues, 0, 255),
            _ramp(np.round(weights[..., SHOWN] * 10 + 0.49) / 10),
            np.where(outside, 200, _ramp(np.round(misses * 200) / 20)),
        ]
        dotted = [panel + np.clip(3.2 - to_dot, 0, 1) * ([29, 35, 43] - panel) for panel in panels]
        gap = np.full((SIDE, 6, 3), 255)
        path = ROOT / "docs" / "images" / f"solver_{method}.png"
        path.write_bytes(_png(np.hstack([dotted[0] // 4 * 4, gap, dotted[1], gap, dotted[2]]).astype(np.uint8)))
        print(path.relative_to(ROOT))


def _ramp(values: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(values, [0, 0.5, 1], band) for band in RAMP.T], axis=-1)


def _png(pixels: np.ndarray) -> bytes:
    height, width, _ = pixels.shape
    flat = pixels.reshape(height, -1)
    rows = np.insert(np.diff(flat, axis=0, prepend=0 * flat[:1]), 0, 2, axis=1)  # Filter 2: less the row above.
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows.tobytes(), 9)]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in [*chunks, b"IEND"])
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


if __name__ == "__main__":
    jobs = {"scores": scores, "pictures": pictures}
    for job in sys.argv[1:] or jobs:
        jobs[job]()
