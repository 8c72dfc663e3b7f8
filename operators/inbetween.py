"""Filling between the selected keys, and making a transition."""

from __future__ import annotations

from typing import Any

from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing import preview_copy
from ..blender_addon.inbetween.operations import selected_gaps
from .base import RigVerb, the_rig


def _options(chosen: Any) -> dict[str, Any]:
    variation = chosen.variation if chosen.model else 0.0  # Without a model its slider is greyed out.
    return {"model": chosen.model, "variation": variation, "seed": chosen.seed, "foot_lock": chosen.foot_lock}


class BLENDSPACE_OT_inbetween(RigVerb):
    """Make the motion between each selected key and the next, in place of the keys between them"""

    bl_idname = "blendspace.inbetween"
    bl_label = "Fill Between Keys"

    def run(self, context: Context) -> None:
        rig: Any = the_rig(context)
        action, chosen = preview_copy.assigned(rig), rig.blend_spaces.inbetween
        if not action:
            raise api.BlendSpaceError(f'"{rig.name}" has no action. Choose one in the Action Editor.')
        gaps = selected_gaps(rig, rig.animation_data.action, context.space_data)
        if not gaps:
            raise api.BlendSpaceError(
                "No frames lie between selected keys. In the Dope Sheet, select only the keys on either side of a gap."
            )
        result = api.inbetween(rig, action, gaps, replace=chosen.replace, assign=True, **_options(chosen))
        filled = "frames {} to {}".format(*gaps[0]) if len(gaps) == 1 else f"{len(gaps)} gaps"
        self.tell(f'Filled {filled} in "{result["actions"][0]["name"]}".', result["warnings"])


class BLENDSPACE_OT_transition(RigVerb):
    """Make an action that goes from one action into another, and assign it"""

    bl_idname = "blendspace.transition"
    bl_label = "Make Transition"

    def run(self, context: Any) -> None:
        rig: Any = the_rig(context)
        chosen = rig.blend_spaces.inbetween
        if not chosen.first or not chosen.second:
            raise api.BlendSpaceError("A transition needs two actions. Choose them in the From and To fields.")
        result = api.transition(
            rig,
            chosen.first,
            chosen.second,
            frames=chosen.frames,
            exit=chosen.exit if chosen.use_exit else None,
            entry=chosen.entry if chosen.use_entry else None,
            assign=True,
            **_options(chosen),
        )
        (made,) = result["actions"]
        context.scene.frame_end = max(context.scene.frame_end, made["last"])
        self.tell(f'Made "{made["name"]}", entering on frame {made["entry"]}.', result["warnings"])


CLASSES = (BLENDSPACE_OT_inbetween, BLENDSPACE_OT_transition)
