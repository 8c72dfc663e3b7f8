"""Which of a rig's clips a new space takes."""

import json

import bpy
import numpy as np
import pytest
from any_rigs import RUN, WALK, speed_space
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from characters import Character, shift
from mannequins import CLIPS, add, mannequin, stretch
from pytest import approx


def test_a_slow_backward_walk_and_the_plain_idle_are_taken_and_the_rest_is_named():
    character = Character.demo("Idle", "Strafe_F", "Strafe_L", "Strafe_R", "Strafe_B", "Run", travels=True)
    back = character.clips["Strafe_B"]
    held_back = np.array([shift(*-0.4 * place) for place in back["root"][:, :3, 3]])
    character.clips["Strafe_B"] = {bone: held_back @ matrices for bone, matrices in back.items()}
    character.clips["Fight_Idle"] = {bone: shift(z=-0.01) @ m for bone, m in character.clips["Idle"].items()}
    warnings = []
    space = api.add_preset(character.build(), "speed_strafe", warnings=warnings)
    assert sorted(space.examples.keys()) == ["Idle", "Strafe_B", "Strafe_F", "Strafe_L", "Strafe_R"]
    assert sorted(warnings) == [
        'Left out "Fight_Idle": the idle is "Idle".',
        'Left out "Run": at another pace than the clips that make up this space.',
    ]


def with_a_pose_and_an_attack(*clips):
    character = Character.demo(*clips)
    character.clips["T-Pose"] = {bone: np.array([rest] * 5) for bone, rest in character.rests.items()}
    lunge = np.array([shift(y=-0.6 * np.sin(t)) for t in np.linspace(0, np.pi / 2, 20)])
    character.clips["Attack"] = {bone: lunge @ rest for bone, rest in character.rests.items()}
    return character


def test_build_takes_the_idle_and_the_gaits(tmp_path, capfd):
    with_a_pose_and_an_attack("Idle", "Walk", "Run").build()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    capfd.readouterr()
    assert main(["build", str(tmp_path / "hero.blend"), "--out", str(tmp_path / "space.blend"), "--json"]) == 0
    result = json.loads(capfd.readouterr().out)
    positions = {example["name"]: example["position"] for example in result["examples"]}
    assert positions == {name: {"speed": approx(CLIPS[name].speed, abs=1e-3)} for name in ("Idle", "Run", "Walk")}


def test_where_no_clip_is_a_gait_all_are_taken():
    space = speed_space(with_a_pose_and_an_attack("Idle").build())
    assert sorted(space.examples.keys()) == ["Attack", "Idle", "T-Pose"]


def test_clips_without_names_are_picked_by_what_they_do():
    character = with_a_pose_and_an_attack("Idle", "Walk", "Run")
    character.clips = {f"Take {index}": clip for index, clip in enumerate(character.clips.values())}
    assert speed_space(character.build()).examples.keys() == ["Take 0", "Take 1", "Take 2"]


def test_a_take_among_cycles_gives_a_stride():
    rig = mannequin()
    actions = [add(rig, "Idle"), add(rig, "Walk"), add(rig, "Run", stretch("Run", 3, 70))]
    space = api.new_space(rig, actions, pick=True)
    assert [example.close_loop for example in space.examples] == [False, False, True]
    assert [example["position"] for example in api.describe(space)["examples"]][2] == {"speed": approx(RUN, rel=0.01)}


@pytest.mark.parametrize("name", ["Attacker_{}", "Jumper {}", "Grunt_{}", "Walker_{}", "FallGuy_{}", "{}_Attack_Ready"])
def test_other_words_in_a_name_do_not_overrule_the_motion(name):
    character = Character.demo("Idle", "Walk", "Run")
    character.clips = {name.format(clip): motion for clip, motion in character.clips.items()}
    result = api.describe(speed_space(character.build()))
    speeds = sorted(example["position"]["speed"] for example in result["examples"])
    assert (speeds, result["warnings"]) == (approx([0, WALK, RUN], rel=0.01), [])


def test_the_only_run_is_taken_however_low_it_is():
    character = Character.demo("Idle", "Walk", "Run")
    character.clips["Run"]["hips"] = shift(z=-0.4) @ character.clips["Run"]["hips"]
    assert [example.name for example in speed_space(character.build()).examples] == ["Idle", "Run", "Walk"]
