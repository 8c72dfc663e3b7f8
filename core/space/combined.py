"""A combined space: the even mix of its members, or the one whose range holds the request."""

from __future__ import annotations

import numpy as np

from ..base.errors import BlendSpaceError
from ..maths.euler import wrap
from .clip_set import ClipSet
from .layout import Layout, make_layout
from .positions import Placed, place
from .spec import BlendSpaceSpec, Method


class Combined(Layout):
    def __init__(self, spec: BlendSpaceSpec, clip_set: ClipSet, placed: Placed) -> None:
        super().__init__(spec.axes, placed.positions, placed.directed, "projected", Method())
        self._members = spec.members
        self.layouts: list[Layout] = []
        for member in spec.members:
            own = place(spec, clip_set, member)
            self.layouts.append(make_layout(member.axes, own.positions, own.directed, member.solver, member.method))
            self.warnings += [f'In "{member.name}": {warning}' for warning in self.layouts[-1].warnings]
        # For each axis: the members that have it, and their ranges on it.
        self._ranges = [
            {
                number: layout.ranges[index]
                for number, layout in enumerate(self.layouts)
                for index, own in enumerate(layout.axes)
                if own.name == axis.name
            }
            for axis in self.axes
        ]
        for index, (axis, ranges) in enumerate(zip(self.axes, self._ranges, strict=True)):
            if not ranges:
                raise BlendSpaceError(f'No member of "{spec.name}" has the axis {axis.name}. Remove it, or add one.')
            ends = np.array(list(ranges.values())) / (1.0 if axis.chooses else axis.scale)
            self.ranges[index] = axis.limits or (ends.min(), ends.max())

    def coincident(self) -> list[tuple[int, int]]:
        pairs = zip(self._members, self.layouts, strict=True)
        return [(member.examples[a], member.examples[b]) for member, own in pairs for a, b in own.coincident()]

    def is_thin(self) -> bool:
        return False

    def _solve(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = {axis.name: values * axis.scale for axis, values in zip(self.axes, queries.T, strict=True)}
        playing, shares = self._playing(queries), np.zeros((len(queries), len(self.points)))
        for member, layout, rows in zip(self._members, self.layouts, playing.T, strict=True):
            if rows.any():
                asked = np.column_stack([scaled.get(axis.name, np.zeros(len(queries))) for axis in member.axes])
                shares[np.ix_(rows, member.examples)] = layout.solve(asked[rows])[1]
        shares /= playing.sum(axis=1, keepdims=True)
        return self.position_of(shares, queries), shares

    def _playing(self, queries: np.ndarray) -> np.ndarray:
        """Return (count, members) whether each has a part. Where several axes choose, the nearest on all is taken."""
        if not any(axis.chooses for axis in self.axes):
            return np.ones((len(queries), len(self.layouts)), bool)
        gaps = np.zeros((len(queries), len(self.layouts)))
        for axis, ranges, values, span in zip(self.axes, self._ranges, queries.T, self.spans, strict=True):
            for number in range(len(self.layouts)) if axis.chooses else ():
                if number not in ranges:
                    gaps[:, number] += 1e6
                    continue
                off = values - ranges[number].mean()
                outside = np.abs(wrap(off) if axis.wraps else off) - np.ptp(ranges[number]) / 2
                gaps[:, number] += np.maximum(outside - 1e-9, 0.0) / span
        return np.eye(len(self.layouts), dtype=bool)[gaps.argmin(axis=1)]
