"""Editing the examples that are selected in the plot."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.adapter.slots import rig_actions
from ..blender_addon.editing import annotation
from ..blender_addon.editing.spaces import editable_rig
from ..blender_addon.overlay.editor import editor_in
from ..blender_addon.overlay.state import pointer
from ..blender_addon.properties.reading import example_names
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.analysis.axes import to_values
from ..core.space.spec import MAX_PLAYBACK_SCALE, MIN_PLAYBACK_SCALE
from .actions import find_action
from .base import SelectionVerb, SpaceVerb, the_rig, the_space

_offered: list[tuple[str, str, str]] = []  # Blender does not keep the strings of a dynamic enum alive.


def _offer(self: Any, context: Context) -> list[tuple[str, str, str]]:
    return _offered


def _real_rows(space: BlendSpaceSettings) -> list[int]:
    """Return the rows of the selected examples that have a clip."""
    rows = [row for row in annotation.selected_rows(space) if not space.examples[row].first]
    if not rows:
        raise api.BlendSpaceError("An extrapolated example follows its two sources. Select those, or set its Weight.")
    return rows


class BLENDSPACE_OT_select_examples(SpaceVerb):
    bl_idname = "blendspace.select_examples"
    bl_label = "Select Examples"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    which: EnumProperty(
        items=[
            ("ALL", "All", "Select every example"),
            ("NONE", "None", "Deselect every example"),
            ("INVERT", "Invert", "Select the examples that are not selected"),
            ("TAG", "By Tag", "Select the examples with this tag"),
            ("PROBLEM", "Problem", "Select the examples that have this problem"),
        ]
    )
    tag: StringProperty(options={"SKIP_SAVE"})
    problem: IntProperty(min=0, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return properties.bl_rna.properties["which"].enum_items[properties.which].description

    def run(self, context: Context) -> None:
        space = the_space(context)
        problems = api.describe_faces(space)["problems"] if self.which == "PROBLEM" else []
        names = [name for problem in problems[self.problem : self.problem + 1] for name in problem["examples"]]
        rows = [
            row
            for row, (example, name) in enumerate(zip(space.examples, example_names(space), strict=True))
            if self.which == "ALL"
            or (self.which == "INVERT" and not example.select)
            or (self.which == "TAG" and self.tag in annotation.tags_of(example))
            or name in names
        ]
        annotation.select(space, rows)


class BLENDSPACE_OT_place_example(SpaceVerb):
    """Add an action at the pointer. A ghost marks where it measures"""

    bl_idname = "blendspace.place_example"
    bl_label = "Add Action Here"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012
    bl_property = "action"

    action: EnumProperty(name="Action", items=_offer)
    position: StringProperty(default="{}", options={"HIDDEN", "SKIP_SAVE"})  # JSON, by axis

    def invoke(self, context: Any, event: Any) -> Any:
        editor = editor_in(context)
        if editor is None:
            return self.refuse(api.BlendSpaceError("There is no plot here. Add examples in the sidebar."))
        plot, well = editor.plot, editor.plot.frame.well
        position = plot.chart.position(np.clip(pointer.pixel, well[:2], well[2:]), editor.request)
        self.position = json.dumps(to_values(plot.model.axes, position))
        _offered[:] = [(action.name, action.name, "") for action in rig_actions(the_rig(context))]
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def run(self, context: Context) -> None:
        space = the_space(context)
        api.add_example(space, find_action(self.action), position=json.loads(self.position))
        annotation.select(space, [space.active_example])


class BLENDSPACE_OT_duplicate_examples(SelectionVerb):
    """Add the selected examples again at another playback speed, to reach speeds that no clip has"""

    bl_idname = "blendspace.duplicate_examples"
    bl_label = "Duplicate at Another Speed"

    factor: FloatProperty(
        name="Playback",
        description="How much faster the copies play than their originals",
        default=1.2,
        min=MIN_PLAYBACK_SCALE,
        max=MAX_PLAYBACK_SCALE,
        soft_min=0.5,
        soft_max=2.0,
    )

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Duplicate")

    def run(self, context: Context) -> None:
        space = the_space(context)
        first = len(space.examples)
        for row in _real_rows(space):
            scale = space.examples[row].playback_scale * self.factor
            api.duplicate_example(space, row, min(max(scale, MIN_PLAYBACK_SCALE), MAX_PLAYBACK_SCALE))
        annotation.select(space, range(first, len(space.examples)))


class BLENDSPACE_OT_mute_examples(SelectionVerb):
    """Leave the selected examples out of the blend without removing them, or bring them back"""

    bl_idname = "blendspace.mute_examples"
    bl_label = "Mute or Unmute"

    def run(self, context: Context) -> None:
        editable_rig(the_space(context))
        chosen = [example for example in the_space(context).examples if example.select]
        mute = not all(example.mute for example in chosen)
        for example in chosen:
            example.mute = mute


class BLENDSPACE_OT_restore_examples(SelectionVerb):
    """Put the selected examples back where their motion measures"""

    bl_idname = "blendspace.restore_examples"
    bl_label = "Restore Measured Position"

    def run(self, context: Context) -> None:
        space = the_space(context)
        for row in _real_rows(space):
            annotation.restore_position(space, row)


class BLENDSPACE_OT_remove_examples(SelectionVerb):
    """Remove the selected examples from the space, with their faces. Their actions stay"""

    bl_idname = "blendspace.remove_examples"
    bl_label = "Remove Examples"

    def run(self, context: Context) -> None:
        space = the_space(context)
        while rows := annotation.selected_rows(space):  # Each may take extrapolated ones with it.
            api.remove_example(space, rows[-1])


CLASSES = (
    BLENDSPACE_OT_select_examples,
    BLENDSPACE_OT_place_example,
    BLENDSPACE_OT_duplicate_examples,
    BLENDSPACE_OT_mute_examples,
    BLENDSPACE_OT_restore_examples,
    BLENDSPACE_OT_remove_examples,
)
