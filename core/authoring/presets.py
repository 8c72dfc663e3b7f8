"""The common kinds of space, and how each chooses its examples from a rig's clips."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..analysis.aiming import LEAST_AIM, differing_bones, find_poses, measure_aims
from ..analysis.axes import MANUAL, TRAJECTORY
from ..base.errors import BlendSpaceError, quoted
from ..space.spec import Extrapolation
from .library import END, LIMITS, OPENING, Library, Pick, apart, pace_gap
from .one_shots import START, STOP, TURN, OneShot

_SAME_PACE = math.log(1.3)
_LACKING = {
    "speed": "two looping clips at different speeds, such as an idle and a walk",
    "turn_rate": "a cycle that turns as it goes, and one that goes straight at about its speed",
    "travel_angle": "cycles that go forward and sideways while facing ahead",
    "slope": "a cycle that goes uphill or downhill, and a level one at about its speed",
}


@dataclass(frozen=True)
class Draft:
    """A space to make. One with `members` combines them, and has no examples of its own."""

    axes: tuple[str, ...] = ()
    picks: Sequence[Pick] = ()
    extrapolated: Sequence[Extrapolation] = ()
    settings: dict[str, object] = field(default_factory=dict)  # the space's own, by their stored names
    windows: dict[str, tuple[float, float]] = field(default_factory=dict)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)  # in file units
    locked: str = ""
    joints: Sequence[str] = ()
    members: dict[str, Draft] = field(default_factory=dict)
    choose: str = ""
    warnings: Sequence[str] = ()
    one_shots: Sequence[OneShot] = ()  # to animate from the space of `picks`. They are the examples in its place
    others: dict[str, Draft] = field(default_factory=dict)  # spaces to make beside it


_ANGLES = (-180, -90, 0, 90, 180)
_STARTS = Draft(
    ("speed", "turn_angle"), settings={"loop": False, "idle_to_move": True}, windows={"speed": END}, locked="turn_angle"
)
_STOPS = Draft(("speed",), settings={"loop": False}, windows={"speed": OPENING}, locked="speed")
# Only neighbours blend, as a left turn and a right one step with different feet.
_TURNS = Draft(("turn_angle",), settings={"loop": False, "solver": "delaunay"}, locked="turn_angle")


@dataclass(frozen=True)
class Preset:
    label: str
    description: str
    draft: Callable[..., Draft]  # from a `Library`
    of_gaits: bool = True  # whether its examples are walks, runs and idles


class Lacking(BlendSpaceError):
    """The message is the clips that a preset needs."""


def _only(picks: Sequence[Pick], *axes: str) -> list[Pick]:
    """Return those that differ from level, straight and ahead on no more than `axes`."""
    others = [axis for axis in ("turn_rate", "travel_angle", "slope") if axis not in axes]
    return [pick for pick in picks if not any(pick.has(axis) for axis in others)]


def _plainest_first(picks: Sequence[Pick]) -> list[Pick]:
    return sorted(picks, key=lambda pick: (pick.gap, len(pick.name), pick.name))


def _thinned(library: Library, picks: Sequence[Pick], *axes: str, last: Sequence[Pick] = ()) -> list[Pick]:
    """Return one of those that sit close together, as two styles there would flicker. Those in `last` give way."""
    kept: list[Pick] = []
    for pick in sorted(_plainest_first(picks), key=lambda pick: pick in last):
        rivals = [
            other
            for other in kept
            if ("speed" not in axes or pace_gap(pick, other) < _SAME_PACE)
            and all(
                apart(getattr(pick, axis), getattr(other, axis)) < 2 * LIMITS[axis]
                if axis == "travel_angle"
                else abs(getattr(pick, axis) - getattr(other, axis)) < 2 * LIMITS[axis]
                and pick.has(axis) == other.has(axis)
                for axis in axes
                if axis != "speed"
            )
        ]
        if library.chosen or not rivals:
            kept.append(pick)
    return sorted(kept, key=lambda pick: [round(getattr(pick, axis), 1) for axis in axes])


def _both_ways(picks: Sequence[Pick], axis: str) -> list[Pick]:
    """Add mirrored copies if all that go aside on `axis` go to one side."""
    aside = [pick for pick in picks if pick.has(axis) and (axis != "travel_angle" or abs(pick.travel_angle) < 160)]
    one_sided = axis != "slope" and len({getattr(pick, axis) > 0 for pick in aside}) == 1
    return [*picks, *(pick.mirrored() for pick in aside if one_sided)]


def _band(library: Library, picks: Sequence[Pick], axis: str) -> list[Pick]:
    """Return the most varied on `axis` of those at about one speed, with a plain one among them; or none."""
    bands = []
    for plain in _plainest_first(_only(picks)):
        near = [p for p in _only(picks, axis) if p.has(axis) and pace_gap(p, plain) < 1.5 * _SAME_PACE]
        if near:
            band = _thinned(library, [plain, *near], axis)
            bands.append((-len(band), round(np.mean([pace_gap(p, plain) for p in band]), 2), plain.speed, band))
    return min(bands, key=lambda band: band[:3])[3] if bands else []


def _one_axis(axis: str, library: Library) -> Draft:
    gaits = library.gaits([axis])
    picks = _band(library, gaits, axis)
    if library.chosen and picks:
        picks = _only(gaits, axis)
    if not picks and axis == "turn_rate" and (turns := library.spot_turns(steady=True)):
        picks = [*library.idle(turns), *_thinned(library, turns, axis)]
    if not any(pick.has(axis) and abs(pick.travel_angle) < 160 for pick in picks):
        if not (library.warps and _only(gaits)):
            raise Lacking(_LACKING[axis])
        picks = picks or _thinned(library, _only(gaits), "speed")[:1]
    return Draft((axis,), sorted(_both_ways(picks, axis), key=lambda pick: getattr(pick, axis)))


def _by_speed(library: Library, gaits: Sequence[Pick], *axes: str) -> Draft:
    """Return a space of speed and `axes`, of which a clip may use any."""
    picks = _only(gaits, *axes)
    if not _only(picks):
        raise Lacking("a walk or a run that loops, and goes straight ahead on level ground")
    # The forward clip of a set of strafes has their style, and no place among the other gaits.
    strafes = [] if "travel_angle" in axes else _rings(library, gaits)
    idle = library.idle(picks)
    picks = [*idle, *_thinned(library, picks, "speed", *axes, last=strafes)]
    if "turn_rate" in axes:
        picks += _thinned(library, library.spot_turns(steady=True), "turn_rate")
    missing = [axis for axis in axes if not any(pick.has(axis) for pick in picks)]
    if (missing or len(picks) < 2) and not library.warps:
        raise Lacking("; and ".join(_LACKING[axis] for axis in missing or ["speed"]))
    for axis in axes:
        picks = _both_ways(picks, axis)
    unused = [] if idle or library.chosen else library.standing(picks)
    names = quoted(pick.name for pick in unused)
    advice = f"No clip is plainly an idle, so the space cannot stand still. Consider adding {names}."
    return Draft(("speed", *axes), picks, warnings=[advice] * bool(unused))


def _speed_by(axes: tuple[str, ...], library: Library) -> Draft:
    return _by_speed(library, library.gaits(["speed", *axes]), *axes)


def _rings(library: Library, gaits: Sequence[Pick]) -> list[Pick]:
    """Return the strafes of each speed that has any. A lone sprint ahead would leave most of the space empty."""
    picks: list[Pick] = []
    while ring := _band(library, gaits, "travel_angle"):
        picks += ring
        plain = _only(ring)[0]
        gaits = [pick for pick in gaits if pick not in ring and pace_gap(pick, plain) > 1.5 * _SAME_PACE]
    # People walk backwards and sideways more slowly, and a ring needs every direction that there is.
    for pick in _plainest_first(_only(gaits, "travel_angle")) if picks else ():
        if all(apart(pick.travel_angle, other.travel_angle) > LIMITS["travel_angle"] for other in picks):
            picks.append(pick)
    return picks


def _speed_strafe(library: Library) -> Draft:
    gaits = library.gaits(["speed", "travel_angle"])
    picks = gaits if library.chosen else _rings(library, gaits)
    if not any(pick.has("travel_angle") and abs(pick.travel_angle) < 160 for pick in picks):
        if not library.warps:
            raise Lacking(_LACKING["travel_angle"])
        picks = gaits
    return _by_speed(library, picks, "travel_angle")


def _trajectory(library: Library) -> Draft:
    gaits = library.gaits(["speed", "turn_rate", "travel_angle"])
    axes = [axis for axis in ("turn_rate", "travel_angle") if any(pick.has(axis) for pick in _only(gaits, axis))]
    if library.spot_turns(steady=True) and "turn_rate" not in axes:
        axes.append("turn_rate")
    return replace(_by_speed(library, gaits, *axes), axes=(TRAJECTORY,))


def _combined(library: Library) -> Draft:
    """Each member has half of the say, so it must reach twice as far: its examples are extrapolated from plain ones."""
    gaits = library.gaits(["speed", "turn_rate", "slope"])
    plain = _by_speed(library, gaits, "turn_rate", "slope")  # Names all that is lacking at once.
    if not all(any(pick.has(axis) for pick in plain.picks) for axis in ("turn_rate", "slope")):
        return plain  # A warp turns and climbs fully at once.
    members = {}
    for name, axis in (("Double Turn", "turn_rate"), ("Double Slope", "slope")):
        draft = _by_speed(library, gaits, axis)
        picks = draft.picks
        level = [index for index, pick in enumerate(picks) if not pick.has(axis)]
        doubled = [
            Extrapolation(min(level, key=lambda other: abs(picks[other].speed - pick.speed)), index, 2.0)
            for index, pick in enumerate(picks)
            if index not in level
        ]
        alike = [one for one in doubled if abs(picks[one.first].speed - picks[one.second].speed) < 0.25 * library.size]
        members[name] = replace(draft, extrapolated=alike)
    return Draft(members=members)


def _step_rotation(library: Library) -> Draft:
    turns = library.spot_turns(steady=False)
    if library.chosen or not turns:
        turns += library.spot_turns(steady=True)
    if not turns:
        made = _made_from_gaits(library, "a clip that turns on the spot by 30 to 200 degrees, and ends as it began")
        return replace(_TURNS, picks=made, one_shots=[OneShot(TURN, angle=angle) for angle in _ANGLES])
    picks = _both_ways(_thinned(library, turns, "turn_angle"), "turn_angle")
    seconds = min(pick.seconds for pick in picks)
    for idle in library.idle(picks):  # A long idle would slow every small turn down.
        last = len(library.clips[idle.clip]) - 1
        picks.append(replace(idle, part=(0, round(last * seconds / idle.seconds))) if idle.seconds > seconds else idle)
    picks.sort(key=lambda pick: pick.turn_angle)
    return replace(_TURNS, picks=picks)


def _made_from_gaits(library: Library, otherwise: str) -> Sequence[Pick]:
    """Return the idle and the straight gaits of which to animate one-shots. `otherwise` is the clips that would do."""
    gaits = _only(library.gaits(["speed"])) if library.warps else []
    if not gaits or not library.idle(gaits):
        raise Lacking(otherwise + "; or an idle and a walk to make one of" * library.warps)
    return _by_speed(library, gaits).picks


def _paces(picks: Sequence[Pick]) -> list[float]:
    """Return the speeds of the slowest gait and the fastest. A lone gait also goes at half of its own."""
    speeds = [pick.speed for pick in picks[1:]]
    return [min(speeds) / (2 if max(speeds) < 1.3 * min(speeds) else 1), max(speeds)]


def _idle_to_move(library: Library) -> Draft:
    starts = _thinned(library, library.starts(), "speed", "turn_angle")
    ahead = [pick for pick in starts if not pick.has("turn_angle")]
    if not ahead or len(starts) < 2:
        made = _made_from_gaits(
            library, "two clips that stand and then set off, one straight ahead and one faster or with a turn"
        )
        shots = [OneShot(START, v, angle) for v in _paces(made) for angle in _ANGLES]
        return replace(_STARTS, picks=made, one_shots=shots, settings=_STARTS.settings | {"solver": "grid"})
    turning = [pick for pick in _both_ways(starts, "turn_angle") if pick.has("turn_angle")]

    def half(turns: Sequence[Pick]) -> Draft:
        lead = (turns or ahead)[0].lead
        picks = [*(pick if pick.lead == lead else pick.mirrored() for pick in ahead), *turns]
        if not turns:
            warning = "No start turns, so the space has only a speed axis."
            return replace(_STARTS, axes=("speed",), picks=picks, warnings=[warning])
        return replace(_STARTS, picks=picks)

    left, right = ([pick for pick in turning if pick.turn_angle * sign > 0] for sign in (1, -1))
    if not turning or left[0].lead == right[0].lead:
        return half(turning)
    return Draft(members={"Start Left": half(left), "Start Right": half(right)}, choose="turn_angle")


def _move_to_idle(library: Library) -> Draft:
    stops = _thinned(library, library.stops(), "speed")
    if len(stops) < 2:
        made = _made_from_gaits(library, "two clips that go straight ahead and stop, from different speeds")
        return replace(_STOPS, picks=made, one_shots=[OneShot(STOP, speed) for speed in _paces(made)])
    return replace(_STOPS, picks=[pick if pick.lead == stops[0].lead else pick.mirrored() for pick in stops])


def _locomotion_set(library: Library) -> Draft:
    """One space for all steady motion, the two planes of it that an engine's blend nodes take, and the one-shots."""
    whole, others, warnings = _speed_by(("turn_rate", "travel_angle", "slope"), library), {}, []
    for name in ("speed_turn", "speed_strafe", "idle_to_move", "move_to_idle", "step_rotation"):
        try:
            others[PRESETS[name].label] = PRESETS[name].draft(library)
        except Lacking as lacking:
            warnings.append(f"The set has no {PRESETS[name].label}. Add {lacking}.")
    return replace(whole, others=others, warnings=[*whole.warnings, *warnings])


