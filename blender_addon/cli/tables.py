"""Each command's result, laid out for people."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.analysis.axes import Axis, as_steady_arc, short
from ...core.quality.comparison import COLUMNS

Result = Mapping[str, Any]
_MOST_WARNINGS = 8


def analyze(result: Result) -> str:
    shown = ("speed", "turn_rate", "travel_angle", "slope", "turn_angle", "distance")
    clips = result["clips"]
    rows = [
        [clip["name"], clip["motion"], "yes" if clip["loops"] else "no", f"{clip['duration']:.2f}"]
        + [_value(name, clip[name]) for name in shown]
        for clip in clips
    ]
    roots = ", ".join(dict.fromkeys(clip["root"] for clip in clips))
    footer = f"\n\nTravel is read from: {_plain(roots)}. Forward is {clips[0]['forward']}."
    footer += f" Feet: {_plain(', '.join(clips[0]['feet'])) or 'none found'}."
    return table(["clip", "motion", "loops", "length\ns", *map(_heading, shown)], rows, text_columns=3) + footer


def retarget(result: Result) -> str:
    made = result["actions"]
    rows = [
        [one["name"], "retargeted" if one["retargeted"] else "as it is", f"{one['seconds']:.2f}", f"{one['scale']:.3g}"]
        for one in made
    ]
    footer = f"\n\n{len(result['map'])} bones are paired. "
    footer += f'Saved {len(made)} action(s) of "{_plain(result["armature"])}" in {result["file"]}.'
    return table(["action", "motion", "length\ns", "travel\ntimes"], rows, text_columns=2) + footer


def build(result: Result) -> str:
    axes = list(as_steady_arc(result["examples"][0]["position"]))
    rows = [
        [example["name"], example["motion"], f"{example['duration']:.2f}"]
        + [_value(*pair) for pair in as_steady_arc(example["position"]).items()]
        for example in result["examples"]
    ]
    kind = "looping" if result["loop"] else "one-shot"
    footer = f'\n\nSaved the {kind} space "{_plain(result["name"])}" in {result["file"]}.'
    return table(["example", "motion", "length\ns", *map(_heading, axes)], rows, text_columns=2) + footer


def bake(result: Result) -> str:
    return f"{_bakes(result)}\n\nSaved {len(result['actions'])} action(s) in {result['file']}."


def update(result: Result) -> str:
    outputs, saved = result["outputs"], f"\n\nSaved {result['file']}." if "file" in result else ""
    rows = [[one["space"], one["name"], one["kind"], "updated" if one["updated"] else one["state"]] for one in outputs]
    listed = (
        table(["space", "output", "kind", "state"], rows, text_columns=4) if rows else "There is no bake or export."
    )
    return f"{listed}\nFiles from the export command are not tracked, as it saves no .blend: run it again.{saved}"


def drive(result: Result) -> str:
    made = result["actions"][0]
    along = f", {short(made['length'])} m at {short(made['speed'])} m/s" if "length" in made else ""
    return f'Saved "{_plain(made["name"])}", frames {made["first"]} to {made["last"]}{along}, in {result["file"]}.'


def inbetween_fill(result: Result) -> str:
    made = result["actions"][0]
    gaps = ", ".join(f"{first} to {last}" for first, last in made["gaps"])
    return f'Saved "{_plain(made["name"])}", with frames {gaps} filled, in {result["file"]}.'


def inbetween_transition(result: Result) -> str:
    made = result["actions"][0]
    return f'{inbetween_fill(result)} It enters "{_plain(made["sources"][1])}" on frame {made["entry"]}.'


def inbetween_train(result: Result) -> str:
    scores = f"{inbetween_score({**result['scores'], 'clips': result['held_out']})}\n\n" if result["scores"] else ""
    return f"{scores}Trained for {result['steps']:,} steps, and saved {result['file']}."


def inbetween_score(result: Result) -> str:
    figures = {"l2q": ("L2Q", 3), "l2p": ("L2P", 3), "npss": ("NPSS", 4), "slide": ("slide m/s", 3)}
    rows = [
        [name, *(f"{value:.{places}f}" for figure, (_, places) in figures.items() for value in scores[figure])]
        for name, scores in result["methods"].items()
    ]
    headings = [f"{label}\n{gap}" for label, _ in figures.values() for gap in result["gaps"]]
    where = f"{result['windows']} windows of {_plain(', '.join(result['clips']))}"
    return f"{table(['method', *headings], rows, text_columns=1)}\n\nBy frames in the gap, on {where}. Lower is better."


def check(result: Result) -> str:
    rows = [
        [
            figure["label"],
            figure["unit"],
            "ok" if figure["passed"] else "FAILED",
            ", ".join(f"{axis}={short(value)}" for axis, value in as_steady_arc(figure["at"]).items())
            * (figure["worst"] > 0),
            *(short(figure[which], 3) for which in ("median", "worst", "limit")),
        ]
        for figure in result["figures"].values()
    ]
    reach = result["coverage"]
    verdict = "ok" if reach["passed"] else "FAILED"
    rows.append(["Coverage (at least)", "%", verdict, "", "", short(reach["percent"], 0), short(reach["limit"])])
    lines = [table(["figure", "unit", "", "worst at", "median", "worst", "limit"], rows, text_columns=4), ""]
    lines += [f"- {_plain(line)}" for line in result["advice"]]
    if "solvers" in result:
        lines += ["", *_solvers(result["solvers"]), ""]
    outcome = "passed" if result["passed"] else "failed"
    return "\n".join([*lines, f'"{_plain(result["space"])}" {outcome}. {result["points"]} points were checked.'])


def export(result: Result) -> str:
    if result["format"] == "godot":
        return (
            f"Wrote {len(result['clips'])} clip(s). Open {result['file']} in Godot 4, and run {result['scene']}."
            + _fit(result)
        )
    if result["format"] == "web":
        return f"Wrote {result['page']}. Open it in a browser."
    if result["format"] in ("glb", "fbx", "unity", "unreal"):
        return "\n  ".join([f"Wrote {len(result['clips'])} clip(s):", *result["files"]]) + _fit(result)
    if result["format"] != "bspace":
        held, error = f"{result['points']} grid point(s)" if result["points"] else "the solver's data", result["error"]
        return f"Wrote {held} to {result['file']}. Its weights are within {error['worst']:.3f} of the space's."
    lines = [convert(result)]
    lines += [f"The axis {_plain(axis)} became {parameter}." for axis, parameter in result["parameters"].items()]
    if error := result["weight_error"]:
        lines.append(
            f"CryEngine will give {100 * error['mean']:.1f}% of the weight to other clips on average, "
            f"and {100 * error['worst']:.1f}% at worst."
        )
    return "\n".join(lines)


def convert(result: Result) -> str:
    counts = {"example": result["examples"], "pseudo example": result["pseudo"], "face": result["faces"]}
    counts |= {"grid point": result["points"], "member": len(result["members"])}
    listed = ", ".join(f"{count} {what}{'s' * (count > 1)}" for what, count in counts.items() if count)
    return f"Wrote {result['file']}: {' by '.join(result['dimensions'])}, {listed}."


def demo(result: Result) -> str:
    files = "\n".join(f"  {path}  {what}" for path, what in result["files"].items())
    return f"{_bakes(result)}\n\nWrote:\n{files}"


def batch(result: Result) -> str:
    jobs = result["jobs"]
    rows = [[job["name"], job["status"], job["reason"] or "", f"{job['seconds']:.1f}"] for job in jobs]
    lines = [table(["job", "status", "because", "time\ns"], rows, text_columns=3), ""]
    for job in jobs:
        if job["error"]:
            where = f" in {job['steps'][-1]['command'][0]}" if job["steps"] else ""
            lines.append(_plain(f'"{job["name"]}" failed{where}: {job["error"]}'))
    counts = ", ".join(f"{count} {status}" for status, count in result["counts"].items() if count) or "none"
    ending = "This was a dry run." if result["dry_run"] else f"It took {result['seconds']:.1f} s."
    return "\n".join([*lines, f"Jobs: {counts}. {ending}"])


def warnings(messages: Sequence[str]) -> str:
    lines = [f"warning: {_plain(message)}\n" for message in messages[:_MOST_WARNINGS]]
    hidden = len(messages) - len(lines)
    return "".join(lines) + (f"warning: {hidden} more; --json lists them all.\n" if hidden else "")


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Return aligned columns: text to the left, then numbers to the right. A heading may have a second line."""
    split = [heading.partition("\n") for heading in headings]
    lines = [[_plain(cell) for cell in row] for row in ([s[0] for s in split], [s[2] for s in split], *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(2, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column < text_columns else gap + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines if any(line))


def _fit(result: Result) -> str:
    """Return how far the engine's own blend is from Blender's."""
    rows = [
        [space, figure, one["unit"], short(one["mean"], 3), short(one["worst"], 3), f"{one['within']:.0%}"]
        for space, figures in result.get("fit", {}).items()
        for figure, one in figures.items()
    ]
    headings = ["space", "error in the engine", "unit", "mean", "worst", "requests\nwithin limit"]
    return f"\n\n{table(headings, rows, text_columns=3)}" if rows else ""


def _solvers(rows: Sequence[Result]) -> list[str]:
    headings = ["solver", *(f"{label.lower()}\n{unit}" for label, unit in COLUMNS.values())]
    tried = [
        [row["solver"] + " (in use)" * row["current"], *(f"{row[column]:.2f}" for column in COLUMNS)]
        for row in rows
        if not row["reason"]
    ]
    reasons = dict.fromkeys(row["reason"] for row in rows if row["reason"])
    skipped = [f"- Not {', '.join(r['solver'] for r in rows if r['reason'] == why)}: {_plain(why)}" for why in reasons]
    return [table(headings, tried, text_columns=1), *skipped] if tried else skipped


def _bakes(result: Result) -> str:
    axes = list(as_steady_arc(result["actions"][0]["requested"]))
    headings = [heading for axis in axes for heading in (f"{axis}\nrequested", f"{Axis(axis).kind.unit}\nmeasured")]
    rows = [
        [
            action["name"],
            *(_value(axis, as_steady_arc(action[which])[axis]) for axis in axes for which in ("requested", "measured")),
            str(action["frames"]),
            f"{round(100 * action['trim']['stride'], 1) + 0.0:+.1f}%",
        ]
        for action in result["actions"]
    ]
    return table(["action", *headings, "frames", "stride\ntrim"], rows, text_columns=1)


def _heading(axis: str) -> str:
    return f"{axis}\n{Axis(axis).kind.unit}"


def _value(axis: str, value: float) -> str:
    places = 3 if Axis(axis).kind.in_core == 1 else 1
    return f"{round(value, places) + 0.0:.{places}f}"


def _plain(text: str) -> str:
    """A name with a line break or an escape code in it must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
