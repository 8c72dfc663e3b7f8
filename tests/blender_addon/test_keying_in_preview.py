"""No key reaches an example while the preview poses the rig, and all that is the user's comes back."""

import shutil

import blendspace
import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter.slots import SLOTTED, assign, rig_actions
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.editing import contact_markers
from blendspace.blender_addon.editing.request_keys import key_request
from blendspace.blender_addon.live_drive import LiveDrive
from blendspace.core.paths.steering import Controls
from other_blender import run_in_other_blender
from playback import curves_of, key_data
from projects import CLIPS, file_state, reopen, shown, small_project
from pytest import approx
from walkers import cycle


def rig():
    return bpy.data.objects["Rig"]


def action():
    return rig().animation_data.action


def examples():
    return {name: key_data(bpy.data.actions[name]) for name in CLIPS}


def arm():
    bpy.context.view_layer.update()
    return rig().pose.bones["Arm.L"].rotation_quaternion[:]


def stop():
    rig().blend_spaces.preview = False


@pytest.fixture(autouse=True)
def project():
    """The rig plays the example "Walk", and a run is asked for."""
    assign(small_project(), bpy.data.actions["Walk"])
    for curve in curves_of(bpy.data.actions["Run"]):  # The arms of a run swing the other way.
        for key in curve.keyframe_points if "Arm" in curve.data_path and curve.array_index else ():
            key.co.y *= -1
    api.new_graph(rig())
    api.set_request(api.find_space(), {"speed": 3})
    bpy.context.scene.frame_set(3)


def by_script():
    rig().pose.bones["Arm.L"].keyframe_insert("rotation_quaternion", frame=2.5)


def by_hand():
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    (window,) = bpy.context.window_manager.windows
    with bpy.context.temp_override(window=window, area=next(a for a in window.screen.areas if a.type == "VIEW_3D")):
        bpy.ops.anim.keyframe_insert()
    bpy.ops.object.mode_set(mode="OBJECT")


def by_auto_key():
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.preferences.edit.use_keyframe_insert_available = False
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    bpy.ops.pose.rot_clear()
    bpy.ops.object.mode_set(mode="OBJECT")


def on_the_request():
    api.find_space().axes[0].keyframe_insert("value")


STARTS = {
    "space": lambda: api.set_preview(api.find_space()),
    "tick": lambda: setattr(rig().blend_spaces, "preview", True),
    "graph": lambda: api.preview_graph(rig()),
    "test drive": lambda: LiveDrive(api.find_space()),
}


@pytest.mark.parametrize("key", [by_script, by_hand, by_auto_key, on_the_request])
@pytest.mark.parametrize("start", STARTS)
def test_keys_go_in_a_copy_that_is_kept(start, key, tmp_path):
    before = examples()
    drive = STARTS[start]()
    key()
    keyed = key_data(action())
    assert keyed != before["Walk"] and examples() == before
    drive.discard(api.find_space()) if drive else stop()
    reopen(tmp_path / "stopped.blend")
    assert action().name == "Walk" and examples() == before
    (kept,) = [other for other in rig_actions(rig()) if other.name not in CLIPS]
    assert key_data(kept) == keyed


@pytest.mark.parametrize("start", STARTS)
def test_a_preview_without_keys_leaves_no_trace(start):
    rig().pose.bones["Arm.L"].rotation_quaternion = (0.8, 0.6, 0, 0)  # Off its keys, and not keyed.
    before = file_state()
    drive = STARTS[start]()
    assert arm() != approx((0.8, 0.6, 0, 0), abs=0.01) and sorted(a.name for a in rig_actions(rig())) == sorted(CLIPS)
    if drive:  # It changes the frame, as a result of which Blender plays the keys.
        drive.discard(api.find_space())
        before["poses"] = file_state()["poses"]
    else:
        api.preview_graph(rig(), False) if start == "graph" else stop()
    arm()
    assert file_state() == before and not bpy.context.scene.render.use_lock_interface


