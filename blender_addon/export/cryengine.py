"""Writing a space as a .bspace, or a combined one as a .comb with its members beside it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.analysis.axes import tidy
from ...core.base.errors import BlendSpaceError
from ...core.base.files import is_same_file
from ...core.base.progress import Progress
from ...core.formats.cryengine import limits
from ...core.formats.cryengine.document import CryMember, Document
from ...core.formats.cryengine.files import check_ending, path_parts, read, summary, to_text
from ...core.formats.cryengine.fitting import Made
from ...core.formats.cryengine.parameters import axis_of, parameters_of
from ..cryengine.documents import bspace_of, dimensions_of, with_shared_settings
from ..cryengine.linking import current_stamp, linked_path
from ..cryengine.mapping import as_stored, imported
from ..properties.reading import check_version, member_spaces, read_axes
from ..properties.spaces import BlendSpaceSettings
from .job import ExportJob


def ending_of(space: BlendSpaceSettings) -> str:
    return ".comb" if space.members else ".bspace"


def export_bspace(job: ExportJob) -> dict[str, Any]:
    """Write the space's files, once all of them are known to suit the engine."""
    space, target, grid, progress = job.space, job.path, job.grid, job.progress
    check_version(space.id_data)
    check_ending(target, ending_of(space)[1:])
    members = list(filter(None, member_spaces(space)))
    axes = {axis.name: axis for holder in (space, *members) for axis in read_axes(holder)}
    parameters = parameters_of(list(axes.values()))
    holders = {target: space} | _member_files(members, target)
    if job.force is not True:
        own = [file for file, holder in holders.items() if _is_as_imported(holder, file)]
        job = replace(job, force=[*(job.force or ()), *own])
    claim = job.claim("cryengine", list(holders))
    if space.members:
        made = _comb_and_members(space, holders, parameters, grid, progress)
    else:
        made = {target: bspace_of(space, parameters, _cells(space, grid), progress)}
    # The .comb is first, and so is saved last: a running engine reloads it then.
    claim.write({file: to_text(own.document) for file, own in made.items()})
    for holder in (space, *members):
        if holder.cryengine.link and linked_path(holder).resolve() in {file.resolve() for file in made}:
            holder.cryengine.stamp = current_stamp(holder)

    errors = [own.errors for own in made.values() if own.errors]
    mean, worst = (tidy(max(values)) for values in zip(*errors or [(0, 0)], strict=True))
    return {
        "file": str(target),
        "format": "bspace",
        **summary(made[target].document),
        "files": [str(file) for file in made],
        "points": sum(len(own.document.grid) for own in made.values()),
        "parameters": {name: own for name, own in parameters.items() if axis_of(own) != name},
        "weight_error": {"mean": mean, "worst": worst} if errors else None,
        "warnings": list(dict.fromkeys(warning for own in made.values() for warning in own.warnings)),
    }


def _member_files(members: Sequence[Any], comb: Path) -> dict[Path, Any]:
    files: dict[Path, Any] = {}
    for member in members:
        known = member.cryengine.game_path
        files[_free_name(comb, Path(path_parts(known)[-1]).stem if known else member.name, files)] = member
    return files


def _is_as_imported(space: BlendSpaceSettings, file: Path) -> bool:
    """Return whether `file` is the space's own, and holds nothing that the space has not read."""
    try:
        return is_same_file(file, linked_path(space)) and as_stored(read(file)) == space.cryengine.document
    except BlendSpaceError:
        return False


def _cells(space: BlendSpaceSettings, grid: Sequence[int] | None) -> list[int] | None:
    if grid and len(grid) not in (1, len(space.axes)):
        raise BlendSpaceError(f'"{space.name}" has {len(space.axes)} axes. Give the grid one number, or one for each.')
    return (list(grid) * len(space.axes))[: len(space.axes)] if grid else None


def _comb_and_members(
    space: BlendSpaceSettings,
    holders: Mapping[Path, Any],
    parameters: Mapping[str, str],
    grid: Sequence[int] | None,
    progress: Progress | None,
) -> dict[Path, Made]:
    target, *beside = holders
    comb = Made(Document("comb", dimensions_of(space, parameters, "comb")))
    limits.check_parameters(comb.document)
    if parameters.get("velocity_left") == "TravelAngle" and any(
        a.scale != 1 for a in space.axes if "velocity" in a.kind
    ):
        raise BlendSpaceError("CryEngine cannot scale a velocity. Use speed and travel_angle axes, or a Scale of 1.")
    originals = {member.name: member for member in (imported(space) or Document()).members}
    made, listed, folder = {target: comb}, [], _game_folder(target)
    for entry, member in zip(space.members, member_spaces(space), strict=True):
        if member is None:
            if entry.name not in originals:
                raise BlendSpaceError(
                    f'"{entry.name}", a member of "{space.name}", is gone. Remove it from the members.'
                )
            listed.append(originals[entry.name])
            continue
        known, file = member.cryengine.game_path, beside.pop(0)
        name = "/".join([*(folder or path_parts(known)[:-1]), file.name])
        if "/".join(path_parts(known)).casefold() == name.casefold():
            name = known
        if not folder and not comb.warnings:
            comb.warnings.append(
                f'CryEngine finds the members by their paths from the game\'s folder, such as "{name}". Move them '
                'there, or export into the game\'s "Animations" folder, which sets the paths.'
            )
        listed.append(replace(originals.get(known, CryMember(name)), name=name))
        made[file] = bspace_of(member, parameters, _cells(member, grid), progress)
    limits.check_members([own.document for own in made.values()])
    comb.document = with_shared_settings(space, replace(comb.document, members=tuple(listed)))
    return made


def _game_folder(file: Path) -> list[str]:
    """Return the folders from the game's down to `file`'s, or none if it is not among a game's animations."""
    parts = file.absolute().parent.parts
    starts = [index for index, part in enumerate(parts) if part.casefold() == "animations"]
    return list(parts[starts[-1] :]) if starts else []


def _free_name(beside: Path, name: str, taken: Mapping[Path, Any]) -> Path:
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[:100].strip(". ") or "member"
    names = (f"{stem}{f'_{number}' * (number > 1)}.bspace" for number in range(1, len(taken) + 2))
    return beside.with_name(next(own for own in names if own.casefold() not in {f.name.casefold() for f in taken}))
