"""The files that a command reads, and so must not write."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import bpy

from ...core.errors import BlendSpaceError, quoted
from ...core.files import is_same_file
from ...core.folders import is_built
from ..cryengine.linking import linked_path
from ..loading.paths import gather, kind_of
from ..properties import file_rigs, settings

_SAVES_A_BLEND = {"build", "bake", "drive", "inbetween_fill", "inbetween_transition"}


def files_read(args: Namespace) -> list[Path]:
    """Return those that `args` name, and those that the open file refers to.

    The .blend that a command opens whole is left out if `--out` names it: saving over that only adds to it.
    """
    named, opened = _named(args), opened_blend(args)
    if opened and saves_a_blend(args):
        named = [path for path in named if not is_same_file(path, opened)]
    if not (opened and is_same_file(opened, bpy.data.filepath)):
        return named
    named += [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries]
    named += [Path(bpy.path.abspath(image.filepath, library=image.library)) for image in bpy.data.images]
    if getattr(args, "format", "") != "bspace":  # Writing a space back to its own file is what that export is for.
        spaces = (space for rig in file_rigs() for space in settings(rig).spaces)
        named += [linked_path(space) for space in spaces if space.cryengine.filepath]
    return named


def outputs_left_out(args: Namespace) -> list[str]:
    """Return a warning if an input folder holds earlier results, other than the one that is being made again."""
    taken = [*_named(args), getattr(args, "out", "")]
    files = [file for folder in getattr(args, "inputs", ()) for file in sorted(Path(folder).glob("*.blend"))]
    left = [str(file) for file in files if not any(is_same_file(file, other) for other in taken) and is_built(file)]
    return [f"Left out {quoted(left)}, which Blend Spaces wrote. To load one, give it by name."] * bool(left)


def saves_a_blend(args: Namespace) -> bool:
    return args.command in _SAVES_A_BLEND and kind_of(Path(args.out)) == "blend"


def opened_blend(args: Namespace) -> Path | None:
    """Return the .blend that the command opens whole."""
    if file := getattr(args, "file", None):
        return Path(file) if kind_of(Path(file)) == "blend" else None
    with suppress(BlendSpaceError):  # Loading explains it.
        return gather(getattr(args, "inputs", ())).blend
    return None


def _named(args: Namespace) -> list[Path]:
    named = [Path(path) for name in ("file", "points", "bspace", "model") if (path := getattr(args, name, None))]
    for path in getattr(args, "inputs", ()):
        with suppress(BlendSpaceError):
            named += gather([path]).files
    return named
