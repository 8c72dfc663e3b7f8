"""Colours and sizes. The add-on fills them in from Blender's theme and its own preferences."""

from __future__ import annotations

import colorsys
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .canvas import Color

# From calm to alarming, and from dark to light, so that it also reads without colour vision.
_RAMP = np.array([[0.08, 0.13, 0.25], [0.27, 0.2, 0.5], [0.62, 0.22, 0.5], [0.88, 0.38, 0.28], [0.98, 0.75, 0.3]])

OUTLINE = (0.07, 0.07, 0.07, 1.0)  # Markers are pale, so theirs is dark in every theme.


@dataclass(frozen=True)
class Style:
    scale: float = 1.0  # of the interface
    font: float = 11.0  # pixels
    marker: float = 4.5  # an example's radius, in pixels
    panel: Color = (0.15, 0.15, 0.15, 0.94)
    well: Color = (0.09, 0.09, 0.09, 0.94)
    button: Color = (0.33, 0.33, 0.33, 1.0)
    pressed: Color = (0.28, 0.45, 0.7, 1.0)
    text: Color = (0.9, 0.9, 0.9, 1.0)
    selected: Color = (0.93, 0.34, 0.0, 1.0)
    active: Color = (1.0, 0.63, 0.16, 1.0)
    request: Color = (1.0, 1.0, 1.0, 1.0)
    measured: Color = (0.3, 0.9, 0.6, 1.0)
    hull: Color = (0.4, 0.6, 0.9, 1.0)
    warped: Color = (0.75, 0.55, 0.95, 1.0)
    face: Color = (0.6, 0.8, 0.75, 1.0)
    problem: Color = (1.0, 0.36, 0.33, 1.0)
    measure: Callable[[str, float], float] = field(default=lambda text, font: 0.55 * font * len(text), compare=False)

    def width(self, text: str) -> float:
        return self.measure(text, self.font)

    @property
    def line(self) -> float:
        """The height of a line of text."""
        return 1.35 * self.font

    @property
    def dim(self) -> Color:
        return (*self.text[:3], 0.62)

    def fit(self, text: str, room: float) -> str:
        """Return `text`, without its middle if it is wider than `room`: names of clips differ at their ends."""
        cuts = (
            text[: keep // 2] + "\u2026" + text[keep // 2 - keep :] for keep in range(min(len(text), 80) - 2, 3, -1)
        )
        return text if self.width(text) <= room else next((cut for cut in cuts if self.width(cut) <= room), "")


def example_color(row: int, playback_scale: float = 1.0) -> tuple[float, float, float]:
    """Return a colour far round the wheel from those of the neighbouring rows: paler if faster, darker if slower."""
    saturation, value = ((0.55, 0.95), (0.42, 0.98), (0.6, 0.85))[row % 3]
    faster, slower = min(max(playback_scale, 1), 2), min(max(playback_scale, 0.4), 1)
    return colorsys.hsv_to_rgb((0.57 + 0.382 * row) % 1, saturation / faster**1.5, value * slower**0.7)


def foot_color(label: str) -> Color:
    """Return blue for a left foot and orange for a right one, darker towards the back. See `foot_labels`."""
    shade = 0.8 ** min(int(label[1:] or 1) - 1, 3)
    red, green, blue = (0.35, 0.68, 1.0) if label[0] == "l" else (1.0, 0.6, 0.28)
    return red * shade, green * shade, blue * shade, 1.0


def ramp(values: np.ndarray) -> np.ndarray:
    """Return (..., 3) colours for values from 0 to 1."""
    return np.stack([np.interp(values, np.linspace(0, 1, len(_RAMP)), part) for part in _RAMP.T], axis=-1)
