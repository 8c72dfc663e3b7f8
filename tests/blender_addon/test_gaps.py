"""Fill Gaps proposes pseudo examples that reach further, and that Blender plays as promised."""

import re

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.demo.character import add_character
from mannequins import add, mannequin, stretch
from playback import snapshot

GAITS = ["Walk", "Walk_Left", "Walk_Right", "Jog", "Jog_Left", "Jog_Right", "Run", "Run_Left", "Run_Right", "Sprint"]


@pytest.fixture
def make():
    rig, actions = add_character(bpy.context.scene)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])

    def make(names, axes, **limits):
        space = api.new_space(rig, [actions[name] for name in names], axes)
        for name, ends in limits.items():
            space.axes[name].use_range = True
            space.axes[name].minimum, space.axes[name].maximum = ends
        return space

    return make


def reached(space):
    points = api.grid(space, [9])
    return sum(not api.evaluate(space, point)["warnings"] for point in points) / len(points)


def test_proposing_changes_nothing_and_adding_reaches_more_of_the_same_ranges(make):
    space = make(GAITS, ["speed", "turn_rate"])
    space.warp.enabled = False
    before, axes, share = snapshot(space.id_data), api.describe(space)["axes"], reached(space)
    proposed = api.fill_gaps(space)
    assert snapshot(space.id_data) == before and len(space.examples) == len(GAITS)
    assert proposed["coverage_before"] < 0.85 and proposed["coverage_after"] > 0.95
    assert api.fill_gaps(space, add=True) == proposed
    described = api.describe(space)
    for wanted, found in zip(proposed["examples"], described["examples"][len(GAITS) :], strict=True):
        assert found["name"] == wanted["name"] and found["position"] == pytest.approx(wanted["position"], abs=1e-3)
    assert described["axes"] == [pytest.approx(axis, abs=1e-3) for axis in axes]
    assert reached(space) > share + 0.1


@pytest.mark.parametrize("solver", ["projected", "faces"])
def test_a_filled_gap_bakes_as_requested_with_planted_feet(make, measure, solver):
    space = make(GAITS, ["speed", "turn_rate"], turn_rate=(-100, 100))
    api.generate_faces(space)
    space.solver, faces = solver, api.describe_faces(space)["faces"]
    assert api.fill_gaps(space, add=True)["examples"]
    after = api.describe_faces(space)
    assert all(face in after["faces"] for face in faces)
    assert not {problem["kind"] for problem in after["problems"]} & {"hole", "overlap", "unused"}
    (report,) = api.bake(space, {"speed": 3.0, "turn_rate": 90})["actions"]
    found = measure(space.id_data, report["name"], "root", ["toe.L", "toe.R"])
    assert found["speed"] == pytest.approx(3.0, abs=0.03) and found["turn_rate"] == pytest.approx(90, abs=0.5)
    assert found["slide"] < 0.05 and found["floor"] > 0.01


def test_one_clip_is_scaled_mildly_and_the_rest_is_said_to_need_a_clip(make):
    result = api.fill_gaps(make(["Walk"], ["speed"], speed=(0.5, 5)))
    assert sorted(example["playback_scale"] for example in result["examples"]) == [0.75, 1.3]
    assert result["coverage_after"] < 0.25 and "speed 5 m/s" in result["warnings"][0]


def test_a_walk_is_never_extrapolated_to_a_run(make):
    result = api.fill_gaps(make(["Idle", "Walk", "Run"], ["speed"], speed=(0, 8)))
    assert [example["name"] for example in result["examples"]] == ["Run x1.3"]


def test_a_covered_space_needs_nothing(make):
    result = api.fill_gaps(make(["Walk", "Run"], ["speed"]), add=True)
    assert result["examples"] == [] and result["coverage_before"] == result["coverage_after"] == 1


def test_spaces_without_gaps_of_their_own_are_refused(make):
    with pytest.raises(api.BlendSpaceError, match="trajectory"):
        api.fill_gaps(make(GAITS[:3], ["trajectory"]))
    make(GAITS[:3], ["turn_rate"])
    with pytest.raises(api.BlendSpaceError, match="members"):
        api.fill_gaps(api.combine([make(["Walk", "Run"], ["speed"]), api.find_space("Locomotion.001")]))


def test_no_proposal_is_overtaken_by_another_of_the_same_clips(shared):
    loaded = api.load_inputs([shared / "data" / "rig_quaternius_ual"])
    space = api.add_preset(loaded.rig, "speed")
    space.axes[0].minimum, space.axes[0].maximum, space.axes[0].use_range = 0, 10, True
    proposed = api.fill_gaps(space)["examples"]
    lines = [(str(one["sources"]), one.get("playback_scale", 2) > 1) for one in proposed]
    assert len(set(lines)) == len(lines) > 0


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (["Walk"], r"The only example has speed 1\.4 m/s, turn rate 0 deg/s.* give Speed a range of its own"),
        (["Walk", "Run"], r"Every example has turn rate 0 deg/s.* Add a clip that differs\.$"),
        (["Idle", "Run_Left"], r"The examples lie nearly on one line.* 94% of the ranges"),
    ],
)
def test_a_layout_without_breadth_is_named_as_the_cause(make, names, said):
    (warning,) = api.fill_gaps(make(names, ["speed", "turn_rate"]))["warnings"]
    assert re.match(said, warning)


def test_finding_cycles_names_the_pseudo_examples_that_it_moves_or_leaves_out():
    rig = mannequin()
    takes = [add(rig, "Run"), add(rig, "Jog"), add(rig, "Take", stretch("Walk", 7, 55))]
    space = api.new_space(rig, [*takes, add(rig, "Half", stretch("Walk", 0, 20))], ["speed"])
    for first in ("Jog", "Take", "Half"):
        api.add_extrapolated(space, first, "Run", 1.2)
    moved, lost = api.find_cycles(space)["warnings"][-2:]
    assert moved.startswith('"Take to Run at 1.2" moved') and lost.startswith('"Half to Run at 1.2" dropped out')
