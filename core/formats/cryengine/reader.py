"""From elements to a `Document`, reading names and numbers as the engine does."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ...base.errors import BlendSpaceError
from . import limits
from .document import ROOTS, UNSET, CryExample, CryMember, Dimension, Document, Face, GridPoint, Pseudo, XmlNode

_NUMBER = re.compile(r"\s*([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)?(.*)", re.DOTALL)
_LARGEST = 1e30  # Well within the engine's single precision.
_SHARED = ("VEGPARAMS", "Dimensions", "AdditionalExtraction", "JointList")
_SECTIONS = {
    "bspace": (*_SHARED, "THRESHOLD", "ExampleList", "ExamplePseudo", "Blendable", "VGrid"),
    "comb": (*_SHARED, "BlendSpaces"),
}


def from_tree(root: XmlNode, warnings: list[str]) -> Document:
    """Return the checked document. It takes `root` apart: what is left of each element becomes a `rest`."""
    kinds = {tag: kind for kind, tag in ROOTS.items()}
    if root.tag not in kinds:
        raise BlendSpaceError(f"It starts with <{root.tag}>. A blend space is a <ParaGroup> or a <CombinedBlendSpace>.")
    reader = _Reader(root, kinds[root.tag], warnings)
    document = reader.document()
    warnings += limits.check(document)
    document = replace(document, grid=reader.grid(document))
    root.children = sorted(
        (child for child in root.children if child.tag not in reader.sections or child != XmlNode(child.tag)),
        key=lambda child: child.tag if child.tag in reader.sections else "",
    )
    return replace(document, rest=_rest(root))


class _Reader:
    def __init__(self, root: XmlNode, kind: str, warnings: list[str]) -> None:
        self.kind, self.warnings = kind, warnings
        self.sections: dict[str, XmlNode] = {}
        by_folded = {tag.lower(): tag for tag in _SECTIONS[kind]}
        for child in root.children:
            if child.tag in self.sections:
                raise BlendSpaceError(f"{_at(child)} appears twice. Merge the two.")
            if child.tag in _SECTIONS[kind]:
                self.sections[child.tag] = child
            elif child.tag.lower() in by_folded:
                warnings.append(f"{_at(child)} is ignored by CryEngine. Spell it <{by_folded[child.tag.lower()]}>.")

    def document(self) -> Document:
        dimensions = tuple(map(self.dimension, self.items("Dimensions", "Param")))
        threshold = self.number(self.sections.get("THRESHOLD", XmlNode()), "tz", math.nan)
        return Document(
            self.kind,
            dimensions,
            tuple(self.example(node, len(dimensions)) for node in self.items("ExampleList", "Example")),
            tuple(map(self.pseudo, self.items("ExamplePseudo", "Pseudo"))),
            tuple(map(self.face, self.items("Blendable", "Face", strict=False))),
            members=self.names("BlendSpaces", "BlendSpace", "AName"),
            extraction=self.names("AdditionalExtraction", "Param", "Name"),
            joints=self.names("JointList", "Joint", "Name"),
            threshold=None if math.isnan(threshold) else threshold,
            idle_to_move=self.flag(self.sections.get("VEGPARAMS", XmlNode()), "Idle2Move"),
        )

    def items(self, section: str, tag: str, strict: bool = True) -> Iterator[XmlNode]:
        parent = self.sections.get(section, XmlNode())
        children, parent.children = parent.children, []
        for child in children:
            if child.tag == tag:
                yield child
            elif strict:
                raise BlendSpaceError(f"{_at(child)} cannot be in <{section}>. Make it a <{tag}>, or remove it.")
            else:
                parent.children.append(child)

    def names(self, section: str, tag: str, attribute: str) -> tuple[CryMember, ...]:
        return tuple(CryMember(_required(node, attribute), _rest(node)) for node in self.items(section, tag))

    def dimension(self, node: XmlNode) -> Dimension:
        name, locked = _required(node, "Name"), self.flag(node, "Locked")
        if self.kind == "comb":
            scale, choose = self.number(node, "ParaScale", 1), self.flag(node, "ChooseBlendSpace")
            return Dimension(name, locked=locked, para_scale=scale, choose=choose, rest=_rest(node))
        low, high = self.number(node, "Min", UNSET), self.number(node, "Max", UNSET)
        if high < low + 0.01 - 1e-6:
            self.warnings.append(f"{name} has no range, so CryEngine cannot blend along it. Give it a Min and a Max.")
            high = float(f"{low + 0.01:.9g}")
        cells = int(self.number(node, "Cells", 3))
        window = self.number(node, "SKey", 0), self.number(node, "EKey", 1)
        return Dimension(name, low, high, 3 if 0 <= cells < 3 else cells, *window, locked, rest=_rest(node))

    def example(self, node: XmlNode, dims: int) -> CryExample:
        clip = _required(node, "AName")
        position = [self.number(node, f"SetPara{axis}", math.nan) for axis in range(4)]
        for axis in range(dims or 4, 4):
            if not math.isnan(position[axis]):
                raise BlendSpaceError(f"{_at(node)} has SetPara{axis}, but there are {dims} dimension(s). Remove it.")
        given = tuple(None if math.isnan(value) else value for value in position[:dims])
        return CryExample(clip, given, self.number(node, "PlaybackScale", 1), _rest(node))

    def pseudo(self, node: XmlNode) -> Pseudo:
        first, second = self.index(node, "p0"), self.index(node, "p1")
        return Pseudo(first, second, self.number(node, "w0", 1), self.number(node, "w1", 1), _rest(node))

    def face(self, node: XmlNode) -> Face:
        count = sum(bool(re.fullmatch("[pP][0-7]", key)) for key in node.attributes)
        return Face(tuple(self.index(node, f"p{corner}") for corner in range(count)), _rest(node))

    def grid(self, document: Document) -> tuple[GridPoint, ...]:
        nodes, slots = list(self.items("VGrid", "VExample", strict=False)), range(2 ** len(document.dimensions))
        if not nodes:
            return ()
        if len(nodes) != math.prod(document.cells):
            self.warnings.append(
                f"The VGrid has {len(nodes)} points, but the cells make {math.prod(document.cells)}. "
                "It is stale, and was left out."
            )
            return ()
        grid = tuple(
            GridPoint(
                tuple(int(self.number(node, f"i{slot}", 0)) for slot in slots),
                tuple(self.number(node, f"w{slot}", 0) for slot in slots),
            )
            for node in nodes
        )
        if any(not 0 <= index < len(document.examples) for point in grid for index in point.examples):
            self.warnings.append("The VGrid uses examples that are not in the list. It is stale, and was left out.")
            return ()
        return grid

    def index(self, node: XmlNode, key: str) -> int:
        text = _required(node, key)
        if not (match := re.fullmatch(r"\s*([+-]?[0-9]{1,9})(\.0*)?[fF]?\s*", text)):
            raise BlendSpaceError(f"{_at(node)} has {key}={text[:20]!r}. Give the number of an example, from 0.")
        return int(match[1])

    def flag(self, node: XmlNode, key: str) -> bool:
        return int(self.number(node, key, 0)) != 0

    def number(self, node: XmlNode, key: str, default: float) -> float:
        text = _take(node, key)
        if text is None:
            return float(default)
        match = _NUMBER.match(text)
        assert match
        value, after = float(match[1] or 0), match[2].strip().lower()
        if abs(value) > _LARGEST or after.lstrip("+-#").startswith(("nan", "inf", "ind", "qnan")):
            raise BlendSpaceError(f"{_at(node)} has {key}={text[:20]!r}. Give an ordinary, finite number.")
        if not match[1] or after not in ("", "f"):
            self.warnings.append(
                f"{_at(node)} has {key}={text[:20]!r}, which CryEngine reads as {value:g}. Write it like 1 or 0.5."
            )
        return value


def _take(node: XmlNode, key: str) -> str | None:
    if key in node.attributes:
        return node.attributes.pop(key)
    return next((node.attributes.pop(own) for own in list(node.attributes) if own.lower() == key.lower()), None)


def _required(node: XmlNode, key: str) -> str:
    if not (text := (_take(node, key) or "").strip()):
        raise BlendSpaceError(f'{_at(node)} has no {key}. Add {key}="...".')
    return text


def _rest(node: XmlNode) -> XmlNode:
    return replace(node, tag="", line=0)


def _at(node: XmlNode) -> str:
    return f"<{node.tag}> on line {node.line}" if node.line else f"<{node.tag}>"
