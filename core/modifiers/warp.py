"""Warping a gait: its footprints go along the path that is wanted, and the body gets the posture to match.

Vectors on the ground are complex numbers here: metres forward, plus i times metres left, from the root.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths import ground
from ..maths.ground import UP
from ..maths.smoothing import ease
from .posture import Posture, Trunk

GRAVITY = 9.81
MOST_BALANCE = np.radians(32)  # The lean that balances a turn. Shoes on a floor grip up to about here.
_MOST_PITCH = np.radians(18)  # The same, for speeding up and braking.
# Of the angle that balances, for the line from the feet to the hips, the pelvis, the chest and the head. In a turn the
# trunk stays more upright than the legs; in speeding up, it leads.
_INTO_A_TURN, _INTO_SPEED = np.array([0.88, 0.55, 0.42, 0.2]), np.array([0.15, 0.6, 1.0, 0.4])
_BRACING = 0.3  # The part of that lean which is left out in braking, which the legs do by reaching ahead.
_UPHILL, _DOWNHILL = np.array([0.0, 0.12, 0.2, 0.0]), np.array([0.0, 0.05, 0.08, 0.0])  # Of the slope.
_STRAIGHTENING = np.array([0.0, 0.4, 0.9, 0.2])  # Of a run's forward lean, which is lost as it goes backwards.
_RISING = 0.8  # Of a run's crouch, at the most: a stepping knee is never as straight as a standing one.
_STEEP = 0.5  # Metres a metre of a descent on which as much is lost.
_LOOKING_AHEAD = np.array([0.0, 0.11, 0.25])  # Seconds of a turn by which the pelvis, the chest and the head lead.
_TWISTING_BACK = np.array([1.0, 0.14, 0.0])  # Of the hips' yaw, for the same three.
_KNEE = 0.7  # Of a foot's yaw in a turn. The ankle gives the rest.
_MOST_FOOT_YAW = np.radians(45)
_MOST_BEND = np.radians(35)  # Of an animal's back, from the hips to the shoulders.
_TOEING_OUT = 0.2  # Seconds of a turn by which feet that stay side by side turn out, so that their toes do not meet.
_FOOT = 0.12  # Body sizes from the heel, about which they turn out, to the toe.
_SIDE_BY_SIDE = 0.15  # Body sizes that they then get ahead of each other.
_ROOM = 0.025  # Body sizes by which each foot keeps wider, for each radian of lean or of twist at the hip joint.
_ELBOW_ROOM = 0.03  # Body sizes between the legs in a side shuffle.
_PASSING = np.sin(np.radians([30, 65]))  # The skews between which steps that pass give way to a side shuffle.
_FOLLOW_THROUGH = 0.012  # Seconds for which a foot then goes on as it went on the ground.
_CROUCH = 0.25  # Of the width that a shuffle adds.


@dataclass(frozen=True, eq=False)
class Warp:
    """How a plan's motion differs from that of its clips. Arrays are (frames,), and angles are radians."""

    velocity: np.ndarray  # complex, without the sway of each step
    acceleration: np.ndarray  # complex, apart from the turn's
    turn_rate: np.ndarray  # added
    own_turn_rate: np.ndarray
    balanced: np.ndarray  # the speed times the turn rate for which the clips lean already
    rise: np.ndarray  # complex: what is added to the ground's incline
    leg_yaw: np.ndarray
    hip_yaw: np.ndarray
    turned_away: np.ndarray  # from 0 for a gait that goes its own way, to 1 for one that goes backwards
    upright: np.ndarray  # the part of a run's crouch that is lost
    skew: np.ndarray  # the sine of the angle between the way that the legs point and the way that they step
    widening: np.ndarray  # metres that the animator adds to the stance
    lean: np.ndarray  # 1 is that of a real gait
    extent: np.ndarray  # from 0 to 1, at the end of what a warp reaches


