"""Print the "Loading BVH" table of docs/performance.md. It needs the real mocap in ../shared.

make bench-loading
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from statistics import median

import blendspace
import bpy
from blendspace.blender_addon import api

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = {"cmu_16_speed_turn": 0.056444, "accad_male1": 0.01}


def blenders_importer(folder: Path, scale: float) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    for path in sorted(folder.glob("*.bvh")):
        with redirect_stdout(StringIO()):
            bpy.ops.import_anim.bvh(filepath=str(path), global_scale=scale)
        bpy.data.objects.remove(bpy.context.object)  # Or each import would also play all the earlier ones.


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    blendspace.register()
    print("| Takes | Files | Blender's importer, s | `load_inputs`, s | Times faster |\n|---|---|---|---|---|")
    for name, scale in SETS.items():
        sides = partial(blenders_importer, DATA / name, scale), partial(api.load_inputs, [DATA / name], scale=scale)
        theirs, ours = map(median, zip(*([seconds(side) for side in sides] for _ in range(3)), strict=True))
        print(f"| `{name}` | {len(bpy.data.actions)} | {theirs:.1f} | {ours:.1f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # Some bpy wheels hang or crash while Python shuts down.
