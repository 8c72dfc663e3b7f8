"""How Godot, Unity and Unreal play an export, worked out from its files alone and with none of the add-on's code.

All three play a blend's clips at one normalised time, over the weighted mean of their lengths, and mix each bone in its
parent's frame. They differ in how they weigh the clips and mix rotations.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from game_files import fbx, fbx_takes, glb

Delaunay = pytest.importorskip("scipy.spatial").Delaunay  # Blender's own Python has no SciPy.
Rotation = pytest.importorskip("scipy.spatial.transform").Rotation

_FROM_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_PLANTED = 0.2  # The part of a cycle over which a toe's slide is taken. Even a sprinter's is down for that long.


class Node(NamedTuple):
    axes: list
    points: np.ndarray
    clips: list  # the name of each point's
    outer: int = -1  # Unity's
    triangles: np.ndarray = None  # Godot's


class Model:
    """`clips` has each bone's (frames, 7) location and xyzw rotation, and `rests` its (7,) ones."""

    def __init__(self, engine, made, toes, state="Strafe"):
        """It begins in that `state`, if the export has several."""
        self.engine, self.toes, self.root = engine, toes, made.get("root", "root")
        self.nodes = {}  # by state
        (self._read_godot if engine == "godot" else self._read_fbx)(made)
        self.state = state if len(self.nodes) > 1 else next(iter(self.nodes))

    def play(self, request):
        """Return the "speed", "turn_rate", "travel_angle", "seconds" and toes' "slide" of a cycle, in our units."""
        playing = [(self.clips[name], weight) for name, weight in self.weights(request) if weight > 1e-9]
        seconds = sum(weight * (len(clip[self.root]) - 1) for clip, weight in playing) / self.fps
        phases = np.linspace(0, 1, round(seconds * self.fps) + 1)
        steps = 0
        for clip, weight in playing:
            places = (
                self.to_metres @ _matrix(_at(clip[self.root], phases)) @ np.linalg.inv(self.to_metres @ self._rest())
            )
            moves = np.linalg.inv(places[:-1]) @ places[1:]
            steps += weight * np.column_stack([moves[:, :2, 3], np.arctan2(moves[:, 1, 0], moves[:, 0, 0])])
        moves, turns = steps[:, :2] @ [1, 1j], steps[:, 2]
        facing = np.exp(1j * np.append(0, turns.cumsum()))
        path = np.append(0, (facing[:-1] * moves).cumsum())
        toes = np.array([path + facing * (self._toe(toe, playing, phases) @ [1, 1j]) for toe in self.toes])
        speeds = np.sort(np.abs(np.diff(toes)), axis=1) * len(turns) / seconds
        velocity = (moves * np.exp(-0.5j * turns)).sum() / seconds
        return {
            "speed": abs(velocity),
            "turn_rate": np.degrees(turns.sum()) / seconds,
            "travel_angle": np.degrees(np.angle(velocity / self.forward)),
            "seconds": seconds,
            "slide": speeds[:, : max(int(_PLANTED * len(turns)), 1)].mean(),
        }

    def weights(self, request):
        """Return each point's clip and weight, once the request has changed the state."""
        speed, angle = request.get("speed", 0), np.radians(request.get("travel_angle", 0))
        right, forward, turn = -speed * np.sin(angle), speed * np.cos(angle), request.get("turn_rate", 0)
        asked = {"speed": speed, "right": right, "forward": forward, "turn_rate": turn}
        asked |= {"Speed": speed * self.unit, "TurnRate": -turn}
        asked |= {"VelocityRight": right * self.unit, "VelocityForward": forward * self.unit}
        self.state = self._next_state(asked, abs(request.get("travel_angle", 0)))
        node = self.nodes[self.state]
        return zip(node.clips, self._in_node(node, np.array([asked[name] for name in node.axes])), strict=True)

    def _next_state(self, asked, aside):
        if self.engine == "godot":  # As machine.gd does.
            swings = {"Strafe": aside > 95, "StrafeBack": aside < 85}.get(self.state) and "StrafeBack" in self.nodes
            return {"Strafe": "StrafeBack", "StrafeBack": "Strafe"}[self.state] if swings else self.state
        for way in self.transitions:
            holds = [(asked[one["parameter"]] > one["threshold"]) == one["above"] for one in way["limits"]]
            if way["source"] == self.state and holds and all(holds):
                return way["target"]
        return self.state

    def _in_node(self, node, goal):
        if len(goal) == 1:
            return _along(node.points[:, 0], goal[0])
        if self.engine == "unity":
            outer, inner = node.points[:, node.outer], node.points[:, 1 - node.outer]
            weights, levels = np.zeros(len(outer)), np.unique(outer)
            for level, share in zip(levels, _along(levels, goal[node.outer]), strict=True):
                weights[outer == level] = share * _along(inner[outer == level], goal[1 - node.outer])
            return weights
        if self.engine == "godot":
            return _in_triangles(node.points, node.triangles, goal)
        size = np.ptp(node.points, axis=0)
        return _in_triangles(node.points / size, Delaunay(node.points / size).simplices, goal / size)

    def _rest(self):
        return _matrix(self.rests[self.root][None])

    def _toe(self, bone, playing, phases):
        """Return where it is over the ground, (phases, 2), with the root held at rest."""
        place = np.eye(4)
        while bone != self.root:
            own = [(_at(clip[bone], phases), weight) for clip, weight in playing]
            mixed = sum(weight * values for values, weight in own)
            if self.engine == "godot":
                rest = turned = Rotation.from_quat(self.rests[bone][3:])
                for values, weight in own:
                    turned *= Rotation.from_rotvec(
                        weight * (rest.inv() * Rotation.from_quat(values[:, 3:])).as_rotvec()
                    )
                mixed[:, 3:] = turned.as_quat()
            else:
                sides = [np.sign((values[:, 3:] * own[0][0][:, 3:]).sum(axis=1, keepdims=True)) for values, _ in own]
                mixed[:, 3:] = sum(side * w * values[:, 3:] for side, (values, w) in zip(sides, own, strict=True))
            place, bone = _matrix(mixed) @ place, self.parents[bone]
        return (self.to_metres @ self._rest() @ place)[:, :2, 3]

    def _read_fbx(self, made):
        path = next(Path(file) for file in made["files"] if file.endswith(f".{self.engine}.json"))
        about = json.loads(path.read_text("utf-8"))
        settings, nodes = fbx(path.with_name(about["model"]))
        self.fps, self.transitions = about["fps"], about["transitions"]
        for space in about["spaces"]:
            points, clips = ([point[key] for point in space["points"]] for key in ("position", "clip"))
            axes = [axis["parameter"] for axis in space["axes"]]
            self.nodes[space["name"]] = Node(axes, np.array(points), clips, space["rows_along"])
        self.unit, self.forward = 100 / settings["UnitScaleFactor"][0], -1j
        self.to_metres = np.diag([*[1 / self.unit] * 3, 1]) @ (_FROM_Y_UP if settings["UpAxis"] == [1] else np.eye(4))

        def channels(own):
            turns = Rotation.from_euler("xyz", own.get("Lcl Rotation", [0, 0, 0]), degrees=True).as_quat()
            return np.concatenate([own.get("Lcl Translation", [0, 0, 0]), turns], axis=-1)

        self.parents = {name: node["parent"] for name, node in nodes.items()}
        self.rests = {name: channels(node) for name, node in nodes.items()}
        takes = fbx_takes(path.with_name(about["model"]))
        self.clips = {
            take: {name: channels(own) for name, own in found.items() if "Lcl Rotation" in own}
            for take, found in takes.items()
        }

    def _read_godot(self, made):
        path = Path(made["scene"])
        document, floats = glb(path.with_name("model.glb"))
        for resource in path.parent.glob("*blend_space_cyclic.tres"):
            text, state = resource.read_text(), resource.name.removesuffix("blend_space_cyclic.tres")
            self.nodes[state.title().replace("_", "")] = Node(
                _lists(r"PackedStringArray\((.*)\)", text)[0],
                np.array(_lists(r"/pos = (?:Vector2\()?([^)\n]*)", text)),
                re.findall('animation = &"(.*)"', text),
                triangles=np.reshape(_lists(r"PackedInt32Array\((.*)\)", text), (-1, 3)),
            )
        self.fps, self.unit = json.loads(next(path.parent.glob("*table.json")).read_text())["fps"], 1
        self.to_metres, nodes = _FROM_Y_UP, document["nodes"]
        ((x, _, z),) = _lists(r"forward = Vector3\((.*)\)", path.read_text())
        character = path.with_name(path.name.removeprefix("try_")).read_text()
        self.forward, self.root = complex(x, -z), re.search('root_bone = "(.*)"', character)[1]
        self.parents = {nodes[child]["name"]: node["name"] for node in nodes for child in node.get("children", ())}
        self.rests = {
            node["name"]: np.array([*node.get("translation", [0, 0, 0]), *node.get("rotation", [0, 0, 0, 1])])
            for node in nodes
        }
        self.clips = {}
        for animation in document["animations"]:
            frames = round(self.fps * floats(animation["samplers"][0]["input"])[-1, 0]) + 1
            clip = {name: np.tile(rest, (frames, 1)).astype(float) for name, rest in self.rests.items()}
            for channel in animation["channels"]:
                if columns := {"translation": slice(3), "rotation": slice(3, 7)}.get(channel["target"]["path"]):
                    values = floats(animation["samplers"][channel["sampler"]]["output"])
                    clip[nodes[channel["target"]["node"]]["name"]][:, columns] = values[
                        : frames if len(values) == frames else 1
                    ]
            self.clips[animation["name"].removesuffix("-loop")] = clip


