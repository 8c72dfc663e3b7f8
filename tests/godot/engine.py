"""Running real Godot on a project, and comparing what it plays with Blender's playback of our bakes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import bpy
import numpy as np
from blendspace.blender_addon import api, cache
from playback import play, rest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PLAYERS = ("native", "reader")
_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def run(project, *arguments, window=False):
    """Run Godot, and fail if it reports an error, or a warning when it has no window."""
    display = ["--audio-driver", "Dummy"] if window else ["--headless"]
    done = subprocess.run(
        ["sh", ROOT / "scripts" / "godot.sh", *display, *arguments],
        cwd=project,
        env={**os.environ, "WINDOW": "1" * window},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    output = done.stdout + done.stderr
    assert not re.search("ERROR" if window else "ERROR|WARNING", output), output[-3000:]
    assert done.returncode == 0, output[-3000:]


def ask(project, script, question, window=False):
    """Return the answer of one of the scripts here."""
    shutil.copy(HERE / script, project)
    Path(project, "question.json").write_text(json.dumps(question))
    # A script that fails never quits by itself.
    limits = ["--fixed-fps", "60", "--quit-after", "5000"]
    run(project, *limits, "--script", script, "--", "res://question.json", "res://answer.json", window=window)
    return json.loads(Path(project, "answer.json").read_text(encoding="utf-8"))


def scene_of(project, exported, name):
    return "res://" + Path(exported["scene"]).with_name(f"{name}.tscn").relative_to(project).as_posix()


def at_examples(space):
    return [example["position"] for example in api.describe(space)["examples"]]


def between_examples(space, count):
    """Return seeded requests that the space delivers, from all over its ranges."""
    axes, random, found = api.describe(space)["axes"], np.random.default_rng(0), []
    while len(found) < count:
        request = {axis["name"]: random.uniform(axis["min"], axis["max"]) for axis in axes}
        if not api.evaluate(space, request)["warnings"]:
            found.append(request)
    return found


def compare(project, space, exported, requests, players=PLAYERS, by_phase=False):
    """Return, by player and by figure, the (requests,) differences from our bakes.

    Godot plays a frame of the bake at each step; or, `by_phase`, the same part of a cycle. A loop plays twice and the
    second lap counts, so its seam is crossed.
    """
    rig, built, laps = space.id_data, cache.compiled(space), 1 + space.loop
    bakes, jobs = [], []
    for request, baked in zip(requests, api.bake(space, requests)["actions"], strict=True):
        action = bpy.data.actions[baked["name"]]
        first, last = map(round, action.frame_range)
        names = [bone.name for bone in rig.data.bones if bone.use_deform]
        bakes.append(play(rig, action, range(first, last + 1), names=names)[..., :3, 3])
        rig.animation_data.action = None
        bpy.data.actions.remove(action)
        rest(rig)
        weights = np.array([baked["weights"].get(clip.name, 0.0) for clip in built.clips])
        strides = by_phase and built.paced[weights != 0].any() and built.sync.cycle_strides(weights) / (last - first)
        job = {"request": request, "steps": laps * (last - first), "seconds": 1 / built.spec.fps}
        jobs.append({**job, "strides": float(strides)})
    jobs = [{**job, "scene": scene_of(project, exported, player)} for player in players for job in jobs]
    answers, found = iter(ask(project, "play.gd", jobs)), {}
    for player in players:
        rows = [_differences(ours, names, next(answers), built.spec.fps, space.loop) for ours in bakes]
        found[player] = {figure: np.array([row[figure] for row in rows]) for figure in rows[0]}
    return found


def joints(answer):
    """Return the (frames, bones, 3) places of the joints that Godot played, with Z up."""
    return np.array(answer["frames"])[..., 3] @ _TO_Z_UP.T


def _differences(ours, names, answer, fps, loop):
    theirs = joints(answer)[-len(ours) :, [answer["bones"].index(re.sub("[:/]", "_", name)) for name in names]]
    angle, shift = _laid_over(theirs, ours)
    moved = np.exp(1j * angle)[:, None] * _flat(theirs) + shift[:, None]
    # A loop's climb counts as travel, not as pose.
    climbs = joints(answer)[:, answer["bones"].index(answer["root"]), 2]
    climbs, climbed = (climbs - climbs[0])[-len(ours) :] * loop, (ours[-1, :, 2] - ours[0, :, 2]).mean() * loop
    above = theirs[..., 2] - ours[..., 2] - (climbs - np.linspace(0, climbed, len(ours)))[:, None]
    apart = np.hypot(np.abs(moved - _flat(ours)), above)
    found = {"pose": apart.mean(), "worst_joint": apart.max()}
    if not loop or len(ours) == 1:
        return {**found, "end": np.linalg.norm(theirs[-1].mean(axis=0) - ours[-1].mean(axis=0))}
    # A lap of ours ends in the pose that it starts in, so the move between those is its travel.
    root = np.array(answer["frames"])[[-len(ours), -1], answer["bones"].index(answer["root"])]
    turned = _TO_Z_UP @ root[1, :, :3] @ np.linalg.inv(root[0, :, :3]) @ _TO_Z_UP.T
    chord = np.diff(_flat(root[..., 3] @ _TO_Z_UP.T))[0]
    start = np.exp(1j * angle[0]) * _flat(_TO_Z_UP @ root[0, :, 3]) + shift[0]
    (turn,), (move,) = _laid_over(ours[:1], ours[-1:])
    frames = len(ours) - 1
    mine = _steady(np.exp(1j * turn) * start + move - start, turn, frames / fps)
    its = _steady(chord * np.exp(1j * angle[0]), np.arctan2(turned[1, 0], turned[0, 0]), frames * answer["seconds"])
    rising = (climbs[-1] - climbs[0]) / (frames * answer["seconds"]) - climbed * fps / frames
    return {**found, "velocity": np.hypot(abs(its[0] - mine[0]), rising), "turn": abs(its[1] - mine[1])}


def _steady(chord, turn, seconds):
    """Return the velocity and the degrees a second of the arc with this chord and turn."""
    return chord * np.exp(-0.5j * turn) / np.sinc(turn / (2 * np.pi)) / seconds, np.degrees(turn) / seconds


def _flat(points):
    return points[..., 0] + 1j * points[..., 1]


def _laid_over(moving, fixed):
    """Return each frame's turn and shift over the ground that bring (frames, joints, 3) `moving` nearest `fixed`."""
    moving, fixed = _flat(moving), _flat(fixed)
    angle = np.angle(((fixed - fixed.mean(1)[:, None]) * np.conj(moving - moving.mean(1)[:, None])).sum(axis=1))
    return angle, fixed.mean(axis=1) - np.exp(1j * angle) * moving.mean(axis=1)
