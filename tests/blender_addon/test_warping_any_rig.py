"""However a rig is put together, the same motion is warped to the same."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from characters import Character, crawler, shift, skin_with_boxes
from walkers import played

POINTS = [
    {"speed": 4.0, "turn_rate": 60},
    {"speed": 1.2, "travel_angle": 70},
    {"speed": 1.2, "slope": 20},
    {"speed": 5.5},
]


def warped(rig, points, bones):
    """Return the (frames, bones, 3) places of joints in bakes of `points`, one after another."""
    space = api.new_space(rig, list(bpy.data.actions), ["speed", "turn_rate", "travel_angle", "slope"])
    made = api.bake(space, points, in_place=True)["actions"]
    return np.concatenate([played(rig, action["name"], bones)[..., :3, 3] for action in made])


def person():
    return Character.demo("Idle", "Walk", "Run").remove("root")


def test_an_origin_at_the_hips_changes_no_warp():
    bones = list(person().parents)
    plain = warped(person().build(), POINTS, bones)
    assert np.abs(warped(person().build(shift(z=0.95)), POINTS, bones) - plain).max() < 0.002


def test_legs_and_arms_that_hang_beside_the_hips_stay_on_the_body():
    def skinned(character):
        rig = character.build()
        skin_with_boxes(rig, {bone: character.rests[bone][:3, 3] for bone in character.parents})
        return rig

    bones = list(person().parents)
    plain, flat = warped(skinned(person()), POINTS, bones), person()
    flat.clips = {name: {bone: flat.shown(clip, bone) for bone in flat.parents} for name, clip in flat.clips.items()}
    flat.parents |= dict.fromkeys(["thigh.L", "thigh.R", "upper_arm.L", "upper_arm.R", "forearm.R"])
    assert np.abs(warped(skinned(flat), POINTS, bones) - plain).max() < 0.01


@pytest.mark.parametrize("beside", [False, True])
def test_a_creature_pitches_to_a_slope_wherever_its_legs_hang(beside):
    creature = crawler(2)
    for clip in creature.clips.values():
        clip |= {bone: creature.shown(clip, bone) for bone in creature.parents}
    creature.parents |= {bone: None for bone in creature.parents if beside and bone.startswith("thigh")}
    front, hind = warped(creature.build(), [{"speed": 0.5, "slope": 20}], ["thigh0.L", "thigh1.L"]).mean(axis=0)
    assert np.degrees(np.arctan2(front[2] - hind[2], hind[1] - front[1])) == pytest.approx(20, abs=1)


def test_a_boot_that_is_longer_than_its_leg_is_not_taken_for_a_shin():
    character = person()
    for clip in (character.rests, *character.clips.values()):
        for side in "LR":
            toe, ankle = clip[f"toe.{side}"], clip[f"foot.{side}"]
            ahead = np.linalg.inv(character.rests[f"foot.{side}"][:3, :3]) @ (0, -0.45, 0)
            toe[..., :3, 3] += ankle[..., :3, :3] @ ahead
    space = api.new_space(character.build(), list(bpy.data.actions), ["speed"])
    profile = cache.compiled(space).profile
    assert [profile.skeleton.names[node] for node in profile.feet[0].joints] == ["thigh.L", "shin.L", "foot.L"]


def test_a_loose_foot_has_its_shin_though_the_leg_mostly_falls_short_of_it():
    character = person()
    character.parents |= dict.fromkeys(["foot.L", "foot.R"])
    for name in ("Walk", "Run"):
        clip = character.clips[name]
        down = 0.07 * np.sin(np.linspace(0, 4 * np.pi, len(clip["hips"])))
        for bone in ("foot.R", "toe.R"):
            clip[bone][:, :3, 3] += down[:, None] * clip["shin.R"][:, :3, 1]
    profile = cache.compiled(api.new_space(character.build(), list(bpy.data.actions), ["speed"])).profile
    assert [foot.joints and profile.skeleton.names[foot.joints[1]] for foot in profile.feet] == ["shin.L", "shin.R"]


def test_a_creature_that_shuffles_turns_with_longer_steps_and_not_with_a_blur_of_them():
    rig = crawler(2, speed=0.15).build()
    space = api.new_space(rig, list(bpy.data.actions), ["speed", "turn_rate"])
    straight, turning = (api.evaluate(space, {"speed": 0.15, "turn_rate": rate}) for rate in (0, 100))
    assert turning["measured"]["turn_rate"] == pytest.approx(100, abs=1)
    assert turning["duration"] > straight["duration"] / 2
