"""Making and removing a space's faces. Examples are given by name or by row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...core.base.errors import BlendSpaceError
from ...core.solvers.face_shapes import MAX_CORNERS
from ...core.space.face_mesh import Mesh
from ...core.space.face_problems import survey
from ...core.space.space import BlendSpace
from .. import cache
from ..adapter import redraws
from ..properties import edited
from ..properties.reading import compiled_faces, example_names, face_rows
from ..properties.spaces import BlendSpaceSettings
from .spaces import check_not_combined, editable_rig, example_row, example_uids

Examples = Iterable[str | int]


def add_face(space: BlendSpaceSettings, examples: Examples) -> list[str]:
    """Join `examples`, in any order, into a face, and return their names as wound. An existing one is wound again."""
    mesh, rows = _compiled(space)
    face = [rows[index] for index in mesh.face(_indices(space, rows, examples))]
    _store(space, [*(other for other in face_rows(space) if set(other) != set(face)), face])
    return [example_names(space)[row] for row in face]


def generate_faces(space: BlendSpaceSettings, examples: Examples | None = None) -> int:
    """Replace the faces among `examples`, or all of them, with a Delaunay triangulation, and return its size."""
    mesh, rows = _compiled(space)
    chosen = range(len(rows)) if examples is None else _indices(space, rows, examples)
    made = [[rows[index] for index in face] for face in mesh.generate(chosen)]
    replaced = {rows[index] for index in chosen}
    _store(space, [*(face for face in face_rows(space) if examples is not None and set(face) - replaced), *made])
    return len(made)


def remove_faces(space: BlendSpaceSettings, examples: Examples | None = None) -> int:
    """Remove the faces whose corners are all among `examples`, or every face, and return how many that was."""
    editable_rig(space)
    chosen = set(range(len(space.examples))) if examples is None else {example_row(space, one) for one in examples}
    before = face_rows(space)
    kept = [face for face in before if set(face) - chosen]
    _store(space, kept)
    return len(before) - len(kept)


def describe_faces(space: BlendSpaceSettings) -> dict[str, Any]:
    """Return `{"faces": [[name, ...], ...], "problems": [{"kind", "message", "examples"}, ...]}`."""
    built, names = cache.compiled(space), example_names(space)
    mesh = mesh_of(built)
    problems = survey(mesh, compiled_faces(face_rows(space), cache.peek(space).rows), built.layout.coincident())
    return {
        "faces": [[names[row] for row in face] for face in face_rows(space)],
        "problems": [
            {"kind": p.kind, "message": p.message, "examples": [mesh.names[index] for index in p.examples]}
            for p in problems
        ],
    }


def mesh_of(built: BlendSpace) -> Mesh:
    return Mesh(built.axes, built.layout.ranges, built.positions, [clip.name for clip in built.clips])


def _compiled(space: BlendSpaceSettings) -> tuple[Mesh, tuple[int, ...]]:
    editable_rig(space)
    check_not_combined(space, "Make faces in its members instead.")
    return mesh_of(cache.compiled(space)), cache.peek(space).rows


def _indices(space: BlendSpaceSettings, rows: Sequence[int], examples: Examples) -> list[int]:
    chosen = list(dict.fromkeys(example_row(space, example) for example in examples))
    for row in chosen:
        if row not in rows:
            name = example_names(space)[row]
            raise BlendSpaceError(f'"{name}" is muted or has no action, so it has no position. Unmute it first.')
    return [rows.index(row) for row in chosen]


def _store(space: BlendSpaceSettings, faces: Sequence[Sequence[int]]) -> None:
    space.faces.clear()
    uids = example_uids(space, (row for face in faces for row in face))
    for face in faces:
        corners = [uids[row] for row in face]
        space.faces.add().corners = corners + [0] * (MAX_CORNERS - len(face))
    edited(space)
    redraws.request()
