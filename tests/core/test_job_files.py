"""Reading, ordering and splitting job files, which needs no Blender."""

import subprocess
import sys
from pathlib import Path

import pytest
from blendspace.blender_addon.batch.running import run_batch
from blendspace.core import BlendSpaceError
from blendspace.core.batch import locks

CLEAN = """version = 1
[each]
character = ["hero", { name = "orc" }]
[defaults.bake]
grid = [3, 2]
in_place = true
[[job]]
name = "{character}"
[job.build]
inputs = ["clips/new/{character}"]
axes = ["speed", "turn_rate"]
scale = 0.01
out = "out/{character}.blend"
[job.bake]
out = "baked/{character}.blend"
"""


@pytest.fixture
def plan(tmp_path):
    for name in ("hero", "orc"):
        (tmp_path / "clips" / "new" / name).mkdir(parents=True)

    def plan(text, **options):
        (tmp_path / "jobs.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        report = run_batch(tmp_path / "jobs.toml", dry_run=True, **options)
        return {job["name"]: job["error"] or [" ".join(s["command"]) for s in job["steps"]] for job in report["jobs"]}

    return plan


def export(name, file, out):
    return f'[[job]]\nname = "{name}"\nexport = {{ file = "{file}", format = "table", out = "{out}" }}\n'


def test_a_job_is_repeated_with_the_defaults_and_a_dry_run_writes_nothing(plan, tmp_path):
    assert plan(CLEAN) == {
        name: [
            f"build clips/new/{name} --scale=0.01 --out=out/{name}.blend --axes=speed,turn_rate",
            f"bake out/{name}.blend --grid=3x2 --out=baked/{name}.blend --in-place",
        ]
        for name in ("hero", "orc")
    }
    assert {path.name for path in tmp_path.iterdir()} == {"clips", "jobs.toml"}


def test_a_step_overrules_the_defaults_and_characters_carry_values(plan):
    text = CLEAN.replace('["hero", { name = "orc" }]', '[{ name = "orc", points = [{ speed = 2.5 }, "speed=1"] }]')
    bake = plan(text + 'in_place = false\nat = "{character.points}"')["orc"][1]
    assert bake == "bake out/orc.blend --at=speed=2.5 --at=speed=1 --out=baked/orc.blend"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "  \r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        (CLEAN + "# Z\u00fcrich's \u201cbest\u201d").encode("cp1252"),
        CLEAN.replace("/", "\\"),  # TOML alone would read a line break in clips\new.
        CLEAN.replace("/", "\\\\"),
        CLEAN.replace("/", "\\").replace('"', "'"),
        CLEAN.replace(' "', " \u201c").replace('["', "[\u201c").replace('"', "\u201d"),
        CLEAN.replace(" = ", "\u00a0=\t"),
        CLEAN.replace("in_place = true", "In-Place = True").replace("job", "Job").replace("{char", "{Char"),
        CLEAN.replace('["hero", { name = "orc" }]', '"clips/new/*"').replace(
            "clips/new/{character}", "{character.path}"
        ),
    ],
    ids=range(11),
)
def test_a_job_file_reads_the_same_however_it_was_saved(plan, text):
    assert plan(text) == plan(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "", "states no version"),
        ("version = 1", "version = 2\nnew = 1", "reads version 1"),
        ("[[job]]", "[[jobs]]", 'Did you mean "job"'),
        ("in_place", "inplace", 'Did you mean "in_place"'),
        ("axes", "axis", 'job 1: .*Did you mean "axes"'),
        ("baked/{character}", "baked/{charcter}", 'Did you mean "character"'),
        ("0.01", '"{character.scale}"', 'no value of "hero" called "scale"'),
        ("0.01", "0,01", "line 12.*decimals with a point"),
        ("0.01", '"small"', '"scale" is "small". Give a number'),
        ('"speed", ', '"speed"; ', "with commas"),
        ('"{character}"', "hero", "text in quotes"),
        ('{character}"]', '{character}\\"]', "backslash at the end"),
        ('"out/', '"C:\\out\\', "Windows drive"),
        ("true", '"no"', "true or false"),
        ("grid = [3, 2]", "", '"at" is missing. Add it, or one of "grid" and "points"'),
        ("grid = [3, 2]", 'grid = [3, 2]\npoints = "a.csv"', '"grid" and "points" do not go together'),
        ("grid = [3, 2]", 'at = "speed=2,5"', "decimal points"),
        ('out = "baked/{character}.blend"', "", '"out" is missing'),
        ("baked/{character}", "baked/all", '"hero" and "orc" both write "baked/all.blend"'),
        ("baked/", "x/../OUT/", "two steps that both write"),
        ("baked/{character}", "clips/new/{character}/baked", "overlaps its input"),
        ('"clips/new/{character}"', '"out/{character}.blend"', "is an input too"),
        ("baked/{character}.blend", "out/orc.blend/{character}", "inside"),
        ('"hero"', '"Orc"', "two jobs called"),
    ],
)
def test_a_bad_job_file_is_refused_by_cause(plan, old, new, words):
    with pytest.raises(BlendSpaceError, match=words):
        plan(CLEAN.replace(old, new))


