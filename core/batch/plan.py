"""Which jobs wait for which, which outputs would collide, and which shard takes each job."""

from __future__ import annotations

import heapq
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from ..base.errors import BlendSpaceError, quoted
from ..base.folders import kind_of
from .jobs import Job


def place(folder: str | Path, path: str | Path) -> Path:
    """Return what tells files apart. Letter case does not, so that a job file is as safe on Windows and macOS."""
    return Path(os.path.realpath(Path(folder, path)).casefold())


def ordered(jobs: Sequence[Job], job_file: Path, report: Path | None = None) -> list[Job]:
    """Return the jobs, each after those whose outputs it reads. Refuses any that would destroy a file."""
    writers: dict[Path, tuple[Job, int, str]] = {}
    for job in jobs:
        for index, step in enumerate(job.steps):
            for path in step.writes:
                other, _, _ = found = writers.setdefault(place(job.folder, path), (job, index, path))
                if other is not job or found[1] != index:
                    who = f'"{job.name}" has two steps that' if other is job else quoted([other.name, job.name])
                    raise BlendSpaceError(f'{who} both write "{path}". Give each its own output.')
    clips_in = defaultdict(list)
    for output, (job, _, path) in writers.items():
        if outer := next((writers[parent] for parent in output.parents if parent in writers), None):
            raise BlendSpaceError(
                f'"{job.name}" writes "{path}" inside "{outer[2]}", an output of "{outer[0].name}". Keep them apart.'
            )
        if kind_of(output):
            clips_in[output.parent].append(output)
    own_file = place(".", job_file)
    if holder := next((writers[path] for path in (own_file, *own_file.parents) if path in writers), None):
        raise BlendSpaceError(f'The output "{holder[2]}" of "{holder[0].name}" is or holds the job file. Move it.')

    inputs, linked = {own_file}, {}
    for job in jobs:
        after = set()
        for index, step in enumerate(job.steps):
            for path in step.reads:
                source = place(job.folder, path)
                inputs.add(source)
                for output in (source, *source.parents, *clips_in[source]):
                    writer, when, written = writers.get(output, (None, 0, ""))
                    if writer is job and when >= index:
                        cause = "is an input too" if output == source else f'overlaps its input "{path}"'
                        raise BlendSpaceError(f'The output "{written}" of "{job.name}" {cause}. Write it elsewhere.')
                    if writer and writer is not job:
                        after.add(writer.name)
        linked[job.name] = replace(job, after=sorted(after))
    if report and place(".", report) in {*inputs, *writers}:
        raise BlendSpaceError(f'"{report}" is a file that the batch reads or writes. Choose another --report.')
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(linked, ()))
    for job in linked.values():
        sorter.add(job.name, *job.after)
    try:
        return [linked[name] for name in sorter.static_order()]
    except CycleError as error:
        circle = quoted(error.args[1][:-1])
        raise BlendSpaceError(f"{circle} read each other's outputs, so none can go first. Change a path.") from None


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BlendSpaceError(f'Cannot use the shard "{text}". Write I/N, with I from 1 to N, as in 2/8.')
    return int(found[1]), int(found[2])


def shard_of(jobs: Sequence[Job], index: int, count: int) -> list[Job]:
    """Return shard `index` (from 1) of `count`. It depends only on the jobs' names and links, and keeps those whole."""
    groups = {job.name: {job.name} for job in jobs}
    for job in jobs:
        for name in job.after:
            smaller, larger = sorted((groups[job.name], groups[name]), key=len)
            if smaller is not larger:
                larger |= smaller
                groups.update(dict.fromkeys(smaller, larger))
    sizes, taken = [(0, shard) for shard in range(1, min(count, len(jobs)) + 1)], set()  # A heap.
    for group in sorted({id(group): group for group in groups.values()}.values(), key=lambda g: (-len(g), min(g))):
        size, shard = sizes[0]
        heapq.heapreplace(sizes, (size + len(group), shard))
        if shard == index:
            taken |= group
    return [job for job in jobs if job.name in taken]
