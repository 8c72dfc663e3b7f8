"""Making the actions of an imported rig play on another one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.anim.clip import Channel, Clip
from ...core.anim.skeleton import Skeleton
from ...core.base.errors import quoted, unknown_name
from ...core.base.progress import Steps
from ...core.retarget.matching import SAME_SKELETON, Character, MismatchError, match
from ...core.retarget.same_skeleton import SkeletonCopy, bare_names, match_names
from ..adapter import curves, slots, value_curves
from ..adapter.rig import needs_blender, owners, read_skeleton, rotation_property
from ..cache import saved_pose
from ..retargeting import bone_maps
from ..retargeting.retargeter import Retargeter, SourceTake, as_source, read_character
from .blend_files import choose_rig
from .importers import Imported
from .timing import key_rate, retime


class RetargetedNote(str):
    """Says that clips were retargeted, which is no news to someone who asked for that."""


@dataclass(eq=False)
class ImportedTake:
    """An action for the rig, and the frames a second for which its keys are timed."""

    action: Action
    rate: float
    foreign: SourceTake | None = None  # until it is retargeted, while `action` is still the other skeleton's
    retargeter: Retargeter | None = None  # what matched its skeleton to the rig


@dataclass(eq=False)
class _Family:
    """The takes of one other skeleton. Together they show more of it than any one does."""

    skeleton: Skeleton
    is_constrained: bool
    takes: list[tuple[Path, ImportedTake]] = field(default_factory=list)


class Merger:
    """Collects takes for `rig`, which is left alone until `finish`."""

    def __init__(self, rig: Object, label: str, bone_map: bone_maps.GivenMap = None, foot_lock: bool = True) -> None:
        self.rig, self._label, self._foot_lock = rig, label, foot_lock
        self.skeleton = read_skeleton(rig)
        self._given = bone_maps.as_pairs(rig, bone_map)
        self._unknown, self._bones_seen = set(self._given), dict[str, None]()
        self._families: list[_Family] = []
        self._files: dict[Retargeter, list[str]] = {}
        self._sources: dict[Retargeter, Character] = {}

    def closest_rig(self, objects: Sequence[Object], path: Path) -> Object:
        """Return the armature among `objects` that has the rig's bones, or else the likeliest character."""
        ours, shared = set(bare_names(self.skeleton.names)), {}
        for obj in (obj for obj in objects if obj.type == "ARMATURE"):
            theirs = bare_names(obj.data.bones.keys())  # type: ignore[union-attr]
            count = len(ours.intersection(theirs))
            shared[obj] = count * (count > 0.8 * min(len(theirs), len(ours) - 1) and count > 2)
        best = [obj for obj, count in shared.items() if count == max(shared.values())]
        best = [obj for obj in best if not obj.library] or best  # An override comes with the rig that it overrides.
        # An object that arrives under a name that is taken gets a number.
        best = [obj for obj in best if shared[obj] and obj.name.rpartition(".")[0] == self.rig.name] or best
        return choose_rig([obj for obj in objects if obj in best or obj.type != "ARMATURE"], "", path)

    def merge(self, imported: Imported, actions: Sequence[Action]) -> list[ImportedTake]:
        """Return a take for each of `actions`: itself if it can be. Another skeleton's wait for `retarget`."""
        source, is_constrained = read_skeleton(imported.rig), needs_blender(imported.rig)
        for action in actions:
            slots.keep_slot(action, slots.choose_slot(action, imported.rig), self.rig)
        self._bones_seen |= dict.fromkeys(source.names[1:])
        self._unknown = {name for name in self._unknown if not bone_maps.for_skeleton({name: ""}, source.names)}
        copy = _as_one(source, self.skeleton)
        if copy is None or self._corrections(source):
            return [self._wait(imported, self._read(imported, action, True), is_constrained) for action in actions]
        theirs = Character(imported.path.name, source, is_constrained=is_constrained)
        ours = Character(self._label, self.skeleton, is_constrained=needs_blender(self.rig))
        retargeter = Retargeter(self.rig, theirs, ours, match(theirs, ours, {}))
        self._files[retargeter] = [imported.path.name]
        as_it_is = (
            _modes(imported.rig, source) == _modes(self.rig, self.skeleton) and ours.is_constrained >= is_constrained
        )
        takes = []
        for action in actions:
            channels = {(curve.data_path, curve.array_index) for curve in slots.all_curves(action)}
            if as_it_is and copy.plays_unchanged(self._keys_object(channels)):
                described = {path: value_curves.describe_custom(imported.rig, path) for path, _ in channels}
                retargeter.customs |= {path: custom for path, custom in described.items() if custom}
                takes.append(ImportedTake(action, imported.rate, None, retargeter))
            else:
                take = self._read(imported, action)
                assert take.foreign
                takes.append(ImportedTake(retargeter.write(".take", take.foreign), take.rate, None, retargeter))
        return takes

    def retarget(self, optional: Collection[Path]) -> Steps[dict[Path, MismatchError]]:
        """Give the waiting takes actions of the rig. Return why not, for the `optional` files that get none."""
        if self._unknown:
            raise unknown_name("bone in the clips, as the bone map has it,", min(self._unknown), self._bones_seen)
        waiting = [take for family in self._families for _, take in family.takes]
        if not waiting:
            return {}
        with saved_pose.as_the_user_left_it(self.rig):
            target = read_character(self.rig, self._label, [take.action for take in waiting])
        unfit, done = dict[Path, MismatchError](), 0
        for family in self._families:
            files = list(dict.fromkeys(path for path, _ in family.takes))
            foreign = [_named(take) for _, take in family.takes]
            source = as_source(files[0].name, foreign, family.is_constrained)
            try:
                found = match(source, target, self._corrections(source.rig))
            except MismatchError as error:
                if not set(files) <= set(optional):
                    raise
                unfit |= dict.fromkeys(files, error)
                continue
            retargeter = Retargeter(self.rig, source, target, found, self._foot_lock)
            self._files[retargeter], self._sources[retargeter] = [path.name for path in files], source
            for (_, take), own in zip(family.takes, foreign, strict=True):
                yield "Retargeting", done, len(waiting)
                name, made = take.action.name, retargeter.write(".take", own)
                bpy.data.actions.remove(take.action)
                take.action, made.name, take.foreign, take.retargeter, done = made, name, None, retargeter, done + 1
        yield "Retargeting", len(waiting), len(waiting)
        return unfit

    def finish(self) -> list[str]:
        """Give the rig its bone maps and the custom properties that its new actions key, and return the warnings."""
        notes, done = defaultdict[str, list[str]](list), []
        for retargeter, files in self._files.items():
            retargeter.give_customs()
            for note in retargeter.notes:
                notes[note] += files
            if retargeter.match.is_retargeted:
                source = self._sources[retargeter]
                corrections = self._corrections(source.rig)
                bone_maps.save(
                    self.rig, source.label, source.rig.names, retargeter.match, corrections, retargeter.at_rest
                )
                said = f'Retargeted to "{self.rig.name}", with travel scaled by {retargeter.scale:.3g}.'
                done.append(RetargetedNote(f"{quoted(files, 3)}: {said}"))
        return [*done, *(f"{quoted(files, 3)}: {note}" for note, files in notes.items())]

    def _corrections(self, source: Skeleton) -> dict[str, str]:
        return bone_maps.saved_corrections(self.rig, source.names) | bone_maps.for_skeleton(self._given, source.names)

    @staticmethod
    def _read(imported: Imported, action: Action, is_foreign: bool = False) -> ImportedTake:
        # Reading takes a sample a frame, so first put a frame on every key. Feet are planted only on those frames.
        keys = key_rate(action, imported.rate, imported.stated_rate or imported.rate)
        rate = max(keys, imported.rate) if keys and (keys < 10 or is_foreign) else keys or 2 * imported.rate
        retime(action, imported.rate, rate)
        return ImportedTake(action, rate, SourceTake.read(imported.rig, action, rate))

    def _wait(self, imported: Imported, take: ImportedTake, is_constrained: bool) -> ImportedTake:
        assert take.foreign
        for family in self._families:
            if family.is_constrained == is_constrained and (clip := _on_skeleton(take.foreign.clip, family.skeleton)):
                take.foreign = replace(take.foreign, clip=clip)
                break
        else:
            self._families.append(family := _Family(take.foreign.clip.skeleton, is_constrained))
        family.takes.append((imported.path, take))
        return take

    def _keys_object(self, channels: set[Channel]) -> list[bool]:
        names = ["location", rotation_property(self.rig.rotation_mode), "scale"]
        return [all((name, index) in channels for index in range(len(getattr(self.rig, name)))) for name in names]


def _as_one(source: Skeleton, target: Skeleton) -> SkeletonCopy | None:
    """Return the way from one skeleton to another, if they are the same."""
    sources = match_names(source, target)
    copy = None if sources is None else SkeletonCopy(source, target, sources)
    return copy if copy and copy.misfit() < SAME_SKELETON else None


def _on_skeleton(clip: Clip, skeleton: Skeleton) -> Clip | None:
    """Return `clip` as one of `skeleton`, if that is its own but for its rest pose."""
    copy = _as_one(clip.skeleton, skeleton) if clip.skeleton.names == skeleton.names else None
    if copy is None or copy.resize != 1:
        return None
    if copy.plays_unchanged(clip.keyed[0].tolist()):
        return replace(clip, skeleton=skeleton)
    if clip.evaluated is not None:
        return None
    pose, keyed = copy.convert(clip.world, clip.keyed)
    return replace(clip, skeleton=skeleton, pose=pose, keyed=keyed)


def _named(take: ImportedTake) -> SourceTake:
    """Return the take with the name that its action has been given since it was read, which hints at what it is."""
    assert take.foreign
    return replace(take.foreign, clip=replace(take.foreign.clip, name=take.action.name))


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
