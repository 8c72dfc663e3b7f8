"""Checking a space from the sidebar."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import StringProperty

from ..blender_addon import api
from ..blender_addon.checking import last_check
from .base import SpaceVerb, show_progress, the_space


class BLENDSPACE_OT_check(SpaceVerb):
    """Sweep the space for missed requests, sliding feet, seams and gaps, and say what to do about them"""

    bl_idname = "blendspace.check"
    bl_label = "Check"
    bl_options = set()  # noqa: RUF012

    def run(self, context: Any) -> None:
        self.tell(
            "The check passed."
            if api.check(the_space(context), progress=show_progress)["passed"]
            else "The check failed."
        )


class BLENDSPACE_OT_check_report(SpaceVerb):
    """Check the space and save the result as one web page, with heat maps and pictures"""

    bl_idname = "blendspace.check_report"
    bl_label = "Save Report"
    bl_options = set()  # noqa: RUF012

    filepath: StringProperty(subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.html", options={"HIDDEN"})
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = bpy.path.clean_name(the_space(context).name) + ".html"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> None:
        path = bpy.path.ensure_ext(bpy.path.abspath(self.filepath), ".html")
        api.check(the_space(context), report=path, progress=show_progress)
        self.tell(f'Wrote "{path}".')


class BLENDSPACE_OT_go_to_worst(SpaceVerb):
    """Move the sliders to where this figure is worst"""

    bl_idname = "blendspace.go_to_worst"
    bl_label = "Go to the Worst Place"

    figure: StringProperty(options={"HIDDEN"})

    def run(self, context: Any) -> None:
        space = the_space(context)
        figures = (last_check(space) or {}).get("figures", {})
        if self.figure not in figures:
            raise api.BlendSpaceError("The space has changed since it was checked. Check it again.")
        api.set_request(space, figures[self.figure]["at"])


CLASSES = (BLENDSPACE_OT_check, BLENDSPACE_OT_check_report, BLENDSPACE_OT_go_to_worst)
