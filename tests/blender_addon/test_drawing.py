"""What of the interface can be checked without a window, and so on every Blender: CI has a window of only one."""

import ast
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.overlay.editor import editor_in
from offscreen import drawn, in_viewport, settle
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
    with in_viewport() as context:
        api.set_preview(api.find_space("Locomotion", api.add_demo()))
        yield context


def test_the_graph_has_each_example_in_its_colour_with_a_name(viewport):
    picture, graph = drawn(viewport), editor_in(viewport).plot
    for mark, (x, y) in zip(graph.model.marks, graph.points.astype(int), strict=True):
        assert picture[y, x] == approx(mark.color[:3], abs=0.03), mark.name
    (name,) = (text for text in graph.front.texts if text.string == "Sprint")
    letters = picture[int(name.y) - 5 : int(name.y) + 5, int(name.x) : int(name.x) + 25]
    assert 0.05 < (letters.min(axis=-1) > 0.5).mean() < 0.6


def test_the_path_and_the_stage_are_drawn_only_when_they_are_on(viewport):
    view, viewport.screen.blend_space_graph.show = api.find_space("Locomotion").view, False
    lit, view.show_footprints = [], False
    for view.show_path, view.show_stage in ((False, False), (True, False), (True, True)):
        settle(viewport)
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
