"""A graph's values and states, and what it says of a graph that cannot run."""

import numpy as np
import pytest
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.graph.checking import problems
from blendspace.core.graph.kinds import CATEGORIES, KINDS, axis_inputs
from blendspace.core.graph.model import Graph
from blendspace.core.graph.running import run
from graphs import Wire, World, graph, node, play, space, states
from pytest import approx

X, Y = (2, 0, 0), (0, 3, 0)


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        *(
            ("maths", {"operation": name, "a": -7, "b": 2}, value)
            for name, value in {"add": -5, "subtract": -9, "multiply": -14, "divide": -3.5, "minimum": -7}.items()
        ),
        *(
            ("maths", {"operation": name, "a": -30, "b": 4}, value)
            for name, value in {"maximum": 4, "power": 810000, "modulo": 2, "absolute": 30, "sine": -0.5}.items()
        ),
        ("maths", {"operation": "cosine", "a": 60}, 0.5),
        ("maths", {"operation": "divide", "a": 1, "b": 0}, 0),
        ("maths", {"operation": "power", "a": -1, "b": 0.5}, 0),
        ("maths", {"operation": "power", "a": 10, "b": 1000}, 0),
        ("normalize", {"value": 3, "minimum": 4, "maximum": 0}, 0.25),
        ("normalize", {"value": 3}, 1),
        ("normalize", {"value": 3, "clamp": False}, 3),
        ("normalize", {"value": 0, "minimum": 1}, 0),
        ("vector_maths", {"a": X, "b": (3, 1, 1)}, 6),
        ("vector_maths", {"operation": "angle", "a": X, "b": Y}, 90),
        ("vector_maths", {"operation": "cross_product", "a": X, "b": Y}, 6),
        ("vector_maths", {"operation": "distance", "a": (4, 0, 0), "b": Y}, 5),
        ("vector_maths", {"operation": "normalize"}, 0),
        ("compare", {"a": 1, "b": 1}, False),
        ("compare", {"operation": "at_most", "a": 1, "b": 1}, True),
        ("compare", {"operation": "equal", "a": 0.1 + 0.2, "b": 0.3}, True),
        ("logic", {"a": True}, False),
        ("logic", {"operation": "exclusive_or", "a": True}, True),
        ("logic", {"operation": "not"}, True),
        ("switch_number", {"switch": True, "if_false": 1, "if_true": 2}, 2),
        ("object", {"object": "Wind"}, [-1, 0, 0]),
        ("object", {"object": "Wind", "forward": "-x"}, [0, -1, 0]),
        ("ground_material", {"ground": "Ground"}, "Grass"),
    ],
)
def test_a_node_gives_its_value(kind, given, expected):
    result = play(states("Aim_Centre") | {"it": node(kind, **given)}, 1)
    assert result.values["it", KINDS[kind].outputs[0].name][0] == approx(expected)


def test_every_kind_and_choice_can_be_run():
    named = {"state": "Idle", "clip": "Idle", "space": "turning", "bone": "head", "material": "Mud"}
    for name, kind in KINDS.items():
        assert kind.category in CATEGORIES
        sockets = [*kind.inputs, *kind.options]
        given = {s.name: named.get(s.names, "Other") for s in sockets if s.type == "text"}
        given |= {s.name: Wire("playIdle") for s in sockets if s.type == "motion"}
        for choice in [{s.name: choice} for s in sockets for choice, _ in s.choices] or [{}]:
            nodes = states("Idle") | {"it": node(name, **given | choice)}
            if kind.category == "Motion":
                nodes["Idle"] = node("state", motion=Wire("it"))
            values = play(nodes, 1, path=np.eye(3)[:2], Other=lambda frames: frames).values
            assert all(len(values["it", output.name]) == 2 for output in kind.outputs), name


def test_smooth_covers_nine_tenths_of_a_step_in_its_time():
    nodes = states("Aim_Centre") | {"p": node("property", path="p"), "s": node("smooth", value=Wire("p"), seconds=0.5)}
    values = play(nodes, 120, p=lambda frames: 1.0 + (frames > 10)).values["s", "result"]
    assert values[[0, 10, 25, 120]] == approx([1, 1, 1.91, 2], abs=0.005) and (np.diff(values) >= 0).all()


def test_a_trajectory_space_is_asked_for_an_arc():
    assert [socket.name for socket in axis_inputs(space("trajectory").axes)] == ["speed", "turn_rate", "travel_angle"]
    nodes = {"Go": node("state", motion=Wire("space")), "space": node("blend_space", space="trajectory", speed=2.0)}
    assert play(nodes, 60).shot.sequence.path[-1, :2] == approx([0, -4], abs=0.1)


