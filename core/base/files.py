"""Writing files so that a failure never leaves half of one, and an input is never lost."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .errors import BlendSpaceError
from .interrupts import uninterrupted

Contents = Mapping[Path, str | bytes | None]  # None removes the file.
Inputs = Callable[[], Iterable[str | Path]]
Listener = Callable[[Path, Path], None]
_protected: list[Inputs] = []
_listeners: list[Listener] = []


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only if the block succeeds."""
    target = Path(path)
    check_file(target)
    with _beside(target) as temporary:
        yield temporary
        with uninterrupted():
            for listener in _listeners:
                listener(temporary, target)
            _put(temporary, target)


@contextmanager
def before_replacing(listener: Listener) -> Iterator[None]:
    """Meanwhile, `replacing` tells `listener` of each finished temporary file, and the place that it will take."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.pop()


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def replace_all(files: Contents) -> None:
    """Write files that belong together, last to first. If one cannot take its place, all stay as they were."""
    with uninterrupted(), ExitStack() as temporaries, ExitStack() as undo:
        new: dict[Path, Path | None] = dict.fromkeys(files)
        old = new.copy()
        for path, content in files.items():
            if content is not None:
                new[path] = temporary = temporaries.enter_context(_beside(path))
                temporary.write_bytes(as_bytes(content))
            if len(files) > 1 and os.path.lexists(path):
                old[path] = temporary = temporaries.enter_context(_beside(path))
                shutil.copyfile(path, temporary, follow_symlinks=False)  # Wine 8 cannot run `copy2`.
                with suppress(OSError):
                    shutil.copystat(path, temporary, follow_symlinks=False)
        for path in reversed(new):
            _put(new[path], path)
            undo.callback(_put, old[path], path)
        undo.pop_all()


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


@contextmanager
def making_folder(file: Path) -> Iterator[None]:
    """Make the folders above `file`. If the block fails, remove them again, and give the system's error as ours."""
    new_folders = [folder for folder in file.parents if not os.path.lexists(folder)]
    try:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            yield
        except BaseException:
            with suppress(OSError):
                for folder in new_folders:  # It stops at one that something else has been put in.
                    folder.rmdir()
            raise
    except OSError as error:
        raise _unwritable(file, error.strerror or str(error)) from error


@contextmanager
def protecting(inputs: Inputs) -> Iterator[None]:
    """Meanwhile, refuse to replace any of the files that `inputs` lists at that moment."""
    _protected.append(inputs)
    try:
        yield
    finally:
        _protected.pop()


def check_file(path: Path) -> None:
    """As `check_writable`, for a name that must not be a folder's."""
    if os.path.isdir(path):
        raise BlendSpaceError(f'"{path}" is a folder. Give the name of a file to write.')
    check_writable(path)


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


def in_use(path: Path, error: OSError) -> BlendSpaceError:
    """Return the error for a file that cannot be replaced. On Windows, that is any that an engine holds open."""
    return BlendSpaceError(
        f'Cannot replace "{path}": {error.strerror or error}. Close the program that has it open, and try again.'
    )


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    with making_folder(path):
        try:
            yield temporary
        finally:
            with suppress(OSError):
                temporary.unlink(missing_ok=True)


def _put(temporary: Path | None, path: Path) -> None:
    """Move `temporary` to `path`, or without one remove `path`."""
    try:
        if temporary is None:
            path.unlink(missing_ok=True)
            return
        if not path.is_symlink() and not temporary.is_symlink():  # A team may share the file through its permissions.
            with suppress(OSError):
                shutil.copymode(path, temporary)
        os.replace(temporary, path)
    except OSError as error:
        if not os.path.lexists(path):
            raise _unwritable(path, error.strerror or str(error)) from error
        raise in_use(path, error) from error


def _may_write(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _unwritable(path: Path, cause: str) -> BlendSpaceError:
    return BlendSpaceError(f'Cannot write "{path}": {cause}. Choose another place.')
