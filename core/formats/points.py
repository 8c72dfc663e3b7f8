"""Requests as people type them (`speed=2.5,turn_rate=20`, `5x5`) or save them from a spreadsheet."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..analysis.trajectory import ARC
from ..errors import BlendSpaceError, quoted
from ..space.axes import TRAJECTORY, Axis, find_axis, finite

NAME = "name"  # The column that names each point's action.
_RESULTS = re.compile(r"(weight|measured):.*|duration|version", re.IGNORECASE)  # An exported table has these.
_COMMENT = re.compile(r"```|#(?!(DIV/0|REF|VALUE|NUM|NULL)!|N/A$|NAME\?)")  # A spreadsheet's error is no comment.
_UNIT = re.compile(r"(.*?)\s*[(\[]\s*(.*?)\s*[)\]]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# A typeset minus, and the full-width digits and signs that East Asian keyboards type.
_PLAIN = {0x2212: "-", **{ord(sign) + 0xFEE0: sign for sign in "0123456789+-."}}
_MAX_BYTES = 20_000_000


def parse_point(text: str) -> dict[str, Any]:
    """Return the values in `speed=2.5,turn_rate=20`. Those after `trajectory=` make one list."""
    point: dict[str, Any] = {}
    for item in filter(str.strip, text.split(",")):
        name, equals, value = (part.strip() for part in item.rpartition("="))
        if (name.casefold() == TRAJECTORY and TRAJECTORY not in point) or (
            not equals and list(point)[-1:] == [TRAJECTORY]
        ):
            point.setdefault(TRAJECTORY, []).extend(_number(part, TRAJECTORY) for part in re.split(r"[\s:;]+", value))
            continue
        if not equals or not name:
            raise BlendSpaceError(
                f'Cannot read "{text}". Write AXIS=VALUE with decimal points: speed=2.5,turn_rate=20.'
            )
        if name in point:
            raise BlendSpaceError(f'{name} is given twice in "{text}". Give each axis one value.')
        point[name] = _number(value, name)
    if not point:
        raise BlendSpaceError("The request is empty. Write AXIS=VALUE, as in speed=2.5,turn_rate=20.")
    return point


def parse_grid(text: str) -> list[int]:
    """Return the counts in `5x3`."""
    counts = re.split(r"\s*[xX\u00d7]\s*", text.strip())
    if not all(re.fullmatch(r"[0-9]{1,9}", count) for count in counts):
        raise BlendSpaceError(f'Cannot read the grid "{text}". Give the number of points on each axis, as in 5x3.')
    return [int(count) for count in counts]


def read_points(path: str | Path, axes: Sequence[Axis]) -> tuple[list[dict[str, float]], list[str]]:
    """Return the points of a CSV file whose header names `axes`, and each one's name (empty where it has none)."""
    text = read_text(Path(path), "a list of points", "CSV")
    if any(axis.is_trajectory for axis in axes):  # A steady arc may stand for its twelve values.
        axes = [*map(Axis, ARC), *axes]
    delimiter, rows = _table(text, axes, path)
    (_, header), *body = rows
    numeric = {
        index
        for _, cells in body
        for index, cell in enumerate(cells)
        if _NUMBER.fullmatch(cell.translate(_PLAIN).replace(",", "."))
    }
    columns = {index: _column(cell, index in numeric, axes, path) for index, cell in enumerate(header) if cell}
    used = [column for column in columns.values() if column]
    if len(set(used)) < len(used):
        raise BlendSpaceError(
            f'"{path}" has two columns for {quoted({c for c in used if used.count(c) > 1})}. Remove one.'
        )
    if set(used) & set(ARC) and any(axis.is_trajectory and axis.name in used for axis in axes):
        raise BlendSpaceError(f'"{path}" gives the trajectory twice. Keep its twelve values, or the speed and turn.')
    points, names = [], []
    for line, cells in body:
        if cells == header:
            continue
        where = f'"{path}", line {line}'
        if any(cell for index, cell in enumerate(cells) if index not in columns):
            raise BlendSpaceError(f"{where} has a value with no heading. Remove it, or write decimals with a point.")
        row = {column: cells[index] if index < len(cells) else "" for index, column in columns.items() if column}
        names.append(row.pop(NAME, ""))
        if names[-1].casefold() in ("total", "sum"):
            raise BlendSpaceError(f"{where} looks like a sum of the rows above. Remove it, or give it another name.")
        points.append({axis: _cell(cell, f"{where}: {axis}", delimiter) for axis, cell in row.items()})
    if not points:
        raise BlendSpaceError(f'"{path}" has a header but no points. Add a row for each action to bake.')
    return points, names


