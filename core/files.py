"""Writing files so that a failure never leaves half of one, and an input is never lost."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import BlendSpaceError

Inputs = Callable[[], Iterable[str | Path]]
_protected: list[Inputs] = []


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only if the block succeeds."""
    target = Path(path)
    if os.path.isdir(target):
        raise BlendSpaceError(f'"{target}" is a folder. Give the name of a file to write.')
    check_not_an_input(target)
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    new_folders = [folder for folder in target.parents if not os.path.lexists(folder)]
    try:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            os.replace(temporary, target)
        except BaseException:
            with suppress(OSError):
                temporary.unlink(missing_ok=True)
                for folder in new_folders:  # It stops at one that something else has been put in.
                    folder.rmdir()
            raise
    except OSError as error:
        raise BlendSpaceError(f'Cannot write "{target}": {error.strerror or error}. Choose another place.') from error


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


@contextmanager
def protecting(inputs: Inputs) -> Iterator[None]:
    """Meanwhile, refuse to replace any of the files that `inputs` lists at that moment."""
    _protected.append(inputs)
    try:
        yield
    finally:
        _protected.pop()


def check_not_an_input(path: str | Path) -> None:
    if os.path.exists(path) and any(is_same_file(path, read) for inputs in _protected for read in inputs()):
        raise BlendSpaceError(f'"{path}" is an input, and writing there would destroy it. Choose another --out.')


def is_same_file(first: str | Path, second: str | Path) -> bool:
    """Return whether both exist and are one, whatever their links, spelling or letter case."""
    try:
        return os.path.samefile(first, second)
    except (OSError, ValueError):
        return False


def unusable(error: OSError) -> BlendSpaceError:
    """Return the error for a path that the system refuses even to look at, such as one that is too long."""
    return BlendSpaceError(f'Cannot use "{error.filename}": {error.strerror or error}. Choose another place.')
