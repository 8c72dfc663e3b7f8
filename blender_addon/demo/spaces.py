"""The demo character with a space of each common kind."""

from __future__ import annotations

from fnmatch import fnmatchcase

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.demo import demo_clips
from ..editing import spaces
from ..properties import settings
from .character import add_character

_GAITS = ["Walk_Slow", "Walk", "Jog", "Run", "Sprint"]
_SPACES = {  # name: axes, patterns of clips
    "Locomotion": (["speed", "turn_rate"], ["Idle", *_GAITS, "Turn_*", "[WJR]*_Left", "[WJR]*_Right"]),
    "Strafe": (["speed", "travel_angle"], ["Idle", "Strafe_*"]),
    "Slope": (["speed", "slope"], ["Idle", "Walk", "Run", "*hill"]),
    "Start": (["speed", "turn_angle"], ["Start_*"]),
    "Pivot": (["turn_angle"], ["Pivot_*"]),
    "Aim": (["manual:yaw", "manual:pitch"], ["Aim_*"]),
}


def add_demo(scene: Scene | None = None) -> Object:
    """Add the demo character, with its actions and spaces, and return its rig."""
    rig, actions = add_character(scene or bpy.context.scene)  # type: ignore[arg-type]
    for name, (axes, patterns) in _SPACES.items():
        clips = [clip for clip in demo_clips() if any(fnmatchcase(clip.name, pattern) for pattern in patterns)]
        loop = name not in ("Start", "Pivot")
        space = spaces.new_space(rig, [actions[clip.name] for clip in clips], axes, name=name, loop=loop)
        if name == "Start":
            space.axes[0].window = (0.8, 1.0)  # A start is known by the speed that it reaches.
        if name == "Aim":
            for row, clip in enumerate(clips):
                spaces.set_position(space, row, dict(zip(axes, np.degrees(clip.aim or (0, 0)), strict=True)))
        spaces.go_to_example(space, 0 if name != "Pivot" else 1)
    stored = settings(rig)
    spaces.set_request(stored.spaces["Locomotion"], {"speed": 3.0, "turn_rate": 20.0})
    spaces.set_request(stored.spaces["Strafe"], {"speed": 0.9, "travel_angle": 60.0})
    spaces.set_request(stored.spaces["Slope"], {"speed": 2.0, "slope": 10.0})
    stored.active_space = 0
    return rig
