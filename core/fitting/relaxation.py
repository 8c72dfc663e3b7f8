"""Moving samples and changing their lengths, to bring an engine's blend nearer to Blender's.

Between two clips the longer one counts for more than its weight. So neighbours are made more alike in length, as far as
the limit on cadence allows, and each clip does a little more or less than its place says, to share out what is left.

The method is resilient descent (Rprop): each value goes downhill, by a step that grows until the slope turns.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .engine import pairs_of
from .fit_error import Errors, FitJudge
from .samples import APART, BlendSample, stacked

# First steps, as parts of a sample's reach: for its place, and for its clip's motion apart from that.
_MOVE, _SHIFT = 0.08, 0.015
_RETIME = 0.012  # The same, of its length.
_FASTER, _SLOWER, _FASTEST = 1.2, 0.5, 3.0  # Factors on a step.
_MOST_OFF_CADENCE = 0.2  # For a sample that hardly any probe holds back.
_SETBACK = 3.0  # A rise in cost from a flipped triangle, for which the move of a corner is undone.
_TINY = 1e-6


def relaxed(
    judge: FitJudge,
    samples: list[BlendSample],
    rounds: int,
    *,
    pace: float = 1.0,
    rebakes: bool = True,
    retimes: bool = True,
) -> list[BlendSample]:
    """Return the best of some `rounds`, with steps of that `pace`. Unless it `rebakes`, only places change."""
    errors, outer, rows = judge.errors(samples), judge.engine.outer, judge.engine.rows_of(samples)
    usual, dims = judge.frames_near(stacked(samples, "place")), len(samples[0].place)
    paces = [1.0, 1.0, retimes] if rebakes else [_SHIFT / _MOVE, 0.0, 0.0]
    first_steps = _first_steps(judge, samples, errors, rows) * pace * np.repeat(paces, [dims, dims, 1])
    steps, (last, undo) = first_steps, np.zeros((2, *first_steps.shape))
    least, best = errors.costs.sum(), samples
    for _ in range(rounds):
        slopes = _gradient(judge, samples, errors)
        slopes[:, :dims] += slopes[:, dims:-1] * rebakes  # A clip then moves with its place.
        slopes[:, outer] = np.bincount(rows, slopes[:, outer])[rows]
        turned = slopes * last < 0
        steps = np.minimum(steps * np.where(turned, _SLOWER, np.where(last, _FASTER, 1.0)), _FASTEST * first_steps)
        last = np.sign(slopes) * ~turned
        changes = np.where(undo, undo, -last * steps)
        samples, before = _stepped(judge, samples, changes, usual, rebakes), errors
        errors = judge.errors(samples)
        if errors.costs.sum() < least:
            least, best = errors.costs.sum(), samples
        if not judge.engine.in_rows:
            is_move = np.arange(changes.shape[1]) < dims
            undo = -changes * np.outer(_set_back(before, errors, len(samples)), is_move) * (undo == 0)
            steps = np.where(undo, steps * _SLOWER**2, steps)
    return best


def _set_back(before: Errors, after: Errors, count: int) -> np.ndarray:
    """Return (count,) the corners of triangles that have flipped into worse ones, which no slope shows."""
    flipped = (np.sort(after.mix.corners, axis=0) != np.sort(before.mix.corners, axis=0)).any(axis=0)
    return np.bincount(after.mix.corners.ravel(), np.tile((after.costs - before.costs) * flipped, 3), count) > _SETBACK


def _first_steps(judge: FitJudge, samples: list[BlendSample], errors: Errors, rows: np.ndarray) -> np.ndarray:
    """Return the (samples, 2 * dims + 1) sizes of moves, shifts and changes of length.

    Examples and idles stay as they are. So do zeros, which makes straight ahead exact, and the ends of the hull.
    """
    points, places, mix, outer = judge.probes.points, stacked(samples, "place"), errors.mix, judge.engine.outer
    free = np.array([not sample.is_fixed for sample in samples])
    # A sample's reach is the mean distance to the probes at which it plays.
    offsets = np.abs(points - places[mix.corners]).transpose(2, 0, 1)
    reach = np.transpose([mix.total(own, len(samples)) / (mix.total(1.0, len(samples)) + _TINY) for own in offsets])
    reach *= (np.abs(places) > _TINY) & (free & ~stacked(samples, "beside_idle"))[:, None]
    inside = (places > points.min(axis=0) + _TINY) & (places < points.max(axis=0) - _TINY)
    moves = _MOVE * reach * (inside | (judge.engine.in_rows & (np.arange(places.shape[1]) != outer)))
    of_rows = np.bincount(rows, moves[:, outer]) / np.bincount(rows) * (np.bincount(rows, moves[:, outer] == 0) == 0)
    moves[:, outer] = of_rows[rows]
    return np.column_stack([moves, _SHIFT * reach, _RETIME * stacked(samples, "frames") * free])


def _gradient(judge: FitJudge, samples: list[BlendSample], errors: Errors) -> np.ndarray:
    """Return the (samples, 2 * dims + 1) slopes of the cost, by their places, their motions and their lengths."""
    engine, (node, mix, played, _, costs), count = judge.engine, errors, len(samples)
    spans = engine.plane.spans
    motions, frames = stacked(samples, "motion"), stacked(samples, "frames")

    def slope(**nudged: np.ndarray) -> np.ndarray:
        return (judge.costs(played._replace(**nudged)) - costs) / _TINY

    by_frames, by_slide = (
        slope(frames=played.frames + _TINY),
        slope(more_slide=played.more_slide + _TINY / len(played.more_slide)),
    )
    # The slide between two clips goes with the square of their distance.
    first, second = pairs_of(mix)
    edges = (motions[first.corners] - motions[second.corners]) / spans
    tension = 2 * by_slide * played.more_slide / (np.square(edges).sum(axis=2) + _TINY**2)
    moves, shifts, lengths = [], [], mix.total(by_frames, count)
    for axis, nudge in enumerate(_TINY * np.eye(len(spans))):
        by_motion = slope(motion=played.motion + nudge) / played.frames
        lengths += mix.total(by_motion * (motions[mix.corners, axis] - played.motion[:, axis]), count)
        pull = (tension * edges[..., axis] / spans[axis]).ravel()
        stretch = np.bincount(first.corners.ravel(), pull, count) - np.bincount(second.corners.ravel(), pull, count)
        shifts.append(frames * mix.total(by_motion, count) + stretch)
        # To the weights, moving a sample is as moving each probe the other way, by the sample's weight there.
        by_probe = slope(**engine.play(samples, node.mix(judge.probes.points + nudge))._asdict())
        moves.append(-mix.total(by_probe, count))
    return np.column_stack([*moves, *shifts, lengths])


def _stepped(
    judge: FitJudge, samples: list[BlendSample], changes: np.ndarray, usual: np.ndarray, rebakes: bool
) -> list[BlendSample]:
    """Return `samples` with `changes`, inside the ranges, apart, and near the (samples,) `usual` frames."""
    points, places, spans = judge.probes.points, stacked(samples, "place"), judge.engine.plane.spans
    moves, shifts, longer = np.split(changes, [len(spans), 2 * len(spans)], axis=1)
    moved = np.where(moves != 0, np.clip(places + moves, points.min(axis=0), points.max(axis=0)), places)
    crowded = (np.abs(moved[:, None] - moved) < APART / 4 * spans).all(axis=2).sum(axis=1) > 1
    rows = judge.engine.rows_of(samples)
    moved = np.where(np.isin(rows, rows[crowded])[:, None], places, moved)
    if not rebakes:
        return [replace(sample, place=place) for sample, place in zip(samples, moved, strict=True)]
    frames = stacked(samples, "frames")
    allowed = np.clip(frames + longer[:, 0], usual * (1 - _MOST_OFF_CADENCE), usual * (1 + _MOST_OFF_CADENCE))
    frames = np.where(longer[:, 0] * usual, allowed, frames)
    return [
        replace(sample, place=place, motion=sample.motion + change, frames=length, is_stale=True)
        if own.any()
        else sample
        for sample, place, change, length, own in zip(
            samples, moved, moved - places + shifts, frames, changes, strict=True
        )
    ]
