"""A world of the demo's clips without Blender, and a short way to write graphs."""

from dataclasses import replace
from functools import cache

import numpy as np
from blendspace.core.analysis.axes import Axis
from blendspace.core.anim.pose import Pose, difference
from blendspace.core.base.errors import unknown_name
from blendspace.core.demo import FPS, demo_skeleton
from blendspace.core.graph.kinds import KINDS
from blendspace.core.graph.model import Graph, Link, Node
from blendspace.core.graph.running import run
from blendspace.core.maths import quat
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec
from vectors import example, spaces

SKELETON = demo_skeleton()
CLIPS = [
    "Idle",
    "Walk_Slow",
    "Walk",
    "Jog",
    "Run",
    "Walk_Left",
    "Strafe_L",
    "Start_Walk",
    "Pivot_Left_90",
    "Aim_Centre",
    "Aim_Left",
    "Aim_Up",
]


class Wire(str):
    """A link from "Node.output", or from the first output of "Node"."""


def graph(**nodes):
    """Each node is a kind, and its options and inputs. A `Wire` is a link, and a State is named as its node is."""
    made, links = [], []
    for name, (kind, given) in nodes.items():
        given = {"state": name, **given} if kind == "state" else given
        own = {option.name for option in KINDS[kind].options}
        values = {key: 0.0 if isinstance(value, Wire) else value for key, value in given.items() if key not in own}
        made.append(Node(name, kind, {key: value for key, value in given.items() if key in own}, values))
        for key, value in given.items():
            if isinstance(value, Wire):
                source, _, output = value.partition(".")
                links.append(Link(source, output or KINDS[nodes[source][0]].outputs[0].name, name, key))
    return Graph(tuple(made), tuple(links))


def node(kind, **given):
    return kind, given


def states(*clips, fade=0.25):
    """Return a state for each clip, of the same name."""
    nodes = {name: node("state", motion=Wire(f"play{name}"), fade=fade) for name in clips}
    return nodes | {f"play{name}": node("play_clip", clip=name) for name in clips}


def with_pose(name, pose, **options):
    made = example(name, **options)
    return replace(made, clip=replace(made.clip, pose=pose))


def on_the_other_foot(name):
    """Return a straight gait that starts half a stride later."""
    pose = example(name).clip.pose
    laps, rows = np.divmod(np.arange(len(pose)) + len(pose) // 2, len(pose) - 1)
    location = pose.location[rows]
    location[:, 1] += laps[:, None] * (pose.location[-1, 1] - pose.location[0, 1]) - pose.location[rows[0], 1]
    return with_pose(name, Pose(location, quat.unroll(pose.rotation[rows]), pose.scale[rows]))


@cache
def clip(name, loop):
    if name not in (*CLIPS, "Late_Run", "More_Up"):
        raise unknown_name("action", name, CLIPS)
    if name == "More_Up":
        change = difference(example("Aim_Up").clip.pose, example("Aim_Centre").clip.pose)
        made = with_pose("Aim_Up", change, additive=True)
    else:
        made = on_the_other_foot("Run") if name == "Late_Run" else example(name)
    made = replace(made, manual={"manual:clip": 0.0})
    return BlendSpace(BlendSpaceSpec(name, (Axis("manual:clip"),), (made,), FPS, loop=loop, additive=made.additive))


@cache
def space(name):
    if name == "locked":
        return BlendSpace(BlendSpaceSpec(name, (Axis("speed", locked=True),), (example("Walk"), example("Run")), FPS))
    if name == "aim":
        poses = tuple(example(f"Aim_{n}", manual={"manual:up": up}) for n, up in (("Up", 1), ("Centre", 0)))
        return BlendSpace(BlendSpaceSpec(name, (Axis("manual:up"),), poses, FPS, additive=True))
    if name not in spaces():
        raise unknown_name("space", name, spaces())
    return spaces()[name]


class Bands:
    """Grass, then a cave from 4 m along -Y, then mud from 9 m; it climbs by `rise` for each metre."""

    def __init__(self, rise):
        self.rise = rise

    def heights(self, points):
        return -self.rise * points[..., 1]

    def material(self, point):
        return ["Grass", "Cave", "Mud"][np.searchsorted([4, 9], -point[1])]


class World:
    space, clip = staticmethod(space), staticmethod(clip)

    def __init__(self, keys=None, path=None, rise=0.0, **properties):
        """`keys` are states by frame, and each property is a function of the frames."""
        self.keys, self.path, self.rise, self.properties = keys or {}, path, rise, properties

    def states(self, frames):
        return [self.keys.get(max((key for key in self.keys if key <= frame), default=None), "") for frame in frames]

    def values(self, owner, path, frames):
        if path not in self.properties:
            raise unknown_name("property", path, self.properties)
        return self.properties[path](np.array(frames))

    def matrices(self, name, frames):
        """Every object is twice its size, at (1, 2, 3), with its Y axis along -X."""
        return np.tile([[0.0, -2, 0, 1], [2, 0, 0, 2], [0, 0, 2, 3], [0, 0, 0, 1]], (len(frames), 1, 1))

    def curve(self, name):
        return self.path

    def ground(self, name):
        return Bands(self.rise)


def play(nodes, frames, foot_lock=True, **world):
    """Run from frame 0, so that rows are frames."""
    return run(graph(**nodes), World(**world), 0, frames, foot_lock)


def heads(result, *bones):
    return SKELETON.world(result.shot.sequence.motion().pose, map(SKELETON.index, bones))[..., :3, 3]
