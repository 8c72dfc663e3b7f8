"""Many files to one rig with an action for each clip."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.folders import kind_of
from ...core.base.progress import Progress, Steps, finish, tracked
from ..adapter import slots
from ..adapter.posing import Poser
from ..adapter.rig import frame_rate, metres_per_unit, read_skeleton, scene_of
from ..adapter.scratch import Additions, scratch_scene
from ..retargeting.bone_maps import GivenMap
from ..retargeting.retargeter import telling_clips
from . import units
from .blend_files import choose_rig, is_animated_rig, open_blend
from .importers import GLTF_RATE, Imported, import_file
from .merging import ImportedTake, Merger, has_same_keys
from .naming import Names, moves, without_placeholders
from .paths import Inputs, NoClipsError, gather, no_animation, require_loadable, with_character
from .retimed_copies import RetimedCopies
from .timing import retime, set_rate, working_rate
from .validation import likeness_to_character

_MOST_NAMED = 5


@dataclass(frozen=True)
class Loaded:
    rig: Object
    actions: list[Action]
    warnings: list[str]
    # What came of each action that is from another file than the rig, and by a source's bone, the one that it drives.
    reports: list[dict[str, Any]] = field(default_factory=list)
    bone_map: dict[str, str] = field(default_factory=dict)


def load_inputs(
    paths: Sequence[str | Path],
    *,
    scale: float | None = None,
    armature: str = "",
    patterns: Sequence[str] = (),
    fps: float | None = None,
    character: str | Path | None = None,
    bone_map: GivenMap = None,
    foot_lock: bool = True,
    progress: Progress | None = None,
) -> Loaded:
    """Replace the open file with one in which the clips of all `paths`, files or folders, are actions of one rig.

    The rig is the first .blend's, or else that of the first file with a skinned mesh, or else the first file's.
    `scale` is metres per unit of the files that state no unit or a wrong one, and `patterns` are shell-style patterns
    on the actions' names. With a `character`, that file supplies the rig, and its own clips are not listed. Clips of
    another skeleton are retargeted, by `bone_map` and with `foot_lock`.
    """
    units.check_scale(scale)
    if fps is not None and not 1 <= fps <= 1000:
        raise BlendSpaceError(f"The frame rate is {fps:g}. Give one from 1 to 1000 frames a second.")
    inputs = gather(paths) if character is None else with_character(gather(paths), character)
    host = inputs.blend or max(inputs.foremost, key=likeness_to_character)
    kinds = {kind_of(file) for file in inputs.files}
    scaled = units.scaled_kinds(kinds)

    def start() -> _Job:
        opening = open_blend(host) if inputs.blend else []
        if not inputs.blend:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        job = _Job(inputs, dict.fromkeys(scaled, scale), patterns, armature, fps, bone_map, foot_lock)
        job.warnings += opening
        job.host(host)
        return job

    total = len(inputs.files) - bool(inputs.blend)
    if progress and total:
        progress("Importing", 0, total)
    job = start()
    if scale and len(kinds) > 1 and kind_of(host) in ("FBX", "glTF") and job.is_better_rescaled(host, scale):
        scaled ^= {kind_of(host)}
        job = start()
    others = [file for file in inputs.files if file != host]
    job.add(others, progress and (lambda label, done, _: progress(label, total - len(others) + done, total)))
    loaded = finish(job.finish(), progress)
    if not inputs.blend:
        _show(loaded.rig, loaded.actions)
    stated = scale if kind_of(host) in scaled else None
    takes_scale = not inputs.blend or "blend" in scaled
    loaded.warnings.extend(units.size_warnings(loaded.rig, stated or job.unit, bool(stated), takes_scale))
    return loaded


def import_clips(
    rig: Object,
    paths: Sequence[str | Path],
    *,
    scale: float | None = None,
    bone_map: GivenMap = None,
    foot_lock: bool = True,
    progress: Progress | None = None,
) -> Loaded:
    """Add the clips of `paths` to the open file as actions of `rig`, and nothing else. A failure adds nothing."""
    return finish(import_steps(rig, paths, scale, bone_map, foot_lock), progress)


def import_steps(
    rig: Object, paths: Sequence[str | Path], scale: float | None, bone_map: GivenMap = None, foot_lock: bool = True
) -> Steps[Loaded]:
    """As `import_clips`, a file at a time. Between them, the user's scene is the current one."""
    units.check_scale(scale)
    inputs = gather(paths)
    files = inputs.files
    job = _Job(
        inputs, dict.fromkeys(units.scaled_kinds([*map(kind_of, files)]), scale), (), rate=frame_rate(scene_of(rig))
    )
    job.merger = Merger(rig, rig.name, bone_map, foot_lock)
    added = Additions()
    try:
        for done, file in enumerate(files):
            yield "Importing", done, len(files)
            job.add([file], None)
        yield "Importing", len(files), len(files)
        return (yield from job.finish())
    except BaseException:
        added.remove()
        raise


