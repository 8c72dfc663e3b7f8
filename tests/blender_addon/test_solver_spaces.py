"""Every solver in a real space, and the spaces that need no triangulation: trajectories and dynamic ones."""

import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.core.formats.points import parse_point
from blendspace.core.solvers import SOLVERS
from pytest import approx
from walkers import arc, cycle, motion, played, previewed, walker


def kneeless(space):
    space.foot_lock = False
    return space


def compass(rig, idle=True):
    actions = [cycle(rig, "Idle", 0, frames=60)] * idle
    for speed, frames in ((1.0, 32), (3.0, 20)):
        actions += [cycle(rig, f"Go{speed}_{way}", speed, direction=way, frames=frames) for way in (0, 90, 180, -90)]
    return kneeless(api.new_space(rig, actions, ["speed", "travel_angle"]))


def turning(rig, axes):
    gaits = [(1, 0, 32), (1, 60, 30), (1, -60, 34), (4, 0, 20), (4, 60, 21), (4, -60, 19)]
    return kneeless(api.new_space(rig, [cycle(rig, f"Go{s}_{t}", s, turn=t, frames=n) for s, t, n in gaits], axes))


def use(space, solver):
    space.solver = solver
    if solver == "faces":
        api.generate_faces(space)
    if solver == "network":
        api.train_network(space)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_bakes_the_request_and_previews_the_bake(solver):
    rig = walker()
    space = compass(rig)
    use(space, solver)
    for point in ({"speed": 2.2, "travel_angle": 160}, {"speed": 1.5, "travel_angle": -150}):
        baked = api.bake(space, point)
        found = motion(rig, baked["actions"][0]["name"])
        assert {name: found[name] for name in point} == approx(point, rel=0.01)
        assert not baked["warnings"]
    frames = played(rig, baked["actions"][0]["name"])
    assert previewed(space, point, range(len(frames))) == approx(frames, abs=1e-4)


@pytest.mark.parametrize("idle", [False, True])
@pytest.mark.parametrize("solver", [name for name in SOLVERS if name != "network"])
def test_a_direction_wraps_with_one_backward_clip(solver, idle):
    space = compass(walker(), idle)
    use(space, solver)
    left, right = (api.evaluate(space, {"speed": 2, "travel_angle": way})["weights"] for way in (179.9, -179.9))
    assert max(abs(left.get(name, 0) - right.get(name, 0)) for name in {*left, *right}) < 0.02
    assert max(left, key=left.get).endswith("180")
    assert left.get("Go1.0_0", 0) + left.get("Go3.0_0", 0) < 0.01


