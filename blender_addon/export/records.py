"""What a space remembers of its exports, so that they can be found stale and written again."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy

from ...core.base.errors import BlendSpaceError
from ...core.base.outputs import checksum, is_untouched_output, relative_to
from ...core.base.stored_json import read_stored
from ...core.space.fingerprint import fingerprint
from .. import cache
from ..properties import is_the_librarys
from .game_spaces import states_of
from .origins import shape_of

VERSION = 1
_RECIPE = {
    "version": lambda version: version == VERSION,
    "verb": lambda verb: verb in ("export", "bake_to_file"),
    "options": dict,
    "source": str,
    "files": {str: str},
}


def remember(space: Any, path: Path, verb: str, options: Mapping[str, Any], result: Mapping[str, Any]) -> None:
    """Note that the API's `verb` has written `result` to `path`. A dataclass among `options` stands for its fields."""
    if is_the_librarys(space):
        return
    path, flat = Path(os.path.abspath(path)), dict[str, Any]()
    for name, value in options.items():
        flat |= asdict(value) if is_dataclass(value) else {name: value}  # type: ignore[arg-type]
    files = [Path(file) for file in result.get("files") or [path] if Path(file).is_file()]
    sums = {relative_to(path.parent, file): checksum(file) for file in files}
    kind = flat.get("format", "bakes")
    record = (
        next((one for one in space.exports if (one.name, path_of(one)) == (kind, path)), None) or space.exports.add()
    )
    record.name, record.absolute = kind, str(path)
    record.relative = relative_to(Path(bpy.data.filepath).parent, path) if bpy.data.filepath else ""
    recipe = {"version": VERSION, "verb": verb, "options": flat, "source": "", "files": sums}
    with suppress(BlendSpaceError):  # A CryEngine file can be written again while its clips are still missing.
        recipe["source"] = source_of(space)
    record.recipe = json.dumps(recipe, default=lambda value: value.tolist())


def recipe_of(record: Any) -> dict[str, Any] | None:
    return read_stored(record.recipe, _RECIPE)


def path_of(record: Any) -> Path:
    """The project may have moved with its exports, or the .blend may have been saved elsewhere without them."""
    beside = Path(bpy.data.filepath).parent / record.relative if bpy.data.filepath and record.relative else None
    return Path(os.path.abspath(beside if beside and beside.exists() else record.absolute))


def source_of(space: Any) -> str:
    """Return a checksum of what an export is made from: the space, what is noted on its examples, and the character."""
    notes = [(example.note, example.tags) for example in space.examples]
    specs = [fingerprint(cache.compiled(one).spec) for one in (space, *states_of(space).values())]
    return fingerprint([*specs, notes, shape_of(space.id_data)])


def on_disk(path: Path, files: Mapping[str, str]) -> set[str]:
    """Return what has become of an export's `files`: each is "current", "stale", "edited" or "missing"."""
    return {_state(file, wanted, *_stamp(file)) for name, wanted in files.items() for file in [path.parent / name]}


def _stamp(file: Path) -> Iterable[int]:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else ()


@lru_cache(maxsize=4096)
def _state(file: Path, wanted: str, *stamp: int) -> str:
    if not stamp:
        return "missing"
    # Another of our exports is there after an undo, or if the .blend was not saved.
    return "current" if checksum(file) == wanted else "stale" if is_untouched_output(file) else "edited"
