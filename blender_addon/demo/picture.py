"""A contact sheet of actions: a labelled row of frames for each, rendered in one go with no display or GPU."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Mesh, Object, Scene
from mathutils import Matrix

from ...core.analysis.finding import find_profile
from ...core.analysis.profile import RigProfile
from ...core.anim.clip import Clip
from ...core.base.errors import BlendSpaceError, unknown_name
from ...core.base.files import replacing
from ...core.demo.shapes import pitch, stacked, yaw
from ...core.maths import quat
from ..adapter import slots
from ..adapter.character import meshes_of
from ..adapter.reading import Source, read_clips
from ..properties.reading import corrections_of
from .figures import Double, points_of, scratch, sticks
from .mesh import new_material

VIEWS = {"side": (0.0, 7.0), "three_quarter": (-50.0, 12.0), "front": (-90.0, 9.0)}  # degrees: facing, looking down
_ROW_PIXELS = 280
_MOST_PIXELS = 2400, 8000
_LABEL = 0.13  # of a figure's height
_FLOOR = 0.3  # A floor tile's least radius, likewise.
_SAMPLES = 16


@dataclass(frozen=True, eq=False)
class _Figure:
    meshes: list[Mesh]
    placing: np.ndarray  # (4, 4) from the world to a cell, whose floor passes through its origin
    tilt: np.ndarray  # (3, 3) of that floor
    points: np.ndarray  # (points, 3) in the cell


def render_strips(
    rig: Object, rows: Sequence[tuple[str, Action]], path: str | Path, frames_per_row: int = 8, view: str = "side"
) -> None:
    """Write a PNG that shows each of `rows`, a label and an action, at evenly spaced frames.

    Travel is taken out, while turns and slopes stay. `view` is one of `VIEWS`. A rig with no mesh is drawn as sticks.
    """
    if view not in VIEWS:
        raise unknown_name("view", view, VIEWS)
    if not rows or frames_per_row < 1:
        raise BlendSpaceError("There is nothing to draw. Give at least one action, and at least one frame a row.")
    clips = read_clips(rig, [Source(action) for _, action in rows])
    profile = find_profile(clips, corrections_of(rig))
    with scratch() as made:
        skins = meshes_of(rig)
        double = Double(rig, skins, made) if skins else None
        bare = _material(made, (0.85, 0.42, 0.14))
        figures = []
        for (_, action), clip in zip(rows, clips, strict=True):
            samples = _samples(clip, action.use_cyclic, frames_per_row)
            if double:
                first, last = action.frame_range[:]
                frames = first + (last - first) * samples / max(len(clip) - 1, 1)
                frozen = double.freeze(action, slots.choose_slot(action, rig), frames)
            else:
                frozen = [[sticks(clip.skeleton, world, profile.hips)] for world in clip.world[samples]]
                for (mesh,) in frozen:
                    made.append(mesh)
                    mesh.materials.append(bare)
            facing = yaw(VIEWS[view][0] - _heading(profile, clip))
            figures.append(_centred(frozen, clip, samples, profile, facing))
        scene = _studio(made)
        _lay_out(scene, made, [label for label, _ in rows], figures, VIEWS[view][1])
        _render(scene, made, path)


def _samples(clip: Clip, cyclic: bool, count: int) -> np.ndarray:
    """A loop's last frame is its first again, so it is left out."""
    steps = np.linspace(0, len(clip) - 1, count, endpoint=not cyclic)
    return np.round(steps[: 1 if len(clip) == 1 else count]).astype(int)


def _heading(profile: RigProfile, clip: Clip) -> float:
    """Return the degrees from +X that `clip` starts out facing. A take without a root may set off along any axis."""
    quarters = round((profile.heading(clip.world[:1], profile.hips)[0] - profile.forward) / (math.pi / 2))
    return math.degrees(profile.forward) + (0 if profile.roots else 90 * quarters)


def _centred(
    frozen: list[list[Mesh]], clip: Clip, samples: np.ndarray, profile: RigProfile, facing: np.ndarray
) -> list[_Figure]:
    """Stand each frame on the floor below its middle, in units of the body's size."""
    hips, size = clip.world[:, profile.hips, :3, 3], clip.skeleton.size
    travel = hips[-1] - hips[0]
    run = float(np.hypot(*travel[:2]))
    # Only when the whole body has risen by the same amount is it the ground that slopes, and not a crouch or a fall.
    rises = (clip.world[-1] - clip.world[0])[clip.skeleton.body, 2, 3]
    sloping = run > 0.1 * size and np.ptp(rises) < 0.25 * abs(travel[2])
    gradient = travel[:2] * travel[2] / run**2 if sloping else np.zeros(2)
    clouds = [points_of(meshes) for meshes in frozen]
    floor = min((cloud[:, 2] - cloud[:, :2] @ gradient).min(initial=np.inf) for cloud in clouds)
    if not np.isfinite(floor):
        raise BlendSpaceError("The rig's meshes are empty. Hide them from renders to draw its bones instead.")
    tilt = quat.to_matrix(quat.between(np.eye(3)[2], facing @ np.append(-gradient, 1.0)))
    centres = clip.world[..., :2, 3][samples][:, clip.skeleton.body].mean(axis=1)
    figures = []
    for meshes, cloud, centre in zip(frozen, clouds, centres, strict=True):
        placing = _matrix(facing / size, -facing @ np.append(centre, floor + centre @ gradient) / size)
        figures.append(_Figure(meshes, placing, tilt, cloud @ placing[:3, :3].T + placing[:3, 3]))
    return figures


