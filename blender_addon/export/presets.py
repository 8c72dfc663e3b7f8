"""What each engine expects of a file's units, axes and root."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class EnginePreset:
    units_per_metre: float = 1.0
    y_up: bool = True  # of an .fbx; a .glb always is
    faces_front: bool = False  # turned to face Blender's -Y, whichever way the rig does
    single_root: bool = False  # the bone that travels is the only one at the top
    armature: str = ""  # the armature object's name, if not the rig's own
    whole_rate: bool = False  # the engine samples clips at a whole number of frames a second
    plain_names: bool = False  # it keeps only letters, digits and underscores in a clip's name


PRESETS = {
    "": EnginePreset(),
    "godot": EnginePreset(whole_rate=True),
    "web": EnginePreset(),
    "unity": EnginePreset(faces_front=True, single_root=True, whole_rate=True),
    # Unreal makes a bone of the armature object unless it has this name.
    "unreal": EnginePreset(
        units_per_metre=100.0,
        y_up=False,
        faces_front=True,
        single_root=True,
        armature="Armature",
        whole_rate=True,
        plain_names=True,
    ),
}
