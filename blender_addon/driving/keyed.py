"""The sequence of a request that is keyed or driven. The preview and the bake both use it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.playback.player import Player, smoothed
from ...core.playback.sequence import BlendSequence, Shot, check_length
from ...core.space.space import MAX_BAKED_FRAMES, BlendSpace
from ..properties.spaces import BlendSpaceSettings
from . import requests

_RUN_OUT = 2.0  # Seconds past the end, so that the last steps are placed as if the shot went on.


@dataclass
class _Known:
    signature: Hashable = None
    shots: dict[tuple[int, int], tuple[np.ndarray, Shot]] = field(default_factory=dict)  # with their requests, by span
    by_blender: bool = False
    checked: bool = False  # sampled again since it last disagreed with the scene


_known: dict[int, _Known] = {}  # by the rig's `session_uid`


def shot_of(space: BlendSpaceSettings, built: BlendSpace, frame: float | None = None, foot_lock: bool = True) -> Shot:
    """Return a new shot that holds `frame`, or else the scene's range."""
    return _made(space, built, _span(space, built, frame), foot_lock)[1]


def shown_shot(space: Any, built: BlendSpace, frame: float, request: np.ndarray, may_evaluate: bool) -> Shot | None:
    """Return the shot to preview at `frame`, if the animation is what gives the (axes,) `request` there.

    Drivers and the NLA are evaluated only if it `may_evaluate`. Until then there is none, and `is_waiting` is true.
    """
    if not requests.is_animated(space) or [axis.axis_name for axis in space.axes] != [a.name for a in built.axes]:
        return None
    rig, signature, span = space.id_data.session_uid, (built, requests.signature(space)), _span(space, built, frame)
    known = _known.setdefault(rig, _Known())
    if signature != known.signature:
        known = _known[rig] = _Known(signature, by_blender=requests.needs_blender(space))
    if (
        span in known.shots
        and not _agrees(*known.shots[span], frame, request)
        and known.by_blender
        and not known.checked
    ):
        known.shots.clear()
    if span not in known.shots:
        if known.by_blender and not may_evaluate:
            return None
        known.shots = {old: shot for old, shot in known.shots.items() if old[0] == span[0] and len(known.shots) < 4}
        known.shots[span] = _made(space, built, span, True)
    agrees = _agrees(*known.shots[span], frame, request)
    known.checked = not agrees
    return known.shots[span][1] if agrees else None


def is_waiting(space: Any, built: BlendSpace, frame: float) -> bool:
    known = _known.get(space.id_data.session_uid)
    if not (known and known.by_blender and requests.is_animated(space)):
        return False
    return known.signature != (built, requests.signature(space)) or _span(space, built, frame) not in known.shots


def _span(space: BlendSpaceSettings, built: BlendSpace, frame: float | None) -> tuple[int, int]:
    """Past the scene's end the span doubles, so that playing on costs in step with the length."""
    first, last = requests.span(space)
    length = last - first
    while frame is not None and first + length < frame and length < MAX_BAKED_FRAMES / 2:
        length *= 2
    return first, first + length + round(_RUN_OUT * built.spec.fps)


def _made(
    space: BlendSpaceSettings, built: BlendSpace, span: tuple[int, int], foot_lock: bool
) -> tuple[np.ndarray, Shot]:
    check_length(span[1] - span[0])
    asked = requests.sample(space, built, range(span[0], span[1] + 1))
    stream = Player(built).play(smoothed(built.axes, asked, requests.smoothing(space), built.spec.fps))
    return asked, Shot(BlendSequence([stream], foot_lock=foot_lock), span[0])


def _agrees(asked: np.ndarray, shot: Shot, frame: float, request: np.ndarray) -> bool:
    """A slider that has been moved off its keys is shown as it is, until the frame changes."""
    row = frame - shot.first
    return row % 1 != 0 or not 0 <= row < len(asked) or np.allclose(asked[int(row)], request, atol=1e-4)


CACHES = (_known,)
