"""The stage's figures as the GPU poses them, against Blender's own playback of bakes."""

import sys

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.selection import select_only
from blendspace.blender_addon.overlay.stage import figures, picking, shaders, staging
from blendspace.core.view.figure_mesh import clustered
from characters import crawler, turn
from mathutils import Euler
from mathutils.kdtree import KDTree
from offscreen import drawn, in_viewport, settle
from playback import assign, snapshot
from pytest import approx
from walkers import played

KITE = ["Idle", "Walk", "Jog_Left", "Jog_Right", "Run"]
MILLIMETRE = 1e-3


def demo_space(names=KITE, axes=("speed", "turn_rate")):
    rig, actions = add_character(bpy.context.scene)
    return api.new_space(rig, [actions[name] for name in names], axes, loop=True)


def staged(context, space, points=0):
    """Return the stage once its figures are made, on a grid of so many `points`, or at the examples."""
    select_only(context, space.id_data)
    context.screen.blend_space_graph.show = space.view.show_path = False
    space.view.show_stage = True
    if points:
        space.view.stage_figures, space.view.stage_points = "GRID", points
    settle(context)
    return staging.stage_of(context, space)


def skinning(index, phase):
    """Return the (joints, 4, 4) matrices that take the rest pose to a figure's, `phase` through its cycle."""
    crowd = figures.last_shown().crowd
    pace = crowd.figures[2 * index + 1, :2]
    texture = shaders.skinning(crowd, *(phase * (pace > 0) / pace.max()))
    rows = np.array(texture.read()).ravel("K").reshape(crowd.count, -1, 3, 4)[index]
    return crowd.to_world @ np.concatenate([rows, np.tile([[[0, 0, 0, 1]]], (len(rows), 1, 1))], axis=1)


def baked(space, query):
    """Return the in-place action of a request in core units. Only a warp needs the lock."""
    built = cache.compiled(space)
    request = {axis.name: value / axis.kind.in_core for axis, value in zip(built.axes, query, strict=True)}
    return bpy.data.actions[api.bake(space, request, in_place=True)["actions"][0]["name"]]


def worst_joint(space, queries):
    """Return how far any joint of the figures is from where Blender has it, in metres, by index of figure."""
    made, worst = figures.last_shown(), 0.0
    skeleton, nodes = made.space.skeleton, made.crowd.nodes
    bones, rests = nodes[nodes > 0], skeleton.rest_world[nodes, :, 3:]
    for index, query in queries.items():
        shown = played(space.id_data, baked(space, query), [skeleton.names[node] for node in bones])[..., :3, 3]
        for frame in range(0, len(shown) - 1, 5):
            joints = (skinning(index, frame / (len(shown) - 1)) @ rests)[nodes > 0, :3, 0]
            worst = max(worst, np.linalg.norm(joints - shown[frame], axis=-1).max())
    return worst


