"""A small trained network as a solver, and the text in which it is stored.

The text is one JSON object: a version, the settings, the points that it was trained for, and its parameters as
little-endian 16-bit floats in base 64.
"""

from __future__ import annotations

import base64
import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..base.errors import BlendSpaceError
from ..base.progress import Steps, finish
from .base import Solver, checked, distances, normalised, spread, twins
from .network_model import Task, forward
from .network_training import descend
from .options import DEFAULTS, Options

_VERSION = 1
_NOISE = 1e-5  # Of the points' spread. Positions are saved as 32-bit floats.
_AGAIN = "Train it again."


class Network(Solver):
    """Trains when it is made, unless `options.trained` holds a network for these points."""

    def __init__(self, points: ArrayLike, options: Options = DEFAULTS) -> None:
        self._stored = options.trained or finish(training(points, options), options.progress)
        super().__init__(points, options)

    def stored(self) -> str:
        return self._stored

    def _fit(self, points: np.ndarray) -> None:
        self._order, parameters = _read(self._stored, points, self.options)
        self._task = Task(points[self._order], self.options)
        self._layers = self._task.layers(parameters)
        # Training leaves a small error at each example. Spreading its opposite from there makes them exact.
        at_points = self._task.inputs(self._task.points)
        self._errors = forward(self._layers, at_points)[2] - at_points[:, : len(points)]

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        inputs = self._task.inputs(self._task.goals(queries))
        raw = forward(self._layers, inputs)[2] - inputs[:, : len(self._order)] @ self._errors
        return normalised(raw)[:, np.argsort(self._order)]


def training(points: ArrayLike, options: Options = DEFAULTS) -> Steps[str]:
    """Pause after about every 50 ms of work, and return the stored text."""
    distinct = _distinct(points, options)
    distinct = distinct[np.lexsort(distinct.T)]  # So that the examples' order does not matter.
    parameters = np.zeros(0)
    if len(distinct) > 1:
        parameters = yield from descend(Task(distinct, options), distinct, options.steps)
    packed = base64.b64encode(parameters.astype("<f2").tobytes()).decode()
    content = {"version": _VERSION, "settings": _settings(options), "points": distinct.tolist(), "parameters": packed}
    return json.dumps(content, separators=(",", ":"))


def is_trained_for(trained: str, points: ArrayLike, options: Options = DEFAULTS) -> bool:
    """Return whether `trained` is a readable network for these points, in any order, and this projection."""
    try:
        _read(trained, _distinct(points, options), options)
    except BlendSpaceError:
        return False
    return True


def _distinct(points: ArrayLike, options: Options) -> np.ndarray:
    array = checked(points, options)
    return array[twins(array)[0]]


def _settings(options: Options) -> dict[str, Any]:
    if options.projection != "angular":
        return {"projection": options.projection}
    plane, periods = [int(column) for column in options.plane or ()], [float(period) for period in options.periods]
    return {"projection": "angular", "plane": plane, "periods": periods}


def _read(text: str, points: np.ndarray, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """Return the index in distinct `points` of each point that the network knows, and its flat parameters."""
    damaged = BlendSpaceError(f"The stored network is damaged. {_AGAIN}")
    try:
        content = json.loads(text)
        version = content["version"]
        if version == _VERSION:
            settings, known = content["settings"], np.array(content["points"], float)
            parameters = np.frombuffer(base64.b64decode(content["parameters"], validate=True), "<f2").astype(float)
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise damaged from None
    if version != _VERSION:
        raise BlendSpaceError(f"The stored network comes from another version of Blend Spaces. {_AGAIN}")
    if settings != _settings(options):
        raise BlendSpaceError(f"The network was trained for another projection. {_AGAIN}")
    if known.shape != points.shape:
        raise BlendSpaceError(f"Examples or axes have been added or removed since the network was trained. {_AGAIN}")
    if len(points) == 1:
        return np.zeros(1, int), parameters
    if not (np.isfinite(known).all() and np.isfinite(parameters).all()):
        raise damaged
    apart = distances(known, points)
    order = apart.argmin(axis=1)
    noise = _NOISE * spread(points)[1] + 2e-7 * np.abs(points).max()
    if apart.min(axis=1).max() > noise or len(set(order.tolist())) < len(order):
        raise BlendSpaceError(f"The examples have moved since the network was trained. {_AGAIN}")
    if len(parameters) != Task(points, options).size:
        raise damaged
    return order, parameters
