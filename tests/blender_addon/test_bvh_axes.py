import addon_utils
import bpy
from blendspace.blender_addon import api
from blendspace.blender_addon.actions.slots import assign
from blendspace.blender_addon.demo.character import add_character
from pytest import approx


def test_files_from_blenders_own_exporter_stand_upright(tmp_path):
    addon_utils.enable("io_anim_bvh")
    rig, actions = add_character(bpy.context.scene)
    bpy.context.view_layer.objects.active = rig
    for name in ("Run", "Walk_Left"):
        assign(rig, actions[name])
        first, last = map(int, actions[name].frame_range)
        bpy.ops.export_anim.bvh(filepath=str(tmp_path / f"{name}.bvh"), frame_start=first, frame_end=last)
    loaded = api.load_inputs([tmp_path])
    found = [[clip[axis] for axis in ("speed", "turn_rate", "slope")] for clip in api.analyze(loaded.rig)["clips"]]
    assert found == [approx([4, 0, 0], abs=0.05), approx([1.4, 60, 0], abs=0.05)]
