"""Ctrl-C, and a farm's request to stop. Blender keeps the first for itself, and its add-ons swallow any exception."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .in_progress import InProgress

_received: list[int] = []
_deferred = InProgress()


@contextmanager
def interruptible() -> Iterator[None]:
    """After either signal, the block ends in `KeyboardInterrupt`, whatever has caught the first one on the way."""
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    kept = {
        number: signal.signal(number, _on_signal)
        for number in signals
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in kept.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if _received:
            _received.clear()
            raise KeyboardInterrupt


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Make a signal wait for the end of the block."""
    check_interrupt()
    with _deferred:
        yield
    check_interrupt()


def check_interrupt() -> None:
    """Raise one that was swallowed. Code that is handling it, to save a checkpoint perhaps, may go on."""
    if _received and not _deferred and not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt


def _on_signal(number: int, frame: object) -> None:
    _received.append(number)
    if not _deferred:
        raise KeyboardInterrupt
