"""The transition generator of Harvey and others, "Robust Motion In-betweening" (2020).

It is written once, for numpy and for PyTorch. It departs from the paper so that it learns in minutes: each step is an
even share of the way to the target, plus some of the last step's velocity, plus what the network adds. So an untrained
one already interpolates. Its state also holds every channel's velocity.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import BlendSpaceError

PAST = 10  # Frames of context, at the most.
NOISE = 0.5  # Of the target noise in training.
_BASIS = 10_000.0  # Of the sinusoidal time-to-arrival embedding, as in the Transformer.
_QUIET, _NOISY = 5, 30  # Frames before the target at which the noise has gone, and at which it is whole.
_PLU_SLOPE = 0.1  # Of the piecewise linear unit (Nicolae, 2018), beyond -1 and 1.
_WIDEST = 4096

Array = Any  # numpy's or PyTorch's.


@dataclass(frozen=True)
class Design:
    encoder: int = 256  # the encoders' and the decoder's first layer
    embedding: int = 96  # their second
    memory: int = 256  # the LSTM
    critic: int = 96  # the critics' first layer
    longest: int = 30  # the longest gap that it is trained for, in frames

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int) or not 2 <= value <= _WIDEST:
                raise BlendSpaceError(f"The network's {name} is {value}. Give a whole number from 2 to {_WIDEST}.")


PRESETS = {"laptop": Design(), "paper": Design(512, 256, 768, 512)}


def shapes(design: Design, width: int, feet: int) -> dict[str, tuple[int, ...]]:
    """Return the shape of each weight, for frames of `width` channels and that many `feet`."""
    first, second, memory = design.encoder, design.embedding, design.memory
    layers = {
        **{
            f"{name}.0": (size, first)
            for name, size in (("state", 2 * width + feet), ("offset", 2 * width), ("target", width))
        },
        **{f"{name}.1": (first, second) for name in ("state", "offset", "target")},
        "memory": (3 * second + memory, 4 * memory),
        "decoder.0": (memory, first),
        "decoder.1": (first, 2 * second),
        "decoder.2": (2 * second, width + feet),
    }
    sizes = {f"{name}.{part}": shape for name, both in layers.items() for part, shape in (("w", both), ("b", both[1:]))}
    return {**sizes, **dict.fromkeys(("carry", "mean", "spread", "step", "seen"), (width,))}


def generate(
    xp: Any,
    weights: Mapping[str, Array],
    design: Design,
    past: Array,
    down: Array,
    target: Array,
    gap: int,
    noise: Array,
) -> tuple[Array, Array]:
    """Return (count, gap, width) channels and (count, gap, feet) chances of contact. `xp` is numpy or torch.

    `past` is (count, frames, width) and `down` its (count, frames, feet) contacts. `target` is (count, width), and
    `noise` is (count, 2 * embedding). Among the weights, "mean" and "spread" standardise a frame, "step" is how far a
    channel usually moves in one, and "seen" is 0 for the channels whose own value says nothing: where a top joint is.
    """

    def layer(name: str, values: Array) -> Array:
        return values @ weights[f"{name}.w"] + weights[f"{name}.b"]

    def plu(values: Array) -> Array:
        return _PLU_SLOPE * values + (1 - _PLU_SLOPE) * values.clip(-1, 1)

    def sigmoid(values: Array) -> Array:
        return 0.5 + 0.5 * xp.tanh(0.5 * values)

    def encoded(name: str, *parts: Array) -> Array:
        return plu(layer(f"{name}.1", plu(layer(f"{name}.0", xp.concatenate(parts, -1)))))

    mean, spread, step, seen = (weights[name] for name in ("mean", "spread", "step", "seen"))
    known, width = past.shape[1], past.shape[2]
    table = arrival_codes(design, known + gap)
    codes = table if xp is np else xp.as_tensor(table, device=past.device)
    goal = encoded("target", (target - mean) / spread * seen)
    hidden = cell = 0 * (goal[:, :1] + weights["memory.b"][: design.memory])  # Zeros, of whichever kind of array.
    now, velocity, contacts = past[:, 0], past[:, min(1, known - 1)] - past[:, 0], down[:, 0]
    frames, chances = [], []
    for index in range(known + gap - 1):
        left = known + gap - index
        even, code = (target - now) / left, codes[left]
        state = encoded("state", (now - mean) / spread * seen, velocity / step, contacts) + code
        aim = xp.concatenate([encoded("offset", (target - now) / spread, even / step) + code, goal + code], -1)
        aim = aim + min(max((left - _QUIET) / (_NOISY - _QUIET), 0.0), 1.0) * noise
        gates = layer("memory", xp.concatenate([state, aim, hidden], -1))
        opened, size = sigmoid(gates[:, design.memory :]), design.memory
        cell = opened[:, :size] * cell + opened[:, size : 2 * size] * xp.tanh(gates[:, :size])
        hidden = opened[:, 2 * size :] * xp.tanh(cell)
        if index + 1 < known:
            now, velocity, contacts = past[:, index + 1], past[:, index + 1] - now, down[:, index + 1]
            continue
        out = layer("decoder.2", plu(layer("decoder.1", plu(layer("decoder.0", hidden)))))
        # What it adds fades out near the target, so that the last step cannot pop.
        velocity = even + (weights["carry"] * (velocity - even) + step * out[:, :width]) * (1 - 1 / left)
        now, contacts = now + velocity, sigmoid(out[:, width:])
        frames.append(now)
        chances.append(contacts)
    return xp.stack(frames, 1), xp.stack(chances, 1)


def arrival_codes(design: Design, most: int) -> np.ndarray:
    """Return the (most + 1, embedding) sinusoidal codes of how many frames are left. Far from the target they stay."""
    left = np.minimum(np.arange(most + 1), PAST + design.longest - _QUIET)[:, None]
    column = np.arange(design.embedding)
    return np.sin(left / _BASIS ** (column // 2 * 2 / design.embedding) + column % 2 * np.pi / 2).astype(np.float32)
