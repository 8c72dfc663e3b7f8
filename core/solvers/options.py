"""The settings of all solvers. Each one reads those that concern it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..base.errors import BlendSpaceError, unknown_name
from ..base.progress import Progress

PROJECTIONS = ("euclidean", "manhattan", "angular")


@dataclass(frozen=True)
class Options:
    project: bool = False  # distance_matrix: go onto the hull first
    projection: str = "euclidean"  # network: how it measures a miss; one of PROJECTIONS
    plane: tuple[int, int] | None = None  # the two columns that form a direction's plane about the origin
    periods: tuple[float, ...] = ()  # angular projection: of each column that is a raw angle, 0 for a straight one
    faces: tuple[tuple[int, ...], ...] = ()  # indices of examples
    smooth: bool = True  # faces: without the jumps that CryEngine has on the diagonals of quads
    trained: str = ""  # a stored network
    steps: int = 6000  # of a network's training
    progress: Progress | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.projection not in PROJECTIONS:
            raise unknown_name("projection", str(self.projection), PROJECTIONS)
        if not isinstance(self.steps, int) or self.steps < 1:
            raise BlendSpaceError(f"A network needs a whole number of training steps, 1 or more, not {self.steps}.")

    def check(self, dims: int) -> None:
        """Raise unless the options suit points with `dims` columns."""
        if self.plane is not None and not len(self.plane) == len({*self.plane} & {*range(dims)}) == 2:
            raise BlendSpaceError(f"The plane must be two different columns from 0 to {dims - 1}, not {self.plane}.")
        if len(self.periods) not in (0, dims) or not all(0 <= period < float("inf") for period in self.periods):
            raise BlendSpaceError(f"Give {dims} period(s), one for each axis: its full turn, or 0 if it does not wrap.")


DEFAULTS = Options()
