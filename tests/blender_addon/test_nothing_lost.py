"""Spaces survive what people do with .blend files."""

import blendspace
import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.editing import request_keys
from other_blender import run_in_other_blender
from playback import add_object, key_data
from projects import CLIPS, file_state, reopen, shown, small_project, stored, whole_project
from walkers import bent

POINT = {"speed": 2.2, "turn_rate": 10}


def weights(rig):
    return [list(api.evaluate(space)["weights"].values()) for space in rig.blend_spaces.spaces]


def bring(path, link, name="Rig"):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, bpy.context.scene.frame_end = 30, 12
    (bpy.ops.wm.link if link else bpy.ops.wm.append)(directory=f"{path}/Object/", filename=name)
    rig = bpy.context.view_layer.objects.active = bpy.data.objects[name]
    bpy.context.view_layer.update()
    return rig


@pytest.fixture
def library(tmp_path):
    """The path of a saved project, and what its preview shows."""
    seen = shown(whole_project(tmp_path))
    assert np.abs(seen[0] - seen[1]).max() > 0.1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    return tmp_path / "library.blend", seen


def overridden(path):
    rig = bring(path, link=True).override_create(remap_local_usages=True)
    bpy.context.view_layer.objects.active = rig
    bpy.context.view_layer.update()
    return rig


@pytest.mark.parametrize("previewed", ["space", "graph"])
def test_a_file_saved_without_the_add_on_comes_back_whole(tmp_path, previewed):
    rig = whole_project(tmp_path, network=previewed == "space")
    if previewed == "graph":
        api.preview_graph(rig)
    seen = shown(rig)
    reopen(tmp_path / "ours.blend")
    before = file_state()
    script = (
        "for name in 'ours.blend', 'theirs.blend':\n"
        "    bpy.ops.wm.open_mainfile(filepath=os.path.abspath(name))\n"
        "    assert not hasattr(bpy.types.Object, 'blend_spaces')\n"
        "    bpy.ops.outliner.orphans_purge(do_recursive=True)\n"
        "    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath('theirs.blend'))"
    )
    run_in_other_blender(script, tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "theirs.blend"))
    assert file_state() == before and set(CLIPS) <= set(before["keys"])
    rig = bpy.data.objects["Rig"]
    assert shown(rig) == pytest.approx(seen, abs=1e-5)
    rig.blend_spaces.preview = False
    assert rig.pose.bones["Head"].location.x == 0.25


def test_turning_the_add_on_off_and_on_loses_nothing(tmp_path):
    whole_project(tmp_path).blend_spaces.preview = False
    bpy.context.scene.frame_set(1)
    before = file_state()
    blendspace.unregister()
    reopen(tmp_path / "off.blend")
    blendspace.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "off.blend"))
    assert file_state() == before


@pytest.mark.parametrize("link", [False, True])
def test_an_appended_or_linked_rig_brings_its_spaces(library, tmp_path, link):
    path, seen = library
    expected = weights(bpy.data.objects["Rig"])
    rig = bring(path, link)
    assert link or shown(rig) == pytest.approx(seen, abs=1e-5)  # Blender lets nothing pose a linked rig.
    bpy.context.scene.frame_set(11)
    assert weights(rig) == expected and list(api.graph_problems(rig)) == ["Bone Position"] * link
    reopen(tmp_path / "shot.blend")
    assert link or shown(bpy.data.objects["Rig"]) == pytest.approx(seen, abs=1e-5)
    (made,) = api.bake(api.find_space("Move"), POINT)["actions"]
    assert made["measured"] == pytest.approx(POINT, abs=0.01) and not bpy.data.actions[made["name"]].library


@pytest.mark.parametrize("reach", [lambda path: bring(path, link=True), overridden])
def test_edits_that_a_library_would_take_back_are_refused(library, reach):
    rig = reach(library[0])
    before = stored(rig.blend_spaces)
    for name in ("remove_space", "remove_example", "add_axis", "add_mirror", "use_solver"):
        with pytest.raises(RuntimeError, match=r"another file\. Edit its spaces there"):
            getattr(bpy.ops.blendspace, name)()
    assert stored(rig.blend_spaces) == before


