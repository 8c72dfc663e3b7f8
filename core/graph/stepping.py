"""Stepping through a graph's frames. Where the character is decides what plays, and that decides where it is next.

Only values, states, fades and clocks are worked out here. Poses are made later, as whole arrays.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..anim.pose import Pose
from ..base.errors import BlendSpaceError
from ..maths.ground import YAW
from ..maths.spring import damped
from ..playback.player import steps_of
from .arithmetic import FUNCTIONS
from .instances import BASE, PlaybackInstance
from .kinds import BOOLEAN, KINDS, MOTION, NUMBER, VECTOR, Socket
from .layering import Layering, bone_matrices, playbacks_of
from .model import Lookups
from .motions import Motions
from .travel import Following, Roaming
from .wiring import Wiring

_CORRECTION = 16  # Frames between looks at where a roaming character's real steps have led.


class Stepper:
    def __init__(self, wiring: Wiring, lookups: Lookups, names: Sequence[str]) -> None:
        """`names` are the nodes to evaluate, each after its sources."""
        self._wiring, self._lookups, self._lead = wiring, lookups, lookups.spaces[0]
        self._fps = self._lead.spec.fps
        self.layering = Layering(wiring, lookups)
        feeding = {link.source for name in names for link in wiring.links[name].values()}
        bones = set(wiring.of_kind("bone_position"))
        self._watched = bool(bones & feeding)
        self._outputs = {
            name: [(name, socket.name) for socket in outputs if socket.type != MOTION]
            for name in names
            if (outputs := KINDS[wiring.nodes[name].kind].outputs) and (name in feeding or name not in bones)
        }
        self._motions = [name for name in self._outputs if KINDS[wiring.nodes[name].kind].category == "Motion"]
        self._carriers = [name for name in names if name in bones]
        self._readers = {name: {key: self._reader(name, key) for key in wiring.inputs[name]} for name in names}
        # A rule for one state goes before the general ones.
        self._rules = sorted(wiring.of_kind("set_state"), key=lambda name: not wiring.options[name]["only_from"])
        self._now: dict[tuple[str, str], Any] = {}
        self._pose: Pose = self._lead.skeleton.rest.repeated(1)
        self._springs: dict[str, tuple[float, float]] = {}
        self._recent: dict[PlaybackInstance, None] = {}
        self.state, self._entered, self._row = next(iter(wiring.states)), 0, 0
        self.states: list[str] = []
        self.history: dict[tuple[str, str], list[Any]] = {}
        self.held: dict[str, list[bool]] = {name: [] for name in self._carriers}
        self.motions = Motions(wiring, lookups, self._read)
        self.travel: Roaming | Following = Roaming(self._lead.clips[0].start, self._fps)
        for name in wiring.of_kind("follow_curve"):
            options = wiring.options[name]
            heights = lookups.ground(options["ground"]).heights if options["ground"] else None
            self.travel = Following(lookups.curve(options["curve"]), heights, lookups.spaces)

    def settle(self, keyed: str) -> None:
        """Try the first frame until it knows its state, speed and pose, so that the shot does not open on a fade."""
        self.state = keyed or self.state
        tried: list[str] = []
        while tried.count(self.state) < 2:
            tried.append(self.state)
            self._play()
            self.state = self._next_state()
            self.motions = Motions(self._wiring, self._lookups, self._read)

    def step(self, keyed: str) -> None:
        """Play a frame. `keyed` is a state to go to, or ""."""
        state = keyed or (self._next_state() if self._row else self.state)
        if state != self.state:
            self.state, self._entered = state, self._row
            self.motions.leave_state()
        self._play()
        self.states.append(state)
        shares = self.motions.shares()
        for key, value in (*self._now.items(), *(((name, "motion"), shares.get(name, 0.0)) for name in self._motions)):
            self.history.setdefault(key, []).append(value)
        for name in self._carriers:
            self.held[name].append(self._read(name, "carry"))
        if isinstance(self.travel, Roaming):
            self._recent |= dict.fromkeys(self.motions.levels)
            if self._row and not self._row % _CORRECTION:
                playbacks = playbacks_of(self._recent, self._row - _CORRECTION, self._row)
                self.travel.correct(steps_of({s: s.parts() for s in playbacks}, _CORRECTION + 1)[1])
                self._recent = dict.fromkeys(self.motions.levels)
        self.travel.advance()
        self.motions.advance()
        self._row += 1

    def _play(self) -> None:
        for name, keys in self._outputs.items():
            if keys:
                self._now.update(zip(keys, self._evaluate(name), strict=True))
        self.motions.play(self._row, self.state, self.travel.top_speed())
        playing = {instance: uses[BASE] for instance, uses in self.motions.levels.items() if uses.get(BASE)}
        if isinstance(self.travel, Roaming) and not self._row:
            instance = max(playing, key=playing.__getitem__)
            self.travel = Roaming(instance.weights @ np.array([clip.start for clip in instance.space.clips]), self._fps)
        step, gait = np.zeros(4), 0j
        for instance, level in playing.items():
            own = instance.step() * level
            gait += complex(*own[:2]) * instance.is_gait
            step += instance.space.shown(own[None])[0] if isinstance(self.travel, Roaming) else own
        self.travel.aim(step, gait)
        if self._watched:
            self._pose = self.layering.pose_at(list(self.motions.levels), self._row, self.travel.root)

    def _next_state(self) -> str:
        for name in self._rules:
            options = self._wiring.options[name]
            if options["only_from"] in ("", self.state) and self._read(name, "when"):
                return str(options["state"])
        return self.state

    def _evaluate(self, name: str) -> Sequence[Any]:
        """Return a node's outputs, but for its motion."""
        kind, options, row = self._wiring.nodes[name].kind, self._wiring.options[name], self._row
        lookups, placement = self._lookups, self.travel.placement
        if kind in FUNCTIONS:
            return FUNCTIONS[kind](**{key: read() for key, read in self._readers[name].items()}, **options)
        match kind:
            case "in_state":
                active = self.state == options["state"]
                return active, active * (row - self._entered) / self._fps
            case "time":
                return row / self._fps, float(lookups.frames[row])
            case "property":
                return (float(lookups.values(options["object"], options["path"])[row]),)
            case "object":
                matrix, forward = lookups.matrices(options["object"])[row], options["forward"]
                axis = matrix[:3, "xyz".index(forward[-1])]
                return axis / (math.hypot(*axis) or 1.0) * (-1 if forward[0] == "-" else 1), matrix[:3, 3]
            case "character":
                facing = np.array([math.cos(placement[YAW]), math.sin(placement[YAW]), 0.0])
                return placement[:3], facing, abs(self.travel.speed)
            case "ground_material":
                point = self._read(name, "position") if self._wiring.links[name] else placement[:3]
                return (lookups.ground(options["ground"]).material(point),)
            case "bone_position":
                return (bone_matrices(self._lead.skeleton, self._pose, options)[0, :3, 3],)
            case "smooth":
                return (self._smoothed(name, self._read(name, "value"), self._read(name, "seconds")),)
            case "follow_curve":
                assert isinstance(self.travel, Following)
                return self.travel.outputs()
        return (self.motions.finished(name),)

    def _smoothed(self, name: str, value: float, seconds: float) -> float:
        """Follow `value` with a critically damped spring."""
        at, speed = self._springs[name] if self._row and seconds else (value, 0.0)
        gap, speed = map(float, damped(at - value, speed, seconds * self._fps, 1.0))
        self._springs[name] = (value + gap, speed) if abs(gap) + abs(speed) > 1e-6 else (value, 0.0)
        return self._springs[name][0]

    def _read(self, name: str, input: str) -> Any:
        return self._readers[name][input]()

    def _reader(self, name: str, input: str) -> Callable[[], Any]:
        socket, link = self._wiring.inputs[name][input], self._wiring.links[name].get(input)
        if link:
            key = link.source, link.output
            return lambda: self._converted(name, socket, self._now[key])
        value = self._converted(name, socket, self._wiring.constant(name, input))
        return lambda: value

    def _converted(self, name: str, socket: Socket, value: Any) -> Any:
        if socket.type == NUMBER:
            if not math.isfinite(value):
                raise BlendSpaceError(f'{socket.label} of "{name}" is not a number. Check its keys and drivers.')
            return min(max(float(value), socket.limits[0]), socket.limits[1]) if socket.limits else float(value)
        return bool(value) if socket.type == BOOLEAN else np.asarray(value, float) if socket.type == VECTOR else value
