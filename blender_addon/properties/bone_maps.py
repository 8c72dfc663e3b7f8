"""Which bones of other skeletons drive which of a rig's."""

from __future__ import annotations

from typing import Any

from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy.types import Context, PropertyGroup

from .property_kinds import bone_names, edited


def _picked(self: Any, context: Context) -> None:
    self.is_corrected = True
    edited(self)


class BonePair(PropertyGroup):
    """`name` is the source's bone, and `part` what that was found to be."""

    bone: StringProperty(
        name="Drives",
        description="The bone of this rig that it drives. Empty drives none",
        options=set(),
        update=_picked,
        search=bone_names,
    )
    part: StringProperty(options=set())
    is_corrected: BoolProperty(
        name="Corrected",
        description="Keep this pair. Turn it off to have it found again when clips are next retargeted",
        options=set(),
    )


class BoneMapSettings(PropertyGroup):
    rows: CollectionProperty(type=BonePair)
    active_row: IntProperty(name="Bone", min=0, options=set())
    at_rest: StringProperty(options=set())  # The main bones of the rig that nothing drove.
