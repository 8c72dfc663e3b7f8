"""Scoring ways to fill gaps, by the protocol of Ubisoft La Forge's LaFAN1 benchmark. docs/inbetweening.md has it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..analysis.axes import tidy
from ..analysis.profile import UNCORRECTED, Corrections, foot_points
from ..anim.clip import Clip
from ..anim.pose import Pose
from ..base.errors import BlendSpaceError
from ..base.progress import Progress, tracked
from ..maths import ground, quat
from . import easing
from .body import Body
from .corpus import planted
from .filling import Filler
from .model import Model
from .network import PAST

GAPS = (5, 15, 30)
FIGURES = ("l2q", "l2p", "npss", "slide")
_TEST, _STATISTICS = (65, 40), (50, 20)  # Frames in a window, and between windows.
_LEAST_SPREAD = 1e-3  # Body sizes. A joint that never moves along an axis would divide by nothing.
_BATCH = 64


def score(
    tested: Sequence[Clip],
    others: Sequence[Clip],
    fps: float,
    model: Model | None = None,
    gaps: Sequence[int] = GAPS,
    progress: Progress | None = None,
    corrections: Corrections = UNCORRECTED,
) -> dict[str, Any]:
    """Return `{"windows", "gaps", "methods": {method: {figure: [for each gap]}}}` for the `tested` clips.

    Positions are standardised by the `others`, which stand for the training set, or without any by the tested ones.
    """
    if not gaps or not all(1 <= gap <= 1000 for gap in gaps):
        raise BlendSpaceError("Give at least one gap, each of 1 to 1,000 frames.")
    length = max(_TEST[0], PAST + max(gaps) + 1)
    windows = _windows(tested, length, _TEST[1])
    if not windows:
        raise BlendSpaceError(f"No clip to score has {length} frames. Give longer takes, or shorter gaps.")
    default = Filler(tested, fps, corrections=corrections)
    skeleton, feet = default.skeleton, default.profile.feet
    body = model.body if model else Body.of(default.profile, [*tested, *others])
    nodes = body.nodes(skeleton)

    def seen(poses: Sequence[Pose], stands: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """Return (count, frames, ...) rotations, places and toes, seen from (count, 4) `stands`, and those."""
        world = skeleton.world(Pose(*(np.array([vars(pose)[name] for pose in poses]) for name in vars(poses[0]))))
        if stands is None:  # Centred on the hips' mean place, and facing as they do on the last past frame.
            stands = body.placements(world[:, PAST - 1][:, nodes])
            stands[:, :2] = world[:, :, nodes[body.hips], :2, 3].mean(axis=1)
        rotations = quat.mul(quat.about([0, 0, 1], -stands[:, 3, None, None]), quat.from_matrix(world[:, :, nodes]))
        toes = foot_points(feet, world.reshape(-1, *world.shape[2:])).reshape(*world.shape[:2], len(feet), 3)
        places = ground.seen_from(stands[:, None, None], world[:, :, nodes][..., :3, 3])
        return quat.unroll(rotations.swapaxes(0, 1)).swapaxes(0, 1), places, toes, stands

    def in_batches(poses: Sequence[Pose], stands: np.ndarray | None = None) -> list[np.ndarray]:
        rows = (slice(first, first + _BATCH) for first in range(0, len(poses), _BATCH))
        return [
            np.concatenate(parts)
            for parts in zip(*(seen(poses[r], None if stands is None else stands[r]) for r in rows), strict=True)
        ]

    usual = _windows(others, *_STATISTICS) or _windows(tested, *_STATISTICS)
    spread = np.maximum(in_batches(usual[:: 1 + len(usual) // 2000])[1].std(axis=(0, 1)), _LEAST_SPREAD * skeleton.size)
    rotations, places, _, stands = in_batches(windows)
    down = np.array([planted(skeleton, feet, skeleton.world(window), fps) for window in windows])
    methods: dict[str, Callable[[Pose, Pose, int], Pose]] = {
        "zero_velocity": lambda before, after, gap: before[-1].repeated(gap),
        "interpolation": lambda before, after, gap: easing.interpolated(before[-1], after[0], gap),
        "default": default.between,
    }
    if model:
        methods["model"] = Filler(tested, fps, model, foot_lock=False).between
        methods["model_locked"] = Filler(tested, fps, model).between
    scores: dict[str, dict[str, list[float]]] = {name: {figure: [] for figure in FIGURES} for name in methods}
    for name, gap in tracked([(name, gap) for name in methods for gap in gaps], progress, "Scoring"):
        made = [window[PAST - 1 : PAST + gap].copy() for window in windows]
        for pose, window in zip(made, windows, strict=True):
            pose[1:] = methods[name](window[:PAST], window[PAST + gap : PAST + gap + 1], gap)
        turned, placed, toes, _ = in_batches(made, stands)
        true = rotations[:, PAST : PAST + gap]
        turned = turned[:, 1:] * np.copysign(1.0, quat.dot(turned[:, :1], rotations[:, PAST - 1 : PAST]))
        speeds = np.linalg.norm(np.diff(toes[..., :2], axis=1), axis=-1)[down[:, PAST : PAST + gap]] * fps
        found = (
            np.linalg.norm((turned - true).reshape(len(made), gap, -1), axis=-1).mean(),
            np.linalg.norm(
                ((placed[:, 1:] - places[:, PAST : PAST + gap]) / spread).reshape(len(made), gap, -1), axis=-1
            ).mean(),
            npss(true.reshape(len(made), gap, -1), turned.reshape(len(made), gap, -1)),
            speeds.mean() if len(speeds) else 0.0,
        )
        for figure, value in zip(FIGURES, found, strict=True):
            scores[name][figure].append(tidy(value))
    return {"windows": len(windows), "gaps": list(gaps), "methods": scores}


def npss(true: np.ndarray, made: np.ndarray) -> float:
    """Return the normalised power spectrum similarity of (count, frames, channels) motion.

    As in LaFAN1, power is the square of the spectrum's real part alone.
    """
    powers = [np.square(np.fft.fft(values, axis=1).real) for values in (true, made)]
    spread = [np.cumsum(power / np.maximum(power.sum(axis=1, keepdims=True), 1e-30), axis=1) for power in powers]
    return float(np.average(np.abs(spread[0] - spread[1]).sum(axis=1), weights=powers[0].sum(axis=1)))


def _windows(clips: Sequence[Clip], length: int, every: int) -> list[Pose]:
    return [clip.pose[first : first + length] for clip in clips for first in range(0, len(clip) - length + 1, every)]
