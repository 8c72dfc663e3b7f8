"""What operators share: polls that say why not, progress, and bad input as a report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Context, Object, Operator

from ..blender_addon.adapter import redraws
from ..blender_addon.editing.selection import active_rig, active_space
from ..blender_addon.properties import BlendSpaceSettings, settings
from ..core.base.errors import BlendSpaceError
from ..core.base.files import unusable

_MOST_WARNINGS = 5


class Verb(Operator):
    bl_options = {"UNDO"}  # noqa: RUF012

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        context.window_manager.progress_begin(0, 100)
        try:
            self.run(context)
        except BlendSpaceError as error:
            return self.refuse(error)
        except OSError as error:
            return self.refuse(unusable(error))
        finally:
            context.window_manager.progress_end()
        redraws.request()
        return {"FINISHED"}

    def refuse(self, error: BlendSpaceError) -> Any:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def tell(self, summary: str, warnings: Sequence[str] = ()) -> None:
        """The status bar shows only the last report, so that one holds the summary."""
        for warning in warnings[:_MOST_WARNINGS][:0:-1]:
            self.report({"WARNING"}, warning)
        self.report({"WARNING" if warnings else "INFO"}, " ".join([summary, *warnings[:1]]))


class RigVerb(Verb):
    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        cls.poll_message_set("Select an armature" if rig is None else "Leave Edit Mode")
        return rig is not None and rig.mode != "EDIT"


class SpaceVerb(RigVerb):
    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        is_newer = settings(the_rig(context)).is_newer
        cls.poll_message_set(
            "Saved by a newer Blend Spaces: update the add-on" if is_newer else "Make a blend space first"
        )
        return active_space(context) is not None


class SelectionVerb(SpaceVerb):
    """Acts on the examples that are selected in the plot. Scripts use the API instead."""

    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    def execute(self, context: Any) -> Any:
        # Not a poll: a key whose poll fails would go on to the viewport, and act on the rig.
        if the_space(context).members:
            return self.refuse(BlendSpaceError("A combined space has no examples of its own. Edit its members."))
        if not any(example.select for example in the_space(context).examples):
            return self.refuse(BlendSpaceError("No example is selected. Click one in the plot; Shift adds more."))
        return super().execute(context)


def the_rig(context: Context) -> Object:
    rig = active_rig(context)
    assert rig is not None, "poll lets no other case through"
    return rig


def the_space(context: Context) -> BlendSpaceSettings:
    space = active_space(context)
    assert space is not None, "poll lets no other case through"
    return space


def show_new_space(rig: Object) -> None:
    """Preview it, and take away the drawing of what was found in the rig, which would hide the character."""
    settings(rig).preview, settings(rig).show_profile = True, False


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def show_progress(label: str, done: int, total: int) -> None:
    bpy.context.window_manager.progress_update(100 * done // max(total, 1))  # type: ignore[union-attr]
