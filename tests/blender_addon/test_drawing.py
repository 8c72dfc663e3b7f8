"""What of the interface can be checked without a window, and so on every Blender: CI has a window of only one."""

import ast
from pathlib import Path

import bpy
import gpu
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.overlay import drawing
from blendspace.blender_addon.overlay.editor import editor_in
from mathutils import Matrix
from pytest import approx

ROOT = Path(__file__).resolve().parents[2]
LAYOUT = bpy.types.UILayout.bl_rna.functions
CALLS = [
    (f"{path.name}:{node.lineno}", node)
    for layer in ("blender_addon", "operators", "panels")
    for path in sorted((ROOT / layer).rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    if isinstance(node, ast.Call)
]


@pytest.fixture
def viewport():
    """The context of a 3D view, in which the demo's space plays."""
    if not hasattr(gpu, "init"):
        pytest.skip("this Blender cannot draw without a window")
    gpu.init()
    api.set_preview(api.find_space("Locomotion", api.add_demo()))
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        yield bpy.context


def drawn(context):
    """Return the (height, width, 3) picture that the draw handlers make on black, bottom row first."""
    width, height, view = context.region.width, context.region.height, context.region_data
    view.update()
    pixels = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
    target = gpu.types.GPUOffScreen(width, height)
    with target.bind():
        buffer = gpu.state.active_framebuffer_get()
        buffer.clear(color=(0, 0, 0, 1), depth=1)
        for projection, handler in ((view.perspective_matrix, drawing._draw_scene), (pixels, drawing._draw_screen)):
            gpu.matrix.load_identity()
            gpu.matrix.load_projection_matrix(projection)
            handler()
        picture = np.array(buffer.read_color(0, 0, width, height, 4, 0, "UBYTE")).reshape(height, width, 4)
    target.free()
    return picture[..., :3] / 255


def test_the_graph_has_each_example_in_its_colour_with_a_name(viewport):
    picture, graph = drawn(viewport), editor_in(viewport).plot
    for mark, (x, y) in zip(graph.model.marks, graph.points.astype(int), strict=True):
        assert picture[y, x] == approx(mark.color[:3], abs=0.03), mark.name
    (name,) = (text for text in graph.front.texts if text.string == "Sprint")
    letters = picture[int(name.y) - 5 : int(name.y) + 5, int(name.x) : int(name.x) + 25]
    assert 0.05 < (letters.min(axis=-1) > 0.5).mean() < 0.6


def test_the_path_and_the_stage_are_drawn_only_when_they_are_on(viewport):
    view, viewport.screen.blend_space_graph.show = api.find_space("Locomotion").view, False
    lit = []
    for view.show_path, view.show_stage in ((False, False), (True, False), (True, True)):
        lit.append(np.count_nonzero(drawn(viewport).any(axis=-1)))
    assert lit[0] == 0 and lit[1] > 300 and lit[2] > lit[1] + 3000


def test_this_blender_has_every_icon():
    given = [(place, word.value) for place, call in CALLS for word in call.keywords if word.arg == "icon"]
    named = [(place, value.value) for place, value in given if isinstance(value, ast.Constant)]
    assert len(named) > 50
    assert not [found for found in named if found[1] not in LAYOUT["label"].parameters["icon"].enum_items]


def test_this_blender_has_every_argument_of_a_layout():
    given = [
        (place, call.func.attr, word.arg)
        for place, call in CALLS
        if isinstance(call.func, ast.Attribute) and call.func.attr in LAYOUT
        for word in call.keywords
        if word.arg and word.arg != "maxsplit"  # That one is `str.split`'s.
    ]
    assert len(given) > 200
    assert not [(place, name, word) for place, name, word in given if word not in LAYOUT[name].parameters]
