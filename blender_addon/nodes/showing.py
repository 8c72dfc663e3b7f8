"""Posing a rig, and what it carries, from its graph's outcome. `preview.py` says when."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ...core.skeleton import OBJECT
from ..actions import extras
from ..actions.posing import Poser
from ..spaces import saved_pose
from . import carrying, running, watching
from .translating import pointed_at
from .tree import graph_of


def show(rig: Any, frame: float, edit: bool) -> None:
    if running.is_busy():
        return
    # Without a window there are no timers, and a script's many edits are worked out when it sets the frame.
    known = watching.outcome(rig, at_once=bpy.app.background and not edit)
    if known is None:
        return
    if known.result is None:
        stop(rig)
        return
    shot = known.result.shot
    take, skeleton = shot.take, shot.take.space.skeleton
    if set(skeleton.names[1:]) != set(rig.pose.bones.keys()):  # It waits for the next reading.
        return
    motion = shot.motion(frame, False)
    saved_pose.remember(rig, take.keyed[OBJECT], motion.extras)
    for channel, extra in motion.extras.items():
        extras.set_value(rig, channel, float(extra.values[0]))
    Poser(rig, skeleton, take.mask).apply(rig, motion.pose[0], take.keyed[OBJECT])
    held = pointed_at(graph_of(rig))
    for name, track in known.tracks.items():
        if obj := held.get(("OBJECT", name)):
            carrying.remember(rig, obj)
            track.apply(obj, shot.row(frame))


def stop(rig: Object) -> None:
    carrying.give_back(rig)
    saved_pose.restore(rig)
