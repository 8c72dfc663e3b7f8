"""Reading a job file into jobs, each a list of commands."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..base.errors import BlendSpaceError, unknown_name
from ..base.limits import JOBS
from ..commands import COMMANDS
from .repeats import Item, choices, filled, mentions, read_lists
from .steps import Step, make_step, portable
from .text import listed, read_toml, table

VERSION = 1
# In the order in which they run, so a failed check ships nothing.
STEPS = ("retarget", "build", "check", "bake", "export")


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


def read_jobs(path: Path) -> list[Job]:
    document, folder = read_toml(path), path.absolute().parent
    with _within(f'"{path}"'):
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
        _check_keys(defaults, ["timeout", *STEPS], "key of [defaults]")
        for command in STEPS:
            defaults[command] = table(defaults.get(command, {}), f"[defaults.{command}]")
            _check_keys(defaults[command], COMMANDS[command].flags, f"key of [defaults.{command}]")
    jobs: dict[str, Job] = {}
    for number, entry in enumerate(listed(top["job"]), 1):
        for name, steps, timeout in _repeated(entry, path, number, len(jobs), defaults, lists):
            job = Job(name, steps, str(folder), str(state), timeout)
            if jobs.setdefault(job.name.casefold(), job) is not job:
                raise BlendSpaceError(f'"{path}" has two jobs called "{job.name}". Give each its own name.')
    return list(jobs.values())


def _repeated(
    entry: Any, path: Path, number: int, before: int, defaults: Mapping[str, Any], lists: Mapping[str, list[Item]]
) -> Iterator[tuple[str, list[Step], float | None]]:
    """Yield the name, steps and timeout of each job that the file's entry `number` stands for."""
    where = f'"{path}", job'
    with _within(f"{where} {number}"):
        own = table(entry, "A job")
        _check_keys(own, ["name", "each", "file", "timeout", *STEPS], "key of a job")
        lists = {**lists, **read_lists(own.pop("each", {}), path.absolute().parent)}
        if not any(own.get(command, []) != [] for command in STEPS):
            raise BlendSpaceError(
                "It does nothing. Add [job.retarget], [job.build], [job.check], [job.bake] or [job.export]."
            )
        if len(listed(own.get("build", []))) > 1:
            raise BlendSpaceError("It builds twice. Make a job for each space.")
        for command in STEPS:
            steps = listed(own.get(command, []))
            own[command] = [_with_defaults(step, command, defaults[command]) for step in steps]
        own.setdefault("timeout", defaults.get("timeout"))
        repeats = [(chosen, filled(own, chosen)) for chosen in choices(own, lists, before)]
    for chosen, values in repeats:
        unnamed = [str(item["name"]) for key, item in chosen.items() if key not in mentions(own.get("name"))]
        name = " ".join([str(values.get("name", "")).strip() or f"job {number}", *unnamed])
        steps, file, retargeted = [], values.get("file"), list[str]()
        for command in STEPS:
            for step in values[command]:
                with _within(f'{where} "{name}", {command}'):
                    steps.append(make_step(command, {"file": file or False, "inputs": retargeted, **step}))
                if command == "build":
                    file = step["out"]
            if command == "retarget":  # A build that names no inputs takes these clips.
                retargeted = [step["out"] for step in values[command]]
        timeout = values["timeout"]
        if timeout is not None and (type(timeout) not in (int, float) or not 0 < timeout < math.inf):
            raise BlendSpaceError(f'{where} "{name}": "timeout" is {timeout!r}. Give a number of seconds.')
        yield name, steps, timeout and min(timeout, 1e6)


def _with_defaults(step: Any, command: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    own = table(step, f"[job.{command}]")
    _check_keys(own, COMMANDS[command].flags, f"key of [job.{command}]")
    overruled = {rival for key, value in own.items() if value is not False for rival in COMMANDS[command].group_of(key)}
    return {**{key: value for key, value in defaults.items() if key not in overruled}, **own}


def _check_keys(values: Iterable[str], known: Iterable[str], kind: str) -> None:
    for key in values:
        if key not in known:
            raise unknown_name(kind, key, known)


@contextmanager
def _within(where: str) -> Iterator[None]:
    """Start any message with the place in the job file that it is about."""
    try:
        yield
    except BlendSpaceError as error:
        raise BlendSpaceError(f"{where}: {error}") from None
