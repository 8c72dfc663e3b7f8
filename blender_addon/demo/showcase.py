"""What `blendspace demo` does: the whole job on the demo character, from an empty file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.base.outputs import Claim, Origin
from ...core.base.progress import Progress, finish, tracked
from ...core.demo import FPS
from ...core.formats import table
from ..adapter.slots import assign
from ..baking.cycles import bake
from ..editing.presets import add_preset
from ..editing.spaces import find_space, set_request
from ..export.table import table_steps
from ..loading import save_blend
from ..nodes.operations import bake_graph
from .character import add_character
from .picture import render_strips
from .scene import add_demo_scene
from .spaces import add_demo

_REQUESTS = [(3.0, 20.0), (1.1, 0.0), (1.8, -35.0), (4.6, 10.0)]
_FILES = {
    "demo.blend": "the character, its spaces and these bakes",
    "demo.png": "frames of each bake",
    "set.blend": "a whole locomotion set, made from its idle, walk and run alone",
    "scene.blend": "a walk over grass, cave and mud, with the node graph that it was baked from",
    "locomotion.json": "the blend table",
    "locomotion.csv": "the same for a spreadsheet",
}


def run_demo(folder: str | Path, *, force: bool = False, progress: Progress | None = None) -> dict[str, Any]:
    """Write the files of `blendspace demo`. It replaces the open file."""
    folder = Path(folder)
    claim = Claim([folder / name for name in _FILES], Origin(("demo",)), force)
    scene = _empty_file()
    rig = add_demo(scene)
    space = find_space("Locomotion", rig)
    result = bake(space, [{"speed": speed, "turn_rate": turn} for speed, turn in _REQUESTS], progress=progress)
    actions = [bpy.data.actions[baked["name"]] for baked in result["actions"]]
    fine, coarse = (finish(table_steps(space, grid, None, progress), progress) for grid in (None, [17]))
    claim.write({folder / "locomotion.json": table.to_json(fine), folder / "locomotion.csv": table.to_csv(coarse)})
    labels = [f"{speed:g} m/s, {turn:g} deg/s" for speed, turn in _REQUESTS]
    for picture in tracked([folder / "demo.png"], progress, "Rendering"):
        with claim.writing(picture):
            render_strips(rig, list(zip(labels, actions, strict=True)), picture)

    # The file opens on a bake, so that it plays in a Blender without the add-on too.
    assign(rig, actions[0])
    scene.frame_start, scene.frame_end = 0, result["actions"][0]["frames"] - 1
    scene.frame_set(0)
    with claim.writing(folder / "demo.blend"):
        save_blend(folder / "demo.blend")
    add_three_clip_set(_empty_file())
    with claim.writing(folder / "set.blend"):
        save_blend(folder / "set.blend")
    scene = _empty_file()
    bake_graph(add_demo_scene(scene), assign=True)
    scene.frame_set(scene.frame_start)
    with claim.writing(folder / "scene.blend"):
        save_blend(folder / "scene.blend")
    return {**result, "files": {str(folder / name): what for name, what in _FILES.items()}}


def add_three_clip_set(scene: Scene) -> Object:
    """Add the demo character with only its idle, walk and run, and the locomotion set that they make."""
    rig, actions = add_character(scene)
    bpy.data.batch_remove([action for name, action in actions.items() if name not in ("Idle", "Walk", "Run")])
    set_request(add_preset(rig, "locomotion_set"), {"speed": 3.0, "turn_rate": 45.0})
    return rig


def _empty_file() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.fps = FPS
    return scene
