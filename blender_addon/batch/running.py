"""Planning a job file, running its jobs in order, and reporting on them."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from pathlib import Path

from ...core.base.errors import BlendSpaceError, quoted
from ...core.base.interrupts import interruptible
from ...core.base.outputs import Claim, Origin
from ...core.base.progress import Progress
from ...core.batch.jobs import Job, read_jobs
from ...core.batch.locks import sweep
from ...core.batch.plan import ordered, parse_shard, shard_of
from ...core.batch.privacy import without_local_paths
from ...core.batch.state import Record, release, require_inputs
from . import executors
from .processes import Outcome, job_outcome, step_outcome, unchanged

REPORT_VERSION = 1
STATUSES = ("done", "unchanged", "planned", "failed", "blocked")


def run_batch(
    path: str | Path,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    shard: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    report: str | Path | None = None,
    verbose: bool = False,
    progress: Progress | None = None,
) -> Outcome:
    """Run a job file in other processes, and return the report. A bad file raises; a failed job does not."""
    started, path = time.monotonic(), Path(path)
    if not 1 <= jobs <= 256:
        raise BlendSpaceError(f"--jobs is {jobs}. Give the number of jobs to run at once, from 1 to 256.")
    if report is not None and (Path(report).suffix.lower() != ".json" or Path(report).is_dir()):
        raise BlendSpaceError(f'Cannot write the report "{report}". Give the name of a .json file.')
    every = ordered(read_jobs(path), path, None if report is None else Path(report))
    claim = None if report is None else Claim([Path(report)], Origin(("batch report",), [[path]]), force)
    mine = every if shard is None else shard_of(every, *parse_shard(shard))
    if dry_run:
        outcomes = _foresee(mine, force)
    else:
        executor = executors.local(jobs, force, verbose) if scheduler is None else executors.cluster(scheduler, force)
        try:
            with interruptible(), executor as start:
                outcomes = _run(mine, start, "Jobs" if scheduler is None else "Jobs on Dask's workers", progress)
        finally:
            sweep(Path(every[0].folder), Path(every[0].state))
    listed = [outcomes[job.name] for job in mine]
    counts = {status: sum(outcome["status"] == status for outcome in listed) for status in STATUSES}
    result = {
        "format": "blendspace-batch-report",
        "version": REPORT_VERSION,
        "release": release(),
        "file": str(path),
        "shard": shard,
        "dry_run": dry_run,
        "passed": not counts["failed"],
        "counts": counts,
        "seconds": round(time.monotonic() - started, 2),
        "jobs": listed,
        "warnings": list(dict.fromkeys(_warnings(listed))),
    }
    result = without_local_paths(result, path.parent)
    if claim and report is not None:
        claim.write({Path(report): json.dumps(result, indent=1, allow_nan=False) + "\n"})
    return result


def _run(jobs: Sequence[Job], start: executors.Start, label: str, progress: Progress | None) -> dict[str, Outcome]:
    waiting = list(jobs)
    outcomes: dict[str, Outcome] = {}
    running: dict[Future[Outcome], Job] = {}
    while waiting or running:
        later = []
        for job in waiting:
            if not all(name in outcomes for name in job.after):
                later.append(job)
            elif blocked := _blocked(job, outcomes):
                outcomes[job.name] = blocked
            else:
                running[start(job)] = job
        waiting = later
        if progress:
            progress(label, len(outcomes), len(jobs))
        for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            try:
                outcomes[job.name] = future.result()
            except CancelledError:
                lost = "The scheduler was lost, or cancelled the job. Run the batch again to resume."
                outcomes[job.name] = job_outcome(job, "failed", error=lost)
            except Exception as error:  # A cluster can fail in any way, and the other jobs may still work.
                advice = "Each needs this version of blendspace, and the project's folder at the same path."
                cause = f"A worker could not run it: {str(error).rstrip('.') or type(error).__name__}."
                outcomes[job.name] = job_outcome(job, "failed", error=f"{cause} {advice}")
    return outcomes


def _foresee(jobs: Sequence[Job], force: bool) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    outputs = {job.name: [Path(job.folder, path) for step in job.steps for path in step.writes] for job in jobs}
    for job in jobs:
        first = [name for name in job.after if outcomes[name]["status"] == "planned"]
        try:
            require_inputs(job, [path for name in job.after for path in outputs[name]])
            found = _blocked(job, outcomes) or (f"it follows {quoted(first)}" if first else unchanged(job, force))
        except (BlendSpaceError, OSError) as error:
            found = job_outcome(job, "failed", error=str(error))
        if isinstance(found, str):
            found = _planned(job, found, force)
        outcomes[job.name] = found
    return outcomes


def _planned(job: Job, reason: str, force: bool) -> Outcome:
    record = Record(job)
    steps: list[Outcome] = []
    for step in job.steps:
        try:
            if not force and "--force" not in step.words:
                record.require_replaceable(step)
        except (BlendSpaceError, OSError) as error:
            return job_outcome(
                job, "failed", reason=reason, error=str(error), steps=[*steps, step_outcome(step, "failed")]
            )
        steps.append(step_outcome(step, "planned", step.writes))
    return job_outcome(job, "planned", reason=reason, steps=steps)


def _blocked(job: Job, outcomes: dict[str, Outcome]) -> Outcome | None:
    lost = [name for name in job.after if outcomes[name]["status"] in ("failed", "blocked")]
    return job_outcome(job, "blocked", reason=f"it needs the output of {quoted(lost)}") if lost else None


def _warnings(outcomes: Sequence[Outcome]) -> Iterator[str]:
    # Commands write some files beside their `out`, which the plan cannot know of.
    writers: dict[str, str] = {}
    for outcome in outcomes:
        for step in outcome["steps"]:
            for path in step["outputs"]:
                if other := writers.get(path.casefold()):
                    yield f'"{path}" is written by both {other} and "{outcome["name"]}". Give each its own folder.'
                writers[path.casefold()] = f'"{outcome["name"]}"'
    for outcome in outcomes:
        for step in outcome["steps"]:
            if step["status"] == "done":
                yield from (f"{outcome['name']}: {warning}" for warning in step["result"]["warnings"])
