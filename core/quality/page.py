"""A check as one HTML page that needs no other file: the verdict, heat maps, and frames of the worst blends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from ..maths import ground
from ..space.axes import Axis, short
from ..space.problems import describe
from ..space.space import Blend, BlendSpace
from .figures import FIGURES
from .sweep import COVERAGE, Sweep

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d232b; max-width: 1040px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; width: 100% } th, td { padding: .3em .7em; border-bottom: 1px solid #d9dee5 }
th { text-align: left } .n { text-align: right; font-variant-numeric: tabular-nums }
.pass { color: #17703a } .fail { color: #b3261e; font-weight: 600 } .note, figcaption span { color: #5b6572 }
.maps { display: grid; grid-template-columns: repeat(auto-fill, minmax(300px, 1fr)); gap: 1em }
figure { margin: 0 0 1em } svg { width: 100%; font-size: 11px } svg text { fill: #5b6572 }
"""
_RAMP = np.array([[232, 241, 248], [250, 214, 130], [214, 69, 44]])  # At none, half and all of the limit.
_LEFT, _TOP, _WIDTH, _HEIGHT = 46, 8, 260, 190
_FRAMES, _CELL = 8, 125


def to_html(swept: Sweep, result: Mapping[str, Any]) -> str:
    space = swept.space
    figures = result["figures"]
    rows = [
        _row(
            found["label"],
            found["unit"],
            (found["median"], found["worst"], found["limit"]),
            found["passed"],
            describe(space.axes, swept.worst(name).requested) if found["worst"] > found["limit"] / 100 else "",
        )
        for name, found in figures.items()
    ]
    reach = result[COVERAGE]
    rows.append(_row("Coverage (at least)", "%", (None, reach["percent"], reach["limit"]), reach["passed"], ""))
    ranked = sorted(FIGURES, key=lambda name: -figures[name]["worst"] / max(figures[name]["limit"], 1e-9))
    strips = {swept.worst(name): FIGURES[name].label for name in ranked[2::-1]}
    maps = (_heat_map(swept, name, figures[name]["limit"]) for name in FIGURES)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="{result["format"]} {result["version"]}">
