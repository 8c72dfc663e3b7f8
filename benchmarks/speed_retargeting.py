"""Retargeting against the route of other add-ons: Copy Rotation constraints, and `nla.bake` of the same bones."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy
import speed_nla as nla
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.retargeting.retargeter import Retargeter, SourceTake, as_source, read_character
from blendspace.core.retarget.matching import match

TAKES = [f"16_{number}.bvh" for number in (15, 17, 21, 23, 27, 33, 35, 41)]


class Pair:
    """CMU's takes, and the Quaternius rig without its meshes and its own clips."""

    def __init__(self, data: Path) -> None:
        self.files = [data / "cmu_16_speed_turn" / name for name in TAKES]
        self.rig: Any = api.load_inputs([data / "rig_quaternius_ual"], patterns=["Walk_Loop"], fps=120).rig
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != self.rig])
        slots.assign(self.rig, None)
        self.source, self.actions = imported(self.files)
        take = SourceTake.read(self.source, self.actions[0])
        theirs, ours = as_source("CMU", [take], False), read_character(self.rig, "Rig", self.actions)
        self.retargeter = Retargeter(self.rig, theirs, ours, match(theirs, ours, {}), foot_lock=False)
        self.pairs = self.retargeter.match.pairs

    def ours_found(self) -> None:
        self.retargeter.write("Ours", SourceTake.read(self.source, self.actions[0]))

    def theirs_one(self) -> None:
        bake_constraints(self.rig, self.source, self.actions[0], self.pairs)

    def ours_all(self) -> None:
        api.retarget(self.source, self.actions, self.rig)

    def theirs_all(self) -> None:
        for action in self.actions:
            bake_constraints(self.rig, self.source, action, self.pairs)

    def ours_from_files(self) -> None:
        api.import_clips(self.rig, self.files)

    def theirs_from_files(self) -> None:
        source, actions = imported(self.files)
        for action in actions:
            bake_constraints(self.rig, source, action, self.pairs)
        bpy.data.objects.remove(source)


def imported(files: list[Path]) -> tuple[Any, list[Any]]:
    """Return one armature and its actions, by Blender's own importer."""
    sources = []
    for file in files:
        bpy.ops.import_anim.bvh(filepath=str(file))
        sources.append(bpy.context.object)
    actions = [source.animation_data.action for source in sources]
    bpy.data.batch_remove(sources[1:])
    slots.assign(sources[0], None)
    return sources[0], actions


def bake_constraints(rig: Any, source: Any, action: Any, pairs: Mapping[str, str]) -> None:
    """It matches no rest poses, scales nothing and locks no foot, and it keys only locations and rotations."""
    slots.assign(source, action)
    for row, (theirs, ours) in enumerate(pairs.items()):
        for kind in ("COPY_ROTATION", "COPY_LOCATION")[: 1 if row else 2]:
            constraint = rig.pose.bones[ours].constraints.new(kind)
            constraint.target, constraint.subtarget = source, theirs
    source.select_set(False)
    nla.select_bones(rig, set(pairs.values()))
    first, last = map(round, action.frame_range)
    options = {"visual_keying": True, "clear_constraints": True, "channel_types": {"LOCATION", "ROTATION"}}
    bpy.ops.nla.bake(frame_start=first, frame_end=last, only_selected=True, bake_types={"POSE"}, **options)
    bpy.ops.object.mode_set(mode="OBJECT")
    slots.assign(rig, None)
    slots.assign(source, None)
