"""Print the figures of "Speed" in docs/performance.md: CPU time against Blender's own route, in one run.

    make bench-nla ARGS="quaternius playing"      rigs and parts to measure; with none of either, all of them
    make bench-nla ARGS=retargeting

It needs the rigs in ../shared/data. The two sides of a ratio take turns, and each figure is the median of its rounds.
`make bench` holds it to one core: on more, Blender's threads spin while they wait, which flatters every ratio.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import blendspace
import bpy
import gpu
import numpy as np
import speed_nla as nla
from blendspace.blender_addon import api, cache, preview
from blendspace.blender_addon.overlay.stage import shaders
from blendspace.core.analysis.axes import to_query
from blendspace.core.space.mixing import mix_poses
from blendspace.core.view.crowd import Crowd, blended_figures
from speed_retargeting import Pair

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ROUNDS = int(os.environ.get("ROUNDS", 9))
FRAMES = 250


class Case:
    """A space on a rig without meshes, and a grid of points in it."""

    def __init__(self, space: Any, counts: list[int]) -> None:
        self.space, self.rig = space, space.id_data
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != self.rig and obj != self.rig.parent])
        nla.clear_strips(self.rig)
        self.points = api.grid(space, counts)
        self.blends = [api.evaluate(space, point) for point in self.points]
        self.clips = {
            example["name"]: (stored.action, *range_of(stored))
            for example, stored in zip(api.describe(space)["examples"], space.examples, strict=True)
        }
        # The point whose number of clips is the grid's median, nearest its middle.
        clips = int(median(len(blend["weights"]) for blend in self.blends))
        self.typical = min(
            range(len(self.points)), key=lambda i: (abs(len(self.blends[i]["weights"]) - clips), abs(i - 55))
        )
        with scratch_actions():
            action = bpy.data.actions[api.bake(space, self.points[0])["actions"][0]["name"]]
            self.channels = {(curve.data_path, curve.array_index) for curve in nla.curves_of(action)}
        nla.select_bones(self.rig, {path.split('"')[1] for path, _ in self.channels})


def range_of(example: Any) -> tuple[float, float]:
    return (example.frame_start, example.frame_end) if example.use_frame_range else example.action.frame_range[:]


def quaternius() -> Case:
    patterns = ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop", "Sprint_Loop"]
    loaded = api.load_inputs([DATA / "rig_quaternius_ual"], patterns=patterns, fps=30)
    return Case(api.new_space(loaded.rig, loaded.actions, ["speed"]), [100])


def o3de() -> Case:
    loaded = api.load_inputs([DATA / "o3de_root_motion"], patterns=["Jog1", "Run1", "Walk1"], fps=30)
    return Case(api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"], cycles=True), [10, 10])


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """Return the milliseconds of CPU time that `work` takes, on all threads."""
    start = time.process_time()
    work(*arguments, **options)
    return 1000 * (time.process_time() - start)


@contextmanager
def scratch_actions() -> Iterator[None]:
    before = set(bpy.data.actions)
    yield
    bpy.data.batch_remove(set(bpy.data.actions) - before)


def nla_bake(case: Case, index: int) -> float:
    """Return the time of `nla.bake` alone: laying out its strips is not counted, nor are the add-on's handlers."""
    with scratch_actions(), without_handlers():
        nla.stack_strips(case.rig, case.clips, case.blends[index])
        bpy.context.view_layer.update()
        spent = timed(nla.bake_strips, case.blends[index]["frames"], nla.usual_kinds(case.channels))
        baked = {(curve.data_path, curve.array_index) for curve in nla.curves_of(case.rig.animation_data.action)}
        assert baked <= case.channels, "Blender must not have more channels to key."
        nla.clear_strips(case.rig)
    return spent


