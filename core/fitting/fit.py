"""Fitting an engine's blend node to a space: adding bakes where it is furthest from Blender, and relaxing them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.progress import Steps
from ..space.space import BlendSpace
from .clips import GameClip
from .engine import Blending, Engine
from .engine_playback import Toes
from .fit_error import FitJudge, Report
from .node_axes import NodePlane
from .nodes import EngineNode
from .probes import Probes, examples_in, requests
from .pruning import pruned
from .refinement import AIM, LABEL, MOST_CLIPS, Growing
from .relaxation import relaxed
from .rows import GrowingRows
from .samples import Bake, Baker, BlendSample

MOST_AXES = 2
BLENDINGS = {
    "godot": Blending(scales_axes=False, from_rest=True),
    "unity": Blending(in_rows=True),
    "unreal": Blending(),
    "table": Blending(by_table=True),
}
_FIRST, _AT_ONCE = 40, 8  # Samples that are added before any is relaxed, and then between two relaxings.
_ROUNDS, _EXCHANGES, _POLISHES = 7, 10, 6
_FEW = 0.003  # Of the requests. A full node that misses a limit at no more than these exchanges no more samples.
_DRIFT = 0.6  # See `Baker.again`.


@dataclass(frozen=True, eq=False)
class Fitted:
    """A space as an engine holds it."""

    plane: NodePlane
    node: EngineNode
    clips: list[GameClip]  # which the node mixes
    columns: list[int]  # the space's axes on which motion is measured
    error: Report

    @property
    def at_points(self) -> list[GameClip]:
        return [self.clips[index] for index in self.node.clips]


def fit(space: BlendSpace, blending: Blending, toes: Toes, bake: Bake, free: np.ndarray | None = None) -> Steps[Fitted]:
    """Fit a space of up to `MOST_AXES`, or the plane of a larger one along its (axes,) `free` ones."""
    yield LABEL, 0, MOST_CLIPS
    plane = NodePlane(space, not blending.in_rows, free)
    baker, examples = Baker(space, plane, bake), examples_in(space, plane)
    probes = Probes(space, plane, np.vstack([baker.example_positions[examples], requests(space, plane)]))
    plane.flatten_to(probes.reached)
    engine = Engine(space, plane, blending, toes, baker.strides)
    judge = FitJudge(engine, probes)
    growing = (GrowingRows if engine.in_rows else Growing)(judge, baker, examples)
    samples, error = growing.first(), {}
    if blending.by_table:
        samples = yield from growing.grown(samples, len(samples) + MOST_CLIPS // (len(space.axes) // 2 + 1))
    elif engine.columns:
        all_measured = len(engine.columns) == len(space.axes)
        if all_measured and space.warps:
            samples = yield from _with_warp(judge, baker, growing, samples)
        samples = yield from growing.grown(samples, MOST_CLIPS)
        if all_measured:
            samples = yield from _polished(judge, growing, samples)
        error = FitJudge(engine, Probes(space, plane, requests(space, plane, offset=0.37))).report(samples)
    return Fitted(plane, engine.node(samples), [sample.clip for sample in samples], engine.columns, error)


def _with_warp(judge: FitJudge, baker: Baker, growing: Growing, samples: list[BlendSample]) -> Steps[list[BlendSample]]:
    """A warp can bake a clip anywhere, at any cadence near Blender's. So samples are relaxed as they are added, and
    once the node is full, more are added in exchange for the least useful."""
    spare = MOST_CLIPS + _AT_ONCE
    for most in [*range(_FIRST, MOST_CLIPS, _AT_ONCE), MOST_CLIPS]:
        samples = yield from growing.grown(samples, most, room=spare)
        if judge.errors(samples).worst.max() <= AIM:
            break
        samples = baker.again(relaxed(judge, samples, _ROUNDS), _DRIFT)
    tried = [pruned(judge, samples, MOST_CLIPS, whole_rows=True)]
    for left in reversed(range(_EXCHANGES)):
        if np.average(judge.errors(tried[-1]).worst > 1, weights=judge.probes.importance) <= _FEW:
            break
        samples = yield from growing.grown(tried[-1], spare)
        samples = pruned(judge, relaxed(judge, samples, _ROUNDS), MOST_CLIPS, whole_rows=left > 0)
        tried.append(baker.again(relaxed(judge, samples, _ROUNDS), _DRIFT))
    samples = _best(judge, tried)
    if not any(sample.is_stale for sample in samples):
        return samples
    samples = relaxed(judge, samples, _ROUNDS, pace=0.6)
    whole = [replace(one, frames=baker.whole(one.frames)) if one.is_stale else one for one in samples]
    return baker.again(relaxed(judge, whole, _ROUNDS, pace=0.4, retimes=False))


def _polished(judge: FitJudge, growing: Growing, samples: list[BlendSample]) -> Steps[list[BlendSample]]:
    """While the clips as they are miss a limit, exchange a few, and nudge their places."""
    for _ in range(_POLISHES):
        if judge.errors(samples).worst.max() <= 1:
            break
        more = yield from growing.grown(samples, MOST_CLIPS + _AT_ONCE // 2)
        exchanged = _best(judge, [samples, pruned(judge, more, MOST_CLIPS, whole_rows=False)])
        samples = relaxed(judge, exchanged, _ROUNDS, rebakes=False)
    return samples


def _best(judge: FitJudge, options: list[list[BlendSample]]) -> list[BlendSample]:
    return min(options, key=lambda samples: judge.errors(samples).costs.sum())
