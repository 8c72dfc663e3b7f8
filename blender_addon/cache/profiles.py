"""The user's corrections to what was found in a rig, and the profile that the Rig panel shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from bpy.types import Object

from ...core.analysis.finding import find_profile
from ...core.analysis.profile import OBJECT_NAME, UNCORRECTED, Corrections, RigProfile
from ...core.anim.clip import Clip
from ...core.authoring.library import Library
from ...core.base.errors import BlendSpaceError, unknown_name
from ..properties import FORMAT_VERSION, edited, quietly, settings
from ..properties.reading import corrections_of

_LONGEST_KEPT = 2000  # Frames of a clip that is kept to try corrections on.


class Shown(NamedTuple):
    """A rig's profile as last found, or why that failed."""

    clips: Sequence[Clip] = ()
    corrections: Corrections = UNCORRECTED
    profile: RigProfile | None = None
    error: str = ""


_shown: dict[int, Shown] = {}  # By the rig's `session_uid`.


def save_corrections(rig: Object, corrections: Corrections) -> None:
    """Replace the rig's saved corrections, if all the bones that they name are its own."""
    bones: Any = rig.data.bones  # type: ignore[union-attr]
    for name in (*corrections.feet, corrections.hips, corrections.root * (corrections.root != OBJECT_NAME)):
        if name and name not in bones:
            raise unknown_name("bone", name, bones.keys())
    stored = settings(rig)
    with quietly():
        stored.version = FORMAT_VERSION
        stored.corrections.root, stored.corrections.hips = corrections.root, corrections.hips
        stored.corrections.forward = corrections.forward or "AUTO"
        stored.corrections.feet.clear()
        for name in corrections.feet:
            stored.corrections.feet.add().bone = name
    edited(stored)


def remember(rig: Object, library: Library) -> None:
    """Keep the few clips that the profile came from, so that a correction shows at once."""
    clips = [clip for clip in library.clips if clip.name in library.profile.evidence and len(clip) < _LONGEST_KEPT]
    _shown[rig.session_uid] = Shown(clips, library.corrections, library.profile)
    _try_corrections(rig)


def shown(rig: Object) -> Shown:
    """Return what was last found, without reading or finding anything."""
    last = _shown.get(rig.session_uid, Shown())
    return last if last.corrections == corrections_of(rig) else Shown()


def _try_corrections(rig: Object) -> None:
    last, wanted = _shown.get(rig.session_uid), corrections_of(rig)
    if last and last.clips and last.corrections != wanted:
        try:
            _shown[rig.session_uid] = Shown(last.clips, wanted, find_profile(last.clips, wanted))
        except BlendSpaceError as error:
            _shown[rig.session_uid] = Shown(last.clips, wanted, None, str(error))


HANDLERS = {"rig_edited": _try_corrections}
CACHES = (_shown,)
