"""Limits that several parts share. Each is far above real use; docs/performance.md lists them with all the others."""

from __future__ import annotations

from typing import NamedTuple

from .errors import BlendSpaceError


class Limit(NamedTuple):
    most: int
    things: str
    fix: str

    def check(self, count: int, holder: str) -> None:
        """`holder` starts the message, as in `"Walk" would have`."""
        if count > self.most:
            raise BlendSpaceError(self.message(count, holder))

    def message(self, count: int, holder: str) -> str:
        return f"{holder} {count:,} {self.things}, and the limit is {self.most:,}. {self.fix}"


AXES = Limit(32, "axes", "Remove some, or split the space.")
EXAMPLES = Limit(2000, "examples", "Use fewer, or split them among several spaces.")
SPACES = Limit(500, "spaces", "Remove those that are not in use.")
BONES = Limit(5000, "bones", "Use a copy without the bones that need no blending.")
# Up to about 700 bytes each while clips are measured.
BONE_FRAMES = Limit(50_000_000, "frames times bones", "Use fewer actions at a time, or shorter frame ranges.")
NODES = Limit(1000, "nodes", "Remove those that are not in use.")
JOBS = Limit(10_000, "jobs", "Shorten the lists under [each], or split the file.")
CLIP_MEGABYTES = Limit(2000, "MB", "Export it without its meshes and textures, or with fewer takes.")