def misses(model, requests, seconds):
    """Return, by figure, how far the model is from each request, and its cadence from Blender's cycle of `seconds`."""
    rows = []
    for request, cycle in zip(requests, seconds, strict=True):
        played = model.play(request)
        row = {name: abs((played[name] - value + 180) % 360 - 180) for name, value in request.items()}
        # A clip may hold more strides than Blender's cycle.
        strides = max(round(played["seconds"] / cycle), 1)
        rows.append(row | {"slide": played["slide"], "cadence": abs(strides * cycle / played["seconds"] - 1)})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _lists(pattern, text):
    return [json.loads(f"[{found}]") for found in re.findall(pattern, text)]


def _along(thresholds, value):
    order = np.argsort(thresholds)
    return np.array([np.interp(value, thresholds[order], order == index) for index in range(len(order))])


def _in_triangles(points, triangles, goal):
    weights, nearest = np.zeros(len(points)), (np.inf,)
    for corners in triangles:
        inside = np.linalg.lstsq(np.vstack([points[corners].T, np.ones(3)]), [*goal, 1])[0]
        if inside.min() >= -1e-9:
            weights[corners] = inside
            return weights
        for start, end in zip(corners, np.roll(corners, 1), strict=True):
            edge = points[end] - points[start]
            part = np.clip((goal - points[start]) @ edge / (edge @ edge), 0, 1)
            nearest = min(nearest, (np.linalg.norm(points[start] + part * edge - goal), start, end, part))
    weights[[nearest[1], nearest[2]]] = 1 - nearest[3], nearest[3]
    return weights


def _at(keys, phases):
    frames = phases * (len(keys) - 1)
    low = np.minimum(frames.astype(int), len(keys) - 2)
    first, second = keys[low], keys[low + 1]
    second[:, 3:] *= np.sign((first[:, 3:] * second[:, 3:]).sum(axis=1, keepdims=True))
    mixed = first + (frames - low)[:, None] * (second - first)
    mixed[:, 3:] /= np.linalg.norm(mixed[:, 3:], axis=1, keepdims=True)
    return mixed


def _matrix(values):
    made = np.tile(np.eye(4), (len(values), 1, 1))
    made[:, :3, :3], made[:, :3, 3] = Rotation.from_quat(values[:, 3:]).as_matrix(), values[:, :3]
    return made
