"""The bone maps that are saved with a rig: one for each skeleton that it has taken clips from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bpy.types import Object

from ...core.base.errors import BlendSpaceError, unknown_name
from ...core.base.outputs import Claim, Force, Origin
from ...core.formats import bone_map as files
from ...core.retarget.matching import BoneMap, Match
from ...core.retarget.same_skeleton import bare_names
from ..editing.spaces import check_editable
from ..properties import FORMAT_VERSION, quietly, settings
from ..properties.reading import check_version

GivenMap = BoneMap | str | Path | None  # A map, or the file that holds one.


def as_pairs(rig: Any, given: GivenMap) -> dict[str, str]:
    """Return a map that the user gave, with the rig's own spelling of each of its bones."""
    pairs = files.read(Path(given)) if isinstance(given, str | Path) else files.checked(given or {}, "The bone map")
    names = _spellings(rig.data.bones.keys())
    for bone in pairs.values():
        if bone and _known(bone, names) is None:
            raise unknown_name(f'bone of "{rig.name}", as the bone map has it,', bone, rig.data.bones.keys())
    return {theirs: _known(ours, names) or "" for theirs, ours in pairs.items()}


def for_skeleton(pairs: BoneMap, bones: Sequence[str]) -> dict[str, str]:
    """Return those of `pairs` whose source is one of `bones`, as it is spelt there."""
    names = _spellings(bones)
    return {bone: ours for theirs, ours in pairs.items() if (bone := _known(theirs, names))}


def saved_corrections(rig: Any, bones: Sequence[str]) -> dict[str, str]:
    """Return what the user has corrected in the rig's map for a skeleton with these `bones`."""
    stored = _stored_for(rig, bones)
    rows = [row for row in stored.rows if row.is_corrected] if stored else []
    return for_skeleton({row.name: row.bone for row in rows if not row.bone or row.bone in rig.data.bones}, bones)


def save(
    rig: Any, label: str, bones: Sequence[str], match: Match, corrections: BoneMap, at_rest: Sequence[str]
) -> None:
    """Show the map that was used for a skeleton with these `bones`, if the rig can be edited."""
    stored: Any = settings(rig)
    if rig.library or stored.is_newer:
        return
    with quietly():
        own = _stored_for(rig, bones) or _new(rig, label)
        own.rows.clear()
        for name in sorted(filter(None, bones), key=lambda name: (name not in match.parts, name not in match.pairs)):
            row = own.rows.add()
            row.name, row.part, row.bone = name, match.parts.get(name, ""), match.pairs.get(name, "")
            row.is_corrected = name in corrections
        own.at_rest = ", ".join(at_rest)
        stored.active_bone_map = list(stored.bone_maps).index(own)


def bone_map(rig: Object) -> dict[str, str]:
    """Return the rig's active bone map: by each of a source's bones, the one that it drives, or "" for none."""
    stored = settings(rig).bone_map
    return {row.name: row.bone for row in stored.rows} if stored else {}


def set_bone_map(rig: Object, pairs: BoneMap | str | Path) -> None:
    """Save corrections with `rig`, from a map or its file. Clips that are retargeted from then on follow them."""
    check_editable(rig)
    given, stored = as_pairs(rig, pairs), settings(rig)
    if not given:
        raise BlendSpaceError("The bone map pairs no bones. Give each source bone, and the rig's bone that it drives.")
    holders = [
        one
        for one in (stored.bone_map, *stored.bone_maps)
        if one and len(for_skeleton(given, one.rows.keys())) == len(given)
    ]
    with quietly():
        own: Any = (
            holders[0] if holders else _new(rig, Path(pairs).stem if isinstance(pairs, str | Path) else "Bone Map")
        )
        for theirs, ours in (for_skeleton(given, own.rows.keys()) if holders else given).items():
            row = own.rows.get(theirs) or own.rows.add()
            if (row.name, row.bone) != (theirs, ours):
                row.name, row.bone = theirs, ours
                row.is_corrected = True
        stored.active_bone_map = list(stored.bone_maps).index(own)


def write_bone_map(rig: Object, path: str | Path, *, force: Force = False) -> None:
    """Write the rig's active bone map to a JSON file."""
    check_version(rig)
    if not (pairs := bone_map(rig)):
        raise BlendSpaceError(f'"{rig.name}" has no bone map. Import or retarget a clip of another skeleton first.')
    claim_for(rig, path, force).write({Path(path): files.text(pairs)})


def claim_for(rig: Object, path: str | Path, force: Force) -> Claim:
    return Claim([Path(path)], Origin(("bone map",), [rig.data.bones.keys()]), force)  # type: ignore[union-attr]


def _new(rig: Object, name: str) -> Any:
    stored: Any = settings(rig)
    stored.version, own = FORMAT_VERSION, stored.bone_maps.add()
    own.name = name
    return own


def _stored_for(rig: Object, bones: Sequence[str]) -> Any:
    """Return the map that names most of these `bones`, and hardly any other."""
    stored, names = settings(rig), _spellings(bones)
    maps = [one for one in (stored.bone_map, *stored.bone_maps) if one]
    known = [sum(_known(row.name, names) is not None for row in one.rows) for one in maps]
    fitting = [(count, -row) for row, count in enumerate(known) if count > 0.9 * len(maps[row].rows)]
    return maps[-max(fitting)[1]] if fitting else None


def _spellings(bones: Sequence[str]) -> dict[str, str]:
    """Return `bones` by their names, and by those without their namespaces."""
    return dict(zip(bare_names(bones), bones, strict=True)) | {bone: bone for bone in bones}


def _known(name: str, spellings: Mapping[str, str]) -> str | None:
    options = (name, name.strip(), name.strip().rpartition(":")[2])
    return next((spellings[one] for one in options if one and one in spellings), None)
