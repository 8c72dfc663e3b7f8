"""The scripts that build Unity's and Unreal's own assets, run on stand-ins. Neither engine is run."""

import importlib.util
import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import blendspace
import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from engines.sets import small_set
from engines.unreal_recorder import recorder, stubs_for
from faces import add_face
from game_files import fbx, fbx_takes
from mannequins import add, mannequin
from programs import program
from pytest import approx

HERE = Path(__file__).parents[1] / "engines"
SCRIPT = HERE.parents[1] / "runtime" / "unreal" / "import_blend_space.py"
# In a process of its own, since the Python binding crashes when it frees a scene.
UFBX = """import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1])
takes = list(scene.anim_stacks)
print(json.dumps({take.name: 30 * (take.time_end - take.time_begin) for take in takes}), flush=True)
os._exit(0)"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One space in the folders "one", "two" and "unreal", a locomotion set in "set", and a strafe in "strafe"."""
    folder = tmp_path_factory.mktemp("project")
    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = 30, 1.001
    rig = mannequin()
    add_face(rig, "head")
    space = api.new_space(
        rig, [add(rig, name) for name in ("Walk", "Walk_Left", "Jog")], ["speed", "turn_rate"], name="Go"
    )
    small = {"warp": False, "grid": [3]}
    api.export(space, folder / "one", "unity", **small)
    api.export(space, folder / "two", "unity", humanoid=True, file_per_clip=True, in_place=True, **small)
    api.export(space, folder / "unreal", "unreal", **small)
    api.export(small_set(rig), folder / "set", "unity", **small)
    strafe = api.new_space(rig, [bpy.data.actions["Walk"]], ["speed", "travel_angle"], name="Aside")
    with pytest.MonkeyPatch.context() as patch:  # Only its transitions are looked at, so no clips are added.
        patch.setattr("blendspace.core.fitting.refinement.AIM", np.inf)
        api.export(strafe, folder / "strafe", "unity", grid=[3], mesh=False)
    return folder


@pytest.fixture(scope="module")
def unity(project):
    """What the stand-in for Unity holds once it has imported all of those, twice."""
    for model in project.rglob("*.fbx"):
        nodes = fbx(model)[1]
        paths = [f"{node['parent']}/{name}" for name, node in nodes.items()]
        Path(f"{model}.paths").write_text("\n".join(paths))
        Path(f"{model}.takes").write_text("\n".join(fbx_takes(model)))
    flags = [
        "-warnaserror",
        "-define:UNITY_EDITOR",
        "-r:System.Runtime.Serialization",
        f"-out:{project / 'editor.exe'}",
    ]
    subprocess.run([program("mcs"), *flags, HERE / "UnityStandIns.cs", *project.rglob("*.cs")], check=True)
    printed = subprocess.run(
        [program("mono"), "editor.exe", "."], cwd=project, check=True, stdout=subprocess.PIPE
    ).stdout
    return json.loads(printed)


def states(unity, path):
    return {
        one["state"]["name"]: one["state"] for one in unity["assets"][path][0]["layers"][0]["stateMachine"]["states"]
    }


def test_unity_gets_a_tree_of_rows_with_its_own_signs_and_no_leftovers(project, unity):
    (state,) = states(unity, "./one/Go.controller").values()
    tree, found = state["motion"], {}
    assert (tree["blendType"], tree["blendParameter"]) == ("Simple1D", "Speed")
    for row in tree["children"]:
        assert row["motion"]["blendParameter"] == "TurnRate"
        found |= {(row["threshold"], one["threshold"]): one["motion"]["name"] for one in row["motion"]["children"]}
    points = json.loads((project / "one" / "Go.unity.json").read_text())["spaces"][0]["points"]
    points.sort(key=lambda point: point["position"])
    assert list(found.values()) == [point["clip"] for point in points]
    assert np.array(list(found)) == approx(np.array([point["position"] for point in points]), abs=1e-4)
    assert min(turn for _, turn in found) < -20 and max(turn for _, turn in found) < 0.5  # The one turn is to the left.
    assert len(unity["assets"]["./one/Go.controller"]) == 2 + len(tree["children"])


def test_unity_gets_loops_root_motion_events_and_a_prefab_that_hears_a_step_once(unity):
    model = unity["importers"]["./one/Go.fbx"]
    assert (model["animationType"], model["motionNodeName"]) == ("Generic", "Mannequin/root")
    for clip in model["clipAnimations"]:
        assert clip["loopTime"] and not clip["loopPose"]
        times = {event["stringParameter"]: event["time"] for event in clip["events"]}
        assert abs(times["foot_l_down"] - times["foot_r_down"]) == approx(0.5, abs=0.08)
        assert {"contact_l", "speed", "distance"} < {curve["name"] for curve in clip["curves"]}
    assert [unity["assets"][f"./{name}/Go.prefab"][0][0]["applyRootMotion"] for name in ("one", "two")] == [True, False]
    assert unity["heard"] == [4, 4, 4]
    walk = unity["importers"]["./two/Go@Walk.fbx"]
    assert (walk["animationType"], walk["avatarSetup"]) == ("Human", "CopyFromOther")


