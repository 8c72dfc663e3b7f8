"""Checking a space from the sidebar."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.checking import check_steps, last_check
from ..blender_addon.editing.spaces import editable_rig
from ..blender_addon.properties import SOLVER_ITEMS
from ..core.analysis.axes import short
from ..core.base.errors import listed
from ..core.base.progress import Steps
from ..core.quality.comparison import COLUMNS
from .base import SpaceVerb, show_progress, the_space
from .outputs import Writes
from .stepping import LongVerb


class BLENDSPACE_OT_check(LongVerb, SpaceVerb):
    """Sweep the space for missed requests, sliding feet, seams and gaps, and say what to do about them"""

    bl_idname = "blendspace.check"
    bl_label = "Check"
    bl_options = set()  # noqa: RUF012

    def steps(self, context: Context) -> Steps[None]:
        result = yield from check_steps(the_space(context), None, False, show_progress)
        failed = [figure["label"].lower() for figure in result["figures"].values() if not figure["passed"]]
        found = [f"Over the limit: {listed(failed)}. Click a red figure to go there."] if failed else result["advice"]
        self.tell("The check passed." if result["passed"] else "Checked.", () if result["passed"] else found)


class BLENDSPACE_OT_compare_solvers(LongVerb, SpaceVerb):
    """Check the space, and try every solver on it. This trains a network, and so can take a minute. Esc cancels"""

    bl_idname = "blendspace.compare_solvers"
    bl_label = "Compare Solvers"
    bl_options = set()  # noqa: RUF012

    def steps(self, context: Context) -> Steps[None]:
        yield from check_steps(the_space(context), None, True, show_progress)
        self.tell("Compared the solvers: lower is better. Point at one for all its figures, or click to use it.")


def _compared(context: Context, solver: str) -> dict[str, Any]:
    rows = (last_check(the_space(context)) or {}).get("solvers", [])
    return next((row for row in rows if row["solver"] == solver), {})


class BLENDSPACE_OT_use_solver(SpaceVerb):
    bl_idname = "blendspace.use_solver"
    bl_label = "Use Solver"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    solver: EnumProperty(items=SOLVER_ITEMS)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        row = _compared(context, properties.solver)
        if not row or row["reason"]:
            return row.get("reason", "Blend with this solver")
        return "\n".join(f"{label}: {short(row[key])} {unit}".rstrip() for key, (label, unit) in COLUMNS.items())

    def run(self, context: Context) -> None:
        if reason := _compared(context, self.solver).get("reason"):
            raise api.BlendSpaceError(reason)
        editable_rig(the_space(context))
        the_space(context).solver = self.solver


class BLENDSPACE_OT_check_report(Writes, LongVerb, SpaceVerb):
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

    def steps(self, context: Context) -> Steps[None]:
        path = bpy.path.ensure_ext(bpy.path.abspath(self.filepath), ".html")
        yield from check_steps(the_space(context), path, False, show_progress, self.forced())
        self.tell(f'Wrote "{path}".')


class BLENDSPACE_OT_go_to_worst(SpaceVerb):
    """Move the sliders to where this figure is worst"""

    bl_idname = "blendspace.go_to_worst"
    bl_label = "Go to the Worst Place"

    figure: StringProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        space = the_space(context)
        figures = (last_check(space) or {}).get("figures", {})
        if self.figure not in figures:
            raise api.BlendSpaceError("The space has changed since it was checked. Check it again.")
        api.set_request(space, figures[self.figure]["at"])


CLASSES = (
    BLENDSPACE_OT_check,
    BLENDSPACE_OT_compare_solvers,
    BLENDSPACE_OT_use_solver,
    BLENDSPACE_OT_check_report,
    BLENDSPACE_OT_go_to_worst,
)
