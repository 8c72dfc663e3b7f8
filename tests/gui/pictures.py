"""Makes the pictures of the README and the manual, in docs/images: `make pictures`."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter import redraws
from driver import ROOT, Driver
from PIL import Image

IMAGES = ROOT / "docs" / "images"


def save(image, name):
    IMAGES.mkdir(exist_ok=True)
    image.save(IMAGES / name, optimize=True)


async def tidy(space="Locomotion"):
    ui = Driver()
    bpy.context.preferences.system.viewport_aa = "FXAA"
    await ui.demo(space)
    view = ui.area.spaces.active
    view.overlay.show_bones = view.overlay.show_cursor = view.overlay.show_text = view.overlay.show_extras = False
    view.overlay.show_object_origins = view.show_gizmo_navigate = view.show_region_tool_header = False
    view.overlay.show_floor, view.show_region_toolbar = True, False
    await ui.checkpoint()
    return ui


async def test_editor():
    ui = await tidy()
    with ui.over():
        bpy.ops.screen.screen_full_area()
    await ui.sidebar()
    api.generate_faces(ui.space)
    api.set_request(ui.space, {"speed": 3.2, "turn_rate": 25})
    ui.space.view.show_stage, ui.space.view.stage_size, ui.space.view.figure_size = True, 1.5, 0.26
    bpy.context.screen.blend_space_graph.size = (470, 440)
    bpy.context.scene.frame_set(6)
    ui.look(at=(1.25, 0, 0.3), distance=6.4, tilt=61, turn=-14)
    await ui.checkpoint()
    save(await ui.picture((2, 26, 1600, 946)), "editor.png")


async def test_rig():
    ui = await tidy()
    ui.rig.blend_spaces.show_profile, ui.space.view.show_path = True, False
    ui.area.spaces.active.show_region_ui = bpy.context.screen.blend_space_graph.show = False
    bpy.context.scene.frame_set(3)
    ui.look(at=(0.35, 0, 0.85), distance=4.4, tilt=78, turn=42)
    await ui.move((1010, 790))
    with ui.over():
        bpy.ops.wm.call_panel(name="BLENDSPACE_PT_rig", keep_open=True)
    save(await ui.picture((330, 250, 1230, 860)), "rig.png")
    await ui.key("ESC")


async def test_scrub():
    ui = await tidy()
    bpy.context.screen.blend_space_graph.size = (400, 370)
    bpy.context.screen.blend_space_graph.corner = (10, 230)
    ui.look(at=(0.3, -0.25, 0.72), distance=6.2, tilt=76, turn=-35)
    await ui.checkpoint()
    left, bottom, _, top = ui.graph_box(10)
    stops = np.array([(1.2, 0), (2.2, 45), (4.0, 25), (5.2, 0), (3.4, -42), (1.6, -25), (1.2, 0)])
    times = np.linspace(0, len(stops) - 1, 75, endpoint=False)
    route = np.column_stack([np.interp(times, range(len(stops)), values) for values in stops.T])
    route = np.mean([np.roll(route, shift, axis=0) for shift in range(-4, 5)], axis=0)
    # Keyed, so that every frame is there however slowly this machine draws.
    for number, (speed, turn_rate) in enumerate(route):
        bpy.context.scene.frame_set(2 * number)
        api.set_request(ui.space, {"speed": speed, "turn_rate": turn_rate})
        with ui.over():
            bpy.ops.blendspace.key_request()
    frames = []
    for number in range(len(route)):
        bpy.context.scene.frame_set(2 * number)
        redraws.request()
        frames.append(await ui.picture((left, bottom, left + 800, top)))
    palette = Image.fromarray(np.vstack(frames[::9])).quantize(128, Image.Quantize.MEDIANCUT, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / "scrub.gif", save_all=True, append_images=rest, duration=70, loop=0, optimize=True)


async def test_views():
    ui, tiles = await tidy("Strafe"), []

    async def add():
        await ui.checkpoint()
        tiles.append(await ui.picture(ui.graph_box()))

    ui.space.view.heat_map = "DOMINANT"
    await add()
    api.set_preview(api.find_space("Locomotion"))
    ui.space.view.heat_map = "stride_trim"
    await add()
    ui.space.view.heat_map = "NONE"
    api.generate_faces(ui.space)
    api.remove_faces(ui.space, ["Sprint", "Run", "Run_Right"])
    api.set_position(ui.space, "Walk_Left", {"speed": 1.9, "turn_rate": 38})
    api.set_request(ui.space, {"speed": 5.2, "turn_rate": 45})
    bpy.context.screen.blend_space_graph.mode = "EDIT"
    await add()
    save(Image.fromarray(np.hstack(tiles)), "views.png")
