"""The mannequin in Blender, and pictures of it."""

import importlib.util
import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.demo import picture
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.demo.picture import render_strips
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.demo import demo_clips, demo_skeleton

CLIPS = {clip.name: clip for clip in demo_clips()}


@pytest.fixture
def character():
    return add_character(bpy.context.scene)


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr(picture, "_ROW_PIXELS", 100)
    monkeypatch.setattr(picture, "_SAMPLES", 4)


def play(rig, action, frame):
    slots.assign(rig, action)
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)


def skin_points(rig):
    posed = rig.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty(3 * len(posed.data.vertices), np.float32)
    posed.data.vertices.foreach_get("co", points)
    return points.reshape(-1, 3)


def orange(path):
    """Return which pixels of a picture show the mannequin's shell."""
    image = bpy.data.images.load(str(path))
    pixels = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels[..., 0] > pixels[..., 2] + 0.15


def stretches(mask):
    """Count the runs of true values, across gaps as narrow as those between thin sticks."""
    return 1 + np.count_nonzero(np.diff(np.flatnonzero(mask)) > 10)


def census():
    kinds = [prop.identifier for prop in bpy.data.bl_rna.properties if prop.type == "COLLECTION"]
    return {kind: set(getattr(bpy.data, kind).keys()) for kind in kinds}


def test_blender_plays_what_core_generated(character):
    rig, actions = character
    assert list(actions) == list(CLIPS)
    skeleton = demo_skeleton()
    for name, clip in CLIPS.items():
        frame = len(clip.pose) // 3
        play(rig, actions[name], frame)
        played = np.array([rig.pose.bones[bone].matrix for bone in skeleton.names[1:]])
        assert played == pytest.approx(skeleton.world(clip.pose[frame])[1:], abs=1e-4), name
        assert actions[name].use_cyclic == actions[name].use_frame_range == clip.loop
        assert not clip.loop or actions[name].frame_range[:] == (0, len(clip.pose) - 1)


def test_an_independent_measurement_agrees_with_the_stated_motion(character, shared):
    spec = importlib.util.spec_from_file_location("measure_motion", shared / "tools" / "measure_motion.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)
    rig, actions = character
    for name in (name for name, clip in CLIPS.items() if clip.loop):
        clip, figures = CLIPS[name], tool.measure(rig, actions[name], "root", ["toe.L", "toe.R"])
        assert figures["speed"] == pytest.approx(clip.speed, abs=1e-4), name
        assert figures["turn_rate"] == pytest.approx(math.degrees(clip.turn_rate), abs=1e-3), name
        assert figures["climb"] == pytest.approx(clip.speed * figures["duration"] * math.sin(clip.slope), abs=1e-4)
        assert max(figures["seam"], figures["slide"]) < 1e-4, name


def test_the_skin_is_life_size_and_stays_above_the_floor(character):
    rig, actions = character
    assert np.ptp(skin_points(rig)[:, 2]) == pytest.approx(1.75, abs=0.005)
    assert all(sum(group.weight for group in v.groups) == pytest.approx(1) for v in rig.children[0].data.vertices)
    for name in ("Walk", "Sprint", "Strafe_B"):
        lowest = []
        for frame in range(len(CLIPS[name].pose)):
            play(rig, actions[name], frame)
            lowest.append(skin_points(rig)[:, 2].min())
        assert min(lowest) > -0.002, name
        assert name == "Sprint" or max(lowest) < 0.006, name


@pytest.mark.parametrize(("fps", "base", "scale"), [(24, 1, 1), (30, 1.001, 0.01), (60, 1, 2), (2, 1, 1)])
def test_speeds_are_true_at_any_frame_rate_and_unit_scale(fps, base, scale):
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base, scene.unit_settings.scale_length = fps, base, scale
    rig, actions = add_character(scene)
    assert (scene.render.fps, scene.unit_settings.scale_length) == pytest.approx((fps, scale))
    last = actions["Run"].frame_range[1]
    assert fps < 15 or last == round(last)
    heads = []
    for frame in (0, last):
        play(rig, actions["Run"], frame)
        heads.append(np.array([bone.head for bone in rig.pose.bones]) * scale)
    assert (heads[1] - heads[0]) * fps / base / last == pytest.approx(np.tile([0, -4, 0], (22, 1)), abs=1e-3)
    assert np.ptp(skin_points(rig)[:, 2]) * scale == pytest.approx(1.7, abs=0.1)


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "SCULPT", "POSE"])
def test_it_can_be_added_twice_from_any_mode(mode):
    first, first_actions = add_character(bpy.context.scene)
    if mode != "POSE":
        bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.mode_set(mode=mode)
    second, second_actions = add_character(bpy.context.scene)
    assert (first.name, len(first.data.bones), len(second.data.bones)) == ("Mannequin", 22, 22)
    assert second.children[0].modifiers[0].object == second
    assert list(first_actions) == list(second_actions)
    assert not set(first_actions.values()) & set(second_actions.values())
    assert (bpy.context.mode, bpy.context.selected_objects) == ("OBJECT", [second])


@pytest.mark.parametrize("mode", ["EDIT", "SCULPT"])
@pytest.mark.parametrize("hide", ["hide_set", "hide_viewport"])
def test_it_can_be_added_while_a_hidden_object_is_being_edited(mode, hide):
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    bpy.ops.object.mode_set(mode=mode)
    if hide == "hide_set":
        cube.hide_set(True)
    else:
        cube.hide_viewport = True
    rig, _ = add_character(bpy.context.scene)
    assert (len(rig.data.bones), rig.mode) == (22, "OBJECT")


def test_it_can_be_added_to_a_scene_that_is_not_on_show():
    bpy.ops.mesh.primitive_cube_add()
    cube, other = bpy.context.object, bpy.data.scenes.new("Other")
    rig, _ = add_character(other)
    assert set(other.objects) == {rig, *rig.children}
    assert list(bpy.context.scene.objects) == bpy.context.selected_objects == [bpy.context.object] == [cube]


def test_a_picture_has_a_figure_for_each_frame_and_leaves_no_trace(character, tmp_path):
    rig, actions = character
    play(rig, actions["Jog"], 7)
    before, pose = census(), [bone.matrix_basis.copy() for bone in rig.pose.bones]
    render_strips(rig, [("Idle", actions["Idle"]), ("Walk", actions["Walk"])], tmp_path / "strips #1.png", 3)
    assert census() == before
    assert (rig.animation_data.action, bpy.context.scene.frame_current) == (actions["Jog"], 7)
    assert [bone.matrix_basis for bone in rig.pose.bones] == pose
    assert [path.name for path in tmp_path.iterdir()] == ["strips #1.png"]
    walk, idle = np.array_split(orange(tmp_path / "strips #1.png"), 2)
    assert stretches(idle.any(axis=0)) == 3
    assert walk.any(axis=0).sum() > 1.5 * idle.any(axis=0).sum()


def test_a_picture_that_cannot_be_made_says_why_and_leaves_no_trace(character, tmp_path):
    rig, actions = character
    rows, before = [("Walk", actions["Walk"])], census()
    (tmp_path / "file").touch()
    with pytest.raises(BlendSpaceError, match="Cannot write"):
        render_strips(rig, rows, tmp_path / "file" / "strips.png", 1)
    assert census() == before
