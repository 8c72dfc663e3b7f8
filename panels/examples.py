"""A space's examples, with what each measures and weighs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Context, Menu, UILayout, UIList

from ..blender_addon import cache
from ..blender_addon.adapter.slots import object_slots
from ..blender_addon.editing.display_properties import in_scene_units
from ..blender_addon.editing.example_editing import open_row
from ..blender_addon.preferences import current_style
from ..blender_addon.properties.examples import ExampleSettings
from ..blender_addon.properties.reading import example_names, parent_rows
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.view.display_values import shown_axes, shown_positions
from ..core.view.labels import brief_names
from .base import ExamplesPanel, SpacePanel, draw_names, message, value_text

_ROWS = 4
_BESIDE_NAME, _SCROLL_BAR, _GAP = 156, 20, 22  # Pixels of the sidebar's width.


class BLENDSPACE_UL_examples(UIList):
    # Looking the state up for every row would cost the square of the list's length.
    state = cache.State()
    names: Sequence[str] = ()
    open_row: int | None = None

    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        built, rows = self.state.space, self.state.rows
        row = layout.row(align=True)
        swatch = row.row(align=True)
        swatch.ui_units_x = 0.4
        swatch.prop(item, "shown_color", text="")
        row.separator(factor=0.6)
        # The name comes first. Its position shows only if there is room for both.
        style, texts = current_style(context), []
        room = context.region.width - (_BESIDE_NAME + _SCROLL_BAR * (len(self.names) > _ROWS)) * style.scale
        if built and self.state.is_current and index in rows and not item.first:
            position = shown_positions(built.axes, built.positions[[rows.index(index)]])[0]
            pairs = zip(shown_axes(built.axes), position, strict=True)
            texts = [value_text(context.scene, axis, value, unit=False) for axis, value in pairs]
            while len(texts) > 1 and texts[-1] == "0":
                texts.pop()
        while texts and style.width(self.names[index] + ", ".join(texts)) > room - _GAP * style.scale:
            texts.pop()
        split = row.row(align=True)
        split.active = not item.mute and not (item.first and self.state.is_current and index not in rows)
        sign = "TRIA_UP" if item.first else "NONE" if item.action else "ERROR"
        split.label(text=style.fit(self.names[index], room) or self.names[index], icon=sign, translate=False)
        if texts:
            values = split.row()
            values.alignment = "RIGHT"
            values.label(text=", ".join(texts), translate=False)
        if item.action:
            is_open = index == self.open_row
            row.operator(
                "blendspace.edit_example", text="", icon="GREASEPENCIL", emboss=is_open, depress=is_open
            ).row = index
        row.prop(item, "mute", text="", emboss=False, icon="CHECKBOX_DEHLT" if item.mute else "CHECKBOX_HLT")

    def filter_items(self, context: Any, data: Any, name: str) -> Any:
        """Search notes and tags as well as names."""
        words, names = self.filter_name.casefold().replace("*", " ").split(), example_names(data)
        texts = [f"{n} {e.tags} {e.note}".casefold() for n, e in zip(names, data.examples, strict=True)]
        shown = [self.bitflag_filter_item * all(word in text for word in words) for text in texts]
        ranks = sorted(names)
        return shown, [ranks.index(name) for name in names] if self.use_filter_sort_alpha else []


class BLENDSPACE_PT_examples(ExamplesPanel):
    bl_label = "Examples"

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        BLENDSPACE_UL_examples.state = cache.peek(space)
        BLENDSPACE_UL_examples.names = brief_names(example_names(space))
        BLENDSPACE_UL_examples.open_row = open_row(space)
        row = layout.row()
        row.template_list("BLENDSPACE_UL_examples", "", space, "examples", space, "picked_example", rows=_ROWS)
        buttons = row.column(align=True)
        buttons.operator("blendspace.add_examples", text="", icon="ADD")
        buttons.operator("blendspace.remove_example", text="", icon="REMOVE")
        buttons.operator("blendspace.go_to_example", text="", icon="RESTRICT_SELECT_OFF")
        buttons.menu("BLENDSPACE_MT_examples", text="", icon="DOWNARROW_HLT")
        if space.active_example < len(space.examples) and space.examples[space.active_example].first:
            layout.prop(space.examples[space.active_example], "weight")
        self.draw_warnings(context, layout, space)


class BLENDSPACE_PT_example(SpacePanel):
    bl_label = "Active Example"
    bl_parent_id = "BLENDSPACE_PT_examples"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        if space.active_example >= len(space.examples):
            return
        example = space.examples[space.active_example]
        layout.use_property_split = True
        if example.first:
            names = example_names(space)
            first, second = ("?" if row is None else names[row] for row in parent_rows(space)[space.active_example])
            message(context, layout, f'Extrapolated from "{first}" at Weight 0 through "{second}" at 1.', "INFO")
            return
        layout.prop(example, "action")
        if example.action and (example.slot or len(object_slots(example.action)) > 1):
            layout.prop(example, "slot")
        layout.prop(example, "playback_scale", text="Playback")
        column = layout.column(align=True)
        for name in ("mirror", "reverse", "close_loop", "travel_from_feet", "use_frame_range"):
            column.prop(example, name)
        if example.use_frame_range:
            column = layout.column(align=True)
            column.prop(example, "frame_start")
            column.prop(example, "frame_end")
        if example.additive or space.layer == "ADDITIVE":
            layout.prop(example, "additive")
        self.draw_positions(context, layout.column(), space, example)

    def draw_positions(
        self, context: Context, layout: UILayout, space: BlendSpaceSettings, example: ExampleSettings
    ) -> None:
        state = cache.peek(space)
        known = state.space if state.is_current and space.active_example in state.rows else None
        layout.use_property_split = False
        for index, (axis, position) in enumerate(zip(space.axes, example.positions, strict=False)):
            if axis.kind == "trajectory":
                continue
            split = layout.split(factor=0.4)
            title = split.row()
            title.alignment = "RIGHT"
            title.label(text=axis.title, translate=False)
            row = split.row(align=True)
            if position.use_manual or axis.kind == "manual":
                row.prop(position, in_scene_units(axis, "value"), text="")
            elif known:
                value = known.extracted[state.rows.index(space.active_example), index]
                row.label(text=value_text(context.scene, known.axes[index], value), translate=False)
            if axis.kind != "manual":
                row.prop(position, "by_hand", text="", icon="GREASEPENCIL")
        if any(a.kind == "trajectory" and p.use_manual for a, p in zip(space.axes, example.positions, strict=False)):
            layout.operator("blendspace.restore_examples", icon="LOOP_BACK")


class BLENDSPACE_PT_notes(SpacePanel):
    bl_label = "Notes and Tags"
    bl_parent_id = "BLENDSPACE_PT_example"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        if space.active_example >= len(space.examples):
            return
        example = space.examples[space.active_example]
        layout.prop(example, "note", text="", icon="TEXT", placeholder="Note")
        if len(example.note) > 24:
            message(context, layout, example.note)
        draw_names(layout, example, "tags", "BOOKMARKS")
        row = layout.row()
        row.prop(example, "use_color")
        row.prop(example, "shown_color", text="")


class BLENDSPACE_MT_examples(Menu):
    bl_label = "Example Specials"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("blendspace.import_clips", text="Import Clips\u2026", icon="IMPORT")
        layout.operator("blendspace.refresh", icon="FILE_REFRESH")
        layout.operator("blendspace.find_cycles")
        layout.operator("blendspace.keep_best", text="Keep the Best Few\u2026", icon="FILTER")
        layout.separator()
        layout.menu("BLENDSPACE_MT_select")
        layout.operator("blendspace.duplicate_examples", text="Duplicate at Another Speed\u2026", icon="DUPLICATE")
        layout.operator("blendspace.add_mirror", icon="MOD_MIRROR")
        layout.operator("blendspace.add_extrapolated", icon="TRIA_UP")
        layout.operator("blendspace.fill_gaps", icon="FULLSCREEN_ENTER")
        layout.operator("blendspace.restore_examples", icon="LOOP_BACK")


CLASSES = (
    BLENDSPACE_UL_examples,
    BLENDSPACE_MT_examples,
    BLENDSPACE_PT_examples,
    BLENDSPACE_PT_example,
    BLENDSPACE_PT_notes,
)
