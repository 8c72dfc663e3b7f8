"""A bone map as a JSON file."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..base.errors import BlendSpaceError, quoted
from ..base.stored_json import fits
from .text import read_text

FORMAT, VERSION = "blendspace-bone-map", 1


def text(pairs: Mapping[str, str]) -> str:
    document = {"format": FORMAT, "version": VERSION, "map": {theirs: ours or None for theirs, ours in pairs.items()}}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def read(path: Path) -> dict[str, str]:
    """Return a file's pairs. It may also hold the pairs alone, or what `retarget --json` printed."""
    where = f'The bone map "{path}"'

    def once_each(members: list[tuple[str, Any]]) -> dict[str, Any]:
        whole = dict(members)
        if twice := [name for name, value in members if whole[name] != value]:
            raise BlendSpaceError(f"{where} has {quoted(twice)} twice. Keep one line for each.")
        return whole

    try:
        document = json.loads(read_text(path, "a bone map", "JSON"), object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        raise BlendSpaceError(f"{where} is not JSON: {error.msg}, on line {error.lineno}. Correct that line.") from None
    except RecursionError:
        document = None
    if isinstance(document, dict) and (isinstance(document.get("map"), dict) or {"format", "version"} & set(document)):
        if document.get("format", FORMAT) != FORMAT:
            raise BlendSpaceError(
                f'"{path}" is not a bone map. Give a file that --save-map or the Retargeting panel wrote.'
            )
        if str(version := document.get("version", VERSION)).strip() not in (str(VERSION), f"{VERSION}.0"):
            raise BlendSpaceError(
                f"{where} is of version {version}, but this release reads version {VERSION}. Update Blend Spaces."
            )
        document = document.get("map")
    return checked(document, where)


def checked(pairs: Any, where: str) -> dict[str, str]:
    """Return `pairs`, with "" for a bone that drives nothing."""
    if not isinstance(pairs, Mapping) or not fits(dict(pairs), {str: lambda bone: bone is None or fits(bone, str)}):
        raise BlendSpaceError(
            f'{where} has no "map" of names, as in {{"map": {{"LeftArm": "upper_arm.L"}}}}. Correct it.'
        )
    if twice := [bone for bone, count in Counter(pairs.values()).items() if bone and count > 1]:
        raise BlendSpaceError(f"{where} lets several bones drive {quoted(twice)}. Keep one for each.")
    return {theirs: ours or "" for theirs, ours in pairs.items()}
