"""Keeps Blender's chatter out of a command's output, and shows progress instead."""

from __future__ import annotations

import ctypes
import os
import sys
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress

from ...core.base.interrupts import check_interrupt

_QUIET_START = 1.0  # Seconds. Work that is over by then needs no progress.
_LOG_EVERY = 5.0  # Seconds between lines, when a log and not a person is reading.


class Console:
    """While open, what Python or Blender's C code prints is dropped, or with `verbose` goes to standard error."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._next_line = time.monotonic() + _QUIET_START
        self._line_is_open = False

    def __enter__(self) -> Console:
        _flush()
        self._undo = ExitStack()
        self._errors = self._undo.enter_context(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
        sink = self._errors if self._verbose else self._undo.enter_context(open(os.devnull, "w", errors="ignore"))
        for stream in (1, 2):
            kept = os.dup(stream)
            self._undo.callback(os.close, kept)
            self._undo.callback(os.dup2, kept, stream)
            os.dup2(sink.fileno(), stream)
        self._undo.callback(_flush)
        self._undo.enter_context(redirect_stdout(sink))
        self._undo.enter_context(redirect_stderr(sink))
        return self

    def __exit__(self, *_: object) -> None:
        if self._line_is_open:
            print("\r\033[K", end="", file=self._errors)
        self._undo.close()

    def progress(self, label: str, done: int, total: int) -> None:
        check_interrupt()
        now = time.monotonic()
        if now < self._next_line or done == total:
            return
        self._line_is_open = self._errors.isatty()
        line = f"{label}: {done + 1} of {total}"
        print(f"\r\033[K{line}" if self._line_is_open else f"{line}\n", end="", file=self._errors, flush=True)
        self._next_line = now + (0.1 if self._line_is_open else _LOG_EVERY)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    with suppress(OSError, AttributeError):
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
