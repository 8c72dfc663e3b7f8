"""Print the "Size" table of docs/performance.md: CPU time and peak memory at the usual size, and at ten times it.

    make bench-size ARGS="examples take"      or with no ARGS, all of them

Each size runs in a process of its own, on clips that the demo generates. Memory is measured only on Linux.
"""

from __future__ import annotations

import ctypes
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import blendspace
import bpy
import numpy as np
from blendspace import panels
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.adapter import redraws
from blendspace.blender_addon.adapter.reading import Source, read_clips
from blendspace.blender_addon.adapter.rig import read_skeleton
from blendspace.blender_addon.adapter.writing import write_action
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.anim.pose import ROTATION
from blendspace.core.demo import FPS, DemoClip, demo_clips, styles
from blendspace.core.demo.catalogue import performed, whole_frames
from blendspace.core.demo.plan import cycle
from blendspace.core.maths import quat
from blendspace.core.space.space import BlendSpace
from blendspace.core.view.crowd import Crowd, blended_figures

AXES = ["speed", "turn_rate"]
GAITS = ["Idle", *(gait + side for gait in ("Walk", "Jog", "Run") for side in ("", "_Left", "_Right"))]
Steps = Iterator[tuple[str, Callable[[], object], int]]  # What is measured, and over how many calls.
_RESULT = "size: "


def examples(count: int) -> Steps:
    random = np.random.default_rng(0)
    gaits = [(styles.WALK, 1.0, 1.3), (styles.JOG, 0.73, 2.5), (styles.RUN, 0.67, 3.8)]

    def clip(index: int) -> DemoClip:
        style, seconds, speed = gaits[index % len(gaits)]
        plan = cycle(style, whole_frames(seconds, FPS), speed * random.uniform(0.75, 1.05), random.uniform(-60, 60))
        return performed(f"Gait {index}", plan, FPS)

    rig, actions = add_character(bpy.context.scene, lambda _: [clip(index) for index in range(count)])
    yield "`new_space`", lambda: api.new_space(rig, list(actions.values()), AXES), 1
    space = api.find_space()
    yield "`evaluate`", lambda: api.evaluate(space, {"speed": random.uniform(1, 4), "turn_rate": 10}), 20

    def move() -> None:
        api.set_position(space, 0, {"speed": random.uniform(1, 2)})
        api.evaluate(space)

    yield "move an example", move, 3
    yield "`bake` one", lambda: api.bake(space, {"speed": 2, "turn_rate": 10}), 3
    yield "`check` 5x5", lambda: api.check(space, grid=[5, 5]), 1
    yield "the stage's figures", lambda: staged(cache.compiled(space)), 1
    yield "`generate_faces`", lambda: api.generate_faces(space), 1
    api.evaluate(space)
    redraw_sidebar()
    yield "redraw every panel", redraw_sidebar, 10


def staged(space: BlendSpace) -> Crowd:
    figures = blended_figures(space, [space.alone(index) for index in range(len(space.clips))])
    return Crowd(space, figures, space.skeleton.body, posed=False)


