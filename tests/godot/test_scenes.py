"""Exports, imported and played by real Godot."""

import os
import shutil
from itertools import groupby
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from engines.models import Model
from engines.seeded import deliverable
from engines.sets import small_set
from engines.sweeps import check_steps, sweep
from godot.engine import PLAYERS, ROOT, ask, at_examples, between_examples, compare, joints, run, scene_of
from mannequins import TOES, mannequin
from PIL import Image
from pytest import approx


def exported(space, project, warp=False):
    space.warp.enabled = warp
    made = api.export(space, project, "godot")
    run(project, "--import")
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])  # Blender then plays faster.
    return made


def steered(project, made, keys, players=PLAYERS, **options):
    scenes = [scene_of(project, made, f"try_{player}") for player in players]
    return ask(project, "steer.gd", {"scenes": scenes, "keys": keys, **options}, window="pictures" in options)


def root_steps(answer):
    return np.linalg.norm(np.diff(joints(answer)[:, answer["bones"].index(answer["root"])], axis=0), axis=1)


@pytest.mark.parametrize("name", ["Locomotion", "Strafe", "Slope", "Gaits"])
def test_loops_match_our_bakes(demo, name, tmp_path):
    space = api.find_space(name, demo)
    made = exported(space, tmp_path)
    found = compare(tmp_path, space, made, at_examples(space))
    assert found["native"]["worst_joint"].max() < 0.001
    assert found["native"]["velocity"].max() < 0.005
    assert found["native"]["turn"].max() < 0.1
    # The table's grid need not pass through the examples.
    assert found["reader"]["pose"].mean() < 0.005
    assert found["reader"]["velocity"].max() < 0.05
    for between in compare(tmp_path, space, made, between_examples(space, 6), by_phase=True).values():
        assert between["pose"].mean() < 0.02
        assert between["velocity"].mean() < 0.03


