"""An example of a space, with its markers and its position."""

from __future__ import annotations

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Context, PropertyGroup

from ...core.space.spec import MAX_EXTRAPOLATION, MAX_PLAYBACK_SCALE, MIN_PLAYBACK_SCALE
from ..adapter.slots import object_slots
from .property_kinds import blend_setting, display_setting, display_switch, edited


def _remember_action(self: Any, context: Context) -> None:
    if self.action:
        self.name = self.action.name
    edited(self)


def _start_from_whole_action(self: Any, context: Context) -> None:
    if self.use_frame_range and self.action and self.frame_start == self.frame_end:
        self.frame_start, self.frame_end = self.action.frame_range
    edited(self)


def _slot_names(self: Any, context: Context, text: str) -> list[str]:
    return [slot.name_display for slot in object_slots(self.action)]


class PositionSettings(PropertyGroup):
    use_manual: BoolProperty(
        name="Manual", description="Place the example yourself instead of measuring it", update=edited
    )
    value: FloatProperty(name="Position", description="Where the example sits on this axis", step=10, update=edited)


class MarkerSettings(PropertyGroup):
    name: StringProperty(
        name="Name",
        description="A foot's name makes this a contact. Other names that all examples have are kept in step",
        update=edited,
    )
    frame: FloatProperty(
        name="Down", description="The action's frame at which the foot lands", step=50, precision=1, update=edited
    )
    frame_end: FloatProperty(
        name="Up",
        description="The frame at which the foot leaves. In a loop it may lie past the end",
        step=50,
        precision=1,
        update=edited,
    )


class ExampleSettings(PropertyGroup):
    # `name` holds the action's, so that a deleted action can still be named, and the list can be searched.
    action: PointerProperty(name="Action", description="The action to blend", type=Action, update=_remember_action)
    slot: StringProperty(
        name="Slot", description="Which of the action's slots to read, if in doubt", update=edited, search=_slot_names
    )
    use_frame_range: BoolProperty(
        name="Own Range", description="Use only a part of the action", update=_start_from_whole_action
    )
    frame_start: FloatProperty(name="Start", description="The clip's first frame", step=100, precision=1, update=edited)
    frame_end: FloatProperty(
        name="End",
        description="The clip's last frame; in a loop it repeats the first",
        step=100,
        precision=1,
        update=edited,
    )
    playback_scale: FloatProperty(
        name="Playback Scale",
        description="How fast the clip plays. At 2 it has twice the speed and twice the turn rate",
        default=1.0,
        min=MIN_PLAYBACK_SCALE,
        max=MAX_PLAYBACK_SCALE,
        soft_min=0.25,
        soft_max=4.0,
        update=edited,
    )
    mute: BoolProperty(name="Mute", description="Leave this example out without removing it", update=edited)
    mirror: BoolProperty(name="Mirror", description="Swap left and right", update=edited)
    reverse: blend_setting(BoolProperty, "Reverse", "Play the clip backwards, as for a walk back or a step down")
    close_loop: BoolProperty(
        name="Close Loop",
        description="The range is one stride of a raw take: make it loop in pose and velocity, on level ground",
        update=edited,
    )
    travel_from_feet: BoolProperty(
        name="Travel from Feet",
        description="If the clip is an in-place cycle, take its speed and direction from its planted feet",
        default=True,
        update=edited,
    )
    own_contacts: BoolProperty(
        name="Own Contacts", description="Use the contacts among the markers, not the detected ones", update=edited
    )
    markers: CollectionProperty(type=MarkerSettings)
    active_marker: IntProperty(name="Marker", min=0)
    positions: CollectionProperty(type=PositionSettings)  # one for each axis, in their order
    uid: IntProperty(options=set())  # 0 until a face or a pseudo example needs it
    select: display_switch("Select", "Whether the example is selected in the plot", False)
    note: display_setting(
        StringProperty, "Note", "Anything worth remembering. It appears when you point at the example"
    )
    tags: display_setting(StringProperty, "Tags", "Words to find and select examples by")
    use_color: display_switch("Own Color", "Choose the example's color yourself", False)
    color: display_setting(
        FloatVectorProperty,
        "Color",
        "The example's color",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        default=(0.8, 0.8, 0.8),
    )
    additive: blend_setting(BoolProperty, "Additive Clip", "The action holds a difference to add, not whole poses")
    # An extrapolated example has no action. These are the `uid`s of the two that it is made from.
    first: IntProperty(options=set())
    second: IntProperty(options=set())
    weight: blend_setting(
        FloatProperty,
        "Weight",
        "0 is the first example and 1 the second. 1.5 goes half as far again past the second",
        default=1.5,
        min=-MAX_EXTRAPOLATION,
        max=MAX_EXTRAPOLATION,
        soft_min=-1.0,
        soft_max=3.0,
    )
    # Which of a CryEngine document's real and pseudo examples it is; -1 for one that was added here.
    cryengine_point: IntProperty(default=-1, options=set())
