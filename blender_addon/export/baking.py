"""Baking points of a space straight to a .glb or .fbx file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.base.outputs import Claim, Force, recorded_names
from ...core.base.progress import Progress, Steps, finish
from ...core.formats import native, positions, table
from ...core.space.space import check_cycles
from .. import cache
from ..baking.cycles import Point, prepare, report_of
from ..baking.events import report as events_report
from ..baking.naming import default_name
from ..properties.spaces import BlendSpaceSettings
from . import records
from .character import GameCharacter, preset_for
from .job import earlier_clip_files
from .options import FileOptions
from .origins import origin_of


def bake_to_file(
    space: BlendSpaceSettings,
    path: str | Path,
    points: Point | Sequence[Point] | None = None,
    *,
    engine: str = "",
    cycles: int = 1,
    in_place: bool = False,
    names: Sequence[str] | None = None,
    foot_lock: bool | None = None,
    root_motion: str | None = None,
    warp: bool | None = None,
    add_root: bool = False,
    mesh: bool = True,
    file_per_clip: bool = False,
    keep_skeleton: bool = False,
    all_bones: bool = False,
    force: Force = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """As `bake`, but the clips go into a file with the skinned mesh, and no action is made.

    With `engine`, "unity" or "unreal", their positions are written beside it. With `add_root`, a rig that travels on
    its hips gets a root bone in the file. With `force`, any file in the way is replaced.
    """
    options = FileOptions(in_place, mesh, file_per_clip, keep_skeleton, all_bones)
    baking: dict[str, Any] = {"names": names, "foot_lock": foot_lock, "root_motion": root_motion, "warp": warp}
    steps = bake_to_file_steps(space, Path(path), points, engine, cycles, options, force, progress, add_root, **baking)
    return finish(steps, progress)


def bake_to_file_steps(
    space: Any,
    path: Path,
    points: Point | Sequence[Point] | None,
    engine: str,
    cycles: int,
    options: FileOptions,
    force: Force,
    progress: Progress | None,
    add_root: bool = False,
    *,
    names: Sequence[str] | None = None,
    foot_lock: bool | None = None,
    root_motion: str | None = None,
    warp: bool | None = None,
) -> Steps[dict[str, Any]]:
    """As `bake_to_file`, a step at a time once the clips are read."""
    preset, in_place = preset_for(path, engine), options.in_place
    if add_root:
        options.refuse("--add-root", "keep_skeleton")
    csv, events = path.with_suffix(".positions.csv"), path.with_suffix(".events.json")
    earlier = earlier_clip_files(path) | dict.fromkeys([events] * (events.name in recorded_names(path.parent)))
    origin = origin_of(space.id_data, "bakes", space.name, engine)
    claim = Claim([path, *[csv] * preset.single_root, *earlier], origin, force)
    if root_motion == "root" and (add_root or engine) and not cache.compiled(space, progress=progress).profile.roots:
        root_motion = None  # The file's new root bone takes it.
    built, queries, warnings = prepare(space, points, cycles, names, foot_lock, root_motion, progress, warp)
    character = GameCharacter(space.id_data, built, path.suffix.lower(), engine, options, add_root)
    built = character.at_rate(built)
    blends = built.blends(queries, in_step=True)
    for blend in blends:
        check_cycles(cycles, blend.frames)
    reports = [report_of(built, blend) for blend in blends]
    wanted = [
        given.strip() or default_name(space.name, built.axes, report["requested"], cycles, in_place)
        for given, report in zip(names or [""] * len(reports), reports, strict=True)
    ]
    unique, renamed = character.names(wanted)
    baked = yield from character.clips(built, blends)
    clips = {name: clip.repeated(cycles) for name, clip in zip(unique, baked, strict=True)}
    models, said = yield from character.files(path, clips)
    files: dict[Path, str | bytes] = dict(models)
    if preset.single_root:
        measured, seconds = [r["measured"] for r in reports], [max(c.frames, 1) / character.fps for c in clips.values()]
        files[csv] = positions.to_csv(built.axes, unique, measured, seconds, preset.units_per_metre == 100)
    if any(clip.found.events or clip.found.curves.keys() - {"speed", "distance"} for clip in baked):
        files[events] = table.to_json(native.events_of(clips, character.fps))
    claim.extend(files)
    claim.write(earlier | files)
    asked = {"points": [report["requested"] for report in reports], "names": wanted, "engine": engine, "cycles": cycles}
    asked |= {"foot_lock": foot_lock, "root_motion": root_motion, "warp": warp, "add_root": add_root}
    asked |= {name: value for name, value in vars(options).items() if name != "humanoid"}
    records.remember(space, path, "bake_to_file", asked, {"files": files})
    warnings += [*(warning for report in reports for warning in report["warnings"]), *renamed, *said]
    return {
        "actions": [
            {"name": name, **own, "cycles": cycles, "in_place": in_place, "events": events_report(clip.found)}
            for (name, clip), own in zip(clips.items(), reports, strict=True)
        ],
        "file": str(path),
        "files": [str(file) for file in files],
        "root": character.root,
        "warnings": list(dict.fromkeys(warnings)),
    }