def test_godot_plays_the_warped_range_as_its_model_does(demo, tmp_path):
    space = api.find_space("Locomotion", demo)
    made = exported(space, tmp_path, warp=True)
    model, (requests, _) = Model("godot", made, TOES), deliverable(space, 20)
    expected = [model.play(request) for request in requests]
    steps = [round(model.fps * own["seconds"]) for own in expected]
    jobs = [
        {"scene": scene_of(tmp_path, made, "native"), "request": one, "steps": count, "seconds": own["seconds"] / count}
        for one, own, count in zip(requests, expected, steps, strict=True)
    ]
    for own, answer in zip(expected, ask(tmp_path, "play.gd", jobs), strict=True):
        facing = np.array(answer["frames"])[:, answer["bones"].index(answer["root"]), [2, 0], 0] @ [1, 1j]
        toes = joints(answer)[:, [*map(answer["bones"].index, TOES)], :2]
        slides = np.sort(np.linalg.norm(np.diff(toes, axis=0), axis=2), axis=0) / answer["seconds"]
        assert answer["phases"][-1] == approx(1, abs=1e-3)
        assert root_steps(answer).sum() / own["seconds"] == approx(own["speed"], abs=0.002)
        assert np.degrees(np.angle(facing[1:] / facing[:-1]).sum()) / own["seconds"] == approx(
            own["turn_rate"], abs=0.05
        )
        assert slides[: len(slides) // 5].mean() == approx(own["slide"], abs=0.005)


def test_both_scenes_fire_each_footstep_once_while_the_request_sweeps(demo, tmp_path):
    made = exported(api.find_space("Gaits", demo), tmp_path)
    requests = [{"speed": speed} for speed in sweep()]
    jobs = [{"scene": scene_of(tmp_path, made, player), "requests": requests} for player in PLAYERS]
    for frames in ask(tmp_path, "follow.gd", jobs):
        check_steps([(frame["phase"], frame["contact"], frame["events"]) for frame in frames])


def test_a_set_starts_walks_and_stops_without_a_jump(demo, tmp_path):
    rig = mannequin()
    made = api.export(small_set(rig), tmp_path, "godot", warp=False)
    run(tmp_path, "--import")
    run(tmp_path, "--quit-after", "5")
    requests = [{"speed": speed} for speed in np.repeat([0, 1.4, 0], [20, 240, 240]).tolist()]
    (frames,) = ask(tmp_path, "follow.gd", [{"scene": scene_of(tmp_path, made, "machine"), "requests": requests}])
    assert [state for state, _ in groupby(frame["state"] for frame in frames)] == [
        "Idle",
        "MoveStart",
        "Move",
        "MoveStop",
        "Idle",
    ]
    speeds = np.array([frame["speed"] for frame in frames])
    assert speeds[200:260] == approx(1.4, rel=0.03) and speeds[-1] < 1e-3 and np.abs(np.diff(speeds)).max() < 0.3
    assert np.linalg.norm(np.diff([frame["toe"] for frame in frames], axis=0), axis=1).max() * 60 < 6


def test_a_strafe_goes_all_round_at_a_run_and_swings_its_hips_once_on_each_side(demo, tmp_path):
    actions = [bpy.data.actions[name] for name in ("Idle", "Walk", "Run")]
    made = exported(api.new_space(demo, actions, ["speed", "travel_angle"]), tmp_path, warp=True)
    run(tmp_path, "--quit-after", "5")
    angles = np.linspace(0, 360, 720) + 3 * np.sin(np.arange(720) / 3)  # A thumb trembles.
    requests = [{"speed": 3.0, "travel_angle": angle} for angle in angles.tolist()]
    (frames,) = ask(tmp_path, "follow.gd", [{"scene": scene_of(tmp_path, made, "machine"), "requests": requests}])
    assert [state for state, _ in groupby(frame["state"] for frame in frames)] == ["Strafe", "StrafeBack", "Strafe"]
    speeds = np.array([frame["speed"] for frame in frames])
    assert speeds == approx(3, rel=0.03)
    assert np.linalg.norm(np.diff([frame["toe"] for frame in frames], axis=0), axis=1).max() * 60 < 7  # No jump.


@pytest.mark.parametrize("name", ["Start", "Aim"])
def test_one_shots_and_poses_match_our_bakes(demo, name, tmp_path):
    space = api.find_space(name, demo)
    found = compare(tmp_path, space, exported(space, tmp_path), at_examples(space))
    assert found["native"]["worst_joint"].max() < 0.001
    assert found["native"]["end"].max() < 0.01
    assert found["reader"]["pose"].mean() < 0.005
    assert found["reader"]["end"].max() < 0.1


def test_a_real_rig_matches_our_bakes(shared, tmp_path):
    patterns = ["Idle-cycle", "Walk-cycle", "Turn*t-cycle"]
    loaded = api.load_inputs([shared / "data" / "rig_godot_red_robot"], patterns=patterns)
    bpy.context.scene.collection.objects.link(loaded.rig)
    space = api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"])
    found = compare(tmp_path, space, exported(space, tmp_path), at_examples(space), ["native"])["native"]
    assert found["worst_joint"].max() < 0.005
    assert found["velocity"].max() < 0.005
    assert found["turn"].max() < 0.1


def test_no_travel_is_lost_at_a_seam_and_clips_stay_in_step_after_steering(demo, tmp_path):
    made = exported(api.find_space("Gaits", demo), tmp_path)
    job = {"seconds": 1 / 47.3, "steps": 300, "first": {"speed": 5.0}, "lead_in": 111}
    speeds = [0.4, 1.4, 2.1, 4.7, 5.5]
    jobs = [
        {**job, "scene": scene_of(tmp_path, made, player), "request": {"speed": speed}}
        for player in PLAYERS
        for speed in speeds
    ]
    for asked, answer in zip(jobs, ask(tmp_path, "play.gd", jobs), strict=True):
        speed, paces = asked["request"]["speed"], root_steps(answer) * 47.3
        assert paces.mean() == approx(speed, rel=0.02), asked
        assert paces == approx(speed, rel=0.15), asked
        # Gaits that had drifted apart would cancel, and leave no foot on the ground.
        toes = joints(answer)[1:, answer["bones"].index("toe.L")]
        assert np.quantile(np.linalg.norm(np.diff(toes, axis=0), axis=1) * 47.3, 0.1) < 0.12 * speed, asked


def test_names_stay_text_and_the_folder_works_anywhere_in_a_project(demo, tmp_path):
    names = {"Walk": "Walk_Cycle", "Run": "Run-loop", "Jog": "Jog \"a\" <b> 'c' \\ 走る 🏃 [1].001", "Idle": "$loop"}
    for old, new in names.items():
        bpy.data.actions[old].name = new
    demo.name = 'Rig "1".001'
    demo.data.bones["root"].name = 'mixamo:Root "é"'
    space = api.new_space(demo, [bpy.data.actions[name] for name in names.values()], ["speed"], name='"]\n[b]歩く\\')
    made = api.export(space, tmp_path / "export", "godot")
    game, own = tmp_path / "game", Path(made["scene"]).parent
    shutil.copytree(own, game / "people" / "hero")
    (game / "project.godot").write_text("config_version=5\n")
    run(game, "--import")
    for found in steered(game, {"scene": game / "people" / "hero" / "any"}, ["W"], then=200):
        assert sorted(found["clips"]) == sorted(made["clips"].values())
        assert {"Walk", "Run", "Jog _a_ <b> 'c' \\ 走る 🏃 _1]_001"} < set(found["clips"])
        assert found["text"].startswith(space.name)
        assert found["after"]["speed"] == approx(found["after"]["request"]["speed"], rel=0.05)
    run(tmp_path / "export", "--import")
    run(tmp_path / "export", "--quit-after", "5")


def test_a_direction_alone_wraps_and_more_axes_play_through_the_reader(demo, tmp_path):
    strafes = [action for action in bpy.data.actions if action.name.startswith("Strafe_")]
    api.new_space(demo, strafes, ["travel_angle"], name="Circle")
    gaits = [example.action for example in api.find_space("Locomotion", demo).examples]
    ahead = api.export(api.new_space(demo, gaits, ["trajectory"], name="Ahead"), tmp_path, "godot")
    circle = api.find_space("Circle", demo)
    made = exported(circle, tmp_path)
    requests = [{"travel_angle": angle} for angle in (170, -170, 550)]
    assert compare(tmp_path, circle, made, requests, by_phase=True)["native"]["velocity"].max() < 0.08
    (found,) = steered(tmp_path, ahead, ["W"], ["reader"])
    assert found["after"]["speed"] == approx(found["before"]["speed"] + 1.1, rel=0.1)


def test_keys_steer_the_stage(demo, tmp_path):
    made = exported(api.find_space("Locomotion", demo), tmp_path)
    drawn = not (os.environ.get("GODOT") or shutil.which("godot")) or shutil.which("xvfb-run")
    options = {"pictures": [f"res://{player}.png" for player in PLAYERS]} if drawn else {}
    for found in steered(tmp_path, made, ["W", "Left"], **options):
        assert found["before"]["speed"] == approx(1.4, rel=0.02)
        assert found["after"]["request"] == approx({"speed": 2.5, "turn_rate": 24}, rel=0.05)
        assert found["after"]["speed"] == approx(2.5, rel=0.05)
    for player in PLAYERS if drawn else ():
        picture = np.array(Image.open(tmp_path / f"{player}.png").convert("RGB"), int)
        assert (picture[..., 0] > picture[..., 2] + 30).mean() > 0.005  # The mannequin is orange.
        (ROOT / "build" / "screenshots").mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / f"{player}.png", ROOT / "build" / "screenshots" / f"godot_{player}.png")
