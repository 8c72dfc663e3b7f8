"""Where jobs run: here, or on a Dask cluster. Each executor yields a function that starts a job."""

from __future__ import annotations

import importlib
import json
import operator
import pkgutil
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict

from ...core.base.errors import BlendSpaceError
from ...core.batch.jobs import Job
from ...core.batch.state import release
from .processes import Outcome, Pool

Start = Callable[[Job], Future[Outcome]]
CONNECT_SECONDS = 10.0


@contextmanager
def local(count: int, force: bool, verbose: bool) -> Iterator[Start]:
    pool, threads = Pool(verbose), ThreadPoolExecutor(count)
    try:
        yield lambda job: threads.submit(pool.run, job, force)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
        threads.shutdown()


@contextmanager
def cluster(address: str, force: bool) -> Iterator[Start]:
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise BlendSpaceError(
            '--scheduler needs Dask. Install the pip package with its extra, "blendspace[dask]", or use --jobs.'
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise BlendSpaceError("--scheduler is empty. Give an address, as in tcp://HOST:8786.")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise BlendSpaceError(
            f'No Dask scheduler answers at "{address}" ({error}). Start one with `dask scheduler`, and give the '
            "address that it prints."
        ) from None
    with client:
        # Only standard functions and text travel, so the scheduler needs neither this package nor Blender.
        # Each job looks the function up itself: jobs that depend on one task all go to the worker that ran it.
        task = importlib.import_module("dask.task_spec").Task
        runner = task(None, pkgutil.resolve_name, "blendspace.blender_addon.batch.processes:run_sent")
        executor = client.get_executor(pure=False)

        def start(job: Job) -> Future[Outcome]:
            request = json.dumps({"job": asdict(job), "force": force, "release": release()})
            try:
                return executor.submit(operator.call, runner, request)
            except Exception:  # The scheduler has gone. The report still tells what was finished.
                lost: Future[Outcome] = Future()
                lost.set_exception(CancelledError())
                return lost

        yield start