def test_an_override_keeps_its_own_request_and_state_and_follows_the_library(library, tmp_path):
    path, _ = library
    original = path.read_bytes()
    rig = overridden(path)
    space = rig.blend_spaces.spaces["Move"]
    assert not space.axes[0].is_property_readonly("value")
    api.set_request(space, {"turn_rate": 15})
    request_keys.key_request(space, {1: {0: 2.5}, 12: {0: 1.5}})
    assert request_keys.request_curves(space)[0].evaluate(12) == 1.5
    api.set_state(rig, "Clip", 3)
    space.drive.ease, space.bake_cycles = 0.5, 3
    seen = shown(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert path.read_bytes() == original

    bpy.ops.wm.open_mainfile(filepath=str(path))
    api.annotate(api.find_space("Move"), "Walk", note="Newer")
    bpy.data.node_groups["Graph"].nodes["Bone Position"].object = None  # A linked object cannot be carried.
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.data.objects["Rig", None]
    space = api.find_space("Move")
    assert space.id_data == rig and space.examples[0].note == "Newer"
    assert (space.axes[1].value, space.drive.ease, space.bake_cycles) == (15, 0.5, 3)
    assert shown(rig) == pytest.approx(seen, abs=1e-5)
    assert {"frame": 3, "state": "Clip"} in api.bake_graph(api.find_graph())["actions"][0]["states"]


def test_renaming_the_rig_its_actions_and_its_spaces_changes_no_motion(tmp_path):
    rig = whole_project(tmp_path)
    seen, expected = shown(rig), weights(rig)
    timeline = key_data(bpy.data.actions[api.bake_timeline(api.find_space("Move"), assign=True)["actions"][0]["name"]])
    graph = key_data(bpy.data.actions[api.bake_graph(rig)["actions"][0]["name"]])
    for named in (rig, rig.data, *bpy.data.actions, *rig.blend_spaces.spaces, rig.blend_spaces.graph):
        named.name = f"New {named.name}"
    rig.name = "Hero"
    reopen(tmp_path / "renamed.blend")
    rig = bpy.data.objects["Hero"]
    assert key_data(bpy.data.actions[api.bake_timeline(api.find_space("New Move"))["actions"][0]["name"]]) == timeline
    assert key_data(bpy.data.actions[api.bake_graph(rig)["actions"][0]["name"]]) == graph
    bpy.ops.blendspace.resume_keys()
    assert shown(rig) == pytest.approx(seen, abs=1e-5) and weights(rig) == expected


def test_a_space_cannot_take_the_name_of_another(tmp_path):
    spaces = whole_project(tmp_path).blend_spaces.spaces
    spaces["Turn"].name = "Move"
    assert spaces.keys() == ["Move", "pace", "Move.001", "Both"]


def test_settings_follow_a_renamed_bone_and_its_actions_do_when_asked(tmp_path):
    rig = whole_project(tmp_path)
    space = rig.blend_spaces.spaces["Move"]
    space.root, space.feet = "Root", "Leg.L, Leg.R"
    api.set_joint_mask(space, ["Root"], children=True)
    api.set_contacts(space, "Walk", {"Leg.L": [(0, 3)], "Leg.R": [(4, 7)]})
    expected = bent(rig, api.bake(space, POINT)["actions"][0]["name"])
    rig.animation_data.action = None
    sources = {name: key_data(bpy.data.actions[name]) for name in CLIPS}
    for old, new in (("Root", "Base"), ("Leg.L", "Foot.L"), ("Arm.L", "Wing"), ("Wing", 'Arm "L"')):
        rig.data.bones[old].name = new
        bpy.context.view_layer.update()
    reopen(tmp_path / "renamed.blend")
    rig, space = bpy.data.objects["Rig"], api.find_space("Move")
    assert (space.root, space.feet) == ("Base", "Foot.L, Leg.R")
    assert set(space.joints.keys()) == set(rig.pose.bones.keys()) and "Foot.L" in space.examples[0].markers
    assert rig.blend_spaces.graph.nodes["Bone Position"].bone == 'Arm "L"'
    assert {name: key_data(bpy.data.actions[name]) for name in CLIPS} == sources
    assert {entry.name: entry.to for entry in rig.blend_spaces.renamed_bones} == {"Root": "Base", "Arm.L": 'Arm "L"'}

    assert bpy.ops.blendspace.update_actions() == {"FINISHED"}
    (made,) = api.bake(space, POINT)["actions"]
    assert made["measured"] == pytest.approx(POINT, abs=0.01)
    assert bent(rig, made["name"], 'Arm "L"') == pytest.approx(expected, abs=1e-3) and np.ptp(expected) > 30


def test_renaming_a_bone_back_leaves_nothing_to_update():
    rig = small_project()
    for old, new in (("Arm.L", "Wing"), ("Wing", "Arm.L")):
        rig.data.bones[old].name = new
        bpy.context.view_layer.update()
    assert not rig.blend_spaces.renamed_bones


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_plays_alike_and_is_then_independent(tmp_path, linked):
    rig = whole_project(tmp_path)
    seen, before, keys = shown(rig), stored(rig.blend_spaces), key_data(rig.animation_data.action)
    graph = key_data(bpy.data.actions[api.bake_graph(rig)["actions"][0]["name"]])
    rig.select_set(True)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.object
    assert copy != rig and shown(copy) == pytest.approx(seen, abs=1e-5)
    assert [example.action.name for example in copy.blend_spaces.spaces[0].examples[:4]] == list(CLIPS)

    space = copy.blend_spaces.spaces["Move"]
    request_keys.key_request(space, {7: {0: 1.2}})
    api.set_state(copy, "Main", 9)
    api.move_axis(space, "speed", 1)
    api.remove_example(space, "Right")
    api.remove_space(copy.blend_spaces.spaces["Both"])
    space.name = "Other"
    assert np.abs(shown(copy) - seen).max() > 0.01
    assert shown(rig) == pytest.approx(seen, abs=1e-5)
    assert stored(rig.blend_spaces) == before and key_data(rig.animation_data.action) == keys
    assert key_data(bpy.data.actions[api.bake_graph(rig)["actions"][0]["name"]]) == graph


@pytest.mark.parametrize("edit", [lambda space: api.remove_axis(space, 0), lambda space: api.move_space(space, 1)])
def test_reordering_a_duplicate_leaves_the_keys_that_it_shared(tmp_path, edit):
    rig = whole_project(tmp_path)
    keys = key_data(rig.animation_data.action)
    rig.select_set(True)
    bpy.ops.object.duplicate(linked=True)
    edit(bpy.context.object.blend_spaces.spaces["Move"])
    assert key_data(rig.animation_data.action) == keys != key_data(bpy.context.object.animation_data.action)


@pytest.mark.parametrize(("linked", "code"), [("rig", 2), ("override", 2), ("action", 2), ("prop", 0)])
def test_a_library_that_has_moved_is_named(tmp_path, capsys, linked, code):
    library, shot = tmp_path / "library.blend", tmp_path / "shot.blend"
    small_project()
    add_object("Prop")
    bpy.ops.wm.save_as_mainfile(filepath=str(library), copy=True)
    if linked == "prop":
        bpy.ops.wm.link(directory=f"{library}/Object/", filename="Prop")
    elif linked == "action":
        with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
            wanted.actions = ["Run"]
        api.find_space().examples["Run"].action = wanted.actions[0]
    else:
        overridden(library) if linked == "override" else bring(library, link=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(shot))
    library.unlink()
    assert main(["bake", str(shot), "--at", "speed=2", "--out", str(tmp_path / "out.blend")]) == code
    assert capsys.readouterr().err.count("library.blend") == 1
    if linked in ("override", "action"):  # As the sidebar has it.
        with pytest.raises(api.BlendSpaceError, match=r'is linked from ".*library\.blend", and Blender cannot find'):
            api.describe(api.find_space())
