"""Whether a command may save its .blend over the file that `--out` names."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from bpy.types import Object

from ...core.files import is_same_file
from ...core.outputs import Claim
from ..loading import save_blend
from ..origins import origin_of
from .inputs import opened_blend


class BlendOutput:
    """Make it before the input is opened, so that a save by another command from then on is noticed."""

    def __init__(self, args: Namespace) -> None:
        self._args, self._path = args, Path(args.out)
        opened = opened_blend(args)
        self._in_place = bool(opened and is_same_file(opened, self._path))
        self._claim = Claim([self._path], None, self._in_place or args.force)

    def is_of(self, rig: Object, name: str = "") -> None:
        """Refuse an earlier output of another character, command, or space of this `name`."""
        if not self._in_place:  # That file is the user's own, and no later command may take it for ours.
            files = getattr(self._args, "inputs", ())
            self._claim.identify(origin_of(rig, self._args.command, name.casefold(), files=files))

    def save(self) -> list[str]:
        """Return warnings."""
        with self._claim.writing(self._path):
            return save_blend(self._args.out)
