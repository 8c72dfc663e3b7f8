"""From a `Document` to elements, in the order and spelling of the engine's editor."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace

from .document import ROOTS, CryExample, Dimension, Document, GridPoint, XmlNode

Values = dict[str, str | float | None]


def to_tree(document: Document) -> XmlNode:
    sections = {
        "THRESHOLD": [],
        "VEGPARAMS": [],
        "Dimensions": [_dimension(dimension, document.kind) for dimension in document.dimensions],
        "AdditionalExtraction": [_node("Param", {"Name": item.name}, item.rest) for item in document.extraction],
        "ExampleList": [_example(example) for example in document.examples],
        "ExamplePseudo": [
            _node("Pseudo", {"p0": item.p0, "p1": item.p1, "w0": item.w0, "w1": item.w1}, item.rest)
            for item in document.pseudo
        ],
        "Blendable": [
            _node("Face", {f"p{corner}": index for corner, index in enumerate(face.corners)}, face.rest)
            for face in document.faces
        ],
        "BlendSpaces": [_node("BlendSpace", {"AName": item.name}, item.rest) for item in document.members],
        "MotionCombination": [],
        "JointList": [_node("Joint", {"Name": item.name}, item.rest) for item in document.joints],
        "VGrid": [_grid_point(point) for point in document.grid],
    }
    values: dict[str, Values] = {
        "THRESHOLD": {"tz": document.threshold},
        "VEGPARAMS": {"Idle2Move": document.idle_to_move or None},
    }
    root = _node(ROOTS[document.kind], {}, document.rest)
    others, root.children = root.children, []
    for tag, items in sections.items():
        rest = next((others.pop(row) for row, other in enumerate(others) if other.tag == tag), XmlNode())
        section = _node(tag, values.get(tag, {}), rest)
        section.children[:0] = items
        if section != XmlNode(tag) or (rest.tag and tag == "MotionCombination"):
            root.children.append(section)
    root.children += others
    return root


def _dimension(dimension: Dimension, kind: str) -> XmlNode:
    values: Values = {"Name": dimension.name}
    if kind == "comb":
        values |= {"ParaScale": _unless(dimension.para_scale, 1), "ChooseBlendSpace": dimension.choose or None}
    else:
        values |= {"Min": dimension.min, "Max": dimension.max, "Cells": dimension.cells}
        values |= {"SKey": _unless(dimension.skey, 0), "EKey": _unless(dimension.ekey, 1)}
    return _node("Param", values | {"Locked": dimension.locked or None}, dimension.rest)


def _example(example: CryExample) -> XmlNode:
    values: Values = {"AName": example.clip, "PlaybackScale": _unless(example.playback_scale, 1)}
    values |= {f"SetPara{axis}": value for axis, value in enumerate(example.position)}
    return _node("Example", values, example.rest)


def _grid_point(point: GridPoint) -> XmlNode:
    attributes = {f"i{slot}": _text(index) for slot, index in enumerate(point.examples)}
    return XmlNode("VExample", attributes | {f"w{slot}": _text(weight) for slot, weight in enumerate(point.weights)})


def _node(tag: str, values: Values, rest: XmlNode) -> XmlNode:
    given = {key: _text(value) for key, value in values.items() if value is not None}
    taken = {key.lower() for key in given}
    kept = {key: value for key, value in rest.attributes.items() if key.lower() not in taken}
    return replace(deepcopy(rest), tag=tag, attributes=given | kept)


def _unless(value: float, default: float) -> float | None:
    return None if value == default else value


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value + 0.0:.9g}"  # Nine digits hold any of the engine's floats.
