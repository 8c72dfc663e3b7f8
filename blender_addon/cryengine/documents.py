"""A space as a document: as its settings stand if it came from a file, and otherwise fitted to its blend."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.analysis.axes import short
from ...core.base.errors import quoted
from ...core.base.progress import Progress
from ...core.formats.cryengine import limits
from ...core.formats.cryengine.document import UNSET, CryExample, CryMember, Dimension, Document, Face, Pseudo
from ...core.formats.cryengine.fitting import Made, fit, rounded
from ...core.formats.cryengine.parameters import AXES, NAMES, all_travel, axis_of
from ...core.formats.cryengine.vgrid import unplaced, with_grid
from ...core.solvers.engine_faces import engine_order
from ...core.solvers.face_shapes import MAX_CORNERS
from .. import cache
from ..properties.examples import ExampleSettings
from ..properties.reading import compiled_faces, face_rows, parent_rows
from ..properties.spaces import BlendSpaceSettings
from . import mapping
from .importing import missing_clips
from .mapping import imported

_CELLS = {1: 65, 2: 33, 3: 17}  # Every 45 degrees of a circle is a grid point.


def bspace_of(
    space: BlendSpaceSettings, parameters: Mapping[str, str], cells: Sequence[int] | None, progress: Progress | None
) -> Made:
    """`parameters` holds the engine's name for each axis."""
    original = imported(space) or Document()
    dimensions = dimensions_of(space, parameters, "bspace")
    limits.check_parameters(Document(dimensions=dimensions))
    needs_measuring = bool(cells and unplaced(original))
    as_drawn = bool(original.dimensions) and bool(
        missing_clips(space) or (_is_as_drawn(space, original, dimensions) and not needs_measuring)
    )
    if not cells and not as_drawn and not space.virtual_grid:
        cells = [_CELLS[len(dimensions)]] * len(dimensions)
    if cells:
        dimensions = tuple(replace(own, cells=count) for own, count in zip(dimensions, cells, strict=True))
    if as_drawn:
        made = _as_drawn(space, original, dimensions, wants_grid=bool(cells) or space.cryengine.had_grid)
    else:
        built = cache.compiled(space, verify=True, progress=progress).unwarped
        state = cache.peek(space)
        examples = [_example(space.examples[row], original, ()) for row in state.rows]
        made = fit(built, dimensions, examples, progress)
        made.warnings += state.warnings
    made.document = with_shared_settings(space, made.document)
    made.warnings[:0] = _unplayable(space, original)
    return made


def dimensions_of(space: BlendSpaceSettings, parameters: Mapping[str, str], kind: str) -> tuple[Dimension, ...]:
    originals = {dimension.name: dimension for dimension in (imported(space) or Document()).dimensions}
    dimensions = []
    for axis in space.axes:
        name = parameters[axis.axis_name]
        own = originals.get(name, Dimension(name))
        if name not in originals or not mapping.holds(axis, mapping.axis_values(own, kind)):
            ends = [rounded(end * mapping.in_core(name)) for end in (axis.minimum, axis.maximum)]
            low, high = ends if axis.use_range else (UNSET, UNSET)
            first, last = map(rounded, axis.window)
            own = Dimension(name, low, high, axis.cells, first, last, axis.locked, rest=own.rest)
            if kind == "comb":
                own = replace(own, para_scale=rounded(axis.scale), choose=axis.chooses)
        dimensions.append(own)
    return tuple(dimensions)


def with_shared_settings(space: BlendSpaceSettings, document: Document) -> Document:
    """Return `document` with what both kinds of file say about the space as a whole."""
    original, names = imported(space) or Document(), [dimension.name for dimension in document.dimensions]
    extraction = [NAMES[name] for name in NAMES if name in space.extraction]
    if not space.use_extraction:
        extraction = [] if space.layer == "ADDITIVE" else all_travel(names)
    unchanged = set(extraction) == {item.name for item in original.extraction}
    joints = {joint.name: joint for joint in original.joints}
    return replace(
        document,
        extraction=original.extraction if unchanged else tuple(map(CryMember, extraction)),
        joints=tuple(joints.get(joint.name, CryMember(joint.name)) for joint in space.joints),
        idle_to_move=space.idle_to_move,
        rest=original.rest,
    )


def _is_as_drawn(space: BlendSpaceSettings, original: Document, dimensions: Sequence[Dimension]) -> bool:
    """Return whether the engine can work the space out for itself, as it did the file."""
    if (
        space.solver != "faces"
        or space.max_clips
        or [d.name for d in dimensions] != [d.name for d in original.dimensions]
    ):
        return False
    if any(axis.axis_name != axis_of(own.name) for axis, own in zip(space.axes, dimensions, strict=True)):
        return False
    if any(own.min == UNSET and own != old for own, old in zip(dimensions, original.dimensions, strict=True)):
        return False
    if any(example.cryengine_point < 0 and not example.first for example in space.examples):
        return False
    # A face that was made here may cross the cut in a circle, which takes copies of its examples.
    faces = {tuple(sorted(space.examples[row].cryengine_point for row in face)) for face in face_rows(space)}
    wraps = any(dimension.name == "TravelAngle" for dimension in dimensions)
    return not wraps or faces <= {tuple(sorted(face.corners)) for face in original.faces}


