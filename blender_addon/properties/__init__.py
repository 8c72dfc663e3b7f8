"""What a .blend stores, nearly all under `Object.blend_spaces`. It is the only truth; all else is derived from it.

Values are in file units (m/s, degrees). Stored files depend on these names and on the enums' numbers: add to them,
but never rename or renumber without raising `FORMAT_VERSION` and writing a migration.
"""

from bpy.props import BoolProperty, PointerProperty
from bpy.types import Object, Scene, Screen

from . import bone_maps, drive, editor, examples, graph, inbetween, rig, spaces
from .axes import AXIS_ITEMS, AxisSettings
from .examples import ExampleSettings, PositionSettings
from .property_kinds import OVERRIDABLE, edited, overridable, quietly
from .rig import FORMAT_VERSION, RigSettings, file_rigs, is_the_librarys, settings
from .spaces import SOLVER_ITEMS, BlendSpaceSettings, space_of

__all__ = [
    "AXIS_ITEMS",
    "FORMAT_VERSION",
    "SOLVER_ITEMS",
    "AxisSettings",
    "BlendSpaceSettings",
    "ExampleSettings",
    "PositionSettings",
    "RigSettings",
    "edited",
    "file_rigs",
    "is_the_librarys",
    "overridable",
    "quietly",
    "settings",
    "space_of",
]

# Each comes after those that it holds.
CLASSES = (
    AxisSettings,
    *(PositionSettings, examples.MarkerSettings, ExampleSettings),
    *(editor.ViewSettings, editor.GraphSettings),
    *(drive.ShortfallSettings, drive.DriveSettings),
    *(spaces.FaceSettings, spaces.JointSettings, spaces.MemberSettings, spaces.CryEngineSettings),
    *(spaces.ExportRecord, spaces.FormerName),
    *(spaces.WarpingSettings, spaces.BoneSmoothingSettings, BlendSpaceSettings),
    inbetween.InbetweenSettings,
    *(bone_maps.BonePair, bone_maps.BoneMapSettings),
    *(graph.GraphTree, *graph.SOCKETS),
    *(rig.FootCorrection, rig.RigCorrections, rig.RenamedBone, rig.GraphStateName, rig.GraphCarried, RigSettings),
)
HANDLERS = {"load_post": rig.rename_namesakes}
_ON_BLENDER_TYPES = {
    (Object, "blend_spaces"): PointerProperty(type=RigSettings, override=OVERRIDABLE),
    (Screen, "blend_space_graph"): PointerProperty(type=editor.GraphSettings, override=OVERRIDABLE),
    # Whether it was we who turned Lock Interface on. Stored, to survive undo and a recovered session.
    (Scene, "blend_spaces_locked"): BoolProperty(options={"HIDDEN"}, override=OVERRIDABLE),
}


def register() -> None:
    for (holder, name), definition in _ON_BLENDER_TYPES.items():
        setattr(holder, name, definition)


def unregister() -> None:
    for holder, name in _ON_BLENDER_TYPES:
        delattr(holder, name)