def test_stopping_on_another_frame_shows_the_example_there():
    (expected,) = shown(rig(), [6])
    bpy.context.scene.frame_set(1)
    api.set_preview(api.find_space())
    bpy.context.scene.frame_set(6)
    stop()
    arm()
    assert np.array(rig().pose.bones["Arm.L"].matrix) == approx(expected, abs=1e-6)


def test_the_preview_shows_the_blend_at_once_and_after_saving(tmp_path):
    api.set_preview(api.find_space())
    seen = arm()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "on.blend"))
    assert arm() == approx(seen)
    stop()
    assert arm() != approx(seen, abs=0.01)
    rig().animation_data.action = None
    api.set_preview(api.find_space())
    assert arm() == approx(seen)


@pytest.mark.parametrize("update", [lambda: bpy.context.view_layer.update(), lambda: bpy.context.scene.frame_set(5)])
def test_an_example_that_is_assigned_meanwhile_is_safe_and_stays_assigned(update):
    before = examples()
    api.set_preview(api.find_space())
    assign(rig(), bpy.data.actions["Left"])
    update()
    by_script()
    stop()
    assert examples() == before and action().name == "Left"
    assert set(bpy.data.actions.keys()) == {*CLIPS, "Left (preview)"}


@pytest.mark.parametrize("holder", ["space", "graph"])
def test_an_action_that_becomes_a_source_is_safe_and_any_other_takes_keys(holder):
    rig().animation_data.action = None
    own = cycle(rig(), "Own", 2.5)
    assign(rig(), own)
    api.set_preview(api.find_space())
    before = key_data(own)
    by_hand()
    assert (keyed := key_data(own)) != before
    if holder == "space":
        api.add_example(api.find_space(), own)
    else:
        api.add_node(rig().blend_spaces.graph, "play_clip", clip=own)
        api.preview_graph(rig())
    by_script()
    assert key_data(own) == keyed


def test_bones_outside_a_mask_go_on_playing_the_example():
    played = shown(rig(), bone="Root")
    api.set_joint_mask(api.find_space(), ["Arm.L"])
    api.set_preview(api.find_space())
    assert shown(rig(), bone="Root") == approx(played) and np.ptp(played, axis=0).max() > 0.1


@pytest.mark.parametrize("start", ["space", "graph"])
def test_a_bone_outside_a_mask_stays_as_it_was_posed_meanwhile(start):
    rig().animation_data.action, before = None, arm()
    api.set_joint_mask(api.find_space(), ["Arm.L"])
    STARTS[start]()
    assert arm() != approx(before, abs=0.01)
    rig().pose.bones["Head"].location.x = 0.25
    shown(rig())
    stop()
    assert arm() == approx(before) and rig().pose.bones["Head"].location.x == 0.25


def test_an_example_that_is_removed_and_unassigned_meanwhile_stays_in_the_file(tmp_path):
    api.set_preview(api.find_space())
    api.remove_example(api.find_space(), "Walk")
    rig().animation_data.action = None
    stop()
    reopen(tmp_path / "stopped.blend")
    assert set(bpy.data.actions.keys()) == set(CLIPS)


@pytest.mark.parametrize("keyed", [False, True])
def test_a_file_saved_meanwhile_has_the_users_action_and_settings(tmp_path, keyed):
    before = examples()
    api.set_preview(api.find_space())
    if keyed:
        by_script()
    keys = key_data(action())
    reopen(tmp_path / "on.blend")
    script = (
        "bpy.ops.wm.open_mainfile(filepath=os.path.abspath('on.blend'))\n"
        "assert bpy.data.objects['Rig'].animation_data.action.name == 'Walk'\n"
        f"assert len(bpy.data.actions) == {4 + keyed} and not bpy.context.scene.render.use_lock_interface"
    )
    run_in_other_blender(script, tmp_path)
    assert key_data(action()) == keys and bpy.context.scene.render.use_lock_interface
    by_hand()
    bpy.ops.wm.save_mainfile()
    by_auto_key()
    stop()
    assert examples() == before and action().name == "Walk" and len(bpy.data.actions) == 5


