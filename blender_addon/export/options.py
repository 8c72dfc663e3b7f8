"""What a user may choose about the files that hold clips."""

from __future__ import annotations

from dataclasses import dataclass, fields

from ...core.base.errors import BlendSpaceError


@dataclass(frozen=True)
class FileOptions:
    in_place: bool = False
    mesh: bool = True
    file_per_clip: bool = False
    keep_skeleton: bool = False  # every bone under its own parent, with nothing added, renamed or turned
    all_bones: bool = False
    humanoid: bool = False

    def refuse(self, what: str, *names: str) -> None:
        """Raise if any of the options `names` is set, or any at all, since `what` has no use for it."""
        for field in fields(self):
            if field.name in (names or [field.name]) and getattr(self, field.name) != field.default:
                flag = "--no-mesh" if field.name == "mesh" else "--" + field.name.replace("_", "-")
                raise BlendSpaceError(f"{flag} does not go with {what}. Leave it out.")
