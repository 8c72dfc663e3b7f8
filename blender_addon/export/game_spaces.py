"""A space made ready for a game: the clips that it needs there, their names, and the table that plays them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...core.analysis.axes import to_values
from ...core.base.progress import Steps
from ...core.fitting.clips import GameClip
from ...core.fitting.fit import BLENDINGS, MOST_AXES, Fitted, fit
from ...core.fitting.fit_error import missed
from ...core.fitting.states import MOVE, START, STOP, STRAFE, TURN
from ...core.fitting.table_weights import BakedWeights
from ...core.formats.table_grid import MOST_GRID_AXES
from ...core.space.space import BlendSpace
from ..baking.naming import default_name
from ..properties import settings
from .character import GameCharacter

_STATES = {  # By whether a space loops, whether it starts from standing, and its axes.
    (True, False, ("speed", "turn_rate")): MOVE,
    (True, False, ("speed", "travel_angle")): STRAFE,
    (False, True, ("speed", "turn_angle")): START,
    (False, True, ("speed",)): START,
    (False, False, ("speed",)): STOP,
    (False, False, ("turn_angle",)): TURN,
}
States = dict[str, tuple[Any, BlendSpace]]  # Each one's stored space, and what it plays of that.


@dataclass(frozen=True, eq=False)
class Part:
    stored: Any  # the space's settings
    space: BlendSpace
    fitted: Fitted | None  # for the engine's own blend node
    played: Sequence[GameClip]  # by the table
    baked: BakedWeights | None  # the table's weights, unless they are the space's own

    @property
    def title(self) -> str:
        return str(self.stored.name) + ", backwards" * (self.space.spec.warp.half == "behind")

    @property
    def clips(self) -> list[GameClip]:
        own = sorted(self.fitted.clips if self.fitted else (), key=lambda clip: (clip.example < 0, clip.example))
        return list(dict.fromkeys([*own, *self.played]))

    def name_of(self, clip: GameClip) -> str:
        if clip.example >= 0:
            return self.space.clips[clip.example].name
        name = default_name("Blend", self.space.axes, to_values(self.space.axes, clip.position), 1, False)
        return name.replace(".", "p").replace("-", "m")  # Engines would make the same name of 2.5 and -2_5.

    def advice(self, engine: str) -> list[str]:
        space, misses = self.space, missed(self.fitted.error if self.fitted else {})
        short_of = f'With the clips that {engine.title()} can hold, "{self.title}" misses {misses}.'
        found = [f"{short_of} Narrow its ranges, or turn warping off."] * bool(misses)
        return found + unwarped_advice(space) * (self.baked is None and self.fitted is None)


def unwarped_advice(space: BlendSpace) -> list[str]:
    text = (
        "This table has only what the examples reach. For the warped range, export it with clips, from a space of up "
        f"to {MOST_GRID_AXES} axes."
    )
    return [text] * space.warps


def states_of(stored: Any) -> dict[str, Any]:
    """Return the spaces of the locomotion set whose whole space is `stored`, by state. Any other space has none.

    They are the nearest above it in the list that have the axes of each state, which is where the preset puts them.
    """
    if not (stored.repeats and len(stored.axes) > MOST_AXES and "speed" in (axis.axis_name for axis in stored.axes)):
        return {}
    spaces, found = list(settings(stored.id_data).spaces), {}
    for other in spaces[: spaces.index(stored)]:
        axes = tuple(sorted(axis.axis_name for axis in other.axes))
        starts = other.idle_to_move or (not other.repeats and axes[:1] == ("speed",) and other.axes[0].window[0] > 0)
        if state := _STATES.get((other.repeats, starts, axes)):
            found[state] = other
    return {state: found[state] for state in dict.fromkeys(_STATES.values()) if state in found} if MOVE in found else {}


def for_engine(character: GameCharacter, states: States, engine: str) -> Steps[dict[str, Part]]:
    parts = {}
    for state, (stored, space) in states.items():
        parts[state] = yield from _fitted(character, stored, character.at_rate(space), engine)
    return parts


def _fitted(character: GameCharacter, stored: Any, space: BlendSpace, engine: str) -> Steps[Part]:
    """Fit the space to the engine's blend node. One with too many axes for that is left to a reader."""
    if len(space.axes) > MOST_AXES:
        return (yield from for_reader(character, stored, space))
    fitted = yield from _fit(character, space, engine, None)
    own = {clip.example: clip for clip in fitted.clips}
    if not fitted.columns and own.keys() == set(range(len(space.clips))) and (space.strides == space.strides[0]).all():
        return Part(stored, space, fitted, [own[index] for index in range(len(own))], None)
    baked = BakedWeights(space, [fitted])
    return Part(stored, space, fitted, baked.clips, baked)


def for_reader(character: GameCharacter, stored: Any, space: BlendSpace) -> Steps[Part]:
    """Bake each example, starting where blends do, and as many more clips as the warped range needs."""
    clips = yield from character.clips(space, [space.alone(index) for index in range(len(space.clips))])
    examples = [replace(clip, example=index) for index, clip in enumerate(clips)]
    names = [axis.name for axis in space.axes]
    planes = [np.ones(len(names), bool)] if len(names) <= MOST_AXES else []
    if not planes and "speed" in names and len(names) <= MOST_GRID_AXES:
        others = sorted((name for name in names if name != "speed"), key=lambda name: name != "travel_angle")
        planes = [np.isin(names, ["speed", other]) for other in others]
    fits = []
    for free in planes if space.warps else ():
        fits.append((yield from _fit(character, space, "table", free)))
    baked = BakedWeights(space, fits, examples) if fits else None
    return Part(stored, space, None, baked.clips if baked else examples, baked)


def named(
    character: GameCharacter, parts: Mapping[str, Part], fitting: Callable[[str], str] = str
) -> tuple[dict[GameClip, str], list[str]]:
    """Return a name for every clip, and warnings. Those of several parts begin with their states."""
    wanted = {
        clip: fitting(f"{state}_" * (len(parts) > 1) + part.name_of(clip))
        for state, part in parts.items()
        for clip in part.clips
    }
    names, _ = character.names(wanted.values())
    return dict(zip(wanted, names, strict=True)), character.names(n for c, n in wanted.items() if c.example >= 0)[1]


def _fit(character: GameCharacter, space: BlendSpace, blending: str, free: np.ndarray | None) -> Steps[Fitted]:
    return character.baking(fit(space, BLENDINGS[blending], character.toes, partial(character.each_clip, space), free))
