"""Locks that keep a job from running twice at once, and tell a killed job's temporary files from a live one's."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import BlendSpaceError
from ..locks import try_lock, wait_for_lock
from ..stored import read_stored
from .jobs import Job
from .state import state_file

_TEMPORARY = re.compile(r"\.[0-9a-f]{12}(\.[^/]*)?")  # As `files.replacing` names them. Blender adds an @.
_SLACK = 2.0  # Seconds. Some disks keep times no finer.


@contextmanager
def claimed(job: Job) -> Iterator[None]:
    """Wait until no other process runs `job`. If this one is killed in the block, it leaves a note for `sweep`."""
    note = Path(job.state, f"{uuid.uuid4().hex}.running")
    try:
        note.parent.mkdir(parents=True, exist_ok=True)
        turn = state_file(job, ".lock").open("a+b")
    except OSError as error:
        raise BlendSpaceError(
            f'Cannot write in "{job.state}": {error.strerror}. Set "state" in the job file to another folder.'
        ) from None
    with turn:
        wait_for_lock(turn)
        file = note.open("a+b")
        try:
            wait_for_lock(file)
            file.write(json.dumps([path for step in job.steps for path in step.writes]).encode())
            file.flush()
            yield
        finally:
            file.close()
            with suppress(OSError):
                note.unlink()


def sweep(folder: Path, state: Path) -> None:
    """Remove the temporary files of killed jobs. Those beside a live job's outputs wait for that run's own sweep."""
    for note in state.glob("*.running"):
        with suppress(OSError, ValueError):  # Another run swept it first.
            if _is_live(note):
                continue
            started = note.stat().st_mtime
            if not note.stat().st_size and time.time() - started < 60:  # It is about to be locked.
                continue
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
    with note.open("r+b") as file:
        locked = try_lock(file)
    # On a disk without locks, only age can tell.
    return time.time() - note.stat().st_mtime < 86_400 if locked is None else not locked
