"""What a Godot export writes. tests/godot plays it in the engine."""

import json
import re
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.core.formats import godot
from playback import key, make_rig, take_action
from pytest import approx


def posed(positions, names=None, degrees=None):
    """Return a space of single poses at `positions`, in which the spine is bent by `degrees`."""
    rig, actions = make_rig(mode="XYZ"), []
    for index in range(len(positions)):
        bend = np.radians(degrees[index] if degrees else index)
        key(rig.pose.bones["Spine"], "rotation_euler", {1: (bend, 0, 0)})
        actions.append(take_action(rig, names[index] if names else f"Pose{index}"))
    axes = [f"manual:{name}" for name in "abc"[: len(positions[0])]]
    space = api.new_space(rig, actions, axes)
    for row, position in enumerate(positions):
        api.set_position(space, row, dict(zip(axes, position, strict=True)))
    return space


def exported(space, folder):
    made = api.export(space, folder, "godot")
    return made, Path(made["resource"]).read_text(encoding="utf-8")


def numbers(pattern, text):
    return np.array([json.loads(f"[{found}]") for found in re.findall(pattern, text)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_endings_that_godot_strips_are_gone_and_triangles_follow_their_points(tmp_path):
    made, text = exported(posed([(0, 0), (1, 0), (0, 1)], ["Walk_Cycle", "Run-loop", "Loop"]), tmp_path)
    assert re.findall('animation = &"(.*)"', text) == ["Walk", "Run", "Loop"]
    assert text.index("auto_triangles = false") < text.rindex("blend_point_2/pos") < text.index("\ntriangles = ")
    table = json.loads(Path(made["scene"]).with_name("table.json").read_text())
    assert [(e["name"], e["clip"]) for e in table["examples"][:2]] == [("Walk_Cycle", "Walk"), ("Run-loop", "Run")]


def test_names_that_would_clash_are_refused(tmp_path):
    with pytest.raises(api.BlendSpaceError, match='"Walk" and "Walk_Cycle" would both be called "Walk"'):
        api.export(posed([(0,), (1,)], ["Walk", "Walk_Cycle"]), tmp_path / "out", "godot")
    assert not (tmp_path / "out").exists()


def test_a_name_is_stripped_until_the_importer_would_leave_it():
    names = ["Walk_Cycle.001", "a-loop_CYCLE", "$loopRun", "Bicycle", "-loop", "走" * 30]
    assert godot.clip_names(names) == ["Walk_001", "a", "Run", "Bicycle", "Clip", "走" * 18]


def test_a_65th_point_is_refused():
    def plan(count):
        return godot.flat_plan(["a"], [""], np.arange(count)[:, None] * 1.0, np.ones(1))

    assert len(plan(64).points) == 64
    with pytest.raises(api.BlendSpaceError, match="64 points at most, and this one needs 65"):
        plan(65)


def test_nearly_collinear_points_get_their_two_triangles(tmp_path):
    _, text = exported(posed([(0, 0), (-13.3, 0), (-6.5, -0.15), (-6.8, -0.15)]), tmp_path)
    corners = numbers(r"/pos = Vector2\((.*)\)", text)[numbers(r"PackedInt32Array\((.*)\)", text).reshape(-1, 3)]
    assert len(corners) == 2
    assert np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2 == approx(1.02, abs=1e-4)


@pytest.mark.parametrize(("step", "axis"), [((1, 2), "a"), ((0, 2), "b")])
def test_collinear_points_become_one_axis(tmp_path, step, axis):
    made, text = exported(posed([np.multiply(step, along).tolist() for along in (0, 1, 3)]), tmp_path)
    assert text.startswith('[gd_resource type="AnimationNodeBlendSpace1D"')
    assert numbers("/pos = (.*)", text).ravel() == approx(np.array([0, 1, 3]) * step["ab".index(axis)])
    assert any(f"one axis: manual:{axis}" in warning for warning in made["warnings"])


@pytest.mark.parametrize(("degrees", "warned"), [((170, -170), True), ((80, -80), False)])
def test_a_rotation_that_godot_takes_the_long_way_is_warned_of(tmp_path, degrees, warned):
    made, _ = exported(posed([(0,), (1,)], degrees=degrees), tmp_path)
    assert any('"Spine" the long way' in warning for warning in made["warnings"]) == warned


def test_three_axes_get_the_reader_and_a_message(tmp_path):
    made = api.export(posed([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]), tmp_path, "godot")
    assert made["resource"] is None
    assert any("2 axes at most" in warning for warning in made["warnings"])
    assert sorted(path.name for path in tmp_path.rglob("*.tscn")) == ["reader.tscn", "try_reader.tscn"]
    assert "try_reader.tscn" in (tmp_path / "project.godot").read_text()


def test_the_users_project_and_settings_are_kept(tmp_path):
    space = posed([(0,), (1,)])
    own = Path(api.export(space, tmp_path, "godot")["scene"]).parent
    kept = [tmp_path / "project.godot", own / "model.glb.import", own / "notes.txt"]
    for path in kept:
        path.write_text("mine")
    api.export(space, tmp_path, "godot")
    api.export(space, tmp_path / "people", "godot")
    assert [path.read_text() for path in kept] == ["mine"] * 3
    assert list(tmp_path.rglob("project.godot")) == kept[:1]  # Godot would ignore a folder with another.


def test_a_failure_changes_no_file(tmp_path):
    space = posed([(0,), (1,)])
    blocked = Path(api.export(space, tmp_path, "godot")["scene"])
    blocked.unlink()
    blocked.mkdir()
    before = contents(tmp_path)
    bpy.data.actions["Pose1"].name = "Other"
    api.set_position(space, 1, {"manual:a": 2})
    with pytest.raises(api.BlendSpaceError, match="is a folder"):
        api.export(space, tmp_path, "godot")
    assert contents(tmp_path) == before
    with pytest.raises(api.BlendSpaceError, match="Give a folder"):
        api.export(space, tmp_path / "project.godot", "godot")
