"""From what the user typed to a list of files."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import BlendSpaceError
from ...core.limits import CLIP_MEGABYTES

_KINDS = {".blend": "blend", ".bvh": "BVH", ".fbx": "FBX", ".glb": "glTF", ".gltf": "glTF"}
_SUPPORTED = ".blend, .bvh, .fbx, .glb or .gltf"


def kind_of(path: Path) -> str:
    """Return "blend", "BVH", "FBX" or "glTF", or "" for any other file."""
    return _KINDS.get(path.suffix.lower(), "")


def gather(paths: Sequence[str | Path]) -> list[Path]:
    """Return the files meant by `paths`, each once, in order. A folder stands for the supported files in it."""
    if not paths:
        raise BlendSpaceError(f"There is nothing to load. Give a {_SUPPORTED} file, or a folder of them.")
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        try:
            for file in _listing(path) if path.is_dir() else [path]:
                require_file(file)
                if not kind_of(file):
                    raise BlendSpaceError(f'"{file}" is of a type that cannot be loaded. Give a {_SUPPORTED} file.')
                if kind_of(file) != "blend":  # The importers hold a file in memory many times over.
                    CLIP_MEGABYTES.check(math.ceil(file.stat().st_size / 1e6), f'"{file}" is')
                files.setdefault(file.resolve(), file)
        except OSError as error:
            raise _unreadable(path, error) from error
    return list(files.values())


def require_file(path: Path) -> None:
    """Refuse a file that is missing, unreadable or empty."""
    try:
        if not path.is_file():
            raise BlendSpaceError(f'There is no file "{path}". Check the name and the folder.')
        with path.open("rb") as file:
            if not file.read(1):
                raise BlendSpaceError(f'"{path}" is empty. Save or export it again.')
    except OSError as error:
        raise _unreadable(path, error) from error


def no_animation(path: Path) -> BlendSpaceError:
    return BlendSpaceError(f'"{path}" has no animation on its armature. Give a file that holds clips.')


def _listing(folder: Path) -> list[Path]:
    # Hidden files include the "._walk.bvh" that macOS leaves beside each real one.
    files = sorted(path for path in folder.iterdir() if kind_of(path) and path.is_file() and path.name[0] != ".")
    if not files:
        raise BlendSpaceError(f'The folder "{folder}" has no {_SUPPORTED} file. Give the folder that holds the clips.')
    return files


def _unreadable(path: Path, error: OSError) -> BlendSpaceError:
    return BlendSpaceError(f'Cannot read "{path}": {error.strerror or error}. Check the name and its permissions.')