def read_text(path: Path, what: str, format: str) -> str:
    """Return a text file in whichever encoding Notepad or a spreadsheet saved it."""
    try:
        with path.open("rb") as file:
            raw = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise BlendSpaceError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if len(raw) > _MAX_BYTES or (b"\0" in raw and not wide):
        raise BlendSpaceError(f'"{path}" is not {what}. Save it as {format} text, under 20 MB.')
    try:
        return raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")  # What Excel writes on Western Windows.


def _table(text: str, axes: Sequence[Axis], path: str | Path) -> tuple[str, list[tuple[int, list[str]]]]:
    """Return the delimiter, and the numbered rows from the header on. The header is the row that names most axes."""
    best: tuple[int, str, list[tuple[int, list[str]]]] = (0, ",", [])
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        rows = [(line, cells) for line, cells in rows if any(cells) and not _COMMENT.match(cells[0])]
        for start, (_, cells) in enumerate(rows[:20]):
            named = sum(_axis_of(cell, axes) is not None for cell in cells)
            if named > best[0]:
                best = (named, delimiter, rows[start:])
    if not best[0]:
        header = ",".join(axis.name for axis in axes if not axis.is_trajectory)
        raise BlendSpaceError(f'"{path}" has no header that names this space\'s axes. Start it with the line: {header}')
    return best[1:]


def _axis_of(cell: str, axes: Sequence[Axis]) -> Axis | None:
    with_unit = _UNIT.fullmatch(cell)
    for text in (cell, with_unit[1] if with_unit else cell):
        try:
            return axes[find_axis(axes, text)]
        except BlendSpaceError:
            continue
    return None


def _column(cell: str, numeric: bool, axes: Sequence[Axis], path: str | Path) -> str:
    """Return the axis that a heading names, or `NAME`, or "" for a column to pass over.

    Remarks are passed over, but numbers under an unknown heading are probably a misspelt axis.
    """
    axis = _axis_of(cell, axes)
    if axis is None:
        if cell.casefold() == NAME or not numeric or _RESULTS.fullmatch(cell):
            return NAME if cell.casefold() == NAME else ""
        known = quoted([*(axis.name for axis in axes), NAME], 12)
        raise BlendSpaceError(f'"{path}" has a column "{cell}", which is no axis of this space. Use only {known}.')
    with_unit = _UNIT.fullmatch(cell)
    unit = re.sub(r"\u00b0|degrees?", "deg", with_unit[2].casefold()) if with_unit else axis.kind.unit
    if unit != axis.kind.unit and not axis.is_manual:
        raise BlendSpaceError(f'"{path}" has a column "{cell}", but {axis.name} is in {axis.kind.unit}. Convert it.')
    return axis.name


def _cell(text: str, what: str, delimiter: str) -> float:
    if not text:
        raise BlendSpaceError(f"{what} is empty. Give every point a value in each column.")
    if delimiter == "," and re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", text):
        raise BlendSpaceError(f'{what} is "{text}", which could be thousands or decimals. Write it with a point.')
    return _number(text if "." in text else text.replace(",", "."), what)


def _number(text: str, what: str) -> float:
    plain = text.translate(_PLAIN)
    if not _NUMBER.fullmatch(plain):
        raise BlendSpaceError(f'{what} must be a finite number, not "{text}".')
    return finite(plain, what)