def warp_footprints(
    toes: np.ndarray,
    *,
    warp: Warp,
    trunk: Trunk,
    middles: np.ndarray,
    lead: np.ndarray,
    stance: np.ndarray,
    gaps: np.ndarray,
    floor: np.ndarray,
    height: np.ndarray,
    crouch: np.ndarray,
    pitch: np.ndarray,
) -> tuple[np.ndarray, Posture]:
    """Return (frames, feet, 3) `toes` on the warp's path, and the posture that goes with them.

    Each swings about its (frames, feet, 2) `middles`, is `lead` seconds from the middle of a `stance`, and gets up to
    `gaps` metres ahead of its partner. The hip joints are (frames,) `height` over the toes' `floor`, and the
    clips' trunks lean forward by `pitch`. As the character stands, its hips are farther from its toes by a (frames, 2)
    `crouch`: backwards, and up.
    """
    ahead, rise = _RISING * warp.upright * crouch.T
    flat, middle = (ground.as_complex(points) + ahead[:, None] for points in (toes, middles))
    tilts, legs = _tilts(warp, trunk.is_biped), np.exp(1j * warp.leg_yaw)[:, None]
    downhill = -(warp.rise * _unit(warp.velocity).conj()).real / _STEEP
    straightened = np.maximum.reduce([warp.turned_away, warp.upright, np.minimum(downhill, 1.0)])
    tilts -= np.outer(pitch * straightened * trunk.is_biped, _STRAIGHTENING)
    lean = np.abs(tilts[:, 0])
    flat += (legs - 1) * middle

    twist = np.abs(warp.leg_yaw - warp.hip_yaw) + warp.turned_away / 2  # People also step wider going backwards.
    flat += 1j * legs * trunk.sides * (warp.widening / 2 + _ROOM * trunk.size * (lean + twist))[:, None]
    if (
        shuffle := shuffling(warp.skew)[:, None]
    ).any():  # A run throws its legs far ahead and behind, which sideways would be the splits.
        half = stance / 2
        beyond = np.maximum(np.abs(lead) - half, 0.0)
        cut = np.sign(lead) * shuffle * (beyond - _FOLLOW_THROUGH * np.tanh(beyond / _FOLLOW_THROUGH))
        flat, lead = flat - warp.velocity[:, None] * cut, lead - cut
        gaps = gaps - shuffle * np.maximum(gaps - 2 * (half + _FOLLOW_THROUGH) * np.abs(warp.velocity)[:, None], 0.0)
    apart = _widened(warp.skew[:, None], warp.upright[:, None], trunk, middle, gaps)
    flat += 1j * legs * trunk.sides * apart

    # The hips stay over the root, so to lean is to put the feet out to the other side. The legs keep their length.
    over = toes[..., UP] - floor[:, None]
    hanging = np.maximum(height[:, None] - over, 0.0)
    flat -= hanging * (tilts[:, 0] * np.sinc(lean / np.pi))[:, None]
    lifted = toes[..., UP] - np.minimum(over, height[:, None]) * (1 - np.cos(lean))[:, None] * trunk.is_biped
    sink = height * (1 - np.cos(lean)) + trunk.half_width * np.abs(np.sin(tilts[:, 1].imag))
    sink += _CROUCH * apart.max(axis=1) * trunk.is_biped - rise

    # A foot lands where it would stand when the body is over it: `lead` seconds farther round the turn.
    turned = np.clip(warp.turn_rate[:, None] * lead, -_MOST_FOOT_YAW, _MOST_FOOT_YAW)
    toeing_out = np.abs(warp.turn_rate)[:, None] * _TOEING_OUT * np.exp(-gaps / (_SIDE_BY_SIDE * trunk.size))
    toeing_out = trunk.sides * np.minimum(toeing_out, _MOST_FOOT_YAW / 2) * trunk.is_biped
    flat = _along_arc(flat + 1j * legs * _FOOT * trunk.size * toeing_out, warp.velocity[:, None] * lead, turned)
    turned += toeing_out

    leading = np.clip(np.outer(warp.turn_rate, _LOOKING_AHEAD), -_MOST_FOOT_YAW, _MOST_FOOT_YAW)
    yaws, shift = np.outer(warp.hip_yaw, _TWISTING_BACK) + leading, np.zeros(len(toes), complex)
    if trunk.bends:
        hind, fore = middle.real.min(axis=1), middle.real.max(axis=1)
        length = np.maximum(fore - hind, 0.1 * trunk.size)
        curvature = warp.turn_rate / np.maximum(np.abs(warp.velocity), trunk.size)
        curvature = _MOST_BEND * np.tanh(curvature * length / _MOST_BEND) / length
        flat = _along_arc(flat, middle.real, curvature[:, None] * middle.real)
        turned += curvature[:, None] * middle.real
        yaws = np.column_stack([curvature * hind, curvature * fore, curvature * fore + leading[:, 2]])
        shift = _along_arc(hind, hind, curvature * hind) - hind
    posture = Posture(
        yaws=yaws,
        tilts=tilts,
        knee_yaws=warp.leg_yaw[:, None] + _KNEE * turned,
        foot_yaws=warp.leg_yaw[:, None] + turned,
        shift=np.column_stack([shift.real, shift.imag, -sink]),
    )
    return np.dstack([flat.real, flat.imag, lifted]), posture