class _Job:
    """The state of one load. Unless it is given a rig, the first file that it imports supplies one."""

    def __init__(
        self,
        inputs: Inputs,
        scales: Mapping[str, float | None],  # by kind of file
        patterns: Sequence[str],
        armature: str = "",
        rate: float | None = None,
        bone_map: GivenMap = None,
        foot_lock: bool = True,
    ) -> None:
        self._merger_for = partial(Merger, bone_map=bone_map, foot_lock=foot_lock)
        self.merger: Merger | None = None
        self.unit = 1.0  # The metres per unit that the rig's file states.
        self.warnings: list[str] = []
        self._inputs, self._scales, self._armature, self._rate = inputs, scales, armature, rate
        self._names = Names(bpy.data.actions.keys(), patterns, inputs.files, inputs.character is not None)
        self._earlier = {action.name: action for action in bpy.data.actions}
        self._home: Any = bpy.context.scene
        self._takes: dict[Path, list[ImportedTake]] = {}
        self._telling: list[ImportedTake] = []  # Clips of the rig's file that are kept only to show how it stands.
        self._stated_rates: list[float] = []
        self._left_out: dict[Path, BlendSpaceError] = {}

    def host(self, path: Path) -> None:
        """Take the rig from `path`, which is open already if it is a .blend."""
        if kind_of(path) != "blend":
            with scratch_scene() as scratch:
                self._add_file(path, scratch)
            return
        rig = self._first_rig(list(bpy.data.objects), path)
        scene = scene_of(rig)
        if scale := self._scales.get("blend"):
            units.set_unit(scene, scale)
        self.unit, own_rate = metres_per_unit(scene), frame_rate(scene)
        self.merger = self._merger_for(rig, path.name)
        self._rate = rate = self._rate or own_rate
        # A local action under a linked one's name is the animator's own version of it.
        own = {action.name: action for action in sorted(slots.rig_actions(rig), key=lambda action: not action.library)}
        actions = [own[name] for name in sorted(own, key=bpy.data.actions.find) if self._is_wanted(path, name)]
        if not math.isclose(rate, own_rate, rel_tol=1e-6):
            copies = RetimedCopies(own_rate, rate, partial(self._names.claim, path, alone=False))
            actions = [*map(copies.of, actions)]
            copies.give_to_spaces(scene)
            self.warnings.append(
                f'"{path.name}" is at {own_rate:g} frames a second, so its spaces use retimed copies of its actions. '
                f"The originals are unchanged, and play at another speed at {rate:g}."
            )
        self._takes[path] = [ImportedTake(action, rate) for action in actions]

    def is_better_rescaled(self, host: Path, scale: float) -> bool:
        """Return whether the rig's size is absurd, and would not be had `scale` been withheld from it, or given."""
        assert self.merger
        size, factor = units.body_size(self.merger.rig), scale / self.unit
        other = size / factor if kind_of(host) in self._scales else size * factor
        return units.is_plausible(other) and not units.is_plausible(size)

    def add(self, files: Sequence[Path], progress: Progress | None) -> None:
        if not files:
            return
        with scratch_scene() as scene:
            for path in tracked(files, progress, "Importing"):
                added = Additions()
                try:
                    self._add_file(path, scene)
                except BlendSpaceError as error:
                    if not isinstance(error, NoClipsError) and path not in self._inputs.in_subfolders:
                        raise
                    added.remove()
                    self._left_out[path] = error

    def finish(self) -> Steps[Loaded]:
        self._names.check_patterns()
        if self.merger is None or not self._listed():
            raise self._nothing_loaded()
        rig, rate = self.merger.rig, self._rate or max(self._stated_rates, default=GLTF_RATE)
        if not math.isclose(rate, frame_rate(scene_of(rig)), rel_tol=1e-6):
            set_rate(scene_of(rig), rate)
        takes = [take for own in (*self._takes.values(), self._telling) for take in own]
        waiting = [take for take in takes if take.foreign]
        for take in (take for take in takes if not take.foreign):
            retime(take.action, take.rate, rate)
        unfit = yield from self.merger.retarget(self._inputs.in_subfolders)
        for take in (take for take in waiting if not take.foreign):
            retime(take.action, take.rate, rate)
        bpy.data.batch_remove(
            [take.action for take in (*self._telling, *waiting) if take.foreign or take in self._telling]
        )
        self._left_out |= unfit
        if not (listed := self._listed()):
            raise self._nothing_loaded()
        reports, bone_map = [], dict[str, str]()
        for path, take in listed:
            source, take.action = self._names.sources.get(take.action.name, ""), self._unless_there(take.action)
            if take.retargeter:
                reports.append({**take.retargeter.report(take.action, source, rate), "file": str(path)})
                bone_map |= take.retargeter.match.pairs
        actions = list(dict.fromkeys(take.action for _, take in listed))
        return Loaded(rig, actions, self.warnings + self._left_out_warnings() + self.merger.finish(), reports, bone_map)

    def _listed(self) -> list[tuple[Path, ImportedTake]]:
        files = [file for file in self._inputs.files if file != self._inputs.character and file not in self._left_out]
        return [(file, take) for file in files for take in self._takes.get(file, ())]

    def _nothing_loaded(self) -> BlendSpaceError:
        first = next(file for file in self._inputs.files if file != self._inputs.character)
        return next(iter(self._left_out.values()), no_animation(first))

    def _unless_there(self, action: Action) -> Action:
        """Return `action`, or remove it and return the file's own if that is the same clip, loaded before."""
        for name in self._names.passed_over.get(action.name, ()):
            if name in self._earlier and has_same_keys(action, self._earlier[name]):
                bpy.data.actions.remove(action)
                return self._earlier[name]
        return action

    def _left_out_warnings(self) -> list[str]:
        empty = [path.name for path, error in self._left_out.items() if isinstance(error, NoClipsError)]
        unfit = [error for error in dict.fromkeys(self._left_out.values()) if not isinstance(error, NoClipsError)]
        warnings = [f"Left out, as there is no animation on an armature: {quoted(empty)}."] * bool(empty)
        warnings += [f"Left out, from a subfolder: {error}" for error in unfit[:_MOST_NAMED]]
        more = len(unfit) - _MOST_NAMED
        return warnings + [f"Left out {more} more from subfolders. Give a file by name to see why."] * (more > 0)

    def _add_file(self, path: Path, scene: Scene) -> None:
        # A BVH file's one clip is named for the file, so an unwanted one need not be read.
        names = [self._names.claim(path, "", alone=True)] if kind_of(path) == "BVH" else []
        if names and not self._is_wanted(path, names[0]):
            return
        require_loadable(path)
        added = Additions()
        choose, target = (self.merger.closest_rig, self.merger.skeleton) if self.merger else (self._first_rig, None)
        unwanted = () if path == self._inputs.character or self._needs_telling() else self._names.unwanted(path)
        imported = import_file(path, scene, self._scales.get(kind_of(path)), choose, target, unwanted)
        if not imported.takes and self.merger:
            raise no_animation(path)
        wanted = {names[0]: imported.takes[0][1]} if names else self._wanted(imported)
        if imported.stated_rate and wanted and not self._rate:
            stated = imported.stated_rate
            self._stated_rates += [max(working_rate(one, imported.rate, stated), stated) for one in wanted.values()]

        if self.merger:
            takes = self.merger.merge(imported, list(wanted.values())) if wanted else []
            for sequence in takes:
                added.keep(sequence.action)
            added.remove()
        else:
            takes = [ImportedTake(action, imported.rate) for action in wanted.values()]
            self._move_in(imported, scene, takes)
            self.merger, self.unit = self._merger_for(imported.rig, path.name), imported.unit
        for sequence in takes:
            sequence.action.name = ".take"  # Frees the importer's names, which other takes may be about to get.
        for name, sequence in zip(wanted, takes, strict=True):
            sequence.action.name, sequence.action.use_fake_user = name, True
        self._takes[path] = [take for take in takes if all(take.action != one.action for one in self._telling)]

    def _wanted(self, imported: Imported) -> dict[str, Action]:
        takes = without_placeholders(imported.takes)
        named = {self._names.claim(imported.path, sequence, len(takes) == 1): action for sequence, action in takes}
        wanted = {name: action for name, action in named.items() if self._is_wanted(imported.path, name)}
        if self._needs_telling():
            spare = {name: action for name, action in telling_clips(named).items() if name not in wanted}
            self._telling = [ImportedTake(action, imported.rate) for action in spare.values()]
            return wanted | spare
        return wanted

    def _needs_telling(self) -> bool:
        """Return whether the file that is next supplies a rig on to which other files' clips may be retargeted."""
        return not self.merger and len(self._inputs.files) > 1

    def _is_wanted(self, path: Path, name: str) -> bool:
        return path == self._inputs.character or self._names.offer(name)

    def _first_rig(self, objects: Sequence[Object], path: Path) -> Object:
        rig = choose_rig(objects, self._armature, path)
        others = [obj.name for obj in objects if obj != rig and is_animated_rig(obj)]
        if others and not self._armature:
            self.warnings.append(f'"{rig.name}" is used, and not {quoted(others)}. Choose another with --armature.')
        return rig

    def _move_in(self, imported: Imported, scratch: Any, takes: Sequence[ImportedTake]) -> None:
        """Move the first file's objects to the real scene, at rest and with no actions but the takes."""
        for obj in (*bpy.data.objects, *bpy.data.shape_keys):
            obj.animation_data_clear()
        kept = [sequence.action for sequence in takes]
        bpy.data.batch_remove([action for action in bpy.data.actions if action not in kept])
        for members in ("objects", "children"):
            for member in list(getattr(scratch.collection, members)):
                getattr(self._home.collection, members).link(member)
                getattr(scratch.collection, members).unlink(member)
        skeleton = read_skeleton(imported.rig)
        Poser(imported.rig, skeleton).apply(imported.rig, skeleton.rest, (False, False, False))


def _show(rig: Object, actions: Sequence[Action]) -> None:
    """Leave a new file ready to play."""
    action = next(filter(moves, actions), actions[0])
    slots.assign(rig, action)
    scene: Any = scene_of(rig)
    first, last = action.frame_range[:]
    scene.frame_start, scene.frame_end = math.floor(first), math.ceil(last)
    scene.frame_set(scene.frame_start)
    scene.view_layers[0].objects.active = rig
