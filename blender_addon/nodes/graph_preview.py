"""Posing a rig, and what it carries, from its graph's outcome. `preview.py` says when."""

from __future__ import annotations

from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.skeleton import OBJECT
from ..adapter import value_curves
from ..adapter.posing import Poser
from ..cache import saved_pose
from ..properties.graph import VERSION
from . import attachments, outcome_cache, running
from .conversion import pointed_at
from .tree import graph_of


def show(rig: Any, frame: float, edit: bool) -> None:
    if running.busy or graph_of(rig).version > VERSION:
        return
    # Without a window there are no timers, and a script's many edits are worked out when it sets the frame.
    known = outcome_cache.outcome(rig, at_once=bpy.app.background and not edit)
    if known is None:
        return
    if known.result is None:
        stop(rig)
        return
    shot = known.result.shot
    sequence, skeleton = shot.sequence, shot.sequence.space.skeleton
    if set(skeleton.names[1:]) != set(rig.pose.bones.keys()):  # It waits for the next reading.
        return
    held = pointed_at(graph_of(rig))
    carried = {held["OBJECT", name]: keys for name, keys in known.carried.items() if ("OBJECT", name) in held}

    def shown() -> object:
        return frame, np.array([obj.matrix_basis for obj in carried]).tobytes()

    # Posing makes the cache check the rig, and that check counts as an edit: this ends the round.
    if edit and known.shown == shown() and known.poser and known.poser.is_shown(rig):
        return
    motion = shot.motion(frame, False)
    saved_pose.remember(rig, sequence.keyed[OBJECT], motion.curves, compress(skeleton.names, sequence.mask))
    for channel, curve in motion.curves.items():
        value_curves.set_value(rig, channel, float(curve.values[0]))
    known.poser = Poser(rig, skeleton, sequence.mask)
    known.poser.apply(rig, motion.pose[0], sequence.keyed[OBJECT])
    for obj, keys in carried.items():
        attachments.remember(rig, obj)
        keys.apply(obj, shot.row(frame))
    known.shown = shown()


def stop(rig: Object) -> None:
    attachments.give_back(rig)
    saved_pose.restore(rig)
