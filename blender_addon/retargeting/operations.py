"""Retargeting between two rigs of the open file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.base.errors import BlendSpaceError, unknown_name
from ...core.base.progress import Progress, Steps, finish
from ...core.retarget.matching import match
from ..adapter.rig import frame_rate, needs_blender, scene_of
from ..cache import saved_pose
from . import bone_maps
from .retargeter import Retargeter, SourceTake, as_source, read_character


def retarget(
    source: Object,
    actions: Sequence[Action],
    target: Object,
    *,
    bone_map: bone_maps.GivenMap = None,
    foot_lock: bool = True,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Give the rig `target` a new action for each of the `actions` of the rig `source`, which stay as they are."""
    return finish(retarget_steps(source, actions, target, bone_map, foot_lock), progress)


def retarget_steps(
    source: Any, actions: Sequence[Action], target: Object, bone_map: bone_maps.GivenMap, foot_lock: bool
) -> Steps[dict[str, Any]]:
    """As `retarget`, an action at a time. A failure adds nothing."""
    if source == target:
        raise BlendSpaceError(f'"{target.name}" is both the source and the target. Choose the rig that has the clips.')
    if not actions:
        raise BlendSpaceError(f'There is nothing to retarget. Choose some actions of "{source.name}".')
    with saved_pose.as_the_user_left_it(target):
        ours = read_character(target, target.name, actions)
    given, takes = bone_maps.as_pairs(target, bone_map), list[SourceTake]()
    for done, action in enumerate(actions):
        yield "Reading actions", done, len(actions)
        with saved_pose.as_the_user_left_it(source):
            take = SourceTake.read(source, action)
        takes.append(replace(take, clip=replace(take.clip, skeleton=(takes[0] if takes else take).clip.skeleton)))
    theirs = as_source(source.name, takes, needs_blender(source), source)
    for name in given:
        if not bone_maps.for_skeleton({name: ""}, theirs.rig.names):
            raise unknown_name(f'bone of "{source.name}", as the bone map has it,', name, theirs.rig.names[1:])
    corrections = bone_maps.saved_corrections(target, theirs.rig.names) | bone_maps.for_skeleton(
        given, theirs.rig.names
    )
    retargeter, made = Retargeter(target, theirs, ours, match(theirs, ours, corrections), foot_lock), list[Action]()
    try:
        for take in takes:
            yield "Retargeting", len(made), len(takes)
            made.append(retargeter.write(f"{take.action.name} ({target.name})", take))
        yield "Retargeting", len(made), len(takes)
    except BaseException:
        bpy.data.batch_remove(made)
        raise
    retargeter.give_customs()
    bone_maps.save(target, source.name, theirs.rig.names, retargeter.match, corrections, retargeter.at_rest)
    rate = frame_rate(scene_of(target))
    return {
        "actions": [retargeter.report(new, old.name, rate) for new, old in zip(made, actions, strict=True)],
        "map": retargeter.match.pairs,
        "warnings": retargeter.notes,
    }
