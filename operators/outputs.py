"""What operators that write files share."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context

from ..blender_addon.export.job import ExportJob
from ..core.base.outputs import Force
from .base import show_progress, the_space


class Writes:
    force: BoolProperty(
        name="Replace Any File",
        description="Also replace files that were edited since, or that are not an earlier export of this space",
        options={"SKIP_SAVE"},
    )

    def forced(self: Any) -> Force:
        """The file browser has asked about the one file that it names, and not about those written beside it."""
        was_asked = self.options.is_invoke and getattr(self, "check_existing", False)
        return self.force or ([Path(bpy.path.abspath(self.filepath))] if was_asked else [])

    def job(self, context: Context, path: str, **options: Any) -> ExportJob:
        target = Path(bpy.path.abspath(path))
        return ExportJob(the_space(context), target, force=self.forced(), progress=show_progress, **options)
