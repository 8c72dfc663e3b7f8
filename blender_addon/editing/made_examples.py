"""Examples that the add-on animates itself, for the animator to polish."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
from bpy.types import Action

from ...core.authoring.one_shots import OneShot, performed
from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Progress, tracked
from ...core.space.space import BlendSpace
from ..adapter.writing import Writer
from ..baking import naming
from ..baking.cycles import Point, bake
from ..properties import BlendSpaceSettings, ExampleSettings
from .cleanup import store_contacts
from .spaces import add_example, editable_rig


def make_example(space: BlendSpaceSettings, point: Point | None = None, *, name: str = "") -> ExampleSettings:
    """Bake `point`, or the sliders, to an action of the user's own, and add that to the space as an example."""
    editable_rig(space)
    if space.members or space.layer == "ADDITIVE":
        raise BlendSpaceError(f'"{space.name}" is combined or additive, so a bake of it cannot be one of its examples.')
    (made,) = bake(space, point, names=[name] if name else None)["actions"]
    action = bpy.data.actions[made["name"]]
    naming.disown(action)
    by_hand = {axis.axis_name: made["measured"][axis.axis_name] for axis in space.axes if axis.kind == "manual"}
    return add_example(space, action, position=by_hand)


def add_one_shots(
    space: BlendSpaceSettings,
    gaits: BlendSpace,
    shots: Sequence[OneShot],
    made: list[Action],
    progress: Progress | None,
) -> None:
    """Animate `shots` from a space of `gaits`, and add them as examples. Each action goes into `made` at once."""
    rig = editable_rig(space)
    for shot in tracked(shots, progress, "Animating"):
        motion, keyed, contacts = performed(gaits, shot)
        writer = Writer(rig, gaits.skeleton, keyed)
        made.append(writer.write(".Animating", writer.keys(motion)))
        naming.keep(made[-1], rig, shot.name, {"rig": rig.name, "one_shot": shot.name})
        store_contacts(add_example(space, made[-1]), contacts)
