"""Presets, extrapolated examples, joint masks and combined spaces."""

from __future__ import annotations

from typing import Any

from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing import annotation, extensions
from ..blender_addon.editing.display_properties import axis_title, listed_axes
from ..blender_addon.editing.selection import selectable
from ..blender_addon.editing.spaces import editable_rig
from ..blender_addon.properties import edited, settings
from ..blender_addon.properties.reading import example_names, member_spaces
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.authoring.presets import PRESETS
from ..core.space.spec import MAX_EXTRAPOLATION
from .actions import ActionChoice
from .base import RigVerb, SpaceVerb, counted, show_new_space, show_progress, the_rig, the_space

_EVEN = "EVEN"
_items: dict[tuple[tuple[str, str, str], ...], list[tuple[str, str, str]]] = {}  # Blender does not keep them alive.


def _kept(items: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    return _items.setdefault(tuple(items), items)


def _pair(space: BlendSpaceSettings) -> list[int]:
    """Return the rows of the two selected examples, the active one last."""
    rows = annotation.selected_rows(space)
    if len(rows) != 2:
        raise api.BlendSpaceError(
            "Select two examples: in the plot's Edit mode, click one, then Shift-click the one to go past."
        )
    return sorted(rows, key=lambda row: row == space.active_example)


class BLENDSPACE_OT_add_preset(RigVerb):
    """Make a common kind of space. It chooses its examples from the rig's actions, by what they do"""

    bl_idname = "blendspace.add_preset"
    bl_label = "New from Preset"

    preset: EnumProperty(name="Preset", items=[(name, one.label, one.description) for name, one in PRESETS.items()])

    def run(self, context: Context) -> None:
        rig = the_rig(context)
        warnings: list[str] = []
        space = api.add_preset(rig, self.preset, warnings=warnings, progress=show_progress)
        show_new_space(rig)
        self.tell(f'Made "{space.name}".', warnings)


class BLENDSPACE_OT_make_example(SpaceVerb):
    """Bake the requested motion to an action, and add that as an example for you to polish"""

    bl_idname = "blendspace.make_example"
    bl_label = "Make Example"

    def run(self, context: Context) -> None:
        example: Any = api.make_example(the_space(context))
        self.tell(f'Added "{example.action.name}".', [])


class BLENDSPACE_OT_fill_gaps(SpaceVerb):
    """Add extrapolated and playback-scaled examples where the clips leave the axes' ranges uncovered"""

    bl_idname = "blendspace.fill_gaps"
    bl_label = "Fill Gaps"

    def run(self, context: Context) -> None:
        space = the_space(context)
        first = len(space.examples)
        filled = api.fill_gaps(space, add=True, progress=show_progress)
        before, after = filled["coverage_before"], filled["coverage_after"]
        if not filled["examples"]:
            self.tell(f"Nothing was worth adding: the examples cover {before:.0%}.", filled["warnings"])
            return
        annotation.select(space, range(first, len(space.examples)))
        summary = (
            f"Added {counted(len(filled['examples']), 'example')}. Coverage went from {before:.0%} to {after:.0%}."
        )
        self.tell(summary, filled["warnings"])


class BLENDSPACE_OT_add_extrapolated(SpaceVerb):
    """Reach further without a new clip: go from one selected example on past the other, which is the active one"""

    bl_idname = "blendspace.add_extrapolated"
    bl_label = "Extrapolate"

    weight: FloatProperty(
        name="Weight",
        description="0 is the first example and 1 the second. 1.5 goes half as far again past the second",
        default=1.5,
        min=-MAX_EXTRAPOLATION,
        max=MAX_EXTRAPOLATION,
    )

    def run(self, context: Context) -> None:
        space = the_space(context)
        first, second = _pair(space)
        api.add_extrapolated(space, first, second, self.weight)
        annotation.select(space, [space.active_example])
        self.tell(f'Added "{example_names(space)[-1]}". Drag it in the plot, or set its Weight.')


class BLENDSPACE_OT_set_joint_mask(SpaceVerb):
    """Pose and bake only the selected bones, and all that hang from them"""

    bl_idname = "blendspace.set_joint_mask"
    bl_label = "Mask to Selected Bones"

    children: BoolProperty(name="With Children", default=True)

    def run(self, context: Context) -> None:
        rig: Any = the_rig(context)
        names = [bone.name for bone in rig.pose.bones if selectable(bone).select]
        if not names:
            raise api.BlendSpaceError("No bone is selected. In Pose Mode, select those that the space should move.")
        space: Any = the_space(context)
        api.set_joint_mask(space, names, children=self.children)
        self.tell(f"The space moves {len(space.joints)} of {len(rig.pose.bones)} bones.")


class BLENDSPACE_OT_clear_joint_mask(SpaceVerb):
    """Pose and bake the whole rig again"""

    bl_idname = "blendspace.clear_joint_mask"
    bl_label = "Clear Joint Mask"

    def run(self, context: Context) -> None:
        api.set_joint_mask(the_space(context), [])


def _plain_spaces(context: Context) -> list[Any]:
    return [space for space in settings(the_rig(context)).spaces if not space.members]


def _choosers(self: Any, context: Context) -> list[tuple[str, str, str]]:
    ticked = {choice.name for choice in self.spaces if choice.use}
    titles = {
        axis.axis_name: axis.title
        for space in (_plain_spaces(context) if context else ())
        for axis in space.axes
        if space.name in ticked and axis.kind != "trajectory"
    }
    chosen = [
        (name, f"One, by {title}", "Play the one whose range holds the request") for name, title in titles.items()
    ]
    return _kept([(_EVEN, "An Even Mix", "Mix all of the spaces"), *chosen])


class BLENDSPACE_OT_combine(SpaceVerb):
    """Make a space that mixes several others, such as turning with climbing, or that chooses between them"""

    bl_idname = "blendspace.combine"
    bl_label = "Combine Spaces"

    space_name: StringProperty(name="Name", default="Combined")
    spaces: CollectionProperty(type=ActionChoice, options={"SKIP_SAVE", "HIDDEN"})
    active: IntProperty(options={"SKIP_SAVE", "HIDDEN"})
    play: EnumProperty(name="Play", items=_choosers, options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> Any:
        offered = _plain_spaces(context)
        if len(offered) < 2:
            return self.refuse(api.BlendSpaceError("A combined space needs at least two spaces. Make another first."))
        for space in offered:
            choice = self.spaces.add()
            choice.name, choice.use = space.name, len(offered) == 2 or space == the_space(context)
            choice.summary = ", ".join(axis_title(axis) for axis in listed_axes(space))
        return context.window_manager.invoke_props_dialog(self, width=440, confirm_text="Combine")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(self, "space_name")
        rows = min(max(len(self.spaces), 3), 12)
        layout.template_list("BLENDSPACE_UL_choices", "spaces", self, "spaces", self, "active", rows=rows)
        layout.prop(self, "play")

    def run(self, context: Context) -> None:
        spaces = [api.find_space(choice.name, the_rig(context)) for choice in self.spaces if choice.use]
        made = api.combine(spaces, name=self.space_name, choose="" if self.play == _EVEN else self.play)
        self.tell(f'Made "{made.name}" from {len(spaces)} spaces.')


def _outsiders(self: Any, context: Context) -> list[tuple[str, str, str]]:
    inside = [the_space(context), *member_spaces(the_space(context))] if context else []
    return _kept([(s.name, s.name, "") for s in (_plain_spaces(context) if context else ()) if s not in inside])


class BLENDSPACE_OT_add_member(SpaceVerb):
    """Add another of the rig's spaces to this combined one"""

    bl_idname = "blendspace.add_member"
    bl_label = "Add Member"

    member: EnumProperty(name="Space", items=_outsiders, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        if not self.member:
            raise api.BlendSpaceError("Every other space is a member already. Make another first.")
        space: Any = the_space(context)
        extensions.add_member(space, api.find_space(self.member, the_rig(context)))
        space.active_member = len(space.members) - 1


class BLENDSPACE_OT_remove_member(SpaceVerb):
    """Take the selected space out of this combined one. The space itself stays"""

    bl_idname = "blendspace.remove_member"
    bl_label = "Remove Member"

    def run(self, context: Context) -> None:
        space: Any = the_space(context)
        editable_rig(space)
        if len(space.members) < 2:
            raise api.BlendSpaceError("A combined space needs a member. Add another first, or remove the whole space.")
        space.members.remove(min(space.active_member, len(space.members) - 1))
        space.active_member = min(space.active_member, len(space.members) - 1)
        # An axis that no member has is an error, and so goes with the last one that had it.
        had = {axis.axis_name for member in member_spaces(space) if member for axis in member.axes}
        while had and (unused := [row for row, axis in enumerate(space.axes) if axis.axis_name not in had]):
            api.remove_axis(space, unused[0])
        edited(space)


CLASSES = (
    BLENDSPACE_OT_add_preset,
    BLENDSPACE_OT_make_example,
    BLENDSPACE_OT_fill_gaps,
    BLENDSPACE_OT_add_extrapolated,
    BLENDSPACE_OT_set_joint_mask,
    BLENDSPACE_OT_clear_joint_mask,
    BLENDSPACE_OT_combine,
    BLENDSPACE_OT_add_member,
    BLENDSPACE_OT_remove_member,
)
