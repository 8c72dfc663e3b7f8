"""The editor on extrapolated examples, and on combined, trajectory and dynamic spaces, short of a window."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing import annotation
from blendspace.blender_addon.editing.selection import select_only
from blendspace.blender_addon.overlay import state
from blendspace.blender_addon.overlay.editor import blend_now
from blendspace.blender_addon.properties.reading import example_names
from blendspace.core.view import heat_map, plot_cursor
from blendspace.core.view.canvas import Box, Canvas
from blendspace.core.view.plot import Plot
from blendspace.core.view.scene_shapes import trajectory_shapes
from blendspace.core.view.style import Style
from pytest import approx

KITE = ["Idle", "Walk", "Jog_Left", "Jog_Right", "Run"]
ops = bpy.ops.blendspace


def space_of(names=KITE, axes=("speed", "turn_rate")):
    rig, actions = add_character(bpy.context.scene)
    select_only(bpy.context, rig)
    return api.new_space(rig, [actions[name] for name in names], axes, loop=True)


def model_of(space):
    cache.compiled(space)
    return state.model_of(space, bpy.context.scene, cache.peek(space))


def test_the_bar_shows_a_negative_weight_with_its_sign():
    space = space_of(["Walk", "Run"], ["speed"])
    api.add_extrapolated(space, "Walk", "Run", 1.6)
    model, canvas = model_of(space), Canvas()
    blend = model.space.blend(model.space.positions[2])
    plot_cursor.draw_footer(canvas, Plot(model, Box(0, 0, 900, 410), Style(), np.zeros(1)), blend.requested, blend)
    assert f"Walk \u2212{-blend.weights[0]:.0%}" in [text.string for text in canvas.texts]
    assert model.marks[2].kind == "extrapolated" and model.amounts(blend)[2] == approx(1, abs=0.01)


def test_tools_for_clips_refuse_or_pass_over_an_extrapolated_example():
    space = space_of()
    api.add_extrapolated(space, "Walk", "Run", 1.5)
    annotation.select(space, [5], 5)
    for verb in ("add_mirror", "edit_contacts", "detect_contacts", "add_marker", "duplicate_examples"):
        with pytest.raises(RuntimeError, match="extrapolated"):
            getattr(ops, verb)()
    assert set(api.suggest_examples(space, 4, mute_others=True)) <= set(KITE) and not space.examples[5].mute
    ops.find_cycles()
    annotation.select(space, [1, 5])
    ops.duplicate_examples()
    annotation.select(space, [1, 5])
    ops.remove_examples()
    assert example_names(space) == ["Idle", "Jog_Left", "Jog_Right", "Run", "Walk x1.2"]


def test_a_combined_space_shows_its_members_examples_and_edits_none():
    rig = space_of().id_data
    api.new_space(rig, [bpy.data.actions[name] for name in ("Strafe_F", "Strafe_L")], ["travel_angle"], name="Side")
    ops.combine(spaces=[{"name": name, "use": True, "summary": ""} for name in ("Locomotion", "Side")])
    combined = api.find_space("Combined")
    assert [mark.name for mark in model_of(combined).marks] == [*KITE, "Strafe_F", "Strafe_L"]
    verbs = "find_cycles keep_best generate_faces remove_example mute_examples add_mirror fill_gaps train_network"
    for verb in verbs.split():
        with pytest.raises(RuntimeError, match=r"combined|no example"):
            getattr(ops, verb)()
    combined.active_member = 1
    ops.remove_member()
    assert [axis.name for axis in cache.compiled(combined).axes] == ["speed", "turn_rate"]
    ops.add_member(member="Side")
    assert len(cache.compiled(combined).clips) == 7


def test_a_trajectory_is_asked_for_and_shown_as_an_arc():
    space = space_of()
    before = model_of(space).positions
    ops.add_axis(kind="trajectory")
    space.arc_speed, space.arc_turn_rate = 2.0, 20.0
    model, turn = model_of(space), np.radians(20)
    end = 2 / turn * np.array([np.sin(turn), 1 - np.cos(turn)])
    assert [axis.value for axis in space.axes[8:]] == approx([*end, np.cos(turn), np.sin(turn)], abs=1e-4)
    assert model.positions[:, :2] == approx(before, abs=0.02)

    blend = model.space.blend(cache.requested(space, model.space))
    lines = trajectory_shapes(model.space, blend, np.zeros(4), Style()).lines
    assert np.abs(np.linalg.norm(lines[..., :2], axis=-1) - np.linalg.norm(end)).min() < 1e-3
    first = next(
        s
        for s in heat_map.sampled(model.space, model.plane, np.zeros(3), heat_map.HEAT_MAPS["WEIGHT"])
        if s is not None
    )
    assert first.shape == (5, 5, 5) and first[0, 2, 0] > 0.95 and first[-1, 2, 4] > 0.95
    space.axes[0].whole_locked = True
    assert all(axis.locked for axis in space.axes)


def test_a_dynamic_space_shows_the_weights_of_the_current_frame():
    space = space_of()
    space.dynamic = True
    api.set_request(space, {"speed": 2.0, "turn_rate": 10})
    built = cache.compiled(space)
    blend = built.blend(cache.requested(space, built))
    for frame in (2, 7):
        bpy.context.scene.frame_set(frame)
        shown = blend_now(space, built, bpy.context.scene).weights
        assert shown[blend.weights != 0] == approx([part.by_frame[frame] for part in blend.parts])


def test_the_joint_mask_takes_the_selected_bones_and_their_children():
    space = space_of()
    bones = space.id_data.pose.bones
    chosen = next(bone for bone in bones if len(bone.children_recursive) == 2)
    for bone in bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone == chosen
    ops.set_joint_mask()
    assert set(space.joints.keys()) == {bone.name for bone in (chosen, *chosen.children_recursive)}
    ops.clear_joint_mask()
    assert not space.joints


def test_a_preset_and_its_gaps_come_from_buttons():
    space = space_of(["Walk", "Run"], ["speed"])
    rig, space.axes[0].own_range = space.id_data, True
    space.axes[0].maximum *= 1.2
    ops.fill_gaps()
    assert annotation.selected_rows(space)[0] == 2
    ops.add_preset(preset="speed")
    assert [axis.kind for axis in rig.blend_spaces.active.axes] == ["speed"]
