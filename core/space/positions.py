"""Where each example sits: as measured, as placed by hand, or on the line through two others."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import Axis, on_nearest_lap
from ..analysis.measures import STILL, measure
from .clip_set import ClipSet, motion_key
from .embedding import Embedding
from .spec import BlendSpaceSpec, Example, Member


@dataclass(frozen=True, eq=False)
class Placed:
    extracted: np.ndarray  # (examples, axes): what the clips do
    positions: np.ndarray  # (examples, axes), once manual positions have had their say
    directed: np.ndarray  # (examples,) false for those that go nowhere, and so suit any direction and slope


def place(spec: BlendSpaceSpec, clip_set: ClipSet, member: Member | None = None) -> Placed:
    """Return the places of a space's examples, or of one `member`'s on its own axes."""
    axes, size = (member or spec).axes, clip_set.skeleton.size
    measures = [values_of(axes, clip.steps, clip.duration, size, spec.loop) for clip in clip_set.clips]
    extracted = np.array([[values.get(axis.name, 0.0) for axis in axes] for values in measures])
    positions = np.array(
        [
            [example.manual.get(axis.name, value) for axis, value in zip(axes, row, strict=True)]
            for example, row in zip(spec.examples, extracted, strict=True)
        ],
        float,
    )
    directed = np.array(
        [
            goes_somewhere(clip.steps, size) or not example.manual.keys().isdisjoint({"travel_angle", "slope"})
            for example, clip in zip(spec.examples, clip_set.clips, strict=True)
        ]
    )
    pseudo = [index for index, example in enumerate(spec.examples) if example.extrapolation]
    if pseudo:
        mixes = passed_on(spec.examples)[pseudo]
        if (member or spec).solver == "faces":  # As CryEngine places them, so that its faces keep their shapes.
            positions[pseudo] = mixes @ positions
        else:
            nearer = positions[mixes.argmax(axis=1)]
            positions[pseudo] = Embedding(axes, positions, directed).position_of(mixes, nearer)
        extracted[pseudo], directed[pseudo] = positions[pseudo], (mixes != 0) @ directed
    rows = list(member.examples) if member else slice(None)
    return Placed(extracted[rows], positions[rows], directed[rows])


def passed_on(examples: Sequence[Example], merge_twins: bool = False) -> np.ndarray:
    """Return the (examples, examples) matrix that passes pseudo examples' shares on to real ones.

    With `merge_twins`, the first of the examples that play alike takes the shares of them all.
    """
    firsts: dict[Hashable, int] = {}
    takers = [
        firsts.setdefault(motion_key(example), index) if merge_twins and not example.extrapolation else index
        for index, example in enumerate(examples)
    ]
    matrix = np.zeros((len(examples), len(examples)))
    for index, example in enumerate(examples):
        first, second, weight = example.extrapolation or (index, index, 1.0)
        matrix[index, takers[first]] += 1 - weight
        matrix[index, takers[second]] += weight
    return matrix


def values_of(axes: Sequence[Axis], steps: np.ndarray, duration: float, size: float, loop: bool) -> dict[str, Any]:
    """Return what `steps` measure on each axis that can be measured, over that axis's window. See `measure`."""
    measurable = [axis for axis in axes if not axis.is_manual]
    if any(axis.is_trajectory for axis in measurable):
        paths = steps.swapaxes(0, 1) if steps.ndim > 2 else [steps]
        found = np.reshape([trajectory.of_steps(own, duration, loop) for own in paths], (*steps.shape[1:-1], -1))
        return dict(zip(trajectory.NAMES, found.T, strict=True))
    by_window = {window: measure(steps, duration, size, window) for window in {axis.window for axis in measurable}}
    return {axis.name: by_window[axis.window][axis.name] for axis in measurable}


def measured(
    axes: Sequence[Axis], values: Mapping[str, Any], goes: np.ndarray, otherwise: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """Return the (count, axes) points of (count,) `values`, and `otherwise` where those say nothing.

    Unless it `goes` somewhere, motion suits any direction and slope. A direction is given on the lap that was `asked`,
    so that a request for -180 is not answered with +180.
    """
    points = otherwise.copy()
    for column, axis in enumerate(axes):
        if axis.name in values:
            np.copyto(points[:, column], values[axis.name], where=goes | (axis.name not in ("travel_angle", "slope")))
    return on_nearest_lap(axes, points, asked)


def goes_somewhere(steps: np.ndarray, size: float) -> Any:
    """Return (...) whether (count, ..., 4) `steps` end away from where they began."""
    return np.square(np.add.reduce(steps)[..., :3]).sum(axis=-1) > (STILL * size) ** 2
