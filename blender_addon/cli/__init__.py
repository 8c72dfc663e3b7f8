"""The `blendspace` command, from pip or as `blender --background --command blendspace`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from ...core.base.errors import BlendSpaceError
from ...core.base.files import unusable
from ...core.base.interrupts import interruptible, uninterrupted
from ...core.base.progress import Progress
from ...core.formats.cryengine.files import convert
from ..batch.running import run_batch
from . import tables
from .arguments import parse
from .console import Console

SUCCESS, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
_command: list[Any] = []


def main(argv: Sequence[str]) -> int:
    """Run one command and return its exit code. It replaces the open file."""
    as_json = "--json" in argv
    try:
        name, values = parse(argv)
        values.pop("json", None)
        verbose = values.pop("verbose", False)
        with Console(verbose) as console, interruptible():
            result = _execute(name, values, verbose, console.progress)
    except SystemExit as stop:  # After --help.
        return int(stop.code or 0)
    except (BlendSpaceError, OSError) as error:
        message = str(unusable(error) if isinstance(error, OSError) else error)
        print(f"blendspace: error: {message}", file=sys.stderr)
        if as_json:
            print(json.dumps({"error": message}))
        return BAD_INPUT
    except KeyboardInterrupt:
        print("blendspace: interrupted", file=sys.stderr)
        return INTERRUPTED
    if as_json:
        print(json.dumps(result, allow_nan=False, default=np.generic.item))
    else:
        print(_printable(getattr(tables, name.replace(" ", "_"))(result)), flush=True)
        print(tables.warnings(result["warnings"]), end="", file=sys.stderr)
    return SUCCESS if result.get("passed", True) else FAILED


def _execute(name: str, values: dict[str, Any], verbose: bool, progress: Progress) -> dict[str, Any]:
    if name == "convert":
        return convert(values.pop("file"), values.pop("out"), **values)
    if name == "batch":
        return run_batch(values.pop("file"), verbose=verbose, progress=progress, **values)
    # Only now, so that those two, --help and a mistyped flag need not wait for Blender to load.
    with uninterrupted():  # Blender crashes if its loading is cut short.
        from ... import register as register_addon
        from . import commands

        register_addon()
    return commands.run(name, values, progress)


def run() -> NoReturn:
    """The console script."""
    try:
        code = main(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        code = SUCCESS
    except Exception:
        sys.excepthook(*sys.exc_info())
        code = FAILED
    sys.stderr.flush()
    # On Windows even this way out unloads Blender, which then reports all its memory as leaked on standard output.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os._exit(code)  # Some bpy wheels hang or crash while Python shuts down.


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def register() -> None:
    import bpy

    _command.append(bpy.utils.register_cli_command("blendspace", main))


def unregister() -> None:
    import bpy

    bpy.utils.unregister_cli_command(_command.pop())
