"""Each limit refuses before the work starts and changes nothing, and the manual states the numbers in the code."""

import json
import re
import zipfile
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter import reading
from blendspace.blender_addon.baking import cycles
from blendspace.blender_addon.demo.character import add_character
from blendspace.core import fit_solver
from blendspace.core.analysis import axes
from blendspace.core.base import limits
from blendspace.core.batch import text
from blendspace.core.demo import demo_clips
from blendspace.core.formats import points
from blendspace.core.formats.cryengine import limits as cry
from blendspace.core.formats.text import MAX_MEGABYTES
from blendspace.core.graph.checking import problems
from blendspace.core.graph.model import Graph, Node
from blendspace.core.inbetween import filling, model
from blendspace.core.solvers import base
from blendspace.core.solvers import grid as grid_solver
from blendspace.core.space import grid
from blendspace.core.space.space import MAX_BAKED_FRAMES
from clip_files import write_bvh
from cry_files import SAMPLE

ROOT = Path(__file__).parents[2]


def refused(most):
    return pytest.raises(api.BlendSpaceError, match=rf"\b({most:,}|{most})\b")


def in_a_reader(file, name):
    return int(re.search(rf"{name} =? ?(\d+)", (ROOT / "runtime" / file).read_text())[1])


@pytest.fixture
def space():
    rig, actions = add_character(bpy.context.scene, lambda fps: demo_clips(fps)[2:4])
    return api.new_space(rig, list(actions.values()), ["speed"])


def test_the_manual_states_the_limits_in_the_code():
    section = (ROOT / "docs/performance.md").read_text(encoding="utf-8").split("## Limits")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (.+?) \| ([\d,]+)\b", section, re.MULTILINE)
    assert {what: int(most.replace(",", "")) for what, most in rows} == {
        "Spaces on a rig": limits.SPACES.most,
        "Axes of a space": limits.AXES.most,
        "Examples of a space": limits.EXAMPLES.most,
        "Bones of a rig": limits.BONES.most,
        "Frames of a clip or a BVH file": reading.MAX_FRAMES,
        "Frames times bones, read at once": limits.BONE_FRAMES.most,
        "Frames of a bake, a shot or a graph's run": MAX_BAKED_FRAMES,
        "Frames of a gap or a transition": filling.MAX_GAP,
        "Actions in one bake": cycles.MAX_BAKES,
        "Points of a grid, to check or in a table": grid.MAX_GRID_POINTS,
        "Cells on an axis of a virtual grid": axes.MAX_CELLS,
        "Nodes times examples, in the `grid` solver": grid_solver._MOST_CELLS,
        "Points given to `fit_solver`": base.POINTS.most,
        "Nodes of a graph": limits.NODES.most,
        "Jobs in a job file": limits.JOBS.most,
        "Nesting in a job file": text.MAX_DEPTH,
        "Characters of a name or a path in a job file": text.MAX_LENGTH,
        "A BVH, FBX or glTF file": limits.CLIP_MEGABYTES.most,
        "A job file or a list of points": MAX_MEGABYTES,
        "Rows of a list of points": points.ROWS.most,
        "Columns of a list of points": points.COLUMNS.most,
        "A .bspace or .comb": cry.MOST_BYTES >> 20,
        "Elements of a .bspace or .comb": cry.MOST_ELEMENTS,
        "Nesting in a .bspace or .comb": cry.MOST_DEPTH,
        "Faces of a .bspace": cry.MOST_FACES,
        "Grid points of a .bspace": cry.MOST_GRID,
        "Examples of a table, in the C reader": in_a_reader("blendspace.h", "define BS_MAX_EXAMPLES"),
        "An in-betweening model, unpacked": model.MAX_BYTES // 10**6,
    }
    assert in_a_reader("blendspace.h", "BS_MAX_AXES") == in_a_reader("blendspace.js", "MOST_AXES") == limits.AXES.most


def test_a_space_takes_axes_up_to_the_limit(space):
    for number in range(limits.AXES.most - 1):
        api.add_axis(space, f"manual:{number}")
    assert sum(api.evaluate(space)["weights"].values()) == pytest.approx(1)
    with refused(limits.AXES.most):
        api.add_axis(space, "slope")
    assert len(space.axes) == limits.AXES.most
    space.axes.add()  # As a script might.
    with refused(limits.AXES.most):
        api.evaluate(space)


