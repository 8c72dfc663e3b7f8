"""Adding, moving and removing a space's axes and examples."""

from __future__ import annotations

import itertools
from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing.display_properties import remove_name
from ..blender_addon.editing.spaces import editable_rig, example_row, go_to_example
from ..blender_addon.properties import AXIS_ITEMS
from ..core.analysis.axes import MANUAL, TRAJECTORY
from ..core.analysis.trajectory import ARC, NAMES
from ..core.base.errors import quoted
from .actions import ChoosesActions, measure_sources
from .base import SpaceVerb, the_rig, the_space

_DIRECTIONS = [("UP", "Up", "Towards the top of the list"), ("DOWN", "Down", "Towards the bottom of the list")]


class BLENDSPACE_OT_add_axis(SpaceVerb):
    """Add something to ask for, such as a speed or a turn rate"""

    bl_idname = "blendspace.add_axis"
    bl_label = "Add Axis"

    kind: EnumProperty(name="Axis", items=AXIS_ITEMS)

    def run(self, context: Context) -> None:
        space = the_space(context)
        taken = {axis.axis_name for axis in space.axes}
        free = (name for n in itertools.count(1) if (name := f"{MANUAL}Blend {n}".removesuffix(" 1")) not in taken)
        measured = [axis for axis in space.axes if axis.kind != "manual"]
        is_trajectory = any(axis.kind == TRAJECTORY for axis in measured)
        if is_trajectory and self.kind not in ("manual", TRAJECTORY):
            raise api.BlendSpaceError("A trajectory says all about the travel. Remove it first, or add a manual axis.")
        replaced = [axis.axis_name for axis in measured if self.kind == TRAJECTORY and not is_trajectory]
        arc = {axis.kind: axis.value for axis in measured if axis.kind in ARC}
        api.add_axis(space, next(free) if self.kind == "manual" else self.kind)
        for name in replaced:
            api.remove_axis(space, name)
        if replaced:
            api.set_request(space, arc)
            space.active_axis = len(space.axes) - len(NAMES)
            self.tell(f"The trajectory says all about the travel, so it replaces {quoted(replaced)}.")


class BLENDSPACE_OT_remove_axis(SpaceVerb):
    """Remove the selected axis"""

    bl_idname = "blendspace.remove_axis"
    bl_label = "Remove Axis"

    def run(self, context: Context) -> None:
        space = the_space(context)
        api.remove_axis(space, space.active_axis)


class BLENDSPACE_OT_move_axis(SpaceVerb):
    """Move the selected axis in the list. Its keys, drivers and examples' positions go with it"""

    bl_idname = "blendspace.move_axis"
    bl_label = "Move Axis"

    direction: EnumProperty(name="Direction", items=_DIRECTIONS)

    def run(self, context: Context) -> None:
        space = the_space(context)
        api.move_axis(space, space.active_axis, -1 if self.direction == "UP" else 1)


class BLENDSPACE_OT_move_space(SpaceVerb):
    """Move the selected space in the list. Its keys and drivers go with it"""

    bl_idname = "blendspace.move_space"
    bl_label = "Move Space"

    direction: EnumProperty(name="Direction", items=_DIRECTIONS)

    def run(self, context: Context) -> None:
        api.move_space(the_space(context), -1 if self.direction == "UP" else 1)


class BLENDSPACE_OT_add_examples(SpaceVerb, ChoosesActions):
    """Add actions to the space. Each one goes where its own motion puts it"""

    bl_idname = "blendspace.add_examples"
    bl_label = "Add Examples"

    def invoke(self, context: Any, event: Any) -> Any:
        try:
            self.offer(measure_sources(the_rig(context)), ())
        except api.BlendSpaceError as error:
            return self.refuse(error)
        return context.window_manager.invoke_props_dialog(self, width=440, confirm_text="Add")

    def draw(self, context: Any) -> None:
        self.draw_actions(self.layout)

    def run(self, context: Context) -> None:
        actions = self.chosen()
        if not actions:
            raise api.BlendSpaceError("No action is ticked. Tick the ones to add.")
        for action in actions:
            api.add_example(the_space(context), action)


class BLENDSPACE_OT_remove_example(SpaceVerb):
    """Remove the selected example from the space. Its action stays"""

    bl_idname = "blendspace.remove_example"
    bl_label = "Remove Example"

    def run(self, context: Context) -> None:
        space = the_space(context)
        api.remove_example(space, space.active_example)


class BLENDSPACE_OT_go_to_example(SpaceVerb):
    """Move the sliders to the selected example, to see it alone"""

    bl_idname = "blendspace.go_to_example"
    bl_label = "Go to Example"

    def run(self, context: Context) -> None:
        space = the_space(context)
        go_to_example(space, space.active_example)


class BLENDSPACE_OT_remove_name(SpaceVerb):
    """Take this off the list"""

    bl_idname = "blendspace.remove_name"
    bl_label = "Remove"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    list: EnumProperty(name="List", items=[(name, name.title(), "") for name in ("feet", "tags", "bone_smoothing")])
    row: IntProperty(name="Row", min=0)

    def run(self, context: Context) -> None:
        space: Any = the_space(context)
        editable_rig(space)
        holder = space.examples[example_row(space, space.active_example)] if self.list == "tags" else space
        remove_name(holder, self.list, self.row)


CLASSES = (
    BLENDSPACE_OT_remove_name,
    BLENDSPACE_OT_add_axis,
    BLENDSPACE_OT_remove_axis,
    BLENDSPACE_OT_move_axis,
    BLENDSPACE_OT_move_space,
    BLENDSPACE_OT_add_examples,
    BLENDSPACE_OT_remove_example,
    BLENDSPACE_OT_go_to_example,
)
