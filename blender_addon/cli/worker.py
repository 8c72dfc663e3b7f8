"""Inside a worker process: takes jobs as lines of JSON, and runs their commands on Blender's main thread."""

from __future__ import annotations

import json
import os
import queue
import shutil
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import bpy

from ... import register
from ...core.base.errors import BlendSpaceError
from ...core.base.outputs import RECORD
from ...core.batch.jobs import Job
from ...core.batch.locks import claimed
from ...core.batch.state import Record
from ...core.batch.steps import Step
from ..batch.processes import REPLY, SCRATCH, Outcome, step_outcome
from ..cryengine.importing import with_members
from ..cryengine.linking import linked_path
from ..properties import settings
from . import commands
from .arguments import parse


def serve() -> NoReturn:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.Queue[bytes] = queue.Queue()

    def listen() -> None:
        for line in requests:
            waiting.put(line)
        # The pipe closes when the run ends, even if it was killed, so no worker outlives it.
        shutil.rmtree(os.environ[SCRATCH], ignore_errors=True)
        os._exit(0)

    def send(message: Outcome) -> None:
        replies.write(b"\n" + REPLY + json.dumps(message, allow_nan=False).encode() + b"\n")
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    register()
    while True:
        request = json.loads(waiting.get())
        try:
            _run(Job.from_dict(request["job"]), request["force"], send)
            send({"error": None})
        except BlendSpaceError as error:
            send({"error": str(error)})
        except Exception as error:
            traceback.print_exc()
            sys.stderr.flush()
            send({"error": f"Unexpected {type(error).__name__}: {error}", "log": traceback.format_exc()})


def _run(job: Job, force: bool, send: Callable[[Outcome], None]) -> None:
    os.chdir(job.folder)
    with claimed(job):
        record = Record(job)
        own = record.untouched()
        for step in job.steps:
            if not force and not record.why(step):
                send(step_outcome(step, "unchanged", record.outputs(step), record.result(step)))
                continue
            record.forget(step)
            (name, values), inputs, before = parse(step.words), record.inputs(step), _stamps(step)
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            result = commands.run(name, {"force": force or own, **values}, None)
            # A folder may hold others' files too, such as an engine's, which are free to change.
            written = [path for path, stamp in _stamps(step).items() if before.get(path) != stamp]
            written += [path for path in map(Path, result.get("files", ())) if path.is_file()]
            if not result.get("passed", True):
                send(step_outcome(step, "failed", step.writes, result))
                figures = [figure["label"] for figure in result["figures"].values() if not figure["passed"]]
                figures += ["Coverage"] * (not result["coverage"]["passed"])
                raise BlendSpaceError(f'"{result["space"]}" is past its limits: {", ".join(figures)}.')
            linked = _linked(inputs, imported="bspace" in values)
            record.remember(step, inputs, linked, [path.absolute() for path in written], result)
            send(step_outcome(step, "done", record.outputs(step), result))


def _stamps(step: Step) -> dict[Path, tuple[int, int]]:
    files = [file for path in map(Path, step.writes) for file in (path, *path.glob("**/*")) if file.is_file()]
    return {file: (file.stat().st_ino, file.stat().st_mtime_ns) for file in files if file.name != RECORD}


def _linked(inputs: Iterable[str], imported: bool) -> Iterator[Path]:
    """Yield the files that the inputs refer to: libraries, textures, glTF buffers and CryEngine files."""
    for data in (*bpy.data.libraries, *bpy.data.images):
        if data.filepath and not data.packed_file:
            library = None if isinstance(data, bpy.types.Library) else data.library
            yield Path(bpy.path.abspath(data.filepath, library=library)).absolute()
    for rig in (obj for obj in bpy.data.objects if obj.type == "ARMATURE"):
        for space in settings(rig).spaces:
            if space.cryengine.link or imported:
                yield from (linked_path(holder) for holder in with_members(space) if holder.cryengine.filepath)
    for path in (Path(path) for path in inputs if path.lower().endswith(".gltf")):
        with suppress(OSError, ValueError):
            document: Any = json.loads(path.read_bytes())
            uris = [part.get("uri", "data:") for kind in ("buffers", "images") for part in document.get(kind, ())]
            yield from (path.absolute().parent / unquote(uri) for uri in uris if not uri.startswith("data:"))
