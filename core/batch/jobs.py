"""Reading a job file into jobs, each a list of commands."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import BlendSpaceError, unknown_name
from ..limits import JOBS
from .repeats import Item, choices, filled, mentions, read_lists
from .steps import Flag, Step, make_step, portable
from .text import listed, read_toml, table

VERSION = 1
COMMANDS = ("build", "check", "bake", "export")  # In the order in which they run, so a failed check ships nothing.
Flags = Mapping[str, Mapping[str, Flag]]  # By command, then by key.


@dataclass(frozen=True)
class Job:
    name: str
    steps: list[Step]
    folder: str  # The job file's, absolute.
    state: str  # Where it is remembered what is up to date, absolute.
    timeout: float | None = None  # Seconds.
    after: list[str] = field(default_factory=list)  # The jobs whose outputs it reads.

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Job:
        return cls(**{**data, "steps": [Step(**step) for step in data["steps"]]})


def read_jobs(path: Path, flags: Flags) -> list[Job]:
    document, folder = read_toml(path), path.absolute().parent
    with within(f'"{path}"'):
        top = table(document, "The file")
        version = top.get("version")
        if version is not None and str(version).strip() not in (str(VERSION), f"{VERSION}.0"):
            raise BlendSpaceError(
                f"Its version is {version}, but this release reads version {VERSION}. Update Blend Spaces."
            )
        _check_keys(top, ["version", "state", "each", "defaults", "job"], "key")
        if version is None:
            raise BlendSpaceError(f"It states no version. Start it with the line: version = {VERSION}")
        if not top.get("job"):
            raise BlendSpaceError("It has no jobs. Add a [[job]] table.")
        JOBS.check(len(listed(top["job"])), "It has")
        state = folder / portable(top.get("state", ".blendspace"), "state") / path.name
        lists = read_lists(top.get("each", {}), folder)
        defaults = table(top.get("defaults", {}), "[defaults]")
        _check_keys(defaults, ["timeout", *COMMANDS], "key of [defaults]")
        for command in COMMANDS:
            defaults[command] = table(defaults.get(command, {}), f"[defaults.{command}]")
            _check_keys(defaults[command], flags[command], f"key of [defaults.{command}]")
    jobs: dict[str, Job] = {}
    for number, entry in enumerate(listed(top["job"]), 1):
        for job in _repeated(entry, f'"{path}", job', number, len(jobs), defaults, lists, flags, folder, state):
            if jobs.setdefault(job.name.casefold(), job) is not job:
                raise BlendSpaceError(f'"{path}" has two jobs called "{job.name}". Give each its own name.')
    return list(jobs.values())


def _repeated(
    entry: Any,
    where: str,
    number: int,
    before: int,
    defaults: Mapping[str, Any],
    lists: Mapping[str, list[Item]],
    flags: Flags,
    folder: Path,
    state: Path,
) -> Iterator[Job]:
    with within(f"{where} {number}"):
        own = table(entry, "A job")
        _check_keys(own, ["name", "each", "file", "timeout", *COMMANDS], "key of a job")
        lists = {**lists, **read_lists(own.pop("each", {}), folder)}
        if not any(own.get(command, []) != [] for command in COMMANDS):
            raise BlendSpaceError("It does nothing. Add [job.build], [job.check], [job.bake] or [job.export].")
        if len(listed(own.get("build", []))) > 1:
            raise BlendSpaceError("It builds twice. Make a job for each space.")
        for command in COMMANDS:
            steps = listed(own.get(command, []))
            own[command] = [_with_defaults(step, command, defaults[command], flags[command]) for step in steps]
        own.setdefault("timeout", defaults.get("timeout"))
        repeats = [(chosen, filled(own, chosen)) for chosen in choices(own, lists, before)]
    for chosen, values in repeats:
        unnamed = [str(item["name"]) for key, item in chosen.items() if key not in mentions(own.get("name"))]
        name = " ".join([str(values.get("name", "")).strip() or f"job {number}", *unnamed])
        steps, file = [], values.get("file")
        for command in COMMANDS:
            for step in values[command]:
                with within(f'{where} "{name}", {command}'):
                    steps.append(make_step(command, {"file": file or False, **step}, flags[command]))
                if command == "build":
                    file = step["out"]
        timeout = values["timeout"]
        if timeout is not None and (type(timeout) not in (int, float) or not 0 < timeout < math.inf):
            raise BlendSpaceError(f'{where} "{name}": "timeout" is {timeout!r}. Give a number of seconds.')
        yield Job(name, steps, str(folder), str(state), timeout and min(timeout, 1e6))


def _with_defaults(step: Any, command: str, defaults: Mapping[str, Any], flags: Mapping[str, Flag]) -> dict[str, Any]:
    own = table(step, f"[job.{command}]")
    _check_keys(own, flags, f"key of [job.{command}]")
    overruled = {rival for key, value in own.items() if value is not False for rival in flags[key].rivals}
    return {**{key: value for key, value in defaults.items() if key not in overruled}, **own}


def _check_keys(values: Iterable[str], known: Iterable[str], kind: str) -> None:
    for key in values:
        if key not in known:
            raise unknown_name(kind, key, known)


@contextmanager
def within(where: str) -> Iterator[None]:
    """Start any message with the place in the job file that it is about."""
    try:
        yield
    except BlendSpaceError as error:
        raise BlendSpaceError(f"{where}: {error}") from None
