"""Whether a file may be replaced: only if it is our own untouched output of the same thing.

Each folder that we write in keeps a record of checksums, so the answer holds wherever that is moved or checked out.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from .errors import BlendSpaceError
from .files import (
    Contents,
    as_bytes,
    before_replacing,
    check_file,
    in_use,
    is_same_file,
    making_folder,
    replace_all,
    unusable,
)
from .stored_json import read_stored

RECORD = ".made-by-blendspace"  # With no ending, so that no search for *.json or *.blend* finds it.
FORMAT, VERSION = "blendspace-outputs", 1
Force = bool | Collection[Path]  # Replace whatever is there, or these files whatever they hold.
_LOCK = ".made-by-blendspace.lock"
_SHAPE = {"version": lambda version: version == VERSION, "files": {str: [{"sha256": str, "origins": [str]}]}}


@dataclass(frozen=True)
class Origin:
    """What an output is of. Two are the same thing if they have the same `kind`, and a source in common."""

    kind: tuple[str, ...]
    sources: Sequence[Sequence[str | Path]] = ((),)

    def keys(self, folder: Path) -> list[str]:
        """Return a hash for each source: the record may be published with the files, so it names nothing."""
        named = (
            [relative_to(folder, part) if isinstance(part, Path) else part for part in one] for one in self.sources
        )
        return [hashlib.sha256(json.dumps([self.kind, source]).encode()).hexdigest()[:16] for source in named]


class Claim:
    """Files in one folder that are about to be written. Make it before the work, so that a refusal wastes none.

    Without an `origin`, call `identify` as soon as it is known.
    """

    def __init__(self, paths: Sequence[Path], origin: Origin | None, force: Force = False) -> None:
        self._first, self._force = paths[0], force
        self._folder = self._first.parent
        self._keys: dict[Path, list[str]] = {}
        self._seen: dict[Path, str] = {}
        for path in paths:
            check_file(path)
            self._seen[path] = checksum(path)
        self._record: dict[str, Any] = {}
        if os.path.exists(self._folder / RECORD):
            with self._turn({}):  # On Windows, reading it would stop another command from replacing it.
                self._record = _read_record(self._folder)
        self.identify(origin)

    def identify(self, origin: Origin | None) -> None:
        """Refuse the files unless they are absent, forced, or untouched outputs of `origin`."""
        self._origin = origin
        keys = None if origin is None else origin.keys(self._folder)
        if self._force is not True:
            forced = [path for path in self._seen if any(is_same_file(path, other) for other in self._force or ())]
            # The files that were written with a forced one are of no use without it.
            allowed = keys and [*keys, *(key for path in forced for key in self._origins(self._seen[path]))]
            for path in self._seen:
                if path not in forced and (reason := self._why_kept(path, self._seen[path], allowed)):
                    raise BlendSpaceError(
                        f'"{path}" {reason}. Move it or choose another output. To replace it, give --force, or tick '
                        "Replace Any File."
                    )
        self._keys = dict.fromkeys(self._seen, keys or [])

    def extend(self, paths: Iterable[Path]) -> None:
        """Claim those of `paths` that could not be known before the work, such as a file for each clip."""
        if new := [path for path in paths if path not in self._seen]:
            more = Claim(new, self._origin, self._force)
            self._seen, self._keys = self._seen | more._seen, self._keys | more._keys

    def add_spare(self, path: Path, origin: Origin, text: str) -> bool:
        """Claim a file that the export can do without, such as a README, and return whether it is free for `text`."""
        with suppress(BlendSpaceError):
            check_file(path)
            keys, seen = origin.keys(self._folder), checksum(path)
            if seen == _checksum(io.BytesIO(text.encode())) or not self._why_kept(path, seen, keys):
                self._keys[path], self._seen[path] = keys, seen
        return path in self._seen

    def write(self, files: Contents, settings: Contents | None = None) -> None:
        """Write the claimed `files`, and the `settings` that are the user's from then on: all of them, or none."""
        sums = {path: _checksum(io.BytesIO(as_bytes(content or b""))) for path, content in files.items()}
        for path in settings or ():
            check_file(path)
        with self._turn(sums):
            blends = [path for path in files if path.suffix.lower() == ".blend" and self._seen[path]]
            backups = {Path(f"{path}1"): path.read_bytes() for path in blends}
            replace_all({**files, **(settings or {}), **backups, **self._recorded(sums)})

    @contextmanager
    def writing(self, path: Path) -> Iterator[None]:
        """Let the block write the claimed `path` through `files.replacing`."""

        def record(temporary: Path, target: Path) -> None:
            if self._keys[path] and os.path.abspath(target) == os.path.abspath(path):
                replace_all(self._recorded({path: checksum(temporary)}))

        with self._turn({path: None}), before_replacing(record):
            yield

    @contextmanager
    def _turn(self, sums: dict[Path, Any]) -> Iterator[None]:
        """Wait until no other command is writing in the folder, and refuse if one has saved our files meanwhile."""
        with making_folder(self._first), _locked(self._folder):
            for path, coming in sums.items():
                check_file(path)
                if checksum(path) not in ("", self._seen[path], coming):
                    raise BlendSpaceError(
                        f'Another command or program saved "{path}" while this one was at work, so nothing was '
                        "written. Run this one again."
                    )
            with suppress(OSError):  # Version control may have made the record read-only, which stops Windows.
                (self._folder / RECORD).chmod((self._folder / RECORD).stat().st_mode | stat.S_IWUSR)
            yield

    def _origins(self, seen: str) -> list[str]:
        # By content and not by name, which may be spelt in another letter case.
        entries = (entry for versions in self._record.values() for entry in versions)
        return [key for entry in entries if entry["sha256"] == seen for key in entry["origins"]]

    def _why_kept(self, path: Path, seen: str, keys: Sequence[str] | None) -> str:
        origins = self._origins(seen)
        if not seen or (origins and (keys is None or set(keys) & set(origins))):
            return ""
        if origins:
            return "was written for another character, space or kind of output"
        if path.name in self._record:
            return "has been changed since Blend Spaces wrote it"
        return "is there already, and Blend Spaces has no record of writing it"

    def _recorded(self, sums: dict[Path, str]) -> dict[Path, str]:
        """Return the record as it will be. It is read again, for what other commands have added.

        It is written first and keeps the version that is replaced, so that it knows the files even after a crash.
        """
        entries = {name: entry for name, entry in _read_record(self._folder).items() if (self._folder / name).exists()}
        for path, coming in sums.items():
            earlier = [one for one in entries.get(path.name, ()) if one["sha256"] == self._seen[path] != coming]
            entries[path.name] = [{"sha256": coming, "origins": self._keys[path]}] * bool(coming) + earlier
        files = {name: versions for name, versions in sorted(entries.items()) if versions}
        return {self._folder / RECORD: json.dumps({"format": FORMAT, "version": VERSION, "files": files}, indent=1)}


