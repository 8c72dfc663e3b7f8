"""Render the README's first picture: the demo's idle, walk and run, beside what a locomotion set makes of them."""

import os
from math import radians
from pathlib import Path

import blendspace
import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter.reading import Source, read_clips
from blendspace.blender_addon.demo import picture
from blendspace.blender_addon.demo.mesh import new_material, new_mesh
from blendspace.blender_addon.demo.showcase import add_three_clip_set
from mathutils import Matrix

WIDE, HIGH, LEFT = 4.7, 2.6, 3.0  # Metres: a cell, and the column of the three clips.
# A label, a space, a request, the degrees that the character starts out turned by, and its figures' parts of the way.
MADE = [
    ("4 m/s, turning 65 deg/s", "Locomotion Set", {"speed": 4, "turn_rate": 65}, -20, [0, 0.27, 0.56, 0.83]),
    ("Sideways", "Locomotion Set", {"speed": 1.4, "travel_angle": 90}, 0, [0, 0.27, 0.52, 0.78]),
    ("Backwards", "Locomotion Set", {"speed": 1.2, "travel_angle": 180}, -90, [0, 0.29, 0.58, 0.87]),
    ("Uphill", "Locomotion Set", {"speed": 1.2, "slope": 13}, 90, [0, 0.29, 0.58, 0.87]),
    ("A slow walk", "Locomotion Set", {"speed": 0.5}, 90, [0, 0.8, 1.63, 2.4]),
    ("1.4 times the run", "Locomotion Set", {"speed": 5.6}, 90, [0, 0.17, 0.33, 0.5]),
    ("A start", "Idle to Move", {"speed": 4}, 90, [0, 0.48, 0.65, 0.8]),
    ("A stop", "Move to Idle", {"speed": 4}, 90, [0.06, 0.22, 0.39, 1]),
    ("A turn on the spot", "Step Rotation", {"turn_angle": 180}, -90, [0, 0.27, 0.45, 1]),
]


def main():
    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    rig = add_three_clip_set(bpy.context.scene)
    picture._ROW_PIXELS, picture._SAMPLES = 250, 48
    scene = picture._studio(LEFT + 3 * WIDE, 3 * HIGH + 0.1)
    ink = new_material("Ink", (0.02, 0.025, 0.035), 1.0)
    grounds = [new_material("Ground", colour, 1.0) for colour in ((0.36, 0.39, 0.45), (0.3, 0.42, 0.62))]

    def cell(label, action, left, width, row, turn, parts, made):
        top, depth = -0.1 - row * HIGH, (row - 3) * 14.0
        text = bpy.data.curves.new(label, "FONT")
        text.body, text.size = label, 0.21
        text.materials.append(ink)
        picture._add(
            scene, text, picture._seen_at(left + 0.2, top - 0.2, depth + 5) @ picture._CAMERA
        ).visible_shadow = False
        (clip,) = read_clips(rig, [Source(action)])
        for column, part in enumerate(parts):
            frame = round(part % 1 * (len(clip) - 1)) if part != 1 else len(clip) - 1
            place = picture._seen_at(left + width * (column + 0.6) / (len(parts) + 0.2), top - HIGH + 0.25, depth)
            climb = clip.world[:, 1, :3, 3] - clip.world[0, 1, :3, 3]
            slope = np.arctan2(climb[-1, 2], np.linalg.norm(climb[-1, :2]))
            rim = [(0.5 * np.cos(a), 0.5 * np.sin(a), 0) for a in np.linspace(0, 2 * np.pi, 48, endpoint=False)]
            tile = new_mesh("Tile", np.array(rim), [range(48)], [grounds[made]])
            picture._add(scene, tile, place @ Matrix.Rotation(-slope, 4, "Y"))
            facing = Matrix.Translation((0, 0, -climb[frame, 2])) @ Matrix.Rotation(radians(turn - 90), 4, "Z")
            picture._add_figure(scene, rig, clip, frame, place @ facing)

    for row, name in enumerate(("Idle", "Walk", "Run")):
        cell(f"You have: {name}", bpy.data.actions[name], 0, LEFT - 0.6, row, 90, [0.05, 0.3], 0)
    for number, (label, name, point, turn, parts) in enumerate(MADE):
        space = api.find_space(name, rig)
        action = bpy.data.actions[api.bake(space, point)["actions"][0]["name"]]
        cell(label, action, LEFT + number % 3 * WIDE, WIDE - 0.3, number // 3, turn, parts, 1)
    bpy.ops.render.render(scene=scene.name)
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    scene.render.image_settings.file_format, scene.render.image_settings.quality = "JPEG", 88
    result.save_render(str(Path(__file__).parents[1] / "docs" / "images" / "three_clips.jpg"), scene=scene)
    os._exit(0)


if __name__ == "__main__":
    main()
