"""Written actions and live poses show in Blender what the arrays say."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.adapter.posing import Poser
from blendspace.blender_addon.adapter.reading import Source, read_clips
from blendspace.blender_addon.adapter.rig import read_skeleton
from blendspace.blender_addon.adapter.writing import write_action
from blendspace.core.anim.clip import ValueCurve
from blendspace.core.anim.pose import ROTATION
from blendspace.core.maths import quat
from playback import BONES, ROTATION_MODES, curves_of, make_action, make_rig, play, snapshot


def tumbling(skeleton, frames=60):
    """Return a smooth pose that leaves rest, turns round more than once, and has quaternions of either sign."""
    random = np.random.default_rng(0)
    time = np.linspace(0, 1, frames)[:, None, None]
    pose = skeleton.rest.repeated(frames)
    axes = random.normal(size=(len(skeleton), 3))
    pose.rotation[:] = quat.from_rotvec(8 * time * axes / np.linalg.norm(axes, axis=1, keepdims=True))
    pose.rotation[:] *= random.choice([-1, 1], (frames, len(skeleton), 1))
    pose.location[:] = time * random.uniform(-1, 1, (len(skeleton), 3))
    pose.scale[:] = 1 + time * random.uniform(-0.2, 0.2, (len(skeleton), 3))
    return pose


def every_channel(skeleton):
    return np.ones((len(skeleton), 3), bool)


@pytest.mark.parametrize("mode", ROTATION_MODES)
def test_written_pose_plays_and_reads_back_and_takes_no_detour_between_keys(mode):
    rig = make_rig(mode=mode)
    rig.rotation_mode = mode
    skeleton = read_skeleton(rig)
    pose = tumbling(skeleton)
    action = write_action("Tumble", rig, skeleton, pose, every_channel(skeleton))
    (clip,) = read_clips(rig, [Source(action)])
    np.testing.assert_allclose(clip.world, skeleton.world(pose), atol=3e-5)
    np.testing.assert_allclose(play(rig, action, range(60)), skeleton.world(pose)[:, 1:], atol=3e-5)
    (between,) = read_clips(rig, [Source(action, (0.5, 58.5))])
    assert np.abs(quat.dot(between.pose.rotation, pose.rotation[:-1])).min() > np.cos(0.1)


def test_reading_and_writing_reproduces_an_action_on_a_constrained_rig():
    rig = make_rig(
        bones={f'"{name}".L': (parent and f'"{parent}".L', *rest) for name, (parent, *rest) in BONES.items()}
    )
    rig.scale, rig.rotation_euler = (0.5,) * 3, (1.5, 0, 0)
    aim = rig.pose.bones[2].constraints.new("DAMPED_TRACK")
    aim.target, aim.subtarget = rig, '"Shin".L'
    for frame, aim.influence in [(1, 0.0), (21, 1.0)]:
        aim.keyframe_insert("influence", frame=frame)
    source = make_action(rig)
    (clip,) = read_clips(rig, [Source(source)])
    copy = write_action("Copy", rig, clip.skeleton, clip.pose, clip.keyed, clip.curves, np.arange(1, 22))
    channels = [{(curve.data_path, curve.array_index) for curve in curves_of(action)} for action in (source, copy)]
    assert channels[0] == channels[1]
    np.testing.assert_allclose(play(rig, copy, range(1, 22)), play(rig, source, range(1, 22)), atol=1e-5)


def test_switches_step_and_amounts_slide():
    rig = make_rig()
    rig["count"], rig["on"], rig["amount"] = 0, False, 0.0
    skeleton = read_skeleton(rig)
    curves = {
        (f'["{name}"]', 0): ValueCurve(np.array([0, 1.0]), 0, name != "amount") for name in ("count", "on", "amount")
    }
    action = write_action("Switch", rig, skeleton, skeleton.rest.repeated(2), ~every_channel(skeleton), curves)
    play(rig, action, [0.75])
    assert (rig["count"], rig["on"], rig["amount"]) == (0, False, 0.75)
    play(rig, action, [1])
    assert (rig["count"], rig["on"], rig["amount"]) == (1, True, 1)


def test_written_action_is_grouped_plays_when_assigned_and_survives_saving(tmp_path):
    rig = make_rig()
    skeleton = read_skeleton(rig)
    pose, keyed = tumbling(skeleton), ~every_channel(skeleton)
    keyed[skeleton.index("Arm"), ROTATION] = True
    before = snapshot(rig)
    action = write_action("Wave", rig, skeleton, pose, keyed)
    assert snapshot(rig, ignore=[action]) == before
    assert [curve.group.name for curve in curves_of(action)] == ["Arm"] * 4
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    rig, action = bpy.data.objects["Rig"], bpy.data.actions["Wave"]
    assert np.ptp(play(rig, action, [0, 20], slot=None), axis=0).max() > 0.1
    twin = make_rig("Twin")
    slots.assign(twin, action)
    assert np.ptp(play(twin, action, [0, 20], slot=None), axis=0).max() > 0.1


def test_a_failed_write_leaves_no_action():
    rig = make_rig()
    skeleton = read_skeleton(rig)
    with pytest.raises(ValueError, match="broadcast"):
        write_action("Bad", rig, skeleton, tumbling(skeleton), every_channel(skeleton), frames=np.arange(3))
    assert not bpy.data.actions


def test_live_pose_equals_the_arrays_with_mixed_rotation_modes():
    rig = make_rig()
    for owner, mode in zip([rig, *rig.pose.bones], ["ZYX", *ROTATION_MODES[:6]], strict=True):
        owner.rotation_mode = mode
    skeleton = read_skeleton(rig)
    pose = tumbling(skeleton)[40]
    Poser(rig, skeleton).apply(rig, pose)
    bpy.context.view_layer.update()
    shown = [rig.matrix_world @ rig.pose.bones[name].matrix for name in skeleton.names[1:]]
    np.testing.assert_allclose(np.array(shown), skeleton.world(pose)[1:], atol=1e-5)
