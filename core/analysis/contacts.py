"""When feet are planted. Standing heights drift and differ between feet, so it goes by speed."""

from __future__ import annotations

import numpy as np

from ..maths import ground

Span = tuple[float, float]  # The fractional frames at which a foot lands and leaves.

_OF_SWING = (0.15, 0.25, 0.4)  # A foot is planted below this part of its speed in the swing.
_CREEP = 0.05  # Body sizes a second: slower than this is planted, whatever else the foot does.
_SHORTEST_SWING, _SHORTEST_CONTACT = 0.1, 0.03  # Seconds.
_AIRBORNE = 0.06  # Body sizes above the lowest that the same foot gets around then.
_LEAST_LIFT = 0.005  # Body sizes. A foot that rises less than this shuffles, and its height says nothing.
_BRIEF = 0.12  # Of a cycle. A foot that only passes through the ground's speed is down for at least this long.
_BEARS = 0.3  # Of a foot's lift, under which it may bear weight.
_FAR = 1e6  # Frames.
_TO_THE_LAST = np.array([0, 1])


def find_contacts(toes: np.ndarray, path: np.ndarray, rate: float, size: float, cyclic: bool) -> list[list[Span]]:
    """Return each foot's contacts, from (frames, feet, 3) `toes` seen from the (frames, 4) `path`.

    `rate` is in frames a second. In a `cyclic` clip a contact starts within the clip and may end past it.
    """
    last = len(toes) - 1
    if last < 2:
        return [[(0.0, float(last))] for _ in range(toes.shape[1])]
    world = ground.placed_at(path[:, None], toes)
    # A toe that is still dropping onto its spot has as good as landed.
    speeds, travel = np.sqrt(np.square(world[1:] - world[:-1]) @ (1.0, 1.0, 0.25)) * rate, ground.to_steps(path).sum(0)
    heights = heights_over_ground(toes, travel)
    heights = (heights[1:] + heights[:-1]) / 2
    if cyclic:  # Three laps, so that the middle one has no ends.
        speeds, heights = np.concatenate([speeds] * 3), np.concatenate([heights] * 3)
    speeds = _windows(speeds, int(rate / 60)).mean(axis=-1)  # Mocap at high rates jitters from frame to frame.
    medians = np.sort(_windows(speeds, int(rate / 30)), axis=-1)[..., int(rate / 30)]
    swing = _highest_near(medians, round(0.8 * rate))
    lifted = heights + _highest_near(-heights, round(0.8 * rate)) > _AIRBORNE * size
    # A stylised foot may never be quite still. It is planted where it is slowest.
    contacts, parts = [], _OF_SWING if cyclic and (path != path[0]).any() else _OF_SWING[:1]
    for foot in range(toes.shape[1]):
        for part in parts:
            margin = np.maximum(part * swing[:, foot], _CREEP * size) - speeds[:, foot]
            spans = _spans(np.where(lifted[:, foot], np.minimum(margin, -0.2 * np.abs(margin)), margin), rate)
            if sum(end - start for start, end in spans) > 0.05 * len(margin):
                break
        contacts.append(
            _stances(spans, heights[:, foot], toes[:, foot], complex(*travel[:2]), size) if cyclic else spans
        )
    if not cyclic:
        return contacts
    return [
        [(0.0, float(last))]
        if spans and spans[0][1] - spans[0][0] >= last
        else [(start - last, end - last) for start, end in spans if last <= start < 2 * last]
        for spans in contacts
    ]


def _stances(spans: list[Span], heights: np.ndarray, toe: np.ndarray, travel: complex, size: float) -> list[Span]:
    """Return one contact for each time that a cycle's foot is down, given the `spans` in which it is slow.

    A hand-keyed foot eases into and out of its stance, so it may match the ground's speed twice in one, or never.
    `heights` are over three laps, and the (frames, 3) `toe` over the one in which the body goes by `travel`.
    """
    lift, way = heights - heights.min(), ground.as_complex(toe)
    if (highest := lift.max()) < _LEAST_LIFT * size or abs(travel) < _CREEP * size:
        return spans
    back = np.concatenate([((way[:-1] - way[1:]) / travel).real] * 3)  # In strides, against the travel.
    bearing = np.minimum(_BEARS - lift / highest, back * len(toe) + _BEARS)
    gone = [0.0, *back.cumsum().tolist()]
    enough = 0.3 * (max(gone[1:]) - min(gone[1:])) / 2
    stances = [(a + 0.5, b + 0.5) for a, b in runs(bearing > 0).tolist() if gone[b + 1] - gone[a] > enough]
    joined = []
    for first, last in stances:
        own = [(start, end) for start, end in spans if start <= last + 0.5 and end >= first - 0.5]
        start, end = (own[0][0], own[-1][1]) if own else (first - 0.5, last + 0.5)
        lacks = max(_BRIEF * len(toe) - (end - start), 0.0) / 2
        joined.append((min(start, max(start - lacks, first - 0.5)), max(end, min(end + lacks, last + 0.5))))
    return sorted(set(joined)) or spans


