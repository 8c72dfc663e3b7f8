"""A space's request on every frame, from its keys, drivers and NLA strips."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Action, AnimData

from ...core.space.space import BlendSpace
from .. import cache
from ..adapter import slots
from ..adapter.rig import scene_of
from ..adapter.scratch import alone, evaluated, visible_copy
from ..baking.naming import is_baked
from ..cache import fingerprints, revisions
from ..editing.request_keys import keys_set_aside, request_curves
from ..properties.spaces import BlendSpaceSettings
from .scene_geometry import driver_targets

_NOW = ("frame_current", "frame_current_final", "frame_float")


def needs_blender(space: Any) -> bool:
    """Return whether a driver or the NLA has a say in the request, so that only Blender can work it out."""
    animation = space.id_data.animation_data
    paths = {axis.path_from_id("value") for axis in space.axes} if animation else set()
    if not paths or any(driver.data_path in paths and not driver.mute for driver in animation.drivers):
        return bool(paths)
    return any(curve.data_path in paths for strip in _strips(animation) for curve in slots.all_curves(strip.action))


def is_animated(space: BlendSpaceSettings) -> bool:
    return bool(request_curves(space)) or needs_blender(space)


@contextmanager
def resumed(space: Any) -> Iterator[None]:
    """While a bake has taken the place of the request's keys, put them back, so that baking again finds them."""
    rig = space.id_data
    own, animation = keys_set_aside(rig), rig.animation_data
    if not own or animation.use_tweak_mode or not is_baked(animation.action):
        yield
        return
    playing, slot = animation.action, getattr(animation, "action_slot", None)
    slots.assign(rig, own)
    try:
        yield
    finally:
        slots.assign(rig, playing, slot)


def span(space: Any) -> tuple[int, int]:
    """Return the frames between which the request is played: the scene's, the one before, and all of its keys."""
    scene = scene_of(space.id_data)
    ends = [end for curve in request_curves(space).values() for end in curve.range()[:]]
    return math.floor(min([scene.frame_start - 1, *ends])), math.ceil(max([scene.frame_end, *ends]))


def signature(space: Any) -> Hashable:
    """Return a value that changes with the request's keys, drivers and strips, and with the sliders that have none."""
    animation, curves = space.id_data.animation_data, request_curves(space)
    by_blender = needs_blender(space)
    still = tuple(axis.value for index, axis in enumerate(space.axes) if index not in curves and not by_blender)
    keys = fingerprints.of_curves(list(curves.values()))
    others = [(driver.data_path, driver.driver.expression) for driver in animation.drivers] if by_blender else []
    strips = (
        [(s.action.name, s.frame_start, s.frame_end, s.blend_type) for s in _strips(animation)] if by_blender else []
    )
    actions = revisions.of([Action]) if by_blender else 0  # A driver may read whatever any keys move.
    return still, keys, actions, tuple(others), tuple(strips), tuple(axis.smoothing for axis in space.axes)


def sample(space: Any, built: BlendSpace, frames: Sequence[int]) -> np.ndarray:
    """Return the (frames, axes) request in core units. With `needs_blender`, it evaluates a scene for each frame."""
    requests = np.tile(cache.requested(space, built), (len(frames), 1))
    if not needs_blender(space):
        for index, curve in request_curves(space).items():
            requests[:, index] = np.array([curve.evaluate(frame) for frame in frames]) * built.axes[index].kind.in_core
        return requests
    with visible_copy(space.id_data) as copy, alone(copy, scene_of(space.id_data)) as scene:
        for target in (target for target in driver_targets(copy) if target.data_path in _NOW):
            if target.id == scene_of(space.id_data):  # That scene stays on its frame.
                target.id = scene
        for row, frame in enumerate(frames):
            requests[row] = cache.requested(evaluated(copy, scene, frame).path_resolve(space.path_from_id()), built)
    return requests


def smoothing(space: BlendSpaceSettings) -> np.ndarray:
    return np.array([axis.smoothing for axis in space.axes])


def _strips(animation: AnimData) -> list[Any]:
    tracks = [track for track in animation.nla_tracks if not track.mute] if animation.use_nla else []
    return [strip for track in tracks for strip in track.strips if strip.action and not strip.mute]
