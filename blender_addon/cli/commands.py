"""One function a command. Each returns the object that --json prints."""

from __future__ import annotations

from argparse import Namespace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ...core.errors import BlendSpaceError, unknown_name
from ...core.formats.points import parse_grid, parse_point, read_points
from ...core.progress import Progress
from ...core.space.axes import axis_name, find_axis, finite
from .. import api
from ..baked import is_baked
from ..demo.showcase import run_demo
from ..loading import Loaded, find_rig, open_blend, save_blend
from ..spaces.properties import BlendSpaceSettings, settings
from ..spaces.recipe import read_axes, split_names

Result = dict[str, Any]


def demo(args: Namespace, progress: Progress) -> Result:
    return run_demo(Path(args.out), progress)


def analyze(args: Namespace, progress: Progress) -> Result:
    window = _window(args.window)
    loaded = _load(args, progress)
    found = api.analyze(
        loaded.rig,
        loaded.actions,
        root=args.root,
        forward=args.forward,
        window=window,
        slot=args.slot,
        feet=split_names(args.feet),
        skip_unreadable=not args.actions,
        progress=progress,
    )
    return {**found, "warnings": [*loaded.warnings, *found["warnings"]]}


def build(args: Namespace, progress: Progress) -> Result:
    _check_blend(args.out)
    blends = [path for path in args.inputs if Path(path).suffix.lower() == ".blend"]
    # The first .blend is opened whole, so saving over it only adds to it. Of the others just the clips are taken.
    _refuse_overwriting(args.out, blends[1:])
    axes = None if args.axes is None else [axis_name(name) for name in args.axes.split(",") if name.strip()]
    loaded = _load(args, progress)
    space = api.new_space(
        loaded.rig,
        [action for action in loaded.actions if not is_baked(action)] or loaded.actions,
        axes,
        name=args.name,
        loop=args.loop,
        solver=args.solver,
        root=args.root,
        forward=args.forward,
        slot=args.slot,
        feet=split_names(args.feet),
        cycles=args.cycles,
        warnings=loaded.warnings,
        progress=progress,
    )
    for text in args.window:
        axis, _, window = text.rpartition("=")
        if not axis:
            raise BlendSpaceError(f'Cannot read the window "{text}". Name its axis, as in speed=0.8:1.')
        space.axes[find_axis(read_axes(space), axis)].window = _window(window)
    for example, point in args.position:
        api.set_position(space, example, parse_point(point))
    for pattern in args.mirror:
        rows = [row for row, example in enumerate(space.examples) if fnmatchcase(example.name, pattern)]
        if not rows:
            raise unknown_name("example to mirror", pattern, [example.name for example in space.examples])
        for row in rows:
            if not space.examples[row].mirror:
                api.add_mirror(space, row)
    if args.keep is not None:
        api.suggest_examples(space, args.keep, mute_others=True)
    result = api.describe(space, progress)
    taken = f'The rig already has a space "{args.name}", so this one is "{space.name}". Choose a name with --name.'
    renamed = [taken] if space.name != args.name and args.name in settings(loaded.rig).spaces else []
    save_blend(args.out)
    return {**result, "file": args.out, "warnings": [*loaded.warnings, *renamed, *result["warnings"]]}


def bake(args: Namespace, progress: Progress) -> Result:
    _check_blend(args.out)
    points = [parse_point(text) for text in args.at or ()]
    counts = None if args.grid is None else parse_grid(args.grid)
    space, names = _open_space(args), None
    if args.points is not None:
        points, names = read_points(args.points, read_axes(space))
    elif counts:
        points = api.grid(space, counts)
    rig: Any = space.id_data
    if args.add_root:
        rig = api.add_root_bone(rig)
        space = api.find_space(space.name, rig)
    result = api.bake(
        space,
        points,
        cycles=args.repeat,
        in_place=args.in_place,
        names=names,
        foot_lock=args.foot_lock,
        root_motion=args.root_motion,
        progress=progress,
    )
    if args.add_root:  # The file still has one space of that name, on the rig that it came with.
        settings(rig).spaces.clear()
    save_blend(args.out)
    return {**result, "armature": rig.name, "file": args.out}


def check(args: Namespace, progress: Progress) -> Result:
    if args.report is not None:
        _refuse_overwriting(args.report, [args.file])
    limits = {name: value for text in args.limit for name, value in parse_point(text).items()}
    counts = None if args.grid is None else parse_grid(args.grid)
    return api.check(_open_space(args), limits=limits, grid=counts, report=args.report, progress=progress)


def export(args: Namespace, progress: Progress) -> Result:
    _refuse_overwriting(args.out, [args.file])
    counts = None if args.grid is None else parse_grid(args.grid)
    return api.export(_open_space(args), args.out, args.format, grid=counts, progress=progress)


def _load(args: Namespace, progress: Progress) -> Loaded:
    return api.load_inputs(
        args.inputs, scale=args.scale, armature=args.armature, patterns=args.actions, fps=args.fps, progress=progress
    )


def _open_space(args: Namespace) -> BlendSpaceSettings:
    if Path(args.file).suffix.lower() != ".blend":
        raise BlendSpaceError(f'"{args.file}" is not a .blend. Make one that holds a space with `blendspace build`.')
    open_blend(args.file)
    return api.find_space(args.space, find_rig(args.armature) if args.armature else None)


def _window(text: str) -> tuple[float, float]:
    first, colon, last = text.partition(":")
    if not colon or not 0 <= finite(first, "A window's start") < finite(last, "A window's end") <= 1:
        raise BlendSpaceError(f'Cannot use the window "{text}". Give a start and a later end from 0 to 1, as in 0.8:1.')
    return float(first), float(last)


def _check_blend(path: str) -> None:
    if Path(path).suffix.lower() != ".blend":
        raise BlendSpaceError(f'Cannot write "{path}": --out must end in .blend.')


def _refuse_overwriting(output: str, inputs: list[str]) -> None:
    if any(Path(output).resolve() == Path(path).resolve() for path in inputs):
        raise BlendSpaceError(f'"{output}" is an input, and writing there would destroy it. Choose another --out.')
