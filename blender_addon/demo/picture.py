"""A contact sheet of the mannequin's actions: a labelled row of frames for each, rendered with no display or GPU."""

from __future__ import annotations

from collections.abc import Sequence
from math import radians
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Matrix

from ...core.anim.clip import Clip
from ...core.base.files import replacing
from ...core.maths.vectors import on_circle
from ..adapter.dependents import relink
from ..adapter.posing import Poser
from ..adapter.reading import Source, read_clips
from ..adapter.scratch import Additions
from .mesh import new_material, new_mesh, new_world

_ROW_PIXELS = 280
_SAMPLES = 16
# Metres: a cell has room for a sprint's stride, and for a label above the head.
_ACROSS, _DOWN, _LABEL, _MARGIN, _TILE = 1.75, 2.25, 0.16, 0.12, 0.7
_APART = 12.0  # Metres that each row stands behind the one below, so that it casts no shadow on it.
_CAMERA = Matrix.Rotation(radians(83), 4, "X")  # It looks along +Y, and a little down.


def render_strips(rig: Object, rows: Sequence[tuple[str, Action]], path: str | Path, frames_per_row: int = 8) -> None:
    """Write a PNG that shows each of `rows`, a label and a level cycle, from the side at evenly spaced frames."""
    clips, added = read_clips(rig, [Source(action) for _, action in rows]), Additions()
    try:
        scene = _studio(frames_per_row * _ACROSS + _MARGIN, len(rows) * _DOWN + _MARGIN)
        rim = _TILE * on_circle(np.linspace(0, 2 * np.pi, 48, endpoint=False), 0.0)
        tile = new_mesh("Tile", rim, [range(len(rim))], [new_material("Tile", (0.36, 0.39, 0.45), 1.0)])
        for row, ((label, _), clip) in enumerate(zip(rows, clips, strict=True)):
            top, depth = -_MARGIN - row * _DOWN, (row - len(rows)) * _APART
            text: Any = bpy.data.curves.new(label, "FONT")
            text.body, text.size = label, _LABEL
            text.materials.append(new_material("Ink", (0.02, 0.025, 0.035), 1.0))
            _add(scene, text, _seen_at(_MARGIN, top - _LABEL, depth) @ _CAMERA).visible_shadow = False
            for column in range(frames_per_row):
                cell = _seen_at(_MARGIN / 2 + (column + 0.5) * _ACROSS, top - _DOWN + _LABEL, depth)
                _add(scene, tile, cell)
                _add_figure(scene, rig, clip, round(column * (len(clip) - 1) / frames_per_row), cell)
        with replacing(path) as temporary:
            temporary.touch()  # Fail before the render if the place is not writable.
            bpy.ops.render.render(scene=scene.name)
            result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
            result.save_render(str(temporary), scene=scene)
    finally:
        added.remove()


def _add_figure(scene: Scene, rig: Object, clip: Clip, frame: int, cell: Matrix) -> None:
    """Stand a posed copy of the mannequin on the middle of `cell`, facing right."""
    copies = {obj: obj.copy() for obj in (rig, *rig.children)}
    relink(copies)
    for copy in copies.values():
        copy.animation_data_clear()
        scene.collection.objects.link(copy)
    Poser(copies[rig], clip.skeleton).apply(copies[rig], clip.pose[frame])
    x, y = clip.world[frame, clip.skeleton.body, :2, 3].mean(axis=0)
    copies[rig].matrix_world = cell @ Matrix.Rotation(radians(90), 4, "Z") @ Matrix.Translation((-x, -y, 0))


def _studio(width: float, height: float) -> Scene:
    """Return a bright, empty scene that renders quickly, with a camera that sees so many metres."""
    scene: Any = bpy.data.scenes.new(".Blend Spaces Strips")
    camera: Any = bpy.data.cameras.new("Camera")
    sun: Any = bpy.data.lights.new("Sun", "SUN")
    camera.type, camera.ortho_scale, sun.energy, sun.angle = "ORTHO", max(width, height), 2.0, radians(3)
    scene.camera = _add(scene, camera, _seen_at(width / 2, -height / 2, 0.0) @ _CAMERA)
    _add(scene, sun, Matrix.Rotation(radians(25), 4, "Z") @ Matrix.Rotation(radians(35), 4, "X"))
    scene.world, scene.view_settings.view_transform = new_world("Studio", (0.8, 0.82, 0.86)), "Standard"
    render = scene.render
    render.resolution_x, render.resolution_y = (round(side * _ROW_PIXELS / _DOWN) for side in (width, height))
    render.dither_intensity, render.image_settings.color_mode = 0.0, "RGB"
    if not hasattr(scene, "cycles"):
        render.engine = "BLENDER_WORKBENCH"  # The user has switched Cycles off.
        return scene
    render.engine, cycles = "CYCLES", scene.cycles
    cycles.device, cycles.samples, cycles.max_bounces, cycles.filter_width = "CPU", _SAMPLES, 0, 1.2
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    scene.world.cycles.sampling_method = "NONE"  # Leaves every light sample for the sun, which halves the noise.
    return scene


def _seen_at(right: float, up: float, towards: float) -> Matrix:
    """Return the translation to a point that is given along the camera's axes."""
    return Matrix.Translation((_CAMERA @ Matrix.Translation((right, up, towards))).translation[:])


def _add(scene: Scene, data: Any, matrix: Matrix) -> Object:
    obj = bpy.data.objects.new(data.name, data)
    obj.matrix_world = matrix
    scene.collection.objects.link(obj)
    return obj