@pytest.mark.parametrize(
    "line",
    [
        "build on.blend --name Again --fps 60 --out out.blend",
        "bake on.blend --at speed=2 --add-root --out out.blend",
        "export on.blend --format glb --no-warp --out out.glb",
    ],
)
def test_commands_never_see_the_copy(line, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    api.set_preview(api.find_space())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "on.blend"))
    assert main([*line.split(), "--json"]) == 0 and "(preview)" not in capfd.readouterr().out
    if line.endswith(".blend"):
        with bpy.data.libraries.load(str(shutil.copy("out.blend", tmp_path / "read.blend"))) as (held, _):
            assert "Walk" in held.actions and not [name for name in held.actions if "preview" in name]
    else:
        assert b"(preview)" not in (tmp_path / "out.glb").read_bytes()


def test_undo_and_redo_keep_the_examples_safe_and_the_keys():
    before = examples()
    for step in (lambda: None, STARTS["tick"], by_script, stop):
        step()
        bpy.ops.ed.undo_push()
    keyed = key_data(bpy.data.actions["Walk (preview)"])
    bpy.ops.ed.undo()
    assert key_data(action()) == keyed
    bpy.ops.ed.undo()
    assert key_data(action()) == before["Walk"] and action().name != "Walk"
    bpy.ops.ed.undo()
    assert action().name == "Walk" and len(bpy.data.actions) == 4 and not bpy.context.scene.render.use_lock_interface
    bpy.ops.ed.redo()
    by_hand()
    stop()
    assert examples() == before and action().name == "Walk"


@pytest.mark.skipif(not SLOTTED, reason="slots came with Blender 4.4")
@pytest.mark.parametrize("slot", [None, "Second"])
def test_the_slot_comes_back(slot, tmp_path):
    api.find_space().examples["Walk"].slot = "Rig"
    rig().animation_data.action_slot = slot and action().slots.new("OBJECT", slot)
    api.set_preview(api.find_space())
    reopen(tmp_path / "on.blend")
    stop()
    found = rig().animation_data.action_slot
    assert (action().name, found and found.name_display, len(bpy.data.actions)) == ("Walk", slot, 4)


@pytest.mark.skipif(not SLOTTED, reason="slots came with Blender 4.4")
def test_editing_contacts_gives_back_the_action_its_slot_and_the_preview():
    space, scene = api.find_space(), bpy.context.scene
    space.feet, space.examples["Walk"].slot = "Leg.L, Leg.R", "Rig"
    rig().animation_data.action_slot = action().slots.new("OBJECT", "Second")
    api.set_preview(space)
    contact_markers.begin(space, 1, scene)
    contact_markers.finish(space, scene, keep=False)
    assert rig().blend_spaces.preview
    stop()
    assert (action().name, rig().animation_data.action_slot.name_display) == ("Walk", "Second")
    assert len(bpy.data.actions) == 4


@pytest.mark.parametrize(
    "verb",
    [
        lambda: api.bake_timeline(api.find_space(), assign=True),
        lambda: api.transition(rig(), "Walk", "Run", assign=True),
        lambda: key_request(api.find_space(), {1: {0: 2.0}}),
        lambda: bpy.ops.blendspace.bake() and bpy.ops.blendspace.show_bake(),
        lambda: bpy.ops.blendspace.inbetween(),
    ],
)
def test_what_assigns_an_action_leaves_that_one_and_no_copy(verb):
    before = examples()
    api.set_preview(api.find_space())
    for curve in curves_of(action()):
        curve.keyframe_points.foreach_set("select_control_point", [key.co.x in (1, 6) for key in curve.keyframe_points])
    verb()
    stop()
    assert set(bpy.data.actions.keys()) - set(CLIPS) == {action().name} and "preview" not in action().name
    assert examples() == before


def test_the_preview_waits_while_an_example_is_tweaked_in_the_nla():
    animation, space = rig().animation_data, api.find_space()
    track = animation.nla_tracks.active = animation.nla_tracks.new()
    track.strips.new("Left", 0, bpy.data.actions["Left"]).select = True
    api.set_preview(space)
    seen = shown(rig())
    animation.use_tweak_mode = True
    assert action().name == "Left"
    tweaked = shown(rig())
    stop()
    assert tweaked == approx(shown(rig())) and np.abs(tweaked - seen).max() > 0.1
    for start in ("space", "graph"):
        with pytest.raises(api.BlendSpaceError, match="Tweak Mode"):
            STARTS[start]()
    animation.use_tweak_mode = False
    rig().update_tag()
    arm()
    assert action().name == "Walk" and len(bpy.data.actions) == 4


