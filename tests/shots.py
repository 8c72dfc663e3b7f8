"""Paths and ground for shots, and measuring a shot as Blender plays it."""

import bpy
import numpy as np
from blendspace.core.analysis.profile import foot_points
from blendspace.core.playback.player import Player
from blendspace.core.playback.sequence import BlendSequence
from playback import add_object
from walkers import played

TURNING = ["root", "thigh.L", "thigh.R", "toe.L", "toe.R"]
IDLE_WALK_RUN_STOP = {1: {0: 0}, 30: {0: 0}, 60: {0: 1.4}, 150: {0: 1.4}, 200: {0: 4}, 290: {0: 4}, 345: {0: 0}}


def winding(length=25.0, rise=0.0):
    """Return (count, 3) points of an S-curve that is `length` long over the ground, and sets off along -Y."""
    along = np.linspace(0, length, 2001)
    heading = -np.pi / 2 + 0.8 * np.sin(2 * np.pi * along / 12.5)
    flat = np.cumsum(np.exp(1j * heading)) * length / 2000
    flat -= flat[0]
    return np.column_stack([flat.real, flat.imag, rise * ramp(flat.imag)])


def ramp(y):
    """Level, then rising by one over 8 m along -Y, then level."""
    return np.clip((-y - 6) / 8, 0, 1)


def add_curve(points, name="Path"):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.column_stack([points, np.ones(len(points))]).ravel())
    return add_object(name, curve)


def add_ramp(rise, name="Ground"):
    """Return a mesh of `ramp`, with a floor that goes on beneath it."""
    mesh = bpy.data.meshes.new(name)
    rows = [(y, rise * ramp(y)) for y in (5, -6, -14, -40)] + [(-40, 0), (-6, 0)]
    corners = [(x, y, z) for y, z in rows for x in (-20, 20)]
    mesh.from_pydata(corners, [], [(n, n + 1, n + 3, n + 2) for n in (0, 2, 4, 8)])
    return add_object(name, mesh)


def places(rig, action, bones):
    """Return the (frames, bones, 3) heads of `bones`."""
    return played(rig, action, bones)[..., :3, 3]


def off_path(points, path, dims=2):
    """Return each of the (frames, 3) points' distance from the nearest point of a densely sampled path."""
    return np.linalg.norm(points[:, None, :dims] - path[:, :dims], axis=-1).min(axis=1)


def planted_speed(toes, fps, heights=lambda points: 0.0):
    """Return how fast, in m/s, the (frames, feet, 3) toes move while they are down, and how far one sinks.

    Down is within 2 mm of the height over the ground at which a toe is usually still, on two frames running. The speed
    is the worst of any frame, apart from the one on which a toe lands and the one on which it leaves.
    """
    speeds, above = np.linalg.norm(np.diff(toes, axis=0), axis=-1) * fps, toes[..., 2] - heights(toes)
    usual = np.median(above[1:][speeds < 0.02])
    down = (np.maximum(above[1:], above[:-1]) < usual + 0.002).T
    assert down.mean() > 0.08
    contacts = [
        own[first:last]
        for own, flags in zip(speeds.T, down, strict=True)
        for first, last in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    ]
    # A toe that is let go between two frames sets off on the first of them, at a small part of its speed on the next.
    inner = [own[1 : -1 - (own[-2] < 0.1 * own[-1])] for own in contacts if len(own) > 2]
    return max(own.max(initial=0.0) for own in inner), usual - above.min()


def slowest_fifth(toes, fps):
    """Return the worst mean speed of a toe over the slowest fifth of any 1.2 s. It needs no floor."""
    speeds, window = np.linalg.norm(np.diff(toes, axis=0), axis=-1) * fps, round(1.2 * fps)
    return np.sort(np.lib.stride_tricks.sliding_window_view(speeds, window, axis=0))[..., : window // 5].mean(-1).max()


def changing_speed(space, before, after, at, frames):
    """Return a sequence of a compiled space whose speed changes over `frames` from frame `at`."""
    queries = np.zeros((at + frames + 30, len(space.axes)))
    queries[:, 0] = np.interp(np.arange(len(queries)), [at, at + frames], [before, after])
    return BlendSequence([Player(space).play(queries)])


def toes_of(sequence):
    skeleton = sequence.space.skeleton
    return foot_points(sequence.space.clip_set.feet, skeleton.world(sequence.motion().pose))


def standing(sequence, frames=slice(None)):
    """Return (feet,) the part of some `frames` in which each posed toe goes under 2 cm a second over the ground."""
    speeds = np.linalg.norm(np.diff(toes_of(sequence)[frames, :, :2], axis=0), axis=-1) * sequence.space.spec.fps
    return (speeds < 0.02).mean(axis=0)


def shortfall(sequence):
    """Return the top speed, in m/s, of a posed toe whose target is still. It tests only the legs' reach."""
    targets = sequence.evaluator.targets.world[sequence.lead_in :][: sequence.frames]
    still = np.linalg.norm(np.diff(targets, axis=0), axis=-1) < 1e-6
    return np.linalg.norm(np.diff(toes_of(sequence), axis=0), axis=-1)[still].max() * sequence.space.spec.fps


def assert_steps_round(heads):
    """The (frames, bones, 3) `heads` are those of `TURNING`."""
    across = (heads[:, 1] - heads[:, 2])[:, :2] @ [1, 1j]
    assert np.degrees(np.abs(np.diff(np.unwrap(np.angle(across))))).max() * 30 < 150
    apart = (heads[:, 3] - heads[:, 4])[:, :2] @ [1, 1j]
    assert (apart * across.conj() / np.abs(across)).real.min() > 0  # The legs never cross.
    assert planted_speed(heads[:, 3:], 30)[0] < 0.02
