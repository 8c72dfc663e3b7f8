"""Point lists, typed requests and job files: what was generated is what is read, and damage gives one message."""

import csv
import io
import json
import math
from contextlib import suppress

import pytest
from blendspace.blender_addon.cli.arguments import parse
from blendspace.core import BlendSpaceError
from blendspace.core.analysis.axes import Axis
from blendspace.core.batch.jobs import read_jobs
from blendspace.core.batch.plan import ordered, shard_of
from blendspace.core.batch.text import read_toml
from blendspace.core.formats.points import parse_grid, parse_point, read_points
from fuzzing import ODD_VALUES, altered, cases, damaged, name, number

AXES = [Axis("speed"), Axis("turn_rate"), Axis("manual:tired")]
JOBS = {
    "version": 1,
    "state": "state",
    "each": {"who": ["hero", {"name": "orc", "scale": 0.01}], "take": ["*.toml"]},
    "defaults": {"timeout": 60, "bake": {"grid": [3, 2], "in_place": True}},
    "job": [
        {
            "name": "{who}",
            "build": {"inputs": ["clips/{who}"], "axes": ["speed"], "solver": "grid", "out": "out/{who}.blend"},
            "check": {"limit": {"slide": 2}},
            "bake": [{"at": [{"speed": 2.5}], "out": "baked/{who}.glb"}, {"out": "grid/{who}.glb"}],
        },
        {"name": "{take}", "file": "out/hero.blend", "export": {"format": "table", "out": "{take.path}.json"}},
    ],
}


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "file.toml").write_bytes(data if isinstance(data, bytes) else data.encode(errors="surrogatepass"))
        return tmp_path / "file.toml"

    return saved


def spreadsheet(rng):
    """Return points, their names, and their text as some spreadsheet in some country would save them."""
    delimiter, decimal = rng.choice([",.", ";,", ";.", "\t.", "\t,", "|."])
    axes = rng.sample([axis.name for axis in AXES], rng.randint(1, 3))
    points = [{axis: number(rng) for axis in axes} for _ in range(rng.randint(1, 6))]
    names = [name(rng) for _ in points]
    columns = rng.sample([*axes, "name", "remark"], len(axes) + 2)
    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows(rng.choice([[], [["Points for the chase"]], [["# A comment"], []]]))
    writer.writerow([rng.choice([column, column.upper(), column.replace("_", " ")]) for column in columns])
    for point, called in zip(points, names, strict=True):
        cells = {axis: repr(value).replace(".", decimal) for axis, value in point.items()}
        cells |= {"name": called, "remark": rng.choice(["", name(rng), "two\nlines"])}
        writer.writerows([[cells[column] for column in columns], *rng.choice([[], [], [[""] * len(columns)]])])
    return points, names, text.getvalue()


def test_a_list_of_points_is_read_as_it_was_written(saved):
    for rng in cases(100):
        points, names, text = spreadsheet(rng)
        assert read_points(saved(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))), AXES) == (points, names)


def test_a_damaged_list_of_points_gives_a_message_or_finite_values(saved):
    read = 0
    for rng in cases(200):
        with suppress(BlendSpaceError):
            data = damaged(rng, spreadsheet(rng)[2].encode(), ["speed", "(", "[ ", ";", "\t", "#", "1"])
            points, names = read_points(saved(data), AXES)
            assert len(points) == len(names) > 0
            assert all(point and all(map(math.isfinite, point.values())) for point in points)
            read += 1
    assert read > 20


def test_no_point_is_lost_to_a_stray_quote_or_a_sorted_header(saved):
    for rng in cases(50):
        lines = [f"{number(rng)},{number(rng)},x" for _ in range(5)]
        lines.insert(rng.choice([0, rng.randrange(6)]), "speed,turn_rate,remark")
        text = "\n".join(lines)
        at = rng.choice([len(text), *(index for index, letter in enumerate(text) if letter == "x")])
        with suppress(BlendSpaceError):
            assert len(read_points(saved(text[:at] + '"' * rng.randrange(2) + text[at:]), AXES)[0]) == 5


