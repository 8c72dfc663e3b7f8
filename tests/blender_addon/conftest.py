import importlib.util

import blendspace
import bpy
import pytest


@pytest.fixture(autouse=True)
def fresh_file():
    """Every test starts from an empty file at 30 frames a second, with the add-on registered."""
    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30


@pytest.fixture(scope="session")
def measure(shared):
    """`measure(rig, action, body, feet)` of the measuring tool, which shares no code with the add-on."""
    spec = importlib.util.spec_from_file_location("measure_motion", shared / "tools" / "measure_motion.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)
    return lambda rig, name, body, feet=(): tool.measure(rig, bpy.data.actions[name], body, feet)
