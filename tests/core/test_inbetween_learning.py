"""The network, its file, its training and its scores, on the demo's clips."""

import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from blendspace.core.analysis.finding import find_profile
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.demo import FPS
from blendspace.core.inbetween import corpus, model, network, scoring
from blendspace.core.inbetween.body import Body
from blendspace.core.inbetween.model import Settings
from blendspace.core.maths import quat
from pytest import approx
from takes import long_take, random_model

TINY = Settings(network.Design(48, 24, 48, 16, longest=12), steps=120, batch=16, device="cpu")


@cache
def takes():
    return [long_take(name) for name in ("Walk", "Walk_Left", "Jog_Right", "Run", "Walk_Right")]


@pytest.fixture(scope="module")
def training():
    pytest.importorskip("torch", reason="needs PyTorch: make test TORCH=1").set_num_threads(1)
    from blendspace.core.inbetween import training

    return training


@pytest.fixture(scope="module")
def trained(training):
    return training.train(takes()[:-1], FPS, TINY)[0]


def windows(made, frames=23):
    profile = find_profile(takes())
    data = corpus.Corpus(made.body, profile.feet, takes()[-1:], FPS)
    return data.windows(data.starts(frames)[::9], frames)


def test_channels_give_back_the_pose_wherever_it_is_seen_from():
    clip = takes()[1]
    body = Body.of(find_profile([clip]), [clip])
    world = clip.world[:, body.nodes(clip.skeleton)]
    stands = body.placements(world[40:41])
    seen = body.seen_from(body.channels(world)[None], stands, 40)
    assert body.world(seen)[1][0, 40, body.hips, :2] == approx([0, 0], abs=1e-9)
    posed = body.posed(clip.skeleton, body.placed_at(seen, stands)[0], clip.skeleton.rest.repeated(len(clip)))
    assert clip.skeleton.world(posed) == approx(clip.world, abs=1e-6)


def test_a_mirrored_left_turn_is_the_right_turn():
    left, right = long_take("Walk_Left"), long_take("Walk_Right")
    profile = find_profile([left])
    (made,) = corpus.mirrored(profile, Body.of(profile, [left]), [left])
    assert made.world[:, 1, :3, 3] == approx(right.world[:, 1, :3, 3], abs=1e-6)


def test_a_tiny_model_learns_a_right_turn_from_a_mirrored_left_one(trained):
    scores = scoring.score(takes()[-1:], takes()[:-1], FPS, trained, gaps=[12])["methods"]
    for figure in ("l2q", "l2p", "slide"):
        assert scores["model"][figure][0] < 0.6 * scores["interpolation"][figure][0]
        assert scores["model"][figure][0] < scores["default"][figure][0]


def test_numpy_and_pytorch_agree(trained):
    import torch

    batch = windows(trained)
    given = [batch.channels[:, :10], batch.down[:, :10], batch.channels[:, -1]]
    noise = 0.5 * np.random.default_rng(3).normal(size=(len(batch.down), 48))
    past, down, target, noise = (torch.tensor(part, dtype=torch.float32) for part in (*given, noise))
    weights = {name: torch.tensor(values) for name, values in trained.weights.items()}
    theirs = network.generate(torch, weights, trained.design, past, down, target, 12, noise)
    for ours, other in zip(trained.generate(*given, 12, variation=0.5, seed=3), theirs, strict=True):
        assert ours == approx(other.numpy(), abs=1e-4)


def test_the_kinematics_of_training_are_the_rigs(trained):
    import torch
    from blendspace.core.inbetween.losses import Kinematics

    clip = takes()[1]
    world = clip.world[:, trained.body.nodes(clip.skeleton)]
    channels = torch.tensor(trained.body.channels(world)[None], dtype=torch.float32)
    _, rotations, places = Kinematics(trained.body, torch.device("cpu"))(channels)
    assert places[0].numpy() == approx(world[..., :3, 3], abs=1e-4)
    assert rotations[0].numpy() == approx(world[..., :3, :3], abs=1e-4)


