"""One export of a space: what was asked for, and the steps that every format shares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.base.outputs import Claim, Force
from ...core.base.progress import Progress, Steps
from ...core.formats import table
from ...core.space.space import BlendSpace
from .. import cache
from .origins import origin_of
from .table import table_steps


@dataclass(frozen=True)
class ExportJob:
    space: Any
    path: Path
    grid: Sequence[int] | None = None
    error: float | None = None
    notes: bool = False
    force: Force = False
    progress: Progress | None = None

    def claim(self, kind: str, paths: Sequence[Path]) -> Claim:
        return Claim(paths, origin_of(self.space.id_data, kind, self.space.name), self.force)

    def compiled(self) -> BlendSpace:
        """Return the space, and refuse now a table that it cannot have: that is made last, after the slow part."""
        built = cache.compiled(self.space, verify=True, progress=self.progress).unwarped
        table.check_size(built, self.grid, self.error)
        return built

    def table(self, names: Sequence[str] = (), seconds: Sequence[float] = ()) -> Steps[dict[str, Any]]:
        """Make the table. One that plays exported clips goes out with them, so it has notes only if they are wanted."""
        clips = list(zip(names, seconds, strict=True))
        made = yield from table_steps(self.space, self.grid, self.error, self.progress, clips)
        for example in made["examples"] if clips and not self.notes else ():
            example["note"] = ""
        return made
