"""Where each clip sits in a space, as a CSV file from which to fill in an engine's own blend space."""

from __future__ import annotations

import csv
import io
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from ..analysis.axes import Axis, tidy


def to_csv(
    axes: Sequence[Axis],
    clips: Sequence[str],
    positions: Sequence[Mapping[str, float]],
    seconds: Sequence[float],
    centimetres: bool = False,
) -> str:
    """Return a row for each clip. `positions` are by axis, in file units."""
    scaled = [centimetres and axis.kind.unit in ("m", "m/s") for axis in axes]
    units = ["c" * flag + axis.kind.unit for axis, flag in zip(axes, scaled, strict=True)]
    points = np.array([[position[axis.name] for axis in axes] for position in positions]) * np.where(scaled, 100, 1)
    return points_csv([axis.name for axis in axes], units, points, clips, seconds)


def points_csv(
    axes: Sequence[str], units: Sequence[str], points: np.ndarray, clips: Sequence[str], seconds: Sequence[float]
) -> str:
    """Return a row for each of the (count, axes) `points`."""
    text = io.StringIO()
    writer = csv.writer(text)
    headings = [f"{axis} ({unit})" if unit else axis for axis, unit in zip(axes, units, strict=True)]
    writer.writerow(["clip", *headings, "seconds"])
    for clip, point, length in zip(clips, points, seconds, strict=True):
        writer.writerow([as_text(clip), *map(tidy, point.round(3)), tidy(length)])
    return text.getvalue()


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula, and before one that is there already."""
    first = unicodedata.normalize("NFKC", cell).lstrip()[:1]
    return f"'{cell}" if first and first in "=+-@'" else cell
