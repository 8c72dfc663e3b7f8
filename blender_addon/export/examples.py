"""A bare .glb or .fbx of a space's examples, with the table that plays them."""

from __future__ import annotations

from typing import Any

from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Steps
from ...core.formats import table
from .. import cache
from .character import GameCharacter
from .game_spaces import for_reader, named
from .job import ExportJob, earlier_clip_files


def export_file(suffix: str, job: ExportJob) -> Steps[dict[str, Any]]:
    """Travel that is on the hips or the object goes to a new root bone, unless the space asks for the hips."""
    path, beside = job.path, job.path.with_suffix(".table.json")
    if path.suffix.lower() != suffix:
        raise BlendSpaceError(f'Cannot write "{path}" in the format {suffix[1:]}. End the name in {suffix}.')
    job.options.refuse(f"the format {suffix[1:]}", "humanoid")
    earlier = earlier_clip_files(path)
    claim, built = job.claim("examples", [path, beside, *earlier]), job.compiled()
    character = GameCharacter(job.space.id_data, built, suffix, "", job.options, built.spec.root_motion != "hips")
    part = yield from for_reader(character, job.space, built)
    names, renamed = named(character, {"": part})
    models, warnings = yield from character.files(path, {name: clip for clip, name in names.items()})
    made = yield from job.table(part, names, {clip: character.file_of(path, name).name for clip, name in names.items()})
    files: dict[Any, Any] = {**models, beside: table.to_json(made)}
    claim.extend(files)
    claim.write(earlier | files)
    return {
        "files": list(map(str, files)),
        "clips": list(names.values()),
        "root": character.root,
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": [*cache.peek(job.space).warnings, *renamed, *warnings, *part.advice(""), *table.advice(made)],
    }
