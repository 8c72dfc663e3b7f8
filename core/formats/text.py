"""Text files, in whichever encoding an editor or a spreadsheet saved them."""

from __future__ import annotations

import math
from pathlib import Path

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding

from ..base.errors import BlendSpaceError

MAX_MEGABYTES = 20


def encoding_of(data: bytes) -> str:
    """Return the first that fits of Unicode, an encoding that the text declares, and Windows' Western one."""
    if 0 in data[:2]:
        likely = ["utf_32", "utf_16_le" if data[0] else "utf_16_be", "latin_1"]
    else:
        likely = ["utf_32", "utf_16", "utf_8", any_specified_encoding(data) or "cp1252", "cp1252", "latin_1"]
    # Names are too short to judge by how much they look like language, which takes some UTF-8 for Windows text.
    fitting = from_bytes(data, cp_isolation=likely, threshold=math.inf, preemptive_behaviour=False)
    return min((name for match in fitting for name in match.could_be_from_charset), key=likely.index)


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").lstrip("\ufeff")


def read_text(path: Path, what: str, format: str) -> str:
    """Return the text of a small file. `what` it should be and its `format` are for messages."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise BlendSpaceError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    if len(data) > MAX_MEGABYTES * 10**6 or "\0" in (text := decode(data)):
        raise BlendSpaceError(f'"{path}" is not {what}. Save it as {format} text, under {MAX_MEGABYTES} MB.')
    return text
