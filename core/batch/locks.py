"""Locks that keep a job from running twice at once, and tell a killed job's temporary files from a live one's."""

from __future__ import annotations

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..base.errors import BlendSpaceError
from ..base.stored_json import read_stored
from .jobs import Job
from .state import state_file

_TEMPORARY = re.compile(r"\.[0-9a-f]{12}(\.[^/]*)?")  # As `files.replacing` names them. Blender adds an @.
_SLACK = 2.0  # Seconds. Some disks keep times no finer.


@contextmanager
def claimed(job: Job) -> Iterator[None]:
    """Wait until no other process runs `job`. If this one is killed in the block, it leaves a note for `sweep`."""
    lock = state_file(job, ".lock")
    note = lock.with_suffix(f".{uuid.uuid4().hex}.running")
    with ExitStack() as held:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(lock))
            note.write_text(json.dumps([path for step in job.steps for path in step.writes]))
        except OSError as error:
            raise BlendSpaceError(
                f'Cannot write in "{job.state}": {error.strerror}. Set "state" in the job file to another folder.'
            ) from None
        try:
            yield
        finally:
            with suppress(OSError):
                note.unlink()


def sweep(folder: Path, state: Path) -> None:
    """Remove the temporary files of killed jobs. Those beside a live job's outputs wait for that run's own sweep."""
    for note in state.glob("*.running"):
        with suppress(OSError, ValueError):  # Another run swept it first.
            if _is_live(note):
                continue
            started = note.stat().st_mtime
            outputs = _outputs(note, folder)
            found = [path for output in outputs for path in (*output.parent.glob(".*"), *output.glob("**/.*"))]
            found = [p for p in {*found, *state.glob(".*")} if _TEMPORARY.fullmatch(p.name)]
            # Only now, since whoever owns one of those files was running when they were listed.
            live = [other for other in state.glob("*.running") if _is_live(other)]
            busy = [output for other in live for output in _outputs(other, folder)]
            busy += [state / "record"] * bool(live)
            free = [p for p in found if not any(p.parent == o.parent or p.is_relative_to(o) for o in busy)]
            for path in free:
                if path.lstat().st_mtime >= started - _SLACK:
                    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            if len(free) == len(found):
                note.unlink()


def _outputs(note: Path, folder: Path) -> list[Path]:
    return [Path(os.path.realpath(folder / path)) for path in read_stored(note.read_bytes(), [str]) or ()]


def _is_live(note: Path) -> bool:
    """Return whether the job that left `note` is running."""
    try:
        with FileLock(note.with_suffix("").with_suffix(".lock"), blocking=False):
            return False
    except Timeout:
        return True
