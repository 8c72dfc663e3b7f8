"""A check as one HTML page that needs no other file: the verdict, heat maps, and frames of the worst blends."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from ..analysis.axes import short
from ..maths import ground
from ..space.blend import Blend
from ..space.problems import describe
from ..space.space import BlendSpace
from .comparison import COLUMNS, Trial
from .figures import FIGURES
from .maps import heat_map
from .sweep import COVERAGE, Sweep

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d232b; max-width: 1040px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; width: 100% } th, td { padding: .3em .7em; border-bottom: 1px solid #d9dee5 }
th { text-align: left } .n { text-align: right; font-variant-numeric: tabular-nums }
.pass { color: #17703a } .fail { color: #b3261e; font-weight: 600 } .note, figcaption span { color: #5b6572 }
.maps { display: grid; grid-template-columns: repeat(auto-fill, minmax(300px, 1fr)); gap: 1em }
.small { grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)) } h3 span { font-weight: 400 }
figure { margin: 0 0 1em } svg { width: 100%; font-size: 11px } svg text { fill: #5b6572 }
"""
_PLACES = {"error": 2, "worst_error": 2, "fit_ms": 0}
_FRAMES, _CELL = 8, 125


def to_html(swept: Sweep, result: Mapping[str, Any], trials: Sequence[Trial] = ()) -> str:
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
    maps = (_heat_map(swept, name, figures[name]["limit"]) for name in FIGURES if swept.values)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="{result["format"]} {result["version"]}">
<title>{escape(result["space"])}: blend space check</title><style>{_STYLE}</style>
<h1>{escape(result["space"])}: {_verdict(result["passed"])}</h1>
<p class="note">{len(space.clips)} examples, checked at {result["points"]} points,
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
{_comparison(space, trials) if trials else ""}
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
    figure, (columns, rows) = FIGURES[name], [*map(len, swept.values), 1][:2]
    found = np.where(swept.inside, swept.figures[name][: len(swept.inside)], -1.0)
    worst = swept.worst(name).requested if swept.figures[name].max() > limit / 100 else None
    return (
        f"<figure><figcaption>{figure.label} <span>limit {short(limit, 3)} {figure.unit}</span></figcaption>"
        f"{heat_map(swept.space, found.reshape(-1, rows, columns).max(axis=0), limit, figure.unit, worst)}</figure>"
    )


def _comparison(space: BlendSpace, trials: Sequence[Trial]) -> str:
    heads = "".join(f'<th class="n">{", ".join(filter(None, column))}' for column in COLUMNS.values())
    rows = []
    for row in (trial.row for trial in trials):
        cells = f'<td colspan="{len(COLUMNS)}" class="note">{escape(row["reason"])}'
        if not row["reason"]:
            cells = "".join(f'<td class="n">{row[key]:,.{_PLACES.get(key, 1)}f}' for key in COLUMNS)
        rows.append(f"<tr><td>{row['solver']}{' <b>(in use)</b>' * row['current']}{cells}</tr>")
    maps = [
        f'<h3>{title} <span class="note">red is {top:g}%</span></h3><div class="maps small">'
        + "".join(
            f"<figure><figcaption>{trial.row['solver']}</figcaption>"
            f"{heat_map(space, _stepped(trial.maps[name], top), top, '%')}</figure>"
            for trial in trials
            if trial.maps
        )
        + "</div>"
        for name, title, top in (("error", "Error", 5.0), ("steepness", "Steepness", 20.0))
        if any(trial.maps for trial in trials)
    ]
    return f"""<h2>Solvers</h2>
<p class="note">Error is how far the mix of the examples lies from a request within their reach, as a share of the axes'
ranges and before any trim. Steepness is the weight that changes hands over 1% of the ranges; lower is smoother.
{"The maps hold the other axes at the examples' median." * (len(space.axes) > 2 and bool(maps))}</p>
<table><tr><th>Solver{heads}</tr>{"".join(rows)}</table>{"".join(maps)}"""


def _stepped(found: np.ndarray, top: float) -> np.ndarray:
    """Round to twentieths of `top`, so that neighbouring cells merge and the page stays small."""
    return np.where(found < 0, -1.0, np.round(found * 20 / top) * top / 20)


def _strip(space: BlendSpace, blend: Blend, label: str) -> str:
    """Stick figures from the side, by their keys alone: constraints are Blender's to evaluate."""
    skeleton = space.skeleton
    frames = np.linspace(0, blend.frames, _FRAMES, endpoint=not space.spec.loop).round().astype(int)
    heads = ground.seen_from(space.clip_set.home, skeleton.world(space.cycle(blend).pose[frames])[..., :3, 3])
    bones = [node for node in skeleton.body if skeleton.lineage[skeleton.parents[node], space.profile.hips]]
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
