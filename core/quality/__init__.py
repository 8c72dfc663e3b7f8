"""How good a space's blends are, where they are worst, and what to do about it."""

from .figures import FIGURES, Figure, figures_at

__all__ = ["FIGURES", "Figure", "figures_at"]
