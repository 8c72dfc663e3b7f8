"""What the In-between panel saves on a rig."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Action, PropertyGroup

from ...core.inbetween.filling import MAX_GAP, MAX_VARIATION


def _frame(name: str, description: str) -> Any:
    return IntProperty(name=name, description=description, options=set())


def _switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set())


class InbetweenSettings(PropertyGroup):
    model: StringProperty(
        name="Model",
        description="A file from `blendspace inbetween train`. Without one, gaps are eased and the feet step",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set(),
    )
    variation: FloatProperty(
        name="Variation",
        description="How far the model may stray from its likeliest motion. It was trained with 0.5",
        min=0,
        max=MAX_VARIATION,
        soft_max=2,
        options=set(),
    )
    seed: IntProperty(name="Seed", description="Each gives another variation", min=0, options=set())
    foot_lock: _switch("Plant Feet", "Hold the feet that are down, and lift those that step", True)
    replace: _switch("Replace", "Fill the action itself, and not a copy")
    first: PointerProperty(type=Action, name="From", description="The action that plays first")
    second: PointerProperty(type=Action, name="To", description="The action that follows it")
    frames: IntProperty(
        name="Frames", description="How many lie between the two", default=12, min=1, max=MAX_GAP, options=set()
    )
    use_exit: _switch("Exit", "Leave the first action on this frame, and not on its last")
    exit: _frame("Exit", "The last frame of the first action that plays")
    use_entry: _switch("Entry", "Enter the second action on this frame, and not where it fits best")
    entry: _frame("Entry", "The first frame of the second action that plays")
