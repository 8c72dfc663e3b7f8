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


PRESETS = {
    "": EnginePreset(),
    "godot": EnginePreset(),
    "web": EnginePreset(),
    "unity": EnginePreset(faces_front=True, single_root=True),
    # Unreal makes a bone of the armature object unless it has this name.
    "unreal": EnginePreset(units_per_metre=100.0, y_up=False, faces_front=True, single_root=True, armature="Armature"),
}