def test_no_way_of_adding_an_example_passes_the_limit(space):
    walk = space.examples[0].action
    while len(space.examples) < limits.EXAMPLES.most:
        space.examples.add()
    for add in (
        lambda: api.add_example(space, walk),
        lambda: api.add_mirror(space, 0),
        lambda: api.add_extrapolated(space, 0, 1),
    ):
        with refused(limits.EXAMPLES.most):
            add()
    assert len(space.examples) == limits.EXAMPLES.most
    space.examples.add()
    with refused(limits.EXAMPLES.most):
        api.bake(space)


def test_a_new_space_that_is_too_large_is_refused_before_its_clips_are_read(space):
    rig, walk, steps = space.id_data, space.examples[0].action, []

    def new(actions, axes):
        api.new_space(rig, actions, axes, progress=lambda *step: steps.append(step))

    with refused(limits.EXAMPLES.most):
        new([walk] * (limits.EXAMPLES.most + 1), None)
    with refused(limits.AXES.most):
        new([walk], ["trajectory", *(f"manual:{number}" for number in range(limits.AXES.most - 11))])
    while len(rig.blend_spaces.spaces) < limits.SPACES.most:
        rig.blend_spaces.spaces.add()
    with refused(limits.SPACES.most):
        new([walk], None)
    assert (steps, len(rig.blend_spaces.spaces)) == ([], limits.SPACES.most)


