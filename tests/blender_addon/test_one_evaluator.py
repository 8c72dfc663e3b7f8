"""A request that is held along the timeline shows what its baked cycle does, so the check judges both."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.editing.request_keys import key_request
from playback import play
from walkers import inside

TAKES = {
    "cmu_16_speed_turn": (0.056444, ["16_1[135]", "16_2[135]", "16_35"], {"cycles": True}),
    "rig_khronos_fox": (0.01, ["Survey", "Walk", "Run"], {"axes": ["speed"]}),
}


def assert_shots_match_cycles(space, warped=()):
    rig, feet, scene = space.id_data, api.describe(space)["feet"], bpy.context.scene
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    scene.frame_start = 1  # A shot sets off on the frame before.
    for point in [*inside(space, 4), *warped]:
        cycle = bpy.data.actions[api.bake(space, point, cycles=2)["actions"][0]["name"]]
        first, last = (round(frame) for frame in cycle.frame_range)
        if rig.animation_data:
            rig.animation_data.action = None
        key_request(space, {1: dict(enumerate(point.values()))})
        shot = bpy.data.actions[api.bake_timeline(space, frames=(1, last - first))["actions"][0]["name"]]
        baked = play(rig, cycle, range(first + 1, last + 1), names=feet)[..., :3, 3]
        held = play(rig, shot, range(1, last - first + 1), names=feet)[..., :3, 3]
        assert np.linalg.norm(held - baked, axis=-1).max() < 0.01, point


def test_a_held_request_gives_the_toes_of_its_cycle_on_the_demo():
    assert_shots_match_cycles(
        api.find_space("Locomotion", api.add_demo()), [{"speed": 0.5, "turn_rate": 0}, {"speed": 5, "turn_rate": 65}]
    )


@pytest.mark.parametrize("folder", TAKES)
def test_and_on_mocap_and_four_legs(shared, folder):
    scale, patterns, options = TAKES[folder]
    loaded = api.load_inputs([shared / "data" / folder], scale=scale, patterns=patterns, fps=30)
    assert_shots_match_cycles(api.new_space(loaded.rig, loaded.actions, **options))
