"""Makes the pictures of the README and the manual, in docs/images: `make pictures`."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter import redraws
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.selection import play_action
from blendspace.core.demo import demo_clips
from dog import add_dog
from driver import ROOT, Driver
from mannequins import add, mannequin
from PIL import Image
from shots import add_curve, winding

IMAGES = ROOT / "docs" / "images"


def save(image, name):
    IMAGES.mkdir(exist_ok=True)
    image.save(IMAGES / name, optimize=True)


async def tidy(space="Locomotion"):
    ui = Driver()
    bpy.context.preferences.system.viewport_aa = "FXAA"
    await (ui.demo(space) if space else ui.new_file())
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
    api.set_request(ui.space, {"speed": 3.2, "turn_rate": 25})
    ui.space.view.show_stage, ui.space.view.stage_size, ui.space.view.figure_size = True, 2.5, 0.26
    bpy.context.screen.blend_space_graph.size = (470, 440)
    bpy.context.scene.frame_set(6)
    ui.look(at=(1.5, 0, 0.2), distance=7.0, tilt=61, turn=-14)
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


async def viewport(ui, name):
    await ui.move((ui.area.x + 700, ui.area.y + 20))
    await ui.settle()
    save(await ui.picture((ui.area.x, ui.area.y, ui.area.x + ui.area.width, ui.area.y + ui.area.height - 26)), name)


async def three_clips():
    ui = await tidy(None)
    with ui.over():
        add_character(bpy.context.scene, lambda fps: [c for c in demo_clips(fps) if c.name in ("Idle", "Walk", "Run")])
    await ui.sidebar()
    await ui.click(await ui.find("blendspace.add_preset"))
    await ui.settle()
    return ui


async def test_game_guide(tmp_path):
    ui = await three_clips()
    api.set_request(ui.space, {"speed": 2.2, "turn_rate": 45, "travel_angle": 40})
    bpy.context.scene.frame_set(5)
    ui.look(at=(0, -0.3, 0.6), distance=5.6, tilt=70, turn=10)
    await viewport(ui, "guide_set.png")

    api.set_request(ui.space, {"speed": 2.0, "turn_rate": 100, "travel_angle": 0})
    ui.space.picked_example = 1
    await ui.checkpoint()
    await ui.click(ui.on_window(ui.graph().pencil.centre))
    ui.look(at=(-0.2, 0, 0.9), distance=4.2, tilt=80, turn=10)
    await viewport(ui, "guide_edit.png")
    await ui.click(await ui.find("blendspace.finish_example"))

    api.export(ui.space, tmp_path / "game", "godot")
    api.bake(ui.space, [{"speed": 1}, {"speed": 3}, {"speed": 3, "turn_rate": 30}])
    bpy.data.actions["Locomotion Set_speed3_turn30_dir0_slope0"].pose_markers.new("Mine")
    ui.space.examples["Run"].playback_scale = 1.1
    await ui.checkpoint()
    _, y = await ui.find("blendspace.export_folder")
    await ui.click((ui.region("UI").x + 100, y - 97))  # Bakes and Exports, which Blender does not name.
    for _ in range(12):
        await ui.key("WHEELDOWNMOUSE")
    _, y = await ui.find("blendspace.export_folder")
    await ui.move((700, 600))
    side = ui.region("UI")
    save(await ui.picture((side.x, y - 290, side.x + side.width - 22, y + 46)), "guide_deliver.png")


async def test_footfalls():
    ui = await tidy()
    for name, frame in (("Walk", 11), ("Jog", 8), ("Run", 7)):
        bpy.data.actions[name].pose_markers.new("Breath").frame = frame
    await ui.click(ui.button("feet"))
    bpy.context.scene.frame_set(3)
    ui.look(at=(-0.3, -1.0, 0.4), distance=7.0, tilt=62, turn=40)
    await viewport(ui, "footfalls.png")


async def test_mocap_guide():
    ui = await tidy(None)
    with ui.over():
        actor = mannequin(lambda name: name.title().replace(".", "_"))
        actor.name, take = "Actor", add(actor, "Jog")
        rig, _ = add_character(bpy.context.scene, lambda fps: [c for c in demo_clips(fps) if c.name == "Idle"])
    (made,) = api.retarget(actor, [take], rig)["actions"]
    play_action(actor, take)
    play_action(rig, bpy.data.actions[made["name"]])
    actor.location.x, rig.show_in_front, ui.area.spaces.active.overlay.show_bones = -1.0, False, True
    bpy.context.view_layer.objects.active = rig
    bpy.context.scene.frame_set(3)
    ui.look(at=(0.1, -0.3, 0.85), distance=4.6, tilt=80, turn=20)
    await ui.move((1010, 790))
    with ui.over():
        bpy.ops.wm.call_panel(name="BLENDSPACE_PT_retargeting", keep_open=True)
    save(await ui.picture((230, 250, 1230, 900)), "guide_retarget.png")
    await ui.key("ESC")


async def test_creature_guide():
    ui = await tidy(None)
    with ui.over():
        add_dog()
    await ui.sidebar()
    header = (ui.region("UI").x + 60, ui.region("UI").y + ui.region("UI").height - 18)
    await ui.click(header)
    await ui.click(await ui.find("blendspace.read_rig"))
    ui.look(at=(0.1, 0.1, 0.4), distance=3.0, tilt=72, turn=55)
    await viewport(ui, "guide_creature.png")
    await ui.click(header)
    await ui.click(await ui.find("blendspace.add_preset"))
    await ui.settle()
    await ui.click(ui.button("feet"))
    api.set_request(ui.space, {"speed": 1.0, "turn_rate": 60})
    ui.look(at=(-0.1, -0.3, 0.3), distance=4.4, tilt=58, turn=35)
    await viewport(ui, "guide_gaits.png")


async def test_shot_guide():
    ui = await three_clips()
    path = ui.space.drive.path = add_curve(winding(16))
    path.data.bevel_depth, ui.space.drive.speed, bpy.context.screen.blend_space_graph.show = 0.015, 3.0, False
    _, y = await ui.find("blendspace.bake")
    await ui.click((ui.region("UI").x + 100, y - 83), ctrl=True)  # Animate a Shot, alone.
    await ui.click(await ui.find("blendspace.follow_curve"))
    await ui.settle()
    assert ui.rig.animation_data.action.name == "Locomotion Set_Path"
    bpy.context.scene.frame_set(62)
    ui.look(at=np.add(ui.pose()[0, :3, 3], (0.6, 0, 0.7)), distance=6.0, tilt=72, turn=-5)
    await viewport(ui, "guide_shot.png")


async def test_graph():
    ui = await tidy(None)
    with ui.over():
        bpy.ops.blendspace.add_demo_scene()
        bpy.ops.blendspace.edit_graph()
    await ui.settle()
    nodes = next(area for area in ui.window.screen.areas if area.ui_type == "BlendSpaceGraph")
    bpy.context.scene.frame_set(bpy.context.scene.frame_end * 2 // 5)
    ui.area.spaces.active.region_3d.view_perspective = "PERSP"
    ui.look(at=np.add(ui.pose()[0, :3, 3], (0, 0, 0.9)), distance=6.0, tilt=75, turn=20)
    await ui.move((nodes.x + 40, nodes.y + 40))
    for _ in range(7):
        await ui.key("WHEELUPMOUSE")
    await ui.settle()
    boxes = np.array([(area.x, area.y, area.x + area.width, area.y + area.height) for area in (ui.area, nodes)])
    save(await ui.picture((*boxes.min(axis=0)[:2], *boxes.max(axis=0)[2:])), "graph.png")
