"""Blender's own route to a blend, and the cost of only writing its keys: what benchmarks/speed.py compares with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import bpy
import numpy as np

Keys = list[tuple[str, str, int, np.ndarray]]  # each curve's group, path, index and flat "co"


def curves_of(action: Any) -> list[Any]:
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    return [curve for bag in action.layers[0].strips[0].channelbags for curve in bag.fcurves]


def stack_strips(rig: Any, clips: Mapping[str, Any], blend: Mapping[str, Any], cycles: int = 1) -> None:
    """Play a blend's weighted mean in the NLA: a strip for each clip with weight, stretched to the blend's cycle."""
    clear_strips(rig)
    total = 0.0
    for name, weight in blend["weights"].items():
        action, first, last = clips[name]
        strip = rig.animation_data.nla_tracks.new().strips.new(name, 0, action)
        strip.action_frame_start, strip.action_frame_end = first, last
        strip.scale, strip.repeat = blend["frames"] / (last - first), cycles
        total += weight
        strip.use_animated_influence = True
        influence = strip.fcurves[0].keyframe_points
        influence.clear()
        influence.insert(0, weight / total)


def clear_strips(rig: Any) -> None:
    animation = rig.animation_data_create()
    animation.action = None
    for track in list(animation.nla_tracks):
        animation.nla_tracks.remove(track)


def select_bones(rig: Any, names: Collection[str]) -> None:
    bpy.context.view_layer.objects.active = rig
    rig.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in names


def usual_kinds(channels: Collection[tuple[str, int]]) -> set[str]:
    """Return those of "LOCATION", "ROTATION" and "SCALE" that most bones key. `nla.bake` cannot choose by bone."""
    counts = Counter(path.rpartition(".")[2].partition("_")[0].upper() for path, index in channels if index == 0)
    return {kind for kind, count in counts.items() if count > max(counts.values()) / 2}


def bake_strips(frames: int, kinds: set[str]) -> None:
    """Bake the selected bones with the cheapest settings: no visual keying, cleaning, bendy bones or properties."""
    bpy.ops.nla.bake(
        frame_start=0,
        frame_end=frames,
        only_selected=True,
        bake_types={"POSE"},
        channel_types=kinds,
    )


def keys_of(action: Any) -> Keys:
    keys = []
    for curve in curves_of(action):
        flat = np.empty(2 * len(curve.keyframe_points), np.float32)
        curve.keyframe_points.foreach_get("co", flat)
        keys.append((curve.group.name, curve.data_path, curve.array_index, flat))
    return keys


def write_keys(keys: Keys) -> None:
    """Write ready-made linear keys into a new action, curve by curve."""
    bag = action = bpy.data.actions.new("Floor")
    if bpy.app.version >= (4, 4):
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        bag = strip.channelbag(action.slots.new("OBJECT", "Floor"), ensure=True)
    groups = {name: bag.groups.new(name) for name in dict.fromkeys(group for group, *_ in keys)}
    linear = np.ones(len(keys[0][3]) // 2, np.int32)
    for group, path, index, flat in keys:
        curve = bag.fcurves.new(path, index=index)
        curve.group = groups[group]
        points = curve.keyframe_points
        points.add(len(linear))
        points.foreach_set("co", flat)
        points.foreach_set("interpolation", linear)
        curve.update()
