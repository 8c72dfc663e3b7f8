"""Running a graph over a range of frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import BlendSpaceError, unknown_name
from ..base.progress import Progress, tracked
from ..paths.following import out_of_reach
from ..playback.player import Playback
from ..playback.sequence import BlendSequence, Shot, check_length
from .checking import find_problems
from .layering import bone_matrices, playbacks_of
from .model import Graph, Lookups, World
from .stepping import Stepper
from .travel import Following
from .wiring import Wiring

_MOST_WARNINGS = 12  # Of one kind.
_FLICKER = 4  # Changes of state on this many frames running.


@dataclass(frozen=True, eq=False)
class Carried:
    matrices: np.ndarray  # (frames, 4, 4) in the world, in metres, without scale; at the bone even while not held
    held: np.ndarray  # (frames,)


@dataclass(frozen=True, eq=False)
class Result:
    """Sequences have a row for each of the shot's frames: see `Shot.row`."""

    shot: Shot
    states: tuple[str, ...]
    values: Mapping[tuple[str, str], np.ndarray]  # by node and output; that of a motion is its part in the pose
    carried: Mapping[str, Carried]  # by object
    warnings: tuple[str, ...]

    def changes(self) -> list[tuple[int, str]]:
        """Return the frames on which states are entered, with their names."""
        before = (None, *self.states)
        return [(self.shot.first + row, state) for row, state in enumerate(self.states) if state != before[row]]


def run(
    graph: Graph, world: World, first: int, last: int, foot_lock: bool = True, progress: Progress | None = None
) -> Result:
    """Return frames `first` to `last`, both included. A graph that has `problems` raises `BlendSpaceError`."""
    if last <= first:
        raise BlendSpaceError(f"Frames {first} to {last} leave nothing to play. End on a later frame.")
    check_length(last - first)
    frames = range(first, last + 1)
    wiring, lookups = Wiring(graph), Lookups(world, frames)
    names = _sound_nodes(wiring, find_problems(graph, lookups))
    if not lookups.spaces:
        raise BlendSpaceError("The graph names no clip or space. Choose one on a Play Clip or a Blend Space node.")
    keyed = list(world.states(frames))
    for state in sorted(set(keyed) - {"", *wiring.states}):
        raise BlendSpaceError(f"Frame {first + keyed.index(state)}: {unknown_name('state', state, wiring.states)}")

    stepper = Stepper(wiring, lookups, names)
    stepper.settle(keyed[0])
    for row in tracked(range(len(frames)), progress, "Running the graph"):
        stepper.step(keyed[row] if row and keyed[row] != keyed[row - 1] else "")

    instances, travel = stepper.motions.instances, stepper.travel
    playbacks, layers = playbacks_of(instances, 0, last - first), stepper.layering.layers(instances, 0, last - first)
    warnings = _flicker(stepper.states, first)
    if isinstance(travel, Following):
        playbacks = [travel.braked(playback) for playback in playbacks]
        sequence = BlendSequence(playbacks, layers=layers, route=travel.route(playbacks), foot_lock=foot_lock)
        warnings += travel.warnings(first, [playback.space for playback in playbacks])
    else:
        sequence = BlendSequence(playbacks, layers=layers, start=travel.start, foot_lock=foot_lock)
    told = ("turn_rate", "slope") if isinstance(travel, Following) else ()  # The curve has said what is noticeable.
    warnings += _beyond_examples([*playbacks, *(layer.playback for layer in layers)], first, told)

    values, carried = {key: np.array(rows) for key, rows in stepper.history.items()}, {}
    pose = sequence.motion(progress=progress).pose if stepper.held else sequence.space.skeleton.rest
    for name, held in stepper.held.items():
        options = wiring.options[name]
        matrices = bone_matrices(sequence.space.skeleton, pose, options)
        values.setdefault((name, "position"), matrices[np.maximum(np.arange(len(frames)) - 1, 0), :3, 3])
        if options["object"]:
            carried[options["object"]] = Carried(matrices, np.array(held))
    return Result(Shot(sequence, first), tuple(stepper.states), values, carried, tuple(warnings))


def _sound_nodes(wiring: Wiring, found: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the nodes that can be evaluated, each after its sources. Raise if one that matters cannot."""
    for name in ["", *wiring.needed()]:
        if name in found:
            raise BlendSpaceError(f'Node "{name}": ' * bool(name) + found[name][0])
    sound: dict[str, None] = {}
    for name in wiring.upstream(wiring.nodes):
        if name not in found and all(link.source in sound for link in wiring.links[name].values()):
            sound[name] = None
    return list(sound)


def _flicker(states: Sequence[str], first: int) -> list[str]:
    names = np.array(states)
    restless = np.convolve(names[1:] != names[:-1], np.ones(_FLICKER))[: len(states) - 1] == _FLICKER
    if not restless.any():
        return []
    row = int(restless.argmax())
    return [
        f'From frame {first + row - _FLICKER + 2}, the state flips between "{states[row]}" and "{states[row + 1]}" on '
        "every frame. Change the Set State nodes so that their conditions do not hold together."
    ]


def _beyond_examples(playbacks: Sequence[Playback], first: int, skipped: Sequence[str]) -> list[str]:
    """Return where spaces are asked for more than they have, leaving out the `skipped` axes."""
    warnings = []
    for playback in playbacks:
        space, solved = playback.space, playback.solved
        nearest = np.where([axis.name in skipped for axis in space.axes], solved.queries, solved.nearest)
        found = out_of_reach(space.axes, replace(solved, nearest=nearest), first + playback.first)
        warnings += [f'"{space.spec.name}": {warning}' for warning in found if len(space.clips) > 1]
    return warnings[:_MOST_WARNINGS]
