"""The command line, made from the description in `core/commands.py`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

from ...core.base.errors import BlendSpaceError
from ...core.commands import COMMANDS, FAMILIES, PRINTING, Flag

_UNITS = "Speeds are in m/s, angles in degrees and turn rates in degrees a second. Left and uphill are positive."
_ACTIONS: dict[str, dict[str, Any]] = {
    "one": {},
    "many": {"action": "extend", "nargs": "+"},
    "any": {"action": "extend", "nargs": "*"},
    "repeated": {"action": "append"},
    "pairs": {"action": "append", "nargs": 2},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BlendSpaceError(f"{message}. See `{self.prog} --help`.")


def parse(argv: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """Return the command's name, and the value of each flag that is given, by the name that it is passed on by."""
    words: list[str] = []
    for word in argv:  # argparse would take the direction -Y, or the gap -9:-2, for a flag.
        if words[-1:] in (["--forward"], ["--gap"]) and re.match("-[^-]", word):
            word = f"{words.pop()}={word}"
        words.append(word)
    given = vars(_parser().parse_args(words or ["--help"]))
    name = " ".join(given.pop(part) for part in ("command", "verb") if part in given)
    flags = [flag for flag in (*PRINTING, *COMMANDS[name].flags.values()) if flag.key in given]
    return name, {flag.to or flag.key: _value(flag, given[flag.key]) for flag in flags}


def _value(flag: Flag, given: Any) -> Any:
    if isinstance(given, list):
        return [_value(flag, one) for one in given]
    return flag.value(given, flag.name) if flag.metavar else flag.sets


@cache
def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="blendspace", description="Blend a rig's actions into the motion you ask for.", epilog=_UNITS)
    under = {"": parser.add_subparsers(dest="command", required=True, metavar="COMMAND")}
    for name, command in COMMANDS.items():
        family, _, word = name.rpartition(" ")
        if family not in under:
            holder = under[""].add_parser(family, help=FAMILIES[family], description=FAMILIES[family])
            under[family] = holder.add_subparsers(dest="verb", required=True, metavar="VERB")
        # Without abbreviations, a new flag cannot break a script.
        own = under[family].add_parser(
            word, help=command.summary, description=command.summary, epilog=_UNITS, allow_abbrev=False
        )
        groups: dict[str, Any] = {"": own}
        for flag in (*PRINTING, *command.flags.values()):
            if flag.group not in groups:
                groups[flag.group] = own.add_mutually_exclusive_group(required=flag.required)
            groups[flag.group].add_argument(flag.name, help=flag.help, default=argparse.SUPPRESS, **_options(flag))
    return parser


def _options(flag: Flag) -> dict[str, Any]:
    if not flag.metavar:
        return {"action": "store_true"}
    metavar = tuple(flag.metavar.split()) if flag.takes == "pairs" else flag.metavar
    required = {} if flag.is_positional or flag.group else {"required": flag.required}
    return {"metavar": metavar, **_ACTIONS[flag.takes], **required}
