"""Many F-curves as arrays, read from Blender once for both their values and their checksum."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from bpy.types import Action, FCurve

from . import curves, slots
from .curves import BEZIER, LINEAR

_ON_KEY = 1e-4  # Frames. Blender takes a key's own value this close to it.
_HAND_KEYED = 200  # A curve with more keys than this is baked, and its handles are too slow to check for edits.
_KEYS_AT_ONCE = 250_000  # Two megabytes, which stay in the processor's cache.


class CurveArrays:
    """The curves that are not empty. It holds Blender's data, so it must not outlive an edit or an undo."""

    def __init__(self, listed: Sequence[FCurve]) -> None:
        self.curves = [curve for curve in listed if not curve.is_empty]
        self.paths = [curve.data_path for curve in self.curves]
        self.indices = np.array([curve.array_index for curve in self.curves], int)
        self.plays = ~np.array([*map(curves.is_muted, self.curves)], bool)
        self._modified = np.array([bool(curve.modifiers) for curve in self.curves], bool)
        self._extrapolated = np.array([curve.extrapolation != "CONSTANT" for curve in self.curves], bool)
        keys = [curve.keyframe_points for curve in self.curves]
        self._counts = np.array([*map(len, keys)], int)
        self._blocks = []
        for count in sorted(set(self._counts.tolist())):
            rows, most = np.flatnonzero(self._counts == count), max(_KEYS_AT_ONCE // max(count, 1), 1)
            self._blocks += [_Block(rows[at : at + most], keys, count) for at in range(0, len(rows), most)]

    def sample(self, frames: np.ndarray) -> np.ndarray:
        """Return the (curves, frames) values that `FCurve.evaluate` gives float curves, at ascending `frames`."""
        values, known = np.empty((len(self.curves), len(frames)), np.float32), np.zeros(len(self.curves), bool)
        for block in self._blocks:
            if block.is_sparse_at(frames):
                values[block.rows], known[block.rows] = self._asked(block, frames), True
            elif block.count:
                values[block.rows], known[block.rows] = block.sample(frames)
                known[block.rows] &= ~(self._modified | self._extrapolated)[block.rows]
        values[~known] = curves.ask_all([self.curves[row] for row in np.flatnonzero(~known)], frames)
        return values

    def checksum(self, frames: np.ndarray | None = None) -> int:
        """Return a checksum of how the curves play at `frames`, or everywhere."""
        baked = [block for block in self._blocks if block.count > _HAND_KEYED]
        found = (self._asked(b, frames) if frames is not None and b.is_sparse_at(frames) else b.co for b in baked)
        return hash((self._outline, *map(_crc, found)))

    @cached_property
    def _outline(self) -> int:
        """A checksum of all but where the keys of baked curves are."""
        parts: list[Any] = [*self.paths, *map(_crc, (self.indices, self.plays, self._extrapolated, self._counts))]
        for block in self._blocks:
            if block.count > _HAND_KEYED:
                parts += [keys[0].interpolation for keys in block.keys]
                parts += [self.curves[row].range()[:] for row in block.rows]
            elif block.count:
                most = block.modes.max(axis=1)
                handles = (curves.key_values(block.keys, name) for name in curves.HANDLES if most.max() >= BEZIER)
                parts += map(_crc, (block.co, block.modes, *handles))
                eased = (block.keys[member] for member in np.flatnonzero(most > BEZIER))
                parts += [(key.easing, key.back, key.amplitude, key.period) for keys in eased for key in keys]
        modified = np.flatnonzero(self._modified).tolist()
        return hash((*parts, repr([(row, *map(curves.settings_of, self.curves[row].modifiers)) for row in modified])))

    def _asked(self, block: _Block, frames: np.ndarray) -> np.ndarray:
        """A short part of a long take is asked for frame by frame, since reading every key is far slower."""
        key = frames.tobytes()
        if key not in block.asked:
            block.asked[key] = curves.ask_all([self.curves[row] for row in block.rows], frames)
        return block.asked[key]


CurveReader = Callable[[Action, Any], CurveArrays]


def curve_reader() -> CurveReader:
    """Return a function from an action and a slot to their curves, which reads each only once."""
    return cache(lambda action, slot: CurveArrays(slots.slot_curves(action, slot)))


class _Block:
    """Curves with equally many keys. Each attribute of the keys is read when it is first needed."""

    def __init__(self, rows: np.ndarray, all_keys: Sequence[Any], count: int) -> None:
        self.rows, self.count = rows, count
        self.keys = [all_keys[row] for row in rows.tolist()]
        self.asked: dict[bytes, np.ndarray] = {}

    @cached_property
    def co(self) -> np.ndarray:
        """(curves, keys, 2) frames and values."""
        return curves.key_values(self.keys, "co").reshape(len(self.keys), self.count, 2)

    @cached_property
    def modes(self) -> np.ndarray:
        """(curves, keys) interpolations."""
        return curves.key_values(self.keys, "interpolation").reshape(len(self.keys), self.count)

    def is_sparse_at(self, frames: np.ndarray) -> bool:
        return self.count > max(_HAND_KEYED, 4 * len(frames))

    def sample(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (curves, frames) values, and which curves they hold for: those that are keyed on every frame, flat
        or linear. Blender is quicker than arrays at the others, whose keys are few."""
        times, heights = self.co[..., 0], self.co[..., 1]
        keys = np.minimum(times[0].searchsorted(frames - _ON_KEY), self.count - 1)
        values, distinct = heights[:, keys], (np.diff(times) > 2 * _ON_KEY).all(axis=1)
        known = (np.abs(times[:, keys] - frames) <= _ON_KEY).all(axis=1)
        if not known.all():
            known |= (self.modes < BEZIER).all(axis=1) & (heights == heights[:, :1]).all(axis=1)
            for row in np.flatnonzero(~known & (self.modes == LINEAR).all(axis=1)):
                values[row], known[row] = np.interp(frames, times[row], heights[row]), True
        return values, known & distinct


def _crc(array: np.ndarray) -> int:
    return zlib.crc32(array.data)
