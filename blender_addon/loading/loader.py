"""Many files to one rig with an action for each clip."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...core.errors import BlendSpaceError
from ...core.progress import Progress, Steps, finish, tracked
from ..actions import slots
from ..actions.posing import Poser
from ..actions.rig import frame_rate, metres_per_unit, read_skeleton, scene_of
from .blend_files import choose_rig, open_blend
from .importers import GLTF_RATE, Imported, import_file, set_unit
from .merging import Merger, Take
from .naming import Names
from .paths import gather, kind_of, no_animation
from .peeking import likeness_to_character
from .scratch import Additions, scratch_scene
from .timing import retime, set_rate, working_rate

_PLAUSIBLE = (0.15, 12.0)  # Metres: a mouse to a giant.
_PERSON = 1.7
_COMMON_UNITS = (0.001, 0.01, 0.0254, 1.0)


@dataclass(frozen=True)
class Loaded:
    rig: Object
    actions: list[Action]
    warnings: list[str]


def load_inputs(
    paths: Sequence[str | Path],
    *,
    scale: float | None = None,
    armature: str = "",
    patterns: Sequence[str] = (),
    fps: float | None = None,
    progress: Progress | None = None,
) -> Loaded:
    """Replace the open file with one in which the clips of all `paths`, files or folders, are actions of one rig.

    The rig is the first .blend's, or else that of the first file with a skinned mesh, or else the first file's.
    `scale` is metres per file unit, and `patterns` are shell-style patterns on the actions' names.
    """
    _check_scale(scale)
    if fps is not None and not 1 <= fps <= 1000:
        raise BlendSpaceError(f"The frame rate is {fps:g}. Give one from 1 to 1000 frames a second.")
    files = gather(paths)
    host = next((file for file in files if kind_of(file) == "blend"), None) or max(files, key=likeness_to_character)
    others = [file for file in files if file != host]
    if kind_of(host) == "blend":
        opening = open_blend(host)
        job = _Job(scale, patterns)
        job.warnings += opening
        job.host_blend(host, choose_rig(list(bpy.data.objects), armature, host), fps)
    else:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        job = _Job(scale, patterns, armature, fps)
        others.insert(0, host)
    job.add(others, progress)
    loaded = job.finish(files)
    if kind_of(host) != "blend":
        _show(loaded.rig, loaded.actions[0])
    if scale is None:
        loaded.warnings.extend(_size_warnings(loaded.rig, job.unit))
    return loaded


def import_clips(
    rig: Object, paths: Sequence[str | Path], *, scale: float | None = None, progress: Progress | None = None
) -> Loaded:
    """Add the clips of `paths` to the open file as actions of `rig`, and nothing else. A failure adds nothing."""
    return finish(import_steps(rig, paths, scale), progress)


def import_steps(rig: Object, paths: Sequence[str | Path], scale: float | None) -> Steps[Loaded]:
    """As `import_clips`, a file at a time. Between them, the user's scene is the current one."""
    _check_scale(scale)
    files = gather(paths)
    job = _Job(scale, (), rate=frame_rate(scene_of(rig)))
    job.merger = Merger(rig, rig.name)
    added = Additions()
    try:
        for done, file in enumerate(files):
            yield "Importing", done, len(files)
            job.add([file], None)
        yield "Importing", len(files), len(files)
        return job.finish(files)
    except BaseException:
        added.remove()
        raise


