"""The demo scene's set: an island of grass, cave and mud, with a path round it, a wind arrow and a light."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object, Scene

from ...core.demo.scene import GROUNDS, on_oval
from ...core.maths.vectors import stacked
from ..adapter.rig import metres_per_unit
from .mesh import new_material, new_mesh, new_world, shader_inputs

_COLOURS = {"Grass": (0.13, 0.3, 0.07), "Cave": (0.2, 0.21, 0.25), "Mud": (0.14, 0.075, 0.035)}
_START = 222.0  # degrees round the oval
_BAND = -1.5, 1.7  # metres outside the path, between which the ground changes
_STEP = 5.0  # degrees between the ground's spokes


@dataclass(frozen=True)
class Set:
    ground: Object
    path: Object
    wind: Object
    light: Object
    materials: dict[str, Material]  # by the names of `GROUNDS`


def add_set(scene: Scene, rig: Object) -> Set:
    """Add the set round the origin. The scene gets a camera that follows `rig`, and a sky if it has none."""
    stage = _Stage(scene)
    materials = {name: new_material(name, colour, 0.4 if name == "Mud" else 0.95) for name, colour in _COLOURS.items()}
    _add_rocks(stage)
    _add_plants(stage)
    _add_camera_and_sun(stage, rig)
    return Set(_ground(stage, materials), _path(stage), _arrow(stage), _wisp(stage), materials)


class _Stage:
    """Takes metres, and puts what it makes in a collection of its own."""

    def __init__(self, scene: Scene) -> None:
        self.scene: Any = scene
        self.units, self.random = 1 / metres_per_unit(scene), np.random.default_rng(7)
        self._collection = bpy.data.collections.new("Demo Scene")
        scene.collection.children.link(self._collection)

    def add(self, name: str, data: Any, place: Any = (0, 0, 0), degrees: Any = (0, 0, 0)) -> Any:
        obj = bpy.data.objects.new(name, data)
        obj.location, obj.rotation_euler = np.multiply(place, self.units).tolist(), np.radians(degrees).tolist()
        self._collection.objects.link(obj)
        return obj

    def add_mesh(self, name: str, points: np.ndarray, faces: np.ndarray, material: Material, *placing: Any) -> Object:
        return self.add(name, new_mesh(name, points * self.units, faces.tolist(), [material]), *placing)


def _quads(rows: int, columns: int) -> np.ndarray:
    corners = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    return corners[:, None] + [0, 1, columns + 1, columns]


def _ground(stage: _Stage, materials: dict[str, Material]) -> Object:
    angles = np.arange(0, 360 + _STEP, _STEP)
    points = on_oval(angles[:, None], np.array([0.0, _BAND[0], 0.0, _BAND[1], 3.2, 3.3]))
    points[:, 0] = 0.0
    points[:, -1, 2] = -0.5
    points[:-1, [1, 3], :2] += stage.random.normal(0, 0.09, (len(angles) - 1, 2, 2))
    points[-1] = points[0]
    slots = np.zeros((len(angles) - 1, points.shape[1] - 1), int)
    for slot, (first, last) in enumerate(GROUNDS.values()):
        slots[(angles[:-1] >= first) & (angles[:-1] < last), 1:3] = slot
    slots[:, -1] = list(GROUNDS).index("Mud")
    # The spokes share their point in the middle, and the last is the first.
    welded, numbers = np.unique(points.reshape(-1, 3), axis=0, return_inverse=True)
    faces = (list(dict.fromkeys(quad)) for quad in numbers.ravel()[_quads(*points.shape[:2])].tolist())
    mesh = new_mesh("Ground", welded * stage.units, faces, [materials[name] for name in GROUNDS], slots)
    return stage.add("Ground", mesh)


def _path(stage: _Stage) -> Object:
    curve: Any = bpy.data.curves.new("Path", "CURVE")
    curve.dimensions = "3D"
    spline, angles = curve.splines.new("BEZIER"), _START + np.arange(0.0, 360.0, 45.0)
    spline.bezier_points.add(len(angles) - 1)
    spline.use_cyclic_u = True
    reach = 4 / 3 * np.tan(np.radians(45 / 4))  # The handle that makes a Bezier arc round.
    for point, place, along in zip(spline.bezier_points, on_oval(angles), on_oval(angles + 90) * reach, strict=True):
        point.co, point.handle_left, point.handle_right = (
            np.array([place, place - along, place + along]) * stage.units
        ).tolist()
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    return stage.add("Path", curve)


def _lathed(profile: Sequence[tuple[float, float]], sides: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the points and faces of (radius, height) pairs, from the bottom up, spun about Z."""
    (radius, height), angles = np.array(profile).T[:, :, None], np.linspace(0, 2 * np.pi, sides + 1)
    points = stacked(radius * np.cos(angles), radius * np.sin(angles), height)
    return points.reshape(-1, 3), _quads(len(profile), sides + 1)