<title>{escape(result["space"])}: blend space check</title><style>{_STYLE}</style>
<h1>{escape(result["space"])}: {_verdict(result["passed"])}</h1>
<p class="note">{len(space.tracks)} examples, checked at {result["points"]} points,
with foot lock {"on" if space.locks else "off"}.</p>
{_list("What to do", [*result["advice"], *result["warnings"]])}
<h2>Figures</h2>
<table><tr><th>Figure<th>Unit<th class="n">Median<th class="n">Worst<th class="n">Limit<th><th>Worst at</tr>
{"".join(rows)}</table>
<h2>Where</h2>
<p class="note">Red is the limit, and grey is beyond the examples' reach. Dots are examples, and the ring is the worst
place. Point at one to read it.{" Each cell shows the worst over the other axes." * (len(space.axes) > 2)}</p>
<div class="maps">{"".join(maps)}</div>
<h2>The worst blends</h2>
{"".join(_strip(space, blend, label) for blend, label in reversed(strips.items()))}
</html>
"""


def _verdict(passed: bool) -> str:
    return '<span class="pass">passed</span>' if passed else '<span class="fail">failed</span>'


def _list(title: str, items: Sequence[str]) -> str:
    return f"<h2>{title}</h2><ul>{''.join(f'<li>{escape(item)}' for item in items)}</ul>" if items else ""


def _row(label: str, unit: str, numbers: Sequence[float | None], passed: bool, where: str) -> str:
    cells = "".join(f'<td class="n">{"" if number is None else short(number, 3)}' for number in numbers)
    return f"<tr><td>{label}<td>{unit}{cells}<td>{_verdict(passed)}<td>{escape(where)}</tr>"


def _heat_map(swept: Sweep, name: str, limit: float) -> str:
    space, figure = swept.space, FIGURES[name]
    counts = [len(along) for along in swept.values]
    columns, rows = counts[0], counts[1] if len(counts) > 1 else 1
    height = _HEIGHT if len(counts) > 1 else 40
    found = (
        np.where(swept.inside, swept.figures[name][: len(swept.inside)], -1.0).reshape(-1, rows, columns).max(axis=0)
    )
    size = np.array([_WIDTH / columns, -height / rows])

    def place(point: np.ndarray) -> str:
        spans = np.ptp(space.ranges, axis=1)
        along = np.append(np.divide(point - space.ranges[:, 0], spans, np.zeros_like(spans), where=spans > 0), 0.0)
        x, y = np.array([_LEFT, _TOP + height]) + size * (0.5 + along[:2] * [columns - 1, rows - 1])
        return f'cx="{x:.1f}" cy="{y:.1f}"'

    shapes = []
    for (row, column), value in np.ndenumerate(found):
        colour = (
            [np.interp(value / max(limit, 1e-9), [0, 0.5, 1], band) for band in _RAMP.T] if value >= 0 else [200] * 3
        )
        fill = "rgb({:.0f},{:.0f},{:.0f})".format(*colour)
        shapes.append(
            f'<rect x="{_LEFT + column * size[0]:.1f}" y="{_TOP + height + (row + 1) * size[1]:.1f}" '
            f'width="{size[0] + 0.3:.1f}" height="{0.3 - size[1]:.1f}" fill="{fill}">'
            f"<title>{f'{short(value, 3)} {figure.unit}' if value >= 0 else 'out of reach'}</title></rect>"
        )
    for track, position in zip(space.tracks, space.layout.clamped(space.positions), strict=True):
        shapes.append(f'<circle {place(position)} r="2.6" fill="#1d232b"><title>{escape(track.name)}</title></circle>')
    if swept.figures[name].max() > limit / 100:
        shapes.append(
            f'<circle {place(swept.worst(name).requested)} r="7" fill="none" stroke="#b3261e" stroke-width="2"/>'
        )
    shapes.append(_scale(space.axes[0], space.ranges[0], f"translate({_LEFT} {_TOP + height + 14})", _WIDTH))
    if len(counts) > 1:
        shapes.append(
            _scale(space.axes[1], space.ranges[1], f"translate({_LEFT - 6} {_TOP + height}) rotate(-90)", height)
        )
    return (
        f"<figure><figcaption>{figure.label} <span>limit {short(limit, 3)} {figure.unit}</span></figcaption>"
        f'<svg role="img" viewBox="20 0 {_LEFT + _WIDTH - 14} {_TOP + height + 20}">{"".join(shapes)}</svg></figure>'
    )


def _scale(axis: Axis, ends: np.ndarray, transform: str, length: float) -> str:
    low, high = (short(end / axis.kind.in_core, 1) for end in ends)
    title = escape(f"{axis.label} {axis.kind.unit}")
    return (
        f'<g transform="{transform}"><text>{low}</text><text x="{length / 2}" text-anchor="middle">{title}</text>'
        f'<text x="{length}" text-anchor="end">{high}</text></g>'
    )


def _strip(space: BlendSpace, blend: Blend, label: str) -> str:
    """Stick figures from the side, by their keys alone: constraints are Blender's to evaluate."""
    skeleton = space.skeleton
    frames = np.linspace(0, blend.frames, _FRAMES, endpoint=not space.spec.loop).round().astype(int)
    heads = ground.seen_from(space.cast.home, skeleton.world(space.cycle(blend).pose[frames])[..., :3, 3])
    bones = [node for node in skeleton.body if skeleton.lineage[skeleton.parents[node], space.anatomy.hips]]
    ends = (
        np.stack([heads[:, skeleton.parents[bones]], heads[:, bones]], axis=2)
        if bones
        else heads[:, 1:, None][:, :, [0, 0]]
    )
    flat = ends[..., ::2] - [ends[..., 0].mean(), ends[..., 2].min()]
    flat = flat * [1, -1] * 0.9 * _CELL / max(np.ptp(flat, axis=(0, 1, 2)).max(), 1e-9) + [_CELL / 2, _CELL - 4]
    is_left = ends[..., 1].mean(axis=(0, 2)) > 0.02 * skeleton.size
    paths = [
        f'<path transform="translate({cell * _CELL})" stroke="{colour}" d="{_outline(lines[chosen])}"/>'
        for cell, lines in enumerate(flat)
        for colour, chosen in (("#9db4cc", is_left), ("#1d232b", ~is_left))
    ]
    return (
        f"<figure><figcaption>{label} <span>at {escape(describe(space.axes, blend.requested))}</span></figcaption>"
        f'<svg role="img" viewBox="0 0 {_FRAMES * _CELL} {_CELL}" stroke-width="2" stroke-linecap="round">'
        f'<path d="M0 {_CELL - 3}H{_FRAMES * _CELL}" stroke="#d9dee5"/>{"".join(paths)}</svg></figure>'
    )


def _outline(lines: np.ndarray) -> str:
    return "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*line.ravel()) for line in lines)
