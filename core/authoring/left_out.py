"""Saying which gaits and idles a new space did not take, and why."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..analysis import name_hints, rig_warnings
from ..analysis.axes import DIRECTIONS, TURNS
from ..base.errors import quoted
from .library import Library, Pick, apart, pace_gap

_NEAR_PACE = 0.3  # The logarithm of a ratio of speeds.
_MOST_NAMES = 60


def left_out(library: Library, taken: Sequence[Pick], axes: Collection[str]) -> list[str]:
    """Return warnings that name each clip that looks like a gait or an idle, and is not among those `taken`."""
    used = {pick.clip for pick in taken}
    by_reason: dict[str, list[str]] = {}
    unread = []
    for pick in library.all:
        name = name_hints.own_name(pick.name)
        looks_so = name_hints.GAIT.search(name) or name_hints.IDLE.search(name) or library.is_gait(pick)
        if pick.clip in used:
            continue
        if library.travels[pick.clip].is_unread and not name_hints.SCRATCH.search(name):
            unread.append(pick.name)
        elif looks_so:
            by_reason.setdefault(_reason(library, pick, taken, set(axes)), []).append(pick.name)
    said = [f"Left out {quoted(names, _MOST_NAMES)}: {reason}." for reason, names in by_reason.items()]
    return [*rig_warnings.of_unread(library.profile, unread), *said]


def _reason(library: Library, pick: Pick, taken: Sequence[Pick], axes: set[str]) -> str:
    name = name_hints.own_name(pick.name)
    if name_hints.SCRATCH.search(name):
        return "named as work in progress"
    if not library.moves(pick) and not pick.has("turn_angle"):
        if not name_hints.IDLE.search(name) or pick not in library.standing(taken):
            return "on the spot, and not an idle"
        idles = [other.name for other in taken if not library.moves(other) and not other.has("turn_rate")]
        return f"the idle is {quoted(idles[:1])}" if idles else "this space has no place for standing like that"
    is_named = name_hints.GAIT.search(name) or name_hints.TURN.search(name)
    if name_hints.OTHER_STYLE.search(name) or (not is_named and any(name_hints.is_gait(other.name) for other in taken)):
        return "not named as a plain walk or run"
    if pick.name in library.other_stances:
        return "named as going with another idle"
    if not library.is_cycle(pick):
        return "no loop, and too short or uneven to cut a stride from. Add it as an example, with Close Loop"
    lacking = {
        "turning, with no turn_rate axis": pick.has("turn_rate") and not axes & TURNS,
        "going sideways or backwards, with no travel_angle axis": pick.has("travel_angle") and not axes & DIRECTIONS,
        "on a slope, with no slope axis": pick.has("slope") and "slope" not in axes,
        "in a lower posture than the other gaits": pick not in library.upright([pick, *taken]),
    }
    rivals = [
        other
        for other in taken
        if pace_gap(pick, other) < _NEAR_PACE
        and apart(pick.travel_angle, other.travel_angle) < 40
        and abs(pick.turn_rate - other.turn_rate) < 20
    ]
    if reasons := [reason for reason, applies in lacking.items() if applies]:
        return reasons[0]
    if rivals:
        return f'in nearly the same place as "{min(rivals, key=lambda other: pace_gap(pick, other)).name}"'
    return "at another pace than the clips that make up this space"