def test_unity_gets_a_set_as_a_state_machine(unity):
    found = states(unity, "./set/Set.controller")
    assert next(iter(found)) == "Idle"
    ways = {name: [one["destinationState"] for one in state["transitions"]] for name, state in found.items()}
    assert ways == {"Idle": ["MoveStart"], "MoveStart": ["Move"], "Move": ["MoveStop"], "MoveStop": ["Idle"]}
    assert found["Move"]["transitions"][0]["conditions"] == [{"mode": "IfNot", "parameter": "Moving", "threshold": 0}]


def test_unity_swings_a_strafe_round_by_its_velocity_alone(unity):
    found = states(unity, "./strafe/Aside.controller")
    assert [*found] == ["Strafe", "StrafeBack"]

    def leaves(state, angle):
        asked = {"VelocityForward": 1.35 * np.cos(np.radians(angle)), "VelocityRight": 1.35 * np.sin(np.radians(angle))}
        return any(
            all((asked[one["parameter"]] > one["threshold"]) == (one["mode"] == "Greater") for one in way["conditions"])
            for way in found[state]["transitions"]
        )

    angles = [0, 83, 89, 91, -91, 97, -97, 180]
    assert [angle for angle in angles if leaves("Strafe", angle)] == [97, -97, 180]
    assert [angle for angle in angles if leaves("StrafeBack", angle)] == [0, 83]


@pytest.fixture(scope="module")
def stubs():
    found = importlib.util.find_spec("unreal") or pytest.skip("needs the package unreal-stub")
    whole = Path(found.origin).with_name("unreal.py").read_text("utf-8-sig")
    return stubs_for(SCRIPT.read_text(), whole)


def test_unreals_script_type_checks(stubs, tmp_path):
    linters = HERE.parents[1] / ".venv-lint" / "bin"
    mypy = shutil.which("mypy") or shutil.which("mypy", path=linters) or pytest.skip("needs mypy: run `make lint`")
    (tmp_path / "unreal.pyi").write_text(stubs, "utf-8")
    shutil.copy(SCRIPT, tmp_path)
    subprocess.run([mypy, "--follow-imports=silent", SCRIPT.name], cwd=tmp_path, check=True)


def test_unreal_gets_its_blend_space_in_centimetres_with_markers_notifies_and_curves(project, stubs, monkeypatch):
    unreal, assets, calls = recorder(stubs)
    with pytest.raises(AssertionError, match="no property"):
        unreal.BlendSpace().set_editor_property("samples", [])
    monkeypatch.setitem(sys.modules, "unreal", unreal)
    runpy.run_path(project / "unreal" / "Go.unreal.py", run_name="__main__")
    space = assets["/Game/BlendSpaces/Mannequin_Go/BS_Go"].properties
    samples = {one.properties["animation"].name: one.properties["sample_value"].values for one in space["sample_data"]}
    assert samples["A_Go_Walk"] == approx((140, 0, 0), abs=1) and samples["A_Go_Walk_Left"][1] < -20
    for column, axis in enumerate(space["blend_parameters"][:2]):
        assert all(axis.properties["min"] < place[column] < axis.properties["max"] for place in samples.values())

    def given(call):
        return [rest for name, (first, *rest) in (one for one in calls if one[0] == call) if first.name == "A_Go_Walk"]

    assert sorted(name.values[0] for name, *_ in given("add_animation_sync_marker")) == ["foot_l_down", "foot_r_down"]
    assert {kind for *_, kind in given("add_animation_notify_event")} >= {"AN_foot_l_down", "AN_foot_r_up"}
    curves = {name.values[0]: values for name, _, values in given("add_float_curve_keys")}
    assert np.mean(curves["speed"]) == approx(140, rel=0.02) and set(curves["contact_l"]) == {0, 1}


def test_ufbx_reads_every_file_and_finds_takes_of_whole_frames(project):
    pytest.importorskip("ufbx")
    for path in project.glob("*/*.un*.json"):
        about = json.loads(path.read_text())
        assert about["fps"] == 30
        for file in {about["model"], *(clip["file"] for clip in about["clips"])}:
            lengths = json.loads(subprocess.check_output([sys.executable, "-c", UFBX, path.with_name(file)]))
            assert lengths == approx({one["name"]: one["frames"] for one in about["clips"] if one["file"] == file})
