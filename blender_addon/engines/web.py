"""A folder that plays a space in a browser."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.errors import BlendSpaceError
from ...core.files import check_writable, write_all
from ...core.formats import table, web
from ...core.progress import Progress, Steps
from ..spaces import cache
from ..tables import table_steps
from .clips import example_clips
from .web_three import INSTALL, PACKAGE, Three, find_three

PAGE = "index.html"
_WITHOUT_THREE = (
    "This page needs three.js, which was not there when it was exported.\n\n"
    f"1. In the folder that holds this page, run:  {INSTALL}\n"
    "2. Export to the same folder again. The page then opens by itself, anywhere.\n\n"
    "Instead of step 2, you can open the folder through a web server, such as:  python -m http.server"
)


def export_web(
    space: Any, folder: Path, grid: Sequence[int] | None, error: float | None, progress: Progress | None
) -> Steps[dict[str, Any]]:
    """Write the page into `folder`. Nothing there is touched until all of it is made."""
    _check(folder)
    check_writable(folder / PAGE)
    built = cache.compiled(space, verify=True, progress=progress)
    three = find_three(folder, progress)
    clips = yield from example_clips(space, ".glb", in_place=True, progress=progress)
    made = yield from table_steps(space, grid, error, progress, list(zip(clips.names, clips.seconds, strict=True)))
    data = {**web.page_data(built, made, cache.requested(space, built)), "without_three": _WITHOUT_THREE}

    warnings = [*clips.warnings, *table.advice(made)]
    files = {PAGE: web.to_html(data, clips.content, three.modules if isinstance(three, Three) else {})}
    if isinstance(three, Three):
        files["three-LICENSE.txt"] = three.licence
    else:
        if not (folder / "package.json").exists():
            files["package.json"] = PACKAGE
        warnings.insert(
            0,
            f'The page cannot play yet: it needs three.js, and {three}. In "{folder}", run "{INSTALL}", '
            "then export again.",
        )
    write_all({folder / name: text for name, text in files.items()})
    return {
        "page": str(folder / PAGE),
        "files": [str(folder / name) for name in files],
        "playable": isinstance(three, Three),
        "points": len(made["grid"]),
        "error": made["error"],
        "warnings": warnings,
    }


def _check(folder: Path) -> None:
    page = folder / PAGE
    try:
        if folder.is_file() or (folder.suffix.lower() in (".html", ".htm") and not folder.is_dir()):
            raise BlendSpaceError(f'"{folder}" names a file. Give a folder, in which {PAGE} will be written.')
        if page.is_file():
            with page.open("rb") as file:
                if web.MARK not in file.read(1024):
                    raise BlendSpaceError(f'"{page}" is not an exported page. Move it, or choose another folder.')
    except OSError as error:
        raise BlendSpaceError(f'Cannot write "{page}": {error.strerror or error}. Choose another place.') from error
