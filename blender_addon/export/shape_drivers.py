"""The values of shape keys that drivers set, such as correctives and a face's controls. Engines have no drivers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...core.anim.clip import Channel
from ...core.anim.shape_keys import shape_channel
from ..adapter.evaluation_rig import EvaluationRig
from ..adapter.scratch import evaluated, temporary
from ..adapter.shape_keys import keys_of


def drivers_of(rig: Object) -> dict[Any, FCurve]:
    """Return the working driver of each shape key that has one."""
    found: dict[Any, FCurve] = {}
    for key in (key for key in keys_of(rig) if key.animation_data):
        blocks = {block.path_from_id("value"): block for block in key.key_blocks}
        found |= {blocks[c.data_path]: c for c in key.animation_data.drivers if c.data_path in blocks and not c.mute}
    return found


class ShapeDrivers:
    """Copies of those drivers that read a copy of the rig. They set properties of an empty, so no mesh is evaluated."""

    def __init__(self, rig: Object, double: EvaluationRig, holder: Any) -> None:
        self._double, self._holder, drivers = double, holder, drivers_of(rig)
        blocks = [block for key in keys_of(rig) for block in key.key_blocks]
        self._names = {_channel(block): f"shape{number}" for number, block in enumerate(blocks)}
        self._driven = {_channel(block): (block.slider_min, block.slider_max) for block in drivers}
        by_path = {(block.id_data, block.path_from_id("value")): self._names[_channel(block)] for block in blocks}
        for block in blocks:
            holder[self._names[_channel(block)]] = block.value
        for block, driver in drivers.items():
            copy = holder.animation_data_create().drivers.from_existing(src_driver=driver)
            copy.data_path = f'["{self._names[_channel(block)]}"]'
            for target in (target for variable in copy.driver.variables for target in variable.targets):
                if name := by_path.get((target.id, target.data_path)):
                    target.id_type, target.id, target.data_path = "OBJECT", holder, f'["{name}"]'
                elif target.id == rig:
                    target.id = double.copy
        double.scene.collection.objects.link(holder)

    def values(self, frames: int, keyed: Mapping[Channel, np.ndarray]) -> dict[Channel, np.ndarray]:
        """Return them on each frame of the action that the copy last played, along with the `keyed` shape keys."""
        rows = []
        for frame in range(frames):
            for channel in keyed.keys() & self._names.keys():
                self._holder[self._names[channel]] = float(keyed[channel][frame])
            self._holder.update_tag()
            shown = evaluated(self._holder, self._double.scene, frame)
            rows.append([shown[self._names[channel]] for channel in self._driven])
        return {
            key: np.clip(own, *self._driven[key]) for key, own in zip(self._driven, np.transpose(rows), strict=True)
        }


@contextmanager
def shape_drivers(rig: Object, double: EvaluationRig) -> Iterator[ShapeDrivers]:
    with temporary(bpy.data.objects.new(".Shape keys", None)) as (holder,):
        yield ShapeDrivers(rig, double, holder)


def _channel(block: Any) -> Channel:
    return shape_channel(block.id_data.name, block.name)
