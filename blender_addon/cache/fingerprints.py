"""Checksums that tell whether an action or a rig has changed. Blender announces edits only loosely."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.anim.skeleton import Skeleton
from ..adapter import curves, shape_keys, slots
from ..adapter.curve_arrays import CurveArrays, CurveReader
from ..adapter.dependents import drivers_of, is_self_contained
from ..adapter.reading import MAX_FRAMES, Source
from ..adapter.writing import Keys

_POSING = re.compile("ik_|bbone|inherit|envelope|radius|relative_parent")  # A bone's settings that constraints go by.


def of_keys(action: Action) -> int:
    """Return a checksum of where the keys are. It is the same in every Blender, so it may be stored."""
    listed = [curve for one in (action, *shape_keys.companions(action).values()) for curve in slots.all_curves(one)]
    listed.sort(key=lambda curve: (curve.data_path, curve.array_index))
    return zlib.crc32(curves.key_values([curve.keyframe_points for curve in listed], "co").data)


def of_written(keys: Keys, action: Action) -> int:
    """Return what `of_keys` gives for the `action` that `keys` were written to, mostly without reading it back."""
    return of_keys(action) if keys.shapes else zlib.crc32(keys.points[_in_order(keys.curves)].data)


@lru_cache(maxsize=1)
def _in_order(listed: tuple[Any, ...]) -> np.ndarray:
    return np.array(sorted(range(len(listed)), key=lambda row: listed[row].channel), int)


def of_source(source: Source, rig: Object, read_curves: CurveReader) -> int:
    """Return a checksum of how `source` plays on `rig`. Edits elsewhere in a long take do not count."""
    first, last = source.frames or (0.0, -1.0)
    frames = curves.frames_between(first, last) if 0 <= last - first <= MAX_FRAMES else None
    own = read_curves(source.action, slots.choose_slot(source.action, rig, source.slot)).checksum(frames)
    shapes = shape_keys.curves_with(source.action, rig)
    return hash((own, *shapes, of_curves(list(shapes.values())))) if shapes else own


def of_curves(listed: Sequence[FCurve]) -> int:
    return CurveArrays(listed).checksum()


def of_rig(rig: Object, skeleton: Skeleton) -> int:
    """Return a checksum of the rest pose and the constraints, but not of where the object is."""
    arrays = [skeleton.offsets, skeleton.location_axes, skeleton.parents, skeleton.hinged, skeleton.deforms]
    holders: list[Any] = [rig, *rig.pose.bones]  # type: ignore[union-attr]
    setup = [(holder.rotation_mode, [(c.type, c.enabled) for c in holder.constraints]) for holder in holders]
    return hash((skeleton.names, repr(setup), skeleton.delta_scale.tobytes(), *(array.tobytes() for array in arrays)))


def of_constraints(rig: Any) -> int | None:
    """Return a checksum of all that constraints and drivers go by, or None if they read more than the rig."""
    if not is_self_contained(rig):
        return None
    pose, drivers = rig.pose, drivers_of(rig)
    found: list[Any] = [pose.ik_solver, pose.ik_param and _settings(pose.ik_param), of_curves(drivers)]
    for bones in (rig.data.bones, pose.bones):
        found += _values(
            bones, [one.identifier for one in bones[0].bl_rna.properties if _POSING.search(one.identifier)]
        )
    for owner in (rig, *pose.bones):
        found.append([_settings(one) for c in owner.constraints for one in (c, *getattr(c, "targets", ()))])
    for curve in drivers:
        targets = [target for variable in curve.driver.variables for target in variable.targets]
        found += [curve.data_path, curve.array_index, curve.mute]
        found += map(_settings, (curve.driver, *curve.driver.variables, *targets))
        found += [_resolved(target) for target in targets if target.id and target.data_path]
    return hash(repr(found))


def _settings(struct: Any) -> list[Any]:
    names = [about.identifier for about in struct.bl_rna.properties if not about.is_readonly]
    return [type(struct).__name__, _values([struct], [name for name in names if name not in curves.VIEW])]


def _values(structs: Iterable[Any], names: Sequence[str]) -> list[Any]:
    return [_whole(getattr(struct, name)) for struct in structs for name in names]


def _resolved(target: Any) -> Any:
    try:
        return _whole(target.id.path_resolve(target.data_path))
    except ValueError:  # Blender reads a broken path as 0.
        return None


def _whole(value: Any) -> Any:
    """Blender's arrays print only where they are from."""
    return value[:] if type(value).__name__ in ("bpy_prop_array", "IDPropertyArray") else value