@pytest.mark.parametrize(
    ("folder", "clips"),
    [
        (None, KITE),
        ("rig_quaternius_ual", ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"]),
        ("rig_khronos_fox", ["Survey", "Walk", "Run"]),
    ],
)
def test_the_shader_puts_joints_within_a_millimetre_of_the_unlocked_blend(request, folder, clips):
    if folder:
        loaded = api.load_inputs([request.getfixturevalue("shared") / "data" / folder], patterns=clips)
        space = api.new_space(loaded.rig, loaded.actions, ["speed"], loop=True)
    else:
        space = demo_space(clips)
    space.foot_lock = space.warp.enabled = False
    with in_viewport() as context:
        grid = staged(context, space, 7).grid
        inner = dict(list(enumerate(grid.queries))[1 : -1 : len(grid.queries) // 5])
        assert shaders.can_compute() and figures.last_shown().crowd.figures[::2, 1].max() > 1, "it has clips to blend"
        assert worst_joint(space, inner) < MILLIMETRE


def as_kind(kind):
    """Return one of the demo's spaces, or one of that kind."""
    rig = api.add_demo()
    if kind in rig.blend_spaces.spaces:
        return rig.blend_spaces.spaces[kind]
    space = api.find_space("Locomotion")
    if kind == "combined":
        return api.combine([space, api.find_space("Strafe")])
    if kind == "trajectory":
        return api.new_space(rig, [bpy.data.actions[name] for name in KITE], ["trajectory"], loop=True)
    if kind == "masked":
        api.set_joint_mask(space, ["upper_arm.L", "forearm.L"])
    space.dynamic = kind == "dynamic"
    return space


@pytest.mark.parametrize("kind", ["Strafe", "Start", "Aim", "combined", "trajectory", "masked", "dynamic", "cat"])
def test_every_kind_of_space_has_the_evaluators_figures(kind):
    if kind == "cat":
        rig = crawler(2).build(np.diag([0.01, 0.01, 0.01, 1]) @ turn(90, "X"))
        space = api.new_space(rig, list(bpy.data.actions), ["speed"], loop=True)
    else:
        space = as_kind(kind)
    holders = space.id_data.blend_spaces
    holders.active_space = list(holders.spaces).index(space)
    for holder in holders.spaces:
        holder.foot_lock = False
    with in_viewport() as context:
        for points in (0, 4):
            stage, made = staged(context, space, points), figures.last_shown()
            built, nodes, count = made.space, made.crowd.nodes, len(stage.spots)
            assert made.crowd.count == count > 1 and drawn(context).any()
            for index in range(1, count, 1 + count // 4):
                blend = built.blends(stage.grid.queries[[index]], in_step=True)[0] if points else built.alone(index)
                frame = blend.frames // 3
                world = built.skeleton.world(built.cycle(blend).pose[frame], nodes.tolist())
                shown = skinning(index, frame / max(blend.frames, 1)) @ built.skeleton.rest_world[nodes]
                assert np.abs(shown - world)[:, :3, 3].max() < MILLIMETRE


def test_figures_outside_the_hull_play_warped_cycles():
    space = demo_space(["Idle", "Walk", "Run"])
    with in_viewport() as context:
        grid = staged(context, space, 5).grid
        warped = np.flatnonzero(grid.warped & (grid.queries[:, 1] != 0))
        assert len(warped) > 10 and worst_joint(space, {i: grid.queries[i] for i in warped[::6]}) < MILLIMETRE


def test_an_extrapolated_figure_has_the_pose_that_blender_plays():
    space = demo_space(["Walk", "Run"], ["speed"])
    api.add_extrapolated(space, "Walk", "Run", 1.6)
    space.foot_lock = space.warp.enabled = False
    with in_viewport() as context:
        positions = staged(context, space).model.space.positions
        assert worst_joint(space, {2: positions[2]}) < MILLIMETRE < worst_joint(space, {1: positions[2]}) / 20


def test_constraints_place_the_limbs_of_figures(robot):
    with in_viewport() as context:
        grid = staged(context, robot, 3).grid
        assert worst_joint(robot, {len(grid.queries) // 2: grid.queries[len(grid.queries) // 2]}) < MILLIMETRE


def test_a_figure_has_the_surface_that_blender_deforms_and_the_file_gains_nothing():
    space = demo_space(["Walk", "Run"], ["speed"])
    rig, space.foot_lock = space.id_data, False
    rig.location, rig.rotation_euler.z, rig.scale = (1, 2, 0), 0.7, (1.5,) * 3
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    prop = bpy.context.object
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "hand.R"
    prop.modifiers.new("Array", "ARRAY")
    with in_viewport() as context:
        select_only(context, rig)
        before = snapshot(rig), [len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "armatures", "scenes")]
        position = staged(context, space).model.space.positions[1]
        assert before == (
            snapshot(rig),
            [len(getattr(bpy.data, k)) for k in ("objects", "meshes", "armatures", "scenes")],
        )
        made, action = figures.last_shown(), baked(space, position)
        assign(rig, action)
        context.scene.frame_set(5)
        matrices = skinning(1, 5 / action.frame_range[1])[made.crowd.nodes.searchsorted(made.mesh.nodes)]
        points = np.column_stack([made.mesh.points, np.ones(len(made.mesh.points))])
        ours = np.einsum("vk,vkij,vj->vi", made.mesh.weights, matrices, points)[:, :3]
        shown = [obj for obj in context.evaluated_depsgraph_get().objects if obj.type == "MESH"]
        theirs = np.array([obj.matrix_world @ vertex.co for obj in shown for vertex in obj.data.vertices])
    assert farthest(ours, theirs) < MILLIMETRE and farthest(theirs, ours) < 0.05


def farthest(points, others):
    """Return how far any of `points` is from the nearest of the `others`."""
    tree = KDTree(len(others))
    for index, point in enumerate(others):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points)


def test_a_dense_mesh_is_thinned_out_and_keeps_its_materials():
    x, y = np.meshgrid(*[np.linspace(0, 1, 201)] * 2)
    points, corner = (
        np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]),
        np.arange(201**2).reshape(201, 201)[:-1, :-1],
    )
    triangles = (corner.reshape(-1, 1, 1) + np.array([[0, 1, 202], [0, 202, 201]])).reshape(-1, 3)
    kept, materials, thinned = clustered(points, triangles, (points[triangles[:, 0], 0] > 0.5) * 1, 0.05)
    a, b, c = points[kept][thinned.T]
    assert len(kept) < 500 and np.cross(b - a, c - a)[:, 2].sum() / 2 == approx(1.0, abs=0.01)
    assert np.ptp(materials[thinned], axis=1).max() == 0 and materials.mean() == approx(0.5, abs=0.06)


def look_at_stage(context, stage):
    view = context.region_data
    view.view_location, view.view_distance = stage.spots.mean(axis=0), 5
    view.view_rotation = Euler(np.radians([60, 0, 0])).to_quaternion()
    view.update()


def test_without_compute_shaders_the_same_picture_is_drawn(monkeypatch):
    space = demo_space()
    space.foot_lock = False
    with in_viewport() as context:
        look_at_stage(context, staged(context, space, 4))
        first = drawn(context)
        context.scene.frame_set(8)
        computed = drawn(context)
        monkeypatch.setattr(shaders, "_compute_shaders", lambda: None)
        settle(context)
        plain = drawn(context)
    moved, differs = ((np.abs(computed - other) > 0.1).any(axis=-1).sum() for other in (first, plain))
    assert moved > 2000 and differs < moved / 10


def test_playing_a_hundred_figures_takes_no_more_python_than_playing_a_few():
    space, calls = demo_space(), []
    space.view.show_names = False
    with in_viewport() as context:
        for points in (3, 12):
            count = len(staged(context, space, points).spots)
            drawn(context)
            context.scene.frame_set(points)
            events = []
            sys.setprofile(lambda *_, events=events: events.append(None))
            try:
                drawn(context)
            finally:
                sys.setprofile(None)
            calls.append(len(events))
    assert count >= 100 and figures.last_shown().crowd.count == count and calls[1] < calls[0] + 50


@pytest.mark.parametrize("points", [0, 4])
def test_a_click_on_a_figure_goes_to_its_request(points):
    space = demo_space()
    with in_viewport() as context:
        stage = staged(context, space, points)
        look_at_stage(context, stage)
        chest = np.array(context.region_data.perspective_matrix) @ np.append(stage.spots[3] + (0, 0, 0.3), 1)
        pixel = (chest[:2] / chest[3] + 1) / 2 * (context.region.width, context.region.height)
        assert drawn(context)[int(pixel[1]), int(pixel[0])].any() and picking.figure_under(context, np.zeros(2)) is None
        picking.go_to_figure(context, *picking.figure_under(context, pixel))
    speed, turn_rate = (stage.grid.queries if points else stage.model.space.positions)[3]
    assert [axis.value for axis in space.axes] == approx([speed, np.degrees(turn_rate)], abs=1e-3)
