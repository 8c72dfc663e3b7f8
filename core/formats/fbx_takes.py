"""Giving a binary .fbx its takes. Each is a copy of the one that Blender wrote at rest, with other keys.

Blender's exporter takes many times as long over the same keys, as it evaluates the scene for every frame.
"""

from __future__ import annotations

import itertools
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose, in_parents
from ..maths import euler
from .fbx import FbxNode, encoded, read_tree, rewritten

_TICKS = 46_186_158_000  # In a second.
_ID = 9  # Bytes of a number that names an object, with its type code.
_KINDS = (b"AnimationStack", b"AnimationLayer", b"AnimationCurveNode", b"AnimationCurve")
_TRANSFORMS = (b"Lcl Translation", b"Lcl Rotation", b"Lcl Scaling")
_SHORT = 128  # Bytes. Blender packs only longer arrays.
Values = dict[tuple[int, bytes], np.ndarray]  # (frames, 1 or 3), by the animated object and its property


class _Link(NamedTuple):
    child: int
    parent: int
    label: bytes  # the parent's property, or nothing

    @classmethod
    def of(cls, node: FbxNode) -> _Link:
        _, child, parent = struct.unpack_from("<7sxqxq", node.values)
        return cls(child, parent, node.text(7 + 2 * _ID) if node.count > 3 else b"")

    def node(self) -> FbxNode:
        ends = encoded(b"S", b"OP" if self.label else b"OO") + _numbers(b"q", self.child, self.parent)
        return FbxNode(b"C", 3 + bool(self.label), ends + encoded(b"S", self.label) * bool(self.label), None)


def with_takes(
    file: bytes,
    nodes: Sequence[str],
    poses: Mapping[str, Pose],
    shapes: Mapping[str, Mapping[str, Mapping[str, np.ndarray]]],
    fps: float,
) -> bytes:
    """Return `file` with a take for each of the (frames, nodes) `poses`, in place of its one take at rest.

    `nodes` names the armature and then its bones. `shapes` has (frames,) values by mesh, shape key and take.
    """
    if not poses:
        return file
    top, end = read_tree(file)
    scene, takes = _Scene(top), top.child(b"Takes")
    joints = [scene.models[name] for name in nodes]
    heads, angles = (np.array([_vector(scene.objects[joint], name) for joint in joints]) for name in _TRANSFORMS[:2])
    rests = Pose(heads, euler.to_quat(np.radians(angles), "XYZ"), np.ones(3))
    listed, takes.children = takes.child(b"Take"), [takes.child(b"Current")]
    for name, pose in poses.items():
        own = in_parents(rests, pose)
        turns = np.degrees(euler.from_quat(own.rotation, "XYZ"))
        parts = own.location, turns + 360 * np.rint((angles - turns[0]) / 360), own.scale  # Starting near the rest.
        values = {
            (j, label): part[:, n] for label, part in zip(_TRANSFORMS, parts, strict=True) for n, j in enumerate(joints)
        }
        for channel, mesh, key in scene.shape_keys:
            if key in shapes.get(mesh, {}):
                values[channel, b"DeformPercent"] = 100 * shapes[mesh][key][name][:, None]
        ticks = (np.arange(len(pose)) / fps * _TICKS).astype("<i8")
        scene.add_take(name.encode(), ticks, values)
        span = _numbers(b"q", 0, ticks[-1])
        about = {b"FileName": encoded(b"S", f"{name}.tak".encode()), b"LocalTime": span, b"ReferenceTime": span}
        takes.children.append(replace(_amended(listed, about), values=encoded(b"S", name.encode())))
    _count_objects(top)
    return rewritten(file, top, end)


