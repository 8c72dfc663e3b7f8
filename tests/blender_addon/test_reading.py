"""A clip equals what Blender shows when it plays the action, and reading one changes nothing."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.actions import curves, slots
from blendspace.blender_addon.actions.reading import Source, read_clips
from blendspace.core.errors import BlendSpaceError
from playback import (
    BONES,
    ROTATION_MODES,
    add_object,
    curves_of,
    key,
    make_action,
    make_rig,
    play,
    snapshot,
    take_action,
    wiggle,
)

LONG = (1, 9.5, 30, 31, 64, 90)  # Enough frames for curves to be sampled as arrays.
EVERYTHING = ("location", "rotation", "scale")
slotted = pytest.mark.skipif(not slots.SLOTTED, reason="actions have slots from Blender 4.4")
lengths = pytest.mark.parametrize("frames", [(1, 8, 21), LONG], ids=["short", "long"])
# A constraint that does nothing sends a rig through Blender's evaluation instead of ours.
both_routes = pytest.mark.parametrize("constrained", [False, True], ids=["plain", "constrained"])


def new_rig(constrained=False, **options):
    rig = make_rig(**options)
    if constrained:
        rig.pose.bones[0].constraints.new("LIMIT_LOCATION")
    return rig


def read(rig, action, frames=None, slot=""):
    return read_clips(rig, [Source(action, frames, slot)])[0]


def assert_shown(clip, rig, action, frames=None, tolerance=2e-5, **options):
    shown = play(rig, action, np.linspace(*(frames or action.frame_range), len(clip)), **options)
    shown[..., :3, :] *= bpy.context.scene.unit_settings.scale_length
    np.testing.assert_allclose(clip.world[:, 1:], shown, atol=tolerance)


def assert_read_as_played(rig, action, frames=None, **options):
    clip = read(rig, action, frames)
    assert_shown(clip, rig, action, frames, **options)
    return clip


def drive(owner, prop, index, source, path, expression="value"):
    driver = owner.driver_add(prop, index).driver
    variable = driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = "value", source, path
    driver.expression = expression


@lengths
@pytest.mark.parametrize("mode", ROTATION_MODES)
def test_every_rotation_mode_on_bones_and_the_object(mode, frames):
    rig = make_rig(mode=mode)
    rig.rotation_mode = mode
    wiggle([rig], frames, EVERYTHING, seed=5)
    clip = assert_read_as_played(rig, make_action(rig, frames=frames, props=EVERYTHING))
    assert (len(clip), clip.duration) == (frames[-1], pytest.approx((frames[-1] - 1) / 30))
    assert clip.keyed.all() and clip.evaluated is None


def test_long_bezier_clips_are_sampled_as_arrays(monkeypatch):
    rig = make_rig()
    action = make_action(rig, frames=LONG)
    asked, ask = [], curves.ask_blender
    monkeypatch.setattr(curves, "ask_blender", lambda curve, frames: asked.extend(frames) or ask(curve, frames))
    assert_read_as_played(rig, action)
    assert not asked


@pytest.mark.parametrize("reach", [(0, 0), (0.9, 0.9), (3, 0.1), (0.2, 5), (40, 0.6)])
def test_free_handles_of_any_length(reach):
    rig = make_rig()
    action = make_action(rig, frames=(1, 32.3, 63.6, 95))
    for curve in curves_of(action):
        for point in curve.keyframe_points:
            point.handle_left_type = point.handle_right_type = "FREE"
            point.handle_right = point.co.x + 31.3 * reach[0], point.co.y + 0.2
            point.handle_left = point.co.x - 31.3 * reach[1], point.co.y + 0.3
    assert_read_as_played(rig, action, tolerance=1e-4)


@lengths
def test_every_interpolation_and_easing(frames):
    rig = make_rig()
    action = make_action(rig, frames=frames, props=EVERYTHING)
    kinds = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items.keys()
    for index, point in enumerate(point for curve in curves_of(action) for point in curve.keyframe_points):
        point.interpolation = kinds[index % len(kinds)]
        point.easing = ["AUTO", "EASE_IN", "EASE_OUT", "EASE_IN_OUT"][index % 4]
        point.amplitude = 0.1
    assert_read_as_played(rig, action)


@pytest.mark.parametrize("extrapolation", ["CONSTANT", "LINEAR"])
@pytest.mark.parametrize("interpolation", ["CONSTANT", "LINEAR", "BEZIER"])
def test_frames_beyond_the_keys(extrapolation, interpolation):
    rig = make_rig()
    action = make_action(rig, frames=LONG)
    for curve in curves_of(action):
        curve.extrapolation = extrapolation
        for point in curve.keyframe_points:
            point.interpolation = interpolation
    assert_read_as_played(rig, action, (-6, 99))


@pytest.mark.parametrize("kind", ["CYCLES", "NOISE", "STEPPED", "LIMITS", "GENERATOR", "FNGENERATOR", "ENVELOPE"])
def test_curve_modifiers(kind):
    rig = make_rig(mode="XYZ")
    action = make_action(rig)
    settings = {"CYCLES": {"mode_after": "REPEAT_OFFSET"}, "LIMITS": {"use_max_y": True}}.get(kind, {})
    for index, curve in enumerate(curves_of(action)):
        modifier = curve.modifiers.new(kind)
        modifier.mute = index % 5 == 4
        for name, value in settings.items():
            setattr(modifier, name, value)
        if kind == "ENVELOPE":
            modifier.control_points.add(5)  # Editing the point itself can crash Blender 4.2.
            modifier.default_max = 2
    assert_read_as_played(rig, action, (1, 70), tolerance=1e-4)


def test_curves_of_samples_or_of_a_modifier_alone():
    rig = make_rig()
    action = make_action(rig, frames=LONG)
    baked, generated = curves_of(action)[1:3]
    baked.convert_to_samples(1, 90)
    generated.keyframe_points.clear()
    generated.modifiers.new("FNGENERATOR")
    assert len(assert_read_as_played(rig, action)) == 90


@both_routes
@pytest.mark.parametrize("by_group", [False, True])
def test_muted_curves_and_groups_play_as_in_blender(by_group, constrained):
    rig = new_rig(constrained)
    action = make_action(rig)
    group = slots.bags(action)[0].groups.new("Muted")
    for curve in [curve for curve in curves_of(action) if "Arm" in curve.data_path]:
        curve.group, curve.mute, group.mute = group, not by_group, by_group
    clip = assert_read_as_played(rig, action)
    assert by_group or not clip.keyed[clip.skeleton.index("Arm")].any()


@both_routes
@pytest.mark.parametrize("frames", [(-3.25, 4.1, 12.5), (0.5, 33.3, 80.75), (2.0, 2.4)])
def test_fractional_frames(frames, constrained):
    rig = new_rig(constrained)
    bpy.context.scene.render.fps_base = 1.001
    clip = assert_read_as_played(rig, make_action(rig, frames=frames))
    assert clip.duration == pytest.approx((frames[-1] - frames[0]) * 1.001 / 30)


def test_manual_range_of_the_action_or_of_the_source():
    rig = make_rig()
    action = make_action(rig)
    action.use_frame_range, action.frame_start, action.frame_end = True, 5, 6
    assert len(assert_read_as_played(rig, action)) == 2
    assert len(assert_read_as_played(rig, action, (3, 15))) == 13
    for frames in [(9, 3), (0, 1e9), (0, float("nan"))]:
        with pytest.raises(BlendSpaceError, match=r'"Walk".*frame range'):
            read(rig, action, frames)


@both_routes
@pytest.mark.parametrize(("frames", "count"), [((0,), 1), ((7,), 1), ((7, 8), 2)])
def test_a_single_pose_has_no_duration(frames, count, constrained):
    rig = new_rig(constrained)
    clip = assert_read_as_played(rig, make_action(rig, frames=frames))
    assert (len(clip), clip.duration) == (count, pytest.approx((count - 1) / 30))


def two_slots(rig, other):
    """Return an action whose first slot moves `other` for longer, and whose second, "Stranger", poses `rig`."""
    wiggle(other.pose.bones if other.pose else [other], (1, 50), ["location"], seed=4)
    action = other.animation_data.action
    rig.animation_data_create().action = action
    rig.animation_data.action_slot = action.slots.new("OBJECT", "Stranger")
    wiggle(rig.pose.bones)
    return take_action(rig, "Shared")


@slotted
@both_routes
def test_the_slot_that_keys_the_rigs_bones_is_read_over_its_own_range(constrained):
    rig = new_rig(constrained)
    action = two_slots(rig, add_object("Prop"))
    clip = read(rig, action)
    assert len(clip) == 21
    assert_shown(clip, rig, action, (1, 21), slot=1)


@slotted
@both_routes
def test_an_unclear_slot_is_an_error_until_it_is_chosen(constrained):
    rig = new_rig(constrained)
    action = two_slots(rig, make_rig("Twin"))
    with pytest.raises(BlendSpaceError, match='"Twin" and "Stranger"'):
        read(rig, action)
    with pytest.raises(BlendSpaceError, match='Did you mean "Stranger"'):
        read(rig, action, slot="Strangers")
    assert_shown(read(rig, action, slot="Stranger"), rig, action, (1, 21), slot=1)
    assert_shown(read(rig, action), rig, action, (1, 21), slot=1)  # Assigning the slot is a way to choose it too.


@pytest.mark.parametrize("name", ["grip", 'say "hi"', "a.b[0]", "back\\slash", '"]["', "größe"])
@pytest.mark.parametrize("on_bone", [False, True])
def test_custom_properties_with_any_name(name, on_bone):
    rig = make_rig(bones={'Odd "bone".L["x"]': BONES["Hips"]})
    owner = rig.pose.bones[0] if on_bone else rig
    key(owner, f'["{bpy.utils.escape_identifier(name)}"]', {1: 0.2, 11: 0.8})
    owner.id_properties_ui(name).update(default=0.5)
    action = take_action(rig, "Grip")
    (extra,) = read(rig, action).extras.values()
    np.testing.assert_allclose(extra.values[[0, 5, 10]], [0.2, 0.5, 0.8], atol=1e-6)
    assert (extra.rest, extra.discrete) == (0.5, False)
    assert slots.rig_actions(rig) == [action] or not on_bone


@pytest.mark.parametrize(
    ("first", "last", "discrete"),
    [(0.5, 2.5, False), (-3, 4, True), (False, True, True), ([0.0, 1.0], [2.0, -1.0], False), ([1, 2], [5, 0], True)],
)
def test_custom_properties_of_every_type(first, last, discrete):
    rig = make_rig()
    hand = rig.pose.bones["Hand"]
    key(hand, '["value"]', {1: first, 11: last})
    action = take_action(rig, "Values")
    extras = list(read(rig, action).extras.values())
    for frame in range(1, 12):
        play(rig, action, [frame])
        np.testing.assert_allclose(
            [extra.values[frame - 1] for extra in extras], np.array(hand["value"], float).ravel()
        )
    assert [(extra.discrete, extra.rest) for extra in extras] == [(discrete, 0)] * np.size(first)


def test_curves_of_things_that_the_rig_lacks_are_ignored():
    donor = make_rig("Donor", BONES | {"Tail": ("Hips", (0, 0.1, 1), (0, 0.5, 1), 0)})
    key(donor.pose.bones["Hand"], '["grip"]', {1: 0.0})
    action = make_action(donor)
    assert not assert_read_as_played(make_rig(), action).extras
    with pytest.raises(BlendSpaceError, match='"Walk" does not animate "Snake"'):
        read(make_rig("Snake", {"Body": BONES["Hips"]}), action)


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
