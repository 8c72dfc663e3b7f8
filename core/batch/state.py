"""What is up to date. Each job has a record of its own, so runs that share a disk never write the same file."""

from __future__ import annotations

import hashlib
import json
import os
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..base.errors import BlendSpaceError
from ..base.files import write_text
from ..base.folders import clips_in
from ..base.outputs import Claim, recorded_names, relative_to
from ..base.stored_json import read_stored
from .jobs import Job
from .steps import Step

VERSION = 1
_SPARE = (".md", ".txt")  # A README or a licence that was edited is kept, and the export goes on.
_ENTRY = {"release": str, "inputs": dict, "linked": dict, "outputs": dict, "result": dict}
_SHAPE = {"version": lambda version: version == VERSION, "steps": {str: _ENTRY}}
Digests = dict[str, str]  # By path. Empty for a file that is missing.


@cache
def release() -> str:
    """Return the add-on's version."""
    manifest = Path(__file__).parents[2] / "blender_manifest.toml"
    return (
        tomllib.loads(manifest.read_text("utf-8"))["version"] if manifest.exists() else metadata.version("blendspace")
    )


def state_file(job: Job, suffix: str) -> Path:
    return Path(job.state, hashlib.sha256(job.name.encode()).hexdigest()[:16] + suffix)


class Record:
    """The steps of a job that have finished, with what each read, wrote and returned."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._steps: dict[str, Any] = {}
        with suppress(OSError):  # A lost or damaged record costs only time.
            if saved := read_stored(state_file(job, ".json").read_bytes(), _SHAPE):
                self._steps = saved["steps"]

    def why(self, step: Step) -> str:
        """Return why the step has to run, or "" if it is up to date."""
        entry = self._steps.get(_key(step))
        if entry is None:
            return f"its {step.command} is new, changed or unfinished"
        if entry["release"] != release():
            return f"it was made by version {entry['release']}"
        for before, now in (
            (entry["inputs"], self.inputs(step)),
            (entry["linked"], self._digests(entry["linked"])),
            (entry["outputs"], self._digests(entry["outputs"])),
        ):
            for path in sorted({*before, *now}):
                if before.get(path) != now.get(path):
                    return f'"{path}" ' + (
                        "is gone" if not now.get(path) else "changed" if path in before else "is new"
                    )
        return ""

    def inputs(self, step: Step) -> Digests:
        paths = []
        for path in step.reads:
            source = Path(self._job.folder, path)
            if source.is_dir():
                near, deeper = clips_in(source)
                paths += [f"{path}/{file.relative_to(source).as_posix()}" for file in (*near, *deeper)]
            else:
                paths.append(path)
        return self._digests(paths)

    def result(self, step: Step) -> dict[str, Any]:
        return self._steps[_key(step)]["result"]

    def outputs(self, step: Step) -> list[str]:
        return list(self._steps[_key(step)]["outputs"])

    def untouched(self) -> list[Path]:
        """Return the job's earlier outputs that are as it left them. It may replace those, whatever it now reads."""
        written = {path: digest for entry in self._steps.values() for path, digest in entry["outputs"].items()}
        return [Path(self._job.folder, path) for path, now in self._digests(written).items() if now == written[path]]

    def require_replaceable(self, step: Step) -> None:
        """Refuse as the step itself will, if a file that it is known to write was edited or is not ours."""
        earlier = [Path(self._job.folder, path) for path in self._steps.get(_key(step), {}).get("outputs", ())]
        beside = [path for path in earlier if path.name in recorded_names(path.parent) and path.suffix not in _SPARE]
        own = self.untouched()
        for path in (*(Path(self._job.folder, path) for path in step.writes), *beside):
            if path.is_file():
                Claim([path], None, own)

    def forget(self, step: Step) -> None:
        if self._steps.pop(_key(step), None):
            self._save()

    def remember(
        self, step: Step, inputs: Digests, linked: Iterable[Path], outputs: Iterable[Path], result: dict[str, Any]
    ) -> None:
        """`inputs` are from before the step ran, so that one edited meanwhile runs it again."""
        folder = Path(self._job.folder)
        self._steps[_key(step)] = {
            "release": release(),
            "inputs": inputs,
            "linked": self._digests({relative_to(folder, path) for path in linked} - set(inputs)),
            "outputs": self._digests(relative_to(folder, path) for path in outputs),
            "result": result,
        }
        self._save()

    def _save(self) -> None:
        steps = {key: self._steps[key] for key in map(_key, self._job.steps) if key in self._steps}
        write_text(
            state_file(self._job, ".json"), json.dumps({"version": VERSION, "job": self._job.name, "steps": steps})
        )

    def _digests(self, paths: Iterable[str]) -> Digests:
        return {path: _digest(Path(self._job.folder, path)) for path in sorted(paths)}


def require_inputs(job: Job, coming: Iterable[Path] = ()) -> None:
    """Refuse a job with a missing input, unless the job itself or `coming`, others' outputs, will provide it."""
    made = [*coming, *(Path(job.folder, path) for step in job.steps for path in step.writes)]
    for path in (path for step in job.steps for path in step.reads):
        source = Path(job.folder, path)
        if source.exists() or any(source.is_relative_to(output) or output.parent == source for output in made):
            continue
        while not source.parent.exists() and source.parent != source:
            source = source.parent
        siblings = os.listdir(source.parent) if source.parent.is_dir() else []
        twin = next((name for name in siblings if name.casefold() == source.name.casefold()), None)
        fix = f'Letter case counts here: write "{twin}".' if twin else "Paths start at the job file's folder."
        raise BlendSpaceError(f'There is no file or folder "{path}". {fix}')


def _key(step: Step) -> str:
    return json.dumps(step.words)


def _digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
