"""The README that goes with an export for Unity or Unreal."""

_STEPS = {
    "unity": """
Put this whole folder anywhere in `Assets`. Its script then sets the importer, and makes `NAME.controller` and
`NAME.prefab`. Drop the prefab into a scene, and set the Animator's parameters: `Speed` in m/s, `TurnRate` in degrees a
second, or `VelocityRight` and `VelocityForward`. Right is positive.

A locomotion set also has `Moving`, `Strafing` and the trigger `Turning`, with `TurnAngle`. To stop, turn `Moving` off
and leave `Speed` as it was.

For footsteps and markers, give a script on the character `void OnBlendSpaceEvent(string name)`.
""",
    "unreal": """
With the Python Editor Script plug-in on, choose Tools > Execute Python Script, and pick `NAME.unreal.py`. For an export
without a mesh, first select the character's Skeleton in the Content Browser.

It imports the character and its clips to `/Game/BlendSpaces`, and builds a Blend Space. Play that from your Animation
Blueprint, with speeds in cm/s and turns in degrees a second. Right is positive. Footsteps and markers are the notify
Blueprints in `/Game/BlendSpaces/Notifies`.
""",
}

_FILES = """
| File | What it holds |
|---|---|
| `NAME.fbx` | The character, and clips that were chosen for {engine}'s own blending |
| `NAME.{flag}.json` | What the script builds from: the clips' places, events and curves, and the error that is left |
| `NAME.positions.csv` | The same places, for a spreadsheet |
| `NAME.table.json` | Weights for the readers in the add-on's `runtime` folder |
"""

_STEPS = {
    "unity": """
1. Put this folder in `Assets`. Once its scripts compile, they build `NAME.controller` and `NAME.prefab`.
2. Drag the prefab into a scene, and set its Animator's parameters, in m/s and degrees. Right is positive.
3. For footsteps and markers, listen to the prefab's `onEvent`.

To build again, right-click `NAME.unity.json` and choose Reimport.
""",
    "unreal": """
1. Enable the Python Editor Script Plugin. If the export has no mesh, select the character's Skeleton.
2. Run `NAME.unreal.py` with Tools > Execute Python Script. It builds `BS_NAME` under `/Game/BlendSpaces`.
3. Play that in an Animation Blueprint, in cm/s and degrees. Right is positive.
""",
}


def recipe(engine: str) -> str:
    text = f"# Using this blend space in {{engine}}\n{_FILES}{_STEPS[engine]}"
    caveat = "\nNeither the script nor the files have been tried in {engine}.\n"
    return (text + caveat).format(engine=engine.title(), flag=engine)
