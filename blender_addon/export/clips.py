"""Blends as the clips of one .glb or .fbx file, with the skinned mesh."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.anim.skeleton import OBJECT
from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.progress import Progress, Steps
from ...core.formats.game_rig import GameRig
from ...core.maths import ground
from ...core.space.space import Blend, BlendSpace
from .. import cache
from ..adapter.character import all_meshes_of, dropped_props, meshes_of
from ..adapter.evaluation_rig import EvaluationRig, evaluation_rig
from ..adapter.writing import write_motion
from ..cache import saved_pose
from .presets import PRESETS, EnginePreset
from .writing import SUFFIXES, Z_TO_Y_UP, character_file, is_built_y_up

_LONGEST = 63  # Bytes in the name of an NLA clip.
_AT_ONCE = 8  # Clips that share a stand-in, which must be gone whenever the work pauses.


@dataclass(frozen=True)
class Clips:
    """A file, and what it holds."""

    content: bytes
    names: list[str]
    seconds: list[float]
    root: str  # the bone that carries the travel
    forward: tuple[float, float, float]  # the way that the character faces at rest, in the file's axes
    size: float  # metres
    warnings: list[str]


def example_clips(
    space: Any, suffix: str, *, engine: str = "", in_place: bool = False, progress: Progress | None = None
) -> Steps[Clips]:
    """Make one lap of each compiled example, starting where blends do.

    Travel that is on the hips or the object goes to a new root bone, unless the space asks for the hips.
    """
    built = cache.compiled(space, verify=True, progress=progress)
    names = [clip.name for clip in built.clips]
    blends = [built.alone(index) for index in range(len(names))]
    with_root = bool(engine) or built.spec.root_motion != "hips"
    clips = yield from blend_clips(
        space.id_data, built, blends, names, suffix, engine=engine, in_place=in_place, root=with_root
    )
    return replace(clips, warnings=[*cache.peek(space).warnings, *clips.warnings])


def blend_clips(
    rig: Object,
    built: BlendSpace,
    blends: Sequence[Blend],
    names: Sequence[str],
    suffix: str,
    *,
    engine: str = "",
    cycles: int = 1,
    in_place: bool = False,
    root: bool = False,
) -> Steps[Clips]:
    """Make a clip for each blend. With `root`, one top bone at the ground carries the travel, whatever the rig."""
    preset = PRESETS[engine]
    skeleton, (unique, warnings) = built.skeleton, unique_names(names)
    new_root = _new_root(built, preset, root)
    turn = -np.pi / 2 - built.profile.forward if preset.faces_front else 0.0
    to_file = _to_origin(built, turn) * np.array([*[preset.units_per_metre] * 3, 1.0])[:, None]
    game = GameRig(skeleton, Z_TO_Y_UP @ to_file if is_built_y_up(suffix, preset) else to_file, new_root)
    carrier = new_root or skeleton.names[built.anchor]
    poses = {}
    for first in range(0, len(blends), _AT_ONCE):
        yield "Baking clips", first, len(blends)
        with saved_pose.as_the_user_left_it(rig), evaluation_rig(rig, skeleton) as double:
            for name, blend in zip(unique[first:], blends[first : first + _AT_ONCE], strict=False):
                poses[name] = _played(rig, double, built, game, blend, cycles, in_place)
    yield "Exporting the character", 0, 1
    with saved_pose.as_the_user_left_it(rig):
        content, said = character_file(suffix, rig, skeleton, game, carrier, poses, preset)
    yield "Exporting the character", 1, 1
    heading = built.profile.forward + turn
    forward = np.array([np.cos(heading), np.sin(heading), 0.0])
    x, y, z = (np.round(Z_TO_Y_UP[:3, :3] @ forward if preset.y_up else forward, 6) + 0.0).tolist()
    seconds = [(len(pose) - 1) / built.spec.fps for pose in poses.values()]
    return Clips(content, unique, seconds, carrier, (x, y, z), skeleton.size, [*warnings, *said, *_advice(rig, built)])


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


def _played(
    rig: Object, double: EvaluationRig, built: BlendSpace, game: GameRig, blend: Blend, cycles: int, in_place: bool
) -> Pose:
    """Return the game rig's channels for a bake of `blend`, as Blender plays it with every constraint."""
    # A new root carries every bone, even those that the rig leaves behind.
    motion = replace(built.motion(blend, cycles, in_place or game.adds_root), reference=None)
    steps = np.tile(blend.steps, (cycles, 1)) * (not in_place)
    moves = ground.between(built.clip_set.home, ground.from_steps(steps, blend.start))
    action = write_motion(".Baking", rig, built.skeleton, motion, built.keyed)
    try:
        world = double.play(action, None, np.arange(len(moves), dtype=float), {})
    finally:
        bpy.data.actions.remove(action)
    if game.adds_root:
        world = (moves @ np.linalg.inv(moves[0]))[:, None] @ world
    pose = game.pose(world, moves)
    return pose if len(pose) > 1 else pose[np.zeros(2, int)]  # Engines drop a clip that has no length.


def _new_root(built: BlendSpace, preset: EnginePreset, wanted: bool) -> str:
    """Return the name of the root bone to add, or "" if the rig needs none."""
    skeleton, anchor = built.skeleton, built.anchor
    # An engine takes the travel off one bone, and whatever is not under that bone would walk away from the rest.
    has_one = anchor in built.profile.roots and skeleton.children(OBJECT) == [anchor]
    needed = anchor == OBJECT or (not has_one and (wanted or preset.single_root))
    taken = {name.lower() for name in skeleton.names}
    options = itertools.chain(["root", "root_motion"], (f"root_motion_{number}" for number in itertools.count(2)))
    return next(name for name in options if name not in taken) if needed else ""


def _to_origin(built: BlendSpace, turn: float) -> np.ndarray:
    """Return the (4, 4) move that takes the character to the origin, wherever it stands in the scene."""
    home, level = built.clip_set.home, 0.0
    if built.clip_set.feet:
        level = np.median([clip.start[ground.UP] + clip.toes[..., 2].min() for clip in built.clips])
    floor = built.profile.floor_under(float(level))
    return ground.between(home, np.array([0.0, 0.0, home[ground.UP] - floor, home[ground.YAW] + turn]))


def unique_names(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return names that fit in a file and differ by more than letter case, and a warning for each that changed."""
    unique: dict[str, str] = {}
    warnings = []
    for name in names:
        for number in itertools.count(1):
            ending = f"_{number}" * (number > 1)
            fitted = (name or "Clip").encode()[: _LONGEST - len(ending)].decode(errors="ignore") + ending
            if fitted.casefold() not in unique:
                break
        unique[fitted.casefold()] = fitted
        if fitted != name:
            warnings.append(f'The name "{name}" is too long or used twice, so that clip is called "{fitted}".')
    return list(unique.values()), warnings


def _advice(rig: Object, built: BlendSpace) -> list[str]:
    hidden = [] if meshes_of(rig) else [obj.name for obj in all_meshes_of(rig)]
    dropped = [obj.name for obj in dropped_props(rig)]
    found = {
        f"No bone holds {quoted(dropped)} on the current frame, so that is left out.": dropped,
        f'"{rig.name}" has no mesh, so the file holds only bones.': not all_meshes_of(rig),
        f"Renders leave out {quoted(hidden)}, so the file holds only bones. Enable them and their collections.": hidden,
        "Files have no additive clips, so these hold whole poses. Make them additive in the engine.": (
            built.spec.additive
        ),
        "Bones outside the joint mask are keyed at rest. Mask them in the engine too.": not built.mask[1:].all(),
    }
    return [text for text, applies in found.items() if applies]
