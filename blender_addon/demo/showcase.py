"""What `blendspace demo` does: the whole job on the demo character, from an empty file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ...core.demo import FPS
from ...core.progress import Progress, tracked
from ..actions.slots import assign
from ..baking import bake
from ..exporting import export
from ..loading import save_blend
from ..nodes.verbs import bake_graph
from ..spaces.editing import find_space
from .picture import render_strips
from .scene import add_demo_scene
from .spaces import add_demo

_REQUESTS = [(3.0, 20.0), (1.1, 0.0), (1.8, -35.0), (4.6, 10.0)]


def run_demo(folder: Path, progress: Progress | None = None) -> dict[str, Any]:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.fps = FPS
    rig = add_demo(scene)
    space = find_space("Locomotion", rig)
    result = bake(space, [{"speed": speed, "turn_rate": turn} for speed, turn in _REQUESTS], progress=progress)
    actions = [bpy.data.actions[baked["name"]] for baked in result["actions"]]
    export(space, folder / "locomotion.json", "table", progress=progress)
    export(space, folder / "locomotion.csv", "csv", grid=[17], progress=progress)
    labels = [f"{speed:g} m/s, {turn:g} deg/s" for speed, turn in _REQUESTS]
    for picture in tracked([folder / "demo.png"], progress, "Rendering"):
        render_strips(rig, list(zip(labels, actions, strict=True)), picture)

    # The file opens on a bake, so that it plays in a Blender without the add-on too.
    assign(rig, actions[0])
    scene.frame_start, scene.frame_end = 0, result["actions"][0]["frames"] - 1
    scene.frame_set(0)
    rig.select_set(True)
    scene.view_layers[0].objects.active = rig
    save_blend(folder / "demo.blend")
    _save_scene(folder / "scene.blend")
    files = {
        "demo.blend": "the character, its spaces and these bakes",
        "demo.png": "frames of each bake",
        "scene.blend": "a walk over grass, cave and mud, with the node graph that it was baked from",
        "locomotion.json": "the blend table",
        "locomotion.csv": "the same for a spreadsheet",
    }
    return {**result, "files": {str(folder / name): what for name, what in files.items()}}


def _save_scene(path: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.fps = FPS
    rig = add_demo_scene(scene)
    bake_graph(rig, assign=True)
    scene.frame_set(scene.frame_start)
    save_blend(path)
