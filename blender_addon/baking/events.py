"""Giving a baked action its events, as pose markers, and its curves."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.analysis.axes import tidy
from ...core.anim.clip import Channel, ValueCurve
from ...core.base.errors import BlendSpaceError
from ...core.space.events import EventsAndCurves
from ..adapter.action_checksums import CURVES
from ..adapter.markers import move_markers

_PREFIX = "motion_"  # So that no property of the user's, such as a "speed" that drives something, is taken over.


def add_to(action: Action, found: EventsAndCurves, first: int = 0) -> None:
    """Replace the action's markers with the events, counted from frame `first`, and store the curves on it.

    They are no F-curves, since Blender's FBX exporter passes over an action that keys a property which the rig lacks.
    """
    for marker in list(action.pose_markers):
        action.pose_markers.remove(marker)
    for event in found.events:
        action.pose_markers.new(event.name)
    move_markers(action, [first + event.frame for event in found.events])
    action[CURVES] = {name: values.astype(np.float32) for name, values in found.curves.items()}


def as_keys(found: EventsAndCurves) -> dict[Channel, ValueCurve]:
    """Return the curves as those of custom properties of the rig."""
    return {(f'["{_PREFIX}{name}"]', 0): ValueCurve(values, 0.0) for name, values in found.curves.items()}


def check_keyable(rig: Object) -> None:
    if rig.library or rig.override_library:
        raise BlendSpaceError(f'"{rig.name}" is linked, so it cannot get properties for curves. Turn Key Curves off.')


def add_properties(rig: Any, found: EventsAndCurves) -> None:
    for name in found.curves:
        if _PREFIX + name not in rig:
            rig[_PREFIX + name] = 0.0


def report(found: EventsAndCurves) -> list[dict[str, Any]]:
    return [{"name": name, "frame": tidy(frame)} for frame, name in found.events]
