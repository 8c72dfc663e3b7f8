"""Writing files so that a failure never leaves half of one, and an input is never lost."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .errors import BlendSpaceError
from .interrupts import check_interrupt, uninterrupted

Inputs = Callable[[], Iterable[str | Path]]
_protected: list[Inputs] = []


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only if the block succeeds."""
    target = Path(path)
    if os.path.isdir(target):
        raise BlendSpaceError(f'"{target}" is a folder. Give the name of a file to write.')
    check_writable(target)
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    new_folders = [folder for folder in target.parents if not os.path.lexists(folder)]
    try:
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            check_interrupt()
            if not target.is_symlink():  # A team may share the file through its permissions.
                with suppress(OSError):
                    shutil.copymode(target, temporary)
            os.replace(temporary, target)
        except BaseException:
            with suppress(OSError):
                temporary.unlink(missing_ok=True)
                for folder in new_folders:  # It stops at one that something else has been put in.
                    folder.rmdir()
            raise
    except OSError as error:
        raise _unwritable(target, error.strerror or str(error)) from error


def write_text(path: str | Path, text: str) -> None:
    write_all({Path(path): text})


def write_all(files: Mapping[Path, str | bytes]) -> None:
    """Write files that belong together. Once all are written, they take their places, last to first."""
    with uninterrupted(), ExitStack() as stack:
        for path, content in files.items():
            stack.enter_context(replacing(path)).write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def protecting(inputs: Inputs) -> Iterator[None]:
    """Meanwhile, refuse to replace any of the files that `inputs` lists at that moment."""
    _protected.append(inputs)
    try:
        yield
    finally:
        _protected.pop()


def check_writable(path: str | Path) -> None:
    """Refuse a file or folder that must not or cannot be written. Call it before slow work, too."""
    target = Path(path)
    if os.path.isdir(target):
        return
    if os.path.exists(target):
        if any(is_same_file(target, read) for inputs in _protected for read in inputs()):
            raise BlendSpaceError(f'"{path}" is an input, and writing there would destroy it. Choose another --out.')
        if not target.is_file():
            raise _unwritable(target, "It is a device or a pipe")
        # Renaming onto it would succeed, but version control marks files so until they are checked out.
        if not target.is_symlink() and not _may_write(target):
            raise BlendSpaceError(f'Cannot write "{path}": It is read-only. Check it out, or choose another name.')
    folder = next((folder for folder in target.parents if os.path.exists(folder)), None)
    if folder and not folder.is_dir():
        raise _unwritable(target, f'"{folder}" is not a folder')
    if folder and not _may_write(folder):
        raise _unwritable(target, f'The folder "{folder}" is read-only')


def is_same_file(first: str | Path, second: str | Path) -> bool:
    """Return whether both exist and are one, whatever their links, spelling or letter case."""
    try:
        return os.path.samefile(first, second)
    except (OSError, ValueError):
        return False


def unusable(error: OSError) -> BlendSpaceError:
    """Return the error for a path that the system refuses even to look at, such as one that is too long."""
    return BlendSpaceError(f'Cannot use "{error.filename}": {error.strerror or error}. Choose another place.')


def _may_write(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _unwritable(path: Path, cause: str) -> BlendSpaceError:
    return BlendSpaceError(f'Cannot write "{path}": {cause}. Choose another place.')
