"""A step's keys are its command's flags, read from the parser, so a new flag works in job files at once."""

from __future__ import annotations

import argparse
import io
import re
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from ...core.batch.jobs import COMMANDS, Flags, Job, within
from ...core.batch.steps import Flag
from ...core.errors import BlendSpaceError
from ...core.formats.points import parse_grid, parse_point
from ...core.solvers import SOLVERS
from ..cli.arguments import _parser

_OUTPUTS = ("out", "report")
_CLIPS = (".blend", ".bvh", ".fbx", ".glb", ".gltf")


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in _CLIPS


def command_flags() -> Flags:
    (commands,) = (action for action in _parser()._actions if isinstance(action, argparse._SubParsersAction))
    return {command: _flags(commands.choices[command]) for command in COMMANDS}


def _flags(parser: argparse.ArgumentParser) -> dict[str, Flag]:
    flags = {}
    for action in parser._actions:
        key, shown = _key(action), str(action.metavar)
        if key in ("help", "json", "verbose"):
            continue
        many = action.nargs in ("+", "*") or isinstance(action, argparse._AppendAction)
        groups = [group._group_actions for group in parser._mutually_exclusive_groups]
        flags[key] = Flag(
            option=action.option_strings[-1] if action.option_strings else "",
            takes="nothing" if action.nargs == 0 else "pairs" if action.nargs == 2 else "many" if many else "one",
            required=action.required,
            role="writes" if key in _OUTPUTS else "reads" if re.match("FILE|PATH|DIR|INPUT", shown) else "",
            rivals=tuple(_key(rival) for group in groups if action in group for rival in group if rival is not action),
            choices=_choices(action),
        )
    return flags


def _choices(action: argparse.Action) -> tuple[str, ...]:
    if action.dest == "solver":
        return tuple(SOLVERS)
    if action.dest == "format":  # Their table needs bpy, which a dry run should not wait for. The help lists them all.
        return tuple(re.findall(r"[:,] ([a-z]\w*)", action.help or ""))
    shown = str(action.metavar)
    return tuple(shown.split("|")) if re.fullmatch(r"[a-z]+(\|[a-z]+)+", shown) else ()


def _key(action: argparse.Action) -> str:
    return action.option_strings[-1].lstrip("-").replace("-", "_") if action.option_strings else action.dest


def check_steps(jobs: Sequence[Job], path: Path) -> None:
    """Refuse all that the commands would refuse without opening a file."""
    parser = _parser()
    for job in jobs:
        for step in job.steps:
            with within(f'"{path}", job "{job.name}", {step.command}'):
                args = _parsed(parser, step.words)
                for text in [*(getattr(args, "at", None) or ()), *getattr(args, "limit", ())]:
                    parse_point(text)
                if getattr(args, "grid", None):
                    parse_grid(args.grid)


def _parsed(parser: argparse.ArgumentParser, words: list[str]) -> Any:
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            return parser.parse_args(words)
    except SystemExit:
        message = said.getvalue().strip().removeprefix("blendspace: error: ")
        as_keys = re.sub(r"(?:argument )?--(?!help)([\w-]+)", lambda flag: f'"{flag[1].replace("-", "_")}"', message)
        raise BlendSpaceError(as_keys) from None