def heights_over_ground(toes: np.ndarray, travel: np.ndarray) -> np.ndarray:
    """Return the (...) heights of (..., 3) `toes` over ground that slopes as the (4,) step `travel` does."""
    forward, left, up = travel.tolist()[:3]
    flat = forward**2 + left**2
    rise = up / flat if flat > up**2 and flat > 1e-12 else 0.0
    return toes.dot((-forward * rise, -left * rise, 1.0))


def depth(spans: list[Span], frames: np.ndarray, last: int, cyclic: bool) -> np.ndarray:
    """Return how many frames inside a contact each of `frames` is, in a clip that ends at `last`; negative outside."""
    return np.interp(frames % last if cyclic and last else frames, *depth_graph(spans, last, cyclic))


def depth_graph(spans: list[Span], last: int, cyclic: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames at which `depth` changes its slope, and its values there."""
    if not spans or max(end - start for start, end in spans) >= last:
        return np.zeros(1), np.array([np.inf if spans else -np.inf])
    if cyclic:  # Three laps of contacts, with the clip's frames in the middle one.
        shifts = [(last * (lap - (a + b) // (2 * last)), a, b) for a, b in spans for lap in (-1, 0, 1)]
        spans = [(a + shift, b + shift) for shift, a, b in shifts]
    edges: list[float] = []
    for start, end in sorted(spans):
        if edges and start < edges[-1]:  # Markers may overlap.
            edges[-1] = max(edges[-1], end)
        else:
            edges += start, end
    corners = [(edges[0] - _FAR, -_FAR)]
    for index, (edge, following) in enumerate(zip(edges, [*edges[1:], edges[-1] + 2 * _FAR], strict=True)):
        half = (following - edge) / 2
        corners += (edge, 0.0), (edge + half, -half if index % 2 else half)
    frames, depths = np.array(corners).T.copy()
    return frames, depths


def runs(flags: np.ndarray) -> np.ndarray:
    """Return (runs, 2): the first and last index of each run of true `flags`."""
    padded = np.concatenate([[False], flags, [False]])
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2) - _TO_THE_LAST


def _spans(margin: np.ndarray, rate: float) -> list[Span]:
    """Return where the (steps,) `margin` is positive, to a fraction of a frame. Step i lies at frame i + 0.5."""
    spans: list[Span] = []
    for first, last in runs(margin > 0).tolist():
        start = first + 0.5 - margin[first] / (margin[first] - margin[first - 1]) if first else 0.0
        end = last + 0.5 + margin[last] / (margin[last] - margin[last + 1]) if last + 1 < len(margin) else len(margin)
        if spans and start - spans[-1][1] < _SHORTEST_SWING * rate:
            start = spans.pop()[0]
        spans.append((float(start), float(end)))
    return [(start, end) for start, end in spans if end - start >= _SHORTEST_CONTACT * rate]


def _windows(values: np.ndarray, reach: int) -> np.ndarray:
    """Return (frames, feet, 2 * reach + 1): the (frames, feet) `values` around each frame."""
    return values.take(np.arange(len(values))[:, None] + np.arange(-reach, reach + 1), 0, mode="clip").swapaxes(1, 2)


def _highest_near(values: np.ndarray, reach: int) -> np.ndarray:
    """Return the highest of (frames, feet) `values` within `reach` of each frame, by doubling the window."""
    highest, width = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="clip"), 1
    while step := min(width, 2 * reach + 1 - width):
        highest, width = np.maximum(highest[step:], highest[:-step]), width + step
    return highest
