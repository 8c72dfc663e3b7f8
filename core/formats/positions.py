"""Where each clip sits in a space, as a CSV file from which to fill in an engine's own blend space."""

from __future__ import annotations

import csv
import io
import unicodedata
from collections.abc import Mapping, Sequence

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
    text = io.StringIO()
    writer = csv.writer(text)
    headings = [f"{axis.name} ({unit})" if unit else axis.name for axis, unit in zip(axes, units, strict=True)]
    writer.writerow(["clip", *headings, "seconds"])
    for clip, position, length in zip(clips, positions, seconds, strict=True):
        values = (position[axis.name] * (100 if flag else 1) for axis, flag in zip(axes, scaled, strict=True))
        writer.writerow([as_text(clip), *(tidy(round(value, 3)) for value in values), tidy(length)])
    return text.getvalue()


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula, and before one that is there already."""
    first = unicodedata.normalize("NFKC", cell).lstrip()[:1]
    return f"'{cell}" if first and first in "=+-@'" else cell
