"""Print the figures of docs/accuracy.md: bakes of real rigs and mocap, measured as Blender plays them.

    make accuracy ARGS="robot cmu"      or with no ARGS, all of them

It needs the data and the measuring tools in ../shared, which share no code with the add-on.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import blendspace
import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.editing.request_keys import key_request
from blendspace.core import fit_solver
from scipy.spatial import Delaunay

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path[:0] = [str(SHARED / "tools"), str(Path(__file__).resolve().parents[1] / "tests")]
import measure_motion  # noqa: E402
import score_solver  # noqa: E402
import shots as paths  # noqa: E402

QUERIES = 60
WALKING = 1.6  # m/s
BVH_LEGS = [[side + bone for bone in ("UpLeg", "Leg", "Foot", "ToeBase")] for side in ("Left", "Right")]
Legs = Sequence[Sequence[str]]  # hip, knee, ankle and toe bones; or only a toe


def solver() -> None:
    for name in ("speed_turn", "trajectory"):
        points = score_solver.load_points(name)
        report(name, score_solver.score(fit_solver(points).weights, points))


def demo() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    legs = [[f"{bone}.{side}" for bone in ("thigh", "shin", "foot", "toe")] for side in "LR"]
    bakes("demo", api.find_space("Locomotion", api.add_demo()), "root", "hips", legs)


def robot() -> None:
    loaded = api.load_inputs(
        [SHARED / "data" / "rig_godot_red_robot"], patterns=["Idle-cycle", "Walk-cycle", "Turn*t-cycle"]
    )
    feet = [[f"{side}-{limb}IK"] for limb in ("LEG", "ARM") for side in "LR"]
    bakes("robot", api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"]), "MASTER", "Body", feet)


def cmu() -> None:
    takes("cmu_16_speed_turn", 0.056444, ["16_08", "16_1[1-9]", "16_[2-5]?"], "Hips", "Hips", BVH_LEGS)


def accad() -> None:
    takes("accad_male1", 0.01, ["*Walk*", "*Run*"], "Hips", "Hips", BVH_LEGS)


def o3de() -> None:
    legs = [[f"{side}_{bone}_JNT" for bone in ("leg", "knee", "foot", "toe")] for side in "LR"]
    takes("o3de_root_motion", None, ["Accel*", "Jog*", "Run*", "Walk*"], "root", "C_pelvis_JNT", legs)


def in_place() -> None:
    for folder, scale, patterns in [
        ("rig_quaternius_ual", None, ["Walk_Loop", "Jog_Fwd_Loop", "Sprint_Loop"]),
        ("rig_kaykit_knight", None, ["Walking_*", "Running_*"]),
        ("rig_khronos_fox", 0.01, ["Walk", "Run"]),
    ]:
        loaded = api.load_inputs([SHARED / "data" / folder], scale=scale, patterns=patterns)
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
        print(f"\n{folder}: in place")
        for clip, action in zip(api.analyze(loaded.rig, loaded.actions)["clips"], loaded.actions, strict=True):
            space = api.new_space(loaded.rig, [action], ["speed"])
            figures = {"direction": round(clip["travel_angle"])}
            for label, lock in (("unlocked slide", False), ("slide", True)):
                name = api.bake(space, foot_lock=lock)["actions"][0]["name"]
                found = measure_motion.measure(loaded.rig, bpy.data.actions[name], clip["root"], clip["feet"])
                figures |= {"speed": found["speed"], label: round(found["slide"], 3)}
            report(action.name, figures)


def shots() -> None:
    def demo_space(preset: str) -> Any:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 30
        return api.add_preset(api.add_demo(), preset)

    print("\nshots: a winding 25 m curve")
    bones, space = ["root", "hips", "toe.L", "toe.R"], demo_space("speed_turn")
    for speed in (0.6, 1.8, 4.0):
        shot(f"demo at {speed}", space, bones, speed=speed)
    key_request(space, paths.IDLE_WALK_RUN_STOP)
    shot("demo idle, walk, run, stop", space, bones)
    shot("demo up a ramp", demo_space("speed_turn_slope"), bones, rise=1.6, speed=1.4)
    patterns = ["16_08", "16_1[1-9]", "16_[2-5]?"]
    loaded = api.load_inputs([SHARED / "data" / "cmu_16_speed_turn"], scale=0.056444, patterns=patterns, fps=30)
    space = api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"], cycles=True)
    for speed in (1.2, 1.8, 3.0):
        shot(f"cmu at {speed}", space, ["Hips", "Hips", "LeftToeBase", "RightToeBase"], speed=speed)

    print("\nshots: CPU seconds, with a new request on every frame")
    for length in (1_000, 10_000):
        space, scene = demo_space("speed_turn"), bpy.context.scene
        scene.frame_end, random = length, np.random.default_rng(0)
        api.set_preview(space, in_place=False)
        key_request(space, {f: {0: random.uniform(1, 4), 1: random.uniform(-30, 30)} for f in range(0, length + 1, 50)})
        frames, shown, clock = [length, *random.integers(1, length, 20).tolist()], [], [time.process_time()]
        for frame in frames:
            scene.frame_set(frame)
            shown.append(heads_now(space.id_data))
            clock.append(time.process_time())
        api.bake_timeline(space, assign=True)
        first, *later, bake = np.diff([*clock, time.process_time()])
        baked = [(scene.frame_set(frame), heads_now(space.id_data))[1] for frame in frames]
        apart = 1000 * np.abs(np.subtract(shown, baked)).max()
        report(f"{length} frames", {"first jump": first, "later jump": np.mean(later), "bake": bake, "apart mm": apart})


def shot(title: str, space: Any, bones: Sequence[str], rise: float = 0.0, speed: float | None = None) -> None:
    """`bones` are the root, the hips and the toes."""
    path, ground = paths.winding(), paths.add_ramp(rise) if rise else None
    (made,) = api.drive(space, paths.add_curve(path), speed=speed, ground=ground)["actions"]
    heads = paths.places(space.id_data, made["name"], bones)
    figures = {name: 100 * paths.off_path(heads[:, row], path).max() for row, name in enumerate(("root cm", "hips cm"))}
    figures["end cm"] = 100 * np.linalg.norm(heads[-1, 0, :2] - path[-1, :2])
    if speed:
        length = np.linalg.norm(np.diff(paths.winding(rise=rise), axis=0), axis=1).sum()
        figures["frames late"] = len(heads) - 1 - 30 * length / speed
    planted = partial(paths.planted_speed, fps=30, heights=lambda at: rise * paths.ramp(at[..., 1]))
    figures["planted m/s"] = planted(heads[:, 2:])[0]
    report(title, figures)


def heads_now(rig: Any) -> np.ndarray:
    posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([posed.matrix_world @ bone.head for bone in posed.pose.bones])


def takes(folder: str, scale: float | None, patterns: list[str], body: str, hips: str, legs: Legs) -> None:
    loaded = api.load_inputs([SHARED / "data" / folder], scale=scale, patterns=patterns)
    bakes(folder, api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"], cycles=True), body, hips, legs)


def bakes(title: str, space: Any, body: str, hips: str, legs: Legs) -> None:
    rig, examples = space.id_data, api.describe(space)["examples"]
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])

    def measured(action: Any) -> dict[str, float]:
        found = measure_motion.measure(rig, action, body, [leg[-1] for leg in legs])
        heads = dict(
            zip(
                rig.pose.bones.keys(),
                measure_motion.world_matrices(rig, action)[..., :3, 3].swapaxes(0, 1),
                strict=True,
            )
        )
        waves = np.abs(np.fft.rfft(heads[hips][:-1, 2])) * 4 / (len(heads[hips]) - 1)
        bends = [
            angle(heads[leg[1]] - heads[leg[0]], heads[leg[2]] - heads[leg[1]]).min() for leg in legs if len(leg) > 1
        ]
        return {**found, "bob": waves[2], "knee": min(bends, default=0.0)}

    # Each source is measured over the frames that its example uses. The file is never saved.
    sources = {}
    for example, stored in zip(examples, space.examples, strict=True):
        action = stored.action
        action.frame_start, action.frame_end = stored.frame_start, stored.frame_end
        action.use_frame_range, was = stored.use_frame_range, action.use_frame_range
        sources[example["name"]] = {**measured(action), "pace": example["position"]["speed"]}
        action.use_frame_range = was and stored.use_frame_range

    corners = np.array([list(example["position"].values()) for example in examples])
    box = np.random.default_rng(0).uniform(corners.min(axis=0), corners.max(axis=0), (20 * QUERIES, 2))
    points = [
        {"speed": speed, "turn_rate": turn} for speed, turn in box[Delaunay(corners).find_simplex(box) >= 0][:QUERIES]
    ]
    locked = api.bake(space, points)["actions"]
    loose = api.bake(space, points, foot_lock=False, names=[f"Loose{n}" for n in range(len(points))])["actions"]
    rows = []
    for one, other in zip(locked, loose, strict=True):
        found, unlocked = (measured(bpy.data.actions[baked["name"]]) for baked in (one, other))
        asked, parts = one["requested"], [(weight, sources[name]) for name, weight in one["weights"].items()]
        mean = {key: sum(weight * source[key] for weight, source in parts) for key in ("slide", "bob")}
        running = sum(weight for weight, source in parts if source["pace"] > 2)
        rows.append(
            {
                "speed error %": 100 * abs(found["speed"] / asked["speed"] - 1),
                "turn error deg/s": abs(found["turn_rate"] - asked["turn_rate"]),
                "seam mm": 1000 * found["seam"],
                "climb mm": 1000 * abs(found["climb"]),
                "stride trim %": 100 * abs(one["trim"]["stride"]),
                "walk_slide m/s": found["walk_slide"] if asked["speed"] < WALKING else np.nan,
                "slide m/s": found["slide"],
                "slide unlocked m/s": unlocked["slide"],
                "slide / allowed": found["slide"] / max(mean["slide"] / 2, 0.02),
                "jolt / unlocked": found["jolt"] / unlocked["jolt"],
                "below floor mm": 1000 * (min(source["floor"] for source in sources.values()) - found["floor"]),
                "knee past straightest deg": min(source["knee"] for source in sources.values()) - found["knee"],
                "mix bob lost %": 100 * (1 - found["bob"] / mean["bob"]) if 0.2 < running < 0.8 else np.nan,
                "mix bob lost unlocked %": 100 * (1 - unlocked["bob"] / mean["bob"]) if 0.2 < running < 0.8 else np.nan,
            }
        )
    print(f"\n{title}: {len(examples)} examples from {corners.min(axis=0).round(1)} to {corners.max(axis=0).round(1)}")
    for key in rows[0]:
        values = np.array([row[key] for row in rows if not np.isnan(row[key])])
        if len(values):
            report(key, {"median": np.median(values), "worst": values.max(), "bakes": len(values)})


def angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))


def report(title: str, figures: dict[str, Any]) -> None:
    print(f"  {title:28}", "  ".join(f"{name} {value:.3g}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    blendspace.register()
    parts: list[Callable[[], None]] = [solver, demo, robot, cmu, accad, o3de, in_place, shots]
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
    os._exit(0)  # Some bpy wheels hang or crash while Python shuts down.
