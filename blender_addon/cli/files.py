"""The files of one command: opening those that it reads, keeping them from being written, and saving its .blend."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...core.base.errors import BlendSpaceError, listed, quoted
from ...core.base.files import check_writable, is_same_file
from ...core.base.folders import kind_of
from ...core.base.outputs import Claim, Origin, is_untouched_output
from ...core.base.progress import Progress
from ...core.commands import COMMANDS
from .. import api
from ..cryengine.linking import linked_path, reload_changed
from ..export.origins import origin_of
from ..loading import Loaded, find_rig, save_blend
from ..loading.paths import gather
from ..properties import file_rigs, settings

_LOADING = ("scale", "fps", "armature", "patterns", "character", "bone_map")
KEYS = ("file", "inputs", "space", "out", "force", *_LOADING)  # The values that `CommandFiles` takes care of.


class CommandFiles:
    def __init__(self, name: str, values: Mapping[str, Any], progress: Progress | None) -> None:
        self._name, self._flags, self._values, self._progress = name, COMMANDS[name].flags, values, progress
        self._inputs, self.out, self.force = values.get("inputs", ()), values.get("out", ""), values.get("force", False)
        self.picks = "patterns" not in values  # Whether the clips are for us to choose from.
        self.space_name = values.get("space", "")
        self.warnings: list[str] = []
        self._named = [Path(path) for path in self._paths("reads")]
        self._opened = Path(values["file"]) if "file" in values else None  # The .blend that is opened whole.
        for path in self._inputs:
            with suppress(BlendSpaceError):  # Loading explains it.
                self._named += gather([path]).files
        with suppress(BlendSpaceError):
            self._opened = (
                self._opened or gather([values["character"]] if "character" in values else self._inputs).blend
            )
        self._endings = self._flags["out"].endings if "out" in values else ()
        self.saves_blend = ".blend" in self._endings and kind_of(Path(self.out)) == "blend"
        self._in_place = bool(self.saves_blend and self._opened and is_same_file(self._opened, self.out))

    def read(self) -> list[Path]:
        """Return the files that are named, and those that the open file refers to. Saving in place only adds to one."""
        files = [path for path in self._named if not (self._in_place and is_same_file(path, self.out))]
        if self._opened and is_same_file(self._opened, bpy.data.filepath):
            files += [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries]
            files += [Path(bpy.path.abspath(image.filepath, library=image.library)) for image in bpy.data.images]
            if self._values.get("format") != "bspace":  # That export is for writing a space back to its own file.
                spaces = (space for rig in file_rigs() for space in settings(rig).spaces)
                files += [linked_path(space) for space in spaces if space.cryengine.filepath]
        return files

    def check_outputs(self) -> None:
        """Call it before an input is opened, so that a save by another command from then on is noticed."""
        for path in self._paths("writes"):
            check_writable(path)
        if self._endings and Path(self.out).suffix.lower() not in self._endings:
            raise BlendSpaceError(f'Cannot write "{self.out}": --out must end in {listed(self._endings, word="or")}.')
        if self.saves_blend:
            self._claim = Claim([Path(self.out)], None, self._in_place or self.force)

    def load(self, **options: Any) -> Loaded:
        """Load the clips of the inputs."""
        found = [file for folder in self._inputs for file in sorted(Path(folder).glob("*")) if kind_of(file)]
        ours, used = filter(is_untouched_output, found), (*self._named, self.out)
        if left := [str(file) for file in ours if not any(is_same_file(file, other) for other in used)]:
            self.warnings.append(f"Left out {quoted(left)}, which Blend Spaces wrote. To load one, give it by name.")
        options |= {key: self._values[key] for key in _LOADING if key in self._values}
        loaded = api.load_inputs(self._inputs, progress=self._progress, **options)
        self.warnings += loaded.warnings
        return loaded

    def open(self, fix: str) -> Object | None:
        """Open the .blend, and return the rig that is named, if one is. `fix` is for a file of another type."""
        file, armature = self._values["file"], self._values.get("armature")
        if kind_of(Path(file)) != "blend":
            raise BlendSpaceError(f'"{file}" is not a .blend. {fix}')
        self.warnings += api.open_blend(file)
        return find_rig(armature) if armature else None

    def open_space(self) -> Any:
        rig = self.open("Make one that holds a space with `blendspace build`.")
        reload_changed()
        space: Any = api.find_space(self.space_name, rig)
        if space.cryengine.link and space.cryengine.error:  # A pipeline must not ship the last good version unawares.
            raise BlendSpaceError(f'{space.cryengine.error} Or turn off Reload on Change for "{space.name}".')
        self.identify(space.id_data, space.name)
        return space

    def identify(self, rig: Object, name: str = "") -> None:
        """Refuse to save over an earlier output of another character, command, or space of this `name`."""
        if self.saves_blend and not self._in_place:  # That is the user's own, and no command may take it for ours.
            self._claim.identify(self.origin(rig, name))

    def origin(self, rig: Object, name: str = "") -> Origin:
        files = [*filter(None, [self._values.get("character")]), *self._inputs]
        return origin_of(rig, self._name.replace(" ", "_"), name.casefold(), files=files)

    def save(self, result: dict[str, Any]) -> dict[str, Any]:
        with self._claim.writing(Path(self.out)):
            self.warnings += save_blend(self.out)
        return {**result, "file": self.out}

    def _paths(self, role: str) -> list[str]:
        keys = [flag.to or key for key, flag in self._flags.items() if flag.role == role and flag.takes == "one"]
        return [self._values[key] for key in keys if self._values.get(key)]
