"""A test drive on the rig: showing the run, and keeping it as keys or leaving no trace of it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.base.errors import BlendSpaceError
from ..core.paths.steering import Controls, Run
from . import cache, preview
from .adapter.rig import scene_of
from .driving import requests
from .editing import request_keys
from .properties import edited, settings

_PREVIEW = ("preview_graph", "preview_in_place", "active_space", "preview")


class LiveDrive:
    """It takes over from the request's keys on the current frame. Without any, it starts with the scene."""

    def __init__(self, space: Any) -> None:
        rig = space.id_data
        scene, stored = scene_of(rig), settings(rig)
        request_keys.check_keyable(rig)
        if requests.needs_blender(space):
            raise BlendSpaceError(f'A driver or an NLA strip sets the request of "{space.name}". Mute it to steer.')
        built = cache.compiled(space, verify=True)
        self._in_core = np.array([axis.kind.in_core for axis in built.axes])
        self._continues = request_keys.is_keyed_apart(space) and scene.frame_current > scene.frame_start
        start = scene.frame_current if self._continues else scene.frame_start
        first, last = requests.span(space)
        asked = requests.sample(space, built, range(first, last + 1))
        self.run = Run(built, asked, first, start, requests.smoothing(space), not self._continues)
        self.size = built.skeleton.size
        self._sliders, self._frame = [axis.value for axis in space.axes], (scene.frame_current, scene.frame_subframe)
        self._preview = {name: getattr(stored, name) for name in _PREVIEW}
        preview.set_preview(space, in_place=False)
        self.advance(space, Controls(), 0)

    def advance(self, space: Any, controls: Controls, frames: int) -> None:
        """The scene plays along, so that the run can be timed against whatever else moves in it."""
        self.run.advance(controls, frames)
        preview.hold(space, (self.run.request / self._in_core).tolist(), self.run.shot)
        scene_of(space.id_data).frame_set(self.run.frame)

    def keep(self, space: Any) -> tuple[int, str]:
        """Bring the character to a stop, key the run, and go to its start. Return how many keys, and any notice."""
        scene = scene_of(space.id_data)
        self.run.stop()
        keys = {index: own / [1, self._in_core[index]] for index, own in self.run.keys().items()}
        preview.let_go()
        notice = request_keys.replace_keys(space, keys, keep_earlier=self._continues)
        scene.frame_end = max(scene.frame_end, self.run.frame)
        scene.frame_set(self.run.start)
        return sum(map(len, keys.values())), notice

    def discard(self, space: Any) -> None:
        preview.let_go()
        stored, (frame, subframe) = settings(space.id_data), self._frame
        space.axes.foreach_set("value", self._sliders)
        space.id_data.update_tag()
        scene_of(space.id_data).frame_set(frame, subframe=subframe)
        space.axes.foreach_set("value", self._sliders)  # One may have been moved off its keys.
        space.id_data.update_tag()
        for name, value in self._preview.items():
            setattr(stored, name, value)
        edited(space)
