"""What a .blend stores, under `Object.blend_spaces`. It is the only truth; all else is derived from it.

Values are in file units (m/s, degrees). Stored files depend on these names and on the enums' numbers: add to them,
but never rename or renumber without raising `FORMAT_VERSION` and writing a migration.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Context, Object, PropertyGroup

from ...core.analysis.profile import OBJECT_NAME
from ...core.space.axes import KINDS, MANUAL, MANUAL_KIND, TRAJECTORY, TRAJECTORY_KIND, TRAJECTORY_KINDS
from ...core.space.spec import MAX_PLAYBACK_SCALE, MIN_PLAYBACK_SCALE
from ..actions.slots import object_slots

FORMAT_VERSION = 1
OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
EXTENDABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
AXIS_ITEMS = [
    (name, kind.label, kind.description, number)
    for number, (name, kind) in [
        *enumerate(KINDS.items()),
        (101, (TRAJECTORY, TRAJECTORY_KIND)),
        (100, ("manual", MANUAL_KIND)),
    ]
]
SOLVER_ITEMS = [
    ("projected", "Projected", "Accurate and smooth for any layout of examples, with nothing to set up", 0),
    ("distance_matrix", "Distance Matrix", "Smooth and very quick, but blends many clips and is less accurate", 1),
    ("network", "Network", "A small neural network, which has to be trained whenever the examples move", 2),
    ("delaunay", "Delaunay", "Triangles, as in Godot and Unreal: exact, with the fewest clips. Up to three axes", 3),
    ("gradient_band", "Gradient Bands", "As Unity's Freeform Cartesian", 4),
    ("polar_band", "Polar Bands", "As Unity's Freeform Directional, for spaces with a direction", 5),
    ("grid", "Grid", "Bilinear or trilinear, for examples in rows and columns. Up to three axes", 6),
    ("faces", "Faces", "Blend only within the faces that you draw, as CryEngine does. Up to three axes", 7),
]
FORWARD_ITEMS = [
    ("AUTO", "Detect", "Find it from the rig's legs and gaits", 0),
    *((name, name, f"The rig faces {name} in its rest pose", n) for n, name in enumerate(("-Y", "+Y", "+X", "-X"), 1)),
]

ROOT_MOTION_ITEMS = [
    ("AUTO", "As the Clips", "Keep the travel where the examples have it", 0),
    ("root", "Root Bone", "On a bone at ground level, as Unreal and Godot expect", 1),
    ("hips", "Hips", "On the hips, as in mocap and Unity's humanoids", 2),
    ("object", "Object", "On the armature object", 3),
]

# Told which rig was edited. The preview listens, and this module need not know of it.
listeners: list[Callable[[Object], None]] = []


def edited(self: Any, context: Context | None = None) -> None:
    for listener in listeners:
        listener(self.id_data)


@contextmanager
def quietly() -> Iterator[None]:
    """Tell no listener of the edits that are made meanwhile."""
    silenced = listeners.copy()
    listeners.clear()
    try:
        yield
    finally:
        listeners[:] = silenced


def space_of(item: Any) -> BlendSpaceSettings:
    """Return the space that holds an axis, an example or a position."""
    return item.id_data.path_resolve(item.path_from_id().partition("]")[0] + "]")


def _keep_name_distinct(self: Any, context: Context) -> None:
    """Commands and nodes find a space by its name."""
    taken = {space.name for space in settings(self.id_data).spaces if space != self}
    if self.name in taken:
        self.name = next(name for n in range(1, len(taken) + 1) if (name := f"{self.name}.{n:03}") not in taken)


def _remember_action(self: Any, context: Context) -> None:
    if self.action:
        self.name = self.action.name
    edited(self)


def _start_from_whole_action(self: Any, context: Context) -> None:
    if self.use_frame_range and self.action and self.frame_start == self.frame_end:
        self.frame_start, self.frame_end = self.action.frame_range
    edited(self)


def _slot_names(self: Any, context: Context, text: str) -> list[str]:
    return [slot.name_display for slot in object_slots(self.action)]


def _bone_names(self: Any, context: Context, text: str) -> list[str]:
    return list(self.id_data.data.bones.keys())


def _root_names(self: Any, context: Context, text: str) -> list[str]:
    return [OBJECT_NAME, *_bone_names(self, context, text)]


class AxisSettings(PropertyGroup):
    kind: EnumProperty(name="Axis", description="What this axis stands for", items=AXIS_ITEMS, update=edited)
    label: StringProperty(name="Name", description="The name of this manual axis", default="Blend", update=edited)
    part: IntProperty(min=0, max=len(TRAJECTORY_KINDS) - 1, options={"HIDDEN"})  # Which of a trajectory's values.
    value: FloatProperty(name="Request", description="The value that you ask for", step=10, update=edited)
    use_range: BoolProperty(
        name="Own Range", description="Set the range yourself instead of fitting it to the examples", update=edited
    )
    minimum: FloatProperty(name="Min", description="The lowest value that can be asked for", update=edited)
    maximum: FloatProperty(name="Max", description="The highest value that can be asked for", update=edited)
    window: FloatVectorProperty(
        name="Window",
        description="The part of each clip that is measured, from 0 to 1. Use 0.8 to 1 for the final speed of a start",
        size=2,
        default=(0.0, 1.0),
        min=0.0,
        max=1.0,
        update=edited,
    )
    grid_points: IntProperty(
        name="Grid Points",
        description="How many values a grid bake takes on this axis",
        default=3,
        min=1,
        max=1000,
    )

    @property
    def axis_name(self) -> str:
        if self.kind == TRAJECTORY:
            return list(TRAJECTORY_KINDS)[self.part]
        return MANUAL + self.label.strip() if self.kind == "manual" else self.kind

    @property
    def title(self) -> str:
        return self.label if self.kind == "manual" else (KINDS | TRAJECTORY_KINDS)[self.axis_name].label


class PositionSettings(PropertyGroup):
    use_manual: BoolProperty(
        name="Manual", description="Place the example yourself instead of measuring it", update=edited
    )
    value: FloatProperty(name="Position", description="Where the example sits on this axis", step=10, update=edited)


class MarkerSettings(PropertyGroup):
    name: StringProperty(
        name="Name",
        description="A foot's name makes this a contact. Other names that all examples have are kept in step",
        update=edited,
    )
    frame: FloatProperty(
        name="Down", description="The action's frame at which the foot lands", step=50, precision=1, update=edited
    )
    frame_end: FloatProperty(
        name="Up",
        description="The frame at which the foot leaves. In a loop it may lie past the end",
        step=50,
        precision=1,
        update=edited,
    )


class ExampleSettings(PropertyGroup):
    # `name` holds the action's, so that a deleted action can still be named, and the list can be searched.
    action: PointerProperty(name="Action", description="The action to blend", type=Action, update=_remember_action)
    slot: StringProperty(
        name="Slot", description="Which of the action's slots to read, if in doubt", update=edited, search=_slot_names
    )
    use_frame_range: BoolProperty(
        name="Own Range", description="Use only a part of the action", update=_start_from_whole_action
    )
    frame_start: FloatProperty(name="Start", description="The clip's first frame", step=100, precision=1, update=edited)
    frame_end: FloatProperty(
        name="End",
        description="The clip's last frame; in a loop it repeats the first",
        step=100,
        precision=1,
        update=edited,
    )
    playback_scale: FloatProperty(
        name="Playback Scale",
        description="How fast the clip plays. At 2 it has twice the speed and twice the turn rate",
        default=1.0,
        min=MIN_PLAYBACK_SCALE,
        max=MAX_PLAYBACK_SCALE,
        soft_min=0.25,
        soft_max=4.0,
        update=edited,
    )
    mute: BoolProperty(name="Mute", description="Leave this example out without removing it", update=edited)
    mirror: BoolProperty(name="Mirror", description="Swap left and right", update=edited)
    close_loop: BoolProperty(
        name="Close Loop",
        description="The range is one stride of a raw take: make it loop in pose and velocity, on level ground",
        update=edited,
    )
    travel_from_feet: BoolProperty(
        name="Travel from Feet",
        description="If the clip is an in-place cycle, take its speed and direction from its planted feet",
        default=True,
        update=edited,
    )
    own_contacts: BoolProperty(
        name="Own Contacts", description="Use the contacts among the markers, not the detected ones", update=edited
    )
    markers: CollectionProperty(type=MarkerSettings)
    active_marker: IntProperty(name="Marker", min=0)
    positions: CollectionProperty(type=PositionSettings)  # one for each axis, in their order


class BlendSpaceSettings(PropertyGroup):
    # An override finds its library's spaces by name, so it cannot change one.
    name: StringProperty(name="Name", description="The name of the space", update=_keep_name_distinct, override=set())
    axes: CollectionProperty(type=AxisSettings)
    active_axis: IntProperty(name="Axis", min=0)
    examples: CollectionProperty(type=ExampleSettings)
    active_example: IntProperty(name="Example", min=0)
    loop: BoolProperty(
        name="Loop",
        description="The examples are cycles. Turn it off for starts, dodges and other motion that plays once",
        default=True,
        update=edited,
    )
    solver: EnumProperty(name="Solver", description="How a request becomes weights", items=SOLVER_ITEMS, update=edited)
    root: StringProperty(
        name="Root",
        description='The bone that carries the travel, or "object" for the armature itself. Empty detects it',
        update=edited,
        search=_root_names,
    )
    forward: EnumProperty(name="Forward", description="Which way the rig faces", items=FORWARD_ITEMS, update=edited)
    feet: StringProperty(
        name="Feet", description="The toe bones, with commas between them. Empty detects them", update=edited
    )
    foot_lock: BoolProperty(
        name="Foot Lock",
        description="Hold planted toes still, in the preview and in bakes. Off, a lone example plays as it is",
        default=True,
        update=edited,
    )
    root_motion: EnumProperty(
        name="Root Motion", description="What carries the travel in bakes", items=ROOT_MOTION_ITEMS, update=edited
    )
    bake_cycles: IntProperty(
        name="Cycles",
        description="How many cycles a baked action holds",
        default=1,
        min=1,
        max=1000,
    )
    bake_in_place: BoolProperty(name="In Place", description="Bake without root motion")
    last_bake: StringProperty(name="Last Bake")
    timeline_edit: StringProperty(name="Timeline Edit")  # What to put back after contacts were edited on the timeline.

    @property
    def repeats(self) -> bool:
        """A space of starts plays once, whatever `loop` says."""
        return self.loop and not self.idle_to_move  # type: ignore[attr-defined]


class FootCorrection(PropertyGroup):
    bone: StringProperty(
        name="Foot", description="The toe bone, or the last bone of a leg with none", update=edited, search=_bone_names
    )


class RigCorrections(PropertyGroup):
    """What the user says of the rig, for all its spaces. A space's own root, forward and feet come before these."""

    hips: StringProperty(
        name="Hips",
        description="The bone that the body hangs from. Empty detects it",
        update=edited,
        search=_bone_names,
    )
    root: StringProperty(
        name="Root",
        description='The bone that carries the travel, or "object" for the armature itself. Empty detects it',
        update=edited,
        search=_root_names,
    )
    forward: EnumProperty(name="Forward", description="Which way the rig faces", items=FORWARD_ITEMS, update=edited)
    feet: CollectionProperty(type=FootCorrection)


