"""The manual's commands and scripts run, and it names all that is public and nothing that is not there."""

import argparse
import inspect
import math
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import blendspace
import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import arguments, main
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.demo import demo_clips
from mannequins import add, mannequin, stretch
from mathutils import Matrix
from pytest import approx
from shots import add_curve, add_ramp, winding

ROOT = Path(__file__).resolve().parents[2]
PATHS = {page.name: page for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]}
PAGES = {name: page.read_text("utf-8") for name, page in PATHS.items()}
MANUAL = "\n".join(PAGES.values())
GAITS = ("Idle", "Walk", "Walk_Left", "Walk_Right", "Run", "Run_Left", "Run_Right")
BSPACE = """<ParaGroup>
 <Dimensions><Param Name="MoveSpeed" Min="1.4" Max="4" Cells="5"/></Dimensions>
 <ExampleList><Example AName="walk"/><Example AName="run"/></ExampleList>
 <Blendable><Face p0="0" p1="1"/></Blendable>
</ParaGroup>"""


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def commands(text):
    """Return the words after `blendspace` in each line of the shell blocks that runs it."""
    lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("blendspace ")]


def parsers(parser=None, name=""):
    """Yield the name and the flags of every command, such as "inbetween fill"."""
    actions = (parser or arguments._parser())._actions
    yield name, {flag for action in actions for flag in action.option_strings if flag.startswith("--")}
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from parsers(inner, f"{name} {word}".strip())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder of the inputs that the manual names."""
    blendspace.register()
    folder = tmp_path_factory.mktemp("manual")
    for name in ("mocap", "clips"):
        (folder / name).mkdir()
    (folder / "move.bspace").write_text(BSPACE)
    (folder / "jobs.toml").write_text(blocks(PAGES["batch.md"], "toml")[0])
    (folder / "points.csv").write_text(blocks(PAGES["formats.md"], "text")[0])

    def start():
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 30

    def save(*names):
        for name in names:
            bpy.ops.wm.save_as_mainfile(filepath=str(folder / name), copy=True)

    start()
    rig = bpy.context.view_layer.objects.active = mannequin()
    takes = {name: add(rig, name, stretch(name, 3, 70)) for name in GAITS[1:]}
    for take in takes.values():
        take.use_fake_user = True
    save("shot.blend")
    rig.data.transform(Matrix.Rotation(-math.pi / 2, 4, "X"))  # A BVH has Y up, which Blender's exporter leaves to us.
    for name, take in takes.items():
        rig.animation_data_create().action = take
        if getattr(take, "slots", None):
            rig.animation_data.action_slot = take.slots[0]
        path = str(folder / "mocap" / f"{name}.bvh")
        bpy.ops.export_anim.bvh(filepath=path, global_scale=100, frame_start=0, frame_end=70)

    start()
    rig, actions = add_character(bpy.context.scene, lambda fps: [c for c in demo_clips(fps) if c.name in GAITS])
    save("clips/hero.blend", "clips/orc.blend")
    # A narrow range needs fewer clips in an export.
    api.new_space(rig, list(actions.values()), ["speed", "turn_rate"]).warp.grows_ranges = False
    add_curve(winding(12), "Path")
    add_ramp(1, "Terrain")
    save("hero.blend")
    return folder


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if commands(text)])
def test_the_commands_of_a_page_run_in_their_order(page, files, tmp_path, monkeypatch, capfd, quick_render):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    for words in commands(PAGES[page]):
        name, values = arguments.parse(words)
        if name == "inbetween train":  # It takes minutes. test_inbetween_commands.py trains.
            continue
        with ExitStack() as stack:
            if "scheduler" in values:
                if bpy.app.binary_path:  # Dask goes with the pip package.
                    continue
                from distributed import LocalCluster

                here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
                cluster = stack.enter_context(LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **here))
                words[words.index(values["scheduler"])] = cluster.scheduler_address
            code = main(words)
        assert code == 0, f"blendspace {shlex.join(words)}\n{''.join(capfd.readouterr())}"
        for written in filter(None, map(values.get, ("out", "report"))):
            assert Path(written).exists(), written


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if blocks(text, "python")])
def test_the_scripts_of_a_page_run(page):
    names = {}
    for example in blocks(PAGES[page], "python"):
        exec(example, names)
    if page == "python.md":
        assert names["baked"]["measured"] == approx({"speed": 3, "turn_rate": 20}, rel=1e-3)


def test_every_public_function_is_listed_with_arguments_that_it_has():
    page = PAGES["python.md"]
    assert [name for name in api.__all__ if not re.search(rf"`(api\.)?{name}\b", page)] == []
    for name, listed in re.findall(r"`(\w+)\(([^`]*)\)`", page):
        if name in api.__all__:
            takes = inspect.signature(getattr(api, name)).parameters
            if not any(each.kind == each.VAR_KEYWORD for each in takes.values()):
                assert set(re.findall(r"(?:^|, )(\w+)", listed)) <= set(takes), name


def test_every_command_has_an_example_and_every_flag_is_in_the_reference():
    shown = [" ".join(words) + " " for words in commands(MANUAL)]
    for name, flags in parsers():
        assert any(line.startswith(name) for line in shown), name
        assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", PAGES["commands.md"])] == [], name


def test_the_flags_and_make_targets_that_are_named_exist():
    spans = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", MANUAL, flags=re.S))
    flags = dict(parsers())
    ours = [span for span in spans if span.startswith(("--", "blendspace ", *(f"{name} " for name in flags if name)))]
    known = set().union(*flags.values(), {"--background"})  # That one is Blender's.
    assert set(re.findall(r"--[a-z][\w-]*", " ".join(ours))) - known == set()

    lines = "\n".join([*spans, *blocks(MANUAL, "sh")])
    targets = set(re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text("utf-8"), re.M))
    assert {"demo", "test", "zip"} <= set(re.findall(r"\bmake ([a-z][\w-]*)", lines)) <= targets


def test_the_source_files_that_are_named_exist():
    named = re.findall(r"`((?:core|blender_addon|operators|panels|runtime|tests|benchmarks|scripts)/[\w/.]+)", MANUAL)
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    for name, text in PAGES.items():
        page = PATHS[name]
        assert name == "README.md" or f"({page.relative_to(ROOT).as_posix()})" in PAGES["README.md"]
        for link, _, anchor in re.findall(r"\]\(([^)#]*)(#([^)]*))?\)", text):
            target = page.parent / link if link else page
            assert target.exists(), f"{name}: {link}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings], anchor


def test_the_manual_is_short_enough_to_read():
    assert sum(len(text.split()) for name, text in PAGES.items() if PATHS[name].parent != ROOT) < 22_000


def test_the_buttons_that_the_guides_name_exist():
    sources = [*ROOT.glob("panels/*.py"), *ROOT.glob("operators/*.py"), *ROOT.glob("blender_addon/properties/*.py")]
    sources += [
        ROOT / name for name in ("core/view/plot_frame.py", "core/analysis/axes.py", "core/authoring/presets.py")
    ]
    code = "".join(path.read_text("utf-8") for path in sources) + '"File" "Import"'
    guides = "".join(text for name, text in PAGES.items() if PATHS[name].parent.name == "guides" or "trouble" in name)
    labels = {" ".join(part.split()) for bold in re.findall(r"\*\*(.*?)\*\*", guides, re.S) for part in bold.split(">")}
    assert len(labels) > 30 and [label for label in labels if not re.search(rf'["}}] ?{label}["\\ ]', code)] == []
