"""The README that goes with an export for Unity or Unreal."""

_FILES = """
| File | What it holds |
|---|---|
| `NAME.fbx` | The character, and a clip for each example. Cycles start on the same foot |
| `NAME.positions.csv` | Where each clip goes. Left and uphill are positive. Drop a name's leading apostrophe |
| `NAME.table.json` | Blender's own weights, for the readers in the add-on's `runtime` folder |
"""

_STEPS = {
    "unity": """
1. Copy the .fbx into `Assets`. Leave Scale Factor at 1 and Convert Units on: it is in metres, and faces +Z.
2. On the Rig tab choose Generic, and set Root node to the top bone, which carries the travel.
3. On the Animation tab, set Root Motion Node to that bone. Tick Loop Time on each cycle, and leave Loop Pose off.
4. In an Animator Controller, add a float parameter for each axis, and a blend tree. For one axis choose 1D, with
   Automate Thresholds off; for two, 2D Freeform Cartesian.
5. Add a motion for each row of the CSV, at its position. Leave speed at 1 and Mirror off: both are in the clips.
6. Tick Apply Root Motion on the Animator, or move the character from your own code.
""",
    "unreal": """
1. Import the .fbx as a Skeletal Mesh with Import Animations on, at scale 1: it is in centimetres, and Z up.
2. To let the clips move the character, tick Enable Root Motion on each. To move it from your own code, tick Force
   Root Lock.
3. Make a Blend Space for the skeleton, or a Blend Space 1D for one axis. Set each axis's range first, from the CSV,
   and leave Snap to Grid off. Samples outside the ranges are dropped.
4. Add a sample for each row of the CSV, at its position. Leave Rate Scale at 1: playback scales are in the clips.
5. If a script added the samples, open the asset in its editor once and save it, or it shows the reference pose.
""",
}

_CAVEAT = """
{engine} works out its own weights, so between the clips it will not match Blender exactly. For a closer match, bake a
grid of clips with `blendspace bake --grid 5x5 --engine {flag} --out FILE.fbx`, or drive the weights from the table.

Neither these steps nor the files have been tried in {engine}.
"""


def recipe(engine: str) -> str:
    name = engine.title()
    return f"# Using this blend space in {name}\n{_FILES}{_STEPS[engine]}{_CAVEAT.format(engine=name, flag=engine)}"
