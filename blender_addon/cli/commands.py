"""One function a command: it opens its files, calls the API with its flags, and returns what --json prints."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.analysis.axes import finite
from ...core.analysis.rig_warnings import SizeWarning
from ...core.base.errors import BlendSpaceError, MissingActionWarning, MissingLibraryError
from ...core.base.files import protecting
from ...core.base.outputs import Claim
from ...core.base.progress import Progress, finish
from ...core.formats import bone_map
from ...core.formats.points import parse_point
from ...core.inbetween.network import Design
from .. import api, cache
from ..building import BuildOptions
from ..cryengine.linking import reload_changed
from ..export.actions import actions_file
from ..export.options import FileOptions
from ..loading import find_rig, missing_libraries
from ..loading.merging import RetargetedNote
from ..outputs.listing import bakes
from ..properties import file_rigs, settings
from ..retargeting import bone_maps
from ..retargeting.choosing import without_rivals
from .files import KEYS, CommandFiles

Result = dict[str, Any]
_OF_FILES = ("mesh", "file_per_clip", "keep_skeleton", "all_bones")
_ALONG_A_PATH = ("speed", "arrive", "start", "ease", "target", "ground")


def run(name: str, values: Mapping[str, Any], progress: Progress | None) -> Result:
    """Run the command, which cannot write over anything that it reads."""
    files = CommandFiles(name, values, progress)
    options = {key: value for key, value in values.items() if key not in KEYS}
    with protecting(files.read), cache.unscripted:
        files.check_outputs()
        try:
            result = globals()[name.replace(" ", "_")](files, progress=progress, **options)
        except BlendSpaceError as error:
            # A linked rig that is missing looks like a file without one.
            if isinstance(error, MissingLibraryError) or not (lost := missing_libraries()):
                raise
            raise BlendSpaceError(f"{error} {lost[0]}") from error
    # The loader has judged the size of what it loaded, and knows which flag would mend it.
    warnings = [one for one in result["warnings"] if not (isinstance(one, SizeWarning) and "inputs" in values)]
    return {**result, "warnings": [*missing_libraries(), *files.warnings, *warnings]}


def demo(files: CommandFiles, progress: Progress) -> Result:
    return api.run_demo(files.out or "blendspace-demo", progress=progress, force=files.force)


def analyze(files: CommandFiles, window: str = "0:1", **options: Any) -> Result:
    part, loaded = _window(window), files.load()
    return api.analyze(loaded.rig, loaded.actions, window=part, skip_unreadable=files.picks, **options)


def retarget(files: CommandFiles, progress: Progress, save_map: str = "", **options: Any) -> Result:
    claim = None if files.saves_blend else Claim([Path(files.out)], None, files.force)
    loaded = files.load(**options)
    files.warnings[:] = [one for one in files.warnings if not isinstance(one, RetargetedNote)]
    # Other clips are another thing, which must not replace these.
    clips = "\n".join(sorted(report["source"] for report in loaded.reports))
    files.identify(loaded.rig, clips)
    beside = bone_maps.claim_for(loaded.rig, save_map, files.force) if save_map else None
    result = {"actions": loaded.reports, "map": loaded.bone_map, "armature": loaded.rig.name, "warnings": []}
    if claim:
        claim.identify(files.origin(loaded.rig, clips))
        content, result["warnings"] = finish(
            actions_file(loaded.rig, loaded.actions, Path(files.out).suffix.lower()), progress
        )
        claim.write({Path(files.out): content})
    result = {**result, "file": files.out} if claim else files.save(result)
    if beside:
        was_matched = any(report["retargeted"] for report in loaded.reports)
        beside.write({Path(save_map): bone_map.text((was_matched and api.bone_map(loaded.rig)) or loaded.bone_map)})
    return result


def build(
    files: CommandFiles, progress: Progress, window: Sequence[str] = (), position: Sequence[Any] = (), **options: Any
) -> Result:
    options |= {"pick": files.picks, "windows": dict(map(_axis_window, window)), "positions": {}}
    for example, point in position:
        options["positions"].setdefault(example, {}).update(parse_point(point))
    asked = BuildOptions(**options)  # Bad ones are refused before the clips are loaded.
    loaded = files.load()
    files.identify(loaded.rig, asked.name or asked.preset or Path(asked.bspace or "Locomotion").stem)
    chooses = files.picks and asked.bspace is None and not asked.positions
    actions = without_rivals(loaded.rig, loaded.actions, files.warnings, progress) if chooses else loaded.actions
    space = api.build_space(loaded.rig, actions, warnings=files.warnings, progress=progress, **options)
    result = api.describe(space, progress)
    if asked.bspace is not None:  # The import has listed them all in one warning.
        result["missing"] = api.missing_clips(space)
        result["warnings"] = [one for one in result["warnings"] if not isinstance(one, MissingActionWarning)]
    return files.save(result)


def bake(files: CommandFiles, at: Any = None, grid: Any = None, points: str | None = None, **options: Any) -> Result:
    if options.get("engine") and Path(files.out).suffix.lower() != ".fbx":
        raise BlendSpaceError(f"--engine {options['engine']} is a preset for .fbx files. End --out in .fbx.")
    space = files.open_space()
    rig = space.id_data
    if points is not None:
        at, options["names"] = api.read_points(space, points)
    elif grid:
        at = api.grid(space, grid)
    if not files.saves_blend:
        options.pop("key_curves", None)  # A file has them beside its clips.
        return {**api.bake_to_file(space, files.out, at, force=files.force, **options), "armature": rig.name}
    options.pop("engine", None)
    FileOptions(**{key: options.pop(key) for key in _OF_FILES if key in options}).refuse("a .blend")
    if options.pop("add_root", False):
        rig = api.add_root_bone(rig)
        result = api.bake(api.find_space(space.name, rig), at, **options)
        settings(rig).spaces.clear()  # The file still has one space of that name, on the rig that it came with.
    else:
        result = api.bake(space, at, **options)
    return files.save({**result, "armature": rig.name})


def check(files: CommandFiles, limit: Sequence[Mapping[str, float]] = (), **options: Any) -> Result:
    limits = {name: value for given in limit for name, value in given.items()}
    return api.check(files.open_space(), limits=limits, force=files.force, **options)


def export(files: CommandFiles, **options: Any) -> Result:
    return api.export(files.open_space(), files.out, force=files.force, **options)


def update(files: CommandFiles, progress: Progress, dry_run: bool = False) -> Result:
    rig = files.open("Give the one that holds the spaces.")
    reload_changed()
    every = [space for holder in ([rig] if rig else file_rigs()) for space in settings(holder).spaces]
    spaces: list[Any] = every if every and not files.space_name else [api.find_space(files.space_name, rig)]
    files.identify(spaces[0].id_data)
    result: Result = {"outputs": [], "warnings": []}
    for space in (space for space in spaces if space.exports or any(bakes(space))):
        done = {"updated": [], "warnings": []} if dry_run else api.update_outputs(space, progress)
        result["warnings"] += done["warnings"]
        listed = api.list_outputs(space, progress)
        result["outputs"] += [{"space": space.name, **one, "updated": one["name"] in done["updated"]} for one in listed]
    result["passed"] = all(one["state"] != "stale" for one in result["outputs"])
    return result if dry_run else files.save(result)


def drive(files: CommandFiles, path: str | None = None, graph: str | None = None, **options: Any) -> Result:
    if not options.get("ease"):
        options.pop("ease", None)
    along = [key for key in _ALONG_A_PATH if key in options]
    if graph is not None:
        if others := [*along, *["path"] * bool(path), *["space"] * bool(files.space_name)]:
            raise BlendSpaceError(
                f"--{others[0]} does not go with --graph, whose nodes say how to move. Leave one out."
            )
        named = files.open("Give the one that holds the graph.")
        reload_changed()
        rig = api.find_graph(graph, named)
        files.identify(rig, graph)
        return files.save(api.bake_graph(rig, **options))
    if along and path is None:
        raise BlendSpaceError(f"--{along[0]} is for following a curve. Name one with --path.")
    space = files.open_space()
    return files.save(api.bake_timeline(space, **options) if path is None else api.drive(space, path, **options))


def inbetween_fill(files: CommandFiles, progress: Progress, verb: Any = api.inbetween, **options: Any) -> Result:
    rig = files.open("Import it in Blender, or with `blendspace build`.") or find_rig()
    files.identify(rig)
    return files.save(verb(rig, **options))


def inbetween_transition(files: CommandFiles, **options: Any) -> Result:
    return inbetween_fill(files, verb=api.transition, **options)


def inbetween_train(files: CommandFiles, **options: Any) -> Result:
    loaded = files.load()
    widths = {key: options.pop(key) for key in vars(Design()) if key in options}
    return api.train_inbetweener(loaded.rig, loaded.actions, files.out, widths=widths, force=files.force, **options)


def inbetween_score(files: CommandFiles, **options: Any) -> Result:
    loaded = files.load()
    return api.score_inbetweening(loaded.rig, loaded.actions, **options)


def _window(text: str) -> tuple[float, float]:
    first, colon, last = text.partition(":")
    if not colon or not 0 <= finite(first, "A window's start") < finite(last, "A window's end") <= 1:
        raise BlendSpaceError(f'Cannot use the window "{text}". Give a start and a later end from 0 to 1, as in 0.8:1.')
    return float(first), float(last)


def _axis_window(text: str) -> tuple[str, tuple[float, float]]:
    axis, _, window = text.rpartition("=")
    if not axis:
        raise BlendSpaceError(f'Cannot read the window "{text}". Name its axis, as in speed=0.8:1.')
    return axis, _window(window)
