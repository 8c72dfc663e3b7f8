"""One function a command. Each returns the object that --json prints."""

from __future__ import annotations

from argparse import Namespace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ...core.analysis.doubts import SizeWarning
from ...core.analysis.profile import direction_name
from ...core.errors import BlendSpaceError, MissingActionWarning, MissingLibraryError, quoted, unknown_name
from ...core.files import check_writable, protecting
from ...core.formats import cryengine
from ...core.formats.points import parse_grid, parse_point, read_points
from ...core.inbetween.network import Design
from ...core.progress import Progress
from ...core.solvers import SOLVERS
from ...core.space.axes import axis_name, find_axis, finite
from .. import api
from ..baked import is_baked
from ..cryengine.importing import missing_members
from ..cryengine.linking import reload_changed
from ..demo.showcase import run_demo
from ..loading import Loaded, find_rig, missing_libraries, open_blend
from ..properties import BlendSpaceSettings, settings
from ..properties.reading import member_spaces, read_axes, split_names
from .inbetween import parse_gap
from .inputs import files_read, outputs_left_out, saves_a_blend
from .saving import BlendOutput

Result = dict[str, Any]


def run(args: Namespace, progress: Progress | None) -> Result:
    """Run the command, which cannot write over anything that it reads."""
    with protecting(lambda: files_read(args)):
        for path in filter(None, (getattr(args, name, None) for name in ("out", "report"))):
            check_writable(path)  # Before the work, as well as when each file is written.
        args.warnings = outputs_left_out(args)
        args.blend = BlendOutput(args) if saves_a_blend(args) else None
        try:
            result = globals()[args.command](args, progress)
        except BlendSpaceError as error:
            # A linked rig that is missing looks like a file without one.
            if isinstance(error, MissingLibraryError) or not (lost := missing_libraries()):
                raise
            raise BlendSpaceError(f"{error} {lost[0]}") from error
    # The loader has judged the size of what it loaded, and knows which flag would mend it.
    warnings = [one for one in result["warnings"] if not (isinstance(one, SizeWarning) and hasattr(args, "scale"))]
    return {**result, "warnings": [*missing_libraries(), *args.warnings, *warnings]}


def demo(args: Namespace, progress: Progress) -> Result:
    return run_demo(Path(args.out), progress, args.force)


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
    axes = None if args.axes is None else [axis_name(name) for name in args.axes.split(",") if name.strip()]
    if args.solver is not None and args.solver not in SOLVERS:
        raise unknown_name("solver", args.solver, SOLVERS)
    if args.max_clips is not None and not 0 <= args.max_clips <= 1000:
        raise BlendSpaceError(f"--max-clips is {args.max_clips}. Give a number of clips such as 4, or 0 for no limit.")
    if args.cycles and (args.bspace or args.preset):
        raise BlendSpaceError("--cycles goes with --axes. A preset finds strides itself, and a .bspace names clips.")
    if args.bspace is not None:
        cryengine.read(args.bspace)  # So that a broken file is refused before the clips are loaded.
    loaded = _load(args, progress)
    args.blend.is_of(loaded.rig, args.name or args.preset or Path(args.bspace or "Locomotion").stem)
    space = _new_space(args, axes, loaded, progress)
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
    for holder in (space, *filter(None, member_spaces(space))):
        if args.max_clips is not None:
            holder.max_clips = args.max_clips
        if args.solver == "network" and not holder.members:
            api.train_network(holder, progress=progress)
    result = api.describe(space, progress)
    if args.bspace is not None:  # The import has listed them all in one warning.
        result["missing"] = api.missing_clips(space)
        result["warnings"] = [one for one in result["warnings"] if not isinstance(one, MissingActionWarning)]
    name = args.name or space.name.rpartition(".")[0]
    taken = f'The rig already has a space "{name}", so this one is "{space.name}". Choose a name with --name.'
    renamed = [taken] if space.name != name and name in settings(loaded.rig).spaces else []
    return _saved({**result, "warnings": [*loaded.warnings, *renamed, *result["warnings"]]}, args)


