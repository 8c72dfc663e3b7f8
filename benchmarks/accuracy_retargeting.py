"""Print the table of "Accuracy" in docs/retargeting.md: four sources on six characters, as Blender plays them.

It needs the rigs and mocap in ../shared/data. Name targets to measure only those.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import blendspace
import bpy
from blendspace.blender_addon import api
from blendspace.blender_addon.demo.character import add_character

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from retargets import RIGS, Played, figures

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# The files, and their walks and other clips.
SOURCES = {
    "cmu": ("cmu_16_speed_turn", ["16_21", "16_17"], ["16_35", "16_41"]),
    "accad": (
        "accad_male1",
        ["Male1_B3_Walk", "Male1_B9_WalkToTurnLeft90"],
        ["Male1_C03_Run", "Male1_C11_RunTurnLeft90"],
    ),
    "o3de": ("o3de_root_motion/WalkTurns1.fbx", ["WalkTurns1"], []),
    "o3de run": ("o3de_root_motion/Run1.fbx", [], ["Run1"]),
    "quaternius": ("rig_quaternius_ual", ["Walk_Loop"], ["Jog_Fwd_Loop", "Sprint_Loop"]),
}
TARGETS = {
    "demo": "",
    "quaternius": "rig_quaternius_ual/AnimationLibrary_Godot_Standard.gltf",
    "knight": "rig_kaykit_knight/Knight.glb",
    "mannequiny": "zoo/mannequiny.glb",
    "kenney": "zoo/kenney_human.glb",
    "rigify": "",
}
STANDING = {"mannequiny": 0.024}  # Metres: its toes in its own idle. Its rest pose is in the air.
PART = 600.0, 1200.0  # The frames of a long take that are measured.


def without_meshes() -> None:
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])


def generated(name: str, folder: Path) -> Path:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    if name == "demo":
        add_character(bpy.context.scene)
    else:
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{name}.blend"), copy=True)
    return folder / f"{name}.blend"


def main(folder: Path) -> None:
    played = {}
    for source, (path, walks, others) in SOURCES.items():
        loaded = api.load_inputs([DATA / path], patterns=[*walks, *others])
        without_meshes()
        for action in loaded.actions:
            if action.frame_range[1] > PART[1]:
                action.use_frame_range, action.frame_range = True, PART
            count = round((action.frame_range[1] - action.frame_range[0]) * 30 / bpy.context.scene.render.fps) + 1
            played[action.name] = Played.of(loaded.rig, action, RIGS[source.split()[0]], count)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"from {source}.blend"), copy=True)
    walks = [name for _, own, _ in SOURCES.values() for name in own]
    print(
        "| Target | Limbs off, degrees | Planted toes off, cm | Slide in walks, m/s | Speed off | Bent back, degrees |"
    )
    for target in [name for name in TARGETS if name in sys.argv[1:]] or TARGETS:
        character = DATA / TARGETS[target] if TARGETS[target] else generated(target, folder)
        loaded = api.load_inputs(
            [folder / f"from {name}.blend" for name in SOURCES if name != target], character=character
        )
        without_meshes()
        found = {}
        for action, report in zip(loaded.actions, loaded.reports, strict=True):
            source = played[report["source"]]
            result = Played.of(loaded.rig, action, RIGS[target], len(source.joints))
            found[report["source"]] = figures(source, result, STANDING.get(target))
            if "-v" in sys.argv:
                print(
                    report["source"], {name: round(float(value), 3) for name, value in found[report["source"]].items()}
                )
        worst = {
            name: max(one[name] for one in found.values()) for name in ("direction", "height", "speed", "backward")
        }
        slide = max(one["slide"] for name, one in found.items() if name in walks)
        print(
            f"| {target} | {worst['direction']:.1f} | {100 * worst['height']:.1f} | {slide:.3f} | "
            f"{worst['speed']:.1%} | {max(worst['backward'], 0):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    blendspace.register()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
    sys.stdout.flush()
    os._exit(0)  # Some bpy wheels hang or crash while Python shuts down.
