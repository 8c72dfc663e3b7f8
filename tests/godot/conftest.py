import blendspace
import bpy
import pytest
from blendspace.blender_addon import api


@pytest.fixture(scope="session", autouse=True)
def registered():
    blendspace.register()
    yield
    blendspace.unregister()


@pytest.fixture
def demo():
    """The demo's rig, with a space of one axis beside its own."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    rig = api.add_demo()
    gaits = [bpy.data.actions[name] for name in ("Idle", "Walk_Slow", "Walk", "Jog", "Run", "Sprint")]
    api.new_space(rig, gaits, ["speed"], name="Gaits")
    return rig
