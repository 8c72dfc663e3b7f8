"""A space as a Godot 4 project. docs/godot.md lists what it holds."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Steps
from ...core.base.stored_json import read_stored
from ...core.formats import godot, table
from ...core.formats import godot_scenes as scenes
from .. import cache
from .clips import blend_clips
from .job import ExportJob

_RUNTIME = Path(__file__).parents[2] / "runtime"
_PROJECT = "project.godot"
_OWN = (scenes.MODEL, scenes.TABLE, scenes.RESOURCE, "blendspace.gd", "character.gd", "stage.gd")
_OWN_BY_PLAYER = ("{}.tscn", "try_{}.tscn", "{}.gd")


def export_godot(job: ExportJob) -> Steps[dict[str, Any]]:
    """Write the space into a folder of its own in the job's, which is made a project unless it lies in one."""
    space, folder = job.space, job.path
    if folder.is_file() or (folder.suffix.lower() in (".tres", ".tscn", ".glb", ".godot") and not folder.is_dir()):
        raise BlendSpaceError(f'"{folder}" names a file. Give a folder for the Godot project.')
    # Godot ignores a folder that has a project file of its own, so the part to copy lies one level down.
    home = folder / (re.sub(r"\W+", "_", f"{space.id_data.name} {space.name}".lower())[:60].strip("_") or "space")
    own = [*_OWN, *(name.format(player) for player in ("native", "reader") for name in _OWN_BY_PLAYER)]
    # What this export does not fill is removed: an earlier scene would name clips that are gone.
    files: dict[Path, str | bytes | None] = dict.fromkeys(home / name for name in own)
    claim = job.claim("godot", list(files))
    built = job.compiled()
    names = godot.clip_names([clip.name for clip in built.clips])
    plan = godot.plan_of(built) if len(built.axes) <= godot.MOST_AXES else None
    blends = [built.alone(index) for index in range(len(names))]
    names = [name + godot.LOOP_ENDING * built.spec.loop for name in names]
    # Godot's root motion takes all the movement off its bone, so that bone cannot be the hips.
    clips = yield from blend_clips(space.id_data, built, blends, names, ".glb", root=True)
    names = [godot.imported_name(name) for name in clips.names]
    made = yield from job.table(names, clips.seconds)

    texts = {scenes.TABLE: table.to_json(made)}
    players = {"reader": scenes.reader_character(built, clips.root)}
    if plan:
        texts[scenes.RESOURCE] = godot.resource(plan, built, names, clips.seconds)
        players["native"] = scenes.native_character(built, plan, clips.root)
        advice = godot.advice(built, plan)
    else:
        advice = [
            f"Godot's blend spaces have {godot.MOST_AXES} axes at most, and this one has {len(built.axes)}, so there "
            f"is no {scenes.RESOURCE}. reader.tscn plays it.",
            *godot.long_ways(built, list(combinations(range(len(names)), 2))),
        ]
    for player, scene in players.items():
        texts[f"{player}.tscn"] = scene
        title = f"{space.name} ({player})"
        texts[f"try_{player}.tscn"] = scenes.stage(built, f"{player}.tscn", title, clips.size, clips.forward)
    scripts = [_RUNTIME / "blendspace.gd", *(_RUNTIME / "godot" / f"{s}.gd" for s in ("character", "stage", *players))]

    main = home / ("try_native.tscn" if plan else "try_reader.tscn")
    files |= {home / scenes.MODEL: clips.content} | {home / script.name: script.read_bytes() for script in scripts}
    files |= {home / name: text for name, text in texts.items()}
    claim.write(files, _project(main, space.name) | _import_settings(home, built.spec.fps))
    return {
        "scene": str(main),
        "files": [str(path) for path, content in files.items() if content is not None],
        "resource": str(home / scenes.RESOURCE) if plan else None,
        "clips": dict(zip((clip.name for clip in built.clips), names, strict=True)),
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": [*cache.peek(space).warnings, *clips.warnings, *advice, *table.advice(made)],
    }


def _project(main: Path, name: str) -> dict[Path, bytes]:
    """Return a new project file. One that exists is the user's, and changes only if it starts a scene that goes."""
    home = main.parent
    projects = (above / _PROJECT for above in home.resolve().parents)
    if not (project := next((path for path in projects if path.exists()), None)):
        return {home.parent / _PROJECT: scenes.project(name, f"{home.name}/{main.name}").encode()}
    start = f'"res://{home.resolve().relative_to(project.parent).as_posix()}/'
    return _with_value(project, "run/main_scene", f'{start}try_native.tscn"', f'{start}{main.name}"')


def _import_settings(home: Path, fps: float) -> dict[Path, bytes]:
    """Return new settings. Those that exist are the user's, but a frame rate that is still ours follows the clips."""
    path = home / f"{scenes.MODEL}.import"
    if not path.exists():
        return {path: scenes.import_settings(fps).encode()}
    with suppress(OSError):
        if earlier := read_stored((home / scenes.TABLE).read_bytes(), {"fps": float}):
            return _with_value(path, "animation/fps", *(str(scenes.whole_fps(rate)) for rate in (earlier["fps"], fps)))
    return {}


def _with_value(path: Path, key: str, old: str, new: str) -> dict[Path, bytes]:
    """Return a settings file with `key` changed from `old` to `new`, or nothing if that makes no difference."""
    if old == new:
        return {}
    line = re.compile(rf"^({key} ?= ?){re.escape(old)}(\.0)?(?=\r?$)".encode(), re.MULTILINE)
    text, count = line.subn(lambda found: found[1] + new.encode(), path.read_bytes())
    return {path: text} if count else {}