def grid(case: Case) -> None:
    rounds = []
    for turn in range(ROUNDS):
        sample = [10 * row + (row + 2 * turn) % 10 for row in range(10)]  # A new diagonal of the grid.
        theirs = np.mean([nla_bake(case, index) for index in sample])
        with scratch_actions():
            loose = timed(api.bake, case.space, case.points, foot_lock=False) / 100
            made = [action for action in bpy.data.actions if action.name.startswith(case.space.name)]
            keys = [nla.keys_of(made[index]) for index in sample]
            floor = np.mean([timed(nla.write_keys, one) for one in keys])
        with scratch_actions():
            locked = timed(api.bake, case.space, case.points, foot_lock=True) / 100
        rounds.append((theirs, loose, locked, floor))
    theirs, loose, locked, floor = np.transpose(rounds)
    report("nla.bake, an action", theirs)
    report(f"only writing {len(keys[0])} curves", floor)
    for title, ours in (("grid, no foot lock", loose), ("grid, foot lock", locked)):
        report(
            title,
            ours,
            f"{spread(theirs / ours)} times faster (goal 10); {median(ours / floor):.2f} of only writing",
        )


def cold(case: Case) -> None:
    point, blend = case.points[case.typical], case.blends[case.typical]
    unused = [
        example for example, name in zip(case.space.examples, case.clips, strict=True) if name not in blend["weights"]
    ]
    rounds = []
    for _ in range(ROUNDS):
        whole = cold_bake(case, point)
        with muted(unused):
            same = cold_bake(case, point)
        rounds.append((nla_bake(case, case.typical), same, whole))
    theirs, same, whole = np.transpose(rounds)
    report("nla.bake, one blend", theirs)
    report(f"cold, its {len(blend['weights'])} clips", same, f"{spread(same / theirs)} of nla.bake (goal 1)")
    report(f"cold, all {len(case.clips)} examples", whole, f"{spread(whole / theirs)} of nla.bake (goal 1)")


def cold_bake(case: Case, point: dict[str, float]) -> float:
    cache.forget(case.space)
    with scratch_actions():
        return timed(api.bake, case.space, point)


@contextmanager
def muted(examples: list[Any]) -> Iterator[None]:
    for example in examples:
        example.mute = True
    yield
    for example in examples:
        example.mute = False


