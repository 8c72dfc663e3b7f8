"""Print the figures of docs/warping.md: warped bakes of an idle and straight gaits, measured as Blender plays them.

    make warping ARGS="demo knight"      or with no ARGS, all of them

It needs the data and the measuring tools in ../shared, which share no code with the add-on.
"""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import blendspace
import bpy
import numpy as np
from blendspace.blender_addon import api
from mathutils.bvhtree import BVHTree

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path.insert(0, str(SHARED / "tools"))
import measure_gait  # noqa: E402

AXES = ["speed", "turn_rate", "travel_angle", "slope"]
REQUESTS = 50
CMU_STRAIGHT = [f"16_{number}" for number in (15, 21, 35, 45)]
Point = dict[str, float]


class Character(NamedTuple):
    path: str
    clips: list[str]
    body: str  # the root, or else the hips
    head: str
    side: str  # the thigh, shin, foot, toe and upper arm
    sides: tuple[str, str]
    scale: float | None = None

    @property
    def bones(self) -> tuple[str, str, list[str], list[str]]:
        left, right = (self.side.replace("*", side).split() for side in self.sides)
        return self.body, self.head, left, right


BVH = "Hips", "Head", "*UpLeg *Leg *Foot *ToeBase *Arm", ("Left", "Right")
CHARACTERS = {
    "demo": Character(
        "", ["Idle", "Walk", "Run"], "root", "head", "thigh.* shin.* foot.* toe.* upper_arm.*", ("L", "R")
    ),
    "quaternius": Character(
        "rig_quaternius_ual", ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"], "root", "DEF-head",
        "DEF-thigh.* DEF-shin.* DEF-foot.* DEF-toe.* DEF-upper_arm.*", ("L", "R"),
    ),
    "knight": Character(
        "rig_kaykit_knight", ["Idle", "Walking_A", "Running_A"], "root", "head",
        "upperleg.* lowerleg.* foot.* toes.* upperarm.*", ("l", "r"),
    ),
    "mannequiny": Character(
        "zoo/mannequiny.glb", ["idle", "run"], "pelvis", "head", "thigh.* calf.* foot.* ball.* upperarm.*", ("l", "r")
    ),
    "cmu": Character("cmu_16_speed_turn", CMU_STRAIGHT, *BVH, 0.056444),
}  # fmt: skip


def load(character: Character, axes: list[str] = AXES) -> Any:
    """Return a space of a character's clips, in a file of its own."""
    if character.path:
        loaded = api.load_inputs(
            [SHARED / "data" / character.path], scale=character.scale, patterns=character.clips, fps=30
        )
        rig, actions = loaded.rig, loaded.actions
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 30
        rig, actions = api.add_demo(), [bpy.data.actions[name] for name in character.clips]
    options = {"cycles": character.path.startswith(("cmu", "accad", "o3de")), "loop": True}
    api.new_space(rig, actions, ["speed"], name="Plain", **options).warp.enabled = False
    return api.new_space(rig, actions, axes, name="Warped", **options)


def requests(axis: str, gaits: list[float], count: int = REQUESTS) -> list[Point]:
    """Return seeded requests that warp one axis. Half are at the slowest of the `gaits`, and half at the fastest."""
    random, points = np.random.default_rng(AXES.index(axis)), []
    for number in range(count):
        speed, most_turn = (gaits[-1], 60) if number % 2 else (gaits[0], 90)
        most_turn = min(most_turn, math.degrees(9.81 * math.tan(math.radians(30)) / speed))
        most = {"turn_rate": most_turn, "travel_angle": 180, "slope": 20}.get(axis)
        value = random.uniform(-most, most) if most else random.uniform(0.3 * gaits[0], 1.4 * gaits[-1])
        points.append({**dict.fromkeys(AXES, 0.0), "speed": speed, axis: value})
    return points


def figures_of(rig: Any, action: Any, character: Character) -> dict[str, Any]:
    """Return the tool's figures, with the toes' (frames, 2) speeds and the difference between the two steps."""
    figures = measure_gait.measure_gait(rig, action, *character.bones)
    rows = [rig.pose.bones.keys().index(side[3]) for side in character.bones[2:]]
    toes = measure_gait.world_matrices(rig, action)[:, rows][..., :3, 3]
    speeds = np.linalg.norm(np.diff(toes, axis=0), axis=-1) * (len(toes) - 1) / figures["duration"]
    toes = measure_gait.flat(toes)
    ahead = ((toes[:, 0] - toes[:, 1]) / (toes[-1] - toes[0]).mean()).real
    return figures | {"toe_speeds": speeds, "limp": abs(ahead.max() + ahead.min()) / (np.ptp(ahead) / 2)}


