"""Training a model with PyTorch."""

from __future__ import annotations

import math
import time
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..analysis.finding import find_profile
from ..analysis.profile import UNCORRECTED, Corrections, foot_points
from ..anim.clip import Clip
from ..base.errors import BlendSpaceError
from ..base.progress import Progress
from . import corpus, losses, network
from .body import Body
from .model import Model, Settings, load_checkpoint, save
from .network import PAST

_RATE, _WARM_UP = 2e-3, 50  # And the steps over which it is reached.
_FIRST_LONGEST, _CURRICULUM = 5, 0.1  # The longest gap grows from this, over this part of the budget.
_SHORTEST = 3  # Frames in a gap that is trained on.
# Of the local rotations, world rotations, root and FK positions, each over interpolation's error on the same batch.
_WEIGHTS = (0.5, 1.0, 0.25, 1.5)
_CONTACTS, _ADVERSARY = 0.5, 0.1  # Weights in the loss.
_CHECKPOINT = 30.0  # Seconds.


def train(
    clips: Sequence[Clip],
    fps: float,
    settings: Settings,
    checkpoint: str | Path | None = None,
    resume: bool = False,
    progress: Progress | None = None,
    corrections: Corrections = UNCORRECTED,
) -> tuple[Model, list[str]]:
    """Return a model of `clips`, which have `fps` samples a second, and warnings.

    It is saved to `checkpoint` as it goes and if it is interrupted. With `resume`, it goes on from there.
    """
    trainer = _Trainer(clips, fps, settings, corrections)
    if resume and checkpoint:
        trainer.restore(checkpoint)
    began = saved = time.monotonic()
    began -= trainer.seconds
    total = settings.steps or math.ceil(60 * settings.minutes)
    try:
        while (done := trainer.steps if settings.steps else trainer.seconds) < total:
            if progress:
                progress("Training", int(done), total)
            trainer.step(done / total)
            trainer.seconds = time.monotonic() - began
            if checkpoint and time.monotonic() - saved > _CHECKPOINT:
                trainer.save(checkpoint)
                saved = time.monotonic()
    finally:
        if checkpoint and trainer.steps:
            trainer.save(checkpoint)
    if progress:
        progress("Training", total, total)
    return trainer.model(), trainer.warnings


