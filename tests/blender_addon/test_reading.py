"""A clip equals what Blender shows, whatever the action's curves, slots and properties."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.adapter import curves, slots
from blendspace.core.base.errors import BlendSpaceError
from playback import (
    BONES,
    ROTATION_MODES,
    add_object,
    curves_of,
    key,
    make_action,
    make_rig,
    play,
    take_action,
    wiggle,
)
from reading_checks import (
    EVERYTHING,
    LONG,
    assert_read_as_played,
    assert_shown,
    both_routes,
    lengths,
    new_rig,
    read,
    slotted,
)


@lengths
@pytest.mark.parametrize("mode", ROTATION_MODES)
def test_every_rotation_mode_on_bones_and_the_object(mode, frames):
    rig = make_rig(mode=mode)
    rig.rotation_mode = mode
    wiggle([rig], frames, EVERYTHING, seed=5)
    clip = assert_read_as_played(rig, make_action(rig, frames=frames, props=EVERYTHING))
    assert (len(clip), clip.duration) == (frames[-1], pytest.approx((frames[-1] - 1) / 30))
    assert clip.keyed.all() and clip.evaluated is None


def test_long_linear_clips_are_sampled_as_arrays(monkeypatch):
    rig = make_rig()
    action = make_action(rig, frames=LONG)
    for point in (point for curve in curves_of(action) for point in curve.keyframe_points):
        point.interpolation = "LINEAR"
    asked, ask = [], curves.ask_all
    monkeypatch.setattr(curves, "ask_all", lambda listed, frames: asked.extend(listed) or ask(listed, frames))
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
    (curve,) = read(rig, action).curves.values()
    np.testing.assert_allclose(curve.values[[0, 5, 10]], [0.2, 0.5, 0.8], atol=1e-6)
    assert (curve.rest, curve.discrete) == (0.5, False)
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
    curves = list(read(rig, action).curves.values())
    for frame in range(1, 12):
        play(rig, action, [frame])
        np.testing.assert_allclose(
            [curve.values[frame - 1] for curve in curves], np.array(hand["value"], float).ravel()
        )
    assert [(curve.discrete, curve.rest) for curve in curves] == [(discrete, 0)] * np.size(first)


def test_curves_of_things_that_the_rig_lacks_are_ignored():
    donor = make_rig("Donor", BONES | {"Tail": ("Hips", (0, 0.1, 1), (0, 0.5, 1), 0)})
    key(donor.pose.bones["Hand"], '["grip"]', {1: 0.0})
    action = make_action(donor)
    assert not assert_read_as_played(make_rig(), action).curves
    with pytest.raises(BlendSpaceError, match='"Walk" does not animate "Snake"'):
        read(make_rig("Snake", {"Body": BONES["Hips"]}), action)