def bakes(count: int) -> Steps:
    rig, actions = add_character(bpy.context.scene)
    space = api.new_space(rig, [actions[name] for name in GAITS], AXES)
    points = api.grid(space, [count // 10, 10])
    yield "`bake`", lambda: api.bake(space, points), 1
    yield "`bake` again, over those", lambda: api.bake(space, points), 1


def take(frames: int) -> Steps:
    rig, actions = add_character(bpy.context.scene)
    space = api.new_space(rig, [actions[name] for name in GAITS], AXES)
    point = {"speed": 1.6, "turn_rate": 15}
    cycles = frames // api.evaluate(space, point)["frames"] + 2
    action = bpy.data.actions[api.bake(space, point, cycles=cycles)["actions"][0]["name"]]
    action.frame_end, action.use_cyclic = frames + 7, False  # It stops in mid-stride, as raw takes do.
    api.remove_space(space)
    yield "read", lambda: read_clips(rig, [Source(action)]), 1
    yield "`analyze`", lambda: api.analyze(rig, [action]), 1
    yield "`new_space`", lambda: api.new_space(rig, [action], AXES, loop=True), 1
    yield "`find_cycles`", lambda: api.find_cycles(api.find_space()), 1


def bones(count: int) -> Steps:
    rig, actions = add_character(bpy.context.scene, lambda fps: [c for c in demo_clips(fps) if c.name in GAITS])
    keyed = _add_swaying_bones(rig, list(actions.values()), count)
    yield "`new_space`", lambda: api.new_space(rig, keyed, AXES), 1
    space = api.find_space()
    yield "`bake` 3x3", lambda: api.bake(space, api.grid(space, [3, 3])), 1
    yield "`check` 5x5", lambda: api.check(space, grid=[5, 5]), 1
    yield "start the preview", lambda: api.set_preview(space), 1
    scene = bpy.context.scene
    yield "play a frame", lambda: scene.frame_set(scene.frame_current + 1), 30


CASES = {"examples": (examples, 25), "bakes": (bakes, 100), "take": (take, 3000), "bones": (bones, 60)}


def _add_swaying_bones(rig: Any, actions: list[Any], count: int) -> list[Any]:
    """Hang chains of three from the head and hands until the rig has `count` bones. Return actions that key all."""
    own, holders = len(rig.data.bones), ("head", "hand.L", "hand.R")
    bpy.ops.object.mode_set(mode="EDIT")
    made = None
    for index in range(count - own):
        parent = made if index % 3 else rig.data.edit_bones[holders[index // 3 % 3]]
        made = rig.data.edit_bones.new(f"strand{index}")
        made.head, made.parent = parent.tail, parent
        made.tail = np.add(parent.tail, 0.02 * np.array([np.cos(index), np.sin(index), 0.3])).tolist()
    bpy.ops.object.mode_set(mode="OBJECT")
    skeleton, written = read_skeleton(rig), []
    added = [node for node, name in enumerate(skeleton.names) if name.startswith("strand")]
    for clip in read_clips(rig, [Source(action) for action in actions]):
        sway = 0.1 * np.sin(np.linspace(0, 2 * np.pi, len(clip))[:, None] + added)
        rotation, keyed = clip.pose.rotation.copy(), clip.keyed.copy()
        rotation[:, added] = quat.normalize(np.stack([np.ones_like(sway), sway, 0 * sway, 0 * sway], axis=-1))
        keyed[added, ROTATION] = True
        written.append(write_action(f"{clip.name} All", rig, skeleton, replace(clip.pose, rotation=rotation), keyed))
    return written


class _Layout:
    """Takes any drawing and does none, so what is timed is the add-on's share of a redraw. Every section is open."""

    def __getattr__(self, _: str) -> Any:
        return lambda *_, **__: self

    def __setattr__(self, name: str, value: Any) -> None:
        pass

    def panel(self, *_: Any, **__: Any) -> tuple[_Layout, _Layout]:
        return self, self

    def template_list(self, kind: str, _: str, data: Any, name: str, active: Any, index: str, **options: Any) -> None:
        if not hasattr(bpy.types, kind) or not kind.startswith("BLENDSPACE"):
            return
        listing = _unregistered(getattr(bpy.types, kind), filter_name="", bitflag_filter_item=1)
        listing.use_filter_sort_alpha = False
        if hasattr(listing, "filter_items"):
            listing.filter_items(_Context(), data, name)
        for row, item in enumerate(getattr(data, name)[: options.get("rows", 5)]):
            listing.draw_item(_Context(), self, data, item, 0, active, index, row)


class _Context:
    """Blender's context, as it is in a sidebar."""

    region = SimpleNamespace(width=280, type="UI")

    @property
    def area(self) -> Any:
        return next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")

    @property
    def space_data(self) -> Any:
        return self.area.spaces.active

    def __getattr__(self, name: str) -> Any:
        return getattr(bpy.context, name)


def _unregistered(kind: type, **values: Any) -> Any:
    """Return an object with the methods of a panel or a list. Only a window can make the real one."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("blendspace")]
    members = {name: value for base in ours for name, value in vars(base).items() if not name.startswith("__")}
    return type(kind.__name__, (), members | values)()


def redraw_sidebar() -> None:
    context = _Context()
    redraws.forget()  # In a window, a timer does.
    for kind in (kind for module in panels.MODULES for kind in module.CLASSES):
        in_sidebar = (getattr(kind, "bl_space_type", ""), getattr(kind, "bl_region_type", "")) == ("VIEW_3D", "UI")
        if in_sidebar and (not hasattr(kind, "poll") or kind.poll(context)):
            panel = _unregistered(kind, layout=_Layout())
            for name in ("draw_header", "draw_header_preset", "draw"):
                getattr(panel, name, lambda _: None)(context)


def _megabytes(field: str) -> float:
    with suppress(OSError):
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    return np.nan


def measure(work: Callable[[], object], calls: int) -> tuple[float, float]:
    """Return the CPU seconds of one call, and the most megabytes held above what was held before."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # Or what an earlier step freed would be used again unseen.
        Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    before, start = _megabytes("VmRSS"), time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - start) / calls, _megabytes("VmHWM") - before


def run_one(case: str, size: int) -> None:
    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = FPS
    print(_RESULT + json.dumps({label: measure(work, calls) for label, work, calls in CASES[case][0](size)}))


def in_a_process(case: str, size: int) -> dict[str, list[float]]:
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")  # Idle threads spin, and would count.
    words = [sys.executable, __file__, "--one", case, str(size)]
    said = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True, env=os.environ | threads).stdout
    return json.loads(said.rpartition(_RESULT)[2].partition("\n")[0])


def main(cases: list[str]) -> None:
    print("| Size | Step | Time, ms | Ratio | Peak memory, MB |\n|---|---|---|---|---|")
    for case in cases or CASES:
        usual = CASES[case][1]
        small, large = map(partial(in_a_process, case), (usual, 10 * usual))
        title = f"{usual:,} / {10 * usual:,} {'frames' if case == 'take' else case}"
        for label, (seconds, megabytes) in small.items():
            longer, more = large[label]
            times = " / ".join(f"{1000 * value:,.{int(value < 0.01)}f}" for value in (seconds, longer))
            print(
                f"| {title} | {label} | {times} | {longer / seconds:.1f} | {megabytes:.0f} / {more:.0f} |", flush=True
            )
            title = ""


if __name__ == "__main__":
    run_one(sys.argv[2], int(sys.argv[3])) if sys.argv[1:2] == ["--one"] else main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # Blender can hang as Python shuts down.