def bake(args: Namespace, progress: Progress) -> Result:
    suffix = Path(args.out).suffix.lower()
    if suffix not in (".blend", ".glb", ".fbx"):
        raise BlendSpaceError(f'Cannot write "{args.out}": --out must end in .blend, .glb or .fbx.')
    if args.engine and suffix != ".fbx":
        raise BlendSpaceError(f"--engine {args.engine} is a preset for .fbx files. End --out in .fbx.")
    points = [parse_point(text) for text in args.at or ()]
    counts = None if args.grid is None else parse_grid(args.grid)
    space, names = _open_space(args), None
    if args.points is not None:
        points, names = read_points(args.points, read_axes(space))
    elif counts:
        points = api.grid(space, counts)
    rig: Any = space.id_data
    options: dict[str, Any] = {"cycles": args.repeat, "in_place": args.in_place, "names": names, "progress": progress}
    options |= {"foot_lock": args.foot_lock, "root_motion": args.root_motion}
    if suffix != ".blend":
        options |= {"engine": args.engine, "add_root": args.add_root, "force": args.force}
        return {**api.bake_to_file(space, args.out, points, **options), "armature": rig.name}
    if args.add_root:
        rig = api.add_root_bone(rig)
        space = api.find_space(space.name, rig)
    result = api.bake(space, points, **options)
    if args.add_root:  # The file still has one space of that name, on the rig that it came with.
        settings(rig).spaces.clear()
    return _saved({**result, "armature": rig.name}, args)


def drive(args: Namespace, progress: Progress) -> Result:
    _check_blend(args.out)
    along = {name: getattr(args, name) for name in ("speed", "arrive", "start", "ease", "target", "ground")}
    given = [name for name, value in along.items() if value is not None and (value or name != "ease")]
    if args.graph is not None:
        return _drive_graph(args, [*given, *(name for name in ("path", "space") if getattr(args, name))], progress)
    if given and args.path is None:
        raise BlendSpaceError(f"--{given[0]} is for following a curve. Name one with --path.")
    space = _open_space(args)
    options = {"name": args.name, "foot_lock": args.foot_lock, "assign": args.assign, "progress": progress}
    result = (
        api.bake_timeline(space, **options) if args.path is None else api.drive(space, args.path, **along, **options)
    )
    return _saved(result, args)


def _drive_graph(args: Namespace, others: list[str], progress: Progress) -> Result:
    if others:
        raise BlendSpaceError(f"--{others[0]} does not go with --graph, whose nodes say how to move. Leave one out.")
    _open(args, "Give the one that holds the graph.")
    reload_changed()
    rig = api.find_graph(args.graph, find_rig(args.armature) if args.armature else None)
    args.blend.is_of(rig, args.graph)
    result = api.bake_graph(rig, name=args.name, foot_lock=args.foot_lock, assign=args.assign, progress=progress)
    return _saved(result, args)


def check(args: Namespace, progress: Progress) -> Result:
    limits = {name: value for text in args.limit for name, value in parse_point(text).items()}
    counts = None if args.grid is None else parse_grid(args.grid)
    options = {name: getattr(args, name) for name in ("report", "compare", "force")}
    return api.check(_open_space(args), limits=limits, grid=counts, progress=progress, **options)


def export(args: Namespace, progress: Progress) -> Result:
    counts = None if args.grid is None else parse_grid(args.grid)
    options = {name: getattr(args, name) for name in ("error", "notes", "force")}
    return api.export(_open_space(args), args.out, args.format, grid=counts, progress=progress, **options)


def _new_space(args: Namespace, axes: list[str] | None, loaded: Loaded, progress: Progress) -> Any:
    rig, warnings = loaded.rig, loaded.warnings
    actions = [action for action in loaded.actions if not is_baked(action)] or loaded.actions
    if args.bspace is None and args.preset is None:
        return api.new_space(
            rig,
            actions,
            axes,
            name=args.name or "Locomotion",
            loop=args.loop,
            solver=args.solver or "projected",
            root=args.root,
            forward=args.forward,
            slot=args.slot,
            feet=split_names(args.feet),
            cycles=args.cycles,
            # Clips that are placed by hand, or that play once, may be anything.
            pick=not (args.actions or args.position or args.loop is False),
            warnings=warnings,
            progress=progress,
        )
    if args.preset is None:
        space: Any = api.import_bspace(rig, args.bspace, name=args.name, warnings=warnings, progress=progress)
    else:
        space = api.add_preset(
            rig,
            args.preset,
            actions if args.actions else None,
            space_name=args.name,
            root=args.root,
            forward=args.forward,
            feet=split_names(args.feet),
            aim_bone=args.aim_bone,
            warnings=warnings,
            progress=progress,
        )
    forward = args.forward and direction_name(args.forward)
    given = {"root": args.root, "feet": args.feet, "forward": forward, "solver": args.solver, "loop": args.loop}
    for holder in (space, *filter(None, member_spaces(space))):
        for setting, value in given.items():
            if value not in ("", None):
                setattr(holder, setting, value)
        for example in holder.examples if args.slot else ():
            example.slot = args.slot
        if args.bspace and not any(example.action for example in holder.examples) and not holder.members:
            raise BlendSpaceError(
                f'The inputs hold none of the clips of "{holder.name}": {quoted(api.missing_clips(holder))}. '
                "Add their files, or rename the actions. To tidy the file without clips, use `blendspace convert`."
            )
    if lost := missing_members(space):
        raise BlendSpaceError(f"Cannot find {quoted(lost)}. Put each at that path in the game, or beside the .comb.")
    return space


