"""Many F-curves as arrays, read from Blender once for both their values and their checksum."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Action, FCurve

from ...core.maths import bezier
from . import curves, slots
from .curves import BEZIER, LINEAR

_ON_KEY = 1e-4  # Frames. Blender takes a key's own value this close to it.
_HAND_KEYED = 200  # A curve with more keys than this is baked, and its handles are too slow to check for edits.
_FEW_SAMPLES = 80  # Below this, asking Blender for each one is faster than setting up arrays.
_KEYS_AT_ONCE = 250_000


class CurveArrays:
    """The curves that are not empty. It holds Blender's data, so it must not outlive an edit or an undo."""

    def __init__(self, listed: Sequence[FCurve]) -> None:
        self.curves = [curve for curve in listed if not curve.is_empty]
        self.paths = [curve.data_path for curve in self.curves]
        self.indices = np.array([curve.array_index for curve in self.curves], int)
        self.plays = ~np.array([*map(curves.is_muted, self.curves)], bool)
        self._modified = np.array([bool(curve.modifiers) for curve in self.curves], bool)
        self._runs_on = np.array([curve.extrapolation != "CONSTANT" for curve in self.curves], bool)
        keys = [curve.keyframe_points for curve in self.curves]
        self._counts = np.array([*map(len, keys)], int)
        self._blocks = []
        for count in sorted(set(self._counts.tolist())):
            rows, most = np.flatnonzero(self._counts == count), max(_KEYS_AT_ONCE // max(count, 1), 1)
            self._blocks += [_Block(rows[at : at + most], keys, count) for at in range(0, len(rows), most)]

    def sample(self, frames: np.ndarray) -> np.ndarray:
        """Return the (curves, frames) values that `FCurve.evaluate` gives float curves, at ascending `frames`."""
        values = np.empty((len(self.curves), len(frames)), np.float32)
        # Bézier segments of all curves are solved together: where they go in `values`, and their control points.
        arcs: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        asked = self._modified | (self._counts == 0)
        for block in self._blocks:
            if block.is_sparse_at(frames):
                values[block.rows] = self._stride(block, frames)
                continue
            for members, times in block.in_time():
                rows = block.rows[members]
                if len(rows) * len(frames) < _FEW_SAMPLES or (times[1:] - times[:-1] < 2 * _ON_KEY).any():
                    asked[rows] = True
                    continue
                if frames[0] < times[0] or frames[-1] > times[-1]:
                    asked[rows] |= self._runs_on[rows]
                values[rows], eased = block.sample(members, times, frames, arcs)
                asked[rows[eased]] = True
        if arcs:
            rows, columns, segments = map(np.concatenate, zip(*arcs, strict=True))
            values[rows, columns] = bezier.evaluate(segments.astype(float), frames[columns])
        values[asked] = curves.ask_all([self.curves[row] for row in np.flatnonzero(asked)], frames)
        return values

    def checksum(self, frames: np.ndarray | None = None) -> int:
        """Return a checksum of how the curves play at `frames`, or everywhere."""
        baked = [block for block in self._blocks if block.count > _HAND_KEYED]
        found = (self._stride(b, frames) if frames is not None and b.is_sparse_at(frames) else b.co for b in baked)
        return hash((self._outline, *map(_crc, found)))

    @cached_property
    def _outline(self) -> int:
        """A checksum of all but where the keys of baked curves are."""
        parts: list[Any] = [*self.paths, *map(_crc, (self.indices, self.plays, self._runs_on, self._counts))]
        for block in self._blocks:
            if block.count > _HAND_KEYED:
                parts += [keys[0].interpolation for keys in block.keys]
                parts += [self.curves[row].range()[:] for row in block.rows]
            elif block.count:
                most = block.modes.max(axis=1)
                parts += map(_crc, (block.co, block.modes, *(block.handles if most.max() >= BEZIER else ())))
                eased = (block.keys[member] for member in np.flatnonzero(most > BEZIER))
                parts += [(key.easing, key.back, key.amplitude, key.period) for keys in eased for key in keys]
        modified = np.flatnonzero(self._modified).tolist()
        return hash((*parts, repr([(row, *map(_settings, self.curves[row].modifiers)) for row in modified])))

    def _stride(self, block: _Block, frames: np.ndarray) -> np.ndarray:
        """A short part of a long take is asked for frame by frame, since reading every key is far slower."""
        key = frames.tobytes()
        if key not in block.strides:
            block.strides[key] = curves.ask_all([self.curves[row] for row in block.rows], frames)
        return block.strides[key]


class CurveReader:
    """A `CurveArrays` of each slot that is asked for."""

    def __init__(self) -> None:
        self._taken: dict[tuple[Action, Any], CurveArrays] = {}

    def of(self, action: Action, slot: Any) -> CurveArrays:
        if (action, slot) not in self._taken:
            self._taken[action, slot] = CurveArrays(slots.slot_curves(action, slot))
        return self._taken[action, slot]


class _Block:
    """Curves with equally many keys. Each attribute of the keys is read when it is first needed."""

    def __init__(self, rows: np.ndarray, all_keys: Sequence[Any], count: int) -> None:
        self.rows, self.count = rows, count
        self.keys = [all_keys[row] for row in rows.tolist()]
        self.strides: dict[bytes, np.ndarray] = {}

    @cached_property
    def co(self) -> np.ndarray:
        """(curves, keys, 2) frames and values."""
        return self._read("co", np.float32, 2)

    @cached_property
    def modes(self) -> np.ndarray:
        """(curves, keys) interpolations."""
        return self._read("interpolation", np.int32, 1)[..., 0]

    @cached_property
    def handles(self) -> tuple[np.ndarray, np.ndarray]:
        """The left and the right ones, like `co`."""
        return self._read("handle_left", np.float32, 2), self._read("handle_right", np.float32, 2)

    def is_sparse_at(self, frames: np.ndarray) -> bool:
        return self.count > max(_HAND_KEYED, 4 * len(frames))

    def in_time(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the members whose keys are on the same frames, with those frames. Exporters key all curves alike."""
        if not self.count:
            return
        times = self.co[..., 0]
        alike: dict[bytes, Any] = {}
        if (times == times[0]).all():
            alike[b""] = range(len(times))
        else:
            for member, own in enumerate(times):
                alike.setdefault(own.tobytes(), []).append(member)
        for members in alike.values():
            yield np.array(members), times[members[0]].astype(float)

    def sample(
        self, members: np.ndarray, times: np.ndarray, frames: np.ndarray, arcs: list[Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the (members, frames) values of curves keyed at `times`, and which members have eased keys.

        Bézier segments are left out, and added to `arcs`.
        """
        heights = self.co[members, :, 1]
        before = np.maximum(times.searchsorted(frames + _ON_KEY) - 1, 0)
        values = heights[:, before]
        between = np.flatnonzero((frames - times[before] > _ON_KEY) & (before < len(times) - 1))
        if not len(between):
            return values, np.zeros(len(members), bool)
        key = before[between]
        modes, low = self.modes[members][:, key], values[:, between]
        fraction = (frames[between] - times[key]) / (times[key + 1] - times[key])
        values[:, between] = np.where(modes == LINEAR, low + fraction * (heights[:, key + 1] - low), low)
        curved, column = np.nonzero(modes == BEZIER)
        if len(curved):
            (left, right), own, key = self.handles, members[curved], key[column]
            points = [self.co[own, key], right[own, key], left[own, key + 1], self.co[own, key + 1]]
            arcs.append((self.rows[own], between[column], np.stack(points, axis=1)))
        return values, (modes > BEZIER).any(axis=1)

    def _read(self, attribute: str, kind: type, width: int) -> np.ndarray:
        table: np.ndarray = np.empty((len(self.keys), self.count * width), kind)
        for keys, row in zip(self.keys, table, strict=True):
            keys.foreach_get(attribute, row)
        return table.reshape(len(table), self.count, width)


def _crc(array: np.ndarray) -> int:
    return zlib.crc32(array.data)


def _settings(struct: Any) -> list[Any]:
    values = []
    for prop in struct.bl_rna.properties:
        value = getattr(struct, prop.identifier)
        if prop.type == "COLLECTION":
            values.append([_settings(item) for item in value])
        elif prop.type != "POINTER":
            values.append(value[:] if getattr(prop, "is_array", False) else value)
    return values
