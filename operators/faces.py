"""Making and deleting faces."""

from __future__ import annotations

from typing import Any

from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing.annotation import selected_rows
from ..core.solvers.face_shapes import SHAPES
from .base import SelectionVerb, SpaceVerb, the_space


class BLENDSPACE_OT_add_face(SelectionVerb):
    """Join the selected examples into a face, in whatever order they were picked. Too many for one make several"""

    bl_idname = "blendspace.add_face"
    bl_label = "Make Face"

    def run(self, context: Context) -> None:
        space: Any = the_space(context)
        rows, dims = selected_rows(space), len(space.axes)
        if len(rows) > dims and (dims, len(rows)) not in SHAPES:
            self.tell(f"Made {api.generate_faces(space, rows)} faces.")
        else:
            api.add_face(space, rows)
        space.view.show_faces = True


class BLENDSPACE_OT_remove_faces(SelectionVerb):
    """Delete the faces whose corners are all selected. The examples stay"""

    bl_idname = "blendspace.remove_faces"
    bl_label = "Delete Faces"

    def run(self, context: Context) -> None:
        space = the_space(context)
        if not api.remove_faces(space, selected_rows(space)):
            raise api.BlendSpaceError(
                "No face has all its corners selected. In the plot's Edit mode, click inside one."
            )


class BLENDSPACE_OT_generate_faces(SpaceVerb):
    """Replace every face with a triangulation of the examples, which you can then edit"""

    bl_idname = "blendspace.generate_faces"
    bl_label = "Generate Faces"

    def run(self, context: Context) -> None:
        space: Any = the_space(context)
        self.tell(f"Made {api.generate_faces(space)} faces.")
        space.view.show_faces = True


CLASSES = (BLENDSPACE_OT_add_face, BLENDSPACE_OT_remove_faces, BLENDSPACE_OT_generate_faces)
