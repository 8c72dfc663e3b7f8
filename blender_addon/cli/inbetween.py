"""The flags of `blendspace inbetween`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core.errors import BlendSpaceError
from ...core.inbetween.network import PRESETS, Design


def add_filling(verb: Callable[[str, str], Any]) -> None:
    fill = verb("fill", "make the frames of gaps in an action")
    fill.add_argument("--action", required=True, metavar="NAME")
    fill.add_argument(
        "--gap", action="extend", nargs="+", required=True, metavar="FIRST:LAST", help="the frames to make"
    )
    fill.add_argument("--replace", action="store_true", help="fill the action itself, and not a copy")

    transition = verb("transition", "make an action that goes from one action into another")
    transition.add_argument("--from", required=True, dest="first", metavar="ACTION")
    transition.add_argument("--to", required=True, dest="second", metavar="ACTION")
    transition.add_argument("--frames", type=int, metavar="N", help="between the two; default: 0.4 seconds")
    transition.add_argument("--exit", type=int, metavar="FRAME", help="of the first; default: its last")
    transition.add_argument("--entry", type=int, metavar="FRAME", help="of the second; default: where it fits best")
    transition.add_argument("--root", default="", metavar="BONE", help='the bone that travels, or "object"')
    playing = transition.add_mutually_exclusive_group()
    playing.add_argument("--loop", action="store_const", const=True, help="the second is a cycle; default: detected")
    playing.add_argument("--one-shot", action="store_const", const=False, dest="loop", help="it plays to its end")

    for parser in (fill, transition):
        parser.add_argument("file", metavar="FILE.blend")
        parser.add_argument("--out", required=True, metavar="FILE.blend")
        parser.add_argument("--model", metavar="FILE", help="from `inbetween train`; default: none")
        parser.add_argument("--variation", type=float, default=0.0, help="of the model's motion, such as 0.5")
        parser.add_argument("--seed", type=int, default=0, help="which variation")
        parser.add_argument("--name", default="", help="the new action's")
        parser.add_argument("--assign", action="store_true", help="make it the rig's action")
        parser.add_argument("--no-foot-lock", action="store_false", dest="foot_lock", help="let the feet slide")
        parser.add_argument("--armature", default="", metavar="NAME", help="which rig, if there are several")
        parser.add_argument("--slot", default="", metavar="NAME", help="which slot, if actions have several")
        parser.add_argument("--feet", default="", metavar="BONE,BONE", help="the toe bones")


def parse_gap(text: str) -> tuple[int, int]:
    first, _, last = text.partition(":")
    try:
        return int(first), int(last)
    except ValueError:
        raise BlendSpaceError(f'Cannot read the gap "{text}". Give its first and last frames, as in 11:29.') from None


def add_learning(verb: Callable[..., Any], add_inputs: Callable[[Any], None]) -> None:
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

    score = verb("score", "score zero velocity, interpolation, the default and a model on clips", writes=False)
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
