"""Working on a .blend at another frame rate than its own, without changing its actions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from bpy.types import Action, Scene

from ..editing.spaces import keep_on_save
from ..properties import file_rigs, settings
from ..properties.examples import ExampleSettings
from .timing import retime


class RetimedCopies:
    def __init__(self, old_rate: float, new_rate: float, name: Callable[[str], str]) -> None:
        self._rates, self._name = (old_rate, new_rate), name
        self._made: dict[Action, tuple[Action, Callable[[Any], Any]]] = {}

    def of(self, action: Action) -> Action:
        """Return the one copy of `action` that lasts as many seconds at the new rate."""
        if action not in self._made:
            copy = action.copy()
            copy.name, copy.use_fake_user = self._name(f"{action.name} ({self._rates[1]:g} fps)"), True
            self._made[action] = copy, retime(copy, *self._rates)
        return self._made[action][0]

    def give_to_spaces(self, scene: Scene) -> None:
        """Keep the speeds, strides and contacts of the spaces and graphs that the scene's rigs have."""
        for rig in file_rigs():
            if rig.library or scene not in rig.users_scene:
                continue
            stored: Any = settings(rig)
            for example in (example for space in stored.spaces for example in space.examples if example.action):
                self._move_example(example)
            for node in stored.graph.nodes if stored.graph and not stored.graph.library else ():
                for name in node.bl_rna.properties.keys():  # noqa: SIM118
                    if isinstance(action := getattr(node, name), Action) and not self._is_copy(action):
                        setattr(node, name, self.of(action))
        keep_on_save(list(self._made))

    def _move_example(self, example: ExampleSettings) -> None:
        original = example.action
        example.action = self.of(original)
        moved = self._made[original][1]
        if example.use_frame_range:
            example.frame_start, example.frame_end = moved([example.frame_start, example.frame_end])
        for marker in example.markers:
            marker.frame, marker.frame_end = moved([marker.frame, marker.frame_end])

    def _is_copy(self, action: Action) -> bool:
        """Rigs may share a graph."""
        return any(action == copy for copy, _ in self._made.values())
