"""Uses Blender's window as a person does: by pointer and keys. Positions are window pixels from the bottom left."""

import os
import struct
import time
import types
from pathlib import Path

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter import redraws
from blendspace.blender_addon.cache import timers
from blendspace.blender_addon.editing.selection import active_rig, active_space
from blendspace.blender_addon.overlay import jobs
from blendspace.blender_addon.overlay.editor import editor_in
from blendspace.blender_addon.overlay.feet import chart_in
from mathutils import Euler
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SCREENSHOTS = ROOT / "build" / "screenshots" / "{}.{}".format(*bpy.app.version)
TAB = "Blend Spaces"


@types.coroutine
def turns(count=2):
    """Let Blender go round its loop: once to handle what was sent, and once more to have drawn the result."""
    for _ in range(count):
        yield


class Driver:
    """Holds no reference to Blender's data, which undo and loading free."""

    pointer = (0, 0)
    clicks = 0

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    @property
    def area(self):
        return max((area for area in self.window.screen.areas if area.type == "VIEW_3D"), key=lambda area: area.width)

    def region(self, kind="WINDOW", area=None):
        return [region for region in (area or self.area).regions if region.type == kind][-1]

    def over(self, kind="WINDOW", area=None):
        return bpy.context.temp_override(window=self.window, area=area or self.area, region=self.region(kind, area))

    @property
    def rig(self):
        return active_rig(bpy.context)

    @property
    def space(self):
        return active_space(bpy.context)

    @property
    def request(self):
        return [axis.value for axis in self.space.axes]

    def pose(self):
        """Return the (bones, 4, 4) world matrices that the viewport shows."""
        rig = self.rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        return np.array([rig.matrix_world @ bone.matrix for bone in rig.pose.bones])

    def graph(self, area=None):
        with self.over(area=area):
            editor = editor_in(bpy.context)
        return editor and editor.plot

    def on_window(self, pixel, area=None):
        return np.add(pixel, (self.region(area=area).x, self.region(area=area).y))

    def at(self, *values, area=None):
        """Return where the graph has a position, given in the units of files."""
        graph = self.graph(area)
        position = np.multiply(values, [axis.kind.in_core for axis in graph.model.space.axes])
        return self.on_window(graph.chart.pixels(position), area)

    def example(self, name):
        graph = self.graph()
        return self.on_window(graph.points[[mark.name for mark in graph.model.marks].index(name)])

    def button(self, name):
        return self.on_window(next(box for known, _, box in self.graph().frame.buttons if known == name).centre)

    def chart(self):
        with self.over():
            return chart_in(bpy.context, editor_in(bpy.context))

    def graph_box(self, margin=0):
        box = self.graph().frame.box.inset(-margin)
        return (*self.on_window(box[:2]), *self.on_window(box[2:]))

    async def until(self, condition, seconds=45):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            await turns(1)
        await turns()

    async def settle(self):
        """Wait for the add-on to have nothing left to do."""
        await turns(3)
        await self.until(lambda: timers.is_idle() and not jobs.is_busy())

    async def new_file(self, scale=1.0):
        await self.pause()
        bpy.context.preferences.view.ui_scale = scale
        bpy.ops.wm.read_homefile(load_ui=True)
        await turns(3)
        bpy.data.batch_remove([bpy.data.objects["Cube"]])
        bpy.context.scene.render.fps = 30
        # Drawing is done in software here, and these take most of its time.
        overlay = self.area.spaces.active.overlay
        overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_outline_selected = False
        self.look(at=(-0.3, -0.2, 0.9), distance=5.0)

    async def open(self, path, load_ui=True):
        await self.pause()
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=load_ui)
        await self.move((self.area.x + self.area.width - 60, self.area.y + 40))
        await self.settle()

    async def demo(self, space="Locomotion", scale=1.0):
        """Start from a file with the demo character, previewing `space`."""
        saved = Path(os.environ["BLENDER_USER_RESOURCES"], "demo.blend")
        if not saved.exists():
            await self.new_file()
            with self.over():
                bpy.ops.blendspace.add_demo()
            bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True)
        bpy.context.preferences.view.ui_scale = scale
        await self.open(saved)
        api.set_preview(api.find_space(space))
        await self.checkpoint()

    async def checkpoint(self):
        """Make what a test has set up by script a step that undo comes back to."""
        with self.over():
            bpy.ops.ed.undo_push(message="Set up")
        redraws.request()
        await self.settle()

    def look(self, at, distance, tilt=76, turn=28):
        view = self.area.spaces.active.region_3d
        view.view_location, view.view_distance = at, distance
        view.view_rotation = Euler(np.radians([tilt, 0, turn])).to_quaternion()

    async def play(self):
        with self.over():
            bpy.ops.screen.animation_play()
        await self.frames(2)

    async def pause(self):
        if self.window.screen.is_animation_playing:
            with self.over():
                bpy.ops.screen.animation_cancel(restore_frame=False)
            await turns()

    async def frames(self, count):
        for _ in range(count):
            before = bpy.context.scene.frame_current
            await self.until(lambda before=before: bpy.context.scene.frame_current != before)

    async def send(self, kind, value, **held):
        self.clicks += (kind, value) == ("LEFTMOUSE", "PRESS")
        self.window.event_simulate(kind, value, x=self.pointer[0], y=self.pointer[1], **held)
        await turns()

    async def move(self, to, **held):
        self.pointer = (round(to[0]), round(to[1]))
        await self.send("MOUSEMOVE", "NOTHING", **held)

    async def key(self, kind, **held):
        await self.send(kind, "PRESS", **held)
        await self.send(kind, "RELEASE", **held)

    async def type(self, text):
        for letter in text:
            self.window.event_simulate("A", "PRESS", unicode=letter, x=self.pointer[0], y=self.pointer[1])
        await self.send("A", "RELEASE")

    async def click(self, at, button="LEFTMOUSE", **held):
        await self.move(at)
        await self.key(button, **held)

    async def press(self, at):
        await self.move(at)
        await self.send("LEFTMOUSE", "PRESS")

    async def glide(self, to, steps=2, **held):
        for point in np.linspace(self.pointer, to, steps + 1)[1:]:
            await self.move(point, **held)

    async def release(self):
        await self.send("LEFTMOUSE", "RELEASE")

    async def drag(self, start, end, steps=1, **held):
        await self.press(start)
        await self.glide(end, steps, **held)
        await self.release()

    async def undo(self):
        await self.key("Z", ctrl=True)
        await self.settle()

    async def redo(self):
        await self.key("Z", ctrl=True, shift=True)
        await self.settle()

    async def sidebar(self, tab=TAB):
        self.area.spaces.active.show_region_ui = True
        await self.until(
            lambda: self.region("UI").width > 1 and self.region("UI").active_panel_category != "UNSUPPORTED"
        )
        self.region("UI").active_panel_category = tab
        self.area.tag_redraw()
        await turns(3)

    async def open_tab(self, tab):
        """Click down the sidebar's tabs, whose places Blender does not tell, until `tab` is open."""
        region = self.region("UI")
        for y in range(region.y + region.height - 150, region.y, -40):
            await self.click((region.x + region.width - 10, y))
            if self.region("UI").active_panel_category == tab:
                return
        raise AssertionError(f"the sidebar has no tab {tab}")

    async def find(self, name, across=0.25, below=None):
        """Return where the sidebar has the button for an operator or property, found by pointing at each row."""
        region = self.region("UI")
        for y in range(min(region.y + region.height - 30, below or 10_000), region.y, -16):
            await self.move((region.x + across * region.width, y))
            if name == self._pointed_at():
                return self.pointer
        raise AssertionError(f"the sidebar has no {name}")

    def _pointed_at(self):
        with self.over("UI"):
            if bpy.ops.ui.copy_python_command_button.poll():
                bpy.ops.ui.copy_python_command_button()
                return bpy.context.window_manager.clipboard.removeprefix("bpy.ops.").partition("(")[0]
            return bpy.context.property[1].rpartition(".")[2] if bpy.context.property else ""

    async def picture(self, box=None):
        """Return the display, or its (left, bottom, right, top) `box`. Blender's own screenshots are black."""
        await turns(3)
        raw = Path(os.environ["FRAME_BUFFER"]).read_bytes()
        header = struct.unpack(">25I", raw[:100])
        width, height, stride = header[4], header[5], header[12]
        pixels = np.frombuffer(raw, np.uint8, height * stride, header[0] + 12 * header[19]).reshape(height, -1, 4)
        image = Image.fromarray(pixels[:, :width, 2::-1].copy())
        return image.crop((box[0], height - box[3], box[2], height - box[1])) if box else image

    async def screenshot(self, name, box=None):
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)
        image = await self.picture(box)
        image.save(SCREENSHOTS / f"{name}.png", compress_level=3)
        return image
