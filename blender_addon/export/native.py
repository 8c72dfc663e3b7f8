"""Folders for Unity and Unreal: fitted clips, and the editor script that makes the engine's own assets of them."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Any

from ...core.analysis.axes import to_values
from ...core.base.errors import BlendSpaceError
from ...core.base.outputs import Origin
from ...core.base.progress import Steps
from ...core.fitting.fit import MOST_AXES
from ...core.formats import native, positions, table
from ...core.formats.web import RUNTIME
from .. import cache
from . import engine_readme
from .character import GameCharacter
from .game_spaces import Part, for_engine, named
from .job import ExportJob, earlier_clip_files
from .origins import origin_of


def export_folder(engine: str, job: ExportJob) -> Steps[dict[str, Any]]:
    folder, rig = job.path, job.space.id_data
    if folder.is_file() or folder.suffix.lower() == ".fbx":
        raise BlendSpaceError(f'The format {engine} writes several files, but "{folder}" names one. Give a folder.')
    if engine != "unity":
        job.options.refuse(f"the format {engine}", "humanoid")
    stem = re.sub(r"[^\w-]+", "_", job.space.name).strip("_-") or "BlendSpace"
    model, description = folder / f"{stem}.fbx", folder / f"{stem}.{engine}.json"
    spaces = job.states(stem)
    stems = {state: f"{stem}.{state}" if len(spaces) > 1 else stem for state in spaces}
    identity = _identity(job, stem)
    scripts = _scripts(engine, folder, stem, identity)
    beside = [folder / f"{own}.{ending}" for own in stems.values() for ending in ("table.json", "positions.csv")]
    earlier = earlier_clip_files(model)
    claim = job.claim(engine, [model, description, *beside, *scripts, *earlier])

    character = job.character(spaces, ".fbx", engine)
    parts = yield from for_engine(character, spaces, engine)
    names, warnings = named(character, parts)
    models, said = yield from character.files(model, {name: clip for clip, name in names.items()})
    holders = {clip: character.file_of(model, name).name for clip, name in names.items()}
    files: dict[Path, Any] = dict(models)
    for state, part in parts.items():
        made = yield from job.table(part, names, holders)
        files[folder / f"{stems[state]}.table.json"] = table.to_json(made)
        files[folder / f"{stems[state]}.positions.csv"] = _positions(part, names, character)
        warnings += [*cache.peek(part.stored).warnings, *part.advice(engine), *table.advice(made)]

    fits = {state: part.fitted for state, part in parts.items() if part.fitted}
    loops = {clip: part.space.spec.loop for part in parts.values() for clip in part.clips}
    # Unity takes this node's movement out of the pose. Hips that stay in place cannot spare theirs.
    root = rig.name if job.options.in_place and not character.has_ground_root else character.root or rig.name
    about = {"format": native.FORMAT, "version": native.VERSION, "name": stem, "id": identity, "model": model.name}
    about |= {"character": rig.name, "has_mesh": character.has_mesh, "root": root}
    about |= {"root_motion": not job.options.in_place, "humanoid": job.options.humanoid}
    about |= native.describe(fits, loops, names, holders, character.fps, character.preset.units_per_metre)
    about["digest"] = hashlib.sha256(b"".join([*models.values(), repr(about).encode()])).hexdigest()[:16]
    files |= {description: table.to_json(about), **scripts}
    for readme in (folder / "README.md", folder / "README.blendspace.md"):  # The folder may be a project's own.
        if claim.add_spare(readme, Origin(("recipe", engine)), engine_readme.recipe(engine)):
            files[readme] = engine_readme.recipe(engine)
            break
    claim.extend(files)
    claim.write(earlier | files)
    return {
        "files": list(map(str, files)),
        "clips": list(names.values()),
        "root": character.root,
        "points": len(made["grid"]),
        "error": made["error"],
        "fit": {parts[state].title: fitted.error for state, fitted in fits.items()},
        "warnings": list(dict.fromkeys([*warnings, *said, *_advice(engine, character, bool(fits))])),
    }


def _identity(job: ExportJob, stem: str) -> str:
    """Return a C# namespace that no other export has, so that any number of them can be in one project."""
    origin = origin_of(job.space.id_data, job.space.name).keys(job.path)[0]
    digest = hashlib.sha256(f"{origin}{job.path.resolve()}".encode(errors="replace")).hexdigest()
    return f"Space_{re.sub('[^A-Za-z0-9]', '', stem)}_{digest[:8]}"


def _scripts(engine: str, folder: Path, stem: str, identity: str) -> dict[Path, str]:
    if engine == "unreal":
        return {folder / f"{stem}.unreal.py": (RUNTIME / "unreal" / "import_blend_space.py").read_text("utf-8")}
    # Unity wants a component's file to be named for its class.
    own = f"BlendSpace{re.sub('[^A-Za-z0-9]', '', stem)}_{hashlib.sha256(stem.encode()).hexdigest()[:4]}_"
    texts = {kind: (RUNTIME / "unity" / f"BlendSpace{kind}.cs").read_text("utf-8") for kind in ("Builder", "Events")}
    return {
        folder / f"{own}{kind}.cs": re.sub(r"BlendSpace(?=Builder|Events)", own, text).replace("EXPORT_ID", identity)
        for kind, text in texts.items()
    }


def _positions(part: Part, names: dict[Any, str], character: GameCharacter) -> str:
    clips, scale = part.fitted.at_points if part.fitted else part.played, character.preset.units_per_metre
    listed, seconds = [names[clip] for clip in clips], [max(clip.frames, 1) / character.fps for clip in clips]
    if part.fitted:
        return positions.points_csv(*native.engine_axes(part.fitted, scale), listed, seconds)
    places = [to_values(part.space.axes, clip.position) for clip in clips]
    return positions.to_csv(part.space.axes, listed, places, seconds, scale == 100)


def _advice(engine: str, character: GameCharacter, is_fitted: bool) -> list[str]:
    has_root = character.has_ground_root or not character.root or character.options.in_place
    found = {
        f"{engine.title()} blends on {MOST_AXES} axes at most, so it gets only clips. Use the table.": not is_fitted,
        f'No root bone carries only the travel, so {engine.title()} takes all the movement of "{character.root}" for '
        "root motion. Give --in-place, or leave out --keep-skeleton.": not (has_root or character.options.humanoid),
    }
    return [text for text, applies in found.items() if applies]
