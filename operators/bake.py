"""Baking from the sidebar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context
from bpy_extras.io_utils import ImportHelper

from ..blender_addon import api
from ..blender_addon.baking.cycles import Point, bake_steps, prepare
from ..blender_addon.editing.display_properties import trajectory_parts
from ..blender_addon.editing.selection import show_action
from ..blender_addon.properties.reading import read_axes
from ..core.base.progress import Steps
from ..core.formats.points import read_points
from .actions import find_action
from .base import SpaceVerb, show_progress, the_rig, the_space
from .stepping import LongVerb


class _Bakes(LongVerb, SpaceVerb):
    def bake(
        self, context: Context, points: Sequence[Point] | None = None, names: Sequence[str] | None = None
    ) -> Steps[None]:
        space: Any = the_space(context)
        cycles = space.bake_cycles if space.repeats else 1
        prepared = prepare(space, points, cycles, names, None, None, show_progress)
        made = yield from bake_steps(space, prepared, cycles, space.bake_in_place, names, space.bake_key_curves)
        actions = made["actions"]
        space.last_bake = actions[-1]["name"]
        # The space's own warnings are in the panel already.
        warnings = [warning for action in actions for warning in action["warnings"]]
        self.tell(f'Baked "{space.last_bake}".' if len(actions) == 1 else f"Baked {len(actions)} actions.", warnings)


class BLENDSPACE_OT_bake(_Bakes):
    """Bake the requested motion to an ordinary action, which plays without this add-on"""

    bl_idname = "blendspace.bake"
    bl_label = "Bake"

    def steps(self, context: Context) -> Steps[None]:
        yield from self.bake(context)


class BLENDSPACE_OT_bake_grid(_Bakes):
    """Bake an action at each point of a grid over the axes' ranges"""

    bl_idname = "blendspace.bake_grid"
    bl_label = "Bake Grid"

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Bake")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(text="Points on each axis:")
        space = the_space(context)
        # The grid of a trajectory is over steady arcs, and its first two axes hold the counts.
        titles = ["Speed", "Turn Rate"] if trajectory_parts(space) else [axis.title for axis in space.axes]
        for axis, title in zip(space.axes, titles, strict=False):
            layout.prop(axis, "grid_points", text=title, translate=False)

    def steps(self, context: Context) -> Steps[None]:
        yield from self.bake(context, api.grid(the_space(context)))


class BLENDSPACE_OT_bake_list(ImportHelper, _Bakes):  # type: ignore[misc]
    """Bake an action for each row of a CSV file that has a column for each axis, and optionally one called name"""

    bl_idname = "blendspace.bake_list"
    bl_label = "Bake List"

    filter_glob: StringProperty(default="*.csv;*.tsv;*.txt", options={"HIDDEN"})

    def steps(self, context: Context) -> Steps[None]:
        yield from self.bake(context, *read_points(self.filepath, read_axes(the_space(context))))  # type: ignore[attr-defined]


class BLENDSPACE_OT_show_bake(SpaceVerb):
    """Stop the preview, make the last bake the rig's action, and play it"""

    bl_idname = "blendspace.show_bake"
    bl_label = "Assign Last Bake"

    def run(self, context: Any) -> None:
        show_action(the_rig(context), find_action(the_space(context).last_bake))
        if not bpy.app.background and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()


CLASSES = (BLENDSPACE_OT_bake, BLENDSPACE_OT_bake_grid, BLENDSPACE_OT_bake_list, BLENDSPACE_OT_show_bake)
