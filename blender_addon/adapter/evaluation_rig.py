"""Blender's own evaluation of a rig, constraints and drivers included, without touching the user's scene."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Action, Object, Scene

from ...core.anim.clip import Channel
from ...core.anim.motion import Motion
from ...core.anim.shape_keys import shape_key_of
from ...core.anim.skeleton import Skeleton
from . import slots, value_curves
from .dependents import dependents, relink
from .posing import Poser
from .rig import scene_of, to_metres
from .scratch import alone, evaluated, temporary


class EvaluationRig:
    """A copy of a rig, alone in a scene of its own."""

    def __init__(self, rig: Object, copy: Object, scene: Scene, skeleton: Skeleton) -> None:
        self.copy, self.scene, self._skeleton = copy, scene, skeleton
        self._to_metres = to_metres(scene_of(rig))
        self._poser = Poser(copy, skeleton)

    def play(self, action: Action, slot: Any, frames: np.ndarray, rests: Mapping[Channel, float]) -> np.ndarray:
        """Return (frames, nodes, 4, 4) world matrices of `action`, played alone from rest."""
        self._poser.apply(self.copy, self._skeleton.rest)
        for channel, rest in rests.items():
            value_curves.set_value(self.copy, channel, rest)
        slots.assign(self.copy, action, slot)
        # The first frame is played twice, because a keyed rotation mode overwrites the rotation as it takes effect.
        return self._to_metres @ np.array([self._matrices(frame) for frame in (frames[0], *frames)][1:])

    def show(self, motion: Motion) -> np.ndarray:
        """Return (frames, nodes, 4, 4) world matrices of `motion`, with no action playing."""
        self.copy.animation_data.action = None  # type: ignore[union-attr]
        curves, matrices = {c: curve for c, curve in motion.curves.items() if not shape_key_of(c[0])}, []
        for frame in range(len(motion.pose)):
            for channel, curve in curves.items():
                value_curves.set_value(self.copy, channel, float(curve.values[frame]))
            self._poser.apply(self.copy, motion.pose[frame])
            matrices.append(self._matrices(frame))
        return self._to_metres @ np.array(matrices)

    def _matrices(self, frame: float) -> np.ndarray:
        posed = evaluated(self.copy, self.scene, frame)
        flat = np.empty(16 * (len(self._skeleton) - 1), np.float32)
        posed.pose.bones.foreach_get("matrix", flat)
        bones = flat.reshape(-1, 4, 4).transpose(0, 2, 1)[self._poser.bone_rows]
        placement = np.array(posed.matrix_world)
        return np.concatenate([placement[None], placement @ bones])


@contextmanager
def evaluation_rig(rig: Any, skeleton: Skeleton) -> Iterator[EvaluationRig]:
    """Yield an `EvaluationRig` for `rig`, and remove every trace of it afterwards."""
    copies = {obj: obj.copy() for obj in (rig, *dependents(rig))}
    posable = [rig.data.copy()] if rig.data.pose_position == "REST" else []
    with temporary(*copies.values(), *posable) as (copy, *_), alone(copy, scene_of(rig)) as scene:
        relink(copies)
        for armature in posable:
            copy.data, armature.pose_position = armature, "POSE"
        # Blender does not pose a hidden rig. A driver has the last word, even over keys that hide it.
        copy.hide_viewport = False
        copy.driver_remove("hide_viewport")
        copy.driver_add("hide_viewport").driver.expression = "0"
        animation = copy.animation_data
        animation.use_tweak_mode = animation.use_nla = False
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
        yield EvaluationRig(rig, copy, scene, skeleton)
