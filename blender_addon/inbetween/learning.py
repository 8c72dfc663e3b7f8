"""Training a model on a rig's actions, and scoring the ways to fill a gap on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ...core.anim.clip import Clip
from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.outputs import Claim
from ...core.base.progress import Progress
from ...core.inbetween import model as models
from ...core.inbetween import scoring
from ...core.inbetween.corpus import at_rate
from ...core.inbetween.model import Settings
from ...core.inbetween.network import PRESETS
from ..adapter.reading import Source, read_clips
from ..adapter.rig import frame_rate, scene_of
from ..export.origins import origin_of
from ..properties.reading import corrections_of

Result = dict[str, Any]
_FASTEST = 30.0  # Frames a second. More would only make the gaps longer.
_EVERY = 6  # One clip in this many is held out, unless they are named.


def train_inbetweener(
    rig: Object,
    actions: Sequence[Action],
    path: str | Path,
    *,
    minutes: float = 10.0,
    hold_out: Sequence[str] | None = None,
    preset: str = "laptop",
    widths: dict[str, int] | None = None,
    resume: bool = False,
    force: bool = False,
    root: str = "",
    forward: str = "",
    feet: Sequence[str] = (),
    slot: str = "",
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Train a model on `actions`, score it on those that match `hold_out`, and write it to `path`. It needs PyTorch.

    `widths` are fields of `network.Design`, and `settings` the other fields of `Settings`.
    """
    if preset not in PRESETS:
        raise unknown_name("preset", preset, PRESETS)
    for name in widths or ():
        if name not in vars(PRESETS[preset]):
            raise unknown_name("width", name, vars(PRESETS[preset]))
    chosen = Settings(replace(PRESETS[preset], **widths or {}), minutes, **settings)
    try:
        from ...core.inbetween.training import train
    except ImportError as error:
        raise BlendSpaceError(
            'Training needs PyTorch. Outside Blender, run `pip install "blendspace[train]"`, and train there.'
        ) from error
    claim = Claim([Path(path)], origin_of(rig, "model"), force)
    fps = min(frame_rate(scene_of(rig)), _FASTEST)
    clips, corrections = _clips(rig, actions, slot, fps, progress), corrections_of(rig, root, forward, feet)
    held = _by_default(clips) if hold_out is None else _matching(clips, hold_out)
    trained = [clip for clip in clips if clip not in held]
    if not trained:
        raise BlendSpaceError("Every clip is held out, so none is left to train on. Hold out fewer.")
    checkpoint = Path(f"{path}.checkpoint")
    if checkpoint.exists() and not resume:
        raise BlendSpaceError(f'"{checkpoint}" holds an unfinished run. Go on with --resume, or delete it.')
    model, warnings = train(trained, fps, chosen, checkpoint, checkpoint.exists(), progress, corrections)
    try:
        gaps = sorted({min(gap, model.design.longest) for gap in scoring.GAPS})
        scores = scoring.score(held, trained, fps, model, gaps, progress, corrections)
        warnings += _verdict(scores)
    except BlendSpaceError:
        scores = None
        warnings.append(
            "No clip of 65 frames or more was held out, so the model has no scores. Name one with --hold-out."
        )
    model.record.update(held_out=[clip.name for clip in held], scores=scores)
    with claim.writing(Path(path)):
        models.save(model, path)
    checkpoint.unlink(missing_ok=True)
    return {"file": str(path), "fps": fps, **model.record, "warnings": warnings}


def score_inbetweening(
    rig: Object,
    actions: Sequence[Action],
    model: str | Path | None = None,
    *,
    hold_out: Sequence[str] | None = None,
    gaps: Sequence[int] = scoring.GAPS,
    root: str = "",
    forward: str = "",
    feet: Sequence[str] = (),
    slot: str = "",
    progress: Progress | None = None,
) -> Result:
    """Score each way to fill a gap on the `actions` that match `hold_out`, or else all that `model` has not seen."""
    loaded = None if model is None else models.load(model)
    fps = loaded.fps if loaded else min(frame_rate(scene_of(rig)), _FASTEST)
    clips, corrections = _clips(rig, actions, slot, fps, progress), corrections_of(rig, root, forward, feet)
    seen = [clip for clip in clips if loaded and clip.name in loaded.record.get("clips", ())]
    tested = _matching(clips, hold_out) if hold_out else [clip for clip in clips if clip not in seen] or clips
    scores = scoring.score(
        tested, [clip for clip in clips if clip not in tested], fps, loaded, gaps, progress, corrections
    )
    warnings = _verdict(scores) if loaded else []
    if known := [clip.name for clip in tested if clip in seen]:
        warnings.append(f"The model was trained on {quoted(known)}, so its scores flatter it. Score other clips.")
    return {**scores, "fps": fps, "clips": [clip.name for clip in tested], "warnings": warnings}


def _clips(rig: Object, actions: Sequence[Action], slot: str, fps: float, progress: Progress | None) -> list[Clip]:
    if not actions:
        raise BlendSpaceError("There is no action to work on. Give at least one.")
    return [at_rate(clip, fps) for clip in read_clips(rig, [Source(action, slot=slot) for action in actions], progress)]


def _matching(clips: Sequence[Clip], patterns: Sequence[str]) -> list[Clip]:
    for pattern in patterns:
        if not any(fnmatchcase(clip.name, pattern) for clip in clips):
            raise unknown_name("clip to hold out", pattern, [clip.name for clip in clips])
    return [clip for clip in clips if any(fnmatchcase(clip.name, pattern) for pattern in patterns)]


def _by_default(clips: Sequence[Clip]) -> list[Clip]:
    """Return some of the clips that are long enough to score, but never the only one."""
    long = sorted((clip for clip in clips if len(clip) >= 65), key=lambda clip: (len(clip), clip.name))
    return long[min(_EVERY // 2, len(long) // 2 - 1) :: _EVERY] if len(long) > 1 else []


def _verdict(scores: Result) -> list[str]:
    rows = zip(scores["gaps"], *(scores["methods"][name]["l2p"] for name in ("model", "default")), strict=True)
    worse = [str(gap) for gap, model, default in rows if model >= default]
    advice = "Train for longer or on more motion, or fill without it."
    return [f"On gaps of {', '.join(worse)} frames the model is no better than the default. {advice}"] * bool(worse)
