"""A rig as a game gets it: its skeleton, its blends baked on that, and the .glb or .fbx files that hold them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.clip import Channel
from ...core.anim.motion import Motion
from ...core.anim.shape_keys import shape_key_of
from ...core.anim.skeleton import OBJECT
from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.progress import Steps
from ...core.fitting.clips import GameClip
from ...core.formats.game_rig import GameRig
from ...core.maths import ground
from ...core.space.blend import Blend
from ...core.space.evaluator import Cycle
from ...core.space.events import events_and_curves, with_properties
from ...core.space.space import BlendSpace
from ..adapter.character import all_meshes_of, dropped_props, meshes_of
from ..adapter.evaluation_rig import EvaluationRig, evaluation_rig
from ..adapter.rig import needs_blender
from ..adapter.writing import write_motion
from ..cache import saved_pose
from .game_skeleton import game_bones, new_root_name, placement_in_pose, rest_move, root_only_travels, to_origin
from .options import FileOptions
from .presets import PRESETS, EnginePreset
from .shape_drivers import ShapeDrivers, drivers_of, shape_drivers
from .writing import SUFFIXES, Z_TO_Y_UP, FileTake, character_file, is_built_y_up, unique_names

_AT_ONCE = 8  # Steps that share a copy of the rig, which must be gone whenever the work pauses.
_Made = TypeVar("_Made")


class GameCharacter:
    def __init__(
        self, rig: Object, built: BlendSpace, suffix: str, engine: str, options: FileOptions, root: bool, keys: int = 1
    ) -> None:
        """With `root`, one top bone at the ground carries the travel, whatever the rig. A frame gets `keys`."""
        self.rig, self.options, self._built, self._suffix = rig, options, built, suffix
        preset = PRESETS[engine]
        self.preset = replace(preset, faces_front=False, armature="") if options.keep_skeleton else preset
        self.fps = keys * (float(max(round(built.spec.fps), 1)) if preset.whole_rate else built.spec.fps)
        root = root or preset.single_root
        parents = game_bones(rig, built, options.all_bones or options.keep_skeleton, root)
        may_change = not options.keep_skeleton and (root or built.anchor == OBJECT)
        rest_moved = rest_move(built) if may_change else np.eye(4)
        own_root = root_only_travels(built, rest_moved)
        # Whatever is not under the bone that travels would walk away from the rest.
        suffices = own_root and [node for node, parent in parents.items() if parent == OBJECT] == [built.anchor]
        new_root = new_root_name(built, parents) if may_change and not suffices else ""
        turn = -np.pi / 2 - built.profile.forward if self.preset.faces_front else 0.0
        to_file = to_origin(built, turn) * np.array([*[preset.units_per_metre] * 3, 1.0])[:, None]
        to_file = Z_TO_Y_UP @ to_file if is_built_y_up(suffix, preset) else to_file
        self.game = GameRig(built.skeleton, parents, to_file, new_root, rest_moved)
        self.toes = self.game.toes(built.clip_set.feet, built.clip_set.home)
        self.root = new_root or built.skeleton.names[built.anchor]  # The bone that carries the travel, or "".
        self.has_ground_root = bool(new_root) or own_root
        heading = built.profile.forward + turn
        forward = np.array([np.cos(heading), np.sin(heading), 0.0])
        # The way that it faces at rest, in the file's axes.
        self.forward = (np.round(Z_TO_Y_UP[:3, :3] @ forward if preset.y_up else forward, 6) + 0.0).tolist()
        self.has_mesh = options.mesh and bool(meshes_of(rig))
        self._is_driven = bool(drivers_of(rig))
        self._copies, self._double = ExitStack(), None

    def at_rate(self, space: BlendSpace) -> BlendSpace:
        """Return `space` with whole frames at the rate of the files."""
        return space if space.spec.fps == self.fps else BlendSpace(replace(space.spec, fps=self.fps), space)

    def baking(self, steps: Steps[_Made]) -> Steps[_Made]:
        """Run `steps`, which may call `each_clip`."""
        with closing(steps):
            while True:
                try:
                    with self._copies:
                        self._copies.enter_context(saved_pose.as_the_user_left_it(self.rig))
                        report = [next(steps) for _ in range(_AT_ONCE)][-1]
                except StopIteration as end:
                    return end.value
                finally:
                    self._double = None
                yield report

    def clips(self, space: BlendSpace, blends: Sequence[Blend]) -> Steps[list[GameClip]]:
        def each() -> Steps[list[GameClip]]:
            made: list[GameClip] = []
            for clip in self.each_clip(space, blends):
                made.append(clip)
                yield "Baking clips", len(made), len(blends)
            return made

        yield "Baking clips", 0, len(blends)
        return (yield from self.baking(each()))

    def each_clip(self, space: BlendSpace, blends: Sequence[Blend]) -> Iterator[GameClip]:
        """Yield one cycle of each blend, as Blender plays it with every constraint and driver."""
        return (self._clip(space, *pair) for pair in space.cycles(blends))

    def _clip(self, space: BlendSpace, blend: Blend, cycle: Cycle) -> GameClip:
        motion = cycle.motion
        shapes = {channel: curve.values for channel, curve in motion.curves.items() if shape_key_of(channel[0])}
        motion = Motion(motion.pose, {key: curve for key, curve in motion.curves.items() if key not in shapes})
        world, driven = self._played(space, motion, shapes)
        found = events_and_curves(cycle.plan, cycle.targets, space.foot_curves)
        home = self._built.clip_set.home
        stands = placement_in_pose(self._built, blend.start) if self.has_ground_root else home
        return GameClip(
            self.game.pose(ground.between(space.clip_set.home, stands) @ world),
            blend.steps,
            blend.walked,
            home if self.has_ground_root else blend.start,
            with_properties(found, {channel: curve.values for channel, curve in motion.curves.items()}),
            shapes | driven,
            blend.measured,
            blend.weights,
            strides=int(space.sync.cycle_strides(blend.weights)),
            paced=bool(space.paced[blend.weights != 0].any()),
        )

    def files(self, path: Path, clips: Mapping[str, GameClip]) -> Steps[tuple[dict[Path, bytes], list[str]]]:
        """Return the file at `path` with `clips`, or with a file for each beside it; and warnings."""
        takes, meshes = {name: self._take(clip) for name, clip in clips.items()}, meshes_of(self.rig) * self.has_mesh
        wanted: dict[Path, Any] = {path: (takes, meshes)}
        if self.options.file_per_clip:
            # A shape key can only be animated together with its mesh.
            animated = {shape_key_of(key[0])[0] for clip in clips.values() for key in clip.shapes}  # type: ignore[index]
            faces = [obj for obj in meshes if getattr(getattr(obj.data, "shape_keys", None), "name", "") in animated]
            wanted = {path: ({}, meshes)} | {self.file_of(path, name): ({name: takes[name]}, faces) for name in takes}
        files, warnings = {}, self._advice()
        for done, (target, (own, surfaces)) in enumerate(wanted.items()):
            yield "Exporting the character", done, len(wanted)
            with saved_pose.as_the_user_left_it(self.rig):
                files[target], said = character_file(
                    self._suffix, self.rig, self._built.skeleton, self.game, own, surfaces, self.preset, self.fps
                )
            warnings = [*said, *warnings]
        yield "Exporting the character", len(wanted), len(wanted)
        return files, list(dict.fromkeys(warnings))

    def file_of(self, path: Path, clip: str) -> Path:
        """Return the file that holds a clip, when the character's is `path`."""
        return path.with_name(f"{path.stem}@{clip}{path.suffix}") if self.options.file_per_clip else path

    def names(self, wanted: Iterable[str]) -> tuple[list[str], list[str]]:
        """Return the clips' names in the files, and a warning for each that changed."""
        unfit = r"\W" if self.preset.plain_names else r'[\x00-\x1f<>:"/\\|?*]' if self.options.file_per_clip else "$^"
        return unique_names(wanted, unfit)

    def _played(
        self, space: BlendSpace, motion: Motion, shapes: Mapping[Channel, np.ndarray]
    ) -> tuple[np.ndarray, dict[Channel, np.ndarray]]:
        """Return the (frames, nodes, 4, 4) world matrices of `motion`, and the shape keys that it drives."""
        if not (self._is_driven or needs_blender(self.rig) or motion.curves):
            return space.skeleton.world(motion.pose), {}
        double, drivers = self._copy()
        action = write_motion(".Baking", self.rig, space.skeleton, motion, space.keyed)
        try:
            world = double.play(action, None, np.arange(len(motion.pose), dtype=float), {})
            return world, drivers.values(len(world), shapes) if drivers else {}
        finally:
            bpy.data.actions.remove(action)

    def _copy(self) -> tuple[EvaluationRig, ShapeDrivers | None]:
        if self._double is None:
            double = self._copies.enter_context(evaluation_rig(self.rig, self._built.skeleton))
            drivers = self._copies.enter_context(shape_drivers(self.rig, double)) if self._is_driven else None
            self._double = double, drivers  # type: ignore[assignment]
        return self._double  # type: ignore[return-value]

    def _take(self, clip: GameClip) -> FileTake:
        path = ground.from_steps(clip.steps * (not self.options.in_place), clip.start)
        pose = self.game.carried(clip.pose, ground.between(self._built.clip_set.home, path), on_object=not self.root)
        rows = np.arange(len(pose)) if len(pose) > 1 else np.zeros(2, int)  # Engines drop a clip that has no length.
        return FileTake(pose[rows], {channel: values[rows] for channel, values in clip.shapes.items()})

    def _advice(self) -> list[str]:
        rig, built, wants_mesh = self.rig, self._built, self.options.mesh
        hidden = [] if meshes_of(rig) or not wants_mesh else [obj.name for obj in all_meshes_of(rig)]
        dropped = [obj.name for obj in dropped_props(rig)] * wants_mesh
        found = {
            f"No bone holds {quoted(dropped)} on the current frame, so that is left out.": dropped,
            f'"{rig.name}" has no mesh, so the file holds only bones.': wants_mesh and not all_meshes_of(rig),
            f"Renders leave out {quoted(hidden)}, so the file holds only bones. Enable them and their collections.": (
                hidden
            ),
            "Files have no additive clips, so these hold whole poses. Make them additive in the engine.": (
                built.spec.additive
            ),
            "Bones outside the joint mask are keyed at rest. Mask them in the engine too.": not built.mask[1:].all(),
        }
        return [text for text, applies in found.items() if applies]


def preset_for(path: str | Path, engine: str) -> EnginePreset:
    """Return the engine's preset, if it can be written to `path`."""
    suffix = Path(path).suffix.lower()
    if engine not in PRESETS:
        raise unknown_name("engine", engine, [name for name in PRESETS if name])
    if suffix not in SUFFIXES:
        raise BlendSpaceError(f'Cannot write clips to "{Path(path).name}". End the name in .glb or .fbx.')
    if PRESETS[engine].single_root and suffix != ".fbx":
        raise BlendSpaceError(f"The {engine.title()} preset is for .fbx files. End the name in .fbx.")
    return PRESETS[engine]