class _Scene:
    """A file's objects and their links. Its one take is taken out, and kept to copy."""

    def __init__(self, top: FbxNode) -> None:
        self._objects, self._links = (top.child(name).children or [] for name in (b"Objects", b"Connections"))
        self.objects = {struct.unpack_from("<xq", node.values)[0]: node for node in self._objects}
        self._ids, links = itertools.count(max(self.objects) + 1), [*map(_Link.of, self._links)]
        self._above: dict[int, list[_Link]] = defaultdict(list)
        self._below: dict[int, list[_Link]] = defaultdict(list)
        for link in links:
            self._above[link.child].append(link)
            self._below[link.parent].append(link)
        self._stack = next(key for key, node in self.objects.items() if node.name == _KINDS[0])
        self._objects[:] = [node for node in self._objects if node.name not in _KINDS]
        self._links[:] = [
            n for n, link in zip(self._links, links, strict=True) if self.objects[link.child].name not in _KINDS
        ]
        self.models = {self._name(key): key for key, node in self.objects.items() if node.name == b"Model"}
        self.shape_keys = list(self._shape_keys())

    def add_take(self, name: bytes, ticks: np.ndarray, values: Values) -> None:
        stack, old_layer = self.objects[self._stack], self._below[self._stack][0].child
        ends = (entry for entry in stack.child(b"Properties70").children or () if entry.text().endswith(b"Stop"))
        stops = [replace(entry, values=entry.values[:-_ID] + _numbers(b"q", ticks[-1])) for entry in ends]
        stack = replace(stack, children=[FbxNode(b"Properties70", 0, b"", stops)])
        layer = self._add(_renamed(self.objects[old_layer], name), [(self._add(_renamed(stack, name), []), b"")])
        times = {b"KeyTime": _array(b"l", ticks), b"KeyAttrRefCount": _array(b"i", np.array([len(ticks)], "<i4"))}
        for old in (link.child for link in self._below[old_layer]):
            target = next(link[1:] for link in self._above[old] if link.label)
            if target in values:
                group = self._add(self.objects[old], [(layer, b""), target])
                for curve, keys in zip(
                    sorted(self._below[old], key=lambda link: link.label), values[target].T, strict=True
                ):
                    own = times | {b"KeyValueFloat": _array(b"f", keys.astype("<f4"))}
                    self._add(_amended(self.objects[curve.child], own), [(group, curve.label)])

    def _add(self, node: FbxNode, parents: Sequence[tuple[int, bytes]]) -> int:
        key = next(self._ids)
        self._objects.append(FbxNode(node.name, node.count, _numbers(b"q", key) + node.values[_ID:], node.children))
        self._links += [_Link(key, *parent).node() for parent in parents]
        return key

    def _name(self, key: int) -> str:
        return self.objects[key].text(_ID).decode(errors="replace")

    def _shape_keys(self) -> Iterator[tuple[int, str, str]]:
        """Yield each one's object, its mesh's name and its own. It hangs from a deformer, and that from a geometry."""
        for key, node in self.objects.items():
            if node.name == b"Deformer" and node.values.endswith(b"BlendShapeChannel"):
                mesh = key
                while self.objects[mesh].name != b"Model":
                    mesh = self._above[mesh][0].parent
                yield key, self._name(mesh), self._name(key)


def _count_objects(top: FbxNode) -> None:
    """Bring the numbers of objects that the file declares up to date."""
    definitions, counts = top.child(b"Definitions"), Counter(node.name for node in top.child(b"Objects").children or ())
    for kind in definitions.children or ():
        if kind.name == b"ObjectType" and kind.text() in _KINDS:
            added = counts[kind.text()] - struct.unpack("<xi", kind.child(b"Count").values)[0]
            for count in (kind.child(b"Count"), definitions.child(b"Count")):
                count.values = _numbers(b"i", struct.unpack("<xi", count.values)[0] + added)


def _vector(model: FbxNode, name: bytes) -> tuple[float, ...]:
    entries = (entry for entry in model.child(b"Properties70").children or () if entry.text() == name)
    return next((struct.unpack("<xdxdxd", entry.values[-27:]) for entry in entries), (0.0, 0.0, 0.0))


def _amended(node: FbxNode, values: Mapping[bytes, bytes]) -> FbxNode:
    """Return `node` with other `values` in its children of those names."""
    children = (FbxNode(c.name, c.count, values[c.name], None) if c.name in values else c for c in node.children or ())
    return FbxNode(node.name, node.count, node.values, list(children))


def _renamed(node: FbxNode, name: bytes) -> FbxNode:
    """An object's values are its id, its name with its class, and a text that is empty in a take."""
    kind = node.values[_ID + 5 + len(node.text(_ID)) : -5]
    return replace(node, values=node.values[:_ID] + encoded(b"S", name + kind) + encoded(b"S", b""))


def _numbers(kind: bytes, *values: int) -> bytes:
    """`kind` is "i" or "q", as in `struct`."""
    return b"".join({b"i": b"I", b"q": b"L"}[kind] + struct.pack(b"<" + kind, value) for value in values)


def _array(code: bytes, values: np.ndarray) -> bytes:
    is_packed = values.nbytes > _SHORT
    data = zlib.compress(values.tobytes(), 1) if is_packed else values.tobytes()
    return code + struct.pack("<III", len(values), is_packed, len(data)) + data
