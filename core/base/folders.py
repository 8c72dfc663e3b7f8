"""Which files a folder stands for, when it is given as an input."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from .outputs import is_untouched_output, recorded_names

DEPTH = 4  # Levels of subfolders: enough for Animations/Locomotion/Walk/In Place, and not a whole disk.
_KINDS = {".blend": "blend", ".bvh": "BVH", ".fbx": "FBX", ".glb": "glTF", ".gltf": "glTF", ".vrm": "glTF"}


def kind_of(path: Path) -> str:
    """Return "blend", "BVH", "FBX" or "glTF", or "" for a file that holds no clips."""
    return _KINDS.get(path.suffix.lower(), "")


def clips_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the files in `folder` itself, and those in its subfolders, without what we made from such files."""
    near, subfolders = _listing(folder)
    deeper: list[Path] = []
    for _ in range(DEPTH):
        level, subfolders = subfolders, []
        for subfolder in level:
            with suppress(OSError):  # One that cannot be read holds nothing of the user's.
                files, inner = _listing(subfolder)
                ours = recorded_names(subfolder)
                deeper += [file for file in files if file.name not in ours]
                subfolders += inner
    return sources_among(near, bool(deeper)), sorted(deeper)


def sources_among(files: list[Path], more_elsewhere: bool) -> list[Path]:
    """Return `files` without our own untouched outputs, unless there is nothing else to load."""
    theirs = [file for file in files if not is_untouched_output(file)]
    if theirs or more_elsewhere:
        return theirs
    # A .blend that we saved beside clips holds them again.
    return [file for file in files if kind_of(file) != "blend"] or files


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    # Hidden files include the "._walk.bvh" that macOS leaves beside each real one.
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if entry.name[0] != "."]
    files = sorted(folder / entry.name for entry in entries if kind_of(Path(entry.name)) and entry.is_file())
    return files, [folder / entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