def inbetween_fill(args: Namespace, progress: Progress) -> Result:
    gaps = [parse_gap(text) for text in args.gap]
    return _inbetween(args, api.inbetween, action=args.action, gaps=gaps, replace=args.replace)


def inbetween_transition(args: Namespace, progress: Progress) -> Result:
    names = ("first", "second", "frames", "exit", "entry", "loop", "root")
    return _inbetween(args, api.transition, **{name: getattr(args, name) for name in names})


def _inbetween(args: Namespace, verb: Any, **options: Any) -> Result:
    _check_blend(args.out)
    _open(args, "Import it in Blender, or with `blendspace build`.")
    options |= {name: getattr(args, name) for name in ("model", "variation", "seed", "name", "assign", "foot_lock")}
    rig = find_rig(args.armature)
    args.blend.is_of(rig)
    result = verb(rig, feet=split_names(args.feet), slot=args.slot, **options)
    return _saved(result, args)


def inbetween_train(args: Namespace, progress: Progress) -> Result:
    loaded = _load(args, progress)
    names = (
        "minutes",
        "steps",
        "hold_out",
        "preset",
        "batch",
        "mirror",
        "critics",
        "noise",
        "device",
        "seed",
        "resume",
        "force",
    )
    options = {name: getattr(args, name) for name in names}
    widths = {name: getattr(args, name) for name in vars(Design()) if getattr(args, name) is not None}
    result = api.train_inbetweener(loaded.rig, loaded.actions, args.out, widths=widths, progress=progress, **options)
    return {**result, "warnings": [*loaded.warnings, *result["warnings"]]}


def inbetween_score(args: Namespace, progress: Progress) -> Result:
    loaded = _load(args, progress)
    options = {"hold_out": args.hold_out, "gaps": args.gaps, "progress": progress}
    result = api.score_inbetweening(loaded.rig, loaded.actions, args.model, **options)
    return {**result, "warnings": [*loaded.warnings, *result["warnings"]]}


def _load(args: Namespace, progress: Progress) -> Loaded:
    return api.load_inputs(
        args.inputs, scale=args.scale, armature=args.armature, patterns=args.actions, fps=args.fps, progress=progress
    )


def _open(args: Namespace, fix: str) -> None:
    if Path(args.file).suffix.lower() != ".blend":
        raise BlendSpaceError(f'"{args.file}" is not a .blend. {fix}')
    args.warnings += open_blend(args.file)


def _saved(result: Result, args: Namespace) -> Result:
    return {**result, "file": args.out, "warnings": [*args.blend.save(), *result["warnings"]]}


def _open_space(args: Namespace) -> BlendSpaceSettings:
    _open(args, "Make one that holds a space with `blendspace build`.")
    reload_changed()
    space: Any = api.find_space(args.space, find_rig(args.armature) if args.armature else None)
    if space.cryengine.link and space.cryengine.error:  # A pipeline must not ship the last good version unawares.
        raise BlendSpaceError(f'{space.cryengine.error} Or turn off Reload on Change for "{space.name}".')
    if args.blend:
        args.blend.is_of(space.id_data, space.name)
    return space


def _window(text: str) -> tuple[float, float]:
    first, colon, last = text.partition(":")
    if not colon or not 0 <= finite(first, "A window's start") < finite(last, "A window's end") <= 1:
        raise BlendSpaceError(f'Cannot use the window "{text}". Give a start and a later end from 0 to 1, as in 0.8:1.')
    return float(first), float(last)


def _check_blend(path: str) -> None:
    if Path(path).suffix.lower() != ".blend":
        raise BlendSpaceError(f'Cannot write "{path}": --out must end in .blend.')
