"""How a foot lies when it is flat on the floor, and how high its ball is then."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..analysis import name_hints
from ..analysis.profile import Foot
from ..anim.skeleton import OBJECT
from ..maths import quat
from ..maths.matrices import solved
from .body import BodyParts
from .bone_layout import BoneLayout
from .legs import LEG
from .world_turns import FORWARD, LEFT, UP, aimed, angle_between, rolled, turns_from_rest

# In leg lengths, for a person whose skin does not tell.
_BALL, _ANKLE = 0.16, 0.08  # From the ankle forward to the ball, and down to it.
_HEEL, _TIP = 0.05, 0.07  # Behind the ankle, and ahead of the ball.
_OTHER_FLOOR = 0.12  # Leg lengths between the feet at rest and in the clips.
_STILL = np.radians(45)  # A second. A foot that turns less than this, while it is low, is flat on the floor.
_FLAT_FOR = 0.12  # The part of a walk for which a foot is flat, at the least. In a run it may never be.
_NOT_FLAT = np.radians(35)  # From how a standing rest pose has it.
_FEWEST = 4  # Vertices that outline a foot: the corners of its sole.
_TILTS = np.radians(np.arange(-40, 41))


class Sole(NamedTuple):
    """Lengths are in metres."""

    foot: Foot  # whose point is the ball
    ball: np.ndarray  # (3,) at rest
    level: float  # the world height of the ball when the foot stands
    heel: float  # behind the ball
    tip: float  # ahead of it
    width: float
    arch: float  # from the ankle forward to the ball


def find_sole(
    body: BodyParts, leg: str, turns: np.ndarray, length: float, stands: bool, as_person: bool, is_source: bool
) -> tuple[Sole, dict[int, np.ndarray]]:
    """Return a leg's sole, and the (4,) turns from rest that lay its foot and its toe flat, facing +X.

    `turns` are the stance's so far, `length` is the leg's, and `stands` says whether the rest pose is a stance.
    """
    layout = body.layout
    bones = {part: node for part in LEG if (node := body.bone(part + leg)) is not None}
    last = list(bones.values())[-1]
    skin = layout.skin(bones.get("foot", last))
    if not as_person or "foot" not in bones:
        end = layout.stump_end(last) if "foot" not in bones else layout.end(last) if layout.bears_skin[last] else None
        ball = layout.rest[last] if end is None or "toe" in bones else end
        foot, tip = _foot(layout, last, ball), 0.0 if end is None else quat.mul_vec(turns[last], end - ball)[0]
        # A hoof, or a paw of one bone, stands flat.
        heel = np.linalg.norm(quat.mul_vec(turns[last], ball - layout.rest[last])[:2]) * (last == bones.get("foot"))
        if "foot" not in bones and len(skin) >= _FEWEST:  # A stump stands on its rim.
            stump = quat.mul_vec(turns[last], skin - ball)
            rim = 0.8 * stump[stump[:, 2] <= np.quantile(stump[:, 2], 0.3), 0]
            heel, tip = max(-rim.min(), 0.0), rim.max()
        pad = float(ball[2] - skin[:, 2].min()) if stands and len(skin) >= _FEWEST else None
        level = _level(layout, foot, ball, length, stands, pad, is_source)
        return Sole(foot, ball, level, float(heel), max(tip, 0.0), 0.0, 0.0), {}
    ankle = bones["foot"]
    flat = _flat_turns(body, bones, turns, skin, stands)
    back = quat.inverse(flat[ankle])
    outline = quat.mul_vec(flat[ankle], skin - layout.rest[ankle]) if len(skin) >= _FEWEST else None
    if "toe" in bones:
        ball = layout.rest[last]
    elif outline is None:
        height = layout.rest[ankle, 2] - layout.rest[OBJECT, 2]
        # A bone that is nearer to the floor than an ankle is has a smaller foot, or is the end of a stump.
        size = max(height / _ANKLE, 0.0) if stands and abs(height) < _ANKLE * length else length
        ball = layout.rest[ankle] + quat.mul_vec(back, size * np.array([_BALL, 0.0, -_ANKLE]))
    else:
        ball = layout.rest[ankle] + quat.mul_vec(back, np.array([0.7 * outline[:, 0].max(), 0.0, outline[:, 2].min()]))
    ahead, _, up = quat.mul_vec(flat[ankle], ball - layout.rest[ankle]).tolist()
    heel, tip, pad = ahead + _HEEL * length, _TIP * length, None
    if outline is not None:
        low = outline[outline[:, 2] < 0.6 * outline[:, 2].min()] if outline[:, 2].min() < 0 else outline
        # A sole's ends are rounded.
        heel, tip, pad = (
            max(0.9 * (ahead - low[:, 0].min()), ahead),
            0.9 * (low[:, 0].max() - ahead),
            up - outline[:, 2].min(),
        )
    foot, width = _foot(layout, last, ball), 0.0 if outline is None else float(np.ptp(outline[:, 1]))
    level = _level(layout, foot, ball, length, stands, pad, is_source)
    return Sole(foot, ball, level, *(max(part, 0.0) for part in (heel, tip, width, ahead))), flat


def _foot(layout: BoneLayout, node: int, ball: np.ndarray) -> Foot:
    point = solved(layout.skeleton.rest_world[node, :3, :3], ball - layout.rest[node])
    return Foot(layout.skeleton.names[node], node, point)


def _level(
    layout: BoneLayout, foot: Foot, ball: np.ndarray, length: float, stands: bool, pad: float | None, is_source: bool
) -> float:
    """Return the height of a standing `ball`, which has `pad` metres of foot under it, if the skin shows that."""
    origin = layout.rest[OBJECT, 2]
    if not layout.clips:
        return float(ball[2] if stands or ball[2] < origin else origin + (pad or 0.0))
    tracks = [clip.world[:, foot.node, 2] @ np.append(foot.point, 1.0) for clip in layout.gaits]
    played = float(np.quantile([np.quantile(track, 0.1) for track in tracks], 0.25))
    if stands and (layout.skinned.any() or not is_source):
        if is_source:
            is_elsewhere = abs(played - ball[2]) > _OTHER_FLOOR * length
        else:  # A cartoon's own clips may wade or hover. They count only if they lift a sunken rest to the origin.
            at_rest, in_clips = (min(abs(z - (pad or 0.0) - at) for at in (origin, 0.0)) for z in (ball[2], played))
            is_elsewhere = at_rest > 2 * in_clips + _OTHER_FLOOR * length / 2
        if not is_elsewhere:
            return float(ball[2])
    floor = layout.profile.floor
    return floor + pad if pad is not None and abs(played - floor - pad) < _OTHER_FLOOR * length else played


def _flat_turns(
    body: BodyParts, bones: dict[str, int], turns: np.ndarray, skin: np.ndarray, stands: bool
) -> dict[int, np.ndarray]:
    """A skin that stands is flat, unless clips plainly differ. Without one they know better: mocap rests at zero."""
    layout, ankle = body.layout, bones["foot"]
    nodes = [bones[part] for part in ("foot", "toe") if part in bones]
    as_it_stands = turns[body.parts["hips"][-1]]
    is_modelled = stands and (layout.skinned.any() or not layout.clips)
    flat = dict.fromkeys(nodes, turns[bones.get("shin", bones["thigh"])])  # Square to the shin, as it is in a stance.
    is_splayed = angle_between(layout.rest[ankle] - layout.rest[bones["thigh"]], -UP) > np.radians(12)
    if is_modelled or (stands and not is_splayed):
        flat = dict.fromkeys(nodes, as_it_stands)
    shown, is_sure = _flat_frames(layout, ankle)
    if len(shown) and (is_sure or not stands):
        played = turns_from_rest(layout.skeleton, shown, nodes)
        ups = np.median(quat.mul_vec(quat.inverse(played), UP), axis=0)
        tilt = angle_between(quat.mul_vec(flat[ankle], ups[0]), UP)
        if is_modelled and len(skin) >= _FEWEST:  # They differ in vain if the skin would stand on its toe or its heel.
            centred = skin - skin.mean(axis=0)
            tilt *= (centred @ ups[0]).min() > centred[:, 2].min()
        if not stands or (tilt > _NOT_FLAT / 2 if is_modelled else tilt < _NOT_FLAT):
            flat = {node: aimed(flat[node], up, UP) for node, up in zip(nodes, ups, strict=True)}
    elif len(skin) >= _FEWEST and not stands:
        flat = dict.fromkeys(nodes, _settled(flat[ankle], skin))
    if not stands and len(nodes) > 1:
        way = layout.rest[nodes[1]] - layout.rest[ankle]
        if angle_between(quat.mul_vec(flat[ankle], way), -UP) > np.radians(25):
            ahead = quat.mul(rolled(flat[ankle], UP, way, FORWARD), quat.inverse(flat[ankle]))
            flat = {node: quat.mul(ahead, turn) for node, turn in flat.items()}
    return flat


def _flat_frames(layout: BoneLayout, ankle: int) -> tuple[np.ndarray, bool]:
    """Return the (frames, nodes, 4, 4) in which a foot is lowest and stillest, and whether it truly rests in them."""
    idles = [c for c in layout.clips if name_hints.IDLE.search(c.name) and not name_hints.NO_IDLE.search(c.name)]
    resting, passing = [], []
    for clip in (clip for clip in [*layout.gaits, *idles[:2]] if len(clip) > 2):
        rate = (len(clip) - 1) / clip.duration
        rows = np.arange(1, len(clip), max(round(rate / 30), 1))[:600]
        turns, heights = quat.from_matrix(clip.world[rows, ankle]), clip.world[rows[1:], ankle, 2, 3]
        if not len(heights):
            continue
        spins = (
            2 * np.arccos(np.minimum(np.abs(quat.dot(turns[1:], turns[:-1])[:, 0]), 1.0)) * rate / (rows[1] - rows[0])
        )
        is_still = (heights < np.quantile(heights, 0.1) + 0.02 * layout.profile.size) & (spins < _STILL)
        if is_still.mean() > _FLAT_FOR:
            resting.append(clip.world[rows[1:][is_still][:: 1 + is_still.sum() // 20]])
        passing.append(clip.world[rows[1:][heights <= np.quantile(heights, 0.08)][:20]])
    found = resting or passing
    return np.concatenate(found) if found else np.empty(0), bool(resting)


def _settled(turn: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Return `turn`, tilted as the (vertices, 3) `skin` of a foot would come to rest: with its middle lowest."""
    points = quat.mul_vec(turn, skin - skin.mean(axis=0))
    ups = quat.mul_vec(quat.mul(quat.about(LEFT, _TILTS)[:, None], quat.about(FORWARD, _TILTS[15:-15])), UP)
    ups = ups.reshape(-1, 3)
    return quat.mul(quat.between(ups[(ups @ points.T).min(axis=1).argmax()], UP), turn)
