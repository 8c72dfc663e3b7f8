"""Good first choices for a new space: its clips, its axes, and whether it loops."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis import name_hints
from ..analysis.axes import DIRECTIONS, MANUAL, TURNS, parts_of
from .left_out import left_out
from .library import Library, Pick, apart, pace_gap

_ONE_SHOT_AXES = {"distance", "turn_angle"}
_SAME_PACE = np.log(1.1)


@dataclass(frozen=True)
class Suggestion:
    picks: Sequence[Pick]
    are_raw_takes: bool = False
    warnings: Sequence[str] = ()


def suggest_examples(library: Library, axes: Collection[str] | None = None) -> Suggestion:
    """Return the idle and the gaits that `axes` could tell apart, each place once; or all clips, if none is a gait."""
    names = None if axes is None else {part for axis in axes for part in parts_of(axis)}
    turning = [pick for pick in library.whole if abs(pick.turn_angle) >= 30 and abs(pick.turn_rate) < 360]
    moving = [pick for pick in library.whole if library.moves(pick) or pick in turning]
    gaits = [pick for pick in library.hinted(moving, name_hints.TURN) if library.is_gait(pick)]
    # Other axes are for other kinds of clip, which only the user can tell.
    if not any(map(library.moves, gaits)) or any(n in _ONE_SHOT_AXES or n.startswith(MANUAL) for n in names or ()):
        return Suggestion(library.whole)
    cycles = [pick for pick in gaits if library.is_cycle(pick)]
    are_raw = 4 * len(cycles) < len(gaits)
    if are_raw:  # A take's mean motion says little of its strides, so let Find Cycles choose.
        picks = [*gaits, *library.idle(gaits, whole=True)]
    else:
        names = _axes_for(cycles) if names is None else names
        # A take of a plain gait among the cycles gives a stride.
        takes = [pick for pick in gaits if pick not in cycles and library.is_take(pick)]
        suited = library.upright(_suiting([*cycles, *takes], names) or cycles)
        kept: list[Pick] = []
        for pick in sorted(suited, key=lambda p: (p not in cycles, len(p.name), p.name)):
            kept += [pick] * (not any(_alike(pick, other) for other in kept))
        picks = [*kept, *library.idle(kept, whole=True)]
    picks.sort(key=lambda pick: pick.clip)
    return Suggestion(picks, are_raw, left_out(library, picks, () if are_raw else names or ()))


def _axes_for(cycles: Sequence[Pick]) -> set[str]:
    """Strafes and slopes make spaces of their own, unless there are no turns to make one of."""
    has_turns = any(pick.has("turn_rate") for pick in _suiting(cycles, {"turn_rate"}))
    return {"speed", "turn_rate"} if has_turns else {"speed", "turn_rate", "travel_angle", "slope"}


def _suiting(picks: Sequence[Pick], axes: set[str]) -> list[Pick]:
    free = {"turn_rate": axes & TURNS, "travel_angle": axes & DIRECTIONS, "slope": "slope" in axes}
    return [pick for pick in picks if all(allowed or not pick.has(axis) for axis, allowed in free.items())]


def _alike(pick: Pick, other: Pick) -> bool:
    """Two styles in one place would flicker."""
    same_way = apart(pick.travel_angle, other.travel_angle) < 10 and abs(pick.slope - other.slope) < 2
    return pace_gap(pick, other) < _SAME_PACE and abs(pick.turn_rate - other.turn_rate) < 5 and same_way


def suggest_axes(picks: Sequence[Pick]) -> list[str]:
    """Return the axes on which the clips differ, or one manual axis if there is none."""

    def spread(name: str, among: Sequence[Pick] = picks) -> float:
        return float(np.ptp([getattr(pick, name) for pick in among])) if among else 0.0

    fastest = max(pick.speed for pick in picks)
    going = [pick for pick in picks if pick.speed > 0.1 * fastest]
    differs = {
        "speed": spread("speed") > max(0.05, 0.1 * fastest),
        "turn_rate": spread("turn_rate") > 15,
        "travel_angle": any(apart(one.travel_angle, other.travel_angle) > 40 for one in going for other in going),
        "slope": spread("slope", going) > 8,
    }
    return [name for name, wanted in differs.items() if wanted] or ["speed" if fastest > 0.05 else MANUAL + "Blend"]


def suggest_loop(library: Library, picks: Sequence[Pick], axes: Sequence[str]) -> bool:
    return _ONE_SHOT_AXES.isdisjoint(axes) and 2 * sum(map(library.is_cycle, picks)) >= len(picks)
