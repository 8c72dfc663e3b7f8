"""Locks between processes. The system drops one when its process ends, however it ends, so none is ever stale."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Wait for the lock called `path`, a file that is there only meanwhile."""
    while True:
        with path.open("a+b") as file:
            wait_for_lock(file)
            if not _is_at(file, path):  # The last holder removed it, so others will lock a new one.
                continue
            try:
                yield
            finally:
                if sys.platform == "win32":  # It removes no open file, so one that others wait for stays.
                    file.close()
                with suppress(OSError):
                    path.unlink()
            return


def wait_for_lock(file: IO[bytes]) -> None:
    while try_lock(file) is False:
        time.sleep(0.02)


def try_lock(file: IO[bytes]) -> bool | None:
    """Lock `file` until it is closed. Return False if another process has it, and None if the disk has no locks."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(1 << 30)  # Windows forbids reading what is locked, so lock a byte beyond the end.
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return False if error.errno in (errno.EAGAIN, errno.EACCES) else None
    return True


def _is_at(file: IO[bytes], path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