def test_a_network_is_stored_and_goes_stale_when_an_example_moves(tmp_path):
    space = turning(walker(), ["speed", "turn_rate"])
    space.solver = "network"
    assert "not trained" in api.describe(space)["warnings"][0]
    api.train_network(space)
    point = {"speed": 2, "turn_rate": 10}
    trained = api.evaluate(space, point)["weights"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "net.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "net.blend"))
    space = api.find_space()
    assert api.evaluate(space, point)["weights"] == trained
    assert not api.describe(space)["warnings"]
    api.set_position(space, 0, {"speed": 1.3})
    assert "before the examples moved" in api.describe(space)["warnings"][0]


def test_cancelled_training_changes_nothing():
    def cancel(label, done, total):
        if label.startswith("Training"):
            raise KeyboardInterrupt

    space = turning(walker(), ["speed", "turn_rate"])
    with pytest.raises(KeyboardInterrupt):
        api.train_network(space, cancel)
    assert (space.solver, space.trained) == ("projected", "")


def test_the_distance_matrix_slows_down_out_of_reach_unless_it_is_projected():
    space = turning(walker(), ["speed", "turn_rate"])
    space.solver = "distance_matrix"
    space.axes[0].minimum, space.axes[0].maximum, space.axes[0].use_range = 0, 9, True
    assert api.evaluate(space, {"speed": 9})["weights"] == approx({"Go4_0": 1}, abs=1e-3)
    space.project = False
    assert api.evaluate(space, {"speed": 9})["weights"].get("Go4_0", 0) < 0.9


def test_a_limit_on_clips_holds_without_a_jump():
    space = turning(walker(), ["speed", "turn_rate"])
    space.max_clips = 4
    results = [api.evaluate(space, {"speed": 1.8, "turn_rate": turn}) for turn in np.linspace(-50, 50, 201)]
    weights = np.array([[result["weights"].get(e.name, 0) for e in space.examples] for result in results])
    assert np.count_nonzero(weights, axis=1).max() == 4
    assert np.abs(np.diff(weights, axis=0)).max() < 0.05
    assert not any(result["warnings"] for result in results)


@pytest.mark.parametrize(
    ("axes", "change", "words"),
    [
        (["speed", "turn_rate"], {"solver": "polar_band"}, "travel_angle"),
        (["trajectory"], {"solver": "delaunay"}, "3 axes or fewer"),
        (["trajectory"], {"virtual_grid": True}, "3 axes or fewer"),
        (["speed"], {"solver": "network", "dynamic": True}, "Turn Dynamic off"),
    ],
)
def test_a_method_that_does_not_apply_says_what_to_use(axes, change, words):
    space = turning(walker(), axes)
    for name, value in change.items():
        setattr(space, name, value)
    with pytest.raises(api.BlendSpaceError, match=words):
        api.bake(space)


def test_a_trajectory_is_where_blender_finds_the_bake():
    rig = walker()
    space = turning(rig, ["trajectory"])
    moments = [arc(time, 2.5, turn=25) for time in (1 / 3, 2 / 3, 1)]
    # The character faces -Y, so forward is -Y and left is +X.
    wanted = [value for m in moments for value in (-m[1][3], m[0][3], m[0][0], m[1][0])]
    point = parse_point("trajectory=" + ",".join(map(str, wanted)))
    baked = api.bake(space, point, cycles=2)
    assert baked["actions"][0]["name"] == "Locomotion_speed2.5_turn25_dir0_x2"
    world = played(rig, baked["actions"][0]["name"], ["Root"])[:, 0]
    assert (world[[10, 20, 30]] @ np.linalg.inv(world[0])) == approx(np.array(moments), abs=0.01)
    assert not baked["warnings"]
    as_arc = api.evaluate(space, {"speed": 2.5, "turn_rate": 25})
    assert as_arc["weights"] == approx(baked["actions"][0]["weights"], abs=1e-4)


def test_a_trajectory_space_is_checked_gridded_and_removed_as_a_whole(tmp_path):
    space = turning(walker(), ["trajectory"])
    assert api.check(space, grid=[20], report=tmp_path / "check.html")["figures"]["miss"]["passed"]
    names = [action["name"] for action in api.bake(space, api.grid(space, [2, 3]))["actions"]]
    assert names[0] == "Locomotion_speed1_turn-60_dir0" and len(names) == 6
    with pytest.raises(api.BlendSpaceError, match="12 values, not 2"):
        api.bake(space, {"trajectory": [1, 2]})
    api.add_axis(space, "speed")
    with pytest.raises(api.BlendSpaceError, match="only manual axes"):
        api.bake(space)
    api.remove_axis(space, "trajectory")
    assert [axis.kind for axis in space.axes] == ["speed"]


def test_a_dynamic_space_holds_the_speed_on_every_frame():
    def surging(speed):
        return lambda time: arc(time + 0.3 * math.sin(2 * math.pi * time) / (2 * math.pi), speed)

    rig = walker()
    space = api.new_space(rig, [cycle(rig, f"Go{speed}", path=surging(speed)) for speed in (1, 4)], ["speed"])

    def speeds():
        name = api.bake(space, {"speed": 2})["actions"][0]["name"]
        return np.linalg.norm(np.diff(played(rig, name, ["Root"])[:, 0, :3, 3], axis=0), axis=1) * 30

    assert np.abs(speeds() - 2).max() > 0.55
    space.dynamic = True
    assert speeds() == approx(2, abs=0.12)
    assert speeds().mean() == approx(2, rel=1e-3)


def test_a_dynamic_space_of_steady_gaits_loops_with_planted_feet(measure):
    space = api.find_space("Locomotion", api.add_demo())
    space.dynamic = True
    name = api.bake(space, {"speed": 1.2, "turn_rate": 20})["actions"][0]["name"]
    found = measure(space.id_data, name, "root", ["toe.L", "toe.R"])
    assert (found["speed"], found["turn_rate"]) == approx((1.2, 20), rel=0.01)
    assert found["seam"] < 0.001 and found["slide"] < 0.01


@pytest.mark.parametrize("solver", ["delaunay", "faces", "grid"])
@pytest.mark.parametrize(("name", "other"), [("Slope", {"slope": 14}), ("Strafe", {"travel_angle": 20})])
def test_flat_solvers_keep_slope_and_direction_right_down_to_the_idle(name, other, solver):
    space = api.find_space(name, api.add_demo())
    use(space, solver)
    for speed in (0.1, 0.5):
        result = api.evaluate(space, {"speed": speed, **other})
        assert result["measured"] == approx({"speed": speed, **other}, rel=0.01)
        assert min(result["weights"].values()) > -0.01
