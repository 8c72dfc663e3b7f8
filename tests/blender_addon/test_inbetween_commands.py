"""`inbetween train` and `inbetween score`."""

import json
import sys

import bpy
import pytest
from blendspace.blender_addon import api, cli
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.inbetween import model

TINY = ["--encoder", "16", "--embedding", "8", "--memory", "16", "--critic", "8", "--longest", "6", "--steps", "3"]


@pytest.fixture
def clips(tmp_path):
    rig, actions = add_character(bpy.context.scene)
    space = api.new_space(rig, [actions["Walk"], actions["Run"]], ["speed"])
    api.bake(space, [{"speed": speed} for speed in (1.5, 2.5, 3.5)], cycles=4, names=["Take_A", "Take_B", "Take_C"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "clips.blend"))
    return [str(tmp_path / "clips.blend"), "--actions", "Take_*"]


def run(capfd, *arguments):
    capfd.readouterr()
    code = cli.main(["inbetween", *map(str, arguments), "--json"])
    return code, json.loads(capfd.readouterr().out)


def test_a_model_keeps_its_held_out_scores_and_scores_the_same_again(clips, tmp_path, capfd):
    pytest.importorskip("torch", reason="needs PyTorch: make test TORCH=1")
    path = tmp_path / "hero.npz"
    code, trained = run(capfd, "train", *clips, "--out", path, "--hold-out", "*_B", *TINY)
    assert (code, trained["clips"], trained["held_out"]) == (0, ["Take_A", "Take_C"], ["Take_B"])
    assert not list(tmp_path.glob("*.checkpoint"))
    assert model.load(path).record["scores"] == trained["scores"]
    scored = run(capfd, "score", *clips, "--model", path, "--gaps", "5", "6")[1]
    assert scored["methods"] == trained["scores"]["methods"]
    assert (
        "flatter" in run(capfd, "score", *clips, "--model", path, "--hold-out", "*_A", "--gaps", "5")[1]["warnings"][-1]
    )


def test_without_pytorch_training_says_what_to_install(clips, tmp_path, capfd, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "blendspace.core.inbetween.training", raising=False)
    code, result = run(capfd, "train", *clips, "--out", tmp_path / "hero.npz")
    assert code == 2 and "blendspace[train]" in result["error"]
    assert run(capfd, "score", *clips, "--gaps", "5")[1]["methods"].keys() == {
        "zero_velocity",
        "interpolation",
        "default",
    }


def test_the_default_beats_interpolation_on_mocap(shared, capfd):
    folder = shared / "data" / "o3de_inbetween_corpus"
    held_out = [folder / f"{name}.bvh" for name in ("Snake1", "WalkTurns1", "RunPivotTurn1")]
    scores = run(capfd, "score", *held_out, "--scale", "0.01")[1]["methods"]
    ratios = {
        f: [a / b for a, b in zip(scores["default"][f], scores["interpolation"][f], strict=True)]
        for f in ("l2q", "l2p")
    }
    assert max(*ratios["l2q"], *ratios["l2p"]) < 1 and ratios["l2p"][0] <= 0.75


@pytest.mark.parametrize("flag", ["--feet", "--root"])
def test_scoring_follows_what_it_is_told_of_the_rig(clips, capfd, flag):
    code, result = run(capfd, "score", *clips, "--gaps", "5", flag, "Paw")
    assert code == 2 and '"Paw"' in result["error"]
