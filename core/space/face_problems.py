"""What is wrong with a space's faces and layout, and where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.errors import BlendSpaceError, quoted
from ..solvers.face_shapes import BORDER, MAX_DIMS, fatness, is_twisted, shape_of
from .face_mesh import Face, Mesh
from .grid import grid_points

_SAMPLES = {1: 160, 2: 48, 3: 14}  # along each dimension
_SLIVER = {1: 0.06, 2: 0.06, 3: 0.03}  # Any triangulation of a solid has some thin tetrahedra.


@dataclass(frozen=True, eq=False)
class Problem:
    kind: str  # "hole", "overlap", "sliver", "twisted", "misfit", "unused" or "coincident"
    message: str
    examples: tuple[int, ...]  # to select, in order to mend it
    places: np.ndarray  # (count, axes) positions that it covers, in core units


def survey(mesh: Mesh, faces: Sequence[Face], coincident: Sequence[tuple[int, int]] = ()) -> list[Problem]:
    """Return the problems. A space without any faces has no holes and no unused examples."""
    problems = [
        _problem(mesh, "coincident", "{} sit in the same place. Move one or remove it.", pair) for pair in coincident
    ]
    misfit = "The face of {} does not suit this number of axes. Delete it."
    problems += [_problem(mesh, "misfit", misfit, face) for face in faces if not mesh.fits(face)]
    faces = [face for face in faces if mesh.fits(face)]
    if not faces or mesh.dims > MAX_DIMS:
        return problems
    for face in faces:
        corners = mesh.corners(face)
        name = shape_of(corners).name
        if is_twisted(corners):
            text = f"The {name} of {{}} is twisted or dented. Make it again, or split it."
            problems.append(_problem(mesh, "twisted", text, face))
        elif fatness(corners) < _SLIVER[mesh.dims]:
            text = f"The {name} of {{}} is a sliver, across which weights jump. Delete it, or move an example."
            problems.append(_problem(mesh, "sliver", text, face))
    problems += _coverage(mesh, faces)
    used = {index for group in (*faces, *coincident) for index in group}
    unused = "{} is in no face. Add it to one, or mute it."
    return problems + [_problem(mesh, "unused", unused, (i,)) for i in range(len(mesh.names)) if i not in used]


def _coverage(mesh: Mesh, faces: Sequence[Face]) -> Iterator[Problem]:
    """Probe a lattice, and the middle of every face and gap, so that small ones are found too."""
    try:
        whole = mesh.generate(range(len(mesh.points)))
    except BlendSpaceError:  # Examples that span nothing leave nothing to cover.
        return
    low, high = ([-0.5], [0.5]) if mesh.is_ring else (mesh.points.min(axis=0), mesh.points.max(axis=0))
    steps = (np.arange(_SAMPLES[mesh.dims]) + 0.5) / _SAMPLES[mesh.dims]
    lattice = grid_points([a + steps * (b - a) for a, b in zip(low, high, strict=True)])
    probes = np.vstack([lattice, [mesh.corners(face).mean(axis=0) for face in (*whole, *faces)]])
    (owners, depths, counts), (gaps, reached, _) = mesh.holders(faces, probes), mesh.holders(whole, probes)

    bare = (reached > BORDER) & (depths < -BORDER)
    for corners, members in _joined(whole, gaps, bare, mesh.dims):
        text = "No face covers a part of the space between {}. Make one there."
        yield _problem(mesh, "hole", text, corners, probes[members])
    for corners, members in _joined(faces, owners, counts > 1, mesh.dims):
        yield _problem(mesh, "overlap", "Faces overlap between {}. Delete one of them.", corners, probes[members])


def _joined(faces: Sequence[Face], owners: np.ndarray, flagged: np.ndarray, dims: int) -> list[tuple[Face, np.ndarray]]:
    """Group the `flagged` probes by neighbouring owners; return each group's corners and (probes,) mask."""
    groups: list[list[int]] = []
    for owner in np.unique(owners[flagged]).tolist():
        near = [group for group in groups if any(len({*faces[owner]} & {*faces[other]}) >= dims for other in group)]
        groups = [group for group in groups if group not in near] + [[owner, *(n for group in near for n in group)]]
    return [
        (tuple(sorted({corner for owner in group for corner in faces[owner]})), flagged & np.isin(owners, group))
        for group in groups
    ]


def _problem(mesh: Mesh, kind: str, text: str, examples: Face, points: np.ndarray | None = None) -> Problem:
    places = mesh.corners(examples).mean(axis=0, keepdims=True) if points is None else points
    message = text.format(quoted((mesh.names[index] for index in examples), 4))
    return Problem(kind, message, tuple(examples), mesh.to_positions(places))
