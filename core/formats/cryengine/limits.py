"""What the engine accepts, checked on reading and before writing."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...base.errors import BlendSpaceError, quoted, unknown_name
from ...solvers.engine_faces import CORNERS
from .document import EXTRACTED, PARAMETERS, Document

MOST_EXAMPLES, MOST_POINTS, MOST_CELLS, MOST_EXTRACTED = 39, 256, 255, 4
MOST_DIMENSIONS = {"bspace": 3, "comb": 4}
_MOST_COMBINED, _MOST_DISTINCT = 63, 40
# Ours, far above any real file, so that a damaged one cannot hang Blender.
MOST_GRID, MOST_FACES, MOST_ELEMENTS, MOST_DEPTH, MOST_BYTES = 65536, 2000, 80000, 32, 16 * 2**20


def too_large() -> BlendSpaceError:
    return BlendSpaceError(
        f"It is too large for a blend space (over {MOST_ELEMENTS} elements or {MOST_BYTES >> 20} MB). "
        "Check that it is the right file."
    )


def check(document: Document) -> list[str]:
    """Raise for what the engine would refuse, and return warnings about what it would pass over."""
    check_parameters(document)
    if document.kind == "comb":
        if not 0 < len(document.members) <= _MOST_COMBINED:
            raise BlendSpaceError(
                f"A .comb combines 1 to {_MOST_COMBINED} blend spaces, not {len(document.members)}. List them."
            )
        return []
    _check_cells(document)
    _check_examples(document)
    return _check_faces(document)


def check_members(members: Sequence[Document]) -> None:
    examples = [(example.clip.casefold(), example.playback_scale) for member in members for example in member.examples]
    if len(examples) > _MOST_COMBINED or len(set(examples)) > _MOST_DISTINCT:
        raise BlendSpaceError(
            f"CryEngine combines at most {_MOST_COMBINED} examples, {_MOST_DISTINCT} of them different, but the "
            f"members have {len(examples)}, {len(set(examples))} of them different. Mute or remove some."
        )


def check_parameters(document: Document) -> None:
    names, most = [dimension.name for dimension in document.dimensions], MOST_DIMENSIONS[document.kind]
    if not 0 < len(names) <= most:
        fix = "Split the space in two, and combine them." if names else "Add <Dimensions> with a <Param> for each."
        raise BlendSpaceError(f"A .{document.kind} has 1 to {most} dimensions, not {len(names)}. {fix}")
    for name in names:
        if name not in PARAMETERS:
            raise unknown_name("motion parameter", name[:60], PARAMETERS)
        if names.count(name) > 1:
            raise BlendSpaceError(f'Two dimensions are both "{name}". Remove or change one.')
    if len(document.extraction) > MOST_EXTRACTED:
        raise BlendSpaceError(
            f"CryEngine extracts at most {MOST_EXTRACTED} additional parameters, not "
            f"{quoted(item.name for item in document.extraction)}. Remove some."
        )
    for item in document.extraction:
        if item.name not in EXTRACTED:
            raise unknown_name("parameter to extract", item.name[:60], EXTRACTED)


def _check_cells(document: Document) -> None:
    for dimension in document.dimensions:
        if not 3 <= dimension.cells <= MOST_CELLS:
            raise BlendSpaceError(
                f"{dimension.name} has {dimension.cells} cells, but CryEngine holds 3 to {MOST_CELLS}. Change that."
            )
    if math.prod(document.cells) > MOST_GRID:
        raise BlendSpaceError(f"A grid of {math.prod(document.cells)} points is over {MOST_GRID}. Use fewer cells.")


def _check_examples(document: Document) -> None:
    count = len(document.examples)
    if not 0 < count <= MOST_EXAMPLES:
        fix = "Mute or remove some, or split the space and combine the parts." if count else "Add an <ExampleList>."
        raise BlendSpaceError(f"CryEngine plays 1 to {MOST_EXAMPLES} examples in a blend space, not {count}. {fix}")
    if count + len(document.pseudo) > MOST_POINTS:
        raise BlendSpaceError(f"CryEngine numbers at most {MOST_POINTS} real and pseudo examples. Remove some.")
    for number, pseudo in enumerate(document.pseudo):
        for index in (pseudo.p0, pseudo.p1):
            if not 0 <= index < count:
                raise BlendSpaceError(
                    f"Pseudo example {count + number} is made from example {index}. Use a real one, 0 to {count - 1}."
                )


def _check_faces(document: Document) -> list[str]:
    if len(document.faces) > MOST_FACES:
        raise BlendSpaceError(f"There are {len(document.faces)} faces, which is over {MOST_FACES}. Remove some.")
    dims, points = len(document.dimensions), len(document.examples) + len(document.pseudo)
    for number, face in enumerate(document.faces):
        for corner in face.corners:
            if not 0 <= corner < points:
                raise BlendSpaceError(f"Face {number} uses example {corner}. Use one of those from 0 to {points - 1}.")
    return [
        f"Face {number} has {len(face.corners)} corners, so CryEngine does not use it in {dims}D. "
        f"Give it {' or '.join(map(str, CORNERS[dims]))}."
        for number, face in enumerate(document.faces)
        if len(face.corners) not in CORNERS[dims]
    ]
