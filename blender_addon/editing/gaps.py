"""Filling the gaps in a space with pseudo examples."""

from __future__ import annotations

from typing import Any

from ...core.analysis.axes import short, tidy, to_values
from ...core.authoring import gaps
from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Progress
from .. import cache
from ..properties.reading import compiled_faces, example_names, face_rows
from ..properties.spaces import BlendSpaceSettings
from .annotation import duplicate_example
from .extensions import add_extrapolated
from .faces import add_face, mesh_of
from .spaces import editable_rig


def fill_gaps(
    space: BlendSpaceSettings, add: bool = False, *, most: int = 6, progress: Progress | None = None
) -> dict[str, Any]:
    """Propose up to `most` pseudo examples that reach more of the axes' ranges, and with `add`, add them.

    Return `{"examples": [...], "coverage_before", "coverage_after", "warnings"}`. Coverage is from 0 to 1.
    """
    if most < 1:
        raise BlendSpaceError(f"Cannot propose {most} examples. Ask for at least 1.")
    if add:
        editable_rig(space)
    built = cache.compiled(space, verify=True, progress=progress).unwarped
    rows, filling = cache.peek(space).rows, gaps.fill(built, most, progress)
    examples = []
    for proposal in filling.proposals:
        names, amount = [built.clips[index].name for index in proposal.sources], proposal.amount
        if len(names) == 1:
            about = {"name": f"{names[0]} x{short(amount)}", "kind": "scaled", "playback_scale": amount}
        else:
            about = {"name": f"{names[0]} to {names[1]} at {short(amount)}", "kind": "extrapolated", "weight": amount}
        examples.append({**about, "sources": names, "position": to_values(built.axes, proposal.position)})
    if add and examples:
        for proposal in filling.proposals:
            first, *second = (rows[index] for index in proposal.sources)
            if second:
                add_extrapolated(space, first, second[0], proposal.amount)
            else:
                duplicate_example(space, first, proposal.amount)
        for example, name in zip(examples, example_names(space)[-len(examples) :], strict=True):
            example["name"] = name
        if face_rows(space):
            _join(space, len(examples))
    coverage = {"coverage_before": tidy(filling.before), "coverage_after": tidy(filling.after)}
    return {"examples": examples, **coverage, "warnings": filling.warnings}


def _join(space: BlendSpaceSettings, count: int) -> None:
    """Make faces for the last `count` examples."""
    mesh, rows = mesh_of(cache.compiled(space)), cache.peek(space).rows
    for face in gaps.faces_for(mesh, compiled_faces(face_rows(space), rows), range(len(rows) - count, len(rows))):
        add_face(space, [rows[index] for index in face])