def _as_drawn(
    space: BlendSpaceSettings, original: Document, dimensions: tuple[Dimension, ...], wants_grid: bool
) -> Made:
    parents, dims = parent_rows(space), len(dimensions)
    real = [row for row, example in enumerate(space.examples) if not example.mute and row not in parents]
    mixed = [row for row, pair in parents.items() if not space.examples[row].mute and set(pair) <= set(real)]
    pseudo = [_pseudo(space.examples[row], original, [real.index(p or 0) for p in parents[row]]) for row in mixed]

    now = {space.examples[row].cryengine_point: point for point, row in reversed(list(enumerate(real + mixed)))}
    kept = {
        tuple(now[corner] for corner in face.corners): face.rest
        for face in original.faces
        if set(face.corners) <= now.keys()
    }
    drawn = [engine_order(face, dims) for face in compiled_faces(face_rows(space), real + mixed)]
    drawn += [face for face in kept if not 0 < len(face) <= MAX_CORNERS]  # These could not be stored.
    faces = (Face(face, kept[face]) if face in kept else Face(face) for face in drawn)

    threshold = original.threshold
    if not mapping.holds(space, mapping.threshold_values(original)):
        threshold = rounded(space.threshold * mapping.in_core(dimensions[1].name)) or None if dims == 3 else None
    examples = tuple(_example(space.examples[row], original, dimensions) for row in real)
    made = Made(Document("bspace", dimensions, examples, tuple(pseudo), tuple(faces), threshold=threshold))
    made.warnings += limits.check(made.document)
    if space.solver != "faces":
        made.warnings.append(f"Clips are missing, so the faces are written, and not the {space.solver} solver's blend.")
    if wants_grid and made.document.faces and not unplaced(made.document):
        made.document = with_grid(made.document)
    elif wants_grid:
        made.warnings.append("The VGrid is left out. CryEngine measures the clips, and computes it on first use.")
    return made


def _pseudo(example: ExampleSettings, original: Document, parents: Sequence[int]) -> Pseudo:
    own = dict(enumerate(original.pseudo, len(original.examples))).get(example.cryengine_point, Pseudo(0, 0))
    if not mapping.holds(example, mapping.pseudo_values(own)):
        own = replace(own, w0=rounded(1 - example.weight), w1=rounded(example.weight))
    return replace(own, p0=parents[0], p1=parents[1])


def _example(example: ExampleSettings, original: Document, dimensions: Sequence[Dimension]) -> CryExample:
    own = dict(enumerate(original.examples)).get(example.cryengine_point, CryExample(""))
    earlier = dict(zip((dimension.name for dimension in original.dimensions), own.position, strict=False))
    position = []
    for stored, name in zip(example.positions, (dimension.name for dimension in dimensions), strict=False):
        value = earlier.get(name)
        if not mapping.holds(stored, mapping.position_values(value, name)):
            value = rounded(stored.value * mapping.in_core(name)) if stored.use_manual or name not in AXES else None
        position.append(value)
    scale = (
        own.playback_scale if mapping.holds(example, mapping.example_values(own)) else rounded(example.playback_scale)
    )
    return CryExample(_clip_name(example, own.clip), tuple(position), scale, own.rest)


def _clip_name(example: ExampleSettings, in_file: str) -> str:
    """Return the name that the engine needs a clip of. A part or a mirror image of an action is another clip there."""
    name = example.action.name if example.action else example.name or "missing"
    if mapping.clip_named(in_file, [name]):
        name = in_file
    if _is_cut(example):
        name += f"_{short(example.frame_start)}_{short(example.frame_end)}"
    return name + "_mirrored" * example.mirror + "_reversed" * example.reverse


def _is_cut(example: ExampleSettings) -> bool:
    frames = example.frame_start, example.frame_end
    return bool(example.action and example.use_frame_range and frames != tuple(example.action.frame_range))


def _unplayable(space: BlendSpaceSettings, original: Document) -> list[str]:
    examples = [example for example in space.examples if not example.mute and not example.first]
    warnings = []
    if altered := [_example(e, original, ()).clip for e in examples if e.mirror or e.reverse or _is_cut(e)]:
        warnings.append(
            f"CryEngine cannot mirror, reverse or cut a clip. Bake each such example, and give the engine clips called "
            f"{quoted(dict.fromkeys(altered))}."
        )
    if space.layer == "ADDITIVE" and not all(example.additive for example in examples):
        warnings.append(f'CryEngine adds "{space.name}" to other motion only if its clips are imported as additive.')
    if space.dynamic:
        warnings.append(f'CryEngine has no dynamic spaces, so the examples of "{space.name}" stay in one place.')
    return warnings
