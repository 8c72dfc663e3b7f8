"""A space's faces, and what is wrong with them."""

from __future__ import annotations

from collections import Counter
from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon import cache
from ..blender_addon.editing.selection import active_space
from ..blender_addon.overlay.state import model_of
from ..core.solvers.face_shapes import MAX_DIMS, SHAPES
from .base import ExamplesPanel, message

_MOST_PROBLEMS = 6


class BLENDSPACE_PT_faces(ExamplesPanel):
    bl_label = "Faces"
    bl_parent_id = "BLENDSPACE_PT_improve"

    @classmethod
    def poll(cls, context: Any) -> bool:
        space: Any = active_space(context)
        return super().poll(context) and bool(space.faces or space.solver == "faces")

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        column = layout.column(align=True)
        column.operator("blendspace.generate_faces", text="Generate", icon="MOD_TRIANGULATE")
        row = column.row(align=True)
        row.operator("blendspace.add_face", text="Make", icon="FACESEL")
        row.operator("blendspace.remove_faces", text="Delete", icon="X")
        model = model_of(space, context.scene, cache.peek(space))
        if model is None:
            return
        if len(space.axes) > MAX_DIMS:
            message(context, layout, f"Faces need {MAX_DIMS} axes or fewer.", "INFO")
        elif not model.faces:
            message(
                context, layout, "Faces say which examples may blend. Generate them, or draw them in the plot.", "INFO"
            )
        else:
            counts = Counter(SHAPES[model.mesh.dims, len(face)].name for face in filter(model.mesh.fits, model.faces))
            plurals = (
                f"{count} {name}{'s' * (count > 1)}".replace("hedrons", "hedra") for name, count in counts.items()
            )
            message(context, layout, ", ".join(plurals), "ERROR" if model.problems else "CHECKMARK")
        for number, problem in enumerate(model.problems[:_MOST_PROBLEMS]):
            box = layout.box()
            row = box.row()
            row.label(text=problem.kind.title())
            button = row.operator("blendspace.select_examples", text="", icon="RESTRICT_SELECT_OFF", emboss=False)
            button.which, button.problem = "PROBLEM", number
            message(context, box, problem.message)
        if len(model.problems) > _MOST_PROBLEMS:
            layout.label(text=f"And {len(model.problems) - _MOST_PROBLEMS} more")


CLASSES = (BLENDSPACE_PT_faces,)