def test_too_many_frames_are_refused(space):
    rig, walk = space.id_data, space.examples[0].action
    with refused(MAX_BAKED_FRAMES):
        api.bake(space, cycles=MAX_BAKED_FRAMES)
    with refused(MAX_BAKED_FRAMES):
        api.bake_timeline(space, frames=(1, 2 * MAX_BAKED_FRAMES))
    with refused(filling.MAX_GAP):
        api.transition(rig, walk, walk, frames=filling.MAX_GAP + 1)
    walk.frame_end = reading.MAX_FRAMES
    with refused(limits.BONE_FRAMES.most):
        api.analyze(rig, [walk] * (limits.BONE_FRAMES.most // reading.MAX_FRAMES // len(rig.data.bones) + 1))
    walk.frame_end += 1
    with refused(reading.MAX_FRAMES):
        api.analyze(rig, [walk])


def test_too_many_bones_are_refused(space, monkeypatch):
    """Blender takes the square of their number to make bones, so the limit comes down to the rig instead."""
    rig = space.id_data
    monkeypatch.setattr(
        "blendspace.blender_addon.adapter.rig.BONES", limits.BONES._replace(most=len(rig.data.bones) - 1)
    )
    with refused(len(rig.data.bones) - 1):
        api.analyze(rig)


def test_too_many_points_are_refused(space, tmp_path):
    many = [grid.MAX_GRID_POINTS + 1]
    for ask in (
        lambda: api.grid(space, many),
        lambda: api.check(space, grid=many),
        lambda: api.export(space, tmp_path / "t.json", grid=many),
    ):
        with refused(grid.MAX_GRID_POINTS):
            ask()
    with refused(cycles.MAX_BAKES):
        api.bake(space, [{"speed": 2}] * (cycles.MAX_BAKES + 1))
    with refused(base.POINTS.most):
        fit_solver(np.zeros((base.POINTS.most + 1, 2)))
    with pytest.raises(api.BlendSpaceError, match="too scattered"):
        fit_solver(np.random.default_rng(0).random((1500, 3)), "grid")
    space.axes[0].cells = axes.MAX_CELLS + 1
    assert space.axes[0].cells == axes.MAX_CELLS
    assert len(bpy.data.actions) == 2 and not any(tmp_path.iterdir())


def test_too_many_nodes_are_refused(space, monkeypatch):
    nodes = tuple(Node(str(number), "state") for number in range(limits.NODES.most + 1))
    assert f"limit is {limits.NODES.most:,}" in problems(Graph(nodes))[""][0]
    tree = api.new_graph(space.id_data, "Large")
    monkeypatch.setattr("blendspace.blender_addon.nodes.operations.NODES", limits.NODES._replace(most=len(tree.nodes)))
    with refused(len(tree.nodes)):
        api.add_node(tree, "state")


def test_a_job_file_past_a_limit_is_refused(tmp_path):
    names, path = json.dumps(list(range(1000))), tmp_path / "jobs.toml"
    job = '[[job]]\nexport = { file = "{a}", format = "table", out = "{b}/{c}" }'
    for most, body in (
        (limits.JOBS.most, f"[each]\na = {names}\nb = {names}\nc = {names}\n{job}"),
        (limits.JOBS.most, "[[job]]\n" * (limits.JOBS.most + 1)),
        (text.MAX_LENGTH, f'state = "{"a/" * text.MAX_LENGTH}"'),
        (text.MAX_DEPTH, "job = " + "[" * 40 + "]" * 40),
        (MAX_MEGABYTES, "#" * MAX_MEGABYTES * 10**6),
    ):
        path.write_text(f"version = 1\n{body}")
        with refused(most):
            api.run_batch(path, dry_run=True)


def test_a_list_of_points_past_a_limit_is_refused(tmp_path):
    for most, body in (
        (points.ROWS.most, "\n1" * (points.ROWS.most + 2)),
        (points.COLUMNS.most, ",a" * points.COLUMNS.most),
        (MAX_MEGABYTES, " " * MAX_MEGABYTES * 10**6),
    ):
        (tmp_path / "points.csv").write_text(f"speed{body}")
        with refused(most):
            points.read_points(tmp_path / "points.csv", [axes.Axis("speed")])


def test_a_clips_file_past_a_limit_is_refused_before_it_is_imported(space, tmp_path):
    huge, long, wide = tmp_path / "huge.fbx", write_bvh(tmp_path / "long.bvh"), tmp_path / "wide.bvh"
    with huge.open("wb") as file:
        file.truncate(limits.CLIP_MEGABYTES.most * 10**6 + 1)  # A hole, which takes no room.
    long.write_text(long.read_text().replace("Frames: 13", f"Frames: {reading.MAX_FRAMES + 1}"))
    wide.write_text("HIERARCHY\n" + "ROOT a\n{\nOFFSET 0 0 0\n}\n" * (limits.BONES.most + 1))
    for most, path in ((limits.CLIP_MEGABYTES.most, huge), (reading.MAX_FRAMES, long), (limits.BONES.most, wide)):
        with refused(most):
            api.import_clips(space.id_data, [path])
    huge.unlink()


def test_a_bspace_past_a_limit_is_refused(space, tmp_path):
    third = '<Param Name="MoveSpeed" Min="0" Max="1" Cells="255"/></Dimensions>'
    for most, body in (
        (cry.MOST_BYTES >> 20, SAMPLE + " " * cry.MOST_BYTES),
        (cry.MOST_ELEMENTS, SAMPLE.replace("<Note>", "<a/>" * cry.MOST_ELEMENTS + "<Note>")),
        (cry.MOST_DEPTH, SAMPLE.replace("<Note>", "<a>" * cry.MOST_DEPTH)),
        (cry.MOST_FACES, SAMPLE.replace("<Blendable>", "<Blendable>" + "<Face/>" * cry.MOST_FACES)),
        (cry.MOST_GRID, SAMPLE.replace('Cells="4"', 'Cells="255"').replace("</Dimensions>", third)),
    ):
        (tmp_path / "large.bspace").write_text(body, encoding="utf-8")
        with refused(most):
            api.import_bspace(space.id_data, tmp_path / "large.bspace")
    assert len(space.id_data.blend_spaces.spaces) == 1


def test_a_model_that_unpacks_past_the_limit_is_refused(space, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.npz", "w") as archive:
        archive.writestr("about.npy", b"")
        archive.filelist[0].file_size = model.MAX_BYTES + 1
    with refused(model.MAX_BYTES // 10**6):
        api.inbetween(space.id_data, space.examples[0].action, [(10, 15)], model=tmp_path / "model.npz")
