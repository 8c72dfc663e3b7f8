"""A figure over a space's first two axes, as SVG."""

from __future__ import annotations

from html import escape

import numpy as np

from ..analysis.axes import Axis, short
from ..space.space import BlendSpace

_RAMP = np.array([[232, 241, 248], [250, 214, 130], [214, 69, 44]])  # At none, half and all of the limit.
_LEFT, _TOP, _WIDTH, _HEIGHT = 46, 8, 260, 190


def heat_map(space: BlendSpace, found: np.ndarray, limit: float, unit: str, ringed: np.ndarray | None = None) -> str:
    """Draw (rows, columns) values, negative where out of reach, with the examples and a ring at an (axes,) point."""
    rows, columns = found.shape
    height = _HEIGHT if len(space.axes) > 1 else 40
    size = np.array([_WIDTH / columns, -height / rows])

    def place(point: np.ndarray) -> str:
        spans = np.ptp(space.ranges, axis=1)
        along = np.append(np.divide(point - space.ranges[:, 0], spans, np.zeros_like(spans), where=spans > 0), 0.0)
        x, y = np.array([_LEFT, _TOP + height]) + size * (0.5 + along[:2] * [columns - 1, rows - 1])
        return f'cx="{x:.1f}" cy="{y:.1f}"'

    shapes = []
    for row, values in enumerate(found):
        starts = np.flatnonzero(np.diff(values, prepend=np.inf))  # Equal neighbours make one rectangle.
        for column, cells, value in zip(starts, np.diff(starts, append=columns), values[starts], strict=True):
            shapes.append(
                f'<rect x="{_LEFT + column * size[0]:.1f}" y="{_TOP + height + (row + 1) * size[1]:.1f}" '
                f'width="{cells * size[0] + 0.3:.1f}" height="{0.3 - size[1]:.1f}" fill="{_fill(value, limit)}">'
                f"<title>{f'{short(value, 3)} {unit}' if value >= 0 else 'out of reach'}</title></rect>"
            )
    for clip, position in zip(space.clips, space.layout.clamped(space.positions), strict=True):
        shapes.append(f'<circle {place(position)} r="2.6" fill="#1d232b"><title>{escape(clip.name)}</title></circle>')
    if ringed is not None:
        shapes.append(f'<circle {place(ringed)} r="7" fill="none" stroke="#b3261e" stroke-width="2"/>')
    shapes.append(_scale(space.axes[0], space.ranges[0], f"translate({_LEFT} {_TOP + height + 14})", _WIDTH))
    if len(space.axes) > 1:
        shapes.append(
            _scale(space.axes[1], space.ranges[1], f"translate({_LEFT - 6} {_TOP + height}) rotate(-90)", height)
        )
    return f'<svg role="img" viewBox="20 0 {_LEFT + _WIDTH - 14} {_TOP + height + 20}">{"".join(shapes)}</svg>'


def _fill(value: float, limit: float) -> str:
    colour = [np.interp(value / max(limit, 1e-9), [0, 0.5, 1], band) for band in _RAMP.T] if value >= 0 else [200] * 3
    return "rgb({:.0f},{:.0f},{:.0f})".format(*colour)


def _scale(axis: Axis, ends: np.ndarray, transform: str, length: float) -> str:
    low, high = (short(end / axis.kind.in_core, 1) for end in ends)
    title = escape(f"{axis.label} {axis.kind.unit}")
    return (
        f'<g transform="{transform}"><text>{low}</text><text x="{length / 2}" text-anchor="middle">{title}</text>'
        f'<text x="{length}" text-anchor="end">{high}</text></g>'
    )
