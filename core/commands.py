"""The one description of each command, from which the command line and the keys of job files are both made.

The flags are public: add to them, but change and remove none. Their order is that of a step's words, by which a batch
knows what is up to date. A flag that is not given is not passed on, so the defaults are those of the API.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from .analysis.axes import KINDS, TRAJECTORY
from .base.errors import BlendSpaceError
from .formats.points import parse_grid, parse_point
from .inbetween.network import PRESETS, Design
from .quality import FIGURES
from .solvers import SOLVERS


@dataclass(frozen=True)
class Flag:
    name: str  # Without dashes, it is a positional argument.
    metavar: str = ""  # Without one, it is a switch.
    help: str = ""
    read: Callable[[str], Any] = str  # From the text of one value.
    # "many" is one value or more, "any" may be none, and "repeated" and "pairs" are one and two after each mention.
    takes: Literal["one", "many", "any", "repeated", "pairs"] = "one"
    required: bool = False  # On the first flag of a group, it means any one of the group.
    group: str = ""  # Flags of one group exclude each other.
    role: Literal["", "reads", "writes"] = ""  # If it is a path.
    endings: tuple[str, ...] = ()  # Those that the path may have, if not any.
    choices: tuple[str, ...] = ()  # Those that a job file may give.
    to: str = ""  # The name by which it is passed on, if that is not its key.
    sets: bool = True  # What a switch passes on.

    @property
    def key(self) -> str:
        return self.name.lstrip("-").replace("-", "_")

    @property
    def is_positional(self) -> bool:
        return not self.name.startswith("-")

    def value(self, text: str, called: str) -> Any:
        """Return what `text` means. A message names the flag as it is `called` where it was given."""
        try:
            return self.read(text)
        except BlendSpaceError:
            raise
        except ValueError:
            raise BlendSpaceError(f'{called} is "{text}". Give a {"whole " * (self.read is int)}number.') from None


class Command:
    def __init__(self, summary: str, *flags: Flag) -> None:
        self.summary = summary
        self.flags = {flag.key: flag for flag in flags}

    def group_of(self, key: str) -> list[str]:
        """Return the keys of which at most one may be given, `key` among them."""
        group = self.flags[key].group
        return [other for other, flag in self.flags.items() if flag.group == group] if group else [key]


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _gap(text: str) -> tuple[int, int]:
    first, _, last = text.partition(":")
    try:
        return int(first), int(last)
    except ValueError:
        raise BlendSpaceError(f'Cannot read the gap "{text}". Give its first and last frames, as in 11:29.') from None


def _out(metavar: str, help: str = "", endings: tuple[str, ...] = ()) -> Flag:
    return Flag("--out", metavar, help, required=True, role="writes", endings=endings)


# Every command takes these, and a job file does not.
PRINTING = (
    Flag("--json", help="print one JSON object, and nothing else"),
    Flag("--verbose", help="show Blender's own messages on standard error"),
)
_FORCE = Flag(
    "--force", help="replace whatever is in the way, and not only an untouched earlier output of the same thing"
)
_ARMATURE = Flag("--armature", "NAME", "which rig, if there are several")
_SLOT = Flag("--slot", "NAME", "which slot, if actions have several")
_ROOT = Flag("--root", "BONE", 'the bone that travels, or "object"')
_FEET = Flag("--feet", "BONE,BONE", "the toe bones", _names)
_INPUTS = (
    Flag("inputs", "INPUT", "a .blend, .bvh, .fbx, .glb or .gltf file, or a folder", str, "many", True, role="reads"),
    Flag("--actions", "PATTERN", "such as 'Walk*'", takes="many", to="patterns"),
    Flag("--scale", "METRES", "for files with no unit or a wrong one; 0.01 for cm", float),
    Flag("--fps", "FPS", "the frame rate to work at; default: the files' own", float),
    _ARMATURE,
    _SLOT,
    _ROOT,
    _FEET,
    Flag("--forward", "AXIS", "the way the rig faces: -Y, +Y, +X or -X"),
)
_BLEND = Flag("file", "FILE.blend", required=True, role="reads")
_SPACE = (
    _BLEND,
    Flag("--space", "NAME", "which space, if there are several"),
    Flag("--armature", "NAME", "which rig, if several have that space"),
)
_OUT_BLEND = _out("FILE.blend", endings=(".blend",))
_GRID = Flag("--grid", "5x5", "this many points on each axis", parse_grid)
_NO_WARP = Flag("--no-warp", help="deliver only what the examples reach", to="warp", sets=False)
_FILE_OPTIONS = (
    Flag("--no-mesh", help="write only the skeleton and the clips", to="mesh", sets=False),
    Flag("--file-per-clip", help="write each clip to NAME@CLIP, beside the character's file"),
    Flag("--keep-skeleton", help="add, leave out and rename no bone, for a project that has the character"),
    Flag("--all-bones", help="also write the bones that neither deform nor hold anything"),
)
_NO_FOOT_LOCK = Flag("--no-foot-lock", help="let the feet slide", to="foot_lock", sets=False)
_MAP = Flag("--map", "FILE.json", "pairs of bones, for clips of another skeleton", role="reads", to="bone_map")
_NEW_ACTION = (Flag("--name", "NAME", "the new action's"), Flag("--assign", help="make it the rig's action"))
_MODEL = Flag("--model", "FILE", "from `inbetween train`; default: none", role="reads")
_FILLING = (
    _BLEND,
    _OUT_BLEND,
    _MODEL,
    Flag("--variation", "AMOUNT", "of the model's motion, such as 0.5", float),
    Flag("--seed", "N", "which variation", int),
    *_NEW_ACTION,
    _NO_FOOT_LOCK,
    _ARMATURE,
    _SLOT,
    _FEET,
)
_AXES = ", ".join([*KINDS, TRAJECTORY, "manual:NAME"])
_LIMITS = ", ".join(f"{name}={figure.limit:g}" for name, figure in FIGURES.items())
_FORMATS = ("table", "csv", "bspace", "glb", "fbx", "godot", "unity", "unreal", "web")
_ROOTS = ("root", "hips", "object")

# The first words of commands that have two.
FAMILIES = {"inbetween": "fill gaps between keys and between clips, and train and score models that do"}
COMMANDS = {
    "demo": Command(
        "build, bake and export a space on the built-in character",
        _FORCE,
        Flag("--out", "DIR", "default: blendspace-demo", role="writes"),
    ),
    "analyze": Command(
        "measure the speed, turn and direction of clips",
        *_INPUTS,
        Flag("--window", "A:B", "the part to measure; 0.8:1 is the last fifth"),
    ),
    "retarget": Command(
        "put clips on another character, with planted feet",
        _FORCE,
        *_INPUTS[:4],
        Flag("--to", "CHARACTER", "the file with the rig to put them on", required=True, role="reads", to="character"),
        _out("FILE", "a .blend, or a .glb or .fbx with the skinned mesh", (".blend", ".glb", ".fbx")),
        replace(_ARMATURE, help="which rig, if the character's file has several"),
        _MAP,
        Flag("--save-map", "FILE.json", "also write the bone map that was used, to correct it", role="writes"),
        _NO_FOOT_LOCK,
    ),
    "build": Command(
        "make a blend space from clips, and save it in a .blend",
        _FORCE,
        *_INPUTS,
        _OUT_BLEND,
        Flag("--axes", "A,B", f"from {_AXES}; default: those that vary", _names, group="kind"),
        Flag("--preset", "NAME", "a ready-made kind of space, which picks its axes and clips", group="kind"),
        Flag("--bspace", "FILE", "a CryEngine .bspace or .comb that names the clips", group="kind", role="reads"),
        Flag("--aim-bone", "BONE", "for the aim preset: the bone that points"),
        Flag("--name", "NAME", "the space's name; default: Locomotion, or the preset's or file's"),
        Flag("--solver", "NAME", f"{', '.join(SOLVERS)}; default: projected", choices=tuple(SOLVERS)),
        Flag("--max-clips", "N", "blend at most this many clips at once", int),
        Flag("--window", "AXIS=A:B", "measure an axis over a part", takes="repeated"),
        Flag("--position", "EXAMPLE AXIS=VALUE", "place one by hand", takes="pairs"),
        Flag("--cycles", help="the clips are raw takes: find strides and loop them"),
        Flag("--mirror", "PATTERN", "add these mirrored too", takes="many"),
        Flag("--keep", "N", "mute all but the N examples that cover the range best", int),
        Flag("--loop", help="the clips are cycles; default: detected", group="loop"),
        Flag("--one-shot", help="the clips play once", group="loop", to="loop", sets=False),
        _NO_WARP,
        _MAP,
    ),
    "bake": Command(
        "bake points of a space to actions, or to a .glb or .fbx",
        _FORCE,
        *_SPACE,
        Flag("--at", "AXIS=VALUE,...", "an axis left out is 0", parse_point, "many", required=True, group="points"),
        replace(_GRID, group="points"),
        Flag("--points", "FILE.csv", "a column for each axis, and optionally name", group="points", role="reads"),
        _out("FILE", "a .blend, or a .glb or .fbx with the skinned mesh", (".blend", ".glb", ".fbx")),
        Flag("--engine", "unity|unreal", "give an .fbx that engine's scale and root", choices=("unity", "unreal")),
        Flag("--in-place", help="leave out the root motion"),
        Flag("--repeat", "N", "cycles in each action; default: 1", int, to="cycles"),
        _NO_FOOT_LOCK,
        Flag("--root-motion", "|".join(_ROOTS), "what carries the travel; default: as the clips", choices=_ROOTS),
        Flag("--add-root", help="bake onto a copy of the rig that is given a root bone"),
        Flag("--key-curves", help="in a .blend, also key contacts, speed and distance on properties of the rig"),
        _NO_WARP,
        *_FILE_OPTIONS,
    ),
    "check": Command(
        "sweep a space for misses, sliding feet, seams and gaps; exit 1 if it is past a limit",
        _FORCE,
        *_SPACE,
        Flag("--report", "FILE.html", "also write a page with heat maps and pictures", role="writes"),
        Flag("--limit", "NAME=VALUE", f"default: {_LIMITS}, coverage=0", parse_point, "many"),
        _GRID,
        Flag("--compare", help="also try every solver on the space"),
    ),
    "export": Command(
        "write a space's blend table, or its clips and files for an engine",
        _FORCE,
        *_SPACE,
        Flag("--format", "NAME", ", ".join(_FORMATS), required=True, choices=_FORMATS),
        _out("PATH", "a folder for godot, unity, unreal and web, or else a file; a table is JSON"),
        Flag("--error", "WEIGHT", "choose the grid for this error; default: 0.1", float),
        _GRID,
        Flag("--notes", help="put the examples' notes in a page or an engine's table"),
        _NO_WARP,
        Flag("--in-place", help="leave out the root motion, for a game that moves the character itself"),
        *_FILE_OPTIONS,
        Flag("--humanoid", help="for unity: import it as Humanoid, and not as Generic"),
    ),
    "update": Command(
        "bake and export again whatever edits have made stale; exit 1 if any is left so",
        _FORCE,
        _BLEND,
        Flag("--space", "NAME", "default: every space"),
        _ARMATURE,
        replace(_OUT_BLEND, help="usually the same file", group="out"),
        Flag("--dry-run", help="only list the bakes and exports", group="out"),
    ),
    "drive": Command(
        "bake one action that follows a curve, or that plays a keyed request or a graph",
        _FORCE,
        *_SPACE,
        _OUT_BLEND,
        Flag("--path", "CURVE", "without one, the space's keyed request steers"),
        Flag("--graph", "NAME", "bake this node graph over the scene's frames, and not a space"),
        Flag("--speed", "M/S", "default: the space's own request, keys included", float, group="pace"),
        Flag("--arrive", "FRAME", "the frame on which the path ends", int, group="pace"),
        Flag("--start", "FRAME", "default: the scene's first", int),
        Flag("--ease", "SECONDS", "set off from standing, and stop", float),
        Flag("--target", "OBJECT", "face it, stepping sideways"),
        Flag("--ground", "MESH", "stand on it"),
        *_NEW_ACTION,
        _NO_FOOT_LOCK,
    ),
    "inbetween fill": Command(
        "make the frames of gaps in an action",
        _FORCE,
        Flag("--action", "NAME", required=True),
        Flag("--gap", "FIRST:LAST", "the frames to make", _gap, "many", required=True, to="gaps"),
        Flag("--replace", help="fill the action itself, and not a copy"),
        *_FILLING,
    ),
    "inbetween transition": Command(
        "make an action that goes from one action into another",
        _FORCE,
        Flag("--from", "ACTION", required=True, to="first"),
        Flag("--to", "ACTION", required=True, to="second"),
        Flag("--frames", "N", "between the two; default: 0.4 seconds", int),
        Flag("--exit", "FRAME", "of the first; default: its last", int),
        Flag("--entry", "FRAME", "of the second; default: where it fits best", int),
        _ROOT,
        Flag("--loop", help="the second is a cycle; default: detected", group="loop"),
        Flag("--one-shot", help="it plays to its end", group="loop", to="loop", sets=False),
        *_FILLING,
        Flag("--in-place", help="give no travel to gaits that step in place"),
    ),
    "inbetween train": Command(
        "train a model on clips; needs PyTorch",
        _FORCE,
        *_INPUTS,
        _out("FILE", "the model, such as hero.npz"),
        Flag("--minutes", "N", "the time budget; default: 10", float),
        Flag("--steps", "N", "a number of steps instead, to be repeatable", int),
        Flag("--hold-out", "PATTERN", "default: about a sixth", takes="any"),
        Flag("--preset", "|".join(PRESETS), "the network's size"),
        *(Flag(f"--{width}", "N", f"laptop: {value}", int) for width, value in vars(Design()).items()),
        Flag("--batch", "N", "windows in each step; default: 48", int),
        Flag("--no-mirror", help="train without mirrored copies of the clips", to="mirror", sets=False),
        Flag("--no-critics", help="train without the critics", to="critics", sets=False),
        Flag("--no-noise", help="train without target noise", to="noise", sets=False),
        Flag("--device", "cpu|cuda|mps", "default: cuda where there is one"),
        Flag("--seed", "N", read=int),
        Flag("--resume", help="go on from FILE.checkpoint, if there is one"),
    ),
    "inbetween score": Command(
        "score zero velocity, interpolation, the default and a model on clips",
        *_INPUTS,
        _MODEL,
        Flag("--hold-out", "PATTERN", "those to score; default: all that it has not seen", takes="many"),
        Flag("--gaps", "N", "default: 5 15 30", int, "many"),
    ),
    "batch": Command(
        "run a file of retarget, build, check, bake and export jobs, skipping those that are up to date",
        Flag("file", "JOBS.toml", required=True),
        Flag("--jobs", "N", "run this many at once; default: 1", int, group="executor"),
        Flag("--scheduler", "ADDRESS", "run them on a Dask cluster, such as tcp://HOST:8786", group="executor"),
        Flag("--shard", "I/N", "run only part I of N, counting from 1"),
        Flag("--dry-run", help="check the file, and say what would run and why"),
        Flag("--force", help=f"also run what is up to date, and {_FORCE.help}"),
        Flag("--report", "FILE.json", "also write what --json prints to this file"),
    ),
    "convert": Command(
        "write a CryEngine file again as clean XML or as JSON; needs no clips",
        _FORCE,
        Flag("file", "FILE", "a .bspace or .comb, text or binary, or a .json made from one", required=True),
        _out("FILE", "a .bspace, .comb or .json"),
        Flag("--vgrid", help="work out the virtual example grid from the faces"),
    ),
}
