"""Making a whole space in one call: from axes, a preset or a CryEngine file, with its examples adjusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ..core.analysis.axes import axis_name, find_axis
from ..core.analysis.profile import direction_name
from ..core.base.errors import BlendSpaceError, quoted, unknown_name
from ..core.base.progress import Progress
from ..core.formats.cryengine.files import read
from ..core.solvers import SOLVERS
from .baking.naming import is_baked
from .cryengine.importing import import_bspace, missing_clips, missing_members, with_members
from .editing.cleanup import add_mirror, suggest_examples
from .editing.extensions import train_network
from .editing.presets import add_preset
from .editing.spaces import adding_spaces, check_editable, new_space, set_position
from .properties import BlendSpaceSettings, settings
from .properties.reading import read_axes


@dataclass(frozen=True)
class BuildOptions:
    """What a space is to be. Options that are wrong for any clips are refused at once."""

    axes: Sequence[str] | None = None
    preset: str | None = None
    bspace: str | Path | None = None
    pick: bool = False  # Whether the actions are only what there is to choose from.
    name: str = ""
    loop: bool | None = None
    solver: str | None = None
    root: str = ""
    forward: str = ""
    feet: Sequence[str] = ()
    slot: str = ""
    aim_bone: str = ""
    cycles: bool = False
    windows: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # By axis.
    positions: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # By example, then by axis.
    mirror: Sequence[str] = ()  # Patterns of examples' names.
    keep: int | None = None
    max_clips: int | None = None
    warp: bool = True

    def __post_init__(self) -> None:
        for axis in self.axes or ():
            axis_name(axis)
        if sum(kind is not None for kind in (self.axes, self.preset, self.bspace)) > 1:
            raise BlendSpaceError("A preset and a .bspace each choose the axes. Give one of axes, preset and bspace.")
        if self.solver is not None and self.solver not in SOLVERS:
            raise unknown_name("solver", self.solver, SOLVERS)
        if self.max_clips is not None and not 0 <= self.max_clips <= 1000:
            raise BlendSpaceError(f"--max-clips is {self.max_clips}. Give a number such as 4, or 0 for no limit.")
        if self.cycles and (self.bspace or self.preset):
            raise BlendSpaceError(
                "--cycles goes with --axes. A preset finds strides itself, and a .bspace names clips."
            )
        if self.bspace is not None:
            read(self.bspace)


def build_space(
    rig: Object,
    actions: Sequence[Action],
    *,
    warnings: list[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> BlendSpaceSettings:
    """Do to the open file what `blendspace build` does. `options` are the fields of `BuildOptions`."""
    asked = BuildOptions(**options)
    check_editable(rig)
    with adding_spaces(rig):
        space = _new_space(rig, actions, asked, warnings=warnings, progress=progress)
        _override(space, asked)
        for axis, window in asked.windows.items():
            space.axes[find_axis(read_axes(space), axis)].window = window
        for example, point in asked.positions.items():
            set_position(space, example, point)
        for pattern in asked.mirror:
            _add_mirrors(space, pattern)
        if asked.keep is not None:
            suggest_examples(space, asked.keep, mute_others=True)
        for holder in with_members(space):
            holder.warp.enabled = asked.warp
            if asked.max_clips is not None:
                holder.max_clips = asked.max_clips
            if asked.solver == "network" and not holder.members:
                train_network(holder, progress)
    name = asked.name or space.name.rpartition(".")[0]
    if warnings is not None and space.name != name and name in settings(rig).spaces:
        warnings += [f'The rig already has a space "{name}", so this one is "{space.name}". Choose a name with --name.']
    return space


def _new_space(rig: Object, actions: Sequence[Action], asked: BuildOptions, **options: Any) -> Any:
    if asked.bspace is not None:
        space = import_bspace(rig, asked.bspace, name=asked.name, **options)
        _require_clips(space)
        return space
    actions = [action for action in actions if not is_baked(action)] or actions
    options |= {"root": asked.root, "forward": asked.forward, "feet": asked.feet}
    if asked.preset is not None:
        options |= {"space_name": asked.name, "aim_bone": asked.aim_bone, "warp": asked.warp, "pick": asked.pick}
        return add_preset(rig, asked.preset, actions, **options)
    options |= {"name": asked.name or "Locomotion", "solver": asked.solver or "projected", "slot": asked.slot}
    # Clips that are placed by hand, or that play once, may be anything.
    pick = asked.pick and not asked.positions and asked.loop is not False
    return new_space(rig, actions, asked.axes, loop=asked.loop, cycles=asked.cycles, pick=pick, **options)


def _override(space: BlendSpaceSettings, asked: BuildOptions) -> None:
    """Put the settings that were asked for in place of those of a preset or a file."""
    forward, feet = asked.forward and direction_name(asked.forward), ", ".join(asked.feet)
    given = {"root": asked.root, "feet": feet, "forward": forward, "solver": asked.solver, "loop": asked.loop}
    for holder in with_members(space):
        for setting, value in given.items():
            if value not in ("", None):
                setattr(holder, setting, value)
        for example in holder.examples if asked.slot else ():
            example.slot = asked.slot


def _require_clips(space: BlendSpaceSettings) -> None:
    for holder in with_members(space):
        if not holder.members and not any(example.action for example in holder.examples):
            raise BlendSpaceError(
                f'The inputs hold none of the clips of "{holder.name}": {quoted(missing_clips(holder))}. '
                "Add their files, or rename the actions. To tidy the file without clips, use `blendspace convert`."
            )
    if lost := missing_members(space):
        raise BlendSpaceError(f"Cannot find {quoted(lost)}. Put each at that path in the game, or beside the .comb.")


def _add_mirrors(space: BlendSpaceSettings, pattern: str) -> None:
    rows = [row for row, example in enumerate(space.examples) if fnmatchcase(example.name, pattern)]
    if not rows:
        raise unknown_name("example to mirror", pattern, [example.name for example in space.examples])
    for row in rows:
        if not space.examples[row].mirror:
            add_mirror(space, row)