def _aim(library: Library, bone: str = "") -> Draft:
    picks = library.whole
    if not library.chosen:
        clips, feet = [library.clips[pick.clip] for pick in picks], [foot.node for foot in library.feet]
        picks = [picks[index] for index in find_poses(library.profile, clips, feet)]
    if len(picks) < 3 - library.chosen:
        raise Lacking("at least three held poses on the same feet: one that aims ahead, and others around it")
    poses = [library.clips[pick.clip] for pick in picks]
    aims = measure_aims(library.profile, poses, bone)
    names = {MANUAL + name: index for index, name in enumerate(("yaw", "pitch"))}
    # A pose that aims up strays a little to one side too, which is no range to aim over.
    spreads = np.ptp(aims.angles, axis=0)
    axes = {name: i for name, i in names.items() if spreads[i] > max(LEAST_AIM, 0.15 * spreads.max())}
    angles, warnings = np.degrees(aims.angles).round(2), []
    if not axes:
        if not library.chosen:
            raise Lacking("poses that turn a bone left, right, up or down")
        axes, angles = names, np.zeros_like(angles)
        warnings.append(f"No bone turns between {quoted(p.name for p in picks)}. Give them their positions by hand.")
    joints, skeleton = differing_bones(poses), poses[0].skeleton
    by_hand = bool(warnings)
    if not by_hand and {skeleton.names[node] for node in (*skeleton.ancestors(aims.bone), aims.bone)}.isdisjoint(
        joints
    ):
        warnings.append(
            f'A constraint aims "{skeleton.names[aims.bone]}", so between the poses it may be some degrees off. '
            "For a truer aim, add poses half way and in the corners."
        )
    order = sorted(range(len(picks)), key=lambda index: index != aims.neutral)
    picks = [replace(picks[i], position=tuple((n, float(angles[i, c])) for n, c in axes.items())) for i in order]
    settings = {"layer": "ADDITIVE", "mesh_space": True, "aim_bone": skeleton.names[aims.bone]}
    draft = Draft(tuple(axes), picks, (), settings, joints=joints, warnings=warnings)
    if len(axes) < 2 or by_hand or (np.abs(angles) > 0.4 * np.abs(angles).max(axis=0)).all(axis=1).any():
        return draft
    # A cross of poses has no corners. Half of twice left and half of twice up is all of both.
    limits = {name: (float(angles[:, c].min()), float(angles[:, c].max())) for name, c in axes.items()}
    return replace(draft, extrapolated=[Extrapolation(0, index, 2.0) for index in range(1, len(picks))], limits=limits)


