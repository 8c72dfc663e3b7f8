"""Making the actions of an imported rig play on another one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.anim.clip import Channel
from ...core.anim.skeleton import Skeleton
from ...core.base.errors import quoted
from ...core.retarget.same_skeleton import Retargeter, bare_names, match_bones
from ..adapter import curves, slots, value_curves
from ..adapter.reading import Source, sample_clips
from ..adapter.rig import needs_blender, owners, read_skeleton, rotation_property
from ..adapter.writing import write_action
from .blend_files import choose_rig
from .importers import Imported
from .timing import key_rate, retime

_MISFIT = 0.05  # Of the limbs' length. Past this, feet visibly slide.


@dataclass(frozen=True)
class ImportedTake:
    """An action that plays on the rig, and the frames a second for which its keys are timed."""

    action: Action
    rate: float


class Merger:
    """Collects takes for `rig`, which is left alone until `finish`."""

    def __init__(self, rig: Object, label: str) -> None:
        self.rig, self._label = rig, label
        self.skeleton = read_skeleton(rig)
        self._notes: dict[str, list[str]] = defaultdict(list)  # Each warning, and the files that it is about.
        self._properties: dict[str, value_curves.Custom] = {}

    def closest_rig(self, objects: Sequence[Object], path: Path) -> Object:
        """Return the armature among `objects` that shares most bones with the rig."""
        ours = set(bare_names(self.skeleton.names))
        shared = {
            obj: len(ours.intersection(bare_names(obj.data.bones.keys())))  # type: ignore[union-attr]
            for obj in objects
            if obj.type == "ARMATURE"
        }
        best = [obj for obj, count in shared.items() if count == max(shared.values())]
        best = [obj for obj in best if not obj.library] or best  # An override comes with the rig that it overrides.
        # An object that arrives under a name that is taken gets a number.
        best = [obj for obj in best if obj.name.rpartition(".")[0] == self.rig.name] or best
        return choose_rig([obj for obj in objects if obj in best or obj.type != "ARMATURE"], "", path)

    def merge(self, imported: Imported, actions: Sequence[Action]) -> list[ImportedTake]:
        """Return a sequence for each of `actions`: the action itself if it can be, or else a new one."""
        source = read_skeleton(imported.rig)
        match = match_bones(source, self.skeleton, str(imported.path), self._label)
        retargeter = Retargeter(source, self.skeleton, match)
        if match.missing:
            self._note(imported, f"No keys for the rig's {quoted(match.missing)}, which will stay at rest.")
        if match.extra:
            self._note(imported, f"The rig has no {quoted(match.extra)}, so those keys are left out.")
        if retargeter.resize != 1:
            self._note(
                imported,
                f"The skeleton is in another unit than the rig, so its motion was scaled by {retargeter.resize:.3g}.",
            )
        if retargeter.misfit > _MISFIT:
            self._note(imported, "The proportions or rest pose differ from the rig's, so feet may slide.")

        renames = {
            slots.bone_path(source.names[origin]): slots.bone_path(name)
            for name, origin in zip(self.skeleton.names[1:], match.sources[1:], strict=True)
            if origin >= 0
        }
        # The rig's own constraints would act a second time on bones that had been baked with them.
        bake = needs_blender(imported.rig) and not needs_blender(self.rig)
        modes = _modes(imported.rig, source) == _modes(self.rig, self.skeleton)
        takes = []
        for action in actions:
            slots.keep_slot(action, slots.choose_slot(action, imported.rig), self.rig)
            channels = {(curve.data_path, curve.array_index) for curve in slots.all_curves(action)}
            for path in {path for path, _ in channels if path.endswith('"]')}:
                renamed, custom = _renamed(path, renames), value_curves.describe_custom(imported.rig, path)
                if renamed and custom:
                    self._properties.setdefault(renamed, custom)
            if modes and not bake and retargeter.plays_unchanged(self._keys_object(channels)):
                takes.append(ImportedTake(action, imported.rate))
            else:
                takes.append(self._retarget(imported, action, retargeter, renames, bake))
        return takes

    def _note(self, imported: Imported, warning: str) -> None:
        self._notes[warning].append(imported.path.name)

    def finish(self) -> list[str]:
        """Give the rig the custom properties that its new actions key, and return the warnings."""
        for path, custom in self._properties.items():
            value_curves.ensure_custom(self.rig, path, custom)
        return [f"{quoted(files, 3)}: {warning}" for warning, files in self._notes.items()]

    def _retarget(
        self, imported: Imported, action: Action, retargeter: Retargeter, renames: dict[str, str], bake: bool
    ) -> ImportedTake:
        # Reading takes a sample a frame, so first put a frame on every key.
        keys = key_rate(action, imported.rate, imported.stated_rate or imported.rate)
        rate = max(keys, imported.rate) if keys and keys < 10 else keys or 2 * imported.rate
        retime(action, imported.rate, rate)
        (clip,) = sample_clips(imported.rig, [Source(action)])
        pose, keyed = retargeter.convert(clip.world if bake else clip.unconstrained, clip.keyed)
        kept = {
            (renamed, index): curve
            for (path, index), curve in clip.curves.items()
            if (renamed := _renamed(path, renames))
            and (renamed in self._properties or value_curves.get_value(self.rig, (renamed, index)) is not None)
        }
        frames = np.linspace(action.frame_range[0], action.frame_range[1], len(clip))
        made = write_action(".take", self.rig, self.skeleton, pose, keyed, kept, frames)
        for marker in action.pose_markers:
            made.pose_markers.new(marker.name).frame = marker.frame
        for name, value in action.items():
            made[name] = value
        return ImportedTake(made, rate)

    def _keys_object(self, channels: set[Channel]) -> list[bool]:
        names = ["location", rotation_property(self.rig.rotation_mode), "scale"]
        return [all((name, index) in channels for index in range(len(getattr(self.rig, name)))) for name in names]


def has_same_keys(first: Action, second: Action) -> bool:
    ours, theirs = (
        {(curve.data_path, curve.array_index): curves.points(curve, "co") for curve in slots.all_curves(action)}
        for action in (first, second)
    )
    return ours.keys() == theirs.keys() and all(
        keys.shape == theirs[channel].shape and np.allclose(keys, theirs[channel], atol=1e-4)
        for channel, keys in ours.items()
    )


def _modes(rig: Object, skeleton: Skeleton) -> dict[str, Any]:
    return {name: owner.rotation_mode for name, owner in zip(skeleton.names, owners(rig, skeleton), strict=True)}


def _renamed(path: str, renames: dict[str, str]) -> str:
    """Return a data path as it is on the rig, or "" if it belongs to a bone that the rig lacks."""
    bone = slots.bone_of(path)
    if not bone:
        return path
    return renames[bone] + path.removeprefix(bone) if bone in renames else ""
