"""An axis of a space."""

from __future__ import annotations

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ...core.analysis.axes import KINDS, MANUAL, MANUAL_KIND, MAX_CELLS, TRAJECTORY, TRAJECTORY_KIND, TRAJECTORY_KINDS
from .property_kinds import blend_setting, display_setting, edited

AXIS_ITEMS = [
    (name, kind.label, kind.description, number)
    for number, (name, kind) in [
        *enumerate(KINDS.items()),
        (101, (TRAJECTORY, TRAJECTORY_KIND)),
        (100, ("manual", MANUAL_KIND)),
    ]
]


class AxisSettings(PropertyGroup):
    kind: EnumProperty(name="Axis", description="What this axis stands for", items=AXIS_ITEMS, update=edited)
    label: StringProperty(name="Name", description="The name of this manual axis", default="Blend", update=edited)
    part: IntProperty(min=0, max=len(TRAJECTORY_KINDS) - 1, options={"HIDDEN"})  # Which of a trajectory's values.
    value: FloatProperty(name="Request", description="The value that you ask for", step=10, update=edited)
    use_range: BoolProperty(
        name="Own Range", description="Set the range yourself instead of fitting it to the examples", update=edited
    )
    minimum: FloatProperty(name="Min", description="The lowest value that can be asked for", update=edited)
    maximum: FloatProperty(name="Max", description="The highest value that can be asked for", update=edited)
    window: FloatVectorProperty(
        name="Window",
        description="The part of each clip that is measured, from 0 to 1. Use 0.8 to 1 for the final speed of a start",
        size=2,
        default=(0.0, 1.0),
        min=0.0,
        max=1.0,
        update=edited,
    )
    grid_points: IntProperty(
        name="Grid Points",
        description="How many values a grid bake takes on this axis",
        default=3,
        min=1,
        max=1000,
    )
    smoothing: display_setting(
        FloatProperty,
        "Smoothing",
        "Seconds that playback takes to catch up with the request, as a game would. Cycle bakes ignore it",
        min=0,
        max=60,
        soft_max=2,
        step=5,
        unit="TIME_ABSOLUTE",
    )
    locked: blend_setting(
        BoolProperty, "Locked", "While it plays, a new request waits for the end of the cycle, as for a step turn"
    )
    cells: blend_setting(
        IntProperty, "Cells", "Points of the virtual example grid on this axis", default=9, min=3, max=MAX_CELLS
    )
    scale: blend_setting(
        FloatProperty,
        "Scale",
        "Members are asked for this many times the request. Use 2 where only one of two members has the axis",
        default=1.0,
        soft_min=0.5,
        soft_max=4.0,
    )
    chooses: blend_setting(BoolProperty, "Chooses", "Play only the member whose range holds the request")

    @property
    def axis_name(self) -> str:
        if self.kind == TRAJECTORY:
            return list(TRAJECTORY_KINDS)[self.part]
        return MANUAL + self.label.strip() if self.kind == "manual" else self.kind

    @property
    def title(self) -> str:
        return self.label if self.kind == "manual" else (KINDS | TRAJECTORY_KINDS)[self.axis_name].label
