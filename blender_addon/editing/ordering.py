"""Moving axes and spaces in their lists. Keys and drivers address them by row, and move with them."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ...core.analysis.axes import TRAJECTORY
from .. import cache
from ..properties import BlendSpaceSettings, edited, settings
from .request_keys import renumber_keys
from .spaces import axis_row, check_no_timeline_edit, editable_rig


def move_axis(space: BlendSpaceSettings, axis: str | int, by: int) -> None:
    """Move the axis with this name or row `by` places down the list, or up if negative. A trajectory is one place."""
    rig = editable_rig(space)
    axis = axis_row(space, axis)
    places = groupby(range(len(space.axes)), lambda row: -1 if space.axes[row].kind == TRAJECTORY else row)
    order = _moved([list(rows) for _, rows in places], axis, by)
    for holder, name in ((space, "axes"), *((example, "positions") for example in space.examples)):
        _reorder(getattr(holder, name), order)
    lists = [space.path_from_id("axes"), *(example.path_from_id("positions") for example in space.examples)]
    renumber_keys(rig, lists, {old: new for new, old in enumerate(order)})
    space.active_axis = order.index(axis)
    edited(space)


def move_space(space: BlendSpaceSettings, by: int) -> BlendSpaceSettings:
    """Move the space `by` places down the list, or up if negative. Use the result from then on, and not `space`."""
    rig = editable_rig(space)
    check_no_timeline_edit(rig)
    stored = settings(rig)
    row, active = list(stored.spaces).index(space), min(stored.active_space, len(stored.spaces) - 1)
    order = _moved([[number] for number in range(len(stored.spaces))], row, by)
    for new, old in enumerate(order):
        if new != old:
            cache.forget(stored.spaces[old])
    _reorder(stored.spaces, order)
    renumber_keys(rig, [stored.path_from_id("spaces")], {old: new for new, old in enumerate(order)})
    stored.active_space = order.index(active)
    return stored.spaces[order.index(row)]


def _moved(places: list[list[int]], row: int, by: int) -> list[int]:
    """Return the old rows in their new order. A move stops at the ends."""
    at = next(number for number, rows in enumerate(places) if row in rows)
    places.insert(max(at + by, 0), places.pop(at))
    return [old for rows in places for old in rows]


def _reorder(items: Any, order: list[int]) -> None:
    rows = list(range(len(order)))
    for new, old in enumerate(order):
        items.move(rows.index(old), new)
        rows.insert(new, rows.pop(rows.index(old)))
