"""All that a rig holds, as `Object.blend_spaces`."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, NodeTree, Object, PropertyGroup

from .bone_maps import BoneMapSettings
from .graph import GraphTree
from .inbetween import InbetweenSettings
from .property_kinds import EXTENDABLE, OVERRIDABLE, bone_names, edited, forward_setting, root_setting
from .spaces import BlendSpaceSettings

FORMAT_VERSION = 1


class FootCorrection(PropertyGroup):
    bone: StringProperty(
        name="Foot", description="The toe bone, or the last bone of a leg with none", update=edited, search=bone_names
    )


class RigCorrections(PropertyGroup):
    """What the user says of the rig, for all its spaces. A space's own root, forward and feet come before these."""

    hips: StringProperty(
        name="Hips",
        description="The bone that the body hangs from. Empty detects it",
        update=edited,
        search=bone_names,
    )
    root: root_setting()
    forward: forward_setting()
    feet: CollectionProperty(type=FootCorrection)


class RenamedBone(PropertyGroup):
    """`action` still keys the bone `name`, which is now called `to`."""

    action: PointerProperty(type=Action)
    to: StringProperty(options=set())


class GraphStateName(PropertyGroup):
    pass


class GraphCarried(PropertyGroup):
    """Where an object was before the preview took it."""

    object: PointerProperty(type=Object)
    channels: FloatVectorProperty(size=14)


def _is_previewed(stored: Any) -> bool:
    return bool(stored.preview and stored.shows_graph)


def _set_previewed(stored: Any, on: bool) -> None:
    if on != _is_previewed(stored):
        stored.preview = False  # Whatever was shown gives the rig back first.
        stored.shows_graph = on
        stored.preview = on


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
        name="Treadmill",
        description="Keep the previewed character on the spot, and let the ground go by. It changes no bake or export",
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
    inbetween: PointerProperty(type=InbetweenSettings)
    graph: PointerProperty(
        name="Graph",
        description="The rig's animation graph",
        type=NodeTree,
        poll=lambda self, tree: isinstance(tree, GraphTree),
        update=edited,
    )
    # Keys hold a row of `graph_states`, counted from 1. That list only grows, so they keep their meaning.
    graph_state: IntProperty(name="Graph State", min=0, update=edited)
    graph_states: CollectionProperty(type=GraphStateName, override=EXTENDABLE)
    graph_keys: PointerProperty(type=Action)  # Where the state was last keyed.
    graph_carried: CollectionProperty(type=GraphCarried, override=EXTENDABLE)
    # The preview is the graph's, and not the active space's.
    shows_graph: BoolProperty(options={"HIDDEN"})
    preview_graph: BoolProperty(
        name="Preview",
        description="Play the graph over the scene's frames. Turning it off gives back the rig and what it carries",
        options=set(),
        get=_is_previewed,
        set=_set_previewed,
        override=OVERRIDABLE,
    )
    renamed_bones: CollectionProperty(type=RenamedBone)
    bone_maps: CollectionProperty(type=BoneMapSettings, override=EXTENDABLE)
    active_bone_map: IntProperty(name="Bone Map", min=0, options=set())

    @property
    def is_newer(self) -> bool:
        """Whether a newer version saved it, so that it must be left as it is."""
        return bool(self.version > FORMAT_VERSION)

    @property
    def bone_map(self) -> BoneMapSettings | None:
        return self.bone_maps[min(self.active_bone_map, len(self.bone_maps) - 1)] if self.bone_maps else None

    @property
    def active(self) -> BlendSpaceSettings | None:
        return self.spaces[min(self.active_space, len(self.spaces) - 1)] if self.spaces else None


def settings(rig: Object) -> RigSettings:
    return rig.blend_spaces  # type: ignore[attr-defined]


def file_rigs() -> list[Any]:
    """Return the file's armatures, but for the linked ones that an override stands for."""
    rigs = [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    replaced = {rig.override_library.reference for rig in rigs if rig.override_library}
    return [rig for rig in rigs if rig not in replaced]


def is_the_librarys(space: Any) -> bool:
    """Return whether `space` came with a linked rig, and was not made on an override of it."""
    rig = space.id_data
    return bool(rig.library or (rig.override_library and space.name in settings(rig.override_library.reference).spaces))


def rename_namesakes(*_: Any) -> None:
    """A library may gain a space under a name that an override has used. Saved so, Blender would mix the two."""
    for rig in file_rigs():
        for theirs in settings(rig.override_library.reference).spaces if rig.override_library else ():
            namesakes = [space for space in settings(rig).spaces if space.name == theirs.name]
            if len(namesakes) > 1:
                own = min(namesakes, key=lambda space: space.examples.keys() == theirs.examples.keys())
                own.name = own.name  # Setting it makes it distinct.
