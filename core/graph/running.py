"""Running a graph over a range of frames."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..drive.take import Shot
from ..progress import Progress
from .model import Graph, World


@dataclass(frozen=True, eq=False)
class Carried:
    matrices: np.ndarray  # (frames, 4, 4) in the world, in metres, without scale; at the bone even while not held
    held: np.ndarray  # (frames,)


@dataclass(frozen=True, eq=False)
class Result:
    """Sequences have a row for each of the shot's frames: see `Shot.row`."""

    shot: Shot
    states: tuple[str, ...]
    values: Mapping[tuple[str, str], np.ndarray]  # by node and output; that of a motion is its part in the pose
    carried: Mapping[str, Carried]  # by object
    warnings: tuple[str, ...]

    def changes(self) -> list[tuple[int, str]]:
        """Return the frames on which states are entered, with their names."""
        before = (None, *self.states)
        return [(self.shot.first + row, state) for row, state in enumerate(self.states) if state != before[row]]


def run(
    graph: Graph, world: World, first: int, last: int, foot_lock: bool = True, progress: Progress | None = None
) -> Result:
    """Return frames `first` to `last`, both included. A graph that has `problems` raises `BlendSpaceError`."""
    raise NotImplementedError
