"""Finding the libraries of a .blend that has been moved, or that names them by its author's own paths."""

from __future__ import annotations

import gzip
import io
import os
from pathlib import Path

import bpy

from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.files import is_same_file

_FOLDERS_UP = 4  # Enough for project/animations/character/clip. Any higher, a file of that name is likely another.
_ZSTANDARD, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b"


def locate(stored: str, file: Path) -> Path | None:
    """Return the library that `file` calls `stored`: where it says, or else the nearest match beside or above it."""
    if is_stated(stored, file):
        return _stated(stored, file)
    folder = Path(os.path.abspath(file)).parent
    names = [part for part in stored.replace("\\", "/").split("/") if part.strip(".")]
    nearby = (
        above.joinpath(*names[first:])
        for above in [folder, *folder.parents][: _FOLDERS_UP + 1]
        for first in range(max(len(names) - _FOLDERS_UP, 0), len(names))
    )
    return next((path for path in nearby if os.path.isfile(path) and not is_same_file(path, file)), None)


def is_stated(stored: str, file: Path) -> bool:
    """Return whether the library is where `file` says that it is."""
    return os.path.isfile(_stated(stored, file))


def _stated(stored: str, file: Path) -> Path:
    return Path(os.path.abspath(bpy.path.abspath(stored.replace("\\", "/"), start=str(file.absolute().parent))))


def unpacked(file: Path) -> bytes:
    """Return the bytes of a .blend, as they are when saved without Compress."""
    data = file.read_bytes()
    if data.startswith(_ZSTANDARD):
        try:
            import zstandard  # Blender's own builds have it, but Debian's does not.

            return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read()
        except ImportError:
            fix = "Install python3-zstandard, or save it without Compress."
            raise BlendSpaceError(f'This Blender cannot unpack "{file}" to find its libraries. {fix}') from None
        except zstandard.ZstdError as error:
            raise OSError(error) from error
    return gzip.decompress(data) if data.startswith(_GZIP) else data


def missing_libraries() -> list[str]:
    """Return a warning if the open file links to files that are not there."""
    lost = [bpy.path.abspath(library.filepath) for library in bpy.data.libraries if library.is_missing]
    return [not_found("The file", lost)] * bool(lost)


def not_found(holder: str, lost: list[str]) -> str:
    return (
        f"{holder} links to {quoted(lost)}, which Blender cannot find. "
        "Put that back, or beside the file that links to it, or in a folder above."
    )
