"""The nodes that give a motion: which instances play on a frame, and how much of each."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..maths.smoothing import ease
from ..space.space import BlendSpace
from .instances import BASE, PlaybackInstance, keep_in_step
from .model import Lookups
from .wiring import Wiring

# Levels, by instance and by `BASE` or the Add node that it is a layer of.
Mix = dict[tuple[PlaybackInstance, str], float]
_CLIP_FADE = 0.25  # Seconds, when the clip of an Add node changes.


class Activation(NamedTuple):
    """Why a node is playing."""

    since: int  # the row from which it has been wanted, on which its one-shots start
    current: bool  # it is not being faded out


@dataclass
class _Entry:
    choice: Any
    row: int
    frames: float  # that it takes to fade in


class Motions:
    def __init__(self, wiring: Wiring, lookups: Lookups, read: Callable[[str, str], Any]) -> None:
        """`read` gives this frame's value of a node's input."""
        self._wiring, self._lookups, self._read = wiring, lookups, read
        self._fps, self._row = lookups.spaces[0].spec.fps, -1
        self.instances: list[PlaybackInstance] = []  # all that have played
        self.levels: dict[PlaybackInstance, dict[str, float]] = {}  # this frame's
        self._newest: dict[str, PlaybackInstance] = {}  # by node, within the current state
        # What a frame does not use is forgotten, and so starts afresh when it is next wanted.
        self._kept: dict[Hashable, Any] = {}
        self._before: dict[Hashable, Any] = {}
        self._mixes: dict[tuple[str, Activation], Mix] = {}

    def play(self, row: int, state: str, top_speed: float) -> None:
        """Work out `levels` for the next row. Spaces are asked for no more than `top_speed`, if they go that slowly."""
        self._top_speed = top_speed
        self._row, self._before, self._kept, self._mixes = row, self._kept, {}, {}
        node = self._wiring.states[state]
        mix = self._faded(
            BASE, node, self._read(node, "fade"), Activation(0, True), lambda n, t: self._input(n, "motion", t)
        )
        self.levels = {}
        for (instance, use), level in mix.items():
            self.levels.setdefault(instance, {})[use] = level
        keep_in_step(self.levels, row)

    def advance(self) -> None:
        for instance in self.levels:
            instance.advance()

    def leave_state(self) -> None:
        """A one-shot that has finished stays so, even once it has faded out, until the state changes."""
        self._newest.clear()

    def finished(self, name: str) -> bool:
        instance = self._newest.get(name)
        if instance is None or (instance.space.spec.loop and instance not in self.levels):
            return False
        return instance.finished(self._wiring.options[name].get("early", 0.0))

    def shares(self) -> dict[str, float]:
        """Return, by node that plays on this frame, its part in the pose."""
        instances: dict[str, set[PlaybackInstance]] = {}
        for (name, _), mix in self._mixes.items():
            instances.setdefault(name, set()).update(instance for instance, use in mix if use == BASE)
        return {
            name: min(math.fsum(abs(level) for instance in own for level in self.levels[instance].values()), 1.0)
            for name, own in instances.items()
        }

    def _input(self, name: str, input: str, active: Activation) -> Mix:
        source = self._wiring.links[name][input].source
        if (source, active) not in self._mixes:
            self._mixes[source, active] = self._mix(source, active)
        return self._mixes[source, active]

    def _mix(self, name: str, active: Activation) -> Mix:
        kind, options, read = self._wiring.nodes[name].kind, self._wiring.options[name], self._read
        if kind == "blend_space":
            request = {key: read(name, key) for key in self._wiring.inputs[name] if key != "rate"}
            space, rate = self._lookups.space(options["space"]), read(name, "rate")
            brakes = space.spec.loop and request.get("speed", 0.0) * rate > self._top_speed
            if brakes:
                slowest = float(space.ranges[[axis.name for axis in space.axes].index("speed"), 0])
                request["speed"] = min(request["speed"], max(self._top_speed / rate, slowest))
            return self._instance(name, space, request, rate, active, exact=brakes)
        if kind == "play_clip":
            return self._clip(name, read(name, "rate"), read(name, "fade"), active)
        if kind == "switch":
            side = "if_true" if read(name, "switch") else "if_false"
            return self._faded(name, side, read(name, "fade"), active, lambda side, t: self._input(name, side, t))
        if kind == "blend":
            factor = read(name, "factor")
            return _summed([(1 - factor, self._input(name, "a", active)), (factor, self._input(name, "b", active))])
        base, weight = self._input(name, "base", active), read(name, "weight")
        if not weight:
            return base
        active = active._replace(since=max(active.since, self._keep(("added", name), lambda: self._row)))
        if "layer" in self._wiring.links[name]:
            layer = self._input(name, "layer", active)
            if active.current:
                self._newest[name] = [instance for instance, use in layer if use == BASE][-1]
        else:
            layer = self._clip(name, 1.0, _CLIP_FADE, active)
        return _summed(
            [(1.0, base), (weight, {(instance, use or name): level for (instance, use), level in layer.items()})]
        )

    def _clip(self, name: str, rate: float, fade: float, active: Activation) -> Mix:
        def played(clip: str, active: Activation) -> Mix:
            return self._instance(name, self._lookups.clip(clip, self._wiring.options[name]["loop"]), {}, rate, active)

        return self._faded(name, self._read(name, "clip"), fade, active, played)

    def _instance(
        self,
        name: str,
        space: BlendSpace,
        request: Mapping[str, float],
        rate: float,
        active: Activation,
        exact: bool = False,
    ) -> Mix:
        key = name, space, None if space.spec.loop else active.since
        if key not in self._kept:
            if key not in self._before:
                self.instances.append(PlaybackInstance(name, space, self._row))
            self._keep(key, lambda: self.instances[-1]).ask(request, rate, exact)
        if active.current:
            self._newest[name] = self._kept[key]
        return {(self._kept[key], BASE): 1.0}

    def _faded(
        self, name: str, choice: Any, seconds: float, active: Activation, mix_of: Callable[[Any, Activation], Mix]
    ) -> Mix:
        """Return the cross-fade to `choice`. Each fades in over all before it, so an interruption makes no jump."""
        entries: list[_Entry] = self._keep(("fade", name), lambda: [_Entry(choice, self._row, 0.0)])
        if entries[-1].choice != choice:
            entries.append(_Entry(choice, self._row, seconds * self._fps))
        mixes, left = [], 1.0
        for entry in entries[::-1]:
            level = (
                1.0 if self._row - entry.row >= entry.frames else float(ease((self._row - entry.row) / entry.frames))
            )
            own = Activation(max(active.since, entry.row), active.current and entry is entries[-1])
            mixes.append((left * level, mix_of(entry.choice, own)))
            left *= 1 - level
            if level == 1:
                break
        del entries[: -len(mixes)]
        return _summed(mixes[::-1])

    def _keep(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = self._before[key] if key in self._before else make()
        return self._kept[key]


def _summed(mixes: list[tuple[float, Mix]]) -> Mix:
    total: Mix = {}
    for weight, mix in mixes:
        for key, level in mix.items():
            total[key] = total.get(key, 0.0) + weight * level
    return total
