"""Spaces of the demo character with few examples and with many, in each kind of layout."""

import itertools

import bpy
from blendspace.blender_addon import api

_BENDS = [f"{gait}{side}" for gait in ("Walk", "Jog", "Run") for side in ("", "_Left", "_Right")]
_STRAFES = [f"Strafe_{way}" for way in ("F", "FL", "L", "BL", "B", "BR", "R", "FR")]
_SLOPES = ["Walk_Uphill", "Walk_Downhill", "Run_Uphill", "Run_Downhill"]
LAYOUTS = {  # axes, request, four actions, actions to make forty from
    "line": (["speed"], [3.1], ["Idle", "Walk", "Jog", "Run"], ["Walk_Slow", "Walk", "Jog", "Run", "Sprint"]),
    "plane": (["speed", "turn_rate"], [2.3, 18], ["Idle", "Run", "Jog_Left", "Jog_Right"], _BENDS),
    "polar": (["speed", "travel_angle"], [0.7, 62], ["Idle", "Strafe_F", "Strafe_L", "Strafe_R"], _STRAFES),
    "solid": (
        ["speed", "turn_rate", "slope"],
        [2.3, 14, 3],
        ["Walk_Right", "Run", "Walk_Left", "Run_Uphill"],
        _BENDS + _SLOPES,
    ),
}


def make_space(rig, layout, count):
    """Add a space of 4 or 40 examples to the demo's rig, and preview it."""
    axes, request, few, many = LAYOUTS[layout]
    names = few if count == 4 else ["Idle", *many]
    space = api.new_space(rig, [bpy.data.actions[name] for name in names], axes, name=layout.title(), loop=True)
    copies = itertools.product((0.8, 1.2, 0.6, 1.4, 0.9, 1.1, 0.7), many)
    for scale, name in itertools.islice(copies, count - len(names)):
        api.duplicate_example(space, name, scale)
    api.set_request(space, dict(zip(axes, request, strict=True)))
    api.set_preview(space)
    return space