PRESETS = {
    "speed": Preset("Speed", "From standing to the fastest gait, straight ahead", partial(_speed_by, ())),
    "turn": Preset("Turn", "One gait, curving left or right", partial(_one_axis, "turn_rate")),
    "slope": Preset("Slope", "One gait, uphill or downhill", partial(_one_axis, "slope")),
    "strafe": Preset("Strafe", "One gait in any direction, facing ahead", partial(_one_axis, "travel_angle")),
    "step_rotation": Preset("Step Rotation", "A turn on the spot by an angle, played once", _step_rotation, False),
    "idle_to_move": Preset(
        "Idle to Move", "Setting off from standing, to a speed and with a turn", _idle_to_move, False
    ),
    "speed_turn": Preset("Speed by Turn", "Every gait, curving left or right", partial(_speed_by, ("turn_rate",))),
    "speed_strafe": Preset("Speed by Strafe", "Any speed in any direction, facing ahead", _speed_strafe),
    "speed_turn_slope": Preset(
        "Speed by Turn by Slope", "Every gait, curving and climbing", partial(_speed_by, ("turn_rate", "slope"))
    ),
    "speed_turn_slope_combined": Preset(
        "Speed by Turn by Slope, Combined", "Two spaces averaged, to turn fully and climb fully at once", _combined
    ),
    "aim": Preset("Aim Offset", "Aim poses by yaw and pitch, to add over any other animation", _aim, False),
    "trajectory": Preset("Trajectory", "Every gait, chosen by where to be in the next second", _trajectory),
    "move_to_idle": Preset("Move to Idle", "Stopping from a speed, played once", _move_to_idle, False),
    "locomotion_set": Preset(
        "Locomotion Set",
        "Any speed, turn, direction and slope, with starts, stops and turns on the spot",
        _locomotion_set,
    ),
}
