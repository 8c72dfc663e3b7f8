"""What the names of bones and clips suggest. They settle only what shape and motion leave open."""

from __future__ import annotations

import re
from collections.abc import Sequence


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def _deeds(options: str) -> str:
    """Return a pattern for `options` that are no part of a character's name: "Jumping", but not "Jumper"."""
    return rf"(?:{options})(?![a-z]?ers?(?-i:(?![a-z])))"


def whole(options: str) -> str:
    """Return a pattern for `options` that are no part of a longer one: "Walk_old" and "WalkOld", but not "Hold"."""
    return rf"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))(?:{options})(?-i:(?![a-z]))"


ROOT = words(r"root|master|traj|reference|motion|locator")
HIPS = words(r"hip|pelvis")
HEAD = words(r"head")
FOOT = words(r"foot|toe|paw|hoof")
TOE = words(r"toe|ball")
NO_FOOT = words(r"tail|cape|cloth|coat|dress|skirt|weapon|sword|shield|prop|slot|pole|camera|wing|stomach|belly")

IDLE = words(r"idd?le|wait|stand(?!ard|[a-z_ ]{0,4}up)")
# What is left of a name without these makes it a special idle.
PLAIN_IDLE = words(r"idle|wait|stand(ing|ard)?|loop|cycle|neutral|normal|default|base|relaxed|breath(e|ing)?|[\W\d_]")
GAIT = words(
    _deeds(r"walk|jog|sprint|strafe|trot|gallop|canter|run(?<![dt]run(?=k))(?-i:(?![egkt]|c(?!ycle)))")
    + r"|^move[\W_]*([fb]wd|forward|back|left|right|lft|rgt)"
    + r"|^(move|moving|forwards?|back(wards?)?|left|right)([\W\d_]*(forwards?|backwards?|left|right|loop|$))*$"
)
STOPPING = re.compile(r"stop|halt|brak|(to|2)[ _]?(stand|idle)", re.I)
TURN = words(r"turn")
SETTING_OFF = words(r"start|step")
BACKWARD = words(r"back|bwd|reverse")
SIDEWAYS = words(r"strafe|left|right|side|" + whole("[fb]?[lr]|lf?t|rg?t"))
# "Walk With Box" carries something, but "Walk With Root Motion" and "With Skin" only say how it was exported.
_WITH_A_PROP = whole("with") + r"(?![\W_]*(root|motion|rm|skin|mesh))"
# These travel as a gait does, but in a style of their own.
OTHER_STYLE = words(
    _deeds(r"skip|leap|jump|crouch|crawl|sneak|swim|climb|attack|shoot|carry")
    + "|"
    + whole("hop|fly|flip|roll|slide|hit|aim")
    + f"|{_WITH_A_PROP}"
)
NO_GAIT = words(
    _deeds(r"attack|punch|kick|death|dead|fall|dodge|jump|dance(?!r)|pose|bite(?!r)|damage|throw")
    + "|"
    + whole("die|hit|roll|spin|spinning")
)
OFF_GROUND = words(r"swim|glide|flap|" + whole("fly|flying"))
ONE_SHOT = words(r"start|stop|begin|" + whole("to|end") + r"|[a-z]2[a-z]")
NO_IDLE = words(
    r"pose|attack|punch|kick|shoot|jump|fall|death|dead|dance|wave|swim|crouch|bite|"
    + whole("die|hit|sit|sitting|lie|fly|yes|no|agree|eat|eating|up|rest|bind")
)
_NO_STYLES = PLAIN_IDLE, GAIT, BACKWARD, SIDEWAYS, TURN, words(r"forwards?|fwd|front|fast|slow|to|in|place|rm|[a-z]")
SCRATCH = words(r"noexp|(?<![a-z])(wip|old|test|temp|backup)(?![a-z])")


def own_name(clip: str) -> str:
    """Return a clip's name without the rig's, which FBX files put before it: "Runner|Idle" is no run."""
    parts = clip.split("|")
    return next((part for part in reversed(parts[1:]) if GAIT.search(part) or IDLE.search(part)), parts[-1])


def is_gait(clip: str) -> bool:
    """Return whether a clip is named as a plain walk, run or the like."""
    name = own_name(clip)
    return bool(GAIT.search(name)) and not OTHER_STYLE.search(name) and "idle" not in name.casefold()


def rules_out_steps(clip: str) -> bool:
    """Return whether a clip is named as a blow, a fall or the like, and not also as a gait."""
    name = own_name(clip)
    return bool((NO_GAIT.search(name) and not GAIT.search(name)) or OFF_GROUND.search(name))


def goes_ahead(clip: str) -> int:
    """Return 1 if a clip is named as a gait straight ahead, -1 as one backwards, and else 0."""
    if not is_gait(clip) or SIDEWAYS.search(own_name(clip)):
        return 0
    return -1 if BACKWARD.search(own_name(clip)) else 1


def of_other_stances(clips: Sequence[str]) -> set[str]:
    """Return the gaits that go with another idle than the plainest, as "Rifle_Run" does with "Rifle_Idle".

    One that is the only walk or the only run is not among them.
    """

    def styles(clip: str) -> set[str]:
        found = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", own_name(clip))
        return {word.casefold() for word in found if not any(plain.fullmatch(word) for plain in _NO_STYLES)}

    def kind(clip: str) -> str:
        found = GAIT.search(own_name(clip))
        return found[0].casefold() if found else ""

    idles = sorted((styles(clip) for clip in clips if IDLE.search(own_name(clip))), key=len)
    others = set().union(*idles) - (idles[0] if idles else set())
    gaits = {clip for clip in clips if is_gait(clip)}
    styled = {clip for clip in gaits if styles(clip) & others}
    plain = {kind(clip) for clip in gaits - styled if goes_ahead(clip) > 0}
    return {clip for clip in styled if kind(clip) in plain}
