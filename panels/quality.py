"""The last check of the active space."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon.checking import last_check
from ..blender_addon.properties import SOLVER_ITEMS
from ..core.analysis.axes import short
from .base import SpacePanel, message


class BLENDSPACE_PT_quality(SpacePanel):
    bl_label = "Quality"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        row = layout.row(align=True)
        row.operator("blendspace.check", icon="VIEWZOOM")
        row.operator("blendspace.check_report", text="Report\u2026", icon="URL")
        if not space.members:
            layout.operator("blendspace.compare_solvers", icon="SORTSIZE")
        result = last_check(space)
        if result is None:
            return
        if "solvers" in result:
            self.draw_solvers(layout.box().column(align=True), result["solvers"])
        column = layout.column(align=True)
        for name, figure in result["figures"].items():
            split = column.split(factor=0.65, align=True)
            split.alert = not figure["passed"]
            split.label(text=figure["label"], icon="CHECKMARK" if figure["passed"] else "ERROR")
            worst = f"{short(figure['worst'], 3 if figure['limit'] < 1 else 1)} {figure['unit']}"
            split.operator("blendspace.go_to_worst", text=worst, translate=False).figure = name
        for line in result["advice"]:
            message(context, layout, line, "LIGHT")

    def draw_solvers(self, layout: UILayout, rows: list[dict[str, Any]]) -> None:
        labels = {name: label for name, label, *_ in SOLVER_ITEMS}
        split = layout.split(factor=0.42, align=True)
        split.label(text="Solver")
        cells = split.row(align=True)
        for title in ("Err %", "Steep", "Clips"):
            cells.label(text=title)
        for row in rows:
            split = layout.split(factor=0.42, align=True)
            split.active = not row["reason"]
            name = labels[row["solver"]]
            button = split.operator("blendspace.use_solver", text=name, depress=row["current"], emboss=row["current"])
            button.solver = row["solver"]
            cells = split.row(align=True)
            places = {"error": 2, "steepness": 1, "clips": 1}
            for text in ["Does not apply"] if row["reason"] else [f"{row[key]:.{n}f}" for key, n in places.items()]:
                cells.label(text=text)


CLASSES = (BLENDSPACE_PT_quality,)
