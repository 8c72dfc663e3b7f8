"""A folder that plays a space in a browser."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.base.errors import BlendSpaceError
from ...core.base.outputs import Origin
from ...core.base.progress import Steps
from ...core.formats import table, three, web
from .. import cache
from .character import GameCharacter
from .game_spaces import for_reader, named
from .job import ExportJob

PAGE, _LICENCE = "index.html", "three-LICENSE.txt"
_VARIABLE = "BLENDSPACE_THREE"


def export_web(job: ExportJob) -> Steps[dict[str, Any]]:
    """Write the page into the job's folder. Nothing there is touched until all of it is made."""
    space, folder = job.space, job.path
    if os.path.isfile(folder) or (folder.suffix.lower() in (".html", ".htm") and not os.path.isdir(folder)):
        raise BlendSpaceError(f'"{folder}" names a file. Give a folder, in which {PAGE} will be written.')
    job.options.refuse("the format web", "in_place", "file_per_clip", "humanoid")
    claim = job.claim("web", [folder / PAGE])
    built, library = job.compiled(), _find_three(folder)
    options = replace(job.options, in_place=True)  # The page moves the character itself.
    character = GameCharacter(space.id_data, built, ".glb", "web", options, built.spec.root_motion != "hips")
    part = yield from for_reader(character, space, built)
    names, renamed = named(character, {"": part})
    models, warnings = yield from character.files(folder, {name: clip for clip, name in names.items()})
    made = yield from job.table(part, names)
    for example in () if job.notes else made["examples"]:
        example["tags"] = []  # A game may act on them, but a page only shows them.
    data = web.page_data(built if part.baked else built.unwarped, made, part.played, cache.requested(space, built))
    data["three"] = None if library else three.import_map()

    files = {folder / PAGE: web.to_html(data, models[folder], library.modules if library else web.sources())}
    if library and claim.add_spare(folder / _LICENCE, Origin(("three.js",)), library.licence):
        files[folder / _LICENCE] = library.licence
    claim.write(files)
    online = (
        f"The page needs the network: it loads three.js from {three.HOST}, as this install has no copy. For a page "
        f"that plays offline, use the extension's zip, or set {_VARIABLE} to a folder with three.js {three.VERSION}."
    )
    return {
        "page": str(folder / PAGE),
        "files": list(map(str, files)),
        "playable": True,
        "needs_network": not library,
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": [
            *[online] * (not library),
            *cache.peek(space).warnings,
            *renamed,
            *warnings,
            *part.advice(""),
            *table.advice(made),
        ],
    }


def _find_three(beside: Path) -> three.Three | None:
    """Return the copy that `_VARIABLE` names, the extension's own, or one that is installed in the folder `beside`."""
    if not (given := os.environ.get(_VARIABLE)):
        return three.bundled() or three.read(beside / three.INSTALLED)
    folder = Path(given).expanduser()
    if found := three.read(folder) or three.read(folder / three.INSTALLED):
        return found
    raise BlendSpaceError(
        f'{_VARIABLE} is "{given}", which does not hold three.js {three.VERSION}. Install that there, or unset it.'
    )