def slide(got: dict[str, Any], source: dict[str, Any]) -> float:
    """Return `planted_slide` as a part of what is allowed. Contacts that are too short for its window, which is three
    frames, are measured over the phases of the source's slowest frames."""
    own, theirs = got["toe_speeds"], source["toe_speeds"]
    down = theirs < max(0.05 * source["speed"], 1.001 * theirs.min(axis=0).max())
    if down.sum(axis=0).min() * len(own) / len(theirs) >= 4:
        return got["planted_slide"] / max(0.05, source["planted_slide"])
    counts = [max(int(count * len(own) / len(theirs)) - 1, 1) for count in down.sum(axis=0)]
    mine, allowed = (np.mean([np.sort(s[:, n])[: counts[n]].mean() for n in (0, 1)]) for s in (own, theirs))
    return mine / max(0.05, allowed)


def measured(space: Any, character: Character, point: Point, warp: bool = True) -> dict[str, float]:
    space = space if warp else api.find_space("Plain")
    action = bpy.data.actions[api.bake(space, point if warp else {"speed": point["speed"]})["actions"][0]["name"]]
    figures = figures_of(space.id_data, action, character)
    bpy.data.actions.remove(action)
    return figures


def misses(point: Point, got: dict[str, float], source: dict[str, float], unwarped: dict[str, float]) -> Point:
    """Return each figure as a part of what is allowed. `source` is the nearest gait, and `unwarped` has this speed."""
    return {
        "speed": abs(got["speed"] / point["speed"] - 1) / 0.01,
        "turn": abs(got["turn_rate"] - point["turn_rate"]),
        "slope": abs(got["slope"] - point["slope"]),
        "direction": abs(math.remainder(got["travel_angle"] - point["travel_angle"], 360)) / 15,
        "seam": got["seam"] / 0.001,
        "slide": slide(got, source),
        "clearance": min(0.06, source["clearance"]) / got["clearance"],
        "twist": abs(got["hip_twist"]) / 65,
        "reach": got["reach"] / source["reach"],
        "jolt": got["jolt"] / (2 * unwarped["jolt"]),
        "limp": got["limp"] / 0.15 * (source["limp"] < 0.15 and not point["turn_rate"] and not point["travel_angle"]),
    }


def sweep(name: str, gaits: list[float], measure: Callable[..., dict[str, float]], count: int = REQUESTS) -> None:
    sources = {speed: measure({"speed": speed}, warp=False) for speed in gaits}
    for axis in AXES:
        points = requests(axis, gaits, count)
        nearest = [sources[min(gaits, key=lambda speed: abs(speed - point["speed"]))] for point in points]
        unwarped = [measure(point, warp=False) for point in points] if axis == "speed" else nearest
        rows = [misses(point, measure(point), *rest) for point, *rest in zip(points, nearest, unwarped, strict=True)]
        failed = sum(max(row.values()) > 1.001 for row in rows)
        print(f"{name} {axis}: {failed} of {count} miss")
        for figure in rows[0]:
            worst, point = max(zip((row[figure] for row in rows), points, strict=True), key=lambda pair: pair[0])
            if worst > 1.001:
                over = sum(row[figure] > 1.001 for row in rows)
                print(f"    {figure}: {over} up to {worst:.3f} times, at {point['speed']:.2f} m/s, {point[axis]:.1f}")


def gait_speeds(space: Any) -> list[float]:
    return sorted(e["position"]["speed"] for e in api.describe(space)["examples"] if e["position"]["speed"] > 0.1)


def straight_gaits(name: str) -> None:
    space = load(character := CHARACTERS[name])
    skin_overlap(name, space, character)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    sweep(name, gait_speeds(space), partial(measured, space, character))


def baked(space: Any, point: Point, **options: Any) -> Any:
    return bpy.data.actions[api.bake(space, point, **options)["actions"][0]["name"]]


def skin_overlap(name: str, space: Any, character: Character) -> None:
    """Print the most pairs of faces in which the skins of the shins and feet cut each other, on any frame."""
    rig, legs = space.id_data, []
    for side in character.bones[2:]:
        for obj in (obj for obj in bpy.data.objects if obj.type == "MESH"):
            groups = {group.index for group in obj.vertex_groups if group.name in side[1:4]}
            own = {v.index for v in obj.data.vertices if sum(g.weight for g in v.groups if g.group in groups) > 0.5}
            if faces := [face.vertices[:] for face in obj.data.polygons if own.issuperset(face.vertices)]:
                legs.append((side, obj, faces))

    def overlap(point: Point) -> int:
        action, most = baked(space, point), 0
        measure_gait.world_matrices(rig, action)  # It assigns the action.
        for frame in range(int(action.frame_range[1])):
            bpy.context.scene.frame_set(frame)
            trees = []
            for side, obj, faces in legs:
                posed = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
                places = np.empty((len(posed.data.vertices), 3), np.float32)
                posed.data.vertices.foreach_get("co", places.ravel())
                trees.append((side, BVHTree.FromPolygons(places.tolist(), faces)))
            most = max(most, sum(len(a.overlap(b)) for (one, a), (other, b) in combinations(trees, 2) if one != other))
        return most

    directions = ({"travel_angle": angle} for angle in (45, 90, 100, 105, 111, 118, 135, 180))
    points = [{"turn_rate": 55}, {"slope": 20}, *directions]
    for speed in gait_speeds(space) if legs else ():
        cutting = [f"{point}: {count}" for point in points if (count := overlap({"speed": speed, **point}))]
        print(f"{name} at {speed:.2f}: skins cut in {overlap({'speed': speed})} faces; warped,", *cutting or ["none"])