def test_a_rule_for_one_state_goes_before_general_ones_and_flicker_is_reported():
    nodes = states("Idle", "Walk", "Run") | {
        "idling": node("in_state", state="Idle"),
        "bored": node("compare", a=Wire("idling.seconds"), b=0.49),
        "walk": node("set_state", state="Walk", when=Wire("bored")),
        "run": node("set_state", state="Run", only_from="Idle", when=Wire("bored")),
    }
    result = play(nodes, 40, keys={30: "Walk"})
    assert result.changes() == [(0, "Idle"), (16, "Run"), (30, "Walk")] and not result.warnings
    nodes |= {
        "there": node("set_state", state="Run", only_from="Walk", when=True),
        "back": node("set_state", state="Walk", only_from="Run", when=True),
    }
    assert "From frame 16, the state flips between" in play(nodes, 40).warnings[0]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ({"it": node("maths", a=Wire("it"))}, "part of a cycle"),
        ({"it": node("blend", a=Wire("playWalk"))}, "B has no link"),
        ({"it": node("maths", a=Wire("playWalk"))}, 'A takes a number, but Motion of "playWalk" is a motion'),
        ({"it": node("maths", a=Wire("playWalk.speed"))}, 'has no "speed"'),
        ({"it": node("maths", operation="divde")}, 'Did you mean "divide"'),
        ({"it": node("set_state", state="Wolk")}, 'Did you mean "Walk"'),
        ({"it": node("play_clip")}, "Clip is empty"),
        ({"it": node("play_clip", clip="Wolk")}, 'no action called "Wolk"'),
        ({"it": node("play_clip", clip=Wire("n")), "n": node("switch_text", if_false="Run", if_true="X")}, '"X"'),
        ({"it": node("blend_space", space="turning", slope=1)}, 'no axis in this space called "slope"'),
        ({"it": node("add", base=Wire("playWalk"))}, "nothing to add"),
        ({"it": node("add", base=Wire("playWalk"), clip="Run", reference="clip")}, "Reference Clip is empty"),
        ({"it": node("add", base=Wire("playWalk"), clip="Run", mask=("spin",))}, 'Did you mean "spine"'),
        ({"it": node("bone_position", bone="hand")}, 'no bone called "hand"'),
        ({"it": node("property", path="mood")}, 'no property called "mood"'),
        ({"it": node("follow_curve", curve="Dot")}, "does not lead anywhere"),
        ({"it": node("play_clip", clip="More_Up"), "Up": node("state", motion=Wire("it"))}, "is additive"),
    ],
)
def test_a_problem_shows_on_its_own_node(nodes, message):
    found = problems(graph(**states("Walk"), **nodes), World(path=np.zeros((2, 3))))
    assert list(found) == ["it"] and message in found["it"][0]


def test_a_cycle_marks_only_the_nodes_in_it():
    nodes = {"a": node("maths", a=Wire("b")), "b": node("maths", a=Wire("a")), "after": node("maths", a=Wire("a"))}
    assert sorted(problems(graph(**states("Walk"), **nodes))) == ["a", "b"]


def test_clashes_are_reported():
    good = graph(**states("Walk", "Run"))
    assert not problems(good) and "no State node" in problems(Graph(()))[""][0]
    twins = graph(**states("Walk"), Twin=node("state", state="Walk", motion=Wire("playWalk")))
    assert sorted(problems(twins)) == ["Twin", "Walk"]


def test_only_a_problem_that_feeds_the_result_stops_a_run():
    nodes = states("Walk") | {"new": node("play_clip"), "sum": node("maths", a=Wire("new.finished"))}
    assert play(nodes, 5).shot.last == 5
    with pytest.raises(BlendSpaceError, match='Node "new": Clip is empty'):
        play(nodes | {"New": node("state", motion=Wire("new"))}, 5)


def test_bad_keys_ranges_and_values_are_refused():
    with pytest.raises(BlendSpaceError, match='Frame 3: There is no state called "Fly"'):
        play(states("Walk"), 5, keys={3: "Fly"})
    with pytest.raises(BlendSpaceError, match="nothing to play"):
        run(graph(**states("Walk")), World(), 5, 5)
    nodes = states("Walk") | {
        "p": node("property", path="p"),
        "playWalk": node("play_clip", clip="Walk", rate=Wire("p")),
    }
    with pytest.raises(BlendSpaceError, match='Rate of "playWalk" is not a number'):
        play(nodes, 5, p=lambda frames: frames * np.nan)
