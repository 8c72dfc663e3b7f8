"""What requests come to, short of poses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .mixing import WeightedClips
from .trim import Trim


class Solution(NamedTuple):
    """What (count, axes) queries come to."""

    nearest: np.ndarray  # (count, axes) the queries, or the closest that can be reached
    shares: np.ndarray  # (count, examples)
    weights: np.ndarray  # (count, examples)
    seconds: np.ndarray  # (count,) of a stride
    backward: np.ndarray  # (count, examples) the part of each weight that a warp sends backwards
    warps: np.ndarray  # (count,) of `warping.WARP`

    def of(self, rows: np.ndarray | Sequence[int]) -> Solution:
        return Solution(*(part[rows] for part in self))


@dataclass(frozen=True, eq=False)
class Blend:
    """What a query comes to, short of the poses. Points are (axes,) in core units."""

    requested: np.ndarray
    nearest: np.ndarray  # the request, or the closest that the examples reach
    measured: np.ndarray
    weights: np.ndarray  # (examples,)
    duration: float  # seconds, in whole frames
    steps: np.ndarray  # (frames, 4) over the ground
    start: np.ndarray  # (4,) placement
    trim: Trim
    parts: WeightedClips
    explain: Callable[[], tuple[str, ...]]  # makes the `warnings`, which most of a large grid is never asked for
    shares: np.ndarray  # (examples,) of the request, before pseudo examples pass theirs on
    walked: np.ndarray  # the steps that the feet take, which `steps` are unless a part of the travel is left out
    warp: np.ndarray  # one `warping.WARP`
    played: WeightedClips  # the `parts`, as the warp has them

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return self.explain()

    @property
    def frames(self) -> int:
        """The number of frames from the first key to the last."""
        return len(self.steps)
