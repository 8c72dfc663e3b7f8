"""A space. Faces and members refer by `uid`, which survives removing, reordering and renaming."""

from __future__ import annotations

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Context, PropertyGroup

from ...core.analysis.axes import KINDS
from ...core.solvers.face_shapes import MAX_CORNERS
from ...core.space.spec import EXTRACTABLE
from .axes import AxisSettings
from .drive import DriveSettings
from .editor import ViewSettings
from .examples import ExampleSettings
from .property_kinds import blend_setting, bone_names, edited, forward_setting, root_setting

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
ROOT_MOTION_ITEMS = [
    ("AUTO", "As the Clips", "Keep the travel where the examples have it", 0),
    ("root", "Root Bone", "On a bone at ground level, as Unreal and Godot expect", 1),
    ("hips", "Hips", "On the hips, as in mocap and Unity's humanoids", 2),
    ("object", "Object", "On the armature object", 3),
]


def space_of(item: Any) -> BlendSpaceSettings:
    """Return the space that holds an axis, an example or a position."""
    return item.id_data.path_resolve(item.path_from_id().partition("]")[0] + "]")


def _keep_name_distinct(self: Any, context: Context) -> None:
    """Commands and nodes find a space by its name."""
    taken = {space.name for space in self.id_data.blend_spaces.spaces if space != self}
    if self.name in taken:
        self.name = next(name for n in range(1, len(taken) + 1) if (name := f"{self.name}.{n:03}") not in taken)
    if self.name not in self.names:
        self.names.add().name = self.name


class FaceSettings(PropertyGroup):
    corners: IntVectorProperty(size=MAX_CORNERS, options=set())  # examples' `uid`s in winding order, then zeros


class JointSettings(PropertyGroup):
    """`name` is a bone's."""


class BoneSmoothingSettings(PropertyGroup):
    name: StringProperty(name="Bone", description="It, and all that hang from it", update=edited, search=bone_names)
    seconds: blend_setting(
        FloatProperty,
        "Smoothing",
        "Seconds that these bones take to come into a new blend. At 0 they keep up with the feet",
        default=0.3,
        min=0,
        max=60,
        soft_max=2,
        step=5,
        unit="TIME_ABSOLUTE",
    )


class MemberSettings(PropertyGroup):
    uid: IntProperty(options=set())  # The member's. `name` is what it was called, for when it is gone.


class CryEngineSettings(PropertyGroup):
    """The whole document of the file is kept, so that what we do not use is exported again."""

    filepath: StringProperty(name="File", description="The .bspace or .comb that the space came from", options=set())
    link: BoolProperty(
        name="Reload on Change",
        description="Read the file again whenever it is saved. Its examples and faces replace those made here",
        options=set(),
    )
    stamp: StringProperty(options=set())  # Of the files when they were last read.
    error: StringProperty(options=set())  # Why the last reload failed.
    document: StringProperty(options=set())  # As JSON, without its grid.
    had_grid: BoolProperty(options=set())
    game_path: StringProperty(options=set())  # How the .comb that it is a member of names it.


class ExportRecord(PropertyGroup):
    """`name` is its format."""

    absolute: StringProperty(options=set())
    relative: StringProperty(options=set())  # To the .blend, if that had been saved.
    recipe: StringProperty(options=set())  # As JSON: see `export/records.py`.


class FormerName(PropertyGroup):
    pass


