"""XML to elements and back, with the comments and loose text that people add by hand.

It is read by expat, the parser under ElementTree, which also tells the line of each element and comment.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.parsers import expat
from xml.sax.saxutils import escape

from ...base.errors import BlendSpaceError
from .document import XmlNode
from .limits import MOST_DEPTH, MOST_ELEMENTS, too_large

# What XML forbids and people write all the same: dashes in a comment, and a bare & or < in a remark.
_BY_HAND = re.compile(
    r"<!--(?P<comment>.*?)(?P<end>-->|\Z)|<!\[CDATA\[(?P<plain>.*?)(?:\]\]>|\Z)|&+(?!#?\w++;)|<(?=[\s\d=<>-])",
    re.DOTALL,
)
_PROLOG = re.compile(r"<\?xml\s[^<>\n]*>|<!DOCTYPE[^<>\[\n]*>")
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}


def parse(text: str) -> XmlNode:
    """Return the root element."""
    if text.count("<") - text.count("</") - text.count("<!") > MOST_ELEMENTS or text.count("<") > 3 * MOST_ELEMENTS:
        raise too_large()
    text = _BY_HAND.sub(_well_formed, _PROLOG.sub("", text.rstrip("\0\x1a")))
    tree = _TreeBuilder()
    try:
        # In an element of our own, remarks may stand around the root, and no entity can be declared.
        tree.parser.Parse(f"<file>{text}")
        if len(tree.path) > 2:
            raise BlendSpaceError(f"The file ends early. {tree.unclosed()}")
        tree.parser.Parse("</file>", True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        if cause == expat.errors.XML_ERROR_TAG_MISMATCH:
            fix = tree.unclosed() if len(tree.path) > 2 else "Remove it."
        elif cause == expat.errors.XML_ERROR_UNDEFINED_ENTITY or "<!ENTITY" in text:
            fix = "XML entities are not read. Write their text out, and remove any DOCTYPE."
        else:
            fix = 'A tag looks like <Face p0="0" p1="1"/>, and a comment like <!-- this -->.'
        raise BlendSpaceError(f"Line {error.lineno}: {cause}. {fix}") from None
    file = tree.path[0].children[0]
    if len(file.children) != 1:
        raise BlendSpaceError("It is not a blend space, which is one <ParaGroup> or <CombinedBlendSpace> element.")
    return file.children[0]


def _well_formed(found: re.Match[str]) -> str:
    if found["comment"] is None:
        return escape(found[0] if found["plain"] is None else found["plain"])
    if not found["end"]:
        line = found.string.count("\n", 0, found.start()) + 1
        raise BlendSpaceError(f"Line {line}: a comment never ends. Close it with -->.")
    return _comment(found["comment"])


class _TreeBuilder:
    """Gives a remark to the element on its line, or else to the next one."""

    def __init__(self) -> None:
        self.path = [XmlNode()]  # The open elements.
        self._text: list[str] = []
        self._above: list[str] = []
        self._on_this_line: XmlNode | None = None
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.CommentHandler = self._text.append, self._comment
        parser.buffer_text = True

    def unclosed(self) -> str:
        return f"Close the <{self.path[-1].tag}> of line {self.path[-1].line}."

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self.parser.CurrentLineNumber
        if len(self.path) > MOST_DEPTH:
            raise BlendSpaceError(f"Line {line}: elements nest over {MOST_DEPTH} deep. Close each one with />.")
        if len({key.lower() for key in attributes}) < len(attributes):
            raise BlendSpaceError(f"Line {line}: an attribute is given twice. Remove one of them.")
        self._take_loose_text()
        node = XmlNode(tag, attributes, above=self._above, line=line)
        self.path[-1].children.append(node)
        self._above, self._on_this_line = [], node if len(self.path) > 1 else None
        self.path.append(node)

    def _end(self, tag: str) -> None:
        node = self.path.pop()
        if not node.children and (text := "".join(self._text).strip()):
            node.text = text
            self._text.clear()
        self._take_loose_text()
        (node.children[-1] if node.children else node).beside += self._above
        self._above, self._on_this_line = [], node

    def _comment(self, text: str) -> None:
        self._take_loose_text()
        self._remark(text.strip())
        if "\n" in text:
            self._on_this_line = None

    def _take_loose_text(self) -> None:
        for number, line in enumerate("".join(self._text).split("\n")):
            if number:
                self._on_this_line = None
            self._remark(line.strip().removeprefix("//").strip())
        self._text.clear()

    def _remark(self, text: str) -> None:
        if text:
            (self._on_this_line.beside if self._on_this_line else self._above).append(text)


def to_text(root: XmlNode) -> str:
    return "".join(f"{line}\n" for line in _lines(root, ""))


def _lines(node: XmlNode, indent: str) -> Iterator[str]:
    """Yield lines as the engine's editor lays them out, so that a file that is written again differs little."""
    for name in (node.tag, *node.attributes):
        if not re.fullmatch(r"[^\W\d][\w.:-]*", name):
            raise BlendSpaceError(f"{name[:40]!r} cannot name an XML element or attribute. Rename or remove it.")
    yield from (indent + _comment(note) for note in node.above)
    start = f"{indent}<{node.tag}" + "".join(f' {key}="{_escaped(value)}"' for key, value in node.attributes.items())
    beside = "".join(f" {_comment(note)}" for note in node.beside)
    if node.children:
        yield f"{start}>{beside}"
        for child in node.children:
            yield from _lines(child, indent + " ")
        yield f"{indent}</{node.tag}>"
    else:
        yield start + (f">{_escaped(node.text)}</{node.tag}>" if node.text else "/>") + beside


def _comment(note: str) -> str:
    return f"<!-- {re.sub('-(?=-)', '- ', _NOT_TEXT.sub('', note))} -->"


def _escaped(text: str) -> str:
    if _NOT_TEXT.search(text):
        raise BlendSpaceError(f"{text[:40]!r} holds a control character, which XML cannot. Rename it.")
    return escape(text, _ESCAPES)
