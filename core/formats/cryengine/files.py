"""Reading, writing and converting files, and finding the members of a `.comb`."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...base.errors import BlendSpaceError
from ...base.files import is_same_file, write_text
from ...base.outputs import Claim, Origin
from ..text import decode
from . import binary, limits, markup
from .document import Document
from .json_form import from_json, to_json
from .reader import from_tree
from .vgrid import is_stale, with_grid
from .writer import to_tree


def read(path: str | Path, warnings: list[str] | None = None) -> Document:
    """Return a text, binary or JSON file's document, and add to `warnings`. The content decides, not the ending."""
    found: list[str] = []
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise BlendSpaceError("It is not a file. Name a .bspace or a .comb.")
        with open(path, "rb") as file:
            document = from_bytes(file.read(limits.MOST_BYTES + 1), found)
    except OSError as error:
        raise BlendSpaceError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    except BlendSpaceError as error:
        raise BlendSpaceError(" ".join([f'Cannot read "{path}". {error}', *found[:1]])) from None
    if warnings is not None:
        warnings += [f"{Path(path).name}: {message}" for message in found]
    return document


def from_bytes(data: bytes, warnings: list[str]) -> Document:
    if len(data) > limits.MOST_BYTES:
        raise limits.too_large()
    if data.startswith(binary.SIGNATURE):
        return from_tree(binary.parse(data), warnings)
    text = decode(data)
    return from_json(text, warnings) if text.lstrip().startswith("{") else from_tree(markup.parse(text), warnings)


def to_text(document: Document) -> str:
    """Return the XML of a document that the engine accepts, or raise."""
    limits.check(document)
    return markup.to_text(to_tree(document))


def check_ending(path: str | Path, kind: str) -> None:
    if Path(path).suffix.lower() != f".{kind}":
        what = "A combined space" if kind == "comb" else "This space"
        raise BlendSpaceError(f'Cannot write "{path}". {what} is a .{kind}, so end the name with that.')


def write(path: str | Path, document: Document) -> None:
    """Write clean XML, or JSON if `path` ends in .json."""
    text = to_text(document)
    if Path(path).suffix.lower() == ".json":
        text = to_json(document)
    elif Path(path).suffix.lower() != ".xml":
        check_ending(path, document.kind)
    write_text(path, text)


def convert(source: str | Path, target: str | Path, vgrid: bool = False, force: bool = False) -> dict[str, Any]:
    """Write `source` again as clean XML or as JSON. With `vgrid`, its grid is worked out afresh."""
    warnings: list[str] = []
    in_place = is_same_file(source, target)
    origin = None if in_place else Origin(("converted",), [[Path(source)]])
    claim = Claim([Path(target)], origin, force or in_place)
    document = read(source, warnings)
    if vgrid:
        document = with_grid(document)
    elif is_stale(document):
        warnings.append("The VGrid differs from the faces, and CryEngine plays the grid. If it is stale, use --vgrid.")
    with claim.writing(Path(target)):
        write(target, document)
    return {"file": str(target), **summary(document), "warnings": warnings}


def summary(document: Document) -> dict[str, Any]:
    return {
        "kind": document.kind,
        "dimensions": [dimension.name for dimension in document.dimensions],
        "examples": len(document.examples),
        "pseudo": len(document.pseudo),
        "faces": len(document.faces),
        "points": math.prod(document.cells) if document.grid else 0,
        "members": [member.name for member in document.members],
    }


def path_parts(name: str) -> list[str]:
    """Return the folders and the file of a game-relative path, which may use either slash."""
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")] or ["_"]


def find_member(comb: str | Path, name: str) -> Path | None:
    """Return the .bspace at the game-relative path `name`, ignoring case.

    Any folder above `comb` may be the game's. Failing that, the end of the path is tried from the .comb's own folder.
    """
    parts, folders = path_parts(name), Path(comb).absolute().parents
    tries = [(folder, parts) for folder in folders] + [(folders[0], parts[start:]) for start in range(1, len(parts))]
    return next(filter(None, (_follow(folder, steps) for folder, steps in tries)), None)


def _follow(place: Path, steps: list[str]) -> Path | None:
    with suppress(OSError, ValueError, StopIteration):
        for step in steps:
            exact = place / step
            place = exact if exact.exists() else next(p for p in place.iterdir() if p.name.lower() == step.lower())
        return place if place.is_file() else None
    return None
