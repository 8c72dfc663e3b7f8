"""The JavaScript and C readers against the add-on. `make godot-test` runs the GDScript one on the same vectors."""

import json
import subprocess
from pathlib import Path

import fuzzing
import numpy as np
import pytest
import vectors
from programs import program
from pytest import approx

HERE = Path(__file__).parent
FIRST_TABLE = HERE.parent / "fixtures" / "table-1.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("vectors")
    vectors.write_vectors(made)
    return made


@pytest.fixture(scope="module")
def compiled(folder):
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    checked = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run([program("cc"), *strict, *checked, HERE / "answer.c", "-o", folder / "answer", "-lm"], check=True)
    return [folder / "answer"]


@pytest.fixture(params=["js", "c"])
def reader(request):
    return [program("node"), HERE / "answer.mjs"] if request.param == "js" else request.getfixturevalue("compiled")


def run(reader, table, cases=()):
    lines = "".join(" ".join(map(repr, [case["phase"], *case["request"]])) + "\n" for case in cases)
    return subprocess.run([*reader, table], input=lines, capture_output=True, text=True, timeout=60)


def answers(reader, table, cases):
    done = run(reader, table, cases)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("name", ["turning", "strafing", "strides", "limping", "pivoting", "trajectory", "many"])
def test_a_reader_plays_what_the_add_on_does(reader, folder, name):
    cases = json.loads((folder / f"{name}.vectors.json").read_text())
    assert any(time for case in cases for time in case["times"])
    vectors.check(cases, answers(reader, folder / f"{name}.table.json", cases))


def test_an_idle_follows_the_clock_and_a_one_shot_stops(reader, folder):
    (idle,) = answers(reader, folder / "turning.table.json", [{"phase": 0.3, "request": [0.7, 0]}])
    assert idle["times"][0] == approx(5 - 3.6)
    assert idle["later"] == approx(0.3 + 0.25 / idle["stride"])
    assert idle["measured"] == approx([0.7, 0], abs=0.02)
    (start,) = answers(reader, folder / "pivoting.table.json", [{"phase": 7, "request": [45]}])
    assert start["later"] == 1
    assert start["times"] == approx([example["length"] for example in vectors.table("pivoting")["examples"]])


@pytest.mark.parametrize("escaped", [False, True])
def test_names_come_through_as_they_were_typed(reader, tmp_path, escaped):
    path = tmp_path / "table.json"
    path.write_text(json.dumps(vectors.table("strides"), ensure_ascii=escaped, indent=1), encoding="utf-8")
    assert bytes.fromhex(run(reader, path).stdout.split()[1]).decode() == vectors.ODD_NAME


def test_a_table_of_the_first_release_still_plays(reader):
    point = json.loads(FIRST_TABLE.read_text())["grid"][4]
    (found,) = answers(reader, FIRST_TABLE, [{"phase": 0.25, "request": point["requested"]}])
    assert [[i, approx(weight, abs=1e-5)] for i, weight in enumerate(found["weights"]) if weight] == point["weights"]
    assert found["times"][2] == approx(0.25 * 32 / 30)


@pytest.mark.parametrize(("change", "words"), [({"version": 2}, "Update"), ({"format": "other"}, "not a blend table")])
def test_another_file_is_refused_with_the_fix(reader, tmp_path, change, words):
    (tmp_path / "table.json").write_text(json.dumps(vectors.table("limping") | change))
    assert words in run(reader, tmp_path / "table.json").stderr


@pytest.mark.parametrize("name", ["limping", "trajectory"])
def test_a_damaged_table_never_crashes_the_c_reader(compiled, folder, tmp_path, name):
    whole, random = (folder / f"{name}.table.json").read_bytes(), np.random.default_rng(0)
    cases, outcomes = json.loads((folder / f"{name}.vectors.json").read_text())[:2], set()
    for _ in range(80):
        first = random.integers(len(whole))
        last = first + random.choice([0, 1, 5, 50, len(whole)])
        inserted = random.choice(["", "-", "9e999", "0", '"', "\\", "\\u", "[", "]", "{", "}", ",", "null"])
        (tmp_path / "table.json").write_bytes(whole[:first] + inserted.encode() + whole[last:])
        done = run(compiled, tmp_path / "table.json", cases)
        assert done.returncode in (0, 2), done.stderr
        outcomes.add(done.returncode)
    assert outcomes == {0, 2}


@pytest.mark.parametrize("name", ["limping", "strides", "trajectory", "first"])
def test_the_js_reader_refuses_a_damaged_table_or_plays_it_sanely(name):
    whole = json.loads(FIRST_TABLE.read_text()) if name == "first" else vectors.table(name)
    odd = [value for value in fuzzing.ODD_VALUES if not isinstance(value, float) or np.isfinite(value)]
    tables = [json.dumps(whole), *(json.dumps(fuzzing.altered(rng, whole, odd)) for rng in fuzzing.cases(100))]
    words = [program("node"), HERE / "fuzz.mjs"]
    said = subprocess.run(
        words, input="\n".join(tables), capture_output=True, text=True, timeout=600
    ).stdout.splitlines()
    assert (len(said), said[0]) == (len(tables), "played")
    assert set(said) == {"played", "refused"}
