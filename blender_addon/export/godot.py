"""A space as a Godot 4 project. docs/godot.md lists what it holds."""

from __future__ import annotations

import re
from itertools import combinations
from pathlib import Path
from typing import Any

from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Steps
from ...core.base.stored_json import read_stored
from ...core.fitting.clips import GameClip
from ...core.fitting.fit import MOST_AXES
from ...core.fitting.states import MOVE, START, STOP, STRAFE, STRAFE_BACK, TURN, idle_of, transitions
from ...core.formats import godot, table
from ...core.formats import godot_scenes as scenes
from ...core.formats.web import RUNTIME
from .. import cache
from .character import GameCharacter
from .game_spaces import Part, for_engine, named
from .job import ExportJob

_PROJECT = "project.godot"
_PLAYERS = {"native": ["pacing"], "reader": [], "machine": ["pacing"]}  # And the other scripts that each needs.
_OWN = [
    *(scenes.MODEL, scenes.MACHINE, scenes.CYCLIC_MACHINE, "blendspace.gd", "character.gd", "stage.gd", "pacing.gd"),
    *(name.format(player) for player in _PLAYERS for name in ("{}.tscn", "try_{}.tscn", "{}.gd")),
    *(
        scenes.of_state(state, name)
        for state in ("", START, MOVE, STRAFE, STRAFE_BACK, STOP, TURN)
        for name in (scenes.TABLE, scenes.RESOURCE, scenes.CYCLIC)
    ),
]


def export_godot(job: ExportJob) -> Steps[dict[str, Any]]:
    """Write the space into a folder of its own in the job's, which is made a project unless it lies in one."""
    space, folder = job.space, job.path
    if folder.is_file() or (folder.suffix.lower() in (".tres", ".tscn", ".glb", ".godot") and not folder.is_dir()):
        raise BlendSpaceError(f'"{folder}" names a file. Give a folder for the Godot project.')
    job.options.refuse("the format godot", "file_per_clip", "humanoid")
    # Godot ignores a folder that has a project file of its own, so the part to copy lies one level down.
    home = folder / (re.sub(r"\W+", "_", f"{space.id_data.name} {space.name}".lower())[:60].strip("_") or "space")
    # What this export does not fill is removed: an earlier scene would name clips that are gone.
    files: dict[Path, str | bytes | None] = dict.fromkeys(home / name for name in _OWN)
    claim, spaces = job.claim("godot", list(files)), job.states("")
    for _, built in spaces.values():
        godot.clip_names([clip.name for clip in built.clips])
    character = job.character(spaces, ".glb", "godot")
    if not (character.has_ground_root or job.options.in_place):
        raise BlendSpaceError(
            "Godot takes all the movement off the bone that travels, and this skeleton has no root bone that "
            "does nothing else. Give --in-place, or leave out --keep-skeleton."
        )
    parts = yield from for_engine(character, spaces, "godot")
    names, warnings = named(character, parts, godot.clip_name)
    takes = {
        names[clip] + godot.LOOP_ENDING * part.space.spec.loop: clip for part in parts.values() for clip in part.clips
    }
    models, said = yield from character.files(home / scenes.MODEL, takes)

    texts, plans = {}, {}
    for state, part in parts.items():
        made = yield from job.table(part, names)
        texts[scenes.of_state(state, scenes.TABLE)] = table.to_json(made)
        if part.fitted:
            plans[state] = plan = godot.plan_of(part.space, part.fitted)
            for name, cyclic in ((scenes.RESOURCE, False), (scenes.CYCLIC, True)):
                texts[scenes.of_state(state, name)] = godot.resource(
                    plan, part.space, part.fitted, names, part.played, cyclic
                )
        warnings += [
            *cache.peek(part.stored).warnings,
            *_advice(part, plans.get(state), character, names),
            *table.advice(made),
        ]
    fits = {state: part.fitted for state, part in parts.items() if part.fitted}
    root = character.root if character.has_ground_root else ""
    shown = parts.get(MOVE, next(iter(parts.values()))).space
    if len(parts) > 1:
        idle = names[idle_of(fits[MOVE])] if MOVE in fits else ""
        for name, cyclic in ((scenes.MACHINE, False), (scenes.CYCLIC_MACHINE, True)):
            texts[name] = scenes.state_machine(plans, idle, transitions(fits), cyclic)
        players = {"machine": scenes.machine_character(shown, list(parts), root)}
    else:
        players = {"native": scenes.native_character(shown, plans[""], root)} if plans else {}
        players["reader"] = scenes.reader_character(shown, root)
    steered = [job.compiled(part.stored) for part in parts.values() if part.space.spec.loop] or [shown]
    for player, scene in players.items():
        texts[f"{player}.tscn"] = scene
        title = f"{space.name} ({player})"
        texts[f"try_{player}.tscn"] = scenes.stage(steered, f"{player}.tscn", title, character.forward)
    needed = {"character", "stage", *players, *(name for player in players for name in _PLAYERS[player])}
    scripts = [RUNTIME / "blendspace.gd", *(RUNTIME / "godot" / f"{name}.gd" for name in sorted(needed))]

    main = home / f"try_{next(iter(players))}.tscn"
    files |= models | {home / script.name: script.read_bytes() for script in scripts}
    files |= {home / name: text for name, text in texts.items()}
    claim.write(files, _project(main, space.name) | _import_settings(home, character.fps))
    return {
        "scene": str(main),
        "files": [str(path) for path, content in files.items() if content is not None],
        "resource": str(home / (scenes.MACHINE if len(parts) > 1 else scenes.RESOURCE)) if plans else None,
        "clips": {
            part.name_of(clip) if clip.example >= 0 and len(parts) == 1 else names[clip]: names[clip]
            for part in parts.values()
            for clip in part.clips
        },
        "points": len(made["grid"]),
        "error": made["error"],
        "fit": {parts[state].title: fitted.error for state, fitted in fits.items()},
        "warnings": list(dict.fromkeys([*warnings, *said])),
    }


def _advice(
    part: Part, plan: godot.GodotSpace | None, character: GameCharacter, names: dict[GameClip, str]
) -> list[str]:
    if plan and part.fitted:
        clips = part.fitted.clips
        found, pairs = (
            godot.advice(part.space, plan, clips, names),
            [(clips[a], clips[b]) for a, b in godot.neighbours(plan)],
        )
    else:
        found = [
            f"Godot's blend spaces have {MOST_AXES} axes at most, and this one has {len(part.space.axes)}, so there "
            f"is no {scenes.RESOURCE}. reader.tscn plays it."
        ]
        pairs = list(combinations([clip for clip in part.played if clip.example >= 0], 2))
    return [*found, *godot.long_ways(character.game.skeleton.names, pairs, names), *part.advice("godot")]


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
    for own in home.glob(f"*{scenes.TABLE}"):
        if earlier := read_stored(own.read_bytes(), {"fps": float}):
            return _with_value(path, "animation/fps", *(str(scenes.whole_fps(rate)) for rate in (earlier["fps"], fps)))
    return {}


def _with_value(path: Path, key: str, old: str, new: str) -> dict[Path, bytes]:
    """Return a settings file with `key` changed from `old` to `new`, or nothing if that makes no difference."""
    if old == new:
        return {}
    line = re.compile(rf"^({key} ?= ?){re.escape(old)}(\.0)?(?=\r?$)".encode(), re.MULTILINE)
    text, count = line.subn(lambda found: found[1] + new.encode(), path.read_bytes())
    return {path: text} if count else {}
