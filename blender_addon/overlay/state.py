"""What the overlay shows, gathered from the saved settings and kept while they stay the same.

It holds plain values only, so undo cannot leave it pointing at freed data. It reads no action and solves nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...core.view import heat_map, reach_region
from ...core.view.canvas import Box
from ...core.view.display_values import has_trajectory, shown_axes, shown_plane, shown_positions, shown_ranges
from ...core.view.footfalls import TrackItem
from ...core.view.plot import Hit, Plot
from ...core.view.plot_area import make_scales
from ...core.view.plot_model import Mark, ShownSpace
from ...core.view.style import Style, example_color
from .. import cache
from ..editing.annotation import colors_of, tags_of
from ..editing.example_editing import open_row
from ..properties.reading import compiled_faces, example_names, face_rows
from ..properties.spaces import BlendSpaceSettings
from . import jobs

_SHOWS = ("names", "weights", "hull", "faces", "problems")
_FACES_SURVEYED_LIVE = 30  # With more, problems wait for the end of a drag.
_KEPT_PLOTS = 4  # one for each viewport


@dataclass
class Pointer:
    """What the gizmo tells the drawing."""

    region: int = 0  # its `as_pointer()`
    hit: Hit | None = None
    pixel: np.ndarray = field(default_factory=lambda: np.zeros(2))
    dragging: bool = False
    moved: Mapping[int, tuple[float, ...]] = field(default_factory=dict)  # positions by row, until they are dropped
    lasso: Box | None = None
    item: TrackItem | None = None  # of the footfall chart, where it has been dragged to

    def clear(self) -> None:
        self.hit, self.moved, self.item = None, {}, None


@dataclass
class _Kept:
    owner: tuple[int, str] | None = None
    model: ShownSpace | None = None
    plots: dict[Any, Plot] = field(default_factory=dict)
    # A muted example is not compiled, so it is shown where it last was.
    last_seen: dict[Any, tuple[tuple[float, ...], tuple[float, ...]]] = field(default_factory=dict)
    results: dict[Any, np.ndarray] = field(default_factory=dict)

    def clear(self) -> None:
        vars(self).update(vars(_Kept()))


pointer = Pointer()
_kept = _Kept()


def model_of(space: Any, scene: Any, state: cache.State) -> ShownSpace | None:
    """Return the space's model. While the compiled space is behind the settings, that is the last one."""
    owner = space.id_data.session_uid, space.name
    if owner != _kept.owner:
        _kept.owner, _kept.model, _kept.results = owner, None, {}
    built, view = state.space, space.view
    if built is None or not state.is_current:
        return _kept.model if built else None
    marks = _marks(space, state)
    # The scales stand still while an example is dragged.
    settled = np.array([position for mark in marks for position in (mark.position, mark.extracted)])
    scales = make_scales(shown_axes(built.axes), shown_ranges(built), settled, scene.unit_settings.system == "IMPERIAL")
    grids = {"NONE": (), "EXPORT": [a.cells for a in space.axes], "BAKE": [a.grid_points for a in space.axes]}
    arcs = has_trajectory(built.axes)  # Grids and faces are on a space's own axes, which the graph then does not show.
    faces = () if arcs else tuple(compiled_faces(face_rows(space), state.rows))
    rows = range(len(marks)) if space.members else [mark.row for mark in marks]
    shows = {name for name in _SHOWS if getattr(view, f"show_{name}")}
    if pointer.moved and len(faces) > _FACES_SURVEYED_LIVE:
        shows.discard("problems")
    model = ShownSpace(
        space=built,
        scales=tuple(scales),
        plane=shown_plane(built, scales, view.axis_x, view.axis_y, view.use_polar),
        marks=tuple(replace(m, position=pointer.moved[m.row]) if m.row in pointer.moved else m for m in marks),
        active=rows.index(space.active_example) if space.active_example in rows else None,
        is_open=open_row(space) == space.active_example,
        faces=faces,
        grid=() if arcs else tuple(grids[view.grid]),
        grid_is_closed=view.grid == "EXPORT",
        heat_map=view.heat_map or "NONE",
        shows=frozenset(shows),
    )
    if model != _kept.model:
        _kept.model = model
    return _kept.model


