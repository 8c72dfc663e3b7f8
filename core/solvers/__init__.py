"""Solvers turn a query into weights. All share one contract: fit once, then map (..., dims) to (..., examples)."""

from __future__ import annotations

from numpy.typing import ArrayLike

from ..errors import unknown_name
from .base import Solver
from .projected import Projected

SOLVERS: dict[str, type[Solver]] = {"projected": Projected}


def fit_solver(points: ArrayLike, method: str = "projected") -> Solver:
    """Return a solver for the (examples, dims) `points`, taken as they are. `method` is a key of `SOLVERS`."""
    if method not in SOLVERS:
        raise unknown_name("solver", method, SOLVERS)
    return SOLVERS[method](points)
