"""A space as a Godot 4 project. docs/godot.md lists what it holds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from ...core.errors import BlendSpaceError
from ...core.files import check_writable, write_all
from ...core.formats import godot, table
from ...core.formats import godot_scenes as scenes
from ...core.progress import Progress, Steps
from ..spaces import cache
from ..tables import table_steps
from .clips import blend_clips

_RUNTIME = Path(__file__).parents[2] / "runtime"
_PROJECT = "project.godot"


def export_godot(
    space: Any, folder: Path, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[dict[str, Any]]:
    """Write the space into a folder of its own in `folder`, which is made a project unless it lies in one."""
    if folder.is_file() or (folder.suffix.lower() in (".tres", ".tscn", ".glb", ".godot") and not folder.is_dir()):
        raise BlendSpaceError(f'"{folder}" names a file. Give a folder for the Godot project.')
    built = cache.compiled(space, verify=True, progress=progress)
    names = godot.clip_names([track.name for track in built.tracks])
    plan = godot.plan_of(built) if len(built.axes) <= godot.MOST_AXES else None
    # Godot ignores a folder that has a project file of its own, so the part to copy lies one level down.
    home = folder / (re.sub(r"\W+", "_", f"{space.id_data.name} {space.name}".lower())[:60].strip("_") or "space")
    check_writable(home / scenes.MODEL)
    blends = [built.alone(index) for index in range(len(names))]
    names = [name + godot.LOOP_ENDING * built.spec.loop for name in names]
    # Godot's root motion takes all the movement off its bone, so that bone cannot be the hips.
    clips = yield from blend_clips(space.id_data, built, blends, names, ".glb", root=True)
    names = [godot.imported_name(name) for name in clips.names]
    made = yield from table_steps(space, grid, error, progress, list(zip(names, clips.seconds, strict=True)))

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
    files = {home / scenes.MODEL: clips.content} | {home / script.name: script.read_bytes() for script in scripts}
    files |= {home / name: text.encode() for name, text in texts.items()}
    # Once they exist, these two are the user's.
    if not (settings := home / f"{scenes.MODEL}.import").exists():
        files[settings] = scenes.import_settings(built.spec.fps).encode()
    if not any((above / _PROJECT).exists() for above in home.resolve().parents):
        files[folder / _PROJECT] = scenes.project(space.name, f"{home.name}/{main.name}").encode()
    write_all(files)
    return {
        "scene": str(main),
        "resource": str(home / scenes.RESOURCE) if plan else None,
        "clips": dict(zip((track.name for track in built.tracks), names, strict=True)),
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": [*cache.peek(space).warnings, *clips.warnings, *advice, *table.advice(made)],
    }