class _Job:
    """The state of one load. Unless it is given a rig, the first file that it imports supplies one."""

    def __init__(
        self, scale: float | None, patterns: Sequence[str], armature: str = "", rate: float | None = None
    ) -> None:
        self.merger: Merger | None = None
        self.unit = 1.0  # The metres per unit that the rig's file states.
        self._scale, self._armature, self._rate = scale, armature, rate
        self._names = Names(bpy.data.actions.keys(), patterns)
        self._home: Any = bpy.context.scene
        self._takes: dict[Path, list[Take]] = {}
        self._stated_rates: list[float] = []
        self.warnings: list[str] = []

    def host_blend(self, path: Path, rig: Object, fps: float | None) -> None:
        """Start from the open file's own rig and actions."""
        scene = scene_of(rig)
        if self._scale:
            set_unit(scene, self._scale)
        self.unit, own_rate = metres_per_unit(scene), frame_rate(scene)
        self.merger = Merger(rig, str(path))
        self._rate = fps or own_rate
        # A local action under a linked one's name is the animator's own version of it.
        own = {action.name: action for action in sorted(slots.rig_actions(rig), key=lambda action: not action.library)}
        actions = [own[name] for name in sorted(own, key=bpy.data.actions.find) if self._names.offer(name)]
        if not math.isclose(self._rate, own_rate, rel_tol=1e-6):
            for index, action in enumerate(actions):
                actions[index] = action.copy()
                actions[index].name = self._names.claim(path, f"{action.name} ({fps:g} fps)", alone=False)
                actions[index].use_fake_user = True
            self.warnings.append(
                f'"{path.name}" is at {own_rate:g} frames a second, so retimed copies of its actions are used. '
                f"The originals are unchanged, and play at another speed at {fps:g}."
            )
        self._takes[path] = [Take(action, own_rate) for action in actions]

    def add(self, files: Sequence[Path], progress: Progress | None) -> None:
        if not files:
            return
        with scratch_scene() as scene:
            for path in tracked(files, progress, "Importing"):
                self._add_file(path, scene)

    def finish(self, files: Sequence[Path]) -> Loaded:
        self._names.check_patterns()
        takes = [take for file in files for take in self._takes.get(file, ())]
        if self.merger is None or not takes:
            raise no_animation(files[0])
        rig, rate = self.merger.rig, self._rate or max(self._stated_rates, default=GLTF_RATE)
        if not math.isclose(rate, frame_rate(scene_of(rig)), rel_tol=1e-6):
            set_rate(scene_of(rig), rate)
        for take in takes:
            retime(take.action, take.rate, rate)
        return Loaded(rig, [take.action for take in takes], self.warnings + self.merger.finish())

    def _add_file(self, path: Path, scene: Scene) -> None:
        # A BVH file's one clip is named for the file, so an unwanted one need not be read.
        names = [self._names.claim(path, "", alone=True)] if kind_of(path) == "BVH" else []
        if names and not self._names.offer(names[0]):
            return
        added = Additions()
        choose, target = (self.merger.closest_rig, self.merger.skeleton) if self.merger else (self._first_rig, None)
        imported = import_file(path, scene, self._scale, choose, target)
        if not imported.takes and self.merger:
            raise no_animation(path)
        wanted = {names[0]: imported.takes[0][1]} if names else self._wanted(imported)
        if imported.stated_rate and wanted and not self._rate:
            stated = imported.stated_rate
            self._stated_rates += [max(working_rate(one, imported.rate, stated), stated) for one in wanted.values()]

        if self.merger:
            takes = self.merger.merge(imported, list(wanted.values())) if wanted else []
            for take in takes:
                added.keep(take.action)
            added.remove()
        else:
            takes = [Take(action, imported.rate) for action in wanted.values()]
            self._move_in(imported, scene, takes)
            self.merger, self.unit = Merger(imported.rig, str(path)), imported.unit
        if imported.moving_parent and wanted:
            parent = imported.moving_parent
            self.merger.note(imported, f'The motion of "{parent}", the rig\'s parent, is left out. Key it on the rig.')
        for take in takes:
            take.action.name = ".take"  # Frees the importer's names, which other takes may be about to get.
        for name, take in zip(wanted, takes, strict=True):
            take.action.name, take.action.use_fake_user = name, True
        self._takes[path] = takes

    def _wanted(self, imported: Imported) -> dict[str, Action]:
        alone = len(imported.takes) == 1
        named = {self._names.claim(imported.path, take, alone): action for take, action in imported.takes}
        return {name: action for name, action in named.items() if self._names.offer(name)}

    def _first_rig(self, objects: Sequence[Object], path: Path) -> Object:
        return choose_rig(objects, self._armature, path)

    def _move_in(self, imported: Imported, scratch: Any, takes: Sequence[Take]) -> None:
        """Move the first file's objects to the real scene, at rest and with no actions but the takes."""
        for obj in bpy.data.objects:
            obj.animation_data_clear()
        kept = [take.action for take in takes]
        bpy.data.batch_remove([action for action in bpy.data.actions if action not in kept])
        for members in ("objects", "children"):
            for member in list(getattr(scratch.collection, members)):
                getattr(self._home.collection, members).link(member)
                getattr(scratch.collection, members).unlink(member)
        skeleton = read_skeleton(imported.rig)
        Poser(imported.rig, skeleton).apply(imported.rig, skeleton.rest, (False, False, False))


def _check_scale(scale: float | None) -> None:
    if scale is not None and not 0 < scale < math.inf:
        raise BlendSpaceError(f"The scale is {scale:g}. Give the metres per unit of the file: 0.01 for centimetres.")


def _show(rig: Object, action: Action) -> None:
    """Leave a new file ready to play."""
    slots.assign(rig, action)
    scene: Any = scene_of(rig)
    first, last = action.frame_range[:]
    scene.frame_start, scene.frame_end = math.floor(first), math.ceil(last)
    scene.frame_set(scene.frame_start)
    scene.view_layers[0].objects.active = rig


def _size_warnings(rig: Object, unit: float) -> list[str]:
    size = read_skeleton(rig).size
    if _PLAUSIBLE[0] <= size <= _PLAUSIBLE[1]:
        return []
    as_person = unit * _PERSON / size
    scale = next((common for common in _COMMON_UNITS if 0.7 < common / as_person < 1.3), float(f"{as_person:.2g}"))
    return [
        f'"{rig.name}" measures {size:.3g} m, so speeds and distances may be in the wrong unit. '
        f"Give the metres per file unit: --scale {scale:g} would make it {size * scale / unit:.2g} m."
    ]
