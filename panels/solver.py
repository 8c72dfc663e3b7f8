"""How a request becomes weights: the solver, and those of its options that apply."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon.checking import last_check
from ..blender_addon.editing.training import Training, is_stale
from ..blender_addon.properties import SOLVER_ITEMS
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.solvers.face_shapes import MAX_DIMS
from .base import SpacePanel, message


def draw_training(context: Context, layout: UILayout, space: BlendSpaceSettings) -> bool:
    """Draw the progress of the space's training, or the need for it. Return whether there was either."""
    if Training.current and Training.current.is_of(space):
        fraction = Training.current.fraction
        layout.progress(factor=fraction, text=f"Training {fraction:.0%}. Esc cancels")
    elif is_stale(space):
        box = layout.box()
        state = "is stale: its examples or options have changed" if space.trained else "is not trained"
        message(context, box, f"The network {state}. Projected stands in.", "ERROR")
        box.operator("blendspace.train_network", icon="FILE_REFRESH")
    else:
        return False
    return True


class BLENDSPACE_PT_solver(SpacePanel):
    bl_label = "Solver"
    bl_parent_id = "BLENDSPACE_PT_options"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.use_property_split = True
        if space.members:
            message(context, layout, "Each member keeps its own solver.", "INFO")
            layout.prop(space, "max_clips")
            return
        layout.prop(space, "solver")
        if space.solver == "distance_matrix":
            layout.prop(space, "project")
        elif space.solver == "network":
            layout.prop(space, "projection")
            if not draw_training(context, layout, space):
                layout.operator("blendspace.train_network", text="Train Again", icon="CHECKMARK")
        elif space.solver == "faces" and not space.faces:
            layout.operator("blendspace.generate_faces", icon="MOD_TRIANGULATE")
        layout.prop(space, "max_clips")
        # An option that is on stays in sight even where it does not apply, so that it can be turned off.
        if space.dynamic or not (space.solver == "network" or space.virtual_grid):
            layout.prop(space, "dynamic")
        if space.virtual_grid or (len(space.axes) <= MAX_DIMS and not space.dynamic):
            layout.prop(space, "virtual_grid", text="Virtual Grid")
        if space.virtual_grid and len(space.axes) <= MAX_DIMS:
            column = layout.column(align=True)
            for number, axis in enumerate(space.axes):
                column.prop(axis, "cells", text="Cells: " * (not number) + axis.title, translate=False)
        if len(space.axes) == MAX_DIMS and (space.virtual_grid or space.threshold):
            layout.prop(space, "threshold")
        layout.operator("blendspace.compare_solvers", icon="SORTSIZE")
        if rows := (last_check(space) or {}).get("solvers"):
            self.draw_solvers(layout.box().column(align=True), rows)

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


CLASSES = (BLENDSPACE_PT_solver,)