def against_real(title: str, character: Character, axis: str, least: float) -> None:
    """Compare real strides that are over `least` on `axis` with warps of those that go straight ahead."""
    real = load(character, AXES[: 2 + (axis == "travel_angle")])
    rig, strides = real.id_data, [example["position"] for example in api.describe(real)["examples"]]
    made = api.new_space(rig, [real.examples[0].action], list(strides[0]), name="Straight", loop=True)
    real = api.find_space("Warped")
    api.remove_example(made, 0)
    for example, at in zip(real.examples, strides, strict=True):
        if abs(at["turn_rate"]) < 8 and abs(at.get("travel_angle", 0)) < 15 and at["speed"] > 0.5:
            api.add_example(made, example.action, frames=(example.frame_start, example.frame_end), close_loop=True)
    leans, gaps = [], []
    for at in (at for at in strides if abs(at[axis]) > least and at["speed"] > 0.5):
        actions = [baked(real, at, warp=False, names=["a"]), baked(made, at), baked(made, at, warp=False, names=["b"])]
        leans.append([measure_gait.measure_gait(rig, action, *character.bones)["lean"] for action in actions])
        true, *poses = (along_path(rig, action, character) for action in actions)
        gaps.append([min(np.linalg.norm(np.roll(p, n, 0) - true, axis=-1).mean() for n in range(48)) for p in poses])
    lean = np.sqrt(np.mean(np.square(np.subtract(leans, np.array(leans)[:, :1])), axis=0))
    warped, plain = 100 * np.array(gaps).T
    print(
        f"{title}, {len(gaps)} strides from {len(made.examples)}: lean {lean[1]:.1f} deg off (unwarped {lean[2]:.1f}), "
        f"joints {warped.mean():.1f} cm (unwarped {plain.mean():.1f}), nearer in {(warped < plain).sum()}"
    )


def along_path(rig: Any, action: Any, character: Character) -> np.ndarray:
    """Return the (48, joints, 3) limbs and head of a cycle, from the hips and turned to the way that it goes."""
    names = [character.head, *character.bones[2], *character.bones[3]]
    joints = measure_gait.world_matrices(rig, action)[:, [rig.pose.bones.keys().index(n) for n in names]][..., :3, 3]
    found = measure_gait.measure(rig, action, character.body, [])
    hips, phase = joints[:, [1, 6]].mean(axis=1), np.linspace(0, 1, len(joints))
    turned = math.radians(found["turn_rate"]) * found["duration"] * (phase - 0.5)
    heading = np.angle(measure_gait.flat(hips[-1] - hips[0])) + turned
    flat = measure_gait.flat(joints - hips[:, None]) * np.exp(-1j * heading)[:, None]
    local = np.stack([flat.real, flat.imag, joints[..., 2] - hips[:, None, 2]], axis=-1)
    return np.apply_along_axis(lambda values: np.interp(np.arange(48) / 48, phase, values), 0, local)


def animals() -> None:
    for path, clips, scale in [
        ("zoo/fox.glb", ["Idle", "Walk", "Run"], None),
        ("rig_khronos_fox", ["Survey", "Walk", "Run"], 0.01),
        ("zoo/spider.glb", ["Idle", "Walk"], None),
    ]:
        space = load(Character(path, clips, "", "", "", ("", ""), scale), AXES[:2])
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
        rig, feet, gaits = space.id_data, api.describe(space)["feet"], gait_speeds(space)
        for speed in gaits:
            print(f"{path} at {speed:.2f}, slide by (factor on the speed, turn rate):", end="")
            ends = [(0.4, 0), (1, 90)] * (speed == gaits[0]) + [(1.35, 0)] * (speed == gaits[-1])
            for factor, turn in [(1, 0), (1, 35), (1, -35), *ends]:
                action = baked(space, {"speed": speed * factor, "turn_rate": turn})
                print(f" {factor, turn} {measure_gait.measure(rig, action, feet[0], feet)['slide']:.3f}", end="")
            print()


O3DE = "root", "C_head_JNT", "*_leg_JNT *_knee_JNT *_foot_JNT *_toe_JNT *_arm_JNT", ("L", "R")
REAL = {
    "real_cmu": (Character("cmu_16_speed_turn", ["16_1[1-9]", "16_[2-5]?"], *BVH, 0.056444), "turn_rate", 15),
    "real_o3de": (Character("o3de_root_motion", ["Accel*", "Jog*", "Run*", "Walk*"], *O3DE), "turn_rate", 15),
    "real_accad": (Character("accad_male1", ["*B[1-8]_*"], *BVH, 0.01), "travel_angle", 150),
}
RUNS = {
    **{name: partial(straight_gaits, name) for name in CHARACTERS},
    **{name: partial(against_real, name, *run) for name, run in REAL.items()},
    "animals": animals,
}


def main(names: list[str]) -> None:
    blendspace.register()
    for name in names or RUNS:
        RUNS[name]()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
