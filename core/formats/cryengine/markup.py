"""Text to elements and back. People edit these files by hand, so loose text is allowed anywhere, whatever it holds."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from ...errors import BlendSpaceError
from .document import Node
from .limits import MOST_DEPTH, MOST_ELEMENTS, too_large

_NAME = r"[^\W\d][\w.:-]*+"
_ATTRIBUTE = re.compile(rf"""\s*+({_NAME})\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)')""")
_TOKEN = re.compile(
    rf"""<!--(?P<comment>.*?)(?:-->|(?P<endless>\Z))
    |<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)
    |<\?[^<>]*+>|<!DOCTYPE[^<>\[]*+>
    |</(?P<close>{_NAME})\s*+>
    |<(?P<open>{_NAME})(?P<attributes>(?:\s*+{_NAME}\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+)\s*+(?P<empty>/?)>
    |(?P<broken><(?:!|/?[^\W\d])[^\n>]{{0,60}}>?)
    |(?P<text>.(?:[^<]|<(?![!?/\w]))*+)""",
    re.DOTALL | re.VERBOSE,
)
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


def decode(data: bytes) -> str:
    """Return the text of a file in UTF-8, UTF-16, UTF-32, the encoding it declares, or Windows' Western one."""
    encodings = [name for mark, name in _MARKS.items() if data.startswith(mark)]
    if 0 in data[:2]:
        encodings.append("utf-16-le" if data[0] else "utf-16-be")
    declared = re.match(
        rb"""\s*<\?xml[^>]{0,80}encoding=["'](?!utf|puny|idna|\w*.escape)([\w-]{1,40})""", data, re.IGNORECASE
    )
    for encoding in [*encodings, "utf-8", *([declared[1].decode()] if declared else []), "cp1252"]:
        try:
            return data.decode(encoding).lstrip("\ufeff")
        except (UnicodeError, LookupError):
            continue
    return data.decode("latin-1")


def parse(text: str) -> Node:
    """Return the root element."""
    if text.count("<") - text.count("</") - text.count("<!") > MOST_ELEMENTS or text.count("<") > 3 * MOST_ELEMENTS:
        raise too_large()
    top, line = Node(), 1
    path = [top]
    notes: list[str] = []
    latest: Node | None = None  # The element that ended on this line.
    for token in _TOKEN.finditer(re.sub(r"\r\n?", "\n", text)):
        if token["open"]:
            latest = Node(token["open"], _attributes(token["attributes"], line), above=notes, line=line)
            path[-1].children.append(latest)
            notes = []
            if not token["empty"]:
                path.append(latest)
            if len(path) > MOST_DEPTH:
                raise BlendSpaceError(f"Line {line}: elements nest over {MOST_DEPTH} deep. Close each one with />.")
        elif token["close"]:
            if token["close"] != path[-1].tag:
                raise _unclosed(path[-1], f"Line {line}: </{token['close']}> closes nothing that is open.")
            latest = path.pop()
            (latest.children[-1] if latest.children else latest).beside += notes
            notes = []
        elif token["broken"] or token["endless"] is not None:
            raise _unreadable(token[0][:60], line)
        elif token["comment"] is not None:
            (latest.beside if latest else notes).extend(filter(None, [token["comment"].strip()]))
        elif (loose := token["text"] or token["data"]) and not loose.isspace():
            if len(path) > 1 and not path[-1].children and token.string.startswith("</", token.end()):
                path[-1].text = _unescaped(loose.strip(), line)
            else:
                first, *others = (part.strip(" \t\x00\x1a").removeprefix("//").strip() for part in loose.split("\n"))
                (latest.beside if latest else notes).extend(filter(None, [first]))
                notes += filter(None, others)
        if breaks := token[0].count("\n"):
            line, latest = line + breaks, latest if token["open"] else None
    if len(path) > 1:
        raise _unclosed(path[-1], "The file ends early.")
    if len(top.children) != 1:
        raise BlendSpaceError("It is not a blend space, which is one <ParaGroup> or <CombinedBlendSpace> element.")
    top.children[0].beside += notes
    return top.children[0]


def to_text(root: Node) -> str:
    return "".join(f"{line}\n" for line in _lines(root, ""))


def _lines(node: Node, indent: str) -> Iterator[str]:
    for name in (node.tag, *node.attributes):
        if not re.fullmatch(_NAME, name):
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
    named = {character: name for name, character in _ENTITIES.items()}
    return re.sub('[&<>"\t\n\r]', lambda match: f"&{named.get(match[0], f'#{ord(match[0])}')};", text)


def _attributes(text: str, line: int) -> dict[str, str]:
    pairs = _ATTRIBUTE.findall(text)
    if len({key.lower() for key, _, _ in pairs}) < len(pairs):
        raise BlendSpaceError(f"Line {line}: an attribute is given twice. Remove one of them.")
    return {key: _unescaped(double or single, line) for key, double, single in pairs}


def _unescaped(text: str, line: int) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1] in _ENTITIES:
            return _ENTITIES[match[1]]
        if re.fullmatch("#[0-9]{1,6}|#x[0-9a-fA-F]{1,5}", match[1]):
            found = chr(int(match[1][2:], 16) if match[1][1] == "x" else int(match[1][1:]))
            if _NOT_TEXT.match(found):
                raise BlendSpaceError(f"Line {line}: {match[0]} is a character that XML cannot hold. Remove it.")
            return found
        raise BlendSpaceError(f"Line {line}: entities such as {match[0]} are not read. Write the text out.")

    return re.sub(r"&(#?\w{1,40});", character, text) if "&" in text else text


def _unclosed(node: Node, what: str) -> BlendSpaceError:
    return BlendSpaceError(f"{what} Close the <{node.tag}> of line {node.line}." if node.tag else f"{what} Remove it.")


def _unreadable(text: str, line: int) -> BlendSpaceError:
    if text.startswith("<!--"):
        return BlendSpaceError(f"Line {line}: a comment never ends. Close it with -->.")
    if text.upper().startswith(("<!DOCTYPE", "<!ENTITY")):
        return BlendSpaceError(f"Line {line}: XML entities are not read. Remove the DOCTYPE, and write their text out.")
    return BlendSpaceError(f'Line {line}: cannot read {text.strip()!r}. A tag looks like <Face p0="0" p1="1"/>.')
