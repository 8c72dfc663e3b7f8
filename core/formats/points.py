"""Requests as people type them (`speed=2.5,turn_rate=20`, `5x5`) or save them from a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..analysis.axes import TRAJECTORY, Axis, axis_index, finite
from ..analysis.trajectory import ARC
from ..base.errors import BlendSpaceError, quoted
from ..base.limits import Limit
from .text import read_text

Row = tuple[int, list[str]]  # A line's number, and its cells.
NAME = "name"  # The column that names each point's action.
_RESULTS = re.compile(r"(weight|measured):.*|duration|version", re.IGNORECASE)  # An exported table has these.
_COMMENT = re.compile(r"```|#(?!(DIV/0|REF|VALUE|NUM|NULL)!|N/A$|NAME\?)")  # A spreadsheet's error is no comment.
_UNIT = re.compile(r"(.*?)[(\[](.*)[)\]]")
_NUMBER = re.compile(r"[+-]?([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][+-]?[0-9]++)?")
# A spreadsheet saves the unit of a cell's format along with its number.
_WITH_UNIT = re.compile(r"(.{0,40}[\d.]\s?)((?:[\u00b0\u00ba]|deg(?:rees?)?|rad|c?m)(?:/s)?|km/h|mph)", re.IGNORECASE)
# A typeset minus, and the full-width digits and signs that East Asian keyboards type.
_PLAIN = {0x2212: "-", **{ord(sign) + 0xFEE0: sign for sign in "0123456789+-."}}
_LONGEST_HEADING = 300
_END = "\0"  # A last line, which an open quote would swallow.
ROWS = Limit(100_000, "rows with numbers", "Split it into several lists.")
COLUMNS = Limit(5000, "columns", "Remove those that name no axis.")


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
    counts = [count.strip() for count in re.split(r"[xX\u00d7]", text)]
    if not all(re.fullmatch(r"[0-9]{1,9}", count) for count in counts):
        raise BlendSpaceError(f'Cannot read the grid "{text}". Give the number of points on each axis, as in 5x3.')
    return [int(count) for count in counts]


def read_points(path: str | Path, axes: Sequence[Axis]) -> tuple[list[dict[str, float]], list[str]]:
    """Return the points of a CSV file whose header names `axes`, and each one's name (empty where it has none)."""
    text = read_text(Path(path), "a list of points", "CSV")
    ROWS.check(len(re.findall(r"[0-9][^\r\n]*+", text)) - 1, f'"{path}" has')  # One may be the header.
    if any(axis.is_trajectory for axis in axes):  # A steady arc may stand for its twelve values.
        axes = [*map(Axis, ARC), *axes]
    delimiter, rows = _table(text, axes, path)
    (_, header), *body = rows
    numeric = {index for _, cells in body for index, cell in enumerate(cells) if _is_number(cell)}
    columns = {index: _column(cell, index in numeric, axes, path) for index, cell in enumerate(header) if cell}
    used = [column for column in columns.values() if column]
    if len(set(used)) < len(used):
        raise BlendSpaceError(
            f'"{path}" has two columns for {quoted({c for c in used if used.count(c) > 1})}. Remove one.'
        )
    if set(used) & set(ARC) and any(axis.is_trajectory and axis.name in used for axis in axes):
        raise BlendSpaceError(f'"{path}" gives the trajectory twice. Keep its twelve values, or the speed and turn.')
    points, names, units = [], [], {axis.name: axis.kind.unit for axis in axes}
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
        points.append({axis: _cell(cell, units[axis], f"{where}: {axis}", delimiter) for axis, cell in row.items()})
    if not points:
        raise BlendSpaceError(f'"{path}" has a header but no points. Add a row for each action to bake.')
    return points, names


def _table(text: str, axes: Sequence[Axis], path: str | Path) -> tuple[str, list[Row]]:
    """Return the delimiter, and the numbered rows from the header on. The header is the row that names most axes."""
    named: list[int] = []
    for other in ",;\t|":
        for row, (_, cells) in enumerate(islice(_rows(text, other, path), 20)):
            columns = [index for index, cell in enumerate(cells) if cell and _axis_of(cell, axes)]
            if len(columns) > len(named):
                named, delimiter, start = columns, other, row
    if not named:
        header = ",".join(axis.name for axis in axes if not axis.is_trajectory)
        raise BlendSpaceError(f'"{path}" has no header that names this space\'s axes. Start it with the line: {header}')
    *rows, (_, last) = _rows(text, delimiter, path)
    if last != [_END]:
        after = f" after line {rows[-1][0]}" if rows else ""
        raise BlendSpaceError(f'"{path}" has a quote (") that never closes{after}. Close it, or remove it.')
    for line, cells in rows[:start]:  # As when a spreadsheet is sorted along with its header.
        if len(cells) >= len(rows[start][1]) and all(_is_number(cells[index]) for index in named):
            raise BlendSpaceError(f'"{path}", line {line} is a point above the header. Move the header to the top.')
    return delimiter, rows[start:]


def _rows(text: str, delimiter: str, path: str | Path) -> Iterator[Row]:
    """Yield the rows that are not blank or comments. The last is `_END`, unless a quote is left open."""
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for given in filter(any, reader):
            COLUMNS.check(len(given) - given.count(""), f'"{path}" has')
            cells = [cell.strip() for cell in given]
            if any(cells) and (not _COMMENT.match(cells[0]) or cells[-1].endswith(_END)):
                yield reader.line_num, cells
    except csv.Error:  # A cell that runs on and on.
        yield reader.line_num, []


def _axis_of(cell: str, axes: Sequence[Axis]) -> Axis | None:
    if len(cell) > _LONGEST_HEADING:
        return None
    with_unit = _UNIT.fullmatch(cell)
    found = (axis_index(axes, text) for text in (cell, *([with_unit[1].strip()] if with_unit else ())))
    return next((axes[index] for index in found if index is not None), None)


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
    unit = _unit(with_unit[2]) if with_unit else axis.kind.unit
    if unit != axis.kind.unit and not axis.is_manual:
        raise BlendSpaceError(f'"{path}" has a column "{cell}", but {axis.name} is in {axis.kind.unit}. Convert it.')
    return axis.name


def _unit(text: str) -> str:
    return re.sub(r"[\u00b0\u00ba]|degrees?", "deg", text.strip().casefold())


def _cell(text: str, unit: str, what: str, delimiter: str) -> float:
    if with_unit := _WITH_UNIT.fullmatch(text):
        text, given = with_unit[1].strip(), _unit(with_unit[2])
        if given != unit:
            raise BlendSpaceError(
                f'{what} is "{with_unit[0]}", but the axis is in {unit or "plain numbers"}. Convert it.'
            )
    if not text:
        raise BlendSpaceError(f"{what} is empty. Give every point a value in each column.")
    if delimiter == "," and re.fullmatch(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}", text):
        raise BlendSpaceError(f'{what} is "{text}", which could be thousands or decimals. Write it with a point.')
    return _number(text if "." in text else text.replace(",", "."), what)


def _is_number(cell: str) -> bool:
    with_unit = _WITH_UNIT.fullmatch(cell)
    return bool(_NUMBER.fullmatch((with_unit[1].strip() if with_unit else cell).translate(_PLAIN).replace(",", ".")))


def _number(text: str, what: str) -> float:
    plain = text.translate(_PLAIN)
    if not _NUMBER.fullmatch(plain):
        raise BlendSpaceError(f'{what} must be a finite number, not "{text}".')
    return finite(plain, what)
