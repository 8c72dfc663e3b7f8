"""The flags of `blendspace inbetween`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core.inbetween.network import PRESETS, Design


def add_learning(verb: Callable[[str, str], Any], add_inputs: Callable[[Any], None]) -> None:
    train = verb("train", "train a model on clips; needs PyTorch")
    add_inputs(train)
    train.add_argument("--out", required=True, metavar="FILE", help="the model, such as hero.npz")
    train.add_argument("--minutes", type=float, default=10.0, help="the time budget; default: 10")
    train.add_argument("--steps", type=int, default=0, metavar="N", help="a number of steps instead, to be repeatable")
    train.add_argument("--hold-out", action="extend", nargs="*", metavar="PATTERN", help="default: about a sixth")
    train.add_argument("--preset", default="laptop", metavar="|".join(PRESETS), help="the network's size")
    for width, value in vars(Design()).items():
        train.add_argument(f"--{width}", type=int, metavar="N", help=f"laptop: {value}")
    train.add_argument("--batch", type=int, default=48, metavar="N", help="windows in each step; default: 48")
    for name, what in (
        ("mirror", "mirrored copies of the clips"),
        ("critics", "the critics"),
        ("noise", "target noise"),
    ):
        train.add_argument(f"--no-{name}", action="store_false", dest=name, help=f"train without {what}")
    train.add_argument("--device", default="", metavar="cpu|cuda|mps", help="default: cuda where there is one")
    train.add_argument("--seed", type=int, default=0)
    train.add_argument("--resume", action="store_true", help="go on from FILE.checkpoint, if there is one")

    score = verb("score", "score zero velocity, interpolation, the default and a model on clips")
    add_inputs(score)
    score.add_argument("--model", metavar="FILE")
    score.add_argument(
        "--hold-out",
        action="extend",
        nargs="+",
        metavar="PATTERN",
        help="those to score; default: all that it has not seen",
    )
    score.add_argument("--gaps", type=int, nargs="+", default=[5, 15, 30], metavar="N", help="default: 5 15 30")