def _tilts(warp: Warp, upright: bool) -> np.ndarray:
    """Return (frames, 4) complex angles by which the legs, the pelvis, the chest and the head lean, and which way.

    A body that is not `upright` only rolls: to pitch would lift a pair of its legs off the ground.
    """
    speed, way = np.abs(warp.velocity), _unit(warp.velocity)
    whole, own = np.arctan(np.array([speed * (warp.own_turn_rate + warp.turn_rate), warp.balanced]) / GRAVITY)
    turning = 1j * way * np.clip(whole - own, -MOST_BALANCE, MOST_BALANCE)
    speeding = _unit(warp.acceleration) * _MOST_PITCH * np.tanh(np.abs(warp.acceleration) / (GRAVITY * _MOST_PITCH))
    speeding *= 1 - _BRACING * np.maximum(-(_unit(speeding) * way.conj()).real, 0.0)
    slope = _unit(warp.rise) * np.arctan(np.abs(warp.rise))
    climbing = slope[:, None] * np.where((slope * way.conj()).real[:, None] > 0, _UPHILL, _DOWNHILL)
    climbing *= np.minimum(speed, 1.0)[:, None]
    return warp.lean[:, None] * (
        np.outer(turning, _INTO_A_TURN) + (np.outer(speeding, _INTO_SPEED) + climbing) * upright
    )


def shuffling(skew: np.ndarray) -> np.ndarray:
    """Return 1 where the feet step so far sideways that they cannot pass each other, easing to 0 where they can."""
    return ease((skew - _PASSING[0]) / (_PASSING[1] - _PASSING[0]))


def _widened(skew: np.ndarray, upright: np.ndarray, trunk: Trunk, middle: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Return the (frames, feet) metres that each foot keeps out: enough to pass its partner, or never to meet it.

    A run may plant its feet on one line, as one is high up while it passes the other. Slowed and `upright`, it cannot.
    """
    own, width = (
        2 * np.abs(middle.imag - middle.imag.mean(axis=1, keepdims=True)),
        trunk.leg_width + _ELBOW_ROOM * trunk.size,
    )
    passing = (width + _FOOT * trunk.size) * skew / np.sqrt(np.maximum(1 - skew**2, 1e-9))
    stepping = ease(np.minimum(np.maximum(skew / _PASSING[0], upright), gaps / width))
    return np.maximum(stepping * (width - own) + np.minimum(passing, gaps * skew), 0.0) / 2


def _along_arc(points: np.ndarray, moves: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Return `points` that are straight `moves` from some place, with those bent into arcs that turn by `turns`."""
    return (points - moves) * np.exp(1j * turns) + moves * ground.chord_ratio(turns) * np.exp(0.5j * turns)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.abs(vectors) + 1e-30)
