"""Public rigs from games and asset libraries, with no settings. Ranges are those of the zoo's SOURCE.md."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from pytest import approx
from walkers import played

# The number of feet, a word of their names, and each gait's range of speeds. None is where no joint is at the foot.
ZOO = {
    "fox.glb": (4, "_Foot_", {"Walk": (0.5, 3.0), "Run": (7.8, 11.6)}),
    "dragon.glb": (4, "_toes_", {"Walk": (0.2, 1.4)}),
    "kaiju.glb": (2, "_Foot_", {"Walk": (0.2, 1.0)}),
    "spider.glb": (8, "_tip_", {"Walk": (0.7, 3.6)}),
    "bird.glb": (2, "Toes_", {"Walk": (2.2, 3.3)}),
    "mannequiny.glb": (2, "ball.", {"run": (6.5, 8.1)}),
    "kenney_mini.glb": (2, "leg-", {"walk": None, "sprint": None}),
    "kenney_platformer.glb": (2, "leg-", {"walk": None}),
    # Its run is another take than the .glb's. This range is by the same method.
    "linked_fox": (4, "_Foot_", {"Walk": (0.5, 3.0), "Run": (5.9, 9.2)}),
}


def lowest_skin(rig):
    """Return the height of the lowest vertex of the rig's meshes, as Blender shows them now."""
    graph = bpy.context.evaluated_depsgraph_get()
    skins = [obj.evaluated_get(graph) for obj in bpy.data.objects if obj.type == "MESH" and obj.find_armature() == rig]
    return min((skin.matrix_world @ vertex.co).z for skin in skins for vertex in skin.data.vertices)


@pytest.mark.parametrize("file", ZOO)
def test_a_rig_reads_builds_bakes_and_exports_with_no_settings(shared, measure, tmp_path, file):
    if file == "linked_fox" and bpy.app.version < (4, 5):
        pytest.skip("its files are too new for this Blender")
    count, word, gaits = ZOO[file]
    loaded = api.load_inputs([shared / "data" / "zoo" / file])
    rig, found = loaded.rig, api.analyze(loaded.rig, loaded.actions)
    assert [word in foot for foot in found["rig"]["feet"]] == [True] * count
    clips = {name: next(c for c in found["clips"] if c["name"].lower().endswith(name.lower())) for name in gaits}
    space = api.new_space(rig, loaded.actions, pick=True)
    examples = {example["name"]: example["position"] for example in api.describe(space)["examples"]}
    assert [name for name, position in examples.items() if not position["speed"] and "idle" in name.lower()]
    for name, clip in clips.items():
        low, high = gaits[name] or (0.1, np.inf)
        assert low < clip["speed"] < high and abs(clip["travel_angle"]) < 5, name
        # One answer: alone, among all the clips, and in a space.
        (alone,) = api.analyze(rig, [bpy.data.actions[clip["name"]]])["clips"]
        assert (alone["feet"], alone["speed"]) == (clip["feet"], approx(clip["speed"], rel=1e-4))
        assert examples[clip["name"]] == {"speed": approx(clip["speed"], rel=1e-4)}

    speed = 0.8 * max(position["speed"] for position in examples.values())
    baked = api.bake(space, {"speed": speed})["actions"][0]["name"]
    assert measure(rig, baked, found["rig"]["hips"])["speed"] == approx(speed, rel=0.01)

    idle = next(name for name, position in examples.items() if not position["speed"])
    api.export(space, tmp_path / "out.glb", format="glb", warp=False)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "out.glb"))
    rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    played(rig, next(action for action in bpy.data.actions if action.name.startswith(idle)))
    assert lowest_skin(rig) == approx(0, abs=0.02 * found["rig"]["size"])


@pytest.mark.parametrize("file", ["fox.glb", "spider.glb", "dragon.glb"])
def test_the_lock_leaves_a_hand_keyed_walk_its_look(shared, file):
    loaded = api.load_inputs([shared / "data" / "zoo" / file], patterns=["Walk"])
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    rig, space = loaded.rig, api.new_space(loaded.rig, loaded.actions, ["speed"])
    assert all(len(spans) == 1 for spans in api.contacts(space, 0).values())
    point = api.describe(space)["examples"][0]["position"]
    locked, loose = (
        played(rig, api.bake(space, point, foot_lock=on, names=[str(on)])["actions"][0]["name"]) for on in (True, False)
    )
    feet = [rig.data.bones.keys().index(foot) for foot in api.describe(space)["feet"]]
    assert np.linalg.norm((locked - loose)[:, feet, :3, 3], axis=-1).max() < 0.03 * api.analyze(rig)["rig"]["size"]


def test_a_spider_that_is_warped_keeps_its_body_up_and_its_feet_out_of_the_floor(shared):
    loaded = api.load_inputs([shared / "data" / "zoo" / "spider.glb"], patterns=["Idle", "Walk"])
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    rig, space = loaded.rig, api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"])
    found = api.analyze(rig)["rig"]
    body, *feet = (rig.data.bones.keys().index(name) for name in (found["hips"], *found["feet"]))
    own = np.concatenate([played(rig, action)[..., 2, 3] for action in loaded.actions])
    for point in ({"speed": 2.1}, {"speed": 0, "turn_rate": 110}):
        heights = played(rig, api.bake(space, point)["actions"][0]["name"])[..., 2, 3]
        assert heights[:, body].min() > own[:, body].min() - 0.01 * found["size"]
        assert heights[:, feet].min() > own[:, feet].min() - 0.005 * found["size"]
