"""What a baked shot remembers of how it was made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...core.space.fingerprint import fingerprint
from .. import cache
from ..adapter import curves, slots
from ..baking import naming
from ..cache import fingerprints
from ..editing.request_keys import keys_set_aside

SCENERY = ("path", "target", "ground")  # The options that name objects.


def remember(space: Any, name: str, verb: str, **options: Any) -> None:
    """Note on the new action `name` that the API's `verb` made it."""
    options = {key: getattr(value, "name", value) for key, value in options.items()}
    sliders = {axis.axis_name: axis.value for axis in space.axes}
    recipe = {"verb": verb, "options": options, "source": source_of(space, options), "point": sliders}
    naming.amend_mark(bpy.data.actions[name], recipe={**recipe, "keys": request_keys(space)})


def source_of(space: Any, options: Mapping[str, Any]) -> str:
    """Return a checksum of the space and the scenery."""
    scenery = [of_object(bpy.data.objects.get(str(options.get(key) or ""))) for key in SCENERY]
    return fingerprint([fingerprint(cache.compiled(space).spec), [axis.smoothing for axis in space.axes], scenery])


def request_keys(space: Any) -> str:
    """Return a checksum of the request's keys, even while a bake plays in their place."""
    rig, paths = space.id_data, [axis.path_from_id("value") for axis in space.axes]
    action = keys_set_aside(rig) or (rig.animation_data and rig.animation_data.action)
    own = {curve.data_path: curve for curve in slots.all_curves(action)} if action else {}
    return fingerprint([curves.points(own[path], "co") for path in paths if path in own])


def of_object(obj: Any) -> Any:
    if obj is None:
        return None
    action = obj.animation_data and obj.animation_data.action
    shape = []
    for spline in obj.data.splines if obj.type == "CURVE" else ():
        shape += [np.array([(*p.co, *p.handle_left, *p.handle_right) for p in spline.bezier_points])]
        shape += [np.array([point.co for point in spline.points]), np.array(spline.use_cyclic_u)]
    if obj.type == "MESH":
        shape.append(np.empty(3 * len(obj.data.vertices), np.float32))
        obj.data.vertices.foreach_get("co", shape[0])
    return fingerprints.of_keys(action) if action else np.array(obj.matrix_basis), shape