class _Trainer:
    def __init__(self, clips: Sequence[Clip], fps: float, settings: Settings, corrections: Corrections) -> None:
        self.steps, self.seconds, self.warnings = 0, 0.0, []
        self._device = _device(settings.device)
        longest = min(settings.design.longest, max(map(len, clips)) - PAST - 1)
        if longest < _FIRST_LONGEST:
            raise BlendSpaceError(f"No clip to train on has {PAST + _FIRST_LONGEST + 1} frames. Give longer takes.")
        if longest < settings.design.longest:
            self.warnings.append(f"The longest clip only has room for gaps of {longest} frames.")
        self._settings = settings = replace(settings, design=replace(settings.design, longest=longest))
        profile = find_profile(clips, corrections)
        self._body = body = Body.of(profile, clips)
        self._fps, self._feet = fps, profile.feet
        self._record: dict[str, Any] = {"clips": [clip.name for clip in clips], "frames": sum(map(len, clips))}
        self._record["checksum"] = zlib.crc32(
            b"".join(c.pose.rotation[::50].round(3).astype("f4").tobytes() for c in clips)
        )
        if self._feet:
            toes = np.concatenate([foot_points(self._feet, clip.unconstrained) for clip in clips])
            self._record["floor"] = float(np.median(toes[..., 2].min(axis=1)))
        try:
            clips = [*clips, *(corpus.mirrored(profile, body, clips) if settings.mirror else ())]
        except BlendSpaceError as error:
            self.warnings.append(str(error))
        self._corpus = corpus.Corpus(body, self._feet, clips, fps)
        self._kinematics = losses.Kinematics(body, self._device)

        torch.manual_seed(settings.seed)
        starts = self._corpus.starts(PAST + longest + 1)
        usual = self._corpus.windows(starts[:: 1 + len(starts) // 2000], PAST + longest + 1).channels
        places = body.world(usual)[1]
        places[..., :2] -= places[:, :, body.hips, None, :2].mean(axis=1, keepdims=True)
        self._spread = self._tensor(np.maximum(places.std(axis=(0, 1)), 0.01 * body.size))
        self._weights = {name: self._tensor(values) for name, values in self._first_weights(usual).items()}
        learnt = [values.requires_grad_() for name, values in self._weights.items() if "." in name or name == "carry"]
        self._critics = losses.Critics(body, settings.design.critic).to(self._device)
        self._optimisers = [
            torch.optim.AdamW(learnt, _RATE, betas=(0.9, 0.98), weight_decay=0.03, foreach=True),
            torch.optim.Adam(self._critics.parameters(), 3e-4, betas=(0.5, 0.9), foreach=True),
        ]

    def step(self, done: float) -> None:
        """Learn from one batch, `done` of the way through the budget."""
        settings, design, random = (
            self._settings,
            self._settings.design,
            np.random.default_rng([self._settings.seed, self.steps]),
        )
        longest = _FIRST_LONGEST + (design.longest - _FIRST_LONGEST) * min(done / _CURRICULUM, 1.0)
        gap = round(_SHORTEST + (longest - _SHORTEST) * random.random() ** 1.3)
        past = PAST if random.random() < 0.5 else int(random.integers(2, PAST))  # Sparse keys have little before them.
        batch = self._corpus.windows(
            random.choice(self._corpus.starts(past + gap + 1), settings.batch), past + gap + 1, past
        )
        target = self._tensor(self._body.nearest(batch.channels[:, -1], batch.channels[:, past - 1]))
        true, down = self._tensor(batch.channels), self._tensor(batch.down)
        # Half of the batch has no noise, as an animator's first try has none.
        loudness = network.NOISE * settings.noise * (np.arange(settings.batch) % 2)[:, None]
        noise = self._tensor(loudness * random.normal(size=(settings.batch, 2 * design.embedding)))
        made, chances = network.generate(
            torch, self._weights, design, true[:, :past], down[:, :past], target, gap, noise
        )

        with torch.no_grad():
            whole = self._kinematics(true)
            wanted = tuple(part[:, past:-1] for part in whole)
            part = torch.linspace(0, 1, gap + 2, device=self._device)[1:-1, None]
            plain = self._kinematics(torch.lerp(true[:, past - 1, None], target[:, None], part))
            scale = losses.errors(plain, wanted, self._spread, self._body.hips).clamp(min=1e-4)
        posed = self._kinematics(made)
        loss = losses.errors(posed, wanted, self._spread, self._body.hips) / scale @ self._tensor(np.array(_WEIGHTS))
        if self._feet:
            loss = loss + _CONTACTS * (chances - down[:, past:-1]).abs().mean()
        faked = torch.cat([whole[2][:, :past], posed[2], whole[2][:, -1:]], 1)[: 1 + settings.batch // 2]
        if settings.critics:
            loss = loss + _ADVERSARY * self._critics.requires_grad_(False)(faked, 1.0)
        if not torch.isfinite(loss):
            raise BlendSpaceError("Training has broken down. Check the clips for wild keys, or try another seed.")
        self._optimisers[0].param_groups[0]["lr"] = _RATE * min(
            (self.steps + 1) / _WARM_UP, 1.0, 1.5 * (1 - done) + 0.01
        )
        self._descend(self._optimisers[0], loss)
        if settings.critics:
            self._critics.requires_grad_(True)
            self._descend(
                self._optimisers[1], self._critics(faked.detach(), 0.0) + self._critics(whole[2][: len(faked)], 1.0)
            )
        self.steps += 1

    def model(self) -> Model:
        weights = {name: values.detach().cpu().numpy().copy() for name, values in self._weights.items()}
        record = {
            **self._record,
            "steps": self.steps,
            "seconds": round(self.seconds, 1),
            "settings": asdict(self._settings),
        }
        feet = tuple((self._corpus.skeleton.names[foot.node], bool(foot.point.any())) for foot in self._feet)
        return Model(
            self._body, feet, self._fps, self._settings.design, weights, record | {"device": self._device.type}
        )

    def save(self, path: str | Path) -> None:
        extra = {f"critics/{name}": values for name, values in self._critics.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                extra |= {f"optimiser{number}/{index}/{name}": values for name, values in state.items()}
        save(self.model(), path, {name: values.detach().cpu().numpy() for name, values in extra.items()})

    def restore(self, path: str | Path) -> None:
        model, extra = load_checkpoint(path)
        same = model.design == self._settings.design and model.record.get("checksum") == self._record["checksum"]
        if not extra or not same:
            raise BlendSpaceError(
                f'"{path}" is no checkpoint of these clips and widths. Give the same ones, or start anew.'
            )
        self.steps, self.seconds = int(model.record["steps"]), float(model.record["seconds"])
        with torch.no_grad():
            for name, values in self._weights.items():
                values.copy_(self._tensor(model.weights[name]))
        parts = {tuple(name.split("/")): torch.tensor(values) for name, values in extra.items()}
        self._critics.load_state_dict({key[1]: values for key, values in parts.items() if key[0] == "critics"})
        for number, optimiser in enumerate(self._optimisers):
            state: dict[int, dict[str, torch.Tensor]] = {}
            for key, values in parts.items():
                if key[0] == f"optimiser{number}":
                    state.setdefault(int(key[1]), {})[key[2]] = values
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})

    def _first_weights(self, usual: np.ndarray) -> dict[str, np.ndarray]:
        """Return an untrained network, scaled to the (count, frames, width) `usual` windows."""
        body, design, random = self._body, self._settings.design, np.random.default_rng(self._settings.seed)
        weights = {
            name: random.normal(size=shape) / np.sqrt(shape[0]) * (name.endswith(".w") and name != "decoder.2.w")
            for name, shape in network.shapes(design, body.width, len(self._feet)).items()
        }
        weights["memory.b"][design.memory : 2 * design.memory] = 1.0  # At first it forgets little.
        units = np.where(np.arange(body.width) < body.split, 1.0, body.size)
        top = np.repeat((body.parents < 0)[body.slides], 3) & np.tile([True, True, False], int(body.slides.sum()))
        return weights | {
            "carry": np.full(body.width, 0.7),
            "mean": usual.mean(axis=(0, 1)),
            "spread": np.maximum(usual.std(axis=(0, 1)), 0.02 * units),
            "step": np.maximum(np.sqrt(np.square(np.diff(usual, axis=1)).mean(axis=(0, 1))), 0.002 * units),
            "seen": np.append(np.ones(body.split), ~top),
        }

    def _descend(self, optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0, foreach=True)
        optimiser.step()

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values, np.float32), device=self._device)


def _device(name: str) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError) as error:
        raise BlendSpaceError(f'PyTorch cannot use the device "{name}". Leave it out, or give cpu.') from error
    return device
