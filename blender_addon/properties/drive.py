"""The settings of Follow Curve, and what its last path asked too much of."""

from __future__ import annotations

from typing import Any

from bpy.props import CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Object, PropertyGroup

from ..adapter.rig import metres_per_unit, scene_of
from .property_kinds import EXTENDABLE


def _object(name: str, description: str, kind: str = "") -> Any:
    def poll(self: Any, obj: Object) -> bool:
        return obj.type == kind if kind else obj != self.id_data

    return PointerProperty(name=name, description=description, type=Object, poll=poll)


class ShortfallSettings(PropertyGroup):
    """A stretch of the last path that asked too much. Values are at its worst, in file units."""

    axis: StringProperty(options=set())
    first: IntProperty(options=set())
    last: IntProperty(options=set())
    requested: FloatProperty(options=set())
    reached: FloatProperty(options=set())


def _jump(self: Any, context: Any) -> None:
    if self.active_shortfall < len(self.shortfalls):
        context.scene.frame_set(self.shortfalls[self.active_shortfall].first)


def _get_speed(self: Any) -> float:
    return float(self.metres_a_second / metres_per_unit(scene_of(self.id_data)))


def _set_speed(self: Any, value: float) -> None:
    self.metres_a_second = value * metres_per_unit(scene_of(self.id_data))


class DriveSettings(PropertyGroup):
    path: _object("Curve", "The path to follow, from its first point", "CURVE")
    timing: EnumProperty(
        name="Timing",
        description="What sets the pace",
        items=[
            ("SPEED", "Speed", "Go at an even speed", 0),
            ("ARRIVE", "Arrive", "Reach the end on a given frame", 1),
            ("KEYED", "Keyed", "Go at the space's own speed request, keys included", 2),
        ],
        options=set(),
    )
    speed: FloatProperty(
        name="Speed",
        description="The speed along the path",
        unit="VELOCITY",
        min=0,
        options=set(),
        get=_get_speed,
        set=_set_speed,
    )
    metres_a_second: FloatProperty(name="Speed (m/s)", default=1.4, options=set())
    arrive: IntProperty(name="Frame", description="The frame on which the path ends", default=250, options=set())
    ease: FloatProperty(
        name="Ease",
        description="Seconds to set off from standing, and to stop. It needs an idle in the space",
        unit="TIME_ABSOLUTE",
        min=0,
        soft_max=5,
        step=10,
        options=set(),
    )
    target: _object("Face", "An object to face on the way. The space needs a direction axis")
    ground: _object("Ground", "A mesh for the root and the feet to stand on", "MESH")
    shortfalls: CollectionProperty(type=ShortfallSettings, override=EXTENDABLE)
    active_shortfall: IntProperty(
        name="Stretch",
        description="Click a row to go to its first frame",
        min=0,
        options=set(),
        update=_jump,
    )