def recorded_names(folder: Path) -> set[str]:
    """Return the names of the files in `folder` that we wrote, whether or not they were edited since."""
    return set(_read_record(folder))


def is_untouched_output(path: Path) -> bool:
    versions = _read_record(path.parent).get(path.name, ())
    return bool(versions) and checksum(path) in [version["sha256"] for version in versions]


def checksum(path: Path) -> str:
    """Return a file's SHA-256, or "" if there is nothing in it to lose."""
    try:
        with path.open("rb") as file:
            return _checksum(file)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise (in_use(path, error) if os.path.lexists(path) else unusable(error)) from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with FileLock(folder / _LOCK):
        try:
            yield
        finally:
            with suppress(OSError):  # It is the user's folder. On Windows, the lock removes its own file.
                (folder / _LOCK).unlink()


def _checksum(file: Any) -> str:
    start = file.read(8000)
    if b"\0" in start:
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()
    # Version control changes the line ends of text, which is no edit.
    return hashlib.sha256((start + file.read()).replace(b"\r\n", b"\n")).hexdigest() if start else ""


def _read_record(folder: Path) -> dict[str, Any]:
    """A record that is lost or damaged knows no file, and so protects them all."""
    try:
        return (read_stored((folder / RECORD).read_bytes(), _SHAPE) or {"files": {}})["files"]
    except OSError:
        return {}


def relative_to(folder: Path, path: Path) -> str:
    """So that a record holds when the project is moved, or mounted elsewhere."""
    try:
        return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(folder))).as_posix()
    except ValueError:  # Another drive.
        return path.absolute().as_posix()