def _lay_out(scene: Scene, made: list[Any], labels: list[str], rows: list[list[_Figure]], look_down: float) -> None:
    """Fill `scene` with a grid of figures, their labels, and a camera that looks along +Y at all of them."""
    camera_axes = pitch(90 - look_down)
    seen = np.concatenate([figure.points for row in rows for figure in row]) @ camera_axes
    (left, bottom, back), (right, top, front) = seen.min(axis=0), seen.max(axis=0)
    unit = max(top - bottom, 0.5 * (right - left))
    on_floor = np.concatenate([figure.points @ figure.tilt for row in rows for figure in row])
    radius = np.hypot(*on_floor[on_floor[:, 2] < 0.02 * unit, :2].T).max(initial=_FLOOR * unit)
    left, right, bottom = min(left, -radius), max(right, radius), min(bottom, -0.3 * radius)
    margin = 0.06 * unit
    across, down = right - left + margin, top - bottom + _LABEL * unit + margin
    width = max(max(map(len, rows)) * across, 0.045 * unit * max(map(len, labels))) + 2 * margin
    height = len(rows) * down + margin
    # Each row stands well behind the one below, where it can cast no shadow on it.
    apart = 3 * (front - back + down)
    tile, ink = _tile(made, radius), _material(made, (0.02, 0.025, 0.035), flat=True)

    def add(data: Any, matrix: np.ndarray) -> Any:
        obj = bpy.data.objects.new(".Strip", data)
        made.append(obj)
        obj.matrix_world = Matrix(matrix.tolist())
        scene.collection.objects.link(obj)
        return obj

    for index, (label, row) in enumerate(zip(labels, rows, strict=True)):
        baseline, depth = -margin - index * down - 0.7 * _LABEL * unit, (index - len(rows)) * apart
        fonts = {*bpy.data.fonts}
        text: Any = bpy.data.curves.new(".Label", "FONT")
        made += [text, *{*bpy.data.fonts} - fonts]  # The first text in a file brings Blender's font with it.
        text.body, text.size = label, 0.7 * _LABEL * unit
        text.materials.append(ink)
        add(text, _matrix(camera_axes, camera_axes @ [1.5 * margin, baseline, depth])).visible_shadow = False
        for column, figure in enumerate(row):
            origin = camera_axes @ [1.5 * margin + column * across - left, baseline - 0.3 * _LABEL * unit - top, depth]
            add(tile, _matrix(figure.tilt, origin))
            for mesh in figure.meshes:
                add(mesh, _matrix(np.eye(3), origin) @ figure.placing)

    camera: Any = bpy.data.cameras.new(".Strips")
    sun: Any = bpy.data.lights.new(".Strips", "SUN")
    made += [camera, sun]
    camera.type, camera.ortho_scale, camera.clip_end = "ORTHO", max(width, height), (len(rows) + 2) * apart
    scene.camera = add(camera, _matrix(camera_axes, camera_axes @ [width / 2, -height / 2, 0.0]))
    sun.energy, sun.angle = 2.0, math.radians(3)
    add(sun, _matrix(yaw(25) @ pitch(35), np.zeros(3)))
    density = min(_ROW_PIXELS / down, _MOST_PIXELS[0] / width, _MOST_PIXELS[1] / height)
    scene.render.resolution_x, scene.render.resolution_y = round(width * density), round(height * density)


def _studio(made: list[Any]) -> Any:
    """Return an empty scene with a plain bright background, set to render quickly."""
    scene: Any = bpy.data.scenes.new(".Blend Spaces Strips")
    world: Any = bpy.data.worlds.new(".Strips")
    made += [scene, world]
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    world.color = (0.8, 0.82, 0.86)
    next(node for node in world.node_tree.nodes if node.type == "BACKGROUND").inputs[0].default_value[:3] = world.color
    scene.world = world
    scene.view_settings.view_transform = "Standard"
    scene.render.dither_intensity = 0.0
    scene.render.image_settings.color_mode = "RGB"
    if not hasattr(scene, "cycles"):
        scene.render.engine = "BLENDER_WORKBENCH"  # The user has switched Cycles off.
        return scene
    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.device, cycles.samples, cycles.max_bounces, cycles.filter_width = "CPU", _SAMPLES, 0, 1.2
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    world.cycles.sampling_method = "NONE"  # Leaves every light sample for the sun, which halves the noise.
    return scene


def _render(scene: Scene, made: list[Any], path: str | Path) -> None:
    before = {*bpy.data.images}
    try:
        with replacing(path) as temporary:
            temporary.touch()  # Fail before the render if the place is not writable.
            bpy.ops.render.render(scene=scene.name)
            result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
            result.save_render(str(temporary), scene=scene)
    finally:
        made.extend({*bpy.data.images} - before)


def _tile(made: list[Any], radius: float) -> Mesh:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    mesh = bpy.data.meshes.new(".Floor")
    made.append(mesh)
    outline = stacked(np.cos(angles), np.sin(angles), 0.0) * radius
    mesh.from_pydata(outline.tolist(), [], [list(range(len(angles)))])
    mesh.materials.append(_material(made, (0.36, 0.39, 0.45)))
    return mesh


def _material(made: list[Any], colour: Sequence[float], flat: bool = False) -> Any:
    material: Any = new_material(".Strips", colour, roughness=1.0)
    made.append(material)
    if flat:
        shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
        shader.inputs["Specular IOR Level"].default_value = 0.0
    return material


def _matrix(axes: np.ndarray, origin: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes, origin
    return matrix
