import bpy
import pytest


@pytest.fixture(autouse=True)
def fresh_file():
    """Every test starts from an empty file at 30 frames a second."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
