"""Making the stage's figures, on the timer and a few at a time. Drawing only asks for them."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from bpy.types import Collection, Material, Mesh, Object

from ....core.anim.skeleton import Skeleton
from ....core.base.errors import BlendSpaceError
from ....core.space.blend import Blend
from ....core.space.space import BlendSpace
from ....core.view.crowd import Crowd, CrowdFigure, blended_figures, key_frames, posed_figure
from ....core.view.figure_mesh import FigureMesh, limb_mesh
from ....core.view.plot_area import Plane
from ....core.view.stage import StageGrid
from ...adapter.evaluation_rig import evaluation_rig
from ...cache import revisions, timers
from . import surface

_SLICE = 0.08  # Seconds of work between two redraws.
_SETTLE = 0.5  # Seconds after an edit of a mesh, so that a stroke does not have it read at every step.
_BATCH = 16  # Figures that are made together.
_SURFACE = (Mesh, Material, Collection)


class Wanted(NamedTuple):
    space: BlendSpace
    grid: tuple[Plane, tuple[float, ...], int] | None  # the plane, a point of the slice, and the points on an axis
    can_compute: bool


@dataclass(frozen=True, eq=False)
class Figures:
    """What there is to draw. While it is being made, the crowd has only the first of them."""

    space: BlendSpace
    grid: StageGrid | None
    mesh: FigureMesh
    crowd: Crowd | None
    is_whole: bool


@dataclass
class _Work:
    wanted: Wanted
    made: list[CrowdFigure] = field(default_factory=list)
    is_done: bool = False

    @cached_property
    def grid(self) -> StageGrid | None:
        return self.wanted.grid and StageGrid.of(self.wanted.space, *self.wanted.grid)

    @cached_property
    def blends(self) -> Iterator[Blend]:
        """Those that are still to come."""
        space = self.wanted.space
        if self.grid is None:
            return map(space.alone, range(len(space.clips)))
        batches = (self.grid.queries[first : first + _BATCH] for first in range(0, len(self.grid.queries), _BATCH))
        return (blend for batch in batches for blend in space.blends(batch, in_step=True))


@dataclass
class _Kept:
    rig: int = 0  # its `session_uid`
    wanted: Wanted | None = None
    work: _Work | None = None
    shown: Figures | None = None
    mesh: FigureMesh | None = None
    mesh_of: tuple[Skeleton, int] | None = None  # with the meshes' fingerprint
    checked: int = revisions.NEVER

    def clear(self) -> None:
        vars(self).update(vars(_Kept()))


_kept = _Kept()


def peek(rig: Object, wanted: Wanted) -> Figures | None:
    """Return the rig's figures as far as they are made, or the ones before. The timer brings them up to date."""
    if rig.session_uid != _kept.rig:
        _kept.clear()
    if _kept.shown and not _is_alike(_kept.shown, wanted):
        _kept.shown = _kept.work = None
    _kept.rig, _kept.wanted, work = rig.session_uid, wanted, _kept.work
    if work is None or work.wanted != wanted or not work.is_done:
        timers.schedule(_advance, rig, 0.0)
    elif revisions.of(_SURFACE) > _kept.checked:
        timers.schedule(_advance, rig, _SETTLE)
    return _kept.shown


def _is_alike(shown: Figures, wanted: Wanted) -> bool:
    """Return whether figures may stand in for the wanted ones, so that an edit does not make the stage flicker."""
    old, new = shown.space, wanted.space
    same_spots = old.axes == new.axes if wanted.grid else [c.name for c in old.clips] == [c.name for c in new.clips]
    return old.spec.name == new.spec.name and bool(shown.grid) == bool(wanted.grid) and same_spots


def last_shown() -> Figures | None:
    return _kept.shown


def _advance(rig: Object) -> None:
    wanted, work, shown = _kept.wanted, _kept.work, _kept.shown
    if wanted is None or rig.session_uid != _kept.rig or rig.mode == "EDIT":
        return
    space = wanted.space
    if work is None or work.wanted != wanted:
        work = _kept.work = _Work(wanted)
    was_busy, posed = not work.is_done, not wanted.can_compute or has_constraints(space)
    try:
        with revisions.reading:
            mesh = figure_of(rig, space)
            work.is_done = work.is_done or _make_some(rig, work, posed)
    except (BlendSpaceError, KeyError):  # The panel shows the error; a renamed bone waits for the next reading.
        work.is_done, _kept.checked = True, revisions.latest()
        return
    stays = not work.is_done and shown and shown.is_whole
    if not stays and (was_busy or shown is None or shown.mesh is not mesh):
        crowd = Crowd(space, work.made, np.unique(mesh.nodes), posed) if work.made else None
        _kept.shown = Figures(space, work.grid, mesh, crowd, work.is_done)


def figure_of(rig: Object, space: BlendSpace) -> FigureMesh:
    is_other = _kept.mesh_of is None or _kept.mesh_of[0] is not space.skeleton
    if is_other or revisions.of(_SURFACE) > _kept.checked:
        _kept.checked, now = revisions.latest(), (space.skeleton, surface.fingerprint(rig))
        if now != _kept.mesh_of:
            _kept.mesh, _kept.mesh_of = surface.read_surface(rig, space.skeleton) or limb_mesh(space.profile), now
    assert _kept.mesh is not None
    return _kept.mesh


def _make_some(rig: Object, work: _Work, posed: bool) -> bool:
    """Return whether all are made."""
    space = work.wanted.space
    # Only Blender knows where constraints put the bones.
    with evaluation_rig(rig, space.skeleton) if has_constraints(space) else nullcontext() as copy:
        end = time.perf_counter() + _SLICE
        while blends := list(islice(work.blends, 1 if copy else _BATCH)):
            if posed:
                for blend, cycle in space.cycles(blends):
                    motion = cycle.motion[key_frames(blend)]
                    world = copy.show(motion) if copy else space.skeleton.world(motion.pose)
                    work.made.append(posed_figure(space, blend, world))
            else:
                work.made += blended_figures(space, blends)
            if time.perf_counter() > end:
                return False
    return True


def has_constraints(space: BlendSpace) -> bool:
    return any(example.clip.evaluated is not None for example in space.spec.examples)


CACHES = (_kept,)