def tweak_by_hand():
    (window,) = bpy.context.window_manager.windows
    area = next(area for area in window.screen.areas if area.type == "DOPESHEET_EDITOR")
    area.type = "NLA_EDITOR"
    rig().select_set(True)
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.nla.tweakmode_enter()


def tweak_by_script():
    rig().animation_data.use_tweak_mode = True
    bpy.context.view_layer.update()


@pytest.mark.parametrize("frame", [None, 5])
@pytest.mark.parametrize("tweak", [tweak_by_hand, tweak_by_script])
@pytest.mark.parametrize("start", ["space", "graph"])
def test_a_key_in_tweak_mode_gets_the_tweaked_examples_own_pose(start, tweak, frame):
    animation, scene, run = rig().animation_data, bpy.context.scene, bpy.data.actions["Run"]
    track = animation.nla_tracks.active = animation.nla_tracks.new()
    track.strips.new("Run", int(run.frame_range[0]), run).select = True
    curves = [curve for curve in curves_of(run) if curve.data_path == 'pose.bones["Arm.L"].rotation_quaternion']
    own = [curve.evaluate(frame or 3) for curve in curves]
    api.set_request(api.find_space(), {"speed": 1.5})
    STARTS[start]()
    scene.frame_set(3)
    assert arm() != approx(own, abs=0.01)
    tweak()
    if frame:
        scene.frame_set(frame)
    rig().pose.bones["Arm.L"].keyframe_insert("rotation_quaternion")
    assert action() == run and [curve.evaluate(frame or 3) for curve in curves] == approx(own, abs=1e-6)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_is_safe_after_the_original_has_stopped(linked):
    before = examples()
    api.set_preview(api.find_space())
    rig().select_set(True)
    bpy.ops.object.duplicate(linked=linked)
    twin = bpy.context.object
    stop()
    twin.pose.bones["Arm.L"].keyframe_insert("rotation_quaternion", frame=2.5)
    twin.blend_spaces.preview = False
    assert examples() == before and action().name == "Walk" and twin.animation_data.action


def test_a_copy_that_was_pushed_down_becomes_the_example_again():
    api.set_preview(api.find_space())
    strip = rig().animation_data.nla_tracks.new().strips.new("Walk", 0, action())
    rig().animation_data.action = None
    stop()
    assert (strip.action.name, action(), len(bpy.data.actions)) == ("Walk", None, 4)


def test_turning_the_add_on_off_gives_the_example_back():
    api.set_preview(api.find_space())
    blendspace.unregister()
    assert (action().name, len(bpy.data.actions)) == ("Walk", 4) and not bpy.context.scene.render.use_lock_interface


def test_a_test_drive_keeps_the_keys_that_it_replaces():
    space = api.find_space()
    key_request(space, {1: {0: 1.25}, 9: {0: 2.75}})
    bpy.context.scene.frame_set(1)
    keys, drive = key_data(action()), LiveDrive(space)
    drive.advance(space, Controls(1), 5)
    assert "Rig Earlier Requests" in drive.keep(space)[1]
    kept = bpy.data.actions["Rig Earlier Requests"]
    assert key_data(kept) == keys != key_data(action()) and kept.use_fake_user


@pytest.mark.parametrize("own", [False, True])
def test_the_interface_is_locked_for_as_long_as_a_handler_poses_the_rig(own):
    render, other = bpy.context.scene.render, bpy.data.scenes.new("Edit").render
    render.use_lock_interface = own
    api.set_preview(api.find_space())
    assert render.use_lock_interface and other.use_lock_interface
    if not own:
        render.use_lock_interface = False
        arm()
        assert render.use_lock_interface
    stop()
    assert (render.use_lock_interface, other.use_lock_interface) == (own, False)