def _add_rocks(stage: _Stage) -> None:
    """The cave is a wall and a roof, cut away on the camera's side."""
    first, last = GROUNDS["Cave"]
    angles = np.linspace(first + 4, last - 4, 17)
    section = [(1.5, -0.1), (1.55, 0.9), (1.3, 1.9), (0.6, 2.55), (-0.5, 2.75), (-1.1, 2.95), (-0.5, 3.35)]
    outwards, heights = np.array([*section, (0.9, 3.3), (2.1, 2.5), (2.7, 1.2), (2.9, -0.1)]).T
    points = on_oval(angles[:, None], outwards) + np.outer(heights, [0, 0, 1])
    points += stage.random.normal(0, 0.1, points.shape) * np.where(heights[:, None] > 0, 1, [1, 1, 0])
    rock, count = new_material("Rock", (0.17, 0.18, 0.22), 0.9), len(heights)
    ends = np.array([[side, side + 1, count - 2 - side, count - 1 - side] for side in range(count // 2)])
    quads = np.vstack([_quads(len(angles), count)[:, ::-1], ends, ends[:, ::-1] + count * (len(angles) - 1)])
    triangles = np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    stage.add_mesh("Cave", points, triangles, rock)

    places = on_oval(stage.random.uniform(first, GROUNDS["Mud"][1], 22), stage.random.choice([-1.45, 1.35], 22))
    sizes = stage.random.uniform(0.1, 0.26, (22, 1)) * stage.random.uniform(0.8, 1.3, (22, 3))
    stone, faces = _lathed([(0.8, -0.1), (1.0, 0.3), (0.6, 0.8), (0.0, 0.9)], 5)
    faces = np.vstack([faces + len(stone) * number for number in range(len(places))])
    stage.add_mesh("Stones", places[:, None] + stone * sizes[:, None], faces, rock)


def _add_plants(stage: _Stage) -> None:
    random, count = stage.random, 160
    verge = on_oval(random.uniform(*GROUNDS["Grass"], count), random.uniform(0.6, 2.9, count))
    middle = on_oval(random.uniform(0, 360, count), _BAND[0] - 0.2) * np.sqrt(random.uniform(0, 1, (count, 1)))
    roots = np.repeat(np.vstack([verge, middle]), 4, axis=0)
    across = random.normal(0, 0.02, roots.shape) * [1, 1, 0]
    tips = roots + random.normal((-0.07, 0, 0.17), 0.04, roots.shape)  # They bend with the wind.
    blades = np.stack([roots - across, roots + across, tips], axis=1)
    green = new_material("Blades", (0.22, 0.42, 0.09), 0.9)
    stage.add_mesh("Tufts", blades, np.arange(3 * len(roots)).reshape(-1, 3), green)


def _arrow(stage: _Stage) -> Object:
    """It points along its own -Y, which is forwards for an object."""
    points, faces = _lathed([(0, -0.9), (0.07, -0.9), (0.07, 0.3), (0.24, 0.3), (0, 0.9)], 12)
    blue = new_material("Wind", (0.55, 0.8, 0.95))
    return stage.add_mesh("Wind", points[:, [0, 2, 1]] * [1, -1, 1], faces, blue, (0, 0, 0.7), (0, 0, -90))


def _wisp(stage: _Stage) -> Object:
    """A ball of light, which hovers in the cave's mouth until it is taken."""
    angles = np.linspace(0, np.pi, 9)
    ball = _lathed(list(zip(0.06 * np.sin(angles), -0.06 * np.cos(angles), strict=True)), 12)
    glow = new_material("Wisp", (1.0, 0.9, 0.5))
    shader_inputs(glow)["Emission Color"].default_value = (1.0, 0.75, 0.35, 1.0)
    shader_inputs(glow)["Emission Strength"].default_value = 12.0
    place = on_oval(GROUNDS["Cave"][0] + 9, -0.55) + np.array([0, 0, 1.2])
    wisp = stage.add_mesh("Wisp", *ball, glow, place)
    wisp.visible_shadow = False
    light: Any = bpy.data.lights.new("Wisp Light", "POINT")
    light.color, light.energy, light.shadow_soft_size = (1.0, 0.68, 0.35), 70 * stage.units**2, 0.05 * stage.units
    stage.add("Wisp Light", light).parent = wisp
    return wisp


def _add_camera_and_sun(stage: _Stage, rig: Object) -> None:
    lens: Any = bpy.data.cameras.new("Demo Camera")
    lens.lens, lens.clip_start, lens.clip_end = 42.0, 0.1 * stage.units, 200 * stage.units
    camera = stage.scene.camera = stage.add("Demo Camera", lens, (0, -8.0, 3.0), (76, 0, 0))
    follow = camera.constraints.new("COPY_LOCATION")
    follow.target, follow.subtarget, follow.use_offset = rig, "root", True
    sun: Any = bpy.data.lights.new("Demo Sun", "SUN")
    sun.energy, sun.color, sun.angle = 3.5, (1.0, 0.95, 0.86), 0.1
    stage.add("Demo Sun", sun, (0, 0, 7), (-14, 24, 0))
    stage.scene.world = stage.scene.world or new_world("Demo Sky", (0.3, 0.42, 0.6))