def plot_of(model: ShownSpace, box: Box, style: Style, request: np.ndarray) -> Plot:
    """Return the graph of the slice through the (axes,) `request`, with as much of its slow parts as is ready."""
    space, plane = model.space, model.plane
    base = request.copy()
    base[plane.indices] = 0.0
    where = (space, plane, base.tobytes())
    jobs.new_round()
    band = shaded = curves = warped = None
    convex = "hull" in model.shows and reach_region.is_convex(space, plane)
    if "hull" in model.shows and not convex:
        band = _latest("hull", where, partial(reach_region.probed_band, space.unwarped, plane, base))
    if "hull" in model.shows and space.warps:
        warped = _latest("warped", where, partial(reach_region.probed_band, space, plane, base))
    if model.heat_map != "NONE":
        kind = heat_map.HEAT_MAPS[model.heat_map]
        shaded = _latest(kind.sample, where, partial(heat_map.sampled, space, plane, base, kind))
    if plane.v is None and not plane.polar and "weights" in model.shows:
        curves = _latest(
            heat_map.weights_at, where, partial(heat_map.sampled, space, plane, base, heat_map.HEAT_MAPS["WEIGHT"])
        )

    # The graph that is kept under this key holds the model and the arrays, so their ids cannot be used again.
    key = (id(model), box, style, where[2], id(band), id(shaded), id(curves), id(warped))
    if key not in _kept.plots:
        if convex:
            band = reach_region.convex_band(np.clip(plane.fractions(model.positions[: model.count]), -0.05, 1.05))
        _kept.plots[key] = Plot(model, box, style, base, band, shaded, curves, warped)
        if len(_kept.plots) > _KEPT_PLOTS:
            del _kept.plots[next(iter(_kept.plots))]
    return _kept.plots[key]


def _latest(name: Any, where: tuple[Any, ...], start: Any) -> np.ndarray | None:
    """While a new slice is on its way, the one before stands in, so that a slider does not make the graph flicker."""
    found, key = jobs.result((name, *where), start), (name, *where[:2])
    if found is not None:
        _kept.results = {other: kept for other, kept in _kept.results.items() if other[1] is where[0]} | {key: found}
    return _kept.results.get(key)


def _marks(space: BlendSpaceSettings, state: cache.State) -> list[Mark]:
    built: Any = state.space
    names, axes = example_names(space), tuple(axis.name for axis in built.axes)
    extracted = np.where([axis.is_manual for axis in built.axes], built.positions, built.extracted)
    shown = (map(tuple, shown_positions(built.axes, points).tolist()) for points in (built.positions, extracted))
    places: list[Any] = list(zip(*shown, strict=True))
    if space.members:
        hues: dict[int, int] = {}
        return [
            Mark(-1, e.name, place[0], place[1], color, _kind(e.playback_scale, e.extrapolation))
            for e, place in zip(built.spec.examples, places, strict=True)
            for color in [example_color(hues.setdefault(id(e.clip), len(hues)), e.playback_scale)]
        ]
    for row, place in zip(state.rows, places, strict=True):
        _kept.last_seen[_kept.owner, axes, names[row]] = place
    marks, colors = [], colors_of(space)
    for row in (*state.rows, *sorted(set(range(len(names))) - set(state.rows))):
        example, seen = space.examples[row], _kept.last_seen.get((_kept.owner, axes, names[row]))
        if seen:
            kind = _kind(example.playback_scale, example.first)
            color, tags = colors[row], tuple(tags_of(example))
            marks.append(Mark(row, names[row], *seen, color, kind, example.select, example.note, tags))
    return marks


def _kind(playback_scale: float, extrapolated: object) -> str:
    return "extrapolated" if extrapolated else "real" if playback_scale == 1 else "scaled"


CACHES = (_kept, pointer)
