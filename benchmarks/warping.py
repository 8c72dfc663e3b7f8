"""Print the figures of docs/warping.md: warped bakes of an idle and straight gaits, measured as Blender plays them.

    make warping ARGS="demo knight"      or with no ARGS, all of them

It needs the data and the measuring tools in ../shared, which share no code with the add-on.
"""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import blendspace
import bpy
import numpy as np
from blendspace.blender_addon import api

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
    options = {"cycles": character.body == "Hips", "loop": True}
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


def main(names: list[str]) -> None:
    blendspace.register()
    for name in names or CHARACTERS:
        space = load(character := CHARACTERS[name])
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
        sweep(name, gait_speeds(space), lambda point, warp=True: measured(space, character, point, warp))  # noqa: B023
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