def test_a_missing_input_fails_only_its_job(plan):
    found = plan(CLEAN.replace('"hero"', '"elf"'))
    assert 'no file or folder "clips/new/elf"' in found["elf"] and len(found["orc"]) == 2


def test_jobs_follow_those_whose_outputs_they_read_and_circles_are_refused(plan):
    text = CLEAN.replace("[[job]]", export("table", "baked/orc.blend", "t.json") + "[[job]]")
    assert list(plan(text)) == ["hero", "orc", "table"]
    with pytest.raises(BlendSpaceError, match="none can go first"):
        plan("version = 1\n" + export("a", "a.blend", "b.blend") + export("b", "b.blend", "a.blend"))
    with pytest.raises(BlendSpaceError, match="another --report"):
        plan(text.replace("t.json", "/t/t.json"), report="/t/t.json")


def test_shards_take_every_job_once_in_any_order_and_keep_linked_jobs_together(plan):
    jobs = [export(f"lone {n}", "a.blend", f"{n}.json") for n in range(7)] + [export("late", "out/orc.blend", "t.json")]
    shards, reordered = (
        [sorted(plan(CLEAN + "".join(listed), shard=f"{index}/3")) for index in (1, 2, 3)]
        for listed in (jobs, jobs[::-1])
    )
    assert shards == reordered and sorted(map(len, shards)) == [3, 3, 4]
    assert len({name for shard in shards for name in shard}) == 10
    assert any({"late", "orc"} <= set(shard) for shard in shards)
    with pytest.raises(BlendSpaceError, match="from 1 to N"):
        plan(CLEAN, shard="0/3")


WRITER = """
import sys
sys.path.insert(0, sys.argv[1])
from core.batch import jobs, locks, steps
from core.base.files import replacing
folder, name = sys.argv[2:]
job = jobs.Job(name, [steps.Step(["export"], [], [name])], folder, folder + "/state")
with locks.claimed(job), replacing(f"{folder}/{name}") as temporary:
    temporary.write_text("half")
    print(flush=True)
    input()
"""


def test_a_killed_jobs_temporary_file_is_swept_but_never_a_live_ones(tmp_path):
    def writer(name):
        command = [sys.executable, "-c", WRITER, Path(locks.__file__).parents[2], tmp_path, name]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    with writer("out/live.json") as live, writer("out/killed.json") as killed:
        killed.kill()
        killed.wait()
        assert len(list((tmp_path / "out").iterdir())) == 2
        locks.sweep(tmp_path, tmp_path / "state")
        live.communicate(b"\n")
    locks.sweep(tmp_path, tmp_path / "state")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["live.json"]
    assert not list((tmp_path / "state").glob("*.running"))
