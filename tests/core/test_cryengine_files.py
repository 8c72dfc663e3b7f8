import json
import re
import struct
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from blendspace.core import BlendSpaceError
from blendspace.core.formats.cryengine import limits
from blendspace.core.formats.cryengine.files import convert, find_member, from_bytes, to_text
from blendspace.core.formats.cryengine.json_form import to_json
from blendspace.core.formats.cryengine.vgrid import grid_table, with_grid
from cry_files import SAMPLE, real_files, to_binary
from pytest import approx


def load(text, warnings=None):
    return from_bytes(text if isinstance(text, bytes) else text.encode(), [] if warnings is None else warnings)


def with_vgrid(rows):
    return SAMPLE.replace("<JointList>", f"<VGrid>{rows}</VGrid><JointList>")


def test_a_clean_file_is_written_back_letter_for_letter():
    assert to_text(load(SAMPLE)) == SAMPLE


def test_real_files_survive_text_json_and_binary(shared):
    for name, text in real_files(shared).items():
        warnings = []
        document = load(text, warnings)
        assert not warnings, name
        assert load(to_text(document)) == load(to_json(document)) == document
        assert ElementTree.canonicalize(to_text(load(to_binary(text))), strip_text=True) == ElementTree.canonicalize(
            to_text(document), strip_text=True
        )
        before, after = ElementTree.fromstring(text), ElementTree.fromstring(to_text(document))
        for section in before:
            for old, new in zip(section, after.find(section.tag), strict=True):
                written = {"playbackscale": 1, "skey": 0, "ekey": 1} | {k.lower(): v for k, v in new.attrib.items()}
                for key, value in old.attrib.items():
                    kept = written[key.lower()]
                    assert kept == value or float(kept) == max(float(value), 3 if key == "cells" else -np.inf)


