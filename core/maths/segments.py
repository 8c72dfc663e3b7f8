"""Runs of frames that lie end to end in one array, such as the cycles of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np


class Segments:
    def __init__(self, lengths: Sequence[int]) -> None:
        self._lengths, self._edges = list(lengths), list(accumulate(lengths, initial=0))
        self.slices = [slice(*ends) for ends in pairwise(self._edges)]
        self._bounds: dict[int, np.ndarray] = {}

    def bounds(self, columns: int) -> np.ndarray:
        """Return (2, columns * frames): the first and the last row of the segment that each row is in, where each
        column's frames come after those of the one before."""
        if columns not in self._bounds:
            firsts = (np.arange(columns)[:, None] * self._edges[-1] + self._edges[:-1]).ravel()
            lengths = np.array(self._lengths * columns, int)
            self._bounds[columns] = np.array([firsts, firsts + lengths - 1]).repeat(lengths, axis=1)
        return self._bounds[columns]


def end_to_end(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate(arrays, dtype=arrays[0].dtype) if len(arrays) > 1 else arrays[0]
