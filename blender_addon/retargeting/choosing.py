"""Which clips a space is to be made of, when some were retargeted on to a character that has its own."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Action, Object

from ...core.analysis import name_hints
from ...core.base.errors import quoted
from ...core.base.progress import Progress
from ..measuring.clips import read_library
from ..properties.reading import corrections_of
from .retargeter import MARK


def without_rivals(
    rig: Object, actions: Sequence[Action], warnings: list[str], progress: Progress | None
) -> list[Action]:
    """Return `actions` without the rig's own, idles aside, if raw takes were brought in for it.

    Finished cycles come before raw takes, so the character's would otherwise leave out all that was asked for.
    """
    brought = [action for action in actions if action.get(MARK)]
    gaits = [action for action in actions if action not in brought and name_hints.is_gait(action.name)]
    if len(brought) < 2 or not gaits:
        return list(actions)
    library = read_library(rig, [*gaits, *brought], corrections_of(rig), "", True, progress)[1]
    own, theirs = (
        [library.is_cycle(p) for p in library.all if p.name in names and library.is_gait(p)]
        for names in ({a.name for a in gaits}, {a.name for a in brought})
    )
    if not any(own) or 2 * sum(theirs) >= len(theirs):
        return list(actions)
    warnings.append(
        f"Left out the character's own {quoted((a.name for a in gaits), 3)}, for the retargeted takes. "
        "Choose with --actions."
    )
    return [action for action in actions if action in brought or name_hints.IDLE.search(action.name)]
