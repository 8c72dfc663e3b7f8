"""From what the user typed to a list of files."""

from __future__ import annotations

import glob
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...core.base.errors import BlendSpaceError
from ...core.base.folders import clips_in, kind_of, sources_among
from ...core.base.limits import CLIP_MEGABYTES
from ...core.base.outputs import recorded_names

_SUPPORTED = ".blend, .bvh, .fbx, .glb or .gltf"


@dataclass(frozen=True)
class Inputs:
    files: list[Path]  # each once, in order
    in_subfolders: set[Path]  # those that nobody asked for by name, so that one that does not fit is only left out
    character: Path | None = None  # the file that is to supply the rig, if one is named

    @property
    def foremost(self) -> list[Path]:
        """The files that may supply the rig."""
        if self.character:
            return [self.character]
        return [file for file in self.files if file not in self.in_subfolders] or self.files

    @property
    def blend(self) -> Path | None:
        """The .blend that is opened whole."""
        return next((file for file in self.foremost if kind_of(file) == "blend"), None)


class NoClipsError(BlendSpaceError):
    """A file that is sound, but has no armature or no animation on it."""


def gather(paths: Sequence[str | Path]) -> Inputs:
    """Return the files that `paths` mean. A folder stands for those in and under it, and * and ? are expanded."""
    if not paths:
        raise BlendSpaceError(f"There is nothing to load. Give a {_SUPPORTED} file, or a folder of them.")
    files: dict[Path, Path] = {}
    asked_for = set()
    for path in (match for typed in paths for match in _expanded(Path(typed))):
        try:
            near, deeper = clips_in(path) if path.is_dir() else ([path], [])
            if not near and not deeper:
                raise BlendSpaceError(
                    f'The folder "{path}" has no {_SUPPORTED} file. Give the folder that holds the clips.'
                )
            for file in near:
                require_loadable(file)
            asked_for |= {files.setdefault(file.resolve(), file) for file in near}
            for file in deeper:
                files.setdefault(file.resolve(), file)
        except OSError as error:
            raise _unreadable(path, error) from error
    return Inputs(list(files.values()), set(files.values()) - asked_for)


def with_character(inputs: Inputs, character: str | Path) -> Inputs:
    """Return `inputs` after the file that supplies the rig."""
    path = Path(character)
    if path.is_dir():
        raise BlendSpaceError(f'"{path}" is a folder. Give the character\'s own file: a {_SUPPORTED}.')
    require_loadable(path)
    if not (clips := [file for file in inputs.files if file.resolve() != path.resolve()]):
        raise BlendSpaceError(f'"{path}" is both the character and the only input. Give the files of the clips too.')
    return Inputs([path, *clips], inputs.in_subfolders, path)


def require_loadable(file: Path) -> None:
    require_file(file)
    if not kind_of(file):
        raise BlendSpaceError(f'"{file}" is of a type that cannot be loaded. Give a {_SUPPORTED} file.')
    if kind_of(file) != "blend":  # The importers hold a file in memory many times over.
        CLIP_MEGABYTES.check(math.ceil(file.stat().st_size / 1e6), f'"{file}" is')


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


def no_animation(path: Path) -> NoClipsError:
    return NoClipsError(f'"{path}" has no animation on its armature. Give a file that holds clips.')


def _expanded(path: Path) -> list[Path]:
    """Windows' shells leave wildcards to the program. Brackets are common in names, and mean nothing there."""
    if os.path.lexists(path) or not set("*?") & set(str(path)):
        return [path]
    matches = sorted(map(Path, glob.glob(str(path).replace("[", "[[]"), recursive=True)))
    folders = [match for match in matches if match.is_dir() and _holds_sources(match)]
    files = sources_among([match for match in matches if kind_of(match) and match.is_file()], bool(folders))
    if not files and not folders:
        raise BlendSpaceError(f'No {_SUPPORTED} file matches "{path}". Check the pattern and the folder.')
    return sorted(files + folders)


def _holds_sources(folder: Path) -> bool:
    with suppress(OSError):
        near, deeper = clips_in(folder)
        return bool(deeper or {file.name for file in near} - recorded_names(folder))
    return False


def _unreadable(path: Path, error: OSError) -> BlendSpaceError:
    return BlendSpaceError(f'Cannot read "{path}": {error.strerror or error}. Check the name and its permissions.')