@pytest.mark.parametrize(
    "data",
    [
        *(
            SAMPLE.encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        ('<?xml version="1.0" encoding="macroman"?>' + SAMPLE).encode("macroman"),
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r") + "\0\x1a",
        SAMPLE.replace('"0"', '" 0.0f"')
        .replace('"1.5"', '"+1.5F"')
        .replace('"0.5"', "'.5'")
        .replace('"1.25"', '"125e-2"'),
        re.sub(r"\b(Name|Min|Max|AName|SetPara\d|p\d|Idle2Move|Locked)=", lambda m: m[0].swapcase(), SAMPLE),
        SAMPLE.replace('p0="0" p1="1" p2="3"', 'p2="3"\n p0 = "0" p1="1"'),
        to_binary(SAMPLE),
    ],
    ids=lambda _: "",
)
def test_every_spelling_reads_the_same(data):
    warnings = []
    assert load(data, warnings) == load(SAMPLE)
    assert not warnings


def test_loose_text_and_comments_are_kept_as_comments():
    text = "By hand\n" + SAMPLE.replace('p2="3"/>', 'p2="3"/> //if speed < 3 & --fast\n<!-- <Face p0="9"/> -->') + "end"
    written = to_text(load(text))
    assert '<Face p0="0" p1="1" p2="3"/> <!-- if speed < 3 & - -fast --> <!-- <Face p0="9"/> -->' in written
    assert written.startswith("<!-- By hand -->\n")
    assert len(ElementTree.fromstring(written).find("Blendable")) == 1
    assert to_text(load(written)) == written


def test_what_xml_forbids_but_people_write_is_read():
    text = SAMPLE.replace("<Blendable>", "<Blendable>\n<!------ R&D < 3 ------>\n//speed <= 3 && turn <5")
    text = '\n<?xml version="1.0"?>\n<!DOCTYPE ParaGroup>\n' + text.replace("&amp;", "&")
    document = load(text)
    assert document.examples == load(SAMPLE).examples
    assert document.faces[0].rest.above[0].strip("- ") == "R&D < 3"
    assert document.faces[0].rest.above[1] == "speed <= 3 && turn <5"
    assert load(SAMPLE.replace("<JointList>", "<A><![CDATA[a & <b>]]></A><JointList>")) == load(
        SAMPLE.replace("<JointList>", "<A>a &amp; &lt;b></A><JointList>")
    )


def test_numbers_that_the_engine_misreads_are_read_its_way_with_a_warning():
    warnings = []
    document = load(SAMPLE.replace('"1.25"', '"1,25"').replace('Locked="1"', 'Locked="true"'), warnings)
    assert (document.examples[2].playback_scale, document.dimensions[1].locked) == (1, False)
    assert ["line 5" in warnings[0], "line 13" in warnings[1]] == [True, True]


@pytest.mark.parametrize("rows", ['<VExample i0="0" w0="1"/>' * 11, '<VExample i0="7" w0="1"/>' * 12])
def test_a_grid_that_no_longer_fits_is_left_out(rows):
    warnings = []
    assert load(with_vgrid(rows), warnings) == load(SAMPLE)
    assert "stale" in warnings[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]>' + SAMPLE, "entities"),
        (SAMPLE.replace("&amp;", "&walk;"), "entities"),
        (SAMPLE.replace('Cells="3"', 'Cells="2000000000"'), "3 to 255"),
        (SAMPLE.replace('"1.25"', '"1e999"'), "finite"),
        (SAMPLE.replace('"1.25"', '"-1.#INF"'), "finite"),
        (SAMPLE.replace('p2="3"', 'p2="4"'), "uses example 4"),
        (SAMPLE.replace('p2="3"', 'p2="-1"'), "uses example -1"),
        (SAMPLE.replace('p2="3"', 'p3="3"'), "has no p2"),
        (SAMPLE.replace('p1="2"', 'p1="3"'), "Use a real one"),
        (SAMPLE.replace("<ExampleList>", "<ExampleList>" + '<Example AName="a"/>' * 37), "1 to 39 examples"),
        (SAMPLE.replace('SetPara1="0"', 'SetPara2="0"'), "SetPara2"),
        (SAMPLE.replace("TurnSpeed", "turnspeed"), 'mean "TurnSpeed"'),
        (SAMPLE.replace("Dimensions", "dimensions"), "1 to 3 dimensions"),
        (SAMPLE.replace("<Example A", "<Clip A", 1), "Make it a <Example>"),
        (SAMPLE.replace('p2="3"/>', 'p2="3">'), "Close the <Face> of line 19"),
        (SAMPLE.replace('p2="3"', "p2=3"), "Line 19"),
        (SAMPLE[:-14], "ends early"),
        (SAMPLE.replace("ParaGroup", "Material"), "starts with <Material>"),
        ("", "not a blend space"),
        ("<a>" * 5000, "deep"),
        ("<!--" * 50000, "never ends"),
        ("<a/>" * 200000, "too large"),
        (to_binary(SAMPLE)[:300], "cut short"),
        (to_binary(SAMPLE)[:16] + struct.pack("<I", 2**32 - 1) + to_binary(SAMPLE)[20:], "too large"),
        ('{"format": "blendspace.cryengine", "version": 2}', "Update"),
        ('{"format": "blendspace.cryengine", "version": 1, "faces": [{"corners": ["a"]}]}', '"corners"'),
        ('{"a":' * 100000, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files_are_refused_with_the_cause(data, message):
    with pytest.raises(BlendSpaceError, match=message):
        load(data)


@pytest.mark.parametrize("data", [SAMPLE.encode(), to_binary(SAMPLE), to_json(load(SAMPLE)).encode()], ids=len)
def test_damage_gives_a_message_or_a_file_that_is_valid_xml(data):
    rng, written = np.random.default_rng(0), 0
    for _ in range(400):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[rng.integers(len(data))] = rng.choice([0, 1, 255, *b'<>&"-9e '])
        with suppress(BlendSpaceError):
            written += ElementTree.fromstring(to_text(load(damaged.tobytes()))).tag == "ParaGroup"
    assert written > 20


def test_the_grid_holds_real_examples_x_fastest():
    grid = with_grid(load(SAMPLE)).grid
    assert len(grid) == 12
    assert (grid[1].examples, grid[1].weights) == ((0, 1, 0, 0), (0.5, 0.5, 0, 0))
    assert (grid[9].examples, grid[9].weights) == ((0, 2, 0, 0), (-1, 2, 0, 0))


def test_a_grid_point_drops_the_last_of_too_many_examples():
    document = load(SAMPLE)
    line = replace(document, dimensions=document.dimensions[:1])
    assert grid_table(with_grid(line, np.tile([0.2, 0.3, 0.5], (3, 1))))[0] == approx((0.2, 0.3, 0))


def test_convert_warns_of_a_stale_grid_and_can_renew_it(tmp_path):
    source, target = tmp_path / "in.bspace", tmp_path / "out.bspace"
    source.write_text(with_vgrid('<VExample i0="1" w0="1"/>' * 12), encoding="utf-8")
    assert "--vgrid" in convert(source, target)["warnings"][0]
    assert convert(source, target, vgrid=True)["points"] == 12
    assert not convert(target, target)["warnings"]
    source.write_text(SAMPLE.replace(' SetPara1="0"', ""), encoding="utf-8")
    with pytest.raises(BlendSpaceError, match='measures those of "run"'):
        convert(source, target, vgrid=True)
    with pytest.raises(BlendSpaceError, match=r"is a \.bspace"):
        convert(source, tmp_path / "out.comb")


def test_members_may_not_total_more_than_the_engine_holds():
    with pytest.raises(BlendSpaceError, match="at most 63"):
        limits.check_members([load(SAMPLE)] * 22)


def test_members_are_found_from_the_game_folder_in_any_case(tmp_path):
    member = tmp_path / "Animations/Human/Walk.bspace"
    member.parent.mkdir(parents=True)
    member.touch()
    assert find_member(tmp_path / "Animations/Other/a.comb", "animations\\human\\walk.bspace").samefile(member)
    assert find_member(member.with_name("a.comb"), "elsewhere/WALK.bspace").samefile(member)
    assert find_member(member.with_name("a.comb"), "animations/human/run.bspace") is None


def test_the_convert_command_needs_no_blender(tmp_path):
    (tmp_path / "in.bspace").write_bytes(to_binary(SAMPLE))
    script = (
        "import importlib.util as u, sys; sys.modules['bpy'] = None\n"
        "spec = u.spec_from_file_location('blendspace', sys.argv[1])\n"
        "sys.modules['blendspace'] = u.module_from_spec(spec)\n"
        "from blendspace.blender_addon.cli import main\n"
        "main('convert in.bspace --out a.json'.split())\n"
        "sys.exit(main('convert a.json --out b.bspace --json'.split()))"
    )
    package = Path(__file__).resolve().parents[2] / "__init__.py"
    done = subprocess.run([sys.executable, "-c", script, package], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["examples"] == 3
    assert (tmp_path / "b.bspace").read_text(encoding="utf-8") == SAMPLE