def test_an_interrupted_run_resumes_to_the_same_model(training, tmp_path):
    def interrupt(label, done, total):
        if done == 4:
            raise KeyboardInterrupt

    short, checkpoint = replace(TINY, steps=8), tmp_path / "model.checkpoint"
    with pytest.raises(KeyboardInterrupt):
        training.train(takes(), FPS, short, checkpoint, progress=interrupt)
    assert model.load(checkpoint).record["steps"] == 4
    resumed, whole = training.train(takes(), FPS, short, checkpoint, True)[0], training.train(takes(), FPS, short)[0]
    assert all(resumed.weights[name] == approx(values, abs=1e-6) for name, values in whole.weights.items())
    with pytest.raises(BlendSpaceError, match="no checkpoint of these clips"):
        training.train(takes()[1:], FPS, short, checkpoint, True)


def test_variation_0_repeats_and_other_seeds_differ_without_a_pop(trained):
    batch = windows(trained)
    given = batch.channels[:, :10], batch.down[:, :10], batch.channels[:, -1], 12
    plain, again, varied = (trained.generate(*given, *noise)[0] for noise in ((0, 1), (0, 2), (1, 2)))
    assert np.array_equal(plain, again) and not np.allclose(plain, varied, atol=1e-4)
    for frames in (plain, varied):
        steps = np.abs(np.diff(np.concatenate([frames, batch.channels[:, -1:]], axis=1), axis=1)).max(axis=(0, 2))
        assert steps[-1] < 1.5 * steps[:-1].max()


def test_interpolation_of_steady_motion_scores_nothing_and_holding_still_scores_the_turn():
    clip = takes()[0]
    pose = clip.pose[np.zeros(70, int)]
    pose.rotation[:, 1] = quat.mul(quat.about([0, 0, 1], 0.02 * np.arange(70)), pose.rotation[:, 1])
    scores = scoring.score([replace(clip, pose=pose, duration=69 / FPS)], [], FPS, gaps=[5])["methods"]
    assert [scores["interpolation"][figure][0] for figure in ("l2q", "l2p", "npss")] == approx([0, 0, 0], abs=1e-5)
    # Every bone is turned by 0.02 a frame, and a turn by a moves a unit quaternion by 2 sin(a / 4).
    expected = np.sqrt(len(clip.skeleton) - 1) * np.mean(2 * np.sin(0.02 * np.arange(1, 6) / 4))
    assert scores["zero_velocity"]["l2q"][0] == approx(expected, rel=1e-4)


def test_npss_is_the_distance_that_power_has_moved():
    time = np.arange(8)[None, :, None]
    # All power moves from the constant to the fourth harmonic.
    assert scoring.npss(np.ones((1, 8, 1)), np.cos(np.pi * time)) == approx(4)


def test_a_model_comes_back_from_its_file_which_holds_no_pickle(tmp_path):
    made = random_model(takes())
    model.save(made, tmp_path / "hero.model")
    with np.load(tmp_path / "hero.model", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)
    loaded, batch = model.load(tmp_path / "hero.model"), windows(made)
    given = batch.channels[:, :10], batch.down[:, :10], batch.channels[:, -1], 12
    assert np.array_equal(loaded.generate(*given)[0], made.generate(*given)[0])


def test_a_damaged_or_newer_model_is_refused(tmp_path, monkeypatch):
    path, random = tmp_path / "hero.npz", np.random.default_rng(0)
    made = random_model(takes())
    model.save(made, path)
    whole, refused = path.read_bytes(), 0
    for _ in range(150):
        at = random.choice([random.integers(len(whole)), random.integers(600), len(whole) - random.integers(1, 2000)])
        path.write_bytes(whole[:at] + random.bytes(2) + whole[at + random.choice([2, 2, 40, len(whole)]) :])
        try:
            loaded = model.load(path)
        except BlendSpaceError:
            refused += 1
        else:  # The zip has bytes that mean nothing.
            assert all(np.array_equal(loaded.weights[name], values) for name, values in made.weights.items())
    assert refused > 100
    with zipfile.ZipFile(path, "w") as archive, archive.open("about.npy", "w") as file:
        np.save(file, np.array([print], object))
    with pytest.raises(BlendSpaceError, match="not a model"):
        model.load(path)
    monkeypatch.setattr(model, "VERSION", 2)
    model.save(made, path)
    monkeypatch.undo()
    with pytest.raises(BlendSpaceError, match="newer Blend Spaces"):
        model.load(path)