class RigSettings(PropertyGroup):
    version: IntProperty(name="Format Version")  # 0 until the first space is made, so that it is always written
    spaces: CollectionProperty(type=BlendSpaceSettings, override=EXTENDABLE)
    active_space: IntProperty(name="Space", min=0, update=edited)
    corrections: PointerProperty(type=RigCorrections)
    show_profile: BoolProperty(
        name="Show on Character", description="Draw the legs, spine, facing and floor that were found", options=set()
    )
    preview: BoolProperty(
        name="Preview",
        description="Show the blend on the rig. Turning it off gives back the pose that the rig had",
        options=set(),
        update=edited,
    )
    preview_in_place: BoolProperty(
        name="In Place",
        description="Keep the previewed character on the spot",
        default=True,
        update=edited,
    )
    # What the preview replaced. Stored, to survive undo and saving.
    saved_pose: StringProperty(name="Saved Pose")
    request_keys: PointerProperty(type=Action)  # Where requests were last keyed.
    # The example that was assigned, the copy that takes its keys during the preview, and that copy's first checksum.
    preview_original: PointerProperty(type=Action)
    preview_copy: PointerProperty(type=Action)
    preview_checksum: StringProperty(options={"HIDDEN"})

    @property
    def active(self) -> BlendSpaceSettings | None:
        return self.spaces[min(self.active_space, len(self.spaces) - 1)] if self.spaces else None


