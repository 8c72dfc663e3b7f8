"""One export of a space: what was asked for, and the steps that every format shares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.base.outputs import Claim, Force, recorded_names
from ...core.base.progress import Progress, Steps
from ...core.fitting.clips import GameClip
from ...core.fitting.frame_rate import needs_more_keys
from ...core.fitting.states import halves
from ...core.formats import table
from ...core.space.space import BlendSpace
from .. import cache
from .character import GameCharacter
from .game_spaces import Part, States, states_of
from .options import FileOptions
from .origins import origin_of
from .table import notes_of


@dataclass(frozen=True)
class ExportJob:
    space: Any
    path: Path
    grid: Sequence[int] | None = None
    error: float | None = None
    notes: bool = False
    force: Force = False
    progress: Progress | None = None
    options: FileOptions = field(default_factory=FileOptions)
    warp: bool = True

    def claim(self, kind: str, paths: Sequence[Path]) -> Claim:
        return Claim(paths, origin_of(self.space.id_data, kind, self.space.name), self.force)

    def compiled(self, stored: Any = None) -> BlendSpace:
        """Return the space, and refuse now a table that it cannot have: that is made last, after the slow part."""
        built = cache.compiled(stored or self.space, verify=True, progress=self.progress)
        table.check_size(built, self.grid, self.error)
        return built if self.warp else built.unwarped

    def states(self, alone: str) -> States:
        """Return those of the engine's state machine. A space that needs none is the one state `alone`."""
        found: States = {}
        for state, stored in (states_of(self.space) or {alone: self.space}).items():
            built = self.compiled(stored)
            found |= {name: (stored, space) for name, space in (halves(built) or {state: built}).items()}
        return found

    def character(self, states: States, suffix: str, engine: str) -> GameCharacter:
        keys = 2 if any(needs_more_keys(space) for _, space in states.values()) else 1
        return GameCharacter(self.space.id_data, self.compiled(), suffix, engine, self.options, True, keys)

    def table(
        self, part: Part, names: Mapping[GameClip, str], files: Mapping[GameClip, str] | None = None
    ) -> Steps[dict[str, Any]]:
        """Make the table that plays a part's clips. It goes out with them, so it has notes only if they are wanted."""
        notes = [one | {"note": one["note"] * self.notes} for one in notes_of(part.stored)]
        played = [table.Played(names[clip], clip, files[clip] if files else "") for clip in part.played]
        space = part.space if part.baked else part.space.unwarped
        return table.make_table(space, self.grid, error=self.error, notes=notes, clips=played, baked=part.baked)


def earlier_clip_files(path: Path) -> dict[Path, Any]:
    """Return the files that we wrote for single clips of the character at `path`. Those that are not filled go."""
    own = (
        name for name in recorded_names(path.parent) if name.startswith(f"{path.stem}@") and name.endswith(path.suffix)
    )
    return dict.fromkeys(path.with_name(name) for name in sorted(own) if name == Path(name).name)
