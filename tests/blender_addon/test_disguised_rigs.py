"""However a rig is dressed up, the same motion reads the same."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from characters import Character, crawler, shift, turn
from mathutils import Quaternion
from playback import play
from pytest import approx

SEEDS = range(12)


def spun(random):
    return np.array(Quaternion(random.normal(size=4)).normalized().to_matrix().to_4x4())


def at_another_rate(character, fps):
    rig = character.build()
    for name, clip in character.clips.items():
        last = len(next(iter(clip.values()))) - 1
        frames = np.linspace(0, last, last * fps // character.fps + 1)
        shown = play(rig, bpy.data.actions[name], frames, names=list(character.parents))
        character.clips[name] = dict(zip(character.parents, shown.swapaxes(0, 1), strict=True))
    character.fps = fps


def disguised(character, feet, random, folder):
    """Return a rig that moves as `character` does, the new names of its `feet` and clips, and how much larger it is."""
    chance = iter(random.random(20))
    at_another_rate(character, int(random.choice([30, 60, 120])))
    top, ankles = next(iter(character.parents)), [character.parents[f] if f.startswith("toe") else f for f in feet]
    if next(chance) < 0.5:  # Helpers: poles, IK targets, an aim target far away, and a twist bone.
        character.attach("aim", None, shift(y=-12, z=1))
        for index, ankle in enumerate(ankles):
            knee = character.parents[ankle]
            character.attach(f"pole{index}", top, shift(y=-0.6) @ character.rests[knee])
            character.attach(f"target{index}", None, character.rests[ankle], follows=ankle)
            middle = character.rests[knee].copy()
            middle[:, 3] = (middle[:, 3] + character.rests[ankle][:, 3]) / 2
            character.attach(f"twist{index}", knee, middle)
    elif next(chance) < 0.6:
        character.parents |= dict.fromkeys(ankles, top if top == "root" else None)
    if next(chance) < 0.5:
        walk = character.clips["Walk"]
        frame, twist = random.integers(len(walk[top])), turn(random.uniform(-20, 20))
        stands = {bone: character.shown(walk, bone) for bone in character.parents}
        home = np.linalg.inv(stands[top][frame] @ np.linalg.inv(stands[top][0]))
        character.clips = {
            n: {b: character.shown(c, b) * np.ones((len(c[top]), 1, 1)) for b in character.parents}
            for n, c in character.clips.items()
        }
        character.rests = {b: twist @ home @ m[frame] if m.ndim == 3 else m for b, m in stands.items()}
    if next(chance) < 0.7:  # Rolls, and tails that point anywhere.
        spins = {bone: spun(random) for bone in character.rests}
        character.map_bones(lambda bone, matrices: matrices @ spins[bone])
        character.lengths = {bone: 10 ** random.uniform(-2, 1.5) for bone in character.parents}
    names = {bone: bone for bone in character.parents}
    if (style := next(chance)) < 0.7:
        numbers = random.permutation(len(names))
        names = {b: f"Bone.{n:03}" if style < 0.45 else f"rig:{b[::-1]}" for b, n in zip(names, numbers, strict=True)}
    order = random.permutation(list(character.parents)).tolist()
    character.parents = {names[bone]: names.get(character.parents[bone]) for bone in order}
    for holder in (character.rests, character.lengths, *character.clips.values()):
        renamed = {names[bone]: value for bone, value in holder.items() if bone in names}
        holder.clear()
        holder.update(renamed)
    nameless = next(chance) < 0.4
    clips = {name: f"Take {index}" if nameless else name for index, name in enumerate(character.clips)}
    character.clips = {clips[name]: clip for name, clip in character.clips.items()}
    unit = random.choice([1, 0.01, 40])
    rig = character.build(turn(90 * random.integers(2), "X") @ np.diag([unit, unit, unit, 1]))
    larger = float(random.choice([1, 0.3, 2.5]))
    rig.scale *= larger
    rig.rotation_euler.z += random.choice([0, np.pi, random.uniform(-3, 3)])
    if (trip := next(chance)) < 0.5:
        path = str(folder / ("trip.glb" if trip < 0.25 else "trip.fbx"))
        rig.animation_data.action = bpy.data.actions[0]
        if trip < 0.25:
            bpy.ops.export_scene.gltf(filepath=path)
        else:
            bpy.ops.export_scene.fbx(filepath=path, bake_anim_simplify_factor=0)
        rig = api.load_inputs([path]).rig
    return rig, [names[foot] for foot in feet], clips, larger


def assert_reads_alike(character, seed, folder):
    plain = api.analyze(character.build())
    rig, feet, names, larger = disguised(character, plain["rig"]["feet"], np.random.default_rng(seed), folder)
    found = api.analyze(rig)
    assert sorted(found["rig"]["feet"]) == sorted(feet)
    for expected in plain["clips"]:
        clip = next(clip for clip in found["clips"] if names[expected["name"]] in clip["name"])
        assert clip["speed"] == approx(expected["speed"] * larger, rel=0.02, abs=1e-4), expected["name"]
        assert abs((clip["travel_angle"] - expected["travel_angle"] + 180) % 360 - 180) < 2, expected["name"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_disguised_person_reads_the_same(seed, tmp_path):
    character = Character.demo("Idle", "Walk", "Run", "Strafe_L", "Strafe_B", travels=seed % 3 == 0)
    assert_reads_alike(character.remove(*["root"] * (seed % 2)), seed, tmp_path)


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_a_disguised_creature_reads_the_same(seed, tmp_path):
    assert_reads_alike(crawler(2 + seed % 3), 100 + seed, tmp_path)
