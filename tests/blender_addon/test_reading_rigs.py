"""A clip equals what Blender shows, whatever the rig and its state, and reading changes nothing."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.adapter.reading import Source, read_clips
from blendspace.core.base.errors import BlendSpaceError
from playback import (
    BONES,
    add_object,
    curves_of,
    drive,
    key,
    make_action,
    make_rig,
    play,
    snapshot,
    take_action,
    wiggle,
)
from reading_checks import (
    EVERYTHING,
    assert_read_as_played,
    assert_shown,
    both_routes,
    lengths,
    new_rig,
    read,
)


def leg_rig():
    rig = make_rig(bones=BONES | {"Foot IK": (None, (-0.1, 0, 0.3), (-0.1, -0.2, 0.3), 0)}, connected=["Shin"])
    reach = rig.pose.bones["Shin"].constraints.new("IK")
    reach.target, reach.subtarget, reach.chain_count = rig, "Foot IK", 2
    return rig, reach


def test_ik_controls_and_keyed_influence():
    rig, reach = leg_rig()
    key(reach, "influence", {1: 1.0, 21: 0.3})
    clip = assert_read_as_played(rig, make_action(rig))
    assert np.abs(clip.world - clip.unconstrained).max() > 0.1


@pytest.mark.parametrize("tie", ["none", "parent", "bone", "constraint", "driver", "chain"])
def test_ik_target_on_another_object_that_follows_the_rig(tie):
    rig, reach = leg_rig()
    reach.target = target = add_object("Target", location=(0.1, 0.1, 0.4))
    if tie in ("parent", "bone"):
        target.parent, target.parent_type, target.parent_bone = (
            rig,
            {"parent": "OBJECT", "bone": "BONE"}[tie],
            "Foot IK",
        )
    elif tie == "constraint":
        follow = target.constraints.new("COPY_LOCATION")
        follow.target, follow.subtarget = rig, "Foot IK"
    elif tie == "driver":
        drive(target, "location", 0, rig, 'pose.bones["Foot IK"].location[0]')
    elif tie == "chain":
        target.parent = add_object("Between", parent=rig)
    target.matrix_parent_inverse.translation = (0.1, 0, 0)
    wiggle([rig], props=["location"])
    action = make_action(rig)
    bpy.context.view_layer.update()
    before = snapshot(rig)
    clip = read(rig, action)
    assert snapshot(rig) == before
    assert_shown(clip, rig, action)


def test_drivers_follow_keyed_properties_and_unkeyed_ones_are_at_their_default():
    rig = make_rig(mode="XYZ")
    key(rig.pose.bones["Hand"], '["lift"]', {1: 0.1, 21: 0.9})
    lifting, other = make_action(rig, "Lift"), make_action(rig, "Other", seed=3)
    drive(rig.pose.bones["Arm"], "rotation_euler", 0, rig, 'pose.bones["Hand"]["lift"]', "2 * value")
    clips = read_clips(rig, [Source(lifting), Source(other)])
    assert_shown(clips[0], rig, lifting)
    rig.pose.bones["Hand"]["lift"] = 0.0
    assert_shown(clips[1], rig, other)


def test_constraint_on_the_object():
    rig = make_rig()
    rig.constraints.new("COPY_ROTATION").target = add_object("Compass", rotation_euler=(0.2, 0, 1))
    assert_read_as_played(rig, make_action(rig))


@pytest.mark.parametrize("bone", ["Hips", "Spine", "Arm"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"use_local_location": False},
        {"use_inherit_rotation": False},
        {"use_inherit_rotation": False, "use_local_location": False},
        {"inherit_scale": "NONE"},
        {"inherit_scale": "ALIGNED"},
    ],
    ids=str,
)
def test_connected_hinged_and_non_local_bones(bone, settings):
    rig = make_rig(connected=["Spine", "Shin"])
    for name, value in settings.items():
        setattr(rig.data.bones[bone], name, value)
    unscaled = make_action(rig, "Unscaled", props=["location", "rotation"])
    assert_read_as_played(rig, make_action(rig, props=EVERYTHING))
    # Blends are posed without Blender, so the channels alone must give the same bones where nothing is scaled.
    clip = read(rig, unscaled)
    np.testing.assert_allclose(clip.unconstrained, clip.world, atol=2e-5)


@both_routes
@pytest.mark.parametrize("keyed", [False, True], ids=["still", "moving"])
@pytest.mark.parametrize(
    "settings",
    [
        {"scale": (0.01,) * 3, "rotation_euler": (np.pi / 2, 0, 0)},
        {"scale": (-1, 2, 0.5), "rotation_euler": (0.3, 0.2, 1), "location": (1, 2, 3)},
        {
            "delta_location": (1, 0, 2),
            "delta_rotation_euler": (0.4, 0, 1),
            "delta_scale": (1, 2, 3),
            "scale": (2, 1, 1),
        },
        {"rotation_mode": "QUATERNION", "rotation_quaternion": (1, 1, 0, 0), "delta_rotation_quaternion": (1, 0, 2, 0)},
    ],
    ids=["centimetres", "mirrored", "deltas", "quaternion deltas"],
)
def test_transformed_objects(settings, keyed, constrained):
    rig = new_rig(constrained)
    for name, value in settings.items():
        setattr(rig, name, value)
    wiggle([rig] if keyed else [], props=["location", "rotation"])
    clip = assert_read_as_played(rig, make_action(rig))
    np.testing.assert_allclose(clip.unconstrained, clip.world, atol=2e-5)


def test_keyed_deltas():
    rig = make_rig()
    key(rig, "delta_location", {1: (0, 0, 0), 21: (0, -2, 0)})
    assert_read_as_played(rig, make_action(rig))


@both_routes
@pytest.mark.parametrize("kind", ["object", "bone", "constrained"])
def test_parented_objects(kind, constrained):
    rig, parent = new_rig(constrained), make_rig("Horse")
    parent.parent = add_object("World", rotation_euler=(0, 0.3, 1), scale=(2, 1, 1))
    parent.location, rig.location, rig.parent = (1, 2, 0), (0, 1, 0), parent
    rig.matrix_parent_inverse.translation = (0.5, 0, 0)
    if kind == "bone":
        rig.parent_type, rig.parent_bone = "BONE", "Spine"
    elif kind == "constrained":
        parent.constraints.new("COPY_LOCATION").target = add_object("Post", location=(3, 3, 0))
    action = make_action(rig)
    rig.location.x = 2  # An edit that Blender has not evaluated yet.
    clip = assert_read_as_played(rig, action)
    np.testing.assert_allclose(clip.unconstrained, clip.world, atol=2e-5)


@both_routes
def test_scene_units_become_metres(constrained):
    bpy.context.scene.unit_settings.scale_length = 0.01
    rig = new_rig(constrained)
    assert assert_read_as_played(rig, make_action(rig), tolerance=1e-6).skeleton.size < 0.02


@pytest.mark.parametrize("state", ["disabled", "excluded", "hidden", "rest position", "keyed hidden"])
@both_routes
def test_a_rig_that_blender_is_not_posing(state, constrained):
    rig = new_rig(constrained)
    action = make_action(rig)
    collection = bpy.data.collections.new("Cast")
    bpy.context.scene.collection.children.link(collection)
    bpy.context.scene.collection.objects.unlink(rig)
    collection.objects.link(rig)
    owner, setting, off, on = {
        "disabled": (collection, "hide_viewport", True, False),
        "excluded": (bpy.context.view_layer.layer_collection.children["Cast"], "exclude", True, False),
        "rest position": (rig.data, "pose_position", "REST", "POSE"),
    }.get(state, (rig, "hide_viewport", True, False))
    if state == "keyed hidden":
        slots.assign(rig, action)
        key(rig, "hide_viewport", {1: True})
    setattr(owner, setting, off)
    rig.location = (1, 2, 3)
    bpy.context.view_layer.update()
    before = snapshot(rig)
    clip = read(rig, action)
    assert snapshot(rig) == before
    for curve in curves_of(action):
        curve.mute = curve.data_path == "hide_viewport"
    setattr(owner, setting, on)
    assert_shown(clip, rig, action)


@both_routes
@pytest.mark.parametrize("tweaking", [False, True])
def test_the_nla_is_neither_read_nor_changed(tweaking, constrained):
    rig = new_rig(constrained)
    wiggle([rig.pose.bones["Arm"]])
    action, layered = take_action(rig, "Wave"), make_action(rig, seed=3)
    animation = rig.animation_data
    track = animation.nla_tracks.new()
    track.strips.new("Walk", 10, layered).select = True
    animation.action_influence, animation.action_blend_type = 0.5, "ADD"
    if tweaking:
        enter_tweak_mode(rig, track)
    before = snapshot(rig)
    clip = read(rig, action)
    assert snapshot(rig) == before
    animation.use_tweak_mode, animation.action_influence, animation.action_blend_type = False, 1, "REPLACE"
    assert_shown(clip, rig, action)


def enter_tweak_mode(rig, track):
    rig.animation_data.nla_tracks.active, track.select = track, True
    rig.animation_data.use_tweak_mode = True
    assert rig.animation_data.use_tweak_mode and rig.animation_data.action == track.strips[0].action


def test_assigning_in_tweak_mode_says_how_to_leave_it():
    rig = make_rig()
    action, layered = make_action(rig), make_action(rig, "Run")
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("Run", 1, layered).select = True
    enter_tweak_mode(rig, track)
    with pytest.raises(BlendSpaceError, match="Tweak Mode"):
        slots.assign(rig, action)


@both_routes
@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "ZXY"])
def test_unkeyed_channels_are_at_rest_whatever_was_posed_or_read_before(mode, constrained):
    rig = new_rig(constrained, mode=mode)
    full = make_action(rig, props=EVERYTHING)
    arm = rig.pose.bones["Arm"]
    wiggle([arm], props=EVERYTHING, seed=2)
    sparse = take_action(rig, "Sparse")
    for curve in [curve for curve in curves_of(sparse) if curve.array_index == 1]:
        slots.bags(sparse)[0].fcurves.remove(curve)
    play(rig, full, [8])
    before = snapshot(rig)
    clip = read_clips(rig, [Source(full), Source(sparse)])[1]
    assert snapshot(rig) == before
    assert_shown(clip, rig, sparse)
    assert np.flatnonzero(clip.keyed.any(axis=1)).tolist() == [clip.skeleton.index("Arm")]


@both_routes
def test_object_travel_of_one_clip_does_not_move_another_with_the_frame(constrained):
    rig = new_rig(constrained)
    key(rig, "location", {1: (1, 0, 0), 21: (1, -3, 0)})
    sources = [Source(make_action(rig)), Source(make_action(rig, "Idle"))]
    play(rig, sources[0].action, [15])
    np.testing.assert_allclose(read_clips(rig, sources)[1].world[:, 0, :3, 3], [[1, 0, 0]] * 21)


@both_routes
def test_a_keyed_rotation_mode_holds_for_its_own_clip_only(constrained):
    rig = new_rig(constrained)
    plain, arm = make_action(rig), rig.pose.bones["Arm"]
    key(arm, "rotation_mode", {1: "YZX"})
    switched = make_action(rig, "Switched", seed=2)
    arm.rotation_mode = "QUATERNION"
    clips = read_clips(rig, [Source(switched), Source(plain)])
    assert_shown(clips[1], rig, plain)
    arm.rotation_mode = "YZX"
    assert_shown(clips[0], rig, switched)


def test_keys_in_another_rotation_mode_are_ignored_with_a_warning():
    rig = make_rig()
    action = make_action(rig)
    rig.pose.bones["Arm"].rotation_mode = "XYZ"
    (warning,) = assert_read_as_played(rig, action).warnings
    assert '"Arm"' in warning


@pytest.mark.parametrize("stage", ["Reading", "Evaluating"])
def test_an_interrupted_read_leaves_no_trace(stage):
    rig, _ = leg_rig()
    rig.data.pose_position = "REST"
    sources = [Source(make_action(rig)), Source(make_action(rig, "Run"))]
    play(rig, sources[1].action, [4.5])
    bpy.ops.object.mode_set(mode="POSE")
    before = snapshot(rig)

    def interrupt(label, done, total):
        if label.startswith(stage) and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_clips(rig, sources, interrupt)
    assert snapshot(rig) == before


@lengths
def test_a_key_that_is_no_number_is_named(frames):
    rig = make_rig()
    action = make_action(rig, frames=frames)
    points = next(curve for curve in curves_of(action) if "Hips" in curve.data_path).keyframe_points
    points.foreach_set("co", np.array([(frame, np.nan) for frame in frames], np.float32).ravel())
    with pytest.raises(BlendSpaceError, match=r'"Walk".*not a number.*Hips'):
        read(rig, action)


def test_rigs_that_cannot_be_read_say_why():
    rig = make_rig()
    action = make_action(rig)
    for obj, cause in [(add_object("Lamp"), "not an armature"), (make_rig("Bare", {}), "no bones")]:
        with pytest.raises(BlendSpaceError, match=cause):
            read(obj, action)
    rig.scale.z = 0
    with pytest.raises(BlendSpaceError, match="scaled to nothing"):
        read(rig, action)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(BlendSpaceError, match="Edit Mode"):
        read(rig, action)


def test_a_real_animators_rig(shared):
    bpy.ops.wm.open_mainfile(filepath=str(shared / "data/rig_godot_red_robot/red_robot.blend"), load_ui=False)
    rig = bpy.data.objects["Armature"]
    actions = [bpy.data.actions[name] for name in ("Walk-cycle", "TurnLeft-cycle", "Cannon-U")]
    before = snapshot(rig)
    clips = read_clips(rig, [Source(action) for action in actions])
    assert snapshot(rig) == before
    for collection in bpy.data.collections:
        collection.hide_viewport = False
    for clip, action in zip(clips, actions, strict=True):
        assert_shown(clip, rig, action, tolerance=1e-4)
