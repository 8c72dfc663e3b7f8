"""Running one job, from any thread, in a Blender process that is kept for the next.

bpy wants a main thread and can crash, so it never runs in the process that plans the batch, nor in a Dask worker.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...core.base.errors import BlendSpaceError
from ...core.batch.jobs import Job
from ...core.batch.state import Record, release, require_inputs
from ...core.batch.steps import Step

Outcome = dict[str, Any]
REPLY = b"blendspace-reply "  # Tells a worker's replies from Blender's banner.
SCRATCH = "BLENDSPACE_SCRATCH"
_IDLE = 20.0  # Seconds before an unused process gives its memory back.


def job_outcome(job: Job, status: str, **more: Any) -> Outcome:
    blank: Outcome = {"reason": None, "error": None, "log": None, "seconds": 0.0, "steps": []}
    return {"name": job.name, "status": status, "after": job.after, **blank, **more}


def step_outcome(step: Step, status: str, outputs: Sequence[str] = (), result: Outcome | None = None) -> Outcome:
    return {"command": step.words, "status": status, "outputs": list(outputs), "result": result}


def unchanged(job: Job, force: bool) -> Outcome | str:
    """Return the job's outcome if all of it is up to date, or else why it has to run."""
    record = Record(job)
    if reason := "it is forced" if force else next(filter(None, map(record.why, job.steps)), ""):
        return reason
    steps = [step_outcome(step, "unchanged", record.outputs(step), record.result(step)) for step in job.steps]
    return job_outcome(job, "unchanged", steps=steps)


class Worker:
    def __init__(self, verbose: bool) -> None:
        script, bpy = str(Path(__file__).with_name("start.py")), sys.modules.get("bpy")
        command = [sys.executable, "-P", script]
        if bpy and bpy.app.binary_path:  # Blender's own Python has no bpy.
            flags = ["--background", "--factory-startup", "--python-exit-code", "1"]
            command = [bpy.app.binary_path, *flags, "--python", script]
        self._scratch = tempfile.mkdtemp(prefix="blendspace-")
        self._log = Path(self._scratch, "log")
        # One thread each: the arrays are small, and sums then round alike however many jobs run at once.
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if verbose else log,
                env={**threads, **os.environ, **dict.fromkeys([SCRATCH, "TMPDIR", "TEMP", "TMP"], self._scratch)},
                start_new_session=True,  # Ctrl-C is for the run, which stops its workers and tidies up.
            )
        self.idle_since = 0.0

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: Outcome) -> Iterator[Outcome]:
        """Yield the outcome of each step, and last an object with "error"."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            for line in self._process.stdout:
                if line.startswith(REPLY) and line.endswith(b"\n"):
                    reply = json.loads(line.removeprefix(REPLY))
                    yield reply
                    if "error" in reply:
                        return
        code, log = self._process.wait(), ""
        with suppress(OSError):
            log = self._log.read_bytes()[-2000:].decode(errors="replace").strip()
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        yield {"error": f"Blender crashed or was killed ({how}). Run with --verbose to see its messages.", "log": log}

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


class Pool:
    """As many workers as there are threads that call `run` at once."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose, self._closed = verbose, False
        self._guard = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()

    def run(self, job: Job, force: bool) -> Outcome:
        started = time.monotonic()
        try:
            require_inputs(job)
            reason = unchanged(job, force)
            if not isinstance(reason, str):
                return reason
            *steps, ending = self._ask(job, force)
        except (BlendSpaceError, OSError) as error:
            return job_outcome(job, "failed", error=str(error))
        if ending["error"] and len(steps) < len(job.steps) and (not steps or steps[-1]["status"] != "failed"):
            steps.append(step_outcome(job.steps[len(steps)], "failed"))
        # Another run may have done it while this one waited its turn.
        status = "failed" if ending["error"] else "done" if any(s["status"] == "done" for s in steps) else "unchanged"
        seconds = round(time.monotonic() - started, 2)
        return job_outcome(job, status, reason=reason, steps=steps, seconds=seconds, **ending)

    def _ask(self, job: Job, force: bool) -> list[Outcome]:
        worker, started = self._take(), time.monotonic()
        alarm = _later(job.timeout, worker.kill) if job.timeout else None
        replies: list[Outcome] = []
        try:
            replies = list(worker.ask({"job": asdict(job), "force": force}))
        finally:
            if alarm:
                alarm.cancel()
                alarm.join()
            # After a crash or a bug, Blender's state is not to be trusted.
            self._give_back(worker, sound=bool(replies) and "log" not in replies[-1])
        if job.timeout and "log" in replies[-1] and time.monotonic() - started >= job.timeout:
            replies[-1]["error"] = f'It was stopped after {job.timeout:g} s. Raise its "timeout" if it needs longer.'
        return replies

    def _take(self) -> Worker:
        with self._guard:
            if self._closed:
                raise BlendSpaceError("The run was interrupted.")
            while self._idle and not self._idle[-1].is_alive():
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle else Worker(self._verbose)
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: Worker, sound: bool) -> None:
        with self._guard:
            self._busy.remove(worker)
            if sound and not self._closed:
                worker.idle_since = time.monotonic()
                self._idle.append(worker)
            else:
                worker.close()

    def trim(self, seconds: float = _IDLE) -> None:
        """End the workers that have been idle for so long."""
        with self._guard:
            while self._idle and time.monotonic() - self._idle[0].idle_since >= seconds:
                self._idle.pop(0).close()

    def close(self) -> None:
        with self._guard:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self.trim(0)


def _later(seconds: float, action: Any) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


_on_cluster = Pool()


def run_sent(text: str) -> Outcome:
    """Run a job that has come to this Dask worker as JSON."""
    request = json.loads(text)
    if request["release"] != release():
        raise BlendSpaceError(f"it has Blend Spaces {release()}, not {request['release']}")
    job = Job.from_dict(request["job"])
    if not Path(job.folder, Path(job.state).name).is_file():
        raise BlendSpaceError(f'it cannot see the job file in "{job.folder}"')
    try:
        return _on_cluster.run(job, request["force"])
    finally:
        _later(_IDLE + 1, _on_cluster.trim)
