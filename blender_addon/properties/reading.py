"""Plain values from the saved properties: names, rows, axes and corrections."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from bpy.types import Object

from ...core.analysis.axes import Axis, short
from ...core.analysis.profile import OBJECT_NAME, UNCORRECTED, Corrections, direction_name
from ...core.base.errors import BlendSpaceError, quoted
from ...core.space.face_mesh import Face
from . import renames
from .rig import FORMAT_VERSION, settings
from .spaces import BlendSpaceSettings


def check_version(rig: Object) -> None:
    version = settings(rig).version
    if version > FORMAT_VERSION:
        raise BlendSpaceError(
            f'The spaces of "{rig.name}" were saved by a newer Blend Spaces (format {version}). Update the add-on.'
        )


def corrections_of(rig: Object, root: str = "", forward: str = "", feet: Sequence[str] = ()) -> Corrections:
    """Return the corrections that are saved with `rig`, but for those that are given."""
    given = _with_new_names(rig, Corrections(root, forward and direction_name(forward), tuple(feet)))
    saved = _saved_corrections(rig)
    return given.over(saved._replace(**{part: getattr(UNCORRECTED, part) for part in _missing_bones(rig, saved)}))


def stale_corrections(rig: Object) -> list[str]:
    """Return a warning for each saved correction that is passed over, because a bone that it names is gone."""
    return [
        f'The {part.title()} correction of "{rig.name}" is not used, as the rig no longer has {quoted(bones)}. '
        "Choose again in the Rig panel, or with `correct_rig`."
        for part, bones in _missing_bones(rig, _saved_corrections(rig)).items()
    ]


def _saved_corrections(rig: Object) -> Corrections:
    saved: Any = settings(rig).corrections
    picked = tuple(foot.bone for foot in saved.feet if foot.bone)
    return _with_new_names(rig, Corrections(saved.root, saved.forward.removeprefix("AUTO"), picked, saved.hips))


def _with_new_names(rig: Object, named: Corrections) -> Corrections:
    """Saved names follow a renamed bone when the scene is next updated, and a script may read them before that."""
    gone = {bone for bones in _missing_bones(rig, named).values() for bone in bones}
    if not gone:
        return named
    names = {old: new for old, new in renames.renamed(rig).items() if old in gone}
    root, hips, *feet = (names.get(bone, bone) for bone in (named.root, named.hips, *named.feet))
    return named._replace(root=root, hips=hips, feet=tuple(feet))


def _missing_bones(rig: Any, named: Corrections) -> dict[str, list[str]]:
    """Return, by the field of `named`, the bones in it that `rig` does not have."""
    parts = {"feet": named.feet, "hips": [named.hips], "root": [named.root] * (named.root.casefold() != OBJECT_NAME)}
    missing = {part: [bone for bone in bones if bone and bone not in rig.data.bones] for part, bones in parts.items()}
    return {part: bones for part, bones in missing.items() if bones}


def member_spaces(space: Any) -> list[Any]:
    """Return the space of each member of a combined one, or None where it has been removed."""
    by_uid = {other.uid: other for other in settings(space.id_data).spaces if other.uid}
    return [by_uid.get(member.uid) for member in space.members]


def parent_rows(space: Any) -> dict[int, tuple[int | None, int | None]]:
    """Return, by the row of each extrapolated example, the rows that it is made from; None for one that is gone."""
    rows = {example.uid: row for row, example in enumerate(space.examples) if example.uid}
    return {row: (rows.get(e.first), rows.get(e.second)) for row, e in enumerate(space.examples) if e.first}


def face_rows(space: Any) -> list[Face]:
    """Return each face as rows of the list of examples. A face goes when any of its examples does."""
    rows = {example.uid: row for row, example in enumerate(space.examples) if example.uid}
    listed = ([uid for uid in face.corners[:] if uid] for face in space.faces)
    return [tuple(rows[uid] for uid in face) for face in listed if face and all(uid in rows for uid in face)]


def compiled_faces(faces: Sequence[Face], rows: Sequence[int]) -> list[Face]:
    """Return `faces` as indices of compiled examples, without those that have a muted corner."""
    indices = {row: index for index, row in enumerate(rows)}
    return [tuple(indices[row] for row in face) for face in faces if all(row in indices for row in face)]


def split_names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def read_axes(space: BlendSpaceSettings) -> tuple[Axis, ...]:
    return tuple(_axis(axis) for axis in space.axes)


def example_names(space: BlendSpaceSettings) -> list[str]:
    """Return a distinct name for each example: its action's, and what sets it apart from others of that action."""
    bases = [example.action.name if example.action else example.name or "No Action" for example in space.examples]
    ranges = Counter(
        base for base, *_ in {(b, e.frame_start, e.frame_end) for b, e in zip(bases, space.examples, strict=True)}
    )
    own = [
        base
        + f" {short(example.frame_start)}-{short(example.frame_end)}" * (example.use_frame_range and ranges[base] > 1)
        + " mirrored" * example.mirror
        + " reversed" * example.reverse
        + f" x{short(example.playback_scale)}" * (example.playback_scale != 1)
        for example, base in zip(space.examples, bases, strict=True)
    ]
    names: dict[str, None] = {}
    parents = parent_rows(space)
    for row, (example, name) in enumerate(zip(space.examples, own, strict=True)):
        first, second = parents.get(row, (None, None))
        if first is not None and second is not None:
            name = f"{own[first]} to {own[second]} at {short(example.weight)}"
        candidates = (f"{name} ({number})" if number > 1 else name for number in range(1, len(bases) + 2))
        names[next(candidate for candidate in candidates if candidate not in names)] = None
    return list(names)


def _axis(stored: Any) -> Axis:
    if stored.kind == "manual" and not stored.label.strip():
        raise BlendSpaceError("A manual axis has no name. Give it one.")
    in_core = Axis(stored.axis_name).kind.in_core
    limits = (stored.minimum * in_core, stored.maximum * in_core) if stored.use_range else None
    window = round(stored.window[0], 6), round(stored.window[1], 6)
    return Axis(stored.axis_name, limits, window, stored.locked, stored.cells, stored.scale, stored.chooses)
