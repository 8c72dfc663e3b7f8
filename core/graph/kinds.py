"""Every kind of node, as a table. The editor's node classes are made from it.

Names of kinds, sockets, options and choices are stored in files, as is the order of choices: only append.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..analysis import trajectory
from ..analysis.axes import Axis

MOTION, NUMBER, BOOLEAN, VECTOR, TEXT = "motion", "number", "boolean", "vector", "text"
CHOICE, BONES = "choice", "bones"  # For options only: one of `choices`, and a tuple of bones' names.
CATEGORIES = ("State", "Motion", "Scene", "Maths")
_EMPTY = {NUMBER: 0.0, BOOLEAN: False, VECTOR: (0.0, 0.0, 0.0), TEXT: "", BONES: ()}


@dataclass(frozen=True)
class Socket:
    """An input, an output or an option."""

    name: str
    type: str
    label: str
    description: str = ""
    default: Any = None
    names: str = ""  # what a text names: state, clip, space, bone, object, curve, ground or material
    optional: bool = False  # a motion that needs no link, or a name that may be empty
    linked_only: bool = False  # without a link it has a meaning of its own, so it shows no value
    limits: tuple[float, float] | None = None
    choices: tuple[tuple[str, str], ...] = ()  # name and label


@dataclass(frozen=True)
class NodeKind:
    label: str
    description: str
    category: str
    inputs: tuple[Socket, ...] = ()
    outputs: tuple[Socket, ...] = ()
    options: tuple[Socket, ...] = ()
    by_axis: bool = False  # it also has the `axis_inputs` of its space, each of which must be in `Node.values`


def _socket(
    type: str, name: str, description: str = "", default: object = None, label: str = "", **more: Any
) -> Socket:
    default = _EMPTY.get(type) if default is None else default
    return Socket(name, type, label or name.replace("_", " ").title(), description, default, **more)


_motion, _number, _boolean, _vector, _text = (
    partial(_socket, type) for type in (MOTION, NUMBER, BOOLEAN, VECTOR, TEXT)
)


def _choice(name: str, description: str, *labels: str) -> Socket:
    choices = tuple((label.lower().replace(" ", "_"), label) for label in labels)
    return _socket(CHOICE, name, description, choices[0][0], choices=choices)


def _switch(label: str, type: str) -> NodeKind:
    sides = (_socket(type, f"if_{side}", label=side.title()) for side in ("false", "true"))
    result = _socket(type, "result")
    return NodeKind(f"Switch {label}", "Choose one of two values", "Maths", (_boolean("switch"), *sides), (result,))


_MOTION = _motion("motion")
_FADE = _number("fade", "Seconds over which it cross-fades in", 0.25, limits=(0.0, 60.0))
_RATE = _number("rate", "How many times as fast as it was animated it plays", 1.0, limits=(0.0, 100.0))
_LOOP = _boolean("loop", "Go round again at the end, or else hold the last pose", True)
_FINISHED = _boolean("finished", "True once it has played to its end; for a loop, on the frame that ends each lap")
_EARLY = _number(
    "early",
    "Seconds before its end at which it counts as finished, to fade out while it still moves",
    limits=(0.0, 60.0),
)
_STATE = _text("state", "The state's name", names="state")

KINDS = {
    "state": NodeKind(
        "State",
        "What plays while the graph is in the state of this name",
        "State",
        (_MOTION, _FADE),
        options=(_text("state", "The name by which it is keyed and set", label="Name"),),
    ),
    "set_state": NodeKind(
        "Set State",
        "Go to a state on the next frame, whenever a condition holds",
        "State",
        (_boolean("when"),),
        options=(_STATE, _text("only_from", "Act only in this state; empty is any", names="state", optional=True)),
    ),
    "in_state": NodeKind(
        "In State",
        "Whether the graph is in a state, and for how long it has been",
        "State",
        outputs=(_boolean("active"), _number("seconds", "Since it was entered, or 0 in any other state")),
        options=(_STATE,),
    ),
    "play_clip": NodeKind(
        "Play Clip",
        "Play an action. When the clip changes, it cross-fades to the new one",
        "Motion",
        (_text("clip", "The action", names="clip"), _RATE, _FADE),
        (_MOTION, _FINISHED),
        (_LOOP, _EARLY),
    ),
    "blend_space": NodeKind(
        "Blend Space",
        "Play a space, with an input for each of its axes",
        "Motion",
        (_RATE,),
        (_MOTION, _FINISHED),
        (_text("space", "The blend space", names="space"), _EARLY),
        by_axis=True,
    ),
    "blend": NodeKind(
        "Blend",
        "Mix two motions, with their steps in phase",
        "Motion",
        (_number("factor", "0 is all A, and 1 is all B", 0.5, limits=(0.0, 1.0)), _motion("a"), _motion("b")),
        (_MOTION,),
    ),
    "add": NodeKind(
        "Add",
        "Add a clip's difference from a reference pose on top of a motion",
        "Motion",
        (
            _motion("base"),
            _text("clip", "The action to add, unless Layer is linked", names="clip", optional=True),
            _motion("layer", "A motion to add in place of the clip, such as a Blend Space", optional=True),
            _number("weight", "How much is added. The clip starts afresh when this leaves 0", 1.0, limits=(-4.0, 4.0)),
        ),
        (_MOTION, _FINISHED),
        (
            _LOOP,
            _choice("reference", "The pose that adds nothing", "First Frame", "Rest", "Clip"),
            _text("reference_clip", "The action whose first frame is the reference", names="clip", optional=True),
            _socket(BONES, "mask", "Only these bones and all below them; empty is the whole body", names="bone"),
            _boolean("keep_feet", "Let the legs make up for what it does to the hips, so that the feet do not move"),
        ),
    ),
    "switch": NodeKind(
        "Switch Motion",
        "Cross-fade to one of two motions",
        "Motion",
        (_boolean("switch"), _motion("if_false", label="False"), _motion("if_true", label="True"), _FADE),
        (_MOTION,),
    ),
    "follow_curve": NodeKind(
        "Follow Curve",
        "Keep the character on a curve, at the speed of whatever plays. It laps a closed curve",
        "Scene",
        outputs=(
            _number("turn_rate", "Degrees a second that the curve turns at this speed; left is positive"),
            _number("slope", "Degrees; uphill is positive"),
            _number("distance", "Metres covered"),
            _number("remaining", "Metres to the curve's end"),
            _boolean("arrived", "True from the curve's end on"),
        ),
        options=(
            _text("curve", "The path", names="curve"),
            _text("ground", "A mesh to lay the path and the feet on", names="ground", optional=True),
        ),
    ),
    "character": NodeKind(
        "Character",
        "Where the character is and how it moves",
        "Scene",
        outputs=(_vector("position"), _vector("facing"), _number("speed", "Metres a second")),
    ),
    "bone_position": NodeKind(
        "Bone Position",
        "Where a bone was on the frame before. It can also carry an object",
        "Scene",
        (_boolean("carry", "Whether it holds the object now", True),),
        (_vector("position"),),
        (
            _text("bone", names="bone"),
            _number("along", "0 is the bone's head, and 1 its tail", limits=(0.0, 1.0)),
            _vector("offset", "Metres along the bone's own axes"),
            _text("object", "An object for the bone to carry", names="object", optional=True),
        ),
    ),
    "ground_material": NodeKind(
        "Ground Material",
        "The material of the ground under a position",
        "Scene",
        (_vector("position", "Without a link, the character's", linked_only=True),),
        (_text("material"),),
        (_text("ground", "The mesh", names="ground"),),
    ),
    "is_material": NodeKind(
        "Is Material",
        "Whether a material is this one",
        "Scene",
        (_text("material", names="material", optional=True),),
        (_boolean("result"),),
        (_text("wanted", "The material to look for", label="Is", names="material"),),
    ),
    "object": NodeKind(
        "Object",
        "Where an object is, and which way it points",
        "Scene",
        outputs=(_vector("direction", "Its forward axis in the world, one long"), _vector("position")),
        options=(
            _text("object", names="object"),
            _choice("forward", "The object's axis that points forward", "Y", "-Y", "X", "-X", "Z", "-Z"),
        ),
    ),
    "property": NodeKind(
        "Property",
        "The value of a property, which may be keyed or driven",
        "Scene",
        outputs=(_number("value"),),
        options=(
            _text("object", "Whose property it is; empty is the rig", names="object", optional=True),
            _text("path", "A custom property's name, or a data path such as location[2]", label="Property"),
        ),
    ),
    "time": NodeKind(
        "Time", "The time", "Scene", outputs=(_number("seconds", "Since the first frame"), _number("frame"))
    ),
    "normalize": NodeKind(
        "Normalize",
        "Turn a value into 0 at the minimum and 1 at the maximum",
        "Maths",
        (_number("value"), _number("minimum"), _number("maximum", default=1.0)),
        (_number("result"),),
        (_boolean("clamp", "Keep the result between 0 and 1", True),),
    ),
    "maths": NodeKind(
        "Maths",
        "Work out a number. Angles are in degrees, and what has no answer is 0",
        "Maths",
        (_number("a"), _number("b")),
        (_number("result"),),
        (
            _choice(
                "operation",
                "Absolute, Sine and Cosine use only A",
                *("Add", "Subtract", "Multiply", "Divide", "Minimum", "Maximum", "Power", "Modulo"),
                *("Absolute", "Sine", "Cosine"),
            ),
        ),
    ),
    "vector_maths": NodeKind(
        "Vector Maths",
        "Work with directions and positions",
        "Maths",
        (_vector("a"), _vector("b")),
        (_number("value", "The number, or the vector's length"), _vector("vector")),
        (
            _choice(
                "operation",
                "Angle is in degrees from A to B as seen from above; left is positive",
                *("Dot Product", "Add", "Subtract", "Multiply", "Cross Product", "Distance", "Angle"),
                *("Length", "Normalize"),
            ),
        ),
    ),
    "separate": NodeKind(
        "Separate XYZ", "A vector's three numbers", "Maths", (_vector("vector"),), tuple(map(_number, "xyz"))
    ),
    "compare": NodeKind(
        "Compare",
        "Compare two numbers",
        "Maths",
        (_number("a"), _number("b")),
        (_boolean("result"),),
        (_choice("operation", "How A must be to B", "Greater", "Less", "At Least", "At Most", "Equal", "Not Equal"),),
    ),
    "logic": NodeKind(
        "Logic",
        "Combine conditions",
        "Maths",
        (_boolean("a"), _boolean("b")),
        (_boolean("result"),),
        (_choice("operation", "Not uses only A", "And", "Or", "Not", "Exclusive Or"),),
    ),
    "smooth": NodeKind(
        "Smooth",
        "Follow a value without sudden changes",
        "Maths",
        (_number("value"), _number("seconds", "How long it takes to catch up", 0.3, limits=(0.0, 60.0))),
        (_number("result"),),
    ),
    "switch_number": _switch("Number", NUMBER),
    "switch_vector": _switch("Vector", VECTOR),
    "switch_text": _switch("Name", TEXT),
}


def axis_inputs(axes: Sequence[Axis]) -> tuple[Socket, ...]:
    """Return a Blend Space node's inputs for its space's axes. A trajectory is asked for as a steady arc."""
    arc = [Axis(name) for name in trajectory.ARC] if any(axis.is_trajectory for axis in axes) else []
    return tuple(
        _number(axis.name, axis.kind.description + f" ({axis.kind.unit})" * bool(axis.kind.unit), label=axis.label)
        for axis in (*arc, *axes)
        if not axis.is_trajectory
    )


def fits(output: str, input: str) -> bool:
    """Return whether a link may join sockets of these types. True is 1, and any number but 0 is true."""
    return output == input or {output, input} == {NUMBER, BOOLEAN}
