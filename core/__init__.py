"""Blend spaces on plain arrays, without Blender: metres, seconds, radians, Z up, wxyz quaternions.

The names in `__all__` are public and stay stable. The modules behind them may change.
"""

from .base.errors import BlendSpaceError
from .solvers import SOLVERS, Solver, fit_solver

__all__ = ["SOLVERS", "BlendSpaceError", "Solver", "fit_solver"]
