"""Checking a space's quality."""

from __future__ import annotations

import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from bpy.types import Object

from ..core.base.outputs import Claim, Force
from ..core.base.progress import Progress, Steps, finish
from ..core.quality import comparison
from ..core.quality.page import to_html
from ..core.quality.sweep import read_limits, summary, sweep
from ..core.space.space import BlendSpace
from . import cache
from .export.origins import origin_of
from .properties import BlendSpaceSettings

# For the panel. A result goes when its space is compiled anew, so it is never out of date.
_results: weakref.WeakKeyDictionary[BlendSpace, dict[str, Any]] = weakref.WeakKeyDictionary()


def check(
    space: BlendSpaceSettings,
    *,
    limits: Mapping[str, float] | None = None,
    grid: Sequence[int] | None = None,
    report: str | Path | None = None,
    compare: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Sweep the space and return its figures, whether it `passed` the `limits`, and advice. `report` gets HTML.

    With `compare`, every solver is tried on the space, and `solvers` has a row for each. `force` lets the report
    replace any file.
    """
    return finish(check_steps(space, report, compare, progress, force, limits, grid), progress)


def check_steps(
    space: BlendSpaceSettings,
    report: str | Path | None,
    compare: bool,
    progress: Progress | None,
    force: Force = False,
    limits: Mapping[str, float] | None = None,
    grid: Sequence[int] | None = None,
) -> Steps[dict[str, Any]]:
    """As `check`, a step at a time once the clips are read."""
    all_limits, rig = read_limits(limits or {}), cast(Object, space.id_data)
    claim = None if report is None else Claim([Path(report)], origin_of(rig, "report", space.name), force)
    built = cache.compiled(space, verify=True, progress=progress)
    warnings = list(cache.peek(space).warnings)
    swept = yield from sweep(built, None if grid is None else list(grid))
    result = {**summary(swept, all_limits), "warnings": warnings}
    trials = (yield from comparison.compare(built, maps=report is not None)) if compare else []
    if trials:
        result["solvers"] = [trial.row for trial in trials]
    _results[built] = result
    if claim and report is not None:
        claim.write({Path(report): to_html(swept, result, trials)})
    return result


def last_check(space: BlendSpaceSettings) -> dict[str, Any] | None:
    state = cache.peek(space)
    return _results.get(state.space) if state.space and state.is_current else None
