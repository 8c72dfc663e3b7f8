"""Solvers turn a query into weights. All share one contract: fit once, then map (..., dims) to (..., examples)."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from numpy.typing import ArrayLike

from ..base.errors import unknown_name
from .bands import GradientBand, PolarBand
from .base import Solver
from .delaunay import Delaunay
from .distance_matrix import DistanceMatrix
from .faces import Faces
from .grid import Grid
from .network import Network
from .options import Options
from .projected import Projected

SOLVERS: dict[str, type[Solver]] = {
    "projected": Projected,
    "distance_matrix": DistanceMatrix,
    "network": Network,
    "delaunay": Delaunay,
    "gradient_band": GradientBand,
    "polar_band": PolarBand,
    "grid": Grid,
    "faces": Faces,
}


def fit_solver(points: ArrayLike, method: str = "projected", **options: Any) -> Solver:
    """Return a solver for the (examples, dims) `points`, taken as they are.

    `method` is a key of `SOLVERS`, and `options` are fields of `Options`.
    """
    if method not in SOLVERS:
        raise unknown_name("solver", method, SOLVERS)
    known = [field.name for field in fields(Options)]
    for name in options:
        if name not in known:
            raise unknown_name("solver option", name, known)
    return SOLVERS[method](points, Options(**options))
