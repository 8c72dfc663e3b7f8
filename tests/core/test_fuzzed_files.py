"""CryEngine's three forms and stored networks: what was generated is what is read, and damage gives one message."""

import json
import math
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from blendspace.core import BlendSpaceError, fit_solver
from blendspace.core.formats.cryengine import document as parts
from blendspace.core.formats.cryengine.files import from_bytes, to_text
from blendspace.core.formats.cryengine.json_form import to_json
from blendspace.core.formats.cryengine.vgrid import with_grid
from cry_files import SAMPLE, to_binary
from fuzzing import altered, cases, damaged, name, number

_WORDS = ["<", ">", "/>", "<a>", "<!--", "-->", "<![CDATA[", "&#xD800;", "&#0;", "&amp;", "<?xml encoding='idna'?>"]


def generated(rng):
    """Return a document, and its XML as the standard library writes it."""
    names = rng.sample(parts.PARAMETERS, rng.randint(1, 3))
    dimensions = [parts.Dimension(n, low := rng.randint(-9, 9) / 4, low + 2, rng.randint(3, 4)) for n in names]
    examples = [
        parts.CryExample(name(rng), tuple(rng.choice([None, number(rng)]) for _ in names), rng.choice([1, 0.5]))
        for _ in range(rng.randint(1, 6))
    ]

    def some(count):
        return [rng.randrange(len(examples)) for _ in range(count)]

    pseudo = [parts.Pseudo(*some(2), number(rng), number(rng)) for _ in range(rng.randrange(3))]
    faces = [parts.Face(tuple(some(rng.randint(2, 6)))) for _ in range(rng.randrange(4))]
    slots, points = 2 ** len(names), math.prod(d.cells for d in dimensions) * (rng.random() < 0.2)
    grid = [parts.GridPoint(tuple(some(slots)), tuple(number(rng) for _ in range(slots))) for _ in range(points)]

    def numbered(prefix, values):
        return {f"{prefix}{index}": value for index, value in enumerate(values)}

    sections = {
        "Dimensions/Param": [{"Name": d.name, "Min": d.min, "Max": d.max, "Cells": d.cells} for d in dimensions],
        "ExampleList/Example": [
            {"AName": e.clip, "PlaybackScale": e.playback_scale, **numbered("SetPara", e.position)} for e in examples
        ],
        "ExamplePseudo/Pseudo": [{"p0": p.p0, "p1": p.p1, "w0": p.w0, "w1": p.w1} for p in pseudo],
        "Blendable/Face": [numbered("p", face.corners) for face in faces],
        "VGrid/VExample": [numbered("i", point.examples) | numbered("w", point.weights) for point in grid],
    }
    root = ElementTree.Element("ParaGroup")
    for path in rng.sample(list(sections), len(sections)):
        section = ElementTree.SubElement(root, path.split("/")[0])
        for values in sections[path]:
            pairs = rng.sample(list(values.items()), len(values))
            own = {rng.choice([key, key.lower()]): str(value) for key, value in pairs if value is not None}
            ElementTree.SubElement(section, path.split("/")[1], own)
    if rng.random() < 0.5:
        ElementTree.indent(root)
    made = parts.Document("bspace", *map(tuple, (dimensions, examples, pseudo, faces)), grid=tuple(grid))
    return made, ElementTree.tostring(root, rng.choice(["unicode", "us-ascii"]), xml_declaration=False)


def test_a_cryengine_file_is_read_as_it_was_written_in_every_form():
    for rng in cases(50):
        made, xml = generated(rng)
        text = xml if isinstance(xml, str) else xml.decode()
        for data in (text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"])), to_binary(text)):
            assert from_bytes(data, []) == made
        assert from_bytes(to_text(made).encode(), []) == from_bytes(to_json(made).encode(), []) == made


def outline(document):
    return document.cells, [example.clip for example in document.examples], [face.corners for face in document.faces]


@pytest.mark.parametrize("form", ["text", "binary", "json"])
def test_a_damaged_cryengine_file_gives_a_message_or_one_that_can_be_written_and_read_again(form):
    read = 0
    for rng in cases(200):
        text = SAMPLE if rng.random() < 0.5 else to_text(generated(rng)[0])
        data = to_binary(text) if form == "binary" else text.encode()
        if form == "json":
            data = to_json(from_bytes(data, [])).encode()
        if form == "json" and rng.random() < 0.7:
            data = json.dumps(altered(rng, json.loads(data))).encode()
        else:
            data = damaged(rng, data, _WORDS)
        try:
            found = from_bytes(data, [])
            to_json(found).encode()  # Its names go into Blender, which takes only what UTF-8 can hold.
            written = to_text(found)
        except BlendSpaceError:
            continue
        again = from_bytes(written.encode(), [])
        assert outline(again) == outline(found)
        twice = to_text(again)
        assert to_text(from_bytes(twice.encode(), [])) == twice
        read += 1
    assert read > 15


def test_cryengine_json_cannot_lose_values_or_nest_without_end():
    plain = json.loads(to_json(with_grid(from_bytes(SAMPLE.encode(), []))))
    deep = {"tag": "a"}
    for _ in range(200):
        deep = {"tag": "a", "children": [deep]}
    short = [{"examples": [0, 1], "weights": [1]}] * len(plain["grid"])
    for change in ({"rest": deep}, {"grid": short}, {"faces": [{"corners": [0] * 9}]}):
        with pytest.raises(BlendSpaceError):
            from_bytes(json.dumps(plain | change).encode(), [])


@pytest.mark.filterwarnings("error")
def test_a_damaged_network_gives_a_message_or_weights_that_are_exact_at_the_examples():
    points = np.random.default_rng(0).normal(size=(5, 2))
    solver = fit_solver(points, "network", steps=20)
    text, queries, read = solver.stored(), np.vstack([points, 3 * points + 1]), 0
    assert np.array_equal(fit_solver(points, "network", trained=text).weights(queries), solver.weights(queries))
    for rng in cases(200):
        other = damaged(rng, text.encode(), ["[", "//", "AAAA"]).decode(errors="replace")
        other = rng.choice([other, json.dumps(altered(rng, json.loads(text)))]) or " "
        with suppress(BlendSpaceError):
            weights = fit_solver(points, "network", trained=other).weights(queries)
            assert np.allclose(weights.sum(axis=1), 1) and weights.min() >= 0
            assert np.allclose(weights[:5], np.eye(5), atol=1e-4)
            read += 1
    assert read
