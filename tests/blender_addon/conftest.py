import importlib.util

import blendspace
import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli.console import _flush
from other_blender import run_in_other_blender


@pytest.fixture(autouse=True)
def fresh_file():
    """Every test starts from an empty file at 30 frames a second, with the add-on registered."""
    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30


@pytest.fixture
def capfd(capfd, monkeypatch):
    """pytest's own, but what Blender has left in C's buffer is read at once, not with a later command's output."""
    read = capfd.readouterr

    def read_all():
        _flush()
        return read()

    monkeypatch.setattr(capfd, "readouterr", read_all)
    return capfd


@pytest.fixture
def quick_render(monkeypatch):
    """For tests that run the demo and do not look at its picture, which is half of its time."""
    monkeypatch.setattr("blendspace.blender_addon.demo.picture._SAMPLES", 1)


@pytest.fixture(scope="session")
def measure(shared):
    """`measure(rig, action, body, feet)` of the measuring tool, which shares no code with the add-on."""
    spec = importlib.util.spec_from_file_location("measure_motion", shared / "tools" / "measure_motion.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)
    return lambda rig, name, body, feet=(): tool.measure(rig, bpy.data.actions[name], body, feet)


@pytest.fixture
def robot(shared):
    """A speed by turn space on an animator's own file: IK controls, 22 constraints and 16 NLA tracks."""
    cycles = ["Idle-cycle", "Walk-cycle", "TurnLeft-cycle", "TurnRight-cycle"]
    loaded = api.load_inputs([shared / "data" / "rig_godot_red_robot"], patterns=cycles)
    bpy.context.scene.collection.objects.link(loaded.rig)
    # Without the meshes, playing it is ten times quicker.
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    return api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"])


GENERATE_RIGIFY = """
import addon_utils
bpy.ops.wm.read_homefile(use_empty=True)
addon_utils.enable("rigify", default_set=True)
bpy.ops.object.armature_basic_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
bpy.context.scene.render.fps = 30
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("rigify.blend"))
"""


@pytest.fixture(scope="session")
def rigify(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rigify")
    # In Blender 4.2, generating ties `bpy.context` to the scene, and a later test would crash once that is freed.
    run_in_other_blender(GENERATE_RIGIFY, folder)
    return str(folder / "rigify.blend")
