"""The checklist of a rig's actions that dialogs share."""

from __future__ import annotations

from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy.types import Action, Object, PropertyGroup, UIList

from ..blender_addon import api
from ..blender_addon.actions.slots import rig_actions
from ..blender_addon.baked import is_baked
from ..core.errors import unknown_name
from ..core.space.axes import short
from ..core.space.suggest import Row
from .base import show_progress


class ActionChoice(PropertyGroup):
    use: BoolProperty(name="Use", description="Blend this action", default=True)
    summary: StringProperty()


class BLENDSPACE_UL_choices(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        split = layout.split(factor=0.5)
        split.prop(item, "use", text=item.name, translate=False)
        detail = split.row()
        detail.active = item.use
        detail.label(text=item.summary, translate=False)


def _tick_matches(self: Any, context: Any) -> None:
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

    def offer(self, rows: list[Row], ticked: Collection[str]) -> None:
        self.actions.clear()
        for row in sorted(rows, key=lambda row: row["name"] not in ticked):
            choice = self.actions.add()
            choice.name, choice.use, choice.summary = row["name"], row["name"] in ticked, _summary(row)

    def draw_actions(self, layout: Any) -> None:
        rows = min(max(len(self.actions), 4), 14)
        layout.template_list("BLENDSPACE_UL_choices", "", self, "actions", self, "active_action", rows=rows)
        layout.prop(self, "pattern", text="", icon="FILTER", placeholder="Tick by name: walk run idle")

    def chosen(self) -> list[Action]:
        return [find_action(choice.name) for choice in self.actions if choice.use]


def measure_sources(rig: Object) -> list[Row]:
    """Return `analyze`'s rows for the rig's actions, bakes aside."""
    actions = [action for action in rig_actions(rig) if not is_baked(action)]
    return api.analyze(rig, actions, skip_unreadable=True, progress=show_progress)["clips"]


def find_action(name: str) -> Action:
    if name not in bpy.data.actions:
        raise unknown_name("action", name, bpy.data.actions.keys())
    return bpy.data.actions[name]


def _summary(row: Row) -> str:
    if not row["duration"]:
        return "pose"
    parts = [f"{short(row['speed'])} m/s"] * (row["speed"] >= 0.005)
    parts += [f"{row['turn_rate']:+.0f}\u00b0/s"] * (abs(row["turn_rate"]) >= 1)
    parts += [f"heading {row['travel_angle']:.0f}\u00b0"] * (abs(row["travel_angle"]) >= 10 and row["speed"] > 0.05)
    parts += [f"slope {row['slope']:+.0f}\u00b0"] * (abs(row["slope"]) >= 3 and row["speed"] > 0.05)
    return ", ".join([*(parts or ["in place"]), *["no loop"] * (not row["loops"])])


CLASSES = (ActionChoice, BLENDSPACE_UL_choices)
