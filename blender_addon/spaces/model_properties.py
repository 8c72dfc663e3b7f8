"""What a .blend stores for solvers, pseudo examples, layers and combined spaces.

It is attached to the classes of `properties`, and the same promise holds. Every default blends as a space without it.
"""

from __future__ import annotations

from typing import Any

from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.space.axes import KINDS, MAX_CELLS
from ...core.space.spec import EXTRACTABLE, MAX_EXTRAPOLATION
from .properties import AxisSettings, BlendSpaceSettings, ExampleSettings, attach, detach, edited


def _setting(kind: Any, name: str, description: str, **more: Any) -> Any:
    """Return a property that changes the blend, and cannot be keyed."""
    return kind(name=name, description=description, update=edited, **{"options": set(), **more})


class JointSettings(PropertyGroup):
    """`name` is a bone's."""


class MemberSettings(PropertyGroup):
    uid: IntProperty(options=set())  # The member's. `name` is what it was called, for when it is gone.


CLASSES = (JointSettings, MemberSettings)
_ATTACHED: dict[Any, dict[str, Any]] = {
    AxisSettings: {
        "locked": _setting(
            BoolProperty, "Locked", "While it plays, a new request waits for the end of the cycle, as for a step turn"
        ),
        "cells": _setting(
            IntProperty, "Cells", "Points of the virtual example grid on this axis", default=9, min=3, max=MAX_CELLS
        ),
        "scale": _setting(
            FloatProperty,
            "Scale",
            "Members are asked for this many times the request. Use 2 where only one of two members has the axis",
            default=1.0,
            soft_min=0.5,
            soft_max=4.0,
        ),
        "chooses": _setting(BoolProperty, "Chooses", "Play only the member whose range holds the request"),
    },
    ExampleSettings: {
        "additive": _setting(BoolProperty, "Additive Clip", "The action holds a difference to add, not whole poses"),
        # An extrapolated example has no action. These are the `uid`s of the two that it is made from.
        "first": IntProperty(options=set()),
        "second": IntProperty(options=set()),
        "weight": _setting(
            FloatProperty,
            "Weight",
            "0 is the first example and 1 the second. 1.5 goes half as far again past the second",
            default=1.5,
            min=-MAX_EXTRAPOLATION,
            max=MAX_EXTRAPOLATION,
            soft_min=-1.0,
            soft_max=3.0,
        ),
    },
    BlendSpaceSettings: {
        "uid": IntProperty(options=set()),  # 0 until a combined space needs it
        "members": CollectionProperty(type=MemberSettings),
        "active_member": IntProperty(name="Member", min=0, options=set()),
        "project": _setting(
            BoolProperty,
            "Project onto Hull",
            "Answer a request out of reach with the nearest motion. Off, it drifts towards the examples' mean",
            default=True,
        ),
        "projection": _setting(
            EnumProperty,
            "Projection",
            "What the network takes for the nearest motion to a request out of reach",
            items=[
                ("euclidean", "Euclidean", "The nearest in a straight line", 0),
                ("manhattan", "Manhattan", "The one that misses least, summed over the axes", 1),
                ("angular", "Angular", "The nearest, with directions measured round the circle", 2),
            ],
        ),
        "trained": _setting(StringProperty, "Network", "The trained network"),
        "max_clips": _setting(
            IntProperty, "Most Clips", "How many clips may blend at once. 0 is no limit", min=0, soft_max=8
        ),
        "dynamic": _setting(
            BoolProperty, "Dynamic", "Place each example by what it does on its current frame, not over its whole clip"
        ),
        "virtual_grid": _setting(
            BoolProperty, "Virtual Example Grid", "Interpolate between weights on a grid, as CryEngine plays a space"
        ),
        "threshold": _setting(
            FloatProperty,
            "Threshold",
            "With three axes: the third fades to nothing as the second nears this value. 0 is off",
            min=0.0,
        ),
        "use_extraction": _setting(
            BoolProperty, "Limit Root Motion", "Move the character only by the axes and the additional extraction"
        ),
        "extraction": _setting(
            EnumProperty,
            "Additional Extraction",
            "What moves the character besides the axes",
            items=[
                (name, KINDS[name].label, KINDS[name].description, 1 << bit) for bit, name in enumerate(EXTRACTABLE)
            ],
            options={"ENUM_FLAG"},
        ),
        "idle_to_move": _setting(
            BoolProperty, "Idle to Move", "The examples start from standing and play once, and a gait follows them"
        ),
        "joints": CollectionProperty(type=JointSettings),
        "layer": _setting(
            EnumProperty,
            "Layer",
            "How the blend goes over other animation",
            items=[
                ("OVERRIDE", "Override", "Bakes hold whole poses", 0),
                (
                    "ADDITIVE",
                    "Additive",
                    "Bakes hold the difference from a reference, for an NLA strip set to Combine",
                    1,
                ),
            ],
        ),
        "reference": _setting(
            EnumProperty,
            "Reference",
            "The pose that an additive bake is the difference from",
            items=[
                ("neutral", "Neutral", "The start of the blend with every axis at 0, as for an aim offset", 0),
                ("first_frame", "First Frame", "The bake's own first frame, as for a flinch or a breath", 1),
                ("rest", "Rest Pose", "The rig's rest pose", 2),
            ],
        ),
    },
}


def register() -> None:
    attach(_ATTACHED)


def unregister() -> None:
    detach(_ATTACHED)