class WarpingSettings(PropertyGroup):
    enabled: blend_setting(
        BoolProperty,
        "Warp",
        "Deliver speeds, turns, directions and slopes that the examples do not reach, by re-planting their footprints",
        default=True,
    )
    grows_ranges: blend_setting(
        BoolProperty, "Grow Ranges", "Fit the axes' ranges to all that warping reaches, and not just to the examples"
    )
    lean: blend_setting(
        FloatProperty,
        "Lean",
        "How far the body leans into turns, slopes and changes of speed. At 1 it leans as people do",
        default=1.0,
        min=0.0,
        max=1.5,
        subtype="FACTOR",
    )
    stride: blend_setting(
        FloatProperty,
        "Stride",
        "How much of a change of speed comes from the length of the steps. The rest comes from their cadence",
        default=0.6,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
    )
    hip_turn: blend_setting(
        FloatProperty,
        "Hip Turn",
        "How far the hips turn towards a sideways step. The legs make up the rest",
        default=1.0,
        min=0.0,
        max=1.2,
        subtype="FACTOR",
    )
    stance: blend_setting(
        FloatProperty,
        "Stance Width",
        "Metres to add between the feet while they step",
        min=-10.0,
        max=10.0,
        soft_min=-0.1,
        soft_max=0.3,
        step=1,
    )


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
    root: root_setting()
    forward: forward_setting()
    feet: StringProperty(
        name="Feet", description="This space's toe bones. Without any, it has those of the rig", update=edited
    )
    foot_lock: BoolProperty(
        name="Foot Lock",
        description="Hold planted toes still, in the preview and in bakes. Off, a lone example plays as it is",
        default=True,
        update=edited,
    )
    warp: PointerProperty(type=WarpingSettings)
    root_motion: EnumProperty(
        name="Root Motion", description="What carries the travel in bakes", items=ROOT_MOTION_ITEMS, update=edited
    )
    # A file leaves out what was never set, so the default is that of the spaces that were saved without it.
    sync_pose_markers: blend_setting(
        BoolProperty,
        "Sync on Pose Markers",
        "Keep clips in step on every pose marker that they all have. Off, only on those that name feet",
        default=True,
    )
    bake_key_curves: BoolProperty(
        name="Key Curves", description="Also key foot contacts, speed and distance, on custom properties of the rig"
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
    exports: CollectionProperty(type=ExportRecord)
    names: CollectionProperty(type=FormerName)  # All that it has had, since its bakes know it by name.
    timeline_edit: StringProperty(name="Timeline Edit")  # What to put back after an example was opened for editing.
    open_example: IntProperty(min=0, options=set())  # Its row.
    assigned_before: PointerProperty(type=Action)  # The rig's action until then.
    faces: CollectionProperty(type=FaceSettings)
    view: PointerProperty(type=ViewSettings)
    uid: IntProperty(options=set())  # 0 until a combined space needs it
    members: CollectionProperty(type=MemberSettings)
    active_member: IntProperty(name="Member", min=0, options=set())
    project: blend_setting(
        BoolProperty,
        "Project onto Hull",
        "Answer a request out of reach with the nearest motion. Off, it drifts towards the examples' mean",
        default=True,
    )
    projection: blend_setting(
        EnumProperty,
        "Projection",
        "What the network takes for the nearest motion to a request out of reach",
        items=[
            ("euclidean", "Euclidean", "The nearest in a straight line", 0),
            ("manhattan", "Manhattan", "The one that misses least, summed over the axes", 1),
            ("angular", "Angular", "The nearest, with directions measured round the circle", 2),
        ],
    )
    trained: blend_setting(StringProperty, "Network", "The trained network")
    max_clips: blend_setting(
        IntProperty, "Most Clips", "How many clips may blend at once. 0 is no limit", min=0, soft_max=8
    )
    dynamic: blend_setting(
        BoolProperty, "Dynamic", "Place each example by what it does on its current frame, not over its whole clip"
    )
    virtual_grid: blend_setting(
        BoolProperty, "Virtual Example Grid", "Interpolate between weights on a grid, as CryEngine plays a space"
    )
    threshold: blend_setting(
        FloatProperty,
        "Threshold",
        "With three axes: the third fades to nothing as the second nears this value. 0 is off",
        min=0.0,
    )
    use_extraction: blend_setting(
        BoolProperty, "Limit Root Motion", "Move the character only by the axes and the additional extraction"
    )
    extraction: blend_setting(
        EnumProperty,
        "Additional Extraction",
        "What moves the character besides the axes",
        items=[(name, KINDS[name].label, KINDS[name].description, 1 << bit) for bit, name in enumerate(EXTRACTABLE)],
        options={"ENUM_FLAG"},
    )
    idle_to_move: blend_setting(
        BoolProperty, "Idle to Move", "The examples start from standing and play once, and a gait follows them"
    )
    joints: CollectionProperty(type=JointSettings)
    layer: blend_setting(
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
    )
    reference: blend_setting(
        EnumProperty,
        "Reference",
        "The pose that an additive bake is the difference from",
        items=[
            ("neutral", "Neutral", "The start of the blend with every axis at 0, as for an aim offset", 0),
            ("first_frame", "First Frame", "The bake's own first frame, as for a flinch or a breath", 1),
            ("rest", "Rest Pose", "The rig's rest pose", 2),
        ],
    )
    mesh_space: blend_setting(
        BoolProperty,
        "Mesh Space",
        "Under a graph's Add node, hold the aim however the motion below turns or tilts the hips",
    )
    aim_bone: StringProperty(
        name="Aim Bone",
        description="The bone whose aim is held. Empty takes the one that the poses turn most",
        update=edited,
        search=bone_names,
    )
    bone_smoothing: CollectionProperty(type=BoneSmoothingSettings)
    drive: PointerProperty(type=DriveSettings)
    cryengine: PointerProperty(type=CryEngineSettings)

    @property
    def repeats(self) -> bool:
        """A space of starts plays once, whatever `loop` says."""
        return self.loop and not self.idle_to_move