CLASSES = (
    AxisSettings,
    PositionSettings,
    MarkerSettings,
    ExampleSettings,
    BlendSpaceSettings,
    FootCorrection,
    RigCorrections,
    RigSettings,
)


def settings(rig: Object) -> RigSettings:
    return rig.blend_spaces  # type: ignore[attr-defined]


def file_rigs() -> list[Any]:
    """Return the file's armatures, but for the linked ones that an override stands for."""
    rigs = [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    replaced = {rig.override_library.reference for rig in rigs if rig.override_library}
    return [rig for rig in rigs if rig not in replaced]


def overridable(definitions: Mapping[str, Any]) -> None:
    """Let a library override keep its own values of properties that are yet to be registered, and its own spaces."""
    for definition in definitions.values():
        if definition.function is CollectionProperty:
            # By row, as examples may share a name, and change it with their action.
            definition.keywords.setdefault("override", EXTENDABLE | {"NO_PROPERTY_NAME"})
        elif "get" not in definition.keywords:  # Blender compares overrides on threads that must not run a getter.
            definition.keywords.setdefault("override", OVERRIDABLE)


def is_the_librarys(space: Any) -> bool:
    """Return whether `space` came with a linked rig, and was not made on an override of it."""
    rig = space.id_data
    return bool(rig.library or (rig.override_library and space.name in settings(rig.override_library.reference).spaces))


@bpy.app.handlers.persistent
def _rename_namesakes(*_: Any) -> None:
    """A library may gain a space under a name that an override has used. Saved so, Blender would mix the two."""
    for rig in file_rigs():
        for theirs in settings(rig.override_library.reference).spaces if rig.override_library else ():
            namesakes = [space for space in settings(rig).spaces if space.name == theirs.name]
            if len(namesakes) > 1:
                own = min(namesakes, key=lambda space: space.examples.keys() == theirs.examples.keys())
                own.name = own.name  # Setting it makes it distinct.


HANDLERS = {"load_post": _rename_namesakes}


def attach(by_class: dict[Any, dict[str, Any]]) -> None:
    """Add other modules' properties to registered classes."""
    for holder, attached in by_class.items():
        overridable(attached)
        for name, definition in attached.items():
            setattr(holder, name, definition)


def detach(by_class: dict[Any, dict[str, Any]]) -> None:
    for holder, attached in by_class.items():
        for name in attached:
            delattr(holder, name)


def register() -> None:
    Object.blend_spaces = PointerProperty(type=RigSettings, override=OVERRIDABLE)  # type: ignore[attr-defined]


def unregister() -> None:
    del Object.blend_spaces  # type: ignore[attr-defined]
