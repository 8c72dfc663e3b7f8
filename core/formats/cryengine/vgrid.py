"""Working out a document's virtual example grid, as the engine would or from given weights."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base.errors import BlendSpaceError, quoted
from ...solvers.engine_faces import weigh
from ...solvers.engine_grid import grid_points
from .document import EXTRACTED, Document, GridPoint

_ZERO = 1e-9
_STALE = 0.2  # Above the engine's own jump on a diagonal, where rounding decides.


def unplaced(document: Document) -> list[str]:
    """Return the clips whose position the engine extracts from their motion."""
    found = (
        example.clip
        for example in document.examples
        for value, dimension in zip(example.position, document.dimensions, strict=True)
        if value is None and dimension.name in EXTRACTED
    )
    return list(dict.fromkeys(found))


def _face_table(document: Document) -> np.ndarray:
    """Return the (grid points, examples) weights of the faces."""
    if missing := unplaced(document):
        raise BlendSpaceError(
            f"A grid needs every example's position, but CryEngine measures those of {quoted(missing, 3)} from "
            "their clips. Give each a SetPara, or bring the clips: `blendspace build CLIPS --bspace FILE`, then "
            "`blendspace export --format bspace --grid N`."
        )
    positions = np.array([[value or 0.0 for value in example.position] for example in document.examples])
    real, faces = np.eye(len(document.examples)), [face.corners for face in document.faces]
    # (points, examples): how much of each real example is in each real or pseudo one.
    mix = np.vstack([real, *(np.array(item.shares) @ real[[item.p0, item.p1]] for item in document.pseudo)])
    return weigh(mix @ positions, faces, grid_points(document.ranges, document.cells)) @ mix


def with_grid(document: Document, table: np.ndarray | None = None) -> Document:
    """Return `document` with a grid of the (grid points, examples) `table`, by default that of its faces.

    Where more examples blend than a grid point holds, the last are dropped, as in the engine.
    """
    if document.kind != "bspace":
        raise BlendSpaceError("A .comb has no grid of its own. Add one to each of its .bspace files.")
    if table is None and not document.faces:
        raise BlendSpaceError("There are no faces to work a grid out from. Add some in <Blendable>.")
    slots = 2 ** len(document.dimensions)
    table = np.pad(_face_table(document) if table is None else table, ((0, 0), (0, slots)))
    used = np.abs(table) > _ZERO
    order = np.argsort(~used, axis=1, kind="stable")[:, :slots]
    weights = np.round(np.take_along_axis(table * used, order, axis=1), 8) + 0.0
    rows = zip(np.where(weights != 0, order, 0).tolist(), weights.tolist(), strict=True)
    return replace(document, grid=tuple(GridPoint(tuple(indices), tuple(values)) for indices, values in rows))


def grid_table(document: Document) -> np.ndarray:
    """Return the document's grid as (grid points, examples) weights."""
    table = np.zeros((len(document.grid), len(document.examples)))
    slots = np.array([point.examples for point in document.grid])
    np.add.at(table, (np.arange(len(table))[:, None], slots), [point.weights for point in document.grid])
    return table


def is_stale(document: Document) -> bool:
    """Return whether the grid is known to differ from the faces."""
    if not document.grid or not document.faces or unplaced(document):
        return False
    clips = [(example.clip.casefold(), example.playback_scale) for example in document.examples]
    by_clip = np.eye(len(clips))[[clips.index(clip) for clip in clips]]
    return bool(np.abs((grid_table(document) - grid_table(with_grid(document))) @ by_clip).max() > _STALE)
