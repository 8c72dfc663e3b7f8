"""Print the table of "Every feature" in docs/performance.md: CPU time through an operator, the API and a command.

    make bench-features ARGS="large table"      inputs and features to measure; with none of either, all of them

It needs the rigs in ../shared/data. Each feature starts from a file that has just been opened, so its time includes
reading and analysing the clips. A command's also includes starting Blender, opening and saving.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import blendspace
import bpy
import speed
import speed_nla as nla
from blendspace.blender_addon import api
from blendspace.blender_addon.editing.selection import select_only
from speed import DATA, timed

# Linux hands a process's peak memory down to its children, so a small one starts each command and measures it.
METER = """import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([code, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])"""
ONLY_OPENING = "import bpy, os; bpy.ops.wm.open_mainfile(filepath='space.blend'); os._exit(0)"
SPEED = 2.0  # m/s
ops = bpy.ops.blendspace


class Input(NamedTuple):
    path: Path
    clips: list[str]
    axes: list[str]
    grid: list[int]
    scale: float | None = None  # of raw takes


class Feature(NamedTuple):
    """Each function takes the space."""

    operator: Callable[[Any], object] | None
    call: Callable[[Any], object]
    command: str
    blender: Callable[[Any], float] | None = None  # returns the milliseconds of Blender's own route


INPUTS = {
    "small": Input(DATA / "rig_kaykit_knight", ["Idle", "Walking_A", "Running_A"], ["speed", "turn_rate"], [15, 15]),
    "large": Input(DATA / "o3de_inbetween_corpus", ["*"], ["speed", "turn_rate", "travel_angle"], [8, 7, 4], 0.01),
}


def features(source: Input) -> dict[str, Feature]:
    def build(_: Any) -> None:
        loaded = api.load_inputs([source.path], patterns=source.clips, scale=source.scale)
        api.build_space(loaded.rig, loaded.actions, axes=source.axes, cycles=bool(source.scale))

    def exporting(kind: str, out: str, operator: Any, blender: Any = None) -> Feature:
        return Feature(
            lambda _: operator(filepath=os.path.abspath(f"operator_{kind}.{out}"), format=kind),
            lambda space: api.export(space, f"api.{out}", format=kind, force=True),
            f"export space.blend --format {kind} --out command_{kind}.{out}",
            blender and (lambda space: blenders_export(space, blender, os.path.abspath(f"blender.{out}"))),
        )

    raw = f"--cycles --scale {source.scale}" if source.scale else ""
    building = f"build {source.path} --actions {' '.join(source.clips)} --axes {','.join(source.axes)} {raw}"
    return {
        "build": Feature(None, build, f"{building} --out space.blend", lambda _: blenders_import(source)),
        "bake": Feature(
            lambda _: ops.bake(), api.bake, f"bake space.blend --at speed={SPEED} --out one.blend", nla_bake
        ),
        "grid": Feature(
            lambda _: ops.bake_grid(),
            lambda space: api.bake(space, api.grid(space)),
            f"bake space.blend --grid {'x'.join(map(str, source.grid))} --out grid.blend",
            lambda space: nla_bake(space) * len(api.grid(space)),
        ),
        "check": Feature(lambda _: ops.check(), api.check, "check space.blend"),
        "shot": Feature(lambda _: ops.bake_timeline(), api.bake_timeline, "drive space.blend --out shot.blend"),
        "table": exporting("table", "json", ops.export),
        "glb": exporting("glb", "glb", ops.export_clips, bpy.ops.export_scene.gltf),
        "fbx": exporting("fbx", "fbx", ops.export_clips, bpy.ops.export_scene.fbx),
    }


def command(*words: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of a Python with these arguments."""
    done = subprocess.run([sys.executable, "-c", METER, sys.executable, *words], capture_output=True, text=True)
    code, seconds, peak = json.loads(done.stdout)
    assert code == 0 or (code == 1 and "check" in words), done.stderr
    return seconds, peak


def reopened(source: Input) -> Any:
    api.open_blend("space.blend")
    space = api.find_space()
    select_only(bpy.context, space.id_data)
    space.axes[0].value = SPEED
    for axis, count in zip(space.axes, source.grid, strict=True):
        axis.grid_points = count
    return space


def blenders_import(source: Input) -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    spent = sum(timed(bpy.ops.import_scene.gltf, filepath=str(path)) for path in source.path.glob("*.glb"))
    for path in source.path.glob("*.bvh"):
        spent += timed(bpy.ops.import_anim.bvh, filepath=str(path), global_scale=source.scale)
        bpy.data.objects.remove(bpy.context.object)  # Or each import would also play all the earlier ones.
    return spent


def nla_bake(space: Any) -> float:
    """Return the mean time of `nla.bake` over a few of the grid's blends."""
    case = speed.Case(space, [axis.grid_points for axis in space.axes])
    spent = [speed.nla_bake(case, index) for index in range(0, len(case.points), len(case.points) // 7)]
    return sum(spent) / len(spent)


def blenders_export(space: Any, exporter: Any, path: str) -> float:
    """Return its time for the character with a bake in place of each clip of the API's export."""
    rig, sources = space.id_data, list(bpy.data.actions)
    table = json.loads(Path("api.table.json").read_text(encoding="utf-8"))
    axes = [axis["name"] for axis in table["axes"]]
    points = [dict(zip(axes, example["position"], strict=True)) for example in table["examples"]]
    made = api.bake(space, points, names=[f"{number}" for number in range(len(points))])
    api.remove_space(space)
    bpy.data.batch_remove(sources)
    nla.clear_strips(rig)
    rig.animation_data.action = bpy.data.actions[made["actions"][0]["name"]]
    with speed.without_handlers():
        return timed(exporter, filepath=path)


def row(source: Input, feature: Feature) -> list[str]:
    seconds, peak = command("-m", "blendspace", *feature.command.split(), "--force")
    doors = [door and timed(door, reopened(source)) / 1000 for door in (feature.operator, feature.call)]
    theirs = feature.blender and feature.blender(reopened(source)) / 1000
    cells = [f"{value:.2f}" if value else "" for value in (*doors, seconds, theirs)]
    return [*cells, f"{peak / command('-c', ONLY_OPENING)[1]:.2f}"]


def main() -> None:
    blendspace.register()
    table = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Blender reports every file.
    print("| Input | Feature | Operator | API | Command | Blender | Memory |\n" + "|---" * 7 + "|", file=table)
    for size in set(INPUTS) & set(sys.argv) or INPUTS:
        source = INPUTS[size]
        every = features(source)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            names = [name for name in every if name in sys.argv] or list(every)
            if "build" not in names:
                command("-m", "blendspace", *every["build"].command.split())
            for name in names:
                print("|", " | ".join([size, name, *row(source, every[name])]), "|", file=table)


if __name__ == "__main__":
    main()
    os._exit(0)  # Some bpy wheels hang or crash while Python shuts down.
