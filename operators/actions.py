"""The checklist of a rig's actions that dialogs share."""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy.types import Action, Context, Object, PropertyGroup, UILayout, UIList

from ..blender_addon.adapter.slots import rig_actions
from ..blender_addon.baking.naming import is_baked
from ..blender_addon.measuring.clips import read_library
from ..blender_addon.properties.reading import corrections_of
from ..blender_addon.retargeting.choosing import without_rivals
from ..core.analysis.axes import short
from ..core.authoring.library import Library, Pick
from ..core.authoring.suggest import Suggestion, suggest_examples
from ..core.base.errors import unknown_name
from .base import show_progress


class ActionChoice(PropertyGroup):
    use: BoolProperty(name="Use", description="Blend this action", default=True)
    summary: StringProperty()


class BLENDSPACE_UL_choices(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        split = layout.split(factor=0.5)
        split.prop(item, "use", text=item.name, translate=False)
        detail = split.row()
        detail.active = item.use
        detail.label(text=item.summary, translate=False)


def _tick_matches(self: Any, context: Context) -> None:
    patterns = [word if "*" in word else f"*{word}*" for word in self.pattern.casefold().replace(",", " ").split()]
    for choice in self.actions:
        choice.use = any(fnmatchcase(choice.name.casefold(), pattern) for pattern in patterns)


class ChoosesActions:
    """From a script, pass `actions=[{"name": "Walk", "use": True, "summary": ""}, ...]`."""

    actions: CollectionProperty(type=ActionChoice, options={"SKIP_SAVE", "HIDDEN"})
    active_action: IntProperty(options={"SKIP_SAVE", "HIDDEN"})
    pattern: StringProperty(
        name="Tick by Name",
        description='Tick just the actions whose names hold any of these words: "walk run idle", or * for all',
        options={"SKIP_SAVE", "HIDDEN"},
        update=_tick_matches,
    )

    def offer(self, library: Library, ticked: Collection[Pick]) -> None:
        self.actions.clear()
        names = {pick.name for pick in ticked}
        for pick in sorted(library.all, key=lambda pick: pick.name not in names):
            choice = self.actions.add()
            choice.name, choice.use, choice.summary = pick.name, pick.name in names, _summary(library, pick)

    def draw_actions(self, layout: Any) -> None:
        rows = min(max(len(self.actions), 4), 14)
        layout.template_list("BLENDSPACE_UL_choices", "", self, "actions", self, "active_action", rows=rows)
        layout.prop(self, "pattern", text="", icon="FILTER", placeholder="Tick by name: walk run idle")

    def chosen(self) -> list[Action]:
        return [find_action(choice.name) for choice in self.actions if choice.use]


def measure_sources(rig: Object) -> Library:
    """Return the rig's actions, bakes aside, as they measure."""
    return read_library(rig, source_actions(rig), corrections_of(rig), "", True, show_progress)[1]


def suggest_sources(rig: Object) -> tuple[Library, Suggestion]:
    """Return `measure_sources`, and those of them that `build` would make a space of."""
    library, every = measure_sources(rig), source_actions(rig)
    kept = without_rivals(rig, every, [], show_progress)
    among = library if kept == every else read_library(rig, kept, corrections_of(rig), "", True, show_progress)[1]
    return library, suggest_examples(among)


def source_actions(rig: Object) -> list[Action]:
    return [action for action in rig_actions(rig) if not is_baked(action)]


def find_action(name: str) -> Action:
    if name not in bpy.data.actions:
        raise unknown_name("action", name, bpy.data.actions.keys())
    return bpy.data.actions[name]


def _summary(library: Library, pick: Pick) -> str:
    if not pick.seconds:
        return "pose"
    parts = [f"{short(pick.speed)} m/s"] * (pick.speed >= 0.005)
    parts += [f"{pick.turn_rate:+.0f}\u00b0/s"] * (abs(pick.turn_rate) >= 1)
    parts += [f"heading {pick.travel_angle:.0f}\u00b0"] * (abs(pick.travel_angle) >= 10 and pick.speed > 0.05)
    parts += [f"slope {pick.slope:+.0f}\u00b0"] * (abs(pick.slope) >= 3 and pick.speed > 0.05)
    still = "no speed: see the Rig panel" if library.travels[pick.clip].is_unread else "in place"
    return ", ".join([*(parts or [still]), *["no loop"] * (not library.is_cycle(pick))])


CLASSES = (ActionChoice, BLENDSPACE_UL_choices)
