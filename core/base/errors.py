"""The error for bad input, the kinds of message that code tells apart, and the wording that messages share.

A warning is text. One that code must recognise is a subclass of `str`, so that its wording is free to change.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class BlendSpaceError(ValueError):
    """Bad input. The message names the cause and the fix, and is shown to users as it is."""


class MissingLibraryError(BlendSpaceError):
    """Linked data that Blender cannot find. The message names the library."""


class MissingActionWarning(str):
    """An example is left out of its space, because it has no action."""


def damaged(file: object, cause: str) -> BlendSpaceError:
    return BlendSpaceError(f'Cannot read "{file}": {cause}. Save or export it again.')


def quoted(names: Iterable[str], most: int = 6) -> str:
    """Return `"a", "b" and 3 more`."""
    return listed((f'"{name}"' for name in names), most)


def listed(things: Iterable[str], most: int = 6, word: str = "and") -> str:
    """Return `a, b and 3 more`."""
    shown = list(things)
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def unknown_name(kind: str, name: str, known: Iterable[str]) -> BlendSpaceError:
    """Return the error for a `kind` of thing called `name`, which offers the nearest of `known`."""
    by_folded = {option.casefold(): option for option in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    guess = f' Did you mean "{by_folded[close[0]]}"?' if close else ""
    choices = f" Choose from {quoted(by_folded.values(), 12)}." if by_folded else ""
    return BlendSpaceError(f'There is no {kind} called "{name}".{guess}{choices}')
