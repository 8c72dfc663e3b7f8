"""Keeping this machine's folders, and the user's name in them, out of a report that may be sent on."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any


def without_local_paths(report: Any, project: Path) -> Any:
    """Return plain data with paths that start at the `project` folder, or else at a stand-in such as "~"."""
    places = {
        Path(os.path.expanduser("~")): "~/",
        Path(tempfile.gettempdir()): "<temporary>/",
        Path(sys.prefix): "<python>/",
        Path(__file__).parents[2]: "<add-on>/",
        project: "",
    }
    stand_ins = {
        spelling: stand_in
        for place, stand_in in places.items()
        for folder in (Path(os.path.abspath(place)), place.resolve())
        for spelling in (f"{folder}{os.sep}", f"{folder.as_posix()}/")
        if folder.name
    }
    starts = re.compile(r"(?<![\w.-])(?:{})".format("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True)))))

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return starts.sub(lambda start: stand_ins[start[0]], value) if isinstance(value, str) else value

    return cleaned(report)