def playing(case: Case) -> None:
    point, blend = case.points[case.typical], case.blends[case.typical]
    rounds = []
    for _ in range(ROUNDS):
        nla.stack_strips(case.rig, case.clips, blend, cycles=FRAMES // blend["frames"] + 1)
        with without_handlers():
            strips = frame_time()
        nla.clear_strips(case.rig)
        api.set_request(case.space, point)
        api.set_preview(case.space, in_place=False)
        shown = frame_time()
        steps = [timed(scrub, case.space, one) for one in case.points]
        preview.let_go()
        api.set_preview(case.space, False)
        rounds.append((strips, shown, np.mean(steps)))
    strips, shown, step = np.transpose(rounds)
    report(f"a frame of {len(blend['weights'])} NLA strips", strips)
    report("a frame of the preview", shown, f"{spread(shown / strips)} NLA frames (goal 1)")
    report("a scrub step", step, f"{spread(step / strips)} NLA frames (goal 4)")


def stage(case: Case) -> None:
    """Time making 100 figures, and posing 10,000 in the compute shader and in numpy, on whatever GPU there is."""
    if not hasattr(gpu, "init"):
        return
    gpu.init()
    built, figures = cache.compiled(case.space), []
    queries = np.array([to_query(built.axes, point) for point in case.points])
    making = timed(lambda: figures.extend(blended_figures(built, built.blends(queries))))
    report("making 100 figures", [making])
    crowd = Crowd(built, figures * 100, np.flatnonzero(built.keyed.any(axis=1)), posed=False)
    rounds = []
    for turn in range(4):  # The first compiles and uploads.
        start = time.perf_counter()
        shaders.skinning(crowd, turn / 4, 0.0).read()
        rounds.append(1000 * (time.perf_counter() - start))
    about = f"{len(crowd.nodes)} joints, wall time on {gpu.platform.renderer_get()}"
    report("posing 10,000, shader", rounds[1:], about)
    unwarped = [blend.parts for blend in built.unwarped.blends(queries)]
    cycles = (mix_poses(parts, built.skeleton.rest, built.keyed, built.clip_set.legs) for parts in unwarped)
    frames = sum(len(parts[0].frames) for parts in unwarped)
    blending = timed(lambda: [built.skeleton.world(pose, crowd.nodes.tolist()) for pose in cycles])
    report("posing 10,000, numpy", [blending * crowd.count / frames], "a cycle's frames at a time")


def idle(case: Case) -> None:
    """Time the add-on's handlers with the preview off, once a space and a node graph have been used."""
    api.set_preview(case.space)
    api.set_preview(case.space, False)
    added_time(case, "a space")
    api.new_graph(case.rig)
    api.preview_graph(case.rig)
    api.preview_graph(case.rig, False)
    added_time(case, "a graph")


def added_time(case: Case, used: str) -> None:
    nla.stack_strips(case.rig, case.clips, case.blends[case.typical], cycles=FRAMES)
    rounds = []
    for _ in range(ROUNDS):
        with without_handlers():
            bare = frame_time(), edit_time(case.rig)
        rounds.append((*bare, frame_time(), edit_time(case.rig)))
    nla.clear_strips(case.rig)
    frame, edit, our_frame, our_edit = np.transpose(rounds)
    report(
        f"a frame, {used} off",
        our_frame,
        f"{median(our_frame - frame):+.3f} ms, {spread(our_frame / frame)} of no handlers",
    )
    report(
        f"an edit, {used} off", our_edit, f"{median(our_edit - edit):+.3f} ms, {spread(our_edit / edit)} of no handlers"
    )


def retargeting() -> None:
    pair = Pair(DATA)
    print(f"\nretargeting, Blender {bpy.app.version_string}: {len(pair.pairs)} bones of CMU's on to Quaternius's")
    for title, rounds, goal, theirs, ours in [
        ("a take, found, no lock", ROUNDS, 5, pair.theirs_one, pair.ours_found),
        (f"{len(pair.files)} takes, all on", 3, 2, pair.theirs_all, pair.ours_all),
        ("the same, from their files", 3, 2, pair.theirs_from_files, pair.ours_from_files),
    ]:
        times = []
        for _ in range(rounds):
            with scratch_actions(), without_handlers():
                baked = timed(theirs)
            with scratch_actions():
                times.append((baked, timed(ours)))
        baked, spent = np.transpose(times)
        report(
            title, spent, f"{spread(baked / spent)} times faster than {median(baked):.0f} ms of nla.bake (goal {goal})"
        )


def frame_time() -> float:
    """The mean, since the preview works out several frames at a time."""
    return timed(lambda: [bpy.context.scene.frame_set(frame) for frame in range(FRAMES)]) / FRAMES


def edit_time(rig: Any) -> float:
    def edit() -> None:
        rig.update_tag()
        bpy.context.view_layer.update()

    return median(timed(edit) for _ in range(FRAMES))


def scrub(space: Any, point: dict[str, float]) -> None:
    """Do what one step of a drag on the graph does."""
    preview.hold(space, list(point.values()))
    bpy.context.view_layer.update()


@contextmanager
def without_handlers() -> Iterator[None]:
    lists = [found for found in bpy.app.handlers if isinstance(found, list)]
    kept = [list(found) for found in lists]
    for found in lists:
        found[:] = [handler for handler in found if not handler.__module__.startswith("blendspace")]
    yield
    for found, handlers in zip(lists, kept, strict=True):
        found[:] = handlers


def report(title: str, milliseconds: np.ndarray, ratio: str = "") -> None:
    print(f"  {title:28}{median(milliseconds):9.2f} ms   {ratio}", flush=True)


def spread(ratios: np.ndarray) -> str:
    """Return the median, and the quartiles."""
    return "{:.2f} ({:.2f} to {:.2f})".format(*np.quantile(ratios, [0.5, 0.25, 0.75]))


def chosen(options: list[Any]) -> list[Any]:
    return [option for option in options if option.__name__ in sys.argv[1:]] or options


if __name__ == "__main__":
    blendspace.register()
    for load in chosen([quaternius, o3de, retargeting]):
        if load is retargeting:
            retargeting()
            continue
        case = load()
        clips, frames = np.mean([(len(blend["weights"]), blend["frames"]) for blend in case.blends], axis=0)
        print(
            f"\n{load.__name__}, Blender {bpy.app.version_string}: {len(case.rig.pose.bones)} bones, "
            f"{len(case.clips)} examples; a blend has {clips:.1f} clips and {frames:.0f} frames"
        )
        for part in chosen([grid, cold, playing, stage, idle]):
            part(case)
    sys.stdout.flush()
    os._exit(0)  # Some bpy wheels hang or crash while Python shuts down.