def test_typed_requests_and_grids_are_read_as_typed_or_refused():
    for rng in cases(300):
        point = {f"manual:{name(rng, 'ab _=')}": number(rng) for _ in range(rng.randint(1, 3))}
        point |= rng.choice([{}, {"trajectory": [number(rng) for _ in range(12)]}])
        spelt = {key: rng.choice(",; ").join(map(str, v)) if isinstance(v, list) else v for key, v in point.items()}
        text = rng.choice([",", " , "]).join(f"{key}{rng.choice(['=', ' = '])}{value}" for key, value in spelt.items())
        counts = [rng.randrange(500) for _ in range(rng.randint(1, 4))]
        grid = rng.choice(["x", " X ", "\u00d7"]).join(map(str, counts))
        assert (parse_point(text), parse_grid(grid)) == (point, counts)
        with suppress(BlendSpaceError):
            values = parse_point(damaged(rng, text.encode(), ["trajectory=", "="]).decode(errors="replace")).values()
            assert all(math.isfinite(sum(value) if isinstance(value, list) else value) for value in values)
        grid = damaged(rng, grid.encode(), ["x", "\u0663"]).decode(errors="replace")
        with suppress(BlendSpaceError):
            assert parse_grid(grid) == [int(part.strip()) for part in grid.lower().replace("\u00d7", "x").split("x")]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",\n".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def job_file(document):
    return "".join(f"{toml(key)} = {toml(value)}\n" for key, value in document.items())


def plan(path):
    return ordered(read_jobs(path), path)


def test_mending_a_job_file_changes_no_valid_value(saved):
    def value(rng, depth):
        if depth and rng.random() < 0.5:
            items = [value(rng, depth - 1) for _ in range(rng.randrange(4))]
            return rng.choice([items, {name(rng): item for item in items}])
        return rng.choice([True, number(rng), name(rng), name(rng, ["True", " ", "#", "\u201c", "\u2019", "\u00a0"])])

    for rng in cases(150):
        document = {name(rng): value(rng, 3) for _ in range(3)}
        text = job_file(document).replace("\n", rng.choice(["\n", "\r\n", " # it's 5\" \u201c\n"]))
        assert read_toml(saved(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))) == document


def test_a_damaged_job_file_gives_a_message_or_a_plan(saved):
    assert [job.after for job in plan(saved(job_file(JOBS)))] == [[], [], ["hero"]]
    odd = [
        *ODD_VALUES[1:],
        "{who}",
        "{who.scale}",
        "{x}",
        "~",
        "~\0",
        "*\0",
        "/",
        "..",
        "-",
        "--help",
        "a" * 300,
        "*/" * 2000,
    ]
    planned = 0
    for rng in cases(150):
        words = ["[", "{a=", "]", "\u201e", '"""', "{who}", "a.", "\\u0000", "=", "1979-05-27"]
        data = rng.choice([job_file(altered(rng, JOBS, odd)), damaged(rng, job_file(JOBS).encode(), words)])
        with suppress(BlendSpaceError):
            jobs = plan(saved(data))
            assert sorted(job.name for part in (1, 2) for job in shard_of(jobs, part, 2)) == sorted(
                j.name for j in jobs
            )
            assert all("\0" not in word for job in jobs for step in job.steps for word in step.words)
            assert all(parse(step.words)[0] == step.command for job in jobs for step in job.steps)
            planned += 1
    assert planned > 5


@pytest.mark.parametrize(
    "text",
    ["speed\n" + "1" * 130_000 + "x", "(" * 130_000, "a" + " " * 130_000 + "(b", "a," * 1_000_000, "1\n" * 1_000_000],
    ids=["digits", "brackets", "spaces", "columns", "rows"],
)
def test_a_monstrous_list_of_points_is_refused(saved, text):
    with pytest.raises(BlendSpaceError):
        read_points(saved(text), AXES)


@pytest.mark.parametrize("piece", ["[", "{a=", "9", '"\\', "\u201e", "\r", "a.", "{a.a.a.a.a.a.a.a.a.a."])
@pytest.mark.parametrize("start", ["", "job = "])
def test_a_monstrous_job_file_is_refused(saved, start, piece):
    with pytest.raises(BlendSpaceError):
        plan(saved(f"version = 1\n{start}{piece * (300_000 // len(piece))}a = 1"))
