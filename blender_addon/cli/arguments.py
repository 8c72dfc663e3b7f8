"""The commands' flags. They are public: add to them, but do not change or remove any."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from ...core.quality import FIGURES
from ...core.solvers import SOLVERS
from ...core.space.axes import KINDS, TRAJECTORY
from . import inbetween

_UNITS = "Speeds are in m/s, angles in degrees and turn rates in degrees a second. Left and uphill are positive."
_FORCE = "replace whatever is in the way, and not only an untouched earlier output of the same thing"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"blendspace: error: {message}. See `{self.prog} --help`.\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    words = list(argv)
    for index, word in enumerate(words[:-1]):
        if word == "--forward":  # argparse would take -Y for a flag.
            words[index + 1] = words[index + 1].replace("-", "neg_", 1)
    for index in range(len(words) - 2, -1, -1):
        if words[index] == "--gap" and words[index + 1][:1] == "-" and ":" in words[index + 1]:  # Likewise -9:-2.
            words[index : index + 2] = [f"--gap={words[index + 1]}"]
    args = _parser().parse_args(words or ["--help"])
    if "verb" in args:
        args.command += f"_{args.verb}"
    return args


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="blendspace", description="Blend a rig's actions into the motion you ask for.", epilog=_UNITS)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, under: Any = commands, writes: bool = True) -> Any:
        # Without abbreviations, a new flag cannot break a script.
        added = under.add_parser(name, help=summary, description=summary, epilog=_UNITS, allow_abbrev=False)
        added.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")
        added.add_argument("--verbose", action="store_true", help="show Blender's own messages on standard error")
        if writes:
            added.add_argument("--force", action="store_true", help=_FORCE)
        return added

    demo = command("demo", "build, bake and export a space on the built-in character")
    demo.add_argument("--out", default="blendspace-demo", metavar="DIR", help="default: %(default)s")

    analyze = command("analyze", "measure the speed, turn and direction of clips", writes=False)
    _add_inputs(analyze)
    analyze.add_argument("--window", default="0:1", metavar="A:B", help="the part to measure; 0.8:1 is the last fifth")

    build = command("build", "make a blend space from clips, and save it in a .blend")
    _add_inputs(build)
    build.add_argument("--out", required=True, metavar="FILE.blend")
    plan = build.add_mutually_exclusive_group()
    axes = ", ".join([*KINDS, TRAJECTORY, "manual:NAME"])
    plan.add_argument("--axes", metavar="A,B", help=f"from {axes}; default: those that vary")
    plan.add_argument("--preset", metavar="NAME", help="a ready-made kind of space, which picks its axes and clips")
    plan.add_argument("--bspace", metavar="FILE", help="a CryEngine .bspace or .comb that names the clips")
    build.add_argument("--aim-bone", default="", metavar="BONE", help="for the aim preset: the bone that points")
    build.add_argument("--name", default="", help="the space's name; default: Locomotion, or the preset's or file's")
    build.add_argument("--solver", metavar="NAME", help=f"{', '.join(SOLVERS)}; default: projected")
    build.add_argument("--max-clips", type=int, metavar="N", help="blend at most this many clips at once")
    build.add_argument("--window", action="append", default=[], metavar="AXIS=A:B", help="measure an axis over a part")
    build.add_argument(
        "--position", action="append", default=[], nargs=2, metavar=("EXAMPLE", "AXIS=VALUE"), help="place one by hand"
    )
    build.add_argument("--cycles", action="store_true", help="the clips are raw takes: find strides and loop them")
    build.add_argument(
        "--mirror", action="extend", nargs="+", default=[], metavar="PATTERN", help="add these mirrored too"
    )
    build.add_argument("--keep", type=int, metavar="N", help="mute all but the N examples that cover the range best")
    playing = build.add_mutually_exclusive_group()
    playing.add_argument("--loop", action="store_const", const=True, help="the clips are cycles; default: detected")
    playing.add_argument("--one-shot", action="store_const", const=False, dest="loop", help="the clips play once")

    bake = command("bake", "bake points of a space to actions, or to a .glb or .fbx")
    _add_space(bake)
    points = bake.add_mutually_exclusive_group(required=True)
    points.add_argument("--at", action="extend", nargs="+", metavar="AXIS=VALUE,...", help="an axis left out is 0")
    points.add_argument("--grid", metavar="5x5", help="this many points on each axis")
    points.add_argument("--points", metavar="FILE.csv", help="a column for each axis, and optionally one called name")
    bake.add_argument("--out", required=True, metavar="FILE", help="a .blend, or a .glb or .fbx with the skinned mesh")
    bake.add_argument("--engine", default="", metavar="unity|unreal", help="give an .fbx that engine's scale and root")
    bake.add_argument("--in-place", action="store_true", help="leave out the root motion")
    bake.add_argument("--repeat", type=int, default=1, metavar="N", help="cycles in each action; default: 1")

    bake.add_argument("--no-foot-lock", action="store_const", const=False, dest="foot_lock", help="let the feet slide")
    bake.add_argument(
        "--root-motion", metavar="root|hips|object", help="what carries the travel; default: as the clips"
    )
    bake.add_argument("--add-root", action="store_true", help="bake onto a copy of the rig that is given a root bone")

    check = command("check", "sweep a space for misses, sliding feet, seams and gaps; exit 1 if it is past a limit")
    _add_space(check)
    check.add_argument("--report", metavar="FILE.html", help="also write a page with heat maps and pictures")
    limits = ", ".join(f"{name}={figure.limit:g}" for name, figure in FIGURES.items())
    check.add_argument(
        "--limit", action="extend", nargs="+", default=[], metavar="NAME=VALUE", help=f"default: {limits}, coverage=0"
    )
    check.add_argument("--grid", metavar="13x13", help="this many points on each axis")
    check.add_argument("--compare", action="store_true", help="also try every solver on the space")

    export = command("export", "write a space's blend table, or its clips and files for an engine")
    _add_space(export)
    export.add_argument(
        "--format",
        required=True,
        metavar="NAME",
        help="a file: table (JSON), csv, bspace, glb, fbx; a folder: godot, unity, unreal, web",
    )
    export.add_argument("--out", required=True, metavar="PATH")
    export.add_argument("--error", type=float, metavar="WEIGHT", help="choose the grid for this error; default: 0.1")
    export.add_argument("--grid", metavar="17x17", help="this many points on each axis")
    export.add_argument("--notes", action="store_true", help="put the examples' notes in a page or an engine's table")

    drive = command("drive", "bake one action that follows a curve, or that plays a keyed request or a graph")
    _add_space(drive)
    drive.add_argument("--out", required=True, metavar="FILE.blend")
    drive.add_argument("--path", metavar="CURVE", help="without one, the space's keyed request steers")
    drive.add_argument("--graph", metavar="NAME", help="bake this node graph over the scene's frames, and not a space")
    pace = drive.add_mutually_exclusive_group()
    pace.add_argument("--speed", type=float, metavar="M/S", help="default: the space's own request, keys included")
    pace.add_argument("--arrive", type=int, metavar="FRAME", help="the frame on which the path ends")
    drive.add_argument("--start", type=int, metavar="FRAME", help="default: the scene's first")
    drive.add_argument("--ease", type=float, default=0.0, metavar="SECONDS", help="set off from standing, and stop")
    drive.add_argument("--target", metavar="OBJECT", help="face it, stepping sideways")
    drive.add_argument("--ground", metavar="MESH", help="stand on it")
    drive.add_argument("--name", default="", help="the action's")
    drive.add_argument("--assign", action="store_true", help="make it the rig's action")
    drive.add_argument("--no-foot-lock", action="store_false", dest="foot_lock", help="let the feet slide")

    summary = "fill gaps between keys and between clips, and train and score models that do"
    verbs = commands.add_parser("inbetween", help=summary, description=summary)
    verb = partial(command, under=verbs.add_subparsers(dest="verb", required=True, metavar="VERB"))
    inbetween.add_filling(verb)
    inbetween.add_learning(verb, _add_inputs)

    summary = "run a file of build, check, bake and export jobs, skipping those that are up to date"
    batch = command("batch", summary, writes=False)
    batch.add_argument("file", metavar="JOBS.toml")
    where = batch.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, default=1, metavar="N", help="run this many at once; default: 1")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run them on a Dask cluster, such as tcp://HOST:8786")
    batch.add_argument("--shard", metavar="I/N", help="run only part I of N, counting from 1")
    batch.add_argument("--dry-run", action="store_true", help="check the file, and say what would run and why")
    batch.add_argument("--force", action="store_true", help=f"also run what is up to date, and {_FORCE}")
    batch.add_argument("--report", metavar="FILE.json", help="also write what --json prints to this file")

    convert = command("convert", "write a CryEngine file again as clean XML or as JSON; needs no clips")
    convert.add_argument("file", metavar="FILE", help="a .bspace or .comb, text or binary, or a .json made from one")
    convert.add_argument("--out", required=True, metavar="FILE", help="a .bspace, .comb or .json")
    convert.add_argument("--vgrid", action="store_true", help="work out the virtual example grid from the faces")
    return parser


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a .blend, .bvh, .fbx, .glb or .gltf file, or a folder"
    )
    parser.add_argument("--actions", action="extend", nargs="+", default=[], metavar="PATTERN", help="such as 'Walk*'")
    parser.add_argument(
        "--scale", type=float, metavar="METRES", help="for files with no unit or a wrong one; 0.01 for cm"
    )
    parser.add_argument("--fps", type=float, help="the frame rate to work at; default: the files' own")
    parser.add_argument("--armature", default="", metavar="NAME", help="which rig, if there are several")
    parser.add_argument("--slot", default="", metavar="NAME", help="which slot, if actions have several")
    parser.add_argument("--root", default="", metavar="BONE", help='the bone that travels, or "object"')
    parser.add_argument("--feet", default="", metavar="BONE,BONE", help="the toe bones")
    parser.add_argument("--forward", default="", metavar="AXIS", help="the way the rig faces: -Y, +Y, +X or -X")


def _add_space(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.blend")
    parser.add_argument("--space", default="", metavar="NAME", help="which space, if there are several")
    parser.add_argument("--armature", default="", metavar="NAME", help="which rig, if several have that space")
